"""CUDA arrays: images whose rows lie end to end in device memory."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Kind
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, unsupported
from pumice.library import sampler

LAYERED, CUBE = 1, 4
_KINDS = [sampler.Kind.SIGNED, sampler.Kind.UNSIGNED, sampler.Kind.FLOAT]  # as the runtime numbers them
_DRIVER_FORMATS = {
    **{1 + n: (1 << n, sampler.Kind.UNSIGNED) for n in range(3)},
    **{8 + n: (1 << n, sampler.Kind.SIGNED) for n in range(3)},
    **{16 << n: (2 << n, sampler.Kind.FLOAT) for n in range(2)},
}


class Format(NamedTuple):
    channels: int
    channel_bytes: int
    kind: sampler.Kind

    @property
    def size(self) -> int:
        return self.channels * self.channel_bytes

    @classmethod
    def of_driver(cls, format: int, channels: int) -> Format:
        if format not in _DRIVER_FORMATS:
            raise unsupported(f"array format {format:#x}")
        require(channels in (1, 2, 4))
        return cls(channels, *_DRIVER_FORMATS[format])

    @classmethod
    def of_runtime(cls, description: Any) -> Format:
        widths = [bits for bits in (description.x, description.y, description.z, description.w) if bits]
        if description.f >= len(_KINDS):
            raise unsupported(f"channel format kind {description.f}")
        require(len(widths) in (1, 2, 4) and set(widths) <= {description.x} & {8, 16, 32})
        return cls(len(widths), description.x // 8, _KINDS[description.f])


@dataclass(eq=False)
class CudaArray:
    format: Format
    extent: tuple[int, int, int]  # as it was given: 0 for an axis that it lacks
    flags: int
    address: int = 0

    @property
    def size(self) -> tuple[int, int, int]:
        return self.extent[0], max(self.extent[1], 1), max(self.extent[2], 1)

    @property
    def row_bytes(self) -> int:
        return self.extent[0] * self.format.size

    def allocate(self) -> int:
        require(self.extent[0])
        self.address = ALLOCATIONS.allocate(self.row_bytes * self.size[1] * self.size[2], Kind.DEVICE)
        return SESSION.add(self)


class Mipmap(NamedTuple):
    levels: list[int]


def _of_driver(description: Any) -> CudaArray:
    extent = description.Width, description.Height, getattr(description, "Depth", 0)
    return CudaArray(
        Format.of_driver(description.Format, description.NumChannels), extent, getattr(description, "Flags", 0)
    )


def _of_runtime(description: Any, extent: Any, flags: int) -> CudaArray:
    return CudaArray(Format.of_runtime(description), (extent.width, extent.height, extent.depth), flags)


@export("cuArrayCreate_v2", ">p *", abi.CUDA_ARRAY_DESCRIPTOR)
@export("cuArray3DCreate_v2", ">p *", abi.CUDA_ARRAY3D_DESCRIPTOR)
def create(description: Any) -> int:
    return _of_driver(description).allocate()


@export("cudaMallocArray", ">p * z z u", abi.cudaChannelFormatDesc)
def allocate_flat(description: Any, width: int, height: int, flags: int) -> int:
    return allocate(description, abi.cudaExtent(width, height, 0), flags)


@export("cudaMalloc3DArray", ">p * E u", abi.cudaChannelFormatDesc)
def allocate(description: Any, extent: Any, flags: int) -> int:
    return _of_runtime(description, extent, flags).allocate()


@export("cuArrayDestroy cudaFreeArray", "p")
def destroy(handle: int) -> None:
    if handle:
        ALLOCATIONS.remove(SESSION.remove(handle, CudaArray).address, Kind.DEVICE)


def _mipmap(top: CudaArray, count: int) -> int:
    def level(number: int) -> CudaArray:
        width, height, depth = (extent and max(extent >> number, 1) for extent in top.extent)
        return replace(top, extent=(width, height, top.extent[2] if top.flags & (LAYERED | CUBE) else depth))

    return SESSION.add(Mipmap([level(n).allocate() for n in range(max(1, min(count, max(top.extent).bit_length())))]))


@export("cuMipmappedArrayCreate", ">p * u", abi.CUDA_ARRAY3D_DESCRIPTOR)
def create_mipmap(description: Any, levels: int) -> int:
    return _mipmap(_of_driver(description), levels)


@export("cudaMallocMipmappedArray", ">p * E u u", abi.cudaChannelFormatDesc)
def allocate_mipmap(description: Any, extent: Any, levels: int, flags: int) -> int:
    return _mipmap(_of_runtime(description, extent, flags), levels)


@export("cuMipmappedArrayGetLevel cudaGetMipmappedArrayLevel", ">p p u")
def mipmap_level(handle: int, level: int) -> int:
    levels = SESSION.get(handle, Mipmap).levels
    require(level < len(levels))
    return levels[level]


@export("cuMipmappedArrayDestroy cudaFreeMipmappedArray", "p")
def destroy_mipmap(handle: int) -> None:
    for level in SESSION.remove(handle, Mipmap).levels:
        destroy(level)


@export("cudaGetChannelDesc", "* p", abi.cudaChannelFormatDesc)
def channels_of(result: Any, handle: int) -> None:
    format = SESSION.get(handle, CudaArray).format
    result.x, result.y, result.z, result.w = (8 * format.channel_bytes * (n < format.channels) for n in range(4))
    result.f = _KINDS.index(format.kind)


@export("cudaArrayGetInfo", "* * >u p", abi.cudaChannelFormatDesc, abi.cudaExtent)
def array_info(description: Any, extent: Any, handle: int) -> int:
    array = SESSION.get(handle, CudaArray)
    if description is not None:
        channels_of(description, handle)
    if extent is not None:
        extent.width, extent.height, extent.depth = array.extent
    return array.flags


@export("cuArrayGetDescriptor_v2", "* p", abi.CUDA_ARRAY_DESCRIPTOR)
@export("cuArray3DGetDescriptor_v2", "* p", abi.CUDA_ARRAY3D_DESCRIPTOR)
def array_descriptor(result: Any, handle: int) -> None:
    array = SESSION.get(handle, CudaArray)
    result.Width, result.Height, result.Depth = array.extent
    result.NumChannels, result.Flags = array.format.channels, array.flags
    result.Format = next(number for number, format in _DRIVER_FORMATS.items() if format == array.format[1:])


@export("cudaCreateChannelDesc", "* i i i i i", abi.cudaChannelFormatDesc, always=True, raw=True)
def channel_description(result: Any, *fields: int) -> int:
    """It returns a structure, which x86-64 does through a hidden first parameter."""
    result.x, result.y, result.z, result.w, result.f = fields
    return ctypes.addressof(result)
