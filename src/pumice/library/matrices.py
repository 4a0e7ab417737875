"""Products of matrices that are spread over a warp, in tiles of eight rows.

Lane 4g + t holds, of row g of an operand's tile, the chunks t, t + 4, ...: a chunk is as many consecutive
elements as fill a register. B is held transposed. Of a result's 8 by 8 tile it holds row g, columns 2t, 2t + 1.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from pumice.ir import ops
from pumice.ir.terms import Term, iterate, query
from pumice.library.warps import shuffle

Tiles = Sequence[Sequence[Term]]  # for each tile, this lane's chunks
Dot = Callable[[Term, Term, Term], Term]  # adds the products of two chunks' elements to a sum


def multiply_add(a: Tiles, b: Tiles, sums: Sequence[Term], dot: Dot) -> list[Term]:
    """`sums` and the result are ordered by tile of A, then tile of B, then column."""
    lane = query(sums[0].builder, ops.LANE_ID)
    everyone = lane.like(-1)

    def step(holder: Term, *sums: Term) -> list[Term]:
        rows = [[shuffle(chunk, lane & 28 | holder, everyone) for chunk in tile] for tile in a]
        columns = [
            [shuffle(chunk, (lane & 3) * 8 + 4 * column + holder, everyone) for chunk in tile]
            for tile in b
            for column in range(2)
        ]
        totals = list(sums)
        for index, (row, column) in enumerate(product(rows, columns)):
            for x, y in zip(row, column, strict=True):
                totals[index] = dot(x, y, totals[index])
        return [holder.ne(3), holder + 1, *totals]

    return iterate([lane.like(0), *sums], step)[1:]
