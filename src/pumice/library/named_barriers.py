"""PTX's named barriers for some of a block's warps, built from words of shared memory.

The rules are those of the PTX ISA, under "bar, barrier" and "exit". Threads arrive by whole warps. A barrier that
waits for all the threads of the block does not wait for those that have exited. The waits bring in the state machine.
"""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Access, Atomic, Fence, Lifetime, Scope, Symbol, Update
from pumice.ir.builder import Builder
from pumice.ir.signature import MAX_THREADS
from pumice.ir.terms import Term, constant, iterate, query
from pumice.ir.types import BOOL, I32, Space
from pumice.library.atomics import retry
from pumice.library.warps import present, shuffle

_BARRIERS = 16
_WORD_BYTES = 4
_SHARED = Access(Space.SHARED, volatile=True, scope=Scope.BLOCK)
_PRIVATE = Access(Space.PRIVATE)

# Shared memory has a word for each barrier, then a count of the warps that have exited, then one of each warp's
# threads that have.
_EXITED_WARPS = _BARRIERS * _WORD_BYTES
_EXITED_THREADS = _EXITED_WARPS + _WORD_BYTES
_TABLE_BYTES = _EXITED_THREADS + MAX_THREADS // WARP_SIZE * _WORD_BYTES

# From its lowest bit up, a barrier's word has the warps that have arrived, their votes, the votes of the last round,
# and the round's number.
_VOTES_SHIFT = 6
_LAST_VOTES_SHIFT = 17
_ROUND_SHIFT = 28
_ARRIVED_MASK = (1 << _VOTES_SHIFT) - 1
_VOTES_MASK = (1 << (_LAST_VOTES_SHIFT - _VOTES_SHIFT)) - 1
_NO_ROUND = -1


