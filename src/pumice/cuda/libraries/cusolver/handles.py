"""Handles, structures of parameters, workspaces and `info`: what the routines share."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.data_types import Array, Dtype, dtype_of, real_type
from pumice.cuda.libraries.fortran import LETTERS, lapack
from pumice.cuda.libraries.headers import cusolver as header
from pumice.cuda.libraries.headers.cusolver import cusolverStatus
from pumice.cuda.libraries.operands import WRITE
from pumice.cuda.libraries.table import (
    EMULATION_SETTINGS,
    Handler,
    Library,
    Statuses,
    get_setting,
    get_stream,
    set_setting,
    set_stream,
)
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported

_SYNONYMS = {
    **{f"d_{name}": name for name in ("A", "B", "S", "U", "V", "W", "info")},
    **{f"d{name}": name for name in ("A", "B", "X", "ipiv")},
    **{f"ldd{name}": f"ld{name}" for name in "abx"},
    **dict.fromkeys(["devInfo", "infoArray"], "info"),
    **dict.fromkeys(["Lwork", "lwork_bytes"], "lwork"),
    **dict.fromkeys(["meig64", "h_meig"], "meig"),
    "streamId": "stream",
    "batchSize": "batchCount",
    "Aarray": "A",
    "devIpiv": "ipiv",
    **dict.fromkeys(["gesv_irs_params", "gels_irs_params"], "params"),
    **dict.fromkeys(["gesv_irs_infos", "gels_irs_infos"], "infos"),
    **{f"{name}rand": name for name in "SUV"},
    **{f"dataType{name}rand": f"dataType{name}" for name in "SUV"},
    "ldUrand": "ldu",
    "ldVrand": "ldv",
    "M": "m",
    "N": "n",
    "TAU": "tau",
}


class SolverHandle(Handle):
    def __init__(self) -> None:
        super().__init__()
        self.settings["DeterministicMode"] = header.cusolverDeterministicMode.CUSOLVER_DETERMINISTIC_RESULTS
        self.settings["MathMode"] = header.cusolverMathMode.CUSOLVER_DEFAULT_MATH


LIBRARY = Library(
    "cusolver",
    header,
    Statuses(
        invalid_value=cusolverStatus.CUSOLVER_STATUS_INVALID_VALUE,
        invalid_handle=cusolverStatus.CUSOLVER_STATUS_NOT_INITIALIZED,
        not_supported=cusolverStatus.CUSOLVER_STATUS_NOT_SUPPORTED,
        out_of_memory=cusolverStatus.CUSOLVER_STATUS_ALLOC_FAILED,
        execution_failed=cusolverStatus.CUSOLVER_STATUS_EXECUTION_FAILED,
    ),
    _SYNONYMS,
    SolverHandle,
)
# LAPACK's workspaces are on the host. Programs allocate what is asked for, and may take a size of zero for a failure.
_WORKSPACE_SIZE = 1
_WORKSPACES = ("lwork", "workspaceInBytesOnDevice", "workspaceInBytesOnHost")
NOT_CONVERGED = 1  # the `info` of a method that has failed, where LAPACK gives no count
_REAL_ARRAYS = ("W", "S")
_SETTINGS = f"(?P<setting>DeterministicMode|MathMode|{EMULATION_SETTINGS})"

LIBRARY.serves("(Dn|Sp)Create")(LIBRARY.create)
LIBRARY.serves("(Dn|Sp)Destroy", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("GetProperty", needs_device=False)(LIBRARY.get_property)
LIBRARY.serves("GetVersion", needs_device=False)(lambda call: call.put("version", LIBRARY.version(1000)))
LIBRARY.serves("(Dn|Sp)SetStream")(set_stream)
LIBRARY.serves("(Dn|Sp)GetStream")(get_stream)
LIBRARY.serves(f"DnSet{_SETTINGS}")(set_setting)
LIBRARY.serves(f"DnGet{_SETTINGS}")(get_setting)


class Tuning:
    """A structure that chooses an algorithm, or says when a Jacobi method may stop.

    LAPACK's results are sorted and have the full precision, which satisfies whatever it may hold.
    """

    # This gives the residual of the last problem that was not a batch. Few programs ask, so it is computed only then.
    residual: Callable[[], float] | None = None


@LIBRARY.serves("DnCreate(Params|SyevjInfo|GesvdjInfo)", needs_device=False)
def create_tuning(call: Call) -> None:
    (name,) = call.parameters
    call.put(name, SESSION.add(Tuning()))


@LIBRARY.serves("DnDestroy(Params|SyevjInfo|GesvdjInfo)", needs_device=False)
def destroy_tuning(call: Call) -> None:
    (name,) = call.parameters
    SESSION.remove(call[name], Tuning, Status.INVALID_VALUE)


@LIBRARY.serves("DnSetAdvOptions|DnX(syevj|gesvdj)Set(Tolerance|MaxSweeps|SortEig)")
def tune(call: Call) -> None:
    call.thing(next(iter(call.parameters)), Tuning)


def remember_residual(call: Call, residual: Callable[[Array], float]) -> Callable[[Array], None]:
    """Return a function for a routine to call with its matrix, before it overwrites that."""
    if not call.function.endswith("j"):
        return lambda a: None
    tuning = call.thing("params", Tuning)

    def remember(a: Array) -> None:
        tuning.residual = partial(residual, a.copy())

    return remember


@LIBRARY.serves("DnX(syevj|gesvdj)Get(?P<what>Residual|Sweeps)")
def report(call: Call) -> None:
    """A direct method makes no sweep."""

    def run(result: Array) -> None:
        if tuning.residual and call.parts["what"] == "Residual":
            result[0] = tuning.residual()
        else:
            result[0] = 0

    tuning = call.thing("info", Tuning)
    *_, name = call.parameters
    call.submit(run, call.result_on_host(name, 1, WRITE, call.dtype(name)))


def _buffer_size(call: Call) -> None:
    require(min(call.get(name, 0) for name in ("m", "n", "k", "nrhs")) >= 0)
    for name in _WORKSPACES:
        if name in call.parameters:
            call.put(name, _WORKSPACE_SIZE)


def solver(pattern: str) -> Callable[[Handler], Handler]:
    """Serve a dense routine, and the function that gives the size of its workspace."""

    def register(handler: Handler) -> Handler:
        LIBRARY.serves(f"Dn(?:{pattern})_bufferSize")(_buffer_size)
        return LIBRARY.serves(f"Dn(?:{pattern})")(handler)

    return register


def matrix_type(call: Call, name: str = "A", unchecked: str = "") -> Dtype:
    """Return the type of a matrix. In a generic form, the other arrays and the arithmetic must have its precision."""
    dtype = call.dtype(name)
    is_uniform = all(
        call.dtype(other) == (real_type(dtype) if other in _REAL_ARRAYS else dtype)
        for other in call.type_parameters
        if other not in unchecked.split()
    )
    if (
        dtype not in LETTERS
        or not is_uniform
        or ("computeType" in call.parameters and dtype_of(call.computeType) != dtype)
    ):
        raise unsupported(f"this combination of types in {call.function}")
    return dtype


def submit_with_info(call: Call, routine: Callable[..., Any], *arguments: Any) -> None:
    """The routine returns `info`, or a list with that of each member of the batch."""

    def run(info: Array | None, *opened: Any) -> None:
        result = routine(*opened)
        if info is not None:
            info[:] = result

    require(all(call.get(name, _WORKSPACE_SIZE) >= _WORKSPACE_SIZE for name in _WORKSPACES))
    call.submit(run, call.array("info", call.batchCount, WRITE) if call.get("info") else None, *arguments)


def submit_lapack(call: Call, routine: str, *arguments: Any) -> None:
    submit_with_info(call, lapack, routine, matrix_type(call), *arguments)
