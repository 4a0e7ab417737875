"""Bounds on 32-bit integers, read as signed, where they follow from constants and the shape of the block."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.types import I32
from pumice.passes.analysis.linear_forms import LinearForms

Range = tuple[int, int]
_ANY: Range = (-1 << 31, (1 << 31) - 1)


class Ranges:
    def __init__(self, region: Region, forms: LinearForms, target: Target) -> None:
        self.forms = forms
        self.counts = {ops.WARP_ID: target.warps, ops.LANE_ROW: target.rows, ops.LANE_COLUMN: target.columns}
        self.ranges: dict[Value, Range] = {}
        for instr in region.walk():
            if instr.type is I32:
                self.ranges[instr] = self.compute(instr)

    def __getitem__(self, value: Value) -> Range:
        form = self.forms[value]
        low = high = form.constant
        for term, multiple in form.terms.items():
            ends = [multiple * end for end in self.ranges.get(term, _ANY)]
            low, high = low + min(ends), high + max(ends)
        return (low, high) if _ANY[0] <= low and high <= _ANY[1] else _ANY

    def compute(self, instr: Instr) -> Range:
        op = instr.op
        if op in self.counts:
            return 0, self.counts[op] - 1
        if op is ops.ZEXT:
            return 0, (1 << instr.args[0].type.bits) - 1
        if op is ops.SELECT:
            ends = [*self[instr.args[1]], *self[instr.args[2]]]
            return min(ends), max(ends)
        if len(instr.args) != 2 or not isinstance(instr.args[1], Const) or instr.args[0].type is not I32:
            return _ANY
        (low, high), operand = self[instr.args[0]], instr.args[1].bits
        if low < 0:
            low, high = 0, (1 << 32) - 1
        if op in (ops.AND, ops.UMIN, ops.UREM) and operand:
            low, high = 0, min(high, operand - (op is ops.UREM))
        elif op in (ops.LSHR, ops.UDIV) and operand:
            divisor = 1 << operand % 32 if op is ops.LSHR else operand
            low, high = low // divisor, high // divisor
        else:
            return _ANY
        return (low, high) if high <= _ANY[1] else _ANY
