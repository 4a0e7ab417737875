"""Compiles every kernel of a Metal library, or a seeded sample, to SPIR-V, and has spirv-val judge each.

Usage: scripts/with-tools python scripts/sweep_metal.py LIBRARY [--sample N] [--seed S] [--subgroup-size N]
"""

import argparse
import random
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import pumice
from pumice.compiler import compile_entries, target_for
from pumice.frontends import Options, open_library
from pumice.frontends.library import Library


@cache
def library(path: str) -> Library:
    return open_library(path, Options())


def fault(path: str, subgroup_size: int, name: str) -> str:
    """Returns what is wrong with a kernel, or "" if its SPIR-V is valid."""
    try:
        spirv = compile_entries(library(path), [name], target_for("vulkan1.3", subgroup_size)).spirv
    except pumice.Error as error:
        return str(error).replace(name, "KERNEL")
    command = ["spirv-val", "--target-env", "vulkan1.3", "-"]
    return subprocess.run(command, input=spirv, capture_output=True, check=False).stderr.decode()


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("library")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--subgroup-size", type=int, default=32)
    options = parser.parse_args()
    names = library(options.library).kernels
    names = random.Random(options.seed).sample(names, options.sample or len(names))
    faults = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        messages = pool.map(partial(fault, options.library, options.subgroup_size), names)
        for name, message in zip(names, messages, strict=True):
            faults[message].append(name)
    valid = faults.pop("", [])
    for message, kernels in faults.items():
        print(f"{len(kernels)} like {kernels[0]}: {message}")
    print(f"{len(valid)} of {len(names)} kernels give valid SPIR-V")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
