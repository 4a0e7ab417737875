"""Runs kernels as vector code on all cores. A launch has finished when it returns."""

from __future__ import annotations

from functools import lru_cache
from threading import get_ident, main_thread
from typing import Any

from pumice.backends.llvm.writer import write_module
from pumice.errors import LaunchError, OutOfMemoryError
from pumice.float_mode import ForeignFloatModeError
from pumice.ir.abi import ADDRESS_BITS, INTERRUPTED, NO_ADDRESS, REPORTED, LaunchValue
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.program import Program
from pumice.ir.signature import Size3
from pumice.ir.target import Target, cpu_target
from pumice.runtime.backend import Backend, Launcher
from pumice.runtime.cpu.checked_memory import CheckedArena
from pumice.runtime.cpu.interrupts import INTERRUPTS
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.memory import Arena
from pumice.runtime.cpu.workers import FOREIGN_FLOAT_MODE, Failure, shared_workers
from pumice.runtime.cpu.workspaces import MAX_WORKSPACE_BYTES, Workspaces, layout_of
from pumice.runtime.launch_values import put_values

_FEW_BLOCKS = 1 << 14  # with no loops, these end before anyone reaches for Ctrl-C


@lru_cache(maxsize=256)
def _specialized(target: Target, block: Size3, shared_bytes: int) -> Target:
    return target._replace(block=block, dynamic_shared=int(shared_bytes))


def _coordinates(number: int, size: Size3) -> Size3:
    width, height, _ = size
    return number % width, number // width % height, number // (width * height)


def open_backend(name: str, exact: bool, check: bool) -> Backend:
    return CpuBackend(name, exact, check)


class CpuBackend(Backend):
    def __init__(self, name: str, exact: bool, check: bool) -> None:
        super().__init__(name)
        self.jit = Jit()
        self.workers = shared_workers()  # before the arena takes its share of a limited address space
        self.arena = CheckedArena() if check else Arena()
        processor = self.jit.processor
        self.target = cpu_target(processor.model)._replace(exact=exact, check=check)
        self.memory_bytes = self.arena.capacity
        self.resident_blocks = self.workers.count
        self.description = f"{processor.name}, {self.workers.count} {'core' if self.workers.count == 1 else 'cores'}"

    def finish_launches(self) -> None:
        pass

    def stop_kernels(self) -> None:
        INTERRUPTS.stop_kernel()

    def _allocate(self, size: int, host_visible: bool) -> int:
        return self.arena.allocate(size, host_visible)

    def _release(self, address: int) -> None:
        self.arena.release(address)

    def is_on_host(self, address: int) -> bool:
        return True

    def note_written(self, address: int, size: int) -> None:
        self.arena.note_written(address, size)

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

    def translate(self, program: Program) -> bytes:
        return self.jit.compile(write_module(program))

    def launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target) -> Launcher:
        launch = self.plain_launcher(name, code, plan, target)
        if LaunchValue.LOG in plan.launch_values:
            launch = self.with_log(launch, plan)
        if target.check:
            launch = self.with_frees_noted(launch)
        return launch

    def plain_launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target) -> Launcher:
        layout = layout_of(plan, target)
        if layout.total_bytes > MAX_WORKSPACE_BYTES:
            raise OutOfMemoryError(f"a block of {name} needs over {MAX_WORKSPACE_BYTES >> 20} MB for its local values")
        workers = self.workers
        workspaces = workers.workspaces_for(layout)
        loaded = self.jit.load(code, "block")
        arena = self.arena
        run = workers.launch
        may_run_long = plan.may_run_long

        @lru_cache(maxsize=64)
        def header(grid: Size3, used_bytes: int, is_interruptible: bool) -> bytes:
            """`used_bytes` is an argument so that the header is made again when the arena has grown."""
            return workers.describe_launch(loaded["block"], grid, layout, workspaces, arena, is_interruptible)

        def launch(grid: Size3, arguments: bytes | bytearray) -> None:
            if (may_run_long or grid[0] * grid[1] * grid[2] > _FEW_BLOCKS) and get_ident() == main_thread().ident:
                outcome = INTERRUPTS.run_interruptibly(run, header(grid, arena.used, True) + arguments)
            else:
                outcome = run(header(grid, arena.used, False) + arguments)
            if outcome:
                if outcome == FOREIGN_FLOAT_MODE:
                    raise ForeignFloatModeError
                failure = Failure.unpack(outcome)
                explanation = self.explain(failure, workspaces, plan, target)
                raise LaunchError(f"{name}, block {_coordinates(failure.block, grid)}{explanation}")

        return launch

    def with_log(self, launch: Launcher, plan: LaunchPlan) -> Launcher:
        def launch_and_print(grid: Size3, arguments: bytes | bytearray) -> None:
            with self.services.own_log() as log:
                arguments = bytearray(arguments)
                put_values(arguments, plan, {LaunchValue.LOG: log})
                try:
                    launch(grid, arguments)
                except LaunchError as error:
                    raise LaunchError("\n".join([str(error), *self.services.flush_log(log)])) from None
                finally:
                    self.services.flush_log(log)

        return launch_and_print

    def with_frees_noted(self, launch: Launcher) -> Launcher:
        """The checker must know of all the memory that has been freed so far."""

        def collect_and_launch(grid: Size3, arguments: bytes | bytearray) -> None:
            self.reclaim()
            launch(grid, arguments)

        return collect_and_launch

    def explain(self, failure: Failure, workspaces: Workspaces, plan: LaunchPlan, target: Target) -> str:
        """Return the part of the message that follows the block."""
        if failure.fault == INTERRUPTED:
            return ": interrupted"
        if failure.fault != REPORTED:
            return f": {plan.faults[failure.fault - 1]}"
        assert target.block
        report, thread = workspaces.report_of(failure.worker)
        site, address = divmod(report, 1 << ADDRESS_BITS)
        text = [*plan.sites][site - 1]
        place = f", thread {_coordinates(thread, target.block)}"
        if address != NO_ADDRESS:
            place += f", address {address:#x}{self.arena.describe(address)}"
        return f"{place}: {text}"
