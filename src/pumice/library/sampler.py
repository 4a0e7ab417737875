"""The software sampler: addressing, filtering and mipmaps, as CUDA and Vulkan define them.

It follows the chapter "Image Operations" of the Vulkan specification, and the appendix "Texture Fetching" of the CUDA
programming guide. An image's handle is the address of its descriptor: a `Header`, then a `Level` for each mipmap level.
Each field is 32 bits. A level is always three-dimensional; layers and the faces of cubes count as depth. A sampler
that stands alone is a header too.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import reduce
from operator import add, and_
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access, FloatMode, Rounding
from pumice.ir.terms import Term, iterate, join
from pumice.ir.types import F16, F32, I8, I16, I32, I64, Space
from pumice.library.floats import convert, to_integer_saturating

_GLOBAL = Access(Space.GLOBAL, implicit=True)
FIELD_BYTES = 4
AS_USUAL = 2  # coordinates count texels in CUDA, and run from 0 to 1 in shaders
# A comparison's index has a bit for each outcome that passes: less, equal and greater.
COMPARISONS = "never less equal less_equal greater not_equal greater_equal always".split()
FACES = 6  # of a cube, in the order +x, -x, +y, -y, +z, -z
MAX_ANISOTROPY = 16
_ALPHA = 3  # the index of that channel
_FAR = 2.0**23  # coordinates are clamped to this many texels, beyond which a float has no fraction
_TINY = 2.0**-100  # stands in for a squared length of zero, so that it can divide
_WEIGHT_STEPS = 256  # CUDA's hardware keeps eight bits of a filter's weight

# The sRGB curve is a straight line near black, and a power above that.
_SRGB_SLOPE = 12.92
_SRGB_OFFSET = 0.055
_SRGB_GAMMA = 2.4
_SRGB_LINEAR_KNEE = 0.0031308
_SRGB_ENCODED_KNEE = 0.04045


class Kind(IntEnum):
    UNSIGNED = 0
    SIGNED = 1
    FLOAT = 2


class Addressing(IntEnum):
    """The numbers are CUDA's."""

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
    default_level: int = 0  # for a lookup that names no level; see `with_level_range`
    default_blend: float = 0.0  # the weight there of the level after it
    border_r: float = 0.0
    border_g: float = 0.0
    border_b: float = 0.0
    border_a: float = 0.0
    border_in_bits: int = 0  # the border's fields are integers that hold a texel's bits, and not numbers to convert
    compare: int = 0  # an index in COMPARISONS
    other_when_smaller: int = 0  # an image that is shrunk gets the other filter
    seamless: int = 0  # linear filtering crosses the edges of a cube's faces, as it always does in a shader
    anisotropy: int = 1  # the most samples that a lookup with gradients may take
    spare: int = 0  # atomic operations outside the image land here

    def with_addressing(self, modes: Iterable[int]) -> Header:
        x, y, z = modes
        return self._replace(addressing_x=x, addressing_y=y, addressing_z=z)

    def with_level_range(self, bias: float, lowest: float, highest: float) -> Header:
        """Also works out where these put level zero, which spares the commonest lookup the arithmetic."""
        level = min(max(lowest, bias), highest)
        level = min(max(0.0, level), self.levels - 1)
        if self.linear_levels:
            first, fraction = divmod(level, 1)
            blend = round(fraction * _WEIGHT_STEPS) / _WEIGHT_STEPS
        else:
            first = level + 0.5
            blend = 0.0
        return self._replace(
            level_bias=bias, lowest_level=lowest, highest_level=highest, default_level=int(first), default_blend=blend
        )

    def with_border(self, colour: Iterable[float]) -> Header:
        red, green, blue, alpha = colour
        return self._replace(border_r=red, border_g=green, border_b=blue, border_a=alpha)

    def with_border_bits(self, words: Iterable[int]) -> Header:
        return self.with_border(words)._replace(border_in_bits=1)


