"""Turns recursion into a loop over an explicit stack in private memory.

A frame holds a function's private objects, then what it saves around a call. Each trip of the loop runs a
function until it calls or returns; the word below a frame is the point to return to, or 0 at the bottom.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pumice.ir import ops
from pumice.ir.abi import DEFAULT_STACK_BYTES
from pumice.ir.attributes import Access, Fault, Lifetime, Symbol, Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import free_values
from pumice.ir.nodes import FALSE, Function, Instr, Region, Value, const
from pumice.ir.rewrite import Replacement, copy_region, lower
from pumice.ir.terms import Term, query
from pumice.ir.types import BOOL, I32, Space, align_up
from pumice.passes.control.resumable import Resumable
from pumice.passes.control.switches import expand_switches
from pumice.passes.memory.promote_memory import promote_objects
from pumice.passes.optimize.promote_variables import promote
from pumice.passes.optimize.simplify import simplify_region

_STACK = Access(Space.PRIVATE)


def remove_recursion(group: list[Function]) -> None:
    """`group` is a set of functions that call each other, and no others."""
    for function in group:
        expand_switches(function.region)
        simplify_region(function.region)
        promote_objects(function.region)
        simplify_region(function.region)
    stack = Symbol("stack", Space.PRIVATE, DEFAULT_STACK_BYTES, 16, Lifetime.STACK)
    regions = [_Stack(group, stack).entry_for(function) for function in group]
    for function, region in zip(group, regions, strict=True):
        function.region = region


def _live_across_calls(region: Region, later: dict[Value, None]) -> Iterator[tuple[Instr, list[Value]]]:
    """`later` has the values that are needed after the region, in an order that is the same in every run."""
    live = later | dict.fromkeys(region.yields)
    for instr in reversed(region.body):
        for value in instr.outputs:
            live.pop(value, None)
        if instr.op is ops.CALL:
            yield instr, [*live]
        inside = dict.fromkeys(value for nested in instr.regions for value in free_values(nested))
        for nested in instr.regions:
            yield from _live_across_calls(nested, live | inside if instr.op is ops.LOOP else live)
        live |= inside | dict.fromkeys(instr.args)


class _Stack(Resumable):
    def __init__(self, group: list[Function], stack: Symbol) -> None:
        super().__init__(Builder(), lambda instr: instr.op is ops.CALL)
        self.stack = stack
        self.frame = Variable("frame", I32)
        self.starting = Variable("starting", I32)  # the function that the next trip starts, from 1
        self.bodies = {function: copy_region(function.region, {}) for function in group}
        self.results = {f: [Variable("result", v.type) for v in body.yields] for f, body in self.bodies.items()}
        self.saved: dict[Instr, dict[Variable, int]] = {}
        self.frame_bytes = {f: align_up(self.lay_out(body) + 4, 16) for f, body in self.bodies.items()}
        self.callers = {call: f for f, body in self.bodies.items() for call in body.walk() if call.op is ops.CALL}

    def lay_out(self, body: Region) -> int:
        """Move a function's objects and saved values into its frame, and return their size."""
        offsets: dict[Symbol, int] = {}
        end = 0

        def place(builder: Builder, instr: Instr) -> Replacement:
            nonlocal end
            symbol = instr.attr
            if symbol.space is not Space.PRIVATE or symbol.lifetime is not Lifetime.CALL:
                return None
            if symbol not in offsets:
                offsets[symbol] = align_up(end, symbol.alignment)
                end = offsets[symbol] + symbol.size
            return Term(builder, builder.get(self.frame)) + offsets[symbol]

        lower(body, {ops.ADDRESS}, place)
        self.prepare(body)
        return max([end, *(self.save(call, live, end) for call, live in _live_across_calls(body, {}))])

    def save(self, call: Instr, live: Iterable[Value], end: int) -> int:
        slots = self.saved[call] = {}
        for variable in sorted((self.homes[v] for v in live if v in self.homes), key=lambda v: -v.type.size):
            size = max(variable.type.size, 4)
            slots[variable] = align_up(end, size)
            end = slots[variable] + size
        return end

    def entry_for(self, entry: Function) -> Region:
        region = Region([Value(param.type) for param in self.bodies[entry].params])
        self.builder = builder = Builder(region)
        builder.set(self.seeking, FALSE)
        builder.set(self.starting, const(I32, 0))
        self.push(entry, region.params, query(builder, ops.ADDRESS, self.stack) + 16, 0)
        builder.loop([], self.trip)
        region.yields = [builder.get(variable) for variable in self.results[entry]]
        promote(region)
        return region

    def push(self, callee: Function, args: Sequence[Value], frame: Term, point: int) -> None:
        builder = self.builder

        def enter() -> None:
            (frame - 4).store(frame.like(point), _STACK)
            builder.set(self.frame, frame.value)
            builder.set(self.starting, const(I32, 1 + list(self.bodies).index(callee)))
            self.assign(self.bodies[callee].params, args)

        def overflow() -> None:
            builder.emit(ops.FAULT, attr=Fault.STACK_OVERFLOW)

        used = frame - query(builder, ops.ADDRESS, self.stack)
        builder.if_((used + self.frame_bytes[callee] <= query(builder, ops.SIZE_OF, self.stack)).value, enter, overflow)

    def trip(self) -> list[Value]:
        builder = self.builder
        for number, (function, body) in enumerate(self.bodies.items(), 1):
            starts = self.get(self.starting).eq(number)
            with builder.when((starts | self.seeks(body.body)).value):
                builder.set(self.running, starts.value)
                builder.set(self.starting, const(I32, 0))
                self.build(body)
                with builder.when(builder.get(self.running)):
                    self.pop(function)
        return [(self.get(self.seeking) | self.get(self.starting).ne(0)).value]

    def pop(self, function: Function) -> None:
        builder, frame = self.builder, self.get(self.frame)
        for variable, value in zip(self.results[function], self.read(self.bodies[function].yields), strict=True):
            builder.set(variable, value)
        point = (frame - 4).load(I32, _STACK)
        builder.set(self.point, point.value)
        builder.set(self.seeking, point.ne(0).value)

    def leave(self, point: Instr, args: list[Value]) -> None:
        frame = self.get(self.frame)
        for variable, offset in self.saved[point].items():
            value = self.get(variable)
            (frame + offset).store(value.resize(I32) if variable.type is BOOL else value, _STACK)
        self.stop(point)
        self.push(point.attr, args, frame + self.frame_bytes[self.callers[point]], self.numbers[point])

    def resume(self, point: Instr) -> None:
        frame = self.get(self.frame) - self.frame_bytes[self.callers[point]]
        self.builder.set(self.frame, frame.value)
        for variable, offset in self.saved[point].items():
            value = (frame + offset).load(I32 if variable.type is BOOL else variable.type, _STACK)
            self.builder.set(variable, (value.ne(0) if variable.type is BOOL else value).value)
        self.assign(point.results, [self.builder.get(variable) for variable in self.results[point.attr]])
