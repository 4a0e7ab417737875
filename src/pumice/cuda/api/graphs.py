"""The structure of graphs: their lifetimes, their edges, and the queries about both."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.cuda import abi
from pumice.cuda.c_data import array_at, fill_list, value_at
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.graph import FULL_EDGE, MEMORY_TYPES, Dependencies, Edge, Graph, Node, graph_of, node_of
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import NodeType

_NODE_ID_BITS = 32  # a node's id for tools is its graph's id, above its own


@export("cuGraphCreate cudaGraphCreate", ">p 0")
def create() -> int:
    return Graph().handle


@export("cuGraphDestroy cudaGraphDestroy", "p", always=True)
def destroy(handle: int) -> None:
    """A graph that a node owns goes with that node."""
    graph = graph_of(handle)
    require(graph.parent is None)
    require(not graph.is_being_captured, Status.ILLEGAL_STATE)
    graph.destroy()


@export("cuGraphClone cudaGraphClone", ">p p")
def clone(handle: int) -> int:
    return graph_of(handle).clone().handle


@export("cuGraphNodeFindInClone cudaGraphNodeFindInClone", ">p p p")
def find_in_clone(original: int, handle: int) -> int:
    node_of(original)
    for node in graph_of(handle).walk():
        if node.original == original:
            return node.handle
    raise CudaError(Status.INVALID_VALUE)


def _require_shrinkable(graph: Graph) -> None:
    require(not graph.contains(*MEMORY_TYPES), Status.NOT_SUPPORTED)


@export("cuGraphDestroyNode cudaGraphDestroyNode", "p")
def destroy_node(handle: int) -> None:
    node = node_of(handle)
    _require_shrinkable(node.graph)
    node.graph.nodes.remove(node)
    for other in node.graph.nodes:
        other.dependencies.pop(node, None)
    node.destroy()


# Making edges


def _nodes_in(graph: Graph, address: int, count: int) -> list[Node]:
    nodes = [node_of(handle) for handle in array_at(address, count)]
    require(all(node.graph is graph for node in nodes))
    return nodes


def _edges_at(address: int, count: int) -> list[Edge]:
    """An edge's data can only allow a kernel to start early, so a full dependency honours any of them."""
    if not address:
        return [FULL_EDGE] * count
    edges = []
    for data in array_at(address, count, abi.CUgraphEdgeData):
        require_member(data.type, abi.CUgraphDependencyType)
        require(data.from_port <= abi.CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER)
        require(not data.to_port and not any(data.reserved))
        edges.append(Edge(data.from_port, data.to_port, data.type))
    return edges


def check_edge(edge: Edge, earlier: NodeType, later: NodeType) -> None:
    """Only kernels have ports, and a programmatic edge joins two of them."""
    require(edge == FULL_EDGE or earlier is NodeType.KERNEL)
    require(not edge.type or later is NodeType.KERNEL)


def dependencies_at(graph: Graph, address: int, edges_address: int, count: int) -> Dependencies:
    dependencies = dict(zip(_nodes_in(graph, address, count), _edges_at(edges_address, count), strict=True))
    require(len(dependencies) == count)
    return dependencies


def _listed_edges(graph: Graph, earlier: int, later: int, data: int, count: int) -> dict[tuple[Node, Node], Edge]:
    ends = zip(_nodes_in(graph, earlier, count), _nodes_in(graph, later, count), strict=True)
    edges = dict(zip(ends, _edges_at(data, count), strict=True))
    require(len(edges) == count)
    return edges


@export("cuGraphAddDependencies_v2 cudaGraphAddDependencies cudaGraphAddDependencies_v2", "p p p p z")
def add_edges(handle: int, earlier: int, later: int, data: int, count: int) -> None:
    edges = _listed_edges(graph_of(handle), earlier, later, data, count)
    for (first, second), edge in edges.items():
        require(first is not second and first not in second.dependencies)
        check_edge(edge, first.work.type, second.work.type)
    for (first, second), edge in edges.items():
        second.dependencies[first] = edge


@export("cuGraphAddDependencies cudaGraphAddDependencies@12", "p p p z")
def add_full_edges(handle: int, earlier: int, later: int, count: int) -> None:
    add_edges(handle, earlier, later, 0, count)


