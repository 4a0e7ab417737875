"""Barriers, SIMD-group operations and matrices."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.frontends.air.arithmetic import mode_for
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.frontends.air.intrinsics.maths import extremum
from pumice.frontends.air.matrices import matrix_addresses, multiply_accumulate
from pumice.ir import ops
from pumice.ir.attributes import Access
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I16, Float
from pumice.library import floats, simd


def _combiner(name: str, call: Call) -> Callable[[Term, Term], Term]:
    if name in ("min", "max"):
        return partial(extremum, name, call)
    integral, real = {"sum": (ops.ADD, ops.FADD), "product": (ops.MUL, ops.FMUL)}.get(name) or [ops.OPS[name]] * 2
    return lambda a, b: a.apply(real, b, attr=mode_for(a)) if isinstance(a.type, Float) else a.apply(integral, b)


def _reduction(width: int, name: str, call: Call, x: Term) -> Term:
    return simd.reduce(x, width, _combiner(name, call))


def _prefix(name: str, inclusive: bool, call: Call, x: Term) -> Term:
    return simd.prefix(x, _combiner(name, call), None if inclusive else x.like(int(name == "product")))


def _shuffle(width: int, source: Callable[[Term, Term], Term], call: Call, x: Term, operand: Term) -> Term:
    return simd.shuffle(x, width, lambda lane: source(lane, operand.resize(lane.type)))


def _barrier(call: Call, flags: list[Term], scope: list[Term]) -> None:
    call.builder.emit(ops.BARRIER)


def _simd_barrier(call: Call, flags: list[Term], scope: list[Term]) -> None:
    query(call.builder, ops.ACTIVE_LANES).apply(ops.WARP_SYNC)


_SOURCES: dict[str, Callable[[Term, Term], Term]] = {
    "shuffle": lambda lane, chosen: chosen,
    "broadcast": lambda lane, chosen: chosen,
    "shuffle_down": Term.__add__,
    "shuffle_up": Term.__sub__,
    "shuffle_xor": Term.__xor__,
    "shuffle_rotate_down": lambda lane, delta: lane + delta & 31,
    "shuffle_rotate_up": lambda lane, delta: lane - delta & 31,
}
EACH: Each = {}
for _group, _width in {"simd": 32, "quad": 4}.items():
    EACH |= {
        f"air.{_group}_{name}": partial(_shuffle, _width, source)
        for name, source in _SOURCES.items()
        if _width == 32 or "rotate" not in name
    }
    EACH |= {f"air.{_group}_{n}": partial(_reduction, _width, n) for n in "sum product min max and or xor".split()}
EACH |= {
    **{
        f"air.simd_prefix_{kind}clusive_{name}": partial(_prefix, name, kind == "in")
        for kind in ("in", "ex")
        for name in ("sum", "product")
    },
    "air.is_uniform": lambda call, x: simd.is_uniform(x),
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
    "air.get_simdgroup_size": lambda call: constant(call.builder, I16, 32),
    "air.simdgroup_matrix_8x8_init_filled": lambda call, x: x,
}


def _load_matrix(call: Call, base: list[Term], *layout: list[Term]) -> list[Term]:
    places = matrix_addresses(base[0], call.result.size, *layout)
    return [place.load(call.result.ir, Access(call.parameters[0].space)) for place in places]


def _store_matrix(call: Call, matrix: list[Term], base: list[Term], *layout: list[Term]) -> None:
    for place, element in zip(matrix_addresses(base[0], matrix[0].type.size, *layout), matrix, strict=True):
        place.store(element, Access(call.parameters[1].space))


WHOLE: Whole = {
    "air.wg.barrier": _barrier,
    "air.simdgroup.barrier": _simd_barrier,
    "air.simdgroup_matrix_8x8_load": _load_matrix,
    "air.simdgroup_matrix_8x8_store": _store_matrix,
    "air.simdgroup_matrix_8x8_multiply_accumulate": lambda call, *matrices: [
        floats.convert(x, call.result.ir) for x in multiply_accumulate(*matrices)
    ],
}
