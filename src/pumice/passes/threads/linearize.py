"""Makes a group of threads take the same path, with a mask that says which of them are really there.

A divergent arm runs if a vote finds any thread that wants it, and a divergent loop until none does. Inside,
each instruction that is not safe for all to run sits in an `if` on the mask. So whatever runs has at least
one thread that means it. The group is a warp in `masks`, and the block in `barriers`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pumice.ir import ops
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import TRUE, Instr, Region, Undef, Value, undef
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.passes.analysis.uniformity import Level, Uniformity


class Linearizer(Rewriter, ABC):
    group: Level

    def __init__(self, uniformity: Uniformity, mask: Value = TRUE) -> None:
        super().__init__()
        self.uniformity = uniformity
        self.mask = mask
        self.divergent: set[Instr] = set()

    @abstractmethod
    def vote(self, mask: Value) -> Value:
        """Whether the mask holds anywhere in the group."""

    def needs_group(self, instrs: Sequence[Instr]) -> bool:
        """Whether the whole group has to go through these. If not, threads may branch past them."""
        return True

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op.pure or instr.op in (ops.BARRIER, ops.EACH_LANE):
            return None
        if instr.op is ops.BARRIER_COUNT:
            instr.args = [self.builder.both(self.mask, instr.args[0])]
            return None
        if not instr.regions:
            shared = instr.op is ops.LOAD and self.uniformity[instr] <= self.group
            return None if shared else self.guard([instr], instr.outputs, self.mask)
        if instr not in self.divergent:
            return None
        if is_per_lane(instr) or not self.needs_group([instr]):
            return self.guard([instr], instr.outputs, self.mask)
        return self.loop(instr) if instr.op is ops.LOOP else self.branch(instr)

    def linearize(self, region: Region) -> None:
        # Decided beforehand, because the analysis knows nothing of the values that replace others.
        self.divergent = {i for i in region.walk() if i.regions and self.uniformity.control(i) > self.group}
        self.run(region)

    def guard(self, instrs: Sequence[Instr], outputs: Sequence[Value], mask: Value) -> Sequence[Value]:
        """Let only the masked threads run these, untouched inside."""
        plain = Rewriter()
        plain.builder, plain.replaced = self.builder, self.replaced

        def arm() -> list[Value]:
            plain.feed(instrs)
            return self.current(outputs)

        return self.builder.if_(mask, arm)

    @contextmanager
    def masked(self, mask: Value) -> Iterator[None]:
        outer, self.mask = self.mask, mask
        yield
        self.mask = outer

    def arm(self, arm: Region, condition: Value) -> Sequence[Value]:
        if not arm.body:
            return self.current(arm.yields)
        builder = self.builder
        mask = builder.both(self.mask, condition)
        if not self.needs_group(arm.body):
            return self.guard(arm.body, arm.yields, mask)
        with self.masked(mask):
            return builder.if_(self.vote(mask), lambda: self.splice(arm))

    def branch(self, instr: Instr) -> list[Value]:
        builder, (condition,), (then, otherwise) = self.builder, instr.args, instr.regions
        unused = [[isinstance(value, Undef) for value in arm.yields] for arm in instr.regions]
        if self.needs_group(otherwise.body):
            firsts, seconds = self.arm(then, condition), self.arm(otherwise, builder.invert(condition))
        else:  # threads that are about to exit go first
            seconds, firsts = self.arm(otherwise, builder.invert(condition)), self.arm(then, condition)
        return [
            b if no_a else a if no_b else builder.emit(ops.SELECT, condition, a, b)
            for a, b, no_a, no_b in zip(firsts, seconds, *unused, strict=True)
        ]

    def loop(self, instr: Instr) -> Sequence[Value]:
        builder, (body,) = self.builder, instr.regions
        carried = len(body.params)

        def iteration(mask: Value, *params: Value) -> list[Value]:
            self.replaced.update(zip(body.params, params, strict=False))
            with self.masked(mask):
                again, *values = self.splice(body)
            pairs = zip(values[carried:], params[carried:], strict=True)
            results = [builder.emit(ops.SELECT, mask, new, old) for new, old in pairs]
            staying = builder.both(mask, again)
            return [self.vote(staying), staying, *values[:carried], *results, *results]

        return builder.loop([self.mask, *instr.args, *(undef(r.type) for r in instr.results)], iteration)
