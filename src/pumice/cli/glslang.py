"""Compile GLSL or HLSL to SPIR-V, with the flags of glslang."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from itertools import pairwise

from pumice.backends.spirv.sections import without_names
from pumice.cli import drop_in
from pumice.cli.binding_flags import PLACES, BindingFlags
from pumice.cli.drop_in import Diagnostic, Input
from pumice.compiler import Shader
from pumice.errors import Error
from pumice.frontends.library import Library
from pumice.frontends.stages import SUFFIXES, choose_stage
from pumice.passes import pipeline
from pumice.version import __version__

_COMPILE_FAILED = 2  # glslang's exit status
# Build scripts read these numbers to learn which flags they may use. The first is the version of glslang's generator.
_GLSLANG_VERSION = "16.6.0"
_VERSION = f"Glslang Version: 11:{_GLSLANG_VERSION}\nThis is pumice-glslang {__version__}, which stands in for it."
_SHORT_SHIFTS = {
    "image": "sib",
    "sampler": "ssb",
    "ssbo": "sbb",
    "texture": "stb",
    "uav": "suavb",
    "ubo": "sub",
    "cbuffer": "scb",
    "combined-sampler": "scsb",
    "as": "sab",
}
_BINDING_FLAGS = {
    **{
        flag: "ubo" if kind == "cbuffer" else kind
        for kind, short in _SHORT_SHIFTS.items()
        for flag in (f"--shift-{kind}-binding", f"--shift-{kind}-bindings", f"--{short}")
    },
    **dict.fromkeys(["--resource-set-binding", "--resource-set-bindings", "--rsb"], PLACES),
}
# These say how glslang itself works, or ask for what Pumice always does.
_ALWAYS_SO = """-C -d -t -r --relaxed-errors --enhanced-msgs --relax-set-binding-limits
    --hlsl-iomap --hlsl-iomapper --hlsl-iomapping""".split()
_DEFAULT_BLOCK = ("gl_DefaultUniformBlock", 0, -1)  # The binding is the first that is free.
_EPILOG = f"""-D alone says that the input is HLSL. A FILE.conf sets the gl_Max constants.
These move bindings, in one stage or in all:
  --shift-KIND-binding [STAGE] N [SET N SET ...]     KIND is {", ".join(_SHORT_SHIFTS)}
  --resource-set-binding [STAGE] SET, or NAME SET BINDING ..."""


def _parser() -> argparse.ArgumentParser:
    parser = drop_in.new_parser("pumice-glslang", __doc__, _EPILOG, _VERSION)
    flag = parser.add_argument
    flag("-V", "-V100", dest="targets", action="append_const", const="vulkan", help="write SPIR-V for Vulkan")
    flag("-G", "-G100", dest="targets", action="append_const", const="opengl", help="write SPIR-V for OpenGL")
    flag(
        "--target-env",
        "--client",
        dest="environments",
        action="append",
        metavar="ENV",
        help="vulkan1.N, opengl or spirv1.N",
    )
    flag("-S", dest="stage", metavar="STAGE", help="vert, frag, comp ..., in place of the file's suffix")
    flag("--hlsl", action="store_true", help=argparse.SUPPRESS)
    flag("--define-macro", "--D", dest="defines", action="append", metavar="NAME[=VALUE]", help="as -D")
    flag("-U", "--undef-macro", "--U", dest="undefines", action="append", default=[], metavar="NAME", help="drop a -D")
    flag(
        "-P",
        "--preamble-text",
        "--P",
        dest="preambles",
        action="append",
        default=[],
        metavar="TEXT",
        help="read it first",
    )
    flag("-e", "--entry-point", dest="entry", metavar="NAME", help="the entry point's name in the output")
    flag("--source-entrypoint", "--sep", dest="source_entry", metavar="NAME", help="its name in HLSL's source")
    flag("--glsl-version", dest="std", default="", type=lambda text: text.replace("es", " es"), metavar="N")
    flag("-l", dest="link", action="store_true", help="link the files of each stage, as -V and -G do")
    flag("--validate-io", action="store_true", help="check that each stage's inputs are outputs of the one before")
    flag("-R", dest="relaxed", action="store_true", help="gather the uniforms that are in no block into one")
    flag("--set-default-uniform-block", "--sdub", dest="default_block", nargs=3, metavar=("NAME", "SET", "BINDING"))
    flag("--auto-map-bindings", "--auto-map-binding", "--amb", dest="bind", action="store_true", help="number bindings")
    flag("--auto-map-locations", "--aml", dest="locate", action="store_true", help="number the locations left out")
    flag("--auto-sampled-textures", dest="combine_samplers", action="store_true", help="give textures samplers")
    flag("--invert-y", "--iy", action="store_true", help="negate the y of a vertex shader's position")
    flag("--nan-clamp", action="store_true", help="make min, max and clamp pass over a NaN")
    flag("--no-storage-format", "--nsf", dest="forget_formats", action="store_true", help="leave out images' formats")
    flag("--discard-is-terminate", action="store_true", help="write OpTerminateInvocation for OpKill")
    flag("--hlsl-offsets", action="store_true", help="pack GLSL's vectors as HLSL's")
    flag("--hlsl-enable-16bit-types", dest="enable_16bit_types", action="store_true", help="give HLSL's half 16 bits")
    flag("--hlsl-dx-position-w", dest="invert_w", action="store_true", help="give SV_Position Direct3D's w")
    flag("--depfile", metavar="FILE", help="write a rule for make")
    flag("--variable-name", "--vn", dest="variable", metavar="NAME", help="write a C array")
    flag("-x", dest="hexadecimal", action="store_true", help="write the words as text")
    flag("-H", "--spirv-dis", dest="assembly", action="store_true", help="print assembly text too")
    flag("--spirv-val", dest="verify", action="store_true", help="run Pumice's own verifier after every pass")
    flag("--stdin", action="store_true", help="read standard input; needs -S")
    flag("-gV", dest="debug_info", action="store_true", help="describe functions and variables, for a debugger")
    flag("-gVS", dest="debug_source", action="store_true", help="as -gV, and keep the source")
    flag("-g0", dest="strip", action="store_true", help="leave out all debug information, names included")
    flag("--quiet", action="store_true", help="the names of inputs are never printed")
    flag("-s", dest="silent", action="store_true", help="print no errors either")
    flag("--error-column", action="store_true", help="give each error's column")
    flag("--absolute-path", action="store_true", help="give each error's whole path")
    flag("-v", action="version", version=_VERSION)
    flag("-dumpversion", "-dumpfullversion", action="version", version=_GLSLANG_VERSION)
    flag(*_ALWAYS_SO, action="store_true", help="these change nothing in a valid shader's output")
    parser.set_defaults(targets=[], environments=[])
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    errors: list[Diagnostic] = []

    def execute() -> None:
        bindings = BindingFlags(sys.argv[1:] if arguments is None else arguments, _BINDING_FLAGS)
        options = _parse(bindings.others)
        inputs = _inputs(options)
        try:
            _compile(options, bindings, inputs)
        except Error as error:
            if not error.location:
                raise
            errors.extend(drop_in.errors_in(error))
            _report(options, errors)

    return drop_in.run(execute) or (_COMPILE_FAILED if errors else 0)


def _parse(arguments: list[str]) -> argparse.Namespace:
    options = _parser().parse_intermixed_args(["--hlsl" if word == "-D" else word for word in arguments])
    options.targets += options.environments  # They say more than -V does, and the last one counts.
    for path in [file for file in options.files if file.endswith(".conf")]:
        options.files.remove(path)
        options.defines += drop_in.limits_in(path)
    options.debug = (options.debug or options.debug_source) and not options.strip
    options.debug_info = (options.debug_info or options.debug_source) and not options.strip
    if options.default_block:
        name, *numbers = options.default_block
        if not options.relaxed or not all(number.isdecimal() for number in numbers):
            raise Error("--set-default-uniform-block needs -R, and takes a name and two numbers")
        options.default_block = (name, *map(int, numbers))
    elif options.relaxed:
        options.default_block = _DEFAULT_BLOCK
    if options.variable and not (options.variable.isidentifier() and options.variable.isascii()):
        raise Error(f"{options.variable!r} is not a name that C allows")
    return options


def _writes_spirv(options: argparse.Namespace) -> bool:
    """Otherwise it only checks."""
    return bool(options.targets or options.output or options.assembly)


def _inputs(options: argparse.Namespace) -> list[Input]:
    """When linking, the files of one stage are one input."""
    files = ["-", *options.files] if options.stdin else options.files
    if not files:
        raise Error("there is no input")
    is_linking = (options.link or _writes_spirv(options)) and not options.preprocess
    groups: dict[str, list[str]] = {}
    for file in files:
        stage = choose_stage(file, options.stage)
        groups.setdefault(stage if is_linking and stage in SUFFIXES else file, []).append(file)
    if len(groups) > 1 and (options.output or options.depfile):
        raise Error("-o and --depfile take the inputs of one stage")
    inputs = []
    for first, *others in groups.values():
        language = "hlsl" if options.hlsl else drop_in.language_of(first)
        if language == "glsl" and options.source_entry not in (None, "main"):
            raise Error("GLSL's entry point is always main in the source")
        inputs.append(Input(first, language, options.stage, options.source_entry or options.entry, others))
    return inputs


def _compile(options: argparse.Namespace, bindings: BindingFlags, inputs: list[Input]) -> None:
    """Nothing is written unless every input compiles."""
    if options.verify:
        pipeline.observers.append(pipeline.verify_result)
    compiled: list[tuple[Library, Shader]] = []
    for input in inputs:
        library = drop_in.open_input(options, input)
        try:
            if options.preprocess:
                drop_in.emit(library, {options.output or "-": library.preprocessed()})
            else:
                compiled.append((library, drop_in.translate(options, bindings, input, library, options.entry)))
        finally:
            _report(options, drop_in.warnings_of(options, library))
    if options.validate_io:
        _check_interfaces(compiled)
    for library, shader in compiled if _writes_spirv(options) else ():
        _write(options, library, without_names(shader.spirv) if options.strip else shader.spirv)


def _check_interfaces(compiled: list[tuple[Library, Shader]]) -> None:
    stages = {library.stage: shader.reflection["entry_points"][0] for library, shader in compiled}
    in_order = [stage for stage in ("vert", "tesc", "tese", "geom", "mesh", "frag") if stage in stages]
    for earlier, later in pairwise(in_order):
        types = {output.get("location"): output["type"] for output in stages[earlier]["outputs"]}
        for input in stages[later]["inputs"]:
            if "location" in input and types.get(input["location"]) != input["type"]:
                raise Error(f"the {later} stage's input {input['name']} matches no output of the {earlier} stage")


def _write(options: argparse.Namespace, library: Library, spirv: bytes) -> None:
    output = options.output or f"{library.stage}.spv"
    outputs = {output: spirv}
    if options.variable:
        words = drop_in.hexadecimal(spirv)
        outputs[output] = f"#pragma once\nconst uint32_t {options.variable}[] = {{\n{words}\n}};\n".encode()
    elif options.hexadecimal:
        outputs[output] = f"{drop_in.hexadecimal(spirv)}\n".encode()
    if options.depfile:
        outputs[options.depfile] = drop_in.dependencies(output, library)
    if options.assembly:
        outputs["-"] = drop_in.assembly(spirv)
    drop_in.emit(library, outputs)


def _report(options: argparse.Namespace, diagnostics: list[Diagnostic]) -> None:
    """Editors match the form of glslang's lines, which go to standard output unless the result does."""
    if options.silent:
        return
    stream = sys.stderr if options.preprocess or options.output == "-" else sys.stdout
    for severity, message, file, line, column in diagnostics:
        place = [os.path.abspath(file) if options.absolute_path else file, line] if file else []
        if file and options.error_column:
            place.append(column)
        print(f"{severity.upper()}: {''.join(f'{part}:' for part in place)} {message}", file=stream)
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
    if errors:
        print(f"ERROR: {len(errors)} compilation errors.  No code generated.", file=stream)
        # A build tool may show only standard error.
        print(f"pumice-glslang: the first error is at {errors[0].file}:{errors[0].line}", file=sys.stderr)
