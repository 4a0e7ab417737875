"""Work, and the streams, events and graphs that order it.

Work is handed to the device as it is issued, in that order, which satisfies every dependency that streams and
events can express. A stream matters only while it is being captured into a graph.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from typing import Any, NamedTuple, NoReturn

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require


class NodeType(IntEnum):
    KERNEL = abi.CU_GRAPH_NODE_TYPE_KERNEL
    MEMCPY = abi.CU_GRAPH_NODE_TYPE_MEMCPY
    MEMSET = abi.CU_GRAPH_NODE_TYPE_MEMSET
    HOST = abi.CU_GRAPH_NODE_TYPE_HOST
    GRAPH = abi.CU_GRAPH_NODE_TYPE_GRAPH
    EMPTY = abi.CU_GRAPH_NODE_TYPE_EMPTY
    WAIT_EVENT = abi.CU_GRAPH_NODE_TYPE_WAIT_EVENT
    EVENT_RECORD = abi.CU_GRAPH_NODE_TYPE_EVENT_RECORD
    ALLOCATE = abi.CU_GRAPH_NODE_TYPE_MEM_ALLOC
    FREE = abi.CU_GRAPH_NODE_TYPE_MEM_FREE


_USES_DEVICE_MEMORY = (NodeType.KERNEL, NodeType.MEMCPY, NodeType.MEMSET)


def _nothing() -> None:
    pass


class Work(NamedTuple):
    """One operation, whose arguments have been checked and copied."""

    type: NodeType
    run: Callable[[], None] = _nothing
    memory: Any = None  # the `api.pools.GraphMemory` that a node allocates or frees

    def perform(self) -> None:
        if ALLOCATIONS.mirrors and self.type in _USES_DEVICE_MEMORY:
            with ALLOCATIONS.mirrors_in_step():
                self.run()
        else:
            self.run()


@dataclass(eq=False)
class Node:
    work: Work
    dependencies: list[Node]
    graph: int  # the handle of the graph that it is in
    handle: int = 0


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.handle = SESSION.add(self)

    def add(self, work: Work, dependencies: Iterable[Node]) -> Node:
        node = Node(work, list(dependencies), self.handle)
        node.handle = SESSION.add(node)
        self.nodes.append(node)
        return node

    def destroy(self) -> None:
        SESSION.remove(self.handle, Graph)
        for node in self.nodes:
            SESSION.remove(node.handle, Node)


@dataclass(eq=False)
class Capture:
    graph: Graph
    mode: int
    streams: list[Stream]  # the first began the capture, and the others joined it by waiting for its events
    thread: int = field(default_factory=threading.get_ident)
    is_invalidated: bool = False

    @property
    def has_blocking_stream(self) -> bool:
        return any(not stream.flags & abi.CU_STREAM_NON_BLOCKING for stream in self.streams)

    def invalidate(self, status: Status) -> NoReturn:
        """A call that breaks a rule of capture fails, and so does all that is captured after it."""
        self.is_invalidated = True
        raise CudaError(status)

    def end(self) -> None:
        CAPTURES.remove(self)
        while self.streams:
            stream = self.streams.pop()
            stream.capture = None
            stream.tail = []


CAPTURES: list[Capture] = []  # those that are in progress, on any thread
_STREAM_IDS = count(1)


@dataclass(eq=False)
class Stream:
    flags: int = 0
    context: int = 0  # the default streams have none of their own
    id: int = field(default_factory=lambda: next(_STREAM_IDS))
    capture: Capture | None = None
    tail: list[Node] = field(default_factory=list)  # what the next captured node depends on
    lent_arrays: Any = None  # what cudaStreamGetCaptureInfo last returned, which the program may still be reading

    def submit(self, work: Work) -> None:
        if self.capture:
            require(not self.capture.is_invalidated, Status.CAPTURE_INVALIDATED)
            self.tail = [self.capture.graph.add(work, self.tail)]
            return
        if CAPTURES:
            self.refuse_capture()
        work.perform()

    def refuse_capture(self) -> None:
        """Fails if the stream is being captured, or if it is the legacy stream and would wait for one that is."""
        if self.capture:
            self.capture.invalidate(Status.CAPTURE_UNSUPPORTED)
        if self is LEGACY_STREAM:
            for capture in list(CAPTURES):
                if capture.has_blocking_stream:
                    capture.invalidate(Status.CAPTURE_IMPLICIT)


@dataclass(eq=False)
class Event:
    flags: int
    time: float | None = None  # in seconds, if it was last recorded outside a capture
    capture: Capture | None = None  # the capture in which it was last recorded
    tail: list[Node] = field(default_factory=list)  # the nodes that it stands for there

    @property
    def live_capture(self) -> Capture | None:
        return self.capture if self.capture in CAPTURES else None


LEGACY_STREAM = Stream()


def stream_of(handle: int) -> Stream:
    if not handle:
        handle = SESSION.thread.null_stream
    if handle == abi.CU_STREAM_LEGACY:
        return LEGACY_STREAM
    if handle != abi.CU_STREAM_PER_THREAD:
        return SESSION.get(handle, Stream)
    if SESSION.thread.stream is None:
        SESSION.thread.stream = Stream()
    stream: Stream = SESSION.thread.stream
    return stream


def refuse_unsafe_call() -> None:
    """Fails if a capture forbids calls that a graph could not replay, such as cudaMalloc.

    The rules are those of cudaThreadExchangeStreamCaptureMode.
    """
    for capture in list(CAPTURES):
        mode = SESSION.thread.capture_mode
        if capture.thread == threading.get_ident():
            is_forbidden = abi.CU_STREAM_CAPTURE_MODE_RELAXED not in (mode, capture.mode)
        else:
            is_forbidden = mode == capture.mode == abi.CU_STREAM_CAPTURE_MODE_GLOBAL
        if is_forbidden:
            capture.invalidate(Status.CAPTURE_UNSUPPORTED)
