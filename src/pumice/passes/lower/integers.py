"""Removes the integer operations that a device lacks, or on which it could trap."""

from __future__ import annotations

from functools import partial

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import match
from pumice.ir.nodes import Const, Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, join, terms
from pumice.ir.types import I32, I64, I128, Vector
from pumice.library import integers
from pumice.passes import compiler_pass

_DIVISIONS = {ops.UDIV, ops.SDIV, ops.UREM, ops.SREM}
_COUNTS = {ops.CLZ, ops.POPCOUNT, ops.REVERSE}


@compiler_pass(takes=Form.PLACED | Form.PLANNED | Form.VECTOR | Form.INVOCATION)
def lower_integers(program: Program) -> None:
    target = program.target
    wanted = {*integers.BY_HALVES, *_DIVISIONS, ops.UMULHI, ops.SMULHI, ops.ZEXT}
    lower(program.region, wanted, partial(_lower, target))


def _lower(target: Target, builder: Builder, instr: Instr) -> Term | None:
    op, type = instr.op, instr.args[-1].type
    if isinstance(type, Vector):  # made by widening what was already lowered
        return None
    if type is I128 or (op in _COUNTS and type is I64 and not target.cpu):
        return integers.BY_HALVES[op](*terms(builder, instr.args))
    if op is ops.ZEXT and instr.type is I128:
        low = Term(builder, instr.args[0]).resize(I64)
        return join([low, low.like(0)])
    if op in _COUNTS and type.bits < 32 and not target.cpu:
        x = Term(builder, instr.args[0]).resize(I32)
        return (x.clz() - (32 - type.bits) if op is ops.CLZ else (x << 32 - type.bits).apply(op)).resize(type)
    if op in (ops.UMULHI, ops.SMULHI):
        a, b = terms(builder, instr.args)
        return integers.multiply_high(a, b, op is ops.SMULHI)
    return _division(target, op, *terms(builder, instr.args)) if op in _DIVISIONS else None


def _division(target: Target, op: ops.Op, a: Term, b: Term) -> Term | None:
    harmless = b.known not in (None, 0, (1 << b.width) - 1)
    # Vulkan leaves the remainder of negative numbers undefined.
    if op is ops.SREM or (op is ops.UREM and not harmless):
        return a - a.apply(ops.SDIV if op is ops.SREM else ops.UDIV, b) * b
    if harmless:
        return None
    if op is ops.SDIV:
        return integers.divide_signed(a, b)
    if target.cpu and a.width <= 32:
        return integers.divide_in_f64(a, b)
    bound = match(b.value, ops.UMAX)
    if b.known or (bound and isinstance(bound[1], Const) and bound[1].bits):
        return None
    return a // b.umax(1)
