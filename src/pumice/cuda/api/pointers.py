"""Questions about pointers."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api import virtual_memory
from pumice.cuda.api.devices import exports_memory
from pumice.cuda.c_data import array_at, clear, value_at
from pumice.cuda.enums import names_in, require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require, unsupported
from pumice.runtime.backend import Access

_NO_LOCALITY_DOMAIN = -1


@export("cuMemHostGetDevicePointer_v2 cudaHostGetDevicePointer", ">p p 0")
def device_pointer(address: int) -> int:
    allocation = ALLOCATIONS.holding(address)
    require(allocation.is_on_host or allocation.is_managed)
    if allocation.shift is None:
        raise unsupported(f"a kernel's use of registered memory on {SESSION.device.description}")
    return allocation.device_pointer(address)


@export("cuMemHostGetFlags cudaHostGetFlags", ">u p")
def host_flags(address: int) -> int:
    allocation = ALLOCATIONS.holding(address)
    require(allocation.is_on_host)
    return allocation.flags


@export("cuMemGetAddressRange_v2", ">p >z p", optional_result=True)
def address_range(address: int) -> tuple[int, int]:
    allocation = ALLOCATIONS.find(address)
    if allocation is None:
        raise CudaError(Status.NOT_FOUND)
    return allocation.address, allocation.size


def _memory_type(allocation: Allocation) -> int:
    return abi.CU_MEMORYTYPE_HOST if allocation.is_on_host else abi.CU_MEMORYTYPE_DEVICE


def _range(allocation: Allocation) -> range:
    """For mapped memory, CUDA gives the whole reservation."""
    if allocation.kind is Kind.MAPPED:
        return virtual_memory.reservation_holding(allocation.address)
    return range(allocation.address, allocation.end)


def _handle_types(allocation: Allocation) -> int:
    if allocation.kind is Kind.MAPPED:
        return virtual_memory.handle_types_of(allocation)
    return allocation.pool.handle_types if allocation.pool else abi.CU_MEM_HANDLE_TYPE_NONE


def _access(allocation: Allocation) -> int:
    """Returns what the current context's kernels may do to the memory."""
    context = SESSION.current
    if allocation.kind is Kind.MAPPED:
        return virtual_memory.access_to(allocation, context.gpu)
    if allocation.kind in (Kind.REGISTERED, Kind.ALIAS) and allocation.flags & abi.CU_MEMHOSTREGISTER_READ_ONLY:
        return Access.READ
    if allocation.gpu is context.gpu or allocation.is_on_host or allocation.is_managed:
        return Access.READ_WRITE
    if allocation.pool:
        return int(allocation.pool.access.get(context.gpu, Access.NONE))
    return Access.READ_WRITE if allocation.context in context.peers else Access.NONE


class _Attribute(NamedTuple):
    kind: Any
    value: Callable[[Allocation, int], int]  # given the allocation and the pointer
    default: int = 0  # for a pointer that CUDA does not know


_WORD = ctypes.c_uint64
_INT = ctypes.c_int32  # also the type of a boolean attribute, as libcu++'s own queries show
_ATTRIBUTES = {
    abi.CU_POINTER_ATTRIBUTE_CONTEXT: _Attribute(_WORD, lambda a, _: a.context.handle if a.context else 0),
    abi.CU_POINTER_ATTRIBUTE_MEMORY_TYPE: _Attribute(_INT, lambda a, _: _memory_type(a)),
    abi.CU_POINTER_ATTRIBUTE_DEVICE_POINTER: _Attribute(_WORD, Allocation.device_pointer),
    abi.CU_POINTER_ATTRIBUTE_HOST_POINTER: _Attribute(_WORD, Allocation.host_pointer),
    abi.CU_POINTER_ATTRIBUTE_BUFFER_ID: _Attribute(_WORD, lambda a, _: a.id),
    abi.CU_POINTER_ATTRIBUTE_IS_MANAGED: _Attribute(_INT, lambda a, _: a.is_managed),
    abi.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: _Attribute(_INT, lambda a, _: a.gpu.ordinal, abi.CU_DEVICE_INVALID),
    abi.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: _Attribute(_WORD, lambda a, _: _range(a).start),
    abi.CU_POINTER_ATTRIBUTE_RANGE_SIZE: _Attribute(_WORD, lambda a, _: len(_range(a))),
    abi.CU_POINTER_ATTRIBUTE_MAPPED: _Attribute(_INT, lambda a, _: True),
    abi.CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: _Attribute(_WORD, lambda a, _: a.pool.handle if a.pool else 0),
    abi.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: _Attribute(_INT, lambda a, _: a.syncs_copies),
    abi.CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: _Attribute(
        _INT, lambda a, _: a.kind is Kind.DEVICE and exports_memory(a.gpu)
    ),
    abi.CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: _Attribute(_INT, lambda a, _: _handle_types(a)),
    abi.CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: _Attribute(_INT, lambda a, _: False),
    abi.CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE: _Attribute(_INT, lambda a, _: False),
    abi.CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: _Attribute(_INT, lambda a, _: _access(a)),
    abi.CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: _Attribute(_WORD, lambda a, _: a.address),
    abi.CU_POINTER_ATTRIBUTE_MAPPING_SIZE: _Attribute(_WORD, lambda a, _: a.size),
}


def _attribute(which: int) -> _Attribute:
    require_member(which, abi.CUpointer_attribute)
    if which not in _ATTRIBUTES:
        raise unsupported(names_in(abi.CUpointer_attribute)[which])
    return _ATTRIBUTES[which]


@export("cuPointerGetAttribute", "p i p")
def pointer_attribute(result: int, which: int, address: int) -> None:
    attribute = _attribute(which)
    value = attribute.value(ALLOCATIONS.holding(address), address)
    require(value or which != abi.CU_POINTER_ATTRIBUTE_HOST_POINTER)
    value_at(result, attribute.kind).value = value


@export("cuPointerSetAttribute", "p i p")
def set_pointer_attribute(value: int, which: int, address: int) -> None:
    require(which == abi.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
    ALLOCATIONS.holding(address).syncs_copies = bool(value_at(value, ctypes.c_uint8).value)


@export("cuPointerGetAttributes", "u p p p")
def pointer_attributes(count: int, attributes: int, results: int, address: int) -> None:
    """Unlike the query of one attribute, this one answers for any pointer."""
    allocation = ALLOCATIONS.find(address)
    for which, result in zip(array_at(attributes, count, _INT), array_at(results, count), strict=True):
        attribute = _attribute(which)
        value = attribute.value(allocation, address) if allocation else attribute.default
        value_at(result, attribute.kind).value = value


@export("cudaPointerGetAttributes@12", "* p", abi.cudaPointerAttributes_12)
def describe_pointer_12(result: Any, address: int) -> None:
    clear(result)
    allocation = ALLOCATIONS.find(address)
    if allocation is None:
        result.type = abi.cudaMemoryTypeUnregistered
        result.device = abi.CU_DEVICE_INVALID
        result.hostPointer = address
        return
    result.type = abi.cudaMemoryTypeManaged if allocation.is_managed else _memory_type(allocation)
    result.device = allocation.gpu.ordinal
    result.hostPointer = allocation.host_pointer(address)
    result.devicePointer = allocation.device_pointer(address) if _access(allocation) else 0


@export("cudaPointerGetAttributes", "* p", abi.cudaPointerAttributes)
def describe_pointer(result: Any, address: int) -> None:
    describe_pointer_12(result, address)
    result.localityDomainOrdinal = _NO_LOCALITY_DOMAIN
