"""Memory pools as objects: which one is current, their attributes, who may use them, and their sharing."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Kind
from pumice.cuda.api import peers, sharing
from pumice.cuda.api.devices import exports_memory
from pumice.cuda.api.locations import access_by_gpu, check_handle_types, gpu_of
from pumice.cuda.api.pool_memory import TOKEN_BYTES, Pool
from pumice.cuda.c_data import value_at
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Gpu
from pumice.cuda.status import CudaError, Status, require, unsupported
from pumice.runtime.backend import Access

_FILE_DESCRIPTOR = abi.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
# The file of an exported pool has this text, the pool's token, and then the slot of the pool's GPU.
_EXPORT_MARK = b"Pumice memory pool "
_EXPORT_BYTES = len(_EXPORT_MARK) + TOKEN_BYTES + 1

# A location, and whether the memory is managed.
_Key = tuple[Gpu | None, bool]
_DEFAULT: dict[_Key, Pool] = {}
_CURRENT: dict[_Key, Pool] = {}


def pool_of(handle: int) -> Pool:
    return SESSION.get(handle, Pool, Status.INVALID_VALUE)


def _default_pool(key: _Key) -> Pool:
    with ALLOCATIONS.lock:
        if key not in _DEFAULT:
            _DEFAULT[key] = Pool(*key)
        return _DEFAULT[key]


def current_pool(location: Gpu | None, is_managed: bool = False) -> Pool:
    key = location, is_managed
    return _CURRENT.get(key) or _default_pool(key)


def _key(location: Any, allocation_type: int) -> _Key:
    """Managed memory need have no location."""
    require(allocation_type in (abi.CU_MEM_ALLOCATION_TYPE_PINNED, abi.CU_MEM_ALLOCATION_TYPE_MANAGED))
    is_managed = allocation_type == abi.CU_MEM_ALLOCATION_TYPE_MANAGED
    if is_managed and location.type == abi.CU_MEM_LOCATION_TYPE_NONE:
        return None, True
    return gpu_of(location), is_managed


def _make_current(key: _Key, handle: int) -> None:
    pool = pool_of(handle)
    require((pool.location, pool.is_managed) == key and not pool.is_imported)
    _CURRENT[key] = pool


@export("cuDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool", ">p i")
def default_of_device(device: int) -> int:
    return _default_pool((SESSION.gpu_at(device), False)).handle


@export("cuDeviceGetMemPool cudaDeviceGetMemPool", ">p i")
def current_of_device(device: int) -> int:
    return current_pool(SESSION.gpu_at(device)).handle


@export("cuDeviceSetMemPool cudaDeviceSetMemPool", "i p")
def set_current_of_device(device: int, handle: int) -> None:
    _make_current((SESSION.gpu_at(device), False), handle)


@export("cuMemGetDefaultMemPool cudaMemGetDefaultMemPool", ">p * i", abi.CUmemLocation)
def default_of_location(location: Any, allocation_type: int) -> int:
    return _default_pool(_key(location, allocation_type)).handle


@export("cuMemGetMemPool cudaMemGetMemPool", ">p * i", abi.CUmemLocation)
def current_of_location(location: Any, allocation_type: int) -> int:
    return current_pool(*_key(location, allocation_type)).handle


@export("cuMemSetMemPool cudaMemSetMemPool", "* i p", abi.CUmemLocation)
def set_current_of_location(location: Any, allocation_type: int, handle: int) -> None:
    _make_current(_key(location, allocation_type), handle)


@export("cuMemPoolCreate cudaMemPoolCreate", ">p *", abi.CUmemPoolProps)
def create(properties: Any) -> int:
    location, is_managed = _key(properties.location, properties.allocType)
    require(not properties.win32SecurityAttributes)
    check_handle_types(properties.handleTypes)
    refusals = {
        "sharing a pool of managed or host memory": properties.handleTypes and (is_managed or not location),
        "sharing a memory pool on a Vulkan device": properties.handleTypes
        and location
        and not exports_memory(location),
        "a memory pool for hardware decompression (usage)": properties.usage,
        "a memory pool for GPUDirect RDMA": properties.gpuDirectRDMACapable,
    }
    for what, is_asked_for in refusals.items():
        if is_asked_for:
            raise unsupported(what)
    return Pool(location, is_managed, properties.maxSize, properties.handleTypes).handle


@export("cuMemPoolDestroy cudaMemPoolDestroy", "p")
def destroy(handle: int) -> None:
    """The pool's allocations stay until they are freed."""
    pool = pool_of(handle)
    key = pool.location, pool.is_managed
    require(pool is not _DEFAULT.get(key))
    if _CURRENT.get(key) is pool:
        del _CURRENT[key]
    SESSION.forget(handle)
    pool.release_threshold = 0
    pool.release_excess()


