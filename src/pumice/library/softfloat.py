"""IEEE 754 arithmetic in integers: any format, any rounding, and no reliance on the device's floats."""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Rounding
from pumice.ir.terms import Term, iterate
from pumice.ir.types import BOOL, I32, I64, I128, Float, Type, integer

_ZERO_EXPONENT = -(1 << 20)  # A zero gets an exponent below that of every other number, so it is the smaller addend.


class Number(NamedTuple):
    """The number significand * 2**exponent. The lowest bit may be sticky: set if any bit below it was lost."""

    negative: Term
    exponent: Term
    significand: Term

    def normalized(self, top: int) -> Number:
        """Moves the leading one up to bit `top`."""
        shift = self.significand.clz() - (self.significand.width - 1 - top)
        exponent = self.significand.eq(0).select(_ZERO_EXPONENT, self.exponent - shift.resize(I32))
        return Number(self.negative, exponent, self.significand << shift)


def magnitude(x: Term) -> Term:
    """Returns the bits without the sign."""
    return x.bits() & (x.format.sign - 1)


def top_word(x: Term) -> Term:
    """Returns the 32 highest bits, which have an f32's or f64's sign and exponent."""
    return x.split(x.type.size // I32.size)[-1]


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
    """Tests whether x is zero or subnormal."""
    return magnitude(x) < x.format.smallest_normal


def flush(x: Term) -> Term:
    has_no_exponent = (x.bits() & x.format.infinity).eq(0)
    return has_no_exponent.select(x.bits() & x.format.sign, x.bits()).bitcast(x.type)


def with_sign(format: Float, negative: Term, bits: Term | int) -> Term:
    return (negative.select(format.sign, 0, integer(format.bits)) | bits).bitcast(format)


def copy_sign(x: Term, signed: Term) -> Term:
    return (magnitude(x) | (signed.bits() & x.format.sign)).bitcast(x.type)


def _room_for(bits: int) -> Type:
    return next(type for type in (I32, I64, I128) if type.bits >= bits)


def unpack(x: Term, work: Type) -> Number:
    """Takes a finite float apart. The significand gets the integer type `work`."""
    format = x.format
    bits = magnitude(x).resize(work)
    # A subnormal has the scale of the exponent field 1, with no leading one.
    field = (bits >> format.fraction_bits).umax(1)
    exponent = field.resize(I32) - (format.bias + format.fraction_bits)
    return Number(is_negative(x), exponent, bits - ((field - 1) << format.fraction_bits))


def _shift_sticky(bits: Term, count: Term) -> Term:
    """Shifts right, and sets the lowest bit if any set bit was shifted out."""
    count = count.umin(bits.width - 1)
    kept = bits >> count
    return kept | (kept << count).ne(bits).resize(bits.type)


def rounds_up(rounding: Rounding, negative: Term, kept: Term, dropped: Term, half: Term | int) -> Term:
    """Decides whether a magnitude rounds up, given the bits that it keeps and those that it drops."""
    if rounding is Rounding.NEAREST:
        return (dropped + (kept & 1)) > half  # A tie goes up only from an odd number.
    return dropped.ne(0) & may_round_outwards(rounding, negative)


def may_round_outwards(rounding: Rounding, negative: Term) -> Term:
    if rounding in (Rounding.NEAREST, Rounding.ZERO):
        return negative.like(rounding is Rounding.NEAREST)
    return negative if rounding is Rounding.DOWN else ~negative


def pack(format: Float, number: Number, rounding: Rounding) -> Term:
    """Rounds a number to a float, which may be subnormal or overflow."""
    work = _room_for(max(format.bits, number.significand.width))
    number = number._replace(significand=number.significand.resize(work))
    negative, exponent, bits = number.normalized(work.bits - 1)
    field = exponent + (work.bits - 1 + format.bias)
    if work is I128:
        # Rounding needs only the upper half, and a sticky bit for the lower.
        low, high = bits.split(2)
        bits = high | low.ne(0).resize(I64)
    # A subnormal has as many leading zeros as its exponent field falls short of 1.
    bits = _shift_sticky(bits, (1 - field).smax(0))
    excess = bits.width - 1 - format.fraction_bits
    kept = bits >> excess
    dropped = bits & ((1 << excess) - 1)
    up = rounds_up(rounding, negative, kept, dropped, half=1 << (excess - 1))
    field = field.smax(1).smin(1 << format.exponent_bits).resize(bits.type)
    # The leading one of `kept` adds 1 to the exponent field, and so does a carry from rounding.
    rounded = ((field - 1) << format.fraction_bits) + kept + up.resize(bits.type)
    limit = may_round_outwards(rounding, negative).select(format.infinity, format.infinity - 1, bits.type)
    return with_sign(format, negative, rounded.umin(limit).resize(integer(format.bits)))


def _unless_special(finite: Term, nan: Term, infinite: Term, negative: Term) -> Term:
    """Replaces a result by a NaN or an infinity where those conditions hold. `negative` is the infinity's sign."""
    format = finite.format
    number = infinite.select(with_sign(format, negative, format.infinity), finite)
    return nan.select(finite.with_bits(format.nan), number)


def _sum(a: Number, b: Number, rounding: Rounding) -> Number:
    top = a.significand.width - 2  # The highest bit is left for the carry.
    a = a.normalized(top)
    b = b.normalized(top)
    b_is_larger = a.exponent.slt(b.exponent) | (a.exponent.eq(b.exponent) & (a.significand < b.significand))
    large = Number(*(b_is_larger.select(of_b, of_a) for of_a, of_b in zip(a, b, strict=True)))
    small = Number(*(b_is_larger.select(of_a, of_b) for of_a, of_b in zip(a, b, strict=True)))
    aligned = _shift_sticky(small.significand, large.exponent - small.exponent)
    opposed = a.negative ^ b.negative
    total = large.significand + opposed.select(-aligned, aligned)
    # Numbers that cancel give +0, except when rounding down.
    negative = (opposed & total.eq(0)).select(rounding is Rounding.DOWN, large.negative)
    return Number(negative, large.exponent, total)


def _product(x: Term, y: Term) -> Number:
    """Returns the exact product, with four bits to spare for the carry and the rounding of an fma."""
    work = _room_for(2 * (x.format.fraction_bits + 1) + 4)
    a = unpack(x, _room_for(x.width))
    b = unpack(y, _room_for(x.width))
    product = a.significand.resize(work) * b.significand.resize(work)
    return Number(a.negative ^ b.negative, a.exponent + b.exponent, product)


def add(x: Term, y: Term, rounding: Rounding) -> Term:
    work = _room_for(x.width)
    finite = pack(x.format, _sum(unpack(x, work), unpack(y, work), rounding), rounding)
    nan = is_nan(x) | is_nan(y) | (is_infinite(x) & is_infinite(y) & (is_negative(x) ^ is_negative(y)))
    return _unless_special(finite, nan, is_infinite(x) | is_infinite(y), is_negative(is_infinite(x).select(x, y)))


def _product_is_nan(x: Term, y: Term) -> Term:
    return is_nan(x) | is_nan(y) | (is_infinite(x) & is_zero(y)) | (is_zero(x) & is_infinite(y))


def multiply(x: Term, y: Term, rounding: Rounding) -> Term:
    product = _product(x, y)
    finite = pack(x.format, product, rounding)
    return _unless_special(finite, _product_is_nan(x, y), is_infinite(x) | is_infinite(y), product.negative)


def fma(x: Term, y: Term, z: Term, rounding: Rounding) -> Term:
    product = _product(x, y)
    addend = unpack(z, _room_for(z.width))
    addend = addend._replace(significand=addend.significand.resize(product.significand.type))
    finite = pack(x.format, _sum(product, addend, rounding), rounding)
    infinite = is_infinite(x) | is_infinite(y)
    nan = _product_is_nan(x, y) | is_nan(z) | (infinite & is_infinite(z) & (product.negative ^ addend.negative))
    return _unless_special(finite, nan, infinite | is_infinite(z), infinite.select(product.negative, addend.negative))


def divide(x: Term, y: Term, rounding: Rounding) -> Term:
    """Divides by restoring long division, one bit at a time."""
    top = x.format.fraction_bits
    work = _room_for(x.width)
    a = unpack(x, work).normalized(top)
    b = unpack(y, work).normalized(top)

    def step(steps_left: Term, quotient: Term, remainder: Term) -> list[Term]:
        fits = remainder >= b.significand
        return [
            steps_left.ne(1),
            steps_left - 1,
            (quotient << 1) | fits.resize(work),
            fits.select(remainder - b.significand, remainder) << 1,
        ]

    digits = top + 4  # The first digit may be 0, the next is the leading one, and two more serve the rounding.
    _, quotient, remainder = iterate([x.like(digits, I32), x.like(0, work), a.significand], step)
    sticky = (remainder.ne(0) & ~is_zero(x)).resize(work)
    number = Number(a.negative ^ b.negative, a.exponent - b.exponent - digits, (quotient << 1) | sticky)
    finite = is_infinite(y).select(with_sign(x.format, number.negative, 0), pack(x.format, number, rounding))
    nan = is_nan(x) | is_nan(y) | (is_zero(x) & is_zero(y)) | (is_infinite(x) & is_infinite(y))
    return _unless_special(finite, nan, is_infinite(x) | is_zero(y), number.negative)


def sqrt(x: Term, rounding: Rounding) -> Term:
    """Finds the root digit by digit. Each step reads two bits of x, and gives one of the root."""
    work = _room_for(x.width)
    negative, exponent, bits = unpack(x, work).normalized(work.bits - 1)
    odd = exponent & 1  # The exponent must be even to be halved.

    def step(steps_left: Term, root: Term, remainder: Term, unread: Term) -> list[Term]:
        remainder = (remainder << 2) | (unread >> (work.bits - 2))
        trial = (root << 2) | 1
        fits = remainder >= trial
        return [
            steps_left.ne(1),
            steps_left - 1,
            (root << 1) | fits.resize(work),
            fits.select(remainder - trial, remainder),
            unread << 2,
        ]

    digits = x.format.fraction_bits + 3  # These are the leading one, the fraction, and two for the rounding.
    zero = x.like(0, work)
    _, root, remainder, _ = iterate([x.like(digits, I32), zero, zero, bits >> odd], step)
    exponent = (exponent + odd).sar(1) + (work.bits // 2 - digits - 1)
    significand = (root << 1) | remainder.ne(0).resize(work)
    finite = pack(x.format, Number(negative, exponent, significand), rounding)
    return _unless_special(finite, is_nan(x) | (negative & ~is_zero(x)), is_infinite(x), negative)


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
    format = x.format
    bits = magnitude(x)
    negative = is_negative(x)
    one = format.encode(1)
    # From 1 upwards, the bits after the binary point are cleared in place. A carry goes on into the exponent field.
    places = (format.bias + format.fraction_bits - (bits >> format.fraction_bits)).smax(0)
    unit = bits.like(1) << places
    dropped = bits & (unit - 1)
    up = rounds_up(rounding, negative, bits >> places, dropped, half=unit >> 1) & dropped.ne(0)
    # A smaller magnitude becomes 0 or 1.
    small = rounds_up(rounding, negative, bits.like(0), bits, half=format.encode(0.5)).select(one, bits.like(0))
    return with_sign(format, negative, (bits < one).select(small, bits - dropped + up.select(unit, 0)))


def _ordinal(x: Term) -> Term:
    """Returns a signed integer that orders as the number does, with both zeros at 0."""
    return is_negative(x).select(-magnitude(x), magnitude(x))


def compare(op: ops.Op, x: Term, y: Term) -> Term:
    on_integers = {ops.FEQ: ops.EQ, ops.FLT: ops.SLT, ops.FLE: ops.SLE}[op]
    return _ordinal(x).apply(on_integers, _ordinal(y)) & ~is_nan(x) & ~is_nan(y)


def extremum(op: ops.Op, x: Term, y: Term) -> Term:
    """Builds fmin or fmax. A NaN gives way to the other operand, and -0 is less than +0."""

    def rank(number: Term) -> Term:
        bits = number.bits()
        return bits ^ (bits.sar(bits.width - 1) >> 1)

    x_wins = rank(x).slt(rank(y)) if op is ops.FMIN else rank(y).slt(rank(x))
    return (is_nan(y) | (x_wins & ~is_nan(x))).select(x, y)
