"""Makes correct random programs of streams, and runs each again without one of its events, waits or graph edges.

A plain model of CUDA's order says which of those mutants truly have a race. The last line counts them, those of them
that the checker has reported, and the programs without a race that it has reported.

Usage: pumice exec --check -- python use_mutated_streams.py SEED...
"""

import ctypes
import itertools
import mmap
import os
import random
import sys
from ctypes import byref, c_uint64
from typing import NamedTuple

from driver_calls import LEGACY, NOT_READY, PER_THREAD, call, create, launch, status_of

from pumice.findings.log import LogReader

PTX = b"""
.version 8.0
.target sm_75
.address_size 64
.entry move(.param .u64 to, .param .u64 source) {
  .reg .u64 address, offset;
  .reg .u32 value;
  mov.u32 value, %tid.x;
  mul.wide.u32 offset, value, 4;
  ld.param.u64 address, [source];
  add.u64 address, address, offset;
  ld.global.u32 value, [address];
  ld.param.u64 address, [to];
  add.u64 address, address, offset;
  st.global.u32 [address], value;
}
"""
MOVE = create("cuModuleGetFunction", create("cuModuleLoadData", PTX), b"move")
BYTES = mmap.PAGESIZE
# The cells of each kind lie side by side in one allocation.
ON_DEVICE = range(create("cuMemAlloc_v2", 8 * BYTES), 1 << 62, BYTES)[:8]
PINNED = range(create("cuMemAllocHost_v2", 3 * BYTES), 1 << 62, BYTES)[:3]
call("cuMemsetD8_v2", ON_DEVICE[0], 0, len(ON_DEVICE) * BYTES)
call("cuCtxSynchronize")
BLOCKING = [PER_THREAD, create("cuStreamCreate", 0)]
STREAMS = [LEGACY, *BLOCKING, *(create("cuStreamCreate", 1) for _ in range(3))]
CAPTURING = create("cuStreamCreate", 1)
EVENT = create("cuEventCreate", 0)
HOST = "host"
VALUES = itertools.count(1)
STEPS = 16
MUTANTS = 6  # of each program


class Use(NamedTuple):
    """Some work, or an access by the host itself. `after` has the places of a graph's node's dependencies."""

    action: str
    stream: object
    to: int | None
    source: int | None
    after: tuple = ()

    def conflicts_with(self, other):
        return (self.to and self.to in (other.to, other.source)) or (other.to and other.to == self.source)


class Graph(NamedTuple):
    stream: int
    nodes: list


class Wait(NamedTuple):
    action: str
    waiter: object
    stream: int


def poll(function, handle):
    while status_of(function, handle) == NOT_READY:
        pass


USES = {
    "kernel": lambda stream, to, source: launch(MOVE, stream, to, source, threads=32),
    "copy": lambda stream, to, source: call("cuMemcpyAsync", to, source, BYTES, stream),
    "fill": lambda stream, to, source: call("cuMemsetD8Async", to, 1, BYTES, stream),
    "read": lambda stream, to, source: ctypes.c_uint32.from_address(source).value,
    "write": lambda stream, to, source: setattr(ctypes.c_uint32.from_address(to), "value", next(VALUES)),
}
# Each of these follows a record of the event in the stream that is waited for.
HOSTS_WAITS = {
    "stream": lambda stream: call("cuStreamSynchronize", stream),
    "event": lambda stream: call("cuEventSynchronize", EVENT),
    "stream's query": lambda stream: poll("cuStreamQuery", stream),
    "event's query": lambda stream: poll("cuEventQuery", EVENT),
}


class Model:
    """Keeps, for each use, the set of the earlier uses that it must follow."""

    def __init__(self, steps=()):
        self.uses = []
        self.last = {stream: set() for stream in [*STREAMS, HOST]}
        self.has_race = False
        for step in steps:
            self.add(step)

    def before_next_in(self, stream):
        partners = BLOCKING if stream == LEGACY else [LEGACY] if stream in BLOCKING else []
        return self.last[stream].union(self.last[HOST], *(self.last[partner] for partner in partners))

    def rivals(self, use, earlier):
        return [other for number, other in enumerate(self.uses) if number not in earlier and use.conflicts_with(other)]

    def add_use(self, use, earlier):
        self.has_race |= bool(self.rivals(use, earlier))
        self.uses.append(use)
        return earlier | {len(self.uses) - 1}

    def add(self, step):
        earlier = self.before_next_in(step.stream)
        if isinstance(step, Use):
            self.last[step.stream] = self.add_use(step, earlier)
        elif isinstance(step, Graph):
            ends = []
            for node in step.nodes:
                ends.append(self.add_use(node, earlier.union(*(ends[place] for place in node.after))))
            self.last[step.stream] = earlier.union(*ends)
        else:
            self.last[step.stream] = earlier
            self.last[step.waiter] = self.before_next_in(step.waiter) | earlier


