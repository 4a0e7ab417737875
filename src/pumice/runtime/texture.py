"""Textures, storage images and samplers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pumice.errors import Error
from pumice.float_mode import in_default_float_mode
from pumice.library.sampler import AS_USUAL, COMPARISONS, Addressing, Header, Kind, Level, descriptor
from pumice.runtime.array import Array

if TYPE_CHECKING:
    from pumice.runtime.device import Device

Filter = Literal["point", "linear"]
KINDS = {"u": Kind.UNSIGNED, "i": Kind.SIGNED, "f": Kind.FLOAT}
_ALL_LEVELS = 1000


def level_at(address: int, size: Sequence[int], row_bytes: int) -> Level:
    width, height, depth = (max(extent, 1) for extent in size)
    return Level(address & 0xFFFFFFFF, address >> 32, width, height, depth, row_bytes)


def _sampling(
    filter: Filter = "point",
    addressing: str | Sequence[str] = "clamp",
    normalized_coordinates: bool | None = None,
    border: Sequence[float] = (0, 0, 0, 0),
    mipmap_filter: Filter = "point",
    compare: str = "never",
) -> Header:
    modes = [addressing] * 3 if isinstance(addressing, str) else [*addressing, "clamp", "clamp"][:3]
    unknown = {mode for mode in modes if mode.upper() not in Addressing.__members__}
    if unknown := unknown | {filter, mipmap_filter} - {"point", "linear"} | {compare} - {*COMPARISONS}:
        raise Error(f"there is no filter, addressing mode or comparison {unknown.pop()!r}")
    fields: dict[str, Any] = {
        f"addressing_{axis}": Addressing[mode.upper()] for axis, mode in zip("xyz", modes, strict=True)
    }
    fields |= {f"border_{channel}": value for channel, value in zip("rgba", border, strict=True)}
    fields |= {"linear": filter == "linear", "linear_levels": mipmap_filter == "linear", "highest_level": _ALL_LEVELS}
    normalized = AS_USUAL if normalized_coordinates is None else normalized_coordinates
    return Header(0, 0, 0, normalized=normalized, compare=COMPARISONS.index(compare), **fields)


class Sampler(Array):
    """Pass it where a shader takes a sampler apart from its texture.

    - `filter` and `mipmap_filter` are "point" or "linear".
    - `addressing` is "clamp", "wrap", "mirror" or "border", for all axes or for each. `border` is four numbers.
    - `normalized_coordinates` run from 0 to 1. By default they do in shaders, and count texels in CUDA.
    - `compare` is for shadow samplers: "less", "less_equal", "greater", "always" and so on.
    """

    def __init__(self, device: Device, **sampling: Any) -> None:
        self.describe(device, _sampling(**sampling), [])

    def __reduce__(self) -> tuple[object, ...]:
        raise Error(f"a {type(self).__name__} holds addresses, so it cannot be pickled: pickle its arrays")

    @in_default_float_mode
    def describe(self, device: Device, header: Header, levels: list[Level]) -> None:
        self.header, data = header, descriptor(header, levels)
        Array.__init__(self, device, (len(data),), np.dtype(np.uint8))
        device.write(self.address, memoryview(data))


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
        header, dtype = _sampling(**sampling), self.levels[0].dtype
        _check(self.levels, channels, bool(header.linear or header.linear_levels), as_float)
        sizes = [[*level.shape[: -1 if channels > 1 else None][::-1], 1, 1][:3] for level in self.levels]
        header = header._replace(channels=channels, channel_bytes=dtype.itemsize, kind=KINDS[dtype.kind])
        header = header._replace(as_float=as_float, srgb=srgb, levels=len(sizes), layers=sizes[0][2])
        pairs = zip(self.levels, sizes, strict=True)
        levels = [level_at(array.address, size, size[0] * channels * dtype.itemsize) for array, size in pairs]
        self.describe(self.levels[0].device, header, levels)


def _check(levels: list[Array], channels: int, filtered: bool, as_float: bool) -> None:
    dtype = levels[0].dtype
    if dtype.kind not in KINDS or dtype.itemsize > 4 or any(level.dtype != dtype for level in levels):
        raise Error(f"a texture holds integers or floats of up to 32 bits, the same at every level, not {dtype}")
    for level in levels:
        axes = len(level.shape) - (channels > 1)
        if channels not in (1, 2, 4) or not 1 <= axes <= 3 or (channels > 1 and level.shape[-1] != channels):
            raise Error(f"{level} is not an image of one to three dimensions with {channels} channels")
    if as_float and dtype.itemsize == 4 and dtype.kind != "f":
        raise Error("as_float needs integers of 8 or 16 bits")
    if filtered and dtype.kind != "f" and not as_float:
        raise Error("linear filtering of integers needs as_float=True")
