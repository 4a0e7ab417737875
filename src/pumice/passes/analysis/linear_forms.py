"""Writes each integer as a constant plus multiples of other values, in the wrapping arithmetic of its type.

    %a: i32 = shl %i, i32 2
    %b: i32 = add %a, %n
    %c: i32 = sub %b, i32 8        has the linear form    4 * %i + %n - 8

Two addresses whose forms have the same terms differ by a known constant, however the source spelled them.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.terms import Term, constant
from pumice.ir.types import I32, I64, S32, Type, lowest_set_bit, signed

# These are the types of indices and addresses.
LINEAR_TYPES = frozenset({I32, I64, S32})
# A longer sum stays one opaque term, which keeps the analysis linear in the size of the code.
_MOST_TERMS = 8
_ALIGNMENT_OF_ZERO = 1 << 64


class Linear(NamedTuple):
    """A constant, and the factor of each term. All of these numbers are signed."""

    constant: int
    terms: dict[Value, int]

    @staticmethod
    def of(value: Value) -> Linear:
        return Linear(0, {value: 1})

    def plus(self, other: Linear, factor: int, bits: int) -> Linear:
        """Returns this form plus `factor` times another, in integers of that many bits."""
        mask = (1 << bits) - 1
        terms = dict(self.terms)
        for value, multiple in other.terms.items():
            terms[value] = signed((terms.get(value, 0) + factor * multiple) & mask, bits)
        total = signed((self.constant + factor * other.constant) & mask, bits)
        return Linear(total, {value: multiple for value, multiple in terms.items() if multiple})

    @property
    def alignment(self) -> int:
        """Returns a power of two that divides the value."""
        numbers = (self.constant, *self.terms.values())
        return min((lowest_set_bit(number) for number in numbers if number), default=_ALIGNMENT_OF_ZERO)

    def build(self, builder: Builder, type: Type) -> Term:
        total = constant(builder, type, 0)
        for value, multiple in self.terms.items():
            total += Term(builder, value) * multiple
        return total + self.constant


_ZERO = Linear(0, {})


class LinearForms:
    """`forms[value]` is a value's linear form. A value from outside the region is a term of its own."""

    def __init__(self, region: Region) -> None:
        self.forms: dict[Value, Linear] = {}
        for instr in region.walk():
            if instr.type in LINEAR_TYPES and len(instr.args) == 2:
                form = self.decompose(instr)
                if form and len(form.terms) <= _MOST_TERMS:
                    self.forms[instr] = form

    def __getitem__(self, value: Value) -> Linear:
        if isinstance(value, Const):
            return Linear(signed(value.bits, value.type.bits), {})
        return self.forms.get(value) or Linear(0, {value: 1})

    def decompose(self, instr: Instr) -> Linear | None:
        op = instr.op
        bits = instr.type.bits
        left, right = instr.args
        if op is ops.ADD:
            return self[left].plus(self[right], 1, bits)
        if op is ops.SUB:
            return self[left].plus(self[right], -1, bits)
        if not isinstance(right, Const):
            return None
        if op is ops.MUL:
            return _ZERO.plus(self[left], right.bits, bits)
        if op is ops.SHL:
            return _ZERO.plus(self[left], 1 << (right.bits % bits), bits)
        if op is ops.OR and right.bits < self[left].alignment:
            # The constant only sets bits that are zero, so it is added.
            return self[left].plus(self[right], 1, bits)
        if op is ops.XOR and right.bits == (1 << bits) - 1:
            # In two's complement, ~x is -1 - x.
            return self[right].plus(self[left], -1, bits)
        return None
