"""Turns the structures that describe each type of node into work, and a node back into those structures.

A structure's later versions only add fields, so one function serves them all. A field that a version lacks reads as
zero, and is not stored.
"""

from __future__ import annotations

import ctypes
from typing import Any

from pumice.cuda import abi, graph_allocations
from pumice.cuda.api import copies, events, fills, launches, registration, streams
from pumice.cuda.api.contexts import context_of
from pumice.cuda.api.launch_attributes import LaunchOptions
from pumice.cuda.api.launches import KernelCall
from pumice.cuda.api.locations import access_by_gpu
from pumice.cuda.api.memory_operations import Batch, batch_work
from pumice.cuda.api.pools import GraphMemory
from pumice.cuda.api.transfers import Box, Transfer
from pumice.cuda.enums import require_member
from pumice.cuda.graph import Conditional, Graph, Node, child_work, graph_of
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import CudaError, Status, require, unsupported
from pumice.cuda.work import NodeType, Work, within
from pumice.runtime.transfers import Fill

_DIRECTIONS = {
    (True, True): abi.cudaMemcpyHostToHost,
    (True, False): abi.cudaMemcpyHostToDevice,
    (False, True): abi.cudaMemcpyDeviceToHost,
    (False, False): abi.cudaMemcpyDeviceToDevice,
}  # by whether the source, and the destination, are on the host


def named_context(handle: int) -> Context:
    """A null handle stands for the current context."""
    return context_of(handle) if handle else SESSION.current


def _context_in(plan: Any) -> Context:
    return named_context(getattr(plan, "ctx", 0))


def _copy_into(result: Any, source: Any) -> None:
    ctypes.memmove(ctypes.addressof(result), bytes(source), ctypes.sizeof(source))


def _snapshot(plan: Any) -> Any:
    return type(plan).from_buffer_copy(plan)


# Kernels


def _kernel(handle: int, sizes: Any, plan: Any, context: Context) -> Work:
    grid, block = sizes
    try:
        with within(context):
            arguments = plan.kernelParams, plan.extra
            return launches.kernel_work(handle, grid, block, plan.sharedMemBytes, *arguments, LaunchOptions())
    except CudaError as error:
        if error.status is Status.INVALID_CONFIGURATION:  # only a launch has that status
            error.status = Status.INVALID_VALUE
        raise


def read_runtime_kernel(plan: Any) -> Work:
    """Stubs, kernels and functions all have different handles, so the type that the program declares is not needed."""
    require_member(getattr(plan, "functionType", 0), abi.cudaKernelFunctionType)
    sizes = launches.size_of(plan.gridDim), launches.size_of(plan.blockDim)
    return _kernel(plan.func, sizes, plan, _context_in(plan))


def read_driver_kernel(plan: Any) -> Work:
    return _kernel(plan.func or plan.kern, launches.driver_sizes(plan), plan, _context_in(plan))


def call_in(work: Work) -> KernelCall:
    require(work.type is NodeType.KERNEL)
    if not isinstance(work.details, KernelCall):
        raise unsupported("access to the parameters of a library's node")
    return work.details


def _write_arguments(node: Node, plan: Any) -> None:
    """The arguments stay where they are for as long as the node has this work."""
    launch = call_in(node.work).launch
    if not node.lent or node.lent[0] is not launch:
        data = ctypes.create_string_buffer(launch.arguments)
        parameters = launch.kernel.signature.parameters
        pointers = [ctypes.addressof(data) + parameter.offset for parameter in parameters]
        node.lent = launch, data, (ctypes.c_uint64 * len(pointers))(*pointers)
    _, _, array = node.lent
    plan.kernelParams = ctypes.addressof(array) if len(array) else 0
    plan.sharedMemBytes = launch.shared_bytes


def write_runtime_kernel(node: Node, plan: Any) -> None:
    call = call_in(node.work)
    # `<<<...>>>` launches by a handle, and the program knows only the stub.
    plan.func = registration.stub_of(call.handle)
    plan.gridDim = call.launch.grid
    plan.blockDim = call.launch.block
    _write_arguments(node, plan)


def write_driver_kernel(node: Node, plan: Any) -> None:
    call = call_in(node.work)
    plan.func = plan.kern = registration.handle_of(call.handle)
    plan.ctx = call.context.handle
    plan.gridDimX, plan.gridDimY, plan.gridDimZ = call.launch.grid
    plan.blockDimX, plan.blockDimY, plan.blockDimZ = call.launch.block
    _write_arguments(node, plan)


