"""Functions of f32 that are within a few ulp everywhere, with C's special cases. The harder ones work in f64."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import LOOSE, Rounding
from pumice.ir.terms import Term, iterate
from pumice.ir.types import F32, F64, I32, I64, Float
from pumice.library import approximate, floats
from pumice.library.approximate import polynomial
from pumice.library.softfloat import is_infinite, is_nan, is_negative, is_zero, magnitude, with_sign

_LN2 = math.log(2)
_LN2_HIGH = 0.693359375  # This part of log(2) has few enough bits for its multiples to be exact in f32.
_ROUNDER = 1.5 * 2**52  # Adding this to an f64 leaves the nearest integer in the low bits.
_TWO_OVER_PI = 0xA2F9836E4E441529FC2757D1F534DDC0DB6295993C439041  # These are the first 192 bits of 2 / pi.
_TOWARDS_ZERO = LOOSE._replace(rounding=Rounding.ZERO)

# Past each of these limits the result in f32 no longer changes, and within them no exponent field overflows.
_EXP_LIMIT_F32 = 110
_EXP_LIMIT_F64 = 200
_TANH_LIMIT = 20
_LDEXP_LIMIT = 400
_EVEN_FROM = 2**24


def in_f32(function: Callable[..., Term], *operands: Term) -> Term:
    """Applies a function of f32 to floats that may be narrower. The result has the first operand's format."""
    format = operands[0].type
    if format is F64:
        raise UnsupportedError("this function of a double is not supported")
    widened = [floats.convert(x, F32) if isinstance(x.type, Float) else x for x in operands]
    return floats.convert(function(*widened), format)


def _wide(x: Term) -> Term:
    return floats.convert(x, F64)


def _narrow(x: Term) -> Term:
    return floats.convert(x, F32)


# The helpers below work in f64, and are right to about 2**-32.


def _divide(a: Term, b: Term) -> Term:
    """Vulkan promises only f32's precision of a quotient, so it gets one correction. `b` is finite, and not 0."""
    quotient = a / b
    return quotient + (a - quotient * b) / b


def _exp_parts(x: Term) -> tuple[Term, Term]:
    """Returns a power of two and a small rest, such that exp(x) is scale * (1 + rest)."""
    x = approximate.clamp(x, _EXP_LIMIT_F64)
    shifted = x * (1 / _LN2) + _ROUNDER
    reduced = x - (shifted - _ROUNDER) * _LN2
    scale = ((shifted.bits() + F64.bias) << F64.fraction_bits).bitcast(F64)
    rest = polynomial(reduced, [1 / math.factorial(n) for n in range(1, 10)]) * reduced
    return scale, rest


def _exp(x: Term) -> Term:
    scale, rest = _exp_parts(x)
    return scale * rest + scale


def _expm1(x: Term) -> Term:
    scale, rest = _exp_parts(x)
    return scale * rest + (scale - 1)


def _atanh_series(x: Term) -> Term:
    return polynomial(x * x, [1 / (2 * n + 1) for n in range(7)]) * x


def _atan_series(x: Term) -> Term:
    return polynomial(x * x, [(-1) ** n / (2 * n + 1) for n in range(12)]) * x


def _log(x: Term) -> Term:
    # x is 2**exponent * m, with m between sqrt(1/2) and sqrt(2), and log(m) is 2 * atanh((m - 1) / (m + 1)).
    exponent = (x.bits() - F64.encode(math.sqrt(0.5))).sar(F64.fraction_bits)
    m = (x.bits() - (exponent << F64.fraction_bits)).bitcast(F64)
    result = exponent.resize(I32).apply(ops.STOF, type=F64) * _LN2 + 2 * _atanh_series(_divide(m - 1, m + 1))
    special = is_zero(x).select(-math.inf, x.eq(math.inf).select(math.inf, math.nan, F64))
    return ((x > 0) & (x < math.inf)).select(result, special)


def _log1p(x: Term) -> Term:
    return (abs(x) < 2.0**-20).select(x - x * x * 0.5, _log(x + 1))


def _upper_angle(y: Term, x: Term) -> Term:
    """Returns atan2(y, x) for a y that is not negative. Vulkan does not promise 0 of a division by infinity."""
    return approximate.upper_angle(y, x, _atan_series, lambda low, high: is_infinite(high).select(0, low / high))


