"""Hands out pieces of a range of addresses."""

from __future__ import annotations

from bisect import bisect

from pumice.ir.types import align_up

ALIGNMENT = 256


class Allocator:
    """First fit. The caller supplies any locking."""

    def __init__(self, start: int, size: int) -> None:
        self.gaps = [(start, start + size)]
        self.sizes: dict[int, int] = {}

    def allocate(self, size: int) -> int | None:
        size = align_up(size, ALIGNMENT)
        for index, (start, end) in enumerate(self.gaps):
            if end - start >= size:
                self.gaps[index : index + 1] = [(start + size, end)] * (end - start > size)
                self.sizes[start] = size
                return start
        return None

    def free(self, start: int) -> int:
        """Returns the size that was freed."""
        size = self.sizes.pop(start)
        end = start + size
        index = bisect(self.gaps, (start, end))
        if index < len(self.gaps) and self.gaps[index][0] == end:
            end = self.gaps.pop(index)[1]
        if index and self.gaps[index - 1][1] == start:
            index -= 1
            start = self.gaps.pop(index)[0]
        self.gaps.insert(index, (start, end))
        return size
