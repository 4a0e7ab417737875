"""What `pumice-glslang` and `pumice-glslc` share. Their parsers give their options the same names."""

from __future__ import annotations

import argparse
import gc
import re
import struct
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.cli.binding_flags import BindingFlags
from pumice.cli.common import (
    FORMATTER,
    add_shift_options,
    defines,
    guarded,
    refuse_overwriting,
    register_shifts,
    write_file,
)
from pumice.compiler import Shader, compile_entries, target_for
from pumice.errors import Error
from pumice.frontends import Options, open_library
from pumice.frontends.library import Library
from pumice.frontends.stages import suffix_of
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.passes.pipeline import without_collection
from pumice.source import Source

_OPENGL_TARGETS = ("opengl", "opengl4.5", "opengl100")
_OTHER_SPELLINGS = {"vulkan": "vulkan1.0", "vulkan100": "vulkan1.0", **dict.fromkeys(_OPENGL_TARGETS, "spirv1.0")}
# A warning starts with its place, if it has one.
_PLACED = r"(?s)(.*?):(\d+):(\d+): (.*)"


class Input(NamedTuple):
    """`-` is standard input. The `linked` files are further parts of the same stage."""

    file: str
    language: str
    stage: str | None
    entry: str | None
    linked: Sequence[str] = ()


class Diagnostic(NamedTuple):
    severity: str
    message: str
    file: str = ""
    line: int = 0
    column: int = 0


