"""Brings every thread to every barrier.

A thread that branches past a barrier, and meets none later, has exited as far as barriers can tell. It is
kept going with its effects switched off. `state_machine` has already dealt with any other divergence.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.attributes import Access, Atomic, Scope, Symbol, Update
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import holders, lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, query
from pumice.ir.types import I32, Space
from pumice.ir.verifier import InvalidIR
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.threads.linearize import Linearizer
from pumice.passes.threads.thread_ids import is_real_thread


def barrier_holders(region: Region) -> set[Instr]:
    return holders(region, lambda instr: instr.op in ops.BARRIERS)


class _Block(Linearizer):
    group = Level.BLOCK

    def __init__(self, region: Region, holding: set[Instr]) -> None:
        super().__init__(Uniformity(region))
        self.holding = holding

    def vote(self, mask: Value) -> Value:
        return Term(self.builder, mask).apply(ops.BARRIER_COUNT).ne(0).value

    def needs_group(self, instrs: Sequence[Instr]) -> bool:
        return not self.holding.isdisjoint(instrs)


def converge_barriers(program: Program) -> None:
    if holding := barrier_holders(program.region):
        _Block(program.region, holding).linearize(program.region)


def check_barriers(program: Program) -> None:
    """Lavapipe forgives a barrier that some invocations skip; GPUs hang."""
    uniformity = Uniformity(program.region)
    for instr in barrier_holders(program.region):
        if instr.regions and uniformity.control(instr) > Level.BLOCK:
            raise InvalidIR(f"{instr.location}: not every thread reaches a barrier in this {instr.op}")


def exit_padding(program: Program, target: Target) -> None:
    """Make the threads that pad the block exit at once."""
    body, program.region.body = program.region.body, []
    builder = Builder(program.region)
    builder.if_(is_real_thread(builder, target).value, lambda: builder.body.extend(body))


def count_in_memory(program: Program) -> None:
    """Build counting barriers from plain ones and a word of shared memory."""
    symbol = Symbol("barrier_count", Space.SHARED, 4, 4)

    def count(builder: Builder, instr: Instr) -> Term:
        counter = query(builder, ops.ADDRESS, symbol)
        counter.store(counter.like(0), Access(Space.SHARED, volatile=True, scope=Scope.BLOCK))
        builder.emit(ops.BARRIER)
        with builder.when(instr.args[0]):
            counter.apply(ops.ATOMIC, 1, attr=Atomic(Space.SHARED, Update.ADD, Scope.BLOCK))
        builder.emit(ops.BARRIER)
        total = counter.load(I32, Access(Space.SHARED))
        builder.emit(ops.BARRIER)
        return total

    lower(program.region, {ops.BARRIER_COUNT}, count)