# These fields describe an image's texels. The rest belong to its sampler.
_IMAGE_FIELDS = ("channels", "channel_bytes", "kind", "as_float", "srgb", "levels", "layers")
BORDER_FIELDS = ("border_r", "border_g", "border_b", "border_a")
_FLOAT_FIELDS = ("level_bias", "lowest_level", "highest_level", "default_blend")


class Level(NamedTuple):
    address_low: int
    address_high: int
    width: int
    height: int
    depth: int
    row_bytes: int
    slot: int = 0  # of the device's own image of the first plane, or 0 if it has none; see `native_sampler`


def level_at(address: int, size: Sequence[int], row_bytes: int) -> Level:
    width, height, depth = (max(extent, 1) for extent in size)
    return Level(address & 0xFFFFFFFF, address >> 32, width, height, depth, row_bytes)


def descriptor(header: Header, levels: Sequence[Level]) -> bytes:
    floats = _FLOAT_FIELDS if header.border_in_bits else _FLOAT_FIELDS + BORDER_FIELDS
    codes = "".join("f" if field in floats else "I" for field in Header._fields)
    packed_levels = [struct.pack(f"<{len(level)}I", *level) for level in levels]
    return b"".join([struct.pack(f"<{codes}", *header), *packed_levels])


def _floor(x: Term) -> Term:
    return x.apply(ops.FROUND, attr=FloatMode(Rounding.DOWN, loose=True))


def _clamp(x: Term, low: Term | float, high: Term | float) -> Term:
    return x.apply(ops.FMAX, low).apply(ops.FMIN, high)


def to_srgb(x: Term) -> Term:
    curve = _power(x, 1 / _SRGB_GAMMA) * (1 + _SRGB_OFFSET) - _SRGB_OFFSET
    return (x <= _SRGB_LINEAR_KNEE).select(x * _SRGB_SLOPE, curve)


def from_srgb(x: Term) -> Term:
    curve = _power((x + _SRGB_OFFSET) * (1 / (1 + _SRGB_OFFSET)), _SRGB_GAMMA)
    return (x <= _SRGB_ENCODED_KNEE).select(x * (1 / _SRGB_SLOPE), curve)


def _power(x: Term, exponent: float) -> Term:
    return (x.apply(ops.LOG2) * exponent).apply(ops.EXP2)


def _to_index(x: Term) -> Term:
    return to_integer_saturating(_clamp(x, -_FAR, _FAR), I32, signed=True)


def to_float(n: Term) -> Term:
    return n.apply(ops.STOF, type=F32)


def _weight(fraction: Term) -> Term:
    return _floor(fraction * _WEIGHT_STEPS + 0.5) * (1 / _WEIGHT_STEPS)


def _pick(index: Term, choices: Sequence[Term]) -> Term:
    result = choices[-1]
    for place, choice in enumerate(choices[:-1]):
        result = index.eq(place).select(choice, result)
    return result


