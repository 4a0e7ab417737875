"""Gives each array of a client's pool an allocation of its own, so that the checker knows where the array ends.

A pool packs arrays side by side, where no overrun can show. It also hands a freed array's memory straight to the next
array of the same stream, though other streams may still be using it. That is kept: the two allocations share their
history of accesses.
"""

from __future__ import annotations

import threading
from collections import defaultdict, deque
from collections.abc import Hashable

from pumice.cuda.allocations import ALLOCATIONS, Allocation
from pumice.cuda.checks.checker import checker
from pumice.cuda.checks.lock import LOCK
from pumice.cuda.checks.regions import Region

_MOST_FREE_BLOCKS = 64  # of one stream and size


def take_place(allocation: Allocation, address: int) -> None:
    """Takes an allocation to be the block that a pool has chosen, at this address in its own memory."""
    with LOCK:
        block = checker().regions.at(address)
        if block:
            _region_of(allocation).reuse(block, address)


def _region_of(allocation: Allocation) -> Region:
    region = checker().regions.at(allocation.address)
    assert region
    return region


class FreeBlocks:
    """Stands in for a pool that has been turned off. A block is reused, the latest first, by a request with its key."""

    def __init__(self) -> None:
        self._blocks: defaultdict[Hashable, deque[Region]] = defaultdict(lambda: deque(maxlen=_MOST_FREE_BLOCKS))

    def put(self, allocation: Allocation, key: Hashable) -> None:
        with LOCK:
            self._blocks[key].append(_region_of(allocation))

    def reuse_for(self, allocation: Allocation, key: Hashable) -> None:
        with LOCK:
            if key not in self._blocks:
                return
            block = self._blocks[key].pop()
            if not self._blocks[key]:
                del self._blocks[key]
            _region_of(allocation).reuse(block, block.allocation.address)


class Arrays:
    """Frees each allocation once neither its array nor a graph has it.

    A pool keeps the memory of freed arrays, and graphs that were captured with them rely on that. No free need wait,
    since the back end keeps freed memory for the work that is unfinished.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._in_use: set[Allocation] = set()
        self._kept: set[Allocation] = set()

    def add(self, allocation: Allocation) -> None:
        self._in_use.add(allocation)

    def keep(self, allocation: Allocation) -> None:
        self._kept.add(allocation)

    def free(self, allocation: Allocation) -> None:
        self._drop(allocation, self._in_use)

    def stop_keeping(self, allocations: list[Allocation]) -> None:
        for allocation in allocations:
            self._drop(allocation, self._kept)

    def _drop(self, allocation: Allocation, holders: set[Allocation]) -> None:
        with self._lock:
            holders.remove(allocation)
            is_unused = allocation not in self._in_use and allocation not in self._kept
        # The end of its context may have freed it.
        if is_unused and ALLOCATIONS.by_start.get(allocation.address) is allocation:
            ALLOCATIONS.remove(allocation)
