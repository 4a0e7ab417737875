"""cuFFT's plans, as `scipy.fft` carries them out. The layouts are those of "Data Layout" in cuFFT's manual."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import scipy.fft

from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.data_types import (
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    Array,
    Dtype,
    complex_type,
    dtype_of,
)
from pumice.cuda.libraries.headers import cufft as header
from pumice.cuda.libraries.headers.cufft import cufftResult, cufftType
from pumice.cuda.libraries.operands import READ, WRITE, Operand, Use
from pumice.cuda.libraries.table import Library, LibraryError, Statuses, set_stream
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported

_FORWARD = -1
_INVERSE = 1
_MOST_DIMENSIONS = 3
_TYPES: dict[int, tuple[Dtype, Dtype]] = {
    cufftType.CUFFT_R2C: (FLOAT32, COMPLEX64),
    cufftType.CUFFT_C2R: (COMPLEX64, FLOAT32),
    cufftType.CUFFT_C2C: (COMPLEX64, COMPLEX64),
    cufftType.CUFFT_D2Z: (FLOAT64, COMPLEX128),
    cufftType.CUFFT_Z2D: (COMPLEX128, FLOAT64),
    cufftType.CUFFT_Z2Z: (COMPLEX128, COMPLEX128),
}
# A smaller transform is over before more threads could help with it.
_THREADED_BYTES = 1 << 20


class Side(NamedTuple):
    """The input or the output. The batch is the first axis. `steps` is None in the basic layout."""

    dtype: Dtype
    shape: tuple[int, ...]
    steps: tuple[int, ...] | None

    def operand(self, call: Call, name: str, use: Use) -> Operand:
        steps = self.steps
        if steps is None:
            *others, last = self.shape
            if self.dtype.kind == "f" and call.idata == call.odata:
                last = 2 * (last // 2 + 1)  # in place, a real row is padded to hold its transform
            steps = _steps([*others, last], 1)
        require(call[name])
        return Operand(name, call[name], self.dtype, self.shape, steps, use)


@dataclass(eq=False)
class Plan(Handle):
    sides: tuple[Side, Side] | None = None  # until the plan is made


LIBRARY = Library(
    "cufft",
    header,
    Statuses(
        invalid_value=cufftResult.CUFFT_INVALID_VALUE,
        invalid_handle=cufftResult.CUFFT_INVALID_PLAN,
        not_supported=cufftResult.CUFFT_NOT_SUPPORTED,
        out_of_memory=cufftResult.CUFFT_ALLOC_FAILED,
        execution_failed=cufftResult.CUFFT_EXEC_FAILED,
    ),
    {"plan": "handle", "input": "idata", "output": "odata", "workArea": "workSize"},
    Plan,
)
LIBRARY.serves("Create")(LIBRARY.create)
LIBRARY.serves("Destroy", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("GetProperty", needs_device=False)(LIBRARY.get_property)
LIBRARY.serves("GetVersion", needs_device=False)(lambda call: call.put("version", LIBRARY.version(1000)))
LIBRARY.serves("SetStream")(set_stream)


def _steps(extents: list[int], last_step: int) -> tuple[int, ...]:
    return tuple(last_step * prod(extents[axis + 1 :]) for axis in range(len(extents)))


def _require_size(condition: object) -> None:
    if not condition:
        raise LibraryError(cufftResult.CUFFT_INVALID_SIZE)


def _types(call: Call) -> tuple[Dtype, Dtype]:
    if "type" in call.parameters:
        return _TYPES[call.type]
    types = dtype_of(call.inputtype), dtype_of(call.outputtype)
    if types not in _TYPES.values():
        raise unsupported(f"a transform from {types[0]} to {types[1]}")
    if dtype_of(call.executiontype) != complex_type(types[0]):
        raise LibraryError(cufftResult.CUFFT_INVALID_TYPE)
    return types


def _sides(call: Call) -> tuple[Side, Side]:
    if "rank" in call.parameters:
        _require_size(1 <= call.rank <= _MOST_DIMENSIONS)
        lengths = call.on_host("n", call.rank).tolist()
    else:
        lengths = [call[name] for name in ("nx", "ny", "nz") if name in call.parameters]
    batch = call.get("batch", 1)
    _require_size(min(batch, *lengths) > 0)
    types = _types(call)

    def side(letter: str, dtype: Dtype) -> Side:
        is_halved = dtype.kind == "c" and types[0] != types[1]
        shape = batch, *lengths[:-1], lengths[-1] // 2 + 1 if is_halved else lengths[-1]
        if not (call.get("inembed") and call.get("onembed")):
            return Side(dtype, shape, None)
        extents = call.on_host(f"{letter}nembed", call.rank).tolist()
        stride = call[f"{letter}stride"]
        require(stride > 0 and min(extents[1:], default=1) > 0)
        return Side(dtype, shape, (call[f"{letter}dist"], *_steps(extents, stride)))

    return side("i", types[0]), side("o", types[1])


@LIBRARY.serves("Plan([123]d|Many)")
def create_and_make(call: Call) -> None:
    require(call.handle)
    call.put("handle", SESSION.add(Plan(sides=_sides(call))))


@LIBRARY.serves("(Xt)?MakePlan([123]d|Many|Many64)")
def make(call: Call) -> None:
    plan = call.thing("handle", Plan)
    require(plan.sides is None, Status.INVALID_HANDLE)
    plan.sides = _sides(call)
    if call.workSize:
        get_size(call)


@LIBRARY.serves("GetSize")
def get_size(call: Call) -> None:
    """No plan needs a work area on the device."""
    call.put("workSize", 0)


@LIBRARY.serves("(Estimate|GetSize|XtGetSize)([123]d|Many|Many64)")
def estimate(call: Call) -> None:
    _sides(call)
    get_size(call)


@LIBRARY.serves("SetAutoAllocation|SetWorkArea|XtSetWorkAreaPolicy")
def set_work_area(call: Call) -> None:
    """An empty work area satisfies any policy, and lies within any area."""


def _transform(source: Array, to: Array, is_inverse: bool) -> None:
    """Neither direction is scaled."""
    options = {"axes": range(1, to.ndim), "workers": -1 if to.nbytes >= _THREADED_BYTES else 1}
    if source.dtype.kind == "f":
        to[...] = scipy.fft.rfftn(source, **options)
    elif to.dtype.kind == "f":
        to[...] = scipy.fft.irfftn(source, to.shape[1:], norm="forward", **options)
    else:
        to[...] = source  # SciPy then works in place, and the last assignment has nothing to do
        function = scipy.fft.ifftn if is_inverse else scipy.fft.fftn
        to[...] = function(to, norm="forward" if is_inverse else "backward", overwrite_x=True, **options)


@LIBRARY.serves("Exec[CRDZ]2[CRDZ]|XtExec")
def execute(call: Call) -> None:
    sides = call.thing("handle", Plan).sides
    if sides is None:
        raise LibraryError(cufftResult.CUFFT_INVALID_PLAN)
    source, to = sides
    if call.function != "cufftXtExec" and (call.dtype("idata"), call.dtype("odata")) != (source.dtype, to.dtype):
        raise LibraryError(cufftResult.CUFFT_INVALID_TYPE)
    require(source.dtype != to.dtype or call.direction in (_FORWARD, _INVERSE))
    operands = source.operand(call, "idata", READ), to.operand(call, "odata", WRITE)
    call.submit(_transform, *operands, call.get("direction") == _INVERSE)
