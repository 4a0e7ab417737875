"""Turns recursion into a loop over an explicit stack in private memory. It is a part of `inline`.

The functions that call each other become coroutines (see `resumable`) in one loop, and each call is a suspension point.
A trip of the loop runs one function until it calls or returns:

    push a frame for the entry
    loop {
      if f is starting, or a call in f is being returned to { (f's body) }
      if g is starting, or a call in g is being returned to { (g's body) }
    } while a function is starting or being returned to

A frame holds its function's private objects, and then the values that are live across the current call. The word below
a frame is the number of the call to return to, or 0 at the bottom of the stack.

The same loop serves a function whose callees are too large to copy at every call.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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

_STACK_ACCESS = Access(Space.PRIVATE)
_WORD_BYTES = 4
# A frame is aligned for the widest value that may be saved in it, unless one of its objects needs more.
_LEAST_FRAME_ALIGNMENT = 16
# Functions and calls are numbered from 1.
_NO_FUNCTION = 0
_NO_CALL = 0

# A dict serves as a set whose order is the same in every run.
_LiveValues = dict[Value, None]


def remove_recursion(group: list[Function]) -> None:
    """Gives each function a body that makes no calls. The functions in `group` call each other, and no others."""
    _tidy(group)
    machines = [_StackMachine(group) for _ in group]
    stack = Symbol("stack", Space.PRIVATE, DEFAULT_STACK_BYTES, machines[0].alignment, Lifetime.STACK)
    for function, machine in zip(group, machines, strict=True):
        function.region = machine.build_entry(function, stack)


def share_callees(caller: Function, callees: list[Function]) -> None:
    """Gives `caller` a body with one copy of each callee, however many calls there are. The callees make no calls."""
    group = [caller, *callees]
    _tidy(group)
    machine = _StackMachine(group)
    deepest = machine.frame_bytes[caller] + max(machine.frame_bytes[callee] for callee in callees)
    frames = Symbol("frames", Space.PRIVATE, machine.alignment + deepest, machine.alignment)
    caller.region = machine.build_entry(caller, frames)


def _tidy(group: list[Function]) -> None:
    for function in group:
        # What is promoted now needs no room in the frames.
        expand_switches(function.region)
        simplify_region(function.region)
        promote_objects(function.region)
        simplify_region(function.region)


def _is_frame_object(instr: Instr) -> bool:
    """Returns whether an instruction is the address of an object of which each call has its own copy."""
    return instr.op is ops.ADDRESS and instr.attr.space is Space.PRIVATE and instr.attr.lifetime is Lifetime.CALL


def _live_across_calls(region: Region, live_after: _LiveValues) -> Iterator[tuple[Instr, list[Value]]]:
    """Yields each call in a region, with the earlier values that are still needed when it returns."""
    live = live_after | dict.fromkeys(region.yields)
    for instr in reversed(region.body):
        for value in instr.outputs:
            live.pop(value, None)
        if instr.op is ops.CALL:
            yield instr, list(live)
        used_inside = dict.fromkeys(value for nested in instr.regions for value in free_values(nested))
        for nested in instr.regions:
            # A loop's next trip needs all that its body uses.
            yield from _live_across_calls(nested, (live | used_inside) if instr.op is ops.LOOP else live)
        live |= used_inside
        live |= dict.fromkeys(instr.args)


class _StackMachine(Resumable):
    stack: Symbol

    def __init__(self, group: list[Function]) -> None:
        super().__init__(Builder(), lambda instr: instr.op is ops.CALL)
        objects = [instr.attr for function in group for instr in function.region.walk() if _is_frame_object(instr)]
        self.alignment: int = max([_LEAST_FRAME_ALIGNMENT, *(symbol.alignment for symbol in objects)])
        # These hold the current frame's address, and the number of the function that the next trip starts.
        self.frame = Variable("frame", I32)
        self.starting = Variable("starting", I32)
        self.function_numbers = {function: number for number, function in enumerate(group, 1)}
        self.bodies = {function: copy_region(function.region, {}) for function in group}
        self.results: dict[Function, list[Variable]] = {}
        self.frame_bytes: dict[Function, int] = {}
        self.callers: dict[Instr, Function] = {}
        # For each call, this has the offset in the caller's frame of each variable that is saved around it.
        self.save_offsets: dict[Instr, dict[Variable, int]] = {}
        for function, body in self.bodies.items():
            self.results[function] = [Variable("result", value.type) for value in body.yields]
            self.lay_out_frame(function, body)

    # The frames

    def lay_out_frame(self, function: Function, body: Region) -> None:
        objects_end = self.move_objects_to_frame(body)
        self.prepare(body)
        end = objects_end
        for call, live in _live_across_calls(body, {}):
            self.callers[call] = function
            end = max(end, self.lay_out_saves(call, live, objects_end))
        # The frame's last word is the one below the next frame.
        self.frame_bytes[function] = align_up(end + _WORD_BYTES, self.alignment)

    def move_objects_to_frame(self, body: Region) -> int:
        """Returns the bytes that the objects take."""
        offsets: dict[Symbol, int] = {}
        end = 0
        for symbol in dict.fromkeys(instr.attr for instr in body.walk() if _is_frame_object(instr)):
            offsets[symbol] = align_up(end, symbol.alignment)
            end = offsets[symbol] + symbol.size

        def in_frame(builder: Builder, address: Instr) -> Replacement:
            if address.attr not in offsets:
                return None
            return Term(builder, builder.get(self.frame)) + offsets[address.attr]

        lower(body, {ops.ADDRESS}, in_frame)
        return end

    def lay_out_saves(self, call: Instr, live: list[Value], start: int) -> int:
        """Gives a slot to each value that is saved around a call, and returns the end of the last slot."""
        variables = [self.homes[value] for value in live if value in self.homes]
        offsets = self.save_offsets[call] = {}
        end = start
        for variable in sorted(variables, key=lambda variable: -variable.type.size):
            size = max(variable.type.size, _WORD_BYTES)
            offsets[variable] = align_up(end, size)
            end = offsets[variable] + size
        return end

    # The loop

    def build_entry(self, entry: Function, stack: Symbol) -> Region:
        """Returns the new body of one function of the group."""
        self.stack = stack
        region = Region([Value(param.type) for param in self.bodies[entry].params])
        builder = self.builder = Builder(region)
        builder.set(self.seeking, FALSE)
        builder.set(self.starting, const(I32, _NO_FUNCTION))
        first_frame = query(builder, ops.ADDRESS, self.stack) + self.alignment
        self.push(entry, region.params, first_frame, _NO_CALL)
        builder.loop([], self.trip)
        region.yields = [builder.get(variable) for variable in self.results[entry]]
        promote(region)
        return region

    def trip(self) -> list[Value]:
        builder = self.builder
        for function, body in self.bodies.items():
            starts = self.get(self.starting).eq(self.function_numbers[function])
            with builder.when((starts | self.seeks(body.body)).value):
                builder.set(self.running, starts.value)
                builder.set(self.starting, const(I32, _NO_FUNCTION))
                self.build(body)
                with builder.when(builder.get(self.running)):
                    self.return_from(function)
        again = self.get(self.seeking) | self.get(self.starting).ne(_NO_FUNCTION)
        return [again.value]

    def push(self, callee: Function, args: Sequence[Value], frame: Term, call_number: int) -> None:
        builder = self.builder

        def enter() -> None:
            (frame - _WORD_BYTES).store(frame.like(call_number), _STACK_ACCESS)
            builder.set(self.frame, frame.value)
            builder.set(self.starting, const(I32, self.function_numbers[callee]))
            self.assign(self.bodies[callee].params, args)

        def overflow() -> None:
            builder.emit(ops.FAULT, attr=Fault.STACK_OVERFLOW)

        if self.stack.lifetime is not Lifetime.STACK:
            # Without recursion the depth is known, and the frames always fit.
            enter()
            return
        used_bytes = frame - query(builder, ops.ADDRESS, self.stack)
        fits = used_bytes + self.frame_bytes[callee] <= query(builder, ops.SIZE_OF, self.stack)
        builder.if_(fits.value, enter, overflow)

    def return_from(self, function: Function) -> None:
        builder = self.builder
        frame = self.get(self.frame)
        for variable, value in zip(self.results[function], self.read(self.bodies[function].yields), strict=True):
            builder.set(variable, value)
        call_number = (frame - _WORD_BYTES).load(I32, _STACK_ACCESS)
        builder.set(self.point, call_number.value)
        builder.set(self.seeking, call_number.ne(_NO_CALL).value)

    # The two sides of a call. A bool has no size in memory, so it is saved as a word.

    def leave(self, point: Instr, args: list[Value]) -> None:
        frame = self.get(self.frame)
        for variable, offset in self.save_offsets[point].items():
            value = self.get(variable)
            (frame + offset).store(value.resize(I32) if variable.type is BOOL else value, _STACK_ACCESS)
        self.stop(point)
        next_frame = frame + self.frame_bytes[self.callers[point]]
        self.push(point.attr, args, next_frame, self.numbers[point])

    def resume(self, point: Instr) -> None:
        builder = self.builder
        frame = self.get(self.frame) - self.frame_bytes[self.callers[point]]
        builder.set(self.frame, frame.value)
        for variable, offset in self.save_offsets[point].items():
            if variable.type is BOOL:
                value = (frame + offset).load(I32, _STACK_ACCESS).ne(0)
            else:
                value = (frame + offset).load(variable.type, _STACK_ACCESS)
            builder.set(variable, value.value)
        self.assign(point.results, [builder.get(variable) for variable in self.results[point.attr]])