def _bits_of_two_over_pi(start: Term) -> list[Term]:
    """Returns 96 bits of 2 / pi as three words, the highest first. `start` counts from 32 zeros before the number."""
    table = [0, *((_TWO_OVER_PI >> shift) & 0xFFFFFFFF for shift in range(160, -1, -32)), 0]
    words = []
    for place in range(4):
        word = start.like(0)
        for index in range(5):
            word = (start >> 5).eq(index).select(table[index + place], word)
        words.append(word)
    # Shifts count modulo 32, so shifting by 1 and then by ~start shifts by 32 - start, even where start is 0.
    return [(high << start) | ((low >> 1) >> ~start) for high, low in pairwise(words)]


def _quarter_turns(x: Term) -> tuple[Term, Term]:
    """Splits |x| into a count of quarter turns and a rest in radians, by Payne and Hanek's reduction.

    The early bits of 2 / pi only add whole turns, and the late ones add too little, so x's exponent picks a window.
    """
    exponent = magnitude(x) >> F32.fraction_bits
    significand = (x.bits() & (F32.smallest_normal - 1)) | F32.smallest_normal
    first_exponent = 120  # At this biased exponent, the window starts with the 32 zeros.
    window = _bits_of_two_over_pi(exponent.umax(first_exponent) - first_exponent)
    high, middle, low = (word.resize(I64) * significand.resize(I64) for word in window)
    turns = (high << 32) + middle + (low >> 32)  # in units of 2**-62 of a quarter turn
    count = (turns + (1 << 61)) >> 62
    rest_low, rest_high = (turns - (count << 62)).split(2)
    rest = rest_high.apply(ops.STOF, type=F64) * 2.0**32 + rest_low.apply(ops.UTOF, type=F64)
    radians = rest * (math.pi / 2**63)
    needs_no_reduction = abs(x) < 0.75
    angle = abs(_wide(x))
    return (
        needs_no_reduction.select(0, count.resize(I32)),
        needs_no_reduction.select(angle, (angle < math.inf).select(radians, math.nan)),
    )


def _sine(count: Term, rest: Term) -> Term:
    """Returns the sine of `count` quarter turns plus `rest` radians."""
    sine = polynomial(rest * rest, [(-1) ** n / math.factorial(2 * n + 1) for n in range(6)]) * rest
    cosine = polynomial(rest * rest, [(-1) ** n / math.factorial(2 * n) for n in range(6)])
    value = count.bit(0).select(cosine, sine)
    return count.bit(1).select(-value, value)


def _odd(x: Term, at_magnitude: Term) -> Term:
    """Returns an odd function's value at x, in f32, given its value at |x|."""
    result = _narrow(at_magnitude)
    return is_negative(x).select(-result, result)


# The functions below take and give f32.


def exp(x: Term) -> Term:
    """The whole powers of two come off first, in two parts, so that no bits of a large x are lost."""
    x = approximate.clamp(x, _EXP_LIMIT_F32)
    whole = (x * (1 / _LN2)).apply(ops.FROUND)
    reduced = whole.fma(-(_LN2 - _LN2_HIGH), whole.fma(-_LN2_HIGH, x))
    series = polynomial(reduced, [1 / math.factorial(n) for n in range(8)])
    return approximate.times_power_of_two(series, whole.apply(ops.FTOS, type=I32))


def exp10(x: Term) -> Term:
    return _narrow(_exp(_wide(x) * math.log(10)))


def log(x: Term) -> Term:
    return approximate.log2(x) * _LN2


log2 = approximate.log2


def log10(x: Term) -> Term:
    return _narrow(_log(_wide(x)) * (1 / math.log(10)))


def pow(x: Term, y: Term) -> Term:
    def is_whole(z: Term) -> Term:
        return z.apply(ops.FROUND).eq(z)

    result = _narrow(_exp(_log(abs(_wide(x))) * _wide(y)))
    is_odd_power_of_negative = is_negative(x) & is_whole(y) & ~is_whole(y * 0.5)
    result = is_odd_power_of_negative.select(-result, result)
    is_root_of_negative = (x < 0) & ~is_infinite(x) & ~is_whole(y)
    result = is_root_of_negative.select(math.nan, result)
    # C makes these 1 even where the other operand is a NaN.
    is_one = is_zero(y) | x.eq(1) | (x.eq(-1) & is_infinite(y))
    return is_one.select(1, result)


def sin(x: Term) -> Term:
    return _odd(x, _sine(*_quarter_turns(x)))


def cos(x: Term) -> Term:
    count, rest = _quarter_turns(x)
    return _narrow(_sine(count + 1, rest))


def tan(x: Term) -> Term:
    count, rest = _quarter_turns(x)
    return _odd(x, _divide(_sine(count, rest), _sine(count + 1, rest)))


