"""Recognises integers that step evenly along a row of lanes: base + column * stride.

Some are certain to. Others usually do, and come with a test to make at run time: a 32-bit index may wrap
before it is extended, and values that were clamped or merged after a branch may be ragged at an edge.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import TRUE, Const, Instr, Region, Undef, Value
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import BOOL, I32, I64
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.uniformity import Level, Uniformity

_RESIZES = (ops.SEXT, ops.ZEXT, ops.TRUNC)
_CHOICES = (ops.SELECT, ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX)
_DEEPEST = 8


class Row(NamedTuple):
    """`base` and `holds` are the same all along a row. `inspected` says that `holds` had to look at every lane."""

    base: Term
    holds: Term
    inspected: bool


class Affine:
    def __init__(self, region: Region, forms: LinearForms, uniformity: Uniformity, columns: int) -> None:
        self.forms = forms
        self.uniformity = uniformity
        self.columns = columns
        self.strides: dict[Value, int | None] = {}
        flows = incoming_values(region)
        self.visit(region, flows)

    def visit(self, region: Region, flows: dict[Value, list[Value]]) -> None:
        for param in region.params:
            self.strides[param] = self.stride(flows[param][0])
        for instr in region.body:
            for nested in instr.regions:
                self.visit(nested, flows)
            for result in instr.results:
                self.strides[result] = self.common_stride(flows[result])
            if instr.type is I32 or instr.type is I64:
                self.strides[instr] = self.predict(instr)

    def stride(self, value: Value) -> int | None:
        """The likely stride."""
        total = 0
        for term, multiple in self.forms[value].terms.items():
            stride = self.strides.get(term) if self.uniformity[term] is Level.LANE else 0
            if stride is None:
                return None
            total += multiple * stride
        return total

    def is_certain(self, value: Value) -> bool:
        """Whether the stride can be told without looking at the lanes."""
        for term in self.forms[value].terms:
            is_cast = isinstance(term, Instr) and term.op in _RESIZES and self.is_certain(term.args[0])
            if not (is_cast or self.uniformity[term] < Level.LANE or getattr(term, "op", None) is ops.LANE_COLUMN):
                return False
        return True

    def common_stride(self, choices: list[Value]) -> int | None:
        strides = {self.stride(choice) for choice in choices if not isinstance(choice, Undef)} - {0}
        return strides.pop() if len(strides) == 1 else None

    def predict(self, instr: Instr) -> int | None:
        op, args = instr.op, instr.args
        if op is ops.LANE_COLUMN:
            return 1
        if op in _RESIZES:
            return self.stride(args[0]) if args[0].type.bits >= 32 else None
        if op in _CHOICES:
            return self.common_stride(args[-2:])
        if len(args) == 2 and self.uniformity[args[1]] < Level.LANE and self.stride(args[0]) == 1:
            size = args[1].bits if isinstance(args[1], Const) else None
            if op is ops.AND:
                return 1 if size is None or ~size & self.columns - 1 == 0 else None
            if size is None or (1 << size % 64 if op in (ops.LSHR, ops.ASHR) else size) >= self.columns:
                return {ops.UREM: 1, ops.SREM: 1, ops.LSHR: 0, ops.ASHR: 0, ops.UDIV: 0, ops.SDIV: 0}.get(op)
        return None

    def row(self, builder: Builder, value: Value, depth: int = 0) -> Row:
        """Build the base and the test of a value that has a likely stride."""
        form = self.forms[value]
        base, holds, inspected = constant(builder, value.type, 0), Term(builder, TRUE), False
        for term, multiple in form.terms.items():
            row = self.row_of_term(builder, term, depth)
            base, holds = (base + row.base * multiple, Term(builder, builder.both(holds.value, row.holds.value)))
            inspected |= row.inspected
        return Row(base + form.constant, holds, inspected)

    def row_of_term(self, builder: Builder, value: Value, depth: int) -> Row:
        term, certain = Term(builder, value), Term(builder, TRUE)
        if self.uniformity[value] < Level.LANE:
            return Row(term, certain, False)
        stride = self.strides[value]
        assert stride is not None
        if isinstance(value, Instr) and value.op is ops.LANE_COLUMN:
            return Row(term.like(0), certain, False)
        if isinstance(value, Instr) and value.op in _RESIZES and depth < _DEEPEST:
            narrow = self.row(builder, value.args[0], depth + 1)
            base = narrow.base.resize(value.type, value.op is ops.SEXT)
            if value.op is ops.TRUNC or self.cannot_wrap(self.forms[value.args[0]], stride):
                return narrow._replace(base=base)
            span = stride * (self.columns - 1)
            low = -1 << 31 if value.op is ops.SEXT else 0
            less = ops.SLE if low else ops.ULE
            first, last = narrow.base.like(low - min(span, 0)), narrow.base.like(low + (1 << 32) - 1 - max(span, 0))
            fits = narrow.base.apply(less, last) if span > 0 else first.apply(less, narrow.base)
            return Row(base, narrow.holds & fits & narrow.base.like(abs(span) < 1 << 31, BOOL), narrow.inspected)
        base = term.apply(ops.ROW_FIRST)
        ragged = term.ne(base + query(builder, ops.LANE_COLUMN).resize(value.type) * stride)
        return Row(base, ~ragged.apply(ops.ANY_LANE), True)

    def cannot_wrap(self, form: Linear, stride: int) -> bool:
        """Whether the row lies inside one aligned stretch."""
        steady = {term: multiple for term, multiple in form.terms.items() if self.uniformity[term] < Level.LANE}
        if any(getattr(term, "op", None) is not ops.LANE_COLUMN for term in form.terms.keys() - steady):
            return False
        alignment = min(Linear(0, steady).alignment, 1 << 31)
        return 0 <= form.constant % alignment + stride * (self.columns - 1) < alignment

    def rebuild(self, builder: Builder, value: Value, depth: int = 0) -> Term:
        """Compute a value afresh, so that a rare path does not keep the usual one's vectors alive."""
        form = self.forms[value]
        shared = varying = constant(builder, value.type, 0)
        for term, multiple in form.terms.items():
            if self.uniformity[term] < Level.LANE:
                shared += Term(builder, term) * multiple
            elif isinstance(term, Instr) and term.op in _RESIZES and depth < _DEEPEST:
                varying += self.rebuild(builder, term.args[0], depth + 1).apply(term.op, type=term.type) * multiple
            else:
                varying += Term(builder, term) * multiple
        return varying + (shared + form.constant)
