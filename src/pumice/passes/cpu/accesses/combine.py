"""Combines a thread's accesses to neighbouring places into one access to a record.

    %x: f32 = load[global] %p                        %r: vector<f32, 2> = load[global] %p
    %y: f32 = load[global] (%p + 4)          =>      %x: f32 = extract[0] %r
                                                     %y: f32 = extract[1] %r

A warp then moves each byte once and rearranges it in registers, where each of the scalar accesses would have gone over
all the records. This serves vector accesses, the fields of a struct, and Triton's layouts alike.

Each access may have a condition of its own, as at the edge of a tensor. A record is loaded if any of its fields is
wanted. It is stored whole if all of them are, and the rare thread with only some of them stores those one by one.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from itertools import pairwise, takewhile
from operator import and_, or_
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type, commute
from pumice.ir.nodes import TRUE, Instr, Region, Value, walk
from pumice.ir.program import Program
from pumice.ir.rewrite import substitute
from pumice.ir.terms import Term, terms
from pumice.ir.types import BOOL, Space, Type, Vector, vector
from pumice.passes import compiler_pass
from pumice.passes.analysis.motion import Motion
from pumice.passes.analysis.uniformity import Level
from pumice.passes.cpu.accesses.segments import WIDEST_SEGMENT_BYTES
from pumice.passes.cpu.accesses.shapes import AccessShapes
from pumice.passes.cpu.per_lane_loops import is_scan

# Each doubling of a record's length adds a permute for every register.
_MOST_FIELDS = 16
# Only this many groups can grow at once, which keeps the search linear in the size of the code.
_MOST_OPEN_GROUPS = 16


class _Field(NamedTuple):
    """`statement` is the access itself, or an `if` on `condition` that has only the access and some arithmetic."""

    statement: Instr
    position: int
    access: Instr
    condition: Value
    offset: int


@compiler_pass(takes=Form.PLACED)
def combine_accesses(program: Program) -> bool:
    root = program.region
    instrs = root.walk()
    shapes = AccessShapes(root, program.target)
    # `separate_lanes` will run these loops as scalars.
    scans = set(walk([instr for instr in instrs if instr.op is ops.LOOP and is_scan(instr, shapes)]))
    regions = [root, *(region for instr in instrs if instr not in scans for region in instr.regions)]
    combiner = _Combiner(shapes)
    plans = [(region, list(combiner.records(region))) for region in regions if len(region.body) > 1]
    plans = [(region, records) for region, records in plans if records]
    for region, records in plans:
        combiner.rebuild(region, records)
    for region in regions if plans else ():
        combiner.expose_records(region)
    if plans:
        substitute(root, combiner.replacements)
    return bool(plans)


def _lone_access(statement: Instr) -> Instr | None:
    """Returns the load or the store that is all that a statement does."""
    if statement.op is ops.IF:
        then, otherwise = statement.regions
        effects = [instr for instr in then.body if not instr.op.pure]
        if len(effects) != 1 or otherwise.body or (effects[0].op is ops.STORE and statement.results):
            return None
        (statement,) = effects
    return statement if statement.op in (ops.LOAD, ops.STORE) and not statement.attr.volatile else None


class _Combiner:
    def __init__(self, shapes: AccessShapes) -> None:
        self.shapes = shapes
        self.builder = Builder()
        self.replacements: dict[Value, Value] = {}

    # Finding records

    def groups(self, region: Region) -> list[list[_Field]]:
        """Returns the sets of like accesses whose addresses differ by constants, and that can be moved together."""
        groups: list[list[_Field]] = []
        open_groups: dict[Hashable, list[_Field]] = {}
        for position, statement in enumerate(region.body):
            if statement.op.pure:
                continue
            access = _lone_access(statement)
            if access is None:
                open_groups = {}
                continue
            form = self.shapes.forms[access.args[0]]
            key = (access.op, access.attr, accessed_type(access).size, *form.terms.items())
            recent = list(open_groups.items())[-_MOST_OPEN_GROUPS:]
            open_groups = {other: group for other, group in recent if other == key or commute(access, group[0].access)}
            if not self.is_candidate(access):
                continue
            if key not in open_groups or any(field.offset == form.constant for field in open_groups[key]):
                open_groups[key] = []
                groups.append(open_groups[key])
            condition = TRUE if statement is access else statement.selector
            open_groups[key].append(_Field(statement, position, access, condition, form.constant))
        return [group for group in groups if len(group) > 1]

    def is_candidate(self, access: Instr) -> bool:
        # Attached ranges have no margins, and so no room for the fields that a load does not want.
        spaces = (Space.SHARED,) if self.shapes.target.attached_ranges else (Space.SHARED, Space.GLOBAL)
        type = accessed_type(access)
        is_scalar = type is not BOOL and not isinstance(type, Vector)
        return access.attr.space in spaces and is_scalar and self.shapes.uniformity[access.args[0]] is Level.LANE

    def records(self, region: Region) -> Iterator[list[_Field]]:
        """Yields the fields of each record, in the order of their addresses."""
        groups = self.groups(region)
        if not groups:
            return
        motion = Motion(region)
        for group in groups:
            size = accessed_type(group[0].access).size
            longest = min(_MOST_FIELDS, self.widest_record(group[0].access) // size)
            by_offset = {field.offset: field for field in group}
            for start in sorted(by_offset):
                offsets = list(takewhile(by_offset.__contains__, range(start, start + longest * size, size)))
                if len(offsets) < 2:
                    continue
                record = [by_offset.pop(offset) for offset in offsets]
                conditions = [field.condition for field in record]
                if record[0].access.op is ops.STORE or motion.can_precede(conditions, _leader(record).position):
                    yield record

    def widest_record(self, access: Instr) -> int:
        """Returns the most bytes that a record may have, given how the lanes' addresses lie."""
        address = access.args[0]
        stride = self.shapes.affine.stride(address)
        if stride is not None:
            # Longer records would overlap those of the next lane, as in a stencil.
            return min(abs(stride), WIDEST_SEGMENT_BYTES)
        pattern = self.shapes.pattern(access, address)
        if pattern is None:
            return WIDEST_SEGMENT_BYTES
        offsets = sorted(set(pattern.variants[0]))
        if len(offsets) < self.shapes.target.lanes:
            # Where lanes share their places, a field takes only a short load and a permute.
            return 0
        return min(WIDEST_SEGMENT_BYTES, *(right - left for left, right in pairwise(offsets)))

    # Rebuilding

    def rebuild(self, region: Region, records: list[list[_Field]]) -> None:
        motion = Motion(region)
        members = {field.statement: (field, record) for record in records for field in record}
        statements = region.body
        region.body = self.builder.body = []
        loaded: dict[Instr, Value] = {}
        for statement in statements:
            if statement not in members:
                region.body.append(statement)
                continue
            field, record = members[statement]
            # The arithmetic around an access cannot trap, so it needs no condition.
            for instr in statement.regions[0].body if statement.regions else [statement]:
                self.builder.location = instr.location
                if instr is not field.access:
                    region.body.append(instr)
                elif instr.op is ops.LOAD:
                    if field is _leader(record):
                        loaded.update(self.load(record, motion))
                    self.replacements[instr] = loaded[instr]
                elif field is _leader(record):
                    self.store(record)
            if statement.regions:
                self.select_results(statement)

    def expose_records(self, region: Region) -> None:
        """Makes each `if` that only loads a record yield the record, so that its fields are taken out in the open."""
        builder = self.builder
        statements = region.body
        region.body = builder.body = []
        for statement in statements:
            load = _lone_access(statement) if statement.regions and statement.results else None
            if load is None or not isinstance(load.type, Vector) or statement.regions[0].yields == [load]:
                region.body.append(statement)
                continue
            for instr in statement.regions[0].body:
                builder.location = instr.location
                if instr is load:
                    self.replacements[load] = self.load_if(statement.selector, load.args[0], load.type, load.attr)
                else:
                    region.body.append(instr)
            self.select_results(statement)

    def select_results(self, branch: Instr) -> None:
        then, otherwise = branch.regions
        for result, if_true, if_false in zip(branch.results, then.yields, otherwise.yields, strict=True):
            self.replacements[result] = self.builder.emit(ops.SELECT, branch.selector, if_true, if_false)

    def start_of(self, record: list[_Field]) -> Term:
        leader = _leader(record)
        return Term(self.builder, leader.access.args[0]) + (record[0].offset - leader.offset)

    def load_if(self, condition: Value, address: Value, type: Type, access: Access) -> Value:
        (loaded,) = self.builder.if_(condition, lambda: [Term(self.builder, address).load(type, access).value])
        return loaded

    def load(self, record: list[_Field], motion: Motion) -> dict[Instr, Value]:
        """Returns the value that stands for each of the loads."""
        builder = self.builder
        first = record[0].access
        conditions = list(dict.fromkeys(field.condition for field in record))
        is_wanted = reduce(or_, terms(builder, motion.compute_before(builder, conditions, _leader(record).position)))
        start = self.start_of(record)
        type = vector(first.type, len(record))
        whole = self.load_if(is_wanted.value, start.value, type, first.attr)
        parts = Term(builder, whole).parts(len(record))
        return {field.access: part.bitcast(field.access.type).value for field, part in zip(record, parts, strict=True)}

    def store(self, record: list[_Field]) -> None:
        builder = self.builder
        first = record[0].access
        type = vector(accessed_type(first), len(record))
        start = self.start_of(record)
        parts = [Term(builder, field.access.args[1]).bitcast(type.element) for field in record]
        conditions = terms(builder, list(dict.fromkeys(field.condition for field in record)))

        whole = Term(builder, builder.emit(ops.CONSTRUCT, *(part.value for part in parts), type=type))

        def store_some() -> Sequence[Value]:
            for index, (field, part) in enumerate(zip(record, whole.parts(len(record)), strict=True)):
                with builder.when(field.condition):
                    (start + index * part.type.size).store(part, first.attr)
            return ()

        is_whole = reduce(and_, conditions)
        builder.if_(is_whole.value, lambda: start.store(whole, first.attr))
        if len(conditions) > 1:
            with builder.when((reduce(or_, conditions) & ~is_whole).value):
                builder.for_each_lane(store_some)


def _leader(record: list[_Field]) -> _Field:
    """Loads move up to the first of a record's. Stores move down to the last, where all their data is known."""
    choose = min if record[0].access.op is ops.LOAD else max
    return choose(record, key=lambda field: field.position)
