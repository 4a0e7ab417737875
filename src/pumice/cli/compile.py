"""Compile kernels or a shader to SPIR-V.

If the output is a folder, each kernel gets its own NAME.spv and NAME.json there, and all cores are used.
"""

from __future__ import annotations

import argparse
import gc
import os
import sys
from functools import partial

from pumice.cli.common import (
    add_shift_options,
    add_source_options,
    reading_options,
    refuse_overwriting,
    register_shifts,
    sources,
    write_file,
)
from pumice.compiler import EachKernel, compile_entries, target_for
from pumice.errors import Error
from pumice.frontends import open_library
from pumice.frontends.library import Library
from pumice.passes.pipeline import without_collection
from pumice.promises import PROMISES, with_promises

_MANY = 8  # with this many kernels, it pays to start other processes


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    add_shift_options(parser)
    parser.add_argument("-o", dest="output", required=True, help="the SPIR-V file, a folder, or - for standard output")
    parser.add_argument("-e", "--entry", action="append", help="a kernel, or a pattern such as '*softmax*'; repeatable")
    parser.add_argument("--subgroup-size", type=int, default=32, metavar="N", help="of the device (default: 32)")
    parser.add_argument(
        "--promise", action="append", default=[], choices=PROMISES, help="what the device is known to have; repeatable"
    )
    parser.add_argument("--target-env", default="vulkan1.3", metavar="ENV", help="for shaders, vulkan1.0 to 1.4")
    parser.add_argument("-g", dest="debug", action="store_true", help="keep the source and its lines")
    parser.add_argument("--reflection", metavar="FILE", help="write how to bind and launch it, as JSON")


def execute(options: argparse.Namespace) -> None:
    version = target_for(options.target_env).version
    reading = reading_options(options)._replace(spirv_version=version, register_shifts=register_shifts(options))
    library = open_library(sources(options), reading)
    refuse_overwriting([options.output, options.reflection], [*sources(options), *library.includes])
    names = list(dict.fromkeys(name for pattern in options.entry or [None] for name in library.matching(pattern)))
    for message in library.warnings:
        print(f"warning: {message}", file=sys.stderr)
    if not os.path.isdir(options.output) or not names:
        with without_collection():
            write(options, library, names, options.output, options.reflection)
            gc.freeze()  # the process is about to end
    elif options.reflection:
        raise Error("with a folder as the output, each kernel's reflection goes beside it: drop --reflection")
    else:
        from pumice.cli.sweep import write_each

        write_each(partial(write, options, library), options.output, names)


def write(options: argparse.Namespace, library: Library, names: list[str], output: str, reflection: str | None) -> None:
    target = target_for(options.target_env, options.subgroup_size, options.shared_bytes, options.exact, options.debug)
    target = with_promises(target, options.promise)
    each: EachKernel = map
    if len(names) >= _MANY:
        from pumice.cli.cores import map_to_programs

        each = partial(map_to_programs, files=library.files)
    shader = compile_entries(library, names, target, dict(options.constants), options.block, each=each)
    write_file(output, shader.spirv)
    if reflection:
        import json

        write_file(reflection, json.dumps(shader.reflection, indent=2).encode() + b"\n")
