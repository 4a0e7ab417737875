"""CUDA arrays: images whose rows lie end to end in device memory."""

from __future__ import annotations

from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Kind
from pumice.cuda.api.devices import limits_of
from pumice.cuda.api.formats import Format
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import require
from pumice.cuda.work import refuse_unsafe_call
from pumice.library.sampler import FACES

_LAYERED = abi.CUDA_ARRAY3D_LAYERED
_CUBEMAP = abi.CUDA_ARRAY3D_CUBEMAP
_SURFACE = abi.CUDA_ARRAY3D_SURFACE_LDST
_GATHER = abi.CUDA_ARRAY3D_TEXTURE_GATHER
_SERVED_FLAGS = _LAYERED | _CUBEMAP | _SURFACE | _GATHER | abi.CUDA_ARRAY3D_COLOR_ATTACHMENT
_REFUSED_FLAGS = {
    abi.CUDA_ARRAY3D_DEPTH_TEXTURE: "CUDA_ARRAY3D_DEPTH_TEXTURE",
    abi.CUDA_ARRAY3D_SPARSE: "cudaArraySparse",
    abi.CUDA_ARRAY3D_DEFERRED_MAPPING: "cudaArrayDeferredMapping",
    abi.CUDA_ARRAY3D_VIDEO_ENCODE_DECODE: "CUDA_ARRAY3D_VIDEO_ENCODE_DECODE",
}


class Shape(NamedTuple):
    """An extent is 0 along an axis that the array lacks. Layers and the faces of cubes count as depth."""

    width: int
    height: int
    depth: int
    flags: int

    def level(self, number: int) -> Shape:
        def halved(extent: int) -> int:
            return max(extent >> number, 1) if extent else 0

        depth = self.depth if self.flags & (_LAYERED | _CUBEMAP) else halved(self.depth)
        return Shape(halved(self.width), halved(self.height), depth, self.flags)


def _classify(shape: Shape) -> tuple[str, tuple[int, ...]]:
    """Names the kind of array as cudaDeviceProp does, and gives the extents that its limits there apply to."""
    width, height, depth, flags = shape
    if flags & _CUBEMAP:
        require(width == height and depth % FACES == 0)
        if flags & _LAYERED:
            return "CubemapLayered", (width, depth)
        require(depth == FACES)
        return "Cubemap", (width,)
    if flags & _LAYERED:
        return ("2DLayered", (width, height, depth)) if height else ("1DLayered", (width, depth))
    if depth:
        return "3D", (width, height, depth)
    return ("2D", (width, height)) if height else ("1D", (width,))


def _check(shape: Shape, is_mipmapped: bool = False) -> None:
    """The rules are those of cudaMalloc3DArray."""
    require_flags(shape.flags, _SERVED_FLAGS, _REFUSED_FLAGS)
    kind, extents = _classify(shape)

    def fits(field: str) -> bool:
        return all(0 < extent <= limit for extent, limit in zip(extents, limits_of(field), strict=True))

    require(fits(f"maxTexture{kind}") or (kind == "3D" and fits("maxTexture3DAlt")))
    if is_mipmapped and kind in ("1D", "2D"):
        require(fits(f"maxTexture{kind}Mipmap"))
    if shape.flags & _SURFACE:
        require(fits(f"maxSurface{kind}"))
    if shape.flags & _GATHER:
        require(kind == "2D" and fits("maxTexture2DGather"))


class CudaArray:
    def __init__(self, format: Format, shape: Shape) -> None:
        refuse_unsafe_call()
        self.format = format
        self.shape = shape
        self.size = (shape.width, max(shape.height, 1), max(shape.depth, 1))
        self.row_bytes = shape.width * format.size
        self.allocation = ALLOCATIONS.allocate(self.row_bytes * self.size[1] * self.size[2], Kind.OPAQUE)
        self.address = self.allocation.address
        self.handle = SESSION.add(self, SESSION.current)

    @property
    def is_cubemap(self) -> bool:
        return bool(self.shape.flags & _CUBEMAP)

    @property
    def layers(self) -> int:
        """A whole cube counts as one layer, and an array that is not layered has none."""
        if not self.shape.flags & _LAYERED:
            return 0
        return self.shape.depth // FACES if self.is_cubemap else self.shape.depth


class Mipmap(NamedTuple):
    levels: list[int]  # the handles of its arrays, from the largest down


