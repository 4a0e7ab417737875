"""`simdgroup_matrix`, whose elements are spread over the lanes."""

from __future__ import annotations

from pumice.ir.attributes import SUMS_PER_TILE, Factor, TileLayout
from pumice.ir.terms import Term, join
from pumice.ir.types import F16, F32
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


def multiply_accumulate(a: list[Term], b: list[Term], c: list[Term]) -> list[Term]:
    """Returns this lane's elements of A times B plus C, in f32."""
    sums = [floats.convert(x, F32) for x in c]
    if a[0].type is F16 and b[0].type is F16:
        factor = Factor.F16
        left, right = ([join(matrix)] for matrix in (a, b))
    else:
        factor = Factor.F32
        left, right = ([floats.convert(x, F32) for x in matrix] for matrix in (a, b))
    return matrices.multiply_add(matrices.Operands(sums, [left], [right]), factor, factor, TileLayout.METAL)
