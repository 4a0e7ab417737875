"""A graph as the program builds it: nodes of work, and the edges between them."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from pumice.cuda import graph_allocations
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import Status, require
from pumice.cuda.work import CAPTURES, NodeType, Work

if TYPE_CHECKING:
    from pumice.cuda.api.recaptures import Recapture

# Graphs and executables draw their ids from one sequence, as those of CUDA's tools do.
GRAPH_IDS = count(1)
MEMORY_TYPES = (NodeType.ALLOCATE, NodeType.FREE)
# A graph with such a node is never copied, and has one executable at a time.
UNIQUE_TYPES = (*MEMORY_TYPES, NodeType.CONDITIONAL)


class Edge(NamedTuple):
    """These are the fields of CUgraphEdgeData. Zeros describe a full dependency."""

    from_port: int = 0
    to_port: int = 0
    type: int = 0


FULL_EDGE = Edge()


class Condition:
    """A word that kernels set and a conditional node reads. Its address is its handle."""

    def __init__(self, context: Context, default: int, is_reset_by_launch: bool) -> None:
        backend = context.device.backend
        self.context = context
        self.default = default
        self.is_reset_by_launch = is_reset_by_launch
        self.handle = backend.allocate(ctypes.sizeof(ctypes.c_uint32), host_visible=True)
        weakref.finalize(self, backend.free, self.handle).atexit = False
        self.word = ctypes.c_uint32.from_address(self.handle)
        self.word.value = default


class Conditional(NamedTuple):
    """These are the parameters of a conditional node. `handles` is the C array of its bodies' handles."""

    condition: Condition
    type: int
    bodies: list[Graph]
    handles: Any


def bodies_of(work: Work) -> list[Graph]:
    """Returns the graphs that a node of this work owns: a child graph, or the branches of a conditional."""
    if work.type is NodeType.GRAPH:
        return [work.details]
    if work.type is NodeType.CONDITIONAL:
        return list(work.details.bodies)
    return []


class Node:
    def __init__(self, graph: Graph, work: Work, dependencies: Dependencies) -> None:
        self.graph = graph
        self.work = work
        self.dependencies = dict(dependencies)
        self.id = next(graph.node_ids)
        self.original = 0  # the handle of the node that this one is a clone of
        self.lent: Any = None  # the arrays that the node's parameters point to, once the program has asked for them
        self.handle = SESSION.add(self)

    def change(self, work: Work) -> None:
        self._destroy_bodies()
        self.work = work
        self.graph.adopt(work)

    def destroy(self) -> None:
        SESSION.forget(self.handle)
        self._destroy_bodies()

    def _destroy_bodies(self) -> None:
        for body in bodies_of(self.work):
            body.destroy()


Dependencies = dict[Node, Edge]  # in the order in which the edges were made


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.node_ids = count()
        self.id = next(GRAPH_IDS)
        self.parent: Graph | None = None  # the graph that has the node which owns this one
        self.conditions: list[Condition] = []
        self.user_objects: dict[object, int] = {}  # with the graph's count of references to each
        self.recapture: Recapture | None = None  # it takes the nodes that are added while it lasts
        self.executable = 0  # the handle of the latest
        self.handle = SESSION.add(self)

    def add(self, work: Work, dependencies: Dependencies) -> Node:
        if self.recapture:
            return self.recapture.match(work, dependencies)
        if work.type is NodeType.ALLOCATE:
            graph_allocations.note_allocation(work.details, self.root.id)
        elif work.type is NodeType.FREE:
            graph_allocations.note_free(work.details, self.root.id)
        node = Node(self, work, dependencies)
        self.nodes.append(node)
        self.adopt(work)
        return node

    def memory_to_recapture(self) -> Any:
        """Returns the memory of the allocation node that a recapture expects next, or None."""
        node = self.recapture.expected if self.recapture else None
        return node.work.details if node and node.work.type is NodeType.ALLOCATE else None

    def adopt(self, work: Work) -> None:
        for body in bodies_of(work):
            body.parent = self

    def append(self, work: Work, tail: Dependencies) -> Dependencies:
        """Adds a captured node, and returns what the stream's next node depends on."""
        # The program may have destroyed a node since it was captured.
        remaining = {node: edge for node, edge in tail.items() if node.handle in SESSION.objects}
        return {self.add(work, remaining): FULL_EDGE}

    def lineage(self) -> Iterator[Graph]:
        """Yields this graph, and then each graph that it is within."""
        graph: Graph | None = self
        while graph:
            yield graph
            graph = graph.parent

    @property
    def root(self) -> Graph:
        return list(self.lineage())[-1]

    @property
    def is_being_captured(self) -> bool:
        return any(self in capture.graph.lineage() for capture in CAPTURES)

    def walk(self) -> Iterator[Node]:
        """Yields the nodes of this graph and of all the graphs within it."""
        for node in self.nodes:
            yield node
            for body in bodies_of(node.work):
                yield from body.walk()

    def contains(self, *types: NodeType) -> bool:
        return any(node.work.type in types for node in self.walk())

    def clone(self) -> Graph:
        require(not self.contains(*UNIQUE_TYPES), Status.NOT_SUPPORTED)
        graph = Graph()
        graph.user_objects = dict(self.user_objects)
        clones = {}
        for node in self.nodes:
            work = child_work(node.work.details.clone()) if node.work.type is NodeType.GRAPH else node.work
            clones[node] = graph.add(work, {})
        for node, clone in clones.items():
            clone.original = node.handle
            clone.dependencies = {clones[dependency]: edge for dependency, edge in node.dependencies.items()}
        return graph

    def destroy(self) -> None:
        SESSION.forget(self.handle)
        for node in self.nodes:
            node.destroy()
        # A graph and its nodes refer to each other, and what they hold must not wait for Python's collector.
        self.nodes = []
        self.conditions = []
        self.user_objects = {}


def child_work(graph: Graph) -> Work:
    return Work(NodeType.GRAPH, details=graph)


def graph_of(handle: int) -> Graph:
    return SESSION.get(handle, Graph, Status.INVALID_VALUE)


def node_of(handle: int) -> Node:
    return SESSION.get(handle, Node, Status.INVALID_VALUE)
