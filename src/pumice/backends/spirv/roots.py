"""The variables of a shader, and the pointers and handles that start from them."""

from __future__ import annotations

from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.function import FunctionWriter
from pumice.backends.spirv.heaps import heap_entry, heap_member, untyped
from pumice.backends.spirv.module import Module
from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.grammar import Capability, Decoration, Opcode, StorageClass
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.shader import (
    HEAP,
    HEAP_BLOCK,
    STORAGE_CLASS,
    STORAGE_CLASSES,
    Root,
    SpirvHandle,
    chain,
    pointer_type,
    reached,
)
from pumice.ir.types import SAMPLER, Array, Block, Image, Pointer, Reference, Space, Type, innermost, leaves_in, pointer

_NEWER_STORAGE = {Capability.PhysicalStorageBufferAddresses, Capability.VulkanMemoryModel}
# HLSL's register tells resources apart on the devices, and SPIR-V has no place for it.
_NOT_DECORATIONS = ("Register", STORAGE_CLASS)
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
            variable_of(entry, root)
    # A decoration that the source gives by its number may name any of the variables.
    written = [(root, text) for root in roots for text in root.decorations if text[0].isdigit()]
    if written:
        named = {root.name: id for root, id in entry.variables.items() if isinstance(root, Root)}
        named |= {constant.name: module.static(constant) for constant in entry.program.declared.constants}
        for root, text in written:
            module.decorate_as_written([entry.variables[root]], text, named)


def storage_of(module: Module, start: Value) -> int:
    """Returns the storage class of a pointer that a path starts from."""
    if isinstance(start, Root) and STORAGE_CLASS in start.decorations:
        return module.use("StorageClass", str(start.decorations[STORAGE_CLASS]))
    space = pointer_type(start).space
    legacy = space is Space.STORAGE and module.buffer_blocks
    return StorageClass.Uniform if legacy else module.use("StorageClass", STORAGE_CLASSES[space])


def variable_of(entry: EntryPoint, root: Value) -> int:
    if root in entry.variables:
        return entry.variables[root]
    module = entry.module
    type = pointer_type(root)
    if type.space is Space.SHARED and isinstance(innermost(type.pointee), Block):
        module.require(["WorkgroupMemoryExplicitLayoutKHR"])
    storage = storage_of(module, root)
    pointee = module.type(type.pointee)
    initializer = [module.static(root.initializer)] if isinstance(root, Root) and root.initializer else []
    if initializer and type.space is Space.SHARED:
        initializer = [module.shared_value(Opcode.ConstantNull, pointee)]
    if storage == StorageClass.Function:
        id = entry.variables[root] = module.new_id()
        entry.locals.add(Opcode.Variable, module.pointer(storage, pointee), id, storage, *initializer)
    else:
        id = entry.variable(root, storage, pointee, *initializer)
    if type.space is Space.PRIVATE and isinstance(innermost(type.pointee), Reference):
        module.decorate(id, Decoration.AliasedPointer)
    if isinstance(root, Root):
        module.name(id, root.name)
        for name, operand in root.decorations.items():
            if name not in _NOT_DECORATIONS and not name[0].isdigit():
                module.decorate(id, *module.decoration(name, operand))
    elif isinstance(root, Instr) and not entry.target.optimize:
        module.name(id, root.attr)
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
    elif isinstance(value, Instr) and value.op is ops.FUNCTION:
        return w.module.function_ids[value.attr], value.type
    elif isinstance(value, Instr) and value.op in ops.NATIVES:
        id, type = _derived(w, value)
    elif isinstance(value, Root) or (isinstance(value, Instr) and value.op in (ops.LOCAL, ops.PATH)):
        id, type = access_chain(w, value)
        for name in sorted(w.pointer_decorations.get(value, ())):
            if (id, name) not in w.module.decorated:
                w.module.decorated.add((id, name))
                w.module.decorate(id, w.module.use("Decoration", name))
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
    if name in ("ConvertUToAccelerationStructureKHR", "BufferPointerEXT"):
        if isinstance(type, Pointer):
            buffer = w.module.pointer(storage_of(w.module, instr), w.module.type(type.pointee))
            return w.emit(Opcode.BufferPointerEXT, buffer, *w.operands(instr)), type
        return w.emit(w.module.use("Opcode", name), type, *w.operands(instr)), type
    (first, source) = rematerialize(w, instr.args[0])
    rest = [w.id(arg) for arg in instr.args[1:]]
    if isinstance(source, Image):
        type = source.but(use="texture" if name == "Image" else "sampled")
        if source.dim == "Buffer" or source is type:
            return first, type
        return w.emit(w.module.use("Opcode", name), type, first, *rest), type
    if HEAP in getattr(chain(instr.args[0])[0], "decorations", ()):
        image = w.module.type(pointer_type(Value(source)).pointee)
        opcode = w.module.use("Opcode", "UntypedImageTexelPointerEXT")
        return w.emit(opcode, untyped(w.module, StorageClass.Image), image, first, *rest), type
    texel = w.module.pointer(StorageClass.Image, w.module.type(pointer_type(instr).pointee))
    return w.emit(Opcode.ImageTexelPointer, texel, first, *rest), type


def access_chain(w: FunctionWriter, value: Value, result: Type | None = None) -> tuple[int, Type]:
    """Writes a pointer's whole path as one `OpAccessChain`."""
    (root, indices) = chain(value)
    module = w.module
    if isinstance(root, Root) and HEAP_BLOCK in root.decorations:
        return heap_member(w, root, indices)
    if isinstance(root, Root) and HEAP in root.decorations:
        id, start = heap_entry(w, root, indices.pop(0), storage_of(module, root))
    elif isinstance(root, Root) or (isinstance(root, Instr) and root.op is ops.LOCAL):
        id = variable_of(w.entry, root)
        start = pointer_type(root)
        if indices and isinstance(start.pointee, Array) and not isinstance(indices[0], Const):
            module.require(_indexing(start.space, innermost(start.pointee), indices[0] in w.nonuniform))
    else:
        id = w.id(root)
        start = pointer_type(root)
    if not indices:
        return id, start
    type = pointer(reached(start.pointee, indices), start.space)
    type_id = module.type(result) if result else module.pointer(storage_of(module, root), module.type(type.pointee))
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
        kind = "StorageTensor" if isinstance(element, SpirvHandle) else _INDEXED.get(space, "")
    if kind == "StorageTensor":
        return [f"StorageTensorArray{'NonUniform' if nonuniform else 'Dynamic'}IndexingARM"]
    return [f"{kind}ArrayNonUniformIndexing"] if kind and nonuniform else []
