"""Exports the functions that add each type of node, and that get and set its parameters."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from pumice.cuda import abi, graph_allocations
from pumice.cuda.api import copies, events, launches
from pumice.cuda.api import node_parameters as parameters
from pumice.cuda.api.executables import executable_of
from pumice.cuda.api.graphs import check_edge, dependencies_at
from pumice.cuda.api.launch_attributes import NODE_ATTRIBUTES, LaunchOptions
from pumice.cuda.api.launches import KernelCall
from pumice.cuda.api.pools import collect_graph_memory
from pumice.cuda.api.registration import function_of
from pumice.cuda.c_data import clear, value_at
from pumice.cuda.enums import names_in, require_flags, require_member
from pumice.cuda.exports import export
from pumice.cuda.graph import UNIQUE_TYPES, Condition, Graph, Node, graph_of, node_of
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported
from pumice.cuda.work import NodeType, Work, within

_Reader = Callable[..., Work]
_Writer = Callable[[Node, Any], None]


def _add(graph_handle: int, nodes: int, edges: int, count: int, node_type: int, read: Callable[[Graph], Work]) -> int:
    graph = graph_of(graph_handle)
    dependencies = dependencies_at(graph, nodes, edges, count)
    for dependency, edge in dependencies.items():
        check_edge(edge, dependency.work.type, NodeType(node_type))
    return graph.add(read(graph), dependencies).handle


def _node_of_type(handle: int, node_type: int) -> Node:
    node = node_of(handle)
    require(node.work.type == node_type)
    return node


def _with_attributes_of(old: Work, new: Work) -> Work:
    """A kernel node keeps its attributes when its parameters change."""
    if isinstance(old.details, KernelCall) and isinstance(new.details, KernelCall):
        return launches.call_work(new.details._replace(options=old.details.options))
    return new


def _change(node: Node, work: Work) -> None:
    node.change(_with_attributes_of(node.work, work))


def _change_executable(handle: int, node: int, work: Work) -> None:
    executable = executable_of(handle)
    executable.change(node, _with_attributes_of(executable.step_for(node).work, work))


# The functions for one type of node


def _export_adder(names: str, node_type: NodeType, read: _Reader, signature: str, *structs: Any) -> None:
    def add(graph: int, nodes: int, count: int, *details: Any) -> int:
        return _add(graph, nodes, 0, count, node_type, lambda _: read(*details))

    export(names, f">p p p z {signature}", *structs)(add)


def _export_getter(names: str, node_type: NodeType, write: _Writer, struct: Any) -> None:
    def get(handle: int, result: Any) -> None:
        node = _node_of_type(handle, node_type)
        clear(result)
        write(node, result)

    export(names, "p *", struct)(get)


def _export_kind(
    api: str,
    kind: str,
    node_type: NodeType,
    read: _Reader,
    signature: str,
    *structs: Any,
    write: _Writer | None = None,
    suffix: str = "",
    setter: str = "SetParams",
    takes_context: bool = False,
) -> None:
    """Exports the functions that add a node, that change it in a graph or in an executable, and that describe it.

    With `takes_context`, the functions that add a node and that change an executable end with a context.
    """
    full_signature = f"{signature} p" if takes_context else signature

    def read_in_context(*details: Any) -> Work:
        if not takes_context:
            return read(*details)
        with within(parameters.named_context(details[-1])):
            return read(*details[:-1])

    def change(handle: int, *details: Any) -> None:
        _change(_node_of_type(handle, node_type), read(*details))

    def change_executable(executable: int, handle: int, *details: Any) -> None:
        _change_executable(executable, handle, read_in_context(*details))

    _export_adder(f"{api}GraphAdd{kind}Node{suffix}", node_type, read_in_context, full_signature, *structs)
    export(f"{api}Graph{kind}Node{setter}{suffix}", f"p {signature}", *structs)(change)
    export(f"{api}GraphExec{kind}Node{setter}{suffix}", f"p p {full_signature}", *structs)(change_executable)
    if write:
        _export_getter(f"{api}Graph{kind}NodeGetParams{suffix}", node_type, write, *structs)


def _export_kinds() -> None:
    kernel = "Kernel", NodeType.KERNEL
    copy = "Memcpy", NodeType.MEMCPY
    read = parameters.read_runtime_kernel
    _export_kind("cuda", *kernel, read, "*", abi.cudaKernelNodeParams, write=parameters.write_runtime_kernel)
    read = parameters.read_driver_kernel
    struct = abi.CUDA_KERNEL_NODE_PARAMS
    _export_kind("cu", *kernel, read, "*", struct, write=parameters.write_driver_kernel, suffix="_v2")

    read = parameters.read_driver_copy
    _export_kind("cu", *copy, read, "*", abi.CUDA_MEMCPY3D, write=parameters.write_driver_copy, takes_context=True)
    read = parameters.read_runtime_copy
    _export_kind("cuda", *copy, read, "*", abi.cudaMemcpy3DParms, write=parameters.write_runtime_copy)
    _export_kind("cuda", *copy, copies.copy, "p p z i", suffix="1D")
    _export_kind("cuda", *copy, copies.copy_to_symbol, "p p z z i", suffix="ToSymbol")
    _export_kind("cuda", *copy, copies.copy_from_symbol, "p p z z i", suffix="FromSymbol")

    batch = "BatchMemOp", NodeType.MEMORY_OPERATIONS, parameters.read_batch
    _export_kind("cu", *batch, "*", abi.CUDA_BATCH_MEM_OP_NODE_PARAMS, write=parameters.write_batch)
    for api in ("cu", "cuda"):
        fill = "Memset", NodeType.MEMSET, parameters.read_fill
        _export_kind(api, *fill, "*", abi.cudaMemsetParams, write=parameters.write_fill, takes_context=api == "cu")
        host = "Host", NodeType.HOST, parameters.read_host
        _export_kind(api, *host, "*", abi.cudaHostNodeParams, write=parameters.write_host)
        _export_kind(api, "EventRecord", NodeType.EVENT_RECORD, events.record_work, "p", setter="SetEvent")
        _export_kind(api, "EventWait", NodeType.WAIT_EVENT, events.wait_work, "p", setter="SetEvent")
        _export_adder(f"{api}GraphAddEmptyNode", NodeType.EMPTY, lambda: Work(NodeType.EMPTY), "")
        _export_adder(f"{api}GraphAddChildGraphNode", NodeType.GRAPH, parameters.cloned_child, "p")
        _export_adder(f"{api}GraphAddMemFreeNode", NodeType.FREE, parameters.free_work, "p")
        plan = abi.CUDA_MEM_ALLOC_NODE_PARAMS
        _export_adder(f"{api}GraphAddMemAllocNode", NodeType.ALLOCATE, parameters.read_allocation, "*", plan)
        _export_getter(f"{api}GraphMemAllocNodeGetParams", NodeType.ALLOCATE, parameters.write_allocation, plan)


_export_kinds()


@export("cuGraphEventRecordNodeGetEvent cudaGraphEventRecordNodeGetEvent", "p >p")
def recorded_event(node: int) -> int:
    return int(_node_of_type(node, NodeType.EVENT_RECORD).work.details)


@export("cuGraphEventWaitNodeGetEvent cudaGraphEventWaitNodeGetEvent", "p >p")
def awaited_event(node: int) -> int:
    return int(_node_of_type(node, NodeType.WAIT_EVENT).work.details)


@export("cuGraphMemFreeNodeGetParams cudaGraphMemFreeNodeGetParams", "p >p")
def freed_address(node: int) -> int:
    return int(_node_of_type(node, NodeType.FREE).work.details.address)


@export("cuGraphChildGraphNodeGetGraph cudaGraphChildGraphNodeGetGraph", "p >p")
def child_graph(node: int) -> int:
    return int(_node_of_type(node, NodeType.GRAPH).work.details.handle)


@export("cuGraphExecChildGraphNodeSetParams cudaGraphExecChildGraphNodeSetParams", "p p p")
def change_child(executable: int, node: int, graph: int) -> None:
    _change_executable(executable, node, Work(NodeType.GRAPH, details=graph_of(graph)))


# The functions for any type of node


class _Member(NamedTuple):
    """A member of the union in CUgraphNodeParams. `read` also takes the graph that the node is for."""

    name: str
    read: Callable[[Any, Graph], Work]
    write: _Writer


def _member(name: str, read: _Reader, write: _Writer) -> _Member:
    return _Member(name, lambda plan, graph: read(plan), write)


def _in_copy_node(write: _Writer) -> _Writer:
    return lambda node, plan: write(node, plan.copyParams)


_COMMON_MEMBERS: dict[int, _Member] = {
    NodeType.EMPTY: _member("reserved1", lambda plan: Work(NodeType.EMPTY), lambda node, plan: None),
    NodeType.MEMSET: _member("memset", parameters.read_fill, parameters.write_fill),
    NodeType.HOST: _member("host", parameters.read_host, parameters.write_host),
    NodeType.GRAPH: _Member("graph", parameters.read_child, parameters.write_child),
    NodeType.WAIT_EVENT: _member("eventWait", parameters.read_event_wait, parameters.write_event),
    NodeType.EVENT_RECORD: _member("eventRecord", parameters.read_event_record, parameters.write_event),
    NodeType.ALLOCATE: _member("alloc", parameters.read_allocation, parameters.write_allocation),
    NodeType.FREE: _member("free", lambda plan: parameters.free_work(plan.dptr), parameters.write_free),
    NodeType.CONDITIONAL: _Member("conditional", parameters.read_conditional, parameters.write_conditional),
}
_MEMBERS: dict[type, dict[int, _Member]] = {
    abi.cudaGraphNodeParams: {
        **_COMMON_MEMBERS,
        NodeType.KERNEL: _member("kernel", parameters.read_runtime_kernel, parameters.write_runtime_kernel),
        NodeType.MEMCPY: _member(
            "memcpy", parameters.read_runtime_copy_node, _in_copy_node(parameters.write_runtime_copy)
        ),
    },
    abi.CUgraphNodeParams: {
        **_COMMON_MEMBERS,
        NodeType.KERNEL: _member("kernel", parameters.read_driver_kernel, parameters.write_driver_kernel),
        NodeType.MEMCPY: _member(
            "memcpy", parameters.read_driver_copy_node, _in_copy_node(parameters.write_driver_copy)
        ),
        NodeType.MEMORY_OPERATIONS: _member("memOp", parameters.read_batch, parameters.write_batch),
    },
}


def _member_of(plan: Any) -> _Member:
    require_member(plan.type, abi.CUgraphNodeType)
    require(not any(plan.reserved0) and not plan.reserved2)
    if plan.type not in _MEMBERS[type(plan)]:
        raise unsupported(names_in(abi.CUgraphNodeType)[plan.type])
    return _MEMBERS[type(plan)][plan.type]


def _read(plan: Any, graph: Graph) -> Work:
    member = _member_of(plan)
    return member.read(getattr(plan, member.name), graph)


@export("cuGraphAddNode_v2", ">p p p p z *", abi.CUgraphNodeParams)
@export("cudaGraphAddNode cudaGraphAddNode_v2", ">p p p p z *", abi.cudaGraphNodeParams)
def add_node(graph_handle: int, nodes: int, edges: int, count: int, plan: Any) -> int:
    _member_of(plan)
    return _add(graph_handle, nodes, edges, count, plan.type, lambda graph: _read(plan, graph))


@export("cuGraphAddNode", ">p p p z *", abi.CUgraphNodeParams)
@export("cudaGraphAddNode@12", ">p p p z *", abi.cudaGraphNodeParams)
def add_node_with_full_edges(graph: int, nodes: int, count: int, plan: Any) -> int:
    return add_node(graph, nodes, 0, count, plan)


@export("cuGraphNodeSetParams", "p *", abi.CUgraphNodeParams)
@export("cudaGraphNodeSetParams", "p *", abi.cudaGraphNodeParams)
def change_node(handle: int, plan: Any) -> None:
    node = _node_of_type(handle, plan.type)
    require(node.work.type not in UNIQUE_TYPES, Status.NOT_SUPPORTED)
    _change(node, _read(plan, node.graph))


def _check_function_context(plan: Any) -> None:
    """The latest forms refuse a kernel node whose context is not that of its function's module."""
    if plan.type == NodeType.KERNEL and plan.kernel.func and plan.kernel.ctx:
        owner = function_of(plan.kernel.func).code.context
        require(owner in (None, parameters.named_context(plan.kernel.ctx)), Status.INVALID_CONTEXT)


