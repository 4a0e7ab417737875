"""Rules for memory, synchronisation and the launch, under the Vulkan memory model."""

from __future__ import annotations

from pumice.backends.spirv.entry_point import FIRST_FUNCTION_CONSTANT
from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.ir import attributes, ops
from pumice.ir.attributes import Update
from pumice.ir.grammar import BuiltIn, Capability, MemoryAccess, MemorySemantics, Opcode, Scope, StorageClass
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op
from pumice.ir.types import I32, I64, Float, Member, Space, Type, block, integer

_UPDATES = {
    Update.EXCHANGE: Opcode.AtomicExchange,
    Update.ADD: Opcode.AtomicIAdd,
    Update.FADD: Opcode.AtomicFAddEXT,
    Update.AND: Opcode.AtomicAnd,
    Update.OR: Opcode.AtomicOr,
    Update.XOR: Opcode.AtomicXor,
    Update.UMIN: Opcode.AtomicUMin,
    Update.UMAX: Opcode.AtomicUMax,
    Update.SMIN: Opcode.AtomicSMin,
    Update.SMAX: Opcode.AtomicSMax,
}
_BUILTINS = {
    ops.THREAD_ID: BuiltIn.LocalInvocationId,
    ops.BLOCK_ID: BuiltIn.WorkgroupId,
    ops.GRID_SIZE: BuiltIn.NumWorkgroups,
    ops.SUBGROUP_ID: BuiltIn.SubgroupId,
    ops.SUBGROUP_LANE: BuiltIn.SubgroupLocalInvocationId,
}
_SUBGROUP = {
    ops.SUBGROUP_BALLOT: (Opcode.GroupNonUniformBallot, Capability.GroupNonUniformBallot),
    ops.SUBGROUP_ANY: (Opcode.GroupNonUniformAny, Capability.GroupNonUniformVote),
    ops.SUBGROUP_SHUFFLE: (Opcode.GroupNonUniformShuffle, Capability.GroupNonUniformShuffle),
}
_ORDER_EVERYTHING = (
    MemorySemantics.AcquireRelease
    | MemorySemantics.UniformMemory
    | MemorySemantics.WorkgroupMemory
    | MemorySemantics.MakeAvailable
    | MemorySemantics.MakeVisible
)


def _pointer(w: FunctionWriter, instr: Instr, type: Type) -> int:
    return pointer_to(w, instr.attr.space, w.id(instr.args[0]), type)


def pointer_to(w: FunctionWriter, space: Space, address: int, type: Type) -> int:
    module = w.module
    if space is Space.GLOBAL:
        return w.emit(
            Opcode.ConvertUToPtr, module.pointer(StorageClass.PhysicalStorageBuffer, module.type(type)), address
        )
    path = [w.emit(Opcode.ShiftRightLogical, I32, address, w.number(type.size.bit_length() - 1))]
    if space is Space.PRIVATE:
        storage = StorageClass.Private
        variable = w.entry.private
    else:
        storage = StorageClass.Workgroup
        variable = w.entry.shared(type)
        only_member = w.number(0)
        if w.entry.has_shared_views:  # the array is then inside a block
            path.insert(0, only_member)
    return w.emit(Opcode.AccessChain, module.pointer(storage, module.type(type)), variable, *path)


def _read_only_pointer(w: FunctionWriter, address: int, type: Type) -> int:
    """Only a block's member can carry the decorations that let a driver cache a load, and move it past any store."""
    module = w.module
    storage = StorageClass.PhysicalStorageBuffer
    wrapper = block("", Member("", type, 0, (("NonWritable", None), ("Restrict", None))))
    whole = w.emit(Opcode.ConvertUToPtr, module.pointer(storage, module.type(wrapper)), address)
    return w.emit(Opcode.AccessChain, module.pointer(storage, module.type(type)), whole, w.number(0))


def _scope(w: FunctionWriter, instr: Instr) -> int:
    within_block = instr.attr.scope is attributes.Scope.BLOCK or getattr(instr.attr, "space", None) is Space.SHARED
    return w.number(Scope.Workgroup if within_block else Scope.Device)


def _atomic_operands(w: FunctionWriter, instr: Instr, type: Type) -> tuple[int, int, int]:
    if type is I64:
        w.module.capabilities.add(Capability.Int64Atomics)
    elif isinstance(type, Float):
        w.module.require([f"AtomicFloat{type.bits}AddEXT"])
    return _pointer(w, instr, type), _scope(w, instr), w.number(MemorySemantics.Volatile)


def _is_atomic(instr: Instr, type: Type) -> bool:
    return bool(instr.attr.volatile) and instr.attr.space is not Space.PRIVATE and type is integer(max(32, type.bits))