class Image:
    """One level of an image. A shader's image has a `sampler`, and its declaration may make some fields `known`.

    `image["linear"]` loads that field of the header. A channel is 32 bits, which hold a float or an integer.
    """

    def __init__(
        self, handle: Term, level: Term | int = 0, sampler: Term | None = None, known: Mapping[str, int] = {}
    ) -> None:
        self.handle = handle
        self.sampler = sampler
        self.known = known
        self.in_shader = sampler is not None
        level_bytes = FIELD_BYTES * len(Level._fields)
        record = handle + (handle.like(level, I32).resize(I64) * level_bytes + FIELD_BYTES * len(Header._fields))
        fields = [(record + FIELD_BYTES * index).load(I32, _GLOBAL) for index in range(len(Level._fields))]
        address_low, address_high, *self.size, self.row_bytes, self.slot = fields
        self.start = join([address_low, address_high])

    def at(self, level: Term) -> Image:
        """Another level of the same image, or its last."""
        return Image(self.handle, level.umin(self["levels"] - 1), self.sampler, self.known)

    def __getitem__(self, field: str) -> Term:
        if field in self.known:
            return self.handle.like(self.known[field], I32)
        header = self.handle if self.sampler is None or field in _IMAGE_FIELDS else self.sampler
        address = header + FIELD_BYTES * Header._fields.index(field)
        return address.load(F32 if field in _FLOAT_FIELDS else I32, _GLOBAL)

    @property
    def is_normalized(self) -> Term:
        return self["normalized"].ne(0) if self.in_shader else self["normalized"].eq(1)

    @property
    def is_seamless(self) -> Term:
        return self["seamless"].ne(0) | self.in_shader

    @property
    def gives_floats(self) -> Term:
        return self["kind"].eq(Kind.FLOAT) | self["as_float"].ne(0)

    @property
    def texel_bytes(self) -> Term:
        return self["channels"] * self["channel_bytes"]

    def address(self, byte: Term, y: Term, z: Term) -> Term:
        row = (z * self.size[1] + y).resize(I64)
        return self.start + row * self.row_bytes.resize(I64) + byte.resize(I64)

    def texel_address(self, place: Sequence[Term]) -> Term:
        x, y, z = place
        return self.address(x * self.texel_bytes, y, z)

    def contains(self, place: Sequence[Term]) -> Term:
        return reduce(and_, (index < size for index, size in zip(place, self.size, strict=True)))

    def texel(self, place: Sequence[Term]) -> list[Term]:
        """Reads four channels. Outside the image they are the border's."""
        inside = self.contains(place)
        size = self["channel_bytes"]
        first = inside.select(self.texel_address(place), self.start)
        channels = []
        for index in range(len(BORDER_FIELDS)):
            exists = self["channels"] > index
            address = first + exists.select(size * index, 0).resize(I64)
            # A channel of any size is read as part of its word, and shifted to the top of that.
            word = (address & ~3).load(I32, _GLOBAL)
            bytes_above = 4 - size - (address.resize(I32) & 3)
            value = inside.select(self._decode(word << bytes_above * 8, 32 - 8 * size), self._border(index))
            if index != _ALPHA:
                value = self._from_srgb(value, inside)
            channels.append(exists.select(value, self.missing(index)))
        return channels

    def _border(self, channel: int) -> Term:
        """A shader's sampler may stand alone, and then has floats for its border even if the image has integers."""
        bits = self[BORDER_FIELDS[channel]]
        if not self.in_shader:
            return bits
        as_integer = to_integer_saturating(bits.bitcast(F32), I32, signed=True)
        return (self.gives_floats | self["border_in_bits"].ne(0)).select(bits, as_integer)

    def missing(self, channel: int) -> Term:
        """What a channel reads as if the format lacks it: zero, apart from a shader's alpha, which is one."""
        if channel == _ALPHA and self.in_shader:
            return self.gives_floats.select(F32.encode(1), 1, I32)
        return self.handle.like(0, I32)

    def write(self, place: Sequence[Term], channels: Sequence[Term]) -> None:
        """The inverse of `texel`. Outside the image it does nothing."""
        builder = self.handle.builder
        size = self["channel_bytes"]
        with builder.when(self.contains(place).value):
            first = self.texel_address(place)
            for index, channel in enumerate(channels):
                bits = self._encode(channel, 32 - 8 * size, is_colour=index != _ALPHA)
                for type in (I8, I16, I32):
                    with builder.when(((self["channels"] > index) & size.eq(type.size)).value):
                        (first + index * type.size).store(bits.resize(type), _GLOBAL)

    def _largest_integer(self, spare_bits: Term) -> Term:
        sign_bits = self["kind"].eq(Kind.SIGNED).resize(I32)
        return spare_bits.like(-1) >> spare_bits + sign_bits

    def _by_format(self, of_float: Term, of_fraction: Term, of_integer: Term) -> Term:
        return self["kind"].eq(Kind.FLOAT).select(of_float, self["as_float"].ne(0).select(of_fraction, of_integer))

    def _encode(self, bits: Term, spare_bits: Term, is_colour: bool) -> Term:
        """Narrows a channel to what is stored, which has `spare_bits` fewer than 32."""
        x = bits.bitcast(F32)
        is_signed = self["kind"].eq(Kind.SIGNED)
        largest = self._largest_integer(spare_bits)
        y = (self["srgb"].ne(0) & is_colour).select(to_srgb(x), x)
        without_nan = y.eq(y).select(y, 0)
        clamped = _clamp(without_nan, is_signed.select(-1, 0, F32), 1)
        fraction = (clamped * to_float(largest)).apply(ops.FROUND).apply(ops.FTOS, type=I32)
        integer = is_signed.select(bits.smax(~largest).smin(largest), bits.umin(largest))
        real = spare_bits.eq(0).select(bits, convert(x, F16).bits().resize(I32))
        return self._by_format(real, fraction, integer)

    def _decode(self, top: Term, spare_bits: Term) -> Term:
        """Widens a stored channel, which sits at the top of a word with `spare_bits` below it."""
        integer = self["kind"].eq(Kind.SIGNED).select(top.sar(spare_bits), top >> spare_bits)
        largest = self._largest_integer(spare_bits)
        fraction = to_float(integer.smax(-largest)).apply(ops.FDIV, to_float(largest)).bits()
        real = spare_bits.eq(0).select(top, convert(integer.resize(I16).bitcast(F16), F32).bits())
        return self._by_format(real, fraction, integer)

    def _from_srgb(self, bits: Term, inside: Term) -> Term:
        return (inside & self["srgb"].ne(0)).choose(lambda: from_srgb(bits.bitcast(F32)).bits(), lambda: bits)

    def clamped(self, index: Term, axis: int) -> Term:
        return index.smax(0).smin(self.size[axis] - 1)

    def addressed(self, index: Term, axis: int) -> Term:
        """Applies an axis's addressing mode. Wrapping and mirroring need normalised coordinates, or else they clamp."""
        size = self.size[axis]
        mode = self[f"addressing_{'xyz'[axis]}"]
        period = 2 * size  # of the mirrored pattern, and so also of the wrapped one
        remainder = index.apply(ops.SREM, period)
        folded = remainder.slt(0).select(remainder + period, remainder)
        in_second_half = mode.eq(Addressing.WRAP).select(folded - size, period - 1 - folded)
        repeated = (folded < size).select(folded, in_second_half)
        clamps = mode.eq(Addressing.CLAMP) | ~self.is_normalized
        return mode.eq(Addressing.BORDER).select(index, clamps.select(self.clamped(index, axis), repeated))


