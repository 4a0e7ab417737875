"""Finds bounds on floats, such as that a sum of squares is not negative, or that a saturated value is at most 1."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from pumice.ir import ops
from pumice.ir.constants import number
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.types import F32

# The search looks no further than this many instructions back, so it takes constant time.
_DEEPEST = 6
_DEEPEST_FOR_BITS = 8
# These give the bound on an operation's result from those on its last operands.
_BOUNDS_ON_BITS: dict[ops.Op, Callable[[Iterable[float]], float]] = {
    ops.SELECT: max,
    ops.UMIN: min,
    ops.AND: min,
    ops.BITCAST: min,
}


def least_of(value: Value, depth: int = _DEEPEST) -> float:
    """Returns a number that a float is sure to reach unless it is a NaN. That is -infinity if nothing is known."""
    if isinstance(value, Const):
        constant: float = number(value)
        return constant if constant >= 0 else -math.inf
    if not isinstance(value, Instr) or depth == 0:
        return -math.inf
    is_square = value.op in (ops.FMUL, ops.FMA) and value.args[0] is value.args[1]
    if value.op is ops.FABS or (value.op is ops.FMUL and is_square):
        return 0
    if value.op is ops.FMA and is_square:
        return least_of(value.args[2], depth - 1)
    if value.op is ops.FADD:
        # In any rounding, a sum of numbers that are not negative is no less than either.
        terms = [least_of(term, depth - 1) for term in value.args]
        return max(terms) if min(terms) >= 0 else -math.inf
    return -math.inf


def is_fraction(value: Value) -> bool:
    """Returns whether a value is an f32 from +0 to 1, as the result of saturation is."""
    return value.type is F32 and _most_bits(value, _DEEPEST_FOR_BITS) <= F32.encode(1)


def _most_bits(value: Value, depth: int) -> float:
    """Returns a number that a value's bits, read as unsigned, do not exceed."""
    if isinstance(value, Const):
        return value.bits
    if not isinstance(value, Instr) or depth == 0 or value.op not in _BOUNDS_ON_BITS:
        return math.inf
    return _BOUNDS_ON_BITS[value.op](_most_bits(operand, depth - 1) for operand in value.args[-2:])
