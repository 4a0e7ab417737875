"""Functions of f32 that are within a few ulp everywhere, with C's special cases. The harder ones work in f64."""

from __future__ import annotations

import math
from collections.abc import Callable

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import LOOSE, Rounding
from pumice.ir.terms import Term, iterate
from pumice.ir.types import F32, F64, I32, I64, Float
from pumice.library import elementary, floats
from pumice.library.elementary import polynomial
from pumice.library.softfloat import is_infinite, is_nan, is_negative, is_zero, magnitude, with_sign

_LN2, _INF = math.log(2), math.inf
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
_TWO_OVER_PI = 0xA2F9836E4E441529FC2757D1F534DDC0DB6295993C439041  # its first 192 bits


def in_f32(function: Callable[..., Term], *operands: Term) -> Term:
    """Applies a function to narrower floats too."""
    format = operands[0].type
    if format is F64:
        raise UnsupportedError("this function of a double is not supported")
    return floats.convert(
        function(*(floats.convert(x, F32) if isinstance(x.type, Float) else x for x in operands)), format
    )


def _wide(x: Term) -> Term:
    return floats.convert(x, F64)


def _narrow(x: Term) -> Term:
    return floats.convert(x, F32)


def _signed_like(sign: Term, x: Term) -> Term:
    return with_sign(x.format, is_negative(sign), magnitude(x))


# In f64, to about 2**-32


def _divide(a: Term, b: Term) -> Term:
    """Vulkan promises only f32's precision of a quotient, so it gets one correction. `b` is finite, and not 0."""
    quotient = a / b
    return quotient + (a - quotient * b) / b


def _exp_parts(x: Term) -> tuple[Term, Term]:
    """exp(x) is scale * (1 + rest)."""
    x = elementary.clamp(x, 200)
    shifted = x * (1 / _LN2) + _ROUNDER
    r = x - (shifted - _ROUNDER) * _LN2
    scale = (shifted.bits() + F64.bias << F64.fraction_bits).bitcast(F64)
    return scale, polynomial(r, [1 / math.factorial(n) for n in range(1, 10)]) * r


def _exp(x: Term) -> Term:
    scale, rest = _exp_parts(x)
    return scale * rest + scale


def _expm1(x: Term) -> Term:
    scale, rest = _exp_parts(x)
    return scale * rest + (scale - 1)


def _odd_series(x: Term, sign: int, count: int) -> Term:
    """atanh, or with a negative sign atan."""
    return polynomial(x * x, [sign**n / (2 * n + 1) for n in range(count)]) * x


def _log(x: Term) -> Term:
    n = (x.bits() - F64.encode(math.sqrt(0.5))).sar(F64.fraction_bits)
    m = (x.bits() - (n << F64.fraction_bits)).bitcast(F64)
    result = n.resize(I32).apply(ops.STOF, type=F64) * _LN2 + 2 * _odd_series(_divide(m - 1, m + 1), 1, 7)
    special = is_zero(x).select(-_INF, x.eq(_INF).select(_INF, math.nan, F64))
    return ((x > 0) & (x < _INF)).select(result, special)


def _log1p(x: Term) -> Term:
    return (abs(x) < 2.0**-20).select(x - x * x * 0.5, _log(x + 1))


def _angle(y: Term, x: Term) -> Term:
    """atan2, for a y that is not negative."""
    steep = y > abs(x)
    low, high = steep.select(abs(x), y), steep.select(y, abs(x))
    t = low.eq(high).select(is_zero(low).select(0, 1, F64), is_infinite(high).select(0, low / high))
    far = t > math.sqrt(2) - 1
    angle = _odd_series(far.select((t - 1) / (t + 1), t), -1, 12) + far.select(math.pi / 4, 0, F64)
    angle = steep.select(math.pi / 2 - angle, angle)
    return is_negative(x).select(math.pi - angle, angle)


def _quarter_turns(x: Term) -> tuple[Term, Term]:
    """|x| as a count of quarter turns, and the rest in radians. Only some bits of 2 / pi matter for each exponent."""
    exponent, digits = magnitude(x) >> F32.fraction_bits, (x.bits() & F32.smallest_normal - 1 | F32.smallest_normal)
    start = exponent.umax(120) - 120  # in 2 / pi with 32 zeros before it
    words = []
    for place in range(4):
        word = start.like(0)
        for index in range(5):
            word = (start >> 5).eq(index).select(_TWO_OVER_PI << 32 >> 32 * (7 - index - place) & 0xFFFFFFFF, word)
        words.append(word)
    high, middle, low = (
        (words[n] << start | words[n + 1] >> 1 >> ~start).resize(I64) * digits.resize(I64) for n in range(3)
    )
    turns = (high << 32) + middle + (low >> 32)  # in units of 2**-62 of a quarter turn
    count = turns + (1 << 61) >> 62
    rest = (turns - (count << 62)).split(2)
    radians = (rest[1].apply(ops.STOF, type=F64) * 2.0**32 + rest[0].apply(ops.UTOF, type=F64)) * (math.pi / 2**63)
    small, wide = abs(x) < 0.75, abs(_wide(x))
    return small.select(0, count.resize(I32)), small.select(wide, (wide < _INF).select(radians, math.nan))


