"""The CPU device's memory when it checks kernels: the upper half of the range is the shadow of the lower."""

from __future__ import annotations

from collections import deque

import numpy as np

from pumice.passes.checks.shadows import USABLE, WRITTEN
from pumice.runtime.cpu.memory import Arena

_GAP = 4096  # around each allocation, so that a near miss hits no other
_HELD_BYTES, _HELD_COUNT = 256 << 20, 4096  # how much freed memory stays out of use, so that a late access shows


class CheckedArena(Arena):
    def __init__(self) -> None:
        super().__init__(copies=2)
        self.used = 2 * self.capacity
        self.sizes: dict[int, int] = {}
        self.held: deque[int] = deque()
        self.held_bytes = 0

    def allocate(self, size: int, is_written: bool = False) -> int:
        address = super().allocate(size + 2 * _GAP) + _GAP
        self.sizes[address] = size
        self.shadow(address, size)[:] = USABLE | WRITTEN * is_written
        return address

    def release(self, address: int) -> None:
        self.shadow(address, self.sizes[address])[:] = 0
        self.held.append(address)
        self.held_bytes += self.sizes[address]
        while self.held_bytes > _HELD_BYTES or len(self.held) > _HELD_COUNT:
            oldest = self.held.popleft()
            self.held_bytes -= (size := self.sizes.pop(oldest))
            self.discard(oldest + self.capacity, size)
            super().release(oldest - _GAP)

    def note_written(self, address: int, size: int) -> None:
        self.shadow(address, size)[:] |= WRITTEN

    def shadow(self, address: int, size: int) -> np.ndarray[tuple[int], np.dtype[np.uint8]]:
        return np.frombuffer(self.at(address + self.capacity, size), np.uint8)

    def describe(self, address: int) -> str:
        """Where an address is, if that is near an allocation."""
        for start, size in [*self.sizes.items()]:
            if start - _GAP <= address < start + size + _GAP:
                state = "that has been freed" if start in self.held else "that starts at " + hex(start)
                return f" (byte {address - start:,} of an allocation of {size:,} {state})"
        return ""
