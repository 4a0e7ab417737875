"""The software sampler: texels, addressing, filtering and mipmaps, as CUDA and Vulkan define them.

An image's handle is the address of its descriptor: a `Header`, then a `Level` for each mipmap level. Each
field is 32 bits. A level is always three-dimensional; layers and the faces of cubes count as depth.
A sampler that stands alone is a header too.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import reduce
from operator import and_
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access, FloatMode, Rounding
from pumice.ir.terms import Term, iterate, join
from pumice.ir.types import F16, F32, I8, I16, I32, I64, Space
from pumice.library.floats import convert, to_integer_saturating

_GLOBAL = Access(Space.GLOBAL)
AS_USUAL = 2  # coordinates count texels in CUDA, and run from 0 to 1 in shaders
COMPARISONS = "never less equal less_equal greater not_equal greater_equal always".split()
_FAR = 2.0**23  # coordinates are clamped to this many texels


class Kind(IntEnum):
    UNSIGNED = 0
    SIGNED = 1
    FLOAT = 2


class Addressing(IntEnum):
    WRAP = 0
    CLAMP = 1
    MIRROR = 2
    BORDER = 3


class Header(NamedTuple):
    channels: int
    channel_bytes: int
    kind: int
    as_float: int = 0  # integers are read as fractions of their range
    srgb: int = 0
    normalized: int = 0  # 1 if coordinates run from 0 to 1, or AS_USUAL
    linear: int = 0
    linear_levels: int = 0
    addressing_x: int = Addressing.CLAMP
    addressing_y: int = Addressing.CLAMP
    addressing_z: int = Addressing.CLAMP
    levels: int = 1
    layers: int = 0
    level_bias: float = 0.0
    lowest_level: float = 0.0
    highest_level: float = 0.0
    border_r: float = 0.0
    border_g: float = 0.0
    border_b: float = 0.0
    border_a: float = 0.0
    compare: int = 0  # a depth test passes on less, equal or greater: a bit for each
    other_when_smaller: int = 0  # an image that is shrunk gets the other filter
    spare: int = 0


_OF_TEXELS = ("channels", "channel_bytes", "kind", "as_float", "srgb", "levels", "layers")  # the rest are a sampler's


class Level(NamedTuple):
    address_low: int
    address_high: int
    width: int
    height: int
    depth: int
    row_bytes: int


def descriptor(header: Header, levels: Sequence[Level]) -> bytes:
    codes = ["f" if isinstance(Header._field_defaults.get(field), float) else "I" for field in Header._fields]
    return struct.pack(f"<{''.join(codes)}", *header) + b"".join(struct.pack("<6I", *level) for level in levels)


def _floor(x: Term) -> Term:
    return x.apply(ops.FROUND, attr=FloatMode(Rounding.DOWN, loose=True))


def _whole(x: Term) -> Term:
    return to_integer_saturating(x.apply(ops.FMAX, -_FAR).apply(ops.FMIN, _FAR), I32, signed=True)


def _real(n: Term) -> Term:
    return n.apply(ops.STOF, type=F32)


def _weight(fraction: Term) -> Term:
    """The hardware keeps eight bits."""
    return _floor(fraction * 256 + 0.5) * (1 / 256)


def _pick(index: Term, choices: Sequence[Term]) -> Term:
    result = choices[-1]
    for place, choice in enumerate(choices[:-1]):
        result = index.eq(place).select(choice, result)
    return result


class Image:
    """One level of an image. A shader's has a `sampler`, and its declaration may make some fields `known`."""

    def __init__(
        self, handle: Term, level: Term | int = 0, sampler: Term | None = None, known: Mapping[str, int] = {}
    ) -> None:
        self.handle, self.sampler, self.known = handle, sampler, known
        self.in_shader = sampler is not None
        place = handle.like(level, I32).resize(I64) * (4 * len(Level._fields)) + 4 * len(Header._fields)
        fields = [(handle + place + 4 * index).load(I32, _GLOBAL) for index in range(len(Level._fields))]
        self.start, self.size, self.row_bytes = join(fields[:2]), fields[2:5], fields[5]

    def at(self, level: Term) -> Image:
        return Image(self.handle, level.umin(self["levels"] - 1), self.sampler, self.known)

    def __getitem__(self, field: str) -> Term:
        if field in self.known:
            return self.handle.like(self.known[field], I32)
        is_real = isinstance(Header._field_defaults.get(field), float)
        header = self.handle if self.sampler is None or field in _OF_TEXELS else self.sampler
        return (header + 4 * Header._fields.index(field)).load(F32 if is_real else I32, _GLOBAL)

    @property
    def is_normalized(self) -> Term:
        return self["normalized"].ne(0) if self.in_shader else self["normalized"].eq(1)

    @property
    def texel_bytes(self) -> Term:
        return self["channels"] * self["channel_bytes"]

    def address(self, byte: Term, y: Term, z: Term) -> Term:
        row = (z * self.size[1] + y).resize(I64)
        return self.start + row * self.row_bytes.resize(I64) + byte.resize(I64)

    def contains(self, place: Sequence[Term]) -> Term:
        return reduce(and_, (index < size for index, size in zip(place, self.size, strict=True)))

    def texel(self, place: Sequence[Term]) -> list[Term]:
        """The bits of four channels, as floats or 32-bit integers. Outside the image they are the border's."""
        inside, size = self.contains(place), self["channel_bytes"]
        first = inside.select(self.address(place[0] * self.texel_bytes, *place[1:]), self.start)
        channels = []
        for index, letter in enumerate("rgba"):
            exists = self["channels"] > index
            address = first + exists.select(size * index, 0).resize(I64)
            top = (address & ~3).load(I32, _GLOBAL) << (4 - size - (address.resize(I32) & 3)) * 8
            value = inside.select(self.decode(top, 32 - 8 * size), self[f"border_{letter}"].bits())
            channels.append(exists.select(self.linearized(value, inside) if index < 3 else value, self.missing(index)))
        return channels

    def missing(self, channel: int) -> Term:
        is_real = self["kind"].eq(Kind.FLOAT) | self["as_float"].ne(0)
        return is_real.select(F32.encode(1), 1, I32) if channel == 3 and self.in_shader else is_real.like(0, I32)

    def write(self, place: Sequence[Term], channels: Sequence[Term]) -> None:
        """The inverse of `texel`. Outside the image it does nothing."""
        builder, size = self.handle.builder, self["channel_bytes"]
        with builder.when(self.contains(place).value):
            first = self.address(place[0] * self.texel_bytes, *place[1:])
            for index, channel in enumerate(channels):
                bits = self.encode(channel, 32 - 8 * size, index < 3)
                for type in (I8, I16, I32):
                    with builder.when(((self["channels"] > index) & size.eq(type.size)).value):
                        (first + index * type.size).store(bits.resize(type), _GLOBAL)

    def encode(self, bits: Term, spare: Term, is_colour: bool) -> Term:
        x, signed = bits.bitcast(F32), self["kind"].eq(Kind.SIGNED)
        largest = bits.like(-1) >> spare + signed.resize(I32)
        curve = (x.apply(ops.LOG2) * (1 / 2.4)).apply(ops.EXP2) * 1.055 - 0.055
        y = (self["srgb"].ne(0) & is_colour).select((x <= 0.0031308).select(x * 12.92, curve), x)
        clamped = y.eq(y).select(y, 0).apply(ops.FMAX, signed.select(-1, 0, F32)).apply(ops.FMIN, 1)
        fraction = (clamped * _real(largest)).apply(ops.FROUND).apply(ops.FTOS, type=I32)
        whole = signed.select(bits.smax(~largest).smin(largest), bits.umin(largest))
        real = spare.eq(0).select(bits, convert(x, F16).bits().resize(I32))
        return self["kind"].eq(Kind.FLOAT).select(real, self["as_float"].ne(0).select(fraction, whole))

    def decode(self, top: Term, spare: Term) -> Term:
        """A channel that sits in the upper bits of a word."""
        signed = self["kind"].eq(Kind.SIGNED)
        number = signed.select(top.sar(spare), top >> spare)
        largest = top.like(-1) >> spare + signed.resize(I32)
        fraction = _real(number.smax(-largest)).apply(ops.FDIV, _real(largest)).bits()
        real = spare.eq(0).select(top, convert(number.resize(I16).bitcast(F16), F32).bits())
        return self["kind"].eq(Kind.FLOAT).select(real, self["as_float"].ne(0).select(fraction, number))

    def linearized(self, bits: Term, inside: Term) -> Term:
        def from_srgb() -> Term:
            x = bits.bitcast(F32)
            curve = (((x + 0.055) * (1 / 1.055)).apply(ops.LOG2) * 2.4).apply(ops.EXP2)
            return (x <= 0.04045).select(x * (1 / 12.92), curve).bits()

        return (inside & self["srgb"].ne(0)).choose(from_srgb, lambda: bits)

    def addressed(self, index: Term, axis: int) -> Term:
        """Wrapping and mirroring need normalised coordinates; without them, they clamp."""
        size, mode = self.size[axis], self[f"addressing_{'xyz'[axis]}"]
        remainder = index.apply(ops.SREM, 2 * size)
        folded = remainder.slt(0).select(remainder + 2 * size, remainder)
        repeated = (folded < size).select(folded, mode.eq(Addressing.WRAP).select(folded - size, 2 * size - 1 - folded))
        clamps = mode.eq(Addressing.CLAMP) | ~self.is_normalized
        return mode.eq(Addressing.BORDER).select(index, clamps.select(index.smax(0).smin(size - 1), repeated))


