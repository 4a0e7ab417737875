"""Rebuilds code as a coroutine: a thread can leave it at chosen points, and later resume where it was.

The IR has no jump into a construct, so the structure stays and two flags steer a thread through it. With `(P)` as a
suspension point:

    (A)              if running { (A) }
    (P)        =>    if running { running = false; point = 1 } { if seeking and point == 1 { running = true } }
    (B)              if running { (B) }

A thread that stops clears `running`, and falls through to the end. One that resumes is `seeking`: it falls through to
its point, and enters only the constructs around that point. Values that are live across a point are kept in variables.

`threads.state_machine` and `recursion` are the subclasses. Each chooses the points, says what happens at them, and
builds the loop that runs the code again.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import containing, used_values
from pumice.ir.nodes import FALSE, TRUE, Instr, Region, Value, const, walk
from pumice.ir.rewrite import copy_instr
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, I32


class _Segment(NamedTuple):
    """Consecutive instructions. Either none of them can suspend, or each is a point or contains one."""

    may_suspend: bool
    instrs: list[Instr]


class Resumable(ABC):
    def __init__(self, builder: Builder, is_point: Callable[[Instr], bool]) -> None:
        self.builder = builder
        self.is_point = is_point
        self.running = Variable("running", BOOL)
        self.seeking = Variable("seeking", BOOL)
        # This holds the number of the point at which the thread stopped.
        self.point = Variable("point", I32)
        # Points are numbered from 1 in the order of the text, so those of any construct are consecutive.
        self.numbers: dict[Instr, int] = {}
        # Each value that may be live across a point has a variable for its home.
        self.homes: dict[Value, Variable] = {}
        # These are the points, and the constructs that contain one.
        self._suspending: set[Instr] = set()

    @abstractmethod
    def leave(self, point: Instr, args: list[Value]) -> None:
        """Builds what a thread does on reaching a point. It calls `stop`, or it assigns the outputs and goes on."""

    @abstractmethod
    def resume(self, point: Instr) -> None:
        """Builds what a thread does on coming back to a point, which includes assigning the point's outputs."""

    # Analysis

    def prepare(self, region: Region) -> None:
        """Numbers a region's points, and gives a variable to each value that may be live across one."""
        self._suspending |= containing(region, self.is_point)
        for instr in region.walk():
            if self.is_point(instr):
                self.numbers[instr] = len(self.numbers) + 1
        self._find_homes(region)

    def _find_homes(self, region: Region) -> None:
        """Each segment will stand in its own `if`, so any value that is used outside its segment needs a home."""
        crossing = list(region.params)
        used_later = set(region.yields)
        for segment in reversed(self._segments(region)):
            outputs = [value for instr in segment.instrs for value in instr.outputs]
            if segment.may_suspend:
                crossing += outputs
                for instr in segment.instrs:
                    for nested in instr.regions:
                        self._find_homes(nested)
            else:
                crossing += [value for value in outputs if value in used_later]
            used_later.update(used_values(segment.instrs))
        for value in crossing:
            self.homes[value] = Variable("saved", value.type)

    def _segments(self, region: Region) -> list[_Segment]:
        groups = groupby(region.body, lambda instr: instr in self._suspending)
        return [_Segment(may_suspend, list(instrs)) for may_suspend, instrs in groups]

    # Helpers for the subclasses

    def get(self, variable: Variable) -> Term:
        return Term(self.builder, self.builder.get(variable))

    def read(self, values: Sequence[Value]) -> list[Value]:
        """Returns the new code's values for some of the old code's."""
        return [self.builder.get(self.homes[value]) if value in self.homes else value for value in values]

    def assign(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        """Stores values of the new code in the homes of the old code's `targets`."""
        for target, value in zip(targets, values, strict=True):
            self.builder.set(self.homes[target], value)

    def stop(self, point: Instr) -> None:
        self.builder.set(self.running, FALSE)
        self.builder.set(self.point, const(I32, self.numbers[point]))

    def seeks(self, instrs: Sequence[Instr]) -> Term:
        """Returns whether this thread is on its way back to a point among these instructions."""
        numbers = [self.numbers[instr] for instr in walk(instrs) if instr in self.numbers]
        if not numbers:
            return Term(self.builder, FALSE)
        # The comparison is unsigned, so it tests both ends of the range.
        return self.get(self.seeking) & (self.get(self.point) - numbers[0] < len(numbers))

    # Building

    def build(self, region: Region) -> None:
        """Builds the resumable form of a prepared region's body. `read` gives its yields afterwards."""
        for segment in self._segments(region):
            if not segment.may_suspend:
                with self.builder.when(self.builder.get(self.running)):
                    self._copy(segment.instrs)
                continue
            for instr in segment.instrs:
                self.builder.location = instr.location
                if instr.op is ops.LOOP:
                    self._build_loop(instr)
                elif instr.regions:
                    self._build_if(instr)
                else:
                    self._build_point(instr)

    def _copy(self, instrs: list[Instr]) -> None:
        inputs = [value for value in dict.fromkeys(used_values(instrs)) if value in self.homes]
        copies = dict(zip(inputs, self.read(inputs), strict=True))
        self.builder.body += [copy_instr(instr, copies) for instr in instrs]
        outputs = [value for instr in instrs for value in instr.outputs if value in self.homes]
        self.assign(outputs, [copies[value] for value in outputs])

    def _build_point(self, point: Instr) -> None:
        builder = self.builder

        def arrive() -> None:
            self.leave(point, self.read(point.args))

        def come_back() -> None:
            with builder.when(self.seeks([point]).value):
                builder.set(self.running, TRUE)
                builder.set(self.seeking, FALSE)
                self.resume(point)

        builder.if_(builder.get(self.running), arrive, come_back)

    def _build_if(self, branch: Instr) -> None:
        assert branch.op is ops.IF, "switches are lowered first"
        builder = self.builder
        running = self.get(self.running)
        condition = Term(builder, self.read(branch.args)[0])
        # Both tests come first, since the first arm changes the flags.
        arm_conditions = [
            (running & is_taken) | self.seeks(arm.body)
            for arm, is_taken in zip(branch.regions, (condition, ~condition), strict=True)
        ]
        for arm, enters in zip(branch.regions, arm_conditions, strict=True):
            with builder.when(enters.value):
                self.build(arm)
                with builder.when(builder.get(self.running)):
                    self.assign(branch.results, self.read(arm.yields))

    def _build_loop(self, loop: Instr) -> None:
        builder = self.builder
        (body,) = loop.regions

        def trip() -> list[Value]:
            self.build(body)
            again, *passed_on = self.read(body.yields)
            with builder.when(builder.get(self.running)):
                self.assign([*body.params, *loop.results], passed_on)
            return [builder.both(builder.get(self.running), again)]

        with builder.when(builder.get(self.running)):
            self.assign(body.params, self.read(loop.args))
        with builder.when((self.get(self.running) | self.seeks([loop])).value):
            builder.loop([], trip)
