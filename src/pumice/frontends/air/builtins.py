"""A kernel's built-in inputs. Each takes the axis that is wanted."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32


def _along(op: ops.Op) -> Callable[[Builder, int], Term]:
    return lambda builder, axis: query(builder, op, axis)


_thread, _group, _size, _groups = map(_along, (ops.THREAD_ID, ops.BLOCK_ID, ops.BLOCK_SIZE, ops.GRID_SIZE))


def _index(builder: Builder) -> Term:
    return _thread(builder, 0) + _size(builder, 0) * (_thread(builder, 1) + _size(builder, 1) * _thread(builder, 2))


def _count(size: Callable[[Builder, int], Term], width: int, builder: Builder, axis: int) -> Term:
    return (size(builder, 0) * size(builder, 1) * size(builder, 2) + (width - 1)) // width


def _shifted(name: str, plain: Callable[[Builder, int], Term]) -> Callable[[Builder, int], Term]:
    """A dispatch with ragged edges is several launches. Each adds a launch value to what it sees by itself."""
    return lambda builder, axis: (
        plain(builder, axis) + query(builder, ops.LAUNCH_VALUE, LaunchValue(f"{name}_{'xyz'[axis]}")).resize(I32)
    )


_full_size = _shifted("missing_threads", _size)
BUILTINS: dict[str, Callable[[Builder, int], Term]] = {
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
    **dict.fromkeys(["threads_per_simdgroup", "thread_execution_width"], lambda builder, _: constant(builder, I32, 32)),
    "simdgroups_per_threadgroup": partial(_count, _size, 32),
    "quadgroups_per_threadgroup": partial(_count, _size, 4),
    "dispatch_simdgroups_per_threadgroup": partial(_count, _full_size, 32),
    "dispatch_quadgroups_per_threadgroup": partial(_count, _full_size, 4),
}