class Lookup(NamedTuple):
    """Where to sample: one to three coordinates, the layer for fewer than three, and an offset in texels."""

    coordinates: Sequence[Term]
    layer: Term
    offsets: Sequence[Term] = ()
    direction: Sequence[Term] = ()  # on a cube; the coordinates and the layer are then those of its face
    reference: Term | None = None  # each texel gives 1 or 0, by whether this passes against its depth


# Cubes


def _face_of(direction: Sequence[Term]) -> Term:
    """The face that a direction points to. In a tie z wins over y, and y over x."""
    x, y, z = map(abs, direction)
    axis = ((x > y) & (x > z)).select(0, (y > z).select(1, 2, I32))
    is_negative = _pick(axis, direction) < 0
    return axis * 2 + is_negative.resize(I32)


def _relative_to_face(face: Term, vector: Sequence[Term]) -> list[Term]:
    """A vector's parts across a face, down it and towards it: s, t and r in Vulkan's "Cube Map Face Selection"."""
    x, y, z = vector
    s = _pick(face, [-z, z, x, x, x, -x])
    t = _pick(face, [-y, -y, z, -z, -y, -y])
    r = _pick(face, [x, -x, y, -y, z, -z])
    return [s, t, r]


def _relative_to_cube(face: Term, s: Term, t: Term, r: Term) -> list[Term]:
    """The inverse of `_relative_to_face`."""
    x = _pick(face, [r, -r, s, s, s, -s])
    y = _pick(face, [-t, -t, r, -r, -t, -t])
    z = _pick(face, [-s, s, t, -t, r, -r])
    return [x, y, z]


