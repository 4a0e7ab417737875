"""Copies of one to three dimensions. Each function describes the work, and `issues` submits it."""

from __future__ import annotations

from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.api.arrays import CudaArray
from pumice.cuda.api.contexts import context_of
from pumice.cuda.api.devices import MAX_PITCH, check_device
from pumice.cuda.api.registration import symbol
from pumice.cuda.api.transfers import Box, Extent, issues
from pumice.cuda.enums import require_member
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require
from pumice.cuda.work import NodeType, Work


class _Direction(NamedTuple):
    """Which ends of a copy must be memory that CUDA knows. The other ends may be anywhere."""

    from_device: bool
    to_device: bool


_DIRECTIONS = {
    abi.cudaMemcpyHostToHost: _Direction(False, False),
    abi.cudaMemcpyHostToDevice: _Direction(False, True),
    abi.cudaMemcpyDeviceToHost: _Direction(True, False),
    abi.cudaMemcpyDeviceToDevice: _Direction(True, True),
    abi.cudaMemcpyDefault: _Direction(False, False),
}


class _Position(NamedTuple):
    x: int = 0  # in bytes
    y: int = 0
    z: int = 0


_ORIGIN = _Position()


def _direction(kind: int) -> _Direction:
    require(kind in _DIRECTIONS, Status.INVALID_DIRECTION)
    return _DIRECTIONS[kind]


def _in_pitched(address: int, on_device: bool, pitch: int, rows: int, extent: Extent, at: _Position = _ORIGIN) -> Box:
    """A pitch matters once the box goes beyond the first row, and `rows` once it goes beyond the first slice."""
    if extent.size:
        has_slices = at.z + extent.depth > 1
        if has_slices or at.y + extent.height > 1:
            require(extent.width <= pitch <= MAX_PITCH, Status.INVALID_PITCH)
            require(at.x + extent.width <= pitch)
        if has_slices:
            require(at.y + extent.height <= rows)
    return Box(address + (at.z * rows + at.y) * pitch + at.x, extent, on_device, pitch, rows)


def _in_array(handle: int, extent: Extent, at: _Position) -> Box:
    array = SESSION.get(handle, CudaArray)
    _, height, depth = array.size
    require(at.x % array.format.size == 0)
    require(at.x + extent.width <= array.row_bytes)
    require(at.y + extent.height <= height and at.z + extent.depth <= depth)
    return _in_pitched(array.address, True, array.row_bytes, height, extent, at)


def _copy(to: Box, source: Box) -> Work:
    if not to.span:
        return Work(NodeType.MEMCPY)
    if to.is_remote and source.is_remote and to.is_solid and source.is_solid:
        return Work(NodeType.MEMCPY, lambda: SESSION.device.backend.copy(to.address, source.address, to.span))
    return Work(NodeType.MEMCPY, lambda: to.write(source.read()))


@issues("cudaMemcpy", "p p z i")
@issues("cuMemcpy", "p p z")
@issues("cuMemcpyHtoD_v2", "p p z", kind=abi.cudaMemcpyHostToDevice)
@issues("cuMemcpyDtoH_v2", "p p z", kind=abi.cudaMemcpyDeviceToHost)
@issues("cuMemcpyDtoD_v2", "p p z", kind=abi.cudaMemcpyDeviceToDevice)
def copy(to: int, source: int, size: int, kind: int = abi.cudaMemcpyDefault) -> Work:
    direction = _direction(kind)
    extent = Extent(size)
    return _copy(Box(to, extent, direction.to_device), Box(source, extent, direction.from_device))


@issues("cudaMemcpyPeer", "p i p i z")
def copy_between_devices(to: int, to_device: int, source: int, from_device: int, size: int) -> Work:
    check_device(to_device)
    check_device(from_device)
    return copy(to, source, size, abi.cudaMemcpyDeviceToDevice)


@issues("cuMemcpyPeer", "p p p p z")
def copy_between_contexts(to: int, to_context: int, source: int, from_context: int, size: int) -> Work:
    context_of(to_context)
    context_of(from_context)
    return copy(to, source, size, abi.cudaMemcpyDeviceToDevice)


def _in_rows(address: int, on_device: bool, pitch: int, extent: Extent) -> Box:
    """The runtime's copies of two dimensions check the pitch even of a single row."""
    require(extent.width <= pitch or not extent.size, Status.INVALID_PITCH)
    return _in_pitched(address, on_device, pitch, 0, extent)


@issues("cudaMemcpy2D", "p z p z z z i")
def copy_rows(to: int, to_pitch: int, source: int, pitch: int, width: int, height: int, kind: int) -> Work:
    direction = _direction(kind)
    extent = Extent(width, height)
    to_box = _in_rows(to, direction.to_device, to_pitch, extent)
    return _copy(to_box, _in_rows(source, direction.from_device, pitch, extent))


