"""Specialises on the block's size, and derives a thread's indices from its warp and lane."""

from __future__ import annotations

from math import prod

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import TRUE, Instr, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.KERNEL)
def specialize_block(program: Program) -> None:
    target = program.target

    def fold(builder: Builder, instr: Instr) -> Replacement:
        if not target.block:
            return None
        if instr.op is ops.BLOCK_SIZE:
            return const(I32, target.block[instr.attr])
        return const(I32, 0) if target.block[instr.attr] == 1 else None

    lower(program.region, {ops.BLOCK_SIZE, ops.THREAD_ID}, fold)


def _size(builder: Builder, target: Target, axis: int) -> Term:
    return constant(builder, I32, target.block[axis]) if target.block else query(builder, ops.BLOCK_SIZE, axis)


def _lane(builder: Builder, target: Target) -> Term:
    column = query(builder, ops.LANE_COLUMN)
    return column if target.columns == target.lanes else query(builder, ops.LANE_ROW) * target.columns + column


def _linear_id(builder: Builder, target: Target) -> Term:
    return query(builder, ops.WARP_ID) * target.lanes + _lane(builder, target)


def is_real_thread(builder: Builder, target: Target) -> Term:
    """False in the lanes that pad the block to whole warps."""
    if target.block and prod(target.block) % target.granule == 0:
        return Term(builder, TRUE)
    x, y, z = (_size(builder, target, axis) for axis in range(3))
    return _linear_id(builder, target) < x * y * z


@compiler_pass(takes=Form.KERNEL | Form.PLACED)
def derive_thread_ids(program: Program) -> None:
    """The forms are chosen so that what a warp or a row shares is plain to see."""
    target = program.target

    def across_and_down(builder: Builder) -> tuple[Term, Term]:
        warp, column, block = query(builder, ops.WARP_ID), query(builder, ops.LANE_COLUMN), target.block
        if block and block[0] == prod(block):
            return warp * target.lanes + column, warp.like(0)
        if block and block[0] % target.lanes == 0:
            per_row = block[0] // target.lanes
            return warp % per_row * target.lanes + column, warp // per_row
        if target.columns < target.lanes:
            return column, warp * (target.rows) + query(builder, ops.LANE_ROW)
        linear, width = _linear_id(builder, target), _size(builder, target, 0)
        return linear % width, linear // width

    def derive(builder: Builder, instr: Instr) -> Term:
        if instr.op is ops.LANE_ID:
            return _lane(builder, target)
        across, down = across_and_down(builder)
        if target.block and target.block[2] == 1:
            return (across, down, down.like(0))[instr.attr]
        height = _size(builder, target, 1)
        return (across, down % height, down // height)[instr.attr]

    lower(program.region, {ops.THREAD_ID, ops.LANE_ID}, derive)


@compiler_pass(takes=Form.PLACED, gives=Form.INVOCATION)
def derive_warp_ids(program: Program) -> None:
    """The reverse, for a Vulkan kernel that asks for its lane or warp but needs no subgroups."""
    target = program.target

    def derive(builder: Builder, instr: Instr) -> Term:
        x, y, z = (query(builder, ops.THREAD_ID, axis) for axis in range(3))
        linear = (z * _size(builder, target, 1) + y) * _size(builder, target, 0) + x
        return linear % target.lanes if instr.op is ops.LANE_ID else linear // target.lanes

    lower(program.region, {ops.WARP_ID, ops.LANE_ID}, derive)
