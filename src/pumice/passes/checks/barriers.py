"""Finds a barrier that only some threads reach, while the others go on working or wait at another.

Threads that exit at once are excused, as they are on a GPU.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Access, Variable
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region, const
from pumice.ir.terms import Term, constant
from pumice.ir.types import I32, Space
from pumice.passes.barriers import barrier_holders
from pumice.passes.checks.shadows import Shadows
from pumice.passes.checks.sites import report
from pumice.passes.dead_code import has_effect
from pumice.passes.uniformity import Level, Uniformity

_SHARED = Access(Space.SHARED)


def check_divergence(region: Region, shadows: Shadows, own: set[Instr]) -> None:
    holding, uniformity = barrier_holders(region), Uniformity(region)
    divergent = {instr for instr in holding if instr.regions and uniformity.control(instr) > Level.BLOCK}
    if not divergent:
        return
    # Three words: how many barriers the block has passed, the last that a thread came to, and where that one is.
    state, passed = shadows.reserve(12), Variable("passed", I32)
    shadows.prologue.set(passed, const(I32, 0))
    numbers = {instr: number for number, instr in enumerate(region.walk())}

    def visit(region: Region, is_followed: bool) -> None:
        old, region.body = region.body, []
        builder = Builder(region)
        last = max((at for at, i in enumerate(old) if any(j in own and has_effect(j) for j in i.walk())), default=-1)
        for at, instr in enumerate(old):
            if instr.op in ops.BARRIERS:
                arrive(builder, instr)
            for nested in instr.regions if instr in holding else ():
                visit(nested, is_followed or at < last)
            builder.body.append(instr)
            if instr.op in ops.BARRIERS:
                constant(builder, I32, state).store(Term(builder, builder.get(passed)), _SHARED)
            if instr in divergent and (is_followed or at < last):
                barrier = next(inner for inner in instr.walk() if inner.op in ops.BARRIERS)
                count = Term(builder, builder.get(passed))
                verify(barrier, constant(builder, I32, state).load(I32, _SHARED).eq(count), "others skip")

    def arrive(builder: Builder, barrier: Instr) -> None:
        count, place = Term(builder, builder.get(passed)) + 1, constant(builder, I32, state + 4)
        is_first = place.load(I32, _SHARED).ne(count)
        verify(barrier, is_first | (place + 4).load(I32, _SHARED).eq(numbers[barrier]), "others wait at another")
        place.store(count, _SHARED)
        (place + 4).store(count.like(numbers[barrier]), _SHARED)
        builder.set(passed, count.value)

    def verify(barrier: Instr, holds: Term, how: str) -> None:
        text = f"a barrier is divergent: some threads reach it and {how}"
        holds.apply(ops.VERIFY, report(shadows.interface, barrier, text, holds.like(0, I32)))

    visit(region, False)
