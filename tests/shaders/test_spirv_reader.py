"""SPIR-V that is already in SSA form, as optimisers write it."""

import numpy as np

import pumice

COUNTING = """#version 450
layout(binding = 0) buffer B { int x[]; };
void main() { int sum = x[1]; for (int i = x[0] + 1; i < 9; i++) sum += i * i; x[1] = sum; }"""


def test_a_value_that_only_a_phi_uses_reaches_it(device, tmp_path):
    (tmp_path / "counting.spv").write_bytes(pumice.compile(COUNTING, language="glsl", stage="comp").spirv)
    x = np.int32([5, 1000])
    device.load(tmp_path / "counting.spv").kernel("main")(1, None, (x,))
    assert x[1] == 1000 + 36 + 49 + 64
