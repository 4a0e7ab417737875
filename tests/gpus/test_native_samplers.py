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
layout(binding = 0) uniform TYPE pictures[2];
layout(binding = 1) buffer Points { vec4 points[]; };
#define picture pictures[nonuniformEXT(gl_GlobalInvocationID.x % 2)]
#define p points[gl_GlobalInvocationID.x]
"""
PLAIN = ("sampler2D", "texture(picture, p.xy)")
OFFSET = ("sampler2D", "textureLodOffset(picture, p.xy, 0, ivec2(3, -2))")
IN_TEXELS = ("sampler2D", "texture(picture, p.xy * vec2(64, 8))")
LEVEL = ("sampler2D", "textureLod(picture, p.xy, p.z)")
GRADIENTS = ("sampler2D", "textureGrad(picture, p.xy, vec2(p.z / 20, 0), vec2(0, p.w / 20))")
ROW = ("sampler1D", "texture(picture, p.x)")
LAYER = ("sampler2DArray", "texture(picture, p.xyz)")
VOLUME = ("sampler3D", "texture(picture, p.xyz)")
CUBE = ("samplerCube", "texture(picture, p.xyz - 0.5)")
LINEAR = {"filter": "linear"}
FRACTIONS = {"filter": "linear", "as_float": True}
MIPMAPS = [(16, 128), (8, 64), (4, 31)]  # lavapipe would pad the rows of the last


def texels(dtype, shape, seed):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return random.random(shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def sampled(device, lookup, textures):
    type, call = lookup
    points = np.random.default_rng(2).uniform(-1.5, 2.5, (256, 4)).astype(np.float32)
    glsl_kernel(device, f"p = {call};", HEAD.replace("TYPE", type))(4, None, (textures, points))
    return points


@pytest.mark.parametrize(
    ("lookup", "dtype", "shapes", "options", "is_native"),
    [
        (PLAIN, np.float32, [(8, 64)], {**LINEAR, "addressing": ("wrap", "mirror")}, True),
        (PLAIN, np.float16, [(16, 64, 2)], {**LINEAR, "channels": 2, "addressing": ("mirror", "clamp")}, True),
        (PLAIN, np.uint8, [(8, 64, 4)], {**FRACTIONS, "channels": 4, "srgb": True}, True),
        (PLAIN, np.int16, [(8, 64)], {**FRACTIONS, "addressing": "border"}, True),
        (PLAIN, np.float32, [(8, 64)], {**LINEAR, "addressing": "border", "border": (1, 2, 3, 4)}, False),
        (PLAIN, np.float32, [(8, 63)], LINEAR, False),
        (PLAIN, np.float32, [(8, 64)], {"addressing": "wrap"}, None),
        (OFFSET, np.uint8, [(8, 64, 4)], {**FRACTIONS, "channels": 4, "addressing": "wrap"}, None),
        (OFFSET, np.float32, [(8, 64)], {"addressing": ("border", "mirror")}, None),
        (IN_TEXELS, np.float32, [(8, 64)], {**LINEAR, "addressing": "wrap", "normalized_coordinates": False}, None),
        (LEVEL, np.float32, MIPMAPS, {**LINEAR, "mipmap_filter": "linear", "addressing": "wrap"}, True),
        (GRADIENTS, np.float32, MIPMAPS, {**LINEAR, "anisotropy": 4, "addressing": "mirror"}, True),
        (ROW, np.float32, [(50,)], {**LINEAR, "addressing": "border"}, True),
        (LAYER, np.float32, [(3, 8, 64)], LINEAR, True),
        (VOLUME, np.float32, [(5, 8, 64)], {**LINEAR, "addressing": "mirror"}, True),
        (VOLUME, np.float32, [(5, 8, 64)], {**LINEAR, "addressing": "border"}, False),
        (CUBE, np.float32, [(6, 16, 16)], LINEAR, True),
    ],
)
def test_lookups_agree_with_the_software_sampler(cpu, lookup, dtype, shapes, options, is_native):
    """Lavapipe does not round its weights to eight bits as the software does, which shows which of them filtered.

    That cannot show where there are no weights, or where the lookup itself rounds them.
    """
    results = []
    for device in (cpu, posing_as("nvidia")):
        images = [[device.array(texels(dtype, shape, seed)) for shape in shapes] for seed in range(2)]
        results.append(sampled(device, lookup, [pumice.Texture(levels, **options) for levels in images]))
    np.testing.assert_allclose(*results, atol=2**-6)
    assert is_native in (None, not np.allclose(*results, atol=2**-14))


def test_the_device_s_sampler_reads_the_array_in_place_and_gives_its_slots_back(cpu):
    device = posing_as("nvidia")
    gc.collect()
    device.synchronize()
    images = device.backend.device.images.images
    array = device.zeros((3, 8, 64))
    texture = pumice.Texture(array, **LINEAR)
    data = texels(np.float32, array.shape, 0)
    array.copy_from(data)
    software = sampled(cpu, LAYER, [pumice.Texture(cpu.array(data), **LINEAR)] * 2)
    assert 2**-12 < abs(sampled(device, LAYER, [texture] * 2) - software).max() < 2**-7
    assert len(images) == 3
    del texture
    gc.collect()
    device.synchronize()
    assert not images
