"""Allocates and frees memory in a stream's order."""

from __future__ import annotations

import weakref
from collections.abc import Mapping

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api import sharing
from pumice.cuda.api.pool_memory import Pool
from pumice.cuda.api.pool_settings import current_pool, pool_of
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Gpu
from pumice.cuda.status import require, unsupported
from pumice.cuda.work import NodeType, Stream, Work, new_stream, stream_of
from pumice.runtime.backend import Access
from pumice.runtime.work import Span

FREEABLE = (Kind.DEVICE, Kind.POOLED, Kind.MANAGED, Kind.IMPORTED)


class GraphMemory:
    """Memory that a graph allocates anew at each launch, always at the same address.

    The graph's nodes refer to this object, and so does `_IN_USE` from an allocation until its free. The address is
    given up only when neither does, so that no other allocation can have it while the graph may still run.
    """

    def __init__(self, size: int, gpu: Gpu | None = None, access: Mapping[Gpu, Access] = {}) -> None:
        """The memory is on the current GPU, unless another is given. `access` is that of the other GPUs."""
        allocation = ALLOCATIONS.allocate(size, Kind.POOLED, gpu=gpu)
        if SESSION.checker:
            SESSION.checker.excuse_leak(allocation)
        for peer, allowed in access.items():
            peer.device.backend.set_access(allocation.address, size, allowed)
        self.address = allocation.address
        self.size = size
        self.gpu = allocation.gpu
        # The peers' access, as the parameters of an allocation node give it.
        self.descriptors = (abi.CUmemAccessDesc * len(access))()
        for descriptor, (peer, allowed) in zip(self.descriptors, access.items(), strict=True):
            descriptor.location.type = abi.CU_MEM_LOCATION_TYPE_DEVICE
            descriptor.location.id = peer.ordinal
            descriptor.flags = allowed
        _GRAPH_MEMORY[self.address] = self
        weakref.finalize(self, _ABANDONED.append, (allocation, list(access))).atexit = False

    @property
    def is_in_use(self) -> bool:
        return self in _IN_USE

    def allocate(self) -> None:
        _IN_USE.add(self)

    def free(self) -> None:
        require(self.is_in_use)
        _IN_USE.remove(self)


_GRAPH_MEMORY: weakref.WeakValueDictionary[int, GraphMemory] = weakref.WeakValueDictionary()
_IN_USE: set[GraphMemory] = set()
# A finalizer may run at any moment, so it only takes note of an allocation, and of the peers that have access to it.
_ABANDONED: list[tuple[Allocation, list[Gpu]]] = []


def collect_graph_memory() -> None:
    with ALLOCATIONS.lock:
        while _ABANDONED:
            allocation, peers = _ABANDONED.pop()
            for peer in peers:
                peer.device.backend.set_access(allocation.address, allocation.size, Access.NONE)
            ALLOCATIONS.remove(allocation)


@export("cuMemAllocAsync cudaMallocAsync", ">p z p")
def allocate_in_order(size: int, stream_handle: int) -> int:
    """The memory comes from the current pool of the stream's GPU, which need not be the current GPU."""
    stream = stream_of(stream_handle)
    return _allocate(size, current_pool(stream.context.gpu), stream)


@export("cuMemAllocFromPoolAsync cudaMallocFromPoolAsync", ">p z p p")
def allocate_from_pool(size: int, handle: int, stream_handle: int) -> int:
    return _allocate(size, pool_of(handle), stream_of(stream_handle))


def _allocate(size: int, pool: Pool, stream: Stream) -> int:
    collect_graph_memory()
    if not size:
        return 0
    if not stream.capture:
        stream.refuse_capture()
        address = pool.allocate(size, stream).address
        if SESSION.checker:
            stream.note_write("an allocation", [Span(address, size)])
        return address
    if not pool.is_on_device:
        raise unsupported("capturing an allocation from a pool of managed or host memory")
    memory: GraphMemory | None = stream.capture.graph.memory_to_recapture()
    if memory is None or (memory.size, memory.gpu) != (size, pool.gpu):
        memory = GraphMemory(size, pool.gpu, pool.access)
    stream.submit(Work(NodeType.ALLOCATE, memory.allocate, memory))
    return memory.address


@export("cuMemFreeAsync cudaFreeAsync", "p p")
def free_in_order(address: int, stream_handle: int) -> None:
    stream = stream_of(stream_handle)
    if not address:
        return
    if not stream.capture:
        stream.refuse_capture()
        free(address, stream)
        return
    require(address in _GRAPH_MEMORY)  # a graph may free only what a graph allocated
    memory = _GRAPH_MEMORY[address]
    stream.submit(Work(NodeType.FREE, memory.free, memory))


def _note_free(allocation: Allocation, stream: Stream | None) -> None:
    """A free in no stream follows only the work for which the host has waited."""
    stream = stream or new_stream(SESSION.current, abi.CU_STREAM_NON_BLOCKING)
    stream.note_write("a free", [Span(allocation.address, allocation.size)])


def free(address: int, stream: Stream | None = None) -> None:
    """Frees device or managed memory, whether it came from a graph, from a pool or from neither."""
    collect_graph_memory()
    if address in _GRAPH_MEMORY:
        _GRAPH_MEMORY[address].free()
        return
    allocation = ALLOCATIONS.starting_at(address, *FREEABLE)
    if SESSION.checker and (stream or allocation.pool):
        _note_free(allocation, stream)
    if allocation.kind is Kind.IMPORTED:
        require(allocation.pool)  # cudaIpcCloseMemHandle is for the rest
        sharing.close_import(allocation)
    elif allocation.pool:
        allocation.pool.free(allocation, stream)
    else:
        ALLOCATIONS.remove(allocation)  # the back end keeps the memory for the work that has been issued
