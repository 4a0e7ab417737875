"""Compile kernels to SPIR-V for Vulkan 1.3."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import pumice
from pumice.cli.common import add_source_options, preprocessing, sources, write_file


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("-o", dest="output", type=Path, required=True, help="the SPIR-V file, or - for standard output")
    parser.add_argument("-e", "--entry", help="one kernel, instead of all")
    parser.add_argument("--subgroup-size", type=int, default=32, metavar="N", help="of the device (default: 32)")
    parser.add_argument("--reflection", type=Path, metavar="FILE", help="write how to launch the kernels, as JSON")


def execute(options: argparse.Namespace) -> None:
    for output in (options.output, options.reflection):
        if output and output.resolve() in map(Path.resolve, sources(options)):
            raise pumice.Error(f"the output {output} is also an input")
    shader = pumice.compile(
        sources(options),
        options.entry,
        subgroup_size=options.subgroup_size,
        block=options.block,
        shared_bytes=options.shared_bytes,
        exact=options.exact,
        **preprocessing(options),
    )
    write_file(options.output, shader.spirv)
    if options.reflection:
        write_file(options.reflection, json.dumps(shader.reflection, indent=2).encode() + b"\n")
