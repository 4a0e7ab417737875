"""Bounds on 32-bit integers, read as signed, where they follow from constants, counted loops and the block's shape.

The bounds hold in every lane, whether it is active or not, since they take no account of conditions.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.target import Target
from pumice.ir.types import I32
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.loops import trip_count


class Range(NamedTuple):
    """Both ends are included."""

    low: int
    high: int


_UNKNOWN = Range(-(1 << 31), (1 << 31) - 1)
_ANY_UNSIGNED = Range(0, (1 << 32) - 1)
# Finding how often a loop runs means running its test, and this bounds that work.
_MOST_TRIPS = 256
_BOUNDED_BY_CONSTANT = frozenset({ops.AND, ops.UMIN, ops.UREM, ops.UDIV, ops.LSHR})


class Ranges:
    """`ranges[value]` is the range of a value."""

    def __init__(self, region: Region, forms: LinearForms, target: Target) -> None:
        self.forms = forms
        self.index_counts = {ops.WARP_ID: target.warps, ops.LANE_ROW: target.rows, ops.LANE_COLUMN: target.columns}
        self.term_ranges: dict[Value, Range] = {}
        for instr in region.walk():
            if instr.type is I32:
                self.term_ranges[instr] = self.compute(instr)
            elif instr.op is ops.LOOP:
                self.note_counters(instr)

    def note_counters(self, loop: Instr) -> None:
        trips = trip_count(loop, _MOST_TRIPS)
        if trips is None:
            return
        (body,) = loop.regions
        for param, start, following in zip(body.params, loop.args, body.nexts, strict=True):
            step = self.forms[following].plus(Linear.of(param), -1, I32.bits)
            if param.type is I32 and not step.terms:
                low, high = self[start]
                distance = step.constant * (trips - 1)
                self.term_ranges[param] = _unless_it_wraps(Range(low + min(distance, 0), high + max(distance, 0)))

    def __getitem__(self, value: Value) -> Range:
        form = self.forms[value]
        low = high = form.constant
        for term, factor in form.terms.items():
            ends = [factor * end for end in self.term_ranges.get(term, _UNKNOWN)]
            low += min(ends)
            high += max(ends)
        return _unless_it_wraps(Range(low, high))

    def compute(self, instr: Instr) -> Range:
        op = instr.op
        if op in self.index_counts:
            return Range(0, self.index_counts[op] - 1)
        if op is ops.ZEXT:
            return Range(0, (1 << instr.args[0].type.bits) - 1)
        if op is ops.SELECT:
            _, then, otherwise = instr.args
            ends = [*self[then], *self[otherwise]]
            return Range(min(ends), max(ends))
        if op in _BOUNDED_BY_CONSTANT:
            left, right = instr.args
            if isinstance(right, Const) and right.bits != 0:
                return _unless_it_wraps(_unsigned_result(op, self[left], right.bits))
        return _UNKNOWN


def _unsigned_result(op: Op, operand: Range, constant: int) -> Range:
    low, high = operand if operand.low >= 0 else _ANY_UNSIGNED
    if op in (ops.AND, ops.UMIN):
        return Range(0, min(high, constant))
    if op is ops.UREM:
        return Range(0, min(high, constant - 1))
    divisor = 1 << (constant % I32.bits) if op is ops.LSHR else constant
    return Range(low // divisor, high // divisor)


def _unless_it_wraps(exact: Range) -> Range:
    return exact if _UNKNOWN.low <= exact.low and exact.high <= _UNKNOWN.high else _UNKNOWN
