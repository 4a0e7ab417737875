"""The CPU device's memory when it checks kernels: the upper half of the range is the shadow of the lower."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections import deque

import numpy as np

from pumice.errors import OutOfMemoryError
from pumice.findings.finding import Party
from pumice.findings.host_stacks import host_stack
from pumice.ir.abi import USABLE, WRITTEN
from pumice.runtime.cpu.memory import Arena

_GAP = 4096  # around each allocation, so that a near miss hits no other
# Freed memory stays out of use for a while, so that a late access shows. These are the quarantine's limits.
_QUARANTINE_BYTES = 256 << 20
_QUARANTINE_COUNT = 4096


class CheckedArena(Arena):
    def __init__(self) -> None:
        super().__init__(copies=2)
        self.used = 2 * self.capacity
        self.sizes: dict[int, int] = {}  # of the allocations, live or in quarantine, without their gaps
        self.starts: list[int] = []  # of the same, in order
        self.histories: dict[int, list[Party]] = {}  # where the host allocated each, and where it freed it
        self.reach = 0  # the bytes up to the end of the furthest that there has ever been
        self.quarantine: deque[int] = deque()
        self.quarantined_bytes = 0
        self.has_unseen_writes = False

    def allocate(self, size: int, alignment: int) -> int:
        try:
            address = self.take(size + 2 * _GAP, alignment, lead=_GAP) + _GAP
        except OutOfMemoryError:
            while self.quarantine:
                self.release_oldest()
            address = self.take(size + 2 * _GAP, alignment, lead=_GAP) + _GAP
        self.sizes[address] = size
        self.histories[address] = [Party("allocated", "", host_stack())]
        insort(self.starts, address)
        self.reach = max(self.reach, address + size + _GAP - self.start)
        self.shadow(address, size)[:] = USABLE | WRITTEN if self.has_unseen_writes else USABLE
        return address

    def note_free(self, address: int) -> None:
        """The memory is released later, once no work can still be using it."""
        self.histories.get(address, []).append(Party("freed", "", host_stack()))

    def release(self, address: int) -> None:
        self.shadow(address, self.sizes[address])[:] = 0
        self.quarantined_bytes += self.sizes[address]
        self.quarantine.append(address)
        while self.quarantine and (
            self.quarantined_bytes > _QUARANTINE_BYTES or len(self.quarantine) > _QUARANTINE_COUNT
        ):
            self.release_oldest()

    def release_oldest(self) -> None:
        address = self.quarantine.popleft()
        del self.starts[bisect_right(self.starts, address) - 1]
        del self.histories[address]
        size = self.sizes.pop(address)
        self.quarantined_bytes -= size
        self.discard(address + self.capacity, size)
        super().release(address - _GAP)

    def size_of(self, address: int) -> int:
        return self.sizes[address]

    def expect_unseen_writes(self) -> None:
        self.has_unseen_writes = True
        for address in self.sizes.keys() - set(self.quarantine):
            self.note_written(address, self.sizes[address])

    def note_written(self, address: int, size: int) -> None:
        self.shadow(address, size)[:] |= WRITTEN

    def note_copied(self, to: int, source: int, size: int) -> None:
        """What was written stays so, since the host or a peer may write there unseen."""
        self.shadow(to, size)[:] |= self.shadow(source, size) & WRITTEN

    def shadow(self, address: int, size: int) -> np.ndarray[tuple[int], np.dtype[np.uint8]]:
        return np.frombuffer(self.at(address + self.capacity, size), np.uint8)

    def start_near(self, address: int) -> int | None:
        """Returns the start of the allocation that holds an address, or whose gaps do. It needs no lock."""
        place = bisect_right(self.starts, address + _GAP)
        for start in self.starts[max(place - 1, 0) : place]:
            if start - _GAP <= address < start + self.sizes.get(start, 0) + _GAP:
                return start
        return None

    def is_freed(self, address: int) -> bool:
        return self.start_near(address) in self.quarantine.copy()

    def parties(self, address: int) -> list[Party]:
        return self.histories.get(self.start_near(address) or 0, [])

    def describe(self, address: int) -> str:
        start = self.start_near(address)
        if start is None:
            return ""
        return f" (byte {address - start:,} of an allocation of {self.sizes.get(start, 0):,} that starts at {start:#x})"
