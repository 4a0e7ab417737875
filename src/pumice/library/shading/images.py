"""Image instructions, on the software sampler. An image is its descriptor's address, and then its sampler's."""

from __future__ import annotations

import re
from typing import Any

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.grammar import ImageOperands
from pumice.ir.terms import Term
from pumice.ir.types import F32, I32, Float
from pumice.library import floats, sampler
from pumice.library.sampler import Image, Kind, Lookup
from pumice.library.shading.use import Each, Operand, Use, Whole, leaf_types

Scalars = list[Term]
# Those that have operands, in order, with how many.
_OPTIONS = dict.fromkeys("Bias Lod Grad ConstOffset Offset ConstOffsets Sample MinLod".split(), 1) | {"Grad": 2}
_KINDS = {
    "f": (Kind.FLOAT, 0),
    "ui": (Kind.UNSIGNED, 0),
    "i": (Kind.SIGNED, 0),
    "": (Kind.UNSIGNED, 1),
    "Snorm": (Kind.SIGNED, 1),
}


def format_fields(format: str) -> dict[str, int]:
    """What the name of a format tells of an image's header."""
    if format == "Unknown":
        return {}
    if not (found := re.fullmatch(r"(R|Rg|Rgba)(8|16|32)(f|ui|i|Snorm|)", format)):
        raise UnsupportedError(f"the devices have no images of the format {format.lower()}")
    kind, as_float = _KINDS[found[3]]
    return {
        "channels": len(found[1]),
        "channel_bytes": int(found[2]) // 8,
        "kind": kind,
        "as_float": as_float,
        "srgb": 0,
    }


def _image(use: Use, handle: Operand) -> Image:
    type = handle.type
    if type.multisampled or type.dim not in ("1D", "2D", "3D", "Cube", "Buffer", "Rect"):
        raise UnsupportedError("the devices have neither multisampled images nor attachments", use.builder.location)
    known = format_fields(type.format) | ({"normalized": 0} if type.dim == "Rect" else {})
    return Image(handle[0], 0, handle[-1], known)


def _options(mask: int = 0, *operands: Operand) -> dict[str, Any]:
    rest = iter(operands)
    found = {
        name: [next(rest) for _ in range(count)]
        for name, count in _OPTIONS.items()
        if mask & getattr(ImageOperands, name)
    }
    return {
        name.replace("ConstOffset", "Offset"): values if name == "Grad" else values[0] for name, values in found.items()
    }


def _results(use: Use, channels: Scalars) -> Scalars:
    pairs = zip(channels, leaf_types(use.type), strict=False)
    return [
        floats.convert(bits.bitcast(F32), type) if isinstance(type, Float) else bits.resize(type)
        for bits, type in pairs
    ]


def _reals(v: Scalars) -> Scalars:
    return [floats.convert(x, F32) for x in v]


