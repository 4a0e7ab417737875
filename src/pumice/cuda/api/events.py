"""Events. Outside a capture an event is only a time; inside one it carries dependencies between streams."""

from __future__ import annotations

import time

from pumice.cuda import abi
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import LEGACY_STREAM, Event, NodeType, Work, stream_of

_MILLISECONDS = 1000  # in a second


@export("cudaEventCreate", ">p")
@export("cuEventCreate cudaEventCreateWithFlags", ">p u")
def create(flags: int = 0) -> int:
    require_flags(flags, abi.CU_EVENT_BLOCKING_SYNC | abi.CU_EVENT_DISABLE_TIMING | abi.CU_EVENT_INTERPROCESS)
    if flags & abi.CU_EVENT_INTERPROCESS:
        require(flags & abi.CU_EVENT_DISABLE_TIMING)
    return SESSION.add(Event(flags))


@export("cuEventDestroy_v2 cudaEventDestroy", "p", always=True)
def destroy(handle: int) -> None:
    SESSION.remove(handle, Event)


def record_work(handle: int) -> Work:
    event = SESSION.get(handle, Event)

    def run() -> None:
        event.capture = None
        event.tail = []
        if not event.flags & abi.CU_EVENT_DISABLE_TIMING:
            SESSION.device.synchronize()
            event.time = time.perf_counter()

    return Work(NodeType.EVENT_RECORD, run)


def wait_work(handle: int) -> Work:
    """Whatever the event stands for was issued earlier, so it has already been given to the device."""
    SESSION.get(handle, Event)
    return Work(NodeType.WAIT_EVENT)


@export("cuEventRecord cudaEventRecord", "p p")
@export("cuEventRecordWithFlags cudaEventRecordWithFlags", "p p u")
def record(handle: int, stream_handle: int, flags: int = 0) -> None:
    require_flags(flags, abi.CU_EVENT_RECORD_EXTERNAL)
    stream = stream_of(stream_handle)
    if flags & abi.CU_EVENT_RECORD_EXTERNAL:
        require(stream.capture, Status.ILLEGAL_STATE)
    elif stream.capture:
        event = SESSION.get(handle, Event)
        event.capture = stream.capture
        event.tail = stream.tail
        event.time = None
        return
    stream.submit(record_work(handle))


@export("cuStreamWaitEvent cudaStreamWaitEvent", "p p u")
def wait_for(stream_handle: int, handle: int, flags: int) -> None:
    """An event that was recorded in a capture draws the waiting stream into that capture."""
    require_flags(flags, abi.CU_EVENT_WAIT_EXTERNAL)
    stream = stream_of(stream_handle)
    if flags & abi.CU_EVENT_WAIT_EXTERNAL:
        require(stream.capture, Status.ILLEGAL_STATE)
        stream.submit(wait_work(handle))
        return
    event = SESSION.get(handle, Event)
    capture = event.live_capture
    if capture is None:
        return
    if stream is LEGACY_STREAM:
        capture.invalidate(Status.CAPTURE_IMPLICIT)
    if stream.capture is None:
        stream.capture = capture
        capture.streams.append(stream)
    if stream.capture is not capture:
        stream.capture.invalidate(Status.CAPTURE_MERGE)
    stream.tail = stream.tail + [node for node in event.tail if node not in stream.tail]


def _uncaptured(handle: int) -> Event:
    event = SESSION.get(handle, Event)
    if capture := event.live_capture:
        capture.invalidate(Status.CAPTURED_EVENT)
    return event


@export("cuEventSynchronize cudaEventSynchronize cuEventQuery cudaEventQuery", "p")
def finish(handle: int) -> None:
    _uncaptured(handle)
    SESSION.device.synchronize()


@export("cuEventElapsedTime cuEventElapsedTime_v2 cudaEventElapsedTime cudaEventElapsedTime_v2", ">f p p")
def elapsed(start_handle: int, end_handle: int) -> float:
    start = _uncaptured(start_handle).time
    end = _uncaptured(end_handle).time
    if start is None or end is None:  # an event has not been recorded, or keeps no time
        raise CudaError(Status.INVALID_HANDLE)
    return _MILLISECONDS * (end - start)
