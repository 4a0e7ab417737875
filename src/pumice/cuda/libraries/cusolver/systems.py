"""Factorisations, and the solutions of linear systems."""

from __future__ import annotations

from typing import Any

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusolver.handles import matrix_type, solver, submit_lapack, submit_with_info
from pumice.cuda.libraries.data_types import INT32, Array, Dtype
from pumice.cuda.libraries.dense import option
from pumice.cuda.libraries.factors import checked_pivots, factor_lu, solve_lu
from pumice.cuda.libraries.fortran import Workspace, blas, lapack, lapack_on_each
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, BadArgumentError, Operand, Use
from pumice.cuda.status import require


def _pivots(call: Call, count: int, use: Use = READ) -> Operand | None:
    """Without an array for pivots, the factorisation has none."""
    return call.array("ipiv", count, use) if call.ipiv else None


def _square(call: Call, use: Use = UPDATE) -> Operand:
    return call.matrix("A", call.n, call.n, use)


def _right_sides(call: Call) -> Operand:
    return call.matrix("B", call.n, call.nrhs, UPDATE)


@solver("[SDCZX](?P<routine>potrf|potri|lauum)(Batched)?")
def on_triangle(call: Call) -> None:
    def run(uplo: bytes, matrices: Any) -> list[int]:
        return lapack_on_each(call.parts["routine"], dtype, (uplo, call.n), matrices)

    dtype = matrix_type(call)
    submit_with_info(call, run, option(call, "uplo"), call.matrices("A", call.n, call.n, UPDATE))


@solver("[SDCZX]potrs(Batched)?")
def potrs(call: Call) -> None:
    def run(uplo: bytes, info: Array, matrices: Any, sides: Any) -> None:
        lapack_on_each("potrs", dtype, (uplo, call.n, call.nrhs), matrices, sides)
        info[0] = 0  # there is one for the whole batch, and only a bad argument sets it

    dtype = matrix_type(call)
    batches = call.matrices("A", call.n, call.n), call.matrices("B", call.n, call.nrhs, UPDATE)
    call.submit(run, option(call, "uplo"), call.array("info", 1, WRITE), *batches)


@solver("Xtrtri")
def trtri(call: Call) -> None:
    submit_lapack(call, "trtri", option(call, "uplo"), option(call, "diag"), call.n, _square(call))


@solver("[SDCZX]getrf")
def getrf(call: Call) -> None:
    matrix_type(call)
    pivots = _pivots(call, min(call.m, call.n), WRITE)
    submit_with_info(call, factor_lu, call.matrix("A", call.m, call.n, UPDATE), pivots)


@solver("[SDCZX]getrs")
def getrs(call: Call) -> None:
    matrix_type(call)
    pivots = _pivots(call, call.n)
    submit_with_info(call, solve_lu, option(call, "trans"), _square(call, READ), pivots, _right_sides(call))


def _factor_symmetric_without_pivots(uplo: bytes, a: Array, is_hermitian: bool) -> int:
    """The unit factor and the diagonal are those of LU. The upper form is the lower one of the reversed matrix."""
    lower = a if uplo == b"L" else a[::-1, ::-1]
    mirrored = np.tril(lower, -1).T
    whole = np.asfortranarray(np.tril(lower) + (mirrored.conj() if is_hermitian else mirrored))
    info = factor_lu(whole, None)
    np.copyto(lower, whole, where=np.tri(len(a), dtype=bool))
    return len(a) + 1 - info if info and uplo == b"U" else info


@solver("[SDCZX](?P<routine>sytrf|hetrf)")
def sytrf(call: Call) -> None:
    def run(uplo: bytes, a: Array, pivots: Array | None) -> int:
        if pivots is None:
            return _factor_symmetric_without_pivots(uplo, a, call.parts["routine"] == "hetrf")
        narrow = np.zeros(len(a), INT32)
        info = lapack(_for_type(call.parts["routine"], dtype), dtype, uplo, len(a), a, narrow, Workspace(dtype))
        pivots[:] = narrow
        return info

    dtype = matrix_type(call)
    submit_with_info(call, run, option(call, "uplo"), _square(call), _pivots(call, call.n, WRITE))


@solver("X(?P<routine>sytrs|hetrs)")
def sytrs(call: Call) -> None:
    def run(uplo: bytes, a: Array, pivots: Array | None, b: Array) -> int:
        name = _for_type(call.parts["routine"], dtype)
        return lapack(name, dtype, uplo, *b.shape, a, checked_pivots(pivots, len(a), has_blocks=True), b)

    dtype = matrix_type(call)
    submit_with_info(call, run, option(call, "uplo"), _square(call, READ), _pivots(call, call.n), _right_sides(call))


@solver("[SDCZ]sytri")
def sytri(call: Call) -> None:
    def run(uplo: bytes, a: Array, pivots: Array | None) -> int:
        pivots = checked_pivots(pivots, len(a), has_blocks=True)
        return lapack("sytri", a.dtype, uplo, len(a), a, pivots, np.empty(2 * len(a), a.dtype))

    submit_with_info(call, run, option(call, "uplo"), _square(call), _pivots(call, call.n))


def _for_type(name: str, dtype: Dtype) -> str:
    """A real Hermitian matrix is symmetric."""
    return name if dtype.kind == "c" else name.replace("he", "sy")


@solver("[SDCZ]laswp")
def laswp(call: Call) -> None:
    """The call does not say how many rows the matrix has, so it has as many as there is room for."""

    def run(a: Array, pivots: Array) -> None:
        used = pivots[call.k1 - 1 :: abs(call.incx)]
        if not 1 <= used.min() <= used.max() <= len(a):
            raise BadArgumentError(f"the pivots are not those of a matrix of {len(a)} rows")
        blas("laswp", dtype, call.n, a, call.k1, call.k2, pivots, call.incx)

    dtype = call.dtype("A")
    require(call.n >= 0 and call.k1 >= 1 and call.k2 <= call.lda)
    if call.n and call.incx and call.k1 <= call.k2:
        allocation = ALLOCATIONS.find(call.A)
        room = (allocation.end - call.A) // dtype.itemsize - (call.n - 1) * call.lda if allocation else 0
        a = call.matrix("A", min(max(room, call.k2), call.lda), call.n, UPDATE)
        call.submit(run, a, call.array("ipiv", call.k1 + (call.k2 - call.k1) * abs(call.incx)))
