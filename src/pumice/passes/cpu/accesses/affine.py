"""Recognises integers that step evenly along a row of lanes, as `base + lane_column * stride`.

Some are certain to. Others usually do, and come with a test to make at run time: a 32-bit index may wrap
before it is extended, and values that were clamped or merged after a branch may be ragged at an edge.
So a stride is only a prediction. What makes it safe to use is the test that `Affine.row` builds.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.matching import is_op
from pumice.ir.nodes import TRUE, Const, Instr, Region, Undef, Value
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import BOOL, I32, I64
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.uniformity import Level, Uniformity

_RESIZES = frozenset({ops.SEXT, ops.ZEXT, ops.TRUNC})
_RIGHT_SHIFTS = frozenset({ops.LSHR, ops.ASHR})
# If consecutive numbers are divided by at least a row's length, the remainders are usually consecutive and the
# quotients equal. This is the stride that each operation then gives.
_STRIDE_AFTER_DIVISION = {ops.UREM: 1, ops.SREM: 1, ops.UDIV: 0, ops.SDIV: 0, ops.LSHR: 0, ops.ASHR: 0}
# The code that is built for one address looks through no more than this many nested resizes.
_DEEPEST_RESIZE = 8
# Half of the values of a 32-bit index lie below this.
_HALF_RANGE = 1 << 31


class Row(NamedTuple):
    """A value in the first lane of a row, and the test that the others follow it evenly. A row shares both."""

    base: Term
    is_even: Term
    # Whether the test compares the value in every lane, so that the vector of values is needed in any case.
    compares_lanes: bool = False


class Affine:
    def __init__(self, region: Region, forms: LinearForms, uniformity: Uniformity, columns: int) -> None:
        self.forms = forms
        self.uniformity = uniformity
        self.columns = columns
        self.term_strides: dict[Value, int | None] = {}
        self.predict_region(region, incoming_values(region))

    def predict_region(self, region: Region, incoming: dict[Value, list[Value]]) -> None:
        for param in region.params:
            # A loop is expected to keep the stride with which it starts.
            start, _ = incoming[param]
            self.term_strides[param] = self.stride(start)
        for instr in region.body:
            for nested in instr.regions:
                self.predict_region(nested, incoming)
            for result in instr.results:
                self.term_strides[result] = self.common_stride(incoming.get(result, ()))
            if instr.type is I32 or instr.type is I64:
                self.term_strides[instr] = self.predict(instr)

    def predict(self, instr: Instr) -> int | None:
        op = instr.op
        if op is ops.LANE_COLUMN:
            return 1
        if op in _RESIZES:
            (operand,) = instr.args
            return self.stride(operand) if operand.type.bits >= I32.bits else None
        if op in ops.CHOICES:
            return self.common_stride(instr.args[-2:])
        if op is ops.AND or op in _STRIDE_AFTER_DIVISION:
            return self.predict_division(instr)
        return None

    def predict_division(self, instr: Instr) -> int | None:
        """Predicts for a quotient, a remainder or a mask. A divisor that is not a constant is taken to be large."""
        dividend, divisor = instr.args
        if self.varies_in_row(divisor) or self.stride(dividend) != 1:
            return None
        if instr.op is ops.AND:
            column_bits = self.columns - 1
            drops_column_bits = isinstance(divisor, Const) and (divisor.bits & column_bits) != column_bits
            return None if drops_column_bits else 1
        if isinstance(divisor, Const):
            size = 1 << (divisor.bits % instr.type.bits) if instr.op in _RIGHT_SHIFTS else divisor.bits
            if size < self.columns:
                return None
        return _STRIDE_AFTER_DIVISION[instr.op]

    def common_stride(self, choices: Sequence[Value]) -> int | None:
        """A choice that does not step is taken for the rare one, such as the limit of a clamp."""
        strides = {self.stride(choice) for choice in choices if not isinstance(choice, Undef)} - {0}
        return strides.pop() if len(strides) == 1 else None

    def varies_in_row(self, value: Value) -> bool:
        return self.uniformity[value] is Level.LANE

    def stride(self, value: Value) -> int | None:
        """Returns the likely difference between a value in one lane and in the next."""
        total = 0
        for term, factor in self.forms[value].terms.items():
            if self.varies_in_row(term):
                stride = self.term_strides.get(term)
                if stride is None:
                    return None
                total += factor * stride
        return total

    def is_certain(self, value: Value) -> bool:
        """Returns whether the stride can be confirmed without comparing the lanes."""
        for term in self.forms[value].terms:
            if not self.varies_in_row(term) or is_op(term, ops.LANE_COLUMN):
                continue
            if not (isinstance(term, Instr) and term.op in _RESIZES and self.is_certain(term.args[0])):
                return False
        return True

    def row(self, builder: Builder, value: Value, depth: int = 0) -> Row:
        """Builds the base and the test of a value that has a likely stride."""
        form = self.forms[value]
        base = constant(builder, value.type, 0)
        is_even: Value = TRUE
        compares_lanes = False
        for term, factor in form.terms.items():
            row = self.row_of_term(builder, term, depth)
            base += row.base * factor
            is_even = builder.both(is_even, row.is_even.value)
            compares_lanes |= row.compares_lanes
        return Row(base + form.constant, Term(builder, is_even), compares_lanes)

    def row_of_term(self, builder: Builder, value: Value, depth: int) -> Row:
        term = Term(builder, value)
        always = Term(builder, TRUE)
        if not self.varies_in_row(value):
            return Row(term, always)
        if is_op(value, ops.LANE_COLUMN):
            return Row(term.like(0), always)
        stride = self.term_strides[value]
        assert stride is not None
        if isinstance(value, Instr) and value.op in _RESIZES and depth < _DEEPEST_RESIZE:
            return self.row_of_resize(builder, value, stride, depth)
        return _compared_row(term, stride)

    def guessed_row(self, builder: Builder, value: Value, stride: int) -> Row:
        """Builds the base and the test of a value that has no likely stride, but may turn out to have this one."""
        form = self.forms[value]
        varying = Linear(0, {term: factor for term, factor in form.terms.items() if self.varies_in_row(term)})
        shared = form.plus(varying, -1, value.type.bits)
        # The part that varies often stays the same in a loop, and then so does its test.
        row = _compared_row(varying.build(builder, value.type), stride)
        return row._replace(base=row.base + shared.build(builder, value.type))

    def row_of_resize(self, builder: Builder, resize: Instr, stride: int, depth: int) -> Row:
        (operand,) = resize.args
        is_signed = resize.op is ops.SEXT
        inner = self.row(builder, operand, depth + 1)
        base = inner.base.resize(resize.type, is_signed)
        span = stride * (self.columns - 1)
        if resize.op is ops.TRUNC or self.cannot_wrap(self.forms[operand], span):
            return inner._replace(base=base)
        is_even = inner.is_even & _stays_in_range(inner.base, span, is_signed)
        return inner._replace(base=base, is_even=is_even)

    def cannot_wrap(self, form: Linear, span: int) -> bool:
        """Returns whether a row of 32-bit values lies inside one aligned stretch, where it cannot cross a limit."""
        shared = {}
        for term, factor in form.terms.items():
            if not self.varies_in_row(term):
                shared[term] = factor
            elif not is_op(term, ops.LANE_COLUMN):
                return False
        alignment = min(Linear(0, shared).alignment, _HALF_RANGE)
        last = form.constant % alignment + span
        return 0 <= last < alignment

    def recompute(self, builder: Builder, value: Value, depth: int = 0) -> Term:
        """Builds a value afresh from its terms, so that a rare path does not make the usual one compute vectors."""
        form = self.forms[value]
        shared = varying = constant(builder, value.type, 0)
        for term, factor in form.terms.items():
            if not self.varies_in_row(term):
                shared += Term(builder, term) * factor
            elif isinstance(term, Instr) and term.op in _RESIZES and depth < _DEEPEST_RESIZE:
                operand = self.recompute(builder, term.args[0], depth + 1)
                varying += operand.apply(term.op, type=term.type) * factor
            else:
                varying += Term(builder, term) * factor
        return varying + (shared + form.constant)


def _compared_row(value: Term, stride: int) -> Row:
    base = value.apply(ops.ROW_FIRST)
    expected = base + query(value.builder, ops.LANE_COLUMN).resize(value.type) * stride
    is_ragged = value.ne(expected).apply(ops.ANY_LANE)
    return Row(base, ~is_ragged, compares_lanes=True)


def _stays_in_range(first: Term, span: int, is_signed: bool) -> Term:
    """Builds the test that a 32-bit value does not wrap when `span` is added to it."""
    if abs(span) >= _HALF_RANGE:
        return first.like(False, BOOL)
    lowest = -_HALF_RANGE if is_signed else 0
    highest = lowest + 2 * _HALF_RANGE - 1
    at_most = ops.SLE if is_signed else ops.ULE
    if span > 0:
        return first.apply(at_most, highest - span)
    return first.like(lowest - span).apply(at_most, first)
