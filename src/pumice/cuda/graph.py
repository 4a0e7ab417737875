"""A graph as the program builds it: nodes of work, and the edges between them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from pumice.cuda.session import SESSION
from pumice.cuda.status import Status
from pumice.cuda.work import NodeType, Work

if TYPE_CHECKING:
    from weakref import ReferenceType

# Graphs and executables draw their ids from one sequence, as those of CUDA's tools do.
GRAPH_IDS = count(1)


class Edge(NamedTuple):
    """These are the fields of CUgraphEdgeData. Zeros describe a full dependency."""

    from_port: int = 0
    to_port: int = 0
    type: int = 0


FULL_EDGE = Edge()


class Node:
    def __init__(self, graph: Graph, work: Work, dependencies: Dependencies) -> None:
        self.graph = graph
        self.work = work
        self.dependencies = dict(dependencies)
        self.id = next(graph.node_ids)
        self.original = 0  # the handle of the node that this one is a clone of
        self.handle = SESSION.add(self)

    @property
    def bodies(self) -> list[Graph]:
        """The graphs that the node owns: a child graph, or the branches of a conditional."""
        if self.work.type is NodeType.GRAPH:
            return [self.work.details]
        if self.work.type is NodeType.CONDITIONAL:
            return list(self.work.details.bodies)
        return []

    def destroy(self) -> None:
        SESSION.forget(self.handle)
        for body in self.bodies:
            body.destroy()


Dependencies = dict[Node, Edge]  # in the order in which the edges were made


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.node_ids = count()
        self.id = next(GRAPH_IDS)
        self.parent: Graph | None = None  # the graph that has the node which owns this one
        # The graph's references to user objects. Each entry lives as long as a clone or an executable has it.
        self.held: list[object] = []
        self.executable: ReferenceType[object] | None = None  # the latest
        self.handle = SESSION.add(self)

    def add(self, work: Work, dependencies: Dependencies) -> Node:
        node = Node(self, work, dependencies)
        self.nodes.append(node)
        for body in node.bodies:
            body.parent = self
        return node

    def append(self, work: Work, tail: Dependencies) -> Dependencies:
        """Adds a captured node, and returns what the stream's next node depends on."""
        return {self.add(work, tail): FULL_EDGE}

    def walk(self) -> Iterator[Node]:
        """Yields the nodes of this graph and of all the graphs within it."""
        for node in self.nodes:
            yield node
            for body in node.bodies:
                yield from body.walk()

    def contains(self, *types: NodeType) -> bool:
        return any(node.work.type in types for node in self.walk())

    def destroy(self) -> None:
        SESSION.forget(self.handle)
        for node in self.nodes:
            node.destroy()
        # Nodes and their graph refer to each other, and what they hold must not wait for Python's collector.
        self.nodes = []
        self.held = []


def graph_of(handle: int) -> Graph:
    return SESSION.get(handle, Graph, Status.INVALID_VALUE)


def node_of(handle: int) -> Node:
    return SESSION.get(handle, Node, Status.INVALID_VALUE)
