"""Barriers, and the operations of SIMD groups and quads."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import and_

from pumice.frontends.air.arithmetic import mode_for
from pumice.frontends.air.builtins import BUILTINS, Builtin
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.frontends.air.intrinsics.maths import extremum
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I16, Float
from pumice.library import simd

_QUAD = 4
# Each reduction has an operation for integers, and one for floats.
_REDUCTIONS = {
    "sum": (ops.ADD, ops.FADD),
    "product": (ops.MUL, ops.FMUL),
    "and": (ops.AND, ops.AND),
    "or": (ops.OR, ops.OR),
    "xor": (ops.XOR, ops.XOR),
}
_IDENTITIES = {"sum": 0, "product": 1}


def _combiner(name: str, call: Call) -> simd.Combine:
    if name in ("min", "max"):
        return partial(extremum, name, call)
    on_integers, on_floats = _REDUCTIONS[name]

    def combine(a: Term, b: Term) -> Term:
        return a.apply(on_floats, b, attr=mode_for(a)) if isinstance(a.type, Float) else a.apply(on_integers, b)

    return combine


def _reduction(width: int, name: str, call: Call, x: Term) -> Term:
    return simd.reduce(x, width, _combiner(name, call))


def _inclusive_prefix(width: int, name: str, call: Call, x: Term) -> Term:
    return simd.prefix(x, _combiner(name, call), None, width)


def _exclusive_prefix(width: int, name: str, call: Call, x: Term) -> Term:
    return simd.prefix(x, _combiner(name, call), x.like(_IDENTITIES[name]), width)


def _own_part(width: int, lanes: Term) -> Term:
    """Cuts a mask of the warp's lanes down to those of this lane's group."""
    if width == WARP_SIZE:
        return lanes
    return (lanes >> (simd.lane_of(lanes) & -width)) & ((1 << width) - 1)


def _active(width: int, call: Call) -> Term:
    return _own_part(width, query(call.builder, ops.ACTIVE_LANES))


def _is_first(width: int, call: Call) -> Term:
    return _active(width, call).lowest_bit().eq(query(call.builder, ops.LANE_ID) & (width - 1))


def _rotate(width: int, direction: int, call: Call, x: Term, delta: Term) -> Term:
    return simd.shuffle(x, width, lambda lane: (lane + delta.resize(lane.type) * direction) & (width - 1))


def _fill(width: int, direction: int, call: Call, x: Term, filler: Term, delta: Term, *modulo: Term) -> Term:
    return simd.shuffle_and_fill(direction, x, filler, delta, modulo[0] if modulo else delta.like(width))


def _is_uniform(call: Call, x: list[Term]) -> list[Term]:
    return [reduce(and_, map(simd.is_uniform, x))]


def _shuffle(width: int, source: Callable[[Term, Term], Term], call: Call, x: Term, operand: Term) -> Term:
    return simd.shuffle(x, width, lambda lane: source(lane, operand.resize(lane.type)))


def _barrier(call: Call, *flags_and_scope: list[Term]) -> None:
    """The IR's barriers order every kind of memory among their threads, which covers any flags."""
    call.builder.emit(ops.BARRIER)


def _simd_barrier(call: Call, *flags_and_scope: list[Term]) -> None:
    query(call.builder, ops.ACTIVE_LANES).apply(ops.WARP_SYNC)


# Each shuffle finds the lane to read, from this lane's index and its operand.
_SOURCES: dict[str, Callable[[Term, Term], Term]] = {
    "shuffle": lambda lane, chosen: chosen,
    "broadcast": lambda lane, chosen: chosen,
    "shuffle_down": Term.__add__,
    "shuffle_up": Term.__sub__,
    "shuffle_xor": Term.__xor__,
}
_REDUCTION_NAMES = (*_REDUCTIONS, "min", "max")


def _group_functions(width: int) -> Each:
    """SIMD groups and quads have the same functions, and differ in their width."""
    return {
        **{name: partial(_shuffle, width, source) for name, source in _SOURCES.items()},
        **{name: partial(_reduction, width, name) for name in _REDUCTION_NAMES},
        **{f"prefix_inclusive_{name}": partial(_inclusive_prefix, width, name) for name in _IDENTITIES},
        **{f"prefix_exclusive_{name}": partial(_exclusive_prefix, width, name) for name in _IDENTITIES},
        "shuffle_rotate_down": partial(_rotate, width, 1),
        "shuffle_rotate_up": partial(_rotate, width, -1),
        "shuffle_and_fill_down": partial(_fill, width, 1),
        "shuffle_and_fill_up": partial(_fill, width, -1),
        "broadcast_first": lambda call, x: simd.shuffle(x, width, lambda lane: _active(width, call).lowest_bit()),
        "ballot": lambda call, holds: _own_part(width, simd.votes(holds)).resize(call.result.ir),
        "active_threads_mask": lambda call: _active(width, call).resize(call.result.ir),
        "is_first": partial(_is_first, width),
        "any": lambda call, holds: _own_part(width, simd.votes(holds)).ne(0),
        "all": lambda call, holds: _own_part(width, simd.votes(~holds)).eq(0),
    }


def _builtin(builtin: Builtin, call: Call, axis: Term) -> Term:
    assert axis.known is not None
    return builtin(call.builder, axis.known)


EACH: Each = {
    **{f"air.quad_{name}": function for name, function in _group_functions(_QUAD).items()},
    **{f"air.simd_{name}": function for name, function in _group_functions(WARP_SIZE).items()},
    "air.simd_broadcast_first": lambda call, x: simd.first(x),  # This form is known to be the same in every lane.
    # Only Metal source calls these, for its built-ins at program scope.
    **{f"air.get_builtin_{name}": partial(_builtin, builtin) for name, builtin in BUILTINS.items()},
    "air.get_read_sampler": lambda call: constant(call.builder, call.result.ir, 0),
    "air.get_simdgroup_size": lambda call: constant(call.builder, I16, WARP_SIZE),
    "air.get_thread_index_in_simdgroup": lambda call: query(call.builder, ops.LANE_ID).resize(call.result.ir),
}
WHOLE: Whole = {"air.is_uniform": _is_uniform, "air.wg.barrier": _barrier, "air.simdgroup.barrier": _simd_barrier}
