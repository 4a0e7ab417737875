"""Integers as a constant plus multiples of other values, in the wrapping arithmetic of their type."""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.terms import Term, constant
from pumice.ir.types import I32, I64, Type, signed

_MOST_TERMS = 8


class Linear(NamedTuple):
    """The constant and the factors are signed."""

    constant: int
    terms: dict[Value, int]

    def plus(self, other: Linear, factor: int, bits: int) -> Linear:
        def wrap(number: int) -> int:
            return signed(number & (1 << bits) - 1, bits)

        terms = dict(self.terms)
        for value, multiple in other.terms.items():
            terms[value] = wrap(terms.get(value, 0) + factor * multiple)
        return Linear(wrap(self.constant + factor * other.constant), {v: m for v, m in terms.items() if m})

    @property
    def alignment(self) -> int:
        """A power of two that divides the value."""
        return min((n & -n for n in (self.constant, *self.terms.values()) if n), default=1 << 64)

    def build(self, builder: Builder, type: Type) -> Term:
        total = constant(builder, type, 0)
        for value, multiple in self.terms.items():
            total += Term(builder, value) * multiple
        return total + self.constant


_ZERO = Linear(0, {})


class LinearForms:
    def __init__(self, region: Region) -> None:
        self.forms: dict[Value, Linear] = {}
        for instr in region.walk():
            if (instr.type is I32 or instr.type is I64) and len(instr.args) == 2:
                form = self.decompose(instr)
                if form and len(form.terms) <= _MOST_TERMS:
                    self.forms[instr] = form

    def __getitem__(self, value: Value) -> Linear:
        if isinstance(value, Const):
            return Linear(signed(value.bits, value.type.bits), {})
        return self.forms.get(value) or Linear(0, {value: 1})

    def decompose(self, instr: Instr) -> Linear | None:
        op, (a, b), bits = instr.op, instr.args, instr.type.bits
        if op is ops.ADD or op is ops.SUB:
            return self[a].plus(self[b], 1 if op is ops.ADD else -1, bits)
        if not isinstance(b, Const):
            return None
        if op is ops.MUL or op is ops.SHL:
            return _ZERO.plus(self[a], b.bits if op is ops.MUL else 1 << b.bits % bits, bits)
        if op is ops.OR and b.bits < self[a].alignment:
            return self[a].plus(self[b], 1, bits)
        if op is ops.XOR and b.bits == (1 << bits) - 1:
            return self[b].plus(self[a], -1, bits)
        return None