# Copies and fills


def read_runtime_copy(plan: Any) -> Work:
    work = copies.copy_volume(plan)
    work.details = _snapshot(plan)
    return work


def read_driver_copy(plan: Any) -> Work:
    work = copies.copy_as_described(plan)
    work.details = _snapshot(plan)
    return work


def transfer_in(work: Work) -> Transfer:
    if not isinstance(work, Transfer):
        raise unsupported("access to the parameters of a library's node")
    return work


def _layout_of(box: Box) -> tuple[int, int]:
    """Returns the bytes from one row to the next, and the rows from one slice to the next."""
    pitch = box.place.row_pitch or box.extent.width
    return pitch, box.place.slice_pitch // pitch if box.place.slice_pitch else box.extent.height


def write_runtime_copy(node: Node, plan: Any) -> None:
    """A copy that was given in another form is described by its addresses."""
    if isinstance(node.work.details, abi.cudaMemcpy3DParms):
        _copy_into(plan, node.work.details)
        return
    to, source = transfer_in(node.work).boxes
    for memory, box in ((plan.dstPtr, to), (plan.srcPtr, source)):
        memory.ptr = box.place.address
        memory.pitch, memory.ysize = _layout_of(box)
        memory.xsize = box.extent.width
    plan.extent = tuple(to.extent)
    plan.kind = _DIRECTIONS[source.is_on_host, to.is_on_host]


def write_driver_copy(node: Node, plan: Any) -> None:
    if isinstance(node.work.details, abi.CUDA_MEMCPY3D):
        _copy_into(plan, node.work.details)
        return
    to, source = transfer_in(node.work).boxes
    for side, box in (("dst", to), ("src", source)):
        pitch, rows = _layout_of(box)
        setattr(plan, f"{side}MemoryType", abi.CU_MEMORYTYPE_HOST if box.is_on_host else abi.CU_MEMORYTYPE_DEVICE)
        setattr(plan, f"{side}Host" if box.is_on_host else f"{side}Device", box.place.address)
        setattr(plan, f"{side}Pitch", pitch)
        setattr(plan, f"{side}Height", rows)
    plan.WidthInBytes, plan.Height, plan.Depth = to.extent


def read_runtime_copy_node(plan: Any) -> Work:
    require(not plan.flags and not plan.reserved)
    with within(_context_in(plan)):
        return read_runtime_copy(abi.cudaMemcpy3DParms.from_buffer_copy(plan.copyParams))


def read_driver_copy_node(plan: Any) -> Work:
    require(not plan.flags and not plan.reserved)
    with within(named_context(plan.copyCtx)):
        return read_driver_copy(abi.CUDA_MEMCPY3D.from_buffer_copy(plan.copyParams))


def read_fill(plan: Any) -> Work:
    with within(_context_in(plan)):
        return fills.fill_rows(plan.dst, plan.pitch, plan.value, plan.width, plan.height, plan.elementSize)


def write_fill(node: Node, plan: Any) -> None:
    fill = transfer_in(node.work).piece
    assert isinstance(fill, Fill)
    width, height, depth = fill.extent
    if depth > 1 and fill.to.slice_pitch != height * fill.to.row_pitch:
        raise unsupported("access to the parameters of a fill that has gaps between its slices")
    plan.dst = fill.to.address
    plan.pitch = fill.to.row_pitch
    plan.value = int.from_bytes(fill.pattern, "little")
    plan.elementSize = len(fill.pattern)
    plan.width = width // len(fill.pattern)
    plan.height = height * depth


# Host functions, events and child graphs


def read_host(plan: Any) -> Work:
    return streams.host_function_work(plan.fn, plan.userData, getattr(plan, "syncMode", 0), _context_in(plan))


def write_host(node: Node, plan: Any) -> None:
    if not isinstance(node.work.details, streams.HostFunction):
        raise unsupported("access to the parameters of a library's node")
    plan.fn, plan.userData, plan.syncMode = node.work.details


def read_event_record(plan: Any) -> Work:
    _context_in(plan)
    return events.record_work(plan.event)


def read_event_wait(plan: Any) -> Work:
    return events.wait_work(plan.event)


def write_event(node: Node, plan: Any) -> None:
    plan.event = node.work.details


def cloned_child(handle: int) -> Work:
    return child_work(graph_of(handle).clone())


