"""Operations across a subgroup, which on the devices is a warp of 32."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce
from operator import and_

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.ops import Op
from pumice.ir.terms import Term, query
from pumice.ir.types import Float
from pumice.library import simd
from pumice.library.shading.use import Each, Operand, Use, Whole

Scalars = list[Term]
_REDUCE, _INCLUSIVE, _EXCLUSIVE, _CLUSTERED = range(4)
# The operation, and its identity from the width.
_REDUCTIONS: dict[str, tuple[Op, Callable[[int], float]]] = {
    "IAdd": (ops.ADD, lambda _: 0),
    "FAdd": (ops.FADD, lambda _: 0),
    "IMul": (ops.MUL, lambda _: 1),
    "FMul": (ops.FMUL, lambda _: 1),
    "SMin": (ops.SMIN, lambda bits: (1 << bits - 1) - 1),
    "UMin": (ops.UMIN, lambda _: -1),
    "FMin": (ops.FMIN, lambda _: math.inf),
    "SMax": (ops.SMAX, lambda bits: 1 << bits - 1),
    "UMax": (ops.UMAX, lambda _: 0),
    "FMax": (ops.FMAX, lambda _: -math.inf),
    **{f"{kind}And": (ops.AND, lambda _: -1) for kind in ("Bitwise", "Logical")},
    **{
        f"{kind}{name}": (ops.OPS[name.lower()], lambda _: 0)
        for kind in ("Bitwise", "Logical")
        for name in ("Or", "Xor")
    },
}


def _reduction(
    op: Op, identity: Callable[[int], float], scope: Term, way: int, x: Term, size: Term | None = None
) -> Term:
    def combine(a: Term, b: Term) -> Term:
        return a.apply(op, b)

    if way in (_INCLUSIVE, _EXCLUSIVE):
        return simd.prefix(x, combine, x.like(identity(x.width)) if way == _EXCLUSIVE else None)
    if way not in (_REDUCE, _CLUSTERED):
        raise UnsupportedError("a partitioned subgroup operation is not supported", x.builder.location)
    return simd.reduce(x, _width(size), combine)


def _width(size: Term | None) -> int:
    return WARP_SIZE if size is None else min(size.known or WARP_SIZE, WARP_SIZE)


def _shuffle(width: int, source: Callable[[Term, Term], Term], scope: Term, x: Term, operand: Term) -> Term:
    return simd.shuffle(x, width, lambda lane: source(lane, operand.resize(lane.type)))


def _rotate(scope: Term, x: Term, delta: Term, size: Term | None = None) -> Term:
    return _shuffle(_width(size), lambda lane, by: lane + by & _width(size) - 1, scope, x, delta)


def _ballot(holds: Term) -> Scalars:
    votes = simd.votes(holds)
    return [votes, *[votes.like(0)] * 3]


def _all_equal(v: Operand) -> Scalars:
    same = (x.eq(simd.first(x)) if isinstance(x.type, Float) else x.bits().eq(simd.first(x).bits()) for x in v)
    return [simd.votes(~reduce(and_, same)).eq(0)]


def _count(use: Use, scope: Operand, way: int, mask: Operand) -> Scalars:
    below = (mask[0].like(1) << simd.lane_of(mask[0])) - 1
    counted = {_REDUCE: below.like(-1), _INCLUSIVE: below * 2 + 1, _EXCLUSIVE: below}[way]
    return [(mask[0] & counted).popcount()]


def _in_quad(op: Op, x: Term) -> Term:
    return simd.reduce(x, 4, lambda a, b: a.apply(op, b))


_GROUP_EACH: Each = {
    **{name: partial(_reduction, *entry) for name, entry in _REDUCTIONS.items()},
    "All": lambda scope, holds: simd.votes(~holds).eq(0),
    "Any": lambda scope, holds: simd.votes(holds).ne(0),
    "Elect": lambda scope: simd.active_at(scope).lowest_bit().eq(simd.lane_of(scope)),
    "BroadcastFirst": lambda scope, x: simd.first(x),
    **dict.fromkeys(["Broadcast", "Shuffle"], partial(_shuffle, WARP_SIZE, lambda lane, chosen: chosen)),
    "ShuffleXor": partial(_shuffle, WARP_SIZE, Term.__xor__),
    "ShuffleUp": partial(_shuffle, WARP_SIZE, Term.__sub__),
    "ShuffleDown": partial(_shuffle, WARP_SIZE, Term.__add__),
    "RotateKHR": _rotate,
    "QuadBroadcast": partial(_shuffle, 4, lambda lane, chosen: chosen),
    "QuadSwap": partial(_shuffle, 4, lambda lane, way: lane ^ way + 1),
    "QuadAllKHR": partial(_in_quad, ops.AND),
    "QuadAnyKHR": partial(_in_quad, ops.OR),
    "InverseBallot": lambda scope, mask: mask.bit(query(mask.builder, ops.LANE_ID)),
    "BallotBitExtract": lambda scope, mask, index: mask.bit(index) & (index < WARP_SIZE),
    "BallotFindLSB": lambda scope, mask: 31 - (mask & -mask).clz(),
    "BallotFindMSB": lambda scope, mask: 31 - mask.clz(),
}
EACH: Each = {
    **{f"GroupNonUniform{name}": function for name, function in _GROUP_EACH.items()},
    **{f"Subgroup{name}KHR": partial(_GROUP_EACH[name], None) for name in ("All", "Any")},
    "SubgroupFirstInvocationKHR": simd.first,
    "SubgroupReadInvocationKHR": partial(_GROUP_EACH["Shuffle"], None),
}
WHOLE: Whole = {
    "GroupNonUniformBallot": lambda use, scope, holds: _ballot(holds[0]),
    "GroupNonUniformAllEqual": lambda use, scope, v: _all_equal(v),
    "GroupNonUniformBallotBitCount": _count,
    "SubgroupBallotKHR": lambda use, holds: _ballot(holds[0]),
    "SubgroupAllEqualKHR": lambda use, v: _all_equal(v),
}
