"""The functions of `simdgroup_matrix`."""

from __future__ import annotations

from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.frontends.air.matrices import matrix_addresses, multiply_accumulate
from pumice.ir.attributes import Access
from pumice.ir.terms import Term, constant
from pumice.ir.types import BOOL, I32
from pumice.library import floats

_SIDE = 8


def _addresses(base: Term, element_size: int, *layout: list[Term]) -> list[Term]:
    """The layout is a row's length, the origin, and whether to transpose.

    Newer versions of AIR give instead the extents, the strides and the origin, each for columns and then for rows.
    One of the strides is 1.
    """
    if len(layout[0]) == 1:
        return matrix_addresses(base, element_size, *layout)
    _extents, (column_stride, row_stride), (column, row) = layout
    is_transposed = column_stride.ne(1)
    pitch = is_transposed.select(column_stride, row_stride)
    origin = [is_transposed.select(row, column), is_transposed.select(column, row)]
    return matrix_addresses(base, element_size, [pitch], origin, [is_transposed])


def _load(call: Call, base: list[Term], *layout: list[Term]) -> list[Term]:
    places = _addresses(base[0], call.result.size, *layout)
    return [place.load(call.result.ir, Access(call.parameters[0].space)) for place in places]


def _store(call: Call, matrix: list[Term], base: list[Term], *layout: list[Term]) -> None:
    for place, element in zip(_addresses(base[0], matrix[0].type.size, *layout), matrix, strict=True):
        place.store(element, Access(call.parameters[1].space))


def _diagonal(call: Call, value: list[Term]) -> list[Term]:
    """If the elements are numbered row by row, those of the diagonal have the multiples of 9."""
    zero = constant(call.builder, I32, 0)
    numbers = matrix_addresses(zero, 1, [zero.like(_SIDE)], [zero, zero], [zero.like(0, BOOL)])
    return [(number % (_SIDE + 1)).eq(0).select(value[0], 0) for number in numbers]


def _multiply_accumulate(call: Call, *matrices: list[Term]) -> list[Term]:
    return [floats.convert(x, call.result.ir) for x in multiply_accumulate(*matrices)]


EACH: Each = {"air.simdgroup_matrix_8x8_init_filled": lambda call, x: x}
WHOLE: Whole = {
    "air.simdgroup_matrix_8x8_init_diag": _diagonal,
    "air.simdgroup_matrix_8x8_load": _load,
    "air.simdgroup_matrix_8x8_store": _store,
    "air.simdgroup_matrix_8x8_multiply_accumulate": _multiply_accumulate,
}
