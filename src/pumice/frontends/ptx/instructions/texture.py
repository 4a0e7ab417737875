"""Texture and surface objects. A handle is the address of a descriptor: see `library.sampler`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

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

_AXES = {"1d": 1, "a1d": 1, "2d": 2, "a2d": 2, "3d": 3, "cube": 3, "acube": 3}
_FLAT = "1d 2d 3d a1d a2d"
_GLOBAL = Access(Space.GLOBAL)


def _vector(i: Site, operand: Operand, type: PtxType, count: int) -> list[Term]:
    parts = i.state.elements(operand)
    return [i.state.read(part, type) for part in parts[:count]] if len(parts) >= count else i.fail("lacks coordinates")


def _place(i: Site, operand: Operand, type: PtxType) -> tuple[Term, list[Term], Term]:
    """`[handle, {layer, x, y}]` as the handle, the coordinates and the layer."""
    if not isinstance(operand, Group) or operand.opener != "[" or len(operand.items) != 2:
        i.fail("takes an object and its coordinates, in brackets")
    handle, layered = i.state.read(operand.items[0], B64), i["geometry"].startswith("a")
    parts = _vector(i, operand.items[1], type, _AXES[i["geometry"]] + layered)
    return handle, parts[layered:], parts[0].bits() if layered else handle.like(0, I32)


def _lookup(i: Site, coordinates: list[Term], layer: Term, extra: Sequence[Operand]) -> Lookup:
    if len(extra) > 1 or (extra and not isinstance(extra[0], Group)):
        i.refuse("depth comparisons")
    if "cube" in i["geometry"]:
        on_face, face = sampler.cube_face(*coordinates)
        return Lookup(on_face, layer * 6 + face, on_cube=True)
    return Lookup(coordinates, layer, _vector(i, extra[0], TYPES["s32"], len(coordinates)) if extra else ())


def _deliver(i: Site, destination: Operand, channels: list[Term]) -> None:
    if isinstance(destination, Group) and destination.opener == "|":  # no texel here is ever absent
        destination, resident = destination.items
        i.state.write(resident, channels[0].eq(channels[0]), TYPES["pred"])
    if i.type.format is F16:
        halves = [convert(channel.bitcast(F32), F16) for channel in channels]
        channels = halves if i.type.lanes == 1 else [join(halves[:2]), join(halves[2:])]
    for target, channel in zip(i.state.elements(destination, len(channels)), channels, strict=True):
        i.state.write(target, channel, i.type)


@form(
    "tex{.mipmap}.geometry.vec.type.ctype ...",
    mipmap="base level grad",
    geometry=" ".join(_AXES),
    type="u32 s32 f16 f16x2 f32",
    ctype="s32 f32",
)
def tex(i: Site, *operands: Operand) -> None:
    details = {"level": 1, "grad": 2}.get(i["mipmap"], 0)
    if len(operands) < 2 + details:
        i.fail("lacks operands")
    (handle, coordinates, layer), rest = _place(i, operands[1], i.type_of("ctype")), operands[2:]
    if i["ctype"] == "s32":
        image = Image(handle, i.state.read(rest[0], B32) if i["mipmap"] == "level" else 0)
        _deliver(i, operands[0], image.texel(_in_three(coordinates, layer)))
        return
    level = i.state.read(rest[0], TYPES["f32"]) if i["mipmap"] == "level" else None
    if i["mipmap"] == "grad":
        if "cube" in i["geometry"]:
            i.refuse("gradients on cubes")
        level = sampler.level_of_detail(
            Image(handle), [_vector(i, g, TYPES["f32"], len(coordinates)) for g in rest[:2]]
        )
    _deliver(i, operands[0], sampler.sample(Image(handle), _lookup(i, coordinates, layer, rest[details:]), level))


@form(
    "tld4.channel.geometry.v4.type.ctype ...",
    channel="r g b a",
    geometry="2d a2d cube acube",
    type="u32 s32 f32",
    ctype="f32",
)
def tld4(i: Site, *operands: Operand) -> None:
    handle, coordinates, layer = _place(i, operands[1] if operands[1:] else i.fail("lacks operands"), TYPES["f32"])
    lookup = _lookup(i, coordinates, layer, operands[2:])
    _deliver(i, operands[0], sampler.gather(Image(handle), lookup, handle.like("rgba".index(i["channel"]), I32)))


refuse("multisampled textures", "tex{.base}.geometry.v4.type.s32", geometry="2dms a2dms", type="u32 s32 f32")


_QUERIES: dict[str, Callable[[Image], Term]] = {
    "width": lambda image: image.size[0],
    "height": lambda image: image.size[1],
    "depth": lambda image: image.size[2],
    "array_size": lambda image: image["layers"],
    "num_mipmap_levels": lambda image: image["levels"],
    "normalized_coords": lambda image: image["normalized"],
    "filter_mode": lambda image: image["linear"],
}


@form("txq/suq.query.type d, a:raw", query=" ".join(_QUERIES), type="b32")
@form("txq.level.query.type d, a:raw, level", query="width height depth", type="b32")
def query_image(i: Site, operand: Operand, level: Term | int = 0) -> Term:
    return _QUERIES[i["query"]](
        Image(i.state.read(operand.items[0] if isinstance(operand, Group) and operand.items else operand, B64), level)
    )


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


def _in_three(coordinates: list[Term], layer: Term) -> list[Term]:
    return coordinates + [layer.like(0), layer][len(coordinates) - 1 :]


def _on_surface(i: Site, operand: Operand, size: int) -> tuple[Term, Term]:
    """The address of an access, and whether to make it. The first coordinate counts bytes."""
    handle, coordinates, layer = _place(i, operand, TYPES["s32"])
    image, place = Image(handle), _in_three(coordinates, layer)
    lasts = [image.size[0] * image.texel_bytes - size, image.size[1] - 1, image.size[2] - 1]
    if i["outside"] == "clamp":
        place = [index.smin(last).smax(0) for index, last in zip(place, lasts, strict=True)]
    inside = (place[0] <= lasts[0]) & (place[1] <= lasts[1]) & (place[2] <= lasts[2])
    if i["outside"] == "trap":
        with i.builder.unless(inside.value):
            i.builder.emit(ops.FAULT, attr=Fault.SURFACE_ACCESS)
    return image.address(*place), inside


_SURFACE = {"geometry": _FLAT, "outside": "trap clamp zero", "cop": "ca cg cs cv wb wt"}


@form("suld.b.geometry{.cop}{.vec}.type.outside d:raw, a:raw", type="b8 b16 b32 b64", **_SURFACE)
def suld(i: Site, destination: Operand, place: Operand) -> None:
    targets, type = i.state.elements(destination, int(i["vec"][1:] or 1)), i.type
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
    values = [i.state.read(part, i.type, relaxed=True) for part in i.state.elements(source, int(i["vec"][1:] or 1))]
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
