"""The loop that runs a stretch of `state_machine` in rounds.

In each round, every thread that can goes on to its next pause, barrier or warp operation, and notes there what it
waits for. Between rounds, with the whole block together, the scheduler completes each warp operation whose members
have all arrived, and opens the barrier once nothing else can move.
"""

from __future__ import annotations

from collections.abc import Container
from enum import IntEnum

from pumice.ir import ops
from pumice.ir.attributes import Fault, Variable
from pumice.ir.builder import Builder
from pumice.ir.nodes import FALSE, TRUE, Instr, Region, Value, const
from pumice.ir.terms import Term, query
from pumice.ir.types import I32
from pumice.library.warps import match_any
from pumice.passes.control.resumable import Resumable


class _State(IntEnum):
    """What a thread waits for between rounds. The states above BARRIER are those of warp operations."""

    DONE = 0
    READY = 1
    BARRIER = 2
    WARP_SYNC = 3
    BALLOT = 4
    SHUFFLE = 5


_STATES = {
    ops.PAUSE: _State.READY,
    ops.BARRIER: _State.BARRIER,
    ops.BARRIER_COUNT: _State.BARRIER,
    ops.WARP_SYNC: _State.WARP_SYNC,
    ops.BALLOT: _State.BALLOT,
    ops.SHUFFLE: _State.SHUFFLE,
}
ALL_POINTS = frozenset(_STATES)
BLOCK_POINTS = ALL_POINTS - ops.SYNCING_WARP_OPS


def _in_any_thread(condition: Term) -> Term:
    return condition.apply(ops.BARRIER_COUNT).ne(0)


class Scheduler(Resumable):
    def __init__(self, builder: Builder, stretch: Region, points: Container[ops.Op]) -> None:
        super().__init__(builder, lambda instr: instr.op in points)
        self.stretch = stretch
        self.prepare(stretch)
        self.kinds = {instr.op for instr in self.numbers}
        self.state = Variable("state", I32)
        # The operands of the operation at which a thread waits, and the result that the scheduler gives it.
        self.members = Variable("members", I32)
        self.operand = Variable("operand", I32)
        self.source_lane = Variable("source_lane", I32)
        self.answer = Variable("answer", I32)

    def run(self) -> list[Value]:
        """Builds the machine, and returns the values that stand for the stretch's yields."""
        builder = self.builder
        builder.set(self.running, TRUE)
        builder.set(self.seeking, FALSE)
        for variable in (self.state, self.members, self.operand, self.source_lane, self.answer, self.point):
            builder.set(variable, const(I32, 0))
        builder.loop([], self.round)
        return self.read(self.stretch.yields)

    def leave(self, point: Instr, args: list[Value]) -> None:
        if point.op not in ops.SYNCING_WARP_OPS:
            self.wait(point, args)
            return

        def run_in_place() -> None:
            self.give_result(point, self.builder.like(point, *args))

        absent = Term(self.builder, args[-1]) & ~query(self.builder, ops.ACTIVE_LANES)
        self.builder.if_(absent.eq(0).value, run_in_place, lambda: self.wait(point, args))

    def wait(self, point: Instr, args: list[Value]) -> None:
        builder = self.builder
        self.stop(point)
        builder.set(self.state, const(I32, _STATES[point.op]))
        if point.op in ops.SYNCING_WARP_OPS:
            *args, members = args
            builder.set(self.members, members)
        builder.set(self.operand, Term(builder, args[0]).resize(I32).value if args else const(I32, 0))
        if point.op is ops.SHUFFLE:
            builder.set(self.source_lane, args[1])

    def resume(self, point: Instr) -> None:
        self.give_result(point, self.builder.get(self.answer))

    def give_result(self, point: Instr, result: Value) -> None:
        if point.outputs:
            self.assign(point.outputs, [result])

    def round(self) -> list[Value]:
        """Builds one round, and returns whether another follows."""
        builder = self.builder
        has_run = self.get(self.running) | self.get(self.seeking)
        self.build(self.stretch)
        with builder.when(builder.get(self.running)):
            builder.set(self.state, const(I32, _State.DONE))
        builder.set(self.running, FALSE)

        state = self.get(self.state)
        has_warp_ops = not self.kinds.isdisjoint(ops.SYNCING_WARP_OPS)
        resumes = state.eq(_State.READY)
        if has_warp_ops:
            resumes |= self.complete_warp_ops(state)
        any_resumes = _in_any_thread(resumes)
        if has_warp_ops:
            with builder.when((~any_resumes & (state > _State.BARRIER)).value):
                builder.emit(ops.FAULT, attr=Fault.DEADLOCK)
        is_stuck = self.detect_endless_wait(state, any_resumes, has_run, resumes)

        goes_on = any_resumes
        if not self.kinds.isdisjoint(ops.BARRIERS):
            is_at_barrier = state.eq(_State.BARRIER)
            resumes |= self.open_barrier(is_at_barrier, any_resumes)
            goes_on |= _in_any_thread(is_at_barrier)
        builder.set(self.seeking, resumes.value)
        return [(goes_on & ~is_stuck).value]

    def complete_warp_ops(self, state: Term) -> Term:
        """Carries out the warp operations that are ready, and returns whether this thread's was one of them."""
        everyone = query(self.builder, ops.ACTIVE_LANES)
        members = self.get(self.members)
        operand = self.get(self.operand)
        # Lanes meet if they wait at the same kind of operation, with the same members.
        peers = match_any(members, everyone) & match_any(state, everyone)
        live = state.ne(_State.DONE).apply(ops.BALLOT, everyone)
        votes = operand.ne(0).apply(ops.BALLOT, everyone) & peers
        shuffled = operand.apply(ops.SHUFFLE, self.get(self.source_lane), everyone)
        self.builder.set(self.answer, state.eq(_State.BALLOT).select(votes, shuffled).value)
        return (state > _State.BARRIER) & (members & live & ~peers).eq(0)

    def detect_endless_wait(self, state: Term, any_resumes: Term, has_run: Term, resumes: Term) -> Term:
        """Fails the launch if every thread that can run has only polled in vain. Returns whether that is so."""
        if not any(point.op is ops.PAUSE and point.args[0] is not FALSE for point in self.numbers):
            return Term(self.builder, FALSE)
        is_idle = state.eq(_State.READY) & self.get(self.operand).ne(0)
        is_stuck = any_resumes & ((has_run | resumes) & ~is_idle).apply(ops.BARRIER_COUNT).eq(0)
        with self.builder.when(is_stuck.value):
            self.builder.emit(ops.FAULT, attr=Fault.ENDLESS_WAIT)
        return is_stuck

    def open_barrier(self, is_at_barrier: Term, any_resumes: Term) -> Term:
        """Returns whether this thread passes its barrier, which it does once no other thread can move."""
        passes = ~any_resumes & is_at_barrier
        if ops.BARRIER_COUNT in self.kinds:
            count = (is_at_barrier & self.get(self.operand).ne(0)).apply(ops.BARRIER_COUNT)
            self.builder.set(self.answer, passes.select(count, self.get(self.answer)).value)
        return passes
