"""Gives each fault a number, and makes the kernel report it. The launch plan keeps the message for each number.

The CPU stops the block. Vulkan cannot, so it leaves the number in a word that the host reads after the launch.

    fault[trap]    =>    stop i32 1                                  on the CPU

                   =>    %status: i64 = launch_value[status]         on Vulkan
                         store[global, volatile] %status, i32 1

A `require` first becomes a `fault` in a branch that is expected not to be taken.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import constant, launch_value
from pumice.ir.types import I32, Space
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.PLACED | Form.VECTOR)
def number_faults(program: Program) -> None:
    # A routine goes on from the numbers of its kernel.
    numbers = {message: number for number, message in enumerate(program.plan.faults, 1)}

    def report(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.REQUIRE:
            with builder.unless(builder.emit(ops.EXPECT, *instr.args)):
                builder.emit(ops.FAULT, attr=instr.attr)
            return ()
        message = f"{instr.attr} at {instr.location}" if instr.location else str(instr.attr)
        # The numbers start at 1, since 0 stands for success.
        numbers.setdefault(message, len(numbers) + 1)
        number = constant(builder, I32, numbers[message])
        if program.target.cpu:
            number.apply(ops.STOP)
        else:
            launch_value(builder, LaunchValue.STATUS).store(number, Access(Space.GLOBAL, volatile=True))
        return ()

    lower(program.region, {ops.FAULT, ops.REQUIRE}, report)
    program.plan.faults = list(numbers)
