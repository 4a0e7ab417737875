"""Represents each of a shader's values as the list of its scalars, in the order of its type's parts.

An operation that only rearranges parts, such as `construct` or `swizzle`, then needs no code at all. Arithmetic on
vectors is repeated for each element.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pumice.errors import LaunchError, UnsupportedError
from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Undef, Value, from_bits, undef
from pumice.ir.ops import Op
from pumice.ir.shader import Aggregate, Specialized
from pumice.ir.terms import Term, join, terms
from pumice.ir.types import Array, CooperativeMatrix, Extent, Struct, Type, Vector, array, parts_of, signed, vector
from pumice.library.shading.cooperative import Fragment, fragment_type
from pumice.library.shading.use import leaf_types

Scalars = list[Term]

CHOSEN_POINTER = "a pointer that is chosen at run time is not supported"


class Scalarizer:
    def __init__(
        self, builder: Builder, constant_bits: Mapping[int, int], evaluate: Callable[[Instr], Scalars]
    ) -> None:
        """`evaluate` computes an expression over specialisation constants, which may be any pure instruction."""
        self.builder = builder
        self.constant_bits = constant_bits
        self.evaluate = evaluate
        self._scalars: dict[Value, Scalars] = {}
        self._resolved: dict[Type, Type] = {}

    # Types

    def resolved(self, type: Type) -> Type:
        """Returns a type with a plain number for each length that a specialisation constant sets."""
        if type not in self._resolved:
            self._resolved[type] = self._resolve(type)
        return self._resolved[type]

    def _resolve(self, type: Type) -> Type:
        if isinstance(type, CooperativeMatrix):
            shape = [self.bits_of(number.value) if isinstance(number, Extent) else number for number in type.shape]
            return fragment_type(type.element, shape, self.builder.location)
        if isinstance(type, Fragment):
            return type
        if isinstance(type, Struct):
            return type.with_members([member._replace(type=self.resolved(member.type)) for member in type.members])
        if isinstance(type, Array):
            return array(self.resolved(type.element), self._resolve_length(type.length), type.stride)
        if isinstance(type, Vector):
            return vector(type.element, self._resolve_length(type.length))
        return type

    def _resolve_length(self, length: int) -> int:
        if not isinstance(length, Extent):
            return length
        number = signed(self.bits_of(length.value), length.value.type.bits)
        if number < 1:
            raise LaunchError(f"the specialisation constants give an array a length of {number}")
        return number

    def scalar_types(self, type: Type) -> list[Type]:
        return leaf_types(self.resolved(type))

    def span(self, type: Type, index: int) -> slice:
        """Returns where a composite's part lies among its scalars."""
        type = self.resolved(type)
        parts = parts_of(type)
        if isinstance(type, Struct):
            start = sum(len(leaf_types(part)) for part in parts[:index])
            return slice(start, start + len(leaf_types(parts[index])))
        # Specialisation may have shortened an array, so that an index in code that never runs is out of bounds.
        size = len(leaf_types(parts[0]))
        start = min(index, len(parts) - 1) * size
        return slice(start, start + size)

    # Values

    def has(self, value: Value) -> bool:
        return value in self._scalars

    def define(self, value: Value, scalars: Scalars) -> None:
        self._scalars[value] = scalars

    def declare(self, values: Sequence[Value]) -> list[Value]:
        """Returns new scalars for a region's parameters or a construct's results."""
        for value in values:
            self.define(value, terms(self.builder, [Value(type) for type in self.scalar_types(value.type)]))
        return self.values_of(values)

    def of(self, value: Value) -> Scalars:
        if value in self._scalars:
            return self._scalars[value]
        if isinstance(value, Const):
            return terms(self.builder, [from_bits(type, value.bits) for type in self.scalar_types(value.type)])
        if isinstance(value, Undef):
            return terms(self.builder, [undef(type) for type in self.scalar_types(value.type)])
        if isinstance(value, Aggregate):
            self.define(value, self.of_all(value.parts))
        elif isinstance(value, Specialized):
            self.define(value, self._specialize(value))
        else:
            raise UnsupportedError(CHOSEN_POINTER, self.builder.location)
        return self._scalars[value]

    def _specialize(self, constant: Specialized) -> Scalars:
        if constant.expression:
            return self.evaluate(constant.expression)
        if constant.number in self.constant_bits:
            return self.of(from_bits(constant.type, self.constant_bits[constant.number]))
        return self.of(constant.default)

    def of_all(self, values: Sequence[Value]) -> Scalars:
        return [scalar for value in values for scalar in self.of(value)]

    def values_of(self, values: Sequence[Value]) -> list[Value]:
        return [scalar.value for scalar in self.of_all(values)]

    def bits_of(self, constant: Value) -> int:
        """Returns the bits of a scalar constant, which may be a specialised one."""
        return self.of(constant)[0].known or 0

    # Instructions

    def compute(self, instr: Instr) -> Scalars:
        """Builds the code for an instruction that follows no typed pointer, and returns the scalars of its result."""
        return _RULES.get(instr.op, _for_each_element)(self, instr)


def _for_each_element(scalars: Scalarizer, instr: Instr) -> Scalars:
    operands = [scalars.of(arg) for arg in instr.args]
    # An instruction that has no result, such as a kernel's store, is built once.
    types = scalars.scalar_types(instr.type) or [instr.type]
    results = []
    for index, type in enumerate(types):
        # A scalar operand, such as the condition of a select, serves every element.
        args = [operand[index % len(operand)].value for operand in operands]
        results.append(scalars.builder.emit(instr.op, *args, attr=instr.attr, type=type))
    return terms(scalars.builder, results)


def _concatenate(scalars: Scalarizer, instr: Instr) -> Scalars:
    return scalars.of_all(instr.args)


def _extract(scalars: Scalarizer, instr: Instr) -> Scalars:
    (whole,) = instr.args
    return scalars.of(whole)[scalars.span(whole.type, instr.attr)]


def _insert(scalars: Scalarizer, instr: Instr) -> Scalars:
    whole, part = instr.args
    result = list(scalars.of(whole))
    result[scalars.span(instr.type, instr.attr)] = scalars.of(part)
    return result


def _splat(scalars: Scalarizer, instr: Instr) -> Scalars:
    return scalars.of(instr.args[0]) * len(parts_of(scalars.resolved(instr.type)))


def _swizzle(scalars: Scalarizer, instr: Instr) -> Scalars:
    elements = scalars.of_all(instr.args)
    return [elements[index] for index in instr.attr]


def _bitcast(scalars: Scalarizer, instr: Instr) -> Scalars:
    pieces = scalars.of(instr.args[0])
    types = scalars.scalar_types(instr.type)
    if len(pieces) < len(types):
        count = len(types) // len(pieces)
        pieces = [part for piece in pieces for part in piece.split(count)]
    elif len(pieces) > len(types):
        count = len(pieces) // len(types)
        pieces = [join(pieces[start : start + count]) for start in range(0, len(pieces), count)]
    return [piece.bitcast(type) for piece, type in zip(pieces, types, strict=True)]


_RULES: dict[Op, Callable[[Scalarizer, Instr], Scalars]] = {
    ops.CONSTRUCT: _concatenate,
    ops.EXTRACT: _extract,
    ops.INSERT: _insert,
    ops.SPLAT: _splat,
    ops.SWIZZLE: _swizzle,
    ops.BITCAST: _bitcast,
    # On the devices a handle is an address, and any address may differ between threads.
    ops.HANDLE: _concatenate,
    ops.NONUNIFORM: _concatenate,
}
