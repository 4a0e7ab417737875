"""Texture and surface objects. A handle is the address of a descriptor in device memory."""

from __future__ import annotations

from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Kind
from pumice.cuda.api.arrays import CUBE, LAYERED, CudaArray, Format, Mipmap
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, unsupported
from pumice.library import sampler
from pumice.library.sampler import Header, Level
from pumice.runtime.texture import level_at

_ARRAY, _MIPMAP, _LINEAR = range(3)
_AS_INTEGER, _NORMALIZED, _SRGB = 1, 2, 16


def _image(resource: Any) -> tuple[Header, list[Level]]:
    """The driver's and the runtime's descriptions differ in a few names."""
    if resource.resType in (_ARRAY, _MIPMAP):
        handle = getattr(resource.res.array, resource.res.array._fields_[0][0])
        handles = SESSION.get(handle, Mipmap).levels if resource.resType == _MIPMAP else [handle]
        top, *_ = arrays = [SESSION.get(level, CudaArray) for level in handles]
        layers = top.size[2] // (6 if top.flags & CUBE else 1) if top.flags & LAYERED else 0
        return Header(*top.format, levels=len(arrays), layers=layers), [
            level_at(a.address, a.size, a.row_bytes) for a in arrays
        ]
    memory = resource.res.linear if resource.resType == _LINEAR else resource.res.pitch2D
    format = (
        Format.of_runtime(memory.desc)
        if hasattr(memory, "desc")
        else Format.of_driver(memory.format, memory.numChannels)
    )
    if resource.resType == _LINEAR:
        return Header(*format), [level_at(memory.devPtr, (memory.sizeInBytes // format.size, 1, 1), 0)]
    return Header(*format), [level_at(memory.devPtr, (memory.width, memory.height, 1), memory.pitchInBytes)]


def _upload(header: Header, levels: list[Level]) -> int:
    data = sampler.descriptor(header, levels)
    address = ALLOCATIONS.allocate(len(data), Kind.DEVICE)
    SESSION.device.write(address, memoryview(data))
    return address


@export("cuTexObjectCreate", ">p * * p", abi.CUDA_RESOURCE_DESC, abi.CUDA_TEXTURE_DESC)
@export("cudaCreateTextureObject", ">p * * p", abi.cudaResourceDesc, abi.cudaTextureDesc)
def create_texture(resource: Any, settings: Any, view: int = 0) -> int:
    if view:
        raise unsupported("a texture's resource view")
    header, levels = _image(resource)
    if hasattr(settings, "flags"):
        flags = settings.flags
    else:
        flags = (
            _AS_INTEGER * (not settings.readMode)
            + _NORMALIZED * bool(settings.normalizedCoords)
            + _SRGB * bool(settings.sRGB)
        )
    as_float = not flags & _AS_INTEGER and header.kind != sampler.Kind.FLOAT and header.channel_bytes < 4
    require(as_float or header.kind == sampler.Kind.FLOAT or not settings.filterMode)
    header = header._replace(
        as_float=as_float,
        srgb=bool(flags & _SRGB),
        normalized=bool(flags & _NORMALIZED),
        linear=settings.filterMode,
        linear_levels=settings.mipmapFilterMode,
        level_bias=settings.mipmapLevelBias,
        lowest_level=settings.minMipmapLevelClamp,
        highest_level=settings.maxMipmapLevelClamp,
        **{f"addressing_{axis}": mode for axis, mode in zip("xyz", settings.addressMode, strict=True)},
        **{f"border_{letter}": value for letter, value in zip("rgba", settings.borderColor, strict=True)},
    )
    return _upload(header, levels)


@export("cuSurfObjectCreate", ">p *", abi.CUDA_RESOURCE_DESC)
@export("cudaCreateSurfaceObject", ">p *", abi.cudaResourceDesc)
def create_surface(resource: Any) -> int:
    require(resource.resType == _ARRAY)
    return _upload(*_image(resource))


@export("cuTexObjectDestroy cuSurfObjectDestroy cudaDestroyTextureObject cudaDestroySurfaceObject", "p")
def destroy(handle: int) -> None:
    if handle:
        ALLOCATIONS.remove(handle, Kind.DEVICE)
