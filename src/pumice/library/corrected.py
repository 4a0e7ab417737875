"""Correctly rounded quotients and roots, from a device's estimate and a fused multiply-add.

Vulkan allows a division an error of 2.5 ulp and an inverse root one of 2 ulp, and promises no more for f64 than for
f32 ("Precision of Individual Operations"). The results here are the same for every such estimate. No float operation
sees a subnormal, so the device may flush those.

In the proofs, p is the format's precision in bits, and the operands are scaled into [1, 2).
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import KEEP_BRANCH, NORMAL, Rounding
from pumice.ir.nodes import Value, undef
from pumice.ir.terms import Term, terms
from pumice.ir.types import BOOL, F32, I32
from pumice.library.floats import convert
from pumice.library.softfloat import (
    copy_sign,
    is_negative,
    is_tiny,
    is_zero,
    magnitude,
    may_round_outwards,
    rounds_up,
    top_word,
)

# An estimate has at least this many correct bits.
_ESTIMATE_BITS = 21
# With operands between 2**-62 and 2**62, an f32 quotient is normal, and so is a remainder, which is a multiple of
# 2**-48 times the dividend. An f64 of that size has an estimate in f32.
_MODERATE_POWER = 62
# The last of Newton's steps falls short of the reciprocal by less than this many times 2**-2p: the square of the
# estimate's error makes 25, and the roundings of the residual make 8.
_NEWTON_SHORTFALL = 128


def reciprocal_estimate(x: Term) -> Term:
    return convert(1 / convert(x, F32, NORMAL), x.type, NORMAL)


def rsqrt_estimate(x: Term) -> Term:
    return convert(convert(x, F32, NORMAL).apply(ops.RSQRT), x.type, NORMAL)


def _fma(a: Term, b: Term, c: Term | float) -> Term:
    return a.apply(ops.FMA, b, c, attr=NORMAL)


def _reciprocal(b: Term) -> Term:
    """Returns an r with |1 / b - r| < 2**(1 - p) / b**2, which is what `_quotient` needs.

    That bound exceeds half an ulp, but hardly so where b is 2 less a few ulps. There 1 / b lies just above a float or
    just above a tie, and Newton's step, which falls short, could round the wrong way. So the last step aims high.
    """
    r = reciprocal_estimate(b)
    # The last step wants an estimate within a few ulps. For an f64, two steps get there by doubling the correct bits.
    for _ in range(0 if b.type is F32 else 2):
        r = _fma(_fma(-b, r, 1), r, r)
    precision = b.format.fraction_bits + 1
    residual = _fma(-b, r, 1) + _NEWTON_SHORTFALL * 2.0 ** (-2 * precision)
    return _fma(residual, r, r)


def _quotient(a: Term, b: Term) -> Term:
    """Rounds a / b to nearest, by Markstein's correction, where nothing can overflow or underflow.

    A quotient is never closer to a tie than 2**-p / b ulp. If it is near one, the first guess is a neighbour of that
    tie and the remainder is exact. The correction is then half an ulp, and the error of r is too small to take it
    across the tie.
    """
    r = _reciprocal(b)
    guess = a * r
    # The correction may lose the sign of a zero.
    return copy_sign(_fma(_fma(-b, guess, a), r, guess), guess)


def _split(x: Term) -> tuple[Term, Term]:
    """Returns the exponent field that a finite x would have in an unlimited range, and its significand in [1, 2)."""
    format = x.format
    one = format.encode(1)
    # A subnormal's bits, read as the fraction of a number in [1, 2), become a normal number when 1 is taken away.
    scaled = (magnitude(x) | one).bitcast(format) - 1
    bits = is_tiny(x).select(scaled.bits(), magnitude(x))
    field = (bits >> format.fraction_bits).resize(I32) - is_tiny(x).select(format.bias - 1, 0, I32)
    return field, ((bits & (format.smallest_normal - 1)) | one).bitcast(format)


def _is_ordinary(x: Term) -> Term:
    """Tests whether x is finite and not zero."""
    return magnitude(x) - 1 < x.format.infinity - 1


def _is_moderate(x: Term) -> Term:
    """No negative number is moderate. The upper word of an f64 is enough to tell."""
    spare_bits = x.type.bits - I32.bits
    least, most = (x.format.encode(2.0**power) >> spare_bits for power in (-_MODERATE_POWER, _MODERATE_POWER))
    return top_word(x) - least < most - least


def _size(x: Term) -> Term:
    return magnitude(x).bitcast(x.type)


def divide(x: Term, y: Term, rounding: Rounding) -> Term:
    """Nearly all operands can be divided to nearest as they are. The rest are scaled first."""
    builder = x.builder
    is_easy = x.like(False, BOOL)
    if rounding is Rounding.NEAREST:
        is_easy = (_is_moderate(_size(x)) | is_zero(x)) & _is_moderate(_size(y))

    def unscaled() -> list[Value]:
        return [x.value, y.value, undef(I32)]

    def scaled() -> list[Value]:
        x_field, a = _split(x)
        y_field, b = _split(y)
        return [a.value, b.value, (x_field - y_field).value]

    a, b, scale = terms(builder, builder.if_(is_easy.value, unscaled, scaled, hint=KEEP_BRANCH))
    nearest = _quotient(a, b)

    def scaled_back() -> Term:
        field = (nearest.bits() >> x.format.fraction_bits).resize(I32) + scale
        signs = (x.bits() ^ y.bits()).bitcast(x.type)
        finite = _round_again(nearest, _fma(-b, nearest, a), field, is_negative(signs), rounding)
        return copy_sign(_unless_special(x, y, finite).bitcast(x.type), signs)

    return is_easy.choose(lambda: nearest, scaled_back, KEEP_BRANCH)


def _unless_special(x: Term, y: Term, finite: Term) -> Term:
    """Returns the bits of a quotient's magnitude. With a zero, an infinity or a NaN, the larger operand decides it."""
    format = x.format
    x_size = magnitude(x)
    y_size = magnitude(y)
    is_nan = x_size.eq(y_size) | (x_size.umax(y_size) > format.infinity)
    special = is_nan.select(format.nan, (x_size > y_size).select(format.infinity, x_size.like(0)))
    return (_is_ordinary(x) & _is_ordinary(y)).select(finite, special)