@export("cuGraphAddNode_v3", ">p p p p z *", abi.CUgraphNodeParams)
def add_node_in_context(graph: int, nodes: int, edges: int, count: int, plan: Any) -> int:
    _check_function_context(plan)
    return add_node(graph, nodes, edges, count, plan)


@export("cuGraphNodeSetParams_v2", "p *", abi.CUgraphNodeParams)
def change_node_in_context(handle: int, plan: Any) -> None:
    _check_function_context(plan)
    change_node(handle, plan)


@export("cuGraphExecNodeSetParams", "p p *", abi.CUgraphNodeParams)
@export("cudaGraphExecNodeSetParams", "p p *", abi.cudaGraphNodeParams)
def change_node_in_executable(executable: int, handle: int, plan: Any) -> None:
    node = _node_of_type(handle, plan.type)
    require(node.work.type not in UNIQUE_TYPES, Status.NOT_SUPPORTED)
    if node.work.type is NodeType.GRAPH:
        change_child(executable, handle, plan.graph.graph)
    else:
        _change_executable(executable, handle, _read(plan, node.graph))


@export("cuGraphNodeGetParams", "p *", abi.CUgraphNodeParams)
@export("cudaGraphNodeGetParams", "p *", abi.cudaGraphNodeParams)
def describe_node(handle: int, plan: Any) -> None:
    node = node_of(handle)
    clear(plan)
    plan.type = node.work.type
    member = _member_of(plan)
    member.write(node, getattr(plan, member.name))


