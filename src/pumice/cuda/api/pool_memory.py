"""A memory pool: the blocks that it has reserved, and their reuse in the order of streams."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakSet

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.session import SESSION, Gpu
from pumice.cuda.status import Status, require
from pumice.cuda.work import Stream, wait_for_gpu
from pumice.errors import OutOfMemoryError
from pumice.ir.types import align_up
from pumice.runtime.allocator import ALIGNMENT, Allocator
from pumice.runtime.array import Array
from pumice.runtime.backend import Access
from pumice.runtime.queues import Fence

# A pool grows by a multiple of this, which is the granularity of a GPU's virtual memory.
_BLOCK_BYTES = 2 << 20
# A back end leaves this much free at the end of a handle of exported memory.
TOKEN_BYTES = 16


class _Block:
    def __init__(self, array: Array) -> None:
        self.array = array
        self.range = range(array.address, array.address + array.nbytes)
        self.allocator = Allocator()
        self.allocator.add_range(array.address, align_up(array.nbytes, ALIGNMENT))


class _Freed(NamedTuple):
    """A range that its own stream may reuse at once, and any other once the fence is reached."""

    block: _Block
    address: int
    stream: Stream | None
    fence: Fence


@dataclass
class Gauge:
    current: int = 0
    high: int = 0

    def change(self, by: int) -> None:
        self.current += by
        self.high = max(self.high, self.current)


class Pool:
    """`location` is the GPU whose memory the pool has, or None for pinned memory on the host."""

    def __init__(
        self, location: Gpu | None, is_managed: bool = False, max_bytes: int = 0, handle_types: int = 0
    ) -> None:
        self.location = location
        self.gpu = location or SESSION.current.gpu
        self.is_managed = is_managed
        self.max_bytes = max_bytes
        self.handle_types = handle_types
        self.is_imported = False
        self.token = os.urandom(TOKEN_BYTES)  # the same in every process that has the pool
        self.release_threshold = 0
        self.reuse_switches: dict[int, int] = {}  # those that have been set
        self.access: dict[Gpu, Access] = {}  # for the GPUs that have been given any
        self.used = Gauge()
        self.reserved = Gauge()
        self._blocks: list[_Block] = []
        self._block_of: dict[int, _Block] = {}  # by the address of each allocation
        self._imports: set[range] = set()
        self._freed: list[_Freed] = []
        self.handle = SESSION.add(self)
        _POOLS.add(self)

    @property
    def is_on_device(self) -> bool:
        return self.location is not None and not self.is_managed

    @property
    def _shares_blocks(self) -> bool:
        """The checker must see each allocation's own bounds and lifetime, and an export is of a whole block."""
        return not self.gpu.device.target.check and not self.handle_types

    def allocate(self, size: int, stream: Stream) -> Allocation:
        with ALLOCATIONS.lock:
            require(not self.is_imported)
            require(not self.max_bytes or self.used.current + size <= self.max_bytes, Status.OUT_OF_MEMORY)
            block, address = self._reuse(size, stream) or self._grow(size)
            self._block_of[address] = block
            self.used.change(size)
            allocation = Allocation(address, size, Kind.POOLED, block.array, context=None, gpu=self.gpu)
            allocation.pool = self
            return ALLOCATIONS.add(allocation)

    def free(self, allocation: Allocation, stream: Stream | None) -> None:
        """Without a stream, the program has seen to it that the memory is out of use."""
        fence = stream.fence() if stream else Fence(is_done=True)
        with ALLOCATIONS.lock:
            ALLOCATIONS.remove(allocation)
            self.used.change(-allocation.size)
            self.release_excess()
            self._freed.append(_Freed(self._block_of.pop(allocation.address), allocation.address, stream, fence))
            _HOLDING.add(self)
            if not (stream and self._shares_blocks):
                self.release_excess()

    def _reuse(self, size: int, stream: Stream) -> tuple[_Block, int] | None:
        if not self._shares_blocks:
            return None
        for freed in reversed(self._freed):
            if freed.stream is stream and freed.block.allocator.sizes[freed.address] == align_up(size, ALIGNMENT):
                self._freed.remove(freed)
                return freed.block, freed.address
        self._settle()
        for block in self._blocks:
            if address := block.allocator.allocate(size):
                return block, address
        return None

    def _grow(self, size: int) -> tuple[_Block, int]:
        """An empty block was too small, so it makes way for the new one."""
        self.trim(0)
        block_bytes = align_up(size, _BLOCK_BYTES) if self._shares_blocks else size
        host_visible = self.is_managed or self.location is None

        def reserve() -> Array:
            return Array(self.gpu.device, (block_bytes,), np.dtype(np.uint8), host_visible)

        try:
            block = _Block(reserve())
        except OutOfMemoryError:
            trim_all()
            block = _Block(reserve())
        self._blocks.append(block)
        for gpu, access in self.access.items():
            self._attach(block.range, gpu, access)
        self.reserved.change(block_bytes)
        address = block.allocator.allocate(size)
        assert address
        return block, address

    def set_access(self, gpu: Gpu, access: Access) -> None:
        """The work that has been issued keeps the access that it had."""
        if access < self.access.get(gpu, Access.NONE):
            wait_for_gpu(gpu)
        with ALLOCATIONS.lock:
            if access is self.access.get(gpu, Access.NONE):
                return
            had_access = self.access.pop(gpu, None)
            for addresses in [*self._imports, *(block.range for block in self._blocks)]:
                if had_access:
                    self._attach(addresses, gpu, Access.NONE)
                if access:
                    self._attach(addresses, gpu, access)
            if access:
                self.access[gpu] = access

    def note_import(self, allocation: Allocation) -> None:
        """An imported pool has no blocks, and its access applies to each allocation that is imported."""
        addresses = range(allocation.address, allocation.end)
        with ALLOCATIONS.lock:
            allocation.pool = self
            self._imports.add(addresses)
            for gpu, access in self.access.items():
                self._attach(addresses, gpu, access)

    def forget_import(self, allocation: Allocation) -> None:
        addresses = range(allocation.address, allocation.end)
        with ALLOCATIONS.lock:
            self._imports.remove(addresses)
            for gpu in self.access:
                self._attach(addresses, gpu, Access.NONE)

    def _attach(self, addresses: range, gpu: Gpu, access: Access) -> None:
        """Every GPU already reaches managed memory, and memory on the host."""
        if self.is_on_device:
            gpu.device.backend.set_access(addresses.start, len(addresses), access)

    def _settle(self) -> None:
        waiting = []
        for freed in self._freed:
            if freed.fence.is_done:
                freed.block.allocator.free(freed.address)
            else:
                waiting.append(freed)
        self._freed = waiting

    def trim(self, bytes_to_keep: int) -> None:
        """Gives empty blocks back to the device, until no more than so many bytes are reserved."""
        with ALLOCATIONS.lock:
            self._settle()
            for block in [block for block in self._blocks if not block.allocator.sizes]:
                if self.reserved.current > bytes_to_keep:
                    self._blocks.remove(block)
                    for gpu in self.access:
                        self._attach(block.range, gpu, Access.NONE)
                    self.reserved.change(-block.array.nbytes)
            if not self._freed and all(block.allocator.sizes for block in self._blocks):
                _HOLDING.discard(self)

    def release_excess(self) -> None:
        """CUDA does this when the program synchronizes. Here it is done whenever the program could tell."""
        self.trim(self.release_threshold if self._shares_blocks else 0)


_POOLS: WeakSet[Pool] = WeakSet()  # a destroyed pool lasts as long as its memory
_HOLDING: set[Pool] = set()  # the pools that may have memory to give back


def reserved_bytes(gpu: Gpu) -> int:
    return sum(pool.reserved.current for pool in list(_POOLS) if pool.location is gpu)


def release_excess() -> None:
    for pool in list(_HOLDING):
        pool.release_excess()


def trim_all() -> None:
    """What pools keep in reserve must not make another allocation fail."""
    for pool in list(_HOLDING):
        pool.trim(0)
