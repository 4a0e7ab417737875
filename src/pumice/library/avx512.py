"""Shorter forms of the approximate functions, from instructions that already know every special case."""

from __future__ import annotations

import math
from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.terms import Term
from pumice.library.approximate import EXP2_SERIES, LOG2_SERIES, polynomial


def _exp2(x: Term) -> Term:
    fraction = x.apply(ops.FRACTION)
    return polynomial(fraction, (1.0, *EXP2_SERIES)).apply(ops.SCALE, x - fraction)


def _log2(x: Term) -> Term:
    mantissa = x.apply(ops.MANTISSA)
    exponent = x.apply(ops.EXPONENT)
    is_large = mantissa > math.sqrt(2)
    fraction = is_large.select(mantissa * 0.5, mantissa) - 1
    return polynomial(fraction, LOG2_SERIES).fma(fraction, is_large.select(exponent + 1, exponent))


def _rsqrt(x: Term) -> Term:
    """Takes one step of Newton's method. The step is a NaN for a zero or an infinity, whose estimate is exact."""
    estimate = x.apply(ops.RSQRT_ESTIMATE)
    error = (x * estimate).fma(-estimate, 1)
    return error.eq(error).select((estimate * 0.5).fma(error, estimate), estimate)


FUNCTIONS: dict[ops.Op, Callable[[Term], Term]] = {ops.EXP2: _exp2, ops.LOG2: _log2, ops.RSQRT: _rsqrt}
