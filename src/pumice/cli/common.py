"""Options and file handling that the subcommands share."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from pumice.errors import Error


def size(text: str) -> tuple[int, ...]:
    """`X`, `X,Y` or `X,Y,Z`."""
    return tuple(map(int, text.split(",")))


def constant(text: str) -> tuple[str | int, Any]:
    """`NAME=VALUE`, with a number, `true` or `false`."""
    name, value = text.split("=")
    return int(name) if name.isdigit() else name, json.loads(value)


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a .cu, .ptx, .fatbin, .metallib, .air or .ll file")
    parser.add_argument("--link", type=Path, action="append", default=[], metavar="FILE", help="link another file")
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
        help="set a function constant, by name or index",
    )
    parser.add_argument("--block", type=size, metavar="X[,Y[,Z]]", help="the threads of a block")
    parser.add_argument("--shared-bytes", type=int, metavar="N", help="dynamic shared memory")
    parser.add_argument(
        "--inexact", dest="exact", action="store_false", help="accept the device's own subnormals, division and roots"
    )


def sources(options: argparse.Namespace) -> list[Path]:
    return [options.file, *options.link]


def preprocessing(options: argparse.Namespace) -> dict[str, Any]:
    defines = {name: value if sign else 1 for name, sign, value in (text.partition("=") for text in options.defines)}
    return {"defines": defines, "include_dirs": options.include_dirs}


def write_file(path: Path, data: bytes) -> None:
    """A regular file is replaced whole, or not at all. `-` is standard output."""
    try:
        if str(path) == "-":
            sys.stdout.buffer.write(data)
        elif path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            partial = path.resolve().with_name(f".{path.name}.{os.getpid()}")
            partial.write_bytes(data)
            partial.replace(path.resolve())
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
