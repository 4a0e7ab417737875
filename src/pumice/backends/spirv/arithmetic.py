"""Rules for the pure operations."""

from __future__ import annotations

from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.ir import ops
from pumice.ir.attributes import Rounding
from pumice.ir.grammar import Decoration, Glsl, Opcode
from pumice.ir.nodes import Const, Instr
from pumice.ir.ops import Op
from pumice.ir.types import BOOL, I32, CooperativeMatrix, Extent, Type, Vector, integer, vector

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
    ops.FNEG: Opcode.FNegate,
    ops.FEQ: Opcode.FOrdEqual,
    ops.FLT: Opcode.FOrdLessThan,
    ops.FLE: Opcode.FOrdLessThanEqual,
    ops.FCONVERT: Opcode.FConvert,
    ops.UTOF: Opcode.ConvertUToF,
    ops.STOF: Opcode.ConvertSToF,
    ops.FTOU: Opcode.ConvertFToU,
    ops.FTOS: Opcode.ConvertFToS,
}
_LOGICAL = {
    ops.AND: Opcode.LogicalAnd,
    ops.OR: Opcode.LogicalOr,
    ops.XOR: Opcode.LogicalNotEqual,
    ops.EQ: Opcode.LogicalEqual,
    ops.NE: Opcode.LogicalNotEqual,
}
_UNSIGNED = {Opcode.UDiv, Opcode.UMod, Opcode.UConvert, Opcode.ConvertFToU}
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
    last = instr.args[-1]
    if instr.op is ops.XOR and isinstance(last, Const) and last.bits == (1 << last.type.scalar.bits) - 1:
        return w.emit(Opcode.Not if table is _CORE else Opcode.LogicalNot, instr.type, w.id(instr.args[0]))
    return _integer(w, table[instr.op], instr)


def _integer(w: FunctionWriter, opcode: int, instr: Instr) -> int:
    """A few instructions insist on an unsigned result."""
    type = instr.type
    if not type.scalar.signed or opcode not in _UNSIGNED:
        return w.emit(opcode, type, *w.operands(instr))
    unsigned = type.with_scalar(integer(type.scalar.bits))
    operands = [_recast(w, w.id(arg), unsigned) if arg.type is type else w.id(arg) for arg in instr.args]
    return _recast(w, w.emit(opcode, unsigned, *operands), type)


def _recast(w: FunctionWriter, id: int, type: Type) -> int:
    return w.emit(Opcode.IAdd, type, id, w.number(0, type)) if w.specializing else w.emit(Opcode.Bitcast, type, id)


def _truncate(w: FunctionWriter, instr: Instr) -> int:
    """Both conversions truncate alike. Before version 1.4, a specialisation constant may use only the signed one."""
    is_signed = instr.type.scalar.signed or (w.specializing and w.module.version < 4)
    return w.emit(Opcode.SConvert if is_signed else Opcode.UConvert, instr.type, *w.operands(instr))


def _select(w: FunctionWriter, instr: Instr) -> int:
    """Before version 1.4, one condition chooses only between scalars."""
    (condition, *choices) = w.operands(instr)
    type = instr.type
    if instr.args[0].type is BOOL and isinstance(type, Vector) and w.module.version < 4:
        condition = w.emit(Opcode.CompositeConstruct, type.with_scalar(BOOL), *[condition] * type.length)
    if type.bits or w.specializing or (w.module.version >= 4 and not isinstance(type, CooperativeMatrix)):
        return w.emit(Opcode.Select, type, condition, *choices)
    first, second, merge = w.choose(condition)
    for label in (first, second):
        w.start(label)
        w.code.add(Opcode.Branch, merge)
    w.start(merge)
    return w.emit(Opcode.Phi, type, choices[0], first, choices[1], second)


def _splat(w: FunctionWriter, instr: Instr) -> int:
    count = instr.type.length if isinstance(instr.type, Vector) else 1
    if isinstance(count, Extent):
        return w.emit(w.module.use("Opcode", "CompositeConstructReplicateEXT"), instr.type, *w.operands(instr))
    return w.emit(Opcode.CompositeConstruct, instr.type, *w.operands(instr) * count)


