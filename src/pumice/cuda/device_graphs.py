"""Runs the graphs that kernels launch, in the order that "Device Graph Launch" in the programming guide gives.

A graph's execution environment holds the graph and all that it launches to fire and forget. Its tail launches start
when all of that is complete, and each has an environment of its own. Here they all run one after another, depth first.
"""

from __future__ import annotations

from collections.abc import Callable

from pumice.cuda.session import Context
from pumice.library import child_launches
from pumice.runtime.work import Piece

# The order in which the graphs that one graph has launched are run.
_STREAMS = (
    child_launches.GRAPH_FIRE_AND_FORGET_STREAM,
    child_launches.GRAPH_SIBLING_STREAM,
    child_launches.GRAPH_TAIL_STREAM,
)


class DeviceGraph:
    """An executable that kernels may launch once it has been uploaded. `issue` makes a run of it."""

    def __init__(self, handle: int, issue: Callable[[Environment], Piece]) -> None:
        self.handle = handle
        self.issue = issue


# The graphs that have been uploaded, by their handles. The contexts go by their ids, which a reset changes.
UPLOADED: dict[int, dict[int, DeviceGraph]] = {}


class Environment:
    """What the kernels of one run of a graph see, and what they have launched. A host graph's handle is 0."""

    def __init__(self, context: Context, handle: int) -> None:
        self.handle = handle
        self.launchable = dict(UPLOADED.get(context.id, {}))
        self._launched: dict[int, list[DeviceGraph]] = {stream: [] for stream in _STREAMS}

    def launch(self, handle: int, stream: int) -> None:
        self._launched[stream].append(self.launchable[handle])

    def launched(self) -> list[DeviceGraph]:
        return [graph for graphs in self._launched.values() for graph in graphs]


class EnvironmentRun(Piece):
    """Runs a graph, and then all that it launches. A graph may launch itself any number of times."""

    survives_failure = True

    def __init__(self, first: Piece, environment: Environment, context: Context) -> None:
        self.first = first
        self.environment = environment
        self.context = context

    def run(self) -> None:
        self.first.run()
        pending = self.environment.launched()[::-1]
        while pending and not self.context.sticky:
            graph = pending.pop()
            environment = Environment(self.context, graph.handle)
            graph.issue(environment).run()
            pending += reversed(environment.launched())
