"""The fast, approximate functions of f32, as straight code that vectorises. `accurate` has the slower ones.

The polynomials interpolate at Chebyshev points; their coefficients start with the constant term.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from pumice.ir import ops
from pumice.ir.attributes import EXACT
from pumice.ir.terms import Term
from pumice.ir.types import F32
from pumice.library.softfloat import copy_sign, is_negative, is_tiny, is_zero, magnitude, with_sign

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
# (atan(x) / x - 1) / x**2 in x**2, for x up to tan(pi / 8)
_ATAN = (-0.333329491539, 0.199777106478, -0.138776856032, 0.0805374449538)

_ROUNDER = 1.5 * 2**23  # Adding this to a float leaves the nearest integer in the low bits.
# These sum to pi. The first two have few enough bits for their multiples to be exact (Cody and Waite's reduction).
_PI_PARTS = (3.140625, 9.675025939941406e-4, 1.509957990978376e-7)
_EXP2_LIMIT = 160  # Beyond this, 2**x is 0 or infinite in f32.
_TANH_LIMIT = 16  # Beyond this, tanh(x) rounds to 1.
_REDUCED_ANGLE_LIMIT = 0.79  # This is just over pi / 4. Only an angle too large to reduce is left beyond it.
_LEAST_NORMAL_POWER = 1 - F32.bias
_UNIT_SHIFT = F32.fraction_bits - _LEAST_NORMAL_POWER  # Times 2 to this power, the smallest subnormal is 1.
_SUBNORMAL_SHIFT = 150  # Times 2 to this power, each subnormal is an integer. It is even, so `rsqrt` can halve it.


def polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    """Evaluates a polynomial by Horner's rule."""
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = result.fma(x, coefficient)
    return result


def clamp(x: Term, limit: float) -> Term:
    """Clamps x to [-limit, limit]. A NaN stays a NaN."""
    x = (x > limit).select(limit, x)
    return (x < -limit).select(-limit, x)


def _power_of_two(n: Term) -> Term:
    return ((n + F32.bias) << F32.fraction_bits).bitcast(F32)


def times_power_of_two(x: Term, n: Term) -> Term:
    """Scales an x near 1 in two steps, so that n may be up to twice as large as an exponent of f32."""
    halfway = x * _power_of_two(n.sar(1))
    return halfway.apply(ops.FMUL, _power_of_two(n - n.sar(1)), attr=EXACT)


def _exp2_in_parts(x: Term) -> tuple[Term, Term]:
    """Returns a number near 1, and the power of two by which to scale it."""
    x = clamp(x, _EXP2_LIMIT)
    shifted = x + _ROUNDER
    fraction = x - (shifted - _ROUNDER)
    whole = shifted.bits() - F32.encode(_ROUNDER)
    return polynomial(fraction, (1.0, *EXP2_SERIES)), whole


def exp2(x: Term) -> Term:
    return times_power_of_two(*_exp2_in_parts(x))


def exp2_without_subnormals(x: Term) -> Term:
    """Serves a device that may flush subnormals."""
    near_one, whole = _exp2_in_parts(x)
    normal = near_one * _power_of_two(whole.sar(1)) * _power_of_two(whole - whole.sar(1))
    return _or_subnormal(x, normal, near_one * _power_of_two(whole + _UNIT_SHIFT))


def native_exp2(x: Term) -> Term:
    """Extends a device's own instruction, which is accurate but may flush its result."""
    result = (x + (x < _LEAST_NORMAL_POWER).select(_UNIT_SHIFT, x.like(0))).apply(ops.EXP2)
    return _or_subnormal(x, result, result)


def _or_subnormal(power: Term, normal: Term, units: Term) -> Term:
    """Chooses 2**power. Where that is subnormal, `units` has it as a multiple of the smallest subnormal."""
    # The last place of this sum is worth 1, so the sum's low bits are the rounded multiple.
    rounder = 2.0**F32.fraction_bits
    subnormal = ((units + rounder).bits() - F32.encode(rounder)).bitcast(F32)
    return (power < _LEAST_NORMAL_POWER).select(subnormal, normal)


def exp(x: Term) -> Term:
    """Uses the IR's `exp2`, so that a device's own instruction can serve."""
    return (x * math.log2(math.e)).apply(ops.EXP2)


def _scale_subnormal(x: Term) -> Term:
    """Multiplies a subnormal by 2**_SUBNORMAL_SHIFT, in integers since a device may flush it. Other numbers stay."""
    return is_tiny(x).select((magnitude(x) << 1).apply(ops.STOF, type=F32), x)


def _is_positive_and_finite(x: Term) -> Term:
    return (x.bits() - 1) < (F32.infinity - 1)