def _access_operands(w: FunctionWriter, instr: Instr, type: Type, coherence: int) -> list[int]:
    if instr.attr.space is Space.PRIVATE:
        return []
    mask = MemoryAccess.NonPrivatePointer
    operands = []
    if instr.attr.space is Space.GLOBAL:
        mask = mask | MemoryAccess.Aligned
        operands = [type.size]
    if instr.attr.volatile:
        mask = mask | MemoryAccess.Volatile | coherence
        operands = [*operands, _scope(w, instr)]
    return [mask, *operands]


def _load(w: FunctionWriter, instr: Instr) -> int:
    type = instr.type
    if _is_atomic(instr, type):
        return w.emit(Opcode.AtomicLoad, type, *_atomic_operands(w, instr, type))
    if instr.attr.read_only and instr.attr.space is Space.GLOBAL:
        pointer = _read_only_pointer(w, w.id(instr.args[0]), type)
        return w.emit(Opcode.Load, type, pointer, MemoryAccess.Aligned, type.size)
    manner = _access_operands(w, instr, type, MemoryAccess.MakePointerVisible)
    return w.emit(Opcode.Load, type, _pointer(w, instr, type), *manner)


def _store(w: FunctionWriter, instr: Instr) -> None:
    type = instr.args[1].type
    value = w.id(instr.args[1])
    if _is_atomic(instr, type):
        w.code.add(Opcode.AtomicStore, *_atomic_operands(w, instr, type), value)
    else:
        manner = _access_operands(w, instr, type, MemoryAccess.MakePointerAvailable)
        w.code.add(Opcode.Store, _pointer(w, instr, type), value, *manner)


def _atomic(w: FunctionWriter, instr: Instr) -> int:
    place = _atomic_operands(w, instr, instr.type)
    return w.emit(_UPDATES[instr.attr.update], instr.type, *place, w.id(instr.args[1]))


def _cas(w: FunctionWriter, instr: Instr) -> int:
    place = _atomic_operands(w, instr, instr.type)
    (_, expected, new) = w.operands(instr)
    return w.emit(Opcode.AtomicCompareExchange, instr.type, *place, place[-1], new, expected)


def _barrier(w: FunctionWriter, instr: Instr) -> None:
    scope = w.number(Scope.Workgroup if instr.op is ops.BARRIER else Scope.Subgroup)
    if instr.op is ops.SUBGROUP_BARRIER:
        w.module.capabilities.add(Capability.GroupNonUniform)
    if instr not in w.entry.before_global_traffic:
        w.code.add(Opcode.ControlBarrier, scope, scope, w.number(_ORDER_EVERYTHING))
        return
    # No write to global memory needs to become visible, which would make the later loads bypass a GPU's nearest caches.
    # The earlier loads must still stay ahead of the later stores.
    w.code.add(Opcode.MemoryBarrier, scope, w.number(MemorySemantics.Release | MemorySemantics.UniformMemory))
    w.code.add(Opcode.ControlBarrier, scope, scope, w.number(_ORDER_EVERYTHING & ~MemorySemantics.UniformMemory))
    w.code.add(Opcode.MemoryBarrier, scope, w.number(MemorySemantics.Acquire | MemorySemantics.UniformMemory))


def _argument(w: FunctionWriter, instr: Instr) -> int:
    pointer = w.module.pointer(StorageClass.PushConstant, w.module.type(I32))
    word = w.emit(Opcode.AccessChain, pointer, w.entry.pushed, w.number(0), w.number(instr.attr // 4))
    return w.emit(Opcode.Load, I32, word)


def _builtin(w: FunctionWriter, instr: Instr) -> int:
    variable, type = w.entry.builtin(_BUILTINS[instr.op])
    value = w.emit(Opcode.Load, type, variable)
    if type is I32:
        w.module.capabilities.add(Capability.GroupNonUniform)
    return value if type is I32 else w.emit(Opcode.CompositeExtract, I32, value, instr.attr)


def _subgroup(w: FunctionWriter, instr: Instr) -> int:
    opcode, capability = _SUBGROUP[instr.op]
    w.module.capabilities.add(capability)
    return w.emit(opcode, instr.type, w.number(Scope.Subgroup), *w.operands(instr))


RULES: dict[Op, Rule] = {
    **dict.fromkeys(_BUILTINS, _builtin),
    **dict.fromkeys(_SUBGROUP, _subgroup),
    ops.FUNCTION_CONSTANT: lambda w, i: w.entry.specialized(FIRST_FUNCTION_CONSTANT + i.attr, 0),
    ops.BLOCK_SIZE: lambda w, i: w.entry.block_size(i.attr),
    ops.ARGUMENT: _argument,
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.ATOMIC: _atomic,
    ops.CAS: _cas,
    ops.FENCE: lambda w, i: w.code.add(Opcode.MemoryBarrier, _scope(w, i), w.number(_ORDER_EVERYTHING)),
    ops.BARRIER: _barrier,
    ops.SUBGROUP_BARRIER: _barrier,
}
