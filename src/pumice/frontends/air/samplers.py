"""The bits in which AIR keeps a `constexpr sampler`: one word of 64 bits, or two in newer versions."""

from __future__ import annotations

from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.ir.types import F16
from pumice.library.sampler import COMPARISONS, Addressing, Header

STATE_NAME = "__air_sampler_state"


class _Field(NamedTuple):
    start: int
    width: int

    def of(self, bits: int) -> int:
        return (bits >> self.start) & ((1 << self.width) - 1)


_ADDRESS_MODES = (_Field(0, 3), _Field(3, 3), _Field(6, 3))
_MAG_FILTER = _Field(9, 2)
_MIN_FILTER = _Field(11, 2)
_MIP_FILTER = _Field(13, 2)
_PIXEL_COORDINATES = _Field(15, 1)
_COMPARE = _Field(16, 4)
_ANISOTROPY_LESS_ONE = _Field(20, 4)
_LOWEST_LEVEL = _Field(24, 16)
_HIGHEST_LEVEL = _Field(40, 16)
_BORDER = _Field(56, 2)
_REDUCTION = _Field(58, 2)
_LEVEL_BIAS = _Field(64, 16)

_NEAREST, _LINEAR = range(2)  # The third filter is bicubic.
_NO_MIPMAPS, _NEAREST_MIPMAP, _LINEAR_MIPMAPS = range(3)
_WEIGHTED_AVERAGE = 0  # The other reductions take the minimum or the maximum.
_ADDRESSING = (Addressing.BORDER, Addressing.CLAMP, Addressing.WRAP, Addressing.MIRROR, Addressing.BORDER)
_COMPARISONS = (0, 1, 3, 4, 6, 2, 5, 7, 0)  # These are none, <, <=, >, >=, ==, !=, always and never.
_BORDERS = ((0, 0, 0, 0), (0, 0, 0, 1), (1, 1, 1, 1))
# Without mipmaps, a level clamped to this still rounds to 0, and still tells a shrunk image from a magnified one.
_HIGHEST_WITHOUT_MIPMAPS = 0.25


def decode(bits: int) -> Header:
    if max(_MAG_FILTER.of(bits), _MIN_FILTER.of(bits)) > _LINEAR:
        raise UnsupportedError("a sampler with a bicubic filter is not supported")
    if _REDUCTION.of(bits) != _WEIGHTED_AVERAGE:
        raise UnsupportedError("a sampler with a minimum or maximum reduction is not supported")
    if F16.decode(_LEVEL_BIAS.of(bits)) != 0:
        raise UnsupportedError("a constexpr sampler with a bias is not supported")
    x, y, z = (_ADDRESSING[field.of(bits)] for field in _ADDRESS_MODES)
    red, green, blue, alpha = _BORDERS[_BORDER.of(bits)]
    has_mipmaps = _MIP_FILTER.of(bits) != _NO_MIPMAPS
    return Header(
        channels=0,
        channel_bytes=0,
        kind=0,
        normalized=int(not _PIXEL_COORDINATES.of(bits)),
        linear=int(_MAG_FILTER.of(bits) == _LINEAR),
        other_when_smaller=int(_MAG_FILTER.of(bits) != _MIN_FILTER.of(bits)),
        linear_levels=int(_MIP_FILTER.of(bits) == _LINEAR_MIPMAPS),
        addressing_x=x,
        addressing_y=y,
        addressing_z=z,
        lowest_level=F16.decode(_LOWEST_LEVEL.of(bits)) if has_mipmaps else 0,
        highest_level=F16.decode(_HIGHEST_LEVEL.of(bits)) if has_mipmaps else _HIGHEST_WITHOUT_MIPMAPS,
        border_r=red,
        border_g=green,
        border_b=blue,
        border_a=alpha,
        compare=_COMPARISONS[_COMPARE.of(bits)],
    )


def describe(bits: int) -> dict[str, object]:
    """Returns the state for the reflection, since in graphics the application must make the sampler."""
    state = decode(bits)
    filters = ("point", "linear")
    return {
        "filter": filters[state.linear],
        "min_filter": filters[state.linear ^ state.other_when_smaller],
        "mipmap_filter": filters[state.linear_levels],
        "addressing": [Addressing(getattr(state, f"addressing_{axis}")).name.lower() for axis in "xyz"],
        "normalized_coordinates": bool(state.normalized),
        "levels": [state.lowest_level, state.highest_level],
        "border": [getattr(state, f"border_{channel}") for channel in "rgba"],
        "compare": COMPARISONS[state.compare],
        "max_anisotropy": _ANISOTROPY_LESS_ONE.of(bits) + 1,
    }
