"""Compile kernels to SPIR-V for Vulkan 1.3.

If the output is a folder, each kernel gets its own NAME.spv and NAME.json there, and all cores are used.
"""

from __future__ import annotations

import argparse
import json
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pumice.cli.common import add_source_options, preprocessing, sources, write_file
from pumice.errors import Error

if TYPE_CHECKING:
    from pumice.frontends.library import Library

_LONGEST_STEM = 200
_library: Library  # workers inherit it


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument(
        "-o", dest="output", type=Path, required=True, help="the SPIR-V file, a folder, or - for standard output"
    )
    parser.add_argument("-e", "--entry", action="append", help="a kernel, or a pattern such as '*softmax*'; repeatable")
    parser.add_argument("--subgroup-size", type=int, default=32, metavar="N", help="of the device (default: 32)")
    parser.add_argument("--reflection", type=Path, metavar="FILE", help="write how to launch the kernels, as JSON")


def execute(options: argparse.Namespace) -> None:
    for output in (options.output, options.reflection):
        if output and output.resolve() in map(Path.resolve, sources(options)):
            raise Error(f"the output {output} is also an input")
    _open(options)
    names = list({name: None for pattern in options.entry or [None] for name in _library.matching(pattern)})
    if not options.output.is_dir() or not names:
        _write(options, names, options.output, options.reflection)
    elif options.reflection:
        raise Error("with a folder as the output, each kernel's reflection goes beside it: drop --reflection")
    else:
        _write_each(options, names)


def _open(options: argparse.Namespace) -> None:
    from pumice.frontends import Options, open_library

    global _library
    _library = open_library(sources(options), Options(**preprocessing(options)))


def _write(options: argparse.Namespace, names: list[str], output: Path, reflection: Path | None) -> None:
    from pumice.compiler import compile_kernels

    settings = options.subgroup_size, options.block, options.shared_bytes, options.exact
    shader = compile_kernels(_library, names, dict(options.constants), *settings)
    write_file(output, shader.spirv)
    if reflection:
        write_file(reflection, json.dumps(shader.reflection, indent=2).encode() + b"\n")


def _write_one(options: argparse.Namespace, name: str) -> str:
    """Returns the error, if any."""
    from urllib.parse import quote

    from pumice.cache import digest

    stem = quote(name, safe="")
    stem = stem if len(stem) <= _LONGEST_STEM else f"{stem[:_LONGEST_STEM]}-{digest(name)[:16]}"
    try:
        _write(options, [name], options.output / f"{stem}.spv", options.output / f"{stem}.json")
    except Error as error:
        return str(error)
    return ""


def _write_each(options: argparse.Namespace, names: list[str]) -> None:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from tqdm import tqdm

    failed = 0
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        outcomes = pool.map(partial(_write_one, options), names)
        for message in filter(None, tqdm(outcomes, total=len(names), unit="kernel", disable=None)):
            tqdm.write(f"error: {message}", sys.stderr)
            failed += 1
    if failed:
        raise Error(f"{failed} of {len(names)} kernels failed")
