"""Copies and fills, of one to three dimensions. Each function describes the work, and `issues` submits it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Bytes
from pumice.cuda.api.arrays import CudaArray
from pumice.cuda.api.registration import symbol
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require
from pumice.cuda.work import Node, NodeType, stream_of

_Describe = TypeVar("_Describe", bound=Callable[..., Node])
_Extent = tuple[int, int, int]  # bytes, rows, slices
_FROM_DEVICE, _TO_DEVICE, _DEFAULT = (2, 3), (1, 3), 4
_DEVICE, _ARRAY = 2, 3  # the driver's memory types


def issues(names: str, signature: str, *structs: Any, **fixed: int) -> Callable[[_Describe], _Describe]:
    """Export each function, and its twin that has `Async` in the name and a stream at the end."""

    def register(describe: _Describe) -> _Describe:
        work = partial(describe, **fixed)
        twins = " ".join(
            name.replace("_v2", "") + "Async" + "_v2" * ("cpy" in name and "_v2" in name) for name in names.split()
        )
        export(names, signature, *structs)(lambda *arguments: stream_of(0).submit(work(*arguments)))
        export(twins, f"{signature} p", *structs)(
            lambda *arguments: stream_of(arguments[-1]).submit(work(*arguments[:-1]))
        )
        return describe

    return register


class Place(NamedTuple):
    address: int
    on_device: bool
    pitch: int = 0
    rows: int = 0  # from one slice to the next

    def at(self, x: int, y: int, z: int = 0) -> Place:
        return self._replace(address=self.address + (z * self.rows + y) * self.pitch + x)

    def span(self, extent: _Extent) -> int:
        width, height, depth = extent
        require(height * depth <= 1 or self.pitch >= width, Status.INVALID_PITCH)
        return ((depth - 1) * self.rows + height - 1) * self.pitch + width if width * height * depth else 0

    def shaped(self, data: Bytes, extent: _Extent) -> Bytes:
        return np.ndarray(extent[::-1], np.uint8, data, strides=(self.rows * self.pitch, self.pitch, 1))


def _in_array(handle: int) -> Place:
    array = SESSION.get(handle, CudaArray)
    return Place(array.address, True, array.row_bytes, array.size[1])


def _copy(to: Place, source: Place, extent: _Extent) -> Node:
    written, read = to.span(extent), source.span(extent)
    if not written:
        return Node(NodeType.MEMCPY, lambda: None)
    remote = [ALLOCATIONS.is_remote(p.address, size, p.on_device) for p, size in ((to, written), (source, read))]
    solid = written == extent[0] * extent[1] * extent[2]

    def run() -> None:
        if all(remote) and solid and read == written:
            SESSION.device.copy(to.address, source.address, written)
            return
        with (
            ALLOCATIONS.opened(source.address, read, source.on_device, read=True, write=False) as old,
            ALLOCATIONS.opened(to.address, written, to.on_device, read=not solid, write=True) as new,
        ):
            to.shaped(new, extent)[...] = source.shaped(old, extent)

    return Node(NodeType.MEMCPY, run)


def _directed(to: Place, source: Place, kind: int, extent: _Extent) -> Node:
    require(0 <= kind <= _DEFAULT, Status.INVALID_DIRECTION)
    to, source = to._replace(on_device=kind in _TO_DEVICE), source._replace(on_device=kind in _FROM_DEVICE)
    return _copy(to, source, extent)


@issues("cudaMemcpy", "p p z i")
@issues("cuMemcpy", "p p z")
@issues("cuMemcpyHtoD_v2", "p p z", kind=1)
@issues("cuMemcpyDtoH_v2", "p p z", kind=2)
@issues("cuMemcpyDtoD_v2", "p p z", kind=3)
@issues("cuMemcpyPeer cudaMemcpyPeer", "p _ p _ z", kind=3)
def copy(to: int, source: int, size: int, kind: int = _DEFAULT) -> Node:
    return _directed(Place(to, False), Place(source, False), kind, (size, 1, 1))


@issues("cudaMemcpy2D", "p z p z z z i")
def copy_rows(to: int, to_pitch: int, source: int, pitch: int, width: int, height: int, kind: int) -> Node:
    return _directed(Place(to, False, to_pitch), Place(source, False, pitch), kind, (width, height, 1))


@issues("cudaMemcpy2DToArray", "p z z p z z z i")
def copy_to_array(array: int, x: int, y: int, source: int, pitch: int, width: int, height: int, kind: int) -> Node:
    return _directed(_in_array(array).at(x, y), Place(source, False, pitch), kind, (width, height, 1))


@issues("cudaMemcpy2DFromArray", "p z p z z z z i")
def copy_from_array(to: int, pitch: int, array: int, x: int, y: int, width: int, height: int, kind: int) -> Node:
    return _directed(Place(to, False, pitch), _in_array(array).at(x, y), kind, (width, height, 1))


@issues("cudaMemcpyToArray", "p z z p z i")
def copy_bytes_to_array(array: int, x: int, y: int, source: int, size: int, kind: int) -> Node:
    return copy(_in_array(array).at(x, y).address, source, size, kind)


@issues("cudaMemcpyFromArray", "p p z z z i")
def copy_bytes_from_array(to: int, array: int, x: int, y: int, size: int, kind: int) -> Node:
    return copy(to, _in_array(array).at(x, y).address, size, kind)


@issues("cudaMemcpy3D", "*", abi.cudaMemcpy3DParms)
def copy_volume(plan: Any) -> Node:
    """Widths count elements in an array, and else bytes."""

    def place(array: int, memory: Any, position: Any) -> Place:
        start = _in_array(array) if array else Place(memory.ptr, False, memory.pitch, memory.ysize)
        return start.at(position.x * (element if array else 1), position.y, position.z)

    array = plan.srcArray or plan.dstArray
    element = SESSION.get(array, CudaArray).format.size if array else 1
    to, source = place(plan.dstArray, plan.dstPtr, plan.dstPos), place(plan.srcArray, plan.srcPtr, plan.srcPos)
    return _directed(to, source, plan.kind, (plan.extent.width * element, plan.extent.height, plan.extent.depth))


@issues("cuMemcpy2D_v2 cuMemcpy2DUnaligned_v2", "*", abi.CUDA_MEMCPY2D)
@issues("cuMemcpy3D_v2", "*", abi.CUDA_MEMCPY3D)
def copy_as_described(plan: Any) -> Node:
    def place(side: str) -> Place:
        def field(name: str) -> int:
            return getattr(plan, side + name, 0)

        kind = field("MemoryType")
        linear = Place(field("Host" if kind == 1 else "Device"), kind == _DEVICE, field("Pitch"), field("Height"))
        return (_in_array(field("Array")) if kind == _ARRAY else linear).at(field("XInBytes"), field("Y"), field("Z"))

    return _copy(place("dst"), place("src"), (plan.WidthInBytes, plan.Height, getattr(plan, "Depth", 1)))


def _in_symbol(name: int, size: int, offset: int) -> int:
    address, room = symbol(name)
    require(offset + size <= room)
    return address + offset


@issues("cudaMemcpyToSymbol", "p p z z i")
def copy_to_symbol(name: int, source: int, size: int, offset: int, kind: int) -> Node:
    return copy(_in_symbol(name, size, offset), source, size, kind)


@issues("cudaMemcpyFromSymbol", "p p z z i")
def copy_from_symbol(to: int, name: int, size: int, offset: int, kind: int) -> Node:
    return copy(to, _in_symbol(name, size, offset), size, kind)


def _fill(place: Place, value: int, element: int, extent: _Extent) -> Node:
    size = place.span(extent)
    if size:
        ALLOCATIONS.is_remote(place.address, size, on_device=True)

    def run() -> None:
        if size:
            gaps = size != extent[0] * extent[1] * extent[2]
            with ALLOCATIONS.opened(place.address, size, True, read=gaps, write=True) as data:
                place.shaped(data, extent).view(f"u{element}")[...] = value & (1 << 8 * element) - 1

    return Node(NodeType.MEMSET, run)


@issues("cuMemsetD8_v2 cudaMemset", "p u z")
@issues("cuMemsetD16_v2", "p u z", element=2)
@issues("cuMemsetD32_v2", "p u z", element=4)
def fill(address: int, value: int, count: int, element: int = 1) -> Node:
    return fill_rows(address, 0, value, count, 1, element)


@issues("cuMemsetD2D8_v2 cudaMemset2D", "p z u z z")
@issues("cuMemsetD2D16_v2", "p z u z z", element=2)
@issues("cuMemsetD2D32_v2", "p z u z z", element=4)
def fill_rows(address: int, pitch: int, value: int, width: int, height: int, element: int = 1) -> Node:
    return _fill(Place(address, True, pitch), value, element, (width * element, height, 1))


@issues("cudaMemset3D", "P u E")
def fill_volume(memory: Any, value: int, extent: Any) -> Node:
    place = Place(memory.ptr, True, memory.pitch, memory.ysize)
    return _fill(place, value, 1, (extent.width, extent.height, extent.depth))
