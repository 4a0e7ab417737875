"""Events. Inside a capture an event carries dependencies between streams, and records nothing."""

from __future__ import annotations

import ctypes
from typing import Any

from pumice.cuda import abi, printed
from pumice.cuda.c_data import clear
from pumice.cuda.enums import require_flags
from pumice.cuda.event import Event, InterprocessEvent
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import Capture, NodeType, Stream, Work, raise_failure, refuse_unsafe_call, stream_of

_MILLISECONDS = 1000  # in a second
_INTERPROCESS_FLAGS = abi.CU_EVENT_INTERPROCESS | abi.CU_EVENT_DISABLE_TIMING


@export("cudaEventCreate", ">p")
@export("cuEventCreate cudaEventCreateWithFlags", ">p u")
def create(flags: int = 0) -> int:
    require_flags(flags, abi.CU_EVENT_BLOCKING_SYNC | _INTERPROCESS_FLAGS)
    context = SESSION.current
    if not flags & abi.CU_EVENT_INTERPROCESS:
        return SESSION.add(Event(flags, context), context)
    require(flags & abi.CU_EVENT_DISABLE_TIMING)
    return SESSION.add(InterprocessEvent(flags, context), context)


@export("cuEventDestroy_v2 cudaEventDestroy", "p", always=True)
def destroy(handle: int) -> None:
    """Streams that are waiting for the event go on waiting."""
    SESSION.remove(handle, Event)


@export("cuIpcGetEventHandle cudaIpcGetEventHandle", "* p", abi.CUipcEventHandle)
def share(result: Any, handle: int) -> None:
    data = SESSION.get(handle, InterprocessEvent).handle_for_others()
    clear(result)
    ctypes.memmove(ctypes.addressof(result), data, len(data))


@export("cuIpcOpenEventHandle cudaIpcOpenEventHandle", ">p H")
def open_shared(handle: Any) -> int:
    context = SESSION.current
    return SESSION.add(InterprocessEvent.opened(bytes(handle), _INTERPROCESS_FLAGS, context), context)


def record_work(handle: int) -> Work:
    return Work(NodeType.EVENT_RECORD, SESSION.get(handle, Event).begin_record, handle)


def wait_work(handle: int) -> Work:
    event = SESSION.get(handle, Event)
    context = SESSION.current
    return Work(NodeType.WAIT_EVENT, lambda: event.waiter(context), handle)


@export("cuEventRecord cudaEventRecord", "p p")
@export("cuEventRecordWithFlags cudaEventRecordWithFlags", "p p u")
def record(handle: int, stream_handle: int, flags: int = 0) -> None:
    require_flags(flags, abi.CU_EVENT_RECORD_EXTERNAL)
    stream = stream_of(stream_handle)
    event = SESSION.get(handle, Event)
    require(event.context is stream.context, Status.INVALID_HANDLE)
    if flags & abi.CU_EVENT_RECORD_EXTERNAL:
        require(stream.capture, Status.ILLEGAL_STATE)
        stream.submit(record_work(handle))
    elif stream.capture:
        require(not stream.capture.is_invalidated, Status.CAPTURE_INVALIDATED)
        event.capture = stream.capture
        event.tail = stream.tail
        event.fence = None
    else:
        stream.refuse_capture()
        event.record(stream)


def _join(stream: Stream, capture: Capture, event: Event) -> None:
    """An event that was recorded in a capture draws the waiting stream into that capture."""
    require(not capture.is_invalidated, Status.CAPTURE_INVALIDATED)
    if stream.is_legacy:
        capture.invalidate(Status.CAPTURE_IMPLICIT)
    if stream.capture is None:
        stream.capture = capture
        capture.streams.append(stream)
    if stream.capture is not capture:
        capture.is_invalidated = True
        stream.capture.invalidate(Status.CAPTURE_MERGE)
    stream.tail = stream.tail | event.tail


@export("cuStreamWaitEvent cudaStreamWaitEvent", "p p u")
def wait_for(stream_handle: int, handle: int, flags: int) -> None:
    require_flags(flags, abi.CU_EVENT_WAIT_EXTERNAL)
    stream = stream_of(stream_handle)
    event = SESSION.get(handle, Event)
    if flags & abi.CU_EVENT_WAIT_EXTERNAL:
        require(stream.capture, Status.ILLEGAL_STATE)
        stream.submit(wait_work(handle))
    elif event.live_capture:
        _join(stream, event.live_capture, event)
    elif stream.capture:
        if event.fence:  # a graph cannot depend on work outside it
            stream.capture.invalidate(Status.CAPTURE_ISOLATION)
    else:
        stream.refuse_capture()
        # Even with nothing to wait for, this is an action in the stream, and orders the default stream's partners.
        stream.enqueue(event.waiter(stream.context))


def _uncaptured(handle: int) -> Event:
    event = SESSION.get(handle, Event)
    if event.live_capture:
        event.live_capture.invalidate(Status.CAPTURED_EVENT)
    return event


@export("cuEventSynchronize cudaEventSynchronize", "p")
def synchronize(handle: int) -> None:
    event = _uncaptured(handle)
    refuse_unsafe_call()
    event.wait()
    printed.flush()
    raise_failure(event.context)


@export("cuEventQuery cudaEventQuery", "p")
def query(handle: int) -> None:
    event = _uncaptured(handle)
    refuse_unsafe_call()
    is_done = event.query()
    raise_failure(event.context)
    require(is_done, Status.NOT_READY)


@export("cuEventElapsedTime cuEventElapsedTime_v2 cudaEventElapsedTime cudaEventElapsedTime_v2", ">f p p")
def elapsed(start_handle: int, end_handle: int) -> float:
    start = _uncaptured(start_handle)
    end = _uncaptured(end_handle)
    is_timed = not (start.flags | end.flags) & abi.CU_EVENT_DISABLE_TIMING
    if not is_timed or start.context is not end.context or not start.fence or not end.fence:
        raise CudaError(Status.INVALID_HANDLE)
    require(start.query() and end.query(), Status.NOT_READY)
    assert start.fence.time is not None and end.fence.time is not None
    return _MILLISECONDS * (end.fence.time - start.fence.time)
