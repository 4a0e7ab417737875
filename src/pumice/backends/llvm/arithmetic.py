"""Writes the operations that work element by element, on scalars and on vectors alike."""

from __future__ import annotations

from pumice.backends.llvm.emitter import Emitter, Rule, llvm_constant, llvm_type
from pumice.ir import ops
from pumice.ir.attributes import Rounding
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op
from pumice.ir.types import Type

_BINARY = {
    **{op: op.name for op in (ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.UREM, ops.AND, ops.OR, ops.XOR)},
    **{op: op.name for op in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV)},
    **{op: f"icmp {op}" for op in (ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE)},
    ops.FEQ: "fcmp oeq",
    ops.FLT: "fcmp olt",
    ops.FLE: "fcmp ole",
}
_FUSIBLE = frozenset({ops.FADD, ops.FSUB, ops.FMUL})
_CASTS = {
    **{op: op.name for op in (ops.ZEXT, ops.SEXT, ops.TRUNC, ops.BITCAST)},
    ops.UTOF: "uitofp",
    ops.STOF: "sitofp",
    ops.FTOU: "fptoui",
    ops.FTOS: "fptosi",
}
_INTRINSICS = {
    **{op: op.name for op in (ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX, ops.FMA, ops.SQRT, ops.FABS)},
    ops.FMIN: "minimumnum",
    ops.FMAX: "maximumnum",
    ops.QUIET: "canonicalize",
    ops.POPCOUNT: "ctpop",
    ops.REVERSE: "bitreverse",
}
_ROUNDINGS = {Rounding.NEAREST: "roundeven", Rounding.ZERO: "trunc", Rounding.DOWN: "floor", Rounding.UP: "ceil"}


def _binary(out: Emitter, instr: Instr) -> str:
    left, right = instr.args
    opcode = _BINARY[instr.op]
    if instr.op in _FUSIBLE and instr.attr.fuse and instr.attr.loose:
        opcode += " contract"
    return out.define(f"{opcode} {out.typed(left)}, {out.name(right)}")


def _shift(out: Emitter, instr: Instr) -> str:
    """The IR takes the count modulo the width, whereas in LLVM a count that is too large gives poison."""
    value, count = instr.args
    count_mask = llvm_constant(instr.type, instr.type.scalar.bits - 1)
    wrapped = out.define(f"and {out.typed(count)}, {count_mask}")
    return out.define(f"{instr.op} {out.typed(value)}, {wrapped}")


def _intrinsic(out: Emitter, instr: Instr) -> str:
    return out.call(_INTRINSICS[instr.op], instr.type, *map(out.typed, instr.args))


def _count_leading_zeros(out: Emitter, instr: Instr) -> str:
    is_zero_poison = "i1 false"
    return out.call("ctlz", instr.type, out.typed(instr.args[0]), is_zero_poison)


def _round(out: Emitter, instr: Instr) -> str:
    return out.call(_ROUNDINGS[instr.attr.rounding], instr.type, out.typed(instr.args[0]))


def _cast(out: Emitter, instr: Instr) -> str:
    return out.define(f"{_CASTS[instr.op]} {out.typed(instr.args[0])} to {llvm_type(instr.type)}")


def _float_to_integer(out: Emitter, instr: Instr) -> str:
    """A float that does not fit gives poison in LLVM. Freezing the result makes it some value of the type."""
    return out.define(f"freeze {llvm_type(instr.type)} {_cast(out, instr)}")


def _convert_float(out: Emitter, instr: Instr) -> str:
    (operand,) = instr.args
    source = _true_float_type(operand.type)
    result = _true_float_type(instr.type)
    opcode = "fpext" if instr.type.bits > operand.type.bits else "fptrunc"
    as_float = out.define(f"bitcast {out.typed(operand)} to {source}")
    converted = out.define(f"{opcode} {source} {as_float} to {result}")
    return out.define(f"bitcast {result} {converted} to {llvm_type(instr.type)}")


def _true_float_type(type: Type) -> str:
    """An f16 travels as an i16, and is LLVM's `half` only while it is converted."""
    return llvm_type(type).replace("i16", "half")


def _high_half(out: Emitter, instr: Instr) -> str:
    (whole,) = instr.args
    shifted = out.define(f"lshr {out.typed(whole)}, {llvm_constant(whole.type, instr.type.scalar.bits)}")
    return out.define(f"trunc {llvm_type(whole.type)} {shifted} to {llvm_type(instr.type)}")


def _join_halves(out: Emitter, instr: Instr) -> str:
    type = llvm_type(instr.type)
    low, high = (out.define(f"zext {out.typed(half)} to {type}") for half in instr.args)
    shifted = out.define(f"shl {type} {high}, {llvm_constant(instr.type, instr.type.scalar.bits // 2)}")
    return out.define(f"or {type} {low}, {shifted}")


RULES: dict[Op, Rule] = {
    **dict.fromkeys(_BINARY, _binary),
    **dict.fromkeys(_INTRINSICS, _intrinsic),
    **dict.fromkeys([ops.SHL, ops.LSHR, ops.ASHR], _shift),
    **dict.fromkeys([ops.ZEXT, ops.SEXT, ops.TRUNC, ops.BITCAST, ops.UTOF, ops.STOF], _cast),
    **dict.fromkeys([ops.FTOU, ops.FTOS], _float_to_integer),
    ops.CLZ: _count_leading_zeros,
    ops.FROUND: _round,
    ops.FCONVERT: _convert_float,
    ops.HIGH: _high_half,
    ops.JOIN: _join_halves,
    ops.FNEG: lambda out, instr: out.define(f"fneg {out.typed(instr.args[0])}"),
    ops.SELECT: lambda out, instr: out.define(f"select {', '.join(map(out.typed, instr.args))}"),
}
