"""Runs the Clang of the `ziglang` wheel."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory

from pumice.cache import cached_folder, digest
from pumice.errors import CompileError, Error, UnsupportedError
from pumice.frontends.library import Options
from pumice.frontends.metal.choices import repair_choices
from pumice.frontends.metal.tokens import number_files
from pumice.source import Location, Source

_SAMPLE_BYTES = 4096  # of Clang's program, which is too large to read whole; they give its sections' sizes
_INCLUDE = Path(__file__).with_name("include")
# A program gets the whole library in any case, so these headers only have to exist.
_HEADERS = "stdlib array assert atomic common compute config geometric graphics integer limits math matrix numeric pack"
_HEADERS += " packed_vector quadgroup relational simdgroup simdgroup_matrix texture type_traits types uniform utility"
# If Clang does not know one of these names, the program is right and our library lacks that part of Metal.
_LEFT_OUT = re.compile(
    r"'(metal_\w+|MetalPerformancePrimitives/.*)' file not found"
    r"|(?:no \w+ named|use of undeclared identifier|unknown type name) "
    r"'(\w+2d_ms\w*|array_ref|imageblock|raytracing|\w*tensor|os_log\w*"
    r"|\w*_function_table|command_buffer|s?r[gba]*\d+[us]norm|rg11b10f|rgb9e5|rgb10a2"
    r"|sparse_\w+)'"
)

_TARGET = ["-triple", "nvptx64"]
_LANGUAGE = ["-x", "c++", "-nostdsysteminc", "-nobuiltininc", "-w", "-ferror-limit", "8"]
_LANGUAGE += ["-fno-caret-diagnostics"]
_NOT_CUDA = ["-U__CUDA_ARCH__", "-U__NVPTX__", "-U__PTX__"]
_METAL_RULES = [
    "-std=c++23",  # Programs are C++17 at most, but the library needs explicit object parameters.
    "-fdeclspec",  # Swizzles are properties.
    "-fno-builtin",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fconvergent-functions",
    "-ffp-contract=on",
    "-ffloat16-excess-precision=none",
    "-fbfloat16-excess-precision=none",
    "-fno-strict-float-cast-overflow",  # Conversions to integers saturate.
    "-Wno-c++11-narrowing",
    "-Wno-static-float-init",
    # Kernels often do what C++ leaves undefined, so LLVM may not rely on their not doing it.
    "-relaxed-aliasing",
    "-fwrapv",
    "-fno-strict-return",
    "-fno-finite-loops",
    "-fno-delete-null-pointer-checks",
    "-no-enable-noundef-analysis",
]
_UNOPTIMISED_TEXT = ["-O2", "-disable-llvm-passes", "-emit-llvm", "-debug-info-kind=line-tables-only"]
_LLVM_OPTIONS = [
    "-inline-all-viable-calls",  # Every call is inlined, which removes the copies of vectors and other structs.
    # Only short loops are written out. The devices' own passes decide about the others.
    "-unroll-allow-partial=false",
    "-unroll-runtime=false",
    "-unroll-allow-peeling=false",
    "-replexitval=never",  # A formula for a loop's result may need integers of more than 64 bits.
]

_DIAGNOSTIC = re.compile(
    r"^(?P<file>.+?):(?P<line>\d+):(?P<column>\d+):(?:\S*:)? (?:fatal )?(?P<kind>error|note): (?P<text>.*)", re.M
)
_MOST_REPAIRS = 16
# Messages name things as Metal does.
_VECTOR = re.compile(r"basic_vector<([\w: ]+?) ?\[(\d+)\](?:, false)?>")
_SPELLINGS = {
    "__attribute__((address_space(1)))": "device",
    "__attribute__((address_space(3)))": "threadgroup",
    "__attribute__((address_space(4)))": "constant",
    "__metal::": "",
    "_Float16": "half",
}

# This finds the user's place that Clang means by a file's name, a line, a column and a message.
Locate = Callable[[str, int, int, str], Location | None]


@cache
def _program() -> Path:
    spec = find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise UnsupportedError("compiling Metal source needs Clang: install Pumice with its `metal` extra")
    return Path(spec.origin).with_name("zig")


@cache
def identity() -> str:
    """This tells one build of Clang from another. The cache's own key covers the library's headers."""
    with _program().open("rb") as program:
        return digest(program.read(_SAMPLE_BYTES), program.seek(0, os.SEEK_END))


def _run(arguments: Sequence[str], text: bytes) -> subprocess.CompletedProcess[bytes]:
    command = [str(_program()), "clang", "-cc1", *_TARGET, *arguments, "-o", "-"]
    return subprocess.run(command, input=text, capture_output=True, check=False)


def _output(result: subprocess.CompletedProcess[bytes], locate: Locate) -> bytes:
    if result.returncode:
        raise _error(result.stderr.decode(errors="surrogateescape"), locate)
    return result.stdout


def _error(log: str, locate: Locate) -> Error:
    """An error inside the library stands at the first of its notes that is in the user's code."""
    messages: list[str] = []
    locations: list[Location | None] = []
    for found in _DIAGNOSTIC.finditer(log):
        text = _VECTOR.sub(r"vec<\1, \2>", found["text"])
        for spelling, metal in _SPELLINGS.items():
            text = text.replace(spelling, metal)
        if found["kind"] == "error":
            messages.append(text)
            locations.append(None)
        if locations and locations[-1] is None:
            locations[-1] = locate(found["file"], int(found["line"]), int(found["column"]), messages[-1])
    if not messages:
        return CompileError(f"Clang failed: {log.strip()[:2000]}")
    if left_out := _LEFT_OUT.match(messages[0]):
        header, name = left_out.groups()
        return UnsupportedError(f"{name or f'the header <{header}>'} is not supported", locations[0])
    first, *others = starmap(CompileError, dict.fromkeys(zip(messages, locations, strict=True)))
    first.others = others
    return first


