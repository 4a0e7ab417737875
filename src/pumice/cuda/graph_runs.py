"""Runs one launch of a graph, as a single piece of work in a stream.

Nodes run one after another on the stream's thread, in an order that their edges allow. Only a node that may wait for
something gets a thread of its own, so that the graph's other branches go on meanwhile.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from queue import SimpleQueue
from typing import TYPE_CHECKING, NamedTuple

from pumice.cuda import abi
from pumice.cuda.graph import Conditional
from pumice.cuda.session import Context
from pumice.cuda.work import fail
from pumice.runtime.backend import Backend
from pumice.runtime.queues import Queue
from pumice.runtime.work import HostCall, Piece

if TYPE_CHECKING:
    from random import Random

# A graph of more nodes than this is not short, however short each of them is.
_FEW_NODES = 64


class Task(NamedTuple):
    piece: Piece
    dependencies: Sequence[int]  # their places among the run's tasks, which are all earlier
    may_wait: bool  # for the host, another stream or another branch
    backend: Backend | None  # the one that the piece stays in flight on, if it is not the stream's


class GraphRun(Piece):
    """After a kernel has failed, the run still records its events, so that nobody waits for them for ever."""

    survives_failure = True
    name = "a graph"

    def __init__(self, tasks: Sequence[Task], context: Context, is_concurrent: bool) -> None:
        self.tasks = tasks
        self.context = context
        self.backend = context.device.backend
        self.is_concurrent = is_concurrent

    @property
    def is_short(self) -> bool:
        return len(self.tasks) <= _FEW_NODES and all(task.piece.is_short for task in self.tasks)

    def shuffle(self, random: Random) -> None:
        """Puts the tasks in another of the orders that their dependencies allow."""
        ranks: list[float] = []
        for task in self.tasks:
            ranks.append(max((ranks[place] for place in task.dependencies), default=0) + random.expovariate(1))
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        new_places = {old: new for new, old in enumerate(order)}
        tasks = [self.tasks[place] for place in order]
        self.tasks = [task._replace(dependencies=[new_places[place] for place in task.dependencies]) for task in tasks]

    def run(self) -> None:
        if self.is_concurrent:
            self._run_branches()
        else:
            self._run_in_order(self.tasks)

    def _run_in_order(self, tasks: Sequence[Task]) -> None:
        """A device orders its own launches, so the run waits for it only before other work."""
        in_flight = None
        for task in tasks:
            piece = task.piece
            backend = (task.backend or self.backend) if piece.stays_in_flight else None
            if in_flight and in_flight is not backend:
                self._finish(in_flight)
            in_flight = backend
            try:
                if piece.survives_failure or not self.context.sticky:
                    piece.run()
            except Exception as error:
                fail(self.context, error)
        if in_flight:
            self._finish(in_flight)

    def _finish(self, backend: Backend) -> None:
        try:
            backend.finish_launches()
        except Exception as error:
            fail(self.context, error)

    def _run_branches(self) -> None:
        tasks = self.tasks
        unmet = [len(task.dependencies) for task in tasks]
        dependents: list[list[int]] = [[] for _ in tasks]
        for index, task in enumerate(tasks):
            for dependency in task.dependencies:
                dependents[dependency].append(index)
        ready = deque(index for index, count in enumerate(unmet) if not count)
        finished: SimpleQueue[int] = SimpleQueue()
        started = 0  # the tasks that have begun, and that have not yet been taken from `finished`
        while ready or started:
            while ready:
                index = ready.popleft()
                if tasks[index].may_wait and (ready or started):
                    self._start(index, finished)
                else:
                    self._run_in_order([tasks[index]])
                    finished.put(index)
                started += 1
            done = finished.get()
            started -= 1
            for dependent in dependents[done]:
                unmet[dependent] -= 1
                if not unmet[dependent]:
                    ready.append(dependent)

    def _start(self, index: int, finished: SimpleQueue[int]) -> None:
        spare = _SPARE_QUEUES.setdefault(self.backend, [])
        try:
            queue = spare.pop()
        except IndexError:
            queue = Queue(self.backend)

        def run() -> None:
            try:
                self._run_in_order([self.tasks[index]])
            finally:
                spare.append(queue)
                finished.put(index)

        queue.submit(HostCall(run))


_SPARE_QUEUES: dict[Backend, list[Queue]] = {}


class ConditionalRun(Piece):
    def __init__(self, conditional: Conditional, bodies: Sequence[GraphRun], context: Context) -> None:
        self.condition = conditional.condition
        self.type = conditional.type
        self.bodies = bodies
        self.context = context

    @property
    def is_short(self) -> bool:
        return self.type != abi.CU_GRAPH_COND_TYPE_WHILE and all(body.is_short for body in self.bodies)

    def run(self) -> None:
        word = self.condition.word
        if self.type == abi.CU_GRAPH_COND_TYPE_WHILE:
            while word.value and not self.context.sticky:
                self.bodies[0].run()
            return
        chosen = word.value
        if self.type == abi.CU_GRAPH_COND_TYPE_IF:
            chosen = 0 if chosen else 1
        if chosen < len(self.bodies):
            self.bodies[chosen].run()
