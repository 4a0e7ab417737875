"""Runs kernels as vector code on all cores. A launch has finished when it returns."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from threading import get_ident, main_thread
from typing import Any

from pumice.backends.llvm.writer import REPORTED, write_module
from pumice.errors import LaunchError, OutOfMemoryError
from pumice.host import CORES
from pumice.ir.program import Interface, Program, Size3
from pumice.ir.target import CPU, Target
from pumice.ir.types import align_up
from pumice.passes.checks.sites import ADDRESS_BITS
from pumice.passes.cpu.accesses.plan import MARGIN
from pumice.passes.cpu.deferred_sums import TABLE_BYTES
from pumice.runtime.cpu.checked_memory import CheckedArena
from pumice.runtime.cpu.interrupts import INTERRUPTED
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.memory import Arena
from pumice.runtime.cpu.workers import WORKSPACE_BYTES, pool
from pumice.runtime.device import Device, Launcher, wants_checks

_FEW_BLOCKS = 1 << 14  # with no loops, these end before anyone reaches for Ctrl-C


@lru_cache(maxsize=256)
def _specialized(target: Target, block: Size3, shared_bytes: int) -> Target:
    return target._replace(block=block, dynamic_shared=int(shared_bytes))


def _place(number: int, size: Size3) -> Size3:
    return number % size[0], number // size[0] % size[1], number // (size[0] * size[1])


class CpuDevice(Device):
    def __init__(self, name: str | None = None, *, exact: bool = True, check: bool | None = None) -> None:
        super().__init__()
        self.jit = Jit()
        self.arena = CheckedArena() if wants_checks(check) else Arena()
        self.pool = pool()
        features = self.jit.features.split(",")
        self.target = CPU._replace(exact=exact, avx512="+avx512dq" in features, converts_f16="+f16c" in features)
        self.target = self.target._replace(check=wants_checks(check))
        self.memory_bytes, self.resident_blocks = self.arena.capacity, CORES
        self.description = f"{self.jit.cpu}, {CORES} core{'s' * (CORES > 1)}"

    def synchronize(self) -> None:
        pass

    def allocate(self, size: int, host_visible: bool) -> int:
        with self.lock:
            return self.arena.allocate(size, host_visible)

    def free(self, address: int) -> None:
        self.arena.freed.append(address)

    def write(self, address: int, data: memoryview) -> None:
        self.arena.at(address, len(data))[:] = data
        self.arena.note_written(address, len(data))

    def read(self, address: int, into: memoryview) -> None:
        into[:] = self.arena.at(address, len(into))

    def view(self, address: int, size: int) -> memoryview | None:
        self.arena.note_written(address, size)
        return self.arena.at(address, size)

    def target_for(self, grid: Size3, block: Size3, shared_bytes: int) -> Target:
        return _specialized(self.target, block, shared_bytes)

    def identity(self) -> Any:
        return self.jit.identity

    def translate(self, program: Program, target: Target) -> bytes:
        return self.jit.compile(write_module(program))

    def launcher(self, name: str, code: bytes, interface: Interface, target: Target) -> Launcher:
        shared = TABLE_BYTES + MARGIN
        private = align_up(
            shared + interface.shared_bytes + (target.dynamic_shared or 0) + interface.shadow_bytes + 2 * MARGIN, 256
        )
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
                raise LaunchError(self.explain(name, outcome, grid, interface, target))

        def launch_with_log(grid: Size3, arguments: bytes | bytearray) -> None:
            with self.lock:  # the log is read and reset as a whole
                try:
                    launch(grid, arguments)
                except LaunchError as error:
                    raise LaunchError("\n".join([str(error), *self.services.flush_log()])) from None
                finally:
                    self.services.flush_log()

        def launch_checked(grid: Size3, arguments: bytes | bytearray) -> None:
            with self.lock:
                arena.collect()
                (launch_with_log if "log" in interface.hidden else launch)(grid, arguments)

        return launch_checked if target.check else launch_with_log if "log" in interface.hidden else launch

    def explain(self, name: str, outcome: int, grid: Size3, interface: Interface, target: Target) -> str:
        block, worker, fault = _place(outcome >> 30, grid), outcome >> 20 & 1023, outcome & (1 << 20) - 1
        if fault != REPORTED:
            return f"{name}, block {block}: {'interrupted' if fault == INTERRUPTED else interface.faults[fault - 1]}"
        assert target.block
        report, thread = self.pool.report_of(worker)
        site, address = divmod(report, 1 << ADDRESS_BITS)
        text = [*interface.sites][site - 1]
        where = f", address {address:#x}{self.arena.describe(address)}" * ("barrier" not in text.partition(":")[0])
        return f"{name}, block {block}, thread {_place(thread, target.block)}{where}: {text}"
