"""Compile GLSL or HLSL to SPIR-V for Vulkan, with the flags of glslc."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence

from pumice.cli import drop_in
from pumice.cli.common import add_shift_options, register_shifts
from pumice.errors import Error
from pumice.frontends.stages import suffix_of, without_language_suffix

_FORMATS = {"bin": "", "num": "{}\n", "c": "{{{}}}\n"}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = drop_in.new_parser("pumice-glslc", __doc__)
    flag = parser.add_argument
    flag("-c", dest="each", action="store_true", help="name each output after its input, in place of a.spv")
    flag("--target-env", dest="targets", action="append", metavar="ENV", help="vulkan1.0 (the default) to 1.4")
    flag("--target-spv", dest="targets", action="append", metavar="VERSION", help="spv1.0 to spv1.6")
    flag("-fshader-stage", dest="stage", metavar="STAGE", help="vert, frag, comp ..., in place of the file's suffix")
    flag("-fentry-point", dest="entry", metavar="NAME", help="the entry point's name")
    flag("-x", dest="given_language", choices=["glsl", "hlsl"], help="in place of the file's suffix")
    flag(
        "-std",
        default="",
        type=lambda text: re.sub(r"(?<=\d)(?=[a-z])", " ", text),
        metavar="VERSION",
        help="as 450core",
    )
    flag("-fauto-bind-uniforms", dest="bind", action="store_true", help="number the bindings that are left out")
    flag("-fauto-map-locations", dest="locate", action="store_true", help="number the locations likewise")
    flag("-fpreserve-bindings", action="store_true", help="they are always kept")
    flag("-fhlsl-16bit-types", dest="enable_16bit_types", action="store_true", help="give HLSL's half 16 bits")
    flag("-Zpr", dest="matrix_layout", action="store_const", const="row_major", help="store HLSL's matrices by rows")
    flag("-Zpc", dest="matrix_layout", action="store_const", const="column_major", help="or by columns (the default)")
    add_shift_options(parser)
    flag("-M", "-MM", dest="only_rule", action="store_true", help="write a rule for make, and do not compile")
    flag("-MD", dest="rule", action="store_true", help="write that rule to OUTPUT.d too")
    flag("-MF", dest="depfile", metavar="FILE", help="or to this file")
    flag("-MT", dest="rule_target", metavar="NAME", help="the rule's target, in place of the output")
    flag("-mfmt", dest="format", choices=_FORMATS, default="bin", help="binary, a list of numbers, or C's initialiser")
    flag("-Werror", dest="warnings", action="store_const", const="error", help="fail on a warning")
    parser.set_defaults(undefines=[])
    return drop_in.run(_execute, parser.parse_intermixed_args(arguments))


def _execute(options: argparse.Namespace) -> None:
    if not options.files:
        raise Error("there is no input")
    has_output_for_each = options.each or options.preprocess or options.only_rule
    if len(options.files) > 1 and (options.output or options.depfile or not has_output_for_each):
        raise Error("several inputs need -c, and neither -o nor -MF")
    for file in options.files:
        options.language = options.given_language or ("hlsl" if suffix_of(file) == "hlsl" else "glsl")
        _compile(options, file)


def _compile(options: argparse.Namespace, file: str) -> None:
    reading = drop_in.reading_options(options)
    if options.language == "hlsl":  # as with glslc, one command may mix the languages
        reading = reading._replace(
            matrix_layout=options.matrix_layout,
            enable_16bit_types=options.enable_16bit_types,
            register_shifts=register_shifts(options),
        )
    library = drop_in.open_source(options, file, reading)
    name = without_language_suffix(os.path.basename(file))
    usual = f"{name}.spv" if file != "-" and (options.each or options.only_rule) else "a.spv"
    output = options.output or ("-" if options.preprocess or options.only_rule else usual)

    def rule() -> bytes:
        if options.only_rule and options.language == "glsl":
            library.preprocessed()  # for its errors
        return drop_in.dependencies(options.rule_target or (usual if options.only_rule else output), library)

    def code() -> bytes:
        spirv = drop_in.translate(options, library).spirv
        if options.format == "bin":
            return spirv
        return _FORMATS[options.format].format(drop_in.hexadecimal(spirv)).encode()

    if options.only_rule:
        drop_in.emit(library, {options.depfile or output: rule})
    else:
        depfile = (options.depfile or f"{output}.d") if options.rule else None
        drop_in.emit(library, {output: library.preprocessed if options.preprocess else code, depfile: rule})
