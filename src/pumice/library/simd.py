"""Operations across a warp or a part of one. They involve whichever lanes are active."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.terms import Term, query
from pumice.library import warps

Combine = Callable[[Term, Term], Term]


def lane_of(x: Term) -> Term:
    return query(x.builder, ops.LANE_ID)


def active_at(x: Term) -> Term:
    return query(x.builder, ops.ACTIVE_LANES)


def votes(holds: Term) -> Term:
    return holds.apply(ops.BALLOT, active_at(holds))


def first(x: Term) -> Term:
    return warps.shuffle(x, active_at(x).lowest_bit(), active_at(x))


def is_uniform(x: Term) -> Term:
    return votes(x.bits().ne(first(x).bits())).eq(0)


def shuffle(x: Term, width: int, source: Callable[[Term], Term]) -> Term:
    """`source` maps a lane's index in its group to another's. Past the group's ends, a lane keeps its own value."""
    lane = lane_of(x)
    index = source(lane & width - 1)
    return warps.shuffle(x, (index < width).select(lane & -width | index, lane), active_at(x))


def shuffle_and_fill(direction: int, x: Term, filler: Term, delta: Term, modulo: Term) -> Term:
    """In each run of `modulo` lanes, `x` moves along, and `filler` follows it in from the other end."""
    lane, active = lane_of(x), active_at(x)
    last = modulo.resize(lane.type) - 1 & 31
    index = (lane & last) + delta.resize(lane.type) * direction
    source = lane & ~last | index & last
    return (index <= last).select(warps.shuffle(x, source, active), warps.shuffle(filler, source, active))


def reduce(x: Term, width: int, combine: Combine) -> Term:
    return warps.reduce(x, active_at(x), combine, width)


def prefix(x: Term, combine: Combine, identity: Term | None) -> Term:
    """Exclusive, if it has an identity. Each step doubles how far back a lane looks, counting active lanes only."""
    active = active_at(x)
    previous = earlier = 31 - (active & (active.like(1) << lane_of(x)) - 1).clz()  # -1 if there is none
    for _ in range(5):
        x = earlier.slt(0).select(x, combine(warps.shuffle(x, earlier & 31, active), x))
        earlier = earlier.slt(0).select(earlier, warps.shuffle(earlier, earlier & 31, active))
    return x if identity is None else previous.slt(0).select(identity, warps.shuffle(x, previous & 31, active))