class Lookup(NamedTuple):
    """Where to sample: one to three coordinates, the layer for fewer than three, and an offset in texels."""

    coordinates: Sequence[Term]
    layer: Term
    offsets: Sequence[Term] = ()
    on_cube: bool = False  # then the layer is that of the face
    reference: Term | None = None  # each texel gives 1 or 0, by whether this passes against its depth


def cube_face(x: Term, y: Term, z: Term, face: Term | None = None) -> tuple[list[Term], Term]:
    """A direction's coordinates on a face, and that face. Unless one is given, it is the one that it points to."""
    along_x = (abs(x) > abs(y)) & (abs(x) > abs(z))
    axis = along_x.select(0, (abs(y) > abs(z)).select(1, 2, I32))
    major = _pick(axis if face is None else face >> 1, [x, y, z])
    face = axis * 2 + (major < 0).resize(I32) if face is None else face
    s, t = _pick(face, [-z, z, x, x, x, -x]), _pick(face, [-y, -y, z, -z, -y, -y])
    return [(part / abs(major) + 1) * 0.5 for part in (s, t)], face


def _footprint(image: Image, lookup: Lookup, linear: Term) -> list[tuple[Term, Term]]:
    """Along each axis, the first texel and the weight of the one after it."""
    found = []
    for axis, coordinate in enumerate(lookup.coordinates):
        scaled = (image.is_normalized | lookup.on_cube).select(coordinate * _real(image.size[axis]), coordinate)
        position = linear.select(scaled - 0.5, scaled)
        first = _whole(_floor(position)) + (lookup.offsets[axis] if lookup.offsets else 0)
        found.append((first, _weight(position - _floor(position))))
    return found


