"""Works around two faults of lavapipe, as of Mesa 26.2."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Fence, Scope
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, query
from pumice.ir.types import I32, Space


def weaken_subgroup_barriers(program: Program) -> None:
    """It takes a subgroup's barrier for the workgroup's, so one that only some warps run upsets the real ones.

    Its subgroups are in lockstep, and need no more than the fence.
    """

    def weaken(builder: Builder, barrier: Instr) -> list[Value]:
        builder.emit(ops.FENCE, attr=Fence(Scope.BLOCK))
        return []

    lower(program.region, {ops.SUBGROUP_BARRIER}, weaken)


def mask_skipped_loads(program: Program) -> None:
    """It runs a short `if` under a mask, but ignores the mask for a load whose address all invocations share.

    `if (i > 20) sum += p[i]` in a loop then crashes the process when p is null. Adding a zero that differs
    by invocation, as far as it can tell, gets a masked load.
    """
    arms = [arm for instr in program.region.walk() if instr.op is ops.IF for arm in instr.regions]
    loads = {i for arm in arms for i in arm.body if i.op is ops.LOAD and i.attr.space in (Space.GLOBAL, Space.PARAM)}

    def mask(builder: Builder, load: Instr) -> Value | None:
        if load not in loads:
            return None
        address = Term(builder, load.args[0])
        zero = query(builder, ops.SUBGROUP_LANE) & query(builder, ops.LAUNCH_VALUE, "zero").resize(I32)
        return builder.like(load, (address + zero.resize(address.type)).value)

    lower(program.region, {ops.LOAD}, mask)
