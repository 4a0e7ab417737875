"""Runs code for one lane after another, as scalars, in the middle of a warp's vector code.

Operands and results pass through slots in the frame, where a lane can be picked by its index:

    store[frame] %operands, %vector
    loop %active_bits (%left: i32) {
      ... the lane is the lowest bit of %left: load its operands, run the code, and store its results
      yield %any_left, %rest
    }
    %result: vector<i32, 32> = load[frame] %results

The loop makes at least one trip, which is right because masked code runs only while some lane is active.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import UNROLL_BY_8, Access, Atomic, Symbol, Update
from pumice.ir.dataflow import free_values
from pumice.ir.matching import is_op
from pumice.ir.nodes import Instr, Region, Static, Value
from pumice.ir.rewrite import copy_region
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, iterate, query, terms
from pumice.ir.types import BOOL, I8, I32, I64, Space, Type, length_of, vector
from pumice.library.atomics import retry, updated

_FRAME = Access(Space.FRAME)
# In a body this short, finding the next active lane would outweigh the work. So a full warp gets a loop of its own.
_SHORT_BODY = 2

# A reader takes a lane's index, and builds the scalar that a value has in that lane.
Reader = Callable[[Term], Term]


class SlotKey(NamedTuple):
    """All the loops of a kernel share their slots, since each loop is done with its own before the next starts."""

    position: int
    bytes_per_lane: int


class LaneLoop:
    """Builds one loop over the active lanes."""

    def __init__(
        self, target: Target, active: Term, parts: Callable[[Value], list[Value]], slots: dict[SlotKey, Symbol]
    ) -> None:
        """`parts` gives a value in its widened form: as one scalar, as one for each row, or as one vector."""
        self.builder = active.builder
        self.target = target
        self.active = active
        self.parts = parts
        self.slots = slots
        self.slots_taken = 0

    def run(self, region: Region, *, expects_full_warp: bool = False) -> list[Value]:
        """Runs a region for each active lane, and returns its yields as vectors."""
        builder = self.builder
        readers = {value: self.reader(value) for value in free_values(region) if not isinstance(value, Static)}
        slots = [self.new_slot(value.type) for value in region.yields]

        def run_lane(lane: Term) -> list[Term]:
            copy = copy_region(region, {value: read(lane).value for value, read in readers.items()})
            self.fix_lane(copy, lane)
            builder.body += copy.body
            for slot, result in zip(slots, terms(builder, copy.yields), strict=True):
                stored = _stored_type(result.type)
                (slot + lane * stored.size).store(result.resize(stored), _FRAME)
            return []

        def run_active_lanes() -> None:
            self.for_active_lanes(run_lane)

        if expects_full_warp and len(region.body) <= _SHORT_BODY:
            is_full = self.active.bits().eq(-1)
            builder.if_(is_full.value, lambda: self.for_all_lanes(run_lane), run_active_lanes)
        else:
            run_active_lanes()

        loaded = [self.load_vector(slot, value.type) for slot, value in zip(slots, region.yields, strict=True)]
        return [result.value for result in loaded]

    def fix_lane(self, region: Region, lane: Term) -> None:
        """Makes the instructions that ask for a lane's place in the warp compute it from the lane's index."""
        for instr in region.walk():
            if instr.op in (ops.LANE_COLUMN, ops.LANE_ROW):
                instr.op = ops.UREM if instr.op is ops.LANE_COLUMN else ops.UDIV
                instr.args = [lane.value, lane.like(self.target.columns).value]

    def combine_atomic(self, instr: Instr) -> Value:
        """Makes one atomic operation of a warp's, whose lanes share the address. Returns each lane's old value.

        The lanes take turns to update a copy of the value, and memory sees only the outcome.
        """
        atomic: Atomic = instr.attr
        (address,) = self.parts(instr.args[0])
        read_operand = self.reader(instr.args[1])
        olds = self.new_slot(instr.type)

        def update_lane(lane: Term, old: Term) -> list[Term]:
            (olds + lane * old.type.size).store(old, _FRAME)
            return [updated(atomic, old, read_operand(lane))]

        def update_all(old: Term) -> Term:
            (new,) = self.for_active_lanes(update_lane, old)
            return new

        if atomic.update is Update.ADD:
            # A sum can start from zero and be added at once, so it never has to be tried again.
            total = update_all(constant(self.builder, instr.type, 0))
            before = Term(self.builder, self.builder.like(instr, address, total.value))
            prefix_sums = self.load_vector(olds, instr.type)
            return (prefix_sums + before.apply(ops.SPLAT, type=prefix_sums.type)).value
        access = Access(atomic.space, volatile=True, scope=atomic.scope)
        retry(Term(self.builder, address), instr.type, access, update_all)
        return self.load_vector(olds, instr.type).value

    def for_active_lanes(self, step: Callable[..., Sequence[Term]], *starts: Term) -> list[Term]:
        """`step` takes a lane's index and a state, and returns the next state. This returns the last one."""

        def trip(lanes_left: Term, *state: Term) -> list[Term]:
            next_state = step(lanes_left.lowest_bit().resize(I32), *state)
            later_lanes = lanes_left & (lanes_left - 1)
            return [later_lanes.ne(0), later_lanes, *next_state]

        _, *last_state = iterate([self.active.bits(), *starts], trip)
        return last_state

    def for_all_lanes(self, step: Callable[[Term], object]) -> None:
        def trip(lane: Term) -> list[Term]:
            following = lane + 1
            again = following.ne(self.target.lanes)
            step(lane)
            return [again, following]

        iterate([constant(self.builder, I32, 0)], trip)
        self.builder.body[-1].attr = UNROLL_BY_8

    def new_slot(self, type: Type) -> Term:
        """Returns the address of room for one value of a type in each lane."""
        # All types up to 64 bits use slots of one size, so that more slots are shared.
        key = SlotKey(self.slots_taken, max(type.size, I64.size))
        self.slots_taken += 1
        if key not in self.slots:
            size = key.bytes_per_lane * self.target.lanes
            self.slots[key] = Symbol("lanes", Space.FRAME, size, self.target.processor.cache_line_bytes)
        return query(self.builder, ops.ADDRESS, self.slots[key])

    def load_vector(self, slot: Term, type: Type) -> Term:
        loaded = slot.load(vector(_stored_type(type).scalar, self.target.lanes * length_of(type)), _FRAME)
        return loaded.ne(0) if type is BOOL else loaded

    def reader(self, value: Value) -> Reader:
        """Prepares to read a value by lane. The loop's body then calls the reader."""
        columns = self.target.columns
        if is_op(value, ops.LANE_COLUMN):
            return lambda lane: lane % columns
        first, *later_rows = terms(self.builder, self.parts(value))

        def pick_row(lane: Term) -> Term:
            picked = first
            for row, part in enumerate(later_rows, 1):
                picked = (lane < row * columns).select(picked, part)
            return picked

        if first.type is value.type:
            return pick_row
        if value.type is BOOL:
            return first.bits().bit
        slot = self.new_slot(value.type)
        slot.store(first, _FRAME)
        return lambda lane: (slot + lane * value.type.size).load(value.type, _FRAME)


def _stored_type(type: Type) -> Type:
    return I8 if type is BOOL else type
