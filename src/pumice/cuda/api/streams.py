"""Streams and host callbacks."""

from __future__ import annotations

import ctypes
from collections.abc import Callable

from pumice.cuda import abi
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require
from pumice.cuda.work import NodeType, Stream, Work, stream_of

_HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_uint64)
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_int, ctypes.c_uint64)
# The device says that it has no stream priorities. CUDA then clamps every priority to this one.
_PRIORITY = 0


@export("cudaStreamCreate", ">p")
@export("cuStreamCreate cudaStreamCreateWithFlags", ">p u")
@export("cuStreamCreateWithPriority cudaStreamCreateWithPriority", ">p u _")
def create(flags: int = 0) -> int:
    require_flags(flags, abi.CU_STREAM_NON_BLOCKING)
    return SESSION.add(Stream(flags, SESSION.context))


@export("cuStreamDestroy_v2 cudaStreamDestroy", "p", always=True)
def destroy(handle: int) -> None:
    stream = SESSION.remove(handle, Stream)
    capture = stream.capture
    if capture and capture.streams[0] is stream:  # no other stream could end the capture
        capture.end()
        capture.graph.destroy()


@export("cuStreamSynchronize cudaStreamSynchronize cuStreamQuery cudaStreamQuery", "p")
def finish(handle: int) -> None:
    stream_of(handle).refuse_capture()
    SESSION.device.synchronize()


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
    stream_of(handle)
    return 0


@export("cuStreamGetId cudaStreamGetId", "p >z")
def id_of(handle: int) -> int:
    return stream_of(handle).id


@export("cuStreamGetCtx", "p >p")
def context_of(handle: int) -> int:
    return stream_of(handle).context or SESSION.context


@export("cuStreamGetCtx_v2", "p >p >p", optional_result=True)
def contexts_of(handle: int) -> tuple[int, int]:
    """The second result is the stream's green context, and there are none."""
    return context_of(handle), 0


def _on_host(function: Callable[[], object]) -> Work:
    def run() -> None:
        SESSION.device.synchronize()
        function()

    return Work(NodeType.HOST, run)


def host_function_work(function: int, data: int) -> Work:
    require(function)
    return _on_host(lambda: _HOST_FUNCTION(function)(data))


@export("cuLaunchHostFunc cudaLaunchHostFunc", "p p p")
def launch_host_function(stream: int, function: int, data: int) -> None:
    stream_of(stream).submit(host_function_work(function, data))


@export("cuStreamAddCallback cudaStreamAddCallback", "p p p 0")
def add_callback(handle: int, function: int, data: int) -> None:
    require(function)
    stream = stream_of(handle)
    stream.refuse_capture()
    stream.submit(_on_host(lambda: _CALLBACK(function)(handle, Status.SUCCESS, data)))
