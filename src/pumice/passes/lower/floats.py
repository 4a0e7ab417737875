"""Replaces each float operation that the device cannot be trusted with by code from the library.

A device may lack a format or a rounding mode, flush subnormals, or be a few ulp off in a division. Each rule keeps the
device's own operation if that gives what the instruction's mode asks for. Otherwise it takes the cheapest way that
does: a correction of the device's estimate, a wider format, or arithmetic on the bits as a last resort. On the CPU:

    %sum: f16 = fadd %a, %b    =>    %wide_a: f32 = fconvert %a
                                     %wide_b: f32 = fconvert %b
                                     %wide: f32 = fadd[loose] %wide_a, %wide_b
                                     %sum: f16 = fconvert %wide

A rule returns None to keep an instruction. The rules apply again to what they build.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pumice.ir import ops
from pumice.ir.attributes import EXACT, KEEP_BRANCH, FloatMode, Rounding
from pumice.ir.builder import Builder
from pumice.ir.constants import number
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, terms
from pumice.ir.types import BF16, F16, F32, F64, I32, Float, Type, Vector
from pumice.library import approximate, avx512, corrected, floats, softfloat, sums
from pumice.passes import compiler_pass
from pumice.passes.analysis.float_signs import is_fraction, least_of

_ELEMENTARY: dict[Op, Callable[[Term], Term]] = {
    ops.EXP2: approximate.exp2,
    ops.LOG2: approximate.log2,
    ops.SIN: approximate.sin,
    ops.COS: approximate.cos,
    ops.TANH: approximate.tanh,
    ops.RSQRT: approximate.rsqrt,
}
_AROUND_NATIVE: dict[Op, Callable[[Term], Term]] = {
    ops.EXP2: approximate.native_exp2,
    ops.LOG2: approximate.native_log2,
    ops.RSQRT: approximate.native_rsqrt,
}
_SOFT: dict[Op, Callable[..., Term]] = {
    ops.FADD: softfloat.add,
    ops.FSUB: lambda x, y, rounding: softfloat.add(x, -y, rounding),
    ops.FMUL: softfloat.multiply,
    ops.FMA: softfloat.fma,
    ops.FDIV: softfloat.divide,
    ops.SQRT: softfloat.sqrt,
}
_CORRECTED: dict[Op, Callable[..., Term]] = {ops.FDIV: corrected.divide, ops.SQRT: corrected.sqrt}
# These are the only arithmetic operations that Vulkan promises to round correctly.
_BASIC_ARITHMETIC = frozenset({ops.FADD, ops.FSUB, ops.FMUL})
COMPARISONS = frozenset({ops.FEQ, ops.FLT, ops.FLE})
_HALVES = (F16, BF16)
# Twice a number below this does not overflow.
_LARGEST_OFFSET = 2.0**126
# A sum with a term of at least this size is zero or normal: even an exact product has no bit 2**-50 below its top one.
_LEAST_DOMINANT_TERM = 2.0**-70


@compiler_pass(takes=Form.PLACED | Form.VECTOR | Form.INVOCATION)
def lower_floats(program: Program) -> None:
    target = program.target
    flushed: set[Value] = set()

    def apply_rule(builder: Builder, instr: Instr) -> Term | None:
        if isinstance(instr.args[0].type, Vector):
            # Widening has made this from an operation that was already lowered.
            return None
        mode: FloatMode = instr.attr or EXACT
        operands = terms(builder, instr.args)
        if mode.flush:
            return _flushing(target, instr, flushed, operands)
        return _RULES[instr.op](target, instr, mode, *operands)

    lower(program.region, _RULES, apply_rule)


def _has_format(target: Target, format: Type) -> bool:
    return format.name in target.floats


def _may_approximate(target: Target, mode: FloatMode) -> bool:
    """Returns whether the instruction or the user accepts the device's own subnormals and last bits."""
    return mode.loose or not target.exact


def _is_trusted(target: Target, format: Type, mode: FloatMode) -> bool:
    """Returns whether the device has a format, and treats its subnormals well enough."""
    is_safe = mode.normal or format.name in target.subnormals
    return _has_format(target, format) and (is_safe or _may_approximate(target, mode))


