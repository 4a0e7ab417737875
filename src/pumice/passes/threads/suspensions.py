"""Finds the places where a thread may wait for another of its block in a way that lockstep cannot serve."""

from __future__ import annotations

from functools import partial

from pumice.ir import ops
from pumice.ir.dataflow import containing
from pumice.ir.matching import barrier_holders, match
from pumice.ir.nodes import FALSE, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.passes.analysis.uniformity import Level, Uniformity


def unmatched_barriers(region: Region, uniformity: Uniformity) -> set[Instr]:
    """The constructs in which some threads may skip a barrier, and then meet a different one."""
    return _Unmatched(region, uniformity, Level.BLOCK, barrier_holders(region)).found


def unmatched_meetings(region: Region, uniformity: Uniformity) -> set[Instr]:
    """Likewise for lanes and a warp operation: any two of one kind can match. `activemask` names no absentee."""

    def may_wait(instr: Instr, op: Op) -> bool:
        return instr.op is op and match(instr.args[-1], ops.ACTIVE_LANES) is None

    groups = [containing(region, partial(may_wait, op=op)) for op in ops.SYNCING_WARP_OPS]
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
