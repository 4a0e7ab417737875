"""The CPU device when it checks kernels: it lends each launch a slate, and passes on what the launch finds."""

from __future__ import annotations

from math import prod

from pumice.errors import CheckError, LaunchError
from pumice.findings.finding import Finding, Kind, Party
from pumice.findings.host_stacks import host_stack
from pumice.findings.reporting import is_collecting, is_suppressed, report
from pumice.findings.text import describe
from pumice.ir.abi import ABANDONED, LaunchValue
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.signature import Size3
from pumice.ir.slates import SERIAL, Mark, release_bytes, tag_bytes
from pumice.ir.target import Target
from pumice.runtime.allocator import LARGE_BYTES
from pumice.runtime.backend import Launcher
from pumice.runtime.cpu.backend import CpuBackend, Reported
from pumice.runtime.cpu.checked_memory import CheckedArena
from pumice.runtime.cpu.footprints import CURRENT, Footprint
from pumice.runtime.cpu.reports import ReportReader
from pumice.runtime.cpu.slates import Slate
from pumice.runtime.cpu.watching import watched_pointers
from pumice.runtime.launch_values import argument_at, put_values

# These faults would have stopped the kernel on a GPU.
_FATAL_KINDS = (Kind.OUT_OF_BOUNDS, Kind.USE_AFTER_FREE, Kind.MISALIGNED)
_OWN_BUFFERS = (LaunchValue.LOG, LaunchValue.HEAP, LaunchValue.CLOCK, LaunchValue.GRID_WORKSPACE)
_LEAST_COVERED_BYTES = 16 << 20
_MOST_THREADS_ALONE = 2048
_THREADS_OF_A_LARGE_LAUNCH = 1 << 15


class CheckedBackend(CpuBackend):
    arena: CheckedArena

    def __init__(self, name: str, exact: bool) -> None:
        super().__init__(name, exact)
        self.target = self.target._replace(check=True)
        self.idle_slates: list[Slate] = []

    def make_arena(self) -> CheckedArena:
        return CheckedArena()

    def free(self, address: int) -> None:
        self.arena.note_free(address)
        super().free(address)

    def _release(self, address: int) -> None:
        if self.arena.size_of(address) >= LARGE_BYTES:
            self.idle_slates.clear()  # its tags go with it
        super()._release(address)

    def note_unusable(self, address: int, size: int) -> None:
        self.arena.shadow(address, size)[:] = 0

    def target_for(self, grid: Size3, block: Size3) -> Target:
        is_large = prod(grid) * prod(block) >= _THREADS_OF_A_LARGE_LAUNCH
        return super().target_for(grid, block)._replace(is_large=is_large)

    def most_blocks_alone(self, plan: LaunchPlan, target: Target) -> int:
        """Two cores that reach a place at one instant miss each other's tags, and a small launch has few chances."""
        return 1 if plan.may_wait else _MOST_THREADS_ALONE // target.threads

    def plain_launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target) -> Launcher:
        launch = super().plain_launcher(name, code, plan, target)

        def launch_and_check(grid: Size3, arguments: bytes | bytearray) -> None:
            # The checker must know of all the memory that has been freed so far.
            self.reclaim()
            watched = watched_pointers(plan, grid, arguments, self.arena)
            slate = self.take_slate(prod(grid), plan, target, needs_tags=plan.always_tags or bool(watched))
            footprints = CURRENT.footprints
            values = slate.begin(prod(grid))
            values[LaunchValue.WATCHED] = watched
            values[LaunchValue.LEAVES_MARKS] = footprints is not None
            arguments = bytearray(arguments)
            put_values(arguments, plan, values)
            outcome = None
            try:
                launch(grid, arguments)
            except Reported as reported:
                outcome = reported
            finally:
                if footprints is not None:
                    footprints.append(self.take_footprint(name, slate, plan, arguments))
            if outcome is None:
                self.idle_slates.append(slate)
                return
            assert target.block
            reader = ReportReader(name, plan, grid, target.block, self.arena, values[LaunchValue.FIRST_TAG])
            launched = CURRENT.launched or Party("launched", "", host_stack())
            self.pass_on(reader.findings(outcome.reports, launched), outcome)

        return launch_and_check

    def take_slate(self, blocks: int, plan: LaunchPlan, target: Target, needs_tags: bool) -> Slate:
        """A slate is not used again after a fault, which may have left anything in it."""
        covered = min(max(1 << self.arena.reach.bit_length(), _LEAST_COVERED_BYTES), self.arena.capacity)
        # The blocks that get no serial number share one more place.
        releases = (min(blocks, SERIAL.largest) + 1) * release_bytes(target.warps) if plan.keeps_releases else 0
        tags = tag_bytes(covered, plan.tagged_sizes) if needs_tags else 0
        try:
            while True:
                slate = self.idle_slates.pop()
                if slate.serves(covered, releases, tags, blocks):
                    return slate
        except IndexError:
            return Slate(self.arena.start, covered, releases, tags)

    def take_footprint(self, name: str, slate: Slate, plan: LaunchPlan, arguments: bytearray) -> Footprint:
        offsets = [plan.launch_values[each] for each in _OWN_BUFFERS if each in plan.launch_values]
        buffers = [argument_at(arguments, offset) for offset in offsets]
        sizes = self.arena.sizes
        spans = slate.take_marks([range(start, start + sizes[start]) for start in buffers if start in sizes])
        return Footprint(name, spans[Mark.READ], spans[Mark.WRITTEN], spans[Mark.UPDATED], spans[Mark.POLLED])

    def pass_on(self, findings: list[Finding], outcome: Reported) -> None:
        """Where a run collects the findings, the program hears only of what a GPU would have told it."""
        is_reported = is_collecting()
        if is_reported:
            for finding in findings:
                report(finding)
        # An abandoned launch has failed, whatever the user would rather not hear.
        heard = [finding for finding in findings if outcome.fault == ABANDONED or not is_suppressed(finding)]
        if is_reported and not self.raises_findings:
            heard = [finding for finding in heard if finding.kind in _FATAL_KINDS]
        failures = [outcome.message] if outcome.fault not in (0, ABANDONED) else []
        if heard:
            raise CheckError("\n".join([*map(describe, heard), *failures]), heard, is_reported and not failures)
        if outcome.fault:
            raise LaunchError(outcome.message)
