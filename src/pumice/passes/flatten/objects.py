"""Gives each of a shader's objects its memory, and finds the place to which a typed pointer points.

| Object                                   | Memory                                                 |
| ---------------------------------------- | ------------------------------------------------------ |
| a buffer                                 | global memory, at the address in its parameter         |
| push constants                           | the kernel's arguments                                 |
| a private table that is never written    | the kernel's constant data                             |
| a shared or any other private object     | a symbol                                               |
| a built-in input                         | a private symbol, which is soon promoted to its values |
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import PLAIN, Access, Fault, Symbol
from pumice.ir.layout import laid_out, size_of
from pumice.ir.matching import is_op
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.shader import Root, chain, pointer_type
from pumice.ir.signature import SIZED_BUFFER_BYTES, Parameter
from pumice.ir.terms import Term, constant, iterate, launch_value, query
from pumice.ir.types import I32, I64, Array, Pointer, Space, Struct, Type, align_up, innermost
from pumice.passes.flatten.bindings import ADDRESS_BYTES, bind
from pumice.passes.flatten.builtins import builtin_input, linear_thread_id, thread_count
from pumice.passes.flatten.scalars import CHOSEN_POINTER, Scalarizer
from pumice.passes.flatten.typed_memory import Place
from pumice.passes.shader.objects import initializer_of, object_of

# SPIR-V treats an index as a signed integer, so no element beyond these could be reached.
_MOST_ELEMENTS = (1 << 31) - 1
# An object that has no declared layout needs only the alignment of the widest scalar. A block may hold whole vectors.
_OBJECT_ALIGNMENT = 8
_BLOCK_ALIGNMENT = 16


class _Descriptor(NamedTuple):
    parameter: Parameter
    # In an array of descriptors, this is the address of the chosen one's entry in the table.
    entry: Term | None
    # These are the pointer's remaining indices, which go on into a buffer.
    indices: list[Value]


class Objects:
    def __init__(self, program: Program, scalars: Scalarizer) -> None:
        self.builder = scalars.builder
        self.scalars = scalars
        # This is the code that prepares the objects, and that must run before all else.
        self.prologue = Region()
        self.constant_data = bytearray.fromhex(program.signature.constant_data)
        self._in_quads = "DerivativeGroupQuadsKHR" in program.declared.modes
        self._places: dict[Value, Place] = {}
        # All shared blocks alias each other (SPV_KHR_workgroup_memory_explicit_layout), so they have one symbol.
        self._shared_blocks = Symbol("blocks", Space.SHARED, 0, _BLOCK_ALIGNMENT)

        self._written: set[Value] = set()
        needing_size: set[Value] = set()
        for instr in program.region.walk():
            if instr.op is ops.WRITE or instr.op in ops.NATIVES:
                self._written.update(object_of(arg) for arg in instr.args if isinstance(arg.type, Pointer))
            if instr.op is ops.NATIVE and instr.attr.name == "ArrayLength":
                needing_size.add(object_of(instr.args[0]))
        self.parameters = bind(program.declared.roots, needing_size, scalars.resolved)

    def place(self, pointer: Value) -> Place:
        start, indices = chain(pointer)
        start_type = pointer_type(start)
        if isinstance(start, Root) and start_type.space in (Space.UNIFORM, Space.STORAGE):
            descriptor = self._descriptor(pointer)
            block = self.scalars.resolved(innermost(start_type.pointee))
            place = Place(self._descriptor_word(descriptor, 0), Space.GLOBAL, block)
            indices = descriptor.indices
        elif start_type.space in (Space.GLOBAL, Space.TEXEL):
            place = Place(self.scalars.of(start)[0], Space.GLOBAL, self.scalars.resolved(start_type.pointee))
        else:
            if start not in self._places:
                with self.builder.inside(self.prologue):
                    self._places[start] = self._allocate(start)
            place = self._places[start]
        for index in indices:
            place = place.part(self.scalars.of(index)[0])
        return place

    # Descriptors

    def descriptor_address(self, pointer: Value) -> Term:
        return self._descriptor_word(self._descriptor(pointer), 0)

    def array_length(self, pointer: Value, member_index: int) -> Term:
        """Returns the length of the array that ends a buffer. The buffer's size may need more than 32 bits."""
        block = self.scalars.resolved(innermost(pointer_type(object_of(pointer)).pointee))
        assert isinstance(block, Struct)
        member = block.members[member_index]
        assert isinstance(member.type, Array)
        buffer_bytes = self._descriptor_word(self._descriptor(pointer), ADDRESS_BYTES)
        length = (buffer_bytes.umax(member.offset) - member.offset) // member.type.stride
        (length <= _MOST_ELEMENTS).apply(ops.REQUIRE, attr=Fault.LONG_ARRAY)
        return length.resize(I32)

    def _descriptor(self, pointer: Value) -> _Descriptor:
        root, indices = chain(pointer)
        if not isinstance(root, Root) or root not in self.parameters:
            raise UnsupportedError(
                "the devices have neither ray queries nor descriptors that are chosen at run time",
                self.builder.location,
            )
        parameter = self.parameters[root]
        if not parameter.length:
            return _Descriptor(parameter, None, indices)
        # The table of an array with several dimensions is in row-major order.
        position = constant(self.builder, I64, 0)
        type = self.scalars.resolved(root.type.pointee)
        while isinstance(type, Array):
            (index,) = self.scalars.of(indices.pop(0))
            position = position * type.length + index.resize(I64)
            type = type.element
        entry = self._argument(parameter.offset) + position * SIZED_BUFFER_BYTES
        return _Descriptor(parameter, entry, indices)

    def _descriptor_word(self, descriptor: _Descriptor, offset: int) -> Term:
        """Returns a descriptor's address, which is at the offset 0, or the buffer's size, which follows it."""
        if descriptor.entry is None:
            return self._argument(descriptor.parameter.offset + offset)
        return (descriptor.entry + offset).load(I64, Access(Space.GLOBAL))

    def _argument(self, offset: int) -> Term:
        return Term(self.builder, self.builder.emit(ops.ARGUMENT, attr=offset, type=I64))

    # The shader's own objects

    def _allocate(self, start: Value) -> Place:
        """Finds room for an object, and builds the code that gives it its first value."""
        space = pointer_type(start).space
        type = self.scalars.resolved(pointer_type(start).pointee)
        if isinstance(start, Root) and space is Space.PARAM:
            return Place(constant(self.builder, I32, self.parameters[start].offset), space, type)
        is_object = isinstance(start, Root) or is_op(start, ops.LOCAL)
        if not is_object or space not in (Space.PRIVATE, Space.SHARED, Space.INPUT):
            raise UnsupportedError(CHOSEN_POINTER, self.builder.location)
        if space is Space.SHARED:
            return self._allocate_shared(start, type)

        type = laid_out(type, "scalar")
        initializer = initializer_of(start)
        if initializer and space is Space.PRIVATE and start not in self._written:
            return self._allocate_constant(initializer, type)
        symbol = _new_symbol(start, Space.PRIVATE, type)
        place = Place(query(self.builder, ops.ADDRESS, symbol), Space.PRIVATE, type)
        if isinstance(start, Root) and space is Space.INPUT:
            place.store(builtin_input(self.builder, str(start.decorations.get("BuiltIn")), self._in_quads), PLAIN)
        elif initializer:
            place.store(self.scalars.of(initializer), PLAIN)
        return place

    def _allocate_shared(self, start: Value, type: Type) -> Place:
        if _has_declared_layout(type):
            symbol = self._shared_blocks
            symbol.size = max(symbol.size, align_up(size_of(type), I32.size))
        else:
            type = laid_out(type, "scalar")
            symbol = _new_symbol(start, Space.SHARED, type)
        address = query(self.builder, ops.ADDRESS, symbol)
        # Zero is the only initialiser that shared memory may have.
        if initializer_of(start):
            _clear_shared(address, symbol.size)
        return Place(address, Space.SHARED, type)

    def _allocate_constant(self, value: Value, type: Type) -> Place:
        data = self.constant_data
        offset = align_up(len(data), _OBJECT_ALIGNMENT)
        data += bytes(offset - len(data))
        data += Place(constant(self.builder, I32, 0), Space.PRIVATE, type).encode(self.scalars.of(value))
        return Place(launch_value(self.builder, LaunchValue.CONSTANT_DATA) + offset, Space.GLOBAL, type)


def _has_declared_layout(type: Type) -> bool:
    inner = innermost(type)
    return isinstance(inner, Struct) and inner.members[0].offset >= 0


def _new_symbol(start: Value, space: Space, type: Type) -> Symbol:
    assert isinstance(start, Root | Instr)
    name = start.name if isinstance(start, Root) else start.attr
    # A size of 0 would stand for dynamic shared memory.
    size = align_up(max(size_of(type), 1), I32.size)
    return Symbol(name, space, size, _OBJECT_ALIGNMENT)


def _clear_shared(start: Term, size: int) -> None:
    """Builds a loop in which the block's threads zero some shared memory together, and then wait for each other."""
    builder = start.builder

    def clear_word(offset: Term) -> list[Term]:
        is_inside = offset < size
        with builder.when(is_inside.value):
            (start + offset).store(offset.like(0), Access(Space.SHARED))
        return [is_inside, offset + thread_count(builder) * I32.size]

    iterate([linear_thread_id(builder) * I32.size], clear_word)
    builder.emit(ops.BARRIER)
