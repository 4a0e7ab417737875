"""Contexts: their lifetimes, their flags and each thread's stack of them."""

from __future__ import annotations

from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Kind
from pumice.cuda.api.devices import check_device
from pumice.cuda.api.modules import reset_modules
from pumice.cuda.enums import require_flags, require_member
from pumice.cuda.exports import export
from pumice.cuda.session import PRIMARY_CONTEXT, SESSION, Context
from pumice.cuda.status import Status, require, unsupported
from pumice.cuda.work import CAPTURES

_API_VERSION = 3020  # the last release that changed the binary interface of contexts
_SCHEDULES = (abi.CU_CTX_SCHED_AUTO, abi.CU_CTX_SCHED_SPIN, abi.CU_CTX_SCHED_YIELD, abi.CU_CTX_SCHED_BLOCKING_SYNC)
# These flags choose how the host waits, or ask for what always holds here.
_SERVED_FLAGS = abi.CU_CTX_SCHED_MASK | abi.CU_CTX_MAP_HOST | abi.CU_CTX_LMEM_RESIZE_TO_MAX | abi.CU_CTX_SYNC_MEMOPS
_REFUSED_FLAGS = {
    abi.CU_CTX_COREDUMP_ENABLE: "CU_CTX_COREDUMP_ENABLE",
    abi.CU_CTX_USER_COREDUMP_ENABLE: "CU_CTX_USER_COREDUMP_ENABLE",
}
# Memory from a pool outlives every context, a mirror goes with its registered memory, and a variable with its module.
_FREED_WITH_CONTEXT = (Kind.DEVICE, Kind.PINNED, Kind.MANAGED, Kind.REGISTERED, Kind.OPAQUE)


def context_of(handle: int = 0) -> Context:
    """A null handle stands for the current context."""
    return SESSION.get(handle or current(), Context, Status.INVALID_CONTEXT)


def _checked_flags(flags: int) -> int:
    require_flags(flags, _SERVED_FLAGS, _REFUSED_FLAGS)
    require(flags & abi.CU_CTX_SCHED_MASK in _SCHEDULES)
    return flags


def _free_memory(handle: int) -> None:
    SESSION.device.synchronize()
    for allocation in ALLOCATIONS.all():
        if allocation.context == handle and allocation.kind in _FREED_WITH_CONTEXT:
            ALLOCATIONS.remove(allocation)


# The primary context


@export("cudaSetDevice", "i", always=True)
def set_device(device: int) -> None:
    check_device(device)
    set_current(PRIMARY_CONTEXT)
    SESSION.primary.is_held_by_runtime = True


@export("cudaInitDevice", "i u u", always=True)
def initialize_device(device: int, device_flags: int, flags: int) -> None:
    check_device(device)
    require_flags(flags, abi.cudaInitDeviceFlagsAreValid)
    if flags:
        set_primary_flags(device, device_flags)
    SESSION.primary.is_held_by_runtime = True


@export("cuDevicePrimaryCtxRetain", ">p i", always=True)
def retain(device: int) -> int:
    check_device(device)
    SESSION.primary.users += 1
    return PRIMARY_CONTEXT


def _is_primary_active() -> bool:
    return SESSION.primary.users > 0 or SESSION.primary.is_held_by_runtime


@export("cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2", "i", always=True)
def release(device: int) -> None:
    check_device(device)
    require(SESSION.primary.users, Status.INVALID_CONTEXT)
    SESSION.primary.users -= 1
    if not _is_primary_active():
        reset_primary(device)


@export("cuDevicePrimaryCtxGetState", "i >u >i", always=True)
def primary_state(device: int) -> tuple[int, bool]:
    check_device(device)
    return SESSION.primary.flags, _is_primary_active()


@export("cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2", "i u")
def set_primary_flags(device: int, flags: int) -> None:
    check_device(device)
    SESSION.primary.flags = _checked_flags(flags)


@export("cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2", "i", always=True)
def reset_primary(device: int) -> None:
    check_device(device)
    _free_memory(PRIMARY_CONTEXT)
    reset_modules(PRIMARY_CONTEXT)
    SESSION.primary.sticky = Status.SUCCESS
    SESSION.primary.flags = 0
    SESSION.primary.cache_preference = abi.CU_FUNC_CACHE_PREFER_NONE
    SESSION.primary.is_held_by_runtime = False


@export("cudaDeviceReset cudaThreadExit", always=True)
def reset_device() -> None:
    """The runtime leaves alone a context that the program created through the driver."""
    if SESSION.context == PRIMARY_CONTEXT:
        reset_primary(0)


