"""What `pumice-glslang` and `pumice-glslc` share. Their parsers give their options the same names."""

from __future__ import annotations

import argparse
import gc
import struct
import sys
from collections.abc import Callable

from pumice.cli.common import FORMATTER, defines, guarded, refuse_overwriting, write_file
from pumice.compiler import Shader, compile_entries, target_for
from pumice.errors import Error
from pumice.frontends import Options, open_library
from pumice.frontends.library import Library
from pumice.ir.target import Target
from pumice.passes.pipeline import without_collection
from pumice.version import __version__


def new_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(name, description=description, formatter_class=FORMATTER, allow_abbrev=False)
    parser.add_argument("files", nargs="*", metavar="FILE")
    parser.add_argument("--version", action="version", version=f"{name} {__version__}")
    parser.add_argument("-o", dest="output", metavar="FILE", help="the output, or - for standard output")
    parser.add_argument(
        "-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="define a macro"
    )
    parser.add_argument(
        "-I", dest="include_dirs", action="append", default=[], metavar="DIR", help="search for includes"
    )
    parser.add_argument("-E", dest="preprocess", action="store_true", help="only preprocess")
    parser.add_argument("-g", dest="debug", action="store_true", help="keep the source and its lines")
    parser.add_argument("-O", "-O0", "-Od", "-Os", action="store_true", help="the output is always optimised")
    parser.add_argument("-w", dest="warnings", action="store_const", const="", default="warning", help="no warnings")
    return parser


def run(execute: Callable[[argparse.Namespace], None], options: argparse.Namespace) -> int:
    """A build starts one short process for each shader, which is over sooner if Python never looks for cycles."""
    with without_collection():
        status = guarded(execute, options)
        gc.freeze()  # or the first allocation after this would look at everything
    return status


def reading_options(options: argparse.Namespace) -> Options:
    macros = {name: value for name, value in defines(options.defines).items() if name not in options.undefines}
    return Options(
        options.language,
        macros,
        options.include_dirs,
        options.stage,
        map_bindings=options.bind,
        map_locations=options.locate,
        version=options.std,
        spirv_version=_target(options).version,
    )


def open_source(options: argparse.Namespace, file: str, reading: Options) -> Library:
    """`-` is standard input."""
    source = sys.stdin.buffer.read().decode(errors="surrogateescape") if file == "-" else _File(file)
    library = open_library(source, reading)
    if options.language == "hlsl" and not options.only_rule:
        library.resolve(options.entry or "main")  # which compiles it, and may warn
    if options.warnings:
        for message in library.warnings:
            print(f"{options.warnings}: {message}", file=sys.stderr)
    if library.warnings and options.warnings == "error":
        raise Error("warnings count as errors")
    return library


class _File:
    """A path that is never taken for source text."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __fspath__(self) -> str:
        return self.path


def _target(options: argparse.Namespace) -> Target:
    """A version of SPIR-V overrides the one that a version of Vulkan implies."""
    names = options.targets or ["vulkan1.0"]
    spirv_names = [name for name in names if name.startswith("sp")]
    name = (spirv_names or names)[-1]
    if name == "vulkan":
        name = "vulkan1.0"
    elif name.startswith("spv"):
        name = "spirv" + name.removeprefix("spv")
    return target_for(name, debug=options.debug)


def translate(options: argparse.Namespace, library: Library) -> Shader:
    """GLSL's entry point is always `main`, so a name is the one that it gets in the output."""
    target = _target(options)
    if options.language == "glsl":
        return compile_entries(
            library, ["main"], target, adjust=lambda p: setattr(p.entry, "name", options.entry or "main")
        )
    return compile_entries(library, [library.resolve(options.entry or "main")], target)


def hexadecimal(spirv: bytes) -> str:
    words = [f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", spirv)]
    return ",\n".join(",".join(words[start : start + 8]) for start in range(0, len(words), 8))


def dependencies(target: str, library: Library) -> bytes:
    """A rule for make."""
    escapes = str.maketrans({" ": "\\ ", "#": "\\#", "$": "$$"})
    names = [name.translate(escapes) for name in (target, library.name, *library.includes) if name != "<string>"]
    return f"{names[0]}: {' '.join(names[1:])}\n".encode(errors="surrogateescape")


def emit(library: Library, outputs: dict[str | None, Callable[[], bytes]]) -> None:
    """Writes each output that has a path. Nothing is written unless all the outputs can be made."""
    made = {path: make() for path, make in outputs.items() if path}
    refuse_overwriting(made, [library.name, *library.includes])
    for path, data in made.items():
        write_file(path, data)
