"""List a file's kernels and their parameters, or print a kernel's IR after a pass."""

from __future__ import annotations

import argparse
from itertools import chain
from typing import TYPE_CHECKING

from pumice.cli.common import add_source_options, preprocessing, sources
from pumice.errors import Error

if TYPE_CHECKING:
    from pumice.frontends.library import Library

_CPU_BLOCK = 256


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("-k", "--kernel", help="one kernel, instead of all")
    parser.add_argument("--after", metavar="PASS", help="print the IR after this pass; `final` is the last")
    parser.add_argument("--target", choices=["cpu", "vulkan"], default="cpu", help="whose passes to run (default: cpu)")
    parser.add_argument("--subgroup-size", type=int, choices=[4, 8, 16, 32, 64, 128], default=32, help="for vulkan")


def execute(options: argparse.Namespace) -> None:
    from pumice.frontends import Options, open_library

    library = open_library(sources(options), Options(**preprocessing(options)))
    for name in [library.resolve(options.kernel)] if options.kernel else library.kernels:
        print(_ir(library, name, options) if options.after else _signature(library, name))


def _signature(library: Library, name: str) -> str:
    from pumice.frontends.library import plain_names

    interface = library.interface(name)
    lines = [f"{plain_names(name)[0]} ({name})" if plain_names(name) else name]
    lines += [f"  {index}: {p.name}: {p.description}" for index, p in enumerate(interface.parameters)]
    if interface.required_block:
        lines.append(f"  requires a block of {interface.required_block}")
    return "\n".join(lines)


def _ir(library: Library, name: str, options: argparse.Namespace) -> str:
    from dataclasses import replace

    from pumice.ir.printer import print_program
    from pumice.ir.program import as_size
    from pumice.ir.target import CPU, Target
    from pumice.passes import pipeline

    program, on_cpu = library.program(name), options.target == "cpu"
    block = options.block or program.interface.required_block or (_CPU_BLOCK if on_cpu else None)
    target = replace(
        CPU if on_cpu else Target(subgroup_size=options.subgroup_size),
        block=as_size(block, "block") if block else None,
        dynamic_shared=options.shared_bytes,
        exact=options.exact,
    )
    done = pipeline.run(chain(pipeline.common(program), pipeline.for_target(program, target)), program, options.after)
    if done[-1] != options.after:
        raise Error(f"there is no pass {options.after!r} for {name} on {options.target}; it has {', '.join(done)}")
    return print_program(program)
