"""Brings every thread to every barrier, as Vulkan and the CPU's loops over warps both demand.

A thread that branches past a barrier, and meets none later, has exited as far as barriers can tell. It is kept going
with its effects switched off. `state_machine` has already dealt with any other divergence.

    if %in_range {                   %count: i32 = barrier_count %in_range
      store[shared] %a, %x           if (%count is not 0) {
      barrier                  =>      if %in_range { store[shared] %a, %x }
    } {                                barrier
    }                                }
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


def check_barriers(program: Program) -> None:
    """No test on lavapipe would show a barrier that some invocations skip: it forgives that, and GPUs hang."""
    uniformity = Uniformity(program.region)
    for instr in barrier_holders(program.region):
        if instr.regions and uniformity.control(instr) > Level.BLOCK:
            raise InvalidIR(f"not every thread reaches a barrier in this {instr.op}", instr.location)


@compiler_pass(takes=Form.KERNEL | Form.PLACED, after=[schedule_threads], ensures=check_barriers)
def converge_barriers(program: Program) -> bool:
    with_barriers = barrier_holders(program.region)
    if with_barriers:
        _BlockLinearizer(program.region, with_barriers).linearize(program.region)
    return bool(with_barriers)


class _BlockLinearizer(Linearizer):
    group = Level.BLOCK

    def __init__(self, region: Region, with_barriers: set[Instr]) -> None:
        super().__init__(Uniformity(region))
        self.with_barriers = with_barriers

    def vote(self, mask: Value) -> Value:
        return Term(self.builder, mask).apply(ops.BARRIER_COUNT).ne(0).value

    def needs_group(self, instrs: Sequence[Instr]) -> bool:
        return not self.with_barriers.isdisjoint(instrs)
