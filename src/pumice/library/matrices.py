"""Products of matrices that are spread over a warp, in tiles of eight rows.

Four lanes, a quad, share each row of a tile. Of an 8 by 8 tile of sums, lane t of quad g holds row g, in the columns 2t
and 2t + 1. An operand's row is cut into chunks, and each of a lane's chunks belongs to a *slab*: eight rows of four
chunks, one in each lane. A tile of A and one of B have the same number of slabs, which is the product's depth.

In PTX's layout the lanes of a quad are neighbours, and B is held transposed, so that slab s of A meets slab s of B. In
Metal's layout all three matrices are held as the sums are.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from pumice.ir import ops
from pumice.ir.attributes import (
    SUMS_PER_TILE,
    TILE_ROWS,
    WORDS_PER_ROW,
    Access,
    Factor,
    FloatMode,
    Product,
    Rounding,
    TileLayout,
)
from pumice.ir.terms import Term, terms
from pumice.ir.types import BF16, F16, F32, I32, Space, vector
from pumice.library.floats import convert

QUAD = 4
TF32_MASK = 0xFFFFE000
NARROW_FLOATS = frozenset({Factor.F16, Factor.BF16, Factor.TF32})
# Each of these has the width of its elements, and whether they are signed.
SMALL_INTEGERS = {Factor.S8: (8, True), Factor.U8: (8, False), Factor.S4: (4, True), Factor.U4: (4, False)}

# This has a lane's chunks for each tile.
Tiles = Sequence[Sequence[Term]]
# This adds the products of two chunks' elements to a sum.
Dot = Callable[[Term, Term, Term], Term]
# An index is known at compile time, or else computed by each lane.
Index = TypeVar("Index", int, Term)


class Layout(NamedTuple):
    """The bits of a lane's number that give its row, and its position in the quad, each from the lowest."""

    row_bits: tuple[int, ...]
    position_bits: tuple[int, ...]
    is_b_transposed: bool

    def lane(self, row: Index, position: Index) -> Index:
        return _deposit(row, self.row_bits) + _deposit(position, self.position_bits)

    def row(self, lane: Index) -> Index:
        return _gather(lane, self.row_bits)

    def position(self, lane: Index) -> Index:
        return _gather(lane, self.position_bits)

    def holder_of_b(self, slab: int, step: Index, position: Index, column: int) -> tuple[int, Index]:
        """Returns the slab of B and the lane that have the partner of the chunk at `step` in a slab of A.

        The partner is for the sum that a lane at `position` holds in the first or the second of its columns.
        """
        if self.is_b_transposed:
            return slab, self.lane(position * SUMS_PER_TILE + column, step)
        parity = slab % SUMS_PER_TILE
        return slab - parity + column, self.lane(step * SUMS_PER_TILE + parity, position)


LAYOUTS = {
    TileLayout.PTX: Layout(row_bits=(2, 3, 4), position_bits=(0, 1), is_b_transposed=True),
    TileLayout.METAL: Layout(row_bits=(1, 2, 4), position_bits=(0, 3), is_b_transposed=False),
}


def _deposit(number: Index, places: Sequence[int]) -> Index:
    """Moves the lowest bits of a number to some places."""
    if places[-1] - places[0] == len(places) - 1:
        return number << places[0]
    return ((number & 1) << places[0]) + _deposit(number >> 1, places[1:])


def _gather(number: Index, places: Sequence[int]) -> Index:
    """Returns the number that has the bits from some places."""
    if places[-1] - places[0] == len(places) - 1:
        return (number >> places[0]) & ((1 << len(places)) - 1)
    return ((number >> places[0]) & 1) + (_gather(number, places[1:]) << 1)


class Operands(NamedTuple):
    """The operands of a `matrix_product`. The sums are ordered by tile of A, then tile of B, then column."""

    sums: Sequence[Term]
    a: Tiles
    b: Tiles

    @staticmethod
    def of(product: Product, operands: Sequence[Term]) -> Operands:
        first_chunk = SUMS_PER_TILE * product.a_tiles * product.b_tiles
        tiles = [operands[start : start + product.depth] for start in range(first_chunk, len(operands), product.depth)]
        return Operands(operands[:first_chunk], tiles[: product.a_tiles], tiles[product.a_tiles :])


