"""Device `malloc` and `free`: blocks of power-of-two sizes, with a lock-free list of free ones for each size.

The heap starts with the number of bytes handed out, then the lists' heads. A head is a block's offset and
a count of changes, so that a stale compare-and-swap fails. A block's first word links it while it is free,
and its second holds its size class.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Access, Fence, Scope
from pumice.ir.terms import Term, iterate, join, query
from pumice.ir.types import I32, I64, Space
from pumice.library.atomics import retry

BYTES = 32 << 20  # CUDA's default is 8 MB, and a block may be just over half unused
HEADER_BYTES = 256
_BLOCK_HEADER = 16
_SHARED_WORD = Access(Space.GLOBAL, volatile=True)


def _head(heap: Term, size_class: Term) -> Term:
    return heap + size_class.resize(I64) * 8


def malloc(size: Term) -> Term:
    builder = size.builder
    heap = query(builder, ops.LAUNCH_VALUE, "heap")
    size_class = 32 - (size.umin(BYTES).resize(I32) + (_BLOCK_HEADER - 1)).clz()
    head, length = _head(heap, size_class), size_class.like(1) << size_class

    def pop(expected: Term) -> list[Term]:
        block, changes = expected.split(2)
        builder.emit(ops.FENCE, attr=Fence(Scope.DEVICE))
        following = block.eq(0).select(0, (heap + block.resize(I64)).load(I32, _SHARED_WORD))
        seen = head.apply(ops.CAS, expected, join([following, changes + 1]), attr=_SHARED_WORD)
        return [seen.ne(expected), seen]

    def carve() -> Term:
        room = BYTES - HEADER_BYTES
        used = retry(heap, I32, _SHARED_WORD, lambda used: (used + length <= room).select(used + length, used))
        return (used + length <= room).select(used + HEADER_BYTES, 0)

    reused = iterate([head.load(I64, _SHARED_WORD)], pop)[0].resize(I32)
    block = reused.ne(0).choose(lambda: reused, carve)
    address = heap + block.resize(I64)
    with builder.when(block.ne(0).value):
        (address + 4).store(size_class, _SHARED_WORD)
    return block.ne(0).select(address + _BLOCK_HEADER, 0)


def free(pointer: Term) -> None:
    builder = pointer.builder
    heap, address = query(builder, ops.LAUNCH_VALUE, "heap"), pointer - _BLOCK_HEADER

    def push(head: Term) -> Term:
        first, changes = head.split(2)
        address.store(first, _SHARED_WORD)
        builder.emit(ops.FENCE, attr=Fence(Scope.DEVICE))
        return join([(address - heap).resize(I32), changes + 1])

    with builder.when(pointer.ne(0).value):
        retry(_head(heap, (address + 4).load(I32, _SHARED_WORD)), I64, _SHARED_WORD, push)
