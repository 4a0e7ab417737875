"""From source to SPIR-V, with no device."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pumice.backends.spirv.entry_point import FIRST_FUNCTION_CONSTANT, SPECIALIZATIONS
from pumice.backends.spirv.graphics import BINDINGS
from pumice.backends.spirv.writer import write_module
from pumice.errors import CompileError, UnsupportedError
from pumice.frontends import Inputs, Options, PathLike, open_library
from pumice.frontends.library import Library
from pumice.ir.program import Interface, Program, as_size
from pumice.ir.target import Target
from pumice.passes import pipeline
from pumice.passes.constants import Constants, bind_constants, encode_constants, open_constants
from pumice.passes.stages import link_varyings

SUBGROUP_SIZES = (4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class Shader:
    """`reflection` is plain JSON data: what a Vulkan program needs in order to launch each entry point."""

    spirv: bytes
    reflection: dict[str, Any]


def compile(
    source: Inputs,
    entry: str | Sequence[str] | None = None,
    *,
    language: str | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[PathLike] = (),
    constants: Constants | None = None,
    subgroup_size: int = 32,
    block: int | Sequence[int] | None = None,
    shared_bytes: int | None = None,
    exact: bool = True,
    auto_map: bool = False,
) -> Shader:
    """Compile one entry point, several, or all of them.

    `source` is a path or, if `language` is given, the text itself. `auto_map` numbers the bindings that a
    shader leaves out; CUDA kernels have none.
    """
    library = open_library(source, Options(language, defines or {}, include_dirs))
    names = (
        [library.resolve(name) for name in ([entry] if isinstance(entry, str) else entry)] if entry else library.kernels
    )
    return compile_kernels(library, names, constants, subgroup_size, block, shared_bytes, exact)


def compile_kernels(
    library: Library,
    names: Sequence[str],
    constants: Constants | None = None,
    subgroup_size: int = 32,
    block: int | Sequence[int] | None = None,
    shared_bytes: int | None = None,
    exact: bool = True,
) -> Shader:
    if subgroup_size not in SUBGROUP_SIZES:
        raise UnsupportedError(f"the subgroup size is {subgroup_size}, and must be one of {SUBGROUP_SIZES}")
    target = Target(exact=exact, subgroup_size=subgroup_size, dynamic_shared=shared_bytes)
    kernels = []
    for name in names:
        program = library.program(name)
        lowered(program, encode_constants(name, program.interface, constants or {}))
        if program.interface.stage == "fragment":
            producers = [n for n in library.vertex_shaders if n in names] or library.vertex_shaders
            link_varyings(program, map(library.interface, producers))
        kernels.append((program, _target_for(program, target, block)))
        pipeline.run(pipeline.for_target(*kernels[-1]), program)
    if not kernels:
        library.check()
        raise CompileError(f"{library.name} has no kernels")
    reflection = {"entry_points": [_reflect(*kernel) for kernel in kernels], "module_data": _reflect_data(library)}
    return Shader(write_module(kernels, target.floats), reflection)


def _target_for(program: Program, target: Target, block: int | Sequence[int] | None) -> Target:
    interface = program.interface
    if interface.stage != "compute":
        half = target.push_bytes // 2
        return replace(target, block=(1, 1, 1), push_bytes=half, push_offset=half * (interface.stage == "fragment"))
    size = interface.required_block if block is None else as_size(block, "block")
    if size:
        interface.check_block(program.entry.name, size)
    return replace(target, block=size)


def lowered(program: Program, constants: Mapping[int, int]) -> Program:
    """A kernel after the passes that all targets share."""
    bind_constants(program, constants)
    pipeline.run(pipeline.common(program), program)
    return program


def _reflect(program: Program, target: Target) -> dict[str, Any]:
    interface = program.interface
    open_values = ["block_x", "block_y", "block_z"] * (target.block is None)
    open_values += ["dynamic_shared_bytes"] * (interface.has_dynamic_shared and target.dynamic_shared is None)
    return {
        "name": program.entry.name,
        "stage": interface.stage,
        "parameters": [
            {**parameter._asdict(), "written": index in interface.written}
            for index, parameter in enumerate(interface.parameters)
        ],
        "constant_data": interface.constant_data,
        "function_constants": {name: FIRST_FUNCTION_CONSTANT + n for name, n in open_constants(program).items()},
        "launch_values": interface.hidden,
        "argument_bytes": interface.argument_bytes,
        "arguments_by": "address" if interface.by_address else "push_constants",
        "block": target.block and list(target.block),
        "specialization_constants": {name: SPECIALIZATIONS[name] for name in open_values},
        "required_subgroup_size": interface.subgroup_size or None,
        "static_shared_bytes": interface.shared_bytes,
        "faults": interface.faults,
    } | ({} if interface.stage == "compute" else _reflect_graphics(interface, target))


def _reflect_graphics(interface: Interface, target: Target) -> dict[str, Any]:
    first = BINDINGS[interface.stage]
    return {
        "block": None,
        "push_constant_offset": target.push_offset,
        "inputs": [slot._asdict() | {"qualifiers": [*slot.qualifiers]} for slot in interface.inputs],
        "outputs": [slot._asdict() | {"qualifiers": [*slot.qualifiers]} for slot in interface.outputs],
        "descriptors": [d._asdict() | {"set": 0, "binding": first[d.kind] + d.number} for d in interface.descriptors],
    }


def _reflect_data(library: Library) -> dict[str, Any]:
    size, chunks, pointers, _ = library.data
    return {"size": size, "chunks": [[offset, data.hex()] for offset, data in chunks], "pointers": list(pointers)}
