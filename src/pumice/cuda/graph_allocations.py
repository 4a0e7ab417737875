"""Keeps track of which graphs allocate and free each piece of graph memory, and of how much each GPU's graphs have.

The rules are those of cuGraphAddMemAllocNode. The memory itself is an `api.pools.GraphMemory`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.session import Gpu
from pumice.cuda.status import CudaError, Status, require

if TYPE_CHECKING:
    from pumice.cuda.api.pools import GraphMemory


@dataclass
class Record:
    gpu: Gpu
    size: int
    owner: int  # the id of the graph that allocates it
    freers: set[int] = field(default_factory=set)  # the ids of the graphs that free it
    is_mapped: bool = False  # CUDA counts the memory from its graph's launch or upload, until a trim


RECORDS: WeakKeyDictionary[GraphMemory, Record] = WeakKeyDictionary()
_WATERMARKS = (abi.CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, abi.CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH)
HIGH_WATERMARKS: defaultdict[Gpu, dict[int, int]] = defaultdict(lambda: dict.fromkeys(_WATERMARKS, 0))


def note_allocation(memory: GraphMemory, graph_id: int) -> None:
    allocation = ALLOCATIONS.holding(memory.address)
    RECORDS[memory] = Record(allocation.gpu, allocation.size, graph_id)


def note_free(memory: GraphMemory, graph_id: int) -> None:
    """Memory is freed once by its own graph, or else by any number of other graphs, once by each."""
    record = RECORDS[memory]
    require(graph_id not in record.freers and record.owner not in record.freers)
    require(graph_id != record.owner or not record.freers)
    record.freers.add(graph_id)


def memory_at(address: int) -> GraphMemory:
    for memory in list(RECORDS):
        if memory.address == address:
            return memory
    raise CudaError(Status.INVALID_VALUE, "no allocation node has given this address")


def mapped_bytes(gpu: Gpu) -> int:
    return sum(record.size for record in list(RECORDS.values()) if record.gpu is gpu and record.is_mapped)


def note_mapped(memories: Iterable[GraphMemory]) -> None:
    records = [RECORDS[memory] for memory in memories if not RECORDS[memory].is_mapped]
    for record in records:
        record.is_mapped = True
    for gpu in {record.gpu for record in records}:
        total = mapped_bytes(gpu)
        watermarks = HIGH_WATERMARKS[gpu]
        for which in watermarks:
            watermarks[which] = max(watermarks[which], total)


def trim(gpu: Gpu) -> None:
    for memory, record in list(RECORDS.items()):
        if record.gpu is gpu and not memory.is_in_use:
            record.is_mapped = False
