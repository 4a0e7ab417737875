"""Image instructions, on the software sampler. An image is its descriptor's address, and then its sampler's."""

from __future__ import annotations

import re
from typing import Any

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.grammar import ImageOperands
from pumice.ir.terms import Term
from pumice.ir.types import F32, I32, Float, integer
from pumice.library import floats, native_sampler, sampler
from pumice.library.sampler import Image, Kind, Lookup
from pumice.library.shading.groups import ACROSS, DOWN, derivative
from pumice.library.shading.packed_texels import PACKINGS
from pumice.library.shading.use import Each, Operand, Use, Whole, leaf_types

Scalars = list[Term]
# The image operands that are followed by values, in the order of those values, with how many each has.
_OPTION_LENGTHS = {
    "Bias": 1,
    "Lod": 1,
    "Grad": 2,
    "ConstOffset": 1,
    "Offset": 1,
    "ConstOffsets": 1,
    "Sample": 1,
    "MinLod": 1,
    "MakeTexelAvailable": 1,
    "MakeTexelVisible": 1,
    "Offsets": 1,
}
# The ending of a format's name gives the kind of its channels, and whether they are read as fractions.
_FORMAT_ENDINGS = {
    "f": (Kind.FLOAT, 0),
    "ui": (Kind.UNSIGNED, 0),
    "i": (Kind.SIGNED, 0),
    "": (Kind.UNSIGNED, 1),
    "Snorm": (Kind.SIGNED, 1),
}