def _over_edge(image: Image, layer: Term, indices: Sequence[Term]) -> tuple[list[Term], Term]:
    """The texel of the next face, for one that is just outside its own."""
    size, face = _real(image.size[0]), layer % 6
    s, t = ((_real(index) + 0.5) / size * 2 - 1 for index in indices)
    one = s.like(1)
    x, y, z = ([one, -one, s, s, s, -s], [-t, -t, one, -one, -t, -t], [-s, s, t, -t, one, -one])
    coordinates, neighbour = cube_face(*(_pick(face, choices) for choices in (x, y, z)))
    return [_whole(_floor(coordinate * size)) for coordinate in coordinates], layer - face + neighbour


def _texel(image: Image, lookup: Lookup, indices: Sequence[Term]) -> list[Term]:
    if lookup.on_cube and image.in_shader:
        indices, layer = _over_edge(image, lookup.layer, indices)
        lookup = lookup._replace(layer=layer)
    channels = image.texel(_place(image, lookup, indices))
    if lookup.reference is None:
        return channels
    depth, reference = channels[0].bitcast(F32), lookup.reference
    passes = image["compare"].bit((reference < depth).select(0, reference.eq(depth).select(1, 2, I32)))
    return [passes.select(1, 0, F32).bits(), *channels[1:]]


