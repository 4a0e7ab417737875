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
_REDUCE, _INCLUSIVE, _EXCLUSIVE, _CLUSTERED = range(4)  # These are the values of SPIR-V's GroupOperation.
_QUAD = 4
# In a quad, these bits of a lane's index say that it is on the right, and that it is below.
ACROSS = 1
DOWN = 2
_LAST_LANE = WARP_SIZE - 1
# Each reduction has an operation, and a function that gives its identity for a width in bits.
_REDUCTIONS: dict[str, tuple[Op, Callable[[int], float]]] = {
    "IAdd": (ops.ADD, lambda _: 0),
    "FAdd": (ops.FADD, lambda _: 0),
    "IMul": (ops.MUL, lambda _: 1),
    "FMul": (ops.FMUL, lambda _: 1),
    "SMin": (ops.SMIN, lambda bits: (1 << (bits - 1)) - 1),
    "UMin": (ops.UMIN, lambda _: -1),
    "FMin": (ops.FMIN, lambda _: math.inf),
    "SMax": (ops.SMAX, lambda bits: 1 << (bits - 1)),
    "UMax": (ops.UMAX, lambda _: 0),
    "FMax": (ops.FMAX, lambda _: -math.inf),
    "BitwiseAnd": (ops.AND, lambda _: -1),
    "LogicalAnd": (ops.AND, lambda _: -1),
    "BitwiseOr": (ops.OR, lambda _: 0),
    "LogicalOr": (ops.OR, lambda _: 0),
    "BitwiseXor": (ops.XOR, lambda _: 0),
    "LogicalXor": (ops.XOR, lambda _: 0),
}


def _reduction(
    op: Op, identity: Callable[[int], float], scope: Term, kind: int, x: Term, cluster_size: Term | None = None
) -> Term:
    def combine(a: Term, b: Term) -> Term:
        return a.apply(op, b)

    if kind == _INCLUSIVE:
        return simd.prefix(x, combine, None)
    if kind == _EXCLUSIVE:
        return simd.prefix(x, combine, x.like(identity(x.width)))
    if kind in (_REDUCE, _CLUSTERED):
        return simd.reduce(x, _cluster_width(cluster_size), combine)
    raise UnsupportedError("a partitioned subgroup operation is not supported", x.builder.location)


def _cluster_width(size: Term | None) -> int:
    if size is None:
        return WARP_SIZE
    return min(size.known or WARP_SIZE, WARP_SIZE)


def _shuffle(width: int, source: Callable[[Term, Term], Term], scope: Term, x: Term, operand: Term) -> Term:
    """`source` gives the lane to read, from this lane's index among `width` lanes and the instruction's operand."""
    return simd.shuffle(x, width, lambda lane: source(lane, operand.resize(lane.type)))


def _rotate(scope: Term, x: Term, delta: Term, cluster_size: Term | None = None) -> Term:
    width = _cluster_width(cluster_size)
    return _shuffle(width, lambda lane, distance: (lane + distance) & (width - 1), scope, x, delta)


def _ballot(holds: Term) -> Scalars:
    """A ballot has four words, of which a warp fills the first."""
    votes = simd.votes(holds)
    zero = votes.like(0)
    return [votes, zero, zero, zero]


def _all_equal(v: Operand) -> Scalars:
    def equals_first(x: Term) -> Term:
        if isinstance(x.type, Float):
            return x.eq(simd.first(x))
        return x.bits().eq(simd.first(x).bits())

    return [simd.votes(~reduce(and_, map(equals_first, v))).eq(0)]


def _count_ballot(use: Use, scope: Operand, kind: int, ballot: Operand) -> Scalars:
    votes = ballot[0]
    lanes_below = (votes.like(1) << simd.lane_of(votes)) - 1
    counted = {_REDUCE: votes.like(-1), _INCLUSIVE: lanes_below * 2 + 1, _EXCLUSIVE: lanes_below}[kind]
    return [(votes & counted).popcount()]


def _in_quad(op: Op, x: Term) -> Term:
    return simd.reduce(x, _QUAD, lambda a, b: a.apply(op, b))


def derivative(step: int, is_fine: bool, x: Term) -> Term:
    """A coarse derivative is that of the quad's first row or column, and a fine one that of the lane's own."""
    kept = (ACROSS | DOWN) ^ step if is_fine else 0
    before = simd.shuffle(x, _QUAD, lambda lane: lane & kept)
    after = simd.shuffle(x, _QUAD, lambda lane: (lane & kept) | step)
    return after - before


def _width(is_fine: bool, x: Term) -> Term:
    return derivative(ACROSS, is_fine, x).apply(ops.FABS) + derivative(DOWN, is_fine, x).apply(ops.FABS)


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
    "QuadBroadcast": partial(_shuffle, _QUAD, lambda lane, chosen: chosen),
    # The directions 0, 1 and 2 are horizontal, vertical and diagonal.
    "QuadSwap": partial(_shuffle, _QUAD, lambda lane, direction: lane ^ (direction + 1)),
    "QuadAllKHR": partial(_in_quad, ops.AND),
    "QuadAnyKHR": partial(_in_quad, ops.OR),
    "InverseBallot": lambda scope, mask: mask.bit(query(mask.builder, ops.LANE_ID)),
    "BallotBitExtract": lambda scope, mask, index: mask.bit(index) & (index < WARP_SIZE),
    "BallotFindLSB": lambda scope, mask: _LAST_LANE - (mask & -mask).clz(),
    "BallotFindMSB": lambda scope, mask: _LAST_LANE - mask.clz(),
}
_DERIVATIVES: Each = {"DPdx": partial(derivative, ACROSS), "DPdy": partial(derivative, DOWN), "Fwidth": _width}
EACH: Each = {
    **{f"GroupNonUniform{name}": function for name, function in _GROUP_EACH.items()},
    **{
        name + kind: partial(function, kind != "Coarse")
        for name, function in _DERIVATIVES.items()
        for kind in ("", "Fine", "Coarse")
    },
    # These older instructions have no operand for the scope.
    **{f"Subgroup{name}KHR": partial(_GROUP_EACH[name], None) for name in ("All", "Any")},
    "SubgroupFirstInvocationKHR": simd.first,
    "SubgroupReadInvocationKHR": partial(_GROUP_EACH["Shuffle"], None),
}
WHOLE: Whole = {
    "GroupNonUniformBallot": lambda use, scope, holds: _ballot(holds[0]),
    "GroupNonUniformAllEqual": lambda use, scope, v: _all_equal(v),
    "GroupNonUniformBallotBitCount": _count_ballot,
    "SubgroupBallotKHR": lambda use, holds: _ballot(holds[0]),
    "SubgroupAllEqualKHR": lambda use, v: _all_equal(v),
}
