"""Operations across a warp or a part of one. They involve whichever lanes are active."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.terms import Term, query
from pumice.library import warps

Combine = Callable[[Term, Term], Term]
_LAST_LANE = WARP_SIZE - 1


def lane_of(x: Term) -> Term:
    """Returns this lane's index. Here and in `active_at`, x only says where to build the code."""
    return query(x.builder, ops.LANE_ID)


def active_at(x: Term) -> Term:
    return query(x.builder, ops.ACTIVE_LANES)


def votes(holds: Term) -> Term:
    return holds.apply(ops.BALLOT, active_at(holds))


def first(x: Term) -> Term:
    """Returns the x of the lowest active lane."""
    return warps.shuffle(x, active_at(x).lowest_bit(), active_at(x))


def is_uniform(x: Term) -> Term:
    return votes(x.bits().ne(first(x).bits())).eq(0)


def shuffle(x: Term, width: int, source: Callable[[Term], Term]) -> Term:
    """`source` maps a lane's index in its group to another's. Past the group's ends, a lane keeps its own value."""
    lane = lane_of(x)
    index = source(lane & (width - 1))
    source_lane = (index < width).select((lane & -width) | index, lane)
    return warps.shuffle(x, source_lane, active_at(x))


def shuffle_and_fill(direction: int, x: Term, filler: Term, delta: Term, modulo: Term) -> Term:
    """In each run of `modulo` lanes, `x` moves along, and `filler` follows it in from the other end."""
    lane = lane_of(x)
    active = active_at(x)
    last = (modulo.resize(lane.type) - 1) & _LAST_LANE
    index = (lane & last) + delta.resize(lane.type) * direction
    source = (lane & ~last) | (index & last)
    return (index <= last).select(warps.shuffle(x, source, active), warps.shuffle(filler, source, active))


def reduce(x: Term, width: int, combine: Combine) -> Term:
    return warps.reduce(x, active_at(x), combine, width)


def prefix(x: Term, combine: Combine, identity: Term | None, width: int = WARP_SIZE) -> Term:
    """Scans the active lanes, by Hillis and Steele's algorithm. The scan is exclusive if it is given an identity."""
    active = active_at(x)
    active_below = active & ((active.like(1) << lane_of(x)) - 1)
    if width < WARP_SIZE:
        active_below &= active.like(-1) << (lane_of(x) & -width)
    previous = _LAST_LANE - active_below.clz()  # This is the nearest active lane below, or -1 if there is none.
    # Each step doubles how many active lanes lie between a lane and the one that it reads.
    earlier = previous
    for _ in range((width - 1).bit_length()):
        x = earlier.slt(0).select(x, combine(warps.shuffle(x, earlier & _LAST_LANE, active), x))
        earlier = earlier.slt(0).select(earlier, warps.shuffle(earlier, earlier & _LAST_LANE, active))
    if identity is None:
        return x
    return previous.slt(0).select(identity, warps.shuffle(x, previous & _LAST_LANE, active))
