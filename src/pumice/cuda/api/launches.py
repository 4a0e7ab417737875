"""Kernel launches, by every route."""

from __future__ import annotations

import ctypes
from functools import partial
from math import prod
from typing import Any

from pumice.cuda import abi
from pumice.cuda.api import events
from pumice.cuda.api.devices import MAX_BLOCK
from pumice.cuda.api.functions import dynamic_shared_limit
from pumice.cuda.api.launch_attributes import LaunchOptions, options_of
from pumice.cuda.api.modules import Function
from pumice.cuda.api.registration import function_of
from pumice.cuda.c_data import array_at, value_at, words_until_null
from pumice.cuda.exports import export
from pumice.cuda.reports import record
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require, status_of
from pumice.cuda.work import NodeType, Work, stream_of
from pumice.errors import LaunchError
from pumice.ir.abi import LaunchValue
from pumice.ir.signature import Size3

_BUFFER_POINTER = abi.CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT
_BUFFER_SIZE = abi.CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT
_PLAIN = LaunchOptions()
_COOPERATIVE = LaunchOptions(cooperative=True)


def _arguments(function: Function, pointers: int, extra: int) -> bytes:
    """Copies the arguments, which come either as a pointer to each or, through `extra`, as one buffer."""
    signature = function.kernel.signature
    size = signature.declared_bytes
    if pointers and extra:
        raise CudaError(Status.INVALID_VALUE, "the arguments are given both as pointers and as a buffer")
    if not size:
        return b""
    if extra:
        settings = dict(words_until_null(extra, step=2))
        require(settings.keys() == {_BUFFER_POINTER, _BUFFER_SIZE} and settings[_BUFFER_POINTER])
        if value_at(settings[_BUFFER_SIZE]).value < size:
            raise CudaError(Status.INVALID_VALUE, f"{function.name} takes {size} bytes of arguments")
        return ctypes.string_at(settings[_BUFFER_POINTER], size)
    data = bytearray(size)
    addresses = array_at(pointers, len(signature.parameters))
    for parameter, address in zip(signature.parameters, addresses, strict=True):
        require(address)
        data[parameter.offset : parameter.offset + parameter.size] = ctypes.string_at(address, parameter.size)
    return bytes(data)


def _check_sizes(function: Function, grid: Size3, block: Size3) -> None:
    if 0 in grid or 0 in block:
        reason = f"{function.name} has the grid {grid} and the block {block}, and no size may be 0"
        raise CudaError(Status.INVALID_CONFIGURATION, reason)
    kernel = function.kernel
    try:
        kernel.check_sizes(grid, block, 0)
    except LaunchError as error:
        raise CudaError(Status.INVALID_CONFIGURATION, str(error)) from None
    if block[2] > MAX_BLOCK[2]:  # the limit on threads covers the other axes
        raise CudaError(Status.INVALID_CONFIGURATION, f"the block {block} is larger than {MAX_BLOCK}")
    if function.max_threads and prod(block) > function.max_threads:
        reason = f"the block {block} has more than the {function.max_threads} threads of CU_JIT_MAX_THREADS_PER_BLOCK"
        raise CudaError(Status.INVALID_CONFIGURATION, reason)


def kernel_work(
    handle: int,
    grid: Size3,
    block: Size3,
    shared_bytes: int,
    pointers: int,
    extra: int = 0,
    options: LaunchOptions = _PLAIN,
) -> Work:
    function = function_of(handle)
    _check_sizes(function, grid, block)
    if shared_bytes and shared_bytes > (limit := dynamic_shared_limit(function, options.shared_mode)):
        reason = f"{function.name} may have {limit} bytes of dynamic shared memory, not {shared_bytes}"
        raise CudaError(Status.INVALID_VALUE, reason)
    values = {}
    if options.cooperative:
        device = SESSION.device
        if prod(grid) > device.resident_blocks:
            reason = (
                f"{function.name} has {prod(grid)} cooperative blocks, and {device.resident_blocks} can run at once"
            )
            raise CudaError(Status.COOPERATIVE_LAUNCH_TOO_LARGE, reason)
        values[LaunchValue.GRID_WORKSPACE] = device.services.address_of(LaunchValue.GRID_WORKSPACE)
    arguments = _arguments(function, pointers, extra)
    kernel = function.kernel

    def run() -> None:
        try:
            kernel.prepare(grid, block, arguments, shared_bytes, values).run()
        except LaunchError as error:  # as on a GPU, the next call is the first to hear of it
            SESSION.sticky = status_of(error)
            record(str(error))

    return Work(NodeType.KERNEL, run)


def size_of(dim3: Any) -> Size3:
    return dim3.x, dim3.y, dim3.z


def driver_sizes(plan: Any) -> tuple[Size3, Size3]:
    """The grid and the block, from one of the driver's structures."""
    return (plan.gridDimX, plan.gridDimY, plan.gridDimZ), (plan.blockDimX, plan.blockDimY, plan.blockDimZ)


@export("cuLaunchKernel", "p u u u u u u u p p p")
def launch(
    function: int,
    grid_x: int,
    grid_y: int,
    grid_z: int,
    block_x: int,
    block_y: int,
    block_z: int,
    shared_bytes: int,
    stream: int,
    pointers: int,
    extra: int = 0,
    options: LaunchOptions = _PLAIN,
) -> None:
    grid = grid_x, grid_y, grid_z
    block = block_x, block_y, block_z
    stream_of(stream).submit(kernel_work(function, grid, block, shared_bytes, pointers, extra, options))


export("cuLaunchCooperativeKernel", "p u u u u u u u p p")(partial(launch, options=_COOPERATIVE))


@export("cudaLaunchKernel __cudaLaunchKernel", "p D D p z p")
def launch_stub(
    stub: int, grid: Any, block: Any, pointers: int, shared_bytes: int, stream: int, options: LaunchOptions = _PLAIN
) -> None:
    stream_of(stream).submit(kernel_work(stub, size_of(grid), size_of(block), shared_bytes, pointers, 0, options))


export("cudaLaunchCooperativeKernel", "p D D p z p")(partial(launch_stub, options=_COOPERATIVE))


@export("cuLaunchKernelEx", "* p p p", abi.CUlaunchConfig)
def launch_configured(plan: Any, function: int, pointers: int, extra: int) -> None:
    options = options_of(plan)
    grid, block = driver_sizes(plan)
    stream_of(plan.hStream).submit(kernel_work(function, grid, block, plan.sharedMemBytes, pointers, extra, options))
    for event in options.events:
        events.record(event, plan.hStream)


@export("cudaLaunchKernelExC", "* p p", abi.cudaLaunchConfig_t)
def launch_stub_configured(plan: Any, stub: int, pointers: int) -> None:
    options = options_of(plan)
    launch_stub(stub, plan.gridDim, plan.blockDim, pointers, plan.dynamicSmemBytes, plan.stream, options)
    for event in options.events:
        events.record(event, plan.stream)
