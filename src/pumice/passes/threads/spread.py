"""What `widen` and `replicate_lanes` share: rebuilding code in lockstep so that one invocation holds several lanes.

Each old value becomes a list of new ones, its parts, which is as short as its uniformity allows. On the CPU a value
that varies by lane has one part, a vector. On narrow subgroups it has a scalar for each lane that the invocation runs.

Control flow is uniform by now, but for the `if`s that guard single instructions. Each of those becomes the current
mask, under which the subclass builds the instruction.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import TRUE, Instr, Region, Undef, Value
from pumice.ir.types import Type
from pumice.passes.analysis.uniformity import Level, Uniformity

Parts = list[Value]
_WARP = Level.WARP


class Spreader(ABC):
    def __init__(self, uniformity: Uniformity) -> None:
        self.uniformity = uniformity
        self.builder = Builder()
        self.parts: dict[Value, Parts] = {}
        self.mask: Parts = []

    @abstractmethod
    def types(self, type: Type, level: Level) -> list[Type]:
        """Returns the types of the parts of a value at a level."""

    @abstractmethod
    def broaden(self, parts: Parts, old: Level, new: Level) -> Parts:
        """Returns the parts of the same value at a less uniform level."""

    @abstractmethod
    def special(self, instr: Instr) -> Parts | None:
        """Builds an instruction, or returns None if it is simply to be done on each part."""

    def choose(self, condition: Value, then: Value, otherwise: Value) -> Value:
        return self.builder.emit(ops.SELECT, condition, then, otherwise)

    def spread(self, region: Region) -> None:
        self.builder.body = []
        self.mask = self.at(TRUE, Level.LANE)
        self.visit(region)
        region.body = self.builder.body

    def level(self, value: Value) -> Level:
        """The code is one warp's, so nothing is more uniform than WARP."""
        return self.uniformity.levels.get(value) or _WARP

    def at(self, value: Value, level: Level) -> Parts:
        """Returns an old value's parts at a level, which is its own or a less uniform one."""
        parts = self.parts.get(value) or [value]
        own = self.level(value)
        return parts if own is level else self.broaden(parts, own, level)

    def scalar(self, value: Value) -> Value:
        (part,) = self.at(value, Level.WARP)
        return part

    def each_part(self, instr: Instr, level: Level) -> Parts:
        operands = [self.at(arg, level) for arg in instr.args]
        emit = self.builder.emit
        rows = zip(self.types(instr.type, level), *operands, strict=False)
        return [emit(instr.op, *parts, attr=instr.attr, type=type) for type, *parts in rows]

    def visit(self, region: Region) -> None:
        for instr in region.body:
            self.builder.location = instr.location
            if not instr.regions:
                parts = self.special(instr)
                if parts is None:
                    parts = self.each_part(instr, self.level(instr))
                if instr.results:
                    self.bind(instr.results, parts)
                else:
                    self.parts[instr] = parts
            elif instr.op is ops.LOOP:
                self.loop(instr)
            elif self.uniformity.control(instr) > Level.WARP:
                self.guarded(instr)
            else:
                self.uniform_branch(instr)

    def parts_for(self, values: Sequence[Value], targets: Sequence[Value]) -> Parts:
        """Returns the parts of some values in one list, each at the level of the value that it flows into."""
        pairs = zip(values, targets, strict=True)
        return [part for value, target in pairs for part in self.at(value, self.level(target))]

    def bind(self, values: Sequence[Value], parts: Sequence[Value]) -> None:
        """Deals a list of parts out to the old values that they stand for."""
        rest = iter(parts)
        for value in values:
            self.parts[value] = [next(rest) for _ in self.types(value.type, self.level(value))]

    def uniform_branch(self, branch: Instr) -> None:
        def build(arm: Region) -> Parts:
            self.visit(arm)
            return self.parts_for(arm.yields, branch.results)

        then, otherwise = branch.regions
        results = self.builder.if_(self.scalar(branch.selector), lambda: build(then), lambda: build(otherwise))
        self.bind(branch.results, results)

    def loop(self, loop: Instr) -> None:
        (body,) = loop.regions

        def trip(*params: Value) -> Parts:
            self.bind(body.params, params)
            self.visit(body)
            again = self.scalar(loop.selector)
            return [again, *self.parts_for(body.nexts, body.params), *self.parts_for(body.exits, loop.results)]

        self.bind(loop.results, self.builder.loop(self.parts_for(loop.args, body.params), trip))

    def guarded(self, instr: Instr) -> None:
        """Builds both arms of an `if` that varies by lane, each under its mask."""
        builder = self.builder
        then, otherwise = instr.regions
        outer = self.mask
        condition = self.at(instr.selector, Level.LANE)
        self.mask = [builder.emit(ops.AND, active, taken) for active, taken in zip(outer, condition, strict=True)]
        self.visit(then)
        pairs = zip(outer, condition, strict=True)
        self.mask = [builder.emit(ops.AND, active, builder.invert(taken)) for active, taken in pairs]
        self.visit(otherwise)
        self.mask = outer

        for result, if_true, if_false in zip(instr.results, then.yields, otherwise.yields, strict=True):
            level = self.level(result)
            if level is Level.LANE:
                choices = zip(condition, self.at(if_true, level), self.at(if_false, level), strict=True)
                self.parts[result] = [self.choose(*choice) for choice in choices]
            else:
                # A result that is this uniform is defined by only one arm.
                self.parts[result] = self.at(if_false if isinstance(if_true, Undef) else if_true, level)
