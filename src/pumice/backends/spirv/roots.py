"""The variables of a shader, and the pointers and handles that start from them."""

from __future__ import annotations

from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.function import FunctionWriter
from pumice.backends.spirv.module import Module
from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.grammar import Capability, Decoration, Opcode, StorageClass
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.shader import HEAP, STORAGE_CLASSES, Root, chain, pointer_type, reached
from pumice.ir.types import (
    I32,
    SAMPLER,
    Array,
    Block,
    Image,
    Pointer,
    Reference,
    Space,
    Type,
    innermost,
    leaves_in,
    pointer,
)

_NEWER_STORAGE = {Capability.PhysicalStorageBufferAddresses, Capability.VulkanMemoryModel}
_INDEXED = {Space.UNIFORM: "UniformBuffer", Space.STORAGE: "StorageBuffer"}


def declare_roots(entry: EntryPoint) -> None:
    module = entry.module
    roots = entry.program.declared.roots
    buffers = {innermost(root.type.pointee) for root in roots if root.type.space is Space.STORAGE}
    has_narrow = any(0 < leaf.scalar.bits < 32 for type in buffers for leaf in leaves_in(type))
    if module.version < 3 and not has_narrow and module.capabilities.isdisjoint(_NEWER_STORAGE):
        module.buffer_blocks |= buffers
    for root in roots:
        if HEAP not in root.decorations:
            _variable(entry, root)


def _storage(module: Module, space: Space) -> int:
    legacy = space is Space.STORAGE and module.buffer_blocks
    return StorageClass.Uniform if legacy else module.use("StorageClass", STORAGE_CLASSES[space])


def _variable(entry: EntryPoint, root: Value) -> int:
    if root in entry.variables:
        return entry.variables[root]
    module = entry.module
    type = pointer_type(root)
    if type.space is Space.SHARED and isinstance(innermost(type.pointee), Block):
        module.require(["WorkgroupMemoryExplicitLayoutKHR"])
    storage = _storage(module, type.space)
    pointee = module.type(type.pointee)
    initializer = [module.static(root.initializer)] if isinstance(root, Root) and root.initializer else []
    if initializer and type.space is Space.SHARED:
        initializer = [module.shared_value(Opcode.ConstantNull, pointee)]
    if type.space is Space.PRIVATE:
        id = entry.variables[root] = module.new_id()
        entry.locals.add(Opcode.Variable, module.pointer(storage, pointee), id, storage, *initializer)
        if isinstance(innermost(type.pointee), Reference):
            module.decorate(id, Decoration.AliasedPointer)
    else:
        id = entry.variable(root, storage, pointee, *initializer)
    if isinstance(root, Root):
        module.name(id, root.name)
        for name, operand in root.decorations.items():
            if (
                name != "Register"
            ):  # HLSL's register tells resources apart on the devices, and SPIR-V has no place for it
                module.decorate(id, *module.decoration(name, operand))
    if isinstance(type.pointee, Array) and not type.pointee.length:
        module.require(["RuntimeDescriptorArray"])
    return id


def rematerialize(w: FunctionWriter, value: Value) -> tuple[int, Type]:
    """Writes the instructions that make a pointer or a handle, and returns its id and its true type.

    The IR's type may lack an image's format, since a function's parameter does not tell it. The variable does.
    """
    if isinstance(value, Instr) and value.op is ops.NONUNIFORM:
        id, type = rematerialize(w, value.args[0])
    elif isinstance(value, Instr) and value.op is ops.READ:
        id, type = rematerialize(w, value.args[0])
        type = pointer_type(Value(type)).pointee
        id = w.emit(Opcode.Load, type, id)
    elif isinstance(value, Instr) and value.op in ops.NATIVES:
        id, type = _derived(w, value)
    elif isinstance(value, Root) or (isinstance(value, Instr) and value.op in (ops.LOCAL, ops.PATH)):
        id, type = access_chain(w, value)
    else:
        raise UnsupportedError("an image, a sampler or a pointer that is chosen at run time", w.module.location)
    if value in w.nonuniform and not isinstance(value, Root):
        mark_nonuniform(w, id)
    return id, type


def mark_nonuniform(w: FunctionWriter, id: int) -> int:
    if id not in w.module.nonuniform:
        w.module.nonuniform.add(id)
        w.module.decorate(id, w.module.use("Decoration", "NonUniform"))
    return id


