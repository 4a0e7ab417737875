"""Warp-wide operations built from ballots and shuffles. All members take the same path through them."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.terms import Term, iterate, join, query
from pumice.ir.types import BOOL, I32


def shuffle(x: Term, lane: Term | int, members: Term) -> Term:
    """For a scalar of any type."""
    if x.width < 32:
        moved = shuffle(x.bits().resize(I32), lane, members)
        return moved.ne(0) if x.type is BOOL else moved.resize(x.bits().type).bitcast(x.type)
    words = [word.apply(ops.SHUFFLE, lane, members) for word in x.split(x.width // 32)]
    return join(words).bitcast(x.type)


def present(members: Term) -> Term:
    """The members that have not exited."""
    return members.eq(members).apply(ops.BALLOT, members)


def match_any(x: Term, members: Term) -> Term:
    """The members that hold the same value as this lane."""

    def step(left: Term, peers: Term) -> list[Term]:
        same = x.eq(shuffle(x, left.lowest_bit(), members))
        group = same.apply(ops.BALLOT, members)
        return [(left & ~group).ne(0), left & ~group, same.select(group, peers)]

    return iterate([present(members), members.like(0)], step)[1]


def reduce(x: Term, members: Term, combine: Callable[[Term, Term], Term], width: int = 32) -> Term:
    """Over each run of `width` lanes. A butterfly, in which a lane asks whichever member it finds in the other half."""
    lanes, lane = present(members), query(x.builder, ops.LANE_ID)
    for distance in (1, 2, 4, 8, 16)[: width.bit_length() - 1]:
        others = lanes & lane.like((1 << distance) - 1) << ((lane ^ distance) & -distance)
        x = others.eq(0).select(x, combine(x, shuffle(x, others.lowest_bit() & 31, members)))
    return x
