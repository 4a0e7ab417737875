"""Device `malloc` and `free`, over a bitmap that has one bit for each granule of 16 bytes.

The heap's buffer holds a header, the bitmap and the granules, in that order. A block is a run of granules, and its
first granule holds the run's length. Free neighbours are just adjacent zeros, so freed memory serves any size.

No thread ever waits for another, which threads in lockstep could not do. A thread claims a run with one atomic
operation for each word of the bitmap. If another thread was quicker, it gives back what it took, and looks further on.
"""

from __future__ import annotations

import struct

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import LOCK_FREE, Access, Atomic, Fence, Scope, Update
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, iterate, query
from pumice.ir.types import BOOL, I64, Space, align_up

BYTES = 32 << 20  # the size of a buffer whose header is all zeros; CUDA's default heap has 8 MB

GRANULE = 16  # bytes, which is the alignment that CUDA promises
_WORD_BITS = 64
_WORD_BYTES = 8
_BYTES_PER_WORD = _WORD_BYTES + _WORD_BITS * GRANULE  # a word of the bitmap and its granules

# The offsets of the header's 64-bit fields.
_WORDS = 0  # the length of the bitmap, or 0 for `_DEFAULT_WORDS`. It is even, so that the granules are aligned.
_CURSOR = 8  # the granule at which the next search starts. Any value is right, but a good one saves time.
_USED = 16  # how many granules are in use, at least. It lets a request fail at once when the heap is full.
_HEADER_BYTES = 64

_DEFAULT_WORDS = (BYTES - _HEADER_BYTES) // _BYTES_PER_WORD // 2 * 2

# A block of more than this part of the heap goes as low as it can, so that a few such blocks can fill the heap.
_LARGE_PART = 64

_VOLATILE = Access(Space.GLOBAL, volatile=True)


def layout(block_bytes: int | None) -> tuple[int, bytes]:
    """Returns the size of a buffer that can hold one block of `block_bytes`, and the bytes that it must start with."""
    words = _DEFAULT_WORDS
    if block_bytes is not None:
        bytes_served = _WORD_BITS * GRANULE
        words = align_up(block_bytes + GRANULE, 2 * bytes_served) // bytes_served
    start = struct.pack("<Q", words).ljust(_HEADER_BYTES + words * _WORD_BYTES, b"\0")
    return _HEADER_BYTES + words * _BYTES_PER_WORD, start


def _atomic(address: Term, update: Update, operand: Term) -> Term:
    return address.apply(ops.ATOMIC, operand, attr=Atomic(Space.GLOBAL, update))


def _top_piece(first: Term, end: Term) -> tuple[Term, Term]:
    """Returns the start and the bit mask of the part of a run that lies in the run's last word."""
    start = ((end - 1) & -_WORD_BITS).umax(first)
    ones = first.like(-1) >> (_WORD_BITS - (end - start))
    return start, ones << (start % _WORD_BITS)


