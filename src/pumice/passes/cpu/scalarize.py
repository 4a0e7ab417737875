"""Runs code for one lane after another, as scalars. Operands and results pass through the frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from pumice.ir import ops
from pumice.ir.attributes import UNROLL_BY_8, Access, Atomic, Symbol, Update
from pumice.ir.dataflow import free_values
from pumice.ir.nodes import FALSE, Instr, Region, Static, Value
from pumice.ir.rewrite import copy_region
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, iterate, query, terms
from pumice.ir.types import BOOL, I8, I32, Space, Vector, vector
from pumice.library.atomics import retry, updated

_FRAME = Access(Space.FRAME)
_SHORT = 2  # instructions, which the counting of lanes would outweigh

Parts = Callable[[Value], list[Value]]


class LaneLoop:
    """`parts` gives a value as one scalar, as one for each row, or as one vector."""

    def __init__(self, target: Target, active: Term, parts: Parts, symbols: dict[int, Symbol]) -> None:
        self.builder, self.target, self.active, self.parts = active.builder, target, active, parts
        self.symbols, self.used = symbols, 0

    def run(self, region: Region, is_usual: bool) -> list[Value]:
        """Returns the region's yields, as vectors."""
        readers = {value: self.reader(value) for value in free_values(region) if not isinstance(value, Static)}
        types = [I8 if value.type is BOOL else value.type for value in region.yields]
        slots = [self.slot() for _ in types]

        def step(lane: Term) -> list[Term]:
            copy = copy_region(region, {value: read(lane).value for value, read in readers.items()})
            for instr in copy.walk():
                if instr.op in (ops.LANE_COLUMN, ops.LANE_ROW):
                    instr.args = [lane.value, lane.like(self.target.columns).value]
                    instr.op = ops.UREM if instr.op is ops.LANE_COLUMN else ops.UDIV
            self.builder.body += copy.body
            for slot, type, result in zip(slots, types, terms(self.builder, copy.yields), strict=True):
                (slot + lane * type.size).store(result.resize(type), _FRAME)
            return []

        def count(lane: Term) -> list[Term]:
            return [(lane + 1).ne(self.target.lanes), lane + 1, *step(lane)]

        def all_lanes() -> None:
            iterate([constant(self.builder, I32, 0)], count)
            self.builder.body[-1].attr = UNROLL_BY_8

        is_full = self.active.bits().eq(-1).value if len(region.body) <= _SHORT and is_usual else FALSE
        self.builder.if_(is_full, all_lanes, lambda: [result.value for result in self.repeat(step)])
        loaded = [slot.load(vector(type, self.target.lanes), _FRAME) for slot, type in zip(slots, types, strict=True)]
        return [(x.ne(0) if old.type is BOOL else x).value for x, old in zip(loaded, region.yields, strict=True)]

    def update_once(self, instr: Instr) -> Value:
        """An atomic operation on an address that all share. The lanes take turns on a copy, which is swapped in."""
        (address,), read, slot = self.parts(instr.args[0]), self.reader(instr.args[1]), self.slot()
        atomic: Atomic = instr.attr

        def step(lane: Term, old: Term) -> list[Term]:
            (slot + lane * old.type.size).store(old, _FRAME)
            return [updated(atomic, old, read(lane))]

        type, access = vector(instr.type, self.target.lanes), Access(atomic.space, volatile=True, scope=atomic.scope)
        if atomic.update is Update.ADD:  # the copy can start from zero, which saves trying again
            before = self.builder.like(
                instr, address, self.repeat(step, constant(self.builder, instr.type, 0))[0].value
            )
            return (slot.load(type, _FRAME) + Term(self.builder, before).apply(ops.SPLAT, type=type)).value
        retry(Term(self.builder, address), instr.type, access, lambda old: self.repeat(step, old)[0])
        return slot.load(type, _FRAME).value

    def repeat(self, step: Callable[..., Sequence[Term]], *starts: Term) -> list[Term]:
        def iteration(left: Term, *state: Term) -> list[Term]:
            following, rest = step(left.lowest_bit().resize(I32), *state), left & left - 1
            return [rest.ne(0), rest, *following]

        return iterate([self.active.bits(), *starts], iteration)[1:]

    def slot(self) -> Term:
        """The loops share these, since each is done with its own before the next starts."""
        symbol = self.symbols.setdefault(self.used, Symbol("lanes", Space.FRAME, 8 * self.target.lanes, 64))
        self.used += 1
        return query(self.builder, ops.ADDRESS, symbol)

    def reader(self, value: Value) -> Callable[[Term], Term]:
        first, *others = terms(self.builder, self.parts(value))
        columns = self.target.columns
        if getattr(value, "op", None) is ops.LANE_COLUMN:
            return lambda lane: lane % columns
        if not isinstance(first.type, Vector):
            rows = [*enumerate(others, 1)]
            return lambda lane: reduce(lambda x, row: (lane < row[0] * columns).select(x, row[1]), rows, first)
        if value.type is BOOL:
            return first.bits().bit
        slot = self.slot()
        slot.store(first, _FRAME)
        return lambda lane: (slot + lane * value.type.size).load(value.type, _FRAME)