def _half_turns(x: Term) -> tuple[Term, Term]:
    """Splits pi * |x| into a count of quarter turns and a rest in radians. Only the last product is inexact."""
    angle = abs(_wide(x))
    # Every f32 from this limit on is even, and so a whole number of turns.
    angle = (angle >= _EVEN_FROM).select(0, angle)
    count = (angle * 2).apply(ops.FROUND, attr=LOOSE)
    rest = is_infinite(x).select(math.nan, (angle - count * 0.5) * math.pi)
    return floats.to_integer_saturating(count, I32, signed=True), rest


def sinpi(x: Term) -> Term:
    return _odd(x, _sine(*_half_turns(x)))


def cospi(x: Term) -> Term:
    count, rest = _half_turns(x)
    return _narrow(_sine(count + 1, rest))


def tanpi(x: Term) -> Term:
    count, rest = _half_turns(x)
    is_pole = count.bit(0) & rest.eq(0)
    at_pole = count.bit(1).select(-math.inf, math.inf, F64)
    return _odd(x, is_pole.select(at_pole, _divide(_sine(count, rest), _sine(count + 1, rest))))


def _other_side(x: Term) -> Term:
    """Returns the other leg of a right triangle that has the leg x and a hypotenuse of 1."""
    return (1 - _wide(x) * _wide(x)).apply(ops.SQRT)


def asin(x: Term) -> Term:
    return _odd(x, _upper_angle(abs(_wide(x)), _other_side(x)))


def acos(x: Term) -> Term:
    return is_infinite(x).select(math.nan, _narrow(_upper_angle(_other_side(x), _wide(x))))


def atan(x: Term) -> Term:
    return atan2(x, x.like(1))


def atan2(y: Term, x: Term) -> Term:
    return (is_nan(x) | is_nan(y)).select(math.nan, _odd(y, _upper_angle(abs(_wide(y)), _wide(x))))


def sinh(x: Term) -> Term:
    return _odd(x, (_expm1(abs(_wide(x))) - _expm1(-abs(_wide(x)))) * 0.5)


def cosh(x: Term) -> Term:
    return _narrow((_exp(_wide(x)) + _exp(-_wide(x))) * 0.5)


def tanh(x: Term) -> Term:
    grown = _expm1(approximate.clamp(abs(_wide(x)), _TANH_LIMIT) * 2)
    return _odd(x, _divide(grown, grown + 2))


def asinh(x: Term) -> Term:
    w = abs(_wide(x))
    return is_infinite(x).select(x, _odd(x, _log1p(w + w * w / (1 + (w * w + 1).apply(ops.SQRT)))))


def acosh(x: Term) -> Term:
    w = _wide(x)
    return (x < 1).select(math.nan, _narrow(_log(w + (w * w - 1).apply(ops.SQRT))))


def atanh(x: Term) -> Term:
    return _odd(x, (_log1p(abs(_wide(x))) - _log1p(-abs(_wide(x)))) * 0.5)


def fmod(x: Term, y: Term) -> Term:
    """The result is exact, since each step takes off a multiple of y that has few enough bits for f64."""
    divisor = abs(_wide(y))
    is_ordinary = (abs(_wide(x)) < math.inf) & (divisor > 0)

    def step(rest: Term) -> list[Term]:
        # The quotient errs on the low side, so that an inexact division never takes off too much.
        quotient = (rest / divisor * (1 - 2.0**-18)).apply(ops.FROUND, attr=_TOWARDS_ZERO)
        multiple = (quotient < 1).select(1, (quotient.bits() & ~0xFFFFFFFF).bitcast(F64)) * divisor
        rest = (is_ordinary & (rest >= divisor)).select(rest - multiple, rest)
        return [is_ordinary & (rest >= divisor), rest]

    (rest,) = iterate([abs(_wide(x))], step)
    return is_ordinary.select(_odd(x, rest), math.nan)


def ldexp(x: Term, n: Term) -> Term:
    scale = n.resize(I32, signed=True).smax(-_LDEXP_LIMIT).smin(_LDEXP_LIMIT) + F64.bias
    return _narrow(_wide(x) * (scale.resize(I64) << F64.fraction_bits).bitcast(F64))


def round(x: Term) -> Term:
    """Halves go away from zero."""
    whole = abs(x).apply(ops.FROUND, attr=_TOWARDS_ZERO)
    rounded = (abs(x) - whole >= 0.5).select(whole + 1, whole)
    return with_sign(x.format, is_negative(x), magnitude(rounded))
