"""Allocation in a stream's order: memory pools, and the memory that graphs own."""

from __future__ import annotations

import ctypes
import weakref
from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api.devices import check_device
from pumice.cuda.c_data import value_at
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported
from pumice.cuda.work import NodeType, Work, stream_of

_REUSE_SWITCHES = (
    abi.CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES,
    abi.CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC,
    abi.CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
)
_CURRENT_SIZES = (abi.CU_MEMPOOL_ATTR_USED_MEM_CURRENT, abi.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
_HIGH_WATERMARKS = (abi.CU_MEMPOOL_ATTR_USED_MEM_HIGH, abi.CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH)
# These attributes count bytes, in 64 bits. The others are ints.
_SIZES = (*_CURRENT_SIZES, *_HIGH_WATERMARKS, abi.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, abi.CU_MEMPOOL_ATTR_MAX_POOL_SIZE)


class Pool:
    """A pool draws on the device directly and keeps nothing back, so what it has reserved is what is in use."""

    def __init__(self, max_bytes: int = 0) -> None:
        self.attributes = {  # the others are zero
            **dict.fromkeys(_REUSE_SWITCHES, 1),
            **dict.fromkeys(_SIZES, 0),
            abi.CU_MEMPOOL_ATTR_MAX_POOL_SIZE: max_bytes,
            abi.CU_MEMPOOL_ATTR_ALLOCATION_TYPE: abi.CU_MEM_ALLOCATION_TYPE_PINNED,
            abi.CU_MEMPOOL_ATTR_LOCATION_TYPE: abi.CU_MEM_LOCATION_TYPE_DEVICE,
            abi.CU_MEMPOOL_ATTR_LOCALITY_DOMAIN_ID: -1,
        }
        self.handle = SESSION.add(self)

    @property
    def used_bytes(self) -> int:
        return self.attributes[abi.CU_MEMPOOL_ATTR_USED_MEM_CURRENT]

    def allocate(self, size: int) -> Allocation:
        max_bytes = self.attributes[abi.CU_MEMPOOL_ATTR_MAX_POOL_SIZE]
        require(not max_bytes or self.used_bytes + size <= max_bytes, Status.OUT_OF_MEMORY)
        allocation = ALLOCATIONS.allocate(size, Kind.POOLED)
        allocation.pool = self.handle
        self.count(size)
        return allocation

    def count(self, change: int) -> None:
        with ALLOCATIONS.lock:
            for which in _CURRENT_SIZES:
                self.attributes[which] += change
            for which in _HIGH_WATERMARKS:
                self.attributes[which] = max(self.attributes[which], self.used_bytes)


_DEFAULT_POOL = Pool()
_current_pool = _DEFAULT_POOL


class GraphMemory:
    """Memory that a graph allocates anew at each launch, always at the same address.

    The graph's nodes refer to this object, and so does `_IN_USE` from an allocation until its free. The address is
    given up only when neither does, so that no other allocation can have it while the graph may still run.
    """

    def __init__(self, size: int) -> None:
        allocation = ALLOCATIONS.allocate(size, Kind.POOLED)
        self.address = allocation.address
        _GRAPH_MEMORY[self.address] = self
        weakref.finalize(self, _ABANDONED.append, allocation).atexit = False

    @property
    def is_in_use(self) -> bool:
        return self in _IN_USE

    def allocate(self) -> None:
        _IN_USE.add(self)

    def free(self) -> None:
        require(self.is_in_use)
        _IN_USE.remove(self)


_GRAPH_MEMORY: weakref.WeakValueDictionary[int, GraphMemory] = weakref.WeakValueDictionary()
_IN_USE: set[GraphMemory] = set()
_ABANDONED: list[Allocation] = []  # a finalizer may run at any moment, so it only takes note


def collect_graph_memory() -> None:
    with ALLOCATIONS.lock:
        while _ABANDONED:
            ALLOCATIONS.remove(_ABANDONED.pop())


def _pool(handle: int) -> Pool:
    return SESSION.get(handle, Pool, Status.INVALID_VALUE)


@export("cuMemAllocAsync cudaMallocAsync", ">p z p")
def allocate_in_order(size: int, stream: int) -> int:
    return allocate_from_pool(size, _current_pool.handle, stream)


@export("cuMemAllocFromPoolAsync cudaMallocFromPoolAsync", ">p z p p")
def allocate_from_pool(size: int, handle: int, stream_handle: int) -> int:
    pool = _pool(handle)
    stream = stream_of(stream_handle)
    collect_graph_memory()
    if not size:
        return 0
    if not stream.capture:
        return pool.allocate(size).address
    memory = GraphMemory(size)
    stream.submit(Work(NodeType.ALLOCATE, memory.allocate, memory))
    return memory.address


@export("cuMemFreeAsync cudaFreeAsync", "p p")
def free_in_order(address: int, stream_handle: int) -> None:
    stream = stream_of(stream_handle)
    if not address:
        return
    if not stream.capture:
        free(address)
        return
    require(address in _GRAPH_MEMORY)  # a graph may free only what a graph allocated
    memory = _GRAPH_MEMORY[address]
    stream.submit(Work(NodeType.FREE, memory.free, memory))


def free(address: int) -> None:
    """Frees device or managed memory, whether it came from a graph, from a pool or from neither."""
    collect_graph_memory()
    if address in _GRAPH_MEMORY:
        _GRAPH_MEMORY[address].free()
        return
    allocation = ALLOCATIONS.starting_at(address, Kind.DEVICE, Kind.POOLED, Kind.MANAGED)
    ALLOCATIONS.remove(allocation)
    if pool := SESSION.objects.get(allocation.pool):  # a pool may be destroyed before its memory is freed
        pool.count(-allocation.size)


@export("cuDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool", ">p i")
def default_pool(device: int) -> int:
    check_device(device)
    return _DEFAULT_POOL.handle


@export("cuDeviceGetMemPool cudaDeviceGetMemPool", ">p i")
def current_pool(device: int) -> int:
    check_device(device)
    return _current_pool.handle


@export("cuDeviceSetMemPool cudaDeviceSetMemPool", "i p")
def set_current_pool(device: int, handle: int) -> None:
    global _current_pool
    check_device(device)
    _current_pool = _pool(handle)


@export("cuMemPoolCreate cudaMemPoolCreate", ">p *", abi.CUmemPoolProps)
def create(properties: Any) -> int:
    location = properties.location
    require(properties.allocType in (abi.CU_MEM_ALLOCATION_TYPE_PINNED, abi.CU_MEM_ALLOCATION_TYPE_MANAGED))
    require_member(location.type, abi.CUmemLocationType)
    require(not properties.win32SecurityAttributes)
    refusals = {
        "a pool of managed memory": properties.allocType == abi.CU_MEM_ALLOCATION_TYPE_MANAGED,
        "a memory pool that is not on the device": location.type != abi.CU_MEM_LOCATION_TYPE_DEVICE,
        "a memory pool that can be shared (handleTypes)": properties.handleTypes,
        "a memory pool for hardware decompression (usage)": properties.usage,
        "a memory pool for GPUDirect RDMA": properties.gpuDirectRDMACapable,
    }
    for what, is_asked_for in refusals.items():
        if is_asked_for:
            raise unsupported(what)
    check_device(location.id)
    return Pool(properties.maxSize).handle


@export("cuMemPoolDestroy cudaMemPoolDestroy", "p")
def destroy(handle: int) -> None:
    require(_pool(handle) is not _DEFAULT_POOL)
    if SESSION.remove(handle, Pool) is _current_pool:
        set_current_pool(0, _DEFAULT_POOL.handle)


@export("cuMemPoolTrimTo cudaMemPoolTrimTo", "p _")
def trim(handle: int) -> None:
    """A pool holds only memory that is in use, which cannot be trimmed."""
    _pool(handle)


def _attribute_value(which: int, address: int) -> Any:
    require_member(which, abi.CUmemPool_attribute)
    return value_at(address, ctypes.c_uint64 if which in _SIZES else ctypes.c_int32)


@export("cuMemPoolSetAttribute cudaMemPoolSetAttribute", "p i p")
def set_attribute(handle: int, which: int, address: int) -> None:
    pool = _pool(handle)
    value = _attribute_value(which, address).value
    if which in _HIGH_WATERMARKS:  # a watermark can only be reset, and then starts from what is in use
        require(value == 0)
        value = pool.used_bytes
    else:
        require(which in _REUSE_SWITCHES or which == abi.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
    pool.attributes[which] = value


@export("cuMemPoolGetAttribute cudaMemPoolGetAttribute", "p i p")
def attribute(handle: int, which: int, address: int) -> None:
    _attribute_value(which, address).value = _pool(handle).attributes.get(which, 0)
