"""Fits a kernel to a Vulkan device whose addresses, grids or shared memory are not what the kernel expects."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import HOST_RANGES, LaunchValue
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import Term, launch_value, query
from pumice.ir.types import I32, I64, VOID, Space, align_up
from pumice.passes import compiler_pass

# Each block's part of the scratch buffer is aligned as CUDA's allocations are.
_SCRATCH_ALIGNMENT = 256
_GRID_SIZES = (LaunchValue.GRID_X, LaunchValue.GRID_Y, LaunchValue.GRID_Z)


@compiler_pass(takes=Form.PLACED)
def rebase_host_pointers(program: Program) -> None:
    """Translates each global address that lies in a range of the host's, which the device sees at another address."""

    def rebase(builder: Builder, access: Instr) -> Replacement:
        if access.attr.space is not Space.GLOBAL:
            return None
        address = Term(builder, access.args[0])
        rebased = address
        for host_range in HOST_RANGES[: program.target.host_pointers]:
            start, size, shift = (launch_value(builder, value) for value in host_range)
            rebased = (address - start < size).select(address + shift, rebased)
        return _global_access(access, rebased)

    lower_once(program.region, ops.ACCESSES, rebase)


@compiler_pass(takes=Form.PLACED)
def fit_dispatch(program: Program) -> bool:
    """Lets a grid run as several flat dispatches, each of which is told the number of its first block.

    That serves a grid that is too large for the device. It also serves a block whose shared memory is too large: a
    scratch buffer then stands in for that memory, with a part for each workgroup of one dispatch.

        %x: i32 = load[shared] %offset    =>    %x: i32 = load[global] (scratch + workgroup * scratch_bytes + %offset)
        %b: i32 = block_id[0]             =>    (first_block + workgroup) % grid_x
    """
    target = program.target
    plan = program.plan
    if target.shared_limit is not None and plan.shared_room(target) > target.shared_limit:
        spare_bytes = target.shared_limit - plan.shared_bytes
        if spare_bytes >= 0 and target.dynamic_shared is None and not target.any_dynamic_shared:
            plan.most_dynamic_shared = spare_bytes
        else:
            plan.scratch_bytes = align_up(plan.shared_room(target), _SCRATCH_ALIGNMENT)
    if not plan.scratch_bytes and not target.split_grid:
        return False

    def redirect(builder: Builder, instr: Instr) -> Replacement:
        workgroup = query(builder, ops.BLOCK_ID, 0).resize(I64)
        if instr.op not in ops.ACCESSES:
            return _place_in_whole_grid(instr, workgroup).resize(I32)
        if instr.attr.space is not Space.SHARED or not plan.scratch_bytes:
            return None
        base = launch_value(builder, LaunchValue.SCRATCH) + workgroup * plan.scratch_bytes
        return _global_access(instr, base + Term(builder, instr.args[0]).resize(I64))

    lower_once(program.region, {ops.BLOCK_ID, ops.GRID_SIZE, *ops.ACCESSES}, redirect)
    return True


@compiler_pass(takes=Form.PLACED, after=[fit_dispatch])
def allow_slices(program: Program) -> None:
    """A dispatch that starts at a block of its own keeps the blocks' indices, but not the size of the grid."""
    program.plan.may_run_long = any(instr.op is ops.LOOP for instr in program.region.walk())

    def from_launch(builder: Builder, instr: Instr) -> Term:
        return launch_value(builder, _GRID_SIZES[instr.attr]).resize(I32)

    lower_once(program.region, {ops.GRID_SIZE}, from_launch)


def _place_in_whole_grid(instr: Instr, workgroup: Term) -> Term:
    """Builds what a `grid_size` or a `block_id` would be if the grid were not split."""
    builder = workgroup.builder
    axis: int = instr.attr
    sizes = [launch_value(builder, size) for size in _GRID_SIZES]
    if instr.op is ops.GRID_SIZE:
        return sizes[axis]
    index = launch_value(builder, LaunchValue.FIRST_BLOCK) + workgroup
    for size in sizes[:axis]:
        index //= size
    is_last_axis = axis == len(sizes) - 1
    return index if is_last_axis else index % sizes[axis]


def _global_access(access: Instr, address: Term) -> Replacement:
    """Builds the same access at another address, which is in global memory."""
    attr = access.attr._replace(space=Space.GLOBAL)
    result = address.builder.emit(access.op, address.value, *access.args[1:], attr=attr, type=access.type)
    return () if access.type is VOID else result