class NamedBarriers:
    """The barriers of one kernel. Its code must start with `initialize` and end with `note_exit`."""

    def __init__(self) -> None:
        self.table = Symbol("barriers", Space.SHARED, _TABLE_BYTES, _WORD_BYTES)
        # For each barrier of the whole block, the round at which the warp last arrived without waiting.
        self.pending = Symbol("arrivals", Space.PRIVATE, _BARRIERS * _WORD_BYTES, _WORD_BYTES, Lifetime.THREAD)
        self.has_arrivals = False

    def initialize(self, builder: Builder) -> None:
        table = query(builder, ops.ADDRESS, self.table)
        zero = table.like(0)
        for offset in range(0, _EXITED_THREADS, _WORD_BYTES):
            (table + offset).store(zero, _SHARED)
        self.exited_threads(builder).store(zero, _SHARED)
        if self.has_arrivals:
            _for_each_barrier(builder, lambda number: self.pending_round(number).store(zero.like(_NO_ROUND), _PRIVATE))
        builder.emit(ops.BARRIER)

    def arrive(self, number: Term, threads: Term) -> None:
        self.has_arrivals = True
        round = self.count_in(number, threads, vote=number.like(0, BOOL))
        self.pending_round(number).store(_is_whole_block(threads).select(round, _NO_ROUND), _PRIVATE)

    def sync(self, number: Term, threads: Term, vote: Term) -> Term:
        """Waits at a barrier, and returns in how many of its threads the vote holds."""
        builder = number.builder
        word = self.word(number)
        round = self.count_in(number, threads, vote)
        self.pending_round(number).store(round.like(_NO_ROUND), _PRIVATE)
        is_whole_block = _is_whole_block(threads)

        def poll(_: Term) -> list[Term]:
            # An exiting warp withdraws its arrival before it counts as exited, so this order counts none twice.
            exited = (query(builder, ops.ADDRESS, self.table) + _EXITED_WARPS).load(I32, _SHARED)
            _fence(builder)
            seen = word.load(I32, _SHARED)
            all_are_in = is_whole_block & (((seen & _ARRIVED_MASK) + exited) * WARP_SIZE >= threads)
            return [_round_of(seen).eq(round) & ~all_are_in, seen]

        (seen,) = iterate([round], poll)
        with builder.when(_round_of(seen).eq(round).value):
            # The others have exited, so no arrival will open the barrier.
            retry(word, I32, _SHARED, lambda old: _round_of(old).eq(round).select(_opened(old), old))
        _fence(builder)
        return (word.load(I32, _SHARED) >> _LAST_VOTES_SHIFT) & _VOTES_MASK

    def note_exit(self, builder: Builder) -> None:
        """The last thread of each warp counts the warp as exited."""
        add = Atomic(Space.SHARED, Update.ADD, Scope.BLOCK)
        _fence(builder)
        exited = self.exited_threads(builder).apply(ops.ATOMIC, 1, attr=add) + 1
        lanes = (block_threads(builder) - query(builder, ops.WARP_ID) * WARP_SIZE).umin(WARP_SIZE)
        with builder.when(exited.eq(lanes).value):
            if self.has_arrivals:
                _for_each_barrier(builder, self.withdraw)
            _fence(builder)
            (query(builder, ops.ADDRESS, self.table) + _EXITED_WARPS).apply(ops.ATOMIC, 1, attr=add)

    def withdraw(self, number: Term) -> None:
        """Takes back this warp's arrival, if its round is still open, since the warp will now count as exited."""
        round = self.pending_round(number).load(I32, _PRIVATE)
        retry(self.word(number), I32, _SHARED, lambda old: _round_of(old).eq(round).select(old - 1, old))

    def count_in(self, number: Term, threads: Term, vote: Term) -> Term:
        """Counts this warp in, and returns the round that it has joined. The last warp to come opens the barrier."""
        builder = number.builder
        everyone = number.like(-1)
        everyone.apply(ops.WARP_SYNC)
        _fence(builder)
        leader = present(everyone).lowest_bit()
        votes = vote.apply(ops.BALLOT, everyone).popcount()

        def with_this_warp(old: Term) -> Term:
            new = old + 1 + (votes << _VOTES_SHIFT)
            return ((new & _ARRIVED_MASK) * WARP_SIZE >= threads).select(_opened(new), new)

        is_leader = query(builder, ops.LANE_ID).eq(leader)
        old = is_leader.choose(lambda: retry(self.word(number), I32, _SHARED, with_this_warp), lambda: number.like(0))
        return _round_of(shuffle(old, leader, everyone))

    def word(self, number: Term) -> Term:
        return query(number.builder, ops.ADDRESS, self.table) + number % _BARRIERS * _WORD_BYTES

    def pending_round(self, number: Term) -> Term:
        return query(number.builder, ops.ADDRESS, self.pending) + number % _BARRIERS * _WORD_BYTES

    def exited_threads(self, builder: Builder) -> Term:
        return query(builder, ops.ADDRESS, self.table) + _EXITED_THREADS + query(builder, ops.WARP_ID) * _WORD_BYTES


def block_threads(builder: Builder) -> Term:
    width, height, depth = (query(builder, ops.BLOCK_SIZE, axis) for axis in range(3))
    return width * height * depth


def _is_whole_block(threads: Term) -> Term:
    """Returns whether a barrier's count, which is rounded up to whole warps, is that of the block."""
    return ((threads - 1) // WARP_SIZE).eq((block_threads(threads.builder) - 1) // WARP_SIZE)


def _round_of(word: Term) -> Term:
    return word >> _ROUND_SHIFT


def _opened(word: Term) -> Term:
    """Returns a barrier's word at the start of the next round."""
    votes = (word >> _VOTES_SHIFT) & _VOTES_MASK
    return ((_round_of(word) + 1) << _ROUND_SHIFT) | (votes << _LAST_VOTES_SHIFT)


def _for_each_barrier(builder: Builder, action: Callable[[Term], None]) -> None:
    def step(number: Term) -> list[Term]:
        action(number)
        return [number + 1 < _BARRIERS, number + 1]

    iterate([constant(builder, I32, 0)], step)


def _fence(builder: Builder) -> None:
    builder.emit(ops.FENCE, attr=Fence(Scope.BLOCK))