@issues("cudaMemcpy2DToArray", "p z z p z z z i")
def copy_to_array(array: int, x: int, y: int, source: int, pitch: int, width: int, height: int, kind: int) -> Work:
    extent = Extent(width, height)
    to = _in_array(array, extent, _Position(x, y))
    return _copy(to, _in_rows(source, _direction(kind).from_device, pitch, extent))


@issues("cudaMemcpy2DFromArray", "p z p z z z z i")
def copy_from_array(to: int, pitch: int, array: int, x: int, y: int, width: int, height: int, kind: int) -> Work:
    extent = Extent(width, height)
    source = _in_array(array, extent, _Position(x, y))
    return _copy(_in_rows(to, _direction(kind).to_device, pitch, extent), source)


def _address_in_array(array: int, x: int, y: int) -> int:
    """These copies start in an array's row, and carry on through the rows after it."""
    return _in_array(array, Extent(0), _Position(x, y)).address


@issues("cudaMemcpyToArray", "p z z p z i")
def copy_bytes_to_array(array: int, x: int, y: int, source: int, size: int, kind: int) -> Work:
    return copy(_address_in_array(array, x, y), source, size, kind)


@issues("cudaMemcpyFromArray", "p p z z z i")
def copy_bytes_from_array(to: int, array: int, x: int, y: int, size: int, kind: int) -> Work:
    return copy(to, _address_in_array(array, x, y), size, kind)


@issues("cudaMemcpy3D", "*", abi.cudaMemcpy3DParms)
def copy_volume(plan: Any) -> Work:
    """If an array takes part, the width counts its elements. A position in an array does too."""
    direction = _direction(plan.kind)
    element_sizes = {SESSION.get(array, CudaArray).format.size for array in (plan.srcArray, plan.dstArray) if array}
    require(len(element_sizes) <= 1)
    element_bytes = max(element_sizes, default=1)
    extent = Extent(plan.extent.width * element_bytes, plan.extent.height, plan.extent.depth)

    def box(array: int, memory: Any, at: Any, on_device: bool) -> Box:
        if not array:
            return _in_pitched(memory.ptr, on_device, memory.pitch, memory.ysize, extent, _Position(at.x, at.y, at.z))
        require(not memory.ptr)
        return _in_array(array, extent, _Position(at.x * element_bytes, at.y, at.z))

    to = box(plan.dstArray, plan.dstPtr, plan.dstPos, direction.to_device)
    source = box(plan.srcArray, plan.srcPtr, plan.srcPos, direction.from_device)
    return _copy(to, source)


@issues("cuMemcpy2D_v2", "*", abi.CUDA_MEMCPY2D)
@issues("cuMemcpy2DUnaligned_v2", "*", abi.CUDA_MEMCPY2D, has_twin=False)
@issues("cuMemcpy3D_v2", "*", abi.CUDA_MEMCPY3D)
def copy_as_described(plan: Any) -> Work:
    extent = Extent(plan.WidthInBytes, plan.Height, getattr(plan, "Depth", 1))

    def box(side: str) -> Box:
        def field(name: str) -> int:
            """The structure for two dimensions lacks the fields for the third."""
            return getattr(plan, side + name, 0)

        memory_type = field("MemoryType")
        require_member(memory_type, abi.CUmemorytype)
        require(field("LOD") == 0)
        at = _Position(field("XInBytes"), field("Y"), field("Z"))
        if memory_type == abi.CU_MEMORYTYPE_ARRAY:
            return _in_array(field("Array"), extent, at)
        address = field("Host") if memory_type == abi.CU_MEMORYTYPE_HOST else field("Device")
        on_device = memory_type == abi.CU_MEMORYTYPE_DEVICE
        return _in_pitched(address, on_device, field("Pitch"), field("Height"), extent, at)

    return _copy(box("dst"), box("src"))


def _in_symbol(shadow: int, size: int, offset: int) -> int:
    address, room = symbol(shadow)
    require(offset + size <= room)
    return address + offset


@issues("cudaMemcpyToSymbol", "p p z z i")
def copy_to_symbol(shadow: int, source: int, size: int, offset: int, kind: int) -> Work:
    require(_direction(kind).to_device or kind == abi.cudaMemcpyDefault, Status.INVALID_DIRECTION)
    return copy(_in_symbol(shadow, size, offset), source, size, kind)


@issues("cudaMemcpyFromSymbol", "p p z z i")
def copy_from_symbol(to: int, shadow: int, size: int, offset: int, kind: int) -> Work:
    require(_direction(kind).from_device or kind == abi.cudaMemcpyDefault, Status.INVALID_DIRECTION)
    return copy(to, _in_symbol(shadow, size, offset), size, kind)
