"""Allocation of every kind, and questions about pointers."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.exports import PRIMARY_CONTEXT, export, words
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require, unsupported
from pumice.cuda.work import stream_of
from pumice.ir.types import align_up

_PITCH = 512
_HOST, _DEVICE, _MANAGED = 1, 2, 3


@export("cudaMalloc", ">p z")
def allocate(size: int) -> int:
    return ALLOCATIONS.allocate(size, Kind.DEVICE)


@export("cuMemAlloc_v2", ">p z")
def allocate_some(size: int) -> int:
    require(size)
    return allocate(size)


@export("cuMemAllocPitch_v2 cudaMallocPitch", ">p >z z z")
def allocate_rows(width: int, height: int) -> tuple[int, int]:
    pitch = align_up(width, _PITCH)
    return allocate(pitch * height), pitch


@export("cudaMalloc3D", "* E", abi.cudaPitchedPtr)
def allocate_volume(result: Any, extent: Any) -> None:
    result.ptr, result.pitch = allocate_rows(extent.width, extent.height * extent.depth)
    result.xsize, result.ysize = extent.width, extent.height


@export("cuMemAllocManaged cudaMallocManaged", ">p z")
def allocate_managed(size: int) -> int:
    return ALLOCATIONS.allocate(size, Kind.MANAGED)


@export("cuMemAllocHost_v2 cudaMallocHost", ">p z")
@export("cuMemHostAlloc cudaHostAlloc", ">p z u")
def allocate_pinned(size: int, flags: int = 0) -> int:
    return ALLOCATIONS.allocate(size, Kind.PINNED, flags)


@export("cuMemFree_v2 cudaFree", "p")
def free(address: int) -> None:
    if address:
        ALLOCATIONS.remove(address, Kind.DEVICE, Kind.MANAGED)


@export("cuMemFreeHost cudaFreeHost", "p")
def free_pinned(address: int) -> None:
    if address:
        ALLOCATIONS.remove(address, Kind.PINNED)


@export("cuMemAllocAsync cudaMallocAsync", ">p z p")
@export("cuMemAllocFromPoolAsync cudaMallocFromPoolAsync", ">p z _ p")
def allocate_in_order(size: int, stream: int) -> int:
    stream_of(stream)
    return allocate(size)


@export("cuMemFreeAsync cudaFreeAsync", "p p")
def free_in_order(address: int, stream: int) -> None:
    """Memory that a graph frees stays allocated: the graph may run again."""
    if not stream_of(stream).capture:
        free(address)


@export("cuMemHostRegister_v2 cudaHostRegister", "p z u")
def register(address: int, size: int, flags: int) -> None:
    require(address and size)
    require(not ALLOCATIONS.find(address) and not ALLOCATIONS.find(address + size - 1), Status.ALREADY_REGISTERED)
    ALLOCATIONS.add(Allocation(address, size, Kind.REGISTERED, flags=flags))


@export("cuMemHostUnregister cudaHostUnregister", "p")
def unregister(address: int) -> None:
    require(address in ALLOCATIONS.by_start, Status.NOT_REGISTERED)
    ALLOCATIONS.remove(address, Kind.REGISTERED)


def _owner(address: int) -> Allocation:
    if allocation := ALLOCATIONS.find(address):
        return allocation
    raise CudaError(Status.INVALID_VALUE)


@export("cuMemHostGetDevicePointer_v2 cudaHostGetDevicePointer", ">p p")
def device_pointer(address: int) -> int:
    return ALLOCATIONS.device_pointer(_owner(address), address)


@export("cuMemHostGetFlags cudaHostGetFlags", ">u p")
def host_flags(address: int) -> int:
    return _owner(address).flags


@export("cuMemGetAddressRange_v2", ">p >z p")
def address_range(address: int) -> tuple[int, int]:
    require(ALLOCATIONS.find(address), Status.NOT_FOUND)
    return _owner(address).address, _owner(address).size


@export("cuMemGetInfo_v2 cudaMemGetInfo", ">z >z")
def memory_info() -> tuple[int, int]:
    used = sum(a.size for a in list(ALLOCATIONS.by_start.values()) if a.kind is not Kind.REGISTERED)
    return max(SESSION.device.memory_bytes - used, 0), SESSION.device.memory_bytes


@export("cuMemPrefetchAsync cuMemPrefetchAsync_v2 cudaMemPrefetchAsync cudaMemPrefetchAsync_v2", "p")
@export("cuMemAdvise cuMemAdvise_v2 cudaMemAdvise cudaMemAdvise_v2", "p")
@export("cuStreamAttachMemAsync cudaStreamAttachMemAsync", "_ p")
def advise(address: int) -> None:
    """Managed memory never moves."""
    _owner(address)


def _is_on_host(allocation: Allocation) -> bool:
    return allocation.kind in (Kind.PINNED, Kind.REGISTERED)


def _host_pointer(allocation: Allocation, address: int) -> int:
    return address if _is_on_host(allocation) or allocation.kind is Kind.MANAGED else 0


_WORD, _INT = ctypes.c_uint64, ctypes.c_int32
_POINTER = abi.CUpointer_attribute
_POINTER_ATTRIBUTES: dict[int, tuple[Any, Callable[[Allocation, int], int]]] = {
    _POINTER.CU_POINTER_ATTRIBUTE_CONTEXT: (_WORD, lambda a, p: PRIMARY_CONTEXT),
    _POINTER.CU_POINTER_ATTRIBUTE_MEMORY_TYPE: (_INT, lambda a, p: _HOST if _is_on_host(a) else _DEVICE),
    _POINTER.CU_POINTER_ATTRIBUTE_DEVICE_POINTER: (_WORD, ALLOCATIONS.device_pointer),
    _POINTER.CU_POINTER_ATTRIBUTE_HOST_POINTER: (_WORD, _host_pointer),
    _POINTER.CU_POINTER_ATTRIBUTE_BUFFER_ID: (_WORD, lambda a, p: id(a)),
    _POINTER.CU_POINTER_ATTRIBUTE_IS_MANAGED: (ctypes.c_bool, lambda a, p: a.kind is Kind.MANAGED),
    _POINTER.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: (_INT, lambda a, p: 0),
    _POINTER.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: (_WORD, lambda a, p: a.address),
    _POINTER.CU_POINTER_ATTRIBUTE_RANGE_SIZE: (_WORD, lambda a, p: a.size),
    _POINTER.CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: (_WORD, lambda a, p: 0),
}


def _answer(result: int, which: int, allocation: Allocation | None, address: int) -> None:
    if which not in _POINTER_ATTRIBUTES:
        raise unsupported(f"pointer attribute {which}")
    kind, compute = _POINTER_ATTRIBUTES[which]
    kind.from_address(result).value = compute(allocation, address) if allocation else 0


@export("cuPointerGetAttribute", "p i p")
def pointer_attribute(result: int, which: int, address: int) -> None:
    _answer(result, which, _owner(address), address)


@export("cuPointerGetAttributes", "u p p p")
def pointer_attributes(count: int, which: int, results: int, address: int) -> None:
    for attribute, result in zip(words(which, count, _INT), words(results, count), strict=True):
        _answer(result, attribute, ALLOCATIONS.find(address), address)


@export("cudaPointerGetAttributes", "* p", abi.cudaPointerAttributes)
def describe_pointer(result: Any, address: int) -> None:
    allocation = ALLOCATIONS.find(address)
    result.type, result.device, result.devicePointer, result.hostPointer = 0, -2, 0, address
    if allocation:
        result.type = _MANAGED if allocation.kind is Kind.MANAGED else _HOST if _is_on_host(allocation) else _DEVICE
        result.device, result.hostPointer = 0, _host_pointer(allocation, address)
        result.devicePointer = ALLOCATIONS.device_pointer(allocation, address)


@dataclass(eq=False)
class Pool:
    """Every pool draws on the device directly, and keeps nothing back."""

    attributes: dict[int, int] = field(default_factory=dict)


_pools = dict.fromkeys(["default", "current"], SESSION.add(Pool()))


@export("cuDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool", ">p")
def default_pool() -> int:
    return _pools["default"]


@export("cuDeviceGetMemPool cudaDeviceGetMemPool", ">p")
def current_pool() -> int:
    return _pools["current"]


@export("cuDeviceSetMemPool cudaDeviceSetMemPool", "_ p")
def set_pool(pool: int) -> None:
    SESSION.get(pool, Pool)
    _pools["current"] = pool


@export("cuMemPoolCreate cudaMemPoolCreate", ">p *", abi.CUmemPoolProps)
def create_pool(properties: Any) -> int:
    if properties.handleTypes or properties.location.type != 1:
        raise unsupported("a memory pool that is shared, or not on the device,")
    return SESSION.add(Pool())


@export("cuMemPoolDestroy cudaMemPoolDestroy", "p")
def destroy_pool(pool: int) -> None:
    require(pool != default_pool())
    SESSION.remove(pool, Pool)


@export("cuMemPoolTrimTo cudaMemPoolTrimTo", "p")
def trim_pool(pool: int) -> None:
    SESSION.get(pool, Pool)


def _pool_value(which: int, address: int) -> Any:
    return (_INT if which <= 3 else _WORD).from_address(address)


@export("cuMemPoolSetAttribute cudaMemPoolSetAttribute", "p i p")
def set_pool_attribute(pool: int, which: int, value: int) -> None:
    SESSION.get(pool, Pool).attributes[which] = _pool_value(which, value).value


@export("cuMemPoolGetAttribute cudaMemPoolGetAttribute", "p i p")
def pool_attribute(pool: int, which: int, value: int) -> None:
    if which > 4:
        raise unsupported("asking how much memory a pool holds")
    _pool_value(which, value).value = SESSION.get(pool, Pool).attributes.get(which, 0)