def _write_headers(folder: Path) -> None:
    for name in _HEADERS.split():
        (folder / f"metal_{name}").touch()


def preprocess(
    source: Source, is_file: bool, options: Options, parts: Mapping[str, Source], sources: list[Source]
) -> str:
    """Returns the text. The user's files are added to `sources`, by whose order its line markers number them.

    `parts` are texts that are no files, by the names that `#line` gives them.
    """
    headers = cached_folder("metal headers", _write_headers)
    # Clang would take a name that starts with "-" or "@" for an option.
    main = os.path.join(os.curdir, source.name) if is_file else "<stdin>"

    def source_named(name: str) -> Source | None:
        if name == main:
            return source
        if name in parts:
            return parts[name]
        is_users = os.path.isfile(name) and not any(map(Path(name).is_relative_to, (headers, _INCLUDE)))
        return Source.read(name.removeprefix("./")) if is_users else None

    def locate(name: str, line: int, column: int, message: str) -> Location | None:
        culprit = source_named(name)
        return Location(culprit, line, column) if culprit else None

    arguments = [*_LANGUAGE, *_NOT_CUDA, "-std=c++17", "-E", "-imacros", str(_INCLUDE / "macros.h")]
    arguments += [f"-D{name}={value}" for name, value in options.defines.items()]
    arguments += [f"-I{os.path.join(os.curdir, folder)}" for folder in options.include_dirs]
    arguments += [f"-I{headers}", f"-I{_INCLUDE / 'public'}", main if is_file else "-"]
    text = _output(_run(arguments, b"" if is_file else source.encoded()), locate)
    return number_files(text.decode(errors="surrogateescape"), source_named, sources)


def _compile(mode: list[str], text: str, locate: Locate) -> bytes:
    arguments = [*_LANGUAGE, *_METAL_RULES, *mode, "-fdiagnostics-print-source-range-info", f"-I{_INCLUDE}", "-"]
    program = text.encode(errors="surrogateescape")
    # Each run of Clang reports only its first errors, so it may take several to find all the operands.
    for _ in range(_MOST_REPAIRS):
        result = _run(arguments, program)
        repaired = repair_choices(program, result.stderr)
        if repaired == program:
            break
        program = repaired
    return _output(result, locate)


def check(text: str, locate: Locate) -> None:
    _compile(["-fsyntax-only"], text, locate)


def to_llvm(text: str, locate: Locate) -> str:
    return _compile(_UNOPTIMISED_TEXT, text, locate).decode(errors="surrogateescape")


def link(llvm: str, others: Sequence[str]) -> str:
    """Joins modules, and optimises none. Clang takes the others only as files of bitcode."""
    unoptimised = ["-x", "ir", "-disable-llvm-passes"]
    with TemporaryDirectory() as folder:
        arguments = []
        for number, other in enumerate(others):
            path = Path(folder, f"{number}.bc")
            path.write_bytes(_transform([*unoptimised, "-emit-llvm-bc"], other))
            arguments += ["-mlink-bitcode-file", str(path)]
        return _transform([*unoptimised, "-emit-llvm", *arguments], llvm).decode(errors="surrogateescape")


def _transform(arguments: list[str], llvm: str) -> bytes:
    return _output(_run([*arguments, "-"], llvm.encode(errors="surrogateescape")), lambda *place: None)


def optimize(llvm: str) -> bytes:
    """Returns bitcode."""
    arguments = ["-x", "ir", "-O2", "-emit-llvm-bc", *(word for option in _LLVM_OPTIONS for word in ("-mllvm", option))]
    return _transform(arguments, llvm)
