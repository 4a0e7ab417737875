"""Appends the launch values to a kernel's arguments, and reads both in the way that each device passes them.

The CPU gets a pointer to the arguments. Vulkan gets words of push constants or, if the arguments are too large or
are indexed, the address of a buffer that holds them.

    %log: i64 = launch_value[log]    =>    %log: i64 = argument[16]       on the CPU

                                     =>    %low: i32 = argument[16]       on Vulkan
                                           %high: i32 = argument[20]
                                           %log: i64 = join %low, %high
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import LAUNCH_VALUE_BYTES, WORKER_VALUES
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower, lower_once
from pumice.ir.terms import Term, join
from pumice.ir.types import I32, I64, Space, Vector, align_up, integer
from pumice.passes import compiler_pass
from pumice.passes.lower.faults import number_faults

_WORD_BYTES = 4
_ADDRESS_BYTES = 8


@compiler_pass(takes=Form.VECTOR, after=[number_faults])
def place_cpu_arguments(program: Program) -> None:
    _append_launch_values(program)

    def place(builder: Builder, instr: Instr) -> Replacement:
        if instr.attr in WORKER_VALUES:
            return None
        return builder.emit(ops.ARGUMENT, attr=program.plan.launch_values[instr.attr], type=I64)

    lower(program.region, {ops.LAUNCH_VALUE}, place)


@compiler_pass(takes=Form.INVOCATION, gives=Form.VULKAN, after=[number_faults])
def place_vulkan_arguments(program: Program) -> None:
    _append_launch_values(program)
    plan = program.plan
    is_indexed = any(instr.op is ops.LOAD and instr.attr.space is Space.PARAM for instr in program.region.walk())
    plan.by_address = is_indexed or plan.argument_bytes > program.target.push_bytes

    def from_buffer(builder: Builder, instr: Instr, offset: Term | int) -> Term:
        return (_pushed(builder, 0, _ADDRESS_BYTES) + offset).load(instr.type, Access(Space.GLOBAL))

    def place(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.LOAD:
            if instr.attr.space is not Space.PARAM:
                return None
            return from_buffer(builder, instr, Term(builder, instr.args[0]).resize(I64))
        offset = instr.attr if instr.op is ops.ARGUMENT else plan.launch_values[instr.attr]
        if plan.by_address:
            return from_buffer(builder, instr, offset)
        if isinstance(instr.type, Vector):  # no integer is as wide as the widest vectors
            element = instr.type.element
            starts = range(offset, offset + instr.type.size, element.size)
            parts = [_pushed(builder, start, element.size).bitcast(element).value for start in starts]
            return builder.emit(ops.CONSTRUCT, *parts, type=instr.type)
        return _pushed(builder, offset, instr.type.size).bitcast(instr.type)

    lower_once(program.region, {ops.ARGUMENT, ops.LAUNCH_VALUE, ops.LOAD}, place)


def _append_launch_values(program: Program) -> None:
    plan = program.plan
    # A routine adds its values to those of its kernel.
    plan.argument_bytes = max(plan.argument_bytes, align_up(program.signature.declared_bytes, LAUNCH_VALUE_BYTES))
    used = {instr.attr: None for instr in program.region.walk() if instr.op is ops.LAUNCH_VALUE}
    for value in used:
        if value not in WORKER_VALUES and value not in plan.launch_values:
            plan.launch_values[value] = plan.argument_bytes
            plan.argument_bytes += LAUNCH_VALUE_BYTES


def _pushed(builder: Builder, offset: int, size: int) -> Term:
    """Reads some bytes of the push constants, as an integer, from the words that hold them."""
    skipped = offset % _WORD_BYTES
    starts = range(offset - skipped, offset + size, _WORD_BYTES)
    words = [Term(builder, builder.emit(ops.ARGUMENT, attr=start, type=I32)) for start in starts]
    return (join(words) >> 8 * skipped).resize(integer(8 * size))
