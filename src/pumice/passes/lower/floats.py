"""Replaces each float operation that the device cannot be trusted with by code from the library.

A device may lack a format or a rounding mode, flush subnormals, or be a few ulp off in a division. Each rule keeps the
device's own operation if that gives what the instruction's mode asks for. Otherwise it takes the cheapest way that
does: a wider format if there is one, and arithmetic on the bits as a last resort. On the CPU, for example:

    %sum: f16 = fadd %a, %b    =>    %wide_a: f32 = fconvert %a
                                     %wide_b: f32 = fconvert %b
                                     %wide: f32 = fadd[loose] %wide_a, %wide_b
                                     %sum: f16 = fconvert %wide

A rule returns None to keep an instruction. The rules apply again to what they build.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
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
# These are the only arithmetic operations that Vulkan promises to round correctly.
_BASIC_ARITHMETIC = frozenset({ops.FADD, ops.FSUB, ops.FMUL})
_COMPARISONS = frozenset({ops.FEQ, ops.FLT, ops.FLE})
_HALVES = (F16, BF16)


@compiler_pass(takes=Form.PLACED | Form.VECTOR | Form.INVOCATION)
def lower_floats(program: Program) -> None:
    lower(program.region, _RULES, partial(_lower, program.target))


def _lower(target: Target, builder: Builder, instr: Instr) -> Term | None:
    if isinstance(instr.args[0].type, Vector):
        # Widening has made this from an operation that was already lowered.
        return None
    mode: FloatMode = instr.attr or EXACT
    rule = _flushing if mode.flush else _RULES[instr.op]
    return rule(target, instr, mode, *terms(builder, instr.args))


def _has_format(target: Target, format: Type) -> bool:
    return format.name in target.floats


def _may_approximate(target: Target, mode: FloatMode) -> bool:
    """Returns whether the instruction or the user accepts the device's own subnormals and last bits."""
    return mode.loose or not target.exact


def _is_trusted(target: Target, format: Type, mode: FloatMode) -> bool:
    """Returns whether the device has a format, and treats its subnormals well enough."""
    return _has_format(target, format) and (_may_approximate(target, mode) or format.name in target.subnormals)


def _flushing(target: Target, instr: Instr, mode: FloatMode, *operands: Term) -> Term:
    """Flushes the subnormals among the operands and in the result, around an operation that does not flush."""

    def flush(x: Term) -> Term:
        return softfloat.flush(x) if target.exact and isinstance(x.type, Float) else x

    # With no subnormals going in or out, it does not matter what the device makes of them. A product is
    # different: it may round up to a normal number where a device that flushes has given up.
    is_loose = instr.op in (ops.FADD, ops.FSUB, *_COMPARISONS) and operands[0].type is F32
    first, *rest = map(flush, operands)
    return flush(first.apply(instr.op, *rest, attr=mode._replace(flush=False, loose=is_loose), type=instr.type))


