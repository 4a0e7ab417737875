"""Allocates, registers and frees memory."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api import pool_memory, pools, sharing, virtual_memory
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import check_caller, export
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import Status, require
from pumice.cuda.work import raise_failure, refuse_unsafe_call, wait_for_context, wait_for_gpu
from pumice.errors import OutOfMemoryError, UnsupportedError
from pumice.ir.types import align_up
from pumice.runtime.backend import Access

_PITCH_ALIGNMENT = 512
_PITCHED_ELEMENT_SIZES = (4, 8, 16)
# Pinned memory is always portable and mapped, and write-combining changes only its speed.
_PINNED_FLAGS = abi.CU_MEMHOSTALLOC_PORTABLE | abi.CU_MEMHOSTALLOC_DEVICEMAP | abi.CU_MEMHOSTALLOC_WRITECOMBINED
_REGISTER_FLAGS = abi.CU_MEMHOSTREGISTER_PORTABLE | abi.CU_MEMHOSTREGISTER_DEVICEMAP | abi.CU_MEMHOSTREGISTER_READ_ONLY
_REFUSED_REGISTER_FLAGS = {abi.CU_MEMHOSTREGISTER_IOMEMORY: "cudaHostRegisterIoMemory"}


def _allocate(size: int, kind: Kind, flags: int = 0) -> int:
    refuse_unsafe_call()
    if not size:
        return 0
    pool_memory.release_excess()
    try:
        return ALLOCATIONS.allocate(size, kind, flags).address
    except OutOfMemoryError:
        pool_memory.trim_all()
        return ALLOCATIONS.allocate(size, kind, flags).address


def _wait_before_freeing() -> None:
    refuse_unsafe_call()
    wait_for_context(SESSION.current)
    raise_failure(SESSION.current)


def free_memory_of(context: Context) -> None:
    """A variable goes with its module, and an alias with its registered memory."""
    if SESSION.checker:
        SESSION.checker.report_leaks(context)
    for allocation in ALLOCATIONS.all():
        if allocation.context is not context:
            continue
        if allocation.kind is Kind.REGISTERED:
            _unregister(allocation)
        elif allocation.kind is Kind.IMPORTED:
            sharing.close_import(allocation)
        elif allocation.kind in (Kind.DEVICE, Kind.PINNED, Kind.MANAGED, Kind.OPAQUE):
            ALLOCATIONS.remove(allocation)


@export("cudaMalloc", ">p z")
def allocate(size: int) -> int:
    return _allocate(size, Kind.DEVICE)


@export("cuMemAlloc_v2", ">p z")
def allocate_for_driver(size: int) -> int:
    SESSION.bound_context()
    require(size)
    return allocate(size)


@export("cudaMallocPitch", ">p >z z z")
def allocate_rows(width: int, height: int) -> tuple[int, int]:
    pitch = align_up(width, _PITCH_ALIGNMENT)
    address = allocate(pitch * height)
    if SESSION.checker:
        SESSION.checker.note_rows(address, width, pitch)
    return address, pitch


@export("cuMemAllocPitch_v2", ">p >z z z u")
def allocate_rows_for_driver(width: int, height: int, element_bytes: int) -> tuple[int, int]:
    SESSION.bound_context()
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
    SESSION.bound_context()
    require(size)
    return allocate_managed(size, flags)


@export("cuMemAllocHost_v2 cudaMallocHost", ">p z")
@export("cuMemHostAlloc cudaHostAlloc", ">p z u")
def allocate_pinned(size: int, flags: int = 0) -> int:
    require_flags(flags, _PINNED_FLAGS)
    return _allocate(size, Kind.PINNED, flags)


@export("cuMemFree_v2", "p")
def free(address: int) -> None:
    """CUDA documents that this does not wait if the memory was allocated in a stream's order."""
    if not address:
        return
    if ALLOCATIONS.starting_at(address, *pools.FREEABLE).kind is Kind.POOLED:
        refuse_unsafe_call()
    else:
        _wait_before_freeing()
    pools.free(address)


@export("cudaFree", "p", always=True)
def free_for_runtime(address: int) -> None:
    """A caching allocator's frees succeed even after a kernel has failed, and so must those of its stand-in."""
    allocation = ALLOCATIONS.by_start.get(address)
    if allocation and allocation.free:
        allocation.free(allocation)
        return
    check_caller()
    SESSION.bind_runtime()
    free(address)


@export("cuMemFreeHost cudaFreeHost", "p")
def free_pinned(address: int) -> None:
    if address:
        allocation = ALLOCATIONS.starting_at(address, Kind.PINNED)
        _wait_before_freeing()
        ALLOCATIONS.remove(allocation)


@export("cuMemHostRegister_v2 cudaHostRegister", "p z u")
def register(address: int, size: int, flags: int) -> None:
    """On a device whose kernels cannot reach the program's memory, registered memory still serves for copies."""
    require(address and size)
    require_flags(flags, _REGISTER_FLAGS, _REFUSED_REGISTER_FLAGS)
    refuse_unsafe_call()
    access = Access.READ if flags & abi.CU_MEMHOSTREGISTER_READ_ONLY else Access.READ_WRITE
    with ALLOCATIONS.lock:
        require(ALLOCATIONS.find(address, size) is None, Status.ALREADY_REGISTERED)
        shift = None
        with suppress(UnsupportedError):
            shift = SESSION.device.backend.register(address, size, access) - address
        ALLOCATIONS.add(Allocation(address, size, Kind.REGISTERED, flags=flags, shift=shift))
        if shift:
            ALLOCATIONS.add(Allocation(address + shift, size, Kind.ALIAS, flags=flags, shift=shift))


def _unregister(allocation: Allocation) -> None:
    """The program may free the memory next, and any GPU may still be using it."""
    for gpu in SESSION.gpus:
        wait_for_gpu(gpu)
    with ALLOCATIONS.lock:
        ALLOCATIONS.remove(allocation)
        if allocation.shift:
            ALLOCATIONS.remove(ALLOCATIONS.starting_at(allocation.address + allocation.shift, Kind.ALIAS))
        if allocation.shift is not None:
            allocation.gpu.device.backend.unregister(allocation.address)


@export("cuMemHostUnregister cudaHostUnregister", "p")
def unregister(address: int) -> None:
    require(address)
    require(address in ALLOCATIONS.by_start, Status.NOT_REGISTERED)
    allocation = ALLOCATIONS.starting_at(address, Kind.REGISTERED)
    refuse_unsafe_call()
    _unregister(allocation)


@export("cuMemGetInfo_v2 cudaMemGetInfo", ">z >z", optional_result=True)
def memory_info() -> tuple[int, int]:
    """Gives the current GPU's free memory and its total."""
    gpu = SESSION.current.gpu
    pools.collect_graph_memory()
    pool_memory.release_excess()
    # One array holds all the variables of a module.
    arrays = {id(a.array): a.array for a in ALLOCATIONS.all() if a.gpu is gpu and not a.is_on_host and not a.pool}
    used = sum(array.nbytes for array in arrays.values() if array is not None)
    used += pool_memory.reserved_bytes(gpu) + virtual_memory.created_bytes(gpu)
    total = gpu.device.memory_bytes
    return max(total - used, 0), total
