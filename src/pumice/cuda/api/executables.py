"""Executable graphs: instantiation, updates and launches."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.c_data import clear, put_string
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.graph import Graph, Node
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status
from pumice.cuda.work import NodeType, Work, fail, stream_of
from pumice.errors import LaunchError

_AUTO_FREE = abi.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH
_UPLOAD = abi.CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD
_SERVED_FLAGS = _AUTO_FREE | abi.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY  # all nodes have the same priority
_REFUSED_FLAGS = {abi.CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH: "cudaGraphInstantiateFlagDeviceLaunch"}

_Edges = dict[Node, list[Node]]  # each node's dependencies


def _edges(graph: Graph) -> _Edges:
    return {node: list(node.dependencies) for node in graph.nodes}


class Executable:
    """A graph as it stood. Its steps go by the graph's nodes, and are in an order in which they can run."""

    def __init__(self, graph: Graph, flags: int = 0) -> None:
        self.flags = flags
        self.edges = _edges(graph)
        try:
            self.steps = {node: node.work for node in TopologicalSorter(self.edges).static_order()}
        except CycleError:
            raise CudaError(Status.INVALID_VALUE) from None

    def as_work(self) -> Work:
        """Later updates of the executable do not change this work."""
        steps = list(self.steps.values())

        context = SESSION.current

        def issue() -> None:
            self._check_memory(steps)
            for step in steps:
                piece = step.issue()
                if piece.survives_failure or not context.sticky:
                    with ALLOCATIONS.mirrors_in_step() if step.type is NodeType.KERNEL else nullcontext():
                        try:
                            piece.run()
                            context.device.backend.finish_launches()
                        except LaunchError as error:
                            fail(context, error)

        return Work(NodeType.GRAPH, issue, Graph())

    def _check_memory(self, steps: Sequence[Work]) -> None:
        if not self.flags & _AUTO_FREE and any(s.type is NodeType.ALLOCATE and s.details.is_in_use for s in steps):
            raise CudaError(Status.INVALID_VALUE, "memory that the graph allocated at its last launch is not yet freed")


def executable_of(handle: int) -> Executable:
    return SESSION.get(handle, Executable, Status.INVALID_VALUE)


def graph_of(handle: int) -> Graph:
    return SESSION.get(handle, Graph, Status.INVALID_VALUE)


@export("cuGraphInstantiateWithFlags cudaGraphInstantiate cudaGraphInstantiateWithFlags", ">p p z")
def instantiate(graph: int, flags: int) -> int:
    require_flags(flags, _SERVED_FLAGS, _REFUSED_FLAGS)
    return SESSION.add(Executable(graph_of(graph), flags))


@export("cuGraphInstantiate_v2", ">p p >p p z")
def instantiate_with_log(graph: int, log: int, room: int) -> tuple[int, int]:
    """The second result is the node at fault."""
    if log and room:
        put_string(log, room, "")
    return instantiate(graph, 0), 0


@export("cuGraphInstantiateWithParams cudaGraphInstantiateWithParams", ">p p *", abi.cudaGraphInstantiateParams)
def instantiate_and_report(graph: int, parameters: Any) -> int:
    parameters.errNode_out = 0
    parameters.result_out = abi.CUDA_GRAPH_INSTANTIATE_ERROR
    if parameters.flags & _UPLOAD:
        stream_of(parameters.uploadStream)
    handle = instantiate(graph, parameters.flags & ~_UPLOAD)
    parameters.result_out = abi.CUDA_GRAPH_INSTANTIATE_SUCCESS
    return handle


@export("cuGraphExecGetFlags cudaGraphExecGetFlags", "p >z")
def flags_of(handle: int) -> int:
    return executable_of(handle).flags


class _Mismatch(Exception):
    def __init__(self, result: int, node: Node | None = None, dependency: Node | None = None) -> None:
        self.result = result
        self.node = node.handle if node else 0
        self.dependency = dependency.handle if dependency else 0


def _exits(edges: _Edges) -> list[Node]:
    needed = {dependency for dependencies in edges.values() for dependency in dependencies}
    return [node for node in edges if node not in needed]


def _pair_nodes(old: _Edges, new: _Edges) -> dict[Node, Node]:
    """Finds each old node's new one, as cudaGraphExecUpdate documents: exits in order, then edges in order."""
    changed = abi.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
    if len(old) != len(new):
        raise _Mismatch(changed)
    old_exits = _exits(old)
    new_exits = _exits(new)
    if len(old_exits) != len(new_exits):
        raise _Mismatch(changed, new_exits[-1] if new_exits else None)
    pairs = dict(zip(old_exits, new_exits, strict=True))
    taken = set(new_exits)
    pending = old_exits
    while pending:
        old_node = pending.pop()
        new_node = pairs[old_node]
        if len(old[old_node]) != len(new[new_node]):
            raise _Mismatch(changed, new_node)
        for old_dependency, new_dependency in zip(old[old_node], new[new_node], strict=True):
            if old_dependency not in pairs and new_dependency not in taken:
                pairs[old_dependency] = new_dependency
                taken.add(new_dependency)
                pending.append(old_dependency)
            elif pairs.get(old_dependency) is not new_dependency:
                raise _Mismatch(changed, new_node, new_dependency)
    for old_node, new_node in pairs.items():
        if old_node.work.type is not new_node.work.type:
            raise _Mismatch(abi.CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, new_node)
    return pairs


@export("cuGraphExecUpdate_v2 cudaGraphExecUpdate", "p p *", abi.cudaGraphExecUpdateResultInfo)
def update(handle: int, graph: int, report: Any) -> None:
    """The steps take the new graph's work, but still go by the nodes of the graph that was instantiated."""
    clear(report)
    report.result = abi.CU_GRAPH_EXEC_UPDATE_ERROR
    executable = executable_of(handle)
    try:
        pairs = _pair_nodes(executable.edges, _edges(graph_of(graph)))
    except _Mismatch as mismatch:
        report.result = mismatch.result
        report.errorNode = mismatch.node
        report.errorFromNode = mismatch.dependency
        raise CudaError(Status.GRAPH_UPDATE_FAILURE) from None
    executable.steps = {node: pairs[node].work for node in executable.steps}
    report.result = abi.CU_GRAPH_EXEC_UPDATE_SUCCESS


@export("cuGraphLaunch cudaGraphLaunch", "p p")
def launch(handle: int, stream: int) -> None:
    stream_of(stream).submit(executable_of(handle).as_work())


@export("cuGraphUpload cudaGraphUpload", "p p")
def upload(handle: int, stream: int) -> None:
    """An executable has nothing to send to the device ahead of its launch."""
    executable_of(handle)
    stream_of(stream)


@export("cuGraphExecDestroy cudaGraphExecDestroy", "p", always=True)
def destroy(handle: int) -> None:
    SESSION.remove(handle, Executable, Status.INVALID_VALUE)
