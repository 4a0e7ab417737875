"""Finds the floats that cannot be negative or small, such as a sum of squares plus a constant."""

from __future__ import annotations

import math

from pumice.ir import ops
from pumice.ir.constants import number
from pumice.ir.nodes import Const, Instr, Value

# The search looks no further than this many instructions back, so it takes constant time.
_DEEPEST = 6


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
