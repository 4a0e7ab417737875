"""The approximate f32 functions, as straight code that vectorises.

The polynomials interpolate at Chebyshev points; their coefficients start with the constant term.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.attributes import EXACT
from pumice.ir.terms import Term
from pumice.ir.types import F32
from pumice.library.softfloat import is_negative, is_tiny, is_zero, magnitude, with_sign

# (2**x - 1) / x for |x| <= 1/2
EXP2_SERIES = (0.6931472, 0.2402265, 0.05550357, 0.009618083, 0.0013390863, 0.00015453163)
# log2(1 + x) / x for 1 + x between sqrt(1/2) and sqrt(2)
LOG2_SERIES = (
    1.442695,
    -0.72134733,
    0.48089853,
    -0.36069655,
    0.28855255,
    -0.23960812,
    0.20485765,
    -0.19138838,
    0.18476033,
    -0.10749789,
)
# (sin(x) / x - 1) / x**2 and (cos(x) - 1) / x**2, in x**2, for |x| <= pi / 4
_SIN = (-0.16666664, 0.008332723, -0.00019582524)
_COS = (-0.5, 0.04166665, -0.0013887533, 2.4456634e-05)
# (tanh(x) / x - 1) / x**2 in x**2, for |x| <= 1/2
_TANH = (-0.3333331, 0.13330476, -0.05338711, 0.017988745)

_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits
_PI_PARTS = (3.140625, 9.675025939941406e-4, 1.509957990978376e-7)  # short enough for exact multiples


def polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    result = x.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        result = result.fma(x, coefficient)
    return result


def clamp(x: Term, limit: float) -> Term:
    """Keeps a NaN."""
    x = (x > limit).select(limit, x)
    return (x < -limit).select(-limit, x)


def _power_of_two(n: Term) -> Term:
    return (n + F32.bias << F32.fraction_bits).bitcast(F32)


def times_power_of_two(x: Term, n: Term) -> Term:
    """In two steps, for an x near 1 and an n up to twice f32's range."""
    return (x * _power_of_two(n.sar(1))).apply(ops.FMUL, _power_of_two(n - n.sar(1)), attr=EXACT)


def exp2(x: Term) -> Term:
    x = clamp(x, 160)
    shifted = x + _ROUNDER
    fraction, n = x - (shifted - _ROUNDER), shifted.bits() - F32.encode(_ROUNDER)
    return times_power_of_two(polynomial(fraction, (1.0, *EXP2_SERIES)), n)


def _scale_subnormal(x: Term) -> Term:
    """x, times 2**150 if it is subnormal."""
    return is_tiny(x).select((magnitude(x) << 1).apply(ops.STOF, type=F32), x)


def _on_positives(x: Term, result: Term, at_zero: Term, at_infinity: float) -> Term:
    special = is_zero(x).select(at_zero, x.bits().eq(F32.infinity).select(at_infinity, math.nan, F32))
    return (x.bits() - 1 < F32.infinity - 1).select(result, special)


def log2(x: Term) -> Term:
    bits = _scale_subnormal(x).bits()
    n = (bits - F32.encode(math.sqrt(0.5))).sar(F32.fraction_bits)
    fraction = (bits - (n << F32.fraction_bits)).bitcast(F32) - 1
    whole = (n - is_tiny(x).select(150, n.like(0))).apply(ops.STOF, type=F32)
    return _on_positives(x, polynomial(fraction, LOG2_SERIES).fma(fraction, whole), x.like(-math.inf), math.inf)


def rsqrt(x: Term) -> Term:
    """From a device's own, which is right on normal positive numbers only."""
    result = _scale_subnormal(x).apply(ops.RSQRT) * is_tiny(x).select(2.0**75, x.like(1))
    return _on_positives(x, result, with_sign(F32, is_negative(x), F32.infinity), 0)


def _sine(x: Term, quarter_turns: int) -> Term:
    """sin(x + quarter_turns * pi / 2)."""
    shifted = x * (2 / math.pi) + _ROUNDER
    for part in _PI_PARTS:
        x = (shifted - _ROUNDER).fma(-part / 2, x)
    x = clamp(x, 0.79)  # for arguments too large to reduce
    square, quadrant = x * x, shifted.bits() + quarter_turns
    sine, cosine = (polynomial(square, _SIN) * square).fma(x, x), polynomial(square, (1.0, *_COS))
    return (quadrant.bit(0).select(cosine, sine).bits() ^ quadrant >> 1 << 31).bitcast(F32)


def sin(x: Term) -> Term:
    return is_tiny(x).select(x, _sine(x, 0))


def cos(x: Term) -> Term:
    return _sine(x, 1)


def tanh(x: Term) -> Term:
    square = x * x
    near = (polynomial(square, _TANH) * square).fma(x, x)
    far = 1 - 2 / (exp2(clamp(abs(x), 16) * (2 / math.log(2))) + 1)
    return is_tiny(x).select(x, (abs(x) < 0.5).select(near, with_sign(F32, is_negative(x), abs(far).bits())))
