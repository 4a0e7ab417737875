"""Systems with three or five diagonals, which LAPACK solves with pivoting whichever algorithm is asked for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy.linalg
import scipy.sparse

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.matrices import with_buffer
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.operands import READ, UPDATE, Operand
from pumice.cuda.status import require

_TRIDIAGONAL_ALGORITHMS = 3  # Thomas's, LU and QR. Five diagonals have only QR.


def _solve_joined(diagonals: Sequence[Array], sides: Array) -> Array:
    """Solve a batch as one long system. The first two axes are the member and the row. The lowest diagonal leads."""
    reach = len(diagonals) // 2
    count, order = sides.shape[:2]
    bands = np.zeros((len(diagonals), count, order), sides.dtype)
    for offset, diagonal in enumerate(diagonals, -reach):
        length = max(0, order - abs(offset))
        first_row = max(0, -offset)
        first_column = max(0, offset)
        bands[reach - offset, :, first_column : first_column + length] = diagonal[:, first_row : first_row + length]
    joined = bands.reshape(len(diagonals), -1), sides.reshape(count * order, -1)
    try:
        solution = scipy.linalg.solve_banded((reach, reach), *joined, check_finite=False)
    except np.linalg.LinAlgError:  # a GPU divides by the zero pivot
        return np.full_like(sides, np.nan)
    return np.asarray(solution).reshape(sides.shape)


def _solve(sides: Array, *diagonals: Array) -> None:
    if not sides.size:
        return
    solution = _solve_joined(diagonals, sides)
    if len(sides) == 1 or np.isfinite(solution).all():
        sides[...] = solution
        return
    for half in (slice(len(sides) // 2), slice(len(sides) // 2, None)):  # a singular member must not spoil the others
        _solve(sides[half], *(diagonal[half] for diagonal in diagonals))


def _diagonals(call: Call, shape: tuple[int, int], steps: tuple[int, int]) -> list[Operand]:
    names = [name for name in ("ds", "dl", "d", "du", "dw") if name in call.parameters]
    return [Operand(name, call[name], call.dtype(name), shape, steps, READ) for name in names]


@with_buffer("[SDCZ]gtsv2(_nopivot)?")
def solve_for_many_sides(call: Call) -> None:
    call.submit(_solve, call.matrices("B", call.m, call.n, UPDATE), *_diagonals(call, (1, call.m), (0, 1)))


@with_buffer("[SDCZ](gtsv2Strided|g[tp]svInterleaved)Batch")
def solve_batch(call: Call) -> None:
    shape = call.batchCount, call.m
    if "batchStride" in call.parameters:
        require(call.batchStride >= call.m)
        steps = call.batchStride, 1
    else:
        require(0 <= call.algo < (1 if "ds" in call.parameters else _TRIDIAGONAL_ALGORITHMS))
        steps = 1, call.batchCount
    call.submit(_solve, Operand("x", call.x, call.dtype("x"), shape, steps, UPDATE), *_diagonals(call, shape, steps))