def _round_again(nearest: Term, remainder: Term, field: Term, negative: Term, rounding: Rounding) -> Term:
    """Returns a magnitude's bits, given its nearest significand, the sign of what that left over, and its exponent."""
    format = nearest.format
    # Two more bits put the number on the right side of `nearest`, which is all that another rounding needs to know.
    extra_bits = 2
    side = (remainder.bits() << 1).ne(0).select(remainder.bits().sar(format.bits - 1) | 1, 0)
    bits = (((nearest.bits() & (format.smallest_normal - 1)) | format.smallest_normal) << extra_bits) + side
    # A subnormal drops one more bit for each step that its exponent field falls short of 1.
    excess = (1 + extra_bits - field).smax(extra_bits).smin(format.bits - 2)
    unit = bits.like(1) << excess
    kept = bits >> excess
    up = rounds_up(rounding, negative, kept, bits & (unit - 1), half=unit >> 1)
    field = (field - 1).smax(0).smin((1 << format.exponent_bits) - 1).resize(bits.type)
    # The leading one of `kept` adds 1 to the exponent field, and so does a carry from rounding.
    rounded = (field << format.fraction_bits) + kept + up.resize(bits.type)
    return rounded.umin(may_round_outwards(rounding, negative).select(format.infinity, format.infinity - 1, bits.type))


def sqrt(x: Term, rounding: Rounding) -> Term:
    """A number that is not moderate is scaled into [1, 4) first."""
    builder = x.builder
    format = x.format
    is_easy = _is_moderate(x)

    def scaled() -> list[Value]:
        field, significand = _split(x)
        # The exponent must be even to be halved, so an odd one gives a factor of 2 to the significand.
        exponent = field - format.bias
        doubling = (exponent & 1).resize(x.bits().type) << format.fraction_bits
        return [(significand.bits() + doubling).bitcast(format).value, exponent.sar(1).value]

    square, scale = terms(builder, builder.if_(is_easy.value, lambda: [x.value, undef(I32)], scaled, hint=KEEP_BRANCH))
    root = _root(square, rounding)

    def scaled_back() -> Term:
        finite = root + (scale.resize(root.type, signed=True) << format.fraction_bits)
        # The zeros, +infinity and the positive NaNs are their own roots.
        special = (x.bits() > format.sign).select(format.nan, x.bits())
        return (x.bits() - 1 < format.infinity - 1).select(finite, special)

    return is_easy.choose(lambda: root, scaled_back, KEEP_BRANCH).bitcast(format)


def _root(square: Term, rounding: Rounding) -> Term:
    """Returns the bits of the root of a moderate number."""
    estimate = rsqrt_estimate(square)
    half = estimate * 0.5
    root = square * estimate
    # Each step gains as many bits as the estimate has.
    for _ in range(square.format.fraction_bits // _ESTIMATE_BITS):
        root = _fma(_fma(-root, root, square), half, root)

    # The root is now less than an ulp off. The sign of an fma is exact, so it can choose among the neighbours.
    bits = root.bits()
    if rounding is Rounding.NEAREST:
        # By Tuckerman's test, the nearest root r is the one for which r * below < square <= r * above.
        is_high = _fma(-root, (bits - 1).bitcast(root.type), square) <= 0
        is_low = _fma(-root, (bits + 1).bitcast(root.type), square) > 0
        return is_high.select(bits - 1, is_low.select(bits + 1, bits))
    residual = _fma(-root, root, square)
    if rounding is Rounding.UP:
        return (residual > 0).select(bits + 1, bits)
    return (residual < 0).select(bits - 1, bits)
