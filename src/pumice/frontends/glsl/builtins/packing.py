"""Functions that give the same bits another type, or pack several numbers into one."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.frontends.glsl.builtins.table import by, compute, define
from pumice.frontends.glsl.syntax.extensions import ARITHMETIC
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import TYPES
from pumice.frontends.glsl.values.constructors import construct
from pumice.frontends.glsl.values.conversions import convert
from pumice.frontends.glsl.values.operators import compare
from pumice.frontends.glsl.values.overloads import IN, OUT, Call, Signature
from pumice.frontends.glsl.values.places import Place
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.nodes import Value, const
from pumice.ir.shader import SATURATING_CONVERSION
from pumice.ir.types import E4M3, E5M2, I8, I32, VOID, CooperativeMatrix, Float, Type, integer, signed_integer

_SAME_BITS = by(ops.BITCAST)
_PACKING = "ARB_shading_language_packing ARB_gpu_shader5"
_INT64 = f"ARB_gpu_shader_int64 {ARITHMETIC}_int64"
_SMALL = f"{ARITHMETIC}_int16 {ARITHMETIC}_float16 {ARITHMETIC}_int8"


def _each(name: str, source: Type, target: Type, needs: str, since: tuple[int, int] | None = None) -> None:
    """Declares a function that gives the bits of a scalar or a vector another type."""

    def instantiate(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
        return [
            Signature([IN], [t.with_scalar(source)], t.with_scalar(target), _SAME_BITS)
            for t in given[:1]
            if t.scalar.bits
        ]

    compute(name, instantiate, needs, since=since)


# The type, its word in the names, the integers' word, the names' ending and the extensions.
for _type, _word, _width, _ending, _needs in [
    ("float", "Float", "", "", "ARB_shader_bit_encoding ARB_gpu_shader5"),
    ("double", "Double", "64", "", _INT64),
    ("float16_t", "Float16", "16", "", _SMALL),
    ("float16_t", "Half", "16", "", _SMALL),
    ("bfloat16_t", "BFloat16", "", "EXT", "EXT_bfloat16"),
    *((f"float{n}_t", f"Float{n}", "", "EXT", f"EXT_float_{n}") for n in ("e4m3", "e5m2", "ue8m0", "mxint8")),
]:
    _real = TYPES[_type]
    _since = (330, 0) if _type == "float" else None
    for _sign, _whole in {"Int": signed_integer(_real.bits), "Uint": integer(_real.bits)}.items():
        _each(f"{_word.lower()}BitsTo{_sign}{_width}{_ending}", _real, _whole, _needs, _since)
        _each(f"{_sign.lower()}{_width}BitsTo{_word}{_ending}", _whole, _real, _needs, _since)

for _name, _parts in {"Unorm2x16": 2, "Snorm2x16": 2, "Half2x16": 2, "Unorm4x8": 4, "Snorm4x8": 4}.items():
    define(f"pack{_name}", "", f"vec{_parts} -> uint", by(f"Pack{_name}"), _PACKING, since=(400, 0))
    define(f"unpack{_name}", "", f"uint -> vec{_parts}", by(f"Unpack{_name}"), _PACKING, since=(400, 0))
define("packDouble2x32", "", "uvec2 -> double", _SAME_BITS, "ARB_gpu_shader_fp64", since=(400, NEVER))
define("unpackDouble2x32", "", "double -> uvec2", _SAME_BITS, "ARB_gpu_shader_fp64", since=(400, NEVER))

_PACKED = {
    "Int2x32": ("ivec2 int64_t", _INT64),
    "Uint2x32": ("uvec2 uint64_t", _INT64),
    "Float2x16": ("f16vec2 uint", _SMALL),
    "Int2x16": ("i16vec2 int", _SMALL),
    "Uint2x16": ("u16vec2 uint", _SMALL),
    "Int4x16": ("i16vec4 int64_t", _SMALL),
    "Uint4x16": ("u16vec4 uint64_t", _SMALL),
    **{
        f"Float{n}xfe2m1EXT": (f"floate2m1_t*{n} {t}", "EXT_float_e2m1")
        for n, t in {2: "uint8_t", 4: "uint16_t", 8: "uint", 16: "uvec2"}.items()
    },
    **{
        f"Float{n}xf{f}EXT": (f"float{f}_t*{n} {t}", f"EXT_float_{f}")
        for n, t in {4: "u8vec3", 8: "u16vec3", 16: "uvec3"}.items()
        for f in ("e2m3", "e3m2")
    },
}
for _name, (_pair, _needs) in _PACKED.items():
    define(f"pack{_name}", "", " -> ".join(_pair.split()), _SAME_BITS, _needs)
    define(f"unpack{_name}", "", " -> ".join(_pair.split()[::-1]), _SAME_BITS, _needs)
for _part, _count in [(8, 2), (8, 4), (16, 2), (16, 4), (32, 2)]:
    for _u in ("", "u"):
        _vector = f"{_u or 'i'}{_part}vec{_count}"
        _scalar = f"{_u}int{_part * _count}_t"
        define(
            f"pack{_part * _count}", "", f"{_vector} -> {_scalar}", _SAME_BITS, f"{_SMALL} {_INT64} {ARITHMETIC}_int32"
        )
        define(f"unpack{_part}", "", f"{_scalar} -> {_vector}", _SAME_BITS, f"{_SMALL} {_INT64} {ARITHMETIC}_int32")


def _extract_bits(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    format = TYPES[f"float{token.text[-7:-3]}_t"]
    return [
        Signature([IN, IN], [t.with_scalar(I8), I32], t.with_scalar(format), by("BitcastExtractEXT")) for t in given[:1]
    ]


def _saturate(call: Call, place: Place, value: Value) -> None:
    """Clamping first gives what a saturating conversion would: a NaN stays one."""
    unit = call.unit
    format = place.type.scalar
    assert isinstance(format, Float)
    value = convert(unit, value, TYPES["float"]) if value.type.scalar.bits < 64 else value
    largest = format.decode(format.infinity - 1)
    for bound, text in ((largest, ">"), (-largest, "<")):
        limit = const(value.type, bound)
        value = unit.emit(ops.SELECT, value.type, compare(unit, text, value, limit), limit, value)
    call.give(place, convert(unit, value, format))


def _saturate_matrix(call: Call, place: Place, matrix: Value) -> None:
    """A cooperative matrix cannot be compared, so the conversion itself saturates. The matrix's use may change too."""
    narrow = call.unit.native(SATURATING_CONVERSION, matrix.type.with_scalar(place.type.scalar), matrix)
    call.give(place, construct(call.unit, call.token, place.type, [narrow]))


def _saturated(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if [isinstance(type, CooperativeMatrix) for type in given] == [True, True] and given[0].scalar in (E4M3, E5M2):
        return [Signature([OUT, IN], given, VOID, _saturate_matrix)]
    fits = len(given) == 2 and given[0].scalar in (E4M3, E5M2) and given[1].with_scalar(given[0].scalar) is given[0]
    fits = fits and given[1].scalar not in (E4M3, E5M2)
    return [Signature([OUT, IN], given, VOID, _saturate)] if fits else []


for _name in ("e2m1", "e2m3", "e3m2"):
    compute(f"bitcastExtractf{_name}EXT", _extract_bits, f"EXT_float_{_name}")
compute("saturatedConvertEXT", _saturated, "EXT_float_e4m3 EXT_float_e5m2")
