"""The rules by which `widen` carries out the operations on matrices.

A product is done as a BLAS does it. A and B are packed into the frame. Then each block of sums that fits in the
registers has a loop over the slabs:

    loop %sums (%totals) {
      %a: vector<f32, 32> = load[frame] ...       a slab of A, for each tile of the block
      %rows: vector<f32, 32> = swizzle %a         in each of four steps, one chunk of each row fills its quad
      %b: vector<f32, 4> = load[frame] ...        and the four chunks of B that go with it fill every quad
      %more: vector<f32, 32> = fma %rows, (swizzle %b), %totals
    }

So the code stays short however deep the product is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product as combinations
from math import isqrt

from pumice.ir import ops
from pumice.ir.attributes import SUMS_PER_TILE, TILE_ROWS, WARP_SIZE, WORDS_PER_ROW, Access, Factor, Product, Symbol
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op
from pumice.ir.terms import Term, constant, iterate, query
from pumice.ir.types import F16, F32, I16, I32, Space, vector
from pumice.library import matrices
from pumice.library.floats import convert
from pumice.library.matrices import QUAD, Operands, Tiles
from pumice.passes.cpu.vectors import WarpVectors
from pumice.passes.threads.spread import Parts

_FRAME = Access(Space.FRAME)
# The sums may fill this share of the vector registers. The operands need the rest.
_SHARE_OF_REGISTERS = 1 / 2
_LANES = range(WARP_SIZE)

# This has the slab and the lane from which each element of a packed vector comes.
_Holders = list[tuple[int, int]]


def matrix_rules(warp: WarpVectors) -> dict[Op, Callable[[Instr], Parts]]:
    buffers: dict[str, Symbol] = {}
    return {
        ops.MATRIX_PRODUCT: lambda instr: _ProductLoops(warp, instr, buffers).build(),
        ops.TRANSPOSE_TILE: lambda instr: _transpose_tile(warp, instr),
        ops.DEAL_ROWS: lambda instr: _deal_rows(warp, instr),
    }


def _transpose_tile(warp: WarpVectors, instr: Instr) -> Parts:
    words = warp.as_vector(instr.args[0])
    elements = words.bitcast(vector(I16, TILE_ROWS * TILE_ROWS))
    picks = [row * TILE_ROWS + column for column in range(TILE_ROWS) for row in range(TILE_ROWS)]
    return [warp.pick(picks, elements).bitcast(words.type).value]


def _deal_rows(warp: WarpVectors, instr: Instr) -> Parts:
    """The lanes' rows already lie end to end in one vector, so each tile is a slice of that."""
    rows = warp.as_vector(instr.args[0])
    return [warp.pick([tile * WARP_SIZE + lane for lane in _LANES], rows).value for tile in range(WORDS_PER_ROW)]


