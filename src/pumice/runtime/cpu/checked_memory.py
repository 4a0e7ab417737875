"""The CPU device's memory when it checks kernels: the upper half of the range is the shadow of the lower."""

from __future__ import annotations

from collections import deque

import numpy as np

from pumice.errors import OutOfMemoryError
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
        self.shadow(address, size)[:] = USABLE | WRITTEN if self.has_unseen_writes else USABLE
        return address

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

    def describe(self, address: int) -> str:
        for start, size in [*self.sizes.items()]:
            if start - _GAP <= address < start + size + _GAP:
                state = "that has been freed" if start in self.quarantine else "that starts at " + hex(start)
                return f" (byte {address - start:,} of an allocation of {size:,} {state})"
        return ""
