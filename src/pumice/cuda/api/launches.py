"""Kernel launches, by every route."""

from __future__ import annotations

import ctypes
import struct
from collections import defaultdict
from math import prod
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from pumice.cuda import abi
from pumice.cuda.api import children, events
from pumice.cuda.api.devices import MAX_BLOCK
from pumice.cuda.api.functions import dynamic_shared_limit, multiprocessors, resident_blocks
from pumice.cuda.api.launch_attributes import LaunchOptions, options_of
from pumice.cuda.api.modules import Function
from pumice.cuda.api.registration import function_of
from pumice.cuda.c_data import value_at, words_until_null
from pumice.cuda.device_graphs import Environment
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import CAPTURES, NodeType, Work, stream_of, within
from pumice.errors import LaunchError
from pumice.ir.abi import LaunchValue
from pumice.ir.signature import Size3
from pumice.runtime.backend import Backend
from pumice.runtime.kernel import Kernel
from pumice.runtime.launches import Launch
from pumice.runtime.work import Piece

_BUFFER_POINTER = abi.CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT
_BUFFER_SIZE = abi.CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT
_PLAIN = LaunchOptions()
_COOPERATIVE = LaunchOptions(cooperative=True)
# The process's memory as one array, since a slice of it is far quicker than a call of `ctypes.string_at`.
_MEMORY: Any = (ctypes.c_char * (1 << 62)).from_address(0)
_MOST_REMEMBERED_SIZES = 1024
_WORD_BITS = 32
_LOW_WORD = (1 << _WORD_BITS) - 1
_WORKSPACE_BYTES = 8  # a grid's barrier, as cooperative groups lay it out


class _Launcher:
    """What is worked out once for a kernel: how to copy its arguments, and which sizes have passed the checks."""

    def __init__(self, kernel: Kernel, is_parent: bool) -> None:
        self.name = kernel.name
        self.is_parent = is_parent
        self.checked_sizes: set[tuple[Size3, Size3]] = set()
        signature = kernel.signature
        self.total_bytes = signature.declared_bytes
        self.sizes = [parameter.size for parameter in signature.parameters]
        self.read_pointers = struct.Struct(f"{len(self.sizes)}Q").unpack_from
        # Packing pads each argument with zeros, up to the start of the next.
        offsets = [parameter.offset for parameter in signature.parameters]
        ends = [*offsets[1:], self.total_bytes]
        self.pack = struct.Struct("".join(f"{end - start}s" for start, end in zip(offsets, ends, strict=False))).pack

    def arguments(self, pointers: int, extra: int) -> bytes:
        """Copies the arguments, which come either as a pointer to each or, through `extra`, as one buffer."""
        if extra or not pointers:
            return self._buffer(pointers, extra)
        addresses = self.read_pointers(_MEMORY, pointers)
        if 0 in addresses:
            raise CudaError(Status.INVALID_VALUE, f"the pointer to an argument of {self.name} is null")
        return self.pack(*[_MEMORY[start : start + size] for start, size in zip(addresses, self.sizes)])  # noqa: B905

    def _buffer(self, pointers: int, extra: int) -> bytes:
        if pointers:
            raise CudaError(Status.INVALID_VALUE, "the arguments are given both as pointers and as a buffer")
        if not self.total_bytes:
            return b""
        settings = dict(words_until_null(extra, step=2))
        require(settings.keys() == {_BUFFER_POINTER, _BUFFER_SIZE} and settings[_BUFFER_POINTER])
        if value_at(settings[_BUFFER_SIZE]).value < self.total_bytes:
            raise CudaError(Status.INVALID_VALUE, f"{self.name} takes {self.total_bytes} bytes of arguments")
        return ctypes.string_at(settings[_BUFFER_POINTER], self.total_bytes)


_LAUNCHERS: WeakKeyDictionary[Kernel, _Launcher] = WeakKeyDictionary()
_SPARE_WORKSPACES: defaultdict[Backend, list[int]] = defaultdict(list)


