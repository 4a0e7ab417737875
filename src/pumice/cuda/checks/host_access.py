"""Finds the host touching pinned or managed memory that belongs to work for which it has not yet waited.

A change to the source shows in its checksum. A touch of the destination is trapped, on pages that hold nothing else.
"""

from __future__ import annotations

import mmap
import threading
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pumice.cuda.checks import calls
from pumice.cuda.checks.accesses import CHANGING, Mode, Usage
from pumice.cuda.checks.order import HOST, Clock, Operation
from pumice.cuda.checks.page_traps import Trap, remove_idle_handler
from pumice.cuda.checks.ranges import Ranges, first_common
from pumice.cuda.checks.regions import Region
from pumice.findings.finding import Finding, Frame, Kind, Party
from pumice.findings.host_stacks import host_stack
from pumice.ir.types import align_up
from pumice.runtime.address_space import host_bytes

_MOST_WATCHES = 64
_WORD_BYTES = 8


class Watch:
    """A watch lasts from the operation's issue until the host has waited for it, or other work uses the memory."""

    def __init__(self, operation: Operation, region: Region, ranges: Ranges) -> None:
        self.operation = operation
        self.region = region
        self.ranges = ranges

    def at_wait(self) -> Finding | None:
        """The calling thread is about to wait for the operation."""
        return None

    def at_start(self) -> Finding | None:
        return None

    def after_wait(self) -> Finding | None:
        return None

    def end(self) -> None:
        pass


class SourceWatch(Watch):
    def __init__(self, operation: Operation, region: Region, ranges: Ranges) -> None:
        super().__init__(operation, region, ranges)
        self._checksum = self._sum()

    def _sum(self) -> int:
        checksum = 0
        for start, end in self.ranges.tolist():
            checksum = zlib.crc32(host_bytes(start, end - start).data, checksum)
        return checksum

    def at_start(self) -> Finding | None:
        if self._sum() == self._checksum:
            return None
        message = f"the host changes pinned memory that {self.operation.name} reads, before it has waited for that"
        return Finding(Kind.STREAM_RACE, message, None, (self.operation.party(), self.region.party()))

    def after_wait(self) -> Finding | None:
        may_have_known_earlier = HOST in self.operation.followers or self.region.has_unseen_reuse
        return None if may_have_known_earlier else self.at_start()


class _Touch(NamedTuple):
    address: int
    stack: Iterable[Frame]
    word_before: bytes

    def has_changed_memory(self) -> bool:
        return _word_at(self.address) != self.word_before


def _word_at(address: int) -> bytes:
    return host_bytes(address - address % _WORD_BYTES, _WORD_BYTES).tobytes()


class DestinationWatch(Watch):
    """The ranges are one run of bytes. A host that comes back to an address is polling it, which is no fault."""

    def __init__(self, operation: Operation, region: Region, ranges: Ranges) -> None:
        super().__init__(operation, region, ranges)
        start, end = ranges[0].tolist()
        if end == region.allocation.end:  # the checker's allocations have gaps between them
            end = align_up(end, mmap.PAGESIZE)
        pages = range(align_up(start, mmap.PAGESIZE), end - end % mmap.PAGESIZE)
        self._sees_all = pages == range(start, end)
        self._first_touches: dict[int, _Touch] = {}  # by their threads
        self._addresses: set[int] = set()
        self._has_returned = False
        self._trap = Trap(pages, self._note_touch) if pages else None

    def _note_touch(self, address: int) -> None:
        if calls.is_in_call():
            return
        thread = threading.get_ident()
        if thread not in self._first_touches:
            self._first_touches[thread] = _Touch(address, host_stack(), _word_at(address))
        self._has_returned |= address in self._addresses
        self._addresses.add(address)

    def may_be_polled(self) -> bool:
        if self._trap is None or not self._trap.is_set or self._has_returned:
            return True
        self._trap.set_again()
        return not self._sees_all

    def at_wait(self) -> Finding | None:
        touch = self.early_touch()
        return self.finding(touch) if touch else None

    def early_touch(self) -> _Touch | None:
        """Another thread than the one that is about to wait may have only begun to poll."""
        return None if self._has_returned else self._first_touches.get(threading.get_ident())

    def finding(self, touch: _Touch) -> Finding:
        place = self.region.describe(touch.address)
        message = f"the host uses memory that {self.operation.name} writes, before it has waited for that ({place})"
        parties = Party("the host's access", "", touch.stack), self.operation.party(), self.region.party()
        return Finding(Kind.STREAM_RACE, message, None, parties)

    def at_start(self) -> Finding | None:
        self.end()
        return None

    def end(self) -> None:
        self._first_touches = {}
        if self._trap:
            self._trap.lift()


