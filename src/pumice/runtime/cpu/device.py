"""Runs kernels as vector code on all cores. A launch has finished when it returns."""

from __future__ import annotations

from contextlib import nullcontext
from functools import lru_cache
from typing import Any

from pumice.backends.llvm.worker import HEADER, OUTCOME, write_module
from pumice.errors import LaunchError
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.program import Interface, Program, Size3
from pumice.ir.target import CPU, Target
from pumice.ir.types import align_up
from pumice.passes.plan_accesses import MARGIN
from pumice.runtime.arguments import put_values
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.memory import Arena
from pumice.runtime.cpu.workers import CORES, POOL, Code
from pumice.runtime.device import Device, Launcher

_BATCHES_PER_CORE = 64  # enough to even out the load, few enough not to contend for the counter


@lru_cache(maxsize=256)
def _target(exact: bool, block: Size3, shared_bytes: int) -> Target:
    return CPU._replace(exact=exact, block=block, dynamic_shared=int(shared_bytes))


class CpuDevice(Device):
    def __init__(self, name: str | None = None, *, exact: bool = True) -> None:
        super().__init__()
        self.jit = Jit()
        self.arena = Arena()
        self.target = CPU._replace(exact=exact)
        self.memory_bytes, self.resident_blocks = self.arena.capacity, CORES
        self.description = f"{self.jit.cpu}, {CORES} core{'s' * (CORES > 1)}"

    def synchronize(self) -> None:
        pass

    def allocate(self, size: int, host_visible: bool) -> int:
        with self.lock:
            return self.arena.allocate(size)

    def free(self, address: int) -> None:
        self.arena.freed.append(address)

    def write(self, address: int, data: memoryview) -> None:
        self.arena.at(address, len(data))[:] = data

    def read(self, address: int, into: memoryview) -> None:
        into[:] = self.arena.at(address, len(into))

    def target_for(self, grid: Size3, block: Size3, shared_bytes: int) -> Target:
        return _target(self.target.exact, block, shared_bytes)

    def identity(self) -> Any:
        return self.jit.identity

    def translate(self, program: Program, target: Target) -> bytes:
        return self.jit.compile(write_module(program))

    def launcher(self, name: str, code: bytes, interface: Interface, target: Target) -> Launcher:
        private = align_up(MARGIN + interface.shared_bytes + (target.dynamic_shared or 0) + 2 * MARGIN, 256)
        frame = private + interface.private_bytes * WARP_SIZE * target.warps + MARGIN
        loaded = Code(self.jit.load(code), (MARGIN, private, frame), frame + interface.frame_bytes)
        arena, hidden = self.arena, interface.hidden

        def launch(grid: Size3, arguments: bytearray) -> None:
            put_values(arguments, hidden, {"memory_start": arena.start, "memory_size": arena.used})
            blocks = grid[0] * grid[1] * grid[2]
            record = bytearray(HEADER.pack(blocks, blocks // (CORES * _BATCHES_PER_CORE) + 1, *grid)) + arguments
            # A log is read and reset as a whole, so kernels that write one take turns.
            with self.lock if "log" in hidden else nullcontext():
                POOL.run(loaded, record, min(CORES, blocks))
                assertions = self.services.flush_log() if "log" in hidden else []
            fault, block = OUTCOME.unpack_from(record)
            if fault:
                place = block % grid[0], block // grid[0] % grid[1], block // (grid[0] * grid[1])
                raise LaunchError("\n".join([f"{name}, block {place}: {interface.faults[fault - 1]}", *assertions]))

        return launch