def _new_array(format: Format, shape: Shape) -> int:
    _check(shape)
    return CudaArray(format, shape).handle


def _new_mipmap(format: Format, shape: Shape, levels: int) -> int:
    _check(shape, is_mipmapped=True)
    most_levels = max(shape.width, shape.height, shape.depth).bit_length()
    count = max(1, min(levels, most_levels))
    return SESSION.add(
        Mipmap([CudaArray(format, shape.level(number)).handle for number in range(count)]), SESSION.current
    )


def _driver_format(description: Any) -> Format:
    return Format.from_driver(description.Format, description.NumChannels)


def _driver_shape(description: Any) -> Shape:
    return Shape(description.Width, description.Height, description.Depth, description.Flags)


@export("cuArrayCreate_v2", ">p *", abi.CUDA_ARRAY_DESCRIPTOR)
def create_flat(description: Any) -> int:
    return _new_array(_driver_format(description), Shape(description.Width, description.Height, 0, 0))


@export("cuArray3DCreate_v2", ">p *", abi.CUDA_ARRAY3D_DESCRIPTOR)
def create(description: Any) -> int:
    return _new_array(_driver_format(description), _driver_shape(description))


@export("cuMipmappedArrayCreate", ">p * u", abi.CUDA_ARRAY3D_DESCRIPTOR)
def create_mipmap(description: Any, levels: int) -> int:
    return _new_mipmap(_driver_format(description), _driver_shape(description), levels)


@export("cudaMallocArray", ">p * z z u", abi.cudaChannelFormatDesc)
def allocate_flat(description: Any, width: int, height: int, flags: int) -> int:
    return _new_array(Format.from_runtime(description), Shape(width, height, 0, flags))


@export("cudaMalloc3DArray", ">p * E u", abi.cudaChannelFormatDesc)
def allocate(description: Any, extent: Any, flags: int) -> int:
    return _new_array(Format.from_runtime(description), Shape(extent.width, extent.height, extent.depth, flags))


@export("cudaMallocMipmappedArray", ">p * E u u", abi.cudaChannelFormatDesc)
def allocate_mipmap(description: Any, extent: Any, levels: int, flags: int) -> int:
    shape = Shape(extent.width, extent.height, extent.depth, flags)
    return _new_mipmap(Format.from_runtime(description), shape, levels)


@export("cuArrayDestroy cudaFreeArray", "p")
def destroy(handle: int) -> None:
    if handle:
        ALLOCATIONS.remove(SESSION.remove(handle, CudaArray).allocation)


@export("cuMipmappedArrayDestroy cudaFreeMipmappedArray", "p")
def destroy_mipmap(handle: int) -> None:
    if handle:
        for level in SESSION.remove(handle, Mipmap).levels:
            destroy(level)


@export("cuMipmappedArrayGetLevel cudaGetMipmappedArrayLevel", ">p p u")
def mipmap_level(handle: int, level: int) -> int:
    levels = SESSION.get(handle, Mipmap).levels
    require(level < len(levels))
    return levels[level]


@export("cudaGetChannelDesc", "* p", abi.cudaChannelFormatDesc)
def channels_of(result: Any, handle: int) -> None:
    SESSION.get(handle, CudaArray).format.describe_for_runtime(result)


@export("cudaArrayGetInfo", "? ? >u p", abi.cudaChannelFormatDesc, abi.cudaExtent, optional_result=True)
def array_info(description: Any, extent: Any, handle: int) -> int:
    array = SESSION.get(handle, CudaArray)
    if description is not None:
        array.format.describe_for_runtime(description)
    if extent is not None:
        extent.width = array.shape.width
        extent.height = array.shape.height
        extent.depth = array.shape.depth
    return array.shape.flags


@export("cuArrayGetDescriptor_v2", "* p", abi.CUDA_ARRAY_DESCRIPTOR)
def flat_descriptor(result: Any, handle: int) -> None:
    array = SESSION.get(handle, CudaArray)
    result.Width = array.shape.width
    result.Height = array.shape.height
    result.Format = array.format.for_driver
    result.NumChannels = array.format.channels


@export("cuArray3DGetDescriptor_v2", "* p", abi.CUDA_ARRAY3D_DESCRIPTOR)
def descriptor(result: Any, handle: int) -> None:
    flat_descriptor(result, handle)
    shape = SESSION.get(handle, CudaArray).shape
    result.Depth = shape.depth
    result.Flags = shape.flags