def _change_sign(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    if _is_trusted(target, x.type, mode):
        return None
    bits = x.bits() ^ x.format.sign if instr.op is ops.FNEG else softfloat.magnitude(x)
    return bits.bitcast(x.type)


def _extremum(target: Target, instr: Instr, mode: FloatMode, a: Term, b: Term) -> Term | None:
    """LLVM has the IR's rules for NaNs and signed zeros, and Vulkan does not."""
    if _has_format(target, a.type) and (target.cpu or not target.exact):
        return None
    return floats.extremum(instr.op, a, b, mode)


def _compare(target: Target, instr: Instr, mode: FloatMode, a: Term, b: Term) -> Term | None:
    return None if _is_trusted(target, a.type, mode) else softfloat.compare(instr.op, a, b)


def _to_integer(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    return None if _has_format(target, x.type) else softfloat.to_integer(x, instr.type)


def _from_integer(target: Target, instr: Instr, mode: FloatMode, n: Term) -> Term | None:
    format = instr.type
    assert isinstance(format, Float)
    is_signed = instr.op is ops.STOF
    is_always_exact = n.width <= format.fraction_bits
    # A Vulkan driver may convert a 64-bit integer by halves, and so round twice.
    rounds_once = n.width <= I32.bits or target.cpu or not target.exact
    rounds_well = mode.rounding is Rounding.NEAREST and rounds_once
    if not _has_format(target, format) or not (is_always_exact or rounds_well):
        return softfloat.from_integer(n, format, is_signed, mode.rounding)
    if n.width < I32.bits:
        return n.resize(I32, is_signed).apply(instr.op, type=format)
    return None


def _convert(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    source = x.format
    result = instr.type
    assert isinstance(result, Float)
    widens = result.exponent_bits > source.exponent_bits and result.fraction_bits >= source.fraction_bits
    if widens or mode.rounding is Rounding.NEAREST:
        if _is_trusted(target, source, mode) and _is_trusted(target, result, mode):
            return None
        if target.cpu and target.cpu.converts_f16 and {source, result} == {F16, F32}:
            return None
        if source is F64 and result is F32 and _has_format(target, F64):
            return floats.narrow_to_f32(x)
    if source is BF16 and result is F32:
        # A bf16 is the upper half of an f32.
        return (x.bits().resize(I32) << BF16.bits).bitcast(F32)
    if widens and _has_format(target, result):
        return floats.widen(x, result)
    return softfloat.convert(x, result, mode.rounding)


def _elementary(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    op = instr.op
    if x.type in _HALVES:
        return floats.convert(floats.convert(x, F32).apply(op, attr=mode), x.type)
    if target.cpu and target.cpu.has_avx512 and x.type is F32 and op in avx512.FUNCTIONS:
        return avx512.FUNCTIONS[op](x)
    if op is ops.RSQRT and (target.cpu or x.type is F64):
        return x.like(1).apply(ops.FDIV, x.apply(ops.SQRT, attr=mode), attr=mode)
    if not target.cpu and _may_approximate(target, mode):
        return None
    return _ELEMENTARY[op](x)


def _arithmetic(target: Target, instr: Instr, mode: FloatMode, *operands: Term) -> Term | None:
    op = instr.op
    format = instr.type
    is_nearest = mode.rounding is Rounding.NEAREST
    is_basic = op in _BASIC_ARITHMETIC
    is_accurate_enough = is_basic or target.cpu or _may_approximate(target, mode)
    # Every device can round to an integral value in all four directions.
    is_native = op is ops.FROUND or (is_nearest and is_accurate_enough)
    if is_native and _is_trusted(target, format, mode):
        return None
    if is_nearest and is_basic and format in _HALVES:
        # An f32 has over twice the bits, so rounding twice does no harm. Only a bf16 can be subnormal as an f32.
        a, b = (floats.convert(x, F32) for x in operands)
        return floats.convert(a.apply(op, b, attr=LOOSE if format is F16 else EXACT), format)
    if is_nearest and (is_basic or op is ops.FMA) and format is F32 and _has_format(target, F64):
        return floats.through_f64(op, *operands)
    return _SOFT[op](*operands, mode.rounding)


# A rule takes the target, the instruction, its mode, and then its operands.
_RULES_BY_FAMILY: list[tuple[Iterable[Op], Callable[..., Term | None]]] = [
    (_SOFT, _arithmetic),
    (_ELEMENTARY, _elementary),
    (_COMPARISONS, _compare),
    ([ops.FNEG, ops.FABS], _change_sign),
    ([ops.FMIN, ops.FMAX], _extremum),
    ([ops.FTOU, ops.FTOS], _to_integer),
    ([ops.UTOF, ops.STOF], _from_integer),
    ([ops.FCONVERT], _convert),
]
_RULES = {op: rule for family, rule in _RULES_BY_FAMILY for op in family}
