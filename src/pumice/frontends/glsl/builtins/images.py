"""Storage images, and the attachments that a fragment shader reads."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.frontends.glsl.builtins.memory import ATOMICS, atomic, atomic_forms
from pumice.frontends.glsl.builtins.table import by, compute, define
from pumice.frontends.glsl.builtins.textures import coordinate_count, finish, several, signature, size_type
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import IN, PLACE, Call, Signature
from pumice.frontends.glsl.values.places import Place, address
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.grammar import ImageOperands, Scope
from pumice.ir.nodes import Value, const
from pumice.ir.types import F16, I32, S32, VOID, Image, Space, Type, pointer, vector

_FORMATS_OF_HALVES: dict[Type, str] = {vector(F16, 2): "Rg16f", vector(F16, 4): "Rgba16f"}
_ATTACHMENTS = ("SubpassData", "TileImageDataEXT")


def _image(given: Sequence[Type], dim: str = "") -> Image | None:
    """The first argument's type, if it is an attachment of the kind `dim`, or with no `dim` a storage image."""
    image = given[0] if given else None
    if not isinstance(image, Image) or image.use != "storage":
        return None
    fits = image.dim == dim if dim else image.dim not in _ATTACHMENTS
    return image if fits else None


def _coordinates(image: Image) -> dict[str, Type]:
    """In an array of cubes, one coordinate counts both the layers and their faces."""
    place = several(S32, image.axes if image.dim == "Cube" else coordinate_count(image))
    return {"place": place, "Sample": S32} if image.multisampled else {"place": place}


def _access(call: Call, texel: Type, named: dict[str, Value]) -> Value:
    unit = call.unit
    image = call.operands[0]
    writes = "data" in named
    assert isinstance(image, Place)
    barred = "readonly" if writes else "writeonly"
    if barred in image.traits:
        call.token.fail(f"{call.token.text} cannot take an image that is `{barred}`")
    manner = image.manner()
    flags = 0
    if "VulkanMemoryModel" in unit.declared.capabilities:
        if manner.scope or manner.nonprivate:
            flags |= ImageOperands.NonPrivateTexel
        if manner.volatile:
            flags |= ImageOperands.VolatileTexel
        if manner.nontemporal:
            flags |= ImageOperands.Nontemporal
        if manner.scope:
            named["MakeTexelAvailable" if writes else "MakeTexelVisible"] = const(I32, manner.scope)
            unit.uses_device_scope |= manner.scope == Scope.Device
    operands = [named[key] for key in ("image", "place", "data") if key in named]
    return finish(call, "Write" if writes else "Read", texel, operands, named, flags)


def load_or_store(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if not (image := _image(given)):
        return []
    texel = vector(image.element, 4)
    parameters = _coordinates(image)
    if "Lod" in token.text:
        if image.multisampled or image.dim in ("Rect", "Buffer"):
            return []
        parameters["Lod"] = S32
    if "Store" in token.text:
        return [signature(token, image, parameters | {"data": texel}, VOID, {}, _access)]
    return [signature(token, image, parameters, texel, {}, _access)]


def _query(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if not (image := _image(given)):
        return []
    if token.text == "imageSize":
        return [Signature([IN], [image], size_type(image), by("ImageQuerySize"))]
    return [Signature([IN], [image], S32, by("ImageQuerySamples"))] if image.multisampled else []


def _atomics(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if not (image := _image(given)):
        return []
    name = token.text.removeprefix("imageAtomic")
    where = [*_coordinates(image).values()]
    element = next((type for type in given if type in _FORMATS_OF_HALVES), image.element)

    def build(call: Call, place: Place, *values: Value) -> Value:
        token = call.token  # The signature also serves later calls.
        format = getattr(place.type, "format", "")
        if element in _FORMATS_OF_HALVES:
            if format != _FORMATS_OF_HALVES[element]:
                token.fail(f"{token.text} of these halves needs the format {_FORMATS_OF_HALVES[element].lower()}")
        elif not format.startswith(("R32", "R64")) and (format != "Unknown" or place.field):
            token.fail(f"{token.text} needs an image of one channel of 32 or 64 bits")
        for barred in {"Load": ["writeonly"], "Store": ["readonly"]}.get(name, ["readonly", "writeonly"]):
            if barred in place.traits:
                token.fail(f"{token.text} cannot take an image that is `{barred}`")
        if unit.es and unit.version < 320:
            need(token, "OES_shader_image_atomic")
        at = [*values[: len(where)], const(I32, 0)][:2]
        texel = unit.native("ImageTexelPointer", pointer(element, Space.TEXEL), address(unit, place), *at)
        return atomic(call, name, place, texel, values[len(where) :])

    forms = atomic_forms(token, name, element)
    return [
        Signature([PLACE, *[IN] * len(where), *modes], [image, *where, *types], result, build)
        for modes, types, result in forms
    ]


def _subpass(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    def read(call: Call, texel: Type, named: dict[str, Value]) -> Value:
        return finish(call, "Read", texel, [named["image"], const(vector(S32, 2), 0)], named)

    image = _image(given, "SubpassData")
    return (
        [signature(token, image, {"Sample": S32} if image.multisampled else {}, vector(image.element, 4), {}, read)]
        if image
        else []
    )


def _color(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    image = _image(given, "TileImageDataEXT")
    build = by("ColorAttachmentReadEXT")
    return (
        [Signature([IN] * (1 + n), [image, *[S32] * n], vector(image.element, 4), build) for n in (0, 1)]
        if image
        else []
    )


compute("imageLoad imageStore", load_or_store)
compute("sparseImageLoadARB", load_or_store, "ARB_sparse_texture2")
compute("imageSize imageSamples", _query)
compute(" ".join(f"imageAtomic{name}" for name in ATOMICS), _atomics)
compute("subpassLoad", _subpass, stages="frag")
_TILES = "EXT_shader_tile_image"
compute("colorAttachmentReadEXT", _color, _TILES, "frag")
define("depthAttachmentReadEXT", "", "-> float; int -> float", by("DepthAttachmentReadEXT"), _TILES, "frag")
define("stencilAttachmentReadEXT", "", "-> uint; int -> uint", by("StencilAttachmentReadEXT"), _TILES, "frag")
