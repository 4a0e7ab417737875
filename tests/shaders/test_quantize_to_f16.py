"""SPIR-V's OpQuantizeToF16, which GLSL has no word for."""

import struct

import numpy as np
from numpy.testing import assert_array_equal

import pumice
from pumice.ir.grammar import Opcode

NEGATING = """#version 450
layout(local_size_x = 6) in;
layout(binding = 0) buffer Numbers { float x[]; };
void main() { x[gl_LocalInvocationIndex] = -x[gl_LocalInvocationIndex]; }"""


def test_what_is_too_small_for_a_normal_half_becomes_zero(device, tmp_path):
    negate, quantize = (struct.pack("<HH", opcode, 4) for opcode in (Opcode.FNegate, Opcode.QuantizeToF16))
    spirv = pumice.compile(NEGATING, language="glsl", stage="compute").spirv
    assert spirv.count(negate) == 1
    path = tmp_path / "quantize.spv"
    path.write_bytes(spirv.replace(negate, quantize))
    x = np.float32([2.0**-15, -(2.0**-20), 2.0**-14, 1 + 2.0**-12, 1e6, -3.5])
    device.load(path).kernel("main")(1, None, (x,))
    assert_array_equal(x, [0, 0, 2.0**-14, 1, np.inf, -3.5])
