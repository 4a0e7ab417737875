"""Graphs, captured and explicit."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from pumice.cuda import abi
from pumice.cuda.api import copies, launches, streams
from pumice.cuda.exports import export, fill_list, words
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import Capture, Executable, Graph, Node, NodeType, stream_of

_Describe = TypeVar("_Describe", bound=Callable[..., Node])


@export("cuStreamBeginCapture_v2 cudaStreamBeginCapture", "p")
def begin_capture(handle: int) -> None:
    stream = stream_of(handle)
    require(handle > 1, Status.CAPTURE_UNSUPPORTED)
    require(not stream.capture, Status.ILLEGAL_STATE)
    stream.capture, stream.tail = Capture(SESSION.add(graph := Graph()), graph, [stream]), []


@export("cuStreamEndCapture cudaStreamEndCapture", "p >p")
def end_capture(handle: int) -> int:
    stream = stream_of(handle)
    if not (capture := stream.capture):
        raise CudaError(Status.ILLEGAL_STATE)
    require(capture.streams[0] is stream, Status.CAPTURE_UNMATCHED)
    while capture.streams:
        capture.streams.pop().capture = None
    require(not capture.graph.invalidated, Status.CAPTURE_INVALIDATED)
    return capture.handle


@export("cuStreamIsCapturing cudaStreamIsCapturing", "p >i")
def capture_status(handle: int) -> int:
    capture = stream_of(handle).capture
    return 1 + capture.graph.invalidated if capture else 0


@export("cuStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2", "p >i >z >p >p >z")
def capture_info(handle: int) -> tuple[int, ...]:
    stream = stream_of(handle)
    graph = stream.capture.handle if stream.capture else 0
    stream.tail_handles = (ctypes.c_uint64 * len(stream.tail))(*(node.handle for node in stream.tail))
    return capture_status(handle), graph, graph, ctypes.addressof(stream.tail_handles), len(stream.tail) * bool(graph)


@export("cuStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo", "p >i >z >p >p >p >z")
def capture_info_with_edges(handle: int) -> tuple[int, ...]:
    *head, count = capture_info(handle)
    return *head, 0, count


@export("cuThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode", "p")
def exchange_capture_mode(address: int) -> None:
    mode = ctypes.c_int.from_address(address)
    mode.value, SESSION.thread.capture_mode = SESSION.thread.capture_mode, mode.value


@export("cuGraphCreate cudaGraphCreate", ">p")
def create() -> int:
    return SESSION.add(Graph())


@export("cuGraphDestroy cudaGraphDestroy", "p", always=True)
def destroy(handle: int) -> None:
    for node in SESSION.remove(handle, Graph).nodes:
        SESSION.remove(node.handle, Node)


@export("cuGraphClone cudaGraphClone", ">p p")
def clone(handle: int) -> int:
    graph, copies_of = Graph(), {node: replace(node) for node in SESSION.get(handle, Graph).nodes}
    for node, copy in copies_of.items():
        graph.add(copy, map(copies_of.__getitem__, node.dependencies))
    return SESSION.add(graph)


def _nodes(address: int, count: int) -> list[Node]:
    return [SESSION.get(handle, Node, Status.INVALID_VALUE) for handle in words(address, count)]


def node_kind(api: str, kind: str, signature: str, *structs: Any, suffix: str = "") -> Callable[[_Describe], _Describe]:
    """Export the functions that add a node of this kind, and that change it in a graph or an executable."""

    def register(describe: _Describe) -> _Describe:
        export(f"{api}GraphAdd{kind}Node{suffix}", f">p p p z {signature}", *structs)(_adder(describe))

        @export(f"{api}Graph{kind}NodeSetParams{suffix}", f"p {signature}", *structs)
        def change(node: int, *details: Any) -> None:
            SESSION.get(node, Node).run = describe(*details).run

        @export(f"{api}GraphExec{kind}NodeSetParams{suffix}", f"p p {signature}", *structs)
        def change_executable(executable: int, node: int, *details: Any) -> None:
            steps = SESSION.get(executable, Executable).steps
            require(SESSION.get(node, Node) in steps)
            steps[SESSION.get(node, Node)] = describe(*details).run

        return describe

    return register


def _adder(describe: Callable[..., Node]) -> Callable[..., int]:
    def add(graph: int, dependencies: int, count: int, *details: Any) -> int:
        return SESSION.get(graph, Graph).add(describe(*details), _nodes(dependencies, count))

    return add


@node_kind("cuda", "Kernel", "*", abi.cudaKernelNodeParams)
def runtime_kernel(plan: Any) -> Node:
    sizes = launches.sizes_of(plan.gridDim, plan.blockDim)
    return launches.kernel_node(plan.func, sizes, plan.sharedMemBytes, plan.kernelParams, plan.extra)


@node_kind("cu", "Kernel", "*", abi.CUDA_KERNEL_NODE_PARAMS, suffix="_v2")
def driver_kernel(plan: Any) -> Node:
    sizes = launches.driver_sizes(plan)
    return launches.kernel_node(plan.func or plan.kern, sizes, plan.sharedMemBytes, plan.kernelParams, plan.extra)


@node_kind("cu", "Memset", "*", abi.cudaMemsetParams)
@node_kind("cuda", "Memset", "*", abi.cudaMemsetParams)
def memset(plan: Any) -> Node:
    return copies.fill_rows(plan.dst, plan.pitch, plan.value, plan.width, plan.height, plan.elementSize)


@node_kind("cu", "Host", "*", abi.cudaHostNodeParams)
@node_kind("cuda", "Host", "*", abi.cudaHostNodeParams)
def host(plan: Any) -> Node:
    return streams.host_function_node(plan.fn, plan.userData)


node_kind("cu", "Memcpy", "*", abi.CUDA_MEMCPY3D)(copies.copy_as_described)
node_kind("cuda", "Memcpy", "*", abi.cudaMemcpy3DParms)(copies.copy_volume)
node_kind("cuda", "Memcpy", "p p z i", suffix="1D")(copies.copy)
node_kind("cuda", "Memcpy", "p p z z i", suffix="ToSymbol")(copies.copy_to_symbol)
node_kind("cuda", "Memcpy", "p p z z i", suffix="FromSymbol")(copies.copy_from_symbol)

# The kinds that cannot be changed, with their signatures.
_FIXED_KINDS: dict[str, tuple[str, Callable[..., Node]]] = {
    "Empty": ("", lambda: Node(NodeType.EMPTY, lambda: None)),
    "EventWait": ("p", lambda event: Node(NodeType.WAIT_EVENT, lambda: None)),
    "EventRecord": ("p", streams.record_node),
    "ChildGraph": ("p", lambda graph: Node(NodeType.GRAPH, Executable(SESSION.get(graph, Graph)).run)),
}
for _kind, (_signature, _describe) in _FIXED_KINDS.items():
    export(f"cuGraphAdd{_kind}Node cudaGraphAdd{_kind}Node", f">p p p z {_signature}")(_adder(_describe))


@export("cuGraphAddDependencies cudaGraphAddDependencies@12", "_ p p z")
@export("cuGraphAddDependencies_v2 cudaGraphAddDependencies cudaGraphAddDependencies_v2", "_ p p _ z")
def add_dependencies(earlier: int, later: int, count: int) -> None:
    for first, second in zip(_nodes(earlier, count), _nodes(later, count), strict=True):
        require(first not in second.dependencies)
        second.dependencies.append(first)


@export("cuGraphGetNodes cudaGraphGetNodes", "p p p")
def get_nodes(graph: int, results: int, count: int) -> None:
    fill_list(results, count, [node.handle for node in SESSION.get(graph, Graph).nodes])


@export("cuGraphGetRootNodes cudaGraphGetRootNodes", "p p p")
def get_roots(graph: int, results: int, count: int) -> None:
    fill_list(results, count, [node.handle for node in SESSION.get(graph, Graph).nodes if not node.dependencies])


@export("cuGraphNodeGetType cudaGraphNodeGetType", "p >i")
def node_type(node: int) -> int:
    return SESSION.get(node, Node).type


@export("cuGraphInstantiate_v2 cuGraphInstantiateWithFlags cudaGraphInstantiate cudaGraphInstantiateWithFlags", ">p p")
def instantiate(graph: int) -> int:
    return SESSION.add(Executable(SESSION.get(graph, Graph)))


@export("cuGraphInstantiateWithParams cudaGraphInstantiateWithParams", ">p p *", abi.cudaGraphInstantiateParams)
def instantiate_and_report(graph: int, report: Any) -> int:
    report.errNode_out = report.result_out = 0
    return instantiate(graph)


@export("cuGraphExecUpdate_v2 cudaGraphExecUpdate", "p p *", abi.cudaGraphExecUpdateResultInfo)
def update(executable: int, graph: int, report: Any) -> None:
    """Any graph can take another's place."""
    SESSION.get(executable, Executable).steps = Executable(SESSION.get(graph, Graph)).steps
    report.result = report.errorNode = report.errorFromNode = 0


@export("cuGraphLaunch cudaGraphLaunch", "p p")
def launch(executable: int, stream: int) -> None:
    stream_of(stream).submit(Node(NodeType.GRAPH, SESSION.get(executable, Executable).run))


@export("cuGraphUpload cudaGraphUpload", "p")
def upload(executable: int) -> None:
    SESSION.get(executable, Executable)


@export("cuGraphExecDestroy cudaGraphExecDestroy", "p", always=True)
def destroy_executable(handle: int) -> None:
    SESSION.remove(handle, Executable)
