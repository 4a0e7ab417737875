"""The registers that describe the launch."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32
from pumice.library.atomics import clock

VECTOR_REGISTERS = {"%tid": ops.THREAD_ID, "%ntid": ops.BLOCK_SIZE, "%ctaid": ops.BLOCK_ID, "%nctaid": ops.GRID_SIZE}


def _lane_bit(builder: Builder) -> Term:
    return constant(builder, I32, 1) << query(builder, ops.LANE_ID)


def _launch_value(name: LaunchValue) -> Callable[[Builder], Term]:
    return lambda builder: query(builder, ops.LAUNCH_VALUE, name).resize(I32)


def _number(value: int) -> Callable[[Builder], Term]:
    return lambda builder: constant(builder, I32, value)


SPECIAL_REGISTERS: dict[str, Callable[[Builder], Term]] = {
    **{
        f"{name}.{axis}": partial(query, op=op, attr=i)
        for name, op in VECTOR_REGISTERS.items()
        for i, axis in enumerate("xyz")
    },
    **{f"{name}.w": _number(0) for name in VECTOR_REGISTERS},
    "%laneid": partial(query, op=ops.LANE_ID),
    "%warpid": partial(query, op=ops.WARP_ID),
    "%nwarpid": _number(64),
    "%smid": _number(0),
    "%nsmid": _number(1),
    "%lanemask_eq": _lane_bit,
    "%lanemask_lt": lambda builder: _lane_bit(builder) - 1,
    "%lanemask_le": lambda builder: _lane_bit(builder) * 2 - 1,
    "%lanemask_ge": lambda builder: -_lane_bit(builder),
    "%lanemask_gt": lambda builder: _lane_bit(builder) * -2,
    "%dynamic_smem_size": _launch_value(LaunchValue.DYNAMIC_SHARED),
    "%total_smem_size": lambda builder: (
        _launch_value(LaunchValue.STATIC_SHARED)(builder) + _launch_value(LaunchValue.DYNAMIC_SHARED)(builder)
    ),
    **dict.fromkeys(["%clock64", "%globaltimer"], clock),
    **dict.fromkeys(["%clock", "%globaltimer_lo"], lambda builder: clock(builder).split(2)[0]),
    **dict.fromkeys(["%clock_hi", "%globaltimer_hi"], lambda builder: clock(builder).split(2)[1]),
    "%gridid": lambda builder: query(builder, ops.LAUNCH_VALUE, LaunchValue.LAUNCH_NUMBER),
    "%current_graph_exec": lambda builder: query(builder, ops.LAUNCH_VALUE, LaunchValue.CURRENT_GRAPH),
    # Counters whose meaning PTX leaves undefined.
    **{f"%pm{index}{suffix}": _number(0) for index in range(8) for suffix in ("", "_64")},
    # The driver sets these registers. Two of them hold the address of a cooperative launch's workspace.
    **{f"%envreg{index}": _number(0) for index in range(32)},
    "%envreg1": lambda builder: query(builder, ops.LAUNCH_VALUE, LaunchValue.GRID_WORKSPACE).split(2)[1],
    "%envreg2": _launch_value(LaunchValue.GRID_WORKSPACE),
}
WORKSPACE_REGISTERS = ("%envreg1", "%envreg2")

# The beginnings of the names of registers that PTX has and Pumice does not.
REFUSED_REGISTERS = ("%cluster", "%ncluster", "%is_explicit_cluster", "%aggr_smem", "%reserved_smem")