def _is_accurate(target: Target, instr: Instr) -> bool:
    return instr.type is F32 and instr.op.name in target.accurate


def _flushing(target: Target, instr: Instr, flushed: set[Value], operands: list[Term]) -> Term:
    """Flushes the subnormals among the operands and in the result, around an operation that does not flush.

    `flushed` collects such results, which need no flushing when they become operands.
    """

    def flush(x: Term) -> Term:
        is_needed = target.exact and isinstance(x.type, Float) and not _is_flushed(x.value, flushed)
        return softfloat.flush(x) if is_needed else x

    # With no subnormals going in or out, it does not matter what the device makes of them. A product is
    # different: it may round up to a normal number where a device that flushes has given up.
    is_loose = instr.op in (ops.FADD, ops.FSUB, *COMPARISONS) and operands[0].type is F32
    mode = instr.attr._replace(flush=False, loose=is_loose)
    first, *rest = map(flush, operands)
    result = first.apply(instr.op, *rest, attr=mode, type=instr.type)
    if not _has_dominant_term(instr):
        result = flush(result)
    flushed.add(result.value)
    return result


def _is_flushed(value: Value, flushed: set[Value]) -> bool:
    while isinstance(value, Instr) and value.op in (ops.FNEG, ops.FABS):
        (value,) = value.args
    return value in flushed


def _has_dominant_term(instr: Instr) -> bool:
    """Returns whether an instruction adds a constant that rules out a subnormal result, as a polynomial's steps do."""
    terms_by_op = {ops.FADD: instr.args, ops.FSUB: instr.args, ops.FMA: instr.args[2:]}
    constants = (term for term in terms_by_op.get(instr.op, ()) if isinstance(term, Const))
    return instr.type is F32 and any(abs(number(term)) >= _LEAST_DOMINANT_TERM for term in constants)


