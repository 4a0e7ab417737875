"""Finds a barrier that only some threads reach, while the others go on working or wait at another.

Threads that exit at once are excused, as they are on a GPU.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.abi import NO_ADDRESS
from pumice.ir.attributes import Access, Variable
from pumice.ir.builder import Builder
from pumice.ir.matching import barrier_holders, has_effect
from pumice.ir.nodes import Instr, Region, const
from pumice.ir.terms import Term, constant
from pumice.ir.types import I32, I64, Space
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.checks.shadows import Shadows
from pumice.passes.checks.sites import report

_SHARED = Access(Space.SHARED)


class _Counter(NamedTuple):
    """Each thread's own count, and the address of the latest that any thread has reached."""

    own: Variable
    address: int

    def advance(self, builder: Builder) -> None:
        count = Term(builder, builder.get(self.own)) + 1
        builder.set(self.own, count.value)
        count.like(self.address).store(count, _SHARED)

    def is_current(self, builder: Builder) -> Term:
        return constant(builder, I32, self.address).load(I32, _SHARED).eq(Term(builder, builder.get(self.own)))


def check_divergence(region: Region, shadows: Shadows, own: set[Instr]) -> None:
    holding, uniformity = barrier_holders(region), Uniformity(region)
    divergent = {instr for instr in holding if instr.regions and uniformity.control(instr) > Level.BLOCK}
    if divergent:
        _Divergence(shadows, own, holding, divergent).visit(region, False, [])


class _Divergence:
    """Those that skip a barrier may run before or after those that reach it, so both sides look."""

    def __init__(self, shadows: Shadows, own: set[Instr], holding: set[Instr], divergent: set[Instr]) -> None:
        self.shadows, self.own, self.holding, self.divergent = shadows, own, holding, divergent
        self.numbers: dict[Instr, int] = {}
        self.passed = self.counter()  # barriers
        self.latest = shadows.reserve(8)  # the count of the last that a thread came to, and which one that is

    def counter(self) -> _Counter:
        variable = Variable("count", I32)
        self.shadows.prologue.set(variable, const(I32, 0))
        return _Counter(variable, self.shadows.reserve(4))

    def visit(self, region: Region, is_followed: bool, around: list[_Counter]) -> None:
        """`around` count how often each enclosing construct has been left for further work."""
        old, region.body = region.body, []
        builder = Builder(region)
        working = (at for at, outer in enumerate(old) if any(i in self.own and has_effect(i) for i in outer.walk()))
        last = max(working, default=-1)
        for at, instr in enumerate(old):
            left = [self.counter()] if instr in self.divergent and (is_followed or at < last) else []
            if instr.op in ops.BARRIERS:
                self.arrive(builder, instr, around)
            for nested in instr.regions if instr in self.holding else ():
                self.visit(nested, is_followed or at < last, around + left)
            builder.body.append(instr)
            if instr.op in ops.BARRIERS:
                self.passed.advance(builder)
            for counter in left:
                barrier = next(inner for inner in instr.walk() if inner.op in ops.BARRIERS)
                self.verify(barrier, self.passed.is_current(builder), "skip it")
                counter.advance(builder)

    def arrive(self, builder: Builder, barrier: Instr, around: list[_Counter]) -> None:
        for counter in around:
            self.verify(barrier, counter.is_current(builder), "skip it")
        count, place = Term(builder, builder.get(self.passed.own)) + 1, constant(builder, I32, self.latest)
        number = count.like(self.numbers.setdefault(barrier, len(self.numbers)))
        agrees = place.load(I32, _SHARED).ne(count) | (place + 4).load(I32, _SHARED).eq(number)
        self.verify(barrier, agrees, "wait at another")
        place.store(count, _SHARED)
        (place + 4).store(number, _SHARED)

    def verify(self, barrier: Instr, holds: Term, how: str) -> None:
        text = f"a barrier is divergent: some threads reach it, and others {how}"
        holds.apply(ops.VERIFY, report(self.shadows.plan, barrier, text, holds.like(NO_ADDRESS, I64)))
