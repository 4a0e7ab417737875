"""Fits a kernel to a Vulkan device whose grids, shared memory or addresses are not what it expects."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, launch_value, query
from pumice.ir.types import I32, I64, VOID, Space, align_up
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.PLACED)
def rebase_host_pointers(program: Program) -> None:
    accesses = {i for i in program.region.walk() if i.op in ops.ACCESSES and i.attr.space is Space.GLOBAL}

    def rebase(builder: Builder, instr: Instr) -> Replacement:
        if instr not in accesses:
            return None
        address = Term(builder, instr.args[0])
        start, size, shift = (launch_value(builder, LaunchValue(f"host_{name}")) for name in ("start", "size", "shift"))
        result = builder.like(instr, (address + (address - start < size).select(shift, 0)).value, *instr.args[1:])
        return () if instr.type is VOID else result

    lower(program.region, ops.ACCESSES, rebase)


@compiler_pass(takes=Form.PLACED)
def fit_dispatch(program: Program) -> None:
    """A grid that is split runs as flat dispatches, in order, each told the number of its first block."""
    target = program.target
    plan = program.plan
    needed = plan.shared_bytes + (target.dynamic_shared or 0) * plan.has_dynamic_shared
    if target.shared_limit is not None and needed > target.shared_limit:
        plan.scratch_bytes = align_up(needed, 256)
    elif not target.split_grid:
        return
    original = set(program.region.walk())

    def redirect(builder: Builder, instr: Instr) -> Replacement:
        if instr not in original:
            return None
        workgroup = query(builder, ops.BLOCK_ID, 0).resize(I64)
        if instr.op in ops.ACCESSES:
            if instr.attr.space is not Space.SHARED or not plan.scratch_bytes:
                return None
            base = launch_value(builder, LaunchValue.SCRATCH) + workgroup * plan.scratch_bytes
            address = base + Term(builder, instr.args[0]).resize(I64)
            attr = instr.attr._replace(space=Space.GLOBAL)
            result = builder.emit(instr.op, address.value, *instr.args[1:], attr=attr, type=instr.type)
            return () if instr.type is VOID else result
        x, y, z = (launch_value(builder, LaunchValue(f"grid_{axis}")) for axis in "xyz")
        if instr.op is ops.GRID_SIZE:
            return (x, y, z)[instr.attr].resize(I32)
        block = launch_value(builder, LaunchValue.FIRST_BLOCK) + workgroup
        return (block % x, block // x % y, block // x // y)[instr.attr].resize(I32)

    lower(program.region, {ops.BLOCK_ID, ops.GRID_SIZE, *ops.ACCESSES}, redirect)
