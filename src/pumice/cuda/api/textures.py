"""Texture and surface objects. A handle is the address of a descriptor in device memory: see `library.sampler`.

The runtime's descriptions are translated to the driver's, and an object keeps those for the program to read back.
"""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api.arrays import CudaArray, Mipmap
from pumice.cuda.api.devices import TEXTURE_ALIGNMENT, TEXTURE_PITCH_ALIGNMENT, limits_of
from pumice.cuda.api.formats import Format
from pumice.cuda.c_data import clear
from pumice.cuda.enums import require_flags, require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported
from pumice.library import sampler
from pumice.library.sampler import Header, Level, level_at

# The runtime has a field for each of these flags of the driver. Its read mode stands for _AS_INTEGER.
_FLAG_FIELDS = {
    abi.CU_TRSF_NORMALIZED_COORDINATES: "normalizedCoords",
    abi.CU_TRSF_SRGB: "sRGB",
    abi.CU_TRSF_SEAMLESS_CUBEMAP: "seamlessCubemap",
    abi.CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION: "disableTrilinearOptimization",  # the sampler takes no such shortcut
}
_AS_INTEGER = abi.CU_TRSF_READ_AS_INTEGER
_COMMON_SAMPLING_FIELDS = (
    "addressMode filterMode borderColor maxAnisotropy mipmapFilterMode mipmapLevelBias minMipmapLevelClamp "
    "maxMipmapLevelClamp"
).split()
# Each kind of linear resource has its member of the union, and the fields there that both interfaces have.
_LINEAR_RESOURCES = {
    abi.CU_RESOURCE_TYPE_LINEAR: ("linear", ["devPtr", "sizeInBytes"]),
    abi.CU_RESOURCE_TYPE_PITCH2D: ("pitch2D", ["devPtr", "width", "height", "pitchInBytes"]),
}


def _copy_fields(to: Any, source: Any, names: list[str]) -> None:
    for name in names:
        setattr(to, name, getattr(source, name))


def _resource_for_driver(given: Any) -> Any:
    resource = abi.CUDA_RESOURCE_DESC(resType=given.resType, flags=getattr(given, "flags", 0))  # CUDA 12 has no flags
    if given.resType in _LINEAR_RESOURCES:
        member, names = _LINEAR_RESOURCES[given.resType]
        memory = getattr(resource.res, member)
        _copy_fields(memory, getattr(given.res, member), names)
        format = Format.from_runtime(getattr(given.res, member).desc)
        memory.format = format.for_driver
        memory.numChannels = format.channels
    else:  # a mipmapped array's handle is in the same place
        resource.res.array.hArray = given.res.array.array
    return resource


def _describe_resource(result: Any, resource: Any) -> None:
    """The inverse of `_resource_for_driver`."""
    clear(result)
    result.resType = resource.resType
    if resource.resType in _LINEAR_RESOURCES:
        member, names = _LINEAR_RESOURCES[resource.resType]
        memory = getattr(resource.res, member)
        _copy_fields(getattr(result.res, member), memory, names)
        Format.from_driver(memory.format, memory.numChannels).describe_for_runtime(getattr(result.res, member).desc)
    else:
        result.res.array.array = resource.res.array.hArray


def _sampling_for_driver(given: Any) -> Any:
    require_member(given.readMode, abi.cudaTextureReadMode)
    sampling = abi.CUDA_TEXTURE_DESC()
    _copy_fields(sampling, given, _COMMON_SAMPLING_FIELDS)
    sampling.flags = sum(flag for flag, name in _FLAG_FIELDS.items() if getattr(given, name))
    if given.readMode == abi.cudaReadModeElementType:
        sampling.flags |= _AS_INTEGER
    return sampling


class _Image(NamedTuple):
    format: Format
    levels: list[Level]
    layers: int = 0
    is_cubemap: bool = False

    @property
    def header(self) -> Header:
        return Header(*self.format, levels=len(self.levels), layers=self.layers)


def _image_of_arrays(handles: list[int]) -> _Image:
    arrays = [SESSION.get(handle, CudaArray) for handle in handles]
    levels = [level_at(array.address, array.size, array.row_bytes) for array in arrays]
    top = arrays[0]
    return _Image(top.format, levels, top.layers, top.is_cubemap)


