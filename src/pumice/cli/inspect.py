"""List a file's kernels and their parameters, or print a kernel's IR after a pass."""

from __future__ import annotations

import argparse
from itertools import chain

from pumice.cli.common import add_source_options, open_sources
from pumice.errors import Error
from pumice.frontends.library import Library, plain_names
from pumice.ir.printer import print_program
from pumice.ir.program import ELEMENT_NAMES, as_size
from pumice.ir.target import CPU, Target
from pumice.passes import pipeline
from pumice.passes.optimize.function_constants import encode_constants, open_constants
from pumice.passes.pipeline import kernels, shaders
from pumice.reflection import declarations

_CPU_BLOCK = 256


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("-k", "--kernel", help="one kernel, or those that fit a pattern such as '*softmax*'")
    parser.add_argument("--after", metavar="PASS", help="print the IR after this pass; `final` is the last")
    parser.add_argument("--target", choices=["cpu", "vulkan"], default="cpu", help="whose passes to run (default: cpu)")
    parser.add_argument("--subgroup-size", type=int, choices=[4, 8, 16, 32, 64, 128], default=32, help="for vulkan")


def execute(options: argparse.Namespace) -> None:
    library = open_sources(options)
    for name in library.matching(options.kernel):
        print(_ir(library, name, options) if options.after else _signature(library, name))


def _signature(library: Library, name: str) -> str:
    interface = library.interface(name)
    lines = [f"{plain_names(name)[0]} ({name})" if plain_names(name) else name]
    lines += [f"  {p.number(index)}: {p.name}: {p.description}" for index, p in enumerate(interface.parameters)]
    lines += [f"  constant {c.number}: {c.name}: {ELEMENT_NAMES.get(c.element, 'vector')}" for c in interface.constants]
    if interface.stage != "compute" or not interface.parameters:
        for group, entries in declarations(library.program(name)).items():
            for entry in entries:
                place = next(entry[key] for key in ("binding", "location", "builtin", "type") if key in entry)
                lines.append(
                    f"  {entry.get('kind', group[:-1])} {place}: {entry['name'] or entry.get('type_name', '')}"
                )
    if interface.required_block:
        lines.append(f"  requires a block of {interface.required_block}")
    return "\n".join(lines)


def _ir(library: Library, name: str, options: argparse.Namespace) -> str:
    program, on_cpu = library.program(name), options.target == "cpu"

    def for_device() -> pipeline.Stages:
        if on_cpu and open_constants(program):
            raise Error(f"the CPU needs values for the constants {', '.join(open_constants(program))}")
        block = options.block or program.interface.required_block or (_CPU_BLOCK if on_cpu else None)
        target = CPU if on_cpu else Target(subgroup_size=options.subgroup_size)
        settings = {
            "block": block and as_size(block, "block"),
            "dynamic_shared": options.shared_bytes,
            "exact": options.exact,
        }
        yield from kernels.for_target(program, target._replace(**settings))

    bits = encode_constants(name, program.interface, dict(options.constants))
    is_drawn = program.is_shader and program.interface.stage != "compute"
    stages = shaders.optimize(program) if is_drawn else chain(kernels.common(program, bits), for_device())
    done = pipeline.run(stages, program, options.after)
    if done[-1] != options.after:
        raise Error(f"there is no pass {options.after!r} for {name} on {options.target}; it has {', '.join(done)}")
    return print_program(program)
