"""Works around faults of lavapipe, as of Mesa 26.2."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Fence, Scope
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, launch_value, query
from pumice.ir.types import I32, I64, Space
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.INVOCATION)
def weaken_subgroup_barriers(program: Program) -> None:
    """Lavapipe takes a subgroup's barrier for the workgroup's, so one that some warps skip upsets the real ones.

    Its subgroups are in lockstep, and need no more than the fence.
    """

    def weaken(builder: Builder, barrier: Instr) -> list[Value]:
        builder.emit(ops.FENCE, attr=Fence(Scope.BLOCK))
        return []

    lower(program.region, {ops.SUBGROUP_BARRIER}, weaken)


@compiler_pass(takes=Form.INVOCATION)
def mask_skipped_loads(program: Program) -> None:
    """Lavapipe runs a short `if` under a mask, but ignores the mask for a load whose address all invocations share.

    `if (i > 20) sum += p[i]` in a loop then crashes the process when p is null. Adding a zero that differs
    by invocation, as far as it can tell, gets a masked load.
    """
    arms = [arm for instr in program.region.walk() if instr.op is ops.IF for arm in instr.regions]
    conditional = {instr for arm in arms for instr in arm.body}

    def mask(builder: Builder, load: Instr) -> Value | None:
        if load not in conditional or load.attr.space not in (Space.GLOBAL, Space.PARAM):
            return None
        address = Term(builder, load.args[0])
        zero = query(builder, ops.SUBGROUP_LANE) & launch_value(builder, LaunchValue.ZERO).resize(I32)
        return builder.like(load, (address + zero.resize(address.type)).value)

    lower(program.region, {ops.LOAD}, mask)


@compiler_pass(takes=Form.INVOCATION)
def avoid_packing(program: Program) -> None:
    """With subgroups of 16, lavapipe's compiler overruns an array when it packs two halves into one number.

    So joins become shifts. Masks of 64 bits are hidden from it, or it would apply them by halves.
    """

    def shift(builder: Builder, join: Instr) -> Term:
        low, high = (Term(builder, half).resize(join.type) for half in join.args)
        return low | (high << (join.type.bits // 2))

    def hide(builder: Builder, instr: Instr) -> Value | None:
        if instr.type is not I64 or not any(isinstance(arg, Const) for arg in instr.args):
            return None
        zero = launch_value(builder, LaunchValue.ZERO)
        hidden = [(zero + Term(builder, arg)).value if isinstance(arg, Const) else arg for arg in instr.args]
        return builder.like(instr, *hidden)

    lower(program.region, {ops.JOIN}, shift)
    lower(program.region, {ops.AND, ops.OR, ops.XOR, ops.SHL, ops.LSHR}, hide)
