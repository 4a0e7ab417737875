"""Which memory each pointer belongs to, and the host's view of it."""

from __future__ import annotations

import ctypes
import threading
from bisect import bisect, insort
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from itertools import count

import numpy as np
from numpy.typing import NDArray

from pumice.cuda import abi
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.runtime.array import Array

Bytes = NDArray[np.uint8]


class Kind(Enum):
    DEVICE = "allocated on the device"
    POOLED = "allocated on the device in a stream's order"
    PINNED = "allocated on the host"
    MANAGED = "allocated for both"
    REGISTERED = "the program's own memory"
    MIRROR = "the device's copy of registered memory"
    VARIABLE = "a module's variable"
    MANAGED_VARIABLE = "a module's variable that the host can reach"
    OPAQUE = "behind a CUDA array, or a texture or surface object"


_IDS = count(1)


@dataclass(eq=False)
class Allocation:
    address: int
    size: int
    kind: Kind
    array: Array | None = None  # keeps the memory alive; registered memory has none
    flags: int = 0
    context: int = field(default_factory=lambda: SESSION.context)
    id: int = field(default_factory=lambda: next(_IDS))
    pool: int = 0  # the handle of the pool that it came from
    twin: Allocation | None = None  # registered memory's mirror, or a mirror's registered memory
    advice: dict[int, NDArray[np.int32]] = field(default_factory=dict)  # see `api.advice`

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def is_managed(self) -> bool:
        return self.kind in (Kind.MANAGED, Kind.MANAGED_VARIABLE)

    @property
    def is_on_host(self) -> bool:
        return self.kind in (Kind.PINNED, Kind.REGISTERED, Kind.MIRROR)


class Allocations:
    """Kernels cannot reach the program's own memory. So once the program asks for a device pointer to memory that it
    has registered, that memory gets a mirror on the device, which is kept in step around each piece of work."""

    def __init__(self) -> None:
        self.starts: list[int] = []  # sorted
        self.by_start: dict[int, Allocation] = {}
        self.mirrors: list[Allocation] = []
        self.lock = threading.RLock()
        self._mirroring = threading.RLock()

    def add(self, allocation: Allocation) -> Allocation:
        with self.lock:
            self.by_start[allocation.address] = allocation
            insort(self.starts, allocation.address)
        return allocation

    def allocate(self, size: int, kind: Kind, flags: int = 0) -> Allocation:
        host_visible = kind in (Kind.PINNED, Kind.MANAGED)
        array = Array(SESSION.device, (size,), np.dtype(np.uint8), host_visible)
        return self.add(Allocation(array.address, size, kind, array, flags))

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
            if allocation.kind is Kind.REGISTERED and allocation.twin:
                self.mirrors.remove(allocation.twin)
                self.remove(allocation.twin)
        # The memory goes back to the device now, even if a stale handle still refers to the allocation.
        allocation.array = None

    def all(self) -> list[Allocation]:
        with self.lock:
            return list(self.by_start.values())

    def find(self, address: int, size: int = 1) -> Allocation | None:
        """The last allocation that overlaps a range."""
        with self.lock:
            index = bisect(self.starts, address + size - 1)
            if not index:
                return None
            allocation = self.by_start[self.starts[index - 1]]
        return allocation if address < allocation.end else None

    def holding(self, address: int, size: int = 1) -> Allocation:
        """The allocation that holds the whole of a range. It is an invalid value if none does."""
        allocation = self.find(address)
        if allocation is None or address + size > allocation.end:
            raise CudaError(Status.INVALID_VALUE)
        return allocation

    def device_pointer(self, allocation: Allocation, address: int) -> int:
        if allocation.kind is not Kind.REGISTERED:
            return address
        with self._mirroring:
            if allocation.twin is None:
                allocation.twin = self.allocate(allocation.size, Kind.MIRROR, allocation.flags)
                allocation.twin.twin = allocation
                self.mirrors.append(allocation.twin)
        return allocation.twin.address + address - allocation.address

    def host_pointer(self, allocation: Allocation, address: int) -> int:
        """Null for memory that the host cannot reach."""
        if allocation.kind is Kind.MIRROR and allocation.twin:
            return allocation.twin.address + address - allocation.address
        return address if allocation.is_on_host or allocation.is_managed else 0

    @contextmanager
    def mirrors_in_step(self) -> Iterator[None]:
        """Surrounds work on the device. Only the bytes that the work changed go back to the host."""
        with self._mirroring:
            writable = []
            for mirror in list(self.mirrors):
                array = mirror.array
                if array is None:  # another thread has just unregistered it
                    continue
                host = host_bytes(self.host_pointer(mirror, mirror.address), mirror.size)
                before = host.copy()
                array.copy_from(before)
                if not mirror.flags & abi.CU_MEMHOSTREGISTER_READ_ONLY:
                    writable.append((mirror, array, host, before))
            yield
            for mirror, array, host, before in writable:
                if mirror in self.mirrors:
                    after = array.numpy()
                    np.copyto(host, after, where=after != before)

    def is_remote(self, address: int, size: int, on_device: bool) -> bool:
        """Whether a range is out of the host's reach.

        The range must lie in one allocation. Unless it is said to be `on_device`, it may also be the program's own.
        """
        allocation = self.find(address)
        if allocation is None:
            require(address and not on_device)
            return False
        if allocation.array is None:
            return False
        require(address + size <= allocation.end)
        return not allocation.array.host_visible

    @contextmanager
    def opened(self, address: int, size: int, on_device: bool, read: bool, write: bool) -> Iterator[Bytes]:
        """Gives the host a range's bytes, once all work so far is done."""
        device = SESSION.device
        if not self.is_remote(address, size, on_device):
            device.synchronize()
            yield host_bytes(address, size)
            return
        staged = np.empty(size, np.uint8)
        if read:
            device.backend.read(address, staged.data)
        yield staged
        if write:
            device.backend.write(address, staged.data)


def host_bytes(address: int, size: int) -> Bytes:
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), np.uint8)


ALLOCATIONS = Allocations()
