"""Reaches into the descriptor heaps of SPV_EXT_descriptor_heap, through untyped pointers."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from pumice.backends.spirv.function import FunctionWriter
from pumice.backends.spirv.module import Module, matrix_decorations
from pumice.ir.grammar import Decoration, Opcode, StorageClass
from pumice.ir.layout import alignment_of, size_of
from pumice.ir.nodes import Const, Value
from pumice.ir.shader import DESCRIPTOR_SIZE, HEAP, HEAP_BLOCK, Root, has_handles, reached
from pumice.ir.types import (
    BOOL,
    I8,
    I32,
    SAMPLER,
    Array,
    Pointer,
    Space,
    Struct,
    Type,
    array,
    innermost,
    part_of,
    pointer,
)


class _Layout(NamedTuple):
    """The ids of a type, its size and its alignment. If it holds descriptors, the driver works out the last two."""

    type: int
    size: int
    alignment: int


def untyped(module: Module, storage: int) -> int:
    return module.shared_type(module.use("Opcode", "TypeUntypedPointerKHR"), storage)


def heap_entry(w: FunctionWriter, root: Root, index: Value, storage: int) -> tuple[int, Pointer]:
    """An element of an array that is a view of the heap of samplers, or of all other resources."""
    module = w.module
    entry = w.entry
    space = root.type.space
    element = innermost(root.type.pointee)
    heap = _heap(w, "SamplerHeapEXT" if element is SAMPLER else "ResourceHeapEXT")
    if root not in entry.variables:
        descriptor = (
            module.type(element) if space is Space.HANDLES else module.shared_type(Opcode.TypeBufferEXT, storage)
        )
        stride = root.decorations[HEAP]
        size = w.number(stride) if isinstance(stride, int) else _size_of(module, descriptor)
        entry.variables[root] = module.new_type(Opcode.TypeRuntimeArray, descriptor)
        module.decorations.add(Opcode.DecorateId, entry.variables[root], Decoration.ArrayStrideIdEXT, size)
    id = _step(w, entry.variables[root], heap, index)
    if space is not Space.HANDLES:
        id = w.emit(Opcode.BufferPointerEXT, module.pointer(storage, module.type(element)), id)
    return id, pointer(element, space)


def heap_member(w: FunctionWriter, root: Root, indices: list[Value]) -> tuple[int, Pointer]:
    """A part of a block that lies in a heap. The first index is the block's offset in bytes."""
    module = w.module
    block = part_of(root.type.pointee, 0)
    offset, *inner = indices
    start = _heap(w, str(root.decorations[HEAP_BLOCK]))
    if not isinstance(offset, Const) or offset.bits:
        start = _step(w, module.type(array(I8, 0, 1)), start, offset)
    if root not in w.entry.variables:
        w.entry.variables[root] = _layout(module, block, None).type
        module.decorate(w.entry.variables[root], Decoration.Block)
    return _step(w, w.entry.variables[root], start, *inner), pointer(reached(block, inner), Space.HANDLES)


def _heap(w: FunctionWriter, builtin: str) -> int:
    module = w.module
    variables = w.entry.variables
    if builtin not in variables:
        module.require(["DescriptorHeapEXT"])
        storage = StorageClass.UniformConstant
        variables[builtin] = module.new_value(Opcode.UntypedVariableKHR, untyped(module, storage), storage)
        w.entry.listed.append(variables[builtin])
        module.decorate(variables[builtin], *module.decoration("BuiltIn", builtin))
    return variables[builtin]


def _step(w: FunctionWriter, type: int, base: int, *indices: Value) -> int:
    result = untyped(w.module, StorageClass.UniformConstant)
    return w.emit(Opcode.UntypedAccessChainKHR, result, type, base, *map(w.id, indices))


def _size_of(module: Module, descriptor: int) -> int:
    return module.shared_value(Opcode.ConstantSizeOfEXT, module.type(I32), descriptor)


def _compute(module: Module, opcode: int, *operands: int) -> int:
    return module.specialize(opcode, module.type(BOOL if opcode == Opcode.ULessThan else I32), *operands)


def _aligned(module: Module, offset: int, alignment: int) -> int:
    excess = _compute(module, Opcode.UMod, offset, alignment)
    padding = _compute(module, Opcode.UMod, _compute(module, Opcode.ISub, alignment, excess), alignment)
    return _compute(module, Opcode.IAdd, offset, padding)


def _layout(module: Module, type: Type, descriptor_size: object) -> _Layout:
    if not has_handles(type):
        sizes = size_of(type), alignment_of(type, "std430")
        return _Layout(module.type(type), *(module.constant(I32, size) for size in sizes))
    if isinstance(type, Struct):
        return _struct_layout(module, type)
    if not isinstance(type, Array):
        id = module.type(type)
        size = module.constant(I32, descriptor_size) if isinstance(descriptor_size, int) else _size_of(module, id)
        return _Layout(id, size, size)
    element = _layout(module, type.element, descriptor_size)
    length = module.length(type.length)
    if type.length:
        id = module.new_type(Opcode.TypeArray, element.type, length)
    else:
        id = module.new_type(Opcode.TypeRuntimeArray, element.type)
    module.decorations.add(Opcode.DecorateId, id, Decoration.ArrayStrideIdEXT, element.size)
    return _Layout(id, _compute(module, Opcode.IMul, element.size, length), element.alignment)


def _struct_layout(module: Module, type: Struct) -> _Layout:
    layouts = [_layout(module, m.type, dict(m.decorations).get(DESCRIPTOR_SIZE)) for m in type.members]
    offsets = []
    end = module.constant(I32, 0)
    for member, layout in zip(type.members, layouts, strict=True):
        is_fixed = member.offset >= 0
        offsets.append(module.constant(I32, member.offset) if is_fixed else _aligned(module, end, layout.alignment))
        end = _compute(module, Opcode.IAdd, offsets[-1], layout.size)
    id = module.new_type(Opcode.TypeStruct, *(layout.type for layout in layouts))
    module.name(id, type.tag)
    for index, (member, offset) in enumerate(zip(type.members, offsets, strict=True)):
        module.decorations.add(Opcode.MemberDecorateIdEXT, id, index, Decoration.OffsetIdEXT, offset)
        for key, operand in matrix_decorations(member.type):
            module.decorations.add(Opcode.MemberDecorate, id, index, *module.decoration(key, operand))

    def larger(a: int, b: int) -> int:
        return _compute(module, Opcode.Select, _compute(module, Opcode.ULessThan, a, b), b, a)

    alignment = reduce(larger, (layout.alignment for layout in layouts))
    return _Layout(id, _aligned(module, end, alignment), alignment)
