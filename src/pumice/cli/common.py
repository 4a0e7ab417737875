"""Options and file handling that the subcommands share."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from pumice.errors import Error
from pumice.frontends import Options, open_library
from pumice.frontends.library import MATRIX_LAYOUTS, Library, RegisterShifts

CHECK_HELP = "report bad accesses, races and divergent barriers; on the CPU"
INEXACT_HELP = "accept the device's own subnormals, division and roots"
_REGISTER_CLASSES = "bstu"
# Asking the terminal for its width takes longer than compiling a small shader.
FORMATTER = partial(argparse.RawDescriptionHelpFormatter, width=110)


def size(text: str) -> tuple[int, ...]:
    """`X`, `X,Y` or `X,Y,Z`."""
    return tuple(map(int, text.split(",")))


def constant(text: str) -> tuple[str | int, Any]:
    """`NAME=VALUE`, with a number, a list, `true` or `false`."""
    import json

    name, value = text.split("=")
    return int(name) if name.isdigit() else name, json.loads(value)


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="CUDA, PTX, compiled Metal, GLSL, Slang, HLSL or SPIR-V, by its suffix")
    parser.add_argument("-S", "--stage", help="for a shader, in place of the suffix: vert, frag, comp ...")
    parser.add_argument(
        "--auto-map", action="store_true", help="number the bindings and locations that GLSL leaves out"
    )
    parser.add_argument(
        "--matrix-layout", choices=MATRIX_LAYOUTS, help="for Slang (default: row_major) and HLSL (column_major)"
    )
    parser.add_argument("--enable-16bit-types", action="store_true", help="give HLSL's half 16 bits")
    parser.add_argument("--link", action="append", default=[], metavar="FILE", help="link another file")
    parser.add_argument(
        "-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="define a macro"
    )
    parser.add_argument(
        "-I", dest="include_dirs", action="append", default=[], metavar="DIR", help="search for headers"
    )
    parser.add_argument(
        "-C",
        dest="constants",
        type=constant,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a function or specialisation constant, by name or index",
    )
    parser.add_argument("--block", type=size, metavar="X[,Y[,Z]]", help="the threads of a block")
    parser.add_argument("--shared-bytes", type=int, metavar="N", help="dynamic shared memory")
    parser.add_argument("--inexact", dest="exact", action="store_false", help=INEXACT_HELP)


def sources(options: argparse.Namespace) -> list[str]:
    return [options.file, *options.link]


def defines(texts: list[str]) -> dict[str, object]:
    return {name: value if sign else 1 for name, sign, value in (text.partition("=") for text in texts)}


def add_shift_options(parser: argparse.ArgumentParser) -> None:
    """DXC's flags that move the bindings of HLSL's registers."""
    for kind in _REGISTER_CLASSES:
        parser.add_argument(
            f"-fvk-{kind}-shift",
            nargs=2,
            action="append",
            default=[],
            metavar=("N", "SPACE"),
            help=f"add N to the bindings of HLSL's {kind} registers, in one space or in `all`",
        )


def register_shifts(options: argparse.Namespace) -> RegisterShifts:
    shifts: dict[str | tuple[str, int], int] = {}
    for kind in _REGISTER_CLASSES:
        for shift, space in getattr(options, f"fvk_{kind}_shift"):
            if not shift.isdecimal() or not (space.isdecimal() or space == "all"):
                raise Error(f"-fvk-{kind}-shift takes a number, and then a space's number or `all`")
            shifts[kind if space == "all" else (kind, int(space))] = int(shift)
    return shifts


def reading_options(options: argparse.Namespace) -> Options:
    """What the flags of `add_source_options` ask of the front end."""
    return Options(
        defines=defines(options.defines),
        include_dirs=options.include_dirs,
        stage=options.stage,
        map_bindings=options.auto_map,
        map_locations=options.auto_map,
        matrix_layout=options.matrix_layout,
        enable_16bit_types=options.enable_16bit_types,
    )


def open_sources(options: argparse.Namespace) -> Library:
    return open_library(sources(options), reading_options(options))


def refuse_overwriting(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    read = {*map(os.path.realpath, inputs)}
    for output in outputs:
        if output and output != "-" and os.path.realpath(output) in read:
            raise Error(f"the output {output} is also an input")


def write_file(path: str, data: bytes) -> None:
    """A regular file is replaced whole, or not at all. `-` is standard output."""
    if path == "-":
        sys.stdout.buffer.write(data)
        return
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    is_special = os.path.exists(path) and not os.path.isfile(path)
    written = path if is_special else os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        with open(written, "wb") as file:
            file.write(data)
        if not is_special:
            os.replace(written, real)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None


def guarded(execute: Callable[[argparse.Namespace], None], options: argparse.Namespace) -> int:
    """Runs a command, and reports errors without a traceback. Returns the exit status."""
    try:
        execute(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
