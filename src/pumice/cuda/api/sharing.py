"""Device memory that is shared between processes, by a handle of 64 bytes."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Context, Gpu
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import refuse_unsafe_call, wait_for_gpu
from pumice.errors import Error, UnsupportedError


@dataclass(eq=False)
class _Import:
    handle: bytes
    allocation: Allocation
    users: int = 1


_IMPORTS: dict[int, _Import] = {}  # by their addresses
_EXPORTED: set[bytes] = set()  # the handles that this process has made


def export_memory(allocation: Allocation, result: Any) -> None:
    if SESSION.checker:
        SESSION.checker.release_all()  # the export waits for all work
    handle = allocation.gpu.device.backend.export_memory(allocation.address)
    _EXPORTED.add(handle)
    ctypes.memmove(ctypes.addressof(result), handle, ctypes.sizeof(result))


def import_memory(handle: bytes, gpu: Gpu, context: Context | None) -> Allocation:
    """A context that opens a handle again gets the same address."""
    with ALLOCATIONS.lock:
        for earlier in _IMPORTS.values():
            if context and earlier.handle == handle and earlier.allocation.context is context:
                earlier.users += 1
                return earlier.allocation
        try:
            address, size = gpu.device.backend.import_memory(handle)
        except UnsupportedError:
            raise
        except Error as error:
            raise CudaError(Status.INVALID_HANDLE, str(error)) from None
        allocation = ALLOCATIONS.add(Allocation(address, size, Kind.IMPORTED, context=context, gpu=gpu))
        _IMPORTS[address] = _Import(handle, allocation)
        return allocation


def close_import(allocation: Allocation) -> None:
    """Any GPU may still be copying to the memory."""
    for gpu in SESSION.gpus:
        wait_for_gpu(gpu)
    if allocation.pool:
        allocation.pool.forget_import(allocation)
    with ALLOCATIONS.lock:
        ALLOCATIONS.remove(allocation)
        del _IMPORTS[allocation.address]
        allocation.gpu.device.backend.close_import(allocation.address)


@export("cuIpcGetMemHandle cudaIpcGetMemHandle", "* p", abi.CUipcMemHandle)
def get_handle(result: Any, address: int) -> None:
    """The handle stands for the whole allocation, wherever the pointer is in it."""
    allocation = ALLOCATIONS.holding(address)
    require(allocation.kind is Kind.DEVICE)
    export_memory(allocation, result)


@export("cuIpcOpenMemHandle_v2 cudaIpcOpenMemHandle", ">p H u")
def open_handle(handle: Any, flags: int) -> int:
    """The memory is attached to the current GPU whichever one it is on, which is what the flag asks for."""
    require_flags(flags, abi.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
    require(bytes(handle) not in _EXPORTED, Status.INVALID_CONTEXT)  # a process cannot open its own memory
    refuse_unsafe_call()
    context = SESSION.bound_context()
    return import_memory(bytes(handle), context.gpu, context).address


@export("cuIpcCloseMemHandle cudaIpcCloseMemHandle", "p")
def close_handle(address: int) -> None:
    allocation = ALLOCATIONS.starting_at(address, Kind.IMPORTED)
    require(allocation.context)
    refuse_unsafe_call()
    opened = _IMPORTS[address]
    opened.users -= 1
    if not opened.users:
        close_import(allocation)
