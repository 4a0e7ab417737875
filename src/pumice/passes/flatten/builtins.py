"""Computes a compute shader's built-in inputs, which go by SPIR-V's names. On the devices, a subgroup is a warp."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.builder import Builder
from pumice.ir.ops import Op
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32

_AXES = range(3)


def builtin_input(builder: Builder, name: str, in_quads: bool) -> list[Term]:
    """`in_quads` says that each four lanes must be a square of two by two invocations, for derivatives."""
    if in_quads and name in ("LocalInvocationId", "GlobalInvocationId", "LocalInvocationIndex"):
        return _in_quads(builder, name)
    if name not in _BUILTINS:
        raise UnsupportedError(f"the devices have no built-in {name}", builder.location)
    return _BUILTINS[name](builder)


def linear_thread_id(builder: Builder) -> Term:
    x, y, z = _along_axes(ops.THREAD_ID, builder)
    return (z * query(builder, ops.BLOCK_SIZE, 1) + y) * query(builder, ops.BLOCK_SIZE, 0) + x


def thread_count(builder: Builder) -> Term:
    x, y, z = _along_axes(ops.BLOCK_SIZE, builder)
    return x * y * z


def _along_axes(op: Op, builder: Builder) -> list[Term]:
    return [query(builder, op, axis) for axis in _AXES]


def _global_id(builder: Builder) -> list[Term]:
    return [
        query(builder, ops.BLOCK_ID, axis) * query(builder, ops.BLOCK_SIZE, axis) + query(builder, ops.THREAD_ID, axis)
        for axis in _AXES
    ]


def _in_quads(builder: Builder, name: str) -> list[Term]:
    thread = linear_thread_id(builder)
    sizes = _along_axes(ops.BLOCK_SIZE, builder)
    width, height, _ = sizes
    quad = thread >> 2
    row = quad // (width >> 1) * 2 + ((thread >> 1) & 1)  # This counts on through the layers.
    x = quad % (width >> 1) * 2 + (thread & 1)
    if name == "LocalInvocationIndex":
        return [row * width + x]
    local = [x, row % height, row // height]
    if name == "LocalInvocationId":
        return local
    return [query(builder, ops.BLOCK_ID, axis) * sizes[axis] + local[axis] for axis in _AXES]


def _lane_mask(from_own_bit: Callable[[Term], Term], builder: Builder) -> list[Term]:
    """Returns a mask of four words, of which a warp needs only the first."""
    own_bit = constant(builder, I32, 1) << query(builder, ops.LANE_ID)
    zero = constant(builder, I32, 0)
    return [from_own_bit(own_bit), zero, zero, zero]


_BUILTINS: dict[str, Callable[[Builder], list[Term]]] = {
    "LocalInvocationId": partial(_along_axes, ops.THREAD_ID),
    "WorkgroupId": partial(_along_axes, ops.BLOCK_ID),
    "NumWorkgroups": partial(_along_axes, ops.GRID_SIZE),
    "GlobalInvocationId": _global_id,
    "LocalInvocationIndex": lambda builder: [linear_thread_id(builder)],
    "DeviceIndex": lambda builder: [constant(builder, I32, 0)],
    "SubgroupSize": lambda builder: [constant(builder, I32, WARP_SIZE)],
    "SubgroupLocalInvocationId": lambda builder: [query(builder, ops.LANE_ID)],
    "SubgroupId": lambda builder: [query(builder, ops.WARP_ID)],
    "NumSubgroups": lambda builder: [(thread_count(builder) + (WARP_SIZE - 1)) // WARP_SIZE],
    "SubgroupEqMask": partial(_lane_mask, lambda own_bit: own_bit),
    "SubgroupGeMask": partial(_lane_mask, lambda own_bit: -own_bit),
    "SubgroupGtMask": partial(_lane_mask, lambda own_bit: (-own_bit) << 1),
    "SubgroupLeMask": partial(_lane_mask, lambda own_bit: own_bit * 2 - 1),
    "SubgroupLtMask": partial(_lane_mask, lambda own_bit: own_bit - 1),
}
