"""Compiles every kernel of some Metal libraries or sources, or a seeded sample, and has spirv-val judge each.

Usage: scripts/with-tools python scripts/sweep_metal.py FILE... [-D NAME=VALUE] [-I FOLDER] [--sample N] [--seed S]
"""

import argparse
import random
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import pumice
from pumice.compiler import compile_entries, target_for
from pumice.frontends import Options, open_library
from pumice.frontends.library import Library

_libraries: dict[str, Library] = {}


class Kernel(NamedTuple):
    path: str
    name: str


def library(path: str, options: Options) -> Library:
    if path not in _libraries:
        _libraries[path] = open_library(path, options)
    return _libraries[path]


def fault(options: Options, subgroup_size: int, kernel: Kernel) -> str:
    """Returns what is wrong with a kernel, or "" if its SPIR-V is valid."""
    try:
        target = target_for("vulkan1.3", subgroup_size)
        spirv = compile_entries(library(kernel.path, options), [kernel.name], target).spirv
    except pumice.Error as error:
        return str(error).replace(kernel.name, "KERNEL")
    command = ["spirv-val", "--target-env", "vulkan1.3", "-"]
    return subprocess.run(command, input=spirv, capture_output=True, check=False).stderr.decode()


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="+")
    parser.add_argument("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("-I", dest="folders", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--subgroup-size", type=int, default=32)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    options = Options(
        defines=dict(define.split("=", 1) for define in arguments.defines), include_dirs=arguments.folders
    )
    kernels = [Kernel(path, name) for path in arguments.files for name in library(path, options).kernels]
    sample = random.Random(arguments.seed).sample(kernels, arguments.sample or len(kernels))
    faults = defaultdict(list)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        messages = pool.map(partial(fault, options, arguments.subgroup_size), sample)
        for kernel, message in zip(sample, messages, strict=True):
            faults[message].append(kernel.name)
    valid = faults.pop("", [])
    for message, names in faults.items():
        print(f"{len(names)} like {names[0]}: {message}")
    print(f"{len(valid)} of {len(sample)} kernels give valid SPIR-V; the files have {len(kernels)}")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
