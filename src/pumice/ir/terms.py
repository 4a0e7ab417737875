"""Arithmetic written as Python expressions, for the library and for front ends.

On integers, comparisons, `>>`, `//` and `%` are unsigned; the signed forms are methods. On floats, the
operators are loose: use `apply` for a given mode. Plain numbers take the type of the other operand.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import LOOSE, Access, FloatMode, Hint
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Value, const, from_bits
from pumice.ir.ops import Op
from pumice.ir.types import Float, Type, integer

Operand: TypeAlias = "Term | float"


def _operator(
    on_integers: Op | None, on_floats: Op | None = None, swap: bool = False
) -> Callable[[Term, Operand], Term]:
    def method(self: Term, other: Operand) -> Term:
        op = on_floats if isinstance(self.value.type.scalar, Float) else on_integers
        assert op, f"no such operator on {self.type}"
        return self.like(other).apply(op, self) if swap else self.apply(op, other)

    return method


class Term:
    __slots__ = ("builder", "value")

    def __init__(self, builder: Builder, value: Value) -> None:
        self.builder = builder
        self.value = value

    @property
    def type(self) -> Type:
        return self.value.type

    @property
    def width(self) -> int:
        return self.value.type.scalar.bits

    @property
    def format(self) -> Float:
        scalar = self.value.type.scalar
        assert isinstance(scalar, Float)
        return scalar

    @property
    def known(self) -> int | None:
        """Returns the bits of a term that is a constant."""
        return self.value.bits if isinstance(self.value, Const) else None

    def like(self, operand: Operand, type: Type | None = None) -> Term:
        """Returns the operand as a term. A number takes this term's type, unless another is given."""
        if isinstance(operand, Term):
            return operand
        return Term(self.builder, const(type or self.value.type, operand))

    def with_bits(self, bits: int) -> Term:
        return Term(self.builder, from_bits(self.value.type, bits))

    def apply(self, op: Op, *others: Operand, attr: Any = None, type: Type | None = None) -> Term:
        if attr is None and op.attribute is FloatMode:
            attr = LOOSE
        args = [self.like(other).value for other in others]
        return Term(self.builder, self.builder.emit(op, self.value, *args, attr=attr, type=type))

    __add__ = __radd__ = _operator(ops.ADD, ops.FADD)
    __mul__ = __rmul__ = _operator(ops.MUL, ops.FMUL)
    __and__ = __rand__ = _operator(ops.AND)
    __or__ = __ror__ = _operator(ops.OR)
    __xor__ = __rxor__ = _operator(ops.XOR)
    __sub__ = _operator(ops.SUB, ops.FSUB)
    __rsub__ = _operator(ops.SUB, ops.FSUB, swap=True)
    __truediv__ = _operator(None, ops.FDIV)
    __rtruediv__ = _operator(None, ops.FDIV, swap=True)
    __floordiv__ = _operator(ops.UDIV)
    __mod__ = _operator(ops.UREM)
    __lt__ = _operator(ops.ULT, ops.FLT)
    __le__ = _operator(ops.ULE, ops.FLE)
    __gt__ = _operator(ops.ULT, ops.FLT, swap=True)
    __ge__ = _operator(ops.ULE, ops.FLE, swap=True)
    eq = _operator(ops.EQ, ops.FEQ)
    ne = _operator(ops.NE)
    slt = _operator(ops.SLT)
    sgt = _operator(ops.SLT, swap=True)
    umin = _operator(ops.UMIN)
    umax = _operator(ops.UMAX)
    smin = _operator(ops.SMIN)
    smax = _operator(ops.SMAX)

    def __bool__(self) -> bool:
        raise TypeError("a term has no value until the kernel runs")

    def __invert__(self) -> Term:
        return self ^ -1

    def __neg__(self) -> Term:
        return self.apply(ops.FNEG) if isinstance(self.type.scalar, Float) else 0 - self

    def __abs__(self) -> Term:
        return self.apply(ops.FABS) if isinstance(self.type.scalar, Float) else self.smax(-self)

    def __lshift__(self, count: Operand) -> Term:
        return self.apply(ops.SHL, self.like(count).resize(self.type))

    def __rshift__(self, count: Operand) -> Term:
        return self.apply(ops.LSHR, self.like(count).resize(self.type))

    def sar(self, count: Operand) -> Term:
        """Shifts to the right, shifting in the sign."""
        return self.apply(ops.ASHR, self.like(count).resize(self.type))

    def clz(self) -> Term:
        return self.apply(ops.CLZ)

    def popcount(self) -> Term:
        return self.apply(ops.POPCOUNT)

    def lowest_bit(self) -> Term:
        """Returns the index of the lowest set bit, or the width for 0."""
        return (~self & (self - 1)).popcount()

    def bit(self, index: Operand) -> Term:
        return ((self >> index) & 1).ne(0)

    def fma(self, factor: Operand, addend: Operand) -> Term:
        return self.apply(ops.FMA, factor, addend)

    def select(self, then: Operand, otherwise: Operand, type: Type | None = None) -> Term:
        """`type` is needed when both choices are plain numbers."""
        type = type or next(choice.type for choice in (then, otherwise) if isinstance(choice, Term))
        return self.apply(ops.SELECT, self.like(then, type), self.like(otherwise, type))

    def choose(self, then: Callable[[], Term], otherwise: Callable[[], Term], hint: Hint | None = None) -> Term:
        """This is like `select`, but computes only the choice that is taken."""
        (result,) = self.builder.if_(self.value, lambda: [then().value], lambda: [otherwise().value], hint=hint)
        return Term(self.builder, result)

    def resize(self, type: Type, signed: bool = False) -> Term:
        if type.bits == self.type.bits:
            return self
        widen = ops.SEXT if signed else ops.ZEXT
        return self.apply(ops.TRUNC if type.bits < self.type.bits else widen, type=type)

    def bitcast(self, type: Type) -> Term:
        return self if type is self.type else self.apply(ops.BITCAST, type=type)

    def bits(self) -> Term:
        return self.bitcast(integer(self.type.bits))

    def split(self, count: int) -> list[Term]:
        """Returns the bits as `count` equal integers, the lowest first. `count` is a power of two."""
        if count == 1:
            return [self.bits()]
        bits = self.bits()
        half = integer(self.type.bits // 2)
        lower_parts = bits.resize(half).split(count // 2)
        upper_parts = bits.apply(ops.HIGH, type=half).split(count // 2)
        return lower_parts + upper_parts

    def parts(self, count: int) -> list[Term]:
        """Returns a vector's elements."""
        return [self.apply(ops.EXTRACT, attr=index, type=self.type.scalar) for index in range(count)]

    def load(self, type: Type, access: Access) -> Term:
        return self.apply(ops.LOAD, attr=access, type=type)

    def store(self, value: Term, access: Access) -> None:
        self.apply(ops.STORE, value, attr=access)


def join(parts: Sequence[Term]) -> Term:
    """Returns the integer that has these parts, the lowest first. This undoes `Term.split`."""
    if len(parts) == 1:
        return parts[0].bits()
    middle = len(parts) // 2
    low = join(parts[:middle])
    high = join(parts[middle:])
    return low.apply(ops.JOIN, high, type=integer(2 * low.width))


def terms(builder: Builder, values: Sequence[Value]) -> list[Term]:
    return [Term(builder, value) for value in values]


def constant(builder: Builder, type: Type, number: float) -> Term:
    return Term(builder, const(type, number))


def query(builder: Builder, op: Op, attr: Any = None) -> Term:
    """Builds an operation that has no operands."""
    return Term(builder, builder.emit(op, attr=attr))


def launch_value(builder: Builder, value: LaunchValue) -> Term:
    return query(builder, ops.LAUNCH_VALUE, value)


def iterate(starts: Sequence[Term], step: Callable[..., Sequence[Term]], hint: Hint | None = None) -> list[Term]:
    """Loop over a state. `step` returns whether to go on, then the new state; the last one is the result."""
    builder = starts[0].builder

    def body(*params: Value) -> list[Value]:
        again, *state = (term.value for term in step(*terms(builder, params)))
        return [again, *state, *state]

    results = builder.loop([start.value for start in starts], body)
    builder.body[-1].attr = hint
    return terms(builder, results)
