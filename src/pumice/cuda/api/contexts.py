"""Contexts: their lifetimes, their flags and each thread's stack of them."""

from __future__ import annotations

import ctypes
from typing import Any

from pumice.cuda import abi
from pumice.cuda.api.limits import restore_stack_size
from pumice.cuda.api.memory import free_memory_of
from pumice.cuda.api.modules import unload_from
from pumice.cuda.c_data import array_at
from pumice.cuda.enums import require_flags, require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import Status, require, unsupported
from pumice.cuda.work import CAPTURES, raise_failure, wait_for_context

_API_VERSION = 3020  # the last release that changed the binary interface of contexts
_SCHEDULES = (abi.CU_CTX_SCHED_AUTO, abi.CU_CTX_SCHED_SPIN, abi.CU_CTX_SCHED_YIELD, abi.CU_CTX_SCHED_BLOCKING_SYNC)
# These flags choose how the host waits, or ask for what always holds here.
_SERVED_FLAGS = abi.CU_CTX_SCHED_MASK | abi.CU_CTX_MAP_HOST | abi.CU_CTX_LMEM_RESIZE_TO_MAX | abi.CU_CTX_SYNC_MEMOPS
_REFUSED_FLAGS = {
    abi.CU_CTX_COREDUMP_ENABLE: "CU_CTX_COREDUMP_ENABLE",
    abi.CU_CTX_USER_COREDUMP_ENABLE: "CU_CTX_USER_COREDUMP_ENABLE",
}


def context_of(handle: int = 0) -> Context:
    """A null handle stands for the current context."""
    return SESSION.get(handle or current(), Context, Status.INVALID_CONTEXT)


def _checked_flags(flags: int) -> int:
    require_flags(flags, _SERVED_FLAGS, _REFUSED_FLAGS)
    require(flags & abi.CU_CTX_SCHED_MASK in _SCHEDULES)
    return flags


def _release(context: Context) -> None:
    wait_for_context(context)
    unload_from(context)
    free_memory_of(context)


def _end(context: Context) -> None:
    context.end(_release)
    restore_stack_size(context.gpu)


# The primary contexts


@export("cudaSetDevice", "i", always=True)
def set_device(device: int) -> None:
    primary = SESSION.gpu_at(device).primary
    set_current(primary.handle)
    primary.is_held_by_runtime = True


@export("cudaGetDevice", ">i", always=True)
def get_device() -> int:
    return SESSION.gpus[SESSION.thread.current.gpu.ordinal].ordinal  # CuPy asks six times for one product


@export("cudaSetValidDevices", "p i", always=True)
def set_valid_devices(address: int, count: int) -> None:
    """No GPU is ever busy or prohibited, so a thread that has chosen none gets the first of the list."""
    require(0 <= count <= len(SESSION.gpus))
    gpus = [SESSION.gpu_at(ordinal) for ordinal in array_at(address, count, ctypes.c_int32)]
    if not current():
        SESSION.thread.current = (gpus or SESSION.gpus)[0].primary


@export("cudaInitDevice", "i u u", always=True)
def initialize_device(device: int, device_flags: int, flags: int) -> None:
    primary = SESSION.gpu_at(device).primary
    require_flags(flags, abi.cudaInitDeviceFlagsAreValid)
    if flags:
        set_primary_flags(device, device_flags)
    primary.is_held_by_runtime = True


@export("cuDevicePrimaryCtxRetain", ">p i", always=True)
def retain(device: int) -> int:
    primary = SESSION.gpu_at(device).primary
    primary.users += 1
    return primary.handle


def _is_active(primary: Context) -> bool:
    return primary.users > 0 or primary.is_held_by_runtime


@export("cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2", "i", always=True)
def release(device: int) -> None:
    primary = SESSION.gpu_at(device).primary
    require(primary.users, Status.INVALID_CONTEXT)
    primary.users -= 1
    if not _is_active(primary):
        _end(primary)


@export("cuDevicePrimaryCtxGetState", "i >u >i", always=True)
def primary_state(device: int) -> tuple[int, bool]:
    primary = SESSION.gpu_at(device).primary
    return primary.flags, _is_active(primary)


@export("cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2", "i u", always=True)
def set_primary_flags(device: int, flags: int) -> None:
    SESSION.gpu_at(device).primary.flags = _checked_flags(flags)


@export("cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2", "i", always=True)
def reset_primary(device: int) -> None:
    _end(SESSION.gpu_at(device).primary)


@export("cudaDeviceReset cudaThreadExit", always=True)
def reset_device() -> None:
    """The runtime leaves alone a context that the program created through the driver."""
    if SESSION.current.is_primary:
        reset_primary(SESSION.current.gpu.ordinal)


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
    context = SESSION.get(handle, Context, Status.INVALID_CONTEXT)
    if context.is_primary:
        release(context.gpu.ordinal)
        return
    context.users -= 1
    if not context.users:
        destroy(handle)


@export("cuCtxDestroy_v2", "p", always=True)
def destroy(handle: int) -> None:
    context = SESSION.get(handle, Context, Status.INVALID_CONTEXT)
    require(not context.is_primary, Status.INVALID_CONTEXT)
    _end(context)
    SESSION.forget(handle)
    context.sticky = Status.CONTEXT_IS_DESTROYED  # for the other threads that have it current
    if current() == handle:
        pop()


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
    return context_of(handle).gpu.ordinal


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
    return context_of(handle).id


@export("cuCtxGetApiVersion", "p >u")
def api_version(handle: int) -> int:
    context_of(handle)
    return _API_VERSION


@export("cuCtxSynchronize cudaDeviceSynchronize cudaThreadSynchronize")
@export("cuCtxSynchronize_v2", "p")
def synchronize(handle: int = 0) -> None:
    context = context_of(handle)
    for capture in list(CAPTURES):  # captured work does not run, so there is no end of it to wait for
        if any(stream.context is context for stream in capture.streams):
            capture.invalidate(Status.CAPTURE_UNSUPPORTED)
    wait_for_context(context)
    raise_failure(context)


@export("cuCtxGetCacheConfig cudaDeviceGetCacheConfig", ">i")
def cache_preference() -> int:
    return context_of().cache_preference


@export("cuCtxSetCacheConfig cudaDeviceSetCacheConfig", "i")
def set_cache_preference(preference: int) -> None:
    require_member(preference, abi.CUfunc_cache)
    context_of().cache_preference = preference


@export("cuCtxGetSharedMemConfig cudaDeviceGetSharedMemConfig", ">i")
def bank_size() -> int:
    context_of()
    return abi.CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE


@export("cuCtxSetSharedMemConfig cudaDeviceSetSharedMemConfig", "i")
def prefer_bank_size(preference: int) -> None:
    """CUDA documents that this does nothing on a device whose banks have a fixed size."""
    context_of()
    require_member(preference, abi.CUsharedconfig)


@export("cuCtxResetPersistingL2Cache cudaCtxResetPersistingL2Cache")
def reset_persisting_lines() -> None:
    """The device sets none of its cache aside, so no line is persisting."""
    context_of()


@export("cuProfilerStart cuProfilerStop cudaProfilerStart cudaProfilerStop")
def profiler() -> None:
    """With no profiler attached, these do nothing on a GPU either."""
