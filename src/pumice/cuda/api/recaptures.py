"""Captures work again into the graph that it once made, by the rules of cuStreamBeginRecaptureToGraph.

The nodes keep their handles, and take the new parameters. So `cuGraphExecUpdate` can bring an executable up to date.
"""

from __future__ import annotations

import ctypes
from typing import Any, NoReturn

from pumice.cuda import abi
from pumice.cuda.api import captures, graph_updates
from pumice.cuda.api.graph_nodes import describe_node
from pumice.cuda.api.launches import KernelCall
from pumice.cuda.exports import export
from pumice.cuda.graph import MEMORY_TYPES, Dependencies, Graph, Node, bodies_of, graph_of
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import Capture, NodeType, Work, stream_of

# It takes the program's data, the node, its old and its new parameters, and a CUgraphRecaptureStatus.
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_uint64] * 4, ctypes.c_int)


class Recapture:
    """`structure` is the driver's or the runtime's description of a node, in which the callback gets its parameters."""

    def __init__(self, capture: Capture, callback: int, data: int, structure: Any) -> None:
        self.capture = capture
        self.callback = callback
        self.data = data
        self.structure = structure
        self._matched = 0

    @property
    def expected(self) -> Node | None:
        nodes = self.capture.graph.nodes
        return nodes[self._matched] if self._matched < len(nodes) else None

    def match(self, work: Work, dependencies: Dependencies) -> Node:
        node = self.expected
        if node is None or node.work.type is not work.type or node.dependencies != dependencies:
            self._fail()
        self._matched += 1
        new = Node(Graph(), work, {})  # only a node's parameters can be described
        try:
            if not self._is_same(node, new):
                self._report(node, new)
        finally:
            SESSION.forget(new.handle)
            new.graph.destroy()
        node.change(work)
        return node

    def _report(self, node: Node, new: Node) -> None:
        if node.work.type in MEMORY_TYPES:
            status = abi.CU_GRAPH_RECAPTURE_ERROR
        elif graph_updates.judge(node.work, new.work, uses_priorities=False) == abi.CU_GRAPH_EXEC_UPDATE_SUCCESS:
            status = abi.CU_GRAPH_RECAPTURE_ELIGIBLE_FOR_UPDATE
        else:
            status = abi.CU_GRAPH_RECAPTURE_INELIGIBLE_FOR_UPDATE
        if self.callback:
            before = self._described(node)
            after = self._described(new)
            if _CALLBACK(self.callback)(
                self.data, node.handle, ctypes.addressof(before), ctypes.addressof(after), status
            ):
                self._fail()
        if status == abi.CU_GRAPH_RECAPTURE_ERROR:
            self._fail()

    def _is_same(self, old: Node, new: Node) -> bool:
        kind = old.work.type
        if kind is not new.work.type:
            return False
        if kind is NodeType.CONDITIONAL:  # the program fills the new bodies later
            return graph_updates.judge(old.work, new.work, uses_priorities=False) == abi.CU_GRAPH_EXEC_UPDATE_SUCCESS
        if kind is NodeType.GRAPH:
            old_nodes, new_nodes = (bodies_of(each.work)[0].nodes for each in (old, new))
            return len(old_nodes) == len(new_nodes) and all(map(self._is_same, old_nodes, new_nodes))
        if kind is NodeType.KERNEL:
            return _summary(old.work) == _summary(new.work)
        if kind is NodeType.MEMORY_OPERATIONS:
            return bytes(old.work.details.operations) == bytes(new.work.details.operations)
        return bytes(self._described(old)) == bytes(self._described(new))

    def _described(self, node: Node) -> Any:
        """The work of a library has no parameters that could be shown, so it is described by its type alone."""
        result = self.structure(type=node.work.type)
        try:
            describe_node(node.handle, result)
        except CudaError as error:
            if error.status is not Status.NOT_SUPPORTED:
                raise
        return result

    def _fail(self) -> NoReturn:
        self.capture.invalidate(Status.GRAPH_RECAPTURE_FAILURE)


def _summary(work: Work) -> object:
    """Returns all that tells one launch from another. Two calls of a library never count as the same."""
    call = work.details
    if not isinstance(call, KernelCall):
        return work
    launch = call.launch
    return launch.kernel, launch.grid, launch.block, launch.shared_bytes, launch.arguments, call.options


def _begin(handle: int, mode: int, graph_handle: int, callback: int, data: int, structure: Any) -> None:
    graph = graph_of(graph_handle)
    require(not graph.is_being_captured, Status.ILLEGAL_STATE)
    captures.begin_in_graph(handle, graph_handle, 0, 0, 0, mode)
    capture = stream_of(handle).capture
    assert capture
    graph.user_objects = {}
    graph.conditions = []
    graph.recapture = Recapture(capture, callback, data, structure)


@export("cuStreamBeginRecaptureToGraph", "p i p p p")
def begin_for_driver(handle: int, mode: int, graph: int, callback: int, data: int) -> None:
    _begin(handle, mode, graph, callback, data, abi.CUgraphNodeParams)


@export("cudaStreamBeginRecaptureToGraph", "p i p ?", abi.cudaGraphRecaptureCallbackData)
def begin_for_runtime(handle: int, mode: int, graph: int, given: Any) -> None:
    given = given or abi.cudaGraphRecaptureCallbackData()
    _begin(handle, mode, graph, given.callbackFunc, given.userData, abi.cudaGraphNodeParams)
