"""The allocator that both devices cut their memory with."""

import random
import sys
from itertools import pairwise

import numpy as np
import pytest

import pumice
from pumice.runtime.allocator import ALIGNMENT, Allocator


def test_allocations_never_overlap_and_holes_merge_again():
    allocator, choices, size = Allocator(), random.Random(0), 1 << 20
    allocator.add_range(ALIGNMENT, size)
    for _ in range(3000):
        if allocator.sizes and choices.random() < 0.45:
            allocator.free(choices.choice(list(allocator.sizes)))
        else:
            allocator.allocate(choices.randrange(1, 20_000))
        pieces = [(0, ALIGNMENT), *sorted(allocator.sizes.items()), (ALIGNMENT + size, 0)]
        assert all(start + length <= following for (start, length), (following, _) in pairwise(pieces))
    for address in list(allocator.sizes):
        allocator.free(address)
    assert allocator.allocate(size) == ALIGNMENT


def lines_run_by(function):
    lines = []

    def trace(frame, event, argument):
        lines.append(event)
        return trace

    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(None)
    return len(lines)


@pytest.mark.parametrize("name", ["cpu", "vulkan"])
def test_the_work_does_not_grow_with_the_holes(name):
    device = pumice.Device(name)
    addresses = [device.backend.allocate(10, False) for _ in range(4000)]
    for address in addresses[::2]:
        device.backend.free(address)
    device.backend.free(device.backend.allocate(1000, False))
    assert lines_run_by(lambda: device.backend.allocate(1000, False)) < 500


def test_vulkan_s_chunks_come_and_go():
    device = pumice.Device("vulkan")
    arrays = [device.array(np.full(5 << 20, number, np.int32)) for number in range(4)]
    assert len(device.backend.heap.chunks) == 4
    del arrays[1:3]
    assert [array.numpy()[-1] for array in arrays] == [0, 3]
    assert len(device.backend.heap.chunks) == 2
