"""Gives each of a function's local arrays an object of its own, so that an overrun of one cannot land in the next.

nvcc packs them all into one object, whose `parts` the front end has noted. An address belongs to the part in which
the first constant that is added to the object's start puts it.

    %depot: i32 = address[@depot]
    %b: i32 = add %depot, i32 32       =>      %b: i32 = address[@depot.32]
"""

from __future__ import annotations

from bisect import bisect_right

from pumice.ir import ops
from pumice.ir.attributes import Symbol
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Function, Instr, Value
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import Term

_CONVERSIONS = (ops.ZEXT, ops.TRUNC, ops.TO_GENERIC)


def separate_parts(function: Function) -> None:
    """The object itself shrinks to its first part."""
    depots = {instr.attr for instr in function.region.walk() if instr.op is ops.ADDRESS and instr.attr.parts}
    for depot in depots:
        starts = sorted({0, *(start for start in depot.parts if start < depot.size)})
        ends = [*starts[1:], depot.size]
        parts = [
            Symbol(f"{depot.name}.{start}", depot.space, end - start, min(start & -start, depot.alignment))
            for start, end in zip(starts[1:], ends[1:], strict=True)
        ]
        depot.size = ends[0]
        depot.parts = set()
        _redirect(function, depot, starts, [depot, *parts])


def _redirect(function: Function, depot: Symbol, starts: list[int], parts: list[Symbol]) -> None:
    def redirect(builder: Builder, addition: Instr) -> Replacement:
        base, offset = addition.args
        steps = _steps_from(depot, base)
        if steps is None or not isinstance(offset, Const):
            return None
        number = bisect_right(starts, offset.bits) - 1
        address = builder.emit(ops.ADDRESS, attr=parts[number])
        for step in steps:
            address = builder.like(step, address)
        return Term(builder, address) + (offset.bits - starts[number])

    lower_once(function.region, {ops.ADD}, redirect)


def _steps_from(depot: Symbol, value: Value) -> list[Instr] | None:
    """Returns the conversions that make a value of an object's address, if it is that."""
    steps: list[Instr] = []
    while isinstance(value, Instr) and value.op in _CONVERSIONS:
        steps.insert(0, value)
        (value,) = value.args
    return steps if isinstance(value, Instr) and value.op is ops.ADDRESS and value.attr is depot else None
