"""Decides which of a launch's arrays must be watched for races. See `passes.checks.aliasing`."""

from __future__ import annotations

from collections import Counter
from math import gcd, prod

from pumice.ir.launch_plan import Formula, LaunchPlan, Placement
from pumice.ir.signature import Size3
from pumice.ir.slates import argument_bit
from pumice.runtime.cpu.checked_memory import CheckedArena
from pumice.runtime.launch_values import argument_at


def watched_pointers(plan: LaunchPlan, grid: Size3, arguments: bytes | bytearray, arena: CheckedArena) -> int:
    """Returns the launch value WATCHED."""
    allocations = {offset: arena.start_near(argument_at(arguments, offset)) for offset in plan.pointers}
    written = {allocations[offset] for offset in plan.written_pointers} - {None}
    pointers_into = Counter(allocations.values())
    with_own_places = {each.pointer for each in plan.placements if _gives_own_places(each, grid, arguments)}
    bits = 0
    for offset, allocation in allocations.items():
        if allocation in written and (pointers_into[allocation] > 1 or offset not in with_own_places):
            bits |= argument_bit(offset)
    return bits


def _gives_own_places(placement: Placement, grid: Size3, arguments: bytes | bytearray) -> bool:
    """No two threads meet if each index steps over all that the indices with smaller strides can reach."""

    def value_of(formula: Formula) -> int:
        return sum(
            factor * prod(argument_at(arguments, place, size) if size else grid[place] for place, size in inputs)
            for factor, inputs in formula
        )

    pairs = zip(placement.strides, placement.extents, strict=True)
    indices = [(abs(value_of(stride)), value_of(extent)) for stride, extent in pairs]
    # Steps move an address by a whole number of periods. Without steps, the period is 0.
    period = gcd(*map(value_of, placement.steps))
    starts = list(map(value_of, placement.starts))
    offsets = [start - min(starts) for start in starts]
    if period:
        offsets = [offset % period for offset in offsets]
    # The starts lie on a lattice, and so count as one more index.
    if spacing := gcd(*offsets):
        indices.append((spacing, max(offsets) // spacing + 1))
    reach = placement.size
    for stride, extent in sorted(indices):
        if extent > 1 and stride < reach:
            return False
        reach += stride * (extent - 1)
    return not period or reach <= period
