"""Barriers, SIMD-group operations and matrices."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import and_

from pumice.frontends.air.arithmetic import mode_for
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.frontends.air.intrinsics.maths import extremum
from pumice.frontends.air.matrices import matrix_addresses, multiply_accumulate
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Access
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I16, Float
from pumice.library import floats, simd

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


def _inclusive_prefix(name: str, call: Call, x: Term) -> Term:
    return simd.prefix(x, _combiner(name, call), None)


def _exclusive_prefix(name: str, call: Call, x: Term) -> Term:
    return simd.prefix(x, _combiner(name, call), x.like(_IDENTITIES[name]))


def _is_uniform(call: Call, x: list[Term]) -> list[Term]:
    return [reduce(and_, map(simd.is_uniform, x))]


def _shuffle(width: int, source: Callable[[Term, Term], Term], call: Call, x: Term, operand: Term) -> Term:
    return simd.shuffle(x, width, lambda lane: source(lane, operand.resize(lane.type)))


def _barrier(call: Call, flags: list[Term], scope: list[Term]) -> None:
    """The IR's barriers order every kind of memory among their threads, which covers any flags."""
    call.builder.emit(ops.BARRIER)


def _simd_barrier(call: Call, flags: list[Term], scope: list[Term]) -> None:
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
EACH: Each = {
    **{f"air.simd_{name}": partial(_shuffle, WARP_SIZE, source) for name, source in _SOURCES.items()},
    **{f"air.quad_{name}": partial(_shuffle, _QUAD, source) for name, source in _SOURCES.items()},
    "air.simd_shuffle_rotate_down": partial(_shuffle, WARP_SIZE, lambda lane, delta: (lane + delta) & (WARP_SIZE - 1)),
    "air.simd_shuffle_rotate_up": partial(_shuffle, WARP_SIZE, lambda lane, delta: (lane - delta) & (WARP_SIZE - 1)),
    **{f"air.simd_{name}": partial(_reduction, WARP_SIZE, name) for name in _REDUCTION_NAMES},
    **{f"air.quad_{name}": partial(_reduction, _QUAD, name) for name in _REDUCTION_NAMES},
    **{f"air.simd_prefix_inclusive_{name}": partial(_inclusive_prefix, name) for name in _IDENTITIES},
    **{f"air.simd_prefix_exclusive_{name}": partial(_exclusive_prefix, name) for name in _IDENTITIES},
    "air.simd_broadcast_first": lambda call, x: simd.first(x),
    "air.simd_ballot": lambda call, holds: simd.votes(holds).resize(call.result.ir),
    "air.simd_active_threads_mask": lambda call: query(call.builder, ops.ACTIVE_LANES).resize(call.result.ir),
    "air.simd_is_first": lambda call: (
        query(call.builder, ops.ACTIVE_LANES).lowest_bit().eq(query(call.builder, ops.LANE_ID))
    ),
    "air.get_read_sampler": lambda call: constant(call.builder, call.result.ir, 0),
    "air.simd_any": lambda call, holds: simd.votes(holds).ne(0),
    "air.simd_all": lambda call, holds: simd.votes(~holds).eq(0),
    "air.simd_shuffle_and_fill_up": lambda call, *operands: simd.shuffle_and_fill(-1, *operands),
    "air.simd_shuffle_and_fill_down": lambda call, *operands: simd.shuffle_and_fill(1, *operands),
    "air.get_simdgroup_size": lambda call: constant(call.builder, I16, WARP_SIZE),
    "air.simdgroup_matrix_8x8_init_filled": lambda call, x: x,
}


def _load_matrix(call: Call, base: list[Term], *layout: list[Term]) -> list[Term]:
    places = matrix_addresses(base[0], call.result.size, *layout)
    return [place.load(call.result.ir, Access(call.parameters[0].space)) for place in places]


def _store_matrix(call: Call, matrix: list[Term], base: list[Term], *layout: list[Term]) -> None:
    for place, element in zip(matrix_addresses(base[0], matrix[0].type.size, *layout), matrix, strict=True):
        place.store(element, Access(call.parameters[1].space))


WHOLE: Whole = {
    "air.is_uniform": _is_uniform,
    "air.wg.barrier": _barrier,
    "air.simdgroup.barrier": _simd_barrier,
    "air.simdgroup_matrix_8x8_load": _load_matrix,
    "air.simdgroup_matrix_8x8_store": _store_matrix,
    "air.simdgroup_matrix_8x8_multiply_accumulate": lambda call, *matrices: [
        floats.convert(x, call.result.ir) for x in multiply_accumulate(*matrices)
    ],
}
