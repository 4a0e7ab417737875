"""Makes a group of threads take one path, with a mask that says which of them are active on it.

The group is a warp in `masks`, and the block in `barriers`. A divergent arm runs if a vote finds a thread that wants
it, and a divergent loop runs until no thread does. Inside, each instruction that is not safe for all threads to run
sits in an `if` on the mask.

Later passes rely on two promises. Whatever runs has at least one active thread, so a load that the group shares needs
no mask. And a divergent loop carries its mask as its first parameter.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pumice.ir import ops
from pumice.ir.matching import is_per_lane, is_rarely_taken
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
        """Builds the test of whether a mask holds in any thread of the group."""

    def needs_group(self, instrs: Sequence[Instr]) -> bool:
        """Returns whether the whole group must go through some instructions. If not, threads may branch past them."""
        return True

    def linearize(self, region: Region) -> None:
        # This is decided beforehand, because the analysis knows nothing of the values that replace others.
        constructs = (instr for instr in region.walk() if instr.regions)
        self.divergent = {instr for instr in constructs if self.uniformity.control(instr) > self.group}
        self.run(region)

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op.pure or instr.op in (ops.BARRIER, ops.EACH_LANE):
            return None
        if instr.op is ops.BARRIER_COUNT:
            instr.args = [self.builder.both(self.mask, instr.args[0])]
            return None
        if not instr.regions:
            is_shared_load = instr.op is ops.LOAD and self.uniformity[instr] <= self.group
            return None if is_shared_load else self.guard([instr], instr.outputs, self.mask)
        if instr not in self.divergent:
            return None
        if is_per_lane(instr) or not self.needs_group([instr]):
            return self.guard([instr], instr.outputs, self.mask)
        return self.loop(instr) if instr.op is ops.LOOP else self.branch(instr)

    def guard(self, instrs: Sequence[Instr], outputs: Sequence[Value], mask: Value) -> Sequence[Value]:
        """Puts instructions, with no change inside them, behind an `if` on a mask."""
        plain = Rewriter()
        plain.builder = self.builder
        plain.replaced = self.replaced

        def arm() -> list[Value]:
            plain.feed(instrs)
            return self.current(outputs)

        return self.builder.if_(mask, arm)

    @contextmanager
    def masked(self, mask: Value) -> Iterator[None]:
        outer = self.mask
        self.mask = mask
        yield
        self.mask = outer

    def arm(self, arm: Region, condition: Value, is_rare: bool = False) -> Sequence[Value]:
        if not arm.body:
            return self.current(arm.yields)
        mask = self.builder.both(self.mask, condition)
        if not self.needs_group(arm.body):
            return self.guard(arm.body, arm.yields, mask)
        with self.masked(mask):
            is_wanted = self.vote(mask)
            if not is_rare:
                return self.builder.if_(is_wanted, lambda: self.splice(arm))
            is_skipped = self.builder.emit(ops.EXPECT, self.builder.invert(is_wanted))
            skipped = [undef(value.type) for value in arm.yields]
            return self.builder.if_(is_skipped, lambda: skipped, lambda: self.splice(arm))

    def branch(self, branch: Instr) -> list[Value]:
        """Runs one arm after the other, and selects each result."""
        builder = self.builder
        condition = branch.selector
        then, otherwise = branch.regions
        # Rebuilding an arm may replace its yields, so the undefined ones are noted first.
        then_is_undefined = [isinstance(value, Undef) for value in then.yields]
        otherwise_is_undefined = [isinstance(value, Undef) for value in otherwise.yields]
        if self.needs_group(otherwise.body):
            if_true = self.arm(then, condition)
            if_false = self.arm(otherwise, builder.invert(condition), is_rarely_taken(branch, otherwise))
        else:
            # The threads that are about to exit go first, since the others may wait for what they do.
            if_false = self.arm(otherwise, builder.invert(condition))
            if_true = self.arm(then, condition)

        def result(index: int) -> Value:
            if then_is_undefined[index]:
                return if_false[index]
            if otherwise_is_undefined[index]:
                return if_true[index]
            return builder.emit(ops.SELECT, condition, if_true[index], if_false[index])

        return [result(index) for index in range(len(branch.results))]

    def loop(self, loop: Instr) -> Sequence[Value]:
        """The new loop also carries the results, so that each thread keeps those of its own last trip."""
        builder = self.builder
        (body,) = loop.regions
        count = len(body.params)

        def trip(mask: Value, *params: Value) -> list[Value]:
            self.replaced.update(zip(body.params, params[:count], strict=True))
            with self.masked(mask):
                again, *values = self.splice(body)
            pairs = zip(values[count:], params[count:], strict=True)
            results = [builder.emit(ops.SELECT, mask, new, old) for new, old in pairs]
            staying = builder.both(mask, again)
            return [self.vote(staying), staying, *values[:count], *results, *results]

        return builder.loop([self.mask, *loop.args, *(undef(result.type) for result in loop.results)], trip)
