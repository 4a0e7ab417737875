"""The memory that kernels may use beyond the device's own. `passes.memory.attached_ranges` reads the tables."""

from __future__ import annotations

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from pumice.ir.abi import LaunchValue
from pumice.runtime.backend import Access

_START = attrgetter("start")
_END = attrgetter("end")


class _Range(NamedTuple):
    start: int
    end: int
    access: Access


class Tables:
    """The ranges as they stood at one time. A launch keeps this object for as long as it runs."""

    def __init__(self, ranges: list[_Range]) -> None:
        readable = _merged(ranges)
        writable = _merged(each for each in ranges if each.access is Access.READ_WRITE)
        # The checker's own reads of the tables are tested like any other access, so the tables are a range too.
        self.entries = np.zeros((1 + len(readable) + 1 + len(writable) + 1, 2), np.uint64)
        address = self.entries.ctypes.data
        end = (0, 0)
        self.entries[:] = [(address, self.entries.nbytes), *readable, end, *writable, end]
        self.launch_values = {
            LaunchValue.READABLE_RANGES: address,
            LaunchValue.WRITABLE_RANGES: self.entries[len(readable) + 2 :].ctypes.data,
        }


def _merged(ranges: Iterable[_Range]) -> list[tuple[int, int]]:
    """Returns starts and sizes. Ranges that touch become one, since an access may span both."""
    bounds: list[list[int]] = []
    for start, end, _ in sorted(ranges):
        if bounds and start <= bounds[-1][1]:
            bounds[-1][1] = max(bounds[-1][1], end)
        else:
            bounds.append([start, end])
    return [(start, end - start) for start, end in bounds]


class AttachedRanges:
    """`on_switch` is called when the first range comes, and when the last goes. It must take no lock."""

    def __init__(self, on_switch: Callable[[], None]) -> None:
        self._on_switch = on_switch
        self._lock = threading.RLock()
        self._ranges: list[_Range] = []  # in order, and without overlaps
        # A peer's memory is kept apart, because the pinned memory in it is attached with or without the peer.
        self._peers: set[_Range] = set()
        self._tables: Tables | None = None
        self.exist = False

    def set_access(self, start: int, size: int, access: Access) -> None:
        """The new range replaces whatever parts of others it overlaps."""
        end = start + size
        with self._lock:
            first = bisect_left(self._ranges, start + 1, key=_END)
            last = bisect_left(self._ranges, end, key=_START)
            pieces = [] if access is Access.NONE else [_Range(start, end, access)]
            for old in self._ranges[first:last]:
                if old.start < start:
                    pieces.append(old._replace(end=start))
                if old.end > end:
                    pieces.append(old._replace(start=end))
            self._ranges[first:last] = sorted(pieces)
            self._note_change()

    def set_peer(self, start: int, size: int, is_granted: bool) -> None:
        memory = _Range(start, start + size, Access.READ_WRITE)
        with self._lock:
            if is_granted:
                self._peers.add(memory)
            else:
                self._peers.discard(memory)
            self._note_change()

    def _note_change(self) -> None:
        self._tables = None
        if self.exist != bool(self._ranges or self._peers):
            self.exist = not self.exist
            self._on_switch()

    def tables(self) -> Tables:
        with self._lock:
            if self._tables is None:
                self._tables = Tables([*self._ranges, *self._peers])
            return self._tables
