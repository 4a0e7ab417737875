"""Turns each small private object that is indexed only by constants into SSA values, one for each scalar or vector.

    %pair = local[pair]
    %second = path %pair, i32 1
    write %second, %x
    %all = read %pair                  =>    %all = construct undef, %x

This is scalar replacement of aggregates for typed objects. A large object stays in memory, where copying it is a loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.constants import fold
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.shader import SpirvType, chain, pointer_type
from pumice.ir.types import (
    LARGEST_IN_REGISTERS,
    SAMPLER,
    Array,
    Extent,
    Handle,
    Image,
    Matrix,
    Struct,
    Type,
    part_of,
    parts_of,
    scalar_count,
)
from pumice.passes import compiler_pass
from pumice.passes.optimize.promote_variables import promote
from pumice.passes.shader.objects import TYPED_ACCESSES, ObjectUses, initializer_of

_SPLIT_TYPES = (Array, Struct, Matrix)


class _Part(NamedTuple):
    """The part of an object that some constant indices reach."""

    start: Value
    indices: tuple[int, ...]
    type: Type

    @staticmethod
    def whole(start: Value) -> _Part:
        return _Part(start, (), pointer_type(start).pointee)

    def child(self, index: int) -> _Part:
        return _Part(self.start, (*self.indices, index), part_of(self.type, index))

    def children(self) -> list[_Part]:
        return [self.child(index) for index in range(len(parts_of(self.type)))]


@compiler_pass(takes=Form.SHADER)
def split_small_objects(program: Program) -> None:
    region = program.region
    uses = ObjectUses(region)
    chosen = [start for start in uses.accesses if uses.is_tracked(start) and _can_split(start, uses.accesses[start])]
    if not chosen:
        return
    splitter = _Splitter(set(chosen))
    prologue = Builder(evaluate=fold)
    for start in chosen:
        if initializer := initializer_of(start):
            splitter.write(prologue, _Part.whole(start), initializer)
    lower(region, TYPED_ACCESSES, splitter.rewrite)
    region.body[:0] = prologue.body
    promote(region)


def _can_split(start: Value, accesses: list[Instr]) -> bool:
    type = pointer_type(start).pointee
    if not _has_fixed_shape(type) or scalar_count(type) > LARGEST_IN_REGISTERS:
        return False
    return all(_are_valid_constants(type, indices) for _, indices in (chain(access.args[0]) for access in accesses))


def _has_fixed_shape(type: Type) -> bool:
    if isinstance(type, Array):
        is_length_known = type.length != 0 and not isinstance(type.length, Extent)
        return is_length_known and _has_fixed_shape(type.element)
    if isinstance(type, Struct):
        return all(map(_has_fixed_shape, parts_of(type)))
    return isinstance(type, Image) or type is SAMPLER or not isinstance(type, Handle | SpirvType)


def _are_valid_constants(type: Type, indices: Sequence[Value]) -> bool:
    for index in indices:
        # A cooperative matrix lists no parts, since only the device knows how many it has.
        count = len(parts_of(type))
        if not isinstance(index, Const) or (count and index.bits >= count):
            return False
        type = part_of(type, index.bits)
    return True


class _Splitter:
    def __init__(self, chosen: set[Value]) -> None:
        self.chosen = chosen
        self.variables: dict[_Part, Variable] = {}

    def rewrite(self, builder: Builder, access: Instr) -> Replacement:
        start, indices = chain(access.args[0])
        if start not in self.chosen:
            return None
        part = _Part.whole(start)
        # The last index may pick an element of a vector, which has no variable of its own.
        element = None
        for index in indices:
            assert isinstance(index, Const)
            if isinstance(part.type, _SPLIT_TYPES):
                part = part.child(index.bits)
            else:
                element = index.bits

        if access.op is ops.READ:
            value = self.read(builder, part)
            return value if element is None else builder.emit(ops.EXTRACT, value, attr=element, type=access.type)
        value = access.args[1]
        if element is not None:
            value = builder.emit(ops.INSERT, self.read(builder, part), value, attr=element, type=part.type)
        self.write(builder, part, value)
        return ()

    def variable(self, part: _Part) -> Variable:
        return self.variables.setdefault(part, Variable("part", part.type))

    def read(self, builder: Builder, part: _Part) -> Value:
        if not isinstance(part.type, _SPLIT_TYPES):
            return builder.get(self.variable(part))
        return builder.emit(ops.CONSTRUCT, *[self.read(builder, child) for child in part.children()], type=part.type)

    def write(self, builder: Builder, part: _Part, value: Value) -> None:
        if not isinstance(part.type, _SPLIT_TYPES):
            builder.set(self.variable(part), value)
            return
        for index, child in enumerate(part.children()):
            # The value may have another layout than the object, so its parts have types of their own.
            self.write(builder, child, builder.emit(ops.EXTRACT, value, attr=index, type=part_of(value.type, index)))
