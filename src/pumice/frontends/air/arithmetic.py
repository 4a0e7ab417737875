"""LLVM's instructions that work on each element alike."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.frontends.air.syntax import Instruction
from pumice.frontends.air.types import Type
from pumice.ir import ops
from pumice.ir import types as ir
from pumice.ir.attributes import EXACT, LOOSE, FloatMode
from pumice.ir.nodes import Undef
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, F32, I8, I32, I64, Space
from pumice.library import accurate, floats

# A rule takes the instruction, the scalar type of its last operand, and one element of each operand.
Rule = Callable[..., Term]


def mode_for(x: Term, exactly_rounded: bool = False) -> FloatMode:
    """Metal lets a device flush the subnormals of f32. Only sums and products are rounded alike by all."""
    return LOOSE if x.type is F32 and not exactly_rounded else EXACT


def widened(x: Term, type: Type, signed: bool = False) -> Term:
    """Prepares an integer for the IR's arithmetic, which has no bools and no odd widths. A pointer stays as it is."""
    if x.type is BOOL:
        x = x.resize(I8)
    if signed and type.kind == "int" and type.number < x.width:
        spare_bits = x.width - type.number
        return (x << spare_bits).sar(spare_bits)
    return x


def narrowed(x: Term, type: Type) -> Term:
    """Cuts the result of the IR's arithmetic down to an integer type of LLVM's."""
    if type.ir is BOOL:
        return (x & 1).ne(0)
    x = x.resize(type.ir)
    if type.number < type.ir.bits:
        x &= (1 << type.number) - 1
    return x


def to_32_bits(x: Term, scalar: ir.Type) -> Term:
    """Widens a number for a texel or a stage's output, whose scalars in Vulkan are f32, i32 or s32."""
    if scalar is F32:
        return floats.convert(x, F32)
    return x.resize(I32, scalar.signed).bitcast(scalar)


def pointer_bits(address: Term) -> Term:
    """Returns a pointer as it is stored, or seen as a number.

    In shared and private memory 0 is a real offset, so null is -1. Adding 1 gives null the bits that programs expect.
    """
    return (address + 1).resize(I64) if address.type is I32 else address


def pointer_from(bits: Term, type: Type) -> Term:
    """Undoes `pointer_bits`."""
    return bits.resize(I32) - 1 if type.ir is I32 else bits.resize(I64)


def to_integer(x: Term, type: Type, signed: bool) -> Term:
    """Rounds towards zero. Metal saturates, and gives 0 for a NaN."""
    if type.ir is BOOL:
        return ~x.apply(ops.FEQ, 0, attr=mode_for(x))
    if x.width < F32.bits:
        x = floats.convert(x, F32)
    return narrowed(floats.to_integer_saturating(x, type.ir, signed), type)


def to_float(n: Term, source: Type, type: Type, signed: bool) -> Term:
    return widened(n, source, signed).apply(ops.STOF if signed else ops.UTOF, attr=EXACT, type=type.ir)


def _integer(op: ops.Op, signed: bool = False) -> Rule:
    def rule(i: Instruction, type: Type, a: Term, b: Term) -> Term:
        if op in (ops.AND, ops.OR, ops.XOR):
            return a.apply(op, b)
        a = widened(a, type, signed)
        b = widened(b, type, signed and op is not ops.ASHR)  # A shift's count has no sign.
        return narrowed(a.apply(op, b), type)

    return rule


def _float(op: ops.Op) -> Rule:
    return lambda i, type, a, b: a.apply(op, b, attr=mode_for(a, exactly_rounded=op is ops.FDIV and not i.fast))


class _Test(NamedTuple):
    op: ops.Op
    swaps_operands: bool = False


# The keys are the numbers of LLVM's `CmpInst::Predicate`.
_INTEGER_PREDICATES = {
    32: _Test(ops.EQ),
    33: _Test(ops.NE),
    34: _Test(ops.ULT, swaps_operands=True),
    35: _Test(ops.ULE, swaps_operands=True),
    36: _Test(ops.ULT),
    37: _Test(ops.ULE),
    38: _Test(ops.SLT, swaps_operands=True),
    39: _Test(ops.SLE, swaps_operands=True),
    40: _Test(ops.SLT),
    41: _Test(ops.SLE),
}
# An ordered predicate holds if any of its tests does. The unordered ones are their opposites, numbered down from 15.
_ORDERED_PREDICATES = {
    0: [],  # false
    1: [_Test(ops.FEQ)],  # oeq
    2: [_Test(ops.FLT, swaps_operands=True)],  # ogt
    3: [_Test(ops.FLE, swaps_operands=True)],  # oge
    4: [_Test(ops.FLT)],  # olt
    5: [_Test(ops.FLE)],  # ole
    6: [_Test(ops.FLT), _Test(ops.FLT, swaps_operands=True)],  # one
    7: [_Test(ops.FLE), _Test(ops.FLT, swaps_operands=True)],  # ord
}
_FCMP_TRUE = 15


def _icmp(i: Instruction, type: Type, a: Term, b: Term) -> Term:
    test = _INTEGER_PREDICATES[i.detail]
    if test.swaps_operands:
        a, b = b, a
    signed = test.op in (ops.SLT, ops.SLE)
    return widened(a, type, signed).apply(test.op, widened(b, type, signed))


def _fcmp(i: Instruction, type: Type, a: Term, b: Term) -> Term:
    if i.detail in _ORDERED_PREDICATES:
        return _any_holds(_ORDERED_PREDICATES[i.detail], a, b)
    return ~_any_holds(_ORDERED_PREDICATES[_FCMP_TRUE - i.detail], a, b)


def _any_holds(tests: list[_Test], a: Term, b: Term) -> Term:
    if not tests:
        return a.like(0, BOOL)
    mode = mode_for(a)
    results = [b.apply(op, a, attr=mode) if swaps else a.apply(op, b, attr=mode) for op, swaps in tests]
    return reduce(operator.or_, results)


def _resize(signed: bool) -> Rule:
    def rule(i: Instruction, type: Type, a: Term) -> Term:
        target = i.type.scalar
        holder = I8 if target.ir is BOOL else target.ir
        return narrowed(widened(a, type, signed).resize(holder, signed), target)

    return rule


def _change_space(i: Instruction, type: Type, address: Term) -> Term:
    target = i.type.scalar
    if Space.GENERIC not in (type.space, target.space):
        raise UnsupportedError(f"a cast from address space {type.number} to {target.number} is not supported")
    if type.ir is target.ir:
        return address
    if target.space is Space.GENERIC:
        return address.apply(ops.TO_GENERIC, attr=type.space)
    # Clang spells a null pointer to threadgroup memory as a cast of the generic one.
    return pointer_from(address, target) if address.known == 0 else address.resize(target.ir)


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
    "trunc": _resize(signed=False),
    "zext": _resize(signed=False),
    "sext": _resize(signed=True),
    "fptoui": lambda i, type, a: to_integer(a, i.type.scalar, signed=False),
    "fptosi": lambda i, type, a: to_integer(a, i.type.scalar, signed=True),
    "uitofp": lambda i, type, a: to_float(a, type, i.type.scalar, signed=False),
    "sitofp": lambda i, type, a: to_float(a, type, i.type.scalar, signed=True),
    **dict.fromkeys(["fptrunc", "fpext"], lambda i, type, a: floats.convert(a, i.type.scalar.ir)),
    "ptrtoint": lambda i, type, a: narrowed(pointer_bits(a), i.type.scalar),
    "inttoptr": lambda i, type, a: pointer_from(a, i.type.scalar),
    "addrspacecast": _change_space,
}
