"""Exact float operations that lean on what a device does get right."""

from __future__ import annotations

from functools import reduce
from itertools import starmap
from operator import and_

from pumice.ir import ops
from pumice.ir.attributes import EXACT, NORMAL, FloatMode, Rounding
from pumice.ir.terms import Term, join
from pumice.ir.types import BF16, F32, F64, I16, I32, I64, Float, Type, integer
from pumice.library import sums
from pumice.library.softfloat import (
    copy_sign,
    is_nan,
    is_negative,
    is_tiny,
    is_zero,
    magnitude,
    may_round_outwards,
    with_sign,
)

# With bf16 factors between 2**-50 and 2**50, the last bit of their product is a normal f32.
_MODERATE_FACTOR = 50


def widen(x: Term, format: Float) -> Term:
    """Converts x to a format in which all of its numbers are normal. No float operation sees a subnormal."""
    narrow = x.format
    if narrow is F32:
        return _widen_single(x)
    shifted = magnitude(x).resize(integer(format.bits)) << (format.fraction_bits - narrow.fraction_bits)
    normal = shifted + ((format.bias - narrow.bias) << format.fraction_bits)
    smallest_subnormal = 2.0 ** (1 - narrow.bias - narrow.fraction_bits)
    tiny = magnitude(x).resize(I32).apply(ops.STOF, type=format) * smallest_subnormal
    special = (shifted | format.infinity) if narrow.has_infinity else shifted.like(format.nan)
    bits = (magnitude(x) >= narrow.infinity).select(special, is_tiny(x).select(tiny.bits(), normal))
    return with_sign(format, is_negative(x), bits)


def _widen_single(x: Term) -> Term:
    """Makes an f64 without any f64 arithmetic, which most GPUs do at a sixteenth of their speed or less."""
    size = magnitude(x)
    # A subnormal is its bits, as an integer, times 2**-149.
    normalized = is_tiny(x).select(size.apply(ops.STOF, type=F32).bits(), size)
    subnormal_scale = F32.bias + F32.fraction_bits - 1
    # These are what the exponent field gains.
    of_normal = F64.bias - F32.bias
    of_tiny = is_zero(x).select(0, of_normal - subnormal_scale, I32)
    gain = (size >= F32.infinity).select(2 * of_normal, is_tiny(x).select(of_tiny, of_normal))
    extra_bits = F64.fraction_bits - F32.fraction_bits
    high = (normalized >> I32.bits - extra_bits) + (gain << F64.fraction_bits - I32.bits)
    return join([normalized << extra_bits, high | (x.bits() & F32.sign)]).bitcast(F64)


def narrow_to_f32(x: Term) -> Term:
    """Rounds an f64 to the nearest f32, on a device that may flush the subnormals of f32."""
    # The last place of this number is worth f32's smallest subnormal, so adding it rounds x and leaves x's bits lowest.
    rounder = F32.decode(1) * 2.0**F64.fraction_bits
    subnormal = (abs(x) + rounder).bits().resize(I32)
    # Lavapipe gets this wrong as a comparison of floats, where x is a negative number times a constant infinity.
    is_subnormal = magnitude(x) < F64.encode(F32.decode(F32.smallest_normal))
    return is_subnormal.select(with_sign(F32, is_negative(x), subnormal), x.apply(ops.FCONVERT, type=F32))


def narrow_to_bf16(x: Term) -> Term:
    """Rounds an f32 to the nearest bf16, which is its upper half. A carry goes on into the exponent field."""
    is_odd = (x.bits() >> BF16.bits) & 1
    just_under_half = (1 << (BF16.bits - 1)) - 1
    rounded = (x.bits() + is_odd + just_under_half) >> BF16.bits
    return is_nan(x).select(BF16.nan, rounded).resize(I16).bitcast(BF16)


def through_wider(wide: Float, op: ops.Op, *operands: Term) -> Term:
    """Computes a sum, difference, product or fma in a format that has over twice the precision and a larger range.

    None of them suffers from rounding twice this way.
    """
    narrow = operands[0].format
    a, b, *addend = (convert(x, wide) for x in operands)
    if op is not ops.FMA:
        return convert(a.apply(op, b), narrow)
    return convert(sums.to_odd(a * b, addend[0]), narrow)


