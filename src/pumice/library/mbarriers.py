"""PTX's mbarrier objects, as "mbarrier" in the PTX ISA describes them, built from two words of shared memory.

The first word has the arrivals that are still to come, and the phase. The second has the arrivals that each phase
expects. The state that an arrival returns is the first word as it was before.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Access, Fence, Scope
from pumice.ir.terms import Term
from pumice.ir.types import I32, I64, Space
from pumice.library.atomics import retry

_SHARED = Access(Space.SHARED, volatile=True, scope=Scope.BLOCK)
_EXPECTED_OFFSET = 4
_PHASE_SHIFT = 31
_PENDING_MASK = (1 << 20) - 1


def start_phases(barrier: Term, expected: Term) -> None:
    barrier.store(expected, _SHARED)
    (barrier + _EXPECTED_OFFSET).store(expected, _SHARED)


def arrive_in_phase(barrier: Term, count: Term, leaving: bool) -> Term:
    """Returns the state before the arrival. A thread that is `leaving` is not expected in later phases."""
    barrier.builder.emit(ops.FENCE, attr=Fence(Scope.BLOCK))
    if leaving:
        retry(barrier + _EXPECTED_OFFSET, I32, _SHARED, lambda expected: expected - count)

    def count_in(old: Term) -> Term:
        next_phase = ~old & (1 << _PHASE_SHIFT)
        renewed = next_phase | (barrier + _EXPECTED_OFFSET).load(I32, _SHARED)
        return (old & _PENDING_MASK).eq(count).select(renewed, old - count)

    return retry(barrier, I32, _SHARED, count_in).resize(I64)


def phase_of(state: Term) -> Term:
    return state.resize(I32) >> _PHASE_SHIFT


def pending_of(state: Term) -> Term:
    return state.resize(I32) & _PENDING_MASK


def phase_is_over(barrier: Term, parity: Term) -> Term:
    is_over = phase_of(barrier.load(I32, _SHARED)).ne(parity & 1)
    barrier.builder.emit(ops.FENCE, attr=Fence(Scope.BLOCK))
    return is_over
