"""Barriers for some of a block's threads, built from words of memory. Their waits bring in the state machine."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Access, Fence, Scope
from pumice.ir.terms import Term, iterate, query
from pumice.ir.types import I32, I64, Space
from pumice.library.atomics import retry
from pumice.library.warps import present, shuffle

_SHARED = Access(Space.SHARED, volatile=True, scope=Scope.BLOCK)

# A counted barrier's word: the warps that have arrived, their votes, the last round's votes, the round.
_VOTES, _LAST_VOTES, _ROUND = 6, 17, 28
_VOTES_MASK = (1 << _LAST_VOTES - _VOTES) - 1

# A phased barrier's first word: the arrivals still to come, and the phase. Its second holds those expected.
_PHASE = 31
_COUNT_MASK = (1 << 20) - 1


def _fence(term: Term) -> None:
    term.builder.emit(ops.FENCE, attr=Fence(Scope.BLOCK))


def arrive(word: Term, threads: Term, vote: Term) -> Term:
    """Count this warp in, and return the round that it joined. The word starts at zero."""
    everyone = word.like(-1)
    everyone.apply(ops.WARP_SYNC)
    _fence(word)
    leader, votes = present(everyone).lowest_bit(), vote.apply(ops.BALLOT, everyone).popcount()

    def count_in(old: Term) -> Term:
        new = old + 1 + (votes << _VOTES)
        opened = (old >> _ROUND) + 1 << _ROUND | (new >> _VOTES & _VOTES_MASK) << _LAST_VOTES
        return ((new & (1 << _VOTES) - 1) * WARP_SIZE >= threads).select(opened, new)

    leads = query(word.builder, ops.LANE_ID).eq(leader)
    return (
        shuffle(leads.choose(lambda: retry(word, I32, _SHARED, count_in), lambda: word.like(0)), leader, everyone)
        >> _ROUND
    )


def wait(word: Term, round: Term) -> Term:
    """Wait for a round to end, and return its votes."""

    def poll(_: Term) -> list[Term]:
        seen = word.load(I32, _SHARED)
        return [(seen >> _ROUND).eq(round), seen]

    (last,) = iterate([round], poll)
    _fence(word)
    return last >> _LAST_VOTES & _VOTES_MASK


def start_phases(barrier: Term, expected: Term) -> None:
    barrier.store(expected, _SHARED)
    (barrier + 4).store(expected, _SHARED)


def arrive_in_phase(barrier: Term, count: Term, leaving: bool) -> Term:
    """Returns the state before, which names the phase. One that is `leaving` is not expected again."""
    _fence(barrier)
    if leaving:
        retry(barrier + 4, I32, _SHARED, lambda expected: expected - count)

    def count_in(old: Term) -> Term:
        renewed = ~old & 1 << _PHASE | (barrier + 4).load(I32, _SHARED)
        return (old & _COUNT_MASK).eq(count).select(renewed, old - count)

    return retry(barrier, I32, _SHARED, count_in).resize(I64)


def phase_of(state: Term) -> Term:
    return state.resize(I32) >> _PHASE


def pending_of(state: Term) -> Term:
    return state.resize(I32) & _COUNT_MASK


def phase_is_over(barrier: Term, parity: Term) -> Term:
    over = phase_of(barrier.load(I32, _SHARED)).ne(parity & 1)
    _fence(barrier)
    return over
