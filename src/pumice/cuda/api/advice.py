"""Advice about managed memory. That memory never moves, so the advice is only checked, kept and read back.

An allocation keeps each kind of advice as one number for each of its pages.
"""

from __future__ import annotations

import ctypes
import mmap
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice.architecture import MAX_GPUS
from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.api.batches import spread
from pumice.cuda.api.devices import check_device
from pumice.cuda.api.locations import gpu_of
from pumice.cuda.c_data import array_at
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, unsupported
from pumice.cuda.work import stream_of
from pumice.ir.types import align_up

# A processor is a device's ordinal, or one of these.
_HOST = abi.CU_DEVICE_CPU
_NOWHERE = abi.CU_DEVICE_INVALID
_ADVISED = 0  # what READ_MOSTLY holds once it is set
_INT_BYTES = ctypes.sizeof(ctypes.c_int32)


class _Fact(IntEnum):
    """Each fact about a page is a processor, or `_NOWHERE` until it is advised."""

    READ_MOSTLY = 0
    PREFERRED = 1
    LAST_PREFETCH = 2


class _AccessedBy(NamedTuple):
    """This fact about a page is the processor itself, or `_NOWHERE`."""

    processor: int


def _pages(address: int, size: int, fact: _Fact | _AccessedBy) -> NDArray[np.int32]:
    """A view of one fact, for the pages that a range of managed memory touches."""
    allocation = ALLOCATIONS.holding(address, size)
    require(size and allocation.is_managed)
    if fact not in allocation.advice:
        page_count = align_up(allocation.size, mmap.PAGESIZE) // mmap.PAGESIZE
        allocation.advice[fact] = np.full(page_count, _NOWHERE, np.int32)
    offset = address - allocation.address
    return allocation.advice[fact][offset // mmap.PAGESIZE : (offset + size - 1) // mmap.PAGESIZE + 1]


def _common(address: int, size: int, fact: _Fact | _AccessedBy) -> int:
    """The processor that all the pages agree on, or `_NOWHERE`."""
    pages = _pages(address, size, fact)
    return int(pages[0]) if (pages == pages[0]).all() else _NOWHERE


def _checked(processor: int) -> int:
    if processor != _HOST:
        check_device(processor)
    return processor


def _processor_at(word: int) -> int:
    """Reads a CUmemLocation, which is passed by value in one register."""
    location = abi.CUmemLocation.from_buffer_copy(ctypes.c_uint64(word))
    return _processor_of(location)


def _processor_of(location: Any) -> int:
    if location.type == abi.CU_MEM_LOCATION_TYPE_HOST_NUMA:
        raise unsupported("CU_MEM_LOCATION_TYPE_HOST_NUMA")
    gpu = gpu_of(location)
    return gpu.ordinal if gpu else _HOST


@export("cuMemPrefetchAsync cudaMemPrefetchAsync@12", "p z i p")
def prefetch(address: int, size: int, processor: int, stream: int) -> None:
    stream_of(stream)
    _pages(address, size, _Fact.LAST_PREFETCH)[:] = _checked(processor)


@export("cuMemPrefetchAsync_v2 cudaMemPrefetchAsync cudaMemPrefetchAsync_v2", "p z z 0 p")
def prefetch_to_location(address: int, size: int, location: int, stream: int) -> None:
    prefetch(address, size, _processor_at(location), stream)


@export("cuMemPrefetchBatchAsync cudaMemPrefetchBatchAsync", "p p z p p z z p")
def prefetch_batch(
    addresses: int, sizes: int, count: int, locations: int, firsts: int, location_count: int, flags: int, stream: int
) -> None:
    require(not flags and not stream_of(stream).is_legacy)
    each = spread(array_at(locations, location_count, abi.CUmemLocation), firsts, count)
    for address, size, location in zip(array_at(addresses, count), array_at(sizes, count), each, strict=True):
        prefetch(address, size, _processor_of(location), stream)


class _Setting(NamedTuple):
    fact: _Fact | _AccessedBy
    processor: int


# These kinds of advice ignore the processor that comes with them.
_WITHOUT_PROCESSOR = {
    abi.CU_MEM_ADVISE_SET_READ_MOSTLY: _Setting(_Fact.READ_MOSTLY, _ADVISED),
    abi.CU_MEM_ADVISE_UNSET_READ_MOSTLY: _Setting(_Fact.READ_MOSTLY, _NOWHERE),
    abi.CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: _Setting(_Fact.PREFERRED, _NOWHERE),
}


def _setting(advice: int, processor: int) -> _Setting:
    require_member(advice, abi.CUmem_advise)
    if advice in _WITHOUT_PROCESSOR:
        return _WITHOUT_PROCESSOR[advice]
    if advice == abi.CU_MEM_ADVISE_SET_PREFERRED_LOCATION:
        return _Setting(_Fact.PREFERRED, _checked(processor))
    fact = _AccessedBy(_checked(processor))
    return _Setting(fact, processor if advice == abi.CU_MEM_ADVISE_SET_ACCESSED_BY else _NOWHERE)


@export("cuMemAdvise cudaMemAdvise@12", "p z i i")
def advise(address: int, size: int, advice: int, processor: int) -> None:
    setting = _setting(advice, processor)
    _pages(address, size, setting.fact)[:] = setting.processor


@export("cuMemAdvise_v2 cudaMemAdvise cudaMemAdvise_v2", "p z i z")
def advise_about_location(address: int, size: int, advice: int, location: int) -> None:
    advise(address, size, advice, _NOWHERE if advice in _WITHOUT_PROCESSOR else _processor_at(location))


_LOCATION_TYPES = {
    **dict.fromkeys(range(MAX_GPUS), abi.CU_MEM_LOCATION_TYPE_DEVICE),
    _HOST: abi.CU_MEM_LOCATION_TYPE_HOST,
    _NOWHERE: abi.CU_MEM_LOCATION_TYPE_INVALID,
}
_AS_PROCESSOR = {processor: processor for processor in _LOCATION_TYPES}
# Each attribute with one value has the fact that it tells of, and its answer for each processor.
_RANGE_ATTRIBUTES = {
    abi.CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: (_Fact.READ_MOSTLY, {_ADVISED: 1, _NOWHERE: 0}),
    abi.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: (_Fact.PREFERRED, _AS_PROCESSOR),
    abi.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: (_Fact.PREFERRED, _AS_PROCESSOR),
    abi.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: (_Fact.PREFERRED, _LOCATION_TYPES),
    abi.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: (_Fact.LAST_PREFETCH, _AS_PROCESSOR),
    abi.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: (_Fact.LAST_PREFETCH, _AS_PROCESSOR),
    abi.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE: (_Fact.LAST_PREFETCH, _LOCATION_TYPES),
}


@export("cuMemRangeGetAttribute cudaMemRangeGetAttribute", "p z i p z")
def range_attribute(result: int, result_bytes: int, which: int, address: int, size: int) -> None:
    room, remainder = divmod(result_bytes, _INT_BYTES)
    require(room and not remainder)
    if which == abi.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
        processors = [
            _common(address, size, _AccessedBy(processor)) for processor in (*range(len(SESSION.gpus)), _HOST)
        ]
        values = [processor for processor in processors if processor != _NOWHERE] + [_NOWHERE] * room
    else:
        require(which in _RANGE_ATTRIBUTES and room == 1)
        fact, answers = _RANGE_ATTRIBUTES[which]
        values = [answers[_common(address, size, fact)]]
    array_at(result, room, ctypes.c_int32)[:] = values[:room]


@export("cuMemRangeGetAttributes cudaMemRangeGetAttributes", "p p p z p z")
def range_attributes(results: int, sizes: int, attributes: int, count: int, address: int, size: int) -> None:
    queries = zip(
        array_at(results, count), array_at(sizes, count), array_at(attributes, count, ctypes.c_int32), strict=True
    )
    for result, result_bytes, which in queries:
        range_attribute(result, result_bytes, which, address, size)


@export("cuStreamAttachMemAsync cudaStreamAttachMemAsync", "p p z u")
def attach(handle: int, address: int, size: int, flags: int) -> None:
    """An attachment restricts only a device without concurrent managed access, and this one has it."""
    stream = stream_of(handle)
    allocation = ALLOCATIONS.holding(address)
    require(allocation.is_managed and address == allocation.address and size in (0, allocation.size))
    require_member(flags, abi.CUmemAttach_flags)
    require(flags != abi.CU_MEM_ATTACH_SINGLE or not stream.is_legacy)
