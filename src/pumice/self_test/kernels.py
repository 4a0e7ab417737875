"""Checks memory, warps, barriers and launches, with the kernels of `kernels.ptx`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pumice.runtime.array import Array
from pumice.runtime.device import Device
from pumice.runtime.texture import Texture
from pumice.self_test import Check, Numbers

_SOURCE = Path(__file__).with_suffix(".ptx")
# A copy of this many words needs more than one trip through the staging buffer.
_MANY_WORDS = 5 << 20
_TEXTURE_SIDE = 64
_TEXTURE_DEPTH = 4
_SAMPLING = f"""#version 460
layout(local_size_x = {_TEXTURE_SIDE}) in;
layout(binding = 0) uniform sampler3D picture;
layout(binding = 1) buffer Colours {{ vec4 colours[]; }};
void main() {{
    vec2 point = vec2(gl_LocalInvocationID.x, gl_WorkGroupID.x) * 0.037 - 0.6;
    colours[gl_GlobalInvocationID.x] = textureLod(picture, vec3(point, point.x + point.y), 0);
}}
"""


class _Launch(NamedTuple):
    """Each kernel takes an array with a random word for each thread, and then an array of as many zeros."""

    kernel: str
    blocks: int
    threads: int
    shared_bytes: int = 0
    is_pinned: bool = False


_LAUNCHES = {
    "shuffles and votes": _Launch("warps", 64, 256),
    "warps in a partial block": _Launch("warps", 8, 96),
    "warps that diverge": _Launch("divergent_warps", 64, 256),
    "shared memory and barriers": _Launch("reverse", 64, 256, shared_bytes=1 << 10),
    "more shared memory than a GPU has": _Launch("reverse", 16, 256, shared_bytes=96 << 10),
    "pinned memory": _Launch("reverse", 4, 256, shared_bytes=1 << 10, is_pinned=True),
    "atomics": _Launch("atomics", 16, 128),
    "a matrix product": _Launch("matrix_product", 16, 64),
    "private arrays and bytes": _Launch("private_bytes", 64, 128),
    "blocks that wait for earlier ones": _Launch("chain", 200, 32),
    "a launch in several submissions": _Launch("iterate", 8192, 256),
    "a grid of over 65,535 blocks": _Launch("iterate", 100_000, 1),
}


def checks() -> Iterator[Check]:
    yield Check("copies and fills", _copy_and_fill)
    yield Check("a filtered texture", _sample, tolerance=2**-6, floats=np.float32)
    for name, launch in _LAUNCHES.items():
        yield Check(name, partial(_run, launch))


def _random_words(count: int) -> Numbers:
    return np.random.default_rng(0).integers(0, 1 << 32, count, np.uint32)


def _copy_and_fill(device: Device) -> Numbers:
    copied = device.array(_random_words(_MANY_WORDS)).numpy()
    filled = device.zeros(_MANY_WORDS, np.uint32).numpy()
    return np.concatenate([copied, filled])[:, None]


def _sample(device: Device) -> Numbers:
    """A GPU's own filter keeps only a few bits of each weight."""
    words = _random_words(_TEXTURE_DEPTH * _TEXTURE_SIDE**2)
    texels = words.view(np.uint8).reshape(_TEXTURE_DEPTH, _TEXTURE_SIDE, _TEXTURE_SIDE, 4)
    texture = Texture(device.array(texels), channels=4, as_float=True, filter="linear", addressing=("wrap", "mirror"))
    colours = device.zeros((_TEXTURE_SIDE**2, 4))
    device.load(_SAMPLING, language="glsl").kernel("main")(_TEXTURE_SIDE, None, (texture, colours))
    return colours.numpy().view(np.uint32).reshape(-1, 1)


def _run(launch: _Launch, device: Device) -> Numbers:
    words = _random_words(launch.blocks * launch.threads)
    inputs = Array(device, words.shape, words.dtype, host_visible=launch.is_pinned)
    inputs.copy_from(words)
    outputs = device.zeros(len(words), np.uint32)
    kernel = device.load(_SOURCE).kernel(launch.kernel)
    kernel(launch.blocks, launch.threads, (inputs, outputs), launch.shared_bytes)
    return outputs.numpy()[:, None]
