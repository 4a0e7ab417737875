"""Arithmetic, geometry, matrices, comparisons and bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pumice.frontends.glsl.builtins.table import by, compute, define, spread
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values import operators
from pumice.frontends.glsl.values.conversions import convert
from pumice.frontends.glsl.values.overloads import IN, Call, Signature
from pumice.frontends.glsl.values.places import Place, extract
from pumice.frontends.glsl.values.unit import USUAL_MODE, Unit
from pumice.ir import ops
from pumice.ir.attributes import Rounding
from pumice.ir.nodes import Value, const
from pumice.ir.types import (
    BOOL,
    F32,
    I32,
    S32,
    Float,
    Int,
    Matrix,
    Member,
    Type,
    Vector,
    integer,
    matrix,
    signed_integer,
    struct,
    vector,
)

_SHADER5 = "ARB_gpu_shader5"
_PACKED_4X8 = 0  # SPIR-V's PackedVectorFormat4x8Bit
_FROM_400 = (400, 310)


def _pair(name: str, call: Call, first: Type, second: Type, *operands: Value) -> tuple[Value, Value]:
    both = call.unit.native(name, struct("", Member("", first), Member("", second)), *operands)
    return extract(call.unit, both, 0), extract(call.unit, both, 1)


def _split(name: str, call: Call, *arguments: Value | Place) -> Value:
    """An instruction whose second result goes to the last argument."""
    *operands, place = arguments
    assert isinstance(place, Place)
    second = call.result.with_scalar(S32) if name == "FrexpStruct" else call.result
    result, other = _pair(name, call, call.result, second, *(value for value in operands if isinstance(value, Value)))
    call.give(place, other)
    return result


def _multiply_wide(name: str, call: Call, a: Value, b: Value, high: Place, low: Place) -> None:
    for place, half in zip((low, high), _pair(name, call, a.type, a.type, a, b), strict=True):
        call.give(place, half)


def _choose(call: Call, a: Value, b: Value, second: Value) -> Value:
    return call.unit.emit(ops.SELECT, a.type, second, b, a)


def _dot(call: Call, a: Value, b: Value) -> Value:
    return call.native("Dot", a, b) if isinstance(a.type, Vector) else call.unit.emit(ops.FMUL, a.type, a, b)


def _count(name: str, call: Call, x: Value) -> Value:
    """Vulkan counts the bits of 32-bit integers only."""
    unit = call.unit
    width = x.type.scalar.bits
    words = x.type.with_scalar(S32)
    if name == "FindMsb" and x.type.scalar.signed and width == 32:
        return call.native("FindSMsb", x)
    if name == "FindMsb" and x.type.scalar.signed:
        x = unit.emit(ops.XOR, x.type, x, unit.emit(ops.ASHR, x.type, x, const(x.type, width - 1)))
    x = x if width == 32 else convert(unit, x, integer(width))

    def of_word(word: Value) -> Value:
        return unit.native(name.replace("Msb", "UMsb"), words, word if width == 32 else convert(unit, word, I32))

    result = of_word(x)
    if width == 64:
        high = of_word(unit.emit(ops.LSHR, x.type, x, const(x.type, 32)))
        if name == "BitCount":
            result = unit.emit(ops.ADD, words, result, high)
        else:  # -1 stays -1
            upper = unit.emit(ops.OR, words, high, const(words, 32))
            result = unit.emit(ops.SMAX if name == "FindMsb" else ops.UMIN, words, result, upper)
    return convert(unit, result, call.result.scalar)


def _scale(call: Call, x: Value, exponent: Value) -> Value:
    return call.native("Ldexp", x, convert(call.unit, exponent, S32))


def _on_bit_field(signed: str, unsigned: str, call: Call, *arguments: Value) -> Value:
    """Vulkan has these instructions only for 32-bit integers, so narrower ones are widened."""
    unit = call.unit
    scalar = call.result.scalar
    word = S32 if scalar.signed else I32
    widened = [convert(unit, value, word) if value.type is call.result else value for value in arguments]
    result = unit.native(signed if scalar.signed else unsigned, call.result.with_scalar(word), *widened)
    if signed == "BitReverse" and scalar is not word:
        result = unit.emit(ops.LSHR, result.type, result, const(result.type, word.bits - scalar.bits))
    return convert(unit, result, scalar)


def _on_matrix(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if len(given) != 1 or not isinstance(type := given[0], Matrix):
        return []
    if token.text == "transpose":
        return [Signature([IN], given, matrix(vector(type.scalar, type.length), type.rows, 0, 0), by("Transpose"))]
    result, name = (type, "MatrixInverse") if token.text == "inverse" else (type.scalar, "Determinant")
    return [Signature([IN], given, result, by(name))] if type.rows == type.length else []


def _outer_product(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    lengths = [type.length for type in given if isinstance(type, Vector) and type.length in (2, 3, 4)]
    scalars = {F32, *(type.scalar for type in given if isinstance(type.scalar, Float))} if len(lengths) == 2 else ()
    shapes = [[vector(scalar, length) for length in lengths] for scalar in scalars]
    return [Signature([IN, IN], pair, matrix(pair[0], lengths[1], 0, 0), by("OuterProduct")) for pair in shapes]


def _integer_dot(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    """The result is signed if either factor is."""
    is_packed = "Packed" in token.text
    accumulates = "AccSat" in token.text
    count = 3 if accumulates else 2
    if len(given) != count or not all(isinstance(t.scalar, Int) and t.scalar is not BOOL for t in given):
        return []
    a, b, *_ = given
    if a.with_scalar(integer(a.scalar.bits)) is not b.with_scalar(integer(b.scalar.bits)):
        return []
    if not (a in (S32, I32) if is_packed else isinstance(a, Vector)):
        return []
    signed_factors = sum(1 for type in (a, b) if type.scalar.signed)
    bits = max(a.scalar.bits, 32)
    result = signed_integer(bits) if signed_factors else integer(bits)
    if is_packed:
        capability = "DotProductInput4x8BitPacked"
    else:
        capability = "DotProductInput4x8Bit" if a.scalar.bits == 8 and a.bits == 32 else "DotProductInputAll"
    name = ("UDot", "SUDot", "SDot")[signed_factors] + ("AccSat" if accumulates else "")
    packed_format = [_PACKED_4X8] if is_packed else []

    def build(call: Call, x: Value, y: Value, *total: Value) -> Value:
        unit.declared.capabilities.add(capability)
        if signed_factors == 1 and y.type.scalar.signed:  # OpSUDot takes the signed one first
            x, y = y, x
        return call.native(name, x, y, *total, *packed_format)

    return [Signature([IN] * count, [a, b, result][:count], result, build)]


for _name in "Radians Degrees Tan Asin Acos Sinh Cosh Tanh Asinh Acosh Atanh Exp Log".split():
    define(_name.lower(), "fh", "T -> T", by(_name))
for _name, _op in {"sin": ops.SIN, "cos": ops.COS, "exp2": ops.EXP2, "log2": ops.LOG2}.items():
    define(_name, "fh", "T -> T", by(_op))
for _name, _way in {
    "floor": Rounding.DOWN,
    "ceil": Rounding.UP,
    "trunc": Rounding.ZERO,
    "roundEven": Rounding.NEAREST,
}.items():
    define(_name, "fhd", "T -> T", by(ops.FROUND, attr=USUAL_MODE._replace(rounding=_way)))
define("atan", "fh", "T -> T", by("Atan"))
define("atan", "fh", "T T -> T", by("Atan2"))
define("pow", "fh", "T T -> T", by("Pow"))
define("sqrt", "fhd", "T -> T", by(ops.SQRT))
define("inversesqrt", "fhd", "T -> T", by(ops.RSQRT))
define("round", "fhd", "T -> T", by("Round"))
define("fract", "fhd", "T -> T", by("Fract"))
define("abs", "fhdI", "T -> T", by(ops.FABS, "SAbs"))
define("sign", "fhdI", "T -> T", by("FSign", "SSign"))
define("mod", "fhd", "T T -> T; T t -> T", spread(by("FMod")))
define("modf", "fhd", "T >T -> T", partial(_split, "ModfStruct"))
define("min", "fhdIU", "T T -> T; T t -> T", spread(by("FMin", ops.SMIN, ops.UMIN)))
define("max", "fhdIU", "T T -> T; T t -> T", spread(by("FMax", ops.SMAX, ops.UMAX)))
define("clamp", "fhdIU", "T T T -> T; T t t -> T", spread(by("FClamp", "SClamp", "UClamp")))
define("mix", "fhd", "T T T -> T; T T t -> T", spread(by("FMix")))
define("mix", "fhd", "T T B -> T", _choose)
define("mix", "IUb", "T T B -> T", _choose, "EXT_shader_integer_mix", since=(450, 310))
define("step", "fhd", "T T -> T; t T -> T", spread(by("Step")))
define("smoothstep", "fhd", "T T T -> T; t t T -> T", spread(by("SmoothStep")))
define("isnan", "fhd", "T -> B", by("IsNan"))
define("isinf", "fhd", "T -> B", by("IsInf"))
define("fma", "fhd", "T T T -> T", by(ops.FMA), f"{_SHADER5} EXT_gpu_shader5", since=(400, 320))
define("frexp", "fhd", "T >I -> T; T >S -> T", partial(_split, "FrexpStruct"), _SHADER5, since=_FROM_400)
define("ldexp", "fhd", "T I -> T; T S -> T", _scale, _SHADER5, since=_FROM_400)

define("length", "fhd", "T -> t", by("Length"))
define("distance", "fhd", "T T -> t", by("Distance"))
define("dot", "fhdw", "T T -> t", _dot)
define(
    "cross",
    "fhd",
    "V V -> V",
    lambda call, a, b: (
        call.native("Cross", a, b) if a.type.length == 3 else call.token.fail("cross takes vectors of three")
    ),
)
define("normalize", "fhd", "T -> T", by("Normalize"))
define("faceforward", "fhd", "T T T -> T", by("FaceForward"))
define("reflect", "fhd", "T T -> T", by("Reflect"))
define("refract", "fhd", "T T t -> T", by("Refract"))
define("matrixCompMult", "fhd", "M M -> M", lambda call, a, b: operators.by_columns(call.unit, ops.FMUL, a.type, a, b))
compute("transpose determinant inverse", _on_matrix)
compute("outerProduct", _outer_product)
compute("dotEXT dotAccSatEXT dotPacked4x8EXT dotPacked4x8AccSatEXT", _integer_dot, "EXT_integer_dot_product")

_ORDERS = {
    "lessThan": "<",
    "lessThanEqual": "<=",
    "greaterThan": ">",
    "greaterThanEqual": ">=",
    "equal": "==",
    "notEqual": "!=",
}
define(
    " ".join(_ORDERS),
    "fhdIU",
    "V V -> B",
    lambda call, a, b: operators.compare(call.unit, _ORDERS[call.token.text], a, b),
)
define(
    "equal notEqual", "b", "V V -> B", lambda call, a, b: operators.compare(call.unit, _ORDERS[call.token.text], a, b)
)
define("any", "b", "V -> bool", by("Any"))
define("all", "b", "V -> bool", by("All"))
define("not", "b", "V -> V", lambda call, x: operators.invert(call.unit, x))

_BIT_FUNCTIONS: list[tuple[str, str, str, Callable[..., object]]] = [
    ("uaddCarry", "u", "T T >T -> T", partial(_split, "IAddCarry")),
    ("usubBorrow", "u", "T T >T -> T", partial(_split, "ISubBorrow")),
    ("umulExtended", "u", "T T >T >T -> void", partial(_multiply_wide, "UMulExtended")),
    ("imulExtended", "i", "T T >T >T -> void", partial(_multiply_wide, "SMulExtended")),
    ("bitfieldExtract", "ius", "T int int -> T", partial(_on_bit_field, "BitFieldSExtract", "BitFieldUExtract")),
    ("bitfieldInsert", "ius", "T T int int -> T", partial(_on_bit_field, "BitFieldInsert", "BitFieldInsert")),
    ("bitfieldReverse", "ius", "T -> T", partial(_on_bit_field, "BitReverse", "BitReverse")),
    ("bitCount", "IU", "T -> S", partial(_count, "BitCount")),
    ("findLSB", "IU", "T -> S", partial(_count, "FindILsb")),
    ("findMSB", "IU", "T -> S", partial(_count, "FindMsb")),
]
for _names, _scalars, _forms, _build in _BIT_FUNCTIONS:
    define(_names, _scalars, _forms, _build, _SHADER5, since=_FROM_400)

define("assumeEXT", "", "bool -> void", by("AssumeTrueKHR"), "EXT_expect_assume")
define("expectEXT", "IUb", "T T -> T", by("ExpectKHR"), "EXT_expect_assume")
