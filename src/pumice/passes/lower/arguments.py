"""Settles what a kernel and its runtime tell each other: the block of arguments, and faults."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import WORKER_VALUES, Access
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, join, query
from pumice.ir.types import I32, I64, Space, integer


def number_faults(program: Program, target: Target) -> None:
    """The CPU stops the block. Vulkan cannot, and leaves the number in a word that the host reads."""
    numbers: dict[str, int] = {}

    def report(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.REQUIRE:
            with builder.unless(builder.emit(ops.EXPECT, *instr.args)):
                builder.emit(ops.FAULT, attr=instr.attr)
            return ()
        message = f"{instr.attr} at {instr.location}" if instr.location else str(instr.attr)
        number = Term(builder, const(I32, numbers.setdefault(message, len(numbers) + 1)))
        if target.cpu:
            number.apply(ops.STOP)
        else:
            query(builder, ops.LAUNCH_VALUE, "status").store(number, Access(Space.GLOBAL, volatile=True))
        return ()

    lower(program.region, {ops.FAULT, ops.REQUIRE}, report)
    program.interface.faults = list(numbers)


def place_arguments(program: Program, target: Target) -> None:
    """Append the launch values to the parameters. On Vulkan, read both from words or through an address."""
    interface, instrs = program.interface, list(program.region.walk())
    for instr in instrs:
        if instr.op is ops.LAUNCH_VALUE and instr.attr not in WORKER_VALUES:
            interface.hidden.setdefault(instr.attr, interface.argument_bytes)
    indexed = any(i.op is ops.LOAD and i.attr.space is Space.PARAM for i in instrs)
    interface.by_address = not target.cpu and (indexed or interface.argument_bytes > target.push_bytes)
    reads = {instr for instr in instrs if instr.op is ops.ARGUMENT}

    def pushed(builder: Builder, offset: int, size: int) -> Term:
        starts = range(offset & ~3, offset + size, 4)
        words = [Term(builder, builder.emit(ops.ARGUMENT, attr=start, type=I32)) for start in starts]
        return (join(words) >> 8 * (offset & 3)).resize(integer(8 * size))

    def place(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.LOAD:
            if instr.attr.space is not Space.PARAM or target.cpu:
                return None
            address = pushed(builder, 0, 8) + Term(builder, instr.args[0]).resize(I64)
            return address.load(instr.type, Access(Space.GLOBAL))
        if instr.attr in WORKER_VALUES or (instr.op is ops.ARGUMENT and (target.cpu or instr not in reads)):
            return None
        offset = instr.attr if instr.op is ops.ARGUMENT else interface.hidden[instr.attr]
        if target.cpu:
            return builder.emit(ops.ARGUMENT, attr=offset, type=I64)
        if interface.by_address:
            return (pushed(builder, 0, 8) + offset).load(instr.type, Access(Space.GLOBAL))
        return pushed(builder, offset, instr.type.size).bitcast(instr.type)

    lower(program.region, {ops.ARGUMENT, ops.LAUNCH_VALUE, ops.LOAD}, place)
