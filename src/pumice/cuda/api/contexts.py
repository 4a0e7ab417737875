"""Contexts and their preferences."""

from __future__ import annotations

from dataclasses import dataclass

from pumice.cuda.allocations import ALLOCATIONS, Kind
from pumice.cuda.api.devices import check_device
from pumice.cuda.api.modules import reload_variables
from pumice.cuda.exports import PRIMARY_CONTEXT, export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require


@dataclass(eq=False)
class Context:
    flags: int = 0
    users: int = 0
    cache_preference: int = 0


_PRIMARY = SESSION.objects[PRIMARY_CONTEXT] = Context()


def _context(handle: int = 0) -> Context:
    return SESSION.get(handle or current(), Context, Status.INVALID_CONTEXT)


@export("cuDevicePrimaryCtxRetain", ">p i", always=True)
def retain(device: int) -> int:
    check_device(device)
    _PRIMARY.users += 1
    return PRIMARY_CONTEXT


@export("cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2", "i", always=True)
def release(device: int) -> None:
    check_device(device)
    _PRIMARY.users = max(_PRIMARY.users - 1, 0)


@export("cuDevicePrimaryCtxGetState", "i >u >i", always=True)
def primary_state(device: int) -> tuple[int, int]:
    check_device(device)
    return _PRIMARY.flags, _PRIMARY.users > 0 or PRIMARY_CONTEXT in SESSION.thread.contexts


@export("cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2", "_ u")
@export("cudaSetDeviceFlags", "u")
def set_primary_flags(flags: int) -> None:
    _PRIMARY.flags = flags


@export("cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2 cudaDeviceReset cudaThreadExit", always=True)
def reset() -> None:
    """Memory belongs to the device, not to a context, so it goes only if no other context could own it."""
    SESSION.sticky = Status.SUCCESS
    synchronize()
    if sum(isinstance(thing, Context) for thing in list(SESSION.objects.values())) == 1:
        for allocation in list(ALLOCATIONS.by_start.values()):
            if allocation.kind is not Kind.MODULE and allocation.address in ALLOCATIONS.by_start:
                ALLOCATIONS.remove(allocation.address, allocation.kind)
        reload_variables()


@export("cuCtxCreate_v2", ">p u i", always=True)
@export("cuCtxCreate_v3", ">p _ _ u i", always=True)
@export("cuCtxCreate_v4", ">p _ u i", always=True)
def create(flags: int, device: int) -> int:
    check_device(device)
    push(handle := SESSION.add(Context(flags, users=1)))
    return handle


@export("cuCtxAttach", ">p")
def attach() -> int:
    _context().users += 1
    return current()


@export("cuCtxDetach", "p", always=True)
def detach(handle: int) -> None:
    _context(handle).users -= 1
    if not _context(handle).users and handle != PRIMARY_CONTEXT:
        destroy(handle)


@export("cuCtxDestroy_v2", "p", always=True)
def destroy(handle: int) -> None:
    require(handle != PRIMARY_CONTEXT and _context(handle), Status.INVALID_CONTEXT)
    SESSION.remove(handle, Context)
    SESSION.sticky = Status.SUCCESS
    if current() == handle:
        pop()


@export("cuCtxGetCurrent", ">p", always=True)
def current() -> int:
    return SESSION.thread.contexts[-1] if SESSION.thread.contexts else 0


@export("cuCtxSetCurrent", "p", always=True)
def set_current(handle: int) -> None:
    SESSION.thread.contexts[-1:] = [handle] if handle and _context(handle) else []


@export("cuCtxPushCurrent_v2", "p", always=True)
def push(handle: int) -> None:
    SESSION.get(handle, Context, Status.INVALID_CONTEXT)
    SESSION.thread.contexts.append(handle)


@export("cuCtxPopCurrent_v2", ">p", always=True)
def pop() -> int:
    require(current(), Status.INVALID_CONTEXT)
    return SESSION.thread.contexts.pop()


@export("cuCtxGetDevice", ">i", always=True)
@export("cuCtxGetDevice_v2", ">i p", always=True)
def device_of(handle: int = 0) -> int:
    _context(handle)
    return 0


@export("cuCtxGetFlags cudaGetDeviceFlags", ">u")
def flags_of() -> int:
    return _context().flags


@export("cuCtxGetId", "p >z")
def id_of(handle: int) -> int:
    _context(handle)
    return handle or current()


@export("cuCtxGetApiVersion", "_ >u")
def api_version() -> int:
    return 3020


@export("cuCtxSynchronize cuCtxSynchronize_v2 cudaDeviceSynchronize cudaThreadSynchronize")
def synchronize() -> None:
    SESSION.device.synchronize()


@export("cuCtxGetCacheConfig cudaDeviceGetCacheConfig", ">i")
def cache_preference() -> int:
    return _context().cache_preference


@export("cuCtxSetCacheConfig cudaDeviceSetCacheConfig", "i")
def set_cache_preference(preference: int) -> None:
    _context().cache_preference = preference


@export("cuCtxGetStreamPriorityRange cudaDeviceGetStreamPriorityRange", ">i >i")
def priority_range() -> tuple[int, int]:
    return 0, 0


@export("cuProfilerStart cuProfilerStop cudaProfilerStart cudaProfilerStop")
def profiler() -> None:
    """With no profiler attached, these do nothing on a GPU either."""
