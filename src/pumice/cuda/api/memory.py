"""Allocates, registers and frees memory."""

from __future__ import annotations

from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api import pools
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require
from pumice.cuda.work import refuse_unsafe_call
from pumice.ir.types import align_up

_PITCH_ALIGNMENT = 512
_PITCHED_ELEMENT_SIZES = (4, 8, 16)
# Pinned memory is always portable and mapped, and write-combining changes only its speed.
_PINNED_FLAGS = abi.CU_MEMHOSTALLOC_PORTABLE | abi.CU_MEMHOSTALLOC_DEVICEMAP | abi.CU_MEMHOSTALLOC_WRITECOMBINED
_REGISTER_FLAGS = abi.CU_MEMHOSTREGISTER_PORTABLE | abi.CU_MEMHOSTREGISTER_DEVICEMAP | abi.CU_MEMHOSTREGISTER_READ_ONLY
_REFUSED_REGISTER_FLAGS = {abi.CU_MEMHOSTREGISTER_IOMEMORY: "cudaHostRegisterIoMemory"}


def _allocate(size: int, kind: Kind, flags: int = 0) -> int:
    refuse_unsafe_call()
    return ALLOCATIONS.allocate(size, kind, flags).address if size else 0


@export("cudaMalloc", ">p z")
def allocate(size: int) -> int:
    return _allocate(size, Kind.DEVICE)


@export("cuMemAlloc_v2", ">p z")
def allocate_for_driver(size: int) -> int:
    require(size)
    return allocate(size)


@export("cudaMallocPitch", ">p >z z z")
def allocate_rows(width: int, height: int) -> tuple[int, int]:
    pitch = align_up(width, _PITCH_ALIGNMENT)
    return allocate(pitch * height), pitch


@export("cuMemAllocPitch_v2", ">p >z z z u")
def allocate_rows_for_driver(width: int, height: int, element_bytes: int) -> tuple[int, int]:
    require(width and height and element_bytes in _PITCHED_ELEMENT_SIZES)
    return allocate_rows(width, height)


@export("cudaMalloc3D", "* E", abi.cudaPitchedPtr)
def allocate_volume(result: Any, extent: Any) -> None:
    result.ptr, result.pitch = allocate_rows(extent.width, extent.height * extent.depth)
    result.xsize = extent.width
    result.ysize = extent.height


@export("cudaMallocManaged", ">p z u")
def allocate_managed(size: int, flags: int) -> int:
    """The flags restrict only a device without concurrent managed access, and this one has it."""
    require(flags in (abi.CU_MEM_ATTACH_GLOBAL, abi.CU_MEM_ATTACH_HOST))
    return _allocate(size, Kind.MANAGED)


@export("cuMemAllocManaged", ">p z u")
def allocate_managed_for_driver(size: int, flags: int) -> int:
    require(size)
    return allocate_managed(size, flags)


@export("cuMemAllocHost_v2 cudaMallocHost", ">p z")
@export("cuMemHostAlloc cudaHostAlloc", ">p z u")
def allocate_pinned(size: int, flags: int = 0) -> int:
    require_flags(flags, _PINNED_FLAGS)
    return _allocate(size, Kind.PINNED, flags)


@export("cuMemFree_v2 cudaFree", "p")
def free(address: int) -> None:
    if address:
        refuse_unsafe_call()
        pools.free(address)


@export("cuMemFreeHost cudaFreeHost", "p")
def free_pinned(address: int) -> None:
    if address:
        refuse_unsafe_call()
        ALLOCATIONS.remove(ALLOCATIONS.starting_at(address, Kind.PINNED))


@export("cuMemHostRegister_v2 cudaHostRegister", "p z u")
def register(address: int, size: int, flags: int) -> None:
    require(address and size)
    require_flags(flags, _REGISTER_FLAGS, _REFUSED_REGISTER_FLAGS)
    with ALLOCATIONS.lock:
        require(ALLOCATIONS.find(address, size) is None, Status.ALREADY_REGISTERED)
        ALLOCATIONS.add(Allocation(address, size, Kind.REGISTERED, flags=flags))


@export("cuMemHostUnregister cudaHostUnregister", "p")
def unregister(address: int) -> None:
    require(address in ALLOCATIONS.by_start, Status.NOT_REGISTERED)
    ALLOCATIONS.remove(ALLOCATIONS.starting_at(address, Kind.REGISTERED))


@export("cuMemGetInfo_v2 cudaMemGetInfo", ">z >z", optional_result=True)
def memory_info() -> tuple[int, int]:
    """Gives the free memory and the total."""
    pools.collect_graph_memory()
    total = SESSION.device.memory_bytes
    used = sum(allocation.size for allocation in ALLOCATIONS.all() if allocation.kind is not Kind.REGISTERED)
    return max(total - used, 0), total
