"""Under the checker, CuPy's pools still choose and count their blocks, but each array has an allocation of its own."""

from __future__ import annotations

import weakref
from typing import Any

from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.checks.checker import checker
from pumice.cuda.checks.pools import Arrays, take_place
from pumice.cuda.work import CAPTURES
from pumice.errors import OutOfMemoryError

_ARRAYS = Arrays()


class _Owner:
    """Lives as long as an array's memory. It holds the pool's block, which nothing ever touches."""

    def __init__(self, block: Any, reserve: Allocation, size: int) -> None:
        self.block = block
        self.allocation = ALLOCATIONS.allocate(size, reserve.kind, gpu=reserve.gpu)
        checker().excuse_leak(self.allocation)
        take_place(self.allocation, block.ptr)
        _ARRAYS.add(self.allocation)
        weakref.finalize(self, _free, self.allocation, reserve, bool(CAPTURES)).atexit = False


def _free(allocation: Allocation, reserve: Allocation, began_in_capture: bool) -> None:
    """A graph can use a freed array for as long as the pool keeps the memory that its block was part of."""
    if (began_in_capture or CAPTURES) and reserve.array is not None:
        _ARRAYS.keep(allocation)
        weakref.finalize(reserve.array, _ARRAYS.stop_keeping, [allocation]).atexit = False
    _ARRAYS.free(allocation)


def install(module: Any) -> None:
    """The module is `cupy.cuda`. The class must stay as it is in `cupy.cuda.memory`, where compiled code finds it."""
    original = module.MemoryPool

    class MemoryPool(original):  # type: ignore[misc, valid-type]
        def malloc(self, size: int) -> Any:
            block = original.malloc(self, size)
            reserve = ALLOCATIONS.find(block.ptr)
            if reserve is None or reserve.kind not in (Kind.DEVICE, Kind.MANAGED):
                return block
            try:
                owner = _Owner(block, reserve, size)
            except OutOfMemoryError:  # an array that fits only once keeps the pool's block, and its slack
                return block
            return module.MemoryPointer(module.UnownedMemory(owner.allocation.address, size, owner, block.device_id), 0)

    module.MemoryPool = MemoryPool