@export("cuGraphConditionalHandleCreate cudaGraphConditionalHandleCreate_v2", ">z p p u u")
def create_condition(handle: int, context: int, default: int, flags: int) -> int:
    require_flags(flags, abi.CU_GRAPH_COND_ASSIGN_DEFAULT)
    graph = graph_of(handle)
    condition = Condition(parameters.named_context(context), default, bool(flags))
    graph.conditions.append(condition)
    return condition.handle


@export("cudaGraphConditionalHandleCreate", ">z p u u")
def create_condition_here(handle: int, default: int, flags: int) -> int:
    return create_condition(handle, 0, default, flags)


# The attributes of kernel nodes


def _options_of(handle: int) -> LaunchOptions:
    return parameters.call_in(node_of(handle).work).options


def _set_options(handle: int, options: LaunchOptions) -> None:
    node = node_of(handle)
    node.change(launches.call_work(parameters.call_in(node.work)._replace(options=options)))


@export("cuGraphKernelNodeGetAttribute cudaGraphKernelNodeGetAttribute", "p i *", abi.CUlaunchAttributeValue)
def kernel_attribute(handle: int, which: int, result: Any) -> None:
    require(which in NODE_ATTRIBUTES)
    _options_of(handle).get(which, result)


@export("cuGraphKernelNodeSetAttribute cudaGraphKernelNodeSetAttribute", "p i *", abi.CUlaunchAttributeValue)
def set_kernel_attribute(handle: int, which: int, value: Any) -> None:
    """Executables and clones share the old options, so the node gets new ones."""
    require(which in NODE_ATTRIBUTES)
    old = _options_of(handle)
    options = replace(old, values=dict(old.values))
    options.set(which, value)
    _set_options(handle, options)


