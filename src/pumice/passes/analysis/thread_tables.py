"""Values that follow from the thread's index alone, worked out for every thread of the block."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.terms import Term, query
from pumice.ir.types import signed
from pumice.passes.analysis.linear_forms import Linear
from pumice.passes.analysis.uniformity import Level, Uniformity

_DEEPEST = 60


class Pattern(NamedTuple):
    """A value as what a warp shares, plus a step for each bit of the warp's number, plus a constant for each lane.

    A swizzle may mix one of those bits with the lane's. Then that bit chooses between two sets of constants.
    """

    shared: Linear
    steps: list[int]
    variants: list[tuple[int, ...]]
    mixed_bit: int

    def base(self, builder: Builder, like: Value) -> Term:
        warp, base = query(builder, ops.WARP_ID).resize(like.type), self.shared.build(builder, like.type)
        return sum(((warp >> bit & 1) * step for bit, step in enumerate(self.steps)), base)


class ThreadTables:
    def __init__(self, region: Region, target: Target) -> None:
        self.lanes, threads = target.lanes, range(target.warps * target.lanes)
        self.roots = {
            ops.WARP_ID: [thread // target.lanes for thread in threads],
            ops.LANE_ROW: [thread % target.lanes // target.columns for thread in threads],
            ops.LANE_COLUMN: [thread % target.columns for thread in threads],
        }
        self.tables: dict[Value, Sequence[int]] = {}
        self.depths: dict[Value, int] = {}
        for instr in region.walk():
            if instr.op in self.roots or (instr.type.bits and (instr.op.evaluate or instr.op is ops.SELECT)):
                depths = [0 if isinstance(arg, Const) else self.depths.get(arg, _DEEPEST) for arg in instr.args]
                if max(depths, default=0) < _DEEPEST:
                    self.depths[instr] = 1 + max(depths, default=0)

    def table(self, value: Value) -> Sequence[int]:
        if isinstance(value, Const):
            return [value.bits] * len(self.roots[ops.WARP_ID])
        assert isinstance(value, Instr)
        if value not in self.tables:
            operands, op, ones = [*map(self.table, value.args)], value.op, (1 << value.type.bits) - 1
            if op.evaluate:
                results = map(op.evaluate, repeat(value.args[0].type.bits), *operands)
                self.tables[value] = [result & ones for result in results]
            else:
                self.tables[value] = self.roots.get(op) or [b if a else c for a, b, c in zip(*operands, strict=True)]
        return self.tables[value]

    def by_lane(self, value: Value) -> Sequence[int] | None:
        """Its value in each lane, if that is the same in every warp."""
        table = self.table(value) if value in self.depths else None
        return table[: self.lanes] if table and table[self.lanes :] == table[: -self.lanes] else None

    def pattern(self, form: Linear, uniformity: Uniformity, bits: int) -> Pattern | None:
        varying = {term: factor for term, factor in form.terms.items() if uniformity[term] > Level.WARP}
        if not varying or not varying.keys() <= self.depths.keys():
            return None
        total = [form.constant] * len(self.roots[ops.WARP_ID])
        for term, factor in varying.items():
            total = [sum + factor * part for sum, part in zip(total, self.table(term), strict=True)]
        total = [signed(sum & (1 << bits) - 1, bits) for sum in total]
        warps = [tuple(total[start : start + self.lanes]) for start in range(0, len(total), self.lanes)]
        firsts = [warps[1 << bit] for bit in range((len(warps) - 1).bit_length())]
        moves = [{a - b for a, b in zip(first, warps[0], strict=True)} for first in firsts]
        steps = [min(move) if len(move) == 1 else 0 for move in moves]
        mixed = [bit for bit, move in enumerate(moves) if len(move) > 1][:1]
        variants, mixed_bit = [warps[0], *(firsts[bit] for bit in mixed)], sum(mixed)
        for number, found in enumerate(warps):
            start = sum(step for bit, step in enumerate(steps) if number >> bit & 1)
            if found != tuple(start + offset for offset in variants[(number >> mixed_bit) % len(variants)]):
                return None
        shared = {term: factor for term, factor in form.terms.items() if term not in varying}
        return Pattern(Linear(0, shared), steps, variants, mixed_bit)
