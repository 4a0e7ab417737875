"""Gives each tensor an allocation of its own, so that the checker knows where the tensor ends.

The caching allocator packs tensors side by side, where no overrun can show. So its cache is turned off, and it passes
each request on to cudaMalloc. This module supplies what goes with the cache: the statistics, frees that do not wait,
and the memory that a graph keeps for its replays.
"""

from __future__ import annotations

import threading
import weakref
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from pumice.cuda.allocations import ALLOCATIONS, Allocation
from pumice.cuda.clients.torch import door
from pumice.cuda.clients.torch.door import Kernel, torch
from pumice.cuda.clients.torch.streams import current_stream
from pumice.cuda.work import Capture
from pumice.ir.types import align_up

_BLOCK_BYTES = 512  # the caching allocator rounds each size up to a multiple of this
_BEGIN_CAPTURE = torch.cuda.CUDAGraph.capture_begin


@dataclass
class _Statistic:
    """The fields have the names that `torch.cuda.memory_stats` gives them."""

    current: int = 0
    peak: int = 0
    allocated: int = 0
    freed: int = 0

    def change(self, amount: int) -> None:
        self.current += amount
        self.peak = max(self.peak, self.current)
        self.allocated += max(amount, 0)
        self.freed += max(-amount, 0)


_LOCK = threading.RLock()
# For each GPU's ordinal, its statistics by name.
_STATISTICS: dict[int, dict[str, _Statistic]] = defaultdict(lambda: defaultdict(_Statistic))
_IN_USE: set[Allocation] = set()  # those that a tensor still has
# For each capture that is in progress, the allocations that have been made in it.
_CAPTURED: weakref.WeakKeyDictionary[Capture, list[Allocation]] = weakref.WeakKeyDictionary()
_KEPT_BY_GRAPHS: set[Allocation] = set()


def _count(allocation: Allocation, sign: int) -> None:
    rounded = align_up(allocation.size, _BLOCK_BYTES)
    amounts = dict.fromkeys(["allocated_bytes", "active_bytes", "reserved_bytes"], rounded)
    amounts |= dict.fromkeys(["allocation", "active", "segment"], 1)
    amounts["requested_bytes"] = allocation.size
    for name, amount in amounts.items():
        _STATISTICS[allocation.gpu.ordinal][name].change(sign * amount)


def _note_allocation(address: int) -> None:
    allocation = ALLOCATIONS.by_start.get(address)
    if allocation is None:  # the tensor is empty
        return
    allocation.free = _free
    capture = current_stream(allocation.gpu.ordinal).capture
    with _LOCK:
        _IN_USE.add(allocation)
        _count(allocation, +1)
        if capture and capture in _CAPTURED:
            _CAPTURED[capture].append(allocation)
            _KEPT_BY_GRAPHS.add(allocation)


def _free(allocation: Allocation) -> None:
    """This need not wait, since the back end keeps freed memory for the work that is unfinished."""
    with _LOCK:
        _IN_USE.remove(allocation)
        _count(allocation, -1)
        is_kept = allocation in _KEPT_BY_GRAPHS
    if not is_kept:
        ALLOCATIONS.remove(allocation)


def _release(allocations: list[Allocation]) -> None:
    """Frees what a graph has kept, except for the tensors that outlive the graph."""
    with _LOCK:
        _KEPT_BY_GRAPHS.difference_update(allocations)
        unused = [allocation for allocation in allocations if allocation not in _IN_USE]
    for allocation in unused:
        ALLOCATIONS.remove(allocation)


def _begin_capture(graph: Any, pool: Any = None, capture_error_mode: str = "global", *args: Any, **kwargs: Any) -> None:
    """Every capture is relaxed, since only that mode lets the allocator call cudaMalloc."""
    _BEGIN_CAPTURE(graph, pool, "relaxed", *args, **kwargs)
    capture = current_stream(torch.cuda.current_device()).capture
    assert capture
    _CAPTURED[capture] = []
    weakref.finalize(graph, _release, _CAPTURED[capture]).atexit = False


def _read_statistics(read: Kernel, ordinal: int) -> Any:
    statistics = read(ordinal)
    with _LOCK:
        for name, statistic in _STATISTICS[ordinal].items():
            statistics[name]["all"] = asdict(statistic)
    return statistics


def _reset_peaks(ordinal: int) -> None:
    with _LOCK:
        for statistic in _STATISTICS[ordinal].values():
            statistic.peak = statistic.current


def _reset_totals(ordinal: int) -> None:
    with _LOCK:
        for statistic in _STATISTICS[ordinal].values():
            statistic.allocated = 0
            statistic.freed = 0


def install() -> None:
    door.stop_caching(on_allocation=_note_allocation)
    for interface in ("cuda", "accelerator"):
        door.replace(f"{interface}_statistics", partial(_read_statistics, door.original(f"{interface}_statistics")))
        door.replace(f"{interface}_reset_peaks", _reset_peaks)
        door.replace(f"{interface}_reset_totals", _reset_totals)
    torch.cuda.CUDAGraph.capture_begin = _begin_capture
