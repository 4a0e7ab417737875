"""A GPU's own samplers, on lavapipe posing as one, against the software sampler of the CPU device."""

import gc

import numpy as np
import pytest
from helpers import glsl_kernel
from test_gpu_profiles import posing_as

import pumice

HEAD = """
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) uniform sampler2D pictures[2];
layout(binding = 1) buffer Points { vec4 points[]; };
"""
BODY = """
uint i = gl_GlobalInvocationID.x;
points[i] = textureLod(pictures[nonuniformEXT(i % 2)], points[i].xy, 0);
"""


def texels(dtype, shape):
    fractions = np.random.default_rng(1).random(shape)
    return (fractions if np.dtype(dtype).kind == "f" else fractions * np.iinfo(dtype).max).astype(dtype)


def sampled(device, textures):
    points = np.random.default_rng(2).uniform(-1.5, 2.5, (256, 4)).astype(np.float32)
    glsl_kernel(device, BODY, HEAD)(4, None, (textures, points))
    return points


@pytest.mark.parametrize(
    ("dtype", "shape", "options", "is_native"),
    [
        (np.float32, (8, 64), {"filter": "linear", "addressing": ("wrap", "mirror")}, True),
        (np.float16, (16, 64, 2), {"channels": 2, "addressing": ("mirror", "clamp")}, True),
        (np.uint8, (8, 64, 4), {"channels": 4, "as_float": True, "filter": "linear", "addressing": "clamp"}, True),
        (np.float32, (8, 64), {"filter": "linear", "addressing": "border", "border": (1, 2, 3, 4)}, True),
        (np.float32, (8, 63), {"filter": "linear"}, False),
        (np.int8, (8, 64), {"as_float": True}, False),
    ],
)
def test_lookups_agree_with_the_software_sampler(cpu, dtype, shape, options, is_native):
    results = []
    for device in (cpu, posing_as("nvidia")):
        textures = [pumice.Texture(device.array(data), **options) for data in texels(dtype, (2, *shape))]
        results.append(sampled(device, textures))
    assert bool(textures[0].header.slot) == is_native
    np.testing.assert_allclose(*results, atol=2**-6)


def test_the_device_s_sampler_reads_the_array_in_place_and_gives_its_slot_back(cpu):
    device = posing_as("nvidia")
    array = device.zeros((8, 64))
    texture = pumice.Texture(array, filter="linear")
    data = texels(np.float32, (8, 64))
    array.copy_from(data)
    software = sampled(cpu, [pumice.Texture(cpu.array(data), filter="linear")] * 2)
    # Lavapipe does not round its weights to eight bits, as the software sampler does.
    assert 2**-12 < abs(sampled(device, [texture] * 2) - software).max() < 2**-7
    slot = texture.header.slot
    del texture
    gc.collect()
    device.synchronize()
    assert slot not in device.backend.device.images.images
