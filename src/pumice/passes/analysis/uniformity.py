"""How widely each value is shared among the threads that compute it together."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from pumice.ir import ops
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import Instr, Region, Undef, Value
from pumice.ir.types import Space


class Level(IntEnum):
    BLOCK = 0
    WARP = 1
    ROW = 2
    LANE = 3


_FIXED = {
    **dict.fromkeys([ops.BARRIER_COUNT, ops.BLOCK_SUM], Level.BLOCK),
    **dict.fromkeys([ops.WARP_ID, ops.ACTIVE_LANES], Level.WARP),
    ops.LANE_ROW: Level.ROW,
    **dict.fromkeys([ops.THREAD_ID, ops.LANE_ID, ops.LANE_COLUMN, ops.ATOMIC, ops.CAS], Level.LANE),
    **dict.fromkeys([ops.LOAD_ROW, ops.LOAD_PATTERN, ops.LOAD_INDEXED, ops.GATHER, ops.EACH_LANE], Level.LANE),
}


class Uniformity:
    def __init__(self, region: Region, rows: int = 1) -> None:
        """`rows` is the number of rows in a warp."""
        self.levels: dict[Value, Level] = {}
        self.row_level = Level.ROW if rows > 1 else Level.WARP
        self.changed = True
        while self.changed:
            self.changed = False
            self.visit(region, Level.BLOCK)

    def __getitem__(self, value: Value) -> Level:
        return self.levels.get(value, Level.BLOCK)

    def control(self, construct: Instr) -> Level:
        """The level of what steers a construct."""
        return self[construct.regions[0].yields[0] if construct.op is ops.LOOP else construct.args[0]]

    def widest(self, values: Sequence[Value]) -> Level:
        level, levels = Level.BLOCK, self.levels
        for value in values:
            if value in levels and levels[value] > level:
                level = levels[value]
        return level

    def visit(self, region: Region, floor: Level) -> None:
        """`floor` is WARP where only some of the block's threads get here."""
        for instr in region.body:
            if instr.op is ops.LOOP:
                self.loop(instr, floor)
            elif instr.regions:
                self.branch(instr, floor)
            else:
                self.levels[instr] = self.compute(instr, floor)

    def compute(self, instr: Instr, floor: Level) -> Level:
        op = instr.op
        if op in _FIXED:
            return _FIXED[op]
        level = self.widest(instr.args)
        if op is ops.LOAD:
            own = instr.attr.volatile or instr.attr.space in (Space.PRIVATE, Space.FRAME, Space.GENERIC)
            return Level.LANE if own else max(level, floor)
        if op is ops.ANY_LANE:
            return min(level, Level.WARP)
        if op is ops.ROW_FIRST:
            return min(level, self.row_level)
        if op in (ops.BALLOT, ops.SHUFFLE):  # the members, or the source lane, decide
            return Level.WARP if self[instr.args[1]] <= Level.WARP else Level.LANE
        return level

    def branch(self, instr: Instr, floor: Level) -> None:
        control = self.control(instr)
        for arm in instr.regions:
            self.visit(arm, max(floor, min(control, Level.WARP)))
        for index, result in enumerate(instr.results):
            choices = [arm.yields[index] for arm in instr.regions if not isinstance(arm.yields[index], Undef)]
            self.levels[result] = self.merged(choices, control, mixed=len(choices) > 1 or is_per_lane(instr))

    def loop(self, instr: Instr, floor: Level) -> None:
        (body,), control = instr.regions, self.control(instr)
        for param, start in zip(body.params, instr.args, strict=True):
            self.levels[param] = max(self[param], self[start])
        self.visit(body, max(floor, min(control, Level.WARP)))
        self.changed |= self.control(instr) > control
        for param, following in zip(body.params, body.nexts, strict=True):
            if self[following] > self[param]:
                self.levels[param], self.changed = self[following], True
        for result, value in zip(instr.results, body.exits, strict=True):
            self.levels[result] = self.merged([value], self.control(instr), mixed=True)

    def merged(self, choices: list[Value], control: Level, mixed: bool) -> Level:
        """`mixed` says that threads which went different ways bring different values."""
        if mixed and control > Level.WARP:
            return Level.LANE
        return max(self.widest(choices), min(control, Level.WARP))
