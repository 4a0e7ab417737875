"""Operations of a stream on single words of memory: waiting for a value, and writing one."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.api.transfers import Box, Extent
from pumice.cuda.c_data import array_at
from pumice.cuda.enums import names_in, require_flags, require_member
from pumice.cuda.exports import export
from pumice.cuda.session import Context
from pumice.cuda.status import require, unsupported
from pumice.cuda.work import NodeType, Work, poll, stream_of
from pumice.runtime.transfers import Fill
from pumice.runtime.work import Footprint, HostCall, Span

_MOST_OPERATIONS = 255
_WAITS = {abi.CU_STREAM_MEM_OP_WAIT_VALUE_32: 4, abi.CU_STREAM_MEM_OP_WAIT_VALUE_64: 8}  # with the bytes of each
_WRITES = {abi.CU_STREAM_MEM_OP_WRITE_VALUE_32: 4, abi.CU_STREAM_MEM_OP_WRITE_VALUE_64: 8}
# Each test takes the word in memory, the operation's value, and the count of values that a word can have.
_TESTS: dict[int, Callable[[int, int, int], bool]] = {
    abi.CU_STREAM_WAIT_VALUE_GEQ: lambda word, value, modulus: (word - value) % modulus < modulus // 2,
    abi.CU_STREAM_WAIT_VALUE_EQ: lambda word, value, modulus: word == value,
    abi.CU_STREAM_WAIT_VALUE_AND: lambda word, value, modulus: word & value != 0,
    abi.CU_STREAM_WAIT_VALUE_NOR: lambda word, value, modulus: word | value != modulus - 1,
}


class Batch(NamedTuple):
    """These are the parameters of a node. `operations` is a copy of the program's array."""

    operations: Any
    context: Context


def _word_at(address: int, size: int) -> Box:
    box = Box(address, Extent(size), on_device=True)
    require(address % size == 0 and box.allocation and not box.allocation.is_managed)
    return box


def _wait(request: Any, size: int, context: Context) -> Callable[[], None]:
    if request.flags & abi.CU_STREAM_WAIT_VALUE_FLUSH:
        raise unsupported("CU_STREAM_WAIT_VALUE_FLUSH")
    require(request.flags in _TESTS)
    test = _TESTS[request.flags]
    box = _word_at(request.address, size)
    modulus = 1 << 8 * size
    value = request.value64 % modulus

    def is_ready() -> bool:
        word = int.from_bytes(box.place.load(box.extent).tobytes(), "little")
        return test(word, value, modulus)

    return partial(poll, is_ready, context)


def _write(request: Any, size: int) -> Callable[[], None]:
    """A write always follows the stream's earlier work, so the flag that allows otherwise changes nothing."""
    require_flags(request.flags, abi.CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER)
    box = _word_at(request.address, size)
    return Fill(box.place, request.value64.to_bytes(8, "little")[:size], box.extent).run


def batch_work(count: int, address: int, context: Context) -> Work:
    require(count <= _MOST_OPERATIONS)
    operations = (abi.CUstreamBatchMemOpParams * count)(*array_at(address, count, abi.CUstreamBatchMemOpParams))
    steps = []
    reads = []
    writes = []
    for operation in operations:
        kind = operation.operation
        require_member(kind, abi.CUstreamBatchMemOpType)
        if kind in _WAITS:
            steps.append(_wait(operation.waitValue, _WAITS[kind], context))
            reads.append(Span(operation.waitValue.address, _WAITS[kind]))
        elif kind in _WRITES:
            steps.append(_write(operation.writeValue, _WRITES[kind]))
            writes.append(Span(operation.writeValue.address, _WRITES[kind]))
        elif kind == abi.CU_STREAM_MEM_OP_BARRIER:  # the operations are in order already
            require_member(operation.memoryBarrier.flags, abi.CUstreamMemoryBarrier_flags)
        else:
            raise unsupported(names_in(abi.CUstreamBatchMemOpType)[kind])

    def run() -> None:
        for step in steps:
            if not context.sticky:
                step()

    piece = HostCall(run, footprint=Footprint(reads, writes))
    return Work(NodeType.MEMORY_OPERATIONS, piece, Batch(operations, context))


@export("cuStreamBatchMemOp_v2", "p u p 0")
def submit_batch(handle: int, count: int, address: int) -> None:
    stream = stream_of(handle)
    stream.submit(batch_work(count, address, stream.context))


def _submit_one(kind: int, stream: int, address: int, value: int, flags: int) -> None:
    """A wait and a write are laid out alike."""
    operation = abi.CUstreamBatchMemOpParams(kind)
    operation.waitValue.address = address
    operation.waitValue.value64 = value
    operation.waitValue.flags = flags
    submit_batch(stream, 1, ctypes.addressof(operation))


for _name, _kind, _signature in (
    ("cuStreamWaitValue32", abi.CU_STREAM_MEM_OP_WAIT_VALUE_32, "p p u u"),
    ("cuStreamWaitValue64", abi.CU_STREAM_MEM_OP_WAIT_VALUE_64, "p p z u"),
    ("cuStreamWriteValue32", abi.CU_STREAM_MEM_OP_WRITE_VALUE_32, "p p u u"),
    ("cuStreamWriteValue64", abi.CU_STREAM_MEM_OP_WRITE_VALUE_64, "p p z u"),
):
    export(f"{_name}_v2", _signature)(partial(_submit_one, _kind))
