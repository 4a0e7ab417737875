"""How a warp's values are held on the CPU, for `widen` and its rules.

A value that the warp shares is one scalar. One that each row shares is a scalar for each row. Any other is one vector,
with an element for each lane. If a thread's own value is a vector, it is called a record here, and the lanes' records
lie end to end, as they would in memory.
"""

from __future__ import annotations

from functools import reduce
from operator import or_

from pumice.ir import ops
from pumice.ir.attributes import Symbol
from pumice.ir.nodes import Const, Region, Undef, Value, from_bits, undef
from pumice.ir.target import Target
from pumice.ir.terms import Term, terms
from pumice.ir.types import BOOL, Type, Vector, integer, length_of, vector
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.cpu.scalarize import LaneLoop, SlotKey
from pumice.passes.threads.spread import Parts, Spreader


class WarpVectors(Spreader):
    def __init__(self, region: Region, target: Target) -> None:
        super().__init__(Uniformity(region, target.rows))
        self.target = target
        self.width = target.lanes
        self.rows = target.rows
        self.columns = target.columns
        self.slots: dict[SlotKey, Symbol] = {}

    def types(self, type: Type, level: Level) -> list[Type]:
        if level is Level.LANE:
            return [vector(type.scalar, self.width * length_of(type))]
        return [type] * (self.rows if level is Level.ROW else 1)

    def broaden(self, parts: Parts, old: Level, new: Level) -> Parts:
        if new is Level.ROW:
            return parts * self.rows
        if len(parts) == 1 and isinstance(parts[0], Const | Undef):
            return [self.splat(parts[0], self.width * length_of(parts[0].type))]
        if isinstance(parts[0].type, Vector):
            repeated = list(range(parts[0].type.length)) * (self.width // len(parts))
            return [self.concatenate([self.swizzle(repeated, part) for part in parts])]
        if parts[0].type is BOOL and len(parts) > 1:
            return [self.mask_from_rows(parts)]
        return [self.concatenate([self.splat(part, self.width // len(parts)) for part in parts])]

    def mask_from_rows(self, conditions: Parts) -> Value:
        """Builds the mask as an integer, since LLVM would join vectors of bools one bit at a time."""
        whole_row = (1 << self.columns) - 1
        masks = [
            condition.select(whole_row << (row * self.columns), 0, integer(self.width))
            for row, condition in enumerate(terms(self.builder, conditions))
        ]
        return reduce(or_, masks).bitcast(vector(BOOL, self.width)).value

    @property
    def active(self) -> Term:
        """Returns the vector that says which lanes run the current instruction."""
        return Term(self.builder, self.mask[0])

    def as_vector(self, value: Value) -> Term:
        return Term(self.builder, self.at(value, Level.LANE)[0])

    def as_scalar(self, value: Value) -> Term:
        return Term(self.builder, self.scalar(value))

    def own_parts(self, value: Value) -> Parts:
        return self.at(value, self.level(value))

    def splat(self, scalar: Value, length: int) -> Value:
        type = vector(scalar.type.scalar, length)
        if isinstance(scalar, Const):
            return from_bits(type, scalar.bits)
        if isinstance(scalar, Undef):
            return undef(type)
        return self.builder.emit(ops.SPLAT, scalar, type=type)

    def swizzle(self, picks: list[int], *sources: Value) -> Value:
        type = vector(sources[0].type.scalar, len(picks))
        if type is sources[0].type and picks == list(range(len(picks))):
            return sources[0]
        return self.builder.emit(ops.SWIZZLE, *sources, attr=tuple(picks), type=type)

    def pick(self, picks: list[int], *sources: Term) -> Term:
        return Term(self.builder, self.swizzle(picks, *(source.value for source in sources)))

    def choose(self, condition: Value, then: Value, otherwise: Value) -> Value:
        """A lane's condition holds for all of its record."""
        repeats = length_of(then.type) // length_of(condition.type)
        return super().choose(self.repeat_lanes(condition, repeats), then, otherwise)

    def repeat_lanes(self, lanes: Value, count: int) -> Value:
        return self.swizzle([lane for lane in range(length_of(lanes.type)) for _ in range(count)], lanes)

    def interleave(self, fields: Parts) -> Value:
        """Returns the records that have these fields. Halving the list takes one permute for each register."""
        if len(fields) == 1:
            return fields[0]
        if len(fields) % 2:
            picks = [field * self.width + lane for lane in range(self.width) for field in range(len(fields))]
            return self.swizzle(picks, self.concatenate(fields))
        even = self.interleave(fields[::2])
        odd = self.interleave(fields[1::2])
        length = length_of(even.type)
        return self.swizzle([start + index for index in range(length) for start in (0, length)], even, odd)

    def field(self, records: Value, index: int) -> Value:
        """Returns one field of each lane's record. The fields share their first steps, which `simplify` merges."""
        while length_of(records.type) > self.width:
            length = length_of(records.type)
            record_length = length // self.width
            step = record_length if record_length % 2 else 2
            records = self.swizzle(list(range(index % step, length, step)), records)
            index //= step
        return records

    def concatenate(self, pieces: Parts) -> Value:
        """Joins vectors of one type. The last is repeated until their number is a power of two."""
        while len(pieces).bit_count() > 1:
            pieces = [*pieces, pieces[-1]]
        while len(pieces) > 1:
            both = list(range(2 * length_of(pieces[0].type)))
            pieces = [self.swizzle(both, low, high) for low, high in zip(pieces[::2], pieces[1::2], strict=True)]
        return pieces[0]

    def lane_loop(self) -> LaneLoop:
        return LaneLoop(self.target, self.active, self.own_parts, self.slots)
