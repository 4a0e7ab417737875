"""Writes a graph in Graphviz's DOT language. CUDA leaves the file's contents open."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from os import fsdecode
from pathlib import Path

from pumice.cuda import abi, graph_allocations
from pumice.cuda.api.launches import KernelCall
from pumice.cuda.api.streams import HostFunction
from pumice.cuda.api.transfers import Transfer
from pumice.cuda.enums import names_in, require_flags
from pumice.cuda.exports import export
from pumice.cuda.graph import FULL_EDGE, Graph, Node, bodies_of, graph_of
from pumice.cuda.status import CudaError, Status
from pumice.cuda.work import NodeType, Work

_ALL_FLAGS = sum(names_in(abi.CUgraphDebugDot_flags))


def _launch(work: Work) -> list[str]:
    if not isinstance(work.details, KernelCall):
        return []
    launch = work.details.launch
    return [f"<<<{launch.grid}, {launch.block}, {launch.shared_bytes}>>>"]


def _attributes(call: KernelCall) -> list[str]:
    names = names_in(abi.CUlaunchAttributeID)
    others = [f"{names[which]} {value.hex()}" for which, value in call.options.values.items()]
    return [f"cooperative {int(call.options.cooperative)}", *others]


def _transfer(work: Work) -> list[str]:
    if not isinstance(work, Transfer):
        return []
    places = [f"{side} {box.place.address:#x}" for side, box in zip(("to", "from"), work.boxes, strict=False)]
    return [*places, f"extent {tuple(work.to.extent)}"]


def _host(work: Work) -> list[str]:
    if not isinstance(work.details, HostFunction):
        return []
    return [f"function {work.details.function:#x}", f"data {work.details.data:#x}"]


def _event(work: Work) -> list[str]:
    return [f"event {work.details:#x}"]


def _memory(work: Work) -> list[str]:
    return [f"address {work.details.address:#x}", f"bytes {graph_allocations.RECORDS[work.details].size}"]


def _batch(work: Work) -> list[str]:
    return [names_in(abi.CUstreamBatchMemOpType)[operation.operation] for operation in work.details.operations]


def _conditional(work: Work) -> list[str]:
    return [names_in(abi.CUgraphConditionalNodeType)[work.details.type], f"handle {work.details.condition.handle:#x}"]


# For each type of node, the flag that asks for its parameters, and the function that gives their lines.
_PARAMETERS: dict[NodeType, tuple[int, Callable[[Work], list[str]]]] = {
    NodeType.KERNEL: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_KERNEL_NODE_PARAMS, _launch),
    NodeType.MEMCPY: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_MEMCPY_NODE_PARAMS, _transfer),
    NodeType.MEMSET: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_MEMSET_NODE_PARAMS, _transfer),
    NodeType.HOST: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_HOST_NODE_PARAMS, _host),
    NodeType.WAIT_EVENT: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_EVENT_NODE_PARAMS, _event),
    NodeType.EVENT_RECORD: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_EVENT_NODE_PARAMS, _event),
    NodeType.ALLOCATE: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_MEM_ALLOC_NODE_PARAMS, _memory),
    NodeType.FREE: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_MEM_FREE_NODE_PARAMS, _memory),
    NodeType.MEMORY_OPERATIONS: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_BATCH_MEM_OP_NODE_PARAMS, _batch),
    NodeType.CONDITIONAL: (abi.CU_GRAPH_DEBUG_DOT_FLAGS_CONDITIONAL_NODE_PARAMS, _conditional),
}


def _name(node: Node) -> str:
    return f'"graph_{node.graph.id}_node_{node.id}"'


def _label(node: Node, flags: int) -> str:
    """A kernel's name is an identifier of PTX, so no line needs escaping."""
    work = node.work
    lines = [str(node.id), names_in(abi.CUgraphNodeType)[work.type].removeprefix("CU_GRAPH_NODE_TYPE_")]
    if isinstance(work.details, KernelCall):
        lines.append(work.details.launch.kernel.name)
        if flags & abi.CU_GRAPH_DEBUG_DOT_FLAGS_KERNEL_NODE_ATTRIBUTES:
            lines += _attributes(work.details)
    if work.type in _PARAMETERS:
        flag, describe = _PARAMETERS[work.type]
        if flags & flag:
            lines += describe(work)
    lines += [f"graph_{body.id}" for body in bodies_of(work)]
    if flags & abi.CU_GRAPH_DEBUG_DOT_FLAGS_HANDLES:
        lines.append(f"node handle {node.handle:#x}")
    return "\\n".join(lines)


def _cluster(graph: Graph, flags: int) -> Iterator[str]:
    yield f'subgraph cluster_{graph.id} {{ label="graph_{graph.id}";'
    for node in graph.nodes:
        yield f'{_name(node)} [shape=box label="{_label(node, flags)}"];'
        for index, (dependency, edge) in enumerate(node.dependencies.items()):
            style = "" if edge == FULL_EDGE else f' [label="port {edge.from_port}, type {edge.type}"]'
            number = f' [headlabel="{index}"]' if flags & abi.CU_GRAPH_DEBUG_DOT_FLAGS_EXTRA_TOPO_INFO else ""
            yield f"{_name(dependency)} -> {_name(node)}{style}{number};"
    yield "}"
    for node in graph.nodes:
        for body in bodies_of(node.work):
            yield from _cluster(body, flags)


@export("cuGraphDebugDotPrint cudaGraphDebugDotPrint", "p s u")
def draw(handle: int, path: bytes, flags: int) -> None:
    """The output names no structure, so it is the same with the flag that asks for the runtime's types."""
    graph = graph_of(handle)
    require_flags(flags, _ALL_FLAGS)
    if flags & abi.CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE:
        flags = _ALL_FLAGS
    lines = ["digraph dot {", *_cluster(graph, flags), "}", ""]
    try:
        Path(fsdecode(path)).write_text("\n".join(lines))
    except OSError as error:
        raise CudaError(Status.OPERATING_SYSTEM, str(error)) from None
