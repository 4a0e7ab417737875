"""A SPIR-V module as a library of its entry points."""

from __future__ import annotations

from contextlib import AbstractContextManager
from functools import cached_property

from pumice.errors import UnsupportedError
from pumice.frontends.damage import reading
from pumice.frontends.library import Library, Options, PathLike
from pumice.frontends.spirv.binary import Binary, Instruction
from pumice.frontends.spirv.control import Translation
from pumice.frontends.spirv.declarations import Scope
from pumice.frontends.spirv.operations import Operations
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.full_grammar import names_of
from pumice.ir.nodes import Function, Value, const
from pumice.ir.program import DataImage, Program
from pumice.ir.shader import STAGES
from pumice.ir.signature import Signature, shader_signature
from pumice.ir.types import I32
from pumice.ir.verifier import verify

_STAGES = {model: stage for stage, model in STAGES.items()}
# Inlining removes all that needed these.
_DROPPED_CAPABILITIES = {"VariablePointers", "VariablePointersStorageBuffer", "Linkage"}
# The back end declares these wherever the code needs them, so an entry point does not inherit them from its module.
_DROPPED_CAPABILITIES |= set(
    "Int8 Int16 Int64 Float16 Float64 Int64Atomics DemoteToHelperInvocation "
    "StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8 "
    "StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StorageUniformBufferBlock16 StorageUniform16 "
    "StoragePushConstant16 StorageInputOutput16 StorageImageReadWithoutFormat StorageImageWriteWithoutFormat "
    "Sampled1D Image1D SampledBuffer ImageBuffer SampledCubeArray ImageCubeArray StorageImageExtendedFormats "
    "ImageQuery ImageGatherExtended MinLod SparseResidency DerivativeControl InterpolationFunction "
    "GroupNonUniformVote GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformArithmetic".split()
)


class SpirvLibrary(Library):
    data = DataImage()

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.content = data
        with reading(name):
            self.binary = Binary(data)
            self.entries = {entry[2]: entry for entry in self.binary.lists["EntryPoint"]}
        self.kernels = list(self.entries)

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        from pumice.cache import digest  # Only a device needs it.

        return digest(self.content)

    def __reduce__(self) -> tuple[object, ...]:
        return SpirvLibrary, (self.name, self.content)

    def signature(self, kernel: str) -> Signature:
        return self.program(kernel).signature

    def compiling(self) -> AbstractContextManager[None]:
        return reading(self.name)

    def check(self) -> None:
        for kernel in self.kernels:
            self.program(kernel)

    def program(self, kernel: str) -> Program:
        with reading(self.name):
            program = self.translate(kernel)
            verify(program)
        return program

    def new_scope(self) -> Scope:
        return Scope(self.binary)

    def scope_for_translation(self) -> Scope:
        scope = self.new_scope()
        scope.compute = lambda instruction: _specialize(scope, instruction)
        return scope

    def translate(self, kernel: str) -> Program:
        model, function, _, *listed = self.entries[kernel]
        binary = self.binary
        scope = self.scope_for_translation()
        model = scope.enumerant("ExecutionModel", model)
        declared = scope.declared
        if model not in _STAGES:
            raise UnsupportedError(f"{kernel} is a {model}, and not a Vulkan shader")
        _read_modes(scope, function)
        for id, i in binary.globals.items():
            decorations = binary.decorations[id]
            # In a module of one entry point, a descriptor stays in the interface even if it is not used.
            is_own_descriptor = len(self.entries) == 1 and i.name == "Variable" and "Binding" in decorations
            if is_own_descriptor or id in listed or "SpecId" in decorations:
                scope.value(id)
        capabilities = (names_of("Capability").get(number) for (number,) in binary.lists["Capability"])
        declared.capabilities = {name for name in capabilities if name} - _DROPPED_CAPABILITIES
        entry = Function(kernel)
        translation = Translation(scope, loose="DenormPreserve" not in declared.modes)
        Builder(entry.region).call(translation.function(function), [], [])
        return Program(entry, shader_signature(_STAGES[model], declared), Form.SHADER_SOURCE, declared)


def _specialize(scope: Scope, i: Instruction) -> Value:
    """Translates an instruction whose operands are all constants or specialisation constants."""
    builder = Builder(evaluate=scope.specializer.evaluate)
    value = Operations(scope, builder, scope.value, loose=True).translate(i)
    if builder.body or not value:
        raise UnsupportedError(f"Op{i.name} is not supported in a specialisation constant")
    return value


def _read_modes(scope: Scope, function: int) -> None:
    binary = scope.binary
    declared = scope.declared
    for kind in ("ExecutionMode", "ExecutionModeId"):
        for _, number, *words in (mode for mode in binary.lists[kind] if mode[0] == function):
            name = scope.enumerant("ExecutionMode", number)
            operands = [*map(scope.value, words)] if "Id" in kind else words
            if name == "RoundingModeRTZ":
                raise UnsupportedError("the execution mode RoundingModeRTZ is not supported")
            if name in ("LocalSize", "LocalSizeId"):
                declared.block = [const(I32, size) if isinstance(size, int) else size for size in operands]
            else:
                declared.modes[f"{name} {words[0]}" if name in declared.modes else name] = operands
    for id, marks in [*binary.decorations.items()]:
        if isinstance(id, int) and [names_of("BuiltIn").get(n) for n in marks.get("BuiltIn", ())] == ["WorkgroupSize"]:
            declared.block = [scope.value(part) for part in binary.globals[id].operands]


def open_library(items: list[PathLike], languages: list[str], options: Options) -> SpirvLibrary:
    with open(items[0], "rb") as file:
        return SpirvLibrary(str(items[0]), file.read())
