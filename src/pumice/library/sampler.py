"""The software sampler: texels, addressing, filtering and mipmaps, as CUDA defines them.

An image's handle is the address of its descriptor: a `Header`, then a `Level` for each mipmap level. Each
field is 32 bits. A level is always three-dimensional; layers and the faces of cubes count as depth.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from functools import reduce
from operator import and_
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access, FloatMode, Rounding
from pumice.ir.terms import Term, iterate, join
from pumice.ir.types import F16, F32, I16, I32, I64, Space
from pumice.library.floats import convert, to_integer_saturating

_GLOBAL = Access(Space.GLOBAL)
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
    normalized: int = 0  # coordinates run from 0 to 1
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


class Level(NamedTuple):
    address_low: int
    address_high: int
    width: int
    height: int
    depth: int
    row_bytes: int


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
    """One level of an image."""

    def __init__(self, handle: Term, level: Term | int = 0) -> None:
        self.handle = handle
        place = handle.like(level, I32).resize(I64) * (4 * len(Level._fields)) + 4 * len(Header._fields)
        fields = [(handle + place + 4 * index).load(I32, _GLOBAL) for index in range(len(Level._fields))]
        self.start, self.size, self.row_bytes = join(fields[:2]), fields[2:5], fields[5]

    def __getitem__(self, field: str) -> Term:
        is_real = isinstance(Header._field_defaults.get(field), float)
        return (self.handle + 4 * Header._fields.index(field)).load(F32 if is_real else I32, _GLOBAL)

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
            channels.append(exists.select(self.linearized(value, inside) if index < 3 else value, 0))
        return channels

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
        clamps = mode.eq(Addressing.CLAMP) | self["normalized"].eq(0)
        return mode.eq(Addressing.BORDER).select(index, clamps.select(index.smax(0).smin(size - 1), repeated))


class Lookup(NamedTuple):
    """Where to sample: one to three coordinates, the layer for fewer than three, and an offset in texels."""

    coordinates: Sequence[Term]
    layer: Term
    offsets: Sequence[Term] = ()
    on_cube: bool = False


def cube_face(x: Term, y: Term, z: Term) -> tuple[list[Term], Term]:
    """A direction's coordinates on the face that it points to, and that face."""
    along_x = (abs(x) > abs(y)) & (abs(x) > abs(z))
    axis = along_x.select(0, (abs(y) > abs(z)).select(1, 2, I32))
    major = _pick(axis, [x, y, z])
    face = axis * 2 + (major < 0).resize(I32)
    s, t = _pick(face, [-z, z, x, x, x, -x]), _pick(face, [-y, -y, z, -z, -y, -y])
    return [(part / abs(major) + 1) * 0.5 for part in (s, t)], face


def _footprint(image: Image, lookup: Lookup, linear: Term) -> list[tuple[Term, Term]]:
    """Along each axis, the first texel and the weight of the one after it."""
    found = []
    for axis, coordinate in enumerate(lookup.coordinates):
        scaled = (image["normalized"].ne(0) | lookup.on_cube).select(coordinate * _real(image.size[axis]), coordinate)
        position = linear.select(scaled - 0.5, scaled)
        first = _whole(_floor(position)) + (lookup.offsets[axis] if lookup.offsets else 0)
        found.append((first, _weight(position - _floor(position))))
    return found


def _place(image: Image, lookup: Lookup, indices: Sequence[Term]) -> list[Term]:
    place = [
        index.smax(0).smin(image.size[axis] - 1) if lookup.on_cube else image.addressed(index, axis)
        for axis, index in enumerate(indices)
    ]
    if len(place) == 1:
        place.append(lookup.layer.like(0))
    return place if len(place) == 3 else [*place, lookup.layer.umin(image.size[2] - 1)]


def sample(handle: Term, lookup: Lookup, level: Term | None = None) -> list[Term]:
    """Four channels' bits. A loop visits the texels, of which there are up to 16."""
    top, axes = Image(handle), len(lookup.coordinates)
    zero, linear = handle.like(0, I32), top["linear"].ne(0)
    first_level, between, blends = zero, handle.like(0, F32), linear & 0
    if level is not None:
        last = _real(top["levels"] - 1).apply(ops.FMIN, top["highest_level"])
        level = (level + top["level_bias"]).apply(ops.FMAX, top["lowest_level"]).apply(ops.FMIN, last)
        blends = top["linear_levels"].ne(0)
        first_level, between = (_whole(_floor(blends.select(level, level + 0.5))), _weight(level - _floor(level)))
    corners = linear.select(1 << axes, zero + 1)
    taps = corners << blends.resize(I32)

    def visit(tap: Term, *sums: Term) -> list[Term]:
        upper = tap >= corners
        image = Image(handle, (first_level + upper.resize(I32)).umin(top["levels"] - 1))
        weight, indices = blends.select(upper.select(between, 1 - between), 1), []
        for axis, (first, fraction) in enumerate(_footprint(image, lookup, linear)):
            further = linear & tap.bit(axis)
            indices.append(first + further.resize(I32))
            weight *= linear.select(further.select(fraction, 1 - fraction), 1)
        texel = image.texel(_place(image, lookup, indices))
        mixed = [
            weight.eq(0).select(s, c.bitcast(F32).fma(weight, s.bitcast(F32)).bits())
            for c, s in zip(texel, sums, strict=True)
        ]
        return [tap + 1 < taps, tap + 1, *(taps.eq(1).select(c, m) for c, m in zip(texel, mixed, strict=True))]

    return iterate([zero] * 5, visit)[1:]


def level_of_detail(handle: Term, gradients: Sequence[Sequence[Term]]) -> Term:
    size = Image(handle).size
    steps = [[part * _real(size[axis]) for axis, part in enumerate(gradient)] for gradient in gradients]
    across, down = (reduce(Term.__add__, (part * part for part in step)) for step in steps)
    return across.apply(ops.FMAX, down).apply(ops.LOG2) * 0.5


def gather(handle: Term, lookup: Lookup, channel: int) -> list[Term]:
    """One channel of the four texels that linear filtering would mix, anticlockwise from the lower left."""
    image = Image(handle)
    (x, _), (y, _) = _footprint(image, lookup, handle.eq(handle))
    return [
        image.texel(_place(image, lookup, [x + dx, y + dy]))[channel] for dx, dy in ((0, 1), (1, 1), (1, 0), (0, 0))
    ]
