"""Asks early for the global memory that a row will load soon.

A processor's own prefetchers stop at each page. So they lose a loop that leaps, such as one with the grid's stride,
and they are late for a kernel without a loop, whose next blocks read on from where this one stops.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.matching import match
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.terms import Term, constant
from pumice.ir.types import I32, I64, Space
from pumice.passes.analysis.linear_forms import Linear, LinearForms

_LINE = 64
_LEAP = 16 << 10  # the shortest step of a loop that gains
_AHEAD = 1 << 10  # outside loops
_WIDEST_STRIDE = 16


class Prefetcher:
    def __init__(self, region: Region, forms: LinearForms, columns: int) -> None:
        self.forms, self.columns = forms, columns
        self.served: set[tuple[object, ...]] = set()  # neighbours share one request
        self.steps: dict[Instr, dict[Value, Linear]] = {}  # for each load, those of its innermost loop's parameters
        for loop in (instr for instr in region.walk() if instr.op is ops.LOOP):
            loads = (instr for instr in loop.walk() if instr.op is ops.LOAD)
            self.steps |= dict.fromkeys(loads, self.even_steps(loop))

    def even_steps(self, loop: Instr) -> dict[Value, Linear]:
        (body,) = loop.regions
        inside = {*body.params, *(value for instr in loop.walk() for value in instr.outputs)}
        counters = [(p, n) for p, n in zip(body.params, body.nexts, strict=True) if p.type in (I32, I64)]
        steps = {p: self.forms[n].plus(Linear(0, {p: 1}), -1, p.type.bits) for p, n in counters}
        return {param: step for param, step in steps.items() if inside.isdisjoint(step.terms)}

    def precede(self, load: Instr, address: Value, base: Term, stride: int) -> None:
        """`base` is the row's first address."""
        form = self.forms[address]
        place = (form.constant // _AHEAD, *form.terms.items())
        if load.attr.space is not Space.GLOBAL or not 0 < stride <= _WIDEST_STRIDE or place in self.served:
            return
        self.served.add(place)
        distance = self.leap(base.builder, address, self.steps[load]) if load in self.steps else base.like(_AHEAD)
        if distance is not None:
            for offset in range(0, stride * self.columns, _LINE):
                (base + distance + offset).apply(ops.PREFETCH, attr=Access(Space.GLOBAL))

    def leap(self, builder: Builder, address: Value, steps: dict[Value, Linear]) -> Term | None:
        """How far the address moves in a trip, if that is far."""
        counters = self.counters(address, steps, 1)
        is_far = abs(sum(factor * steps[counter].constant for counter, factor in counters)) >= _LEAP
        if not (is_far or any(_spans_grid(term) for counter, _ in counters for term in steps[counter].terms)):
            return None
        moves = (steps[c].build(builder, c.type).resize(I64, signed=True) * factor for c, factor in counters)
        return sum(moves, constant(builder, I64, 0))

    def counters(self, value: Value, steps: dict[Value, Linear], scale: int) -> list[tuple[Value, int]]:
        """Those in a value, with their factors. It looks through casts: a wrong guess does no harm."""
        found = []
        for term, factor in self.forms[value].terms.items():
            if cast := match(term, ops.SEXT) or match(term, ops.ZEXT):
                found += self.counters(cast[0], steps, scale * factor)
            elif term in steps:
                found.append((term, scale * factor))
        return found


def _spans_grid(value: Value, depth: int = 4) -> bool:
    if not isinstance(value, Instr) or not depth:
        return False
    return value.op is ops.GRID_SIZE or any(_spans_grid(arg, depth - 1) for arg in value.args)
