"""Appends instructions to a region, evaluating those whose operands are constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from pumice.ir import ops
from pumice.ir.attributes import Hint, Variable
from pumice.ir.nodes import FALSE, TRUE, Const, Function, Instr, Region, Value, from_bits, undef
from pumice.ir.ops import Op
from pumice.ir.types import BOOL, SCALARS, VOID, Type
from pumice.source import Location

Evaluator = Callable[[Op, Type, Sequence[Value], Any], Value | None]
Arm = Callable[[], Sequence[Value] | None]


def evaluate(op: Op, type: Type, args: Sequence[Value], attr: Any = None) -> Value | None:
    """Returns the result of an operation, if constant operands decide it."""
    if op is ops.SELECT and isinstance(args[0], Const):
        return args[1] if args[0].bits else args[2]
    if op.evaluate is None:
        return None
    bits = []
    for arg in args:
        if not isinstance(arg, Const):
            return None
        bits.append(arg.bits)
    width = args[0].type.scalar.bits
    if op is ops.BITCAST and width != type.scalar.bits:
        return None
    return from_bits(type, op.evaluate(width, *bits))


def _result_type(op: Op, args: Sequence[Value]) -> Type:
    if op.result == "B":
        return args[0].type.with_scalar(BOOL)
    if op.result in op.operands:
        return args[op.operands.index(op.result)].type
    return SCALARS[op.result] if op.result else VOID


class Builder:
    """New instructions go to the end of `body`, and take their position in the source from `location`."""

    def __init__(self, region: Region | None = None, evaluate: Evaluator = evaluate) -> None:
        self.body: list[Instr] = region.body if region else []
        self.evaluate = evaluate
        self.location: Location | None = None

    def emit(self, op: Op, *args: Value, attr: Any = None, type: Type | None = None) -> Value:
        """`type` is needed where the operands do not imply it."""
        type = type or _result_type(op, args)
        if known := self.evaluate(op, type, args, attr):
            return known
        instr = Instr(op, type, list(args), attr, self.location)
        self.body.append(instr)
        return instr

    def like(self, instr: Instr, *args: Value) -> Value:
        """Build the same operation on other operands."""
        return self.emit(instr.op, *args, attr=instr.attr, type=instr.type)

    def get(self, variable: Variable) -> Value:
        return self.emit(ops.GET, attr=variable, type=variable.type)

    def set(self, variable: Variable, value: Value) -> None:
        self.emit(ops.SET, value, attr=variable)

    def invert(self, condition: Value) -> Value:
        return self.emit(ops.XOR, condition, from_bits(condition.type, 1))

    def both(self, first: Value, second: Value) -> Value:
        if first is TRUE or second is TRUE:
            return second if first is TRUE else first
        return self.emit(ops.AND, first, second)

    @contextmanager
    def inside(self, region: Region) -> Iterator[Region]:
        outer = self.body
        self.body = region.body
        try:
            yield region
        finally:
            self.body = outer

    def construct(self, op: Op, args: Sequence[Value], regions: Sequence[Region], types: Sequence[Type] = ()) -> Instr:
        instr = Instr(op, VOID, list(args), None, self.location)
        instr.regions = list(regions)
        instr.results = [Value(type) for type in types]
        self.body.append(instr)
        return instr

    def emit_several(self, op: Op, args: Sequence[Value], types: Sequence[Type], attr: Any = None) -> Sequence[Value]:
        """Builds an operation that has a list of results, and no regions."""
        instr = self.construct(op, args, (), types)
        instr.attr = attr
        return instr.results

    def call(self, function: Function, args: Sequence[Value], types: Sequence[Type]) -> Sequence[Value]:
        return self.emit_several(ops.CALL, args, types, function)

    def region(self, arm: Arm) -> Region:
        """Returns a new region that holds what `arm` builds, and yields what it returns."""
        region = Region()
        outer = self.body
        self.body = region.body
        region.yields = list(arm() or ())
        self.body = outer
        return region

    def if_(
        self, condition: Value, then: Arm, otherwise: Arm | None = None, *, hint: Hint | None = None
    ) -> Sequence[Value]:
        """With no `otherwise`, the results are undefined where the condition fails."""
        if condition is TRUE:
            return then() or ()
        if condition is FALSE and otherwise:
            return otherwise() or ()
        first = self.region(then)
        types = [value.type for value in first.yields]
        second = self.region(otherwise) if otherwise else Region(yields=[undef(type) for type in types])
        branch = self.construct(ops.IF, [condition], [first, second], types)
        branch.attr = hint
        return branch.results

    def for_each_lane(self, arm: Callable[[], Sequence[Value]]) -> Sequence[Value]:
        """Build code that the CPU runs for one lane after another, as scalars."""
        return self.if_(self.emit(ops.EACH_LANE), arm)

    def when(self, condition: Value) -> AbstractContextManager[Region]:
        return self.inside(self.construct(ops.IF, [condition], [Region(), Region()]).regions[0])

    def unless(self, condition: Value) -> AbstractContextManager[Region]:
        return self.inside(self.construct(ops.IF, [condition], [Region(), Region()]).regions[1])

    def scope(self, label: int) -> AbstractContextManager[Region]:
        instr = self.construct(ops.SCOPE, [], [Region()])
        instr.attr = label
        return self.inside(instr.regions[0])

    def loop(self, starts: Sequence[Value], body: Callable[..., Sequence[Value]]) -> Sequence[Value]:
        """`body` takes the parameters, and returns the condition, their next values and the results."""
        params = [Value(start.type) for start in starts]
        region = self.region(lambda: body(*params))
        region.params = params
        return self.construct(ops.LOOP, starts, [region], [value.type for value in region.exits]).results
