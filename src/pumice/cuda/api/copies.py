"""Copies of one to three dimensions. Each function describes the work, and `issues` submits it."""

from __future__ import annotations

from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.api.arrays import CudaArray
from pumice.cuda.api.contexts import context_of
from pumice.cuda.api.devices import MAX_PITCH, check_device
from pumice.cuda.api.registration import symbol
from pumice.cuda.api.transfers import Box, Extent, Transfer, issues
from pumice.cuda.enums import require_member
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require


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


class Position(NamedTuple):
    x: int = 0  # in bytes
    y: int = 0
    z: int = 0


_ORIGIN = Position()


def _direction(kind: int) -> _Direction:
    require(kind in _DIRECTIONS, Status.INVALID_DIRECTION)
    return _DIRECTIONS[kind]


def in_pitched(address: int, on_device: bool, pitch: int, rows: int, extent: Extent, at: Position = _ORIGIN) -> Box:
    """A pitch matters once the box goes beyond the first row, and `rows` once it goes beyond the first slice."""
    if extent.size:
        has_slices = at.z + extent.depth > 1
        if has_slices or at.y + extent.height > 1:
            require(extent.width <= pitch <= MAX_PITCH, Status.INVALID_PITCH)
            require(at.x + extent.width <= pitch)
        if has_slices:
            require(at.y + extent.height <= rows)
    return Box(address + (at.z * rows + at.y) * pitch + at.x, extent, on_device, pitch, rows)


def in_array(handle: int, extent: Extent, at: Position) -> Box:
    array = SESSION.get(handle, CudaArray)
    _, height, depth = array.size
    require(at.x % array.format.size == 0)
    require(at.x + extent.width <= array.row_bytes)
    require(at.y + extent.height <= height and at.z + extent.depth <= depth)
    return in_pitched(array.address, True, array.row_bytes, height, extent, at)


@issues("cudaMemcpy", "p p z i")
@issues("cuMemcpy", "p p z")
@issues("cuMemcpyHtoD_v2", "p p z", kind=abi.cudaMemcpyHostToDevice)
@issues("cuMemcpyDtoH_v2", "p p z", kind=abi.cudaMemcpyDeviceToHost)
@issues("cuMemcpyDtoD_v2", "p p z", kind=abi.cudaMemcpyDeviceToDevice)
def copy(to: int, source: int, size: int, kind: int = abi.cudaMemcpyDefault) -> Transfer:
    direction = _direction(kind)
    extent = Extent(size)
    return Transfer(Box(to, extent, direction.to_device), Box(source, extent, direction.from_device))


@issues("cudaMemcpyPeer", "p i p i z")
def copy_between_devices(to: int, to_device: int, source: int, from_device: int, size: int) -> Transfer:
    check_device(to_device)
    check_device(from_device)
    return copy(to, source, size, abi.cudaMemcpyDeviceToDevice)


@issues("cuMemcpyPeer", "p p p p z")
def copy_between_contexts(to: int, to_context: int, source: int, from_context: int, size: int) -> Transfer:
    context_of(to_context)
    context_of(from_context)
    return copy(to, source, size, abi.cudaMemcpyDeviceToDevice)


def _in_rows(address: int, on_device: bool, pitch: int, extent: Extent) -> Box:
    """The runtime's copies of two dimensions check the pitch even of a single row."""
    require(extent.width <= pitch or not extent.size, Status.INVALID_PITCH)
    return in_pitched(address, on_device, pitch, 0, extent)


@issues("cudaMemcpy2D", "p z p z z z i")
def copy_rows(to: int, to_pitch: int, source: int, pitch: int, width: int, height: int, kind: int) -> Transfer:
    direction = _direction(kind)
    extent = Extent(width, height)
    to_box = _in_rows(to, direction.to_device, to_pitch, extent)
    return Transfer(to_box, _in_rows(source, direction.from_device, pitch, extent))


@issues("cudaMemcpy2DToArray", "p z z p z z z i")
def copy_to_array(array: int, x: int, y: int, source: int, pitch: int, width: int, height: int, kind: int) -> Transfer:
    extent = Extent(width, height)
    to = in_array(array, extent, Position(x, y))
    return Transfer(to, _in_rows(source, _direction(kind).from_device, pitch, extent))


@issues("cudaMemcpy2DFromArray", "p z p z z z z i")
def copy_from_array(to: int, pitch: int, array: int, x: int, y: int, width: int, height: int, kind: int) -> Transfer:
    extent = Extent(width, height)
    source = in_array(array, extent, Position(x, y))
    return Transfer(_in_rows(to, _direction(kind).to_device, pitch, extent), source)


def _address_in_array(array: int, x: int, y: int) -> int:
    """These copies start in an array's row, and carry on through the rows after it."""
    return in_array(array, Extent(0), Position(x, y)).place.address


@issues("cudaMemcpyToArray", "p z z p z i")
def copy_bytes_to_array(array: int, x: int, y: int, source: int, size: int, kind: int) -> Transfer:
    return copy(_address_in_array(array, x, y), source, size, kind)


@issues("cudaMemcpyFromArray", "p p z z z i")
def copy_bytes_from_array(to: int, array: int, x: int, y: int, size: int, kind: int) -> Transfer:
    return copy(to, _address_in_array(array, x, y), size, kind)


@issues("cudaMemcpyArrayToArray", "p z z p z z z i", has_twin=False)
def copy_bytes_between_arrays(
    to: int, to_x: int, to_y: int, array: int, x: int, y: int, size: int, kind: int
) -> Transfer:
    return copy(_address_in_array(to, to_x, to_y), _address_in_array(array, x, y), size, kind)


