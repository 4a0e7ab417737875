"""A plan is a graph as it stood when it was instantiated, with the updates that have been made since."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import pairwise

from pumice.cuda import abi
from pumice.cuda.api.launches import KernelCall
from pumice.cuda.device_graphs import Environment
from pumice.cuda.graph import Edge, Graph, Node, bodies_of, child_work
from pumice.cuda.graph_runs import ConditionalRun, GraphRun, Task
from pumice.cuda.session import Context
from pumice.cuda.work import NOTHING, NodeType, Work
from pumice.runtime.work import Piece

_WAITING_TYPES = (NodeType.HOST, NodeType.WAIT_EVENT, NodeType.MEMORY_OPERATIONS)


class Step:
    def __init__(self, node: Node) -> None:
        self.node = node.handle
        self.dependencies: dict[Step, Edge] = {}
        self.places: list[int] = []  # those of its dependencies, in the plan's order
        self.is_enabled = True
        self.bodies = [Plan(body) for body in bodies_of(node.work)]
        self.take(node.work)

    def take(self, work: Work) -> None:
        self.work = work
        call = work.details if isinstance(work.details, KernelCall) else None
        self.backend = call.launch.kernel.backend if call else None
        self.needs_environment = bool(call and call.needs_environment)
        self._waits_itself = call.may_wait if call else work.type in _WAITING_TYPES or _is_loop(work)

    @property
    def may_wait(self) -> bool:
        if self.bodies and any(step.may_wait for body in self.bodies for step in body.steps):
            return True
        return self._waits_itself

    def issue(self, context: Context, environment: Environment | None) -> Piece:
        if not self.is_enabled:
            return NOTHING
        if environment and self.needs_environment:
            call: KernelCall = self.work.details
            return call.within(environment)
        if not self.bodies:
            return self.work.issue()
        runs = [body.issue(context, environment) for body in self.bodies]
        return runs[0] if self.work.type is NodeType.GRAPH else ConditionalRun(self.work.details, runs, context)


def _is_loop(work: Work) -> bool:
    return work.type is NodeType.CONDITIONAL and work.details.type == abi.CU_GRAPH_COND_TYPE_WHILE


class Plan:
    """Making one raises graphlib's CycleError if the graph has a cycle."""

    def __init__(self, graph: Graph) -> None:
        self.conditions = list(graph.conditions)
        self.user_objects = dict(graph.user_objects)
        steps = {node: Step(node) for node in graph.nodes}
        for node, step in steps.items():
            step.dependencies = {steps[dependency]: edge for dependency, edge in node.dependencies.items()}
        self.steps = list(steps.values())  # in the order in which the nodes were added
        self.order = list(TopologicalSorter({step: step.dependencies for step in self.steps}).static_order())
        places = {step: index for index, step in enumerate(self.order)}
        for step in self.steps:
            step.places = [places[dependency] for dependency in step.dependencies]
        self.has_branches = any(earlier not in later.dependencies for earlier, later in pairwise(self.order))

    def plans(self) -> Iterator[Plan]:
        """Yields this plan, and all those within it."""
        yield self
        for step in self.steps:
            for body in step.bodies:
                yield from body.plans()

    def walk(self) -> Iterator[Step]:
        for plan in self.plans():
            yield from plan.steps

    def issue(self, context: Context, environment: Environment | None) -> GraphRun:
        """Later updates of the plan do not change the run."""
        tasks = [
            Task(step.issue(context, environment), step.places, step.may_wait, step.backend) for step in self.order
        ]
        return GraphRun(tasks, context, self.has_branches and any(task.may_wait for task in tasks))

    def as_graph(self) -> Graph:
        """The plan has no conditional nodes, and allocates and frees nothing."""
        graph = Graph()
        graph.user_objects = dict(self.user_objects)
        nodes: dict[Step, Node] = {}
        for step in self.order:
            work = child_work(step.bodies[0].as_graph()) if step.bodies else step.work
            dependencies = {nodes[dependency]: edge for dependency, edge in step.dependencies.items()}
            nodes[step] = graph.add(work if step.is_enabled else Work(NodeType.EMPTY), dependencies)
        return graph
