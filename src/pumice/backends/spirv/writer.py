"""Puts a module together from finished kernels and shaders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pumice.backends.spirv import arithmetic, effects, matrices, roots, shader, textures
from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.function import FunctionWriter
from pumice.backends.spirv.module import Module
from pumice.ir.program import Program

_KERNEL_NEEDS = ("PhysicalStorageBufferAddresses", "VulkanMemoryModel", "VulkanMemoryModelDeviceScope")
_CORE_STAGES = ("compute", "vertex", "tess_control", "tess_evaluation", "geometry", "fragment")
# The other stages need this minor version, unless one of NVIDIA's older extensions brings them.
_VERSION_OF_NEWER_STAGES = 4
_NV_STAGE_CAPABILITIES = ("RayTracingNV", "MeshShadingNV")
_RULES = arithmetic.RULES | effects.RULES | matrices.RULES | textures.RULES | shader.RULES


def write_module(programs: Sequence[Program]) -> bytes:
    """The first program's target gives the version."""
    first = programs[0]
    target = first.target
    module = Module(None if first.is_shader else target.floats, target.version, target.debug)
    for program in programs:
        stage = program.signature.stage
        if stage not in _CORE_STAGES and program.declared.capabilities.isdisjoint(_NV_STAGE_CAPABILITIES):
            module.require_version(f"the {stage} stage", _VERSION_OF_NEWER_STAGES)
        module.require(sorted(program.declared.capabilities) if program.is_shader else _KERNEL_NEEDS)
        _write_entry_point(module, program)
    return module.assemble()


def _write_entry_point(module: Module, program: Program) -> None:
    entry = EntryPoint(module, program)
    functions = program.functions() if program.is_shader else [program.entry]
    module.function_ids |= {function: module.new_id() for function in functions}
    new_writer: Callable[..., FunctionWriter] = FunctionWriter
    info = None
    if program.target.debug_info:
        from pumice.backends.spirv.debug_info import DebugInfo, DescribingWriter  # Few compiles need it.

        info = DebugInfo(module, program)
        new_writer = partial(DescribingWriter, info)
    writers = [new_writer(entry, _RULES, roots.rematerialize) for _ in functions]
    for constant in program.declared.constants:
        module.static(constant)
    roots.declare_roots(entry)
    for writer, function in zip(writers, functions, strict=True):
        id = writer.write(function)
        if function is not program.entry:
            module.name(id, function.name)
    if info:
        info.finish(entry)
    entry.declare(module.function_ids[program.entry])
