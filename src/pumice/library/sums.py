"""Sums in other roundings, from a device's sum to nearest and what that has lost."""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir.attributes import KEEP_BRANCH, Rounding
from pumice.ir.terms import Term
from pumice.ir.types import F64
from pumice.library import softfloat
from pumice.library.softfloat import is_negative, is_zero, magnitude, may_round_outwards, top_word


class _Nearest(NamedTuple):
    total: Term
    is_inexact: Term
    was_rounded_outwards: Term  # which means nothing if the total is exact


def _by_two_sum(a: Term, b: Term) -> _Nearest:
    """Knuth's TwoSum gives the exact error of an addition, in five more. It takes an overflow to be exact."""
    total = a + b
    part_from_b = total - a
    error = (a - (total - part_from_b)) + (b - part_from_b)
    return _Nearest(total, abs(error) > 0, is_negative(error) ^ is_negative(total))


def _by_fast_two_sum(a: Term, b: Term) -> _Nearest:
    """Dekker's Fast2Sum needs only one more addition, once integers have put the terms in order."""
    is_a_larger = top_word(a) << 1 > top_word(b) << 1
    larger = is_a_larger.select(a, b)
    smaller = is_a_larger.select(b, a)
    total = a + b
    # The subtraction is exact, and gives what the total really gained from the smaller term.
    shortfall = magnitude(smaller) - magnitude(total - larger)
    is_finite = magnitude(larger) < a.format.infinity
    signs = top_word(shortfall) ^ top_word(smaller) ^ top_word(total)
    return _Nearest(total, shortfall.ne(0) & is_finite, signs.slt(0))


def to_odd(a: Term, b: Term) -> Term:
    """The sum is truncated, and its last bit is set if it is inexact. No subnormal may arise."""
    # Most GPUs add f64s at a sixteenth of their speed, or less.
    total, is_inexact, was_rounded_outwards = (_by_fast_two_sum if a.type is F64 else _by_two_sum)(a, b)
    bits = total.bits()
    return is_inexact.select((bits - was_rounded_outwards.resize(bits.type)) | 1, bits).bitcast(a.type)


def directed(a: Term, b: Term, rounding: Rounding, keeps_subnormals: bool) -> Term:
    """Rounds an f32 or f64 sum up, down or towards zero. CUDA's `roundf` and `log1pf` need that."""
    if keeps_subnormals:
        return _step_from_nearest(a, b, rounding)
    # From this size up, a quarter of the larger term's last place is a normal number, so flushing changes nothing.
    least = a.format.smallest_normal * (a.format.fraction_bits + 4)
    return (magnitude(a).umax(magnitude(b)) >= least).choose(
        lambda: _step_from_nearest(a, b, rounding), lambda: softfloat.add(a, b, rounding), KEEP_BRANCH
    )


def _step_from_nearest(a: Term, b: Term, rounding: Rounding) -> Term:
    total, is_inexact, was_rounded_outwards = _by_fast_two_sum(a, b)
    bits = total.bits()
    step = may_round_outwards(rounding, is_negative(total)).resize(bits.type) - was_rounded_outwards.resize(bits.type)
    rounded = is_inexact.select(bits + step, bits)
    if rounding is Rounding.DOWN:
        # Terms that cancel give -0 in this rounding alone.
        rounded = is_zero(total).select((a.bits() | b.bits()) & a.format.sign, rounded)
    return rounded.bitcast(a.type)
