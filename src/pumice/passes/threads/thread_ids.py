"""Specialises a kernel on its block's size, and converts between a thread's indices and its warp and lane.

Where a device runs warps, each index is derived from the warp and the lane, in a way that shows what a warp or a row
shares. With a block of 16 by 8:

    %x: i32 = thread_id[0]      =>      %x: i32 = lane_column
    %y: i32 = thread_id[1]              %y: i32 = (warp_id * 2 + lane_row)
"""

from __future__ import annotations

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

_X, _Y, _Z = _AXES = range(3)


@compiler_pass(takes=Form.KERNEL)
def specialize_block(program: Program) -> bool:
    """Makes constants of the block's size, if that is known, and of the index along any axis of length 1."""
    block = program.target.block
    if not block:
        return False

    def fold(builder: Builder, instr: Instr) -> Replacement:
        size = block[instr.attr]
        if instr.op is ops.BLOCK_SIZE:
            return const(I32, size)
        return const(I32, 0) if size == 1 else None

    lower(program.region, {ops.BLOCK_SIZE, ops.THREAD_ID}, fold)
    return True


@compiler_pass(takes=Form.KERNEL | Form.PLACED)
def derive_thread_ids(program: Program) -> None:
    target = program.target

    def derive(builder: Builder, instr: Instr) -> Term:
        if instr.op is ops.LANE_ID:
            return _lane(builder, target)
        x, line = _position(builder, target)
        if target.block and target.block[_Z] == 1:
            indices = x, line, line.like(0)
        else:
            height = _size(builder, target, _Y)
            indices = x, line % height, line // height
        index: Term = indices[instr.attr]
        return index

    lower(program.region, {ops.THREAD_ID, ops.LANE_ID}, derive)


@compiler_pass(takes=Form.PLACED, gives=Form.INVOCATION)
def derive_warp_ids(program: Program) -> None:
    """Goes the other way, for a Vulkan kernel that asks for its lane or warp but needs no subgroups."""
    target = program.target

    def derive(builder: Builder, instr: Instr) -> Term:
        x, y, z = (query(builder, ops.THREAD_ID, axis) for axis in _AXES)
        number = (z * _size(builder, target, _Y) + y) * _size(builder, target, _X) + x
        return number % target.lanes if instr.op is ops.LANE_ID else number // target.lanes

    lower(program.region, {ops.WARP_ID, ops.LANE_ID}, derive)


def is_real_thread(builder: Builder, target: Target) -> Term:
    """Builds a condition that is false in the lanes that pad the block to whole warps."""
    if target.block and target.threads % target.granule == 0:
        return Term(builder, TRUE)
    width, height, depth = (_size(builder, target, axis) for axis in _AXES)
    return _thread_number(builder, target) < width * height * depth


def _position(builder: Builder, target: Target) -> tuple[Term, Term]:
    """Returns a thread's index along x, and the number of its line, which counts along y and then along z."""
    warp = query(builder, ops.WARP_ID)
    column = query(builder, ops.LANE_COLUMN)
    if target.block:
        width = target.block[_X]
        if width == target.threads:
            return warp * target.lanes + column, warp.like(0)
        if width % target.lanes == 0:
            warps_per_line = width // target.lanes
            return warp % warps_per_line * target.lanes + column, warp // warps_per_line
    if target.rows > 1:
        return column, warp * target.rows + query(builder, ops.LANE_ROW)
    number = _thread_number(builder, target)
    line_length = _size(builder, target, _X)
    return number % line_length, number // line_length


def _size(builder: Builder, target: Target, axis: int) -> Term:
    return constant(builder, I32, target.block[axis]) if target.block else query(builder, ops.BLOCK_SIZE, axis)


def _lane(builder: Builder, target: Target) -> Term:
    column = query(builder, ops.LANE_COLUMN)
    return column if target.rows == 1 else query(builder, ops.LANE_ROW) * target.columns + column


def _thread_number(builder: Builder, target: Target) -> Term:
    return query(builder, ops.WARP_ID) * target.lanes + _lane(builder, target)
