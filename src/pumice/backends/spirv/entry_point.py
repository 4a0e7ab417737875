"""An entry point's interface: its variables, its workgroup and its execution modes."""

from __future__ import annotations

from functools import cached_property
from itertools import product

from pumice.backends.spirv.module import Module
from pumice.backends.spirv.sections import Section, string
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.grammar import BuiltIn, Capability, Decoration, ExecutionMode, Opcode, StorageClass
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.shader import STAGES, TILE_SHADING_RATE, default_of
from pumice.ir.types import F16, F32, F64, I32, I64, Space, Type, vector

# The specialisation constants of a kernel that was compiled with no launch in mind.
SPECIALIZATIONS = {"block_x": 0, "block_y": 1, "block_z": 2, "dynamic_shared_bytes": 3}
FIRST_FUNCTION_CONSTANT = len(SPECIALIZATIONS)
FLOAT_CONTROLS = ("SignedZeroInfNanPreserve", "RoundingModeRTE", "DenormPreserve")

_RECONVERGENCE = {
    "shaderMaximalReconvergence": ("SPV_KHR_maximal_reconvergence", ExecutionMode.MaximallyReconvergesKHR),
    "shaderSubgroupUniformControlFlow": (
        "SPV_KHR_subgroup_uniform_control_flow",
        ExecutionMode.SubgroupUniformControlFlowKHR,
    ),
}
_FOLD = {Opcode.IAdd: int.__add__, Opcode.IMul: int.__mul__, Opcode.UDiv: int.__floordiv__}
_SCALAR_BUILTINS = (BuiltIn.SubgroupId, BuiltIn.SubgroupLocalInvocationId)


def _is_global_traffic(instr: Instr) -> bool:
    if instr.op in ops.ACCESSES:
        return instr.attr.space is Space.GLOBAL and (instr.op is not ops.LOAD or instr.attr.volatile)
    return instr.op is ops.FENCE


