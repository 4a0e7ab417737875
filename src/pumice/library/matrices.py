"""Products of matrices that are spread over a warp, in tiles of eight rows.

Four neighbouring lanes, a quad, share each row of a tile. An operand's row is cut into chunks, each of as many
consecutive elements as fill a register. Lane t of quad g holds the chunks t, t + 4 ... of row g. B is held transposed.
Of an 8 by 8 tile of the result, that lane holds row g, in the columns 2t and 2t + 1.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.terms import Term, iterate, query
from pumice.library.warps import shuffle

Tiles = Sequence[Sequence[Term]]  # for each tile, this lane's chunks
Dot = Callable[[Term, Term, Term], Term]  # adds the products of two chunks' elements to a sum
_QUAD = 4
_COLUMNS_PER_LANE = 2


def multiply_add(a: Tiles, b: Tiles, sums: Sequence[Term], dot: Dot) -> list[Term]:
    """`sums` and the result are ordered by tile of A, then tile of B, then column."""
    lane = query(sums[0].builder, ops.LANE_ID)
    everyone = lane.like(-1)

    def step(holder: Term, *sums: Term) -> list[Term]:
        """Adds the products of the chunks that lane `holder` of each quad has."""

        def row_of_a(tile: Sequence[Term]) -> list[Term]:
            return [shuffle(chunk, (lane & (WARP_SIZE - _QUAD)) | holder, everyone) for chunk in tile]

        def column_of_b(tile: Sequence[Term], column: int) -> list[Term]:
            # This lane needs the columns 2t and 2t + 1 of B, which the quads of those numbers hold.
            first_lane = (lane & (_QUAD - 1)) * (_COLUMNS_PER_LANE * _QUAD) + _QUAD * column
            return [shuffle(chunk, first_lane + holder, everyone) for chunk in tile]

        rows = [row_of_a(tile) for tile in a]
        columns = [column_of_b(tile, column) for tile in b for column in range(_COLUMNS_PER_LANE)]
        totals = list(sums)
        for index, (row, column) in enumerate(product(rows, columns)):
            for x, y in zip(row, column, strict=True):
                totals[index] = dot(x, y, totals[index])
        return [holder.ne(_QUAD - 1), holder + 1, *totals]

    _, *results = iterate([lane.like(0), *sums], step)
    return results
