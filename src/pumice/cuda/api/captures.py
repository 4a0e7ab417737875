"""Stream capture: the work that is issued to a stream becomes a graph, and does not run."""

from __future__ import annotations

import ctypes
import threading

from pumice.cuda import abi
from pumice.cuda.c_data import value_at
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.graph import Graph, Node
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import CAPTURES, Capture, stream_of


@export("cuStreamBeginCapture_v2 cudaStreamBeginCapture", "p i")
def begin(handle: int, mode: int) -> None:
    require_member(mode, abi.CUstreamCaptureMode)
    stream = stream_of(handle)
    require(not stream.is_legacy, Status.CAPTURE_UNSUPPORTED)
    require(not stream.capture, Status.ILLEGAL_STATE)
    stream.capture = Capture(Graph(), mode, [stream])
    CAPTURES.append(stream.capture)


def _is_joined(capture: Capture) -> bool:
    """Whether the stream that began the capture has waited for all the work of the others."""
    reached: set[Node] = set()
    pending = list(capture.streams[0].tail)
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
    is_joined = _is_joined(capture)
    capture.end()
    if capture.is_invalidated or not is_joined:
        capture.graph.destroy()
        raise CudaError(Status.CAPTURE_INVALIDATED if capture.is_invalidated else Status.CAPTURE_UNJOINED)
    result.value = capture.graph.handle


@export("cuStreamIsCapturing cudaStreamIsCapturing", "p >i")
def status_of(handle: int) -> int:
    stream = stream_of(handle)
    if stream.is_legacy:
        require(
            not any(capture.blocks_legacy_stream_of(stream.context) for capture in CAPTURES), Status.CAPTURE_IMPLICIT
        )
    if stream.capture is None:
        return abi.CU_STREAM_CAPTURE_STATUS_NONE
    if stream.capture.is_invalidated:
        return abi.CU_STREAM_CAPTURE_STATUS_INVALIDATED
    return abi.CU_STREAM_CAPTURE_STATUS_ACTIVE


@export("cuStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo", "p >i >z >p >p >p >z")
def describe(handle: int) -> tuple[int, int, int, int, int, int]:
    """Gives the status, the capture's id, its graph, the next node's dependencies, their edges and their count."""
    status = status_of(handle)
    stream = stream_of(handle)
    if stream.capture is None:
        return status, 0, 0, 0, 0, 0
    count = len(stream.tail)
    nodes = (ctypes.c_uint64 * count)(*(node.handle for node in stream.tail))
    edges = (abi.CUgraphEdgeData * count)()  # zeros describe a full dependency
    stream.lent_arrays = nodes, edges
    graph = stream.capture.graph.handle
    return status, graph, graph, ctypes.addressof(nodes), ctypes.addressof(edges), count


@export("cuStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2", "p >i >z >p >p >z")
def describe_without_edges(handle: int) -> tuple[int, int, int, int, int]:
    status, capture_id, graph, nodes, _, count = describe(handle)
    return status, capture_id, graph, nodes, count


@export("cuThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode", "p")
def exchange_mode(address: int) -> None:
    mode = value_at(address, ctypes.c_int)
    require_member(mode.value, abi.CUstreamCaptureMode)
    mode.value, SESSION.thread.capture_mode = SESSION.thread.capture_mode, mode.value