def _check_linear_memory(address: int) -> None:
    require(address % TEXTURE_ALIGNMENT == 0)
    require(ALLOCATIONS.holding(address).device_pointer(address) == address)


def _image_of_buffer(memory: Any) -> _Image:
    format = Format.from_driver(memory.format, memory.numChannels)
    width = memory.sizeInBytes // format.size
    (most_width,) = limits_of("maxTexture1DLinear")
    require(0 < width <= most_width)
    _check_linear_memory(memory.devPtr)
    return _Image(format, [level_at(memory.devPtr, (width, 1, 1), 0)])


def _image_of_rows(memory: Any) -> _Image:
    format = Format.from_driver(memory.format, memory.numChannels)
    most_width, most_height, most_pitch = limits_of("maxTexture2DLinear")
    require(0 < memory.width <= most_width and 0 < memory.height <= most_height)
    require(memory.width * format.size <= memory.pitchInBytes <= most_pitch)
    require(memory.pitchInBytes % TEXTURE_PITCH_ALIGNMENT == 0)
    _check_linear_memory(memory.devPtr)
    return _Image(format, [level_at(memory.devPtr, (memory.width, memory.height, 1), memory.pitchInBytes)])


def _image(resource: Any) -> _Image:
    require_member(resource.resType, abi.CUresourcetype)
    require(resource.flags == 0)
    if resource.resType == abi.CU_RESOURCE_TYPE_ARRAY:
        return _image_of_arrays([resource.res.array.hArray])
    if resource.resType == abi.CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        return _image_of_arrays(SESSION.get(resource.res.mipmap.hMipmappedArray, Mipmap).levels)
    if resource.resType == abi.CU_RESOURCE_TYPE_LINEAR:
        return _image_of_buffer(resource.res.linear)
    return _image_of_rows(resource.res.pitch2D)


def _texture_header(image: _Image, resource_type: int, sampling: Any) -> Header:
    """The rules are those of cudaCreateTextureObject."""
    flags = sampling.flags
    require_flags(flags, _AS_INTEGER | sum(_FLAG_FIELDS))
    require(image.is_cubemap or not flags & abi.CU_TRSF_SEAMLESS_CUBEMAP)
    if resource_type == abi.CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        require(flags & abi.CU_TRSF_NORMALIZED_COORDINATES)
    is_float = image.format.kind is sampler.Kind.FLOAT
    as_float = not is_float and image.format.channel_bytes < 4 and not flags & _AS_INTEGER
    gives_floats = is_float or as_float
    if flags & abi.CU_TRSF_SRGB and not gives_floats:
        raise unsupported("sRGB conversion of a texture that is read as integers")
    header = image.header._replace(as_float=as_float, srgb=bool(flags & abi.CU_TRSF_SRGB))
    if resource_type == abi.CU_RESOURCE_TYPE_LINEAR:  # a buffer is only fetched from, and gives zeros outside
        return header

    require_member(sampling.filterMode, abi.CUfilter_mode)
    require_member(sampling.mipmapFilterMode, abi.CUfilter_mode)
    for mode in sampling.addressMode:
        require_member(mode, abi.CUaddress_mode)
    linear = sampling.filterMode == abi.CU_TR_FILTER_MODE_LINEAR
    linear_levels = sampling.mipmapFilterMode == abi.CU_TR_FILTER_MODE_LINEAR and len(image.levels) > 1
    require(gives_floats or not (linear or linear_levels), Status.INVALID_FILTER_SETTING)
    if abi.CU_TR_ADDRESS_MODE_BORDER in sampling.addressMode:
        # The program gives an integer texture's border as the bits of floats.
        header = header.with_border_bits((ctypes.c_uint32 * 4).from_buffer_copy(sampling.borderColor))
    header = header.with_addressing(sampling.addressMode)._replace(
        normalized=bool(flags & abi.CU_TRSF_NORMALIZED_COORDINATES),
        seamless=bool(flags & abi.CU_TRSF_SEAMLESS_CUBEMAP),
        linear=linear,
        linear_levels=linear_levels,
        anisotropy=max(1, min(sampling.maxAnisotropy, sampler.MAX_ANISOTROPY)),
    )
    return header.with_level_range(sampling.mipmapLevelBias, sampling.minMipmapLevelClamp, sampling.maxMipmapLevelClamp)


