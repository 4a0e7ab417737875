"""A kernel's built-in inputs. Each takes the axis that is wanted."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, constant, launch_value, query
from pumice.ir.types import I32

Builtin = Callable[[Builder, int], Term]
_QUAD = 4


def _along(op: ops.Op) -> Builtin:
    return lambda builder, axis: query(builder, op, axis)


_thread = _along(ops.THREAD_ID)
_group = _along(ops.BLOCK_ID)
_size = _along(ops.BLOCK_SIZE)
_groups = _along(ops.GRID_SIZE)


def _index(builder: Builder) -> Term:
    return _thread(builder, 0) + _size(builder, 0) * (_thread(builder, 1) + _size(builder, 1) * _thread(builder, 2))


def _count(size: Builtin, width: int, builder: Builder, axis: int) -> Term:
    """Counts the runs of `width` threads in a threadgroup, with any short one at the end."""
    return (size(builder, 0) * size(builder, 1) * size(builder, 2) + (width - 1)) // width


def _shifted(name: str, within_launch: Builtin) -> Builtin:
    """A dispatch with ragged edges is several launches. Each adds the named launch value to what it sees by itself."""

    def builtin(builder: Builder, axis: int) -> Term:
        value = LaunchValue(f"{name}_{'xyz'[axis]}")
        return within_launch(builder, axis) + launch_value(builder, value).resize(I32)

    return builtin


def _simd_width(builder: Builder, axis: int) -> Term:
    return constant(builder, I32, WARP_SIZE)


_full_size = _shifted("missing_threads", _size)
BUILTINS: dict[str, Builtin] = {
    "thread_position_in_threadgroup": _thread,
    "threads_per_threadgroup": _size,
    "dispatch_threads_per_threadgroup": _full_size,
    "threadgroup_position_in_grid": _shifted("earlier_groups", _group),
    "threadgroups_per_grid": _shifted("other_groups", _groups),
    "thread_position_in_grid": _shifted(
        "earlier_threads", lambda b, axis: _group(b, axis) * _size(b, axis) + _thread(b, axis)
    ),
    "threads_per_grid": _shifted("other_threads", lambda b, axis: _groups(b, axis) * _size(b, axis)),
    "thread_index_in_threadgroup": lambda builder, _: _index(builder),
    "thread_index_in_simdgroup": lambda builder, _: query(builder, ops.LANE_ID),
    "simdgroup_index_in_threadgroup": lambda builder, _: query(builder, ops.WARP_ID),
    "thread_index_in_quadgroup": lambda builder, _: _index(builder) & 3,
    "quadgroup_index_in_threadgroup": lambda builder, _: _index(builder) >> 2,
    "threads_per_simdgroup": _simd_width,
    "thread_execution_width": _simd_width,
    "simdgroups_per_threadgroup": partial(_count, _size, WARP_SIZE),
    "quadgroups_per_threadgroup": partial(_count, _size, _QUAD),
    "dispatch_simdgroups_per_threadgroup": partial(_count, _full_size, WARP_SIZE),
    "dispatch_quadgroups_per_threadgroup": partial(_count, _full_size, _QUAD),
}
