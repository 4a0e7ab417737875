"""Finds a barrier that only some threads reach, while the others go on working or wait at another.

Threads that exit at once are excused, as they are on a GPU. Each thread counts the barriers that it has passed, and
how often it has left a divergent construct that holds one. Shared memory has the latest count that any thread has
reached. A thread whose own count is behind has missed something that another did.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.findings.finding import Kind
from pumice.ir import ops
from pumice.ir.attributes import Access, Variable
from pumice.ir.builder import Builder
from pumice.ir.matching import barrier_holders, has_effect
from pumice.ir.nodes import Instr, Region, const
from pumice.ir.terms import Term, constant
from pumice.ir.types import I32, Space
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.checks.shadows import Shadows
from pumice.passes.checks.sites import require

_SHARED = Access(Space.SHARED)
_WORD_BYTES = 4


def check_divergence(region: Region, shadows: Shadows, watched: set[Instr]) -> None:
    with_barriers = barrier_holders(region)
    uniformity = Uniformity(region)
    divergent = {instr for instr in with_barriers if instr.regions and uniformity.control(instr) > Level.BLOCK}
    if divergent:
        _DivergenceDetector(shadows, watched, with_barriers, divergent).visit(region, is_followed=False, enclosing=[])


class _Counter(NamedTuple):
    """Each thread's own count, and the address of the latest count that any thread has reached."""

    own: Variable
    latest: int

    def advance(self, builder: Builder) -> None:
        count = Term(builder, builder.get(self.own)) + 1
        builder.set(self.own, count.value)
        count.like(self.latest).store(count, _SHARED)

    def is_current(self, builder: Builder) -> Term:
        return constant(builder, I32, self.latest).load(I32, _SHARED).eq(Term(builder, builder.get(self.own)))


class _DivergenceDetector:
    """The threads that skip a barrier may run before or after those that reach it, so both sides check."""

    def __init__(self, shadows: Shadows, watched: set[Instr], with_barriers: set[Instr], divergent: set[Instr]) -> None:
        self.shadows = shadows
        self.watched = watched
        self.with_barriers = with_barriers
        self.divergent = divergent
        self.numbers: dict[Instr, int] = {}
        self.barriers_passed = self.new_counter()
        # Two words: how many barriers the last thread to reach one had come to, and the number of that barrier.
        self.last_arrival = shadows.reserve(2 * _WORD_BYTES)

    def new_counter(self) -> _Counter:
        variable = Variable("count", I32)
        self.shadows.prologue.set(variable, const(I32, 0))
        return _Counter(variable, self.shadows.reserve(_WORD_BYTES))

    def does_work(self, instr: Instr) -> bool:
        return any(inner in self.watched and has_effect(inner) for inner in instr.walk())

    def visit(self, region: Region, is_followed: bool, enclosing: list[_Counter]) -> None:
        """`is_followed` says that work comes after the region. `enclosing` count the exits of constructs around it."""
        instrs = region.body
        region.body = []
        builder = Builder(region)
        last_work = max((index for index, instr in enumerate(instrs) if self.does_work(instr)), default=-1)
        for index, instr in enumerate(instrs):
            work_follows = is_followed or index < last_work
            if instr.op in ops.BARRIERS:
                self.check_arrival(builder, instr, enclosing)
                builder.body.append(instr)
                self.barriers_passed.advance(builder)
            elif instr in self.with_barriers:
                self.visit_construct(builder, instr, work_follows, enclosing)
            else:
                builder.body.append(instr)

    def visit_construct(
        self, builder: Builder, construct: Instr, work_follows: bool, enclosing: list[_Counter]
    ) -> None:
        exits = self.new_counter() if construct in self.divergent and work_follows else None
        for nested in construct.regions:
            self.visit(nested, work_follows, [*enclosing, exits] if exits else enclosing)
        builder.body.append(construct)
        if exits:
            barrier = next(inner for inner in construct.walk() if inner.op in ops.BARRIERS)
            self.verify(barrier, self.barriers_passed.is_current(builder), "skip it")
            exits.advance(builder)

    def check_arrival(self, builder: Builder, barrier: Instr, enclosing: list[_Counter]) -> None:
        for exits in enclosing:
            self.verify(barrier, exits.is_current(builder), "skip it")
        count = Term(builder, builder.get(self.barriers_passed.own)) + 1
        number = count.like(self.numbers.setdefault(barrier, len(self.numbers)))
        count_place = constant(builder, I32, self.last_arrival)
        number_place = count_place + _WORD_BYTES
        is_first = count_place.load(I32, _SHARED).ne(count)
        self.verify(barrier, is_first | number_place.load(I32, _SHARED).eq(number), "wait at another")
        count_place.store(count, _SHARED)
        number_place.store(number, _SHARED)

    def verify(self, barrier: Instr, holds: Term, what_others_do: str) -> None:
        predicate = f"is divergent: some threads reach it, and others {what_others_do}"
        require(self.shadows.plan, barrier, Kind.DIVERGENT_BARRIER, predicate, holds)