@export("cuGraphKernelNodeCopyAttributes cudaGraphKernelNodeCopyAttributes", "p p")
def copy_kernel_attributes(to: int, source: int) -> None:
    calls = [parameters.call_in(node_of(handle).work) for handle in (to, source)]
    require(calls[0].context is calls[1].context, Status.INVALID_CONTEXT)
    _set_options(to, _options_of(source))


# The memory of a device's graphs


@export("cuDeviceGetGraphMemAttribute cudaDeviceGetGraphMemAttribute", "i i >z")
def memory_attribute(device: int, which: int) -> int:
    """Graphs share no memory with each other, so all that is reserved is used."""
    gpu = SESSION.gpu_at(device)
    require_member(which, abi.CUgraphMem_attribute)
    return graph_allocations.HIGH_WATERMARKS[gpu].get(which, graph_allocations.mapped_bytes(gpu))


@export("cuDeviceSetGraphMemAttribute cudaDeviceSetGraphMemAttribute", "i i p")
def reset_memory_watermark(device: int, which: int, address: int) -> None:
    gpu = SESSION.gpu_at(device)
    watermarks = graph_allocations.HIGH_WATERMARKS[gpu]
    require(which in watermarks and value_at(address, ctypes.c_uint64).value == 0)
    watermarks[which] = graph_allocations.mapped_bytes(gpu)


@export("cuDeviceGraphMemTrim cudaDeviceGraphMemTrim", "i")
def trim_memory(device: int) -> None:
    graph_allocations.trim(SESSION.gpu_at(device))
    collect_graph_memory()
