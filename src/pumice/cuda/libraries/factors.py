"""The LU factorisation, which cuBLAS and cuSOLVER both offer with pivots and without."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pumice.cuda.libraries.calls import one
from pumice.cuda.libraries.data_types import INT32, Array
from pumice.cuda.libraries.fortran import blas, lapack, lapack_on_each
from pumice.cuda.libraries.operands import BadArgumentError


def factor_lu(a: Array, pivots: Array | None) -> int:
    """Factor a matrix in place, and return `info`. The pivots may have 64 bits."""
    if pivots is None:
        return _factor_without_pivots(a)
    narrow = np.zeros(len(pivots), INT32)
    info = lapack("getrf", a.dtype, *a.shape, a, narrow)
    pivots[:] = narrow
    return info


def _factor_without_pivots(a: Array) -> int:
    """LAPACK has no public routine for this. The matrix is halved, so that BLAS does nearly all the work."""
    if not a.size:
        return 0
    if min(a.shape) == 1:
        if not a[0, 0]:
            return 1
        a[1:, 0] /= a[0, 0]
        return 0
    half = min(a.shape) // 2
    left_info = _factor_without_pivots(a[:, :half])
    upper = a[:half, half:]
    blas("trsm", a.dtype, b"L", b"L", b"N", b"U", *upper.shape, one(1, a.dtype), a[:half, :half], upper)
    a[half:, half:] -= a[half:, :half] @ upper
    right_info = _factor_without_pivots(a[half:, half:])
    if left_info or not right_info:
        return left_info
    return int(half) + right_info


def checked_pivots(pivots: Array | None, rows: int, has_blocks: bool = False) -> Array:
    """LAPACK would follow a pivot out of the matrix. A pair of negative ones marks a symmetric block of two by two."""
    if pivots is None:
        return np.arange(1, rows + 1, dtype=INT32)
    numbers = abs(pivots) if has_blocks else pivots
    blocks = np.flatnonzero(pivots < 0)
    are_paired = np.array_equal(blocks[::2] + 1, blocks[1::2])
    if len(pivots) and not (are_paired and 1 <= numbers.min() <= numbers.max() <= rows):
        raise BadArgumentError(f"the pivots are not those of a matrix of {rows} rows")
    return pivots.astype(INT32)


def solve_lu(operation: bytes, factors: Array, pivots: Array | None, b: Array) -> int:
    return lapack("getrs", b.dtype, operation, *b.shape, factors, checked_pivots(pivots, len(factors)), b)


def factor_each_lu(matrices: Sequence[Array], pivots: Sequence[Array] | None) -> list[int]:
    """Factor a batch in place, and return each `info`. The pivots have 32 bits."""
    if pivots is None or not len(matrices):
        return list(map(_factor_without_pivots, matrices))
    first = matrices[0]
    return lapack_on_each("getrf", first.dtype, first.shape, matrices, pivots)


def solve_each_lu(
    operation: bytes, factors: Sequence[Array], pivots: Sequence[Array] | None, sides: Sequence[Array]
) -> None:
    if not len(sides):
        return
    first = sides[0]
    rows = len(first)
    if pivots is None:
        pivots = [checked_pivots(None, rows)] * len(sides)
    else:
        checked_pivots(np.ravel(pivots), rows)
    lapack_on_each("getrs", first.dtype, (operation, *first.shape), factors, pivots, sides)
