"""IEEE 754 arithmetic in integers: any format, any rounding, and no reliance on the device's floats."""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Rounding
from pumice.ir.terms import Term, iterate
from pumice.ir.types import BOOL, I32, I64, I128, Float, Type, integer

_ZERO_EXPONENT = -1 << 20  # below that of every other number


class Number(NamedTuple):
    """significand * 2**exponent. The significand's lowest bit may stand for lost ones below it."""

    negative: Term
    exponent: Term
    significand: Term

    def normalized(self, top: int) -> Number:
        """With the leading one at bit `top`, which is not below where it is."""
        shift = self.significand.clz() - (self.significand.width - 1 - top)
        exponent = self.significand.eq(0).select(_ZERO_EXPONENT, self.exponent - shift.resize(I32))
        return Number(self.negative, exponent, self.significand << shift)


def magnitude(x: Term) -> Term:
    return x.bits() & x.format.nan


def is_negative(x: Term) -> Term:
    return x.bits().slt(0)


def is_nan(x: Term) -> Term:
    format = x.format
    return magnitude(x) > format.infinity if format.has_infinity else magnitude(x).eq(format.nan)


def is_infinite(x: Term) -> Term:
    return magnitude(x).eq(x.format.infinity) & x.format.has_infinity


def is_zero(x: Term) -> Term:
    return magnitude(x).eq(0)


def is_tiny(x: Term) -> Term:
    """Zero or subnormal."""
    return magnitude(x) < x.format.smallest_normal


def flush(x: Term) -> Term:
    return is_tiny(x).select(x.bits() & x.format.sign, x.bits()).bitcast(x.type)


def with_sign(format: Float, negative: Term, bits: Term | int) -> Term:
    return (negative.select(format.sign, 0, integer(format.bits)) | bits).bitcast(format)


def _room_for(bits: int) -> Type:
    return next(type for type in (I32, I64, I128) if type.bits >= bits)


def unpack(x: Term, work: Type) -> Number:
    format, bits = x.format, magnitude(x).resize(work)
    field = (bits >> format.fraction_bits).umax(1)
    exponent = field.resize(I32) - (format.bias + format.fraction_bits)
    return Number(is_negative(x), exponent, bits - (field - 1 << format.fraction_bits))


def _shift_sticky(bits: Term, count: Term) -> Term:
    count = count.umin(bits.width - 1)
    kept = bits >> count
    return kept | (kept << count).ne(bits).resize(bits.type)


def _increment(rounding: Rounding, negative: Term, kept: Term, rest: Term, half: Term | int) -> Term:
    """Whether to round a magnitude up, given the bits that stay and those that go."""
    if rounding is Rounding.NEAREST:
        return rest + (kept & 1) > half
    return rest.ne(0) & _away_from_zero(rounding, negative)


def _away_from_zero(rounding: Rounding, negative: Term) -> Term:
    if rounding in (Rounding.NEAREST, Rounding.ZERO):
        return negative.like(rounding is Rounding.NEAREST)
    return negative if rounding is Rounding.DOWN else ~negative


def pack(format: Float, number: Number, rounding: Rounding) -> Term:
    work = _room_for(max(format.bits, number.significand.width))
    number = number._replace(significand=number.significand.resize(work))
    negative, exponent, bits = number.normalized(work.bits - 1)
    field = exponent + (work.bits - 1 + format.bias)
    if work is I128:
        low, high = bits.split(2)
        bits = high | low.ne(0).resize(I64)
    bits = _shift_sticky(bits, (1 - field).smax(0))
    dropped = bits.width - 1 - format.fraction_bits
    kept, rest = bits >> dropped, bits & (1 << dropped) - 1
    up = _increment(rounding, negative, kept, rest, 1 << dropped - 1)
    field = field.smax(1).smin(1 << format.exponent_bits).resize(bits.type)
    rounded = (field - 1 << format.fraction_bits) + kept + up.resize(bits.type)
    limit = _away_from_zero(rounding, negative).select(format.infinity, format.infinity - 1, bits.type)
    return with_sign(format, negative, rounded.umin(limit).resize(integer(format.bits)))


def _unless_special(finite: Term, nan: Term, infinite: Term, negative: Term) -> Term:
    format = finite.format
    return nan.select(
        finite.with_bits(format.nan), infinite.select(with_sign(format, negative, format.infinity), finite)
    )


def _sum(a: Number, b: Number, rounding: Rounding) -> Number:
    top = a.significand.width - 2
    a, b = a.normalized(top), b.normalized(top)
    swap = a.exponent.slt(b.exponent) | a.exponent.eq(b.exponent) & (a.significand < b.significand)
    large = Number(*(swap.select(y, x) for x, y in zip(a, b, strict=True)))
    small = Number(*(swap.select(x, y) for x, y in zip(a, b, strict=True)))
    aligned = _shift_sticky(small.significand, large.exponent - small.exponent)
    opposed = a.negative ^ b.negative
    total = large.significand + opposed.select(-aligned, aligned)
    negative = (opposed & total.eq(0)).select(rounding is Rounding.DOWN, large.negative)
    return Number(negative, large.exponent, total)


def _product(x: Term, y: Term) -> Number:
    work = _room_for(2 * x.format.fraction_bits + 6)
    a, b = (unpack(operand, _room_for(x.width)) for operand in (x, y))
    product = a.significand.resize(work) * b.significand.resize(work)
    return Number(a.negative ^ b.negative, a.exponent + b.exponent, product)


