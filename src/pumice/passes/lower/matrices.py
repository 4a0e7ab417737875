"""Expands the operations on matrices into shuffles, for a device that has nothing better.

A product becomes a loop of four trips. In each, a lane fetches the chunks that one lane of a quad holds of the rows of
A and the columns of B that it needs, and adds their products to its sums.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product as combinations

from pumice.ir import ops
from pumice.ir.attributes import SUMS_PER_TILE, TILE_ROWS, WORDS_PER_ROW, Factor, Product
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Value
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, iterate, join, query, terms
from pumice.ir.types import I16
from pumice.library import matrices
from pumice.library.matrices import QUAD, Operands, Tiles
from pumice.library.warps import shuffle
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.KERNEL | Form.PLACED)
def lower_matrices(program: Program) -> bool:
    if not any(instr.op in ops.MATRIX_OPS for instr in program.region.walk()):
        return False
    lower(program.region, ops.MATRIX_OPS, with_shuffles)
    return True


def with_shuffles(builder: Builder, instr: Instr) -> list[Value]:
    """Builds one operation on matrices, and returns its outputs."""
    lane = query(builder, ops.LANE_ID)
    active = query(builder, ops.ACTIVE_LANES)
    outputs = _RULES[instr.op](instr, lane, active, terms(builder, instr.args))
    return [output.value for output in outputs]


def _product(instr: Instr, lane: Term, active: Term, operands: list[Term]) -> list[Term]:
    product: Product = instr.attr
    layout = matrices.LAYOUTS[product.layout]
    sums, a, b = Operands.of(product, operands)
    # Floats are unpacked before they are passed around, so that it is done once. Integers are too many for that.
    if product.a in matrices.NARROW_FLOATS:
        a = _as_floats(a, product.a)
        b = _as_floats(b, product.b)
        product = product._replace(a=Factor.F32, b=Factor.F32)
    dot = matrices.dot_of(product)

    def trip(step: Term, *sums: Term) -> list[Term]:
        def column_of_b(tile: Sequence[Term], column: int) -> list[Term]:
            holders = [layout.holder_of_b(slab, step, layout.position(lane), column) for slab in range(len(tile))]
            return [shuffle(tile[slab], holder, active) for slab, holder in holders]

        holder_of_a = layout.lane(layout.row(lane), step)
        rows = [[shuffle(chunk, holder_of_a, active) for chunk in tile] for tile in a]
        columns = [column_of_b(tile, column) for tile in b for column in range(SUMS_PER_TILE)]
        totals = list(sums)
        for index, (row, column) in enumerate(combinations(rows, columns)):
            for x, y in zip(row, column, strict=True):
                totals[index] = dot(x, y, totals[index])
        return [step.ne(QUAD - 1), step + 1, *totals]

    _, *results = iterate([lane.like(0), *sums], trip)
    return results


def _as_floats(tiles: Tiles, factor: Factor) -> Tiles:
    return [[element for chunk in tile for element in matrices.as_floats(chunk, factor)] for tile in tiles]


def _transpose_tile(instr: Instr, lane: Term, active: Term, operands: list[Term]) -> list[Term]:
    """A lane's two elements come from the rows 2t and 2t + 1, and from the column that has its own row's number."""
    (word,) = operands
    column = lane // QUAD
    holders = [((lane % QUAD) * 2 + row) * QUAD + column // 2 for row in range(2)]
    shift = (column % 2) * I16.bits
    return [join([(shuffle(word, holder, active) >> shift).resize(I16) for holder in holders])]


def _deal_rows(instr: Instr, lane: Term, active: Term, operands: list[Term]) -> list[Term]:
    """In round r, a lane at position t fetches its word of tile t - r. So a lane of tile m offers only word m + r."""
    position = lane % QUAD
    (row,) = operands
    offered = _rotated(row.parts(WORDS_PER_ROW), lane // TILE_ROWS)
    fetched = []
    for round, word in enumerate(offered):
        tile = (position - round) % WORDS_PER_ROW
        fetched.append(shuffle(word, tile * TILE_ROWS + lane // QUAD, active))
    # The word of tile m came in round t - m.
    rotated = _rotated(fetched, position)
    return [rotated[-tile] for tile in range(WORDS_PER_ROW)]


def _rotated(words: list[Term], count: Term) -> list[Term]:
    """Returns the list whose element i is the word i + count, counted in a circle."""
    for bit in range(len(words).bit_length() - 1):
        distance = 1 << bit
        moved = words[distance:] + words[:distance]
        words = [count.bit(bit).select(new, old) for new, old in zip(moved, words, strict=True)]
    return words


# A rule takes the instruction, the lane's number, the active lanes and the operands.
_RULES: dict[Op, Callable[[Instr, Term, Term, list[Term]], list[Term]]] = {
    ops.MATRIX_PRODUCT: _product,
    ops.TRANSPOSE_TILE: _transpose_tile,
    ops.DEAL_ROWS: _deal_rows,
}
