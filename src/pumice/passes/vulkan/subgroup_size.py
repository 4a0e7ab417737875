"""Decides whether a kernel needs warps, and so a known size of subgroup. Without them, the driver chooses the size."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.types import Space
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.KERNEL)
def choose_subgroup_size(program: Program) -> bool:
    needs_warps = any(map(_relies_on_warps, program.region.walk()))
    program.plan.subgroup_size = program.target.subgroup_size if needs_warps else 0
    return False


def _relies_on_warps(instr: Instr) -> bool:
    if instr.op is ops.STORE:
        # Older code passes values within a warp through volatile shared memory, and counts on lockstep.
        return instr.attr.space is Space.SHARED and bool(instr.attr.volatile)
    return instr.op in ops.WARP_OPS
