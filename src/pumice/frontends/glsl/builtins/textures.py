"""Sampling, fetching, gathering and queries. A function's name and its sampler's type spell out its parameters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product

from pumice.frontends.glsl.builtins.table import compute, define
from pumice.frontends.glsl.interface.execution_modes import has_derivatives
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import CONSTANT, IN, OUT, Call, Signature
from pumice.frontends.glsl.values.places import Place, extract, swizzle
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.constants import CONSTANTS, number, scalars
from pumice.ir.grammar import ImageOperands
from pumice.ir.nodes import Const, Value, const
from pumice.ir.types import F32, S32, Image, Member, Type, array, struct, vector
from pumice.library.specialization import FIXED

_OFFSETS = range(-8, 8)
_Parameters = dict[str, Type]


def several(scalar: Type, count: int) -> Type:
    return vector(scalar, count) if count > 1 else scalar


def _image(token: Token, given: Sequence[Type], samplerless: bool) -> Image | None:
    image = given[0] if given else None
    if not isinstance(image, Image) or image.use not in ("sampled", "texture" if samplerless else ""):
        return None
    if image.use == "texture" and not (image.dim == "Buffer" and token.text == "texelFetch"):
        need(token, "EXT_samplerless_texture_functions", what=f"{token.text} on a texture with no sampler")
    return image


def without_sampler(unit: Unit, value: Value) -> Value:
    image = value.type
    assert isinstance(image, Image)
    return unit.native("Image", image.but(use="texture"), value) if image.use == "sampled" else value


def coordinate_count(image: Image) -> int:
    """An array's layer is one more coordinate."""
    return image.axes + 1 if image.arrayed else image.axes


def _can_sample(token: Token, image: Image) -> bool:
    name = token.text
    is_cube = image.dim == "Cube"
    if image.multisampled or image.dim == "Buffer" or ("Offset" in name and is_cube):
        return False
    if ("Proj" in name and (is_cube or image.arrayed)) or (image.dim == "Rect" and ("Lod" in name or "Clamp" in name)):
        return False
    if "Gather" in name:
        return image.dim in ("2D", "Rect", "Cube")
    if image.shadow and "Lod" in name and coordinate_count(image) > 2:
        need(token, "EXT_texture_shadow_lod", what=f"{name} on this sampler")
    return True


def named_parameters(name: str, image: Image) -> _Parameters:
    """The parameters that the words of a function's name call for, by the names of SPIR-V's image operands."""
    parameters: _Parameters = {}
    if "Lod" in name:
        parameters["Lod"] = F32
    if "Grad" in name:
        parameters["Grad"] = parameters["Grad y"] = several(F32, image.axes)
    if "Offsets" in name:
        parameters["ConstOffsets"] = array(vector(S32, 2), 4, 0)
    elif "Offset" in name:
        parameters["Offset"] = several(S32, image.axes)
    if "Clamp" in name:
        parameters["MinLod"] = F32
    return parameters


def _optional_parameter(unit: Unit, token: Token, image: Image) -> _Parameters:
    name = token.text
    if "Gather" in name:
        return {} if image.shadow else {"component": S32}
    if "Lod" in name or "Grad" in name or image.dim == "Rect" or not has_derivatives(unit):
        return {}
    needs_extension = image.shadow and image.arrayed and image.axes > 1
    return {} if needs_extension and not token.has("EXT_texture_shadow_lod") else {"Bias": F32}


