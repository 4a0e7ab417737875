"""Finds the loops in which a thread may wait for another, and makes each pause before it tries again.

The threads of a block take turns on one core, and those of a warp run in lockstep. So a thread that spins would keep
the thread that it waits for from ever running. At a `pause`, `state_machine` lets the others go on.

    loop {                                              loop {
      %old: i32 = cas[global] %lock, i32 0, i32 1         %old: i32 = cas[global] %lock, i32 0, i32 1
      %busy: bool = ne %old, i32 0               =>       %busy: bool = ne %old, i32 0
      yield %busy                                         if %busy { pause false } { }
    }                                                     yield %busy
                                                        }

A needless pause costs only time, and a missing one is a hang. So a loop whose test depends on memory that other
threads may change is taken to wait, unless it can be shown to end when it is left alone.
"""

from __future__ import annotations

from functools import cached_property

from pumice.ir import ops
from pumice.ir.attributes import LOCK_FREE
from pumice.ir.builder import Builder
from pumice.ir.dataflow import defined_values, used_values
from pumice.ir.forms import Form
from pumice.ir.matching import negated
from pumice.ir.nodes import FALSE, TRUE, Instr, Value
from pumice.ir.program import Program
from pumice.ir.types import BOOL, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.loops import Inductions
from pumice.passes.threads.retry_loops import is_retry_loop

# Other threads can change the memory in these spaces.
_SHARED_SPACES = (Space.GLOBAL, Space.SHARED, Space.GENERIC)
# Only the threads of one block can change the memory in these.
_BLOCK_SPACES = (Space.SHARED, Space.PRIVATE, Space.PARAM)
_COMPARISONS = (ops.NE, ops.EQ, ops.ULT, ops.ULE, ops.SLT, ops.SLE)


@compiler_pass(takes=Form.GENERIC)
def mark_polling_loads(program: Program) -> bool:
    """Makes a plain load volatile where it is all that could end its loop, as in `while (!__ldcg(flag))`.

    The memory model promises such code nothing, but it works on GPUs. Left plain, the loop would be dead code.
    """
    has_changed = False
    for loop in _loops(program):
        for load in WaitingLoop(loop).unchanging_test():
            if load.op is ops.LOAD and load.attr.space in _SHARED_SPACES:
                load.attr = load.attr._replace(volatile=True)
                has_changed = True
    return has_changed


@compiler_pass(takes=Form.KERNEL | Form.PLACED)
def insert_pauses(program: Program) -> bool:
    waiting = []
    for loop in _loops(program):
        if loop.attr == LOCK_FREE:
            loop.attr = None
        elif WaitingLoop(loop).may_wait():
            waiting.append(loop)
    for loop in waiting:
        _add_pause(loop)
    return bool(waiting)


def _loops(program: Program) -> list[Instr]:
    return [instr for instr in program.region.walk() if instr.op is ops.LOOP]


def _add_pause(loop: Instr) -> None:
    (body,) = loop.regions
    is_idle: Value = FALSE
    if not body.params and all(map(_only_reads_block_memory, body.walk())):
        # From its second trip on, the thread does nothing that could help another. If all do so, that is a deadlock.
        is_idle = Value(BOOL)
        body.params = [is_idle]
        loop.args = [FALSE]
        body.yields.insert(1, TRUE)
    builder = Builder(body)
    builder.location = loop.location
    with builder.when(loop.selector):
        builder.emit(ops.PAUSE, is_idle)


def _only_reads_block_memory(instr: Instr) -> bool:
    if instr.op is ops.LOAD:
        return instr.attr.space in _BLOCK_SPACES
    return instr.op.pure or instr.op in (ops.IF, ops.FENCE, ops.VERIFY)


def is_poll(instr: Instr) -> bool:
    """Returns whether the memory model lets an instruction see what another thread has just written."""
    is_strong = instr.op in (ops.ATOMIC, ops.CAS) or (instr.op is ops.LOAD and instr.attr.volatile)
    return is_strong and instr.attr.space in _SHARED_SPACES


class WaitingLoop:
    def __init__(self, loop: Instr) -> None:
        self.loop = loop
        (self.body,) = loop.regions
        self.instrs = self.body.walk()

    @cached_property
    def inductions(self) -> Inductions:
        return Inductions(self.loop)

    @cached_property
    def inputs(self) -> dict[Value, list[Value]]:
        """Returns what each parameter and each construct's result depends on: its choices, and what chooses."""
        found = {param: [following] for param, following in zip(self.body.params, self.body.nexts, strict=True)}
        for instr in self.instrs:
            if instr.op is ops.LOOP:
                (inner,) = instr.regions
                for param, first, following in zip(inner.params, instr.args, inner.nexts, strict=True):
                    found[param] = [first, following]
                for result, last in zip(instr.results, inner.exits, strict=True):
                    found[result] = [last, instr.selector]
            elif instr.regions:
                for index, result in enumerate(instr.results):
                    found[result] = [*(arm.yields[index] for arm in instr.regions), instr.selector]
        return found

    def behind_test(self, stop_at_params: bool = False) -> list[Instr]:
        """Returns the loop's instructions that its test depends on. With `stop_at_params`, meeting one gives none."""
        inside = defined_values([self.loop])
        stops = set(self.body.params) if stop_at_params else set()
        found = []
        pending = [self.loop.selector]
        while pending:
            value = pending.pop()
            if value in stops:
                return []
            if value not in inside:
                continue
            inside.remove(value)
            if isinstance(value, Instr):
                found.append(value)
                pending += value.args
            else:
                pending += self.inputs[value]
        return found

    def unchanging_test(self) -> list[Instr]:
        """Returns the instructions behind the test, if only a change in memory could change its outcome."""
        return self.behind_test(stop_at_params=True)

    def may_wait(self) -> bool:
        polls = {instr for instr in self.instrs if is_poll(instr)}
        orders_memory = any(instr.op in (ops.FENCE, ops.WARP_SYNC) for instr in self.instrs)
        if not polls and not orders_memory:
            return False
        if any(instr.op in ops.BARRIERS for instr in self.body.body):
            # The other threads run at the barrier.
            return False
        behind = self.behind_test()
        if not polls.isdisjoint(behind):
            return not any(is_retry_loop(self.loop, instr) for instr in behind if instr.op is ops.CAS)
        # What a poll has found may reach the test through memory, and after a fence a plain load is a poll too.
        passes_polls_on = not polls.isdisjoint(used_values([self.loop]))
        if not (passes_polls_on or orders_memory) or self.is_counted():
            return False
        spaces = (*_SHARED_SPACES, Space.PRIVATE) if passes_polls_on else _SHARED_SPACES
        loads = [instr for instr in behind if instr.op is ops.LOAD and instr.attr.space in spaces]
        # A load whose address moves on with each trip waits for nothing.
        return any(not self.inductions.factors(load.args[0]) for load in loads)

    def is_counted(self) -> bool:
        """Returns whether the whole test is a comparison of an induction variable with a bound."""
        test = negated(self.loop.selector) or self.loop.selector
        return isinstance(test, Instr) and test.op in _COMPARISONS and any(map(self.inductions.factors, test.args))