class _CooperativeLaunch(Piece):
    """Each run borrows a workspace for its grid's barrier, since launches in other streams may be running too."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def run(self) -> None:
        launch = self.launch
        backend = launch.kernel.backend
        spare = _SPARE_WORKSPACES[backend]
        try:
            workspace = spare.pop()
        except IndexError:
            workspace = backend.allocate(_WORKSPACE_BYTES)
        try:
            backend.write(workspace, memoryview(bytes(_WORKSPACE_BYTES)))
            launch.with_values({**(launch.values or {}), LaunchValue.GRID_WORKSPACE: workspace}).run()
            backend.finish_launches()
        finally:
            spare.append(workspace)


class KernelCall(NamedTuple):
    """These are the parameters of a kernel node. `handle` is the function as the program named it."""

    handle: int
    context: Context
    launch: Launch
    options: LaunchOptions

    @property
    def may_wait(self) -> bool:
        """Whether the kernel has a loop that may be waiting for the host or for another kernel."""
        has_unknown_children = isinstance(self.launch, children.ParentLaunch)
        return has_unknown_children or self.launch.plan.may_wait

    @property
    def needs_environment(self) -> bool:
        """Whether the kernel may launch graphs, or asks which graph it is in."""
        is_parent = isinstance(self.launch, children.ParentLaunch)
        return is_parent or LaunchValue.CURRENT_GRAPH in self.launch.plan.launch_values

    def within(self, environment: Environment) -> Piece:
        launch = self.launch.with_values({LaunchValue.CURRENT_GRAPH: environment.handle})
        if isinstance(launch, children.ParentLaunch):
            launch.environment = environment
        return _CooperativeLaunch(launch) if self.options.cooperative else launch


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


def _check_shared(function: Function, shared_bytes: int, options: LaunchOptions) -> None:
    limit = dynamic_shared_limit(function, options.shared_mode)
    if shared_bytes > limit:
        reason = f"{function.name} may have {limit} bytes of dynamic shared memory, not {shared_bytes}"
        raise CudaError(Status.INVALID_VALUE, reason)


def _prepare(
    handle: int, grid: Size3, block: Size3, shared_bytes: int, pointers: int, extra: int, options: LaunchOptions
) -> Launch:
    """Checks a launch, copies its arguments, and compiles its kernel if need be."""
    function = function_of(handle)
    kernel = function.kernel
    try:
        launcher = _LAUNCHERS[kernel]
    except KeyError:
        launcher = _LAUNCHERS[kernel] = _Launcher(kernel, children.is_parent(function))
    if (grid, block) not in launcher.checked_sizes:
        _check_sizes(function, grid, block)
        if len(launcher.checked_sizes) > _MOST_REMEMBERED_SIZES:
            launcher.checked_sizes.clear()
        launcher.checked_sizes.add((grid, block))
    if shared_bytes:
        _check_shared(function, shared_bytes, options)
    if launcher.is_parent:
        if options.cooperative:
            raise CudaError(Status.NOT_PERMITTED, f"{function.name} uses the device runtime, so cannot be cooperative")
        return children.ParentLaunch(function, grid, block, launcher.arguments(pointers, extra), shared_bytes)
    return Launch(kernel, grid, block, launcher.arguments(pointers, extra), shared_bytes)


def call_work(call: KernelCall) -> Work:
    launch = call.launch
    if not call.options.cooperative:
        return Work(NodeType.KERNEL, launch, call)
    blocks = prod(launch.grid)
    with within(call.context):
        function = function_of(call.handle)
        most = resident_blocks(function, prod(launch.block), launch.shared_bytes) * multiprocessors()
    most = min(most, launch.kernel.backend.resident_blocks)
    if blocks > most:
        reason = f"{launch.kernel.name} has {blocks} cooperative blocks, and {most} can run at once"
        raise CudaError(Status.COOPERATIVE_LAUNCH_TOO_LARGE, reason)
    return Work(NodeType.KERNEL, _CooperativeLaunch(launch), call)


def kernel_work(
    handle: int,
    grid: Size3,
    block: Size3,
    shared_bytes: int,
    pointers: int,
    extra: int = 0,
    options: LaunchOptions = _PLAIN,
) -> Work:
    launch = _prepare(handle, grid, block, shared_bytes, pointers, extra, options)
    return call_work(KernelCall(handle, SESSION.current, launch, options))


def _launch_for_driver(handle: int, grid: Size3, block: Size3, shared_bytes: int, stream: int, *rest: Any) -> None:
    """The driver launches in the stream's context, whichever one is current. A module's function has its own."""
    context = stream_of(stream).context if stream else None
    if context is None or context is SESSION.thread.current:
        _launch(handle, grid, block, shared_bytes, stream, *rest)
        return
    with within(context):
        require(function_of(handle).code.context in (None, context), Status.INVALID_HANDLE)
        _launch(handle, grid, block, shared_bytes, stream, *rest)


def _launch(
    handle: int,
    grid: Size3,
    block: Size3,
    shared_bytes: int,
    stream_handle: int,
    pointers: int,
    extra: int,
    options: LaunchOptions,
) -> None:
    stream = stream_of(stream_handle)
    if stream_handle and stream.context is not SESSION.thread.current:
        raise CudaError(Status.INVALID_HANDLE, "the stream belongs to another device or context than the current one")
    if options is _PLAIN and not CAPTURES:
        stream.enqueue(_prepare(handle, grid, block, shared_bytes, pointers, extra, options))
        return
    stream.submit(kernel_work(handle, grid, block, shared_bytes, pointers, extra, options))
    for event in options.events:
        events.record(event, stream_handle)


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
    _launch_for_driver(function, grid, block, shared_bytes, stream, pointers, extra, options)


@export("cuLaunchCooperativeKernel", "p u u u u u u u p p")
def launch_cooperative(*arguments: Any) -> None:
    launch(*arguments, options=_COOPERATIVE)  # type: ignore[misc]


@export("cudaLaunchKernel __cudaLaunchKernel", "p W W p z p")
def launch_stub(
    stub: int,
    grid_xy: int,
    grid_z: int,
    block_xy: int,
    block_z: int,
    pointers: int,
    shared_bytes: int,
    stream: int,
    options: LaunchOptions = _PLAIN,
) -> None:
    grid = grid_xy & _LOW_WORD, grid_xy >> _WORD_BITS, grid_z
    block = block_xy & _LOW_WORD, block_xy >> _WORD_BITS, block_z
    _launch(stub, grid, block, shared_bytes, stream, pointers, 0, options)


@export("cudaLaunchCooperativeKernel", "p W W p z p")
def launch_stub_cooperative(*arguments: Any) -> None:
    launch_stub(*arguments, options=_COOPERATIVE)  # type: ignore[misc]


@export("cuLaunchKernelEx", "* p p p", abi.CUlaunchConfig)
def launch_configured(plan: Any, function: int, pointers: int, extra: int) -> None:
    grid, block = driver_sizes(plan)
    _launch_for_driver(function, grid, block, plan.sharedMemBytes, plan.hStream, pointers, extra, options_of(plan))


@export("cudaLaunchKernelExC", "* p p", abi.cudaLaunchConfig_t)
def launch_stub_configured(plan: Any, stub: int, pointers: int) -> None:
    grid = size_of(plan.gridDim)
    block = size_of(plan.blockDim)
    _launch(stub, grid, block, plan.dynamicSmemBytes, plan.stream, pointers, 0, options_of(plan))
