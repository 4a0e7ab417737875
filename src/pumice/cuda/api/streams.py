"""Streams, events and host callbacks."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable

from pumice.cuda.api.contexts import current
from pumice.cuda.exports import PRIMARY_CONTEXT, export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require
from pumice.cuda.work import Event, Node, NodeType, Stream, stream_of

_NO_TIMING = 2
_HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_uint64)
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_int, ctypes.c_uint64)


@export("cudaStreamCreate", ">p")
@export("cuStreamCreate cudaStreamCreateWithFlags cuStreamCreateWithPriority cudaStreamCreateWithPriority", ">p u")
def create_stream(flags: int = 0) -> int:
    return SESSION.add(Stream(flags))


@export("cuStreamDestroy_v2 cudaStreamDestroy", "p", always=True)
def destroy_stream(handle: int) -> None:
    SESSION.remove(handle, Stream)


@export("cuStreamSynchronize cudaStreamSynchronize cuStreamQuery cudaStreamQuery", "p")
def finish_stream(handle: int) -> None:
    stream_of(handle).refuse_capture()
    SESSION.device.synchronize()


@export("cuStreamGetFlags cudaStreamGetFlags", "p >u")
def stream_flags(handle: int) -> int:
    return stream_of(handle).flags


@export("cuStreamGetPriority cudaStreamGetPriority cuStreamGetDevice cudaStreamGetDevice", "p >i")
def priority_or_device(handle: int) -> int:
    """There is one of each."""
    stream_of(handle)
    return 0


@export("cuStreamGetId cudaStreamGetId", "p >z")
def stream_id(handle: int) -> int:
    return id(stream_of(handle))


@export("cuStreamGetCtx", "p >p")
def stream_context(handle: int) -> int:
    stream_of(handle)
    return current() or PRIMARY_CONTEXT


@export("cuStreamGetCtx_v2", "p >p >p")
def stream_contexts(handle: int) -> tuple[int, int]:
    return stream_context(handle), 0


@export("cudaEventCreate", ">p")
@export("cuEventCreate cudaEventCreateWithFlags", ">p u")
def create_event(flags: int = 0) -> int:
    return SESSION.add(Event(flags))


@export("cuEventDestroy_v2 cudaEventDestroy", "p", always=True)
def destroy_event(handle: int) -> None:
    SESSION.remove(handle, Event)


def record_node(handle: int) -> Node:
    event = SESSION.get(handle, Event)

    def run() -> None:
        if not event.flags & _NO_TIMING:
            SESSION.device.synchronize()
        event.time, event.captured = time.perf_counter(), None

    return Node(NodeType.EVENT_RECORD, run)


@export("cuEventRecord cudaEventRecord", "p p")
@export("cuEventRecordWithFlags cudaEventRecordWithFlags", "p p u")
def record(handle: int, stream_handle: int, external: int = 0) -> None:
    stream = stream_of(stream_handle)
    if stream.capture and not external:
        SESSION.get(handle, Event).captured = stream.capture, stream.tail
    else:
        stream.submit(record_node(handle))


@export("cuStreamWaitEvent cudaStreamWaitEvent", "p p")
def wait_for(stream_handle: int, handle: int) -> None:
    """An event that was captured draws the stream into its capture."""
    stream, (capture, tail) = stream_of(stream_handle), SESSION.get(handle, Event).captured or (None, [])
    if capture and capture.streams:
        if stream.capture is None:
            stream.capture, stream.tail = capture, []
            capture.streams.append(stream)
        require(stream.capture is capture, Status.CAPTURE_UNMATCHED)
        stream.tail = list(dict.fromkeys(stream.tail + tail))


@export("cuEventSynchronize cudaEventSynchronize cuEventQuery cudaEventQuery", "p")
def finish_event(handle: int) -> None:
    SESSION.get(handle, Event)
    SESSION.device.synchronize()


@export("cuEventElapsedTime cuEventElapsedTime_v2 cudaEventElapsedTime cudaEventElapsedTime_v2", ">f p p")
def elapsed(*handles: int) -> float:
    events = [SESSION.get(handle, Event) for handle in handles]
    times = [event.time for event in events if event.time is not None and not event.flags & _NO_TIMING]
    require(len(times) == 2, Status.INVALID_HANDLE)
    return 1000 * (times[1] - times[0])


def host_node(function: Callable[[], object]) -> Node:
    def run() -> None:
        SESSION.device.synchronize()
        function()

    return Node(NodeType.HOST, run)


def host_function_node(function: int, data: int) -> Node:
    require(function)
    return host_node(lambda: _HOST_FUNCTION(function)(data))


@export("cuLaunchHostFunc cudaLaunchHostFunc", "p p p")
def launch_host_function(stream: int, function: int, data: int) -> None:
    stream_of(stream).submit(host_function_node(function, data))


@export("cuStreamAddCallback cudaStreamAddCallback", "p p p")
def add_callback(stream: int, function: int, data: int) -> None:
    stream_of(stream).refuse_capture()
    stream_of(stream).submit(host_node(lambda: _CALLBACK(function)(stream, 0, data)))
