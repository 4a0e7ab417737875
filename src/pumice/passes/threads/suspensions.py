"""Finds the places where threads suspend at different points, which lockstep cannot serve.

There are three kinds: a `pause`, a barrier that some threads skip on their way to another, and likewise a warp
operation. Threads that merely exit before a barrier or a warp operation suspend nowhere.

    if %c { barrier } { }          These barriers are unmatched: the threads that skip the first one
    barrier                        wait at the second, and must meet the others there.

    if %c { barrier } { }          This one is matched, if no barrier follows.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.dataflow import containing
from pumice.ir.matching import barrier_holders, is_op
from pumice.ir.nodes import FALSE, Instr, Region, Value, walk
from pumice.ir.types import Space
from pumice.passes.analysis.uniformity import Level, Uniformity


class Suspensions(NamedTuple):
    # The constructs in which some threads may skip a barrier, or some lanes a warp operation, and then meet another.
    unmatched_barriers: set[Instr]
    unmatched_warp_ops: set[Instr]
    # Those, the pauses, and all the constructs around either.
    suspending: set[Instr]
    # This takes account of the loads that the suspended threads make at different times.
    uniformity: Uniformity


def find_suspensions(region: Region) -> Suspensions:
    """Threads that resume at different times load different values, which makes more branches divergent in turn."""
    pauses = {instr for instr in region.walk() if instr.op is ops.PAUSE}
    out_of_step = _Drift(region, pauses, barriers_are_shared=True).loads if pauses else set()
    while True:
        uniformity = Uniformity(region, out_of_step=out_of_step)
        barriers = _Unmatched(region, uniformity, Level.BLOCK, barrier_holders(region)).found
        warp_ops = set(_unmatched_warp_ops(region, uniformity))
        points = pauses | barriers | warp_ops
        if not points:
            return Suspensions(set(), set(), set(), uniformity)
        loads = _Drift(region, points, barriers_are_shared=not barriers).loads
        if loads <= out_of_step:
            return Suspensions(barriers, warp_ops, containing(region, points.__contains__), uniformity)
        out_of_step = out_of_step | loads


class _Drift:
    """`loads` has those that follow a suspension point, before a barrier has brought the threads together again."""

    def __init__(self, region: Region, points: set[Instr], barriers_are_shared: bool) -> None:
        self.points = points
        self.barriers_are_shared = barriers_are_shared
        self.loads: set[Instr] = set()
        self.visit(region, are_apart=False)

    def visit(self, region: Region, are_apart: bool) -> bool:
        """Returns whether the threads may be apart at the region's end."""
        for instr in region.body:
            are_apart |= instr in self.points
            if instr.op in ops.BARRIERS and self.barriers_are_shared:
                are_apart = False
            elif instr.op is ops.LOOP:
                (body,) = instr.regions
                after_first_trip = self.visit(body, are_apart)
                are_apart = self.visit(body, True) if after_first_trip and not are_apart else after_first_trip
            elif instr.regions:
                outcomes = [self.visit(arm, are_apart) for arm in instr.regions]
                are_apart = any(outcomes)
            elif are_apart and instr.op is ops.LOAD and instr.attr.space in (Space.GLOBAL, Space.SHARED):
                self.loads.add(instr)
        return are_apart


def _unmatched_warp_ops(region: Region, uniformity: Uniformity) -> Iterator[Instr]:
    """Any two warp operations of one kind can match. One whose members are the active lanes waits for nobody."""
    instrs = walk(region.body)
    for op in ops.SYNCING_WARP_OPS:
        waiting = {instr for instr in instrs if instr.op is op and not is_op(instr.args[-1], ops.ACTIVE_LANES)}
        if waiting:
            yield from _Unmatched(region, uniformity, Level.WARP, containing(region, waiting.__contains__)).found


class _Unmatched:
    """`found` has the divergent constructs that hold one of the sync points, where another may run instead or later.

    `holding` has the sync points of one kind, and the constructs around them. `group` is those who meet at one.
    """

    def __init__(self, region: Region, uniformity: Uniformity, group: Level, holding: set[Instr]) -> None:
        self.uniformity = uniformity
        self.group = group
        self.holding = holding
        self.found: set[Instr] = set()
        self.search(region, is_followed=False)

    def search(self, region: Region, is_followed: bool) -> None:
        """`is_followed` says that a thread may meet another sync point after the region."""
        for instr in reversed(region.body):
            if instr not in self.holding:
                if instr.op in ops.BARRIERS:
                    # Lanes that wait at a barrier meet nobody beyond it.
                    is_followed = False
                continue
            arms = [arm for arm in instr.regions if self.last_in(arm)]
            if arms and self.uniformity.control(instr) > self.group and (is_followed or len(arms) > 1):
                self.found.add(instr)
            for arm in arms:
                comes_again = instr.op is ops.LOOP and not self.is_false_when_skipped(arm, instr.selector)
                self.search(arm, is_followed or comes_again)
            is_followed = True

    def last_in(self, region: Region) -> Instr | None:
        return next((instr for instr in reversed(region.body) if instr in self.holding), None)

    def is_false_when_skipped(self, region: Region, flag: Value) -> bool:
        """Returns whether a flag is false in the threads that skip the region's last sync point."""
        last = self.last_in(region)
        if last is None or flag is FALSE:
            return flag is FALSE
        if last.op is not ops.IF or flag not in last.results:
            return not last.regions
        index = last.results.index(flag)
        return all(self.is_false_when_skipped(arm, arm.yields[index]) for arm in last.regions)
