"""Compile GLSL to SPIR-V for Vulkan, with the flags of glslang."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from pumice.cli import drop_in
from pumice.errors import Error


def main(arguments: Sequence[str] | None = None) -> int:
    parser = drop_in.new_parser("pumice-glslang", __doc__)
    flag = parser.add_argument
    flag("-V", "-V100", dest="vulkan", action="store_true", help="write SPIR-V; --target-env implies it")
    flag(
        "--target-env",
        dest="targets",
        action="append",
        metavar="ENV",
        help="vulkan1.0 (the default) to 1.4, or spirv1.N",
    )
    flag("-S", dest="stage", metavar="STAGE", help="vert, frag, comp ..., in place of the file's suffix")
    flag("-U", dest="undefines", action="append", default=[], metavar="NAME", help="drop a -D")
    flag("-e", dest="entry", metavar="NAME", help="the entry point's name in the output")
    flag("--source-entrypoint", "--sep", choices=["main"], help="its name in the source")
    flag("--glsl-version", dest="std", default="", type=lambda text: text.replace("es", " es"), metavar="N")
    flag("--auto-map-bindings", "--amb", dest="bind", action="store_true", help="number the bindings that are left out")
    flag("--auto-map-locations", "--aml", dest="locate", action="store_true", help="number the locations likewise")
    flag("--depfile", metavar="FILE", help="write a rule for make")
    flag("--variable-name", "--vn", dest="variable", metavar="NAME", help="write a C array")
    flag("-x", dest="hexadecimal", action="store_true", help="write the words as text")
    flag("--stdin", action="store_true", help="read standard input; needs -S")
    flag("-g0", dest="debug", action="store_false", help="undo -g")
    flag("--quiet", "-s", action="store_true", help="nothing but errors is ever printed")
    parser.set_defaults(language="glsl")
    return drop_in.run(_execute, parser.parse_intermixed_args(arguments))


def _execute(options: argparse.Namespace) -> None:
    files = ["-", *options.files] if options.stdin else options.files
    if not files:
        raise Error("there is no input")
    if len(files) > 1 and (options.output or options.depfile):
        raise Error("-o and --depfile take one input")
    if options.variable and not (options.variable.isidentifier() and options.variable.isascii()):
        raise Error(f"{options.variable!r} is not a name that C allows")
    for file in files:
        _compile(options, file)


def _compile(options: argparse.Namespace, file: str) -> None:
    library = drop_in.open_source(options, file, drop_in.reading_options(options))
    if options.preprocess:
        drop_in.emit(library, {options.output or "-": library.preprocessed})
        return
    spirv = drop_in.translate(options, library).spirv
    if options.variable:
        spirv = f"#pragma once\nconst uint32_t {options.variable}[] = {{\n{drop_in.hexadecimal(spirv)}\n}};\n".encode()
    elif options.hexadecimal:
        spirv = f"{drop_in.hexadecimal(spirv)}\n".encode()
    if options.vulkan or options.targets or options.output:  # otherwise it only checks
        output = options.output or f"{library.stage}.spv"
        drop_in.emit(library, {output: lambda: spirv, options.depfile: lambda: drop_in.dependencies(output, library)})
