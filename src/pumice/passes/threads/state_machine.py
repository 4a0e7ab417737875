"""Schedules the threads of a block that suspend at different points.

The stretch of the kernel that needs it runs in rounds. In each, every thread that can goes on to its next
pause, barrier or warp operation. Between rounds, with the whole block together, the scheduler completes
each warp operation whose members have all arrived, and opens the barrier once nothing else can move.
Where warps only ever stop whole, their operations wait for nobody and run in place.
Kernels in which `suspensions` finds nothing are left alone.
"""

from __future__ import annotations

from collections.abc import Container
from enum import IntEnum

from pumice.ir import ops
from pumice.ir.attributes import Fault, Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import containing
from pumice.ir.forms import Form
from pumice.ir.matching import barrier_holders
from pumice.ir.nodes import FALSE, TRUE, Instr, Region, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Rewriter
from pumice.ir.terms import Term, query, terms
from pumice.ir.types import I32
from pumice.library.warps import match_any
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.control.resumable import Resumable
from pumice.passes.control.switches import lower_switches
from pumice.passes.optimize.hoist_invariants import hoist_from
from pumice.passes.optimize.promote_variables import promote
from pumice.passes.threads.suspensions import unmatched_barriers, unmatched_meetings
from pumice.passes.threads.waits import insert_pauses


class _State(IntEnum):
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
_STOPS = _STATES.keys() - ops.SYNCING_WARP_OPS


@compiler_pass(takes=Form.KERNEL | Form.PLACED, after=[lower_switches, insert_pauses])
def schedule_threads(program: Program) -> None:
    region = program.region
    if not any(instr.op in _STATES for instr in region.walk()):
        return
    uniformity = Uniformity(region)
    unmatched = unmatched_barriers(region, uniformity)
    troubled = unmatched_meetings(region, uniformity)
    needy = containing(region, lambda instr: instr.op is ops.PAUSE or instr in troubled or instr in unmatched)
    if needy:
        stopping = containing(region, lambda instr: instr.op in _STOPS)
        parting = troubled | {i for i in stopping if i.regions and uniformity.control(i) > Level.WARP}
        _Planner(region, uniformity, needy, containing(region, unmatched.__contains__), parting).cover(region)
        promote(region)


class _Planner:
    """Picks the stretches. One runs from a construct in need to the next barrier that all threads share."""

    def __init__(
        self, region: Region, uniformity: Uniformity, needy: set[Instr], endless: set[Instr], parting: set[Instr]
    ) -> None:
        self.uniformity = uniformity
        self.needy = needy
        self.endless = endless  # after these, no barrier is known to be shared
        self.parting = parting  # in these, some lanes of a warp may wait while others go on
        self.holding = barrier_holders(region)

    def is_closed(self, instr: Instr) -> bool:
        """Whether a construct's stretches can all end inside it."""
        if instr in self.endless or instr not in self.holding or self.uniformity.control(instr) > Level.BLOCK:
            return False
        return all(end < len(arm.body) for arm in instr.regions for _, end in self.stretches(arm))

    def stretches(self, region: Region) -> list[tuple[int, int]]:
        found, start, endless = [], None, False
        for index, instr in enumerate(region.body):
            endless |= instr in self.endless
            if start is None and instr in self.needy and not self.is_closed(instr):
                start = index
            elif start is not None and instr.op in ops.BARRIERS and not endless:
                found.append((start, index))
                start = None
        return found if start is None else [*found, (start, len(region.body))]

    def cover(self, region: Region) -> None:
        for start, end in reversed(self.stretches(region)):
            self.replace(region, start, end)
        for instr in region.body:
            if instr in self.needy:
                for nested in instr.regions:
                    self.cover(nested)

    def replace(self, region: Region, start: int, end: int) -> None:
        stretch, rest = Region(), Region(yields=region.yields)
        stretch.body, rest.body = region.body[start:end], region.body[end:]
        del region.body[start:]
        hoist_from(stretch, region.body)  # what stays outside needs no saving, and stays uniform
        stretch.yields = [value for instr in stretch.body for value in instr.outputs]
        points = _STOPS if self.parting.isdisjoint(stretch.walk()) else _STATES
        outputs = _Machine(Builder(region), stretch, points).run()
        renamer = Rewriter()
        renamer.replaced.update(zip(stretch.yields, outputs, strict=True))
        renamer.run(rest)
        region.body += rest.body
        region.yields = rest.yields