@issues("cudaMemcpy2DArrayToArray", "p z z p z z z z i", has_twin=False)
def copy_between_arrays(
    to: int, to_x: int, to_y: int, array: int, x: int, y: int, width: int, height: int, kind: int
) -> Transfer:
    require(kind in (abi.cudaMemcpyDeviceToDevice, abi.cudaMemcpyDefault), Status.INVALID_DIRECTION)
    extent = Extent(width, height)
    return Transfer(in_array(to, extent, Position(to_x, to_y)), in_array(array, extent, Position(x, y)))


@issues("cuMemcpyHtoA_v2", "p z p z", kind=abi.cudaMemcpyHostToDevice)
@issues("cuMemcpyDtoA_v2", "p z p z", has_twin=False, kind=abi.cudaMemcpyDeviceToDevice)
def copy_to_flat_array(array: int, offset: int, source: int, size: int, kind: int) -> Transfer:
    return copy_bytes_to_array(array, offset, 0, source, size, kind)


@issues("cuMemcpyAtoH_v2", "p p z z", kind=abi.cudaMemcpyDeviceToHost)
@issues("cuMemcpyAtoD_v2", "p p z z", has_twin=False, kind=abi.cudaMemcpyDeviceToDevice)
def copy_from_flat_array(to: int, array: int, offset: int, size: int, kind: int) -> Transfer:
    return copy_bytes_from_array(to, array, offset, 0, size, kind)


@issues("cuMemcpyAtoA_v2", "p z p z z", has_twin=False)
def copy_between_flat_arrays(to: int, to_offset: int, array: int, offset: int, size: int) -> Transfer:
    return copy_bytes_between_arrays(to, to_offset, 0, array, offset, 0, size, abi.cudaMemcpyDeviceToDevice)


@issues("cudaMemcpy3DPeer", "*", abi.cudaMemcpy3DPeerParms)
def copy_volume_between_devices(plan: Any) -> Transfer:
    check_device(plan.srcDevice)
    check_device(plan.dstDevice)
    return _copy_volume(plan, _DIRECTIONS[abi.cudaMemcpyDeviceToDevice])


@issues("cudaMemcpy3D", "*", abi.cudaMemcpy3DParms)
def copy_volume(plan: Any) -> Transfer:
    return _copy_volume(plan, _direction(plan.kind))


def _copy_volume(plan: Any, direction: _Direction) -> Transfer:
    """If an array takes part, the width counts its elements. A position in an array does too."""
    element_sizes = {SESSION.get(array, CudaArray).format.size for array in (plan.srcArray, plan.dstArray) if array}
    require(len(element_sizes) <= 1)
    element_bytes = max(element_sizes, default=1)
    extent = Extent(plan.extent.width * element_bytes, plan.extent.height, plan.extent.depth)

    def box(array: int, memory: Any, at: Any, on_device: bool) -> Box:
        if not array:
            return in_pitched(memory.ptr, on_device, memory.pitch, memory.ysize, extent, Position(at.x, at.y, at.z))
        require(not memory.ptr)
        return in_array(array, extent, Position(at.x * element_bytes, at.y, at.z))

    to = box(plan.dstArray, plan.dstPtr, plan.dstPos, direction.to_device)
    source = box(plan.srcArray, plan.srcPtr, plan.srcPos, direction.from_device)
    return Transfer(to, source)


@issues("cuMemcpy2D_v2", "*", abi.CUDA_MEMCPY2D)
@issues("cuMemcpy2DUnaligned_v2", "*", abi.CUDA_MEMCPY2D, has_twin=False)
@issues("cuMemcpy3D_v2", "*", abi.CUDA_MEMCPY3D)
def copy_as_described(plan: Any) -> Transfer:
    extent = Extent(plan.WidthInBytes, plan.Height, getattr(plan, "Depth", 1))

    def box(side: str) -> Box:
        def field(name: str) -> int:
            """The structure for two dimensions lacks the fields for the third."""
            return getattr(plan, side + name, 0)

        memory_type = field("MemoryType")
        require_member(memory_type, abi.CUmemorytype)
        require(field("LOD") == 0)
        at = Position(field("XInBytes"), field("Y"), field("Z"))
        if memory_type == abi.CU_MEMORYTYPE_ARRAY:
            return in_array(field("Array"), extent, at)
        address = field("Host") if memory_type == abi.CU_MEMORYTYPE_HOST else field("Device")
        on_device = memory_type == abi.CU_MEMORYTYPE_DEVICE
        return in_pitched(address, on_device, field("Pitch"), field("Height"), extent, at)

    return Transfer(box("dst"), box("src"))


@issues("cuMemcpy3DPeer", "*", abi.CUDA_MEMCPY3D_PEER)
def copy_as_described_between_contexts(plan: Any) -> Transfer:
    context_of(plan.srcContext)
    context_of(plan.dstContext)
    return copy_as_described(plan)


def _in_symbol(shadow: int, size: int, offset: int) -> int:
    address, room = symbol(shadow)
    require(offset + size <= room)
    return address + offset


@issues("cudaMemcpyToSymbol", "p p z z i")
def copy_to_symbol(shadow: int, source: int, size: int, offset: int, kind: int) -> Transfer:
    require(_direction(kind).to_device or kind == abi.cudaMemcpyDefault, Status.INVALID_DIRECTION)
    return copy(_in_symbol(shadow, size, offset), source, size, kind)


@issues("cudaMemcpyFromSymbol", "p p z z i")
def copy_from_symbol(to: int, shadow: int, size: int, offset: int, kind: int) -> Transfer:
    require(_direction(kind).from_device or kind == abi.cudaMemcpyDefault, Status.INVALID_DIRECTION)
    return copy(to, _in_symbol(shadow, size, offset), size, kind)
