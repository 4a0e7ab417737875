"""Finds the places where a thread may wait for another of its block in a way that lockstep cannot serve."""

from __future__ import annotations

from functools import partial

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import FALSE, TRUE, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.rewrite import holders, sources
from pumice.ir.types import BOOL, Space
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.optimize.algebra import match
from pumice.passes.threads.barriers import barrier_holders


def _polls(instr: Instr) -> bool:
    return instr.op in (ops.ATOMIC, ops.CAS) or (instr.op is ops.LOAD and instr.attr.volatile)


def insert_pauses(region: Region) -> None:
    """Make each loop that waits for a change in memory pause before it tries again."""
    loops = [i for i in region.walk() if i.op is ops.LOOP and any(map(_polls, i.walk()))]
    flows = sources(region) if loops else {}
    for loop in loops:
        if _waits(loop, flows):
            (body,) = loop.regions
            is_idle: Value = FALSE
            if not body.params and all(map(_only_looks, body.walk())):
                is_idle = Value(BOOL)
                body.params, loop.args, body.yields[1:1] = [is_idle], [FALSE], [TRUE]
            builder = Builder(body)
            builder.location = loop.location
            with builder.when(body.yields[0]):
                builder.emit(ops.PAUSE, is_idle)


def _only_looks(instr: Instr) -> bool:
    """At what only the block's own threads can change."""
    is_local = instr.op is ops.LOAD and instr.attr.space in (Space.SHARED, Space.PRIVATE, Space.PARAM)
    return instr.op.pure or instr.op in (ops.IF, ops.FENCE, ops.VERIFY) or is_local


def _waits(loop: Instr, flows: dict[Value, list[Value]]) -> bool:
    """Whether the loop's end depends on polled memory, in a way that this thread cannot bring about.

    A retry loop around compare-and-swap expects what it has just read, so it succeeds when left alone.
    """
    (body,) = loop.regions
    if any(instr.op in ops.BARRIERS for instr in body.body):
        return False  # the others run at the barrier
    steering = {
        result: [instr.regions[0].yields[0] if instr.op is ops.LOOP else instr.args[0]]
        for instr in body.walk()
        if instr.regions
        for result in instr.results
    }
    inside: set[Value] = {*steering, *body.walk()}
    inside.update(param for instr in loop.walk() for nested in instr.regions for param in nested.params)

    def polls_behind(value: Value) -> list[Instr]:
        found, pending, seen = [], [value], set()
        while pending:
            value = pending.pop()
            if value not in inside or value in seen:
                continue
            seen.add(value)
            if not isinstance(value, Instr):
                pending += [*flows[value], *steering.get(value, ())]
            elif _polls(value):
                found.append(value)
            else:
                pending += value.args
        return found

    polls = polls_behind(body.yields[0])
    return bool(polls) and not any(poll.op is ops.CAS and polls_behind(poll.args[1]) for poll in polls)


def unmatched_barriers(region: Region, uniformity: Uniformity) -> set[Instr]:
    """The constructs in which some threads may skip a barrier, and then meet a different one."""
    return _Unmatched(region, uniformity, Level.BLOCK, barrier_holders(region)).found


def unmatched_meetings(region: Region, uniformity: Uniformity) -> set[Instr]:
    """Likewise for lanes and a warp operation: any two of one kind can match. `activemask` names no absentee."""

    def may_wait(instr: Instr, op: Op) -> bool:
        return instr.op is op and match(instr.args[-1], ops.ACTIVE_LANES) is None

    groups = [holders(region, partial(may_wait, op=op)) for op in ops.MEETINGS]
    return set().union(*(_Unmatched(region, uniformity, Level.WARP, group).found for group in groups))


class _Unmatched:
    def __init__(self, region: Region, uniformity: Uniformity, group: Level, holding: set[Instr]) -> None:
        self.uniformity = uniformity
        self.group = group
        self.holding = holding
        self.found: set[Instr] = set()
        self.search(region, followed=False)

    def search(self, region: Region, followed: bool) -> None:
        for instr in reversed(region.body):
            if instr not in self.holding:
                followed &= instr.op not in ops.BARRIERS  # lanes that wait there meet nobody beyond
                continue
            arms = [arm for arm in instr.regions if self.last_in(arm)]
            if arms and self.uniformity.control(instr) > self.group and (followed or len(arms) > 1):
                self.found.add(instr)
            for arm in arms:
                comes_again = instr.op is ops.LOOP and not self.skipping_clears(arm, arm.yields[0])
                self.search(arm, followed or comes_again)
            followed = True

    def last_in(self, region: Region) -> Instr | None:
        return next((instr for instr in reversed(region.body) if instr in self.holding), None)

    def skipping_clears(self, region: Region, flag: Value) -> bool:
        """Whether a flag is false in the threads that skip the region's last meeting place."""
        last = self.last_in(region)
        if last is None or flag is FALSE:
            return flag is FALSE
        if last.op is not ops.IF or flag not in last.results:
            return not last.regions
        index = last.results.index(flag)
        return all(self.skipping_clears(arm, arm.yields[index]) for arm in last.regions)
