"""Textures, storage images and samplers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pumice.errors import Error
from pumice.float_mode import in_default_float_mode
from pumice.library.sampler import (
    AS_USUAL,
    COMPARISONS,
    MAX_ANISOTROPY,
    Addressing,
    Header,
    Kind,
    Level,
    descriptor,
    level_at,
)
from pumice.runtime.array import Array

if TYPE_CHECKING:
    from pumice.runtime.device import Device

Filter = Literal["point", "linear"]
KINDS = {"u": Kind.UNSIGNED, "i": Kind.SIGNED, "f": Kind.FLOAT}  # by NumPy's letter for a type
_FILTERS = ("point", "linear")
_ADDRESSING = {mode.name.lower(): mode for mode in Addressing}
_ALL_LEVELS = 1000  # more mipmap levels than any image has
# The sampler computes a row's number, and a place in a row, in signed 32-bit integers.
_MOST_ROWS = _MOST_ROW_BYTES = (1 << 31) - 1
_AXES = 3


def _require_choice(given: object, choices: Iterable[str]) -> None:
    if given not in list(choices):
        raise Error(f"there is no filter, addressing mode or comparison {given!r}")


def _sampling(
    filter: Filter = "point",
    addressing: str | Sequence[str] = "clamp",
    normalized_coordinates: bool | None = None,
    border: Sequence[float] = (0, 0, 0, 0),
    mipmap_filter: Filter = "point",
    compare: str = "never",
    seamless: bool = False,
    anisotropy: int = 1,
) -> Header:
    """Checks a sampler's options, and makes a header of them that as yet describes no texels."""
    modes = [addressing] * _AXES if isinstance(addressing, str) else list(addressing)
    modes += ["clamp"] * (_AXES - len(modes))
    for mode in modes:
        _require_choice(mode.lower(), _ADDRESSING)
    _require_choice(filter, _FILTERS)
    _require_choice(mipmap_filter, _FILTERS)
    _require_choice(compare, COMPARISONS)
    if len(modes) > _AXES or len(border) != 4:
        raise Error("a sampler has up to three addressing modes, and a border of four numbers")
    if anisotropy not in range(1, MAX_ANISOTROPY + 1):
        raise Error(f"anisotropy is {anisotropy!r}, and must be an integer from 1 to {MAX_ANISOTROPY}")
    header = Header(
        channels=0,
        channel_bytes=0,
        kind=0,
        normalized=AS_USUAL if normalized_coordinates is None else normalized_coordinates,
        linear=filter == "linear",
        linear_levels=mipmap_filter == "linear",
        highest_level=_ALL_LEVELS,
        compare=COMPARISONS.index(compare),
        seamless=bool(seamless),
        anisotropy=int(anisotropy),
    )
    return header.with_addressing(_ADDRESSING[mode.lower()] for mode in modes).with_border(border)


class Sampler(Array):
    """Pass it where a shader takes a sampler apart from its texture.

    - `filter` and `mipmap_filter` are "point" or "linear".
    - `addressing` is "clamp", "wrap", "mirror" or "border", for all axes or for each. `border` is four numbers.
    - `normalized_coordinates` run from 0 to 1. By default they do in shaders, and count texels in CUDA.
    - `compare` is for shadow samplers: "less", "less_equal", "greater", "always" and so on.
    - `seamless` lets CUDA's linear filter cross the edges of a cube's faces. A shader's always does.
    - `anisotropy`, from 1 to 16, is the most samples that a lookup with gradients takes.
    """

    def __init__(self, device: Device, **sampling: Any) -> None:
        self.describe(device, _sampling(**sampling), [])

    def __reduce__(self) -> tuple[object, ...]:
        raise Error(f"a {type(self).__name__} holds addresses, so it cannot be pickled: pickle its arrays")

    @in_default_float_mode
    def describe(self, device: Device, header: Header, levels: list[Level]) -> None:
        """The array's own memory holds the descriptor."""
        self.header = header
        data = descriptor(header, levels)
        Array.__init__(self, device, (len(data),), np.dtype(np.uint8))
        device.backend.write(self.address, memoryview(data))


class Texture(Sampler):
    """Pass it where a kernel takes a texture, a surface or an image. It also takes the options of a `Sampler`.

    `image` is an array, or a list of them from the largest mipmap level down. Its axes are depth or layers,
    height and width, with the leading ones optional, and then the channels if there are several. A cube has
    six layers. The texture reads and writes the arrays in place. `as_float` reads integers as fractions.
    """

    def __init__(
        self,
        image: Array | Sequence[Array],
        *,
        channels: Literal[1, 2, 4] = 1,
        as_float: bool = False,
        srgb: bool = False,
        **sampling: Any,
    ) -> None:
        self.levels = [image] if isinstance(image, Array) else list(image)
        if not self.levels:
            raise Error("a texture needs at least one level")
        header = _sampling(**sampling)
        _check(self.levels, channels, bool(header.linear or header.linear_levels), as_float, srgb)
        dtype = self.levels[0].dtype
        levels = [_level(array, channels) for array in self.levels]
        header = header._replace(
            channels=channels,
            channel_bytes=dtype.itemsize,
            kind=KINDS[dtype.kind],
            as_float=as_float,
            srgb=srgb,
            levels=len(levels),
            layers=levels[0].depth,
        )
        if dtype.kind != "f" and not as_float and "border" in sampling:  # a float could not hold every integer
            header = header.with_border_bits(int(channel) % (1 << 32) for channel in sampling["border"])
        device = self.levels[0].device
        levels = [level._replace(slot=device.backend.add_image(header, level, self)) for level in levels]
        self.describe(device, header, levels)


def _level(array: Array, channels: int) -> Level:
    extents = list(array.shape[:-1] if channels > 1 else array.shape)
    depth, height, width = [1] * (_AXES - len(extents)) + extents
    return level_at(array.address, (width, height, depth), width * channels * array.dtype.itemsize)


def _check(levels: list[Array], channels: int, filtered: bool, as_float: bool, srgb: bool) -> None:
    dtype = levels[0].dtype
    if dtype.kind not in KINDS or dtype.itemsize > 4 or any(level.dtype != dtype for level in levels):
        raise Error(f"a texture holds integers or floats of up to 32 bits, the same at every level, not {dtype}")
    for level in levels:
        axes = len(level.shape) - 1 if channels > 1 else len(level.shape)
        if channels not in (1, 2, 4) or not 1 <= axes <= _AXES or (channels > 1 and level.shape[-1] != channels):
            raise Error(f"{level} is not an image of one to three dimensions with {channels} channels")
        extents = level.shape[:axes]
        if prod(extents[:-1]) > _MOST_ROWS or extents[-1] * channels * dtype.itemsize > _MOST_ROW_BYTES:
            raise Error(f"{level} is too large for a texture, which has under 2**31 rows of under 2 GB each")
    if as_float and dtype.itemsize == 4 and dtype.kind != "f":
        raise Error("as_float needs integers of 8 or 16 bits")
    if filtered and dtype.kind != "f" and not as_float:
        raise Error("linear filtering of integers needs as_float=True")
    if srgb and dtype.kind != "f" and not as_float:
        raise Error("sRGB conversion of integers needs as_float=True")
