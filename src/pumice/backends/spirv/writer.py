"""Puts a module together from finished kernels and shaders."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.backends.spirv import arithmetic, effects, roots, shader
from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.function import FunctionWriter
from pumice.backends.spirv.module import Module
from pumice.ir.program import Program

_KERNEL_NEEDS = ("PhysicalStorageBufferAddresses", "VulkanMemoryModel", "VulkanMemoryModelDeviceScope")
_FIRST_VERSIONS = {"compute": 0, "vertex": 0, "tess_control": 0, "tess_evaluation": 0, "geometry": 0, "fragment": 0}


def write_module(programs: Sequence[Program]) -> bytes:
    """The first program's target gives the version."""
    first = programs[0]
    target = first.target
    module = Module(None if first.is_shader else target.floats, target.version, target.debug)
    for program in programs:
        stage = program.signature.stage
        module.require_version(f"the {stage} stage", _FIRST_VERSIONS.get(stage, 4))
        module.require(sorted(program.declared.capabilities) if program.is_shader else _KERNEL_NEEDS)
        entry = EntryPoint(module, program)
        writer = FunctionWriter(entry, arithmetic.RULES | effects.RULES | shader.RULES, roots.rematerialize)
        for constant in program.declared.constants:
            module.static(constant)
        roots.declare_roots(entry)
        entry.declare(writer.write(program.region))
    return module.assemble()
