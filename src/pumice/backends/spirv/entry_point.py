"""A kernel's interface: its variables, its workgroup and its execution modes."""

from __future__ import annotations

from functools import cached_property

from pumice.backends.spirv.grammar import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    Opcode,
    StorageClass,
)
from pumice.backends.spirv.module import Module, string
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.program import Program, Slot
from pumice.ir.target import Target
from pumice.ir.types import BOOL, F32, F64, I32, I64, Space, Type, vector

# The specialisation constants of a kernel that was compiled with no launch in mind.
SPECIALIZATIONS = {"block_x": 0, "block_y": 1, "block_z": 2, "dynamic_shared_bytes": 3}
FIRST_FUNCTION_CONSTANT = len(SPECIALIZATIONS)

_FOLD = {Opcode.IAdd: int.__add__, Opcode.IMul: int.__mul__, Opcode.UDiv: int.__floordiv__}
_MODELS = {"compute": ExecutionModel.GLCompute, "vertex": ExecutionModel.Vertex, "fragment": ExecutionModel.Fragment}
_SLOT_TYPES = {"f32": F32, "u32": I32, "bool": BOOL}
_SCALAR_BUILTINS = (BuiltIn.SubgroupId, BuiltIn.SubgroupLocalInvocationId)


class EntryPoint:
    def __init__(self, module: Module, program: Program, target: Target) -> None:
        self.module = module
        self.program = program
        self.interface = program.interface
        self.target = target
        self.variables: dict[object, int] = {}
        self.known: dict[int, int] = {}  # the values of the ids that are plain constants

    def number(self, value: int) -> int:
        id = self.module.constant(I32, value)
        self.known[id] = value
        return id

    def specialized(self, number: int, default: int) -> int:
        module, key = self.module, (Opcode.SpecConstant, number)
        if key not in module.declared:
            module.declared[key] = module.new_value(Opcode.SpecConstant, module.type(I32), default)
            module.decorate(module.declared[key], Decoration.SpecId, number)
        return module.declared[key]

    def compute(self, opcode: int, a: int, b: int) -> int:
        if a in self.known and b in self.known:
            return self.number(_FOLD[opcode](self.known[a], self.known[b]))
        return self.module.shared_value(Opcode.SpecConstantOp, self.module.type(I32), opcode, a, b)

    def divide_up(self, dividend: int, divisor: int) -> int:
        padded = self.compute(Opcode.IAdd, dividend, self.number(divisor - 1))
        return self.compute(Opcode.UDiv, padded, self.number(divisor))

    def block_size(self, axis: int) -> int:
        block = self.target.block
        return self.number(block[axis]) if block else self.specialized(SPECIALIZATIONS[f"block_{'xyz'[axis]}"], 1)

    def variable(self, key: object, storage: int, type: int) -> int:
        id = self.variables[key] = self.module.new_value(Opcode.Variable, self.module.pointer(storage, type), storage)
        return id

    def builtin(self, builtin: int) -> tuple[int, Type]:
        type = I32 if builtin in _SCALAR_BUILTINS else vector(I32, 3)
        if builtin not in self.variables:
            id = self.variable(builtin, StorageClass.Input, self.module.type(type))
            self.module.decorate(id, Decoration.BuiltIn, builtin)
        return self.variables[builtin], type

    def slot(self, storage: int, number: int, slot: Slot) -> tuple[int, int]:
        """Its variable, and the type of a component."""
        module, key = self.module, ("slot", storage, number)
        scalar = (
            module.shared_type(Opcode.TypeInt, 32, 1) if slot.type == "s32" else module.type(_SLOT_TYPES[slot.type])
        )
        if key not in self.variables:
            type = module.shared_type(Opcode.TypeVector, scalar, slot.length) if slot.length > 1 else scalar
            id = self.variable(key, storage, type)
            if slot.location is None:
                module.decorate(id, Decoration.BuiltIn, getattr(BuiltIn, slot.builtin))
            else:
                module.decorate(id, Decoration.Location, slot.location)
            for qualifier in slot.qualifiers:
                module.decorate(id, getattr(Decoration, qualifier))
            if "Sample" in slot.qualifiers:
                module.capabilities.add(Capability.SampleRateShading)
        return self.variables[key], scalar

    @cached_property
    def pushed(self) -> int:
        words = 2 if self.interface.by_address else self.interface.argument_bytes // 4
        block = self.module.block_of(I32, self.number(words), self.target.push_offset)
        return self.variable("pushed", StorageClass.PushConstant, block)

    @cached_property
    def private(self) -> int:
        words = self.number(max(1, self.interface.private_bytes // 4))
        array = self.module.shared_type(Opcode.TypeArray, self.module.type(I32), words)
        return self.variable("private", StorageClass.Private, array)

    @cached_property
    def has_wide_shared(self) -> bool:
        """64-bit atomics need a second view of shared memory, which takes an extension."""
        instrs = self.program.region.walk()
        return any(i.op in ops.ACCESSES and i.attr.space is Space.SHARED and i.type is I64 for i in instrs)

    def shared(self, element: Type) -> int:
        module, key = self.module, ("shared", element)
        if key not in self.variables:
            size = self.number(self.interface.shared_bytes)
            if self.interface.has_dynamic_shared:
                dynamic = self.target.dynamic_shared
                extra = (
                    self.specialized(SPECIALIZATIONS["dynamic_shared_bytes"], 4)
                    if dynamic is None
                    else self.number(dynamic)
                )
                size = self.compute(Opcode.IAdd, size, extra)
            length = self.divide_up(self.number(1) if self.known.get(size) == 0 else size, element.size)
            if self.has_wide_shared:
                module.capabilities.add(Capability.WorkgroupMemoryExplicitLayoutKHR)
                module.extensions.add("SPV_KHR_workgroup_memory_explicit_layout")
                id = self.variable(key, StorageClass.Workgroup, module.block_of(element, length))
                module.decorate(id, Decoration.Aliased)
            else:
                self.variable(
                    key, StorageClass.Workgroup, module.shared_type(Opcode.TypeArray, module.type(I32), length)
                )
        return self.variables[key]

    def workgroup(self) -> list[int]:
        x, y, z = map(self.block_size, range(3))
        if not self.interface.subgroup_size:
            return [x, y, z]
        threads = self.compute(Opcode.IMul, self.compute(Opcode.IMul, x, y), z)
        subgroups = self.divide_up(threads, max(WARP_SIZE, self.interface.subgroup_size))
        return [self.compute(Opcode.IMul, subgroups, self.number(self.interface.subgroup_size)), *[self.number(1)] * 2]

    def stage_modes(self) -> list[tuple[int, ...]]:
        if self.interface.stage == "compute":
            sizes = self.workgroup()
            if self.target.block:
                return [(ExecutionMode.LocalSize, *map(self.known.__getitem__, sizes))]
            return [(ExecutionMode.LocalSizeId, *sizes)]
        if self.interface.stage == "vertex":
            return []
        writes_depth = any(slot.builtin == "FragDepth" for slot in self.interface.outputs)
        return [(ExecutionMode.OriginUpperLeft,), *[(ExecutionMode.DepthReplacing,)] * writes_depth]

    def declare(self, function: int) -> None:
        module, target, name = self.module, self.target, string(self.program.entry.name)
        module.entry_points.add(
            Opcode.EntryPoint, _MODELS[self.interface.stage], function, *name, *self.variables.values()
        )
        module.names.add(Opcode.Name, function, *name)
        for words in self.stage_modes():
            module.modes.add(
                Opcode.ExecutionModeId if words[0] == ExecutionMode.LocalSizeId else Opcode.ExecutionMode,
                function,
                *words,
            )
        if self.interface.subgroup_size and target.reconverges:
            module.extensions.add("SPV_KHR_maximal_reconvergence")
            module.modes.add(Opcode.ExecutionMode, function, ExecutionMode.MaximallyReconvergesKHR)
        for format in (F32, F64):
            if target.exact and format.name in target.floats and format in module.types:
                modes = ["SignedZeroInfNanPreserve", "RoundingModeRTE"]
                for mode in modes + ["DenormPreserve"] * (format.name in target.subnormals):
                    module.capabilities.add(getattr(Capability, mode))
                    module.modes.add(Opcode.ExecutionMode, function, getattr(ExecutionMode, mode), format.bits)
