"""Brings every thread to every barrier.

A thread that branches past a barrier, and meets none later, has exited as far as barriers can tell. It is
kept going with its effects switched off. `state_machine` has already dealt with any other divergence.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.matching import barrier_holders
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.terms import Term
from pumice.ir.verifier import InvalidIR
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.threads.linearize import Linearizer
from pumice.passes.threads.state_machine import schedule_threads


class _Block(Linearizer):
    group = Level.BLOCK

    def __init__(self, region: Region, holding: set[Instr]) -> None:
        super().__init__(Uniformity(region))
        self.holding = holding

    def vote(self, mask: Value) -> Value:
        return Term(self.builder, mask).apply(ops.BARRIER_COUNT).ne(0).value

    def needs_group(self, instrs: Sequence[Instr]) -> bool:
        return not self.holding.isdisjoint(instrs)


def check_barriers(program: Program) -> None:
    """Lavapipe forgives a barrier that some invocations skip; GPUs hang."""
    uniformity = Uniformity(program.region)
    for instr in barrier_holders(program.region):
        if instr.regions and uniformity.control(instr) > Level.BLOCK:
            raise InvalidIR(f"{instr.location}: not every thread reaches a barrier in this {instr.op}")


@compiler_pass(takes=Form.KERNEL | Form.PLACED, after=[schedule_threads], ensures=check_barriers)
def converge_barriers(program: Program) -> None:
    if holding := barrier_holders(program.region):
        _Block(program.region, holding).linearize(program.region)