def random_work(choices, stream):
    to, source = choices.sample(ON_DEVICE, 2)
    return choices.choice(
        [Use("kernel", stream, to, source)] * 2 + [Use("copy", stream, to, source), Use("fill", stream, to, None)]
    )


def random_graph(choices, stream):
    nodes = []
    for _ in range(choices.randint(2, 4)):
        node = random_work(choices, stream)
        nodes.append(
            node._replace(after=tuple(place for place, other in enumerate(nodes) if node.conflicts_with(other)))
        )
    return Graph(stream, nodes)


def random_step(choices):
    stream = choices.choice(STREAMS)
    cell = choices.choice(ON_DEVICE)
    pinned = choices.choice(PINNED)
    steps = [
        random_work(choices, stream),
        random_graph(choices, stream),
        Use("copy", stream, cell, pinned),
        Use("copy", stream, pinned, cell),
        Use("read", HOST, None, pinned),
        Use("write", HOST, pinned, None),
    ]
    return choices.choices(steps, [6, 1, 1, 1, 1, 1])[0]


def correct_program(choices):
    """Before each step come the waits that it needs."""
    model = Model()
    steps = []
    for _ in range(STEPS):
        step = random_step(choices)
        for use in step.nodes if isinstance(step, Graph) else [step]:
            while rivals := model.rivals(use, model.before_next_in(step.stream)):
                if step.stream == HOST or choices.random() < 0.25:
                    steps.append(Wait(choices.choice(list(HOSTS_WAITS)), HOST, rivals[-1].stream))
                else:
                    steps.append(Wait("event", step.stream, rivals[-1].stream))
                model.add(steps[-1])
        steps.append(step)
        model.add(step)
    assert not model.has_race
    return steps


def mutants_of(steps):
    for place, step in enumerate(steps):
        if isinstance(step, Wait):
            yield steps[:place] + steps[place + 1 :]
        elif isinstance(step, Graph):
            for index, node in enumerate(step.nodes):
                for edge in node.after:
                    nodes = list(step.nodes)
                    nodes[index] = node._replace(after=tuple(other for other in node.after if other != edge))
                    yield [*steps[:place], step._replace(nodes=nodes), *steps[place + 1 :]]


def launch_graph(step):
    call("cuStreamBeginCapture_v2", CAPTURING, 0)
    handles = []
    for node in step.nodes:
        dependencies = (c_uint64 * len(node.after))(*(handles[place] for place in node.after))
        call("cuStreamUpdateCaptureDependencies", CAPTURING, dependencies, len(node.after), 1)
        USES[node.action](CAPTURING, node.to, node.source)
        tail = ctypes.POINTER(c_uint64)()
        call("cuStreamGetCaptureInfo_v2", CAPTURING, byref(ctypes.c_int()), 0, 0, byref(tail), 0)
        handles.append(tail[0])
    graph = c_uint64()
    call("cuStreamEndCapture", CAPTURING, byref(graph))
    executable = create("cuGraphInstantiateWithFlags", graph, 0)
    call("cuGraphLaunch", executable, step.stream)
    call("cuGraphExecDestroy", executable)
    call("cuGraphDestroy", graph)


def is_reported(steps):
    for step in steps:
        if isinstance(step, Use):
            USES[step.action](step.stream, step.to, step.source)
        elif isinstance(step, Graph):
            launch_graph(step)
        else:
            call("cuEventRecord", EVENT, step.stream)
            if step.waiter == HOST:
                HOSTS_WAITS[step.action](step.stream)
            else:
                call("cuStreamWaitEvent", step.waiter, EVENT, 0)
    call("cuCtxSynchronize")
    return bool(LOG.read())


LOG = LogReader(os.environ["PUMICE_REPORTS"])
faulty = found = false = 0
for seed in sys.argv[1:]:
    choices = random.Random(int(seed))
    original = correct_program(choices)
    mutants = list(mutants_of(original))
    for number, program in enumerate([original, *choices.sample(mutants, min(MUTANTS, len(mutants)))]):
        has_race = Model(program).has_race
        was_reported = is_reported(program)
        faulty += has_race
        found += has_race and was_reported
        false += was_reported and not has_race
        if has_race != was_reported:
            print(f"seed {seed}, program {number}: {'missed' if has_race else 'false report'}")
print(faulty, found, false)
