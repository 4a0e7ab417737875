"""`simdgroup_matrix`, whose elements are spread over the lanes."""

from __future__ import annotations

from pumice.ir.attributes import SUMS_PER_TILE, Factor, TileLayout
from pumice.ir.terms import Term
from pumice.ir.types import F32
from pumice.library import floats, matrices
from pumice.library.simd import lane_of

_LAYOUT = matrices.LAYOUTS[TileLayout.METAL]


def matrix_addresses(
    base: Term, element_size: int, stride: list[Term], origin: list[Term], transpose: list[Term]
) -> list[Term]:
    """Returns the addresses of this lane's two elements."""
    lane = lane_of(base)
    row = _LAYOUT.row(lane).resize(base.type)
    column = (_LAYOUT.position(lane) * SUMS_PER_TILE).resize(base.type)
    left, top = (coordinate.resize(base.type) for coordinate in origin)
    (pitch,) = (count.resize(base.type) for count in stride)
    (is_transposed,) = transpose
    places = [(is_transposed.select(row, column + n), is_transposed.select(column + n, row)) for n in range(2)]
    return [base + ((top + y) * pitch + left + x) * element_size for x, y in places]


def multiply_accumulate(*operands: list[Term]) -> list[Term]:
    """Returns this lane's elements of A times B plus C, in f32."""
    a, b, c = ([floats.convert(x, F32) for x in matrix] for matrix in operands)
    return matrices.multiply_add(matrices.Operands(c, [a], [b]), Factor.F32, Factor.F32, TileLayout.METAL)
