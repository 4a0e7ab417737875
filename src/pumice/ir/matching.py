"""Small questions about the shape of one instruction, which many passes ask."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Symbol
from pumice.ir.dataflow import containing
from pumice.ir.nodes import TRUE, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.types import Type

_SERVING_OTHER_LANES = ops.SYNCING_WARP_OPS | ops.MATRIX_OPS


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


def frame_object(address: Value) -> Symbol:
    """Returns the object that an address in the frame points into. The passes keep it as the first term of the sum."""
    while operands := match(address, ops.ADD):
        address = operands[0]
    assert isinstance(address, Instr)
    symbol: Symbol = address.attr
    return symbol


def commute(first: Instr, second: Instr) -> bool:
    """Returns whether two accesses may change places, whatever their addresses."""
    return first.attr.space is not second.attr.space or (first.op is ops.LOAD and second.op is ops.LOAD)


def has_effect(instr: Instr) -> bool:
    """Returns whether an instruction must run even if its result is not used.

    A volatile load may be what a loop waits on, and other lanes may need this one at a warp operation.
    """
    op = instr.op
    return op.effect is ops.Effect.WRITES or op in _SERVING_OTHER_LANES or (op is ops.LOAD and instr.attr.volatile)


def is_rarely_taken(construct: Instr, arm: Region) -> bool:
    return construct.op is ops.IF and is_op(construct.selector, ops.EXPECT) and arm is construct.regions[1]


def is_per_lane(instr: Instr) -> bool:
    """Returns whether an instruction is an `if` on `each_lane`, whose body runs for one lane after another."""
    return instr.op is ops.IF and is_op(instr.args[0], ops.EACH_LANE)


def per_lane_instrs(region: Region) -> set[Instr]:
    """Returns each `if` on `each_lane`, and all that is nested in one."""
    return {inner for instr in region.walk() if is_per_lane(instr) for inner in instr.walk()}


def barrier_holders(region: Region) -> set[Instr]:
    """Returns the barriers, and the constructs that contain one."""
    return containing(region, lambda instr: instr.op in ops.BARRIERS)
