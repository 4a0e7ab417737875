"""Lookups by a GPU's own samplers, wherever the runtime has given them the texels. The rest go to `sampler`.

The device has an image of each *plane* of a level: a layer, a cube's face or a slice of a volume. A level's planes have
consecutive slots. So the hardware filters within a plane, and the code here blends slices and levels.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_, or_

from pumice.ir import ops
from pumice.ir.terms import Term, terms
from pumice.ir.types import BOOL, F32, I32, vector
from pumice.library import sampler
from pumice.library.sampler import BORDER_FIELDS, Addressing, Image, Lookup, Span, to_float

Channels = list[Term]
_CHANNELS = 4
_DEPTH = 2  # the index of that axis


def sample(top: Image, lookup: Lookup, level: Term, least_level: Term | None) -> Channels:
    """Does what `sampler.sample` does, for an image of floats and a lookup with no comparison."""
    mipmaps = sampler.mipmaps_at(top, level, least_level)
    second_weight = mipmaps.blends.select(mipmaps.second_weight, 0)
    finer = top.at(mipmaps.first)
    coarser = top.at(mipmaps.first + (second_weight > 0).resize(I32))

    def natively() -> Channels:
        channels = _blend(
            _filter_level(finer, lookup, mipmaps.linear),
            lambda: _filter_level(coarser, lookup, mipmaps.linear),
            second_weight,
        )
        return [channel.bits() for channel in channels]

    is_native = _has_sampler(top, lookup) & _has_texels(finer, lookup) & _has_texels(coarser, lookup)
    return _choose(is_native, natively, lambda: sampler.sample(top, lookup, level, least_level))


def _choose(condition: Term, if_true: Callable[[], Channels], if_false: Callable[[], Channels]) -> Channels:
    builder = condition.builder
    values = builder.if_(condition.value, lambda: [x.value for x in if_true()], lambda: [x.value for x in if_false()])
    return terms(builder, values)


def _has_sampler(image: Image, lookup: Lookup) -> Term:
    """The device's samplers have only a border of zeros, and none beyond the ends of a volume."""
    if lookup.direction:
        return image.handle.like(True, BOOL)
    axes = "xyz"[: len(lookup.coordinates)]
    has_border = [image[f"addressing_{axis}"].eq(Addressing.BORDER) for axis in axes]
    is_border_zero = reduce(or_, (image[field] for field in BORDER_FIELDS)).eq(0)
    suits_planes = is_border_zero | ~reduce(or_, has_border)
    return suits_planes & ~has_border[_DEPTH] if len(axes) > _DEPTH else suits_planes


def _has_texels(image: Image, lookup: Lookup) -> Term:
    """Within half a texel of a face's edge, a filter needs the next face too."""
    has_slot = image.slot.ne(0)
    if not lookup.direction:
        return has_slot
    size = to_float(image.size[0])
    return reduce(and_, (abs(x - 0.5) * size <= (size - 1) * 0.5 for x in lookup.coordinates), has_slot)


def _blend(first: Channels, read_second: Callable[[], Channels], second_weight: Term) -> Channels:
    """What has no weight is not read, so it cannot spread an infinity or a NaN."""

    def both() -> Channels:
        return [b.fma(second_weight, a * (1 - second_weight)) for a, b in zip(first, read_second(), strict=True)]

    return _choose(second_weight > 0, both, lambda: first)


def _filter_level(image: Image, lookup: Lookup, linear: Term) -> Channels:
    spans = sampler.footprint(image, lookup, linear)
    point = _point_in_plane(image, lookup, spans, linear)
    state = _state(image, lookup, linear)

    def filter_plane(plane: Term) -> Channels:
        texel = (image.slot + plane).apply(ops.SAMPLE_NATIVELY, state, *point, type=vector(F32, _CHANNELS))
        return texel.parts(_CHANNELS)

    if len(spans) <= _DEPTH:
        return filter_plane(lookup.layer.umin(image.size[_DEPTH] - 1))
    first, second_weight = spans[_DEPTH]
    return _blend(
        filter_plane(image.addressed(first, _DEPTH)),
        lambda: filter_plane(image.addressed(first + 1, _DEPTH)),
        linear.select(second_weight, 0),
    )


def _point_in_plane(image: Image, lookup: Lookup, spans: Sequence[Span], linear: Term) -> list[Term]:
    """Returns two normalised coordinates. They come from the spans if the lookup has offsets, or counts texels."""

    def of_spans() -> list[Term]:
        return [
            (to_float(first) + linear.select(second_weight, 0) + 0.5) / to_float(size)
            for (first, second_weight), size in zip(spans[:_DEPTH], image.size, strict=False)
        ]

    as_given = list(lookup.coordinates[:_DEPTH])
    if lookup.direction:
        return as_given
    point = of_spans() if lookup.offsets else _choose(image.is_normalized, lambda: as_given, of_spans)
    # An image of one dimension is the first row of its plane.
    return point if len(point) == _DEPTH else [*point, 0.5 / to_float(image.size[1])]


def _state(image: Image, lookup: Lookup, linear: Term) -> Term:
    """Returns the number of the device's sampler. Its digits are the filter, and the addressing down and across."""
    state = linear.resize(I32)
    for axis in "yx":
        mode = image[f"addressing_{axis}"]
        if lookup.direction or axis not in "xyz"[: len(lookup.coordinates)]:
            mode = mode.like(Addressing.CLAMP)
        # Only normalised coordinates wrap or mirror.
        mode = (image.is_normalized | mode.eq(Addressing.BORDER)).select(mode, Addressing.CLAMP)
        state = state * len(Addressing) + mode
    return state
