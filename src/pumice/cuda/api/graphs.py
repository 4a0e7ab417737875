"""Graphs that are built by hand: their nodes, their edges, and changes to a node's parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from pumice.cuda import abi
from pumice.cuda.api import copies, events, fills, launches, streams
from pumice.cuda.api.contexts import context_of
from pumice.cuda.api.executables import Executable, executable_of, graph_of
from pumice.cuda.c_data import array_at, fill_list
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.graph import FULL_EDGE, Graph, Node
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import NodeType, Work

_Describe = TypeVar("_Describe", bound=Callable[..., Work])
_ADD_NODE = ">p p p z"  # the new node, the graph, the dependencies and their count


@export("cuGraphCreate cudaGraphCreate", ">p 0")
def create() -> int:
    return Graph().handle


@export("cuGraphDestroy cudaGraphDestroy", "p", always=True)
def destroy(handle: int) -> None:
    graph_of(handle).destroy()


def _copyable(handle: int) -> Graph:
    """CUDA neither clones nor embeds a graph that allocates or frees memory."""
    graph = graph_of(handle)
    require(not graph.contains(NodeType.ALLOCATE, NodeType.FREE), Status.NOT_SUPPORTED)
    return graph


@export("cuGraphClone cudaGraphClone", ">p p")
def clone(handle: int) -> int:
    original = _copyable(handle)
    graph = Graph()
    clones = {node: graph.add(node.work, {}) for node in original.nodes}
    for node, cloned in clones.items():
        cloned.dependencies = {clones[dependency]: edge for dependency, edge in node.dependencies.items()}
    return graph.handle


def _node(handle: int) -> Node:
    return SESSION.get(handle, Node, Status.INVALID_VALUE)


def _nodes_in(graph: Graph, address: int, count: int) -> list[Node]:
    nodes = [_node(handle) for handle in array_at(address, count)]
    require(all(node.graph is graph for node in nodes))
    return nodes


def _adder(describe: Callable[..., Work]) -> Callable[..., int]:
    def add(graph_handle: int, address: int, count: int, *details: Any) -> int:
        graph = graph_of(graph_handle)
        dependencies = _nodes_in(graph, address, count)
        require(len(set(dependencies)) == count)
        return graph.add(describe(*details), dict.fromkeys(dependencies, FULL_EDGE)).handle

    return add


def node_kind(
    api: str, kind: str, signature: str, *structs: Any, suffix: str = "", takes_context: bool = False
) -> Callable[[_Describe], _Describe]:
    """Exports the functions that add a node of this kind, and that change one in a graph or in an executable.

    With `takes_context`, the first and the last of these functions end with a context.
    """
    full_signature = f"{signature} p" if takes_context else signature

    def register(describe: _Describe) -> _Describe:
        def describe_in_context(*details: Any) -> Work:
            if not takes_context:
                return describe(*details)
            if details[-1]:
                context_of(details[-1])
            return describe(*details[:-1])

        def change(handle: int, *details: Any) -> None:
            node = _node(handle)
            work = describe(*details)
            require(work.type is node.work.type)
            node.work = work

        def change_executable(executable: int, handle: int, *details: Any) -> None:
            steps = executable_of(executable).steps
            node = _node(handle)
            work = describe_in_context(*details)
            require(node in steps and work.type is node.work.type)
            steps[node] = work

        add = _adder(describe_in_context)
        export(f"{api}GraphAdd{kind}Node{suffix}", f"{_ADD_NODE} {full_signature}", *structs)(add)
        export(f"{api}Graph{kind}NodeSetParams{suffix}", f"p {signature}", *structs)(change)
        export(f"{api}GraphExec{kind}NodeSetParams{suffix}", f"p p {full_signature}", *structs)(change_executable)
        return describe

    return register


@node_kind("cuda", "Kernel", "*", abi.cudaKernelNodeParams)
def runtime_kernel(plan: Any) -> Work:
    grid = launches.size_of(plan.gridDim)
    block = launches.size_of(plan.blockDim)
    try:
        return launches.kernel_work(plan.func, grid, block, plan.sharedMemBytes, plan.kernelParams, plan.extra)
    except CudaError as error:
        if error.status is Status.INVALID_CONFIGURATION:  # only a launch has that status
            error.status = Status.INVALID_VALUE
        raise


@node_kind("cu", "Kernel", "*", abi.CUDA_KERNEL_NODE_PARAMS, suffix="_v2")
def driver_kernel(plan: Any) -> Work:
    if not plan.func and plan.ctx:
        context_of(plan.ctx)
    grid, block = launches.driver_sizes(plan)
    return launches.kernel_work(plan.func or plan.kern, grid, block, plan.sharedMemBytes, plan.kernelParams, plan.extra)


@node_kind("cu", "Memset", "*", abi.cudaMemsetParams, takes_context=True)
@node_kind("cuda", "Memset", "*", abi.cudaMemsetParams)
def memset(plan: Any) -> Work:
    return fills.fill_rows(plan.dst, plan.pitch, plan.value, plan.width, plan.height, plan.elementSize)


@node_kind("cu", "Host", "*", abi.cudaHostNodeParams)
@node_kind("cuda", "Host", "*", abi.cudaHostNodeParams)
def host(plan: Any) -> Work:
    return streams.host_function_work(plan.fn, plan.userData)


node_kind("cu", "Memcpy", "*", abi.CUDA_MEMCPY3D, takes_context=True)(copies.copy_as_described)
node_kind("cuda", "Memcpy", "*", abi.cudaMemcpy3DParms)(copies.copy_volume)
node_kind("cuda", "Memcpy", "p p z i", suffix="1D")(copies.copy)
node_kind("cuda", "Memcpy", "p p z z i", suffix="ToSymbol")(copies.copy_to_symbol)
node_kind("cuda", "Memcpy", "p p z z i", suffix="FromSymbol")(copies.copy_from_symbol)

# These kinds of node can be added, but not changed. Each has the signature of its own parameters.
_FIXED_KINDS: dict[str, tuple[str, Callable[..., Work]]] = {
    "Empty": ("", lambda: Work(NodeType.EMPTY)),
    "EventWait": ("p", events.wait_work),
    "EventRecord": ("p", events.record_work),
    "ChildGraph": ("p", lambda graph: Executable(_copyable(graph)).as_work()),
}
for _kind, (_signature, _describe) in _FIXED_KINDS.items():
    export(f"cuGraphAdd{_kind}Node cudaGraphAdd{_kind}Node", f"{_ADD_NODE} {_signature}")(_adder(_describe))


@export("cuGraphAddDependencies cudaGraphAddDependencies@12", "p p p z")
def add_dependencies(handle: int, earlier: int, later: int, count: int) -> None:
    graph = graph_of(handle)
    edges = list(zip(_nodes_in(graph, earlier, count), _nodes_in(graph, later, count), strict=True))
    require(len(set(edges)) == count)
    for first, second in edges:
        require(first is not second and first not in second.dependencies)
    for first, second in edges:
        second.dependencies[first] = FULL_EDGE


@export("cuGraphAddDependencies_v2 cudaGraphAddDependencies cudaGraphAddDependencies_v2", "p p p p z")
def add_described_dependencies(handle: int, earlier: int, later: int, descriptions: int, count: int) -> None:
    """An edge's description can only allow a kernel to start early, so a full dependency honours any of them."""
    if descriptions:
        for edge in array_at(descriptions, count, abi.CUgraphEdgeData):
            require_member(edge.type, abi.CUgraphDependencyType)
            require(edge.from_port <= abi.CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER)
            require(not edge.to_port and not any(edge.reserved))
    add_dependencies(handle, earlier, later, count)


@export("cuGraphGetNodes cudaGraphGetNodes", "p p p")
def get_nodes(graph: int, results: int, count: int) -> None:
    fill_list(results, count, [node.handle for node in graph_of(graph).nodes])


@export("cuGraphGetRootNodes cudaGraphGetRootNodes", "p p p")
def get_roots(graph: int, results: int, count: int) -> None:
    fill_list(results, count, [node.handle for node in graph_of(graph).nodes if not node.dependencies])


@export("cuGraphNodeGetType cudaGraphNodeGetType", "p >i")
def node_type(node: int) -> int:
    return _node(node).work.type