class _Heap:
    """A run of granules is given by its `first` one, and by the `end` that follows its last one.

    Runs are probed and claimed from the top down. So a search skips a whole run's length when it meets a block, and
    a rival for the same run loses at the first word, and goes on from the winner's end.
    """

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.header = query(builder, ops.LAUNCH_VALUE, LaunchValue.HEAP)
        words = (self.header + _WORDS).load(I64, Access(Space.GLOBAL))
        words = words.eq(0).select(_DEFAULT_WORDS, words)
        self.capacity = words * _WORD_BITS
        self.bitmap = self.header + _HEADER_BYTES
        self.granules = self.bitmap + words * _WORD_BYTES

    def word_of(self, granule: Term) -> Term:
        return self.bitmap + granule // _WORD_BITS * _WORD_BYTES

    def fence(self) -> None:
        self.builder.emit(ops.FENCE, attr=Fence(Scope.DEVICE))

    def probe(self, first: Term, end: Term) -> Term:
        """Returns `first` if the run is free, and otherwise the next granule at which a run so long may start."""

        def step(top: Term, _: Term) -> list[Term]:
            start, mask = _top_piece(first, top)
            word = self.word_of(start).load(I64, _VOLATILE)
            obstacles = word & mask
            # Every granule up to the highest obstacle is ruled out, and so are those in use just above it.
            ruled_out = word | (first.like(-1) >> obstacles.clz())
            candidate = (start & -_WORD_BITS) + (~ruled_out).lowest_bit()
            is_free = obstacles.eq(0)
            return [is_free & (start > first), start, is_free.select(first, candidate)]

        return iterate([end, first], step, LOCK_FREE)[1]

    def claim(self, first: Term, end: Term) -> Term:
        """Marks the whole run as used, or none of it. Returns whether it did."""

        def step(top: Term, expected: Term) -> list[Term]:
            start, mask = _top_piece(first, top)
            seen = self.word_of(start).apply(ops.CAS, expected, expected | mask, attr=_VOLATILE)
            is_taken = seen.eq(expected)
            again = is_taken.select(start > first, (seen & mask).eq(0))
            return [again, is_taken.select(start, top), is_taken.select(0, seen)]

        claimed_from = iterate([end, end.like(0)], step, LOCK_FREE)[0]
        is_whole = claimed_from.eq(first)
        with self.builder.unless(is_whole.value):
            self.release(claimed_from, end)
        return is_whole

    def release(self, first: Term, end: Term) -> None:
        def step(top: Term) -> list[Term]:
            start, mask = _top_piece(first, top)
            _atomic(self.word_of(start), Update.AND, ~mask)
            return [start > first, start]

        with self.builder.when((first < end).value):
            iterate([end], step, LOCK_FREE)

    def search(self, origin: Term, length: Term) -> Term:
        """Claims the first free run from `origin` on, or else from 0 on. Returns `capacity` if there is none."""
        last = self.capacity - length

        def step(first: Term, may_wrap: Term) -> list[Term]:
            end = first + length
            candidate = self.probe(first, end)
            is_claimed = candidate.eq(first).choose(lambda: self.claim(first, end), lambda: first.like(0, BOOL))
            is_past_end = candidate > last
            wraps = is_past_end & may_wrap
            following = is_past_end.select(wraps.select(0, self.capacity), candidate)
            return [wraps | ~(is_claimed | is_past_end), following, may_wrap & ~wraps]

        origin = (origin <= last).select(origin, 0)
        return iterate([origin, origin.ne(0)], step, LOCK_FREE)[0]

    def allocate(self, length: Term, size: Term) -> Term:
        """Returns the address of a new block's data, or 0."""
        cursor = self.header + _CURSOR
        # Threads that come at once take consecutive places from the cursor, and so do not contend.
        is_large = length > self.capacity // _LARGE_PART
        origin = is_large.choose(lambda: length.like(0), lambda: _atomic(cursor, Update.ADD, length))
        first = self.search(origin, length)
        is_found = first < self.capacity
        block = self.granules + first * GRANULE
        with self.builder.when(is_found.value):
            self.fence()
            block.apply(ops.NOTE_MALLOC, size)
            block.store(length, _VOLATILE)
            _atomic(self.header + _USED, Update.ADD, length)
            with self.builder.when((first.ne(origin) & ~is_large).value):
                cursor.store(first + length, _VOLATILE)
        return is_found.select(block + GRANULE, 0)


def malloc(size: Term) -> Term:
    heap = _Heap(size.builder)
    size = size.umin(heap.capacity * GRANULE)  # a larger request fails just the same, and this cannot overflow
    length = (size + (GRANULE - 1)) // GRANULE + 1
    used = (heap.header + _USED).load(I64, _VOLATILE)
    may_fit = (used <= heap.capacity) & (length <= heap.capacity - used)
    return may_fit.choose(lambda: heap.allocate(length, size), lambda: size.like(0))


def holds(pointer: Term) -> Term:
    heap = _Heap(pointer.builder)
    return (pointer - GRANULE - heap.granules) // GRANULE < heap.capacity


def free(pointer: Term) -> None:
    heap = _Heap(pointer.builder)
    block = pointer - GRANULE
    first = (block - heap.granules) // GRANULE
    is_in_heap = first < heap.capacity  # null is not
    with heap.builder.when(block.apply(ops.NOTE_FREE, is_in_heap).value):
        # A program that has overwritten the length must not make this write outside the bitmap.
        length = _atomic(block, Update.EXCHANGE, block.like(0)).umin(heap.capacity - first)
        _atomic(heap.header + _USED, Update.ADD, -length)
        heap.fence()
        heap.release(first, first + length)
        # Low memory is used again first, which keeps long-lived blocks together.
        _atomic(heap.header + _CURSOR, Update.UMIN, first)
