"""Texture and surface objects."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pumice.errors import Error
from pumice.library.sampler import Addressing, Header, Kind, Level
from pumice.runtime.array import Array

if TYPE_CHECKING:
    from pumice.runtime.device import Device

Filter = Literal["point", "linear"]
_KINDS = {"u": Kind.UNSIGNED, "i": Kind.SIGNED, "f": Kind.FLOAT}


def level_at(address: int, size: Sequence[int], row_bytes: int) -> Level:
    width, height, depth = (max(extent, 1) for extent in size)
    return Level(address & 0xFFFFFFFF, address >> 32, width, height, depth, row_bytes)


def descriptor(header: Header, levels: Sequence[Level]) -> bytes:
    codes = ["f" if isinstance(Header._field_defaults.get(field), float) else "I" for field in Header._fields]
    return struct.pack(f"<{''.join(codes)}", *header) + b"".join(struct.pack("<6I", *level) for level in levels)


class Texture(Array):
    """Pass it where a kernel takes a `cudaTextureObject_t` or a `cudaSurfaceObject_t`.

    `image` is an array, or a list of them from the largest mipmap level down. Its axes are depth or layers,
    height and width, with the leading ones optional, and then the channels if there are several. A cube has
    six layers. The texture reads the arrays in place.
    """

    def __init__(
        self,
        image: Array | Sequence[Array],
        *,
        channels: Literal[1, 2, 4] = 1,
        filter: Filter = "point",
        addressing: str | Sequence[str] = "clamp",
        normalized_coordinates: bool = False,
        as_float: bool = False,
        border: Sequence[float] = (0, 0, 0, 0),
        mipmap_filter: Filter = "point",
        srgb: bool = False,
    ) -> None:
        self.levels = [image] if isinstance(image, Array) else list(image)
        device: Device = self.levels[0].device
        dtype = self.levels[0].dtype
        _check(self.levels, channels, "linear" in (filter, mipmap_filter), as_float)
        modes = [addressing] * 3 if isinstance(addressing, str) else [*addressing, "clamp", "clamp"][:3]
        if unknown := {m for m in modes if m.upper() not in Addressing.__members__} | {filter, mipmap_filter} - {
            "point",
            "linear",
        }:
            raise Error(f"there is no filter or addressing mode {unknown.pop()!r}")
        sizes = [[*level.shape[: -1 if channels > 1 else None][::-1], 1, 1][:3] for level in self.levels]
        fields: list[Any] = [as_float, srgb, normalized_coordinates, filter == "linear", mipmap_filter == "linear"]
        fields += [
            *(Addressing[mode.upper()] for mode in modes),
            len(sizes),
            sizes[0][2],
            0,
            0,
            len(sizes) - 1,
            *border,
        ]
        data = descriptor(
            Header(channels, dtype.itemsize, _KINDS[dtype.kind], *fields),
            [
                level_at(a.address, size, size[0] * channels * dtype.itemsize)
                for a, size in zip(self.levels, sizes, strict=True)
            ],
        )
        super().__init__(device, (len(data),), np.dtype(np.uint8))
        device.write(self.address, memoryview(data))


def _check(levels: list[Array], channels: int, filtered: bool, as_float: bool) -> None:
    dtype = levels[0].dtype
    if dtype.kind not in _KINDS or dtype.itemsize > 4 or any(level.dtype != dtype for level in levels):
        raise Error(f"a texture holds integers or floats of up to 32 bits, the same at every level, not {dtype}")
    for level in levels:
        axes = len(level.shape) - (channels > 1)
        if channels not in (1, 2, 4) or not 1 <= axes <= 3 or (channels > 1 and level.shape[-1] != channels):
            raise Error(f"{level} is not an image of one to three dimensions with {channels} channels")
    if as_float and dtype.itemsize == 4 and dtype.kind != "f":
        raise Error("as_float needs integers of 8 or 16 bits")
    if filtered and dtype.kind != "f" and not as_float:
        raise Error("linear filtering of integers needs as_float=True")
