"""Runs kernels as vector code on all cores. A launch has finished when it returns."""

from __future__ import annotations

import marshal
from functools import lru_cache
from threading import get_ident, main_thread
from typing import Any

from pumice.cache import cached
from pumice.errors import LaunchError, OutOfMemoryError
from pumice.float_mode import ForeignFloatModeError
from pumice.ir.abi import ABANDONED, INTERRUPTED, LaunchValue
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.program import Program
from pumice.ir.signature import Size3
from pumice.ir.target import Target, cpu_target
from pumice.runtime.allocator import ALIGNMENT, PAGE_ALIGNMENT
from pumice.runtime.backend import Access, Backend, Launcher
from pumice.runtime.cpu.attached_ranges import AttachedRanges
from pumice.runtime.cpu.interrupts import INTERRUPTS
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.memory import Arena
from pumice.runtime.cpu.workers import FOREIGN_FLOAT_MODE, RESIDENT_BLOCKS, Failure, Report, coordinates, shared_workers
from pumice.runtime.cpu.workspaces import MAX_WORKSPACE_BYTES, layout_of
from pumice.runtime.launch_values import argument_at, put_values

_HIGHEST_ADDRESS = (1 << 64) - 1
_FEW_BLOCKS = 1 << 14  # with no loops, these end before anyone reaches for Ctrl-C
_OWN_FAULTS = {0: "finished", INTERRUPTED: "interrupted", ABANDONED: "stopped after an illegal access"}


@lru_cache(maxsize=256)
def _specialized(target: Target, block: Size3, attached_ranges: bool) -> Target:
    return target._replace(block=block, attached_ranges=attached_ranges)


def open_backend(name: str, exact: bool, check: bool) -> Backend:
    if not check:
        return CpuBackend(name, exact)
    from pumice.runtime.cpu.checked_backend import CheckedBackend

    return CheckedBackend(name, exact)


class Reported(Exception):
    """Takes a launch's reports to `CheckedBackend`, with the number of any fault that has stopped it."""

    def __init__(self, reports: list[Report], fault: int, message: str) -> None:
        self.reports = reports
        self.fault = fault
        self.message = message


