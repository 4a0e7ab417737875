"""Finds how widely each value is shared among the threads that compute it together.

A value that the whole block or a whole warp shares can stay a scalar, and a branch on it needs no mask.

    %b: i32 = block_id[0]                    BLOCK
    %w: i32 = warp_id                        WARP
    %t: i32 = thread_id[0]                   LANE
    %last: i32 = loop i32 0 (%i: i32) {      %i is BLOCK: the threads that are still in the loop agree on it.
      %next: i32 = add %i, i32 1
      %more: bool = ult %next, %t
      yield %more, %next, %next
    }                                        %last is LANE: the threads left in different trips.

A load from an address that threads share is taken to give them one value, since they read it at one moment. Where
they may not, as under a lock, the caller names the load in `out_of_step`.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from enum import IntEnum

from pumice.ir import ops
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import Instr, Region, Undef, Value
from pumice.ir.types import Space


class Level(IntEnum):
    """The largest group of threads in which a value is the same. A higher level is less uniform."""

    BLOCK = 0
    WARP = 1
    ROW = 2
    LANE = 3


# The levels of these operations do not depend on their operands.
_FIXED_LEVELS = {
    **dict.fromkeys([ops.BARRIER_COUNT, ops.BLOCK_SUM], Level.BLOCK),
    **dict.fromkeys([ops.WARP_ID, ops.ACTIVE_LANES], Level.WARP),
    ops.LANE_ROW: Level.ROW,
    **dict.fromkeys([ops.THREAD_ID, ops.LANE_ID, ops.LANE_COLUMN, ops.ATOMIC, ops.CAS], Level.LANE),
    **dict.fromkeys([ops.LOAD_ROW, ops.LOAD_PATTERN, ops.LOAD_INDEXED, ops.GATHER, ops.EACH_LANE], Level.LANE),
    **dict.fromkeys([ops.LOAD_CLUSTERS, ops.IN_CLUSTER], Level.LANE),
    **dict.fromkeys([ops.ROUTINE, ops.ROUTINE_LANES, ops.TRANSPOSE_TILE], Level.LANE),
}
# The level of these is the highest among their operands.
_FOLLOWING_OPERANDS = frozenset(op for op in ops.OPS.values() if op.evaluate and op not in _FIXED_LEVELS) | {ops.SELECT}
# Python takes as long to fetch an enum's member as to call a function.
_BLOCK = Level.BLOCK
# In these spaces, one address may name different memory in each thread.
_PER_THREAD_SPACES = (Space.PRIVATE, Space.FRAME, Space.GENERIC)


class Uniformity:
    """`uniformity[value]` is a value's level. Levels start at BLOCK, and rise until every loop is stable."""

    def __init__(self, region: Region, rows: int = 1, out_of_step: Container[Instr] = ()) -> None:
        """`rows` is the number of rows in a warp."""
        self.levels: dict[Value, Level] = {}
        self.row_level = Level.ROW if rows > 1 else Level.WARP
        self.out_of_step = out_of_step
        self.visit(region, Level.BLOCK)

    def __getitem__(self, value: Value) -> Level:
        return self.levels.get(value, _BLOCK)

    def control(self, construct: Instr) -> Level:
        """Returns the level of the value that steers a construct."""
        return self.levels.get(construct.selector, _BLOCK)

    def widest(self, values: Sequence[Value]) -> Level:
        """Returns the highest level among some values."""
        level = _BLOCK
        levels = self.levels
        for value in values:
            if value in levels and levels[value] > level:
                level = levels[value]
        return level

    def visit(self, region: Region, floor: Level) -> None:
        """`floor` is the lowest level of a load here: WARP where only some of the block's threads come."""
        levels = self.levels
        for instr in region.body:
            if instr.op in _FOLLOWING_OPERANDS:
                # Most instructions are plain arithmetic, so this repeats `widest` in order to save two calls.
                level = _BLOCK
                for value in instr.args:
                    if value in levels and levels[value] > level:
                        level = levels[value]
                levels[instr] = level
            elif instr.op is ops.LOOP:
                self.visit_loop(instr, floor)
            elif instr.regions:
                self.visit_branch(instr, floor)
            elif instr.results:
                # Only the operations on matrices have several results by now.
                self.levels.update(dict.fromkeys(instr.results, Level.LANE))
            else:
                self.levels[instr] = self.compute(instr, floor)

    def compute(self, instr: Instr, floor: Level) -> Level:
        op = instr.op
        if op in _FIXED_LEVELS:
            return _FIXED_LEVELS[op]
        level = self.widest(instr.args)
        if op is ops.LOAD:
            if instr.attr.volatile or instr.attr.space in _PER_THREAD_SPACES or instr in self.out_of_step:
                return Level.LANE
            return max(level, floor)
        if op is ops.ANY_LANE:
            return min(level, Level.WARP)
        if op is ops.ROW_FIRST:
            return min(level, self.row_level)
        if op in (ops.BALLOT, ops.SHUFFLE):
            # The second operand decides: it is a ballot's members, and a shuffle's source lane.
            return Level.WARP if self[instr.args[1]] <= Level.WARP else Level.LANE
        return level

    def visit_branch(self, branch: Instr, floor: Level) -> None:
        control = self.control(branch)
        inner_floor = max(floor, min(control, Level.WARP))
        for arm in branch.regions:
            if arm.body:
                self.visit(arm, inner_floor)
        for index, result in enumerate(branch.results):
            choices = [arm.yields[index] for arm in branch.regions if not isinstance(arm.yields[index], Undef)]
            paths_differ = len(choices) > 1 or is_per_lane(branch)
            self.levels[result] = self.merged(choices, control, paths_differ)

    def visit_loop(self, loop: Instr, floor: Level) -> None:
        (body,) = loop.regions
        for param, start in zip(body.params, loop.args, strict=True):
            self.levels[param] = max(self[param], self[start])
        has_changed = True
        while has_changed:
            control = self.control(loop)
            self.visit(body, max(floor, min(control, Level.WARP)))
            has_changed = min(self.control(loop), Level.WARP) > max(floor, control)
            for param, following in zip(body.params, body.nexts, strict=True):
                if self[following] > self[param]:
                    self.levels[param] = self[following]
                    has_changed = True
        for result, last in zip(loop.results, body.exits, strict=True):
            self.levels[result] = self.merged([last], self.control(loop), paths_differ=True)

    def merged(self, choices: list[Value], control: Level, paths_differ: bool) -> Level:
        """Returns the level of a construct's result. `paths_differ` says that each path brings a value of its own."""
        if paths_differ and control > Level.WARP:
            return Level.LANE
        return max(self.widest(choices), min(control, Level.WARP))
