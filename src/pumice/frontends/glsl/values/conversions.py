"""Conversions between scalars, vectors and matrices of one shape, and which of them are implicit."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.extensions import ARITHMETIC
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import converts_implicitly, spelled
from pumice.frontends.glsl.values.places import extract
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.nodes import Value, const
from pumice.ir.shader import CooperativeVector
from pumice.ir.types import BF16, BOOL, F16, F32, F64, I32, S32, CooperativeMatrix, Float, Int, Matrix, Type

# The ranks of conversions, from the best.
EXACT = 0
PROMOTION = 1
SAME_KIND = 2
TO_FLOAT = 3
_PROMOTIONS = {(F32, F64), (F16, F32)}
_ENABLERS = ("EXT_shader_implicit_conversions", *(f"{ARITHMETIC}_{s}" for s in "int8 int16 int64 float16".split()))


def cost(unit: Unit, token: Token, source: Type, target: Type) -> float | None:
    """The rank of an implicit conversion, where lower is better, or None if there is no such conversion.

    The fractions break ties within a rank: the narrower target wins, and then the signed one.
    """
    if source is target:
        return EXACT
    old = source.scalar
    new = target.scalar
    if (
        source.with_scalar(new) is not target
        or isinstance(source, CooperativeMatrix | CooperativeVector)
        or BOOL in (old, new)
    ):
        return None
    if (unit.es and not token.has(*_ENABLERS)) or not (
        converts_implicitly(token, old) and converts_implicitly(token, new)
    ):
        return None
    width_penalty = new.bits / 100
    if isinstance(old, Int) and isinstance(new, Int):
        if (old, new) == (S32, I32) and unit.version < 400 and not unit.es and not token.has("ARB_gpu_shader5"):
            return None
        if new.bits < old.bits or (new.bits == old.bits and not old.signed):
            return None
        if new is S32:
            return PROMOTION
        return SAME_KIND + width_penalty - (0.001 if new.signed else 0)
    if isinstance(old, Int):
        return TO_FLOAT + width_penalty if new in (F16, F32, F64) and old.bits <= new.bits else None
    if isinstance(old, Float) and new in (BF16, F16, F32, F64) and new.bits > old.bits and old.name != "ue8m0":
        return PROMOTION if (old, new) in _PROMOTIONS else SAME_KIND + width_penalty
    return None


def implicitly(unit: Unit, token: Token, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    if cost(unit, token, value.type, type) is None:
        token.fail(f"cannot convert from {spelled(value.type)} to {spelled(type)}")
    return convert(unit, value, type.scalar)


def unify(unit: Unit, token: Token, a: Type, b: Type) -> Type | None:
    """The scalar type to which both operands convert, if there is one."""
    a = a.scalar
    b = b.scalar
    if cost(unit, token, a, b) is not None:
        return b
    return a if cost(unit, token, b, a) is not None else None


def convert(unit: Unit, value: Value, scalar: Type) -> Value:
    old = value.type.scalar
    type = value.type.with_scalar(scalar)
    if old is scalar:
        return value
    if isinstance(value.type, Matrix):
        columns = [convert(unit, extract(unit, value, at), scalar) for at in range(value.type.length)]
        return unit.emit(ops.CONSTRUCT, type, *columns)
    # Narrow types that are only stored have no constants.
    if BOOL in (old, scalar) and 1 < max(old.bits, scalar.bits) < 32:
        return convert(unit, convert(unit, value, S32 if isinstance(old, Int) else F32), scalar)
    if old is BOOL:
        return unit.emit(ops.SELECT, type, value, const(type, 1), const(type, 0))
    if scalar is BOOL:
        is_zero = unit.emit(ops.FEQ if isinstance(old, Float) else ops.EQ, type, value, const(value.type, 0))
        return unit.emit(ops.XOR, type, is_zero, const(type, 1))
    if isinstance(old, Float) and isinstance(scalar, Float):
        return unit.emit(ops.FCONVERT, type, convert(unit, value, F32) if old.bits == scalar.bits else value)
    if isinstance(old, Float):
        return unit.emit(ops.FTOS if scalar.signed else ops.FTOU, type, value)
    if isinstance(scalar, Float):
        return unit.emit(ops.STOF if old.signed else ops.UTOF, type, value)
    if old.bits < scalar.bits:
        return unit.emit(ops.SEXT if old.signed else ops.ZEXT, type, value)
    return unit.emit(ops.TRUNC if old.bits > scalar.bits else ops.BITCAST, type, value)
