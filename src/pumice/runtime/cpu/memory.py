"""The CPU device's memory: one reserved range, so that one comparison checks an address."""

from __future__ import annotations

import mmap
import os

from pumice.errors import OutOfMemoryError
from pumice.ir.abi import MARGIN, SPARE_SHADOW_BYTES
from pumice.ir.types import align_up
from pumice.runtime.address_space import LIMIT_ADVICE, address_of, affordable, reserve
from pumice.runtime.allocator import ALIGNMENT, LARGE_BYTES, Allocator
from pumice.runtime.shared_pages import Exports

# This much after each large, packed array keeps the same index of such arrays out of the same cache set.
_STAGGER_BYTES = 3 * ALIGNMENT


class Arena:
    """`copies` is the number of ranges of the size `capacity` that lie end to end. Only the first is handed out."""

    def __init__(self, copies: int = 1) -> None:
        wanted = os.sysconf("SC_PHYS_PAGES") * 3 // 4 * mmap.PAGESIZE  # the rest of the machine's memory is the host's
        allowed = affordable(wanted)
        self.is_limited = allowed < wanted
        self.capacity = allowed // copies // mmap.PAGESIZE * mmap.PAGESIZE
        self.pages = reserve(copies * self.capacity + 2 * MARGIN)
        self.view = memoryview(self.pages)
        self.base = address_of(self.pages)
        self.start = self.base + MARGIN
        self.used = 0  # the bytes that kernels may access: up to the furthest that was ever allocated
        self.allocator = Allocator()
        self.allocator.add_range(self.start, self.capacity - align_up(SPARE_SHADOW_BYTES, mmap.PAGESIZE))
        self.exports = Exports(self.base)
        if hasattr(mmap, "MADV_HUGEPAGE"):
            self.pages.madvise(mmap.MADV_HUGEPAGE)

    def allocate(self, size: int, alignment: int) -> int:
        is_staggered = size >= LARGE_BYTES and alignment == ALIGNMENT
        return self.take(size + _STAGGER_BYTES if is_staggered else size, alignment)

    def take(self, size: int, alignment: int, lead: int = 0) -> int:
        address = self.allocator.allocate(size, alignment, lead)
        if address is None:
            reason = f", because {LIMIT_ADVICE}" if self.is_limited else ""
            raise OutOfMemoryError(
                f"out of memory: {size:,} more bytes do not fit in the CPU device's {self.capacity:,}{reason}: "
                "drop the arrays that are done with, or work in smaller pieces"
            )
        self.used = max(self.used, address + self.allocator.sizes[address] - self.start)
        return address

    def release(self, address: int) -> None:
        self.discard(address, self.allocator.free(address))

    def size_of(self, address: int) -> int:
        return self.allocator.sizes[address]

    def discard(self, address: int, size: int) -> None:
        """Hand the whole pages of a large range back to the system."""
        if size >= LARGE_BYTES:
            first = align_up(address - self.base, mmap.PAGESIZE)
            end = (address - self.base + size) // mmap.PAGESIZE * mmap.PAGESIZE
            self.pages.madvise(mmap.MADV_DONTNEED, first, end - first)

    def note_written(self, address: int, size: int) -> None:
        """Only the checker's arena keeps track of what the host has written."""

    def note_copied(self, to: int, source: int, size: int) -> None:
        """Only the checker's arena lets a copy of unwritten bytes stay unwritten."""

    def expect_unseen_writes(self) -> None:
        """Only the checker's arena needs to know that a peer may write to any allocation from now on."""

    def at(self, address: int, size: int) -> memoryview:
        return self.view[address - self.base : address - self.base + size]