def are_moderate(op: ops.Op, *operands: Term) -> Term:
    """Tests whether `through_wider` can do an operation on bf16 in f32, which has more precision but no more range."""
    factors = 2 if op in (ops.FMUL, ops.FMA) else 0

    def is_moderate(position: int, x: Term) -> Term:
        power = _MODERATE_FACTOR if position < factors else 2 * _MODERATE_FACTOR
        least = BF16.encode(2.0**-power)
        return is_zero(x) | (magnitude(x) - least <= BF16.encode(2.0**power) - least)

    return reduce(and_, starmap(is_moderate, enumerate(operands)))


def scale_and_truncate(fraction: Term, scale: Term, offset: Term) -> Term:
    """Computes an fma that rounds towards zero, given that 0 <= fraction <= 1 <= offset and 0 <= scale <= offset.

    The nearest result is then within a factor of two of the offset, so their difference is exact, and a second fma has
    the sign of the first one's error. A subnormal fraction gives the offset whether or not the device flushes it.
    """
    nearest = fraction.apply(ops.FMA, scale, offset, attr=NORMAL)
    error = fraction.apply(ops.FMA, scale, offset.apply(ops.FSUB, nearest, attr=NORMAL), attr=NORMAL)
    was_rounded_up = is_negative(error).resize(I32)
    return (nearest.bits() - was_rounded_up).bitcast(F32)


def extremum(op: ops.Op, x: Term, y: Term, mode: FloatMode) -> Term:
    """Builds fmin or fmax from comparisons. A NaN gives way to the other operand, and -0 is less than +0."""
    if op is ops.FMIN:
        tied = (x.bits() | y.bits()).bitcast(x.type)
        x_wins = x.apply(ops.FLT, y, attr=mode)
    else:
        tied = (x.bits() & y.bits()).bitcast(x.type)
        x_wins = y.apply(ops.FLT, x, attr=mode)
    y_is_nan = ~y.apply(ops.FEQ, y, attr=mode)
    takes_x = x_wins | y_is_nan
    return x.apply(ops.FEQ, y, attr=mode).select(tied, takes_x.select(x, y))


def native_extremum(op: ops.Op, x: Term, y: Term) -> Term:
    """Extends a device's own instruction, which lets a NaN give way but need not order the zeros."""
    tied = x.bits() | y.bits() if op is ops.FMIN else x.bits() & y.bits()
    return x.eq(y).select(tied.bitcast(x.type), x.apply(op, y))


def round_to_integral(x: Term, rounding: Rounding) -> Term:
    """Rounds by additions. Vulkan does not bind its own instructions on subnormals, signed zeros and NaNs."""
    format = x.format
    size = magnitude(x)
    # From this number up, every float is an integer.
    rounder = 2.0**format.fraction_bits
    whole = (size.bitcast(format) + rounder) - rounder
    if rounding is not Rounding.NEAREST:
        is_outwards = may_round_outwards(rounding, is_negative(x))
        is_too_small = is_outwards & (whole.bits() < size)
        is_too_large = ~is_outwards & (whole.bits() > size)
        whole += is_too_small.select(1, is_too_large.select(-1, x.like(0)))
    return (size < format.encode(rounder)).select(copy_sign(whole, x), x)


def saturate(x: Term) -> Term:
    """Clamps x to [+0, 1]. A NaN gives +0."""
    one = x.format.encode(1)
    return (is_nan(x) | is_negative(x)).select(0, x.bits().umin(one)).bitcast(x.type)


def to_integer_saturating(x: Term, type: Type, signed: bool) -> Term:
    """Truncates an f32 or f64. A number out of range gives the nearest integer, and a NaN gives 0."""
    high = 1 << (type.bits - 1 if signed else type.bits)
    low = -high if signed else 0
    whole = x.apply(ops.FTOS if signed else ops.FTOU, type=I64 if type is I64 else I32).resize(type)
    too_high = x.like(high).apply(ops.FLE, x)
    above_low = x.like(low).apply(ops.FLT, x)
    return too_high.select(high - 1, above_low.select(whole, is_nan(x).select(0, low, type)))


def convert(x: Term, format: Type, mode: FloatMode = EXACT) -> Term:
    return x if x.type is format else x.apply(ops.FCONVERT, attr=mode, type=format)
