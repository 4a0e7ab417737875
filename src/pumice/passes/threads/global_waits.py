"""Finds the loops in which a thread may wait for another block, another launch or the host.

Such a kernel must never run in the call that enqueues it, and its blocks must make progress together. A needless
finding costs a little time, and a missing one is a hang.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import LOCK_FREE
from pumice.ir.dataflow import used_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.types import Space
from pumice.passes import compiler_pass
from pumice.passes.threads.waits import WaitingLoop, is_poll

_GLOBAL_SPACES = (Space.GLOBAL, Space.GENERIC)


@compiler_pass(takes=Form.KERNEL | Form.PLACED)
def note_global_waits(program: Program) -> None:
    program.plan.may_wait = bool(globally_waiting_loops(program))


def globally_waiting_loops(program: Program) -> list[Instr]:
    loops = [instr for instr in program.region.walk() if instr.op is ops.LOOP and instr.attr != LOCK_FREE]
    return [loop for loop in loops if _may_wait_globally(WaitingLoop(loop))]


def _may_wait_globally(loop: WaitingLoop) -> bool:
    polls = {instr for instr in loop.instrs if is_poll(instr) and instr.attr.space in _GLOBAL_SPACES}
    if any(instr.op in ops.BARRIERS for instr in loop.body.body):
        # One thread may poll for the whole block, and pass on what it finds through shared memory.
        return bool(polls) and not loop.is_counted() and not polls.isdisjoint(used_values([loop.loop]))
    if not loop.may_wait():
        return False
    # After a fence, a plain load is a poll too.
    loads = [instr for instr in loop.behind_test() if instr.op is ops.LOAD]
    return bool(polls) or any(load.attr.space in _GLOBAL_SPACES for load in loads)
