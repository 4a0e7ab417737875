"""Streams, events and graphs.

Work is handed to the device as it is issued, in that order, which satisfies every dependency that streams and
events can express. A stream matters only while it is being captured.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require


class NodeType(IntEnum):
    KERNEL = 0
    MEMCPY = 1
    MEMSET = 2
    HOST = 3
    GRAPH = 4
    EMPTY = 5
    WAIT_EVENT = 6
    EVENT_RECORD = 7


@dataclass(eq=False)
class Node:
    type: NodeType
    run: Callable[[], None]
    dependencies: list[Node] = field(default_factory=list)
    handle: int = 0


@dataclass(eq=False)
class Graph:
    nodes: list[Node] = field(default_factory=list)
    invalidated: bool = False

    def add(self, node: Node, dependencies: Iterable[Node]) -> int:
        node.dependencies, node.handle = list(dependencies), SESSION.add(node)
        self.nodes.append(node)
        return node.handle


class Executable:
    """A graph's work as it stood, in an order in which it can run."""

    def __init__(self, graph: Graph) -> None:
        try:
            self.steps = {n: n.run for n in TopologicalSorter({n: n.dependencies for n in graph.nodes}).static_order()}
        except CycleError:
            raise CudaError(Status.INVALID_VALUE) from None

    def run(self) -> None:
        for step in self.steps.values():
            step()


@dataclass(eq=False)
class Capture:
    handle: int  # of the graph
    graph: Graph
    streams: list[Stream]  # the first began it


@dataclass(eq=False)
class Stream:
    flags: int = 0
    capture: Capture | None = None
    tail: list[Node] = field(default_factory=list)  # what the next captured node depends on
    tail_handles: Any = None  # the same as a C array, which the program may be reading

    def submit(self, node: Node) -> None:
        if self.capture:
            require(not self.capture.graph.invalidated, Status.CAPTURE_INVALIDATED)
            self.capture.graph.add(node, self.tail)
            self.tail = [node]
        elif ALLOCATIONS.mirrored and node.type is not NodeType.HOST:
            with ALLOCATIONS.mirrors_in_step():
                node.run()
        else:
            node.run()

    def refuse_capture(self) -> None:
        if self.capture:
            self.capture.graph.invalidated = True
            raise CudaError(Status.CAPTURE_UNSUPPORTED)


@dataclass(eq=False)
class Event:
    flags: int
    time: float | None = None
    captured: tuple[Capture, list[Node]] | None = None


_DEFAULT_STREAMS = {0: (_LEGACY := Stream()), 1: _LEGACY, 2: Stream()}


def stream_of(handle: int) -> Stream:
    return _DEFAULT_STREAMS.get(handle) or SESSION.get(handle, Stream)
