"""Marks the work that each lane had better do by itself, since vectors would only gather and scatter.

There are two kinds. One is a loop in which each lane scans its own stretch of memory, which `per_lane_loops` arranges.
The other is a run of accesses to the fields of one record, at an address that is unrelated to the other lanes':

    %x: f32 = load[global] %record             %each: bool = each_lane
    %y_at: i64 = add %record, i64 4            %x: f32, %y: f32, %z: f32 = if %each {
    %y: f32 = load[global] %y_at        =>       ... the three loads
    %z_at: i64 = add %record, i64 8            } { ... }
    %z: f32 = load[global] %z_at

Each lane then tests its address once and visits its cache line once, where three gathers would do both three times.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.matching import commute
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.terms import Term
from pumice.passes import compiler_pass
from pumice.passes.cpu.accesses.shapes import AccessShapes
from pumice.passes.cpu.per_lane_loops import arrange_scan, is_scan

# Fewer accesses than this do not pay for passing the operands and results through the frame.
_SMALLEST_GROUP = 3
# Each member of a group takes a slot of the frame, so a longer run is cut into several groups.
_LARGEST_GROUP = 16
# Only this many groups can grow at once, which keeps the search linear in the size of the code.
_MOST_OPEN_GROUPS = 16


class _Field(NamedTuple):
    """An access in a group, with the constant term of its address. The other terms are those of all the group."""

    access: Instr
    offset: int


@compiler_pass(takes=Form.PLACED)
def separate_lanes(program: Program) -> bool:
    shapes = AccessShapes(program.region, program.target)
    instrs = program.region.walk()
    scans = {instr for instr in instrs if instr.op is ops.LOOP and is_scan(instr, shapes)}
    regions = [program.region, *(region for instr in instrs for region in instr.regions)]
    groups = [group for region in regions for group in _record_groups(region, shapes)]
    if not scans and not groups:
        return False
    _Separator(scans, groups).run(program.region)
    return True


def _record_groups(region: Region, shapes: AccessShapes) -> list[list[_Field]]:
    """Returns the runs of scattered loads, or stores, of neighbouring places that can be moved together."""
    line_bytes = shapes.target.processor.cache_line_bytes
    groups: list[list[_Field]] = []
    open_groups: dict[Hashable, list[_Field]] = {}
    for instr in region.body:
        if instr.op.pure:
            continue
        if not shapes.is_vectorizable(instr) or instr.attr.volatile:
            open_groups = {}
            continue
        form = shapes.forms[instr.args[0]]
        record = (instr.op, instr.attr, *form.terms.items(), form.constant // line_bytes)
        recent = list(open_groups.items())[-_MOST_OPEN_GROUPS:]
        open_groups = {key: group for key, group in recent if key == record or commute(instr, group[0].access)}
        if record not in open_groups or len(open_groups[record]) == _LARGEST_GROUP:
            open_groups[record] = []
            groups.append(open_groups[record])
        open_groups[record].append(_Field(instr, form.constant))
    return [group for group in groups if len(group) >= _SMALLEST_GROUP and shapes.is_scattered(group[0].access)]


class _Separator(Rewriter):
    wanted = frozenset({ops.LOOP, ops.LOAD, ops.STORE})

    def __init__(self, scans: set[Instr], groups: list[list[_Field]]) -> None:
        super().__init__()
        self.scans = scans
        self.group_of = {field.access: group for group in groups for field in group}
        self.loaded: dict[Instr, Value] = {}

    def rewrite(self, instr: Instr) -> Replacement:
        if instr in self.scans:
            return self.separate_scan(instr)
        group = self.group_of.get(instr)
        if group is None:
            return None
        # Loads move up to the first of the group. Stores move down to the last, where all their data is known.
        if instr.op is ops.STORE:
            if instr is group[-1].access:
                self.perform_per_lane(group, at=group[-1])
            return ()
        if instr is group[0].access:
            values = self.perform_per_lane(group, at=group[0])
            self.loaded.update(zip((field.access for field in group), values, strict=True))
        return self.loaded[instr]

    def separate_scan(self, loop: Instr) -> Sequence[Value]:
        # Everything in the loop will run per lane already.
        for inner in loop.walk():
            self.group_of.pop(inner, None)
            self.scans.discard(inner)
        self.run(loop.regions[0])
        return arrange_scan(self.builder, loop)

    def perform_per_lane(self, group: list[_Field], at: _Field) -> Sequence[Value]:
        """Builds all the accesses of a group from the address of one of them. Returns what they load."""
        builder = self.builder
        base = Term(builder, at.access.args[0])

        def perform() -> list[Value]:
            results = []
            for access, offset in group:
                address = base + (offset - at.offset)
                result = builder.like(access, address.value, *access.args[1:])
                if access.op is ops.LOAD:
                    results.append(result)
            return results

        return builder.for_each_lane(perform)
