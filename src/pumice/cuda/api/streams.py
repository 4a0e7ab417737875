"""Streams and host callbacks."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from pumice.cuda import abi, printed
from pumice.cuda.api.launch_attributes import STREAM_ATTRIBUTES, LaunchOptions
from pumice.cuda.enums import require_flags, require_member
from pumice.cuda.exports import HOST_FUNCTION_THREADS, export
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import Status, require
from pumice.cuda.work import CAPTURES, NodeType, Stream, Work, new_stream, raise_failure, stream_of
from pumice.runtime.work import HostCall

_HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_uint64)
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_int, ctypes.c_uint64)
# The device says that it has no stream priorities. CUDA then clamps every priority to this one.
_PRIORITY = 0


@export("cudaStreamCreate", ">p")
@export("cuStreamCreate cudaStreamCreateWithFlags", ">p u")
@export("cuStreamCreateWithPriority cudaStreamCreateWithPriority", ">p u _")
def create(flags: int = 0) -> int:
    require_flags(flags, abi.CU_STREAM_NON_BLOCKING)
    return SESSION.add(new_stream(SESSION.current, flags), SESSION.current)


@export("cuStreamDestroy_v2 cudaStreamDestroy", "p", always=True)
def destroy(handle: int) -> None:
    """The stream's work goes on to its end."""
    stream = SESSION.remove(handle, Stream)
    capture = stream.capture
    if capture and capture.streams[0] is stream:  # no other stream could end the capture
        capture.abandon()


@export("cuStreamSynchronize cudaStreamSynchronize", "p")
def synchronize(handle: int) -> None:
    stream = stream_of(handle)
    if CAPTURES:
        stream.refuse_capture()
    stream.wait()


@export("cuStreamQuery cudaStreamQuery", "p")
def query(handle: int) -> None:
    stream = stream_of(handle)
    stream.refuse_capture()
    is_idle = stream.query()
    raise_failure(stream.context)
    require(is_idle, Status.NOT_READY)


@export("cuStreamGetFlags cudaStreamGetFlags", "p >u")
def flags_of(handle: int) -> int:
    return stream_of(handle).flags


@export("cuCtxGetStreamPriorityRange cudaDeviceGetStreamPriorityRange", ">i >i", optional_result=True)
def priority_range() -> tuple[int, int]:
    return _PRIORITY, _PRIORITY


@export("cuStreamGetPriority cudaStreamGetPriority", "p >i")
def priority_of(handle: int) -> int:
    stream_of(handle)
    return _PRIORITY


@export("cuStreamGetDevice cudaStreamGetDevice", "p >i")
def device_of(handle: int) -> int:
    return stream_of(handle).context.gpu.ordinal


@export("cuStreamGetId cudaStreamGetId", "p >z")
def id_of(handle: int) -> int:
    return stream_of(handle).id


@export("cuStreamGetCtx", "p >p")
def context_of(handle: int) -> int:
    return stream_of(handle).context.handle


@export("cuStreamGetCtx_v2", "p >p >p", optional_result=True)
def contexts_of(handle: int) -> tuple[int, int]:
    """The second result is the stream's green context, and there are none."""
    return context_of(handle), 0


@export("cuStreamGetAttribute cudaStreamGetAttribute", "p i *", abi.CUlaunchAttributeValue)
def attribute(handle: int, which: int, result: Any) -> None:
    require(which in STREAM_ATTRIBUTES)
    LaunchOptions(values=stream_of(handle).attributes).get(which, result)
    if which == abi.CU_LAUNCH_ATTRIBUTE_PRIORITY:
        result.priority = _PRIORITY


@export("cuStreamSetAttribute cudaStreamSetAttribute", "p i *", abi.CUlaunchAttributeValue)
def set_attribute(handle: int, which: int, value: Any) -> None:
    """A stream's attributes tune caches and scheduling, and change no result."""
    require(which in STREAM_ATTRIBUTES)
    LaunchOptions(values=stream_of(handle).attributes).set(which, value)


@export("cuStreamCopyAttributes cudaStreamCopyAttributes", "p p")
def copy_attributes(to_handle: int, source_handle: int) -> None:
    to = stream_of(to_handle)
    source = stream_of(source_handle)
    require(to.context is source.context)
    to.attributes = dict(source.attributes)


class HostFunction(NamedTuple):
    """These are the parameters of a host node. The mode only chooses how the thread that calls it waits."""

    function: int
    data: int
    sync_mode: int


def _call_program(function: Callable[..., object], *arguments: int) -> None:
    printed.flush()
    thread = threading.get_ident()
    HOST_FUNCTION_THREADS.add(thread)
    try:
        function(*arguments)
    finally:
        HOST_FUNCTION_THREADS.discard(thread)


def call_host_function(function: int, data: int) -> None:
    _call_program(_HOST_FUNCTION(function), data)


def host_function_work(function: int, data: int, sync_mode: int = 0, context: Context | None = None) -> Work:
    require(function)
    require_member(sync_mode, abi.cudaHostTaskSyncMode)
    owner = context or SESSION.current

    def run() -> None:
        if not owner.sticky:
            call_host_function(function, data)

    return Work(NodeType.HOST, HostCall(run), HostFunction(function, data, sync_mode))


@export("cuLaunchHostFunc cudaLaunchHostFunc", "p p p")
@export("cuLaunchHostFunc_v2 cudaLaunchHostFunc_v2", "p p p u")
def launch_host_function(handle: int, function: int, data: int, sync_mode: int = 0) -> None:
    stream = stream_of(handle)
    stream.submit(host_function_work(function, data, sync_mode, stream.context))


@export("cuStreamAddCallback cudaStreamAddCallback", "p p p 0")
def add_callback(handle: int, function: int, data: int) -> None:
    """Unlike a host function, a callback is called after a kernel has failed, and is told the status."""
    require(function)
    stream = stream_of(handle)
    stream.refuse_capture()
    stream.enqueue(HostCall(lambda: _call_program(_CALLBACK(function), handle, stream.context.sticky, data)))
