"""Virtual memory management: reserved addresses, physical memory, and the mappings between them.

None of these belongs to a context, and none of the functions needs one.
"""

from __future__ import annotations

import ctypes
import mmap
from dataclasses import dataclass, field
from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api.devices import shares_addresses
from pumice.cuda.api.locations import access_by_gpu, check_handle_types, gpu_of
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Gpu
from pumice.cuda.status import CudaError, Status, require, unsupported
from pumice.cuda.work import wait_for_gpu
from pumice.errors import Error
from pumice.runtime import virtual_memory
from pumice.runtime.backend import Access
from pumice.runtime.virtual_memory import GRANULARITY, PhysicalMemory

_FILE_DESCRIPTOR = abi.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR


class _Memory:
    """What cuMemCreate makes. It lasts until it has been released and unmapped."""

    def __init__(self, physical: PhysicalMemory, properties: Any, is_imported: bool = False) -> None:
        self.physical = physical
        self.properties = abi.CUmemAllocationProp.from_buffer_copy(properties)
        self.gpu = gpu_of(properties.location)
        self.is_imported = is_imported
        self.users = 1  # the handles that have not been released
        self.mappings = 0
        self.handle = SESSION.add(self)
        _MEMORIES.add(self)

    def drop_if_unused(self) -> None:
        if not self.users and not self.mappings:
            SESSION.forget(self.handle)
            _MEMORIES.discard(self)


@dataclass
class _Mapping:
    memory: _Memory
    access: dict[Gpu, Access] = field(default_factory=dict)  # for the GPUs that have any


_MEMORIES: set[_Memory] = set()
_RESERVATIONS: dict[int, range] = {}  # by their starts
_MAPPINGS: dict[Allocation, _Mapping] = {}


def created_bytes(gpu: Gpu) -> int:
    return sum(memory.physical.size for memory in list(_MEMORIES) if memory.gpu is gpu and not memory.is_imported)


def handle_types_of(allocation: Allocation) -> int:
    return int(_MAPPINGS[allocation].memory.properties.requestedHandleTypes)


def access_to(allocation: Allocation, gpu: Gpu) -> Access:
    return _MAPPINGS[allocation].access.get(gpu, Access.NONE)


def _require_support() -> None:
    gpu = SESSION.gpu_at(0)
    if not shares_addresses(gpu):
        raise unsupported(f"virtual memory management on {gpu.device.description}")


# Addresses


def reservation_holding(address: int) -> range:
    for reservation in list(_RESERVATIONS.values()):
        if address in reservation:
            return reservation
    raise CudaError(Status.INVALID_VALUE)


def _require_reserved(address: int, size: int) -> None:
    """A mapping may span reservations that touch."""
    end = address + size
    while address < end:
        address = reservation_holding(address).stop


@export("cuMemAddressReserve", ">p z z p z", always=True)
def reserve(size: int, alignment: int, hint: int, flags: int) -> int:
    _require_support()
    require(size and not flags and alignment.bit_count() <= 1)
    require(size % mmap.PAGESIZE == 0 and hint % mmap.PAGESIZE == 0)
    address = virtual_memory.reserve_addresses(size, alignment, hint)
    _RESERVATIONS[address] = range(address, address + size)
    return address


@export("cuMemAddressFree", "p z", always=True)
def free_addresses(address: int, size: int) -> None:
    with ALLOCATIONS.lock:
        require(size and _RESERVATIONS.get(address) == range(address, address + size))
        require(ALLOCATIONS.find(address, size) is None)
        del _RESERVATIONS[address]
        virtual_memory.release_addresses(address, size)


# Physical memory


def _check_properties(properties: Any) -> None:
    _require_support()
    require(properties.type == abi.CU_MEM_ALLOCATION_TYPE_PINNED and not properties.win32HandleMetaData)
    require(properties.location.type != abi.CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT)
    check_handle_types(properties.requestedHandleTypes)
    flags = properties.allocFlags
    require_member(flags.compressionType, abi.CUmemAllocationCompType)
    refusals = {
        "virtual memory on the host": gpu_of(properties.location) is None,
        "memory for GPUDirect RDMA": flags.gpuDirectRDMACapable,
        "memory for sparse arrays or hardware decompression (usage)": flags.usage,
    }
    for what, is_asked_for in refusals.items():
        if is_asked_for:
            raise unsupported(what)


@export("cuMemGetAllocationGranularity", ">z * i", abi.CUmemAllocationProp, always=True)
def granularity(properties: Any, option: int) -> int:
    _check_properties(properties)
    require_member(option, abi.CUmemAllocationGranularity_flags)
    return GRANULARITY


@export("cuMemCreate", ">p z * z", abi.CUmemAllocationProp, always=True)
def create(size: int, properties: Any, flags: int) -> int:
    _check_properties(properties)
    require(size and size % GRANULARITY == 0 and not flags)
    gpu = SESSION.gpu_at(properties.location.id)
    require(created_bytes(gpu) + size <= gpu.device.memory_bytes, Status.OUT_OF_MEMORY)
    return _Memory(PhysicalMemory(size), properties).handle


