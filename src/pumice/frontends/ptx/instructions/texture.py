"""Texture and surface objects. A handle is the address of a descriptor: see `library.sampler`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.frontends.ptx.forms import Site, form, refuse
from pumice.frontends.ptx.syntax import Group, Operand
from pumice.frontends.ptx.types import B32, B64, TYPES, PtxType
from pumice.ir import ops
from pumice.ir.attributes import Access, Atomic, Fault, Update
from pumice.ir.terms import Term, join
from pumice.ir.types import F16, F32, I32, Space
from pumice.library import sampler
from pumice.library.floats import convert
from pumice.library.sampler import Image, Lookup

# A geometry that starts with "a" is an array of layers. A cube's coordinates are a direction.
_AXES = {"1d": 1, "a1d": 1, "2d": 2, "a2d": 2, "3d": 3, "cube": 3, "acube": 3}
_FLAT = "1d 2d 3d a1d a2d"
_DETAIL_OPERANDS = {"level": 1, "grad": 2}  # how many operands choose the level of detail
_GLOBAL = Access(Space.GLOBAL, implicit=True)


class _Place(NamedTuple):
    image: Image
    coordinates: list[Term]
    layer: Term

    @property
    def in_three_dimensions(self) -> list[Term]:
        """The layer counts as depth."""
        padding = [self.layer.like(0), self.layer]
        return self.coordinates + padding[len(self.coordinates) - 1 :]


def _vector(i: Site, operand: Operand, type: PtxType, count: int) -> list[Term]:
    """A vector may be padded to a length of two or four."""
    parts = i.state.elements(operand)
    if len(parts) < count:
        i.fail("lacks coordinates")
    return [i.state.read(part, type) for part in parts[:count]]


def _place(i: Site, operand: Operand, type: PtxType) -> _Place:
    """Reads `[handle, {x, y}]`, or `[handle, {layer, x, y}]`."""
    if not isinstance(operand, Group) or operand.opener != "[" or len(operand.items) != 2:
        i.fail("takes an object and its coordinates, in brackets")
    handle = i.state.read(operand.items[0], B64)
    axes = _AXES[i["geometry"]]
    if not i["geometry"].startswith("a"):
        return _Place(Image(handle), _vector(i, operand.items[1], type, axes), handle.like(0, I32))
    layer, *coordinates = _vector(i, operand.items[1], type, 1 + axes)
    return _Place(Image(handle), coordinates, layer.bits())


def _offsets(i: Site, optional: Sequence[Operand]) -> list[Term]:
    """The operands that may end a lookup are a vector of offsets, and then a depth to compare with."""
    if not optional:
        return []
    if len(optional) > 1 or not isinstance(optional[0], Group):
        i.refuse("depth comparisons")
    if "cube" in i["geometry"]:
        i.fail("takes no offsets on a cube")
    return _vector(i, optional[0], TYPES["s32"], _AXES[i["geometry"]])


def _lookup(i: Site, place: _Place, offsets: list[Term]) -> Lookup:
    if "cube" in i["geometry"]:
        return sampler.cube_lookup(place.image, place.coordinates, place.layer)
    return Lookup(place.coordinates, place.layer, offsets)


def _deliver(i: Site, destination: Operand, channels: list[Term]) -> None:
    if isinstance(destination, Group) and destination.opener == "|":  # there are no sparse textures, so all is resident
        destination, resident = destination.items
        i.state.write(resident, channels[0].eq(channels[0]), TYPES["pred"])
    if i.type.format is F16:
        halves = [convert(channel.bitcast(F32), F16) for channel in channels]
        channels = halves if i.type.lanes == 1 else [join(halves[:2]), join(halves[2:])]
    for target, channel in zip(i.state.elements(destination, len(channels)), channels, strict=True):
        i.state.write(target, channel, i.type)


def _fetch(i: Site, place: _Place, details: Sequence[Operand], offsets: list[Term]) -> list[Term]:
    """Integer coordinates name one texel, which is not filtered."""
    if "cube" in i["geometry"]:
        i.fail("needs .f32 coordinates on a cube")
    if i["mipmap"] == "grad":
        i.refuse("gradients with integer coordinates")
    if offsets:
        moved = [coordinate + offset for coordinate, offset in zip(place.coordinates, offsets, strict=True)]
        place = place._replace(coordinates=moved)
    image = place.image.at(i.state.read(details[0], B32).smax(0)) if details else place.image
    return image.texel(place.in_three_dimensions)


@form(
    "tex{.mipmap}.geometry.vec.type.ctype ...",
    mipmap="base level grad",
    geometry=" ".join(_AXES),
    type="u32 s32 f16 f16x2 f32",
    ctype="s32 f32",
)
def tex(i: Site, *operands: Operand) -> None:
    detail_count = _DETAIL_OPERANDS.get(i["mipmap"], 0)
    if len(operands) < 2 + detail_count:
        i.fail("lacks operands")
    destination, source, *rest = operands
    place = _place(i, source, i.type_of("ctype"))
    details = rest[:detail_count]
    offsets = _offsets(i, rest[detail_count:])
    if i["ctype"] == "s32":
        channels = _fetch(i, place, details, offsets)
    elif i["mipmap"] == "grad":
        gradients = [_vector(i, gradient, TYPES["f32"], len(place.coordinates)) for gradient in details]
        channels = sampler.sample_with_gradients(place.image, _lookup(i, place, offsets), gradients)
    else:
        level = i.state.read(details[0], TYPES["f32"]) if details else None
        channels = sampler.sample(place.image, _lookup(i, place, offsets), level)
    _deliver(i, destination, channels)


@form(
    "tld4.channel.geometry.v4.type.ctype ...",
    channel="r g b a",
    geometry="2d a2d cube acube",
    type="u32 s32 f32",
    ctype="f32",
)
def tld4(i: Site, *operands: Operand) -> None:
    if len(operands) < 2:
        i.fail("lacks operands")
    destination, source, *rest = operands
    place = _place(i, source, TYPES["f32"])
    channel = place.layer.like("rgba".index(i["channel"]))
    _deliver(i, destination, sampler.gather(place.image, _lookup(i, place, _offsets(i, rest)), channel))


refuse("multisampled textures", "tex{.base}.geometry.v4.type.s32", geometry="2dms a2dms", type="u32 s32 f32")


_QUERIES: dict[str, Callable[[Image], Term]] = {
    "width": lambda image: image.size[0],
    "height": lambda image: image.size[1],
    "depth": lambda image: image.size[2],
    "array_size": lambda image: image["layers"],
    "num_mipmap_levels": lambda image: image["levels"],
    "normalized_coords": lambda image: image.is_normalized.resize(I32),
    "filter_mode": lambda image: image["linear"],
}


@form("txq/suq.query.type d, a:raw", query=" ".join(_QUERIES), type="b32")
@form("txq.level.query.type d, a:raw, level", query="width height depth", type="b32")
def query_image(i: Site, operand: Operand, level: Term | None = None) -> Term:
    if isinstance(operand, Group) and operand.items:  # the handle is in brackets
        operand = operand.items[0]
    image = Image(i.state.read(operand, B64))
    return _QUERIES[i["query"]](image if level is None else image.at(level))


refuse("tests of OpenCL's opaque types", "istypep.kind", kind="texref samplerref surfref")
refuse(
    "OpenCL's queries",
    "txq/suq.query.b32",
    query="channel_data_type channel_order num_samples memory_layout force_unnormalized_coords "
    "addr_mode_0 addr_mode_1 addr_mode_2",
)
refuse(
    "OpenCL's formatted stores",
    "sust/sured.p{.op}.geometry{.vec}.type.outside",
    op="add min max and or",
    geometry=_FLAT,
    type="b32 b64",
    outside="trap clamp zero",
)


def _on_surface(i: Site, operand: Operand, size: int) -> tuple[Term, Term]:
    """The address of an access of `size` bytes, and whether to make it. The first coordinate counts bytes."""
    given = _place(i, operand, TYPES["s32"])
    image = given.image
    place = given.in_three_dimensions
    width, height, depth = image.size
    row_bytes = width * image.texel_bytes
    lasts = [row_bytes - size, height - 1, depth - 1]
    if i["outside"] == "clamp":
        place = [index.smin(last).smax(0) for index, last in zip(place, lasts, strict=True)]
    inside = row_bytes >= size
    for index, last in zip(place, lasts, strict=True):
        inside &= index <= last  # the comparison is unsigned, so a negative index fails it
    if i["outside"] == "trap":
        with i.builder.unless(inside.value):
            i.builder.emit(ops.FAULT, attr=Fault.SURFACE_ACCESS)
    return image.address(*place), inside


def _vector_length(i: Site) -> int:
    return int(i["vec"].removeprefix("v")) if i["vec"] else 1


_SURFACE = {"geometry": _FLAT, "outside": "trap clamp zero", "cop": "ca cg cs cv wb wt"}


@form("suld.b.geometry{.cop}{.vec}.type.outside d:raw, a:raw", type="b8 b16 b32 b64", **_SURFACE)
def suld(i: Site, destination: Operand, place: Operand) -> None:
    targets = i.state.elements(destination, _vector_length(i))
    type = i.type
    address, inside = _on_surface(i, place, len(targets) * type.size)
    values = i.builder.if_(
        inside.value,
        lambda: [(address + n * type.size).load(type.ir, _GLOBAL).value for n in range(len(targets))],
        lambda: [address.like(0, type.ir).value] * len(targets),
    )
    for target, value in zip(targets, values, strict=True):
        i.state.write(target, Term(i.builder, value), type, relaxed=True)


@form("sust.b.geometry{.cop}{.vec}.type.outside a:raw, b:raw", type="b8 b16 b32 b64", **_SURFACE)
def sust(i: Site, place: Operand, source: Operand) -> None:
    values = [i.state.read(part, i.type, relaxed=True) for part in i.state.elements(source, _vector_length(i))]
    address, inside = _on_surface(i, place, len(values) * i.type.size)
    with i.builder.when(inside.value):
        for index, value in enumerate(values):
            (address + index * i.type.size).store(value, _GLOBAL)


@form("sured.b.op.geometry.type.outside a:raw, b", op="add min max and or", type="u32 u64 s32 s64 b32", **_SURFACE)
def sured(i: Site, place: Operand, operand: Term) -> None:
    address, inside = _on_surface(i, place, i.type.size)
    update = Update(i.type.kind + i["op"] if i["op"] in ("min", "max") else i["op"])
    with i.builder.when(inside.value):
        address.apply(ops.ATOMIC, operand, attr=Atomic(Space.GLOBAL, update))
