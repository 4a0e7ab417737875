"""The checker's record of each allocation. It outlasts the allocation, whose work may still be queued."""

from __future__ import annotations

from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pumice.cuda.allocations import Allocation
from pumice.cuda.checks.ranges import Ranges, between
from pumice.findings.finding import Frame, Party

if TYPE_CHECKING:
    from pumice.cuda.checks.order import Operation
    from pumice.cuda.checks.races import Access

# The recent accesses to some memory, by their lanes, and then by their operations in order.
History = dict[int, dict["Operation", list["Access"]]]


@dataclass(eq=False)
class Region:
    """The arrays to which a pool would give the same memory share one history. Its offsets count from `base`."""

    allocation: Allocation
    stack: Iterable[Frame]
    base: int
    history: History = field(default_factory=dict)
    # The bytes of a row and its pitch, for memory from cudaMallocPitch.
    rows: tuple[int, int] | None = None
    # Whether a client reuses the memory in an order that it does not show.
    has_unseen_reuse: bool = False

    def reuse(self, earlier: Region, address: int) -> None:
        """Takes this region to be the memory that starts at an address in another."""
        self.history = earlier.history
        self.base = self.allocation.address - (address - earlier.base)

    def describe(self, address: int) -> str:
        return f"byte {address - self.allocation.address:,} of an allocation of {self.allocation.size:,}"

    def party(self) -> Party:
        return Party("allocated", "", self.stack)


class Regions:
    def __init__(self) -> None:
        self._starts: list[int] = []  # sorted
        self._regions: list[Region] = []

    def add(self, allocation: Allocation, stack: Iterable[Frame]) -> None:
        """The new region displaces those that were freed from its addresses."""
        places = slice(self._first_after(allocation.address), bisect_left(self._starts, allocation.end))
        self._starts[places] = [allocation.address]
        self._regions[places] = [Region(allocation, stack, allocation.address)]

    def remove(self, allocation: Allocation) -> None:
        place = self._first_after(allocation.address)
        if place < len(self._regions) and self._regions[place].allocation is allocation:
            del self._starts[place]
            del self._regions[place]

    def _first_after(self, address: int) -> int:
        """Returns the place of the first region that ends after the address."""
        place = bisect(self._starts, address)
        return place - 1 if place and self._regions[place - 1].allocation.end > address else place

    def at(self, address: int) -> Region | None:
        place = self._first_after(address)
        return self._regions[place] if place < len(self._starts) and self._starts[place] <= address else None

    def split(self, ranges: Ranges) -> Iterator[tuple[Region, Ranges]]:
        """Yields each region with its part of the ranges. What is in no region is left out."""
        while len(ranges):
            place = self._first_after(int(ranges[0, 0]))
            if place == len(self._regions):
                return
            region = self._regions[place]
            part = between(ranges, region.allocation.address, region.allocation.end)
            if len(part):
                yield region, part
            end = int(ranges[-1, 1])
            if end <= region.allocation.end:
                return
            ranges = between(ranges, region.allocation.end, end)