class CpuBackend(Backend):
    def __init__(self, name: str, exact: bool) -> None:
        super().__init__(name)
        self.jit = Jit()
        self.workers = shared_workers()  # before the arena takes its share of a limited address space
        self.arena = self.make_arena()
        processor = self.jit.processor
        self.target = cpu_target(processor.model)._replace(exact=exact)
        self.memory_bytes = self.arena.capacity
        self.resident_blocks = RESIDENT_BLOCKS
        self.attached = AttachedRanges(on_switch=self.note_new_target)
        self.host_allocations: set[int] = set()  # those that are attached to the rest of the family
        self.description = f"{processor.name}, {self.workers.count} {'core' if self.workers.count == 1 else 'cores'}"

    def make_arena(self) -> Arena:
        return Arena()

    def set_seed(self, seed: int) -> None:
        self.seed = seed
        self.target = self.target._replace(is_seeded=True)

    def finish_launches(self) -> None:
        pass

    def stop_kernels(self) -> None:
        INTERRUPTS.stop_kernel(self)

    def note_new_target(self) -> None:
        self.epoch += 1

    def _allocate(self, size: int, alignment: int, host_visible: bool) -> int:
        if not host_visible:
            return self.arena.allocate(size, alignment)
        # The host writes here at any time, so these pages must hold nothing that an export would move.
        address = self.arena.allocate(size, max(alignment, PAGE_ALIGNMENT))
        self.arena.note_written(address, size)
        for member in self.family:
            if member is not self:
                self.host_allocations.add(address)
                member._attach(address, size, Access.READ_WRITE)
        return address

    def _release(self, address: int) -> None:
        if address in self.host_allocations:
            self.host_allocations.remove(address)
            for member in self.family:
                member._detach(address, self.arena.size_of(address))
        self.arena.exports.forget(address)
        self.arena.release(address)

    def _attach(self, address: int, size: int, access: Access) -> int:
        self.attached.set_access(address, size, access)
        return address

    def _detach(self, address: int, size: int) -> None:
        self.attached.set_access(address, size, Access.NONE)

    def can_access_peer(self, peer: Backend) -> bool:
        return isinstance(peer, CpuBackend) and peer is not self

    def set_peer_access(self, peer: Backend, is_granted: bool) -> None:
        if not isinstance(peer, CpuBackend):
            raise self.refusal(f"peer access to {peer.description}")
        if is_granted:
            with peer.lock:
                peer.arena.expect_unseen_writes()
        self.attached.set_peer(peer.arena.start, peer.arena.capacity, is_granted)

    def _export(self, address: int) -> bytes:
        size = self.arena.size_of(address)
        self.arena.note_written(address, size)
        return self.arena.exports.export(address, size)

    def is_on_host(self, address: int) -> bool:
        return True

    def note_written(self, address: int, size: int) -> None:
        self.arena.note_written(address, size)

    def note_copied(self, to: int, source: int, size: int) -> None:
        self.arena.note_copied(to, source, size)

    def write(self, address: int, data: memoryview) -> None:
        self.arena.at(address, len(data))[:] = data
        self.arena.note_written(address, len(data))

    def read(self, address: int, into: memoryview) -> None:
        into[:] = self.arena.at(address, len(into))

    def view(self, address: int, size: int) -> memoryview | None:
        self.arena.note_written(address, size)
        return self.arena.at(address, size)

    def target_for(self, grid: Size3, block: Size3) -> Target:
        return _specialized(self.target, block, self.attached.exist)

    def identity(self) -> Any:
        return self.jit.identity

    def translate(self, program: Program) -> bytes:
        """The code is a list of object files: the kernel's, and one for each of its routines."""
        from pumice.backends.llvm.writer import write_module, write_routine  # a warm start does without them

        text = write_module(program)
        kernel = self.jit.compile_hastily(text) if program.plan.is_hasty else self.jit.compile(text)
        routines = [self.compile_routine(write_routine(*numbered)) for numbered in enumerate(program.routines)]
        return marshal.dumps([kernel, *routines])

    def compile_routine(self, text: str) -> bytes:
        """Kernels whose arguments and shared memory are laid out alike can have routines in common."""
        _, code = cached(("routine", text, self.jit.identity), lambda: (None, self.jit.compile_hastily(text, level=1)))
        return code

    def launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target, shared_room: int) -> Launcher:
        launch = self.plain_launcher(name, code, plan, target)
        if LaunchValue.LOG in plan.launch_values:
            launch = self.with_log(launch, plan)
        if plan.data_pointers:
            launch = self.with_counters(launch, plan)
        if target.attached_ranges:
            launch = self.with_attached_ranges(launch, plan)
        return launch

    def plain_launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target) -> Launcher:
        layout = layout_of(plan, target)
        if layout.total_bytes > MAX_WORKSPACE_BYTES:
            raise OutOfMemoryError(f"a block of {name} needs over {MAX_WORKSPACE_BYTES >> 20} MB for its local values")
        workers = self.workers
        workspaces = workers.workspaces_for(layout)
        loaded = self.jit.load(marshal.loads(code), "block")
        arena = self.arena
        run = workers.launch
        may_run_long = plan.may_run_long
        most_blocks_alone = self.most_blocks_alone(plan, target)

        @lru_cache(maxsize=64)
        def header(grid: Size3, used_bytes: int, stop: int) -> bytes:
            """`used_bytes` is an argument so that the header is made again when the arena has grown."""
            # A kernel that waits for the host may be handed memory that is allocated after it has started.
            size = max(used_bytes, arena.capacity) if plan.may_wait else used_bytes
            memory = range(arena.start, arena.start + size)
            return workers.describe_launch(
                loaded["block"], grid, layout, workspaces, memory, stop, plan, self.seed, most_blocks_alone
            )

        def launch_long(grid: Size3, arguments: bytes | bytearray) -> int:
            if get_ident() == main_thread().ident:
                record = header(grid, arena.used, INTERRUPTS.main_stop_address) + arguments
                return INTERRUPTS.run_interruptibly(run, record, self)
            return INTERRUPTS.run_stoppably(run, lambda stop: header(grid, arena.used, stop) + arguments, self)

        def launch(grid: Size3, arguments: bytes | bytearray) -> None:
            if may_run_long or grid[0] * grid[1] * grid[2] > _FEW_BLOCKS:
                outcome = launch_long(grid, arguments)
            else:
                outcome = run(header(grid, arena.used, 0) + arguments)
            if outcome:
                if outcome == FOREIGN_FLOAT_MODE:
                    raise ForeignFloatModeError
                failure, reports = Failure.take(outcome)
                message = f"{name}, block {coordinates(failure.block, grid)}: {_explain(failure.fault, plan)}"
                raise Reported(reports, failure.fault, message) if reports else LaunchError(message)

        return launch

    def most_blocks_alone(self, plan: LaunchPlan, target: Target) -> int:
        """Returns the size of the largest grid that one core runs by itself."""
        return 1

    def with_log(self, launch: Launcher, plan: LaunchPlan) -> Launcher:
        def launch_and_print(grid: Size3, arguments: bytes | bytearray) -> None:
            with self.services.own_log() as log:
                arguments = bytearray(arguments)
                put_values(arguments, plan, {LaunchValue.LOG: log})
                try:
                    launch(grid, arguments)
                except LaunchError as error:
                    if assertions := self.services.flush_log(log):
                        raise LaunchError("\n".join([str(error), *assertions])) from None
                    raise
                finally:
                    self.services.flush_log(log)

        return launch_and_print

    def with_counters(self, launch: Launcher, plan: LaunchPlan) -> Launcher:
        """Lets a kernel defer its sums if its counters start an allocation that its other pointers cannot reach."""

        def launch_with_verdict(grid: Size3, arguments: bytes | bytearray) -> None:
            start = argument_at(arguments, plan.counter_pointer)
            size = self.arena.allocator.sizes.get(start, 0)
            # A program may point just before an array or just after it, and index from there.
            reach = range(start - ALIGNMENT + 1, start + size + 1)
            is_apart = size and not any(argument_at(arguments, offset) in reach for offset in plan.data_pointers)
            arguments = bytearray(arguments)
            put_values(arguments, plan, {LaunchValue.FIRST_DEFERRED: start if is_apart else _HIGHEST_ADDRESS})
            launch(grid, arguments)

        return launch_with_verdict

    def with_attached_ranges(self, launch: Launcher, plan: LaunchPlan) -> Launcher:
        def launch_with_tables(grid: Size3, arguments: bytes | bytearray) -> None:
            tables = self.attached.tables()
            arguments = bytearray(arguments)
            put_values(arguments, plan, tables.launch_values)
            launch(grid, arguments)

        return launch_with_tables


def _explain(fault: int, plan: LaunchPlan) -> str:
    return _OWN_FAULTS.get(fault) or plan.faults[fault - 1]
