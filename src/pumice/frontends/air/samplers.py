"""The word in which AIR keeps a `constexpr sampler`."""

from __future__ import annotations

from pumice.ir.types import F16
from pumice.library.sampler import COMPARISONS, Addressing, Header

STATE_NAME = "__air_sampler_state"
_ADDRESSING = (Addressing.BORDER, Addressing.CLAMP, Addressing.WRAP, Addressing.MIRROR, Addressing.BORDER)
_COMPARISONS = (0, 1, 3, 4, 6, 2, 5, 7, 0)  # none, <, <=, >, >=, ==, !=, always, never
_BORDERS = ((0, 0, 0, 0), (0, 0, 0, 1), (1, 1, 1, 1))


def decode(word: int) -> Header:
    def field(start: int, width: int) -> int:
        return word >> start & (1 << width) - 1

    x, y, z = (_ADDRESSING[field(start, 3)] for start in (0, 3, 6))
    red, green, blue, alpha = _BORDERS[field(56, 2)]
    larger, smaller, levels = field(9, 2), field(11, 2), field(13, 2)
    return Header(
        *(0, 0, 0),
        normalized=1 - field(15, 1),
        linear=int(larger > 0),
        other_when_smaller=int(bool(larger) != bool(smaller)),
        linear_levels=int(levels == 2),
        addressing_x=x,
        addressing_y=y,
        addressing_z=z,
        lowest_level=F16.decode(field(24, 16)) if levels else 0,
        highest_level=F16.decode(field(40, 16)) if levels else 0.25,  # enough to tell smaller from larger
        border_r=red,
        border_g=green,
        border_b=blue,
        border_a=alpha,
        compare=_COMPARISONS[field(16, 4)],
    )


def describe(state: Header) -> dict[str, object]:
    """For whoever must make the sampler."""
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
    }