class OutputWatch(DestinationWatch):
    """Watches the page at a pointer through which a kernel may write. `Watches` judges a touch once the kernel ends."""

    def __init__(self, operation: Operation, region: Region, pointer: int) -> None:
        end = min(pointer + mmap.PAGESIZE, region.allocation.end)
        super().__init__(operation, region, np.array([[pointer, end]]))

    def at_wait(self) -> Finding | None:
        return None


class _Suspect(NamedTuple):
    """A touch that is a fault if its kernel turns out to use the same address in one of the modes."""

    watch: OutputWatch
    touch: _Touch
    modes: tuple[Mode, ...]


class Watches:
    """Each method that returns findings ends the watches that have made them."""

    def __init__(self) -> None:
        self._watches: deque[Watch] = deque()
        self._suspects: dict[Operation, _Suspect] = {}

    def add(self, watch: Watch) -> None:
        self._watches.append(watch)
        if len(self._watches) > _MOST_WATCHES:
            self._watches.popleft().end()

    def end_if(self, is_over: Callable[[Watch], object]) -> None:
        for watch in [watch for watch in self._watches if is_over(watch)]:
            self._watches.remove(watch)
            watch.end()

    def note_use(self, operation: Operation, usage: Usage) -> None:
        """From now on, a change or a touch may be the operation's."""
        for mode, ranges in usage.items():
            self._end_overlapping(operation, ranges, Watch if mode in CHANGING else DestinationWatch)

    def _end_overlapping(self, user: Operation, ranges: Ranges, kind: type[Watch]) -> None:
        def is_over(watch: Watch) -> bool:
            is_concerned = isinstance(watch, kind) and watch.operation is not user
            return is_concerned and first_common(watch.ranges, ranges) is not None

        self.end_if(is_over)

    def at_wait(self, clock: Clock) -> list[Finding]:
        watches = self._within(clock)
        for watch in watches:
            if isinstance(watch, OutputWatch) and (touch := watch.early_touch()):
                # A change by the host may be atomic, and then it does not race with the kernel's atomic operations.
                modes = (Mode.WRITE,) if touch.has_changed_memory() else CHANGING
                self._suspects[watch.operation] = _Suspect(watch, touch, modes)
        return self._findings({watch: watch.at_wait() for watch in watches})

    def at_start(self, operation: Operation) -> list[Finding]:
        return self._findings({watch: watch.at_start() for watch in self._watches if watch.operation is operation})

    def at_end(self, operation: Operation, usage: Usage) -> list[Finding]:
        self.note_use(operation, usage)
        if operation not in self._suspects:
            return []
        watch, touch, modes = self._suspects.pop(operation)
        byte = np.array([[touch.address, touch.address + 1]])
        is_written = any(first_common(byte, usage[mode]) for mode in modes if mode in usage)
        return [watch.finding(touch)] if is_written else []

    def after_wait(self, clock: Clock) -> list[Finding]:
        findings = self._findings({watch: watch.after_wait() for watch in self._within(clock)})
        self.end_if(lambda watch: watch.operation.is_within(clock))
        remove_idle_handler()
        return findings

    def _within(self, clock: Clock) -> list[Watch]:
        return [watch for watch in self._watches if watch.operation.is_within(clock)]

    def _findings(self, outcomes: dict[Watch, Finding | None]) -> list[Finding]:
        self.end_if(outcomes.get)
        return [finding for finding in outcomes.values() if finding]
