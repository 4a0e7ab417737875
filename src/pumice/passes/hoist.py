"""Moves pure instructions out of the loops that do not change their operands."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.nodes import Instr, Region, Value
from pumice.passes.algebra import match


def hoist(region: Region) -> None:
    _visit(region, [], {})


def hoist_from(region: Region, before: list[Instr]) -> None:
    """As if the region were the body of a loop that is about to follow `before`."""
    _visit(region, [before], {})


def _visit(region: Region, preheaders: list[list[Instr]], depths: dict[Value, int], floor: int = 0) -> None:
    """`preheaders` holds, for each enclosing loop, the list that it is about to join."""
    depth = len(preheaders)
    depths.update(dict.fromkeys(region.params, depth))
    old, region.body = region.body, []
    for instr in old:
        if instr.op.pure:
            depths[instr] = needed = max([floor, *(depths.get(arg, 0) for arg in instr.args)])
            (preheaders[needed] if needed < depth else region.body).append(instr)
            continue
        if instr.op is ops.LOOP:
            _visit(instr.regions[0], [*preheaders, region.body], depths, floor)
        else:
            for index, arm in enumerate(instr.regions):
                rare = index == 1 and match(instr.args[0], ops.EXPECT)
                _visit(arm, preheaders, depths, depth if rare else floor)
        depths.update(dict.fromkeys(instr.outputs, depth))
        region.body.append(instr)