# Other contexts


@export("cuCtxCreate_v2", ">p u i", always=True)
def create(flags: int, device: int) -> int:
    context = Context(SESSION.gpu_at(device), 0)
    context.flags = _checked_flags(flags)
    context.users = 1
    context.handle = SESSION.add(context)
    SESSION.push(context)
    return context.handle


@export("cuCtxCreate_v3", ">p p i u i", always=True)
def create_with_affinity(affinities: int, count: int, flags: int, device: int) -> int:
    if affinities and count:
        raise unsupported("a context's execution affinity")
    return create(flags, device)


@export("cuCtxCreate_v4", ">p ? u i", abi.CUctxCreateParams, always=True)
def create_with_parameters(parameters: Any, flags: int, device: int) -> int:
    if parameters is None:
        return create(flags, device)
    if parameters.cigParams:
        raise unsupported("a context that shares a graphics queue (cigParams)")
    return create_with_affinity(parameters.execAffinityParams, parameters.numExecAffinityParams, flags, device)


@export("cuCtxAttach", ">p 0")
def attach() -> int:
    context_of().users += 1
    return current()


@export("cuCtxDetach", "p", always=True)
def detach(handle: int) -> None:
    if handle == PRIMARY_CONTEXT:
        release(0)
        return
    context = SESSION.get(handle, Context, Status.INVALID_CONTEXT)
    context.users -= 1
    if not context.users:
        destroy(handle)


@export("cuCtxDestroy_v2", "p", always=True)
def destroy(handle: int) -> None:
    require(handle != PRIMARY_CONTEXT, Status.INVALID_CONTEXT)
    SESSION.remove(handle, Context, Status.INVALID_CONTEXT)
    if current() == handle:
        pop()
    _free_memory(handle)


# The current context


@export("cuCtxGetCurrent", ">p", always=True)
def current() -> int:
    return SESSION.thread.contexts[-1] if SESSION.thread.contexts else 0


@export("cuCtxSetCurrent", "p", always=True)
def set_current(handle: int) -> None:
    """Replaces the top of the stack. A null handle only removes it."""
    if handle:
        context_of(handle)
    if current():
        pop()
    if handle:
        push(handle)


@export("cuCtxPushCurrent_v2", "p", always=True)
def push(handle: int) -> None:
    SESSION.push(SESSION.get(handle, Context, Status.INVALID_CONTEXT))


@export("cuCtxPopCurrent_v2", ">p", always=True, optional_result=True)
def pop() -> int:
    return SESSION.pop()


@export("cuCtxGetDevice", ">i", always=True)
@export("cuCtxGetDevice_v2", ">i p", always=True)
def device_of(handle: int = 0) -> int:
    context_of(handle)
    return 0


@export("cuCtxGetFlags", ">u")
def get_flags() -> int:
    return context_of().flags


@export("cudaGetDeviceFlags", ">u")
def get_device_flags() -> int:
    """The runtime always maps host memory, and says so."""
    return get_flags() | abi.CU_CTX_MAP_HOST


@export("cuCtxSetFlags cudaSetDeviceFlags", "u")
def set_flags(flags: int) -> None:
    context_of().flags = _checked_flags(flags)


@export("cuCtxGetId", "p >z")
def id_of(handle: int) -> int:
    context_of(handle)
    return handle or current()


@export("cuCtxGetApiVersion", "p >u")
def api_version(handle: int) -> int:
    context_of(handle)
    return _API_VERSION


@export("cuCtxSynchronize cudaDeviceSynchronize cudaThreadSynchronize")
@export("cuCtxSynchronize_v2", "p")
def synchronize(handle: int = 0) -> None:
    if handle:
        context_of(handle)
    if CAPTURES:  # captured work does not run, so there is no end of it to wait for
        CAPTURES[0].invalidate(Status.CAPTURE_UNSUPPORTED)
    SESSION.device.synchronize()


@export("cuCtxGetCacheConfig cudaDeviceGetCacheConfig", ">i")
def cache_preference() -> int:
    return context_of().cache_preference


@export("cuCtxSetCacheConfig cudaDeviceSetCacheConfig", "i")
def set_cache_preference(preference: int) -> None:
    require_member(preference, abi.CUfunc_cache)
    context_of().cache_preference = preference


@export("cuProfilerStart cuProfilerStop cudaProfilerStart cudaProfilerStop")
def profiler() -> None:
    """With no profiler attached, these do nothing on a GPU either."""
