"""Which memory each pointer belongs to."""

from __future__ import annotations

import threading
from bisect import bisect, insort
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pumice.cuda.session import SESSION, Context, Gpu
from pumice.cuda.status import CudaError, Status, require
from pumice.runtime.array import Array
from pumice.runtime.transfers import Place


class Kind(Enum):
    DEVICE = "allocated on the device"
    POOLED = "allocated on the device in a stream's order"
    PINNED = "allocated on the host"
    MANAGED = "allocated for both"
    REGISTERED = "the program's own memory"
    ALIAS = "registered memory as kernels address it, on a device where that differs"
    VARIABLE = "a module's variable"
    MANAGED_VARIABLE = "a module's variable that the host can reach"
    OPAQUE = "behind a CUDA array, or a texture or surface object"
    MAPPED = "mapped to reserved addresses by cuMemMap"
    IMPORTED = "another process's memory"


_IDS = count(1)


@dataclass(eq=False)
class Allocation:
    address: int
    size: int
    kind: Kind
    array: Array | None = None  # keeps the memory alive, if it is a back end's own
    flags: int = 0
    # The context that frees it by ending. Memory from a pool, and mapped memory, outlive every context.
    context: Context | None = field(default_factory=lambda: SESSION.current)
    gpu: Gpu = field(default_factory=lambda: SESSION.current.gpu)
    id: int = field(default_factory=lambda: next(_IDS))
    pool: Any = None  # the `api.pool_memory.Pool` that it came from
    # For registered memory and its alias, how far the kernels' addresses are from the host's. It is None if kernels
    # cannot reach the memory.
    shift: int | None = 0
    is_readable: bool = True  # false for a mapping to which no access has been granted
    syncs_copies: bool = False  # CU_POINTER_ATTRIBUTE_SYNC_MEMOPS
    advice: dict[Any, NDArray[np.int32]] = field(default_factory=dict)  # see `api.advice`
    # An adapter that stands in for a client's caching allocator sets this, and cudaFree then only calls it.
    free: Callable[[Allocation], None] | None = None

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def is_managed(self) -> bool:
        return self.pool.is_managed if self.pool else self.kind in (Kind.MANAGED, Kind.MANAGED_VARIABLE)

    @property
    def is_on_host(self) -> bool:
        if self.pool:
            return self.pool.location is None and not self.pool.is_managed
        return self.kind in (Kind.PINNED, Kind.REGISTERED, Kind.ALIAS)

    def device_pointer(self, address: int) -> int:
        """Returns null for memory that kernels cannot reach."""
        if self.shift is None:
            return 0
        return address + self.shift if self.kind is Kind.REGISTERED else address

    def host_pointer(self, address: int) -> int:
        """Returns null for memory that the host cannot reach."""
        if self.kind is Kind.ALIAS and self.shift:
            return address - self.shift
        return address if self.is_on_host or self.is_managed else 0

    def place(self, address: int, row_pitch: int = 0, slice_pitch: int = 0) -> Place:
        """A graph may keep a copy for longer than the program keeps its memory, so the place holds on to that."""
        if self.array is None:
            return Place(None, self.host_pointer(address) or address, row_pitch, slice_pitch)
        return Place(self.array.device.backend, address, row_pitch, slice_pitch, self.array)


class Allocations:
    """All GPUs and the host share one space of addresses."""

    def __init__(self) -> None:
        self.starts: list[int] = []  # sorted
        self.by_start: dict[int, Allocation] = {}
        self.lock = threading.RLock()

    def add(self, allocation: Allocation) -> Allocation:
        with self.lock:
            self.by_start[allocation.address] = allocation
            insort(self.starts, allocation.address)
        if SESSION.checker:
            SESSION.checker.note_allocation(allocation)
        return allocation

    def allocate(self, size: int, kind: Kind, flags: int = 0, gpu: Gpu | None = None) -> Allocation:
        """The memory is on the current context's GPU, unless another is given."""
        gpu = gpu or SESSION.current.gpu
        context = None if kind is Kind.POOLED else SESSION.current
        host_visible = kind in (Kind.PINNED, Kind.MANAGED)
        array = Array(gpu.device, (size,), np.dtype(np.uint8), host_visible)
        return self.add(Allocation(array.address, size, kind, array, flags, context, gpu))

    def starting_at(self, address: int, *kinds: Kind) -> Allocation:
        allocation = self.by_start.get(address)
        if allocation is None or allocation.kind not in kinds:
            raise CudaError(Status.INVALID_VALUE)
        return allocation

    def remove(self, allocation: Allocation) -> None:
        with self.lock:
            require(self.by_start.get(allocation.address) is allocation)
            del self.by_start[allocation.address]
            del self.starts[bisect(self.starts, allocation.address) - 1]
        if SESSION.checker:
            SESSION.checker.note_free(allocation)
        # The memory goes back to the device now, even if a stale handle still refers to the allocation.
        allocation.array = None

    def all(self) -> list[Allocation]:
        with self.lock:
            return list(self.by_start.values())

    def find(self, address: int, size: int = 1) -> Allocation | None:
        """Returns the last allocation that overlaps a range."""
        with self.lock:
            index = bisect(self.starts, address + size - 1)
            if not index:
                return None
            allocation = self.by_start[self.starts[index - 1]]
        return allocation if address < allocation.end else None

    def holding(self, address: int, size: int = 1) -> Allocation:
        """Returns the allocation that holds the whole of a range. It is an invalid value if none does."""
        allocation = self.find(address)
        if allocation is None or address + size > allocation.end:
            raise CudaError(Status.INVALID_VALUE)
        return allocation

    def mappings(self, address: int, size: int) -> list[Allocation]:
        """Returns the mappings that cover a range. It is an invalid value if they leave a gap."""
        found = [self.holding(address)]
        require(found[0].kind is Kind.MAPPED)
        while found[-1].end < address + size:
            found.append(self.starting_at(found[-1].end, Kind.MAPPED))
        return found

    def locate(self, address: int, size: int, on_device: bool) -> Allocation | None:
        """Returns the allocation in which a copy's or a fill's range starts, or None for pageable memory.

        The range must lie in one allocation, or in adjacent mappings. It may be pageable unless it is `on_device`.
        """
        allocation = self.find(address)
        if allocation is None:
            require(address and not on_device)
        elif allocation.kind is Kind.MAPPED:
            require(all(mapping.is_readable for mapping in self.mappings(address, size)))
        elif address + size > allocation.end:
            # A program may register a part of a buffer, and copy the whole.
            require(allocation.kind is Kind.REGISTERED and not on_device)
            return None
        return allocation


ALLOCATIONS = Allocations()
