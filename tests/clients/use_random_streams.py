"""Runs random programs of streams, events and graphs, and compares what finishes with a plain model of the ordering.

Each operation sets a word of its own, or is a gate that stays shut until the host opens it. The gates are opened one
by one. Each time, everything that the model says can finish must finish, and nothing else may.

Usage: use_random_streams.py SEED...
"""

import ctypes
import os
import random
import sys
import time
from ctypes import byref, c_uint64

from driver_calls import LEGACY, NOT_READY, PER_THREAD, call, create, launch, status_of

WORDS = 512
PATIENCE_SECONDS = 30
PTX = b"""
.version 8.0
.target sm_75
.address_size 64
.entry mark(.param .u64 word) {
  .reg .u64 address;
  ld.param.u64 address, [word];
  st.global.u32 [address], 1;
}
.entry spin(.param .u64 word) {
  .reg .u64 address;
  .reg .u32 value;
  .reg .pred shut;
  ld.param.u64 address, [word];
WAIT:
  ld.volatile.global.u32 value, [address];
  setp.eq.u32 shut, value, 0;
  @shut bra WAIT;
}
"""


@ctypes.CFUNCTYPE(None, c_uint64)
def mark_on_host(address):
    ctypes.c_uint32.from_address(address).value = 1


@ctypes.CFUNCTYPE(None, c_uint64)
def wait_on_host(address):
    while not ctypes.c_uint32.from_address(address).value:
        time.sleep(0.0005)


MODULE = create("cuModuleLoadData", PTX)
MARK = create("cuModuleGetFunction", MODULE, b"mark")
SPIN = create("cuModuleGetFunction", MODULE, b"spin")
ONE = create("cuMemAlloc_v2", 4)
call("cuMemsetD32_v2", ONE, 1, 1)
call("cuCtxSynchronize")
MEMORY = create("cuMemAllocHost_v2", 4 * WORDS)
SEEN = (ctypes.c_uint32 * WORDS).from_address(MEMORY)
MARKS = [
    lambda stream, address: launch(MARK, stream, address),
    lambda stream, address: call("cuLaunchHostFunc", stream, mark_on_host, address),
    lambda stream, address: call("cuMemsetD32Async", address, 1, 1, stream),
    lambda stream, address: call("cuMemcpyDtoHAsync_v2", address, ONE, 4, stream),
    lambda stream, address: call("cuStreamWriteValue32_v2", stream, address, 1, 0),
]
GATES = [
    lambda stream, address: call("cuLaunchHostFunc", stream, wait_on_host, address),
    lambda stream, address: call("cuStreamWaitValue32_v2", stream, address, 1, 0),
]
if os.environ["PUMICE_DEVICE"] == "cpu":  # a Vulkan device runs one kernel at a time
    GATES.append(lambda stream, address: launch(SPIN, stream, address))


class Program:
    """Issues operations, and notes for each one the earlier operations that it must follow."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.blocking = [PER_THREAD, *(create("cuStreamCreate", 0) for _ in range(2))]
        self.last = {stream: set() for stream in [LEGACY, *self.blocking]}
        self.last |= {create("cuStreamCreate", 1): set() for _ in range(2)}
        self.events = {create("cuEventCreate", 0): set() for _ in range(3)}
        self.follows = []
        self.marks = set()
        self.shut = set()

    def before_next_in(self, stream):
        partners = self.blocking if stream == LEGACY else [LEGACY] if stream in self.blocking else []
        return self.last[stream].union(*(self.last[partner] for partner in partners))

    def operation(self, stream, earlier):
        number = len(self.follows)
        self.follows.append(earlier)
        is_gate = self.random.random() < 0.2
        (self.shut if is_gate else self.marks).add(number)
        self.random.choice(GATES if is_gate else MARKS)(stream, MEMORY + 4 * number)
        return number

    def graph(self, stream, earlier):
        """Captures a graph of any shape, launches it, and returns its operations."""
        capturing = create("cuStreamCreate", 1)
        call("cuStreamBeginCapture_v2", capturing, 0)
        nodes = {}
        for _ in range(self.random.randint(1, 5)):
            chosen = [number for number in nodes if self.random.random() < 0.4]
            handles = (c_uint64 * len(chosen))(*(nodes[number] for number in chosen))
            call("cuStreamUpdateCaptureDependencies", capturing, handles, len(chosen), 1)
            number = self.operation(capturing, earlier | set(chosen))
            tail = ctypes.POINTER(c_uint64)()
            call("cuStreamGetCaptureInfo_v2", capturing, byref(ctypes.c_int()), 0, 0, byref(tail), 0)
            nodes[number] = tail[0]
        graph = c_uint64()
        call("cuStreamEndCapture", capturing, byref(graph))
        executable = create("cuGraphInstantiateWithFlags", graph, 0)
        call("cuGraphLaunch", executable, stream)
        call("cuGraphExecDestroy", executable)
        call("cuGraphDestroy", graph)
        call("cuStreamDestroy_v2", capturing)
        return set(nodes)

    def step(self):
        stream = self.random.choices(list(self.last), [1, 2, 2, 2, 3, 3])[0]
        event = self.random.choice(list(self.events))
        earlier = self.before_next_in(stream)
        action = self.random.choice(["operation"] * 4 + ["record", "wait", "graph"])
        if action == "operation":
            self.last[stream] = {self.operation(stream, earlier)}
        elif action == "graph":
            self.last[stream] = self.graph(stream, earlier)
        elif action == "record":
            call("cuEventRecord", event, stream)
            self.last[stream] = self.events[event] = earlier
        else:
            call("cuStreamWaitEvent", stream, event, 0)
            self.last[stream] = earlier | self.events[event]

    def check(self):
        finished = set()
        for number, earlier in enumerate(self.follows):
            if earlier <= finished and number not in self.shut:
                finished.add(number)
        expected = {("mark", number): number in finished for number in self.marks}
        expected |= {("cuEventQuery", event): earlier <= finished for event, earlier in self.events.items()}
        expected |= {("cuStreamQuery", stream): self.before_next_in(stream) <= finished for stream in self.last}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            time.sleep(0.002)
            found = {key: self.has_finished(*key) for key in expected}
            early = [key for key in found if found[key] and not expected[key]]
            assert not early, f"these did not wait: {early}"
            if found == expected:
                return
            assert time.monotonic() < deadline, f"these wait: {[key for key in found if found[key] != expected[key]]}"

    def has_finished(self, query, subject):
        if query == "mark":
            return bool(SEEN[subject])
        status = status_of(query, subject)
        assert status in (0, NOT_READY)
        return status == 0

    def open_a_gate(self):
        gate = self.random.choice(sorted(self.shut))
        self.shut.remove(gate)
        SEEN[gate] = 1

    def run(self):
        ctypes.memset(SEEN, 0, ctypes.sizeof(SEEN))
        for _ in range(30):
            self.step()
            if self.shut and self.random.random() < 0.1:
                self.open_a_gate()
        self.check()
        while self.shut:
            self.open_a_gate()
            self.check()
        call("cuCtxSynchronize")


for seed in sys.argv[1:]:
    print("seed", seed, flush=True)
    Program(int(seed)).run()
print("done")