class _Object(NamedTuple):
    descriptor: Allocation
    resource: Any
    sampling: Any  # None for a surface


_OBJECTS: dict[int, _Object] = {}


def _create(header: Header, image: _Image, resource: Any, sampling: Any = None) -> int:
    data = sampler.descriptor(header, image.levels)
    descriptor = ALLOCATIONS.allocate(len(data), Kind.OPAQUE)
    SESSION.device.backend.write(descriptor.address, memoryview(data))
    _OBJECTS[descriptor.address] = _Object(descriptor, abi.CUDA_RESOURCE_DESC.from_buffer_copy(resource), sampling)
    SESSION.current.at_end[descriptor] = lambda: _OBJECTS.pop(descriptor.address)
    return descriptor.address


def _object(handle: int) -> _Object:
    require(handle in _OBJECTS)
    return _OBJECTS[handle]


@export("cuTexObjectCreate", ">p * * p", abi.CUDA_RESOURCE_DESC, abi.CUDA_TEXTURE_DESC)
def create_texture(resource: Any, sampling: Any, view: int) -> int:
    if view:
        raise unsupported("a texture's resource view")
    image = _image(resource)
    header = _texture_header(image, resource.resType, sampling)
    return _create(header, image, resource, abi.CUDA_TEXTURE_DESC.from_buffer_copy(sampling))


@export("cudaCreateTextureObject", ">p * * p", abi.cudaResourceDesc, abi.cudaTextureDesc)
@export("cudaCreateTextureObject@12", ">p * * p", abi.cudaResourceDesc_12, abi.cudaTextureDesc)
def create_runtime_texture(resource: Any, sampling: Any, view: int) -> int:
    return create_texture(_resource_for_driver(resource), _sampling_for_driver(sampling), view)


@export("cuSurfObjectCreate", ">p *", abi.CUDA_RESOURCE_DESC)
def create_surface(resource: Any) -> int:
    require(resource.resType == abi.CU_RESOURCE_TYPE_ARRAY)
    image = _image(resource)
    return _create(image.header, image, resource)


@export("cudaCreateSurfaceObject", ">p *", abi.cudaResourceDesc)
@export("cudaCreateSurfaceObject@12", ">p *", abi.cudaResourceDesc_12)
def create_runtime_surface(resource: Any) -> int:
    return create_surface(_resource_for_driver(resource))


@export("cuTexObjectDestroy cuSurfObjectDestroy cudaDestroyTextureObject cudaDestroySurfaceObject", "p")
def destroy(handle: int) -> None:
    if handle:
        descriptor = _object(handle).descriptor
        del _OBJECTS[handle]
        assert descriptor.context
        del descriptor.context.at_end[descriptor]
        ALLOCATIONS.remove(descriptor)


@export("cuTexObjectGetResourceDesc cuSurfObjectGetResourceDesc", "* p", abi.CUDA_RESOURCE_DESC)
def resource_of(result: Any, handle: int) -> None:
    ctypes.pointer(result)[0] = _object(handle).resource


@export("cudaGetTextureObjectResourceDesc cudaGetSurfaceObjectResourceDesc", "* p", abi.cudaResourceDesc)
@export("cudaGetTextureObjectResourceDesc@12 cudaGetSurfaceObjectResourceDesc@12", "* p", abi.cudaResourceDesc_12)
def runtime_resource_of(result: Any, handle: int) -> None:
    _describe_resource(result, _object(handle).resource)


def _sampling_of(handle: int) -> Any:
    sampling = _object(handle).sampling
    require(sampling is not None)
    return sampling


@export("cuTexObjectGetTextureDesc", "* p", abi.CUDA_TEXTURE_DESC)
def sampling_of(result: Any, handle: int) -> None:
    ctypes.pointer(result)[0] = _sampling_of(handle)


@export("cudaGetTextureObjectTextureDesc", "* p", abi.cudaTextureDesc)
def runtime_sampling_of(result: Any, handle: int) -> None:
    sampling = _sampling_of(handle)
    _copy_fields(result, sampling, _COMMON_SAMPLING_FIELDS)
    for flag, name in _FLAG_FIELDS.items():
        setattr(result, name, bool(sampling.flags & flag))
    result.readMode = abi.cudaReadModeElementType if sampling.flags & _AS_INTEGER else abi.cudaReadModeNormalizedFloat
