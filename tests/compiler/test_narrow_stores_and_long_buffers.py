"""Sizes at the two ends: stores of less than a word, and buffers of more than 4 GB."""

import numpy as np
import pytest

import pumice

# The slots come from memory, so the compiler cannot see that the threads collide.
ELECTION = """__global__ void elect(const int *slots, int *out) {
    __shared__ ITEM cells[4];
    if (threadIdx.x < 4) cells[threadIdx.x] = 100;
    __syncthreads();
    cells[slots[threadIdx.x]] = 1 << threadIdx.x % 4;
    __syncthreads();
    if (threadIdx.x < 4) out[threadIdx.x] = cells[threadIdx.x];
}"""

LAST_ELEMENT = """#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer Items { ITEM items[]; };
    layout(binding = 1) buffer Out { int count; };
    void main() { count = items.length(); if (count > 0) items[count - 1] = ITEM(7); }"""


@pytest.mark.parametrize("type", ["unsigned char", "unsigned short"])
def test_one_of_several_narrow_stores_to_a_shared_cell_wins(device, type):
    kernel = device.load(ELECTION, language="cuda", defines={"ITEM": type}).kernel("elect")
    slots = np.repeat(np.int32([0, 1, 0, 3]), 16)
    out = np.zeros(4, np.int32)
    kernel(1, 64, (slots, out))
    assert set(out[[0, 1, 3]]) <= {1, 2, 4, 8}
    assert out[2] == 100


def test_the_length_of_a_buffer_over_4_gb_reaches_its_last_element(cpu):
    kernel = cpu.load(LAST_ELEMENT, language="glsl", defines={"ITEM": "ivec4"}).kernel("main")
    length = (1 << 28) + 5
    # Pages that are never touched take no memory.
    items = cpu.empty((length, 4), np.int32)
    count = np.zeros(1, np.int32)
    kernel(1, None, (items, count))
    assert count[0] == length
    assert np.asarray(items)[-1].tolist() == [7] * 4


def test_a_length_that_does_not_fit_an_int_fails_the_launch(cpu):
    kernel = cpu.load(LAST_ELEMENT, language="glsl", defines={"ITEM": "uint8_t"}).kernel("main")
    count = np.zeros(1, np.int32)
    kernel(1, None, (cpu.empty((1 << 31) - 1, np.uint8), count))
    assert count[0] == (1 << 31) - 1
    with pytest.raises(pumice.LaunchError, match="length of a buffer's array"):
        kernel(1, None, (cpu.empty(1 << 31, np.uint8), count))