def sampling(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    name = token.text
    image = _image(token, given, samplerless=False)
    if not image or not _can_sample(token, image):
        return []
    gathers = "Gather" in name
    projects = "Proj" in name
    count = coordinate_count(image) + 1 if projects else coordinate_count(image)
    required = named_parameters(name, image)
    if image.shadow and (gathers or count == 4):  # the depth to compare with is a parameter of its own
        required = {"reference": F32} | required
    elif image.shadow:
        count = 4 if projects else max(count + 1, 3)
    optional = _optional_parameter(unit, token, image)
    endings = [{}, optional] if optional else [{}]
    if (
        gathers
        and optional
        and "Lod" not in name
        and has_derivatives(unit)
        and token.has("AMD_texture_gather_bias_lod")
    ):
        endings.append(optional | {"Bias": F32})
    texel = F32 if image.shadow and not gathers else vector(image.element, 4)
    return [
        signature(token, image, {"place": several(F32, size)} | required, texel, ending, _sample)
        for size in ({count, 4} if projects else {count})
        for ending in endings
    ]


def signature(
    token: Token, image: Image, first: _Parameters, texel: Type, last: _Parameters, build: object
) -> Signature:
    """A sparse function gives its texel through a parameter, and returns a code."""
    assert callable(build)
    is_sparse = token.text.startswith("sparse")
    parameters = {"image": image, **first, **({"texel": texel} if is_sparse else {}), **last}
    modes = [{"texel": OUT, "component": CONSTANT, "ConstOffsets": CONSTANT}.get(name, IN) for name in parameters]
    return Signature(
        modes,
        [*parameters.values()],
        S32 if is_sparse else texel,
        lambda call, *values: build(call, texel, dict(zip(parameters, values, strict=True))),
    )


def finish(call: Call, name: str, texel: Type, operands: list[Value], named: dict[str, Value], flags: int = 0) -> Value:
    """Builds an image instruction. SPIR-V wants a mask of its optional operands, and then those in the mask's order."""
    if offset := named.pop("Offset", None):
        named["ConstOffset" if isinstance(offset, FIXED) else "Offset"] = _checked_offset(call, offset)
    bits = {key: getattr(ImageOperands, key.split()[0], 0) for key in named}
    present = sorted((key for key in named if bits[key]), key=bits.__getitem__)
    mask = flags | sum(set(bits.values()))
    words: list[Value | int] = [*operands]
    if mask:
        words += [mask, *(named[key] for key in present)]
    place = named.get("texel")
    if not isinstance(place, Place):
        return call.unit.native(f"Image{name}", texel, *words)
    both = call.unit.native(f"ImageSparse{name}", struct("", Member("", S32), Member("", texel)), *words)
    call.give(place, extract(call.unit, both, 1))
    return extract(call.unit, both, 0)


def _checked_offset(call: Call, offset: Value) -> Value:
    token = call.token
    if "Gather" in token.text:
        if not isinstance(offset, FIXED) and not token.text.endswith("QCOM"):
            call.unit.require(token, 400, 320, "ARB_gpu_shader5 EXT_gpu_shader5", "an offset that is not a constant")
        return offset
    if not isinstance(offset, FIXED) and not token.has("EXT_texture_offset_non_const"):
        token.fail(f"the offset of {token.text} must be a constant expression")
    if isinstance(offset, CONSTANTS) and any(number(part) not in _OFFSETS for part in scalars(offset)):
        token.fail(f"the offset of {token.text} must be from {_OFFSETS[0]} to {_OFFSETS[-1]}")
    return offset


def gathered_component(call: Call, named: dict[str, Value]) -> Value:
    component = named.get("component", const(S32, 0))
    if isinstance(component, Const) and component.bits > 3:
        call.token.fail("the component to gather must be from 0 to 3")
    return component


def _sample(call: Call, texel: Type, named: dict[str, Value]) -> Value:
    unit = call.unit
    name = call.token.text
    place = named["place"]
    image = named["image"].type
    assert isinstance(image, Image)
    projects = "Proj" in name
    last = getattr(place.type, "length", 1) - 1
    reference = [named.get("reference") or extract(unit, place, 2 if projects else last)] if image.shadow else []
    components = list(range(coordinate_count(image)))
    if projects:
        components.append(last)
    if len(components) <= last:
        picked = swizzle(unit, call.token, place, tuple(components))
        assert isinstance(picked, Value)
        place = picked
    if "Gather" in name:
        if reference:
            return finish(call, "DrefGather", texel, [named["image"], place, *reference], named)
        return finish(call, "Gather", texel, [named["image"], place, gathered_component(call, named)], named)
    if "Grad" not in named and not has_derivatives(unit):
        named.setdefault("Lod", named.pop("MinLod", const(F32, 0)))
    projection = "Proj" if projects else ""
    comparison = "Dref" if image.shadow else ""
    level = "Explicit" if "Lod" in named or "Grad" in named else "Implicit"
    return finish(call, f"Sample{projection}{comparison}{level}Lod", texel, [named["image"], place, *reference], named)


def _fetching(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    image = _image(token, given, samplerless=True)
    if not image or image.shadow or image.dim == "Cube":
        return []
    parameters: _Parameters = {"place": several(S32, coordinate_count(image))}
    if image.dim not in ("Rect", "Buffer"):
        parameters["Sample" if image.multisampled else "Lod"] = S32
    if "Offset" in token.text:
        if image.multisampled or image.dim == "Buffer":
            return []
        parameters["Offset"] = several(S32, image.axes)
    return [signature(token, image, parameters, vector(image.element, 4), {}, _fetch)]


def _fetch(call: Call, texel: Type, named: dict[str, Value]) -> Value:
    return finish(call, "Fetch", texel, [without_sampler(call.unit, named["image"]), named["place"]], named)


def size_type(image: Image) -> Type:
    """A cube has three coordinates, but its faces have two sizes."""
    count = coordinate_count(image)
    return several(S32, count - 1 if image.dim == "Cube" else count)


def _ask(name: str, call: Call, image: Value, *rest: Value) -> Value:
    return call.native(name, image if name == "ImageQueryLod" else without_sampler(call.unit, image), *rest)


def _query(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    question = token.text.removeprefix("texture").removeprefix("Query").title()
    image = _image(token, given, samplerless=question != "Lod")
    if not image:
        return []
    has_levels = not image.multisampled and image.dim not in ("Rect", "Buffer")
    if question == "Size" and has_levels:
        question = "SizeLod"
    # Whether this image can be asked, the further parameters, and the result.
    questions: dict[str, tuple[object, list[Type], Type]] = {
        "Size": (True, [], size_type(image)),
        "SizeLod": (True, [S32], size_type(image)),
        "Levels": (has_levels, [], S32),
        "Samples": (image.multisampled, [], S32),
        "Lod": (has_levels and has_derivatives(unit), [several(F32, image.axes)], vector(F32, 2)),
    }
    fits, rest, result = questions[question]
    if not fits:
        return []
    return [Signature([IN] * (1 + len(rest)), [image, *rest], result, partial(_ask, f"ImageQuery{question}"))]


_LEVELS = ("", "Lod", "Grad")
_SHIFTS = ("", "Offset")
compute(" ".join(f"texture{p}{level}{shift}" for p, level, shift in product(("", "Proj"), _LEVELS, _SHIFTS)), sampling)
compute(
    "textureGather textureGatherOffset textureGatherOffsets",
    sampling,
    "ARB_texture_gather ARB_gpu_shader5",
    since=(400, 310),
)
compute("texelFetch texelFetchOffset", _fetching)
compute("textureSize", _query)
compute("textureQueryLod textureQueryLOD", _query, "ARB_texture_query_lod", since=(400, NEVER))
compute("textureQueryLevels", _query, "ARB_texture_query_levels", since=(430, NEVER))
compute("textureSamples", _query, "ARB_shader_texture_image_samples", since=(450, NEVER))

_SPARSE = "ARB_sparse_texture2"
_SPARSE_KINDS = [*(level + shift for level, shift in product((*_LEVELS, "Gather"), _SHIFTS)), "GatherOffsets"]
compute(" ".join(f"sparseTexture{kind}ARB" for kind in _SPARSE_KINDS), sampling, _SPARSE)
compute("sparseTexelFetchARB sparseTexelFetchOffsetARB", _fetching, _SPARSE)
define(
    "sparseTexelsResidentARB",
    "",
    "int -> bool",
    lambda call, code: call.native("ImageSparseTexelsResident", code),
    _SPARSE,
)
for _start, _level, _shift in product(("texture", "sparseTexture"), ("", "Grad"), _SHIFTS):
    compute(f"{_start}{_level}{_shift}ClampARB", sampling, "ARB_sparse_texture_clamp")