def read_child(plan: Any, parent: Graph) -> Work:
    if plan.ownership == abi.CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE:
        return cloned_child(plan.graph)
    require(plan.ownership == abi.CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE)
    graph = graph_of(plan.graph)
    require(graph.parent is None and graph is not parent.root)
    require(not graph.contains(NodeType.CONDITIONAL), Status.NOT_SUPPORTED)
    return child_work(graph)


def write_child(node: Node, plan: Any) -> None:
    """The graph is the node's own, so the description cannot serve to make another node."""
    plan.graph = node.work.details.handle
    plan.ownership = abi.CU_GRAPH_CHILD_GRAPH_OWNERSHIP_INVALID


# Memory


def read_allocation(plan: Any) -> Work:
    properties = plan.poolProps
    require(plan.bytesize and properties.allocType == abi.CU_MEM_ALLOCATION_TYPE_PINNED)
    require(properties.location.type == abi.CU_MEM_LOCATION_TYPE_DEVICE)
    require(not properties.handleTypes and not properties.win32SecurityAttributes and not properties.usage)
    require(not properties.maxSize or plan.bytesize <= properties.maxSize, Status.OUT_OF_MEMORY)
    gpu = SESSION.gpu_at(properties.location.id)
    access = access_by_gpu(plan.accessDescs, plan.accessDescCount) if plan.accessDescCount else {}
    require(access.pop(gpu, abi.CU_MEM_ACCESS_FLAGS_PROT_READWRITE) == abi.CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
    access = {peer: allowed for peer, allowed in access.items() if allowed}
    require(all(peer.device.backend.can_access_peer(gpu.device.backend) for peer in access), Status.INVALID_DEVICE)
    with within(SESSION.current if SESSION.current.gpu is gpu else gpu.primary):
        memory = GraphMemory(plan.bytesize, access=access)
    plan.dptr = memory.address
    return Work(NodeType.ALLOCATE, memory.allocate, memory)


def write_allocation(node: Node, plan: Any) -> None:
    memory: GraphMemory = node.work.details
    plan.poolProps.allocType = abi.CU_MEM_ALLOCATION_TYPE_PINNED
    plan.poolProps.location.type = abi.CU_MEM_LOCATION_TYPE_DEVICE
    plan.poolProps.location.id = memory.gpu.ordinal
    plan.bytesize = memory.size
    descriptors = memory.descriptors
    plan.accessDescs = ctypes.addressof(descriptors) if descriptors else 0
    plan.accessDescCount = len(descriptors)
    plan.dptr = memory.address


def free_work(address: int) -> Work:
    memory = graph_allocations.memory_at(address)
    return Work(NodeType.FREE, memory.free, memory)


def write_free(node: Node, plan: Any) -> None:
    plan.dptr = node.work.details.address


def read_batch(plan: Any) -> Work:
    require(not plan.flags)
    return batch_work(plan.count, plan.paramArray, _context_in(plan))


def write_batch(node: Node, plan: Any) -> None:
    batch: Batch = node.work.details
    plan.ctx = batch.context.handle
    plan.count = len(batch.operations)
    plan.paramArray = ctypes.addressof(batch.operations)


# Conditionals

_MOST_BODIES = {abi.CU_GRAPH_COND_TYPE_IF: 2, abi.CU_GRAPH_COND_TYPE_WHILE: 1}  # a switch has any number


def read_conditional(plan: Any, parent: Graph) -> Work:
    """The handle was made for the node's graph or for one around it, and no other node has it."""
    require_member(plan.type, abi.CUgraphConditionalNodeType)
    require(0 < plan.size <= _MOST_BODIES.get(plan.type, plan.size))
    conditions = {condition.handle: condition for graph in parent.lineage() for condition in graph.conditions}
    require(plan.handle in conditions)
    condition = conditions[plan.handle]
    require(not plan.ctx or context_of(plan.ctx) is condition.context)
    others = [node.work.details for node in parent.root.walk() if node.work.type is NodeType.CONDITIONAL]
    require(all(other.condition is not condition for other in others))
    bodies = [Graph() for _ in range(plan.size)]
    handles = (ctypes.c_uint64 * plan.size)(*(body.handle for body in bodies))
    plan.phGraph_out = ctypes.addressof(handles)
    return Work(NodeType.CONDITIONAL, details=Conditional(condition, plan.type, bodies, handles))


def write_conditional(node: Node, plan: Any) -> None:
    conditional: Conditional = node.work.details
    plan.handle = conditional.condition.handle
    plan.type = conditional.type
    plan.size = len(conditional.bodies)
    plan.phGraph_out = ctypes.addressof(conditional.handles)
