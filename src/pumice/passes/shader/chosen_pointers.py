"""Removes the choices between pointers, or between images, that SPIR-V allows with VariablePointers.

    %p = select %c, @even, @odd           if %c {
    write (path %p, %i), %x        =>       write (path @even, %i), %x
                                          } {
                                            write (path @odd, %i), %x
                                          }

Such a value is built from an object in one of a few ways, its shapes. Each shape has a condition that says whether it
is the one, and the indices that it takes. Those are plain values, which branches and loops can carry.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.forms import Form
from pumice.ir.nodes import FALSE, TRUE, Const, Instr, Region, Static, Undef, Value, undef
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.shader import is_rematerialized
from pumice.ir.types import BOOL, VOID, Type
from pumice.passes import compiler_pass
from pumice.passes.optimize.dead_code import remove_dead_code
from pumice.passes.optimize.promote_variables import promote

_MOST_SHAPES = 256  # Each use is copied this often.


class _Step(NamedTuple):
    """An instruction that derives a pointer or a handle. An operand that is known only at run time is its type."""

    op: Op
    type: Type
    attr: Any
    operands: tuple[Any, ...]


# A shape is an object, a constant, the type of an index, or a step.
_Shape: TypeAlias = Value | Type | _Step
# This has the condition and then the indices, for each shape.
_Choice = dict[_Shape, list[Value]]


def has_chosen_pointers(program: Program) -> bool:
    return any(_chosen_in(program.region))


def _chosen_in(region: Region) -> Iterator[Value]:
    for instr in region.walk():
        if instr.regions or instr.op is ops.SELECT:
            yield from (value for value in instr.definitions() if is_rematerialized(value.type))


@compiler_pass(takes=Form.SHADER)
def resolve_chosen_pointers(program: Program) -> None:
    region = program.region
    _Resolver(region).run(region, [], [])
    remove_dead_code(region)
    promote(region)


def _index_types(shape: _Shape) -> list[Type]:
    if isinstance(shape, _Step):
        return [type for operand in shape.operands for type in _index_types(operand)]
    return [shape] if isinstance(shape, Type) else []


def _build(builder: Builder, shape: _Shape, indices: Iterator[Value]) -> Value:
    if isinstance(shape, _Step):
        operands = [_build(builder, operand, indices) for operand in shape.operands]
        return builder.emit(shape.op, *operands, attr=shape.attr, type=shape.type)
    return next(indices) if isinstance(shape, Type) else shape


class _Resolver:
    def __init__(self, region: Region) -> None:
        self.shapes: dict[Value, dict[_Shape, None]] = {value: {} for value in _chosen_in(region)}
        self.variables: dict[tuple[Value, _Shape], list[Variable]] = {}
        self.choices: dict[Value, _Choice] = {}
        incoming = incoming_values(region)
        # A loop may carry a choice round to itself, so this goes on until no value gains a shape.
        count = -1
        while count < sum(map(len, self.shapes.values())):
            count = sum(map(len, self.shapes.values()))
            for value, shapes in self.shapes.items():
                for source in value.args[1:] if isinstance(value, Instr) else incoming[value]:
                    shapes.update(dict.fromkeys(self.shapes_of(source)))
                if len(shapes) > _MOST_SHAPES:
                    raise UnsupportedError(
                        f"a pointer is chosen among more than {_MOST_SHAPES} objects and their parts"
                    )

    def shapes_of(self, value: Value) -> list[_Shape]:
        if value in self.shapes:
            return list(self.shapes[value])
        if not is_rematerialized(value.type):
            return [value if isinstance(value, Static) else value.type]
        if not isinstance(value, Instr) or value.op is ops.LOCAL:
            return [] if isinstance(value, Undef | Const) else [value]  # A null pointer is never followed.
        return [_Step(value.op, value.type, value.attr, each) for each in product(*map(self.shapes_of, value.args))]

    def choice(self, builder: Builder, value: Value) -> _Choice:
        if value in self.shapes:
            return self.choices[value]
        if not is_rematerialized(value.type) and not isinstance(value, Static):
            return {value.type: [TRUE, value]}
        if not isinstance(value, Instr) or value.op is ops.LOCAL:
            return {shape: [TRUE] for shape in self.shapes_of(value)}
        combined = self.combinations(builder, value.args)
        return {_Step(value.op, value.type, value.attr, shapes): state for shapes, state in combined}

    def combinations(self, builder: Builder, values: Sequence[Value]) -> list[tuple[tuple[_Shape, ...], list[Value]]]:
        """Returns each way in which some values may be built together, with its condition and its indices."""
        found = []
        for combination in product(*(self.choice(builder, value).items() for value in values)):
            state: list[Value] = [TRUE]
            for _, (condition, *indices) in combination:
                state = [builder.both(state[0], condition), *state[1:], *indices]
            found.append((tuple(shape for shape, _ in combination), state))
        return found

    def padded_choice(self, builder: Builder, receiver: Value, source: Value) -> _Choice:
        """Returns a value's choice, with every shape that the value which receives it may have."""
        choice = self.choice(builder, source)
        return {shape: choice.get(shape, [FALSE, *map(undef, _index_types(shape))]) for shape in self.shapes[receiver]}

    def variables_of(self, value: Value, shape: _Shape) -> list[Variable]:
        new = [Variable("choice", type) for type in (BOOL, *_index_types(shape))]
        return self.variables.setdefault((value, shape), new)

    def pass_on(self, builder: Builder, receivers: Sequence[Value], sources: Sequence[Value]) -> None:
        for receiver, source in zip(receivers, sources, strict=False):
            if receiver in self.shapes:
                for shape, state in self.padded_choice(builder, receiver, source).items():
                    for variable, part in zip(self.variables_of(receiver, shape), state, strict=True):
                        builder.set(variable, part)

    def receive(self, builder: Builder, values: Sequence[Value]) -> None:
        for value in filter(self.shapes.__contains__, values):
            shapes = self.shapes[value]
            self.choices[value] = {shape: [*map(builder.get, self.variables_of(value, shape))] for shape in shapes}

    def is_chosen(self, value: Value) -> bool:
        is_derived = isinstance(value, Instr) and is_rematerialized(value.type)
        return value in self.shapes or (is_derived and any(map(self.is_chosen, getattr(value, "args", ()))))

    def run(self, region: Region, receivers: Sequence[Value], passed: Sequence[Value]) -> None:
        """The values `passed` go to the `receivers` at the region's end."""
        instrs = region.body
        region.body = []
        builder = Builder(region)
        self.receive(builder, region.params)
        for instr in instrs:
            if instr.regions:
                self.construct(builder, instr)
            elif instr in self.shapes:
                self.select(builder, instr)
            elif not is_rematerialized(instr.type) and any(map(self.is_chosen, instr.args)):
                self.use(builder, instr)
            else:
                builder.body.append(instr)
        self.pass_on(builder, receivers, passed)

    def construct(self, builder: Builder, instr: Instr) -> None:
        for nested in instr.regions:
            if instr.op is ops.LOOP:
                self.pass_on(builder, nested.params, instr.args)
                self.run(nested, [*nested.params, *instr.results], nested.yields[1:])
            else:
                self.run(nested, instr.results, nested.yields)
        builder.body.append(instr)
        self.receive(builder, instr.results)

    def select(self, builder: Builder, instr: Instr) -> None:
        condition, *arms = instr.args
        first, second = (self.padded_choice(builder, instr, arm) for arm in arms)
        self.choices[instr] = {
            shape: [
                builder.emit(ops.SELECT, condition, *pair) for pair in zip(first[shape], second[shape], strict=True)
            ]
            for shape in first
        }

    def use(self, builder: Builder, instr: Instr) -> None:
        """Builds a copy of an instruction for each shape. The instruction itself becomes the read of their result."""
        result = Variable("used", instr.type)
        for shapes, (condition, *values) in self.combinations(builder, instr.args):
            indices = iter(values)
            with builder.when(condition):
                copy = builder.like(instr, *(_build(builder, shape, indices) for shape in shapes))
                if instr.type is not VOID:
                    builder.set(result, copy)
        if instr.type is not VOID:
            instr.op = ops.GET
            instr.attr = result
            instr.args = []
            builder.body.append(instr)
