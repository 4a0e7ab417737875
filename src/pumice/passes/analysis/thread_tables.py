"""Values that follow from the thread's index alone, worked out for every thread of the block.

In a block of 64 threads, `lane_column ^ warp_id` has the table 0, 1, 2, ..., 31, 1, 0, 3, ..., 30. A table shows the
source lanes of a shuffle or the places of an access at compile time, whatever arithmetic produced them.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.terms import Term, query
from pumice.ir.types import Type, Vector, signed
from pumice.passes.analysis.linear_forms import Linear
from pumice.passes.analysis.uniformity import Level, Uniformity

# A value at the end of a longer chain of instructions gets no table, which bounds the recursion that computes one.
_LONGEST_CHAIN = 60


class Pattern(NamedTuple):
    """A value as what a warp shares, plus a step for each bit of the warp's number, plus a constant for each lane.

    `variants` has the lanes' constants. A swizzle may mix one bit of the warp's number with the lane's. Then there are
    two variants, for warps in which `mixed_bit` is clear and for those in which it is set.
    """

    shared: Linear
    steps: list[int]
    variants: list[tuple[int, ...]]
    mixed_bit: int | None

    def base(self, builder: Builder, type: Type) -> Term:
        """Builds the part that is the same in all the lanes of a warp."""
        warp = query(builder, ops.WARP_ID).resize(type)
        base = self.shared.build(builder, type)
        for bit, step in enumerate(self.steps):
            base += ((warp >> bit) & 1) * step
        return base

    def in_warp(self, warp: int) -> tuple[int, ...]:
        """Returns the value in each lane of a warp, without the shared part."""
        start = sum(step for bit, step in enumerate(self.steps) if (warp >> bit) & 1)
        variant = 0 if self.mixed_bit is None else (warp >> self.mixed_bit) & 1
        return tuple(start + offset for offset in self.variants[variant])


def evaluate_each(instr: Instr, operands: Sequence[Sequence[int]]) -> Sequence[int]:
    """Returns the bits that an instruction gives in each of some threads, from those of its operands."""
    op = instr.op
    if op is ops.SELECT:
        return [then if condition else otherwise for condition, then, otherwise in zip(*operands, strict=True)]
    assert op.evaluate is not None
    mask = (1 << instr.type.bits) - 1
    return [result & mask for result in map(op.evaluate, repeat(instr.args[0].type.bits), *operands)]


class ThreadTables:
    """Finds at once which values have a table, and computes a table only when it is asked for."""

    def __init__(self, region: Region, target: Target) -> None:
        self.lanes = target.lanes
        self.threads = target.warps * target.lanes
        columns = target.columns
        self.index_tables = {
            ops.WARP_ID: [thread // self.lanes for thread in range(self.threads)],
            ops.LANE_ROW: [thread % self.lanes // columns for thread in range(self.threads)],
            ops.LANE_COLUMN: [thread % columns for thread in range(self.threads)],
        }
        self.tables: dict[Value, Sequence[int]] = {}
        # This has each instruction that has a table, with the length of the longest chain that ends in it.
        self.depths: dict[Value, int] = {}
        for instr in region.walk():
            if instr.op in self.index_tables or (instr.type.bits and (instr.op.evaluate or instr.op is ops.SELECT)):
                self.note(instr)

    def note(self, instr: Instr) -> None:
        if all(map(self.has_table, instr.args)):
            longest = max((self.depths.get(arg, 0) for arg in instr.args), default=0)
            if longest < _LONGEST_CHAIN:
                self.depths[instr] = longest + 1

    def has_table(self, value: Value) -> bool:
        if isinstance(value, Const):
            # A constant vector has the bits of only one of its elements.
            return not isinstance(value.type, Vector)
        return value in self.depths

    def table(self, value: Value) -> Sequence[int]:
        """Returns the bits that a value has in each thread. The value must have a table."""
        if isinstance(value, Const):
            return [value.bits] * self.threads
        assert isinstance(value, Instr)
        if value not in self.tables:
            self.tables[value] = self.compute(value)
        return self.tables[value]

    def compute(self, instr: Instr) -> Sequence[int]:
        op = instr.op
        if op in self.index_tables:
            return self.index_tables[op]
        return evaluate_each(instr, [self.table(arg) for arg in instr.args])

    def by_lane(self, value: Value) -> Sequence[int] | None:
        """Returns a value in each lane, if that is known and is the same in every warp."""
        if isinstance(value, Const) or not self.has_table(value):
            return None
        table = self.table(value)
        repeats_in_each_warp = table[self.lanes :] == table[: -self.lanes]
        return table[: self.lanes] if repeats_in_each_warp else None

    def by_warp(self, form: Linear, uniformity: Uniformity, bits: int) -> list[tuple[int, ...]] | None:
        """Returns a sum in each lane of each warp, without the terms that a warp shares, if the others have tables."""
        varying = {term: factor for term, factor in form.terms.items() if uniformity[term] > Level.WARP}
        if not varying or not all(map(self.has_table, varying)):
            return None
        totals = [form.constant] * self.threads
        for term, factor in varying.items():
            totals = [total + factor * part for total, part in zip(totals, self.table(term), strict=True)]
        mask = (1 << bits) - 1
        totals = [signed(total & mask, bits) for total in totals]
        return [tuple(totals[start : start + self.lanes]) for start in range(0, self.threads, self.lanes)]

    def pattern(self, form: Linear, uniformity: Uniformity, bits: int) -> Pattern | None:
        """Returns the pattern of a sum in integers of that many bits, if its varying terms have tables that fit one."""
        warps = self.by_warp(form, uniformity, bits)
        if warps is None:
            return None
        shared = Linear(0, {term: factor for term, factor in form.terms.items() if uniformity[term] <= Level.WARP})
        pattern = _guess_pattern(shared, warps)
        is_right = all(pattern.in_warp(number) == lanes for number, lanes in enumerate(warps))
        return pattern if is_right else None


def _guess_pattern(shared: Linear, warps: list[tuple[int, ...]]) -> Pattern:
    """Takes the effect of each bit of the warp's number from the warp that has only that bit set."""
    steps = []
    variants = [warps[0]]
    mixed_bit = None
    for bit in range((len(warps) - 1).bit_length()):
        lanes = warps[1 << bit]
        differences = {moved - first for moved, first in zip(lanes, warps[0], strict=True)}
        if len(differences) == 1:
            steps.append(differences.pop())
            continue
        steps.append(0)
        if mixed_bit is None:
            mixed_bit = bit
            variants.append(lanes)
    return Pattern(shared, steps, variants, mixed_bit)
