"""Qualcomm's functions for processing images, and for converting cooperative matrices."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.frontends.glsl.builtins.table import by, compute, define
from pumice.frontends.glsl.builtins.textures import coordinate_count, finish, gathered_component, several, signature
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import IN, OUT, Call, Signature
from pumice.frontends.glsl.values.places import Place, load
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Value, const
from pumice.ir.types import F32, S32, VOID, Array, CooperativeMatrix, Image, Type, vector

_GATHER_MODES = {"4x1": 0, "D": 1, "H2": 2, "V2": 3}
_CONVERSIONS = {
    "vectorToCoopmatQCOM": ("CompositeConstructCoopMatQCOM", Array, CooperativeMatrix),
    "coopmatToVectorQCOM": ("CompositeExtractCoopMatQCOM", CooperativeMatrix, Array),
    "bitcastQCOM": ("BitCastArrayQCOM", Array, Array),
    "extractSubArrayQCOM": ("ExtractSubArrayQCOM", Array, Array),
}


def _gather(call: Call, texel: Type, named: dict[str, Value]) -> Value:
    mode = call.token.text.removeprefix("textureGather").removesuffix("QCOM").removesuffix("Offset")
    call.unit.declared.capabilities.add("ImageGatherLinearQCOM" if mode == "4x1" else "ImageGatherExtendedModesQCOM")
    operands = [named["image"], named["place"], gathered_component(call, named), const(S32, _GATHER_MODES[mode])]
    return finish(call, "GatherQCOM", texel, operands, named)


def _gathers(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    image = given[0] if given else None
    if (
        not isinstance(image, Image)
        or (image.use, image.dim) != ("sampled", "2D")
        or image.shadow
        or image.multisampled
    ):
        return []
    first = {"place": several(F32, coordinate_count(image))}
    if "Offset" in token.text:
        first["Offset"] = vector(S32, 2)
    endings: list[dict[str, Type]] = [{}, {"component": S32}]
    return [signature(token, image, first, vector(image.element, 4), ending, _gather) for ending in endings]


def _conversions(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    """The result is the last parameter."""
    instruction, source, target = _CONVERSIONS[token.text]
    if len(given) < 2 or not isinstance(given[0], source) or not isinstance(given[-1], target):
        return []

    def build(call: Call, *arguments: Value | Place) -> None:
        *values, result = arguments
        assert isinstance(result, Place)
        call.give(result, unit.native(instruction, given[-1], *(load(unit, call.token, value) for value in values)))

    inputs = [given[0], S32] if "SubArray" in token.text else [given[0]]
    return [Signature([*[IN] * len(inputs), OUT], [*inputs, given[-1]], VOID, build)]


_PROCESSING = "QCOM_image_processing"
_WEIGHTED = "sampler2D vec2 sampler2DArray -> vec4; sampler2D vec2 sampler1DArray -> vec4"
define("textureWeightedQCOM", "", _WEIGHTED, by("ImageSampleWeightedQCOM"), _PROCESSING)
define("textureBoxFilterQCOM", "", "sampler2D vec2 vec2 -> vec4", by("ImageBoxFilterQCOM"), _PROCESSING)
for _kind, _extension in {"": _PROCESSING, "Window": f"{_PROCESSING}2", "Gather": f"{_PROCESSING}2"}.items():
    for _measure in ("SAD", "SSD"):
        _name = f"BlockMatch{_kind}{_measure}QCOM"
        define(f"texture{_name}", "", "sampler2D uvec2 sampler2D uvec2 uvec2 -> vec4", by(f"Image{_name}"), _extension)
for _mode in _GATHER_MODES:
    compute(f"textureGather{_mode}QCOM textureGather{_mode}OffsetQCOM", _gathers, f"{_PROCESSING}3")
compute(" ".join(_CONVERSIONS), _conversions, "QCOM_cooperative_matrix_conversion")
