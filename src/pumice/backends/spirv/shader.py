"""Rules for what only shaders do: accesses through typed pointers, and SPIR-V's own instructions."""

from __future__ import annotations

from math import gcd

from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.backends.spirv.roots import access_chain, mark_nonuniform, rematerialize
from pumice.backends.spirv.sections import number_of, string
from pumice.ir import ops
from pumice.ir.attributes import Manner
from pumice.ir.grammar import Capability, Decoration, Glsl, ImageOperands, MemoryAccess, Opcode, Scope
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.shader import DECORATED, chain, native_operands, pointer_type
from pumice.ir.types import (
    BOOL,
    I32,
    S8,
    VOID,
    Array,
    Float,
    Image,
    Matrix,
    Pointer,
    Reference,
    Struct,
    Type,
    Vector,
    align_up,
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
# These are the capabilities for the group operations ClusteredReduce, and the three Partitioned ones.
_GROUP_CAPABILITIES = {3: "GroupNonUniformClustered", **dict.fromkeys((6, 7, 8), "GroupNonUniformPartitionedNV")}
# The first operand of these is a pointer, and their first literals are the fields of a `Manner`.
_WITH_MANNER = ("CooperativeMatrixLoad", "CooperativeMatrixStore", "CooperativeVectorLoad", "CooperativeVectorStore")
# The instructions of SPV_QCOM_image_processing need decorations on the variables of some operands, by their positions.
_MATCHED_OPERANDS = (0, 2)
_WEIGHTS_OPERAND = 2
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
    if name.endswith("QCOM"):
        _decorate_processed_images(w, instr)
    if name == "AbortKHR":
        _abort(w, instr)
        return None
    module.require(_capabilities(w, instr))
    words = [
        module.text(word) if isinstance(word, str) else word for word in native_operands(instr.attr, w.operands(instr))
    ]
    if name.startswith(_WITH_MANNER):
        _replace_manner(w, instr, words)
    if name.startswith("CooperativeMatrixLength"):  # its operand is a type
        words = [module.type(instr.args[0].type)]
    set_name, _, name_in_set = name.rpartition(".")
    if set_name:
        return w.emit(Opcode.ExtInst, instr.type, module.imported(set_name), number_of(set_name, name_in_set), *words)
    if name in DECORATED:
        id = w.emit(module.use("Opcode", DECORATED[name]), instr.type, *words)
        module.decorate(id, module.use("Decoration", name))
        return id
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


def _replace_manner(w: FunctionWriter, instr: Instr, words: list[int]) -> None:
    """Puts SPIR-V's memory operands in the place of the fields of a `Manner`."""
    start = next(at for at, operand in enumerate(instr.attr.operands) if operand is not None)
    end = start + len(Manner._fields)
    coherence = MemoryAccess.MakePointerAvailable if instr.type is VOID else MemoryAccess.MakePointerVisible
    operands = memory_operands(w, instr.args[0], Manner._make(words[start:end]), coherence)
    is_last = end == len(words)
    words[start:end] = operands if operands or is_last else [0]


def _decorate_processed_images(w: FunctionWriter, instr: Instr) -> None:
    def decorate(handle: Value, part: int, decoration: str) -> None:
        """`part` is 0 for a sampled image's texture, and 1 for its sampler."""
        while isinstance(handle, Instr) and handle.op is not ops.PATH:
            handle = handle.args[part if handle.op in ops.NATIVES else 0]
        w.pointer_decorations.setdefault(handle, set()).add(decoration)

    name = instr.attr.name
    if name == "ImageSampleWeightedQCOM":
        decorate(instr.args[_WEIGHTS_OPERAND], 0, "WeightTextureQCOM")
    for position in _MATCHED_OPERANDS if "BlockMatch" in name else ():
        decorate(instr.args[position], 0, "BlockMatchTextureQCOM")
        if "Window" in name:
            decorate(instr.args[position], 1, "BlockMatchSamplerQCOM")


def _abort(w: FunctionWriter, instr: Instr) -> None:
    """The message of OpAbortKHR is a struct of the text and then the values. The instruction also takes its layout."""
    module = w.module
    text = string(instr.attr.operands[0])
    length = len(text) * I32.size
    loose_text, packed_text = (module.new_type(Opcode.TypeArray, module.type(S8), w.number(length)) for _ in range(2))
    module.decorate(packed_text, Decoration.ArrayStride, 1)
    for type in (loose_text, packed_text):
        module.decorate(type, module.use("Decoration", "UTFEncodedKHR"))
    value_types = [module.type(arg.type) for arg in instr.args]
    layout = module.new_type(Opcode.TypeStruct, packed_text, *value_types)
    offsets = [0]
    end = length
    for arg in instr.args:
        offsets.append(align_up(end, arg.type.scalar.size))
        end = offsets[-1] + arg.type.size
    for index, offset in enumerate(offsets):
        module.decorations.add(Opcode.MemberDecorate, layout, index, Decoration.Offset, offset)
    data = module.new_value(module.use("Opcode", "ConstantDataKHR"), loose_text, *text)
    message_type = module.new_type(Opcode.TypeStruct, loose_text, *value_types)
    message = w.emit(Opcode.CompositeConstruct, message_type, data, *w.operands(instr))
    w.code.add(module.use("Opcode", "AbortKHR"), layout, message)


def _capabilities(w: FunctionWriter, instr: Instr) -> list[str]:
    """The capabilities that follow from an instruction's operands. SPIR-V's grammar does not list these."""
    name = instr.attr.name
    literals = [word for word in instr.attr.operands if isinstance(word, int)]
    if name.startswith("Image") and isinstance(image := _true_image(instr), Image):
        needs = [need for bits, need in _IMAGE_OPERANDS.items() if literals and literals[0] & bits]
        if name.endswith("Gather") and literals and literals[0] & (ImageOperands.Lod | ImageOperands.Bias):
            needs.append("ImageGatherBiasLodAMD")
        if name.endswith(("Read", "Write")) and literals and literals[0] & ImageOperands.Lod:
            needs.append("ImageReadWriteLodAMD")
        if name.endswith(("Read", "Write")) and image.format == "Unknown" and image.dim != "SubpassData":
            needs.append(f"StorageImage{'Write' if name == 'ImageWrite' else 'Read'}WithoutFormat")
        return needs
    if name.startswith("GroupNonUniform") and name.endswith(_ARITHMETIC) and literals:
        return [_GROUP_CAPABILITIES.get(literals[0], "GroupNonUniformArithmetic")]
    if name.startswith("Atomic"):
        type = pointer_type(instr.args[0]).pointee
        if isinstance(type, Vector):
            return ["AtomicFloat16VectorNV"]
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