def new_parser(name: str, description: str | None, epilog: str, version: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        name, description=description, epilog=epilog, formatter_class=FORMATTER, allow_abbrev=False
    )
    flag = parser.add_argument
    flag("files", nargs="*", metavar="FILE")
    flag("--version", action="version", version=version)
    flag("-o", dest="output", metavar="FILE", help="the output, or - for standard output")
    flag("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="define a macro")
    flag("-I", dest="include_dirs", action="append", default=[], metavar="DIR", help="search for includes")
    flag("-E", dest="preprocess", action="store_true", help="only preprocess")
    flag("-g", dest="debug", action="store_true", help="keep the source and its lines; optimises only with -O")
    flag("-O", "-Os", dest="optimize", action="store_true", default=None, help="optimise, which is the default")
    flag("-O0", "-Od", dest="optimize", action="store_false", default=None, help="keep functions and variables")
    flag(
        "-w",
        "--suppress-warnings",
        dest="warnings",
        action="store_const",
        const="",
        default="warning",
        help="no warnings",
    )
    flag("-fhlsl_functionality1", "-fhlsl-functionality1", dest="semantics", action="store_true", help="keep semantics")
    flag("-Zpr", dest="matrix_layout", action="store_const", const="row_major", help="store HLSL's matrices by rows")
    flag("-Zpc", dest="matrix_layout", action="store_const", const="column_major", help="or by columns (the default)")
    add_shift_options(parser)
    return parser


def limits(text: str) -> list[str]:
    """Reads names and numbers in turn. Each limit becomes a macro that hides the built-in constant."""
    words = text.split()
    if len(words) % 2 or not all(value.removeprefix("-").isdecimal() for value in words[1::2]):
        raise Error("each limit is a name and then a whole number")
    return [f"gl_{name}={value}" for name, value in zip(words[::2], words[1::2], strict=True)]


def limits_in(path: str) -> list[str]:
    try:
        return limits(Source.read(path).text)
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None


def language_of(file: str) -> str:
    return "hlsl" if suffix_of(file) == "hlsl" else "glsl"


def run(execute: Callable[[], None]) -> int:
    """A build starts one short process for each shader, which is over sooner if Python never looks for cycles."""
    with without_collection():
        status = guarded(lambda _: execute(), argparse.Namespace())
        gc.freeze()  # or the first allocation after this would look at everything
    return status


def is_for_opengl(options: argparse.Namespace) -> bool:
    return any(name in _OPENGL_TARGETS for name in options.targets)


def target_of(options: argparse.Namespace) -> Target:
    """A version of SPIR-V overrides the one that a version of Vulkan implies."""
    if is_for_opengl(options) and any(name.startswith("vulkan") for name in options.targets):
        raise Error("the target cannot be both OpenGL and Vulkan")
    names = options.targets or ["vulkan1.0"]
    spirv_names = [name for name in names if name.startswith("sp")]
    name = (spirv_names or names)[-1]
    if name.startswith("spv"):
        name = "spirv" + name.removeprefix("spv")
    target = target_for(_OTHER_SPELLINGS.get(name, name), debug=options.debug)
    is_for_debugger = options.debug or options.debug_info
    optimize = not is_for_debugger if options.optimize is None else options.optimize
    return target._replace(debug_info=options.debug_info, optimize=optimize)


def open_input(options: argparse.Namespace, input: Input) -> Library:
    target = target_of(options)
    reading = Options(
        input.language,
        {name: value for name, value in defines(options.defines).items() if name not in options.undefines},
        options.include_dirs,
        input.stage,
        map_bindings=options.bind,
        map_locations=options.locate,
        version=options.std,
        spirv_version=target.version,
        entry=input.entry or "main",
        preamble="".join(f"{text}\n" for text in options.preambles),
        opengl=is_for_opengl(options),
        hlsl_offsets=options.hlsl_offsets,
        default_block=options.default_block,
        keep_variables=not target.optimize,
    )
    source = sys.stdin.buffer.read().decode(errors="surrogateescape") if input.file == "-" else _File(input.file)
    if input.language == "glsl":
        return _linked_glsl(source, input.linked, reading) if input.linked else open_library(source, reading)
    if reading.opengl or input.linked:
        raise Error("HLSL is compiled for Vulkan, and from one file for each stage")
    from pumice.frontends.slang_process import worker  # GLSL starts sooner without it.

    # The library starts while the front end is imported.
    worker.start()
    # One command may mix the languages, so only HLSL gets these.
    shifts = register_shifts(options)
    is_narrow = options.enable_16bit_types
    return open_library(
        source,
        reading._replace(matrix_layout=options.matrix_layout, enable_16bit_types=is_narrow, register_shifts=shifts),
    )


def _linked_glsl(first: str | _File, others: Sequence[str], reading: Options) -> Library:
    from pumice.frontends.glsl.module import GlslLibrary  # HLSL starts sooner without it.

    try:
        return GlslLibrary(reading.read(first), reading, [Source.read(file) for file in others])
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None


class _File:
    """A path that is never taken for source text."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __fspath__(self) -> str:
        return self.path


def translate(
    options: argparse.Namespace, bindings: BindingFlags, input: Input, library: Library, name: str | None
) -> Shader:
    """The entry point gets the `name` in the output. In GLSL's source it is always `main`."""

    def adjust(program: Program) -> None:
        program.entry.name = name or program.entry.name
        if bindings.entries:
            bindings.apply(program, library.stage)
        _adjust(options, input, program)

    entry = "main" if input.language == "glsl" else library.resolve(input.entry or "main")
    return compile_entries(library, [entry], target_of(options), adjust=adjust)


def _adjust(options: argparse.Namespace, input: Input, program: Program) -> None:
    wanted = {
        "combine_samplers": options.combine_samplers,
        "invert_y": options.invert_y,
        "pass_over_nan": options.nan_clamp,
        "declare_semantics": options.semantics,
        "forget_formats": options.forget_formats,
        "invert_w": options.invert_w and input.language == "hlsl",
        "terminate_on_discard": options.discard_is_terminate,
    }
    for name in (name for name, is_wanted in wanted.items() if is_wanted):
        from pumice.passes.shader import adjustments  # Few builds need it.

        getattr(adjustments, name)(program)


def warnings_of(options: argparse.Namespace, library: Library) -> list[Diagnostic]:
    """With -Werror, each is an error."""
    found = []
    for text in library.warnings if options.warnings else ():
        placed = re.fullmatch(_PLACED, text)
        if placed:
            file, line, column, message = placed.groups()
            found.append(Diagnostic(options.warnings, message, file, int(line), int(column)))
        else:
            found.append(Diagnostic(options.warnings, text))
    return found


def errors_in(error: Error) -> list[Diagnostic]:
    found = []
    for each in (error, *getattr(error, "others", ())):
        place = each.location
        found.append(
            Diagnostic("error", each.message, *((place.source.name, place.line, place.column) if place else ()))
        )
    return found


def assembly(spirv: bytes) -> bytes:
    from pumice.backends.spirv.assembly import disassemble  # Few builds need it.

    return disassemble(spirv).encode()


def hexadecimal(spirv: bytes) -> str:
    words = [f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", spirv)]
    return ",\n".join(",".join(words[start : start + 8]) for start in range(0, len(words), 8))


def dependencies(target: str, library: Library) -> bytes:
    """A rule for make."""
    escapes = str.maketrans({" ": "\\ ", "#": "\\#", "$": "$$"})
    names = [name.translate(escapes) for name in (target, library.name, *library.includes) if name != "<string>"]
    return f"{names[0]}: {' '.join(names[1:])}\n".encode(errors="surrogateescape")


def emit(library: Library, outputs: dict[str, bytes]) -> None:
    refuse_overwriting(outputs, [library.name, *library.includes])
    for path, data in outputs.items():
        write_file(path, data)
