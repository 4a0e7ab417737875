"""Batches of copies. A batch is checked whole before any of its copies is issued."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.api.arrays import CudaArray
from pumice.cuda.api.copies import Position, copy, in_array, in_pitched
from pumice.cuda.api.transfers import Box, Extent, Transfer
from pumice.cuda.c_data import array_at, value_at
from pumice.cuda.enums import require_flags, require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import require
from pumice.cuda.work import stream_of

_NO_FAILURE = ctypes.c_size_t(-1).value


class _Copy(NamedTuple):
    transfer: Transfer
    order: int  # a CUmemcpySrcAccessOrder


def _checked(transfer: Transfer, order: int, flags: int) -> _Copy:
    """The only flag is a hint, and so are the locations."""
    require_member(order, abi.CUmemcpySrcAccessOrder)
    require(order != abi.CU_MEMCPY_SRC_ACCESS_ORDER_INVALID)
    require_flags(flags, abi.CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE)
    return _Copy(transfer, order)


def _issue(copies: Iterable[_Copy], handle: int, failed_index: int = 0) -> None:
    """CUDA 12's functions have a place for the index of the copy that is at fault."""
    failure = value_at(failed_index) if failed_index else ctypes.c_size_t()
    failure.value = _NO_FAILURE
    stream = stream_of(handle)
    require(not stream.is_legacy)
    checked: list[_Copy] = []
    failure.value = 0
    for item in copies:
        checked.append(item)
        failure.value = len(checked)
    failure.value = _NO_FAILURE
    for transfer, order in checked:
        if order == abi.CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL and transfer.to.extent.size:
            stream.submit(transfer.staged())
        else:
            stream.submit(transfer)


def spread(items: Any, firsts_address: int, count: int) -> list[Any]:
    """Returns the item for each of a batch's members, given the first member that each item applies to."""
    firsts = list(array_at(firsts_address, len(items)))
    require(firsts and firsts[0] == 0)
    runs = list(pairwise([*firsts, count]))
    require(all(first < end for first, end in runs))
    return [item for item, (first, end) in zip(items, runs, strict=True) for _ in range(first, end)]


def _flat_copy(to: int, source: int, size: int, attributes: Any) -> _Copy:
    return _checked(copy(to, source, size), attributes.srcAccessOrder, attributes.flags)


def _flat_copies(
    to: int, sources: int, sizes: int, count: int, attributes: int, firsts: int, attribute_count: int
) -> Iterator[_Copy]:
    each = spread(array_at(attributes, attribute_count, abi.CUmemcpyAttributes), firsts, count)
    return map(_flat_copy, array_at(to, count), array_at(sources, count), array_at(sizes, count), each)


@export("cuMemcpyBatchAsync_v2 cudaMemcpyBatchAsync", "p p p z p p z p")
def copy_batch(*arguments: int) -> None:
    *batch, stream = arguments
    _issue(_flat_copies(*batch), stream)


@export("cuMemcpyBatchAsync cudaMemcpyBatchAsync@12", "p p p z p p z p p")
def copy_batch_12(*arguments: int) -> None:
    *batch, failed_index, stream = arguments
    if failed_index:
        value_at(failed_index).value = _NO_FAILURE
    _issue(_flat_copies(*batch), stream, failed_index)


@export("cuMemcpyWithAttributesAsync cudaMemcpyWithAttributesAsync", "p p z * p", abi.CUmemcpyAttributes)
def copy_with_attributes(to: int, source: int, size: int, attributes: Any, stream: int) -> None:
    _issue([_flat_copy(to, source, size, attributes)], stream)


def _is_array(operand: Any) -> bool:
    require_member(operand.type, abi.CUmemcpy3DOperandType)
    return bool(operand.type == abi.CU_MEMCPY_OPERAND_TYPE_ARRAY)


def _volume_copy(plan: Any) -> _Copy:
    """If an array takes part, lengths count its elements. Otherwise they count bytes."""
    arrays = [SESSION.get(operand.op.array.array, CudaArray) for operand in (plan.src, plan.dst) if _is_array(operand)]
    element_sizes = {array.format.size for array in arrays}
    require(len(element_sizes) <= 1)
    element_bytes = max(element_sizes, default=1)
    extent = Extent(plan.extent.width * element_bytes, plan.extent.height, plan.extent.depth)
    require(extent.size)

    def box(operand: Any) -> Box:
        if _is_array(operand):
            at = operand.op.array.offset
            return in_array(operand.op.array.array, extent, Position(at.x * element_bytes, at.y, at.z))
        memory = operand.op.ptr
        pitch = memory.rowLength * element_bytes or extent.width
        rows = memory.layerHeight or extent.height
        require(pitch >= extent.width and rows >= extent.height)
        return in_pitched(memory.ptr, False, pitch, rows, extent)

    return _checked(Transfer(box(plan.dst), box(plan.src)), plan.srcAccessOrder, plan.flags)


@export("cuMemcpy3DBatchAsync cudaMemcpy3DBatchAsync@12", "z p p z p")
def copy_volumes_12(count: int, plans: int, failed_index: int, flags: int, stream: int) -> None:
    require(count and not flags)
    _issue(map(_volume_copy, array_at(plans, count, abi.CUDA_MEMCPY3D_BATCH_OP)), stream, failed_index)


@export("cuMemcpy3DBatchAsync_v2 cudaMemcpy3DBatchAsync", "z p z p")
def copy_volumes(count: int, plans: int, flags: int, stream: int) -> None:
    copy_volumes_12(count, plans, 0, flags, stream)


@export("cuMemcpy3DWithAttributesAsync cudaMemcpy3DWithAttributesAsync", "p z p")
def copy_volume_with_attributes(plan: int, flags: int, stream: int) -> None:
    copy_volumes(1, plan, flags, stream)
