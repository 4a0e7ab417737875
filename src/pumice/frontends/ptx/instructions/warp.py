"""Operations across a warp. The old forms without .sync involve whichever lanes are active."""

from __future__ import annotations

from pumice.frontends.ptx.forms import Site, form
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.terms import Term, query
from pumice.library import warps

_LANE_MASK = WARP_SIZE - 1


def _members(i: Site, given: Term | None) -> Term:
    return activemask(i) if given is None else given


@form("activemask.type d", type="b32")
def activemask(i: Site) -> Term:
    return query(i.builder, ops.ACTIVE_LANES)


@form("bar.warp.sync members:b32")
def warp_sync(i: Site, members: Term) -> None:
    members.apply(ops.WARP_SYNC)


@form("shfl.sync.mode.type d|p:pred, a, b, c, members", mode="up down bfly idx", type="b32")
@form("shfl.mode.type d|p:pred, a, b, c", mode="up down bfly idx", type="b32")
def shfl(i: Site, value: Term, b: Term, c: Term, members: Term | None = None) -> tuple[Term, Term]:
    """Bits 0 to 4 of c clamp the source lane. Bits 8 to 12 mask the part of a lane's number that names its segment."""
    lane = query(i.builder, ops.LANE_ID)
    b &= _LANE_MASK
    segment = (c >> 8) & _LANE_MASK
    first = lane & segment
    bound = first | (c & _LANE_MASK & ~segment)
    source = {"up": lane - b, "down": lane + b, "bfly": lane ^ b, "idx": first | (b & ~segment)}[i["mode"]]
    inside = ~source.slt(bound) if i["mode"] == "up" else source <= bound
    return warps.shuffle(value, inside.select(source, lane), _members(i, members)), inside


@form("vote.sync.mode.type d, a:pred, members:b32", mode="all any uni", type="pred")
@form("vote.sync.mode.type d, a:pred, members", mode="ballot", type="b32")
@form("vote.mode.type d, a:pred", mode="all any uni", type="pred")
@form("vote.mode.type d, a:pred", mode="ballot", type="b32")
def vote(i: Site, condition: Term, members: Term | None = None) -> Term:
    members = _members(i, members)
    if i["mode"] == "all":
        return (~condition).apply(ops.BALLOT, members).eq(0)
    votes = condition.apply(ops.BALLOT, members)
    if i["mode"] == "uni":
        return votes.eq(0) | votes.eq(warps.present(members))
    return votes.ne(0) if i["mode"] == "any" else votes


@form("match.any.sync.type d:b32, a, members:b32", type="b32 b64")
def match_any(i: Site, value: Term, members: Term) -> Term:
    return warps.match_any(value, members)


@form("match.all.sync.type d:b32|p:pred, a, members:b32", type="b32 b64")
def match_all(i: Site, value: Term, members: Term) -> tuple[Term, Term]:
    lanes = warps.present(members)
    agreed = value.ne(warps.shuffle(value, lanes.lowest_bit(), members)).apply(ops.BALLOT, members).eq(0)
    return agreed.select(lanes, 0), agreed


@form("redux.sync.op.type d, a, members", op="add min max", type="u32 s32")
@form("redux.sync.op.type d, a, members", op="and or xor", type="b32")
def redux(i: Site, value: Term, members: Term) -> Term:
    op = ops.OPS.get(i["op"]) or ops.OPS[i.type.kind + i["op"]]
    return warps.reduce(value, members, lambda a, b: a.apply(op, b))