def add(x: Term, y: Term, rounding: Rounding) -> Term:
    work = _room_for(x.width)
    finite = pack(x.format, _sum(unpack(x, work), unpack(y, work), rounding), rounding)
    nan = is_nan(x) | is_nan(y) | is_infinite(x) & is_infinite(y) & (is_negative(x) ^ is_negative(y))
    return _unless_special(finite, nan, is_infinite(x) | is_infinite(y), is_negative(is_infinite(x).select(x, y)))


def _product_is_nan(x: Term, y: Term) -> Term:
    return is_nan(x) | is_nan(y) | is_infinite(x) & is_zero(y) | is_zero(x) & is_infinite(y)


def multiply(x: Term, y: Term, rounding: Rounding) -> Term:
    product = _product(x, y)
    finite = pack(x.format, product, rounding)
    return _unless_special(finite, _product_is_nan(x, y), is_infinite(x) | is_infinite(y), product.negative)


def fma(x: Term, y: Term, z: Term, rounding: Rounding) -> Term:
    product, addend = _product(x, y), unpack(z, _room_for(z.width))
    addend = addend._replace(significand=addend.significand.resize(product.significand.type))
    finite = pack(x.format, _sum(product, addend, rounding), rounding)
    infinite = is_infinite(x) | is_infinite(y)
    nan = _product_is_nan(x, y) | is_nan(z) | infinite & is_infinite(z) & (product.negative ^ addend.negative)
    return _unless_special(finite, nan, infinite | is_infinite(z), infinite.select(product.negative, addend.negative))


def divide(x: Term, y: Term, rounding: Rounding) -> Term:
    top, work = x.format.fraction_bits, _room_for(x.width)
    a, b = unpack(x, work).normalized(top), unpack(y, work).normalized(top)

    def step(left: Term, quotient: Term, rest: Term) -> list[Term]:
        fits = rest >= b.significand
        return [left.ne(1), left - 1, quotient << 1 | fits.resize(work), fits.select(rest - b.significand, rest) << 1]

    digits = top + 4
    _, quotient, rest = iterate([x.like(digits, I32), x.like(0, work), a.significand], step)
    sticky = (rest.ne(0) & ~is_zero(x)).resize(work)
    number = Number(a.negative ^ b.negative, a.exponent - b.exponent - digits, quotient << 1 | sticky)
    finite = is_infinite(y).select(with_sign(x.format, number.negative, 0), pack(x.format, number, rounding))
    nan = is_nan(x) | is_nan(y) | is_zero(x) & is_zero(y) | is_infinite(x) & is_infinite(y)
    return _unless_special(finite, nan, is_infinite(x) | is_zero(y), number.negative)


def sqrt(x: Term, rounding: Rounding) -> Term:
    work = _room_for(x.width)
    negative, exponent, bits = unpack(x, work).normalized(work.bits - 1)
    odd = exponent & 1

    def step(left: Term, root: Term, rest: Term, unread: Term) -> list[Term]:
        rest, trial = rest << 2 | unread >> work.bits - 2, root << 2 | 1
        fits = rest >= trial
        return [left.ne(1), left - 1, root << 1 | fits.resize(work), fits.select(rest - trial, rest), unread << 2]

    digits, zero = x.format.fraction_bits + 3, x.like(0, work)
    _, root, rest, _ = iterate([x.like(digits, I32), zero, zero, bits >> odd], step)
    exponent = (exponent + odd).sar(1) + (work.bits // 2 - digits - 1)
    finite = pack(x.format, Number(negative, exponent, root << 1 | rest.ne(0).resize(work)), rounding)
    return _unless_special(finite, is_nan(x) | negative & ~is_zero(x), is_infinite(x), negative)


def convert(x: Term, format: Float, rounding: Rounding) -> Term:
    finite = pack(format, unpack(x, _room_for(x.width)), rounding)
    return _unless_special(finite, is_nan(x), is_infinite(x), is_negative(x))


def from_integer(n: Term, format: Float, signed: bool, rounding: Rounding) -> Term:
    negative = n.slt(0) if signed else n.like(0, BOOL)
    return pack(format, Number(negative, n.like(0, I32), negative.select(-n, n)), rounding)


def to_integer(x: Term, type: Type) -> Term:
    negative, exponent, bits = unpack(x, I64)
    whole = exponent.slt(0).select(bits >> (-exponent).umin(63), bits << exponent)
    return negative.select(-whole, whole).resize(type)


def round_to_integral(x: Term, rounding: Rounding) -> Term:
    format, bits, negative = x.format, magnitude(x), is_negative(x)
    one, half = format.encode(1), format.encode(0.5)
    places = (format.bias + format.fraction_bits - (bits >> format.fraction_bits)).smax(0)
    unit = bits.like(1) << places
    rest = bits & unit - 1
    up = _increment(rounding, negative, bits >> places, rest, unit >> 1) & rest.ne(0)
    small = _increment(rounding, negative, bits.like(0), bits, half).select(one, bits.like(0))
    return with_sign(format, negative, (bits < one).select(small, bits - rest + up.select(unit, 0)))


def _ordinal(x: Term) -> Term:
    """A signed integer that orders as the number does, with both zeros at 0."""
    return is_negative(x).select(-magnitude(x), magnitude(x))


def compare(op: ops.Op, x: Term, y: Term) -> Term:
    on_integers = {ops.FEQ: ops.EQ, ops.FLT: ops.SLT, ops.FLE: ops.SLE}[op]
    return _ordinal(x).apply(on_integers, _ordinal(y)) & ~is_nan(x) & ~is_nan(y)