class EntryPoint:
    def __init__(self, module: Module, program: Program) -> None:
        self.module = module
        self.program = program
        self.plan = program.plan
        self.target = program.target
        self.variables: dict[object, int] = {}
        self.listed: list[int] = []  # the variables that the entry point names
        self.locals = Section()
        self.model = module.use("ExecutionModel", STAGES[self.program.signature.stage])
        self.known: dict[int, int] = {}  # the values of the ids that are plain constants

    def number(self, value: int) -> int:
        id = self.module.constant(I32, value)
        self.known[id] = value
        return id

    def specialized(self, number: int, default: int) -> int:
        module = self.module
        key = (Opcode.SpecConstant, number)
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

    def variable(self, key: object, storage: int, type: int, *initializer: int) -> int:
        pointer = self.module.pointer(storage, type)
        id = self.variables[key] = self.module.new_value(Opcode.Variable, pointer, storage, *initializer)
        if self.module.version >= 4 or storage in (StorageClass.Input, StorageClass.Output):
            self.listed.append(id)
        return id

    def builtin(self, builtin: int) -> tuple[int, Type]:
        type = I32 if builtin in _SCALAR_BUILTINS else vector(I32, 3)
        if builtin not in self.variables:
            id = self.variable(builtin, StorageClass.Input, self.module.type(type))
            self.module.decorate(id, Decoration.BuiltIn, builtin)
        return self.variables[builtin], type

    @cached_property
    def pushed(self) -> int:
        words = 2 if self.plan.by_address else self.plan.argument_bytes // 4
        block = self.module.block_of(I32, self.number(words), self.target.push_offset)
        return self.variable("pushed", StorageClass.PushConstant, block)

    @cached_property
    def private(self) -> int:
        words = self.number(max(1, self.plan.private_bytes // 4))
        array = self.module.shared_type(Opcode.TypeArray, self.module.type(I32), words)
        return self.variable("private", StorageClass.Private, array)

    @cached_property
    def has_shared_views(self) -> bool:
        """Atomics on 64 bits or on floats need further views of shared memory, which take an extension."""
        accesses = (instr for instr in self.program.region.walk() if instr.op in ops.ACCESSES)
        return any(access.attr.space is Space.SHARED and access.type in (I64, F32, F64) for access in accesses)

    @cached_property
    def before_global_traffic(self) -> set[Instr]:
        """Returns the instructions that run before any thread can have written or synchronised global memory."""
        found: set[Instr] = set()
        # Lavapipe has no such caches as `effects` tries to keep in use, and each further barrier costs it time.
        if self.program.is_shader or self.target.lavapipe:
            return found
        for instr in self.program.region.walk():
            # All of a loop's body may have run before any part of it.
            if any(map(_is_global_traffic, instr.walk() if instr.op is ops.LOOP else [instr])):
                break
            found.add(instr)
        return found

    def shared(self, element: Type) -> int:
        module = self.module
        key = ("shared", element)
        if key not in self.variables:
            size = self.number(self.plan.shared_bytes)
            if self.plan.has_dynamic_shared:
                dynamic = self.target.dynamic_shared
                extra = (
                    self.specialized(SPECIALIZATIONS["dynamic_shared_bytes"], 4)
                    if dynamic is None
                    else self.number(dynamic)
                )
                size = self.compute(Opcode.IAdd, size, extra)
            length = self.divide_up(self.number(1) if self.known.get(size) == 0 else size, element.size)
            if self.has_shared_views:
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
        """A kernel with warp operations runs as one row of whole subgroups."""
        x, y, z = map(self.block_size, range(3))
        if not self.plan.subgroup_size:
            return [x, y, z]
        threads = self.compute(Opcode.IMul, self.compute(Opcode.IMul, x, y), z)
        subgroups = self.divide_up(threads, max(WARP_SIZE, self.plan.subgroup_size))
        invocations = self.compute(Opcode.IMul, subgroups, self.number(self.plan.subgroup_size))
        return [invocations, self.number(1), self.number(1)]

    def declare_workgroup(self, function: int) -> None:
        module = self.module
        block = self.program.declared.block
        sizes = list(map(module.static, block)) or self.workgroup()
        defaults = list(map(default_of, block))
        fixed = [size.bits for size in defaults if isinstance(size, Const)] or [self.known.get(id, 0) for id in sizes]
        is_open = defaults != list(block) if block else not self.target.block
        if is_open and module.version >= 6:
            module.modes.add(Opcode.ExecutionModeId, function, ExecutionMode.LocalSizeId, *sizes)
            return
        module.modes.add(Opcode.ExecutionMode, function, ExecutionMode.LocalSize, *fixed)
        if is_open:
            size = module.new_value(Opcode.SpecConstantComposite, module.type(vector(I32, 3)), *sizes)
            module.decorate(size, Decoration.BuiltIn, BuiltIn.WorkgroupSize)

    def declare(self, function: int) -> None:
        module = self.module
        name = string(self.program.entry.name)
        module.entry_points.add(Opcode.EntryPoint, self.model, function, *name, *self.listed)
        module.names.add(Opcode.Name, function, *name)
        has_workgroup = self.program.signature.stage in ("compute", "task", "mesh")
        if has_workgroup and TILE_SHADING_RATE not in self.program.declared.modes:
            self.declare_workgroup(function)
        for mode, operands in self.program.declared.modes.items():
            words = [module.static(operand) if isinstance(operand, Value) else operand for operand in operands]
            opcode = Opcode.ExecutionMode if words == list(operands) else Opcode.ExecutionModeId
            module.modes.add(opcode, function, module.use("ExecutionMode", mode.split()[0]), *words)
        if self.plan.subgroup_size:
            self.declare_reconvergence(function)
        if not self.program.is_shader:
            self.declare_float_controls(function)

    def declare_reconvergence(self, function: int) -> None:
        """Asks for the strongest promise that the device makes."""
        for feature, (extension, mode) in _RECONVERGENCE.items():
            if feature in self.target.features:
                self.module.extensions.add(extension)
                self.module.modes.add(Opcode.ExecutionMode, function, mode)
                return

    def declare_float_controls(self, function: int) -> None:
        """Even inexact code wants f16 rounded to nearest, and a device may tie the modes of all widths together."""
        module = self.module
        target = self.target
        formats = [format for format in (F16, F32, F64) if format.name in target.floats and format in module.types]
        if not target.exact and F16 not in formats:
            return
        for format, mode in product(formats, FLOAT_CONTROLS):
            if f"shader{mode}Float{format.bits}" in target.features:
                module.capabilities.add(getattr(Capability, mode))
                module.modes.add(Opcode.ExecutionMode, function, getattr(ExecutionMode, mode), format.bits)
