"""Gives each tensor an allocation of its own, so that the checker knows where the tensor ends.

The caching allocator packs tensors side by side, where no overrun can show. So its cache is turned off, and it passes
each request on to cudaMalloc. This module supplies what goes with the cache: the statistics, the order in which
blocks would be reused, and the memory that a graph keeps for its replays.
"""

from __future__ import annotations

import threading
import warnings
import weakref
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import partial
from importlib import import_module
from typing import Any

from pumice.cuda.allocations import ALLOCATIONS, Allocation
from pumice.cuda.checks.pools import Arrays, FreeBlocks
from pumice.cuda.clients.torch import door
from pumice.cuda.clients.torch.door import Kernel, Tensor, torch
from pumice.cuda.clients.torch.registry import OVERRIDING_WARNING
from pumice.cuda.clients.torch.streams import current_stream
from pumice.cuda.work import Capture, Stream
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
_ARRAYS = Arrays()
_FREE_BLOCKS = FreeBlocks()
# The allocations whose blocks would be reused as soon as they are freed, with their streams and rounded sizes.
_REUSABLE: dict[Allocation, tuple[Stream, int]] = {}
_LIBRARY = torch.library.Library("aten", "IMPL")
# For each capture that is in progress, the allocations that have been made in it.
_CAPTURED: weakref.WeakKeyDictionary[Capture, list[Allocation]] = weakref.WeakKeyDictionary()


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
    stream = current_stream(allocation.gpu.ordinal)
    _ARRAYS.add(allocation)
    with _LOCK:
        _count(allocation, +1)
    if stream.capture and stream.capture in _CAPTURED:
        _CAPTURED[stream.capture].append(allocation)
        _ARRAYS.keep(allocation)
    elif not _may_record_unseen():
        key = _REUSABLE[allocation] = stream, align_up(allocation.size, _BLOCK_BYTES)
        _FREE_BLOCKS.reuse_for(allocation, key)


def _free(allocation: Allocation) -> None:
    with _LOCK:
        _count(allocation, -1)
    key = _REUSABLE.pop(allocation, None)
    if key and not _may_record_unseen():
        _FREE_BLOCKS.put(allocation, key)
    _ARRAYS.free(allocation)


def _record_stream(tensor: Tensor, stream: Any) -> None:
    """The allocator would keep such a tensor's block until the stream had finished with it."""
    if allocation := ALLOCATIONS.find(tensor.untyped_storage().data_ptr()):
        _REUSABLE.pop(allocation, None)


def _may_record_unseen() -> bool:
    """Autograd and the collectives tell the allocator of their streams directly, and not through the operator."""
    return door.is_in_backward() or (torch.distributed.is_available() and torch.distributed.is_initialized())


def _begin_capture(graph: Any, pool: Any = None, capture_error_mode: str = "global", *args: Any, **kwargs: Any) -> None:
    """Every capture is relaxed, since only that mode lets the allocator call cudaMalloc."""
    _BEGIN_CAPTURE(graph, pool, "relaxed", *args, **kwargs)
    capture = current_stream(torch.cuda.current_device()).capture
    assert capture
    _CAPTURED[capture] = []
    weakref.finalize(graph, _ARRAYS.stop_keeping, _CAPTURED[capture]).atexit = False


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
    # Code that an unchecked run has cached may use CUDA graphs in a way that needs the caching allocator.
    import_module("torch.compiler.config").cache_key_tag += "pumice-check"  # type: ignore[attr-defined]
    for interface in ("cuda", "accelerator"):
        door.replace(f"{interface}_statistics", partial(_read_statistics, door.original(f"{interface}_statistics")))
        door.replace(f"{interface}_reset_peaks", _reset_peaks)
        door.replace(f"{interface}_reset_totals", _reset_totals)
    torch.cuda.CUDAGraph.capture_begin = _begin_capture
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", OVERRIDING_WARNING)
        _LIBRARY.impl("record_stream", _record_stream, "CUDA", allow_override=True)