class _ProductLoops:
    def __init__(self, warp: WarpVectors, instr: Instr, buffers: dict[str, Symbol]) -> None:
        self.warp = warp
        self.buffers = buffers
        self.product: Product = instr.attr
        self.layout = matrices.LAYOUTS[self.product.layout]
        sums, a, b = Operands.of(self.product, [warp.as_vector(operand) for operand in instr.args])
        self.sums = list(sums)
        # Halves are unpacked here, where one permute of 16-bit elements can also put them in order.
        self.has_halves = self.product.a is Factor.F16
        if self.has_halves:
            self.product = self.product._replace(a=Factor.F32, b=Factor.F32, depth=2 * self.product.depth)
        self.slab_type = vector(F32, WARP_SIZE) if self.has_halves else a[0][0].type
        self.packed_a = self.pack("packed_a", a, self.holders_of_a)
        self.packed_b = self.pack("packed_b", b, self.holders_of_b)

    def by_quads(self, held: Term) -> Term:
        """Puts the lanes of each quad side by side, where the processor's cheapest shuffles reach them."""
        return self.warp.pick([lane for _, lane in self.holders_of_a(0)], held)

    def by_lanes(self, quads: Term) -> Term:
        """Undoes `by_quads`."""
        return self.warp.pick([self.layout.row(lane) * QUAD + self.layout.position(lane) for lane in _LANES], quads)

    def holders_of_a(self, slab: int) -> _Holders:
        return [(slab, self.layout.lane(lane // QUAD, lane % QUAD)) for lane in _LANES]

    def holders_of_b(self, slab: int) -> _Holders:
        """Returns the chunks of B that meet a slab of A, in the order in which the loop reads them."""
        order = combinations(range(QUAD), range(SUMS_PER_TILE), range(QUAD))
        return [self.layout.holder_of_b(slab, step, position, column) for step, column, position in order]

    def gather(self, tile: Sequence[Term], holders: _Holders) -> Term:
        """Returns a vector of the chunks that some holders have of a tile."""
        if not self.has_halves:
            sources = sorted({slab for slab, _ in holders})
            picks = [sources.index(slab) * WARP_SIZE + lane for slab, lane in holders]
            return self.warp.pick(picks, *(tile[slab] for slab in sources))
        # Each word has a lane's elements of two slabs.
        (word,) = {slab // 2 for slab, _ in holders}
        halves = tile[word].bitcast(vector(F16, 2 * WARP_SIZE))
        picked = self.warp.pick([2 * lane + slab % 2 for slab, lane in holders], halves)
        return convert(picked, self.slab_type)

    def pack(self, name: str, tiles: Tiles, holders: Callable[[int], _Holders]) -> Term:
        """Stores the slabs of some tiles in the frame, and returns their address."""
        slabs = [self.gather(tile, holders(slab)) for tile in tiles for slab in range(self.product.depth)]
        size = self.slab_type.size
        # All products use the same objects, which then stay in the cache.
        alignment = self.warp.target.processor.cache_line_bytes
        symbol = self.buffers.setdefault(name, Symbol(name, Space.FRAME, 0, alignment))
        symbol.size = max(symbol.size, len(slabs) * size)
        start = query(self.warp.builder, ops.ADDRESS, symbol)
        for index, slab in enumerate(slabs):
            (start + index * size).store(slab, _FRAME)
        return start

    def build(self) -> Parts:
        processor = self.warp.target.processor
        room = processor.vector_registers * processor.vector_bytes * _SHARE_OF_REGISTERS
        tiles_per_block = max(1, int(room) // (SUMS_PER_TILE * self.sums[0].type.size))
        # A square block loads the fewest operands, unless B is too narrow for one.
        height = min(self.product.a_tiles, max(isqrt(tiles_per_block), tiles_per_block // self.product.b_tiles))
        width = tiles_per_block // height
        for rows in _runs(self.product.a_tiles, height):
            for columns in _runs(self.product.b_tiles, width):
                self.multiply_block(rows, columns)
        return [total.value for total in self.sums]

    def multiply_block(self, rows: range, columns: range) -> None:
        """Adds the product of some tiles of A and of B to their sums."""
        warp = self.warp
        dot = matrices.dot_of(self.product)
        tile_bytes = self.product.depth * self.slab_type.size
        quad_type = vector(self.slab_type.scalar, QUAD)
        places = list(combinations(rows, columns, range(SUMS_PER_TILE)))

        def trip(offset: Term, *sums: Term) -> list[Term]:
            slabs = {row: (self.packed_a + offset + row * tile_bytes).load(self.slab_type, _FRAME) for row in rows}
            totals = list(sums)
            for step in range(QUAD):
                for index, (row, column, half) in enumerate(places):
                    x = warp.pick([lane - lane % QUAD + step for lane in _LANES], slabs[row])
                    within = column * tile_bytes + (step * SUMS_PER_TILE + half) * quad_type.size
                    quad = (self.packed_b + offset + within).load(quad_type, _FRAME)
                    y = warp.pick([lane % QUAD for lane in _LANES], quad)
                    totals[index] = dot(x, y, totals[index])
            following = offset + self.slab_type.size
            return [following.ne(tile_bytes), following, *totals]

        indices = [(row * self.product.b_tiles + column) * SUMS_PER_TILE + half for row, column, half in places]
        starts = [self.by_quads(self.sums[index]) for index in indices]
        _, *totals = iterate([constant(warp.builder, I32, 0), *starts], trip)
        for index, total in zip(indices, totals, strict=True):
            self.sums[index] = self.by_lanes(total)


def _runs(count: int, length: int) -> list[range]:
    return [range(start, min(start + length, count)) for start in range(0, count, length)]
