"""Follows what the program allocates, issues and waits for, and passes that on to each of the checks.

The findings are reported outside the lock, since resolving their stacks is slow.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from random import Random

from pumice.cuda import exiting
from pumice.cuda.allocations import Allocation, Kind
from pumice.cuda.checks import calls
from pumice.cuda.checks.accesses import CHANGING, POLLING, Mode, Outline, Usage
from pumice.cuda.checks.host_access import DestinationWatch, OutputWatch, SourceWatch, Watches
from pumice.cuda.checks.leaks import Leaks
from pumice.cuda.checks.lock import LOCK
from pumice.cuda.checks.order import HOST, START, Clock, Operation, Order, joined
from pumice.cuda.checks.races import Races
from pumice.cuda.checks.ranges import Ranges
from pumice.cuda.checks.regions import Region, Regions
from pumice.cuda.checks.turns import Turn, Turns
from pumice.cuda.checks.unwritten import unwritten_copy
from pumice.cuda.session import SESSION, Context
from pumice.findings.finding import Finding
from pumice.findings.host_stacks import host_stack
from pumice.findings.reporting import report
from pumice.runtime.queues import Fence

# The host may take a write of up to this many bytes for a flag, which says that all earlier work is done.
_FLAG_BYTES = 64
# No work uses such memory once it is freed, and the program may then get its addresses for anything else.
_OUTSIDE_DEVICES = (Kind.REGISTERED, Kind.ALIAS, Kind.MAPPED, Kind.IMPORTED)


def checker() -> Checker:
    assert SESSION.checker
    return SESSION.checker


def _report(findings: Iterable[Finding | None]) -> None:
    for finding in findings:
        if finding:
            report(finding)


def _is_seen_by_host(region: Region | None) -> bool:
    return region is not None and (region.allocation.is_on_host or region.allocation.is_managed)


class Checker:
    def __init__(self) -> None:
        seed = os.environ.get("PUMICE_SEED")
        self.order = Order()
        self.regions = Regions()
        self.turns = Turns(Random(int(seed)) if seed else None)
        self._races = Races(self.regions)
        self._watches = Watches()
        self._leaks = Leaks() if os.environ.get("PUMICE_CHECK_LEAKS") else None
        # For each running operation, the count of those that had been issued when it started.
        self._running: dict[Operation, int] = {}
        self._process = os.getpid()
        # Handlers run in reverse at exit, so the earlier this is, the more of the program's destructors come first.
        exiting.arrange()

    # Memory

    def note_allocation(self, allocation: Allocation) -> None:
        stack = host_stack()
        with LOCK:
            self.regions.add(allocation, stack)
        if self._leaks:
            self._leaks.note_allocation(allocation, stack)

    def note_rows(self, address: int, width: int, pitch: int) -> None:
        with LOCK:
            if region := self.regions.at(address):
                region.rows = width, pitch

    def note_unseen_reuse(self, address: int) -> None:
        with LOCK:
            if region := self.regions.at(address):
                region.has_unseen_reuse = True

    def note_free(self, allocation: Allocation) -> None:
        with LOCK:
            self._watches.end_if(lambda watch: watch.region.allocation is allocation)
            if allocation.kind in _OUTSIDE_DEVICES:
                self.regions.remove(allocation)
        self.excuse_leak(allocation)

    def excuse_leak(self, allocation: Allocation) -> None:
        if self._leaks:
            self._leaks.forget(allocation)

    def report_leaks(self, context: Context | None = None) -> None:
        if self._leaks and os.getpid() == self._process:
            _report(self._leaks.take(context))

    # The host's waits

    def clock_of(self, subject: Fence | Context) -> Clock:
        with LOCK:
            if isinstance(subject, Fence):
                return self.order.fences.get(subject, START)
            return self.order.contexts[subject]

    def before_query(self, clock: Clock) -> None:
        with LOCK:
            self.turns.want(clock)

    def before_wait(self, clock: Clock) -> None:
        calls.note_wait()
        with LOCK:
            findings = self._watches.at_wait(clock)
            self.turns.want(clock)
        _report(findings)

    def after_wait(self, clock: Clock) -> None:
        """The program now knows that the work before the clock has finished."""
        with LOCK:
            self.order.host = joined(self.order.host, clock)
            findings = self._watches.after_wait(clock)
            if not self.turns.unfinished:
                self._races.forget_within(self.order.host)
        _report(findings)

    @contextmanager
    def waiting_for(self, *subjects: Fence | Context) -> Iterator[None]:
        clock = joined(*map(self.clock_of, subjects))
        self.before_wait(clock)
        yield
        self.after_wait(clock)

    def query(self, fence: Fence) -> bool:
        clock = self.clock_of(fence)
        self.before_query(clock)
        is_done = fence.is_done
        if is_done:
            self.after_wait(clock)
        return is_done

    def release_all(self) -> None:
        """Pumice is about to wait for reasons of its own, or the program is exiting."""
        with LOCK:
            everything = joined(*self.order.contexts.values())
        self.before_wait(everything)

    def at_exit(self) -> None:
        with LOCK:
            findings = self._races.verdicts()
        _report(findings)
        self.report_leaks()

    # Work. The caller of these first two holds the lock.

    def is_seen_by_host(self, outline: Outline) -> bool:
        if outline.is_host_call or any(_is_seen_by_host(self.regions.at(word)) for word in outline.pointers):
            return True
        return any(self._parts_on_host(ranges) for ranges in outline.usage.values())

    def watch(self, turn: Turn, outline: Outline) -> None:
        """The host is free to use the memory for as long as it may be holding the work back."""
        if turn.may_wait or any(other.may_wait for other in self.turns.unfinished):
            return
        (operation,) = turn.operations
        if outline.launch:
            self._watch_outputs(operation, outline)
        else:
            self._watch_operands(turn, operation, outline)

    def _watch_outputs(self, operation: Operation, outline: Outline) -> None:
        for pointer in outline.outputs:
            region = self.regions.at(pointer)
            if region and region.allocation.array is not None and region.allocation.kind in (Kind.PINNED, Kind.MANAGED):
                self._watches.add(OutputWatch(operation, region, pointer))

    def _watch_operands(self, turn: Turn, operation: Operation, outline: Outline) -> None:
        parts = [(mode, *part) for mode, ranges in outline.usage.items() for part in self._parts_on_host(ranges)]
        self._watches.note_use(operation, {Mode.READ: outline.usage[Mode.READ]})
        if all(mode is Mode.READ for mode, _, _ in parts):
            turn.is_polled = lambda: False
        for mode, region, ranges in parts:
            if region.allocation.kind is not Kind.PINNED or sum(other is region for _, other, _ in parts) > 1:
                continue
            if mode is Mode.READ:
                self._watches.add(SourceWatch(operation, region, ranges))
            elif len(ranges) == 1:
                watch = DestinationWatch(operation, region, ranges)
                self._watches.add(watch)
                if len(parts) == 1:
                    turn.is_polled = watch.may_be_polled

    def _parts_on_host(self, ranges: Ranges) -> list[tuple[Region, Ranges]]:
        return [(region, part) for region, part in self.regions.split(ranges) if _is_seen_by_host(region)]

    def begin(self, operation: Operation, outline: Outline) -> None:
        with LOCK:
            findings = self._watches.at_start(operation)
            self._watches.note_use(operation, outline.usage)
            if outline.pointers:
                regions = {self.regions.at(word) for word in outline.pointers}
                self._watches.end_if(lambda watch: watch.region in regions)
            self._races.begin(operation)
            self._running[operation] = self.order.issued
            if outline.is_host_call:
                self._watches.end_if(lambda watch: True)
                self._races.note_signal(operation, self.order.issued)
        _report(findings)

    def end(self, operation: Operation, outline: Outline, usage: Usage) -> None:
        with LOCK:
            issued_at_start = self._running.pop(operation)
            findings = self._watches.at_end(operation, usage)
            self._races.record(operation, usage)
            if self._may_have_signalled(outline, usage):
                self._races.note_signal(operation, issued_at_start)
            if outline.may_wait:
                self._note_polls(operation, outline, usage)
            if not self._running:
                findings += self._races.verdicts()
        _report(findings)

    def _may_have_signalled(self, outline: Outline, usage: Usage) -> bool:
        if outline.reaches_attached_ranges:
            return self.is_seen_by_host(outline)
        return any(
            (outline.launch and not region.allocation.is_managed) or (part[:, 1] - part[:, 0]).max() <= _FLAG_BYTES
            for mode in CHANGING
            if mode in usage
            for region, part in self._parts_on_host(usage[mode])
        )

    def _note_polls(self, operation: Operation, outline: Outline, usage: Usage) -> None:
        """`Races` has seen the polls for what other work writes. These are the ones that it cannot see."""
        polled = [usage[mode] for mode in POLLING if mode in usage and len(usage[mode])]
        if outline.reaches_attached_ranges or (outline.is_host_call and polled):
            self._races.note_polled_anything(operation)
        elif outline.is_host_call or any(map(self._parts_on_host, polled)):
            self._races.note_polled(operation, {**self.order.host, HOST: self.order.issued + 1})

    def check_copy(self, operation: Operation, usage: Usage) -> None:
        with LOCK:
            if any(not _is_seen_by_host(region) for region, _ in self.regions.split(usage[Mode.WRITE])):
                return
            sources = list(self.regions.split(usage[Mode.READ]))
        _report(unwritten_copy(operation, region, part) for region, part in sources)
