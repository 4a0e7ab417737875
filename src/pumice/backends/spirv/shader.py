"""Rules for what only shaders do: accesses through typed pointers, and SPIR-V's own instructions."""

from __future__ import annotations

from math import gcd

from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.backends.spirv.roots import access_chain, mark_nonuniform, rematerialize
from pumice.ir import ops
from pumice.ir.attributes import Manner
from pumice.ir.grammar import Capability, Decoration, Glsl, ImageOperands, MemoryAccess, Opcode, Scope
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.shader import chain, native_operands, pointer_type
from pumice.ir.types import (
    BOOL,
    VOID,
    Array,
    Float,
    Image,
    Matrix,
    Pointer,
    Reference,
    Struct,
    Type,
    innermost,
    leaves_in,
    part_of,
    parts_of,
)

_IMAGE_OPERANDS = {
    ImageOperands.Offset | ImageOperands.ConstOffsets: "ImageGatherExtended",
    ImageOperands.MinLod: "MinLod",
}
_DEBUG_PRINTF = 1  # the only instruction of its set
_CLUSTERED = 3  # the group operation ClusteredReduce
_ARITHMETIC = ("Add", "Mul", "Min", "Max", "And", "Or", "Xor")


def _place(w: FunctionWriter, pointer: Value) -> tuple[int, Type]:
    """A pointer's id, and the type that memory holds."""
    id, type = (w.id(pointer), pointer.type) if isinstance(pointer.type, Reference) else rematerialize(w, pointer)
    assert isinstance(type, Pointer)
    return id, type.pointee


def alignment(pointer: Value) -> int:
    """What an address in global memory is sure to be a multiple of."""
    root, indices = chain(pointer)
    assert isinstance(root.type, Reference)
    common = root.type.alignment
    type = root.type.pointee
    for index in indices:
        number = index.bits if isinstance(index, Const) else None
        if isinstance(type, Struct):
            common = gcd(common, type.members[number or 0].offset)
        elif isinstance(type, Array) or (isinstance(type, Matrix) and not type.row_major):
            common = gcd(common, type.stride * (1 if number is None else number))
        else:
            common = gcd(common, type.scalar.size)
        type = part_of(type, number or 0)
    return max(common, *(leaf.scalar.size for leaf in leaves_in(type)))


def memory_operands(w: FunctionWriter, pointer: Value, manner: Manner, coherence: int) -> list[int]:
    """`coherence` is the bit that makes a coherent access available or visible."""
    mask = 0
    operands = []
    if manner.nontemporal and w.module.version >= 4:
        mask |= MemoryAccess.Nontemporal
    root, _ = chain(pointer)
    if isinstance(root.type, Reference):
        mask |= MemoryAccess.Aligned
        operands.append(alignment(pointer))
    if Capability.VulkanMemoryModel in w.module.capabilities:
        if manner.volatile:
            mask |= MemoryAccess.Volatile
        if manner.nonprivate or manner.scope:
            mask |= MemoryAccess.NonPrivatePointer
        if manner.scope:
            mask |= coherence
            operands.append(w.number(manner.scope))
        if manner.scope == Scope.Device:
            w.module.require(["VulkanMemoryModelDeviceScope"])
    return [mask, *operands] if mask else []


def _convert(w: FunctionWriter, id: int, source: Type, target: Type) -> int:
    """Converts a value between two types of one shape, which differ in their layout or in how they hold a bool."""
    if w.module.type(source) == w.module.type(target):
        return id
    if target.scalar is BOOL:
        return w.emit(Opcode.INotEqual, target, id, w.number(0, source))
    if source.scalar is BOOL:
        return w.emit(Opcode.Select, target, id, w.number(1, target), w.number(0, target))
    if source.bits:
        return w.emit(Opcode.Bitcast, target, id)
    if w.module.version >= 4 and _leaf_ids(w, source) == _leaf_ids(w, target):
        return w.emit(Opcode.CopyLogical, target, id)
    pairs = enumerate(zip(parts_of(source), parts_of(target), strict=True))
    parts = [_convert(w, w.emit(Opcode.CompositeExtract, old, id, index), old, new) for index, (old, new) in pairs]
    return w.emit(Opcode.CompositeConstruct, target, *parts)


def _leaf_ids(w: FunctionWriter, type: Type) -> set[int]:
    return set(map(w.module.type, leaves_in(type)))


