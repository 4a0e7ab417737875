"""List a file's kernels and their parameters, or print a kernel's IR after a pass.

pumice inspect saxpy.cu --after widen          the IR that this machine's CPU runs, after a pass
pumice inspect saxpy.cu --after simplify:3     after the third run of a pass
pumice inspect saxpy.cu --time                 each pass that runs, with its time
pumice inspect saxpy.ir --passes unroll        only these passes, on IR that is read from text
"""

from __future__ import annotations

import argparse
from collections import Counter

from pumice.cli.common import add_source_options, open_sources
from pumice.errors import Error
from pumice.frontends.library import Library, plain_names
from pumice.ir.printer import print_program
from pumice.ir.program import Program
from pumice.ir.signature import ELEMENT_NAMES, as_size
from pumice.ir.target import Target
from pumice.ir.verifier import InvalidIR
from pumice.passes import PassOrderError, pipeline
from pumice.passes.optimize.function_constants import encode_constants, open_constants, set_defaults
from pumice.passes.pipeline import Finished, Steps, common, shaders, targets
from pumice.reflection import declarations

# The CPU's code is made for one size of block. This one stands in if neither the kernel nor the user gives one.
_CPU_BLOCK = 256
_FIRST = "frontend"
_LAST = "final"


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("-k", "--kernel", help="one kernel, or those that fit a pattern such as '*softmax*'")
    parser.add_argument("--after", metavar="PASS[:N]", help=f"print the IR after a pass, or `{_FIRST}` or `{_LAST}`")
    parser.add_argument("--passes", metavar="PASS,...", help="run only these, for the target that the IR names")
    parser.add_argument("--time", action="store_true", help="list the passes that run, with their times")
    parser.add_argument("--verify", action="store_true", help="run the verifier after each pass")
    parser.add_argument("--check", action="store_true", help="include the checker's code")
    parser.add_argument("-g", dest="locations", action="store_true", help="give each instruction's place in the source")
    parser.add_argument(
        "--target", default="cpu", help="this machine's cpu (the default) or vulkan:N, or vulkan for `compile`'s output"
    )
    parser.add_argument("--subgroup-size", type=int, choices=[4, 8, 16, 32, 64, 128], help="for vulkan (default: 32)")


def execute(options: argparse.Namespace) -> None:
    library = open_sources(options)
    compiles = options.after or options.passes or options.time or options.verify
    for name in library.matching(options.kernel):
        print(_compile(library, name, options) if compiles else _describe(library, name))


def _describe(library: Library, name: str) -> str:
    signature = library.signature(name)
    lines = [f"{plain_names(name)[0]} ({name})" if plain_names(name) else name]
    for position, parameter in enumerate(signature.parameters):
        lines.append(f"  {parameter.number(position)}: {parameter.name}: {parameter.description}")
    for constant in signature.constants:
        lines.append(f"  constant {constant.number}: {constant.name}: {ELEMENT_NAMES.get(constant.element, 'vector')}")
    if signature.stage != "compute" or not signature.parameters:
        for group, entries in declarations(library.program(name)).items():
            for entry in entries:
                kind = entry.get("kind", group.removesuffix("s"))
                place = next(entry[key] for key in ("binding", "location", "builtin", "type") if key in entry)
                lines.append(f"  {kind} {place}: {entry['name'] or entry.get('type_name', '')}")
    if signature.required_block:
        lines.append(f"  requires a block of {signature.required_block}")
    return "\n".join(lines)


class _Reached(Exception):
    """This ends a pipeline at the pass that the user asked for."""


class _Watcher:
    """Notes each pass under a name such as `simplify:3`, and ends the pipeline at the wanted one."""

    def __init__(self, wanted: str | None) -> None:
        self.wanted = wanted
        self.runs = Counter[str]()
        self.table: list[str] = []

    def __call__(self, finished: Finished) -> None:
        name = finished.step.name
        self.runs[name] += 1
        numbered = f"{name}:{self.runs[name]}"
        size = len(finished.program.region.walk())
        self.table.append(
            f"{numbered:32}{1000 * finished.seconds:9.2f} ms{size:9,} instructions  {finished.program.form}"
        )
        if self.wanted in (name, numbered):
            raise _Reached


def _compile(library: Library, name: str, options: argparse.Namespace) -> str:
    program = library.program(name)
    bits = encode_constants(name, program.signature, dict(options.constants))
    program.constant_bits = {**program.constant_bits, **bits}
    watcher = _Watcher(options.after)
    observers: list[pipeline.Observer] = [watcher]
    if options.verify or options.passes:
        observers.insert(0, pipeline.verify_result)
    try:
        if options.passes:
            pipeline.run(_named_passes(options.passes), program, *observers, is_whole=False)
        elif options.after != _FIRST:
            _run_pipelines(program, options, observers)
        if options.after not in (None, _FIRST, _LAST):
            raise Error(f"no pass {options.after!r} runs for {name}; these do: {', '.join(watcher.runs)}")
    except _Reached:
        pass
    except (PassOrderError, InvalidIR) as error:
        raise Error(str(error)) from None
    sections = ["\n".join(watcher.table)] if options.time else []
    if options.after or options.passes:
        sections.append(print_program(program, options.locations))
    return "\n".join(sections) or f"{name}: valid after {len(watcher.table)} passes"


def _named_passes(names: str) -> Steps:
    known = targets.all_passes()
    for name in names.split(","):
        if name not in known:
            raise Error(f"there is no pass {name!r}; there are {', '.join(sorted(known))}")
    return [known[name] for name in names.split(",")]


def _run_pipelines(program: Program, options: argparse.Namespace, observers: list[pipeline.Observer]) -> None:
    if program.is_shader and (program.signature.stage != "compute" or options.target == "vulkan"):
        program.target = Target(exact=False)
        set_defaults(program)
        pipeline.run(shaders.FOR_FILE, program, *observers)
        return
    targets.require_portable(program)
    program.target = _device_target(options)
    pipeline.run(common.TO_KERNEL, program, *observers)
    block = options.block or program.signature.required_block
    if options.target != "vulkan":
        if program.signature.stage != "compute":
            raise Error(f"a {program.signature.stage} shader runs on no device: use --target vulkan")
        if missing := open_constants(program):
            raise Error(f"a device needs values for the constants {', '.join(missing)}")
        block = block or _CPU_BLOCK
    program.target = program.target._replace(
        block=block and as_size(block, "block"), dynamic_shared=options.shared_bytes
    )
    pipeline.run(targets.for_target(program), program, *observers)


def _device_target(options: argparse.Namespace) -> Target:
    if options.target == "vulkan" and not options.check:
        target = Target(exact=options.exact)
        return target._replace(subgroup_size=options.subgroup_size or target.subgroup_size)
    if options.subgroup_size:
        raise Error("a device has its own subgroup size, so --subgroup-size needs --target vulkan")
    from pumice.runtime.device import Device

    return Device(options.target, exact=options.exact, check=options.check).target
