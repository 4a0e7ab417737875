"""What `widen` and `replicate` share: rebuilding masked code so that one invocation holds several lanes.

Each old value becomes a list of new ones, which is as short as its uniformity allows. Control flow is
uniform by now, but for the `if`s that guard single instructions; those become the current mask.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import TRUE, Instr, Region, Undef, Value
from pumice.ir.types import Type
from pumice.passes.analysis.uniformity import Level, Uniformity

Parts = list[Value]


class Spreader(ABC):
    def __init__(self, uniformity: Uniformity) -> None:
        self.uniformity = uniformity
        self.builder = Builder()
        self.parts: dict[Value, Parts] = {}
        self.mask: Parts = []

    @abstractmethod
    def types(self, type: Type, level: Level) -> list[Type]:
        """The types of the parts of a value at a level."""

    @abstractmethod
    def broaden(self, parts: Parts, old: Level, new: Level) -> Parts:
        """The same value at a less uniform level."""

    @abstractmethod
    def special(self, instr: Instr) -> Parts | None:
        """Build an instruction, unless it is simply to be done on each part."""

    def spread(self, region: Region) -> None:
        self.builder.body = []
        self.mask = self.at(TRUE, Level.LANE)
        self.visit(region)
        region.body = self.builder.body

    def level(self, value: Value) -> Level:
        return max(self.uniformity[value], Level.WARP)

    def at(self, value: Value, level: Level) -> Parts:
        parts, own = self.parts.get(value) or [value], self.level(value)
        return parts if own is level else self.broaden(parts, own, level)

    def scalar(self, value: Value) -> Value:
        return self.at(value, Level.WARP)[0]

    def each_part(self, instr: Instr, level: Level) -> Parts:
        operands = [self.at(arg, level) for arg in instr.args]
        return [
            self.builder.emit(instr.op, *(parts[index] for parts in operands), attr=instr.attr, type=type)
            for index, type in enumerate(self.types(instr.type, level))
        ]

    def visit(self, region: Region) -> None:
        for instr in region.body:
            self.builder.location = instr.location
            if instr.op is ops.LOOP:
                self.loop(instr)
            elif instr.regions and self.uniformity.control(instr) > Level.WARP:
                self.guarded(instr)
            elif instr.regions:
                then, otherwise = (partial(self.arm, arm, instr.results) for arm in instr.regions)
                self.bind(instr.results, self.builder.if_(self.scalar(instr.args[0]), then, otherwise))
            else:
                parts = self.special(instr)
                self.parts[instr] = self.each_part(instr, self.level(instr)) if parts is None else parts

    def flatten(self, values: Sequence[Value], like: Sequence[Value]) -> Parts:
        return [part for value, model in zip(values, like, strict=True) for part in self.at(value, self.level(model))]

    def bind(self, values: Sequence[Value], flat: Sequence[Value]) -> None:
        rest = iter(flat)
        for value in values:
            self.parts[value] = [next(rest) for _ in self.types(value.type, self.level(value))]

    def arm(self, arm: Region, results: Sequence[Value]) -> Parts:
        self.visit(arm)
        return self.flatten(arm.yields, results)

    def loop(self, instr: Instr) -> None:
        (body,) = instr.regions

        def iteration(*params: Value) -> Parts:
            self.bind(body.params, params)
            self.visit(body)
            return [self.scalar(body.yields[0]), *self.flatten(body.yields[1:], [*body.params, *instr.results])]

        self.bind(instr.results, self.builder.loop(self.flatten(instr.args, body.params), iteration))

    def guarded(self, instr: Instr) -> None:
        builder, outer, condition = self.builder, self.mask, self.at(instr.args[0], Level.LANE)
        for arm, taken in zip(instr.regions, (condition, map(builder.invert, condition)), strict=True):
            self.mask = [builder.emit(ops.AND, *pair) for pair in zip(outer, taken, strict=True)]
            self.visit(arm)
        self.mask = outer
        for index, result in enumerate(instr.results):
            level = self.level(result)
            first, second = (self.at(arm.yields[index], level) for arm in instr.regions)
            if level is Level.LANE:
                choices = zip(condition, first, second, strict=True)
                self.parts[result] = [builder.emit(ops.SELECT, *choice) for choice in choices]
            else:  # only one arm defines it
                self.parts[result] = second if isinstance(instr.regions[0].yields[index], Undef) else first
