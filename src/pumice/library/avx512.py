"""Shorter forms of some functions, from instructions that already know every special case."""

from __future__ import annotations

import math
from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.nodes import Instr
from pumice.ir.terms import Term
from pumice.ir.types import F32
from pumice.library.approximate import EXP2_SERIES, LOG2_SERIES, polynomial

# LLVM may fold a product or a sum into one of its operands, so only these are sure to give no signalling NaN.
_NEVER_SIGNALLING = frozenset({ops.QUIET_MIN, ops.QUIET_MAX, ops.STOF, ops.UTOF, ops.SCALE})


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


def extremum(op: ops.Op, a: Term, b: Term) -> Term:
    """Builds fmin or fmax. The instruction lets only a quiet NaN give way."""
    return _quiet(a).apply(ops.QUIET_MIN if op is ops.FMIN else ops.QUIET_MAX, _quiet(b))


def _quiet(x: Term) -> Term:
    is_result = isinstance(x.value, Instr) and x.value.op in _NEVER_SIGNALLING
    is_number = x.known is not None and not math.isnan(F32.decode(x.known))
    return x if is_result or is_number else x.apply(ops.QUIET)


FUNCTIONS: dict[ops.Op, Callable[[Term], Term]] = {ops.EXP2: _exp2, ops.LOG2: _log2, ops.RSQRT: _rsqrt}
