"""LLVM's instructions that work on each element alike."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

from pumice.errors import UnsupportedError
from pumice.frontends.air.syntax import Instruction
from pumice.frontends.air.types import Type
from pumice.ir import ops
from pumice.ir.attributes import EXACT, LOOSE, FloatMode
from pumice.ir.nodes import Undef
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, F32, I8, I32, I64, Space
from pumice.library import accurate, floats

# Takes the instruction, the scalar type of its last operand, and one element of each operand.
Rule = Callable[..., Term]


def mode_for(x: Term, exactly_rounded: bool = False) -> FloatMode:
    """Metal lets a device flush the subnormals of f32. Only sums and products are rounded alike by all."""
    return LOOSE if x.type is F32 and not exactly_rounded else EXACT


def widened(x: Term, type: Type, signed: bool = False) -> Term:
    """An integer as the IR's arithmetic can take it, or a pointer as it is."""
    x = x.resize(I8) if x.type is BOOL else x
    spare = x.width - type.number if type.kind == "int" else 0
    return (x << spare).sar(spare) if signed and spare else x


def narrowed(x: Term, type: Type) -> Term:
    if type.ir is BOOL:
        return (x & 1).ne(0)
    return x.resize(type.ir) & (1 << type.number) - 1 if type.number < type.ir.bits else x.resize(type.ir)


def pointer_bits(address: Term) -> Term:
    """As it is stored, or seen as a number. 0 is a real offset, so null is -1, and all are stored one higher."""
    return (address + 1).resize(I64) if address.type is I32 else address


def pointer_from(bits: Term, type: Type) -> Term:
    return bits.resize(I32) - 1 if type.ir is I32 else bits.resize(I64)


def to_integer(x: Term, type: Type, signed: bool) -> Term:
    """Towards zero. Metal saturates, and gives 0 for a NaN."""
    if type.ir is BOOL:
        return ~x.apply(ops.FEQ, 0, attr=mode_for(x))
    return narrowed(floats.to_integer_saturating(x if x.width >= 32 else floats.convert(x, F32), type.ir, signed), type)


def to_float(n: Term, source: Type, type: Type, signed: bool) -> Term:
    return widened(n, source, signed).apply(ops.STOF if signed else ops.UTOF, attr=EXACT, type=type.ir)


def _integer(op: ops.Op, signed: bool = False) -> Rule:
    def rule(i: Instruction, type: Type, a: Term, b: Term) -> Term:
        if op in (ops.AND, ops.OR, ops.XOR):
            return a.apply(op, b)
        return narrowed(widened(a, type, signed).apply(op, widened(b, type, signed and op is not ops.ASHR)), type)

    return rule


def _float(op: ops.Op) -> Rule:
    return lambda i, type, a, b: a.apply(op, b, attr=mode_for(a, op is ops.FDIV and not i.fast))


# For each predicate: the operation, and whether it swaps the operands.
_ORDERS = {32: (ops.EQ, False), 33: (ops.NE, False), 34: (ops.ULT, True), 35: (ops.ULE, True), 36: (ops.ULT, False)}
_ORDERS |= {37: (ops.ULE, False), 38: (ops.SLT, True), 39: (ops.SLE, True), 40: (ops.SLT, False), 41: (ops.SLE, False)}
# The ordered predicates are each any of these. Predicate 15 - n is the opposite of n.
_FLOAT_ORDERS = [
    [],
    [(ops.FEQ, False)],
    [(ops.FLT, True)],
    [(ops.FLE, True)],
    [(ops.FLT, False)],
    [(ops.FLE, False)],
    [(ops.FLT, False), (ops.FLT, True)],
    [(ops.FLE, False), (ops.FLT, True)],
]


def _icmp(i: Instruction, type: Type, a: Term, b: Term) -> Term:
    op, swap = _ORDERS[i.detail]
    a, b = (widened(x, type, op in (ops.SLT, ops.SLE)) for x in ((b, a) if swap else (a, b)))
    return a.apply(op, b)


def _fcmp(i: Instruction, type: Type, a: Term, b: Term) -> Term:
    orders = _FLOAT_ORDERS[min(i.detail, 15 - i.detail)]
    tests = [(b if swap else a).apply(op, a if swap else b, attr=mode_for(a)) for op, swap in orders]
    holds = reduce(operator.or_, tests) if tests else a.like(0, BOOL)
    return ~holds if i.detail > 7 else holds


def _resize(signed: bool) -> Rule:
    return lambda i, type, a: narrowed(
        widened(a, type, signed).resize(i.type.scalar.ir if i.type.scalar.number > 1 else I8, signed), i.type.scalar
    )


def _change_space(i: Instruction, type: Type, address: Term) -> Term:
    if {type.space, i.type.scalar.space} != {Space.GLOBAL, Space.GENERIC}:
        raise UnsupportedError(f"a cast from address space {type.number} to {i.type.scalar.number} is not supported")
    return address


RULES: dict[str, Rule] = {
    **{name: _integer(ops.OPS[name]) for name in "add sub mul udiv urem shl lshr and or xor".split()},
    **{name: _integer(ops.OPS[name], signed=True) for name in "sdiv srem ashr".split()},
    **{name: _float(ops.OPS[name]) for name in "fadd fsub fmul fdiv".split()},
    "frem": lambda i, type, a, b: accurate.in_f32(accurate.fmod, a, b),
    "fneg": lambda i, type, a: -a,
    "icmp": _icmp,
    "fcmp": _fcmp,
    "select": lambda i, type, condition, a, b: condition.select(a, b),
    "freeze": lambda i, type, a: a.with_bits(0) if isinstance(a.value, Undef) else a,
    "trunc": _resize(False),
    "zext": _resize(False),
    "sext": _resize(True),
    "fptoui": lambda i, type, a: to_integer(a, i.type.scalar, False),
    "fptosi": lambda i, type, a: to_integer(a, i.type.scalar, True),
    "uitofp": lambda i, type, a: to_float(a, type, i.type.scalar, False),
    "sitofp": lambda i, type, a: to_float(a, type, i.type.scalar, True),
    **dict.fromkeys(["fptrunc", "fpext"], lambda i, type, a: floats.convert(a, i.type.scalar.ir)),
    "ptrtoint": lambda i, type, a: narrowed(pointer_bits(a), i.type.scalar),
    "inttoptr": lambda i, type, a: pointer_from(a, i.type.scalar),
    "addrspacecast": _change_space,
}
