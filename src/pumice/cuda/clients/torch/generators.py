"""Draws random numbers from CUDA's generators, and leaves the CPU's alone.

A CUDA generator is a seed and an offset. Each random operator advances the offset, and runs its CPU kernel with a
fresh CPU generator whose seed depends on both. So seeding, saving and restoring work as on a GPU, with other numbers.
"""

from __future__ import annotations

import threading
import zlib

from pumice.cuda.clients.torch.door import Generator, torch

_OFFSET_STEP = 4  # PyTorch requires offsets to be multiples of the four words that Philox makes at once
_SEEDS = 1 << 32  # the CPU's generator uses only this much of a seed
_DRAWING = threading.Lock()


def cuda_generator(given: Generator | None, ordinal: int) -> Generator:
    if given is None:
        return torch.cuda.default_generators[ordinal]
    if given.device.type != "cuda":
        raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{given.device.type}'")
    return given


def draw_seed(generator: Generator) -> int:
    """The draws that follow one seeding all get different seeds."""
    with _DRAWING:
        offset: int = generator.get_offset()
        generator.set_offset(offset + _OFFSET_STEP)
    start = zlib.crc32(generator.initial_seed().to_bytes(8, "little"))
    return (start + offset // _OFFSET_STEP) % _SEEDS


def cpu_generator(seed: int) -> Generator:
    return torch.Generator("cpu").manual_seed(seed)
