"""Schedules the threads of a block that suspend at different points, by making a state machine of that code.

Kernels in which `suspensions` finds nothing are left alone. In the others, only a stretch is rebuilt: it runs from the
first construct that suspends to the next barrier that all threads share. `scheduler` has the loop that runs it.

    A                            A
    if %c { B; barrier; C }      loop {                            One round.
    else  { D; barrier; E }  =>    if running { B or D; stop }     Each thread goes on to its next point.
    F                              if resumed { C or E; F }
                                   yield any thread is left        The whole block decides together.
                                 }
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import containing
from pumice.ir.forms import Form
from pumice.ir.matching import barrier_holders
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import substitute
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level
from pumice.passes.control.switches import lower_switches
from pumice.passes.optimize.hoist_invariants import hoist_from
from pumice.passes.optimize.promote_variables import promote
from pumice.passes.threads.scheduler import ALL_POINTS, BLOCK_POINTS, Scheduler
from pumice.passes.threads.suspensions import Suspensions, find_suspensions
from pumice.passes.threads.waits import insert_pauses


@compiler_pass(takes=Form.KERNEL | Form.PLACED, after=[lower_switches, insert_pauses])
def schedule_threads(program: Program) -> bool:
    region = program.region
    if not any(instr.op in ALL_POINTS for instr in region.walk()):
        return False
    suspensions = find_suspensions(region)
    if not suspensions.suspending:
        return False
    _Stretches(region, suspensions).rebuild(region)
    promote(region)
    return True


class _Stretches:
    """Picks the stretches, as short and as deeply nested as they can be, and rebuilds each."""

    def __init__(self, region: Region, suspensions: Suspensions) -> None:
        self.uniformity = suspensions.uniformity
        self.suspending = suspensions.suspending
        self.with_barriers = barrier_holders(region)
        # After one of these, no barrier is known to be shared by all threads.
        self.with_unmatched_barriers = containing(region, suspensions.unmatched_barriers.__contains__)
        # In one of these, some lanes of a warp may wait while others go on.
        self.splitting_warps = set(suspensions.unmatched_warp_ops)
        for instr in containing(region, lambda instr: instr.op in BLOCK_POINTS):
            if instr.regions and self.uniformity.control(instr) > Level.WARP:
                self.splitting_warps.add(instr)

    def rebuild(self, region: Region) -> None:
        for stretch in reversed(self.stretches(region)):
            self.replace(region, stretch)
        for instr in region.body:
            if instr in self.suspending:
                for nested in instr.regions:
                    self.rebuild(nested)

    def stretches(self, region: Region) -> list[range]:
        """Returns the positions of each stretch in a region's body."""
        found = []
        start = None
        barriers_are_shared = True
        for index, instr in enumerate(region.body):
            if instr in self.with_unmatched_barriers:
                barriers_are_shared = False
            if start is None and instr in self.suspending and not self.is_self_contained(instr):
                start = index
            elif start is not None and instr.op in ops.BARRIERS and barriers_are_shared:
                found.append(range(start, index))
                start = None
        if start is not None:
            found.append(range(start, len(region.body)))
        return found

    def is_self_contained(self, construct: Instr) -> bool:
        """Returns whether every stretch that starts in a construct ends at a barrier in it."""
        if construct in self.with_unmatched_barriers or construct not in self.with_barriers:
            return False
        if self.uniformity.control(construct) > Level.BLOCK:
            return False
        return all(stretch.stop < len(arm.body) for arm in construct.regions for stretch in self.stretches(arm))

    def replace(self, region: Region, positions: range) -> None:
        stretch = Region()
        stretch.body = region.body[positions.start : positions.stop]
        rest = Region(yields=region.yields)
        rest.body = region.body[positions.stop :]
        del region.body[positions.start :]

        # What stays outside the machine needs no saving, and stays uniform.
        hoist_from(stretch, region.body)
        stretch.yields = [value for instr in stretch.body for value in instr.outputs]
        # Where warps only ever stop whole, their operations wait for nobody, and run in place.
        points = BLOCK_POINTS if self.splitting_warps.isdisjoint(stretch.walk()) else ALL_POINTS
        outputs = Scheduler(Builder(region), stretch, points).run()

        substitute(rest, dict(zip(stretch.yields, outputs, strict=True)))
        region.body += rest.body
        region.yields = rest.yields