def _change_sign(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    if _is_trusted(target, x.type, mode):
        return None
    bits = x.bits() ^ x.format.sign if instr.op is ops.FNEG else softfloat.magnitude(x)
    return bits.bitcast(x.type)


def _extremum(target: Target, instr: Instr, mode: FloatMode, a: Term, b: Term) -> Term | None:
    """LLVM has the IR's rule for signed zeros, and Vulkan does not."""
    if target.cpu and target.cpu.has_avx512 and a.type is F32:
        return avx512.extremum(instr.op, a, b)
    if _has_format(target, a.type) and (target.cpu or _may_approximate(target, mode)):
        return None
    if target.cpu:
        return floats.extremum(instr.op, a, b, mode)
    # Lavapipe takes a constant -0 for +0 here, and a probe whose operands come from memory cannot see that.
    if not _is_trusted(target, a.type, mode) or a.format.sign in (a.known, b.known):
        return softfloat.extremum(instr.op, a, b)
    if _is_accurate(target, instr) or _is_normal_constant(a) or _is_normal_constant(b):
        return None
    return floats.native_extremum(instr.op, a, b)


def _compare(target: Target, instr: Instr, mode: FloatMode, a: Term, b: Term) -> Term | None:
    # A normal number compares with a subnormal as it does with zero.
    if _is_normal_constant(a) or _is_normal_constant(b):
        mode = mode._replace(normal=True)
    return None if _is_trusted(target, a.type, mode) else softfloat.compare(instr.op, a, b)


def _is_normal_constant(x: Term) -> bool:
    return x.known is not None and x.known & (x.format.sign - 1) >= x.format.smallest_normal


def _to_integer(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    if not _has_format(target, x.type):
        return softfloat.to_integer(x, instr.type)
    return floats.convert(x, F32).apply(instr.op, type=instr.type) if x.type is F16 else None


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
    if format is F16:
        # An integer that an f32 cannot hold overflows an f16 anyway.
        return floats.convert(n.apply(instr.op, type=F32), F16)
    if n.width < I32.bits:
        return n.resize(I32, is_signed).apply(instr.op, type=format)
    return None


def _convert(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    source = x.format
    result = instr.type
    assert isinstance(result, Float)
    widens = result.exponent_bits > source.exponent_bits and result.fraction_bits >= source.fraction_bits
    if widens or mode.rounding is Rounding.NEAREST:
        if _converts_natively(target, source, result, mode):
            return None
        if source is F64 and result is F32 and _has_format(target, F64):
            return floats.narrow_to_f32(x)
        if source is F32 and result is BF16:
            return floats.narrow_to_bf16(x)
    if source is BF16 and result is F32:
        # A bf16 is the upper half of an f32.
        return (x.bits().resize(I32) << BF16.bits).bitcast(F32)
    if widens and _has_format(target, result):
        return floats.widen(x, result)
    return softfloat.convert(x, result, mode.rounding)


def _converts_natively(target: Target, source: Float, result: Float, mode: FloatMode) -> bool:
    formats = {source, result}
    if F16 not in formats:
        return _is_trusted(target, source, mode) and _is_trusted(target, result, mode)
    # A driver may take an f64 to f16 by way of f32, and so round twice. The subnormals of f32 are zeros to an f16.
    return formats == {F16, F32} and (target.cpu.converts_f16 if target.cpu else _has_format(target, F16))


def _elementary(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    op = instr.op
    if x.type in _HALVES:
        return floats.convert(floats.convert(x, F32).apply(op, attr=mode), x.type)
    if target.cpu and target.cpu.has_avx512 and x.type is F32 and op in avx512.FUNCTIONS:
        return avx512.FUNCTIONS[op](x)
    has_instruction = not target.cpu and x.type is F32 and _has_format(target, F32)
    if op is ops.RSQRT and not has_instruction:
        return x.like(1).apply(ops.FDIV, x.apply(ops.SQRT, attr=mode), attr=mode)
    if has_instruction and _may_approximate(target, mode):
        return None
    if op is ops.RSQRT and least_of(x.value) >= F32.decode(F32.smallest_normal):
        return None if _is_accurate(target, instr) else approximate.rsqrt_of_positive(x)
    if _is_accurate(target, instr):
        return _AROUND_NATIVE[op](x)
    if op is ops.EXP2 and F32.name not in target.subnormals:
        return approximate.exp2_without_subnormals(x)
    return _ELEMENTARY[op](x)


def _round_to_integral(target: Target, instr: Instr, mode: FloatMode, x: Term) -> Term | None:
    if not _has_format(target, x.type):
        return softfloat.round_to_integral(x, mode.rounding)
    if x.type is F16:
        return floats.convert(floats.convert(x, F32).apply(ops.FROUND, attr=mode), F16)
    if target.cpu or _may_approximate(target, mode):
        return None
    if _is_accurate(target, instr) and _is_trusted(target, x.type, mode):
        return None
    return floats.round_to_integral(x, mode.rounding)


def rounds_natively(target: Target, op: Op, format: Type) -> bool:
    """Returns whether the device's own arithmetic operation rounds correctly to nearest, subnormals aside."""
    is_fused = op is ops.FMA and format.name in target.fused
    return _has_format(target, format) and (bool(target.cpu) or op in _BASIC_ARITHMETIC or is_fused)


def _arithmetic(target: Target, instr: Instr, mode: FloatMode, *operands: Term) -> Term | None:
    """Serves the sum, the difference, the product and the fma."""
    op = instr.op
    format = instr.type
    if mode.rounding in (Rounding.DOWN, Rounding.ZERO) and op is ops.FMA and _scales_a_fraction(*operands):
        return floats.scale_and_truncate(*operands)
    if mode.rounding is not Rounding.NEAREST:
        return _directed(target, op, mode.rounding, *operands)
    is_accurate_enough = rounds_natively(target, op, format) or _may_approximate(target, mode)
    if is_accurate_enough and _is_trusted(target, format, mode):
        return None
    if format is F16:
        return floats.through_wider(F32, op, *operands)
    if format is BF16 and _has_format(target, F32):
        return _bf16_arithmetic(target, *_without_idle_constant(op, operands))
    if format is F32 and _has_format(target, F64):
        return floats.through_wider(F64, op, *operands)
    return _SOFT[op](*operands, mode.rounding)


def _directed(target: Target, op: Op, rounding: Rounding, a: Term, b: Term, *addend: Term) -> Term:
    format = a.type
    if op in (ops.FADD, ops.FSUB) and format in (F32, F64) and _has_format(target, format):
        # Inexact code does not ask a Vulkan device to keep subnormals.
        keeps_subnormals = format.name in target.subnormals and (target.exact or bool(target.cpu))
        negated = (b.bits() ^ b.format.sign).bitcast(format)
        return sums.directed(a, negated if op is ops.FSUB else b, rounding, keeps_subnormals)
    return _SOFT[op](a, b, *addend, rounding)


def _without_idle_constant(op: Op, operands: Sequence[Term]) -> tuple[Op, Sequence[Term]]:
    """Before sm_90, CUDA's headers write each sum, difference and product of bf16 as an fma."""
    if op is ops.FMA:
        a, b, c = operands
        if b.known == BF16.encode(1):
            return ops.FADD, [a, c]
        if b.known == BF16.encode(-1):
            return ops.FSUB, [c, a]
        if c.known == BF16.sign:  # which is -0
            return ops.FMUL, [a, b]
    return op, operands


def _bf16_arithmetic(target: Target, op: Op, operands: Sequence[Term]) -> Term:
    is_right_in_f32 = op is not ops.FMA and F32.name in target.subnormals
    if is_right_in_f32 or not (target.exact or target.cpu):
        return _half_through_f32(op, EXACT, operands)
    return floats.are_moderate(op, *operands).choose(
        lambda: floats.through_wider(F32, op, *operands), lambda: _SOFT[op](*operands, Rounding.NEAREST), KEEP_BRANCH
    )


def _scales_a_fraction(fraction: Term, scale: Term, offset: Term) -> bool:
    """This is how CUDA's `expf` finds its exponent, and so by far the most common use of a directed rounding."""
    if scale.known is None or offset.known is None or not is_fraction(fraction.value):
        return False
    # The bits of floats that are not negative are in the order of their values.
    return max(scale.known, F32.encode(1)) <= offset.known < F32.encode(_LARGEST_OFFSET)


def _half_through_f32(op: Op, mode: FloatMode, operands: Sequence[Term]) -> Term:
    """An f32 has over twice the bits, so rounding twice does no harm."""
    first, *rest = (floats.convert(x, F32) for x in operands)
    return floats.convert(first.apply(op, *rest, attr=mode), operands[0].type)


def _quotient_or_root(target: Target, instr: Instr, mode: FloatMode, *operands: Term) -> Term | None:
    op = instr.op
    format = instr.type
    if mode.rounding is Rounding.NEAREST:
        if format in _HALVES:
            return _half_through_f32(op, mode, operands)
        if _has_format(target, format) and (target.cpu or _may_approximate(target, mode)):
            return None
    if format in (F32, F64) and format.name in target.fused:
        return _CORRECTED[op](*operands, mode.rounding)
    return _SOFT[op](*operands, mode.rounding)


# A rule takes the target, the instruction, its mode, and then its operands.
_RULES_BY_FAMILY: list[tuple[Iterable[Op], Callable[..., Term | None]]] = [
    ([*_BASIC_ARITHMETIC, ops.FMA], _arithmetic),
    (_CORRECTED, _quotient_or_root),
    ([ops.FROUND], _round_to_integral),
    (_ELEMENTARY, _elementary),
    (COMPARISONS, _compare),
    ([ops.FNEG, ops.FABS], _change_sign),
    ([ops.FMIN, ops.FMAX], _extremum),
    ([ops.FTOU, ops.FTOS], _to_integer),
    ([ops.UTOF, ops.STOF], _from_integer),
    ([ops.FCONVERT], _convert),
]
_RULES = {op: rule for family, rule in _RULES_BY_FAMILY for op in family}
