"""Replaces each float operation that the device cannot be trusted with by code from the library."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.ir import ops
from pumice.ir.attributes import EXACT, LOOSE, FloatMode, Rounding
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, terms
from pumice.ir.types import BF16, F16, F32, F64, I32, Float, Type, Vector
from pumice.library import approximate, avx512, floats, softfloat
from pumice.passes import compiler_pass

_ELEMENTARY: dict[Op, Callable[[Term], Term]] = {
    ops.EXP2: approximate.exp2,
    ops.LOG2: approximate.log2,
    ops.SIN: approximate.sin,
    ops.COS: approximate.cos,
    ops.TANH: approximate.tanh,
    ops.RSQRT: approximate.rsqrt,
}
_SOFT: dict[Op, Callable[..., Term]] = {
    ops.FADD: softfloat.add,
    ops.FSUB: lambda x, y, rounding: softfloat.add(x, -y, rounding),
    ops.FMUL: softfloat.multiply,
    ops.FMA: softfloat.fma,
    ops.FDIV: softfloat.divide,
    ops.SQRT: softfloat.sqrt,
    ops.FROUND: softfloat.round_to_integral,
}
_ROUNDED_BY_ALL = {ops.FADD, ops.FSUB, ops.FMUL}  # Vulkan promises no more than these to the last bit
_COMPARISONS = {ops.FEQ, ops.FLT, ops.FLE}
_FLOAT_OPS = {op for op in ops.OPS.values() if {"F", "F'"} & {*op.operands, op.result}} - avx512.STEPS


@compiler_pass(takes=Form.PLACED | Form.VECTOR | Form.INVOCATION)
def lower_floats(program: Program) -> None:
    target = program.target
    lower(program.region, _FLOAT_OPS, partial(_lower, target))


def _lower(target: Target, builder: Builder, instr: Instr) -> Term | None:
    op, mode, operands = instr.op, instr.attr or EXACT, terms(builder, instr.args)
    x = operands[0]
    if isinstance(x.type, Vector):  # made by widening what was already lowered
        return None
    if mode.flush:
        return _flushing(target, instr, operands)
    if op in (ops.UTOF, ops.STOF):
        return _from_integer(target, x, instr)
    if op is ops.FCONVERT:
        assert isinstance(instr.type, Float)
        return _convert(target, x, instr.type, mode)
    present = x.type.name in target.floats
    if op in (ops.FNEG, ops.FABS):
        if _is_trusted(target, x.type, mode):
            return None
        return (x.bits() ^ x.format.sign if op is ops.FNEG else softfloat.magnitude(x)).bitcast(x.type)
    if op in (ops.FTOU, ops.FTOS):
        return None if present else softfloat.to_integer(x, instr.type)
    if op in (ops.FMIN, ops.FMAX):
        return None if present and (target.cpu or not target.exact) else floats.extremum(op, x, operands[1], mode)
    if op in _COMPARISONS:
        return None if _is_trusted(target, x.type, mode) else softfloat.compare(op, *operands)
    if op in _ELEMENTARY:
        return _approximate(target, op, x, mode)
    return _arithmetic(target, op, operands, mode)


def _is_trusted(target: Target, format: Type, mode: FloatMode) -> bool:
    """Whether the device has the format, and treats its subnormals well enough."""
    return format.name in target.floats and (mode.loose or not target.exact or format.name in target.subnormals)


def _flushing(target: Target, instr: Instr, operands: list[Term]) -> Term:
    def flush(x: Term) -> Term:
        return softfloat.flush(x) if target.exact and isinstance(x.type, Float) else x

    # With no subnormals going in or out, it does not matter what the device makes of them. A product is
    # different: it may round up to a normal number where a device that flushes has given up.
    loose = instr.op in (ops.FADD, ops.FSUB, *_COMPARISONS) and instr.args[0].type is F32
    first, *rest = map(flush, operands)
    return flush(first.apply(instr.op, *rest, attr=instr.attr._replace(flush=False, loose=loose), type=instr.type))


def _from_integer(target: Target, n: Term, instr: Instr) -> Term | None:
    format, mode = instr.type, instr.attr
    assert isinstance(format, Float)
    fits = n.width <= format.fraction_bits
    rounds_well = mode.rounding is Rounding.NEAREST and (n.width <= 32 or target.cpu or not target.exact)
    if format.name not in target.floats or not (fits or rounds_well):
        return softfloat.from_integer(n, format, instr.op is ops.STOF, mode.rounding)
    return n.resize(I32, instr.op is ops.STOF).apply(instr.op, type=format) if n.width < 32 else None


def _convert(target: Target, x: Term, format: Float, mode: FloatMode) -> Term | None:
    source = x.format
    widens = format.exponent_bits > source.exponent_bits and format.fraction_bits >= source.fraction_bits
    rounds_well = widens or mode.rounding is Rounding.NEAREST
    if rounds_well and _is_trusted(target, source, mode) and _is_trusted(target, format, mode):
        return None
    if rounds_well and target.cpu and target.cpu.converts_f16 and {source, format} == {F16, F32}:
        return None
    if (source, format) == (BF16, F32):
        return (x.bits().resize(I32) << 16).bitcast(F32)
    if widens and format.name in target.floats:
        return floats.widen(x, format)
    if rounds_well and (source, format) == (F64, F32) and "f64" in target.floats:
        return floats.narrow_to_f32(x)
    return softfloat.convert(x, format, mode.rounding)


def _approximate(target: Target, op: Op, x: Term, mode: FloatMode) -> Term | None:
    if x.type in (F16, BF16):
        return floats.convert(floats.convert(x, F32).apply(op, attr=mode), x.type)
    if target.cpu and target.cpu.has_avx512 and x.type is F32 and op in avx512.FUNCTIONS:
        return avx512.FUNCTIONS[op](x)
    if op is ops.RSQRT and (target.cpu or x.type is F64):
        return x.like(1).apply(ops.FDIV, x.apply(ops.SQRT, attr=mode), attr=mode)
    if not target.cpu and (mode.loose or not target.exact):
        return None
    return _ELEMENTARY[op](x)


def _arithmetic(target: Target, op: Op, operands: list[Term], mode: FloatMode) -> Term | None:
    format, nearest = operands[0].type, mode.rounding is Rounding.NEAREST
    precise = op in _ROUNDED_BY_ALL or op is ops.FROUND or target.cpu or mode.loose or not target.exact
    if precise and (nearest or op is ops.FROUND) and _is_trusted(target, format, mode):
        return None
    if nearest and format in (F16, BF16) and op in _ROUNDED_BY_ALL:
        a, b = (floats.convert(x, F32) for x in operands)
        return floats.convert(a.apply(op, b, attr=LOOSE if format is F16 else EXACT), format)
    if nearest and format is F32 and "f64" in target.floats and (op in _ROUNDED_BY_ALL or op is ops.FMA):
        return floats.through_f64(op, *operands)
    return _SOFT[op](*operands, mode.rounding)
