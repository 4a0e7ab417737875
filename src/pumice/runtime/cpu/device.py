"""Runs kernels as vector code on all cores. A launch has finished when it returns."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from threading import get_ident, main_thread
from typing import Any

from pumice.backends.llvm.writer import write_module
from pumice.errors import LaunchError, OutOfMemoryError
from pumice.ir.program import Interface, Program, Size3
from pumice.ir.target import CPU, Target
from pumice.ir.types import align_up
from pumice.passes.deferred_sums import TABLE_BYTES
from pumice.passes.plan_accesses import MARGIN
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.memory import Arena
from pumice.runtime.cpu.workers import CORES, FAULT_BITS, WORKSPACE_BYTES, pool
from pumice.runtime.device import Device, Launcher

_FEW_BLOCKS = 1 << 14  # with no loops, these end before anyone reaches for Ctrl-C


@lru_cache(maxsize=256)
def _specialized(target: Target, block: Size3, shared_bytes: int) -> Target:
    return target._replace(block=block, dynamic_shared=int(shared_bytes))


class CpuDevice(Device):
    def __init__(self, name: str | None = None, *, exact: bool = True) -> None:
        super().__init__()
        self.jit = Jit()
        self.arena = Arena()
        self.pool = pool()
        features = self.jit.features.split(",")
        self.target = CPU._replace(exact=exact, avx512="+avx512dq" in features, converts_f16="+f16c" in features)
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
        return _specialized(self.target, block, shared_bytes)

    def identity(self) -> Any:
        return self.jit.identity

    def translate(self, program: Program, target: Target) -> bytes:
        return self.jit.compile(write_module(program))

    def launcher(self, name: str, code: bytes, interface: Interface, target: Target) -> Launcher:
        shared = TABLE_BYTES + MARGIN
        private = align_up(shared + interface.shared_bytes + (target.dynamic_shared or 0) + 2 * MARGIN, 256)
        frame = private + interface.private_bytes * align_up(prod(target.block or ()), interface.lanes) + MARGIN
        if frame + interface.frame_bytes > WORKSPACE_BYTES:
            raise OutOfMemoryError(f"a block of {name} needs over {WORKSPACE_BYTES >> 20} MB for its local values")
        loaded, workers, arena = self.jit.load(code, "block"), self.pool, self.arena
        layout = shared, private, frame, TABLE_BYTES * interface.defers_sums
        run, may_run_long = workers.launch, interface.may_run_long

        @lru_cache(maxsize=64)
        def plan(grid: Size3, used: int, watched: bool) -> bytes:
            return workers.plan(loaded["block"], layout, arena, grid, watched)

        def launch(grid: Size3, arguments: bytes | bytearray) -> None:
            if (may_run_long or grid[0] * grid[1] * grid[2] > _FEW_BLOCKS) and get_ident() == main_thread().ident:
                outcome = workers.interrupts.during(run, plan(grid, arena.used, True) + arguments)
            else:
                outcome = run(plan(grid, arena.used, False) + arguments)
            if outcome:
                block, fault = divmod(outcome, 1 << FAULT_BITS)
                place = block % grid[0], block // grid[0] % grid[1], block // (grid[0] * grid[1])
                cause = interface.faults[fault - 1] if fault <= len(interface.faults) else "it was interrupted"
                raise LaunchError(f"{name}, block {place}: {cause}")

        def launch_with_log(grid: Size3, arguments: bytes | bytearray) -> None:
            with self.lock:  # the log is read and reset as a whole
                try:
                    launch(grid, arguments)
                except LaunchError as error:
                    raise LaunchError("\n".join([str(error), *self.services.flush_log()])) from None
                finally:
                    self.services.flush_log()

        return launch_with_log if "log" in interface.hidden else launch