def _rounded(w: FunctionWriter, instr: Instr) -> int:
    id = w.emit(_ROUNDED[instr.op], instr.type, *w.operands(instr))
    # Exact code keeps even its loose operations apart, since the library's depend on their order.
    if w.entry.target.exact or not instr.attr.fuse:
        w.module.decorate(id, Decoration.NoContraction)
    return id


def _convert(w: FunctionWriter, instr: Instr) -> int:
    """A driver would otherwise drop a conversion and its inverse, and with them a rounding that the kernel wants."""
    id = _core(w, instr)
    if not w.entry.program.is_shader:
        w.module.decorate(id, Decoration.NoContraction)
    return id


def _extended(w: FunctionWriter, instr: Instr, number: int | None = None) -> int:
    return w.emit(Opcode.ExtInst, instr.type, w.module.glsl, number or _EXTENDED[instr.op], *w.operands(instr))


def _extremum(w: FunctionWriter, instr: Instr) -> int:
    """A driver would otherwise merge two of these into a clamp, which has other rules for NaNs and signed zeros."""
    id = _extended(w, instr)
    if w.entry.target.exact:
        w.module.decorate(id, Decoration.NoContraction)
    return id


def _fma(w: FunctionWriter, instr: Instr) -> int:
    target = w.entry.target
    is_precise = not instr.attr.fuse if w.entry.program.is_shader else target.exact
    if target.exact and f"shaderFmaFloat{instr.type.scalar.bits}" in target.features:
        id = w.emit(w.module.use("Opcode", "FmaKHR"), instr.type, *w.operands(instr))
    else:
        id = _extended(w, instr, Glsl.Fma)
    if is_precise:
        w.module.decorate(id, Decoration.NoContraction)
    return id


def _shift(w: FunctionWriter, instr: Instr) -> int:
    value, count = instr.args
    mask = instr.type.scalar.bits - 1
    if isinstance(count, Const):
        places = w.number(count.bits & mask, instr.type.with_scalar(I32))
    else:
        places = w.emit(Opcode.BitwiseAnd, instr.type, w.id(count), w.number(mask, instr.type))
    return w.emit(_SHIFTS[instr.op], instr.type, w.id(value), places)


def _extend(w: FunctionWriter, instr: Instr) -> int:
    type = instr.type
    signed = instr.op is ops.SEXT
    if instr.args[0].type.scalar is not BOOL:
        return _integer(w, Opcode.SConvert if signed else Opcode.UConvert, instr)
    one = (1 << type.scalar.bits) - 1 if signed else 1
    return w.emit(Opcode.Select, type, *w.operands(instr), w.number(one, type), w.number(0, type))


def _bitcast(w: FunctionWriter, instr: Instr) -> int:
    same = w.module.type(instr.type) == w.module.type(instr.args[0].type)
    return w.id(instr.args[0]) if same else _recast(w, w.id(instr.args[0]), instr.type)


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
    **dict.fromkeys([ops.FCONVERT, ops.STOF, ops.UTOF], _convert),
    **dict.fromkeys([ops.FMIN, ops.FMAX], _extremum),
    ops.FMA: _fma,
    ops.ZEXT: _extend,
    ops.SEXT: _extend,
    ops.BITCAST: _bitcast,
    ops.HIGH: _high,
    ops.JOIN: _join,
    ops.CLZ: _leading_zeros,
    ops.TRUNC: _truncate,
    ops.SELECT: _select,
    ops.SPLAT: _splat,
    ops.CONSTRUCT: lambda w, i: w.emit(Opcode.CompositeConstruct, i.type, *w.operands(i)),
    ops.INSERT: lambda w, i: w.emit(Opcode.CompositeInsert, i.type, *w.operands(i)[::-1], i.attr),
    ops.EXPECT: lambda w, i: w.id(i.args[0]),
    ops.SWIZZLE: lambda w, i: w.emit(Opcode.VectorShuffle, i.type, w.id(i.args[0]), w.id(i.args[-1]), *i.attr),
    ops.FROUND: lambda w, i: _extended(w, i, _ROUNDINGS[i.attr.rounding]),
    ops.EXTRACT: lambda w, i: w.emit(Opcode.CompositeExtract, i.type, *w.operands(i), i.attr),
}