def _derived(w: FunctionWriter, instr: Instr) -> tuple[int, Type]:
    name = instr.attr.name
    type = instr.type
    if name == "ConvertUToAccelerationStructureKHR":
        return w.emit(w.module.use("Opcode", name), type, *w.operands(instr)), type
    (first, source) = rematerialize(w, instr.args[0])
    rest = [w.id(arg) for arg in instr.args[1:]]
    if isinstance(source, Image):
        type = source.but(use="texture" if name == "Image" else "sampled")
        return first if source.dim == "Buffer" else w.emit(w.module.use("Opcode", name), type, first, *rest), type
    if HEAP in getattr(chain(instr.args[0])[0], "decorations", ()):
        image = w.module.type(pointer_type(Value(source)).pointee)
        opcode = w.module.use("Opcode", "UntypedImageTexelPointerEXT")
        return w.emit(opcode, _untyped(w.module, StorageClass.Image), image, first, *rest), type
    texel = w.module.pointer(StorageClass.Image, w.module.type(pointer_type(instr).pointee))
    return w.emit(Opcode.ImageTexelPointer, texel, first, *rest), type


def access_chain(w: FunctionWriter, value: Value, result: Type | None = None) -> tuple[int, Type]:
    """Writes a pointer's whole path as one `OpAccessChain`."""
    (root, indices) = chain(value)
    module = w.module
    if isinstance(root, Root) and HEAP in root.decorations:
        id, start = _heap_entry(w, root, indices.pop(0))
    elif isinstance(root, Root) or (isinstance(root, Instr) and root.op is ops.LOCAL):
        id = _variable(w.entry, root)
        start = pointer_type(root)
        if indices and isinstance(start.pointee, Array) and not isinstance(indices[0], Const):
            module.require(_indexing(start.space, innermost(start.pointee), indices[0] in w.nonuniform))
    else:
        id = w.id(root)
        start = pointer_type(root)
    if not indices:
        return id, start
    type = pointer(reached(start.pointee, indices), start.space)
    type_id = module.type(result) if result else module.pointer(_storage(module, type.space), module.type(type.pointee))
    return w.emit(Opcode.AccessChain, type_id, id, *map(w.id, indices)), type


def _indexing(space: Space, element: Type, nonuniform: bool) -> list[str]:
    """The capabilities for picking a descriptor at run time."""
    if isinstance(element, Image) and element.dim in ("Buffer", "SubpassData"):
        texels = "StorageTexelBuffer" if element.use == "storage" else "UniformTexelBuffer"
        kind = texels if element.dim == "Buffer" else "InputAttachment"
        dynamic = f"{kind}ArrayDynamicIndexing"
        return [dynamic, f"{kind}ArrayNonUniformIndexing"] if nonuniform else [dynamic]
    if isinstance(element, Image) or element is SAMPLER:
        kind = "StorageImage" if getattr(element, "use", "") == "storage" else "SampledImage"
    else:
        kind = _INDEXED.get(space, "")
    return [f"{kind}ArrayNonUniformIndexing"] if kind and nonuniform else []


def _untyped(module: Module, storage: int) -> int:
    return module.shared_type(module.use("Opcode", "TypeUntypedPointerKHR"), storage)


def _heap_entry(w: FunctionWriter, root: Root, index: Value) -> tuple[int, Pointer]:
    """An element of an array that is a view of the heap of samplers, or of all other resources."""
    module = w.module
    entry = w.entry
    space = root.type.space
    element = innermost(root.type.pointee)
    module.require(["DescriptorHeapEXT"])
    untyped = _untyped(module, StorageClass.UniformConstant)
    heap = "SamplerHeapEXT" if element is SAMPLER else "ResourceHeapEXT"
    if heap not in entry.variables:
        entry.variables[heap] = module.new_value(Opcode.UntypedVariableKHR, untyped, StorageClass.UniformConstant)
        entry.listed.append(entry.variables[heap])
        module.decorate(entry.variables[heap], *module.decoration("BuiltIn", heap))
    storage = _storage(module, space)
    if root not in entry.variables:
        descriptor = (
            module.type(element) if space is Space.HANDLES else module.shared_type(Opcode.TypeBufferEXT, storage)
        )
        stride = root.decorations[HEAP]
        size = module.shared_value(Opcode.ConstantSizeOfEXT, module.type(I32), descriptor)
        size = w.number(stride) if isinstance(stride, int) else size
        entry.variables[root] = module.new_type(Opcode.TypeRuntimeArray, descriptor)
        module.decorations.add(Opcode.DecorateId, entry.variables[root], Decoration.ArrayStrideIdEXT, size)
    id = w.emit(Opcode.UntypedAccessChainKHR, untyped, entry.variables[root], entry.variables[heap], w.id(index))
    if space is not Space.HANDLES:
        id = w.emit(Opcode.BufferPointerEXT, module.pointer(storage, module.type(element)), id)
    return id, pointer(element, space)