def _read(w: FunctionWriter, instr: Instr) -> int:
    (pointer,) = instr.args
    id, stored = _place(w, pointer)
    id = w.emit(Opcode.Load, stored, id, *memory_operands(w, pointer, instr.attr, MemoryAccess.MakePointerVisible))
    return _convert(w, id, stored, instr.type)


def _write(w: FunctionWriter, instr: Instr) -> None:
    pointer, value = instr.args
    id, stored = _place(w, pointer)
    operands = memory_operands(w, pointer, instr.attr, MemoryAccess.MakePointerAvailable)
    w.code.add(Opcode.Store, id, _convert(w, w.id(value), value.type, stored), *operands)


def _native(w: FunctionWriter, instr: Instr) -> int | None:
    module = w.module
    name = instr.attr.name
    module.require(_capabilities(w, instr))
    words = [
        module.text(word) if isinstance(word, str) else word for word in native_operands(instr.attr, w.operands(instr))
    ]
    if name in ("CooperativeMatrixLoadKHR", "CooperativeMatrixStoreKHR"):
        coherence = MemoryAccess.MakePointerAvailable if instr.type is VOID else MemoryAccess.MakePointerVisible
        manner = Manner._make(words[len(instr.args) :])
        words[len(instr.args) :] = memory_operands(w, instr.args[0], manner, coherence)
    if name == "CooperativeMatrixLengthKHR":  # its operand is a type
        words = [module.type(instr.args[0].type)]
    if name == "DebugPrintf":
        return w.emit(Opcode.ExtInst, VOID, module.imported("NonSemantic.DebugPrintf"), _DEBUG_PRINTF, *words)
    if hasattr(Glsl, name):
        id = w.emit(Opcode.ExtInst, instr.type, module.glsl, module.use("Glsl", name), *words)
    elif instr.type is VOID:
        w.code.add(module.use("Opcode", name), *words)
        return None
    else:
        id = w.emit(module.use("Opcode", name), instr.type, *words)
    if instr.attr.precise:
        module.decorate(id, Decoration.NoContraction)
    return id


def _capabilities(w: FunctionWriter, instr: Instr) -> list[str]:
    """The capabilities that follow from an instruction's operands. SPIR-V's grammar does not list these."""
    name = instr.attr.name
    literals = [word for word in instr.attr.operands if isinstance(word, int)]
    if name.startswith("Image") and isinstance(image := _true_image(instr), Image):
        needs = [need for bits, need in _IMAGE_OPERANDS.items() if literals and literals[0] & bits]
        if name.endswith(("Read", "Write")) and image.format == "Unknown" and image.dim != "SubpassData":
            needs.append(f"StorageImage{'Write' if name == 'ImageWrite' else 'Read'}WithoutFormat")
        return needs
    if name.startswith("GroupNonUniform") and name.endswith(_ARITHMETIC) and literals:
        return ["GroupNonUniformClustered" if literals[0] == _CLUSTERED else "GroupNonUniformArithmetic"]
    if name.startswith("Atomic"):
        type = pointer_type(instr.args[0]).pointee
        if name == "AtomicStore" and type.bits == 16:
            return ["Float16"]
        if name in ("AtomicFAddEXT", "AtomicFMinEXT", "AtomicFMaxEXT"):
            return [f"AtomicFloat{type.bits}{'Add' if 'Add' in name else 'MinMax'}EXT"]
        return ["Int64Atomics"] if type.bits == 64 and not isinstance(type, Float) else []
    return ["BFloat16DotProductKHR"] if name == "Dot" and instr.type.name == "bf16" else []


def _true_image(instr: Instr) -> Type:
    image = instr.args[0]
    while isinstance(image, Instr) and image.op in (ops.READ, ops.NONUNIFORM, ops.PATH):
        image = image.args[0]
    return innermost(image.type.pointee) if isinstance(image.type, Pointer) else image.type


RULES: dict[Op, Rule] = {
    **dict.fromkeys(ops.NATIVES, _native),
    ops.READ: _read,
    ops.WRITE: _write,
    ops.PATH: lambda w, i: access_chain(w, i, i.type)[0],  # one that is a reference, and so a value
    ops.NONUNIFORM: lambda w, i: mark_nonuniform(w, w.emit(Opcode.CopyObject, i.type, *w.operands(i))),
}
