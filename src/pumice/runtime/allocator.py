"""Hands out pieces of ranges of addresses."""

from __future__ import annotations

from bisect import bisect_left
from collections import OrderedDict

from pumice.ir.types import align_up

# These are the alignments that NVIDIA's GPUs give, and that some programs rely on. CUDA promises only 256 bytes.
ALIGNMENT = 512
PAGE_ALIGNMENT = 4 << 10
HUGE_ALIGNMENT = 2 << 20
LARGE_BYTES = 1 << 20


def alignment_of(size: int) -> int:
    """Return the alignment of an allocation. One of `LARGE_BYTES` or more makes do with a page's if room is short."""
    if size >= LARGE_BYTES:
        return HUGE_ALIGNMENT
    return PAGE_ALIGNMENT if size >= PAGE_ALIGNMENT else ALIGNMENT


class Allocator:
    """A best-fit allocator whose speed does not depend on the number of holes. The caller supplies any locking.

    The only search is among the distinct sizes of the holes. `_add_hole` and `_remove_hole` make all their calls before
    they change anything, so a KeyboardInterrupt, which follows a call, leaves the tables consistent.
    """

    def __init__(self) -> None:
        self.sizes: dict[int, int] = {}  # of the allocations, by their addresses
        self._hole_ends: dict[int, int] = {}  # by the holes' starts
        self._hole_starts: dict[int, int] = {}  # by the holes' ends
        self._holes_of_size: dict[int, OrderedDict[int, None]] = {}  # the holes' starts, oldest first
        self._hole_sizes: list[int] = []  # sorted

    def add_range(self, start: int, size: int) -> None:
        """Make more addresses available. An allocation may span two ranges if they touch."""
        end = start + size
        if end in self._hole_ends:
            end = self._remove_hole(end)
        if start in self._hole_starts:
            start = self._hole_starts[start]
            self._remove_hole(start)
        self._add_hole(start, end)

    def remove_range_if_unused(self, start: int, size: int) -> bool:
        is_unused = self._hole_ends.get(start) == start + size
        if is_unused:
            self._remove_hole(start)
        return is_unused

    def allocate(self, size: int, alignment: int = ALIGNMENT, lead: int = 0) -> int | None:
        """Return a start that is aligned once `lead` is added to it. What is aligned to a page gets whole pages."""
        size = align_up(size, min(alignment, PAGE_ALIGNMENT))
        # The best fit may be aligned by luck, as when a like allocation has left it. The second choice must fit.
        for wanted in (size, size + alignment - ALIGNMENT):
            index = bisect_left(self._hole_sizes, wanted)
            if index == len(self._hole_sizes):
                break
            hole = next(reversed(self._holes_of_size[self._hole_sizes[index]]))  # the newest may still be in the cache
            start = align_up(hole + lead, alignment) - lead
            if start + size <= self._hole_ends[hole]:
                self._take(hole, start, size)
                return start
        return self.allocate(size, PAGE_ALIGNMENT, lead) if alignment > PAGE_ALIGNMENT else None

    def _take(self, hole: int, start: int, size: int) -> None:
        end = self._remove_hole(hole)
        if hole < start:
            self._add_hole(hole, start)
        if start + size < end:
            self._add_hole(start + size, end)
        self.sizes[start] = size

    def free(self, start: int) -> int:
        """Return the size that was freed."""
        size = self.sizes.pop(start)
        self.add_range(start, size)
        return size

    def _add_hole(self, start: int, end: int) -> None:
        size = end - start
        if size not in self._holes_of_size:
            index = bisect_left(self._hole_sizes, size)
            self._holes_of_size[size] = OrderedDict()
            self._hole_sizes[index:index] = [size]
        self._holes_of_size[size][start] = None
        self._hole_ends[start] = end
        self._hole_starts[end] = start

    def _remove_hole(self, start: int) -> int:
        """Return the end of the hole."""
        end = self._hole_ends[start]
        size = end - start
        index = bisect_left(self._hole_sizes, size)
        del self._hole_ends[start]
        del self._hole_starts[end]
        del self._holes_of_size[size][start]
        if not self._holes_of_size[size]:
            del self._holes_of_size[size]
            del self._hole_sizes[index]
        return end
