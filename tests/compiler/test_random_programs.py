"""Branches, irreducible loops, barriers, votes and pointer selects, against a plain evaluator."""

import numpy as np
import pytest
from helpers import HEADER, assert_valid_spirv, seeds
from random_programs import Generator

import pumice

SEEDS = seeds(80)


@pytest.mark.parametrize("seed", SEEDS)
def test_devices_agree_with_the_evaluator(device, seed):
    program = Generator(seed)
    for argument in np.random.default_rng(seed).integers(0, 1 << 32, 4).tolist():
        for result, expected in zip(program.launch(device, argument), program.evaluate(argument), strict=True):
            np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("subgroup_size", [4, 32, 64])
@pytest.mark.parametrize("seed", SEEDS[::4])
def test_spirv_is_valid_for_any_block_size(seed, subgroup_size):
    text = HEADER + Generator(seed).ptx()
    assert_valid_spirv(pumice.compile(text, language="ptx", subgroup_size=subgroup_size).spirv)
