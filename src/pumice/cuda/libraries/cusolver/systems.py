"""Factorisations, and the solutions of linear systems."""

from __future__ import annotations

from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusolver.handles import matrix_type, solver, submit_with_info
from pumice.cuda.libraries.data_types import INT32, Array, Dtype
from pumice.cuda.libraries.dense import option
from pumice.cuda.libraries.factors import checked_pivots, factor_lu, solve_lu
from pumice.cuda.libraries.fortran import Workspace, lapack
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, Operand, Use
from pumice.cuda.status import require, unsupported


def _lapack(call: Call, name: str, *arguments: Any) -> None:
    submit_with_info(call, lapack, name, matrix_type(call), *arguments)


def _square(call: Call, use: Use = UPDATE) -> Operand:
    return call.matrix("A", call.n, call.n, use)


def _right_sides(call: Call) -> Operand:
    return call.matrix("B", call.n, call.nrhs, UPDATE)


@solver("[SDCZX](?P<routine>potrf|potri|lauum)(Batched)?")
def on_triangle(call: Call) -> None:
    def run(uplo: bytes, matrices: Any) -> list[int]:
        return [lapack(call.parts["routine"], dtype, uplo, len(a), a) for a in matrices]

    dtype = matrix_type(call)
    submit_with_info(call, run, option(call, "uplo"), call.matrices("A", call.n, call.n, UPDATE))


@solver("[SDCZX]potrs(Batched)?")
def potrs(call: Call) -> None:
    def run(uplo: bytes, info: Array, matrices: Any, sides: Any) -> None:
        for a, b in zip(matrices, sides, strict=True):
            lapack("potrs", dtype, uplo, *b.shape, a, b)
        info[0] = 0  # there is one for the whole batch, and only a bad argument sets it

    dtype = matrix_type(call)
    batches = call.matrices("A", call.n, call.n), call.matrices("B", call.n, call.nrhs, UPDATE)
    call.submit(run, option(call, "uplo"), call.array("info", 1, WRITE), *batches)


@solver("Xtrtri")
def trtri(call: Call) -> None:
    _lapack(call, "trtri", option(call, "uplo"), option(call, "diag"), call.n, _square(call))


@solver("[SDCZX]getrf")
def getrf(call: Call) -> None:
    matrix_type(call)
    pivots = call.array("ipiv", min(call.m, call.n), WRITE) if call.ipiv else None
    submit_with_info(call, factor_lu, call.matrix("A", call.m, call.n, UPDATE), pivots)


@solver("[SDCZX]getrs")
def getrs(call: Call) -> None:
    matrix_type(call)
    pivots = call.array("ipiv", call.n) if call.ipiv else None
    submit_with_info(call, solve_lu, option(call, "trans"), _square(call, READ), pivots, _right_sides(call))


@solver("[SDCZX](?P<routine>sytrf|hetrf)")
def sytrf(call: Call) -> None:
    def run(uplo: bytes, a: Array, pivots: Array) -> int:
        narrow = np.zeros(len(a), INT32)
        info = lapack(_for_type(call.parts["routine"], dtype), dtype, uplo, len(a), a, narrow, Workspace(dtype))
        pivots[:] = narrow
        return info

    dtype = matrix_type(call)
    _require_pivots(call)
    submit_with_info(call, run, option(call, "uplo"), _square(call), call.array("ipiv", call.n, WRITE))


@solver("X(?P<routine>sytrs|hetrs)")
def sytrs(call: Call) -> None:
    def run(uplo: bytes, a: Array, pivots: Array, b: Array) -> int:
        name = _for_type(call.parts["routine"], dtype)
        return lapack(name, dtype, uplo, *b.shape, a, checked_pivots(pivots, len(a), has_blocks=True), b)

    dtype = matrix_type(call)
    _require_pivots(call)
    submit_with_info(
        call, run, option(call, "uplo"), _square(call, READ), call.array("ipiv", call.n), _right_sides(call)
    )


def _require_pivots(call: Call) -> None:
    if call.n and not call.ipiv:
        raise unsupported(f"{call.function} without pivots")


def _for_type(name: str, dtype: Dtype) -> str:
    """A real Hermitian matrix is symmetric."""
    return name if dtype.kind == "c" else name.replace("he", "sy")


@solver("[SDCZX]geqrf")
def geqrf(call: Call) -> None:
    arrays = call.matrix("A", call.m, call.n, UPDATE), call.array("tau", min(call.m, call.n), WRITE)
    _lapack(call, "geqrf", call.m, call.n, *arrays, Workspace(call.dtype("A")))


@solver("[SDCZ](?P<routine>orgqr|ungqr)")
def orgqr(call: Call) -> None:
    require(call.m >= call.n >= call.k)
    arrays = call.matrix("A", call.m, call.n, UPDATE), call.array("tau", call.k)
    _lapack(call, call.parts["routine"], call.m, call.n, call.k, *arrays, Workspace(call.dtype("A")))


@solver("[SDCZ](?P<routine>ormqr|unmqr)")
def ormqr(call: Call) -> None:
    def run(a: Array, tau: Array, c: Array) -> int:
        reflectors = a.copy("F")  # LAPACK changes them for a while, and another stream may be reading them
        return lapack(
            call.parts["routine"], dtype, side, trans, *c.shape, len(tau), reflectors, tau, c, Workspace(dtype)
        )

    dtype = matrix_type(call)
    side = option(call, "side")
    trans = option(call, "trans")
    order = call.m if side == b"L" else call.n
    require(call.k <= order and trans in (b"NC" if dtype.kind == "c" else b"NT"))
    arrays = call.matrix("A", order, call.k), call.array("tau", call.k), call.matrix("C", call.m, call.n, UPDATE)
    submit_with_info(call, run, *arrays)


@solver("(S[SHBX]|D[DSHBX]|C[CEKY]|Z[ZCEKY])(?P<routine>gesv|gels)")
def refined_solution(call: Call) -> None:
    """The second letter is the lowest precision that may be used. A solution in the full one needs no refinement."""

    def run(a: Array, b: Array, x: Array, pivots: Array | None) -> int:
        factors = a.copy("F")
        solution = b.copy("F")
        if pivots is None:
            info = lapack("gels", a.dtype, b"N", *a.shape, b.shape[1], factors, solution, Workspace(a.dtype))
        else:
            info = factor_lu(factors, pivots)
            solve_lu(b"N", factors, pivots, solution)
        x[...] = solution[: len(x)]
        return info

    rows = call.get("m", call.n)
    require(rows >= call.n)
    pivots = call.array("ipiv", call.n, WRITE) if call.parts["routine"] == "gesv" else None
    matrices = call.matrix("A", rows, call.n), call.matrix("B", rows, call.nrhs)
    call.put("iter", 0)
    submit_with_info(call, run, *matrices, call.matrix("X", call.n, call.nrhs, WRITE), pivots)
