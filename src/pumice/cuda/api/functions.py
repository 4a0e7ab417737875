"""A function's attributes, its parameters and its occupancy."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Container
from math import prod
from typing import Any

from pumice.architecture import presented_architecture
from pumice.cuda import abi
from pumice.cuda.api import devices
from pumice.cuda.api.devices import ARCHITECTURE, DEFAULT_SHARED_BYTES, MAX_THREADS, WARP_SIZE, check_device
from pumice.cuda.api.modules import Function
from pumice.cuda.api.registration import function_of
from pumice.cuda.enums import names_in, require_flags, require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, unsupported
from pumice.ir.types import align_up

_PRESENTED = presented_architecture()
_DYNAMIC_SHARED = abi.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
_SHARED_MODE = abi.CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE
_REGISTERS = 32  # there are no registers to count, and this number limits no launch
_SHARED_BYTES_FOR_BLOCK = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)
CARVEOUTS = range(abi.CU_SHAREDMEM_CARVEOUT_DEFAULT, abi.CU_SHAREDMEM_CARVEOUT_MAX_SHARED + 1)  # a percentage, or -1


def _max_threads(function: Function) -> int:
    signature = function.kernel.signature
    if signature.required_block:
        return prod(signature.required_block)
    return function.max_threads or signature.max_threads


def _room_within(total: int, function: Function) -> int:
    """How much of a block's shared memory is left after the function's static part."""
    return max(total - function.kernel.plan.shared_bytes, 0)


# Each attribute's value until it is set. The attributes that are not here start at zero.
_INITIAL_VALUES: dict[int, Callable[[Function], int]] = {
    abi.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: _max_threads,
    abi.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: lambda function: function.kernel.plan.shared_bytes,
    abi.CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: lambda function: function.code.module.library.constant_bytes,
    abi.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: lambda function: function.kernel.plan.private_bytes,
    abi.CU_FUNC_ATTRIBUTE_NUM_REGS: lambda function: _REGISTERS,
    abi.CU_FUNC_ATTRIBUTE_PTX_VERSION: lambda function: function.code.architecture,
    abi.CU_FUNC_ATTRIBUTE_BINARY_VERSION: lambda function: ARCHITECTURE,
    _DYNAMIC_SHARED: lambda function: _room_within(DEFAULT_SHARED_BYTES, function),
    abi.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: lambda function: abi.CU_SHAREDMEM_CARVEOUT_DEFAULT,
}
# The values that each attribute may be given, apart from the size of dynamic shared memory and those below.
_SETTABLE_VALUES: dict[int, Container[int]] = {
    abi.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: CARVEOUTS,
    abi.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: (0, 1),
    abi.CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: names_in(abi.CUclusterSchedulingPolicy),
    _SHARED_MODE: names_in(abi.CUsharedMemoryMode),
}
# These attributes ask for clusters, which came after compute capability 8.0, unless they have one of these values.
_WITHOUT_CLUSTERS = {
    abi.CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: (0,),
    abi.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: (0, 1),
    abi.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: (0, 1),
    abi.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: (0, 1),
}
_RUNTIME_FIELDS = {
    "maxThreadsPerBlock": abi.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    "sharedSizeBytes": abi.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
    "constSizeBytes": abi.CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
    "localSizeBytes": abi.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
    "numRegs": abi.CU_FUNC_ATTRIBUTE_NUM_REGS,
    "ptxVersion": abi.CU_FUNC_ATTRIBUTE_PTX_VERSION,
    "binaryVersion": abi.CU_FUNC_ATTRIBUTE_BINARY_VERSION,
    "cacheModeCA": abi.CU_FUNC_ATTRIBUTE_CACHE_MODE_CA,
    "maxDynamicSharedSizeBytes": _DYNAMIC_SHARED,
    "preferredShmemCarveout": abi.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    "clusterDimMustBeSet": abi.CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET,
    "requiredClusterWidth": abi.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    "requiredClusterHeight": abi.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    "requiredClusterDepth": abi.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    "clusterSchedulingPolicyPreference": abi.CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    "nonPortableClusterSizeAllowed": abi.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    "deviceNodeUpdateStatus": abi.CU_FUNC_ATTRIBUTE_DEVICE_NODE_UPDATE_SUPPORTED,
    "sharedMemoryMode": _SHARED_MODE,
}


def _kernel_value(function: Function, which: int) -> int:
    if which in function.kernel_attributes:
        return function.kernel_attributes[which]
    return _INITIAL_VALUES[which](function) if which in _INITIAL_VALUES else 0


def _value(function: Function, which: int) -> int:
    """What was set for the function overrides what was set for its kernel, whichever came first."""
    return function.attributes[which] if which in function.attributes else _kernel_value(function, which)


def dynamic_shared_limit(function: Function, launch_mode: int = abi.CU_SHARED_MEMORY_MODE_DEFAULT) -> int:
    """The most dynamic shared memory that a launch may ask for.

    A mode, the launch's or else the function's, overrides the function's own limit. The device has no oversized
    shared memory, so the modes that allow it give all that there is.
    """
    mode = launch_mode or _value(function, _SHARED_MODE)
    if mode == abi.CU_SHARED_MEMORY_MODE_DEFAULT:
        return _value(function, _DYNAMIC_SHARED)
    if mode == abi.CU_SHARED_MEMORY_MODE_REQUIRE_PORTABLE:
        return _room_within(DEFAULT_SHARED_BYTES, function)
    return _room_within(_PRESENTED.max_shared_bytes, function)


@export("cuFuncGetAttribute", ">i i p")
def attribute(which: int, handle: int) -> int:
    require_member(which, abi.CUfunction_attribute)
    return _value(function_of(handle), which)


@export("cuKernelGetAttribute", ">i i p i")
def kernel_attribute(which: int, handle: int, device: int) -> int:
    check_device(device)
    require_member(which, abi.CUfunction_attribute)
    return _kernel_value(function_of(handle), which)


@export("cudaFuncGetAttributes", "* p", abi.cudaFuncAttributes)
def attributes(result: Any, stub: int) -> None:
    function = function_of(stub)
    for field, which in _RUNTIME_FIELDS.items():
        setattr(result, field, _value(function, which))


def _check_setting(function: Function, which: int, value: int) -> None:
    if which == _DYNAMIC_SHARED:
        require(0 <= value <= _room_within(_PRESENTED.max_shared_bytes, function))
    elif which in _WITHOUT_CLUSTERS:
        require(value >= 0)
        if value not in _WITHOUT_CLUSTERS[which]:
            raise unsupported(names_in(abi.CUfunction_attribute)[which])
    else:
        require(value in _SETTABLE_VALUES.get(which, ()))


@export("cuFuncSetAttribute", "p i i")
def set_attribute(handle: int, which: int, value: int) -> None:
    function = function_of(handle)
    _check_setting(function, which, value)
    function.attributes[which] = value


@export("cudaFuncSetAttribute", "p i i")
def set_runtime_attribute(stub: int, which: int, value: int) -> None:
    """The runtime numbers the attributes as the driver does, apart from its last one."""
    require(which <= abi.cudaFuncAttributeSharedMemoryMode)
    set_attribute(stub, _SHARED_MODE if which == abi.cudaFuncAttributeSharedMemoryMode else which, value)


@export("cuKernelSetAttribute", "i i p i")
def set_kernel_attribute(which: int, value: int, handle: int, device: int) -> None:
    check_device(device)
    function = function_of(handle)
    _check_setting(function, which, value)
    function.kernel_attributes[which] = value


@export("cuFuncSetCacheConfig cudaFuncSetCacheConfig", "p i")
@export("cuKernelSetCacheConfig", "p i i")
def prefer_cache(handle: int, preference: int, device: int = 0) -> None:
    """CUDA documents that this does nothing on a device whose cache has a fixed size."""
    check_device(device)
    function_of(handle)
    require_member(preference, abi.CUfunc_cache)


@export("cuFuncSetSharedMemConfig cudaFuncSetSharedMemConfig", "p i")
def prefer_bank_size(handle: int, preference: int) -> None:
    """CUDA documents that this does nothing on a device whose banks have a fixed size."""
    function_of(handle)
    require_member(preference, abi.CUsharedconfig)


@export("cuFuncSetBlockShape", "p i i i")
def set_block_shape(handle: int, *block: int) -> None:
    """PyCUDA calls this before each launch. Only cuLaunchGrid and its kin would use the shape, and they are refused."""
    function_of(handle)
    require(min(block) > 0 and prod(block) <= MAX_THREADS)


@export("cuFuncLoad", "p")
def load(handle: int) -> None:
    assert function_of(handle).kernel


@export("cuFuncGetParamInfo cuKernelGetParamInfo cudaFuncGetParamInfo", "p z >z >z")
def parameter_info(handle: int, index: int) -> tuple[int, int]:
    parameters = function_of(handle).kernel.signature.parameters
    require(index < len(parameters))
    return parameters[index].offset, parameters[index].size


def _device_attribute(which: int) -> int:
    return devices.attribute(which, SESSION.current.gpu.ordinal)


def multiprocessors() -> int:
    return _device_attribute(abi.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)


def resident_blocks(function: Function, threads: int, dynamic_shared_bytes: int) -> int:
    """Returns how many blocks one multiprocessor holds, by the limits that cuda_occupancy.h applies."""
    most_blocks = _device_attribute(abi.CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)
    limits = [most_blocks, _PRESENTED.threads_per_multiprocessor // align_up(threads, WARP_SIZE)]
    shared_bytes = function.kernel.plan.shared_bytes + dynamic_shared_bytes + _PRESENTED.reserved_shared_bytes
    if shared_bytes:
        taken = align_up(shared_bytes, _PRESENTED.shared_allocation_unit)
        limits.append(_PRESENTED.shared_bytes_per_multiprocessor // taken)
    kernel = function.kernel
    # A GPU is sure to hold only one block on each multiprocessor, which matters if the blocks wait for each other.
    if kernel.backend.multiprocessors and kernel.variant_for((1, 1, 1), (WARP_SIZE, 1, 1), 0).plan.may_wait:
        limits.append(1)
    return min(limits)


@export("cuOccupancyMaxActiveBlocksPerMultiprocessor cudaOccupancyMaxActiveBlocksPerMultiprocessor", ">i p i z")
@export("cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", ">i p i z u")
@export("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", ">i p i z u")
def active_blocks(handle: int, threads: int, shared_bytes: int, flags: int = 0) -> int:
    function = function_of(handle)
    require_flags(flags, abi.CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE)
    require(threads > 0)
    fits = threads <= _max_threads(function) and shared_bytes <= dynamic_shared_limit(function)
    return resident_blocks(function, threads, shared_bytes) if fits else 0


@export("cuOccupancyMaxPotentialBlockSize", ">i >i p p z i")
@export("cuOccupancyMaxPotentialBlockSizeWithFlags", ">i >i p p z i u")
def best_block(handle: int, shared_for_block: int, shared_bytes: int, limit: int, flags: int = 0) -> tuple[int, int]:
    """Gives the grid that fills the device, and the largest block with the best occupancy; or zeros if none fits."""
    require(limit >= 0)
    threads = min(_max_threads(function_of(handle)), limit or MAX_THREADS)
    best_blocks = best_threads = 0
    while threads:
        if shared_for_block:
            shared_bytes = _SHARED_BYTES_FOR_BLOCK(shared_for_block)(threads)
        blocks = active_blocks(handle, threads, shared_bytes, flags)
        if blocks * threads > best_blocks * best_threads:
            best_blocks = blocks
            best_threads = threads
        threads = (threads - 1) // WARP_SIZE * WARP_SIZE
    return best_blocks * multiprocessors(), best_threads


@export("cuOccupancyAvailableDynamicSMemPerBlock cudaOccupancyAvailableDynamicSMemPerBlock", ">z p i i")
def available_shared(handle: int, blocks: int, threads: int) -> int:
    """As in cuda_occupancy.h, it is an error to ask about more blocks than a multiprocessor can hold."""
    require(0 < blocks <= active_blocks(handle, threads, 0))
    function = function_of(handle)
    unit = _PRESENTED.shared_allocation_unit
    share = _PRESENTED.shared_bytes_per_multiprocessor // blocks // unit * unit
    return min(dynamic_shared_limit(function), _room_within(share - _PRESENTED.reserved_shared_bytes, function))