def multiply_add(
    operands: Operands, a: Factor, b: Factor, layout: TileLayout = TileLayout.PTX, rounding: Rounding = Rounding.NEAREST
) -> list[Term]:
    """Builds a `matrix_product`, and returns the new sums."""
    builder = operands.sums[0].builder
    product = Product(a, b, len(operands.a[0]), len(operands.a), len(operands.b), layout, rounding)
    sums = [total.value for total in operands.sums]
    chunks = [chunk.value for tile in (*operands.a, *operands.b) for chunk in tile]
    results = builder.emit_several(ops.MATRIX_PRODUCT, sums + chunks, [total.type for total in sums], product)
    return terms(builder, results)


def load_rows(address: Term, space: Space) -> list[Term]:
    """Returns four tiles of 16-bit elements, given that lane 8m + r has the address of row r of tile m."""
    row = address.load(vector(I32, WORDS_PER_ROW), Access(space))
    tiles = address.builder.emit_several(ops.DEAL_ROWS, [row.value], [I32] * WORDS_PER_ROW)
    return terms(address.builder, tiles)


def load_tiles(
    lane: Term, locate: Callable[[Term, Term], Term], space: Space, tiles: tuple[int, int], is_by_rows: bool
) -> list[Term]:
    """Returns a lane's word of each tile of a matrix of 16-bit elements, one row of tiles after another.

    `tiles` is how many the matrix has down and across. `locate` takes the number of a line in memory, which is a row or
    else a column, and a place in that line. It returns the address, which must be a multiple of 16 for each tile.
    """
    down, across = tiles
    count = down * across
    words = []
    for first in range(0, count, WORDS_PER_ROW):
        tile = (lane // TILE_ROWS + first) % count
        top = tile // across * TILE_ROWS
        left = tile % across * TILE_ROWS
        line, place = (top, left) if is_by_rows else (left, top)
        words += load_rows(locate(line + lane % TILE_ROWS, place), space)[: count - first]
    return words if is_by_rows else [word.apply(ops.TRANSPOSE_TILE) for word in words]


def as_floats(chunk: Term, factor: Factor) -> list[Term]:
    """Returns the elements of a chunk of one of the `NARROW_FLOATS`, each as an f32."""
    if factor is Factor.TF32:
        return [(chunk & TF32_MASK).bitcast(F32)]
    if factor is Factor.BF16:
        # A bf16 is the upper half of an f32.
        return [(chunk << BF16.bits).bitcast(F32), (chunk & (-1 << BF16.bits)).bitcast(F32)]
    return [convert(half.bitcast(F16), F32) for half in chunk.split(2)]


def fields(word: Term, bits: int, signed: bool) -> list[Term]:
    """Returns a word's fields, the lowest first, each extended to 32 bits."""
    at_top = [word << (32 - end) for end in range(bits, 33, bits)]
    return [field.sar(32 - bits) if signed else field >> (32 - bits) for field in at_top]


def _dot_small_integers(product: Product, x: Term, y: Term, total: Term) -> Term:
    for left, right in zip(fields(x, *SMALL_INTEGERS[product.a]), fields(y, *SMALL_INTEGERS[product.b]), strict=True):
        total += left * right
    return total


_DOTS: dict[Factor, Callable[[Product, Term, Term, Term], Term]] = {
    Factor.F32: lambda product, x, y, total: x.fma(y, total),
    Factor.F64: lambda product, x, y, total: x.apply(ops.FMA, y, total, attr=FloatMode(product.rounding)),
    Factor.BF16: lambda product, x, y, total: x.apply(ops.DOT_BF16, y, total),
    Factor.S16: lambda product, x, y, total: x.apply(ops.DOT_S16, y, total),
    Factor.AND_BITS: lambda product, x, y, total: total + (x & y).popcount(),
    Factor.XOR_BITS: lambda product, x, y, total: total + (x ^ y).popcount(),
    **dict.fromkeys(SMALL_INTEGERS, _dot_small_integers),
}


def dot_of(product: Product) -> Dot:
    """Returns the arithmetic of a product. Chunks of f16 and TF32 have none, and must be unpacked first."""
    return partial(_DOTS[product.a], product)
