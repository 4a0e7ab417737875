"""Rebuilds code so that a thread can leave it at chosen points, and later come back to where it was.

The structure stays. Values that cross a point live in variables, and the code between points sits behind
the `running` flag. A thread that stops clears the flag and falls to the end; one that is `seeking` falls
through to its point, entering only the constructs around it. `state_machine` and `recursion` supply the
points and the loop that comes back.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import containing
from pumice.ir.nodes import FALSE, TRUE, Instr, Region, Value, const
from pumice.ir.rewrite import copy_instr
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, I32


class Resumable:
    def __init__(self, builder: Builder, is_point: Callable[[Instr], bool]) -> None:
        self.builder = builder
        self.is_point = is_point
        self.running = Variable("running", BOOL)
        self.seeking = Variable("seeking", BOOL)
        self.point = Variable("point", I32)
        self.numbers: dict[Instr, int] = {}  # from 1, in the order of the text
        self.homes: dict[Value, Variable] = {}
        self.holding: set[Instr] = set()

    def leave(self, point: Instr, args: list[Value]) -> None:
        """Build what a thread does on reaching a point: it calls `stop`, or assigns the outputs and goes on."""
        raise NotImplementedError

    def resume(self, point: Instr) -> None:
        """Build what a thread does on coming back: it assigns the outputs."""
        raise NotImplementedError

    def prepare(self, region: Region) -> None:
        """Number the region's points, and give a variable to each value that may cross one."""
        self.holding |= containing(region, self.is_point)
        for instr in region.walk():
            if self.is_point(instr):
                self.numbers[instr] = len(self.numbers) + 1
        self.find_homes(region)

    def find_homes(self, region: Region) -> None:
        crossing = list(region.params)
        later = set(region.yields)
        for holds, run in reversed(self.runs(region)):
            crossing += [value for instr in run for value in instr.outputs if holds or value in later]
            for instr in (inner for outer in run for inner in outer.walk()):
                later.update(instr.args, *(nested.yields for nested in instr.regions))
            for nested in (nested for instr in run if holds for nested in instr.regions):
                self.find_homes(nested)
        self.homes.update((value, Variable("saved", value.type)) for value in crossing)

    def runs(self, region: Region) -> list[tuple[bool, list[Instr]]]:
        return [(holds, list(run)) for holds, run in groupby(region.body, self.holding.__contains__)]

    def get(self, variable: Variable) -> Term:
        return Term(self.builder, self.builder.get(variable))

    def read(self, values: Sequence[Value]) -> list[Value]:
        return [self.builder.get(self.homes[value]) if value in self.homes else value for value in values]

    def assign(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        for target, value in zip(targets, values, strict=True):
            self.builder.set(self.homes[target], value)

    def stop(self, point: Instr) -> None:
        self.builder.set(self.running, FALSE)
        self.builder.set(self.point, const(I32, self.numbers[point]))

    def build(self, region: Region) -> None:
        for holds, run in self.runs(region):
            if not holds:
                with self.builder.when(self.builder.get(self.running)):
                    self.copy(run)
                continue
            for instr in run:
                self.builder.location = instr.location
                if instr.op is ops.LOOP:
                    self.loop(instr)
                elif instr.regions:
                    self.branch(instr)
                else:
                    self.pass_point(instr)

    def copy(self, run: list[Instr]) -> None:
        inner = [instr for outer in run for instr in outer.walk()]
        used = [v for i in inner for v in (*i.args, *(y for nested in i.regions for y in nested.yields))]
        outside = list(dict.fromkeys(value for value in used if value in self.homes))
        mapping = dict(zip(outside, self.read(outside), strict=True))
        self.builder.body += [copy_instr(instr, mapping) for instr in run]
        kept = [value for instr in run for value in instr.outputs if value in self.homes]
        self.assign(kept, [mapping[value] for value in kept])

    def seeks(self, instrs: Sequence[Instr]) -> Term:
        """Whether this thread is on its way back to a point among these."""
        numbers = [self.numbers[i] for outer in instrs for i in outer.walk() if i in self.numbers]
        if not numbers:
            return Term(self.builder, FALSE)
        return self.get(self.seeking) & (self.get(self.point) - numbers[0] < len(numbers))

    def pass_point(self, point: Instr) -> None:
        builder = self.builder

        def come_back() -> None:
            with builder.when(self.seeks([point]).value):
                builder.set(self.running, TRUE)
                builder.set(self.seeking, FALSE)
                self.resume(point)

        builder.if_(builder.get(self.running), lambda: self.leave(point, self.read(point.args)), come_back)

    def branch(self, instr: Instr) -> None:
        assert instr.op is ops.IF, "switches are lowered first"
        builder, running = self.builder, self.get(self.running)
        condition = Term(builder, self.read(instr.args)[0])
        entering = [
            running & taken | self.seeks(arm.body)
            for arm, taken in zip(instr.regions, (condition, ~condition), strict=True)
        ]
        for arm, enters in zip(instr.regions, entering, strict=True):
            with builder.when(enters.value):
                self.build(arm)
                with builder.when(builder.get(self.running)):
                    self.assign(instr.results, self.read(arm.yields))

    def loop(self, instr: Instr) -> None:
        builder, (body,) = self.builder, instr.regions

        def iteration() -> list[Value]:
            self.build(body)
            again, *values = self.read(body.yields)
            with builder.when(builder.get(self.running)):
                self.assign([*body.params, *instr.results], values)
            return [builder.both(builder.get(self.running), again)]

        with builder.when(builder.get(self.running)):
            self.assign(body.params, self.read(instr.args))
        with builder.when((self.get(self.running) | self.seeks([instr])).value):
            builder.loop([], iteration)