def _lookup(use: Use, image: Image, type: Any, place: Scalars, reference: Term | None, offsets: Scalars) -> Lookup:
    coordinates, layer = _reals(place[: type.axes]), place[0].like(0, I32)
    if "Proj" in use.name:
        coordinates = [x / place[type.axes] for x in coordinates]
        reference = None if reference is None else reference / place[type.axes]
    faces = 6 if type.dim == "Cube" else 1
    if type.arrayed:
        nearest = floats.to_integer_saturating(
            floats.convert(place[type.axes], F32).apply(ops.FROUND), I32, signed=False
        )
        layer = nearest.umin(image.size[2] // faces - 1) * faces
    if faces > 1:
        coordinates, face = sampler.cube_face(*coordinates)
        layer += face
    return Lookup(coordinates, layer, [x.resize(I32, signed=True) for x in offsets], faces > 1, reference)


def _gradients(lookup: Lookup, place: Scalars, gradients: list[Operand]) -> list[Scalars]:
    """On a cube, a small step along each tells how far the point moves on its face."""
    if not lookup.on_cube:
        return [_reals(gradient) for gradient in gradients]
    found, direction = [], _reals(place[:3])
    for gradient in map(_reals, gradients):
        scale = (
            sum(map(abs, direction), place[0].like(0, F32)) / (sum(map(abs, gradient), place[0].like(1e-30, F32)))
        ) * 2.0**-8
        x, y, z = (along + step * scale for along, step in zip(direction, gradient, strict=True))
        moved, _ = sampler.cube_face(x, y, z, lookup.layer % 6)
        found.append([(after - before) / scale for after, before in zip(moved, lookup.coordinates, strict=True)])
    return found


def _sample(use: Use, handle: Operand, place: Operand, *rest: Any) -> Scalars:
    image, compares = _image(use, handle), "Dref" in use.name
    options = _options(*rest[compares:])
    lookup = _lookup(use, image, handle.type, place, rest[0][0] if compares else None, options.get("Offset", []))
    if "Grad" in options:
        level = sampler.level_of_detail(image, _gradients(lookup, place, options["Grad"]))
    else:
        level = floats.convert(options["Lod"][0], F32)
    level = level.apply(ops.FMAX, options["MinLod"][0]) if "MinLod" in options else level
    return _results(use, sampler.sample(image, lookup, level))


def _gather(use: Use, handle: Operand, place: Operand, choice: Operand, *rest: Any) -> Scalars:
    image, options, compares = _image(use, handle), _options(*rest), "Dref" in use.name

    def corners(offsets: Scalars) -> Scalars:
        lookup = _lookup(use, image, handle.type, place, choice[0] if compares else None, offsets)
        return sampler.gather(image, lookup, choice[0].like(0, I32) if compares else choice[0])

    if offsets := options.get("Offsets"):
        return _results(use, [corners(offsets[at : at + 2])[3] for at in range(0, 8, 2)])
    return _results(use, corners(options.get("Offset", [])))


def _texel_place(type: Any, place: Scalars, offsets: Scalars) -> Scalars:
    """In three dimensions, with the layer last."""
    zero, indices = place[0].like(0, I32), [x.resize(I32, signed=True) for x in place]
    point = [*map(Term.__add__, indices[: type.axes], [*offsets, zero, zero, zero]), zero, zero][:3]
    return [*point[:2], indices[type.axes]] if type.arrayed and type.dim != "Cube" else point


def _level(use: Use, handle: Operand, options: dict[str, Any]) -> Image:
    image = _image(use, handle)
    return image.at(options["Lod"][0].resize(I32)) if "Lod" in options else image


def _read(use: Use, handle: Operand, place: Operand, *rest: Any) -> Scalars:
    """Outside the image it gives zeros, whatever the border."""
    options = _options(*rest)
    image, point = _level(use, handle, options), _texel_place(handle.type, place, options.get("Offset", []))
    channels = enumerate(image.texel(point))
    outside = [(image["channels"] > at).select(0, image.missing(at)) for at in range(4)]
    return _results(use, [image.contains(point).select(bits, outside[at]) for at, bits in channels])


def _write(use: Use, handle: Operand, place: Operand, texel: Operand, *rest: Any) -> None:
    signed = handle.type.element.signed
    channels = [floats.convert(x, F32).bits() if isinstance(x.type, Float) else x.resize(I32, signed) for x in texel]
    _level(use, handle, _options(*rest)).write(_texel_place(handle.type, place, []), channels)


def _texel_address(use: Use, handle: Operand, place: Operand, sample: Operand) -> Scalars:
    """One that is outside the image goes to a word that nothing reads."""
    image, (x, y, z) = _image(use, handle), _texel_place(handle.type, place, [])
    spare = handle[0] + 4 * sampler.Header._fields.index("spare")
    return [image.contains([x, y, z]).select(image.address(x * image.texel_bytes, y, z), spare)]


def _size(use: Use, handle: Operand, *level: Operand) -> Scalars:
    type, size = handle.type, _level(use, handle, {"Lod": level[0]} if level else {}).size
    extents = [*size[:2], size[2] // 6] if type.dim == "Cube" else [*size[: type.axes], size[2]]
    return _results(use, extents)


def _levels(use: Use, handle: Operand) -> Scalars:
    return _results(use, [_image(use, handle)["levels"]])


EACH: Each = {}
WHOLE: Whole = {
    "SampledImage": lambda use, image, state: [*image, *state],
    "Image": lambda use, both: both[:1],
    **{f"ImageSample{proj}{dref}ExplicitLod": _sample for proj in ("", "Proj") for dref in ("", "Dref")},
    **dict.fromkeys(["ImageGather", "ImageDrefGather"], _gather),
    **dict.fromkeys(["ImageFetch", "ImageRead"], _read),
    "ImageWrite": _write,
    "ImageTexelPointer": _texel_address,
    **dict.fromkeys(["ImageQuerySize", "ImageQuerySizeLod"], _size),
    "ImageQueryLevels": _levels,
}