@export("cuMemPoolTrimTo cudaMemPoolTrimTo", "p z")
def trim(handle: int, bytes_to_keep: int) -> None:
    pool_of(handle).trim(bytes_to_keep)


# Attributes

_REUSE_SWITCHES = (
    abi.CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES,
    abi.CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC,
    abi.CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
)
# These attributes count bytes, in 64 bits.
_SIZES: dict[int, Callable[[Pool], int]] = {
    abi.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: lambda pool: pool.release_threshold,
    abi.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: lambda pool: pool.reserved.current,
    abi.CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: lambda pool: pool.reserved.high,
    abi.CU_MEMPOOL_ATTR_USED_MEM_CURRENT: lambda pool: pool.used.current,
    abi.CU_MEMPOOL_ATTR_USED_MEM_HIGH: lambda pool: pool.used.high,
    abi.CU_MEMPOOL_ATTR_MAX_POOL_SIZE: lambda pool: pool.max_bytes,
}
_INTS: dict[int, Callable[[Pool], int]] = {
    abi.CU_MEMPOOL_ATTR_ALLOCATION_TYPE: lambda pool: (
        abi.CU_MEM_ALLOCATION_TYPE_MANAGED if pool.is_managed else abi.CU_MEM_ALLOCATION_TYPE_PINNED
    ),
    abi.CU_MEMPOOL_ATTR_EXPORT_HANDLE_TYPES: lambda pool: pool.handle_types,
    abi.CU_MEMPOOL_ATTR_LOCATION_ID: lambda pool: pool.location.ordinal if pool.location else 0,
    abi.CU_MEMPOOL_ATTR_LOCATION_TYPE: lambda pool: (
        abi.CU_MEM_LOCATION_TYPE_DEVICE if pool.location else abi.CU_MEM_LOCATION_TYPE_HOST
    ),
    abi.CU_MEMPOOL_ATTR_HW_DECOMPRESS_ENABLED: lambda pool: 0,
    abi.CU_MEMPOOL_ATTR_LOCALITY_DOMAIN_ID: lambda pool: -1,
}


def _attribute_value(which: int, address: int) -> Any:
    require_member(which, abi.CUmemPool_attribute)
    return value_at(address, ctypes.c_uint64 if which in _SIZES else ctypes.c_int32)


@export("cuMemPoolSetAttribute cudaMemPoolSetAttribute", "p i p")
def set_attribute(handle: int, which: int, address: int) -> None:
    pool = pool_of(handle)
    value = _attribute_value(which, address).value
    gauges = {abi.CU_MEMPOOL_ATTR_USED_MEM_HIGH: pool.used, abi.CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: pool.reserved}
    pool.release_excess()
    if which in gauges:  # a watermark can only be reset, and then starts from the current value
        require(value == 0)
        gauges[which].high = gauges[which].current
    elif which == abi.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        pool.release_threshold = value
    else:
        require(which in _REUSE_SWITCHES)
        pool.reuse_switches[which] = value