def format_fields(format: str) -> dict[str, int]:
    """The fields of an image's header that the name of a format decides."""
    if format == "Unknown":
        return {}
    if format in PACKINGS:
        return {
            "channels": PACKINGS[format].words,
            "channel_bytes": I32.size,
            "kind": Kind.UNSIGNED,
            "as_float": 0,
            "srgb": 0,
        }
    found = re.fullmatch(r"(R|Rg|Rgba)(8|16|32)(f|ui|i|Snorm|)", format)
    if not found:
        raise UnsupportedError(f"the devices have no images of the format {format.lower()}")
    channels, bits, ending = found.groups()
    kind, as_float = _FORMAT_ENDINGS[ending]
    return {"channels": len(channels), "channel_bytes": int(bits) // 8, "kind": kind, "as_float": as_float, "srgb": 0}


def _format_of(type: Any) -> str:
    """Only one format has channels of 64 bits, so such an image need not declare it."""
    return "R64ui" if type.element.bits == 64 else str(type.format)


def _image(use: Use, handle: Operand) -> Image:
    type = handle.type
    if type.multisampled or type.dim not in ("1D", "2D", "3D", "Cube", "Buffer", "Rect"):
        raise UnsupportedError("the devices have neither multisampled images nor attachments", use.builder.location)
    known = format_fields(_format_of(type))
    if type.dim == "Rect":
        known["normalized"] = 0
    return Image(handle[0], 0, handle[-1], known)  # an image without a sampler stands in for its own


def _options(mask: int = 0, *operands: Operand) -> dict[str, Any]:
    """Names the image operands. It makes no difference here whether an offset is constant."""
    remaining = iter(operands)
    options: dict[str, Any] = {}
    for name, length in _OPTION_LENGTHS.items():
        if mask & getattr(ImageOperands, name):
            values = [next(remaining) for _ in range(length)]
            options[name.removeprefix("Const")] = values if length > 1 else values[0]
    return options


def _results(use: Use, channels: Scalars) -> Scalars:
    """Gives as many channels as the instruction's type has, as that type."""
    pairs = zip(channels, leaf_types(use.type), strict=False)
    return [
        floats.convert(bits.bitcast(F32), type) if isinstance(type, Float) else bits.resize(type)
        for bits, type in pairs
    ]


def _as_floats(scalars: Scalars) -> Scalars:
    return [floats.convert(x, F32) for x in scalars]


def _as_indices(scalars: Scalars) -> Scalars:
    return [x.resize(I32, signed=True) for x in scalars]


def _lookup(use: Use, image: Image, type: Any, place: Scalars, reference: Term | None, offsets: Scalars) -> Lookup:
    """After the coordinates, `place` has the layer of an array or the divisor of a projection."""
    place = _as_floats(place)
    coordinates = place[: type.axes]
    if "Proj" in use.name:
        divisor = place[type.axes]
        coordinates = [x / divisor for x in coordinates]
        if reference is not None:
            reference /= divisor
    layer = place[0].like(0, I32)
    if type.arrayed:
        layer = floats.to_integer_saturating(place[type.axes].apply(ops.FROUND), I32, signed=False)
    if type.dim == "Cube":
        return sampler.cube_lookup(image, coordinates, layer)._replace(reference=reference)
    return Lookup(coordinates, layer, _as_indices(offsets), reference=reference)


def _implicit_gradients(use: Use, type: Any, place: Scalars, bias: Scalars | None) -> list[Scalars]:
    """A bias of one level is the same as gradients that are twice as long."""
    place = _as_floats(place)
    coordinates = [x / place[type.axes] if "Proj" in use.name else x for x in place[: type.axes]]
    scale = _as_floats(bias)[0].apply(ops.EXP2) if bias else 1
    return [[derivative(step, False, x) * scale for x in coordinates] for step in (ACROSS, DOWN)]


def _sample(use: Use, handle: Operand, place: Operand, *rest: Any) -> Scalars:
    image = _image(use, handle)
    reference = None
    if "Dref" in use.name:
        reference = rest[0][0]
        rest = rest[1:]
    options = _options(*rest)
    lookup = _lookup(use, image, handle.type, place, reference, options.get("Offset", []))
    least_level = _as_floats(options["MinLod"])[0] if "MinLod" in options else None
    may_be_native = use.has_samplers and reference is None and isinstance(handle.type.element, Float)
    sample = native_sampler.sample if may_be_native else sampler.sample
    if "Implicit" in use.name:
        options["Grad"] = _implicit_gradients(use, handle.type, place, options.get("Bias"))
    if "Grad" in options:
        gradients = [_as_floats(gradient) for gradient in options["Grad"]]
        return _results(use, sampler.sample_with_gradients(image, lookup, gradients, least_level, sample))
    (level,) = _as_floats(options["Lod"])
    return _results(use, sample(image, lookup, level, least_level))


def _gather(use: Use, handle: Operand, place: Operand, choice: Operand, *rest: Any) -> Scalars:
    """`choice` is the channel or, in a comparison, the reference."""
    image = _image(use, handle)
    options = _options(*rest)
    if "Lod" in options or "Bias" in options:
        raise UnsupportedError("the devices gather only from an image's first level", use.builder.location)
    compares = "Dref" in use.name
    reference = choice[0] if compares else None
    channel = choice[0].like(0, I32) if compares else choice[0]

    def footprint(offsets: Scalars) -> Scalars:
        return sampler.gather(image, _lookup(use, image, handle.type, place, reference, offsets), channel)

    if "Offsets" not in options:
        return _results(use, footprint(options.get("Offset", [])))
    # Each result has its own offset, and is the upper left texel of that footprint, which a gather gives last.
    offsets = options["Offsets"]
    return _results(use, [footprint([x, y])[-1] for x, y in zip(offsets[::2], offsets[1::2], strict=True)])


def _texel_place(type: Any, place: Scalars, offsets: Scalars) -> Scalars:
    """Gives three indices, with any layer last. A cube's third index already counts faces and layers together."""
    indices = _as_indices(place)
    point = indices[: type.axes]
    for axis, offset in enumerate(_as_indices(offsets)):
        point[axis] += offset
    point += [indices[0].like(0)] * (3 - len(point))
    if type.arrayed and type.dim != "Cube":
        point[2] = indices[type.axes]
    return point


def _at_level(use: Use, handle: Operand, level: Operand | None) -> Image:
    image = _image(use, handle)
    return image if level is None else image.at(level[0].resize(I32))


def _read(use: Use, handle: Operand, place: Operand, *rest: Any) -> Scalars:
    """A read outside the image gives zeros, whatever the border."""
    options = _options(*rest)
    image = _at_level(use, handle, options.get("Lod"))
    point = _texel_place(handle.type, place, options.get("Offset", []))
    channels = []
    for index, bits in enumerate(image.texel(point)):
        outside = (image["channels"] > index).select(0, image.missing(index))
        channels.append(image.contains(point).select(bits, outside))
    if packing := PACKINGS.get(_format_of(handle.type)):
        channels = packing.unpack(channels)
    return _results(use, channels)


def _write(use: Use, handle: Operand, place: Operand, texel: Operand, *rest: Any) -> None:
    signed = handle.type.element.signed
    stored = integer(max(handle.type.element.bits, I32.bits))
    channels = [floats.convert(x, F32).bits() if isinstance(x.type, Float) else x.resize(stored, signed) for x in texel]
    if packing := PACKINGS.get(_format_of(handle.type)):
        channels = packing.pack(channels)
    image = _at_level(use, handle, _options(*rest).get("Lod"))
    image.write(_texel_place(handle.type, place, []), channels)


def _texel_address(use: Use, handle: Operand, place: Operand, sample: Operand) -> Scalars:
    """A texel outside the image is given the address of a word that nothing reads."""
    image = _image(use, handle)
    point = _texel_place(handle.type, place, [])
    spare = handle[0] + sampler.FIELD_BYTES * sampler.Header._fields.index("spare")
    if handle.type.element.bits == 64:
        # The header has no spare word of this size. The fields of the border serve, since a storage image has none.
        spare = handle[0] + sampler.FIELD_BYTES * sampler.Header._fields.index("border_r")
    return [image.contains(point).select(image.texel_address(point), spare)]


def _size(use: Use, handle: Operand, level: Operand | None = None) -> Scalars:
    """The count of layers follows the extents, and is left off if the instruction's type has no room for it."""
    type = handle.type
    size = _at_level(use, handle, level).size
    width, height, depth = size
    extents = [width, height, depth // sampler.FACES] if type.dim == "Cube" else [*size[: type.axes], depth]
    return _results(use, extents)


def _levels(use: Use, handle: Operand) -> Scalars:
    return _results(use, [_image(use, handle)["levels"]])


EACH: Each = {}
WHOLE: Whole = {
    "SampledImage": lambda use, image, state: [*image, *state],
    "Image": lambda use, both: both[:1],
    **{
        f"ImageSample{proj}{dref}{level}Lod": _sample
        for proj in ("", "Proj")
        for dref in ("", "Dref")
        for level in ("Explicit", "Implicit")
    },
    **dict.fromkeys(["ImageGather", "ImageDrefGather"], _gather),
    **dict.fromkeys(["ImageFetch", "ImageRead"], _read),
    "ImageWrite": _write,
    "ImageTexelPointer": _texel_address,
    **dict.fromkeys(["ImageQuerySize", "ImageQuerySizeLod"], _size),
    "ImageQueryLevels": _levels,
}
