"""`simdgroup_matrix`, whose elements are spread over the lanes."""

from __future__ import annotations

from pumice.ir.terms import Term, iterate
from pumice.ir.types import F32
from pumice.library import floats, warps
from pumice.library.simd import active_at, lane_of

# A lane holds two neighbouring elements of an 8 by 8 matrix. If its index has the bits b4 b3 b2 b1 b0, then the row
# has the bits b4 b2 b1, and the columns are b3 b0 0 and b3 b0 1.
_ROW_BITS = 0b10110
_COLUMN_BITS = 0b01001
_PAIRS_IN_A_ROW = 4


def matrix_addresses(
    base: Term, element_size: int, stride: list[Term], origin: list[Term], transpose: list[Term]
) -> list[Term]:
    """Returns the addresses of this lane's two elements."""
    lane = lane_of(base)
    row = (((lane >> 2) & 0b100) | ((lane >> 1) & 0b011)).resize(base.type)
    column = (((lane >> 1) & 0b100) | ((lane << 1) & 0b010)).resize(base.type)
    left, top = (coordinate.resize(base.type) for coordinate in origin)
    (pitch,) = (count.resize(base.type) for count in stride)
    (is_transposed,) = transpose
    places = [(is_transposed.select(row, column + n), is_transposed.select(column + n, row)) for n in range(2)]
    return [base + ((top + y) * pitch + left + x) * element_size for x, y in places]


def multiply_accumulate(*matrices: list[Term]) -> list[Term]:
    """Returns this lane's elements of A times B plus C, in f32."""
    a, b, c = ([floats.convert(x, F32) for x in matrix] for matrix in matrices)
    lane = lane_of(a[0])
    active = active_at(a[0])

    def step(pair: Term, *sums: Term) -> list[Term]:
        """Adds the products for two columns of A, and the same two rows of B."""
        holder_of_a = (lane & _ROW_BITS) | ((pair >> 1) << 3) | (pair & 1)
        totals = list(sums)
        for half, element in enumerate(a):
            holder_of_b = (lane & _COLUMN_BITS) | ((pair >> 1) << 4) | ((pair & 1) << 2) | (half << 1)
            factor = warps.shuffle(element, holder_of_a, active)
            for column, of_b in enumerate(b):
                totals[column] = factor.fma(warps.shuffle(of_b, holder_of_b, active), totals[column])
        return [pair.ne(_PAIRS_IN_A_ROW - 1), pair + 1, *totals]

    _, *results = iterate([lane.like(0), *c], step)
    return results
