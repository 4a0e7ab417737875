"""`simdgroup_matrix`, whose elements are spread over the lanes."""

from __future__ import annotations

from pumice.ir.terms import Term, iterate
from pumice.ir.types import F32
from pumice.library import floats, warps
from pumice.library.simd import active_at, lane_of

# Of an 8 by 8 matrix, the lane with the bits b4..b0 holds the row b4 b2 b1, in the columns b3 b0 0 and b3 b0 1.
_ROW_BITS, _COLUMN_BITS = 0b10110, 0b01001


def matrix_addresses(
    base: Term, size: int, stride: list[Term], origin: list[Term], transpose: list[Term]
) -> list[Term]:
    lane = lane_of(base)
    row, column = (n.resize(base.type) for n in (lane >> 2 & 4 | lane >> 1 & 3, lane >> 1 & 4 | lane << 1 & 2))
    left, top, pitch = (n.resize(base.type) for n in (*origin, *stride))
    places = [(transpose[0].select(row, column + n), transpose[0].select(column + n, row)) for n in range(2)]
    return [base + ((top + y) * pitch + left + x) * size for x, y in places]


def multiply_accumulate(*matrices: list[Term]) -> list[Term]:
    """A times B plus C, in f32."""
    a, b, c = ([floats.convert(x, F32) for x in matrix] for matrix in matrices)
    lane, active = lane_of(a[0]), active_at(a[0])

    def step(pair: Term, *sums: Term) -> list[Term]:
        in_row = lane & _ROW_BITS | pair >> 1 << 3 | pair & 1
        for half, element in enumerate(a):
            in_column = lane & _COLUMN_BITS | pair >> 1 << 4 | (pair & 1) << 2 | half << 1
            factor = warps.shuffle(element, in_row, active)
            sums = tuple(
                factor.fma(warps.shuffle(y, in_column, active), total) for y, total in zip(b, sums, strict=True)
            )
        return [pair.ne(3), pair + 1, *sums]

    return iterate([lane.like(0), *c], step)[1:]
