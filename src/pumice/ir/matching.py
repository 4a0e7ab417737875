"""Small questions about the shape of one instruction, which many passes ask."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.dataflow import containing
from pumice.ir.nodes import TRUE, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.types import Type


def is_op(value: Value, op: Op) -> bool:
    """Returns whether a value is the result of this operation."""
    return isinstance(value, Instr) and value.op is op


def match(value: Value, op: Op) -> list[Value] | None:
    """Returns the operands of a value that is the result of this operation."""
    return value.args if isinstance(value, Instr) and value.op is op else None


def negated(value: Value) -> Value | None:
    """Returns the condition of which a value is the opposite, if there is one."""
    operands = match(value, ops.XOR)
    return operands[0] if operands and operands[1] is TRUE else None


def accessed_type(access: Instr) -> Type:
    """Returns the type that a load, a store or an atomic operation moves."""
    return access.args[1].type if access.op is ops.STORE else access.type


def has_effect(instr: Instr) -> bool:
    """Returns whether an instruction must run even if its result is not used.

    A volatile load may be what a loop waits on, and other lanes may wait for this one at a warp operation.
    """
    op = instr.op
    return op.effect is ops.Effect.WRITES or op in ops.SYNCING_WARP_OPS or (op is ops.LOAD and instr.attr.volatile)


def is_per_lane(instr: Instr) -> bool:
    """Returns whether an instruction is an `if` on `each_lane`, whose body runs for one lane after another."""
    return instr.op is ops.IF and is_op(instr.args[0], ops.EACH_LANE)


def per_lane_instrs(region: Region) -> set[Instr]:
    """Returns each `if` on `each_lane`, and all that is nested in one."""
    return {inner for instr in region.walk() if is_per_lane(instr) for inner in instr.walk()}


def barrier_holders(region: Region) -> set[Instr]:
    """Returns the barriers, and the constructs that contain one."""
    return containing(region, lambda instr: instr.op in ops.BARRIERS)