@export("cuGraphRemoveDependencies_v2 cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2", "p p p p z")
def remove_edges(handle: int, earlier: int, later: int, data: int, count: int) -> None:
    graph = graph_of(handle)
    _require_shrinkable(graph)
    edges = _listed_edges(graph, earlier, later, data, count)
    require(all(second.dependencies.get(first) == edge for (first, second), edge in edges.items()))
    for first, second in edges:
        del second.dependencies[first]


@export("cuGraphRemoveDependencies cudaGraphRemoveDependencies@12", "p p p z")
def remove_full_edges(handle: int, earlier: int, later: int, count: int) -> None:
    remove_edges(handle, earlier, later, 0, count)


# Queries


@export("cuGraphGetNodes cudaGraphGetNodes", "p p p")
def get_nodes(graph: int, results: int, count: int) -> None:
    fill_list(results, count, [node.handle for node in graph_of(graph).nodes])


@export("cuGraphGetRootNodes cudaGraphGetRootNodes", "p p p")
def get_roots(graph: int, results: int, count: int) -> None:
    fill_list(results, count, [node.handle for node in graph_of(graph).nodes if not node.dependencies])


def require_lossless(edges: Sequence[Edge]) -> None:
    """A program that takes edges without their data would mistake a partial dependency for a full one."""
    require(all(edge == FULL_EDGE for edge in edges), Status.LOSSY_QUERY)


def _give_neighbours(neighbours: Sequence[tuple[Node, Edge]], results: int, data: int, count: int) -> None:
    edges = [edge for _, edge in neighbours]
    require(results or not data)
    if results and not data:
        require_lossless(edges)
    if data:
        room = value_at(count).value
        padded = edges + [FULL_EDGE] * room
        array_at(data, room, abi.CUgraphEdgeData)[:] = padded[:room]
    fill_list(results, count, [node.handle for node, _ in neighbours])


@export("cuGraphGetEdges_v2 cudaGraphGetEdges cudaGraphGetEdges_v2", "p p p p p")
def get_edges(handle: int, earlier: int, later: int, data: int, count: int) -> None:
    nodes = graph_of(handle).nodes
    require(bool(earlier) == bool(later))
    room = value_at(count).value
    _give_neighbours([pair for node in nodes for pair in node.dependencies.items()], earlier, data, count)
    value_at(count).value = room
    fill_list(later, count, [node.handle for node in nodes for _ in node.dependencies])


@export("cuGraphGetEdges cudaGraphGetEdges@12", "p p p p")
def get_full_edges(handle: int, earlier: int, later: int, count: int) -> None:
    get_edges(handle, earlier, later, 0, count)


@export("cuGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2", "p p p p")
def get_dependencies(handle: int, results: int, data: int, count: int) -> None:
    _give_neighbours(list(node_of(handle).dependencies.items()), results, data, count)


@export("cuGraphNodeGetDependencies cudaGraphNodeGetDependencies@12", "p p p")
def get_full_dependencies(handle: int, results: int, count: int) -> None:
    get_dependencies(handle, results, 0, count)


@export("cuGraphNodeGetDependentNodes_v2 cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_v2", "p p p p")
def get_dependents(handle: int, results: int, data: int, count: int) -> None:
    node = node_of(handle)
    dependents = [(other, other.dependencies[node]) for other in node.graph.nodes if node in other.dependencies]
    _give_neighbours(dependents, results, data, count)


@export("cuGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes@12", "p p p")
def get_full_dependents(handle: int, results: int, count: int) -> None:
    get_dependents(handle, results, 0, count)


@export("cuGraphNodeGetType cudaGraphNodeGetType", "p >i")
def node_type(node: int) -> int:
    return node_of(node).work.type


@export("cuGraphNodeGetContainingGraph cudaGraphNodeGetContainingGraph", "p >p")
def containing_graph(node: int) -> int:
    return node_of(node).graph.handle


@export("cuGraphGetId cudaGraphGetId", "p >u")
def graph_id(graph: int) -> int:
    return graph_of(graph).id


@export("cuGraphNodeGetLocalId cudaGraphNodeGetLocalId", "p >u")
def local_id(node: int) -> int:
    return node_of(node).id


@export("cuGraphNodeGetToolsId cudaGraphNodeGetToolsId", "p >z")
def tools_id(handle: int) -> int:
    node = node_of(handle)
    return node.graph.id << _NODE_ID_BITS | node.id
