"""Rules for the pure operations."""

from __future__ import annotations

from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.backends.spirv.grammar import Decoration, Glsl, Opcode
from pumice.ir import ops
from pumice.ir.attributes import Rounding
from pumice.ir.nodes import Const, Instr
from pumice.ir.ops import Op
from pumice.ir.types import BOOL, I32, vector

_CORE = {
    ops.ADD: Opcode.IAdd,
    ops.SUB: Opcode.ISub,
    ops.MUL: Opcode.IMul,
    ops.UDIV: Opcode.UDiv,
    ops.SDIV: Opcode.SDiv,
    ops.UREM: Opcode.UMod,
    ops.AND: Opcode.BitwiseAnd,
    ops.OR: Opcode.BitwiseOr,
    ops.XOR: Opcode.BitwiseXor,
    ops.POPCOUNT: Opcode.BitCount,
    ops.REVERSE: Opcode.BitReverse,
    ops.EQ: Opcode.IEqual,
    ops.NE: Opcode.INotEqual,
    ops.ULT: Opcode.ULessThan,
    ops.ULE: Opcode.ULessThanEqual,
    ops.SLT: Opcode.SLessThan,
    ops.SLE: Opcode.SLessThanEqual,
    ops.TRUNC: Opcode.UConvert,
    ops.FNEG: Opcode.FNegate,
    ops.FEQ: Opcode.FOrdEqual,
    ops.FLT: Opcode.FOrdLessThan,
    ops.FLE: Opcode.FOrdLessThanEqual,
    ops.FCONVERT: Opcode.FConvert,
    ops.UTOF: Opcode.ConvertUToF,
    ops.STOF: Opcode.ConvertSToF,
    ops.FTOU: Opcode.ConvertFToU,
    ops.FTOS: Opcode.ConvertFToS,
    ops.CONSTRUCT: Opcode.CompositeConstruct,
}
_LOGICAL = {
    ops.AND: Opcode.LogicalAnd,
    ops.OR: Opcode.LogicalOr,
    ops.XOR: Opcode.LogicalNotEqual,
    ops.EQ: Opcode.LogicalEqual,
    ops.NE: Opcode.LogicalNotEqual,
}
_ROUNDED = {ops.FADD: Opcode.FAdd, ops.FSUB: Opcode.FSub, ops.FMUL: Opcode.FMul, ops.FDIV: Opcode.FDiv}
_SHIFTS = {ops.SHL: Opcode.ShiftLeftLogical, ops.LSHR: Opcode.ShiftRightLogical, ops.ASHR: Opcode.ShiftRightArithmetic}
_EXTENDED = {
    ops.UMIN: Glsl.UMin,
    ops.UMAX: Glsl.UMax,
    ops.SMIN: Glsl.SMin,
    ops.SMAX: Glsl.SMax,
    ops.FMIN: Glsl.NMin,
    ops.FMAX: Glsl.NMax,
    ops.FABS: Glsl.FAbs,
    ops.FMA: Glsl.Fma,
    ops.SQRT: Glsl.Sqrt,
    ops.RSQRT: Glsl.InverseSqrt,
    ops.EXP2: Glsl.Exp2,
    ops.LOG2: Glsl.Log2,
    ops.SIN: Glsl.Sin,
    ops.COS: Glsl.Cos,
    ops.TANH: Glsl.Tanh,
}
_ROUNDINGS = {
    Rounding.NEAREST: Glsl.RoundEven,
    Rounding.ZERO: Glsl.Trunc,
    Rounding.DOWN: Glsl.Floor,
    Rounding.UP: Glsl.Ceil,
}


def _core(w: FunctionWriter, instr: Instr) -> int:
    table = _LOGICAL if instr.args[0].type.scalar is BOOL else _CORE
    return w.emit(table[instr.op], instr.type, *w.operands(instr))


def _rounded(w: FunctionWriter, instr: Instr) -> int:
    id = w.emit(_ROUNDED[instr.op], instr.type, *w.operands(instr))
    # The library's loose operations lean on the order in which they are written.
    if w.entry.target.exact or not instr.attr.fuse:
        w.module.decorate(id, Decoration.NoContraction)
    return id


def _extended(w: FunctionWriter, instr: Instr, number: int | None = None) -> int:
    return w.emit(Opcode.ExtInst, instr.type, w.module.glsl, number or _EXTENDED[instr.op], *w.operands(instr))


def _shift(w: FunctionWriter, instr: Instr) -> int:
    value, count = instr.args
    mask = instr.type.scalar.bits - 1
    if isinstance(count, Const):
        places = w.number(count.bits & mask, instr.type.with_scalar(I32))
    else:
        places = w.emit(Opcode.BitwiseAnd, instr.type, w.id(count), w.number(mask, instr.type))
    return w.emit(_SHIFTS[instr.op], instr.type, w.id(value), places)


def _extend(w: FunctionWriter, instr: Instr) -> int:
    type, signed = instr.type, instr.op is ops.SEXT
    if instr.args[0].type.scalar is not BOOL:
        return w.emit(Opcode.SConvert if signed else Opcode.UConvert, type, *w.operands(instr))
    one = (1 << type.scalar.bits) - 1 if signed else 1
    return w.emit(Opcode.Select, type, *w.operands(instr), w.number(one, type), w.number(0, type))


def _bitcast(w: FunctionWriter, instr: Instr) -> int:
    same = w.module.type(instr.type) == w.module.type(instr.args[0].type)
    return w.id(instr.args[0]) if same else w.emit(Opcode.Bitcast, instr.type, *w.operands(instr))


def _high(w: FunctionWriter, instr: Instr) -> int:
    halves = w.emit(Opcode.Bitcast, vector(instr.type, 2), *w.operands(instr))
    return w.emit(Opcode.CompositeExtract, instr.type, halves, 1)


def _join(w: FunctionWriter, instr: Instr) -> int:
    halves = w.emit(Opcode.CompositeConstruct, vector(instr.args[0].type, 2), *w.operands(instr))
    return w.emit(Opcode.Bitcast, instr.type, halves)


def _leading_zeros(w: FunctionWriter, instr: Instr) -> int:
    return w.emit(Opcode.ISub, instr.type, w.number(31, instr.type), _extended(w, instr, Glsl.FindUMsb))


RULES: dict[Op, Rule] = {
    **dict.fromkeys(_CORE, _core),
    **dict.fromkeys(_ROUNDED, _rounded),
    **dict.fromkeys(_EXTENDED, _extended),
    **dict.fromkeys(_SHIFTS, _shift),
    ops.ZEXT: _extend,
    ops.SEXT: _extend,
    ops.BITCAST: _bitcast,
    ops.HIGH: _high,
    ops.JOIN: _join,
    ops.CLZ: _leading_zeros,
    ops.SELECT: lambda w, i: w.emit(Opcode.Select, i.type, *w.operands(i)),
    ops.FROUND: lambda w, i: _extended(w, i, _ROUNDINGS[i.attr.rounding]),
    ops.EXTRACT: lambda w, i: w.emit(Opcode.CompositeExtract, i.type, *w.operands(i), i.attr),
}