@export("cuMemPoolGetAttribute cudaMemPoolGetAttribute", "p i p")
def attribute(handle: int, which: int, address: int) -> None:
    pool = pool_of(handle)
    result = _attribute_value(which, address)
    pool.release_excess()
    result.value = pool.reuse_switches.get(which, 1) if which in _REUSE_SWITCHES else (_SIZES | _INTS)[which](pool)


# Access by other GPUs


@export("cuMemPoolSetAccess cudaMemPoolSetAccess", "p p z")
def set_access(handle: int, descriptors: int, count: int) -> None:
    pool = pool_of(handle)
    wanted = access_by_gpu(descriptors, count)
    for gpu, access in wanted.items():
        if gpu is pool.location:
            require(access is Access.READ_WRITE, Status.INVALID_DEVICE)
        elif access and pool.is_on_device:
            require(peers.can_access(gpu, pool.gpu), Status.INVALID_DEVICE)
    for gpu, access in wanted.items():
        if gpu is not pool.location:
            pool.set_access(gpu, access)


@export("cuMemPoolGetAccess cudaMemPoolGetAccess", ">i p *", abi.CUmemLocation)
def get_access(handle: int, location: Any) -> int:
    pool = pool_of(handle)
    gpu = gpu_of(location)
    if gpu is pool.location or pool.is_managed:
        return Access.READ_WRITE
    return pool.access.get(gpu, Access.NONE) if gpu else Access.NONE


# Sharing between processes. Each allocation is shared by itself, so a pool's file only says which pool it is.


@export("cuMemPoolExportToShareableHandle", ">i p i z")
@export("cudaMemPoolExportToShareableHandle", ">i p i u")
def export_pool(handle: int, handle_type: int, flags: int) -> int:
    pool = pool_of(handle)
    require(not flags and handle_type == pool.handle_types == _FILE_DESCRIPTOR)
    descriptor = os.memfd_create("pumice-pool")
    os.write(descriptor, _EXPORT_MARK + pool.token + bytes([pool.gpu.slot]))
    return descriptor


@export("cuMemPoolImportFromShareableHandle", ">p p i z")
@export("cudaMemPoolImportFromShareableHandle", ">p p i u")
def import_pool(descriptor: int, handle_type: int, flags: int) -> int:
    require(not flags and handle_type == _FILE_DESCRIPTOR)
    try:
        content = os.pread(descriptor, _EXPORT_BYTES, 0)
    except (OSError, OverflowError):
        raise CudaError(Status.INVALID_VALUE) from None
    require(len(content) == _EXPORT_BYTES and content.startswith(_EXPORT_MARK))
    require(content[-1] in SESSION.slots, Status.INVALID_DEVICE)
    pool = Pool(SESSION.gpu_at(SESSION.slots.index(content[-1])))
    pool.is_imported = True
    pool.token = content[len(_EXPORT_MARK) : -1]
    return pool.handle


@export("cuMemPoolExportPointer cudaMemPoolExportPointer", "* p", abi.CUmemPoolPtrExportData)
def export_pointer(result: Any, address: int) -> None:
    allocation = ALLOCATIONS.starting_at(address, Kind.POOLED)
    require(allocation.pool and allocation.pool.handle_types)
    sharing.export_memory(allocation, result)
    token_address = ctypes.addressof(result) + ctypes.sizeof(result) - TOKEN_BYTES
    ctypes.memmove(token_address, allocation.pool.token, TOKEN_BYTES)


@export("cuMemPoolImportPointer cudaMemPoolImportPointer", ">p p *", abi.CUmemPoolPtrExportData)
def import_pointer(handle: int, exported: Any) -> int:
    """Programs learn which pool a pointer belongs to by trying each."""
    pool = pool_of(handle)
    require(pool.is_imported and bytes(exported).endswith(pool.token))
    allocation = sharing.import_memory(bytes(exported), pool.gpu, None)
    pool.note_import(allocation)
    return allocation.address
