"""Exact float operations that lean on what a device does get right."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import EXACT, FloatMode
from pumice.ir.terms import Term
from pumice.ir.types import F32, F64, I32, I64, Float, Type, integer
from pumice.library.softfloat import is_nan, is_negative, is_tiny, magnitude, with_sign


def widen(x: Term, format: Float) -> Term:
    """To a format in which all of x's numbers are normal, without touching a subnormal."""
    narrow, wide = x.format, integer(format.bits)
    shifted = magnitude(x).resize(wide) << format.fraction_bits - narrow.fraction_bits
    normal = shifted + (format.bias - narrow.bias << format.fraction_bits)
    unit = 2.0 ** (1 - narrow.bias - narrow.fraction_bits)
    tiny = magnitude(x).resize(I32).apply(ops.STOF, type=format) * unit
    special = shifted | format.infinity if narrow.has_infinity else shifted.like(format.nan)
    bits = (magnitude(x) >= narrow.infinity).select(special, is_tiny(x).select(tiny.bits(), normal))
    return with_sign(format, is_negative(x), bits)


def narrow_to_f32(x: Term) -> Term:
    """From f64, to nearest. A subnormal result is rounded by an addition whose unit is its last place."""
    subnormal = (abs(x) + 2.0 ** (52 - 149)).bits().resize(I32)
    return (abs(x) < 2.0**-126).select(with_sign(F32, is_negative(x), subnormal), x.apply(ops.FCONVERT, type=F32))


def through_f64(op: ops.Op, *operands: Term) -> Term:
    """An f32 sum, difference, product or fma. None of them suffers from being rounded twice this way."""
    a, b, *rest = (widen(x, F64) for x in operands)
    return narrow_to_f32(_sum_to_odd(a * b, rest[0]) if op is ops.FMA else a.apply(op, b))


def _sum_to_odd(a: Term, b: Term) -> Term:
    """The sum, with its last bit set if it is inexact."""
    total = a + b
    part = total - a
    error = (a - (total - part)) + (b - part)
    too_large = (is_negative(error) ^ is_negative(total)).resize(I64)
    return (abs(error) > 0).select(total.bits() - too_large | 1, total.bits()).bitcast(F64)


def extremum(op: ops.Op, x: Term, y: Term, mode: FloatMode) -> Term:
    """fmin or fmax, from comparisons."""
    low, high = (x, y) if op is ops.FMIN else (y, x)
    tied = (x.bits() | y.bits() if op is ops.FMIN else x.bits() & y.bits()).bitcast(x.type)
    takes_x = low.apply(ops.FLT, high, attr=mode) | ~y.apply(ops.FEQ, y, attr=mode)
    return x.apply(ops.FEQ, y, attr=mode).select(tied, takes_x.select(x, y))


def saturate(x: Term) -> Term:
    """Clamp to [+0, 1]; a NaN gives +0."""
    one = x.format.encode(1)
    return (is_nan(x) | is_negative(x)).select(0, x.bits().umin(one)).bitcast(x.type)


def to_integer_saturating(x: Term, type: Type, signed: bool) -> Term:
    """x is an integral f32 or f64. Numbers out of range give the nearest integer, and a NaN gives 0."""
    low, high = (-1 << type.bits - 1, 1 << type.bits - 1) if signed else (0, 1 << type.bits)
    whole = x.apply(ops.FTOS if signed else ops.FTOU, type=I64 if type is I64 else I32).resize(type)
    too_high, in_range = x.like(high).apply(ops.FLE, x), x.like(low).apply(ops.FLT, x)
    return too_high.select(high - 1, in_range.select(whole, is_nan(x).select(0, low, type)))


def convert(x: Term, format: Type, mode: FloatMode = EXACT) -> Term:
    return x if x.type is format else x.apply(ops.FCONVERT, attr=mode, type=format)