def _place(image: Image, lookup: Lookup, indices: Sequence[Term]) -> list[Term]:
    place = [
        index.smax(0).smin(image.size[axis] - 1) if lookup.on_cube else image.addressed(index, axis)
        for axis, index in enumerate(indices)
    ]
    if len(place) == 1:
        place.append(lookup.layer.like(0))
    return place if len(place) == 3 else [*place, lookup.layer.umin(image.size[2] - 1)]


def sample(top: Image, lookup: Lookup, level: Term | None = None) -> list[Term]:
    """Four channels' bits. A loop visits the texels, of which there are up to 16."""
    handle, axes = top.handle, len(lookup.coordinates)
    zero, linear = handle.like(0, I32), top["linear"].ne(0)
    first_level, between, blends = zero, handle.like(0, F32), linear & 0
    if level is not None:
        level = (level + top["level_bias"]).apply(ops.FMAX, top["lowest_level"]).apply(ops.FMIN, top["highest_level"])
        linear ^= top["other_when_smaller"].ne(0) & (level > 0)
        level = level.apply(ops.FMIN, _real(top["levels"] - 1))
        blends = top["linear_levels"].ne(0)
        first_level, between = (_whole(_floor(blends.select(level, level + 0.5))), _weight(level - _floor(level)))
    corners = linear.select(1 << axes, zero + 1)
    taps = corners << blends.resize(I32)

    def visit(tap: Term, *sums: Term) -> list[Term]:
        upper = tap >= corners
        image = top.at(first_level + upper.resize(I32))
        weight, indices = blends.select(upper.select(between, 1 - between), 1), []
        for axis, (first, fraction) in enumerate(_footprint(image, lookup, linear)):
            further = linear & tap.bit(axis)
            indices.append(first + further.resize(I32))
            weight *= linear.select(further.select(fraction, 1 - fraction), 1)
        texel = _texel(image, lookup, indices)
        mixed = [
            weight.eq(0).select(s, c.bitcast(F32).fma(weight, s.bitcast(F32)).bits())
            for c, s in zip(texel, sums, strict=True)
        ]
        return [tap + 1 < taps, tap + 1, *(taps.eq(1).select(c, m) for c, m in zip(texel, mixed, strict=True))]

    return iterate([zero] * 5, visit)[1:]


def level_of_detail(image: Image, gradients: Sequence[Sequence[Term]]) -> Term:
    size = image.size
    steps = [[part * _real(size[axis]) for axis, part in enumerate(gradient)] for gradient in gradients]
    across, down = (reduce(Term.__add__, (part * part for part in step)) for step in steps)
    return across.apply(ops.FMAX, down).apply(ops.LOG2) * 0.5


def gather(image: Image, lookup: Lookup, channel: Term) -> list[Term]:
    """One channel of the four texels that linear filtering would mix, anticlockwise from the lower left."""
    (x, _), (y, _) = _footprint(image, lookup, channel.eq(channel))
    return [_pick(channel, _texel(image, lookup, [x + dx, y + dy])) for dx, dy in ((0, 1), (1, 1), (1, 0), (0, 0))]
