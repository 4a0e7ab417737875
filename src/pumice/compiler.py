"""From source to SPIR-V, with no device."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from pumice.backends.spirv.writer import write_module
from pumice.errors import CompileError, UnsupportedError, within_depth
from pumice.float_mode import in_default_float_mode
from pumice.frontends import Inputs, Options, PathLike, open_library
from pumice.frontends.library import Library, RegisterShifts
from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.ir.signature import as_size
from pumice.ir.target import Target
from pumice.passes import pipeline
from pumice.passes.optimize.function_constants import Constants, encode_constants, set_defaults
from pumice.passes.pipeline import shaders
from pumice.progress import announced
from pumice.promises import with_promises

SUBGROUP_SIZES = (4, 8, 16, 32, 64, 128)
# SPIR-V's minor version for each target.
VERSIONS = {"vulkan1.0": 0, "vulkan1.1": 3, "vulkan1.1spv1.4": 4, "vulkan1.2": 5, "vulkan1.3": 6, "vulkan1.4": 6}
VERSIONS |= {f"spirv1.{minor}": minor for minor in range(7)}

# Like `map`, but it may use other processes.
EachKernel = Callable[[Callable[[str], Program], Sequence[str]], Iterable[Program]]


class Shader:
    """`reflection` is plain JSON data: what a Vulkan program needs in order to use each entry point."""

    def __init__(self, library: Library, programs: Sequence[Program]) -> None:
        self.spirv = write_module(programs)
        self.warnings = list(library.warnings)
        self._library = library
        self._programs = programs

    @cached_property
    @in_default_float_mode
    def reflection(self) -> dict[str, Any]:
        from pumice.reflection import reflect, reflect_data

        with self._library.compiling():
            entries = [reflect(program) for program in self._programs]
        return {"entry_points": entries, "module_data": reflect_data(self._library.data)}


@in_default_float_mode
def compile(
    source: Inputs,
    entry: str | Sequence[str] | None = None,
    *,
    language: str | None = None,
    stage: str | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[PathLike] = (),
    constants: Constants | None = None,
    subgroup_size: int = 32,
    block: int | Sequence[int] | None = None,
    shared_bytes: int | None = None,
    exact: bool = True,
    promises: Iterable[str] = (),
    auto_map: bool = False,
    target_env: str = "vulkan1.3",
    debug: bool = False,
    matrix_layout: str | None = None,
    enable_16bit_types: bool = False,
    register_shifts: RegisterShifts | None = None,
) -> Shader:
    """Compile one entry point, several, or all of them.

    `source` is a path or, if `language` is given, the text itself. `auto_map` numbers the bindings and locations
    that a shader leaves out. `matrix_layout` is "row_major" or "column_major", for Slang and HLSL.
    `enable_16bit_types` gives HLSL's `half` 16 bits, and `register_shifts`, such as {"u": 8}, moves its bindings.
    `promises`, such as ("fma", "subnormals"), names what the device that will run a kernel is known to have.
    """
    target = with_promises(target_for(target_env, subgroup_size, shared_bytes, exact, debug), promises)
    options = Options(
        language,
        defines or {},
        include_dirs,
        stage,
        map_bindings=auto_map,
        map_locations=auto_map,
        spirv_version=target.version,
        matrix_layout=matrix_layout,
        enable_16bit_types=enable_16bit_types,
        register_shifts=register_shifts or {},
        entry=entry if isinstance(entry, str) else None,
    )
    library = open_library(source, options)
    wanted = [entry] if isinstance(entry, str) else entry
    names = [library.resolve(name) for name in wanted] if wanted else library.kernels
    return compile_entries(library, names, target, constants, block)


def target_for(
    environment: str, subgroup_size: int = 32, shared_bytes: int | None = None, exact: bool = True, debug: bool = False
) -> Target:
    if subgroup_size not in SUBGROUP_SIZES:
        raise UnsupportedError(f"the subgroup size is {subgroup_size}, and must be one of {SUBGROUP_SIZES}")
    if environment not in VERSIONS:
        raise UnsupportedError(f"the target is {environment!r}, and must be one of {', '.join(VERSIONS)}")
    return Target(
        exact=exact,
        subgroup_size=subgroup_size,
        dynamic_shared=shared_bytes,
        version=VERSIONS[environment],
        debug=debug,
    )


def compile_entries(
    library: Library,
    names: Sequence[str],
    target: Target,
    constants: Constants | None = None,
    block: int | Sequence[int] | None = None,
    adjust: Callable[[Program], None] | None = None,
    each: EachKernel = map,
) -> Shader:
    """`adjust` may change each shader before the passes run."""

    def finished(name: str) -> Program:
        program = library.program(name)
        bits = encode_constants(name, program.signature, constants or {})
        program.constant_bits = {**program.constant_bits, **bits}
        if program.is_shader:
            program.entry.name = name
            if adjust:
                adjust(program)
            program.target = target._replace(exact=False)
            set_defaults(program)
            pipeline.run(shaders.FOR_FILE, program)
            return program
        if program.form is Form.VULKAN:
            return program
        if target.version < VERSIONS["vulkan1.3"]:
            raise UnsupportedError(f"{name} is CUDA or Metal code, which needs the target vulkan1.3")
        # Shaders need none of these passes, and start faster without them.
        from pumice.passes.pipeline.targets import remaining

        program.target = _fitted(program, target, block)
        library.link(program, names)
        pipeline.run(remaining(program), program)
        return program

    if not names:
        library.check()
        raise CompileError(f"{library.name} has no kernels")
    with announced(library.name), pipeline.without_collection(), library.compiling(), within_depth(library.name):
        return Shader(library, [*each(finished, names)])


def _fitted(program: Program, target: Target, block: int | Sequence[int] | None) -> Target:
    signature = program.signature
    if signature.stage != "compute":
        half = target.push_bytes // 2  # the vertex and fragment stages share the push constants
        offset = half if signature.stage == "fragment" else 0
        return target._replace(block=(1, 1, 1), push_bytes=half, push_offset=offset)
    size = signature.required_block if block is None else as_size(block, "block")
    if size:
        signature.check_block(program.entry.name, size)
    return target._replace(block=size)
