"""Stream capture: the work that is issued to a stream becomes a graph, and does not run."""

from __future__ import annotations

import ctypes
import threading

from pumice.cuda import abi
from pumice.cuda.api.graphs import dependencies_at, require_lossless
from pumice.cuda.c_data import value_at
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.graph import Dependencies, Graph, Node, graph_of
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import CAPTURES, Capture, stream_of


def _begin(handle: int, mode: int, graph: Graph | None, tail: Dependencies) -> None:
    require_member(mode, abi.CUstreamCaptureMode)
    stream = stream_of(handle)
    require(not stream.is_legacy, Status.CAPTURE_UNSUPPORTED)
    require(not stream.capture, Status.ILLEGAL_STATE)
    capture = Capture(graph or Graph(), mode, [stream], owns_graph=graph is None)
    stream.capture = capture
    stream.tail = tail
    stream.context.at_end[capture] = capture.abandon
    CAPTURES.append(capture)


@export("cuStreamBeginCapture_v2 cudaStreamBeginCapture", "p i")
def begin(handle: int, mode: int) -> None:
    _begin(handle, mode, None, {})


@export("cuStreamBeginCaptureToGraph cudaStreamBeginCaptureToGraph", "p p p p z i")
def begin_in_graph(handle: int, graph_handle: int, nodes: int, edges: int, count: int, mode: int) -> None:
    graph = graph_of(graph_handle)
    _begin(handle, mode, graph, dependencies_at(graph, nodes, edges, count))


@export("cuStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies_v2", "p p p z u")
@export("cudaStreamUpdateCaptureDependencies", "p p p z u")
def update_tail(handle: int, nodes: int, edges: int, count: int, flags: int) -> None:
    require_member(flags, abi.CUstreamUpdateCaptureDependencies_flags)
    stream = stream_of(handle)
    capture = stream.capture
    if capture is None:
        raise CudaError(Status.ILLEGAL_STATE)
    require(not capture.is_invalidated, Status.CAPTURE_INVALIDATED)
    given = dependencies_at(capture.graph, nodes, edges, count)
    if flags == abi.CU_STREAM_SET_CAPTURE_DEPENDENCIES:
        capture.dropped |= {node: edge for node, edge in stream.tail.items() if node not in given}
        stream.tail = given
    else:
        stream.tail = stream.tail | given


@export("cuStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies@12", "p p z u")
def update_tail_with_full_edges(handle: int, nodes: int, count: int, flags: int) -> None:
    update_tail(handle, nodes, 0, count, flags)


def _is_joined(capture: Capture) -> bool:
    """Whether the stream that began the capture has waited for all the work of the others."""
    reached: set[Node] = set()
    pending = [*capture.streams[0].tail, *capture.dropped]
    while pending:
        node = pending.pop()
        if node not in reached:
            reached.add(node)
            pending += node.dependencies
    return all(reached.issuperset(stream.tail) for stream in capture.streams)


@export("cuStreamEndCapture cudaStreamEndCapture", "p p")
def end(handle: int, result_address: int) -> None:
    """The result is null if the capture fails."""
    result = value_at(result_address) if result_address else ctypes.c_uint64()
    result.value = 0
    stream = stream_of(handle)
    capture = stream.capture
    if capture is None:
        raise CudaError(Status.ILLEGAL_STATE)
    require(capture.streams[0] is stream, Status.CAPTURE_UNMATCHED)
    if capture.mode != abi.CU_STREAM_CAPTURE_MODE_RELAXED:
        require(capture.thread == threading.get_ident(), Status.CAPTURE_WRONG_THREAD)
    if not capture.is_invalidated and capture.graph.recapture and capture.graph.recapture.expected:
        capture.abandon()
        raise CudaError(Status.GRAPH_RECAPTURE_FAILURE, "the graph has more nodes than were captured")
    if capture.is_invalidated or not _is_joined(capture):
        capture.abandon()
        raise CudaError(Status.CAPTURE_INVALIDATED if capture.is_invalidated else Status.CAPTURE_UNJOINED)
    capture.end()
    result.value = capture.graph.handle


@export("cuStreamIsCapturing cudaStreamIsCapturing", "p >i")
def status_of(handle: int) -> int:
    stream = stream_of(handle)
    if stream.is_legacy and CAPTURES:
        require(
            not any(capture.blocks_legacy_stream_of(stream.context) for capture in CAPTURES), Status.CAPTURE_IMPLICIT
        )
    if stream.capture is None:
        return abi.CU_STREAM_CAPTURE_STATUS_NONE
    if stream.capture.is_invalidated:
        return abi.CU_STREAM_CAPTURE_STATUS_INVALIDATED
    return abi.CU_STREAM_CAPTURE_STATUS_ACTIVE


@export("cuStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo", "p >i >z >p p p >z")
def describe(handle: int, nodes_address: int, edges_address: int) -> tuple[int, int, int, int]:
    """Gives the status, the capture's id, its graph, and the count of the next node's dependencies."""
    status = status_of(handle)
    stream = stream_of(handle)
    require(nodes_address or not edges_address)
    count = len(stream.tail)
    nodes = (ctypes.c_uint64 * count)(*(node.handle for node in stream.tail))
    edges = (abi.CUgraphEdgeData * count)(*(abi.CUgraphEdgeData(*edge) for edge in stream.tail.values()))
    if nodes_address:
        if not edges_address:
            require_lossless(list(stream.tail.values()))
        stream.lent_arrays = nodes, edges
        value_at(nodes_address).value = ctypes.addressof(nodes) if stream.capture else 0
    if edges_address:
        value_at(edges_address).value = ctypes.addressof(edges) if stream.capture else 0
    if stream.capture is None:
        return status, 0, 0, 0
    return status, stream.capture.id, stream.capture.graph.handle, count


@export("cuStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2", "p >i >z >p p >z")
def describe_full_edges(handle: int, nodes_address: int) -> tuple[int, int, int, int]:
    return describe(handle, nodes_address, 0)


@export("cuThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode", "p")
def exchange_mode(address: int) -> None:
    mode = value_at(address, ctypes.c_int)
    require_member(mode.value, abi.CUstreamCaptureMode)
    mode.value, SESSION.thread.capture_mode = SESSION.thread.capture_mode, mode.value
