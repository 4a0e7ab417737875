"""The CPU device's memory: one reserved range, so that one comparison checks an address."""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
from collections import deque

from pumice.errors import OutOfMemoryError
from pumice.ir.types import align_up
from pumice.passes.cpu.accesses.plan import MARGIN
from pumice.runtime.allocator import Allocator

# Without Linux's MAP_NORESERVE, two devices' ranges count as more than all memory, and `fork` fails.
_NO_RESERVE = 0x4000 if sys.platform == "linux" else 0
_STAGGER = 1280  # keeps the same index of large arrays out of the same cache set
_RETURNED = 1 << 20  # freeing this much hands the pages back to the system


def address_of(buffer: mmap.mmap | bytearray) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def reserve(size: int) -> mmap.mmap:
    """Zeroed memory whose pages cost nothing until they are touched."""
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE)


class Arena:
    def __init__(self, copies: int = 1) -> None:
        self.capacity = os.sysconf("SC_PHYS_PAGES") * 3 // 4 // copies * mmap.PAGESIZE
        self.pages = reserve(copies * self.capacity + 2 * MARGIN)
        self.view = memoryview(self.pages)
        self.base = address_of(self.pages)
        self.start = self.base + MARGIN
        self.used = 0  # up to the furthest byte ever allocated
        self.allocator = Allocator(self.start, self.capacity)
        self.freed: deque[int] = deque()
        if hasattr(mmap, "MADV_HUGEPAGE"):
            self.pages.madvise(mmap.MADV_HUGEPAGE)

    def allocate(self, size: int, is_written: bool = False) -> int:
        self.collect()
        address = self.allocator.allocate(size + _STAGGER * (size >= _RETURNED))
        if address is None:
            raise OutOfMemoryError(
                f"out of memory: {size:,} more bytes do not fit in the CPU device's {self.capacity:,}: drop the arrays "
                "that are done with, or work in smaller pieces"
            )
        self.used = max(self.used, address + self.allocator.sizes[address] - self.start)
        return address

    def collect(self) -> None:
        while self.freed:
            self.release(self.freed.popleft())

    def release(self, address: int) -> None:
        self.discard(address, self.allocator.free(address))

    def discard(self, address: int, size: int) -> None:
        if size >= _RETURNED:
            first = align_up(address - self.base, mmap.PAGESIZE)
            end = (address - self.base + size) // mmap.PAGESIZE * mmap.PAGESIZE
            self.pages.madvise(mmap.MADV_DONTNEED, first, end - first)

    def note_written(self, address: int, size: int) -> None:
        """For the checker."""

    def describe(self, address: int) -> str:
        return ""

    def at(self, address: int, size: int) -> memoryview:
        return self.view[address - self.base : address - self.base + size]
