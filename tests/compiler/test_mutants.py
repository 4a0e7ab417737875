"""Removes one barrier, fence or test of bounds from a correct kernel, and expects the checker to notice.

The seed picks the mutants, and the order of their blocks and warps. PUMICE_TEST_MUTANTS=all runs every one.
"""

import os
import random
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pumice

LINES = (Path(__file__).parent / "mutated_kernels.cu").read_text().splitlines()
SEED = int(os.environ.get("PUMICE_TEST_MUTANTS_SEED", "1"))
SAMPLE = 22


class Mutant(NamedTuple):
    kernel: str
    line: int
    is_faulty: bool


def all_mutants():
    kernel = None
    for number, line in enumerate(LINES):
        if start := re.match(r"KERNEL\((\w+)\)", line):
            kernel = start[1]
        if mark := re.search(r"  // (needed|spare)(?: in (\w+))?$", line):
            yield Mutant(mark[2] or kernel, number, mark[1] == "needed")


def is_reported(device, name, removed=None):
    text = "\n".join("" if number == removed else line for number, line in enumerate(LINES))
    arrays = [np.arange(1, 251, dtype=np.int32), np.zeros(250, np.int32), np.zeros(1024, np.int32)]
    try:
        device.load(text, language="cuda").kernel(name)(4, 64, (*map(device.array, arrays), 250))
    except pumice.LaunchError as error:
        return bool(error.findings)
    return False


def test_the_checker_finds_the_faulty_mutants_and_no_others():
    device = pumice.Device("cpu", check=True, seed=SEED)
    mutants = list(all_mutants())
    assert [name for name in {mutant.kernel for mutant in mutants} if is_reported(device, name)] == []
    if os.environ.get("PUMICE_TEST_MUTANTS") != "all":
        mutants = random.Random(SEED).sample(mutants, SAMPLE)
    reported = [mutant for mutant in mutants if is_reported(device, mutant.kernel, mutant.line)]
    assert all(mutant.is_faulty for mutant in reported)
    faulty = [mutant for mutant in mutants if mutant.is_faulty]
    missed = [mutant for mutant in faulty if mutant not in reported]
    print(f"{len(reported)} of {len(faulty)} found; missed {missed}")
    assert len(reported) >= 0.95 * len(faulty), missed