def cube_lookup(image: Image, direction: Sequence[Term], cube: Term) -> Lookup:
    """Looks in a direction, in one of an array of cubes or in its last."""
    face = _face_of(direction)
    s, t, r = _relative_to_face(face, direction)
    first_layer = cube.umin(image.size[2] // FACES - 1) * FACES
    return Lookup([(s / r + 1) * 0.5, (t / r + 1) * 0.5], first_layer + face, direction=direction)


def _gradient_on_face(lookup: Lookup, gradient: Sequence[Term]) -> list[Term]:
    """How fast the coordinates on a face change as the direction does, by the quotient rule."""
    face = lookup.layer % FACES
    s, t, r = _relative_to_face(face, lookup.direction)
    ds, dt, dr = _relative_to_face(face, gradient)
    return [(ds - s / r * dr) / r * 0.5, (dt - t / r * dr) / r * 0.5]


def _is_off_face(image: Image, index: Term) -> Term:
    return index >= image.size[0]  # as an unsigned number, -1 is beyond the end too


def _over_edge(image: Image, layer: Term, indices: Sequence[Term]) -> list[Term]:
    """Folds a place that is just outside a face onto the next face. A corner goes over the edge at its side.

    The unit is half a texel and the origin is the cube's centre, so every number is whole, and nothing is rounded.
    """
    column, row = indices
    size = to_float(image.size[0])
    row = _is_off_face(image, column).select(image.clamped(row, 1), row)
    crosses = _is_off_face(image, column) | _is_off_face(image, row)
    s, t = (_clamp(to_float(index) * 2 + 1 - size, -size, size) for index in (column, row))
    face = layer % FACES
    point = _relative_to_cube(face, s, t, crosses.select(size - 1, size))
    next_face = _face_of(point)
    s, t, _ = _relative_to_face(next_face, point)
    return [*(_to_index((part + size - 1) * 0.5) for part in (s, t)), layer - face + next_face]


def _place_on_cube(image: Image, layer: Term, indices: Sequence[Term], linear: Term) -> list[Term]:
    """Only a linear filter reaches beyond a face: to the next one if seamless, and else as the addressing says."""
    nearest = [image.clamped(index, axis) for axis, index in enumerate(indices)] + [layer]
    on_same_face = [image.addressed(index, axis) for axis, index in enumerate(indices)] + [layer]
    on_next_face = _over_edge(image, layer, indices)
    choices = zip(nearest, on_same_face, on_next_face, strict=True)
    return [linear.select(image.is_seamless.select(over, same), near) for near, same, over in choices]


def _is_corner(image: Image, indices: Sequence[Term]) -> Term:
    """Three faces meet at a cube's corner, so the fourth texel there does not exist."""
    column, row = indices
    return image.is_seamless & _is_off_face(image, column) & _is_off_face(image, row)


# Filtering


class Span(NamedTuple):
    """The two texels that a linear filter mixes along one axis."""

    first: Term
    second_weight: Term


def _texels_per_unit(image: Image, lookup: Lookup, axis: int) -> Term:
    size = to_float(image.size[axis])
    return size if lookup.direction else image.is_normalized.select(size, 1)


def footprint(image: Image, lookup: Lookup, linear: Term) -> list[Span]:
    spans = []
    for axis, coordinate in enumerate(lookup.coordinates):
        scaled = coordinate * _texels_per_unit(image, lookup, axis)
        position = linear.select(scaled - 0.5, scaled)
        first = _to_index(_floor(position))
        if lookup.offsets:
            first += lookup.offsets[axis]
        spans.append(Span(first, _weight(position - _floor(position))))
    return spans


def _place(image: Image, lookup: Lookup, indices: Sequence[Term], linear: Term) -> list[Term]:
    if lookup.direction:
        return _place_on_cube(image, lookup.layer, indices, linear)
    place = [image.addressed(index, axis) for axis, index in enumerate(indices)]
    if len(place) == 1:
        place.append(lookup.layer.like(0))
    if len(place) == 2:
        place.append(lookup.layer.umin(image.size[2] - 1))
    return place


def _texel(image: Image, lookup: Lookup, indices: Sequence[Term], linear: Term) -> list[Term]:
    channels = image.texel(_place(image, lookup, indices, linear))
    if lookup.reference is None:
        return channels
    depth = channels[0].bitcast(F32)
    # A depth that is stored as a fraction is compared with a reference in the same range.
    reference = image["as_float"].ne(0).select(_clamp(lookup.reference, 0, 1), lookup.reference)
    outcome = (reference < depth).select(0, reference.eq(depth).select(1, 2, I32))
    passes = image["compare"].bit(outcome)
    return [passes.select(1, 0, F32).bits(), *channels[1:]]


def _share_corner(image: Image, spans: Sequence[Span], indices: Sequence[Term], weight: Term) -> Term:
    """A cube's missing texel counts as the mean of the other three, so each of those takes a third of its weight."""
    corner_weight = weight.like(1)
    for first, second_weight in spans:
        of_second = _is_off_face(image, first + 1).select(second_weight, 0)
        corner_weight *= _is_off_face(image, first).select(1 - second_weight, of_second)
    shared = image.is_seamless.select(weight + corner_weight * (1 / 3), weight)
    return _is_corner(image, indices).select(0, shared)


def _accumulate(sums: Sequence[Term], channels: Sequence[Term], weight: Term, is_alone: Term) -> list[Term]:
    """Adds weighted channels to sums. A texel that `is_alone` is passed on as it is, since it may hold integers."""
    results = []
    for total, channel in zip(sums, channels, strict=True):
        mixed = channel.bitcast(F32).fma(weight, total.bitcast(F32)).bits()
        # A texel with no weight must not spread an infinity or a NaN.
        results.append(is_alone.select(channel, weight.eq(0).select(total, mixed)))
    return results


class Mipmaps(NamedTuple):
    """The one or two levels that a lookup reads, and the filter within them."""

    first: Term
    blends: Term
    second_weight: Term
    linear: Term


def _default_mipmaps(top: Image) -> Mipmaps:
    second_weight = top["default_blend"]
    return Mipmaps(top["default_level"], second_weight > 0, second_weight, top["linear"].ne(0))


def mipmaps_at(top: Image, level: Term, least_level: Term | None) -> Mipmaps:
    level = _clamp(level + top["level_bias"], top["lowest_level"], top["highest_level"])
    if least_level is not None:
        level = level.apply(ops.FMAX, least_level)
    linear = top["linear"].ne(0) ^ (top["other_when_smaller"].ne(0) & (level > 0))
    level = _clamp(level, 0, to_float(top["levels"] - 1))
    blends = top["linear_levels"].ne(0) & (top["levels"] > 1)
    first = _to_index(_floor(blends.select(level, level + 0.5)))
    return Mipmaps(first, blends, _weight(level - _floor(level)), linear)


def sample(top: Image, lookup: Lookup, level: Term | None = None, least_level: Term | None = None) -> list[Term]:
    """Filters four channels at a level of detail. A loop visits the texels, of which there are up to 16."""
    zero = top.handle.like(0, I32)
    mipmaps = _default_mipmaps(top) if level is None else mipmaps_at(top, level, least_level)
    linear = mipmaps.linear
    taps_in_level = linear.select(1 << len(lookup.coordinates), 1, I32)
    taps = taps_in_level << mipmaps.blends.resize(I32)

    def visit(tap: Term, *sums: Term) -> list[Term]:
        """The low bits of `tap` choose the first or the second texel along each axis."""
        in_second_level = tap >= taps_in_level
        image = top.at(mipmaps.first + in_second_level.resize(I32))
        spans = footprint(image, lookup, linear)
        indices = []
        weight = zero.like(1, F32)
        for axis, (first, second_weight) in enumerate(spans):
            is_second = linear & tap.bit(axis)
            indices.append(first + is_second.resize(I32))
            weight *= is_second.select(second_weight, 1 - second_weight)
        if lookup.direction:
            weight = _share_corner(image, spans, indices, weight)
        level_weight = in_second_level.select(mipmaps.second_weight, 1 - mipmaps.second_weight)
        weight = linear.select(weight, 1) * mipmaps.blends.select(level_weight, 1)
        texel = _texel(image, lookup, indices, linear)
        return [tap + 1 < taps, tap + 1, *_accumulate(sums, texel, weight, taps.eq(1))]

    _, *channels = iterate([zero] * 5, visit)
    return channels


def sample_with_gradients(
    top: Image,
    lookup: Lookup,
    gradients: Sequence[Sequence[Term]],
    least_level: Term | None = None,
    sample: Callable[[Image, Lookup, Term, Term | None], list[Term]] = sample,
) -> list[Term]:
    """Chooses the level of detail from how far the coordinates move in one step across and one step down.

    If one step is much the longer, anisotropic filtering averages several samples along it, of a finer level.
    """
    if lookup.direction:
        gradients = [_gradient_on_face(lookup, gradient) for gradient in gradients]

    def squared_length(gradient: Sequence[Term]) -> Term:
        texels = [part * _texels_per_unit(top, lookup, axis) for axis, part in enumerate(gradient)]
        return reduce(add, (part * part for part in texels))

    across, down = map(squared_length, gradients)
    longer = across.apply(ops.FMAX, down)
    shorter = across.apply(ops.FMIN, down).apply(ops.FMAX, _TINY)
    most_samples = to_float(top.gives_floats.select(top["anisotropy"], 1))
    ratio = _clamp((longer / shorter).apply(ops.SQRT), 1, most_samples)
    level = (longer / (ratio * ratio)).apply(ops.LOG2) * 0.5
    count = ratio.apply(ops.FROUND, attr=FloatMode(Rounding.UP, loose=True))
    is_alone = count.eq(1)
    long_step = [(across > down).select(a, b) for a, b in zip(*gradients, strict=True)]

    def visit(done: Term, *sums: Term) -> list[Term]:
        along = (done + 1) / (count + 1) - 0.5
        pairs = zip(lookup.coordinates, long_step, strict=True)
        moved = [is_alone.select(coordinate, coordinate + step * along) for coordinate, step in pairs]
        channels = sample(top, lookup._replace(coordinates=moved), level, least_level)
        return [done + 1 < count, done + 1, *_accumulate(sums, channels, 1 / count, is_alone)]

    _, *channels = iterate([level.like(0), *[level.like(0, I32)] * 4], visit)
    return channels


_GATHER_ORDER = ((0, 1), (1, 1), (1, 0), (0, 0))  # anticlockwise from the lower left


def gather(image: Image, lookup: Lookup, channel: Term) -> list[Term]:
    """Reads one channel of the four texels that linear filtering would mix."""
    linear = channel.eq(channel)
    across, down = footprint(image, lookup, linear)
    places = [[across.first + dx, down.first + dy] for dx, dy in _GATHER_ORDER]
    values = [_pick(channel, _texel(image, lookup, indices, linear)) for indices in places]
    if not lookup.direction or lookup.reference is not None:
        return values
    # At a cube's corner floats get the mean of the three texels. Integers and comparisons keep one of the three.
    corners = [_is_corner(image, indices) & image.gives_floats for indices in places]
    present = [corner.select(0, value.bitcast(F32)) for corner, value in zip(corners, values, strict=True)]
    mean = reduce(add, present) / 3
    return [corner.select(mean.bits(), value) for corner, value in zip(corners, values, strict=True)]
