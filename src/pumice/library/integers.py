"""Integer operations in terms of narrower or plainer ones."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.ops import Op
from pumice.ir.terms import Term, join
from pumice.ir.types import F64, I64, integer


def multiply_high(a: Term, b: Term, signed: bool) -> Term:
    """Returns the upper half of the full product."""
    if a.width < 64:
        wide = integer(2 * a.width)
        _, high = (a.resize(wide, signed) * b.resize(wide, signed)).split(2)
        return high
    if signed:
        # Read as unsigned, a negative factor is 2**64 too large, which adds the other factor to the upper half.
        return multiply_high(a, b, signed=False) - (a.sar(63) & b) - (b.sar(63) & a)
    a_low, a_high = (half.resize(I64) for half in a.split(2))
    b_low, b_high = (half.resize(I64) for half in b.split(2))
    middle = a_high * b_low + ((a_low * b_low) >> 32)
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (middle & 0xFFFFFFFF)) >> 32)


def _limit_towards(x: Term) -> Term:
    """Returns the least signed integer if x is negative, and the greatest otherwise."""
    return x.sar(x.width - 1) ^ ((1 << (x.width - 1)) - 1)


def add_saturating(a: Term, b: Term, signed: bool) -> Term:
    wrapped = a + b
    if not signed:
        return (wrapped < a).select(-1, wrapped)
    # A sum overflows when its sign differs from those of both operands.
    overflows = ((a ^ wrapped) & (b ^ wrapped)).slt(0)
    return overflows.select(_limit_towards(a), wrapped)


def subtract_saturating(a: Term, b: Term, signed: bool) -> Term:
    wrapped = a - b
    if not signed:
        return (a < b).select(0, wrapped)
    # A difference overflows when the sign of `a` differs from those of both `b` and the result.
    overflows = ((a ^ wrapped) & (a ^ b)).slt(0)
    return overflows.select(_limit_towards(a), wrapped)


def divide_signed(a: Term, b: Term) -> Term:
    quotient = abs(a) // abs(b)
    return (a ^ b).slt(0).select(-quotient, quotient)


def divide_in_f64(a: Term, b: Term) -> Term:
    """Divides integers of up to 32 bits in f64, which has vector instructions.

    (a + 1/2) / b is at least a relative 2**-33 from any integer, so two roundings cannot change its integral part. The
    reciprocal is worth having because the divisor is often the same in all lanes.
    """
    reciprocal = 1 / b.apply(ops.UTOF, type=F64)
    return ((a.apply(ops.UTOF, type=F64) + 0.5) * reciprocal).apply(ops.FTOU, type=a.type)


def _add(a: Term, b: Term) -> Term:
    a_low, a_high = a.split(2)
    b_low, b_high = b.split(2)
    low = a_low + b_low
    return join([low, a_high + b_high + (low < a_low).resize(low.type)])


def _subtract(a: Term, b: Term) -> Term:
    a_low, a_high = a.split(2)
    b_low, b_high = b.split(2)
    return join([a_low - b_low, a_high - b_high - (a_low < b_low).resize(a_low.type)])


def _multiply(a: Term, b: Term) -> Term:
    a_low, a_high = a.split(2)
    b_low, b_high = b.split(2)
    return join([a_low * b_low, a_low.apply(ops.UMULHI, b_low) + a_low * b_high + a_high * b_low])


# A shift takes its count modulo the width. So a shift by 1 and then by ~count is one by the width less the count,
# which leaves nothing where the count is 0.


def _shift_left(a: Term, count: Term) -> Term:
    low, high = a.split(2)
    count, _ = count.split(2)
    skips_a_half = (count & low.width).ne(0)
    shifted = low << count
    new_low = skips_a_half.select(0, shifted)
    new_high = skips_a_half.select(shifted, (high << count) | ((low >> 1) >> ~count))
    return join([new_low, new_high])


def _shift_right(a: Term, count: Term) -> Term:
    low, high = a.split(2)
    count, _ = count.split(2)
    skips_a_half = (count & low.width).ne(0)
    shifted = high >> count
    new_low = skips_a_half.select(shifted, (low >> count) | ((high << 1) << ~count))
    new_high = skips_a_half.select(0, shifted)
    return join([new_low, new_high])


def _less(a: Term, b: Term) -> Term:
    a_low, a_high = a.split(2)
    b_low, b_high = b.split(2)
    return a_high.eq(b_high).select(a_low < b_low, a_high < b_high)


def _equal(a: Term, b: Term) -> Term:
    a_low, a_high = a.split(2)
    b_low, b_high = b.split(2)
    return a_low.eq(b_low) & a_high.eq(b_high)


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
