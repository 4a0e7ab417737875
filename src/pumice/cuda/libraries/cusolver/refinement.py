"""The solvers with iterative refinement. Each may use a lower precision, but the full one needs no refinement."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusolver.handles import LIBRARY, solver, submit_with_info
from pumice.cuda.libraries.data_types import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT32, Array, Dtype, real_type
from pumice.cuda.libraries.factors import factor_lu, solve_lu
from pumice.cuda.libraries.fortran import Workspace, lapack
from pumice.cuda.libraries.headers.cusolver import cusolverIRSRefinement, cusolverPrecType, cusolverStatus
from pumice.cuda.libraries.operands import READ, WRITE, Operand
from pumice.cuda.libraries.table import LibraryError
from pumice.cuda.session import SESSION
from pumice.cuda.status import require

_MAIN_PRECISIONS: dict[int, Dtype] = {
    cusolverPrecType.CUSOLVER_R_32F: FLOAT32,
    cusolverPrecType.CUSOLVER_R_64F: FLOAT64,
    cusolverPrecType.CUSOLVER_C_32F: COMPLEX64,
    cusolverPrecType.CUSOLVER_C_64F: COMPLEX128,
}
_DEFAULT_ITERATIONS = 50


def _solve(a: Array, b: Array, x: Array, pivots: Array | None) -> int:
    """Without pivots, the solution is that of least squares."""
    factors = a.copy("F")
    solution = b.copy("F")
    if pivots is None:
        info = lapack("gels", a.dtype, b"N", *a.shape, b.shape[1], factors, solution, Workspace(a.dtype))
    else:
        info = factor_lu(factors, pivots)
        solve_lu(b"N", factors, pivots, solution)
    x[...] = solution[: len(x)]
    return info


def _system(call: Call, dtype: Dtype) -> list[Operand]:
    rows = call.get("m", call.n)
    require(rows >= call.n)
    return [
        call.matrix("A", rows, call.n, READ, dtype),
        call.matrix("B", rows, call.nrhs, READ, dtype),
        call.matrix("X", call.n, call.nrhs, WRITE, dtype),
    ]


@solver("(S[SHBX]|D[DSHBX]|C[CEKY]|Z[ZCEKY])(?P<routine>gesv|gels)")
def solve(call: Call) -> None:
    """The second letter is the lowest precision that may be used."""
    pivots = call.array("ipiv", call.n, WRITE) if call.parts["routine"] == "gesv" else None
    system = _system(call, call.dtype("A"))
    call.put("iter", 0)
    submit_with_info(call, _solve, *system, pivots)


# ---- The expert interface


@dataclass
class Params:
    precision: int | None = None
    has_method: bool = False
    most_iterations: int = _DEFAULT_ITERATIONS


@dataclass
class Infos:
    most_iterations: int = _DEFAULT_ITERATIONS
    wants_history: bool = False
    history: Array | None = None  # by columns: the count of iterations so far, and the norm of the residual


def _params(call: Call) -> Params:
    params = SESSION.objects.get(call.params)
    if not isinstance(params, Params):
        raise LibraryError(cusolverStatus.CUSOLVER_STATUS_IRS_PARAMS_NOT_INITIALIZED)
    return params


def _infos(call: Call) -> Infos:
    infos = SESSION.objects.get(call.infos)
    if not isinstance(infos, Infos):
        raise LibraryError(cusolverStatus.CUSOLVER_STATUS_IRS_INFOS_NOT_INITIALIZED)
    return infos


@LIBRARY.serves("DnIRS(?P<kind>Params|Infos)Create", needs_device=False)
def create(call: Call) -> None:
    (name,) = call.parameters
    require(call[name])
    call.put(name, SESSION.add(Params() if call.parts["kind"] == "Params" else Infos()))


@LIBRARY.serves("DnIRS(?P<kind>Params|Infos)Destroy", needs_device=False)
def destroy(call: Call) -> None:
    (name,) = call.parameters
    (_params if call.parts["kind"] == "Params" else _infos)(call)
    SESSION.forget(call[name])


@LIBRARY.serves("DnIRSParamsSetSolver(MainPrecision|Precisions)")
def set_precision(call: Call) -> None:
    _params(call).precision = call.solver_main_precision


@LIBRARY.serves("DnIRSParamsSetRefinementSolver")
def set_method(call: Call) -> None:
    _params(call).has_method = call.refinement_solver != cusolverIRSRefinement.CUSOLVER_IRS_REFINE_NOT_SET


@LIBRARY.serves("DnIRSParamsSetMaxIters")
def set_most_iterations(call: Call) -> None:
    params = _params(call)
    if call.maxiters < 0:
        raise LibraryError(cusolverStatus.CUSOLVER_STATUS_IRS_PARAMS_INVALID_MAXITER)
    params.most_iterations = call.maxiters


@LIBRARY.serves("DnIRSParams(Set(SolverLowestPrecision|Tol|TolInner|MaxItersInner)|(En|Dis)ableFallback)")
def permit(call: Call) -> None:
    """A direct solution in the full precision satisfies each of these settings."""
    _params(call)


@LIBRARY.serves("DnIRS(?P<kind>Params|Infos)GetMaxIters")
def get_most_iterations(call: Call) -> None:
    holder = _params(call) if call.parts["kind"] == "Params" else _infos(call)
    call.put("maxiters", holder.most_iterations)


@LIBRARY.serves("DnIRSInfosGet(Outer)?Niters")
def get_iterations(call: Call) -> None:
    _infos(call)
    *_, name = call.parameters
    call.put(name, 0)


@LIBRARY.serves("DnIRSInfosRequestResidual")
def request_history(call: Call) -> None:
    _infos(call).wants_history = True


@LIBRARY.serves("DnIRSInfosGetResidualHistory")
def get_history(call: Call) -> None:
    history = _infos(call).history
    if history is None:
        raise LibraryError(cusolverStatus.CUSOLVER_STATUS_INVALID_VALUE)
    call.put("residual_history", history.ctypes.data, np.dtype(np.uintp))


@solver("IRSX(?P<routine>gesv|gels)")
def solve_as_configured(call: Call) -> None:
    def run(iterations: Array, a: Array, b: Array, x: Array) -> int:
        right_sides = b.copy()  # the solution may take their place
        info = _solve(a, b, x, np.zeros(len(a), INT32) if call.parts["routine"] == "gesv" else None)
        iterations[0] = 0
        if infos.wants_history:
            infos.history = np.zeros((infos.most_iterations + 1, 2), real_type(a.dtype), "F")
            infos.history[0, 1] = np.linalg.norm(right_sides - a @ x)
        return info

    params = _params(call)
    infos = _infos(call)
    if params.precision not in _MAIN_PRECISIONS:
        raise LibraryError(cusolverStatus.CUSOLVER_STATUS_IRS_PARAMS_INVALID_PREC)
    if not params.has_method:
        raise LibraryError(cusolverStatus.CUSOLVER_STATUS_IRS_PARAMS_INVALID_REFINE)
    infos.most_iterations = params.most_iterations
    system = _system(call, _MAIN_PRECISIONS[params.precision])
    submit_with_info(call, run, call.result_on_host("niters", 1, WRITE, INT32), *system)
