"""Integer operations in terms of narrower or plainer ones."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.ops import Op
from pumice.ir.terms import Term, join
from pumice.ir.types import F64, I64, integer


def multiply_high(a: Term, b: Term, signed: bool) -> Term:
    if a.width < 64:
        wide = integer(2 * a.width)
        return (a.resize(wide, signed) * b.resize(wide, signed)).split(2)[1]
    if signed:
        return multiply_high(a, b, False) - (a.sar(63) & b) - (b.sar(63) & a)
    (a0, a1), (b0, b1) = ([half.resize(I64) for half in x.split(2)] for x in (a, b))
    middle = a1 * b0 + (a0 * b0 >> 32)
    return a1 * b1 + (middle >> 32) + (a0 * b1 + (middle & 0xFFFFFFFF) >> 32)


def divide_signed(a: Term, b: Term) -> Term:
    quotient = abs(a) // abs(b)
    return (a ^ b).slt(0).select(-quotient, quotient)


def divide_in_f64(a: Term, b: Term) -> Term:
    """Exact up to 32 bits, and unlike integer division it has a vector instruction."""
    return (a.apply(ops.UTOF, type=F64) / b.apply(ops.UTOF, type=F64)).apply(ops.FTOU, type=a.type)


def _add(a: Term, b: Term) -> Term:
    (a0, a1), (b0, b1) = a.split(2), b.split(2)
    low = a0 + b0
    return join([low, a1 + b1 + (low < a0).resize(low.type)])


def _subtract(a: Term, b: Term) -> Term:
    (a0, a1), (b0, b1) = a.split(2), b.split(2)
    return join([a0 - b0, a1 - b1 - (a0 < b0).resize(a0.type)])


def _multiply(a: Term, b: Term) -> Term:
    (a0, a1), (b0, b1) = a.split(2), b.split(2)
    return join([a0 * b0, a0.apply(ops.UMULHI, b0) + a0 * b1 + a1 * b0])


def _shift_left(a: Term, count: Term) -> Term:
    (low, high), count = a.split(2), count.split(2)[0]
    far, shifted = (count & low.width).ne(0), low << count
    return join([far.select(0, shifted), far.select(shifted, high << count | low >> 1 >> ~count)])


def _shift_right(a: Term, count: Term) -> Term:
    (low, high), count = a.split(2), count.split(2)[0]
    far, shifted = (count & low.width).ne(0), high >> count
    return join([far.select(shifted, low >> count | high << 1 << ~count), far.select(0, shifted)])


def _less(a: Term, b: Term) -> Term:
    (a0, a1), (b0, b1) = a.split(2), b.split(2)
    return a1.eq(b1).select(a0 < b0, a1 < b1)


def _equal(a: Term, b: Term) -> Term:
    (a0, a1), (b0, b1) = a.split(2), b.split(2)
    return a0.eq(b0) & a1.eq(b1)


def _leading_zeros(a: Term) -> Term:
    low, high = a.split(2)
    return high.eq(0).select(low.clz() + low.width, high.clz()).resize(a.type)


def _bitwise(op: Op) -> Callable[[Term, Term], Term]:
    return lambda a, b: join([x.apply(op, y) for x, y in zip(a.split(2), b.split(2), strict=True)])


def _popcount(a: Term) -> Term:
    low, high = a.split(2)
    return (low.popcount() + high.popcount()).resize(a.type)


# Each operation, in terms of operations on the halves of its operands.
BY_HALVES: dict[Op, Callable[..., Term]] = {
    ops.ADD: _add,
    ops.SUB: _subtract,
    ops.MUL: _multiply,
    ops.SHL: _shift_left,
    ops.LSHR: _shift_right,
    ops.ULT: _less,
    ops.EQ: _equal,
    ops.NE: lambda a, b: ~_equal(a, b),
    ops.CLZ: _leading_zeros,
    ops.POPCOUNT: _popcount,
    ops.REVERSE: lambda a: join([half.apply(ops.REVERSE) for half in reversed(a.split(2))]),
    ops.SELECT: lambda c, a, b: join([c.select(x, y) for x, y in zip(a.split(2), b.split(2), strict=True)]),
    **{op: _bitwise(op) for op in (ops.AND, ops.OR, ops.XOR)},
}
