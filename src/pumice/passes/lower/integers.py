"""Removes the integer operations that a device lacks, or on which it could trap.

No device has 128-bit integers or the high half of a product in every width. Vulkan counts and reverses the bits of
32-bit integers only. A division by zero may trap, whereas in the IR it only has an unspecified result:

    %q: i64 = udiv %a, %b    =>    %nonzero: i64 = umax %b, i64 1
                                   %q: i64 = udiv %a, %nonzero

The rules apply again to what they build, so each need only take one step.
"""

from __future__ import annotations

from functools import partial

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import match
from pumice.ir.nodes import Const, Instr
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, join, terms
from pumice.ir.types import I8, I32, I64, I128, Vector
from pumice.library import integers
from pumice.library.matrices import fields
from pumice.passes import compiler_pass

_BIT_OPS = frozenset({ops.CLZ, ops.POPCOUNT, ops.REVERSE})
_HIGH_PRODUCTS = frozenset({ops.UMULHI, ops.SMULHI})
# The others are lowered only where they have 128 bits, or on Vulkan.
ALWAYS_LOWERED = ops.DIVISIONS | _HIGH_PRODUCTS
_LOWERED = frozenset({*integers.BY_HALVES, *ALWAYS_LOWERED, ops.ZEXT, ops.DOT_BYTES})


@compiler_pass(takes=Form.PLACED | Form.PLANNED | Form.VECTOR | Form.INVOCATION)
def lower_integers(program: Program) -> None:
    lower(program.region, _LOWERED, partial(_lower, program.target))


def _lower(target: Target, builder: Builder, instr: Instr) -> Term | None:
    op = instr.op
    # A `select` starts with its condition, so the last operand is the one that shows what an operation works on.
    type = instr.args[-1].type
    if isinstance(type, Vector):
        # Widening has made this from an operation that was already lowered.
        return None
    if type is I128:
        return integers.BY_HALVES[op](*terms(builder, instr.args))
    if op is ops.ZEXT and instr.type is I128:
        low = Term(builder, instr.args[0]).resize(I64)
        return join([low, low.like(0)])
    if op in _BIT_OPS and not target.cpu:
        return _bit_op_on_words(op, Term(builder, instr.args[0]))
    if op is ops.DOT_BYTES and not target.cpu:
        left, right, total = terms(builder, instr.args)
        pairs = zip(fields(left, I8.bits, instr.attr.first), fields(right, I8.bits, instr.attr.second), strict=True)
        return sum((x * y for x, y in pairs), total)
    if op in _HIGH_PRODUCTS:
        a, b = terms(builder, instr.args)
        return integers.multiply_high(a, b, op is ops.SMULHI)
    if op in ops.DIVISIONS:
        return _division(target, op, *terms(builder, instr.args))
    return None


def _bit_op_on_words(op: Op, x: Term) -> Term | None:
    if x.type is I64:
        return integers.BY_HALVES[op](x)
    padding = I32.bits - x.width
    if padding == 0:
        return None
    word = x.resize(I32)
    if op is ops.CLZ:
        return (word.clz() - padding).resize(x.type)
    # From the top of the word, a reversal brings the bits to the bottom. Their count is the same anywhere.
    return (word << padding).apply(op).resize(x.type)


def _division(target: Target, op: Op, dividend: Term, divisor: Term) -> Term | None:
    # Besides 0, the divisor -1 can trap, since the least signed integer has no opposite.
    minus_one = (1 << divisor.width) - 1
    is_safe_constant = divisor.known not in (None, 0, minus_one)
    if op is ops.SREM:
        # Vulkan leaves the remainder of negative numbers undefined.
        return dividend - dividend.apply(ops.SDIV, divisor) * divisor
    if is_safe_constant:
        return None
    if op is ops.UREM:
        return dividend - (dividend // divisor) * divisor
    if op is ops.SDIV:
        return integers.divide_signed(dividend, divisor)
    if target.cpu and dividend.width <= I32.bits:
        # The CPU has no division for vectors of integers.
        return integers.divide_in_f64(dividend, divisor)
    if _is_never_zero(divisor):
        return None
    return dividend // divisor.umax(1)


def _is_never_zero(x: Term) -> bool:
    maximum = match(x.value, ops.UMAX)
    least = maximum[1] if maximum else x.value
    return isinstance(least, Const) and least.bits != 0