def _sine(count: Term, r: Term) -> Term:
    sine = polynomial(r * r, [(-1) ** n / math.factorial(2 * n + 1) for n in range(6)]) * r
    cosine = polynomial(r * r, [(-1) ** n / math.factorial(2 * n) for n in range(6)])
    value = count.bit(0).select(cosine, sine)
    return count.bit(1).select(-value, value)


def _odd(x: Term, of_magnitude: Term) -> Term:
    result = _narrow(of_magnitude)
    return is_negative(x).select(-result, result)


# Of f32


def exp(x: Term) -> Term:
    """The whole powers of two come off first, in two parts, so that no bits of a large x are lost."""
    x = elementary.clamp(x, 110)
    n = (x * (1 / _LN2)).apply(ops.FROUND)
    r = n.fma(-(_LN2 - 0.693359375), n.fma(-0.693359375, x))
    return elementary.times_power_of_two(
        polynomial(r, [1 / math.factorial(k) for k in range(8)]), n.apply(ops.FTOS, type=I32)
    )


def exp10(x: Term) -> Term:
    return _narrow(_exp(_wide(x) * math.log(10)))


def log(x: Term) -> Term:
    return elementary.log2(x) * _LN2


log2 = elementary.log2


def log10(x: Term) -> Term:
    return _narrow(_log(_wide(x)) * (1 / math.log(10)))


def pow(x: Term, y: Term) -> Term:
    def is_whole(z: Term) -> Term:
        return z.apply(ops.FROUND).eq(z)

    result = _narrow(_exp(_log(abs(_wide(x))) * _wide(y)))
    result = (is_negative(x) & is_whole(y) & ~is_whole(y * 0.5)).select(-result, result)
    result = ((x < 0) & ~is_infinite(x) & ~is_whole(y)).select(math.nan, result)
    return (is_zero(y) | x.eq(1) | x.eq(-1) & is_infinite(y)).select(1, result)


def sin(x: Term) -> Term:
    return _odd(x, _sine(*_quarter_turns(x)))


def cos(x: Term) -> Term:
    count, rest = _quarter_turns(x)
    return _narrow(_sine(count + 1, rest))


def tan(x: Term) -> Term:
    count, rest = _quarter_turns(x)
    return _odd(x, _divide(_sine(count, rest), _sine(count + 1, rest)))


def _other_side(x: Term) -> Term:
    return (1 - _wide(x) * _wide(x)).apply(ops.SQRT)


def asin(x: Term) -> Term:
    return _odd(x, _angle(abs(_wide(x)), _other_side(x)))


def acos(x: Term) -> Term:
    return is_infinite(x).select(math.nan, _narrow(_angle(_other_side(x), _wide(x))))


def atan(x: Term) -> Term:
    return atan2(x, x.like(1))


def atan2(y: Term, x: Term) -> Term:
    return (is_nan(x) | is_nan(y)).select(math.nan, _odd(y, _angle(abs(_wide(y)), _wide(x))))


def sinh(x: Term) -> Term:
    return _odd(x, (_expm1(abs(_wide(x))) - _expm1(-abs(_wide(x)))) * 0.5)


def cosh(x: Term) -> Term:
    return _narrow((_exp(_wide(x)) + _exp(-_wide(x))) * 0.5)


def tanh(x: Term) -> Term:
    grown = _expm1(elementary.clamp(abs(_wide(x)), 20) * 2)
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
    """Exact: each step takes off a multiple of y that has few enough bits for f64."""
    divisor = abs(_wide(y))
    is_ordinary = (abs(_wide(x)) < _INF) & (divisor > 0)

    def step(rest: Term) -> list[Term]:
        quotient = (rest / divisor * (1 - 2.0**-18)).apply(ops.FROUND, attr=LOOSE._replace(rounding=Rounding.ZERO))
        multiple = (quotient < 1).select(1, (quotient.bits() & -1 << 32).bitcast(F64)) * divisor
        rest = (is_ordinary & (rest >= divisor)).select(rest - multiple, rest)
        return [is_ordinary & (rest >= divisor), rest]

    (rest,) = iterate([abs(_wide(x))], step)
    return is_ordinary.select(_odd(x, rest), math.nan)


def ldexp(x: Term, n: Term) -> Term:
    scale = n.resize(I32, signed=True).smax(-400).smin(400) + F64.bias
    return _narrow(_wide(x) * (scale.resize(I64) << F64.fraction_bits).bitcast(F64))


def round(x: Term) -> Term:
    """Halves go away from zero."""
    whole = abs(x).apply(ops.FROUND, attr=LOOSE._replace(rounding=Rounding.ZERO))
    return _signed_like(x, (abs(x) - whole >= 0.5).select(whole + 1, whole))
