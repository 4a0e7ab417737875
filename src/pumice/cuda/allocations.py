"""Which memory each pointer belongs to, and the host's view of it."""

from __future__ import annotations

import ctypes
import threading
from bisect import bisect, insort
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from pumice.cuda.session import SESSION
from pumice.cuda.status import require
from pumice.runtime.array import Array

Bytes = NDArray[np.uint8]


class Kind(Enum):
    DEVICE = "allocated on the device"
    MODULE = "a module's variables"
    PINNED = "allocated on the host"
    MANAGED = "allocated for both"
    REGISTERED = "the program's own"


@dataclass(eq=False)
class Allocation:
    """Kernels cannot reach registered memory. If they are to, `array` is a copy that is kept in step."""

    address: int
    size: int
    kind: Kind
    array: Array | None = None
    flags: int = 0


class Allocations:
    def __init__(self) -> None:
        self.starts: list[int] = []
        self.by_start: dict[int, Allocation] = {}
        self.mirrored: list[Allocation] = []
        self.lock = threading.RLock()

    def add(self, allocation: Allocation) -> int:
        with self.lock:
            self.by_start[allocation.address] = allocation
            insort(self.starts, allocation.address)
        return allocation.address

    def allocate(self, size: int, kind: Kind, flags: int = 0) -> int:
        if not size:
            return 0
        array = Array(SESSION.device, (size,), np.dtype(np.uint8), host_visible=kind is not Kind.DEVICE)
        return self.add(Allocation(array.address, size, kind, array, flags))

    def remove(self, address: int, *kinds: Kind) -> None:
        with self.lock:
            allocation = self.by_start.get(address)
            require(allocation and allocation.kind in kinds)
            del self.by_start[address], self.starts[bisect(self.starts, address) - 1]
            if allocation and allocation.array and allocation in self.mirrored:
                self.mirrored.remove(allocation)
                self.remove(allocation.array.address, Kind.DEVICE)

    def find(self, address: int) -> Allocation | None:
        with self.lock:
            index = bisect(self.starts, address)
            allocation = self.by_start[self.starts[index - 1]] if index else None
        return allocation if allocation and address < allocation.address + allocation.size else None

    def device_pointer(self, allocation: Allocation, address: int) -> int:
        if allocation.array is None:
            allocation.array = self.by_start[self.allocate(allocation.size, Kind.DEVICE)].array
            self.mirrored.append(allocation)
        assert allocation.array
        return allocation.array.address + address - allocation.address

    @contextmanager
    def mirrors_in_step(self) -> Iterator[None]:
        """Around work on the device. Only the bytes that it changed go back to the host."""
        before = [(a.array, host_bytes(a.address, a.size)) for a in self.mirrored if a.array]
        snapshots = [host.copy() for _, host in before]
        for (array, _), snapshot in zip(before, snapshots, strict=True):
            array.copy_from(snapshot)
        yield
        for (array, host), snapshot in zip(before, snapshots, strict=True):
            after = array.numpy()
            np.copyto(host, after, where=after != snapshot)

    def is_remote(self, address: int, size: int, on_device: bool) -> bool:
        """Whether a range is out of the host's reach. It must lie in one allocation, or be the program's own."""
        allocation = self.find(address)
        if allocation is None or allocation.kind is Kind.REGISTERED:
            require(address and (allocation or not on_device))
            return False
        assert allocation.array
        require(address + size <= allocation.address + allocation.size)
        return not allocation.array.host_visible

    @contextmanager
    def opened(self, address: int, size: int, on_device: bool, read: bool, write: bool) -> Iterator[Bytes]:
        """A range's bytes, once all work so far is done."""
        device = SESSION.device
        if not self.is_remote(address, size, on_device):
            device.synchronize()
            yield host_bytes(address, size)
            return
        staged = np.empty(size, np.uint8)
        if read:
            device.read(address, staged.data)
        yield staged
        if write:
            device.write(address, staged.data)


def host_bytes(address: int, size: int) -> Bytes:
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), np.uint8)


ALLOCATIONS = Allocations()
