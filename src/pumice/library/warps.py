"""Warp-wide operations built from ballots and shuffles. All members take the same path through them."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.terms import Term, iterate, join, query
from pumice.ir.types import BOOL, I32


def shuffle(x: Term, lane: Term | int, members: Term) -> Term:
    """Reads another lane's scalar, of any type. The IR's `shuffle` moves only words of 32 bits."""
    if x.width < 32:
        moved = shuffle(x.bits().resize(I32), lane, members)
        return moved.ne(0) if x.type is BOOL else moved.resize(x.bits().type).bitcast(x.type)
    words = [word.apply(ops.SHUFFLE, lane, members) for word in x.split(x.width // 32)]
    return join(words).bitcast(x.type)


def present(members: Term) -> Term:
    """Returns the members that have not exited."""
    true = members.eq(members)
    return true.apply(ops.BALLOT, members)


def match_any(x: Term, members: Term) -> Term:
    """Returns the members that hold the same value as this lane. Each step settles one distinct value."""

    def step(unsettled: Term, peers: Term) -> list[Term]:
        same = x.eq(shuffle(x, unsettled.lowest_bit(), members))
        group = same.apply(ops.BALLOT, members)
        unsettled &= ~group
        return [unsettled.ne(0), unsettled, same.select(group, peers)]

    _, peers = iterate([present(members), members.like(0)], step)
    return peers


def reduce(x: Term, members: Term, combine: Callable[[Term, Term], Term], width: int = WARP_SIZE) -> Term:
    """Combines the values in each run of `width` lanes, by a butterfly.

    A lane's own partner may be absent. But all lanes in the other half of its run hold the same partial result, so
    it asks the first member that it finds there.
    """
    lanes = present(members)
    lane = query(x.builder, ops.LANE_ID)
    for level in range(width.bit_length() - 1):
        half = 1 << level
        other_half = lane.like((1 << half) - 1) << ((lane ^ half) & -half)
        others = lanes & other_half
        x = others.eq(0).select(x, combine(x, shuffle(x, others.lowest_bit() & (WARP_SIZE - 1), members)))
    return x