class _Machine(Resumable):
    def __init__(self, builder: Builder, stretch: Region, points: Container[ops.Op]) -> None:
        super().__init__(builder, lambda instr: instr.op in points)
        self.stretch = stretch
        self.prepare(stretch)
        self.kinds = {instr.op for instr in self.numbers}
        self.state, self.members, self.data, self.lane, self.answer = (
            Variable(name, I32) for name in ("state", "members", "data", "lane", "answer")
        )

    def run(self) -> list[Value]:
        builder = self.builder
        builder.set(self.running, TRUE)
        builder.set(self.seeking, FALSE)
        for variable in (self.state, self.members, self.data, self.lane, self.answer, self.point):
            builder.set(variable, const(I32, 0))
        builder.loop([], self.round)
        return self.read(self.stretch.yields)

    def leave(self, point: Instr, args: list[Value]) -> None:
        builder, operands = self.builder, terms(self.builder, args)

        def wait() -> None:
            self.stop(point)
            builder.set(self.state, const(I32, _STATES[point.op]))
            if point.op in ops.SYNCING_WARP_OPS:
                builder.set(self.members, operands.pop().value)
            builder.set(self.data, operands[0].resize(I32).value if operands else const(I32, 0))
            if point.op is ops.SHUFFLE:
                builder.set(self.lane, args[1])

        def go_on() -> None:
            result = builder.like(point, *args)
            self.assign(point.outputs, [result][: len(point.outputs)])

        if point.op in ops.SYNCING_WARP_OPS:
            builder.if_((operands[-1] & ~query(builder, ops.ACTIVE_LANES)).eq(0).value, go_on, wait)
        else:
            wait()

    def resume(self, point: Instr) -> None:
        self.assign(point.outputs, [self.builder.get(self.answer)][: len(point.outputs)])

    def round(self) -> list[Value]:
        builder = self.builder
        ran = self.get(self.running) | self.get(self.seeking)
        self.build(self.stretch)
        with builder.when(builder.get(self.running)):
            builder.set(self.state, const(I32, _State.DONE))
        builder.set(self.running, FALSE)
        state = self.get(self.state)
        goes = state.eq(_State.READY)
        if self.kinds & ops.SYNCING_WARP_OPS:
            goes |= self.complete_meetings(state)
        moving = goes.apply(ops.BARRIER_COUNT).ne(0)
        if self.kinds & ops.SYNCING_WARP_OPS:
            with builder.when((~moving & (state > _State.BARRIER)).value):
                builder.emit(ops.FAULT, attr=Fault.DEADLOCK)
        is_stuck = Term(builder, FALSE)
        if any(point.op is ops.PAUSE and point.args[0] is not FALSE for point in self.numbers):
            is_idle = state.eq(_State.READY) & self.get(self.data).ne(0)
            is_stuck = moving & ((ran | goes) & ~is_idle).apply(ops.BARRIER_COUNT).eq(0)
            with builder.when(is_stuck.value):
                builder.emit(ops.FAULT, attr=Fault.ENDLESS_WAIT)
        if self.kinds & ops.BARRIERS:
            waits = state.eq(_State.BARRIER)
            opens = ~moving & waits
            if ops.BARRIER_COUNT in self.kinds:
                count = (waits & self.get(self.data).ne(0)).apply(ops.BARRIER_COUNT)
                builder.set(self.answer, opens.select(count, self.get(self.answer)).value)
            goes, moving = goes | opens, moving | waits.apply(ops.BARRIER_COUNT).ne(0)
        builder.set(self.seeking, goes.value)
        return [(moving & ~is_stuck).value]

    def complete_meetings(self, state: Term) -> Term:
        """Carry out the warp operations that are ready, and return whether this thread's was one."""
        everyone, members, data = (query(self.builder, ops.ACTIVE_LANES), self.get(self.members), self.get(self.data))
        peers = match_any(members, everyone) & match_any(state, everyone)
        live = state.ne(_State.DONE).apply(ops.BALLOT, everyone)
        votes = data.ne(0).apply(ops.BALLOT, everyone) & peers
        shuffled = data.apply(ops.SHUFFLE, self.get(self.lane), everyone)
        self.builder.set(self.answer, state.eq(_State.BALLOT).select(votes, shuffled).value)
        return (state > _State.BARRIER) & (members & live & ~peers).eq(0)
