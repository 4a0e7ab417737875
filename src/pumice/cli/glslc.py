"""Compile GLSL or HLSL to SPIR-V, with the flags of glslc."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Sequence

from pumice.cli import drop_in
from pumice.cli.binding_flags import PLACES, BindingFlags
from pumice.cli.drop_in import Diagnostic, Input
from pumice.errors import Error
from pumice.frontends.library import Library
from pumice.frontends.stages import without_language_suffix
from pumice.version import __version__

_FORMATS = {"bin": "", "num": "{}\n", "c": "{{{}}}\n"}
_BINDING_FLAGS = {
    **{f"-f{kind}-binding-base": kind for kind in ("image", "sampler", "ssbo", "texture", "uav", "ubo")},
    "-fcbuffer-binding-base": "ubo",
    "-fresource-set-binding": PLACES,
}
# Each of these flags holds for the inputs that follow it, and sets a field of `Input`.
_FOR_LATER_INPUTS = {"-fshader-stage": "stage", "-fentry-point": "entry", "-x": "language"}
_EPILOG = """These move bindings, in one stage or in all:
  -fKIND-binding-base [STAGE] N     KIND is image, sampler, ssbo, texture, uav, ubo or cbuffer
  -fresource-set-binding [STAGE] REGISTER SET BINDING ..."""


def _parser() -> argparse.ArgumentParser:
    parser = drop_in.new_parser("pumice-glslc", __doc__, _EPILOG, f"pumice-glslc {__version__}")
    flag = parser.add_argument
    flag("-c", dest="each", action="store_true", help="name each output after its input, in place of a.spv")
    flag("-S", dest="assembly", action="store_true", help="write assembly text, to INPUT.spvasm")
    flag(
        "--target-env", dest="targets", action="append", metavar="ENV", help="vulkan1.0 (the default) to 1.4, or opengl"
    )
    flag("--target-spv", dest="targets", action="append", metavar="VERSION", help="spv1.0 to spv1.6")
    flag("-fshader-stage", dest="stage", metavar="STAGE", help="vert, frag, comp ..., for the inputs that follow")
    flag("-fentry-point", dest="entry", metavar="NAME", help="the entry point's name, likewise")
    flag("-x", dest="language", choices=["glsl", "hlsl"], help="the language, likewise")
    flag("-std", default="", type=_spaced_version, metavar="VERSION", help="as 450core")
    flag("-fauto-bind-uniforms", dest="bind", action="store_true", help="number the bindings that are left out")
    flag("-fauto-map-locations", dest="locate", action="store_true", help="number the locations likewise")
    flag("-fauto-combined-image-sampler", dest="combine_samplers", action="store_true", help="give textures samplers")
    flag("-fpreserve-bindings", action="store_true", help="they are always kept")
    flag("-fhlsl-iomap", action="store_true", help="HLSL's registers always give its bindings")
    flag("-fhlsl-offsets", dest="hlsl_offsets", action="store_true", help="pack GLSL's vectors as HLSL's")
    flag("-fhlsl-16bit-types", dest="enable_16bit_types", action="store_true", help="give HLSL's half 16 bits")
    flag("-finvert-y", dest="invert_y", action="store_true", help="negate the y of a vertex shader's position")
    flag("-fnan-clamp", dest="nan_clamp", action="store_true", help="make min, max and clamp pass over a NaN")
    flag("-flimit", dest="defines", action="extend", type=drop_in.limits, metavar="'NAME N ...'", help="set gl_Max*")
    flag(
        "-flimit-file",
        dest="defines",
        action="extend",
        type=drop_in.limits_in,
        metavar="FILE",
        help="read those from a file",
    )
    flag("-M", "-MM", dest="only_rule", action="store_true", help="write a rule for make, and do not compile")
    flag("-MD", dest="rule", action="store_true", help="write that rule to OUTPUT.d too")
    flag("-MF", dest="depfile", metavar="FILE", help="or to this file")
    flag("-MT", dest="rule_target", metavar="NAME", help="the rule's target, in place of the output")
    flag("-mfmt", dest="format", choices=_FORMATS, default="bin", help="binary, a list of numbers, or C's initialiser")
    flag("-Werror", dest="warnings", action="store_const", const="error", help="fail on a warning")
    # Only glslang has flags for these.
    parser.set_defaults(undefines=[], preambles=[], default_block=None, targets=[])
    parser.set_defaults(debug_info=False, forget_formats=False, invert_w=False, discard_is_terminate=False)
    return parser


def _spaced_version(text: str) -> str:
    return re.sub(r"(?<=\d)(?=[a-z])", " ", text)


def main(arguments: Sequence[str] | None = None) -> int:
    failures: list[Input] = []

    def execute() -> None:
        bindings = BindingFlags(sys.argv[1:] if arguments is None else arguments, _BINDING_FLAGS)
        options, inputs = _parse(bindings.others)
        failures.extend(input for input in inputs if not _compile(options, bindings, input))

    return drop_in.run(execute) or int(bool(failures))


def _parse(arguments: list[str]) -> tuple[argparse.Namespace, list[Input]]:
    """Reads the line in stretches, of which each starts with a flag that holds for the inputs after it."""
    parser = _parser()
    options = argparse.Namespace()
    starts = [at for at, word in enumerate(arguments) if word.partition("=")[0] in _FOR_LATER_INPUTS]
    inputs = []
    for start, end in zip([0, *starts], [*starts, len(arguments)], strict=True):
        parser.parse_intermixed_args(arguments[start:end], options)
        inputs += [Input(file, options.language, options.stage, options.entry) for file in vars(options).pop("files")]
    if not inputs:
        raise Error("there is no input")
    # A flag that no input follows holds for all that have no such flag before them.
    for field in _FOR_LATER_INPUTS.values():
        if getattr(inputs[-1], field) is None:
            inputs = [input._replace(**{field: getattr(options, field)}) for input in inputs]
    has_output_for_each = options.each or options.assembly or options.preprocess or options.only_rule
    if len(inputs) > 1 and (options.output or options.depfile or not has_output_for_each):
        raise Error("several inputs need -c, and neither -o nor -MF")
    if options.assembly and options.format != "bin":
        raise Error("-mfmt cannot go with -S")
    return options, [input._replace(language=input.language or drop_in.language_of(input.file)) for input in inputs]


def _compile(options: argparse.Namespace, bindings: BindingFlags, input: Input) -> bool:
    """Returns whether it succeeded. Nothing is written unless all the outputs can be made."""
    library = None
    errors = []
    outputs = {}
    try:
        library = drop_in.open_input(options, input)
        outputs = _outputs(options, bindings, input, library)
    except Error as error:
        errors = drop_in.errors_in(error)
    diagnostics = (drop_in.warnings_of(options, library) if library else []) + errors
    _report(diagnostics)
    if not library or any(diagnostic.severity == "error" for diagnostic in diagnostics):
        return False
    drop_in.emit(library, outputs)
    return True


def _outputs(options: argparse.Namespace, bindings: BindingFlags, input: Input, library: Library) -> dict[str, bytes]:
    is_named_after_input = options.each or options.only_rule or options.assembly
    name = without_language_suffix(os.path.basename(input.file)) if input.file != "-" and is_named_after_input else "a"
    usual = f"{name}.spvasm" if options.assembly else f"{name}.spv"
    output = options.output or ("-" if options.preprocess or options.only_rule else usual)
    if options.only_rule:
        if input.language == "glsl":
            library.preprocessed()  # for its errors
        return {options.depfile or output: drop_in.dependencies(options.rule_target or usual, library)}
    outputs = {output: library.preprocessed() if options.preprocess else _code(options, bindings, input, library)}
    if options.rule:
        outputs[options.depfile or f"{output}.d"] = drop_in.dependencies(options.rule_target or output, library)
    return outputs


def _code(options: argparse.Namespace, bindings: BindingFlags, input: Input, library: Library) -> bytes:
    spirv = drop_in.translate(options, bindings, input, library, input.entry).spirv
    if options.assembly:
        return drop_in.assembly(spirv)
    return spirv if options.format == "bin" else _FORMATS[options.format].format(drop_in.hexadecimal(spirv)).encode()


def _report(diagnostics: list[Diagnostic]) -> None:
    """Editors and build scripts match the form of glslc's lines."""
    for severity, message, file, line, _ in diagnostics:
        print(f"{f'{file}:{line}' if file else 'glslc'}: {severity}: {message}", file=sys.stderr)
    counts = []
    for severity in ("warning", "error"):
        count = sum(1 for diagnostic in diagnostics if diagnostic.severity == severity and diagnostic.file)
        if count:
            counts.append(f"{count} {severity}{'s' if count > 1 else ''}")
    if counts:
        print(f"{' and '.join(counts)} generated.", file=sys.stderr)
