"""Launches, the attributes of functions, and occupancy."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from itertools import count, takewhile
from math import prod
from typing import Any

from pumice.cuda import abi
from pumice.cuda.api.devices import DEFAULT_SHARED_BYTES
from pumice.cuda.api.modules import Function
from pumice.cuda.api.registration import function_of
from pumice.cuda.exports import export, words
from pumice.cuda.reports import record
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require, status_of, unsupported
from pumice.cuda.work import Node, NodeType, stream_of
from pumice.errors import LaunchError
from pumice.ir.abi import LaunchValue
from pumice.ir.signature import as_size
from pumice.runtime.kernel import MAX_SHARED_BYTES

_BUFFER_POINTER, _BUFFER_SIZE = 1, 2
_COOPERATIVE, _CLUSTER = 2, 4  # launch attributes
_MAX_BLOCK_DEPTH = 64
_DYNAMIC_SHARED = abi.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
# The first attributes in order, by their names in cudaFuncAttributes.
_FIELDS = (
    "maxThreadsPerBlock sharedSizeBytes constSizeBytes localSizeBytes numRegs ptxVersion binaryVersion cacheModeCA "
    "maxDynamicSharedSizeBytes preferredShmemCarveout"
).split()


def _arguments(function: Function, pointers: int, extra: int) -> bytes:
    signature = function.kernel.signature
    data = bytearray(signature.declared_bytes)
    if pointers:
        for parameter, address in zip(signature.parameters, words(pointers, len(signature.parameters)), strict=True):
            data[parameter.offset : parameter.offset + parameter.size] = ctypes.string_at(address, parameter.size)
    elif data:
        require(extra)
        pairs = (words(extra + 16 * index, 2) for index in count())
        given = {pair[0]: pair[1] for pair in takewhile(lambda pair: pair[0], pairs)}
        require(given.keys() == {_BUFFER_POINTER, _BUFFER_SIZE} and words(given[_BUFFER_SIZE], 1)[0] >= len(data))
        data[:] = ctypes.string_at(given[_BUFFER_POINTER], len(data))
    return bytes(data)


def kernel_node(
    handle: int,
    sizes: Sequence[int],
    shared_bytes: int,
    pointers: int,
    extra: int = 0,
    cooperative: bool = False,
    misfit: Status = Status.INVALID_VALUE,
) -> Node:
    """`sizes` are the grid's, then the block's. `misfit` is the status for bad ones."""
    function = function_of(handle)
    kernel = function.kernel
    try:
        grid, block = as_size(list(sizes[:3]), "grid"), as_size(list(sizes[3:]), "block")
        kernel.check_sizes(grid, block, 0)
    except LaunchError:
        raise CudaError(misfit) from None
    require(block[2] <= _MAX_BLOCK_DEPTH, misfit)
    require(shared_bytes <= attribute(_DYNAMIC_SHARED, handle))
    require(not cooperative or prod(grid) <= SESSION.device.resident_blocks, Status.COOPERATIVE_LAUNCH_TOO_LARGE)
    values = (
        {LaunchValue.GRID_WORKSPACE: SESSION.device.services.address_of(LaunchValue.GRID_WORKSPACE)}
        if cooperative
        else {}
    )
    arguments = _arguments(function, pointers, extra)

    def run() -> None:
        try:
            kernel.launch(grid, block, arguments, shared_bytes, values)
        except LaunchError as error:  # as on a GPU, the next call is the first to hear of it
            SESSION.sticky = status_of(error)
            record(str(error))

    return Node(NodeType.KERNEL, run)


def sizes_of(grid: Any, block: Any) -> list[int]:
    return [grid.x, grid.y, grid.z, block.x, block.y, block.z]


def driver_sizes(fields: Any) -> list[int]:
    return [getattr(fields, f"{what}Dim{axis}") for what in ("grid", "block") for axis in "XYZ"]


@export("cuLaunchKernel", "p u u u u u u u p p p")
def launch(function: int, *rest: int) -> None:
    *sizes, shared_bytes, stream, pointers, extra = rest
    stream_of(stream).submit(kernel_node(function, sizes, shared_bytes, pointers, extra))


@export("cuLaunchCooperativeKernel", "p u u u u u u u p p")
def launch_together(function: int, *rest: int) -> None:
    *sizes, shared_bytes, stream, pointers = rest
    stream_of(stream).submit(kernel_node(function, sizes, shared_bytes, pointers, cooperative=True))


@export("cudaLaunchKernel __cudaLaunchKernel", "p D D p z p")
def launch_stub(
    stub: int, grid: Any, block: Any, pointers: int, shared: int, stream: int, together: bool = False
) -> None:
    stream_of(stream).submit(
        kernel_node(stub, sizes_of(grid, block), shared, pointers, 0, together, Status.INVALID_CONFIGURATION)
    )


@export("cudaLaunchCooperativeKernel", "p D D p z p")
def launch_stub_together(stub: int, grid: Any, block: Any, pointers: int, shared: int, stream: int) -> None:
    launch_stub(stub, grid, block, pointers, shared, stream, together=True)


def _is_cooperative(configuration: Any) -> bool:
    """The other attributes are hints."""
    values = {a.id: a.value for a in words(configuration.attrs, configuration.numAttrs, abi.CUlaunchAttribute)}
    if _CLUSTER in values and prod(sizes_of(*[values[_CLUSTER].clusterDim] * 2)) > 1:
        raise unsupported("a launch in clusters")
    return _COOPERATIVE in values and bool(values[_COOPERATIVE].cooperative)


@export("cuLaunchKernelEx", "* p p p", abi.CUlaunchConfig)
def launch_configured(plan: Any, function: int, pointers: int, extra: int) -> None:
    node = kernel_node(function, driver_sizes(plan), plan.sharedMemBytes, pointers, extra, _is_cooperative(plan))
    stream_of(plan.hStream).submit(node)


@export("cudaLaunchKernelExC", "* p p", abi.cudaLaunchConfig_t)
def launch_stub_configured(plan: Any, stub: int, pointers: int) -> None:
    launch_stub(stub, plan.gridDim, plan.blockDim, pointers, plan.dynamicSmemBytes, plan.stream, _is_cooperative(plan))


@export("cuFuncGetAttribute cuKernelGetAttribute", ">i i p")
def attribute(which: int, handle: int) -> int:
    """There are no registers to count; 32 is a number that limits no launch."""
    function = function_of(handle)
    plan, constants = function.kernel.plan, function.code.module.library.constant_bytes
    room = max(DEFAULT_SHARED_BYTES - plan.shared_bytes, 0)
    values = [
        function.kernel.signature.max_threads,
        plan.shared_bytes,
        constants,
        plan.private_bytes,
        32,
        80,
        80,
        0,
        room,
        -1,
    ]
    require(0 <= which < abi.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX)
    return function.attributes.get(which, values[which] if which < len(values) else 0)


@export("cudaFuncGetAttributes", "* p", abi.cudaFuncAttributes)
def attributes(result: Any, stub: int) -> None:
    for which, field in enumerate(_FIELDS):
        setattr(result, field, attribute(which, stub))


@export("cuFuncSetAttribute cudaFuncSetAttribute", "p i i")
def set_attribute(handle: int, which: int, value: int) -> None:
    function = function_of(handle)
    require(which >= _DYNAMIC_SHARED)
    require(which != _DYNAMIC_SHARED or 0 <= value <= MAX_SHARED_BYTES - function.kernel.plan.shared_bytes)
    function.attributes[which] = value


@export("cuKernelSetAttribute", "i i p")
def set_kernel_attribute(which: int, value: int, handle: int) -> None:
    set_attribute(handle, which, value)


@export("cuFuncSetCacheConfig cuKernelSetCacheConfig cudaFuncSetCacheConfig cuFuncLoad", "p")
@export("cuFuncSetSharedMemConfig cudaFuncSetSharedMemConfig cuFuncSetBlockShape", "p")
def prefer(handle: int) -> None:
    function_of(handle)


@export("cuFuncGetParamInfo cuKernelGetParamInfo cudaFuncGetParamInfo", "p z >z >z")
def parameter_info(handle: int, index: int) -> tuple[int, int]:
    parameters = function_of(handle).kernel.signature.parameters
    require(index < len(parameters))
    return parameters[index].offset, parameters[index].size


_ACTIVE_BLOCKS = "OccupancyMaxActiveBlocksPerMultiprocessor"


@export(" ".join(f"{api}{_ACTIVE_BLOCKS}{flags}" for api in ("cu", "cuda") for flags in ("", "WithFlags")), ">i p i z")
def active_blocks(handle: int, threads: int, shared_bytes: int) -> int:
    """A "multiprocessor" stands for a block that is sure to be running."""
    return threads <= attribute(0, handle) and shared_bytes <= attribute(_DYNAMIC_SHARED, handle)


@export("cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags", ">i >i p _ _ i")
def best_block(handle: int, limit: int) -> tuple[int, int]:
    return SESSION.device.resident_blocks, min(attribute(0, handle), limit or 1024)


@export("cuOccupancyAvailableDynamicSMemPerBlock cudaOccupancyAvailableDynamicSMemPerBlock", ">z p")
def available_shared(handle: int) -> int:
    return attribute(_DYNAMIC_SHARED, handle)