def _memory(handle: int) -> _Memory:
    memory = SESSION.get(handle, _Memory, Status.INVALID_VALUE)
    require(memory.users)
    return memory


@export("cuMemRelease", "p", always=True)
def release(handle: int) -> None:
    with ALLOCATIONS.lock:
        memory = _memory(handle)
        memory.users -= 1
        memory.drop_if_unused()


@export("cuMemRetainAllocationHandle", ">p p", always=True)
def retain(address: int) -> int:
    with ALLOCATIONS.lock:
        (allocation,) = ALLOCATIONS.mappings(address, 1)
        memory = _MAPPINGS[allocation].memory
        memory.users += 1
        return memory.handle


@export("cuMemGetAllocationPropertiesFromHandle", "* p", abi.CUmemAllocationProp, always=True)
def properties_of(result: Any, handle: int) -> None:
    ctypes.pointer(result)[0] = _memory(handle).properties


@export("cuMemExportToShareableHandle", ">i p i z", always=True)
def export_memory(handle: int, handle_type: int, flags: int) -> int:
    memory = _memory(handle)
    require(not flags and handle_type == memory.properties.requestedHandleTypes == _FILE_DESCRIPTOR)
    return memory.physical.export()


@export("cuMemImportFromShareableHandle", ">p p i", always=True)
def import_memory(descriptor: int, handle_type: int) -> int:
    """The descriptor does not say which GPU the memory is on, so it counts as the current one's."""
    _require_support()
    check_handle_types(handle_type)
    require(handle_type)
    try:
        physical = PhysicalMemory.imported(descriptor)
    except Error as error:
        raise CudaError(Status.INVALID_VALUE, str(error)) from None
    properties = abi.CUmemAllocationProp(type=abi.CU_MEM_ALLOCATION_TYPE_PINNED, requestedHandleTypes=handle_type)
    properties.location.type = abi.CU_MEM_LOCATION_TYPE_DEVICE
    properties.location.id = SESSION.current.gpu.ordinal
    return _Memory(physical, properties, is_imported=True).handle


# Mappings


@export("cuMemMap", "p z z p z", always=True)
def map_memory(address: int, size: int, offset: int, handle: int, flags: int) -> None:
    """The reference says that the offset must be zero for now."""
    with ALLOCATIONS.lock:
        memory = _memory(handle)
        require(not flags and address % GRANULARITY == 0 and size % GRANULARITY == 0)
        require(offset == 0 and 0 < size <= memory.physical.size)
        _require_reserved(address, size)
        require(ALLOCATIONS.find(address, size) is None)
        virtual_memory.map_memory(address, size, memory.physical)
        assert memory.gpu
        allocation = Allocation(address, size, Kind.MAPPED, context=None, gpu=memory.gpu, is_readable=False)
        _MAPPINGS[ALLOCATIONS.add(allocation)] = _Mapping(memory)
        memory.mappings += 1


def _whole_mappings(address: int, size: int) -> list[Allocation]:
    allocations = ALLOCATIONS.mappings(address, size)
    require(allocations[0].address == address and allocations[-1].end == address + size)
    return allocations


def _change_access(allocations: list[Allocation], wanted: dict[Gpu, Access]) -> None:
    """Work that has been issued keeps the access that it had."""
    for gpu, access in wanted.items():
        if any(access_to(allocation, gpu) > access for allocation in allocations):
            wait_for_gpu(gpu)
        for allocation in allocations:
            granted = _MAPPINGS[allocation].access
            if access is access_to(allocation, gpu):
                continue
            if granted.pop(gpu, None):
                gpu.device.backend.set_access(allocation.address, allocation.size, Access.NONE)
            if access:
                gpu.device.backend.set_access(allocation.address, allocation.size, access)
                granted[gpu] = access
            allocation.is_readable = bool(granted)


@export("cuMemSetAccess", "p z p z", always=True)
def set_access(address: int, size: int, descriptors: int, count: int) -> None:
    _change_access(_whole_mappings(address, size), access_by_gpu(descriptors, count))


@export("cuMemGetAccess", ">z * p", abi.CUmemLocation, always=True)
def get_access(location: Any, address: int) -> int:
    gpu = gpu_of(location)
    (allocation,) = ALLOCATIONS.mappings(address, 1)
    return access_to(allocation, gpu) if gpu else Access.NONE


@export("cuMemUnmap", "p z", always=True)
def unmap(address: int, size: int) -> None:
    """Any GPU may still be copying to the range, with or without access to it."""
    allocations = _whole_mappings(address, size)
    for gpu in SESSION.gpus:
        wait_for_gpu(gpu)
    _change_access(allocations, dict.fromkeys(SESSION.gpus, Access.NONE))
    with ALLOCATIONS.lock:
        for allocation in allocations:
            ALLOCATIONS.remove(allocation)
            virtual_memory.unmap_memory(allocation.address, allocation.size)
            memory = _MAPPINGS.pop(allocation).memory
            memory.mappings -= 1
            memory.drop_if_unused()