def log2(x: Term) -> Term:
    # x is 2**exponent * (1 + fraction), where 1 + fraction lies between sqrt(1/2) and sqrt(2).
    bits = _scale_subnormal(x).bits()
    exponent = (bits - F32.encode(math.sqrt(0.5))).sar(F32.fraction_bits)
    fraction = (bits - (exponent << F32.fraction_bits)).bitcast(F32) - 1
    whole = (exponent - is_tiny(x).select(_SUBNORMAL_SHIFT, exponent.like(0))).apply(ops.STOF, type=F32)
    result = polynomial(fraction, LOG2_SERIES).fma(fraction, whole)
    special = is_zero(x).select(-math.inf, x.bits().eq(F32.infinity).select(math.inf, math.nan, F32))
    return _is_positive_and_finite(x).select(result, special)


def native_log2(x: Term) -> Term:
    """Extends a device's own instruction, which is accurate but may flush its operand."""
    return copy_sign(_scale_subnormal(x), x).apply(ops.LOG2) - is_tiny(x).select(_SUBNORMAL_SHIFT, x.like(0))


def log(x: Term) -> Term:
    """Uses the IR's `log2`, so that a device's own instruction can serve."""
    return x.apply(ops.LOG2) * math.log(2)


def rsqrt(x: Term) -> Term:
    """Extends a device's own instruction, which is right only on normal positive numbers."""
    result = _scale_subnormal(x).apply(ops.RSQRT) * is_tiny(x).select(2.0 ** (_SUBNORMAL_SHIFT // 2), x.like(1))
    # Flipping the exponent field turns the zeros into infinities, and +infinity into 0.
    is_defined = (x.bits() <= F32.infinity) | is_zero(x)
    special = is_defined.select(x.bits() ^ F32.infinity, F32.nan).bitcast(F32)
    return _is_positive_and_finite(x).select(result, special)


def rsqrt_of_positive(x: Term) -> Term:
    """Serves an x that can only be a normal positive number, +infinity or a NaN."""
    return (x < math.inf).select(x.apply(ops.RSQRT), x.eq(math.inf).select(0, x))


def native_rsqrt(x: Term) -> Term:
    """Extends a device's own instruction, which is right on everything but subnormals."""
    scale = is_tiny(x).select(2.0 ** (_SUBNORMAL_SHIFT // 2), x.like(1))
    return copy_sign(_scale_subnormal(x), x).apply(ops.RSQRT) * scale


def _sine(x: Term, quarter_turns: int) -> Term:
    """Returns sin(x + quarter_turns * pi / 2)."""
    shifted = x * (2 / math.pi) + _ROUNDER
    for part in _PI_PARTS:
        x = (shifted - _ROUNDER).fma(-part / 2, x)
    x = clamp(x, _REDUCED_ANGLE_LIMIT)
    square = x * x
    quadrant = shifted.bits() + quarter_turns
    sine = (polynomial(square, _SIN) * square).fma(x, x)
    cosine = polynomial(square, (1.0, *_COS))
    # The odd quadrants take the cosine, and the upper two are negated.
    unsigned = quadrant.bit(0).select(cosine, sine).bits()
    sign = (quadrant >> 1) << (F32.bits - 1)
    return (unsigned ^ sign).bitcast(F32)


def sin(x: Term) -> Term:
    return is_tiny(x).select(x, _sine(x, 0))


def cos(x: Term) -> Term:
    return _sine(x, 1)


def tanh(x: Term) -> Term:
    square = x * x
    near_zero = (polynomial(square, _TANH) * square).fma(x, x)
    far = 1 - 2 / (exp2(clamp(abs(x), _TANH_LIMIT) * (2 / math.log(2))) + 1)
    result = (abs(x) < 0.5).select(near_zero, with_sign(F32, is_negative(x), abs(far).bits()))
    return is_tiny(x).select(x, result)


def upper_angle(
    y: Term, x: Term, atan_series: Callable[[Term], Term], divide: Callable[[Term, Term], Term] = Term.__truediv__
) -> Term:
    """Returns atan2(y, x) for a y that is not negative. `atan_series` need only hold up to tan(pi / 8)."""
    # Reflect the point into the first octant, where the tangent is at most 1.
    is_steep = y > abs(x)
    low = is_steep.select(abs(x), y)
    high = is_steep.select(y, abs(x))
    # Two zeros or two infinities would divide to a NaN.
    tangent = low.eq(high).select(low.eq(0).select(0, low.like(1)), divide(low, high))
    # Halve the range again: atan(t) is pi / 4 + atan((t - 1) / (t + 1)).
    is_far = tangent > math.sqrt(2) - 1
    reduced = is_far.select((tangent - 1) / (tangent + 1), tangent)
    angle = atan_series(reduced) + is_far.select(math.pi / 4, 0, x.type)
    angle = is_steep.select(math.pi / 2 - angle, angle)
    return is_negative(x).select(math.pi - angle, angle)


def atan2(y: Term, x: Term) -> Term:
    angle = upper_angle(abs(y), x, lambda t: (polynomial(t * t, _ATAN) * t * t).fma(t, t))
    return is_negative(y).select(-angle, angle)
