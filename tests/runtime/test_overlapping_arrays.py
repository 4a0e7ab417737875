"""NumPy arguments that overlap act as one memory, or the launch is refused. No write is lost."""

import numpy as np
import pytest
from helpers import cuda_kernel, glsl_kernel
from numpy.lib.stride_tricks import as_strided

import pumice

FILL = """__global__ void k(int* a, int* b, int stride, int first, int second) {
    a[stride * threadIdx.x] = first; __syncthreads(); b[stride * threadIdx.x] = second; }"""
RELAY = """__global__ void k(int* written, const int* read, int* seen) {
    written[threadIdx.x] = 7; __syncthreads(); seen[threadIdx.x] = read[threadIdx.x]; }"""


def test_shifted_views_keep_each_other_s_writes(device):
    data = np.zeros(8, np.int32)
    cuda_kernel(device, FILL)(1, 4, (data, data[1:], 2, 1, 2))
    assert data.tolist() == [1, 2] * 4


def test_the_last_write_wins_even_if_it_restores_the_old_value(device):
    data = np.zeros(6, np.int32)
    cuda_kernel(device, FILL)(1, 4, (data[:4], data[2:], 1, 5, 0))
    assert data.tolist() == [5, 5, 0, 0, 0, 0]


def test_interleaved_views_are_independent(device):
    data = np.zeros(8, np.int32)
    cuda_kernel(device, FILL)(1, 4, (data[::2], data[1::2], 1, 1, 2))
    assert data.tolist() == [1, 2] * 4


@pytest.mark.parametrize(
    "views",
    [
        lambda data: (data.reshape(2, 4), data[:4]),
        lambda data: (data[::2], data[::2]),
        lambda data: (data[1:5], data.view(np.uint8)[4:]),
        lambda data: (data[:4], np.broadcast_to(data, 8)),
    ],
)
def test_a_write_shows_through_another_view(device, views):
    seen = np.zeros(4, np.int32)
    cuda_kernel(device, RELAY)(1, 4, (*views(np.zeros(8, np.int32)), seen))
    assert seen.tolist() == [7] * 4


@pytest.mark.parametrize(
    "views",
    [
        lambda data: (data, data[::2]),
        lambda data: (data, data[::-1]),
        lambda data: (data, np.broadcast_to(data[0:1], 4)),
        lambda data: (data, data.view(">i4")),
        lambda data: (as_strided(data, (4,), (0,)), data.copy()),
        lambda data: (as_strided(data, (2, 2), (4, 4)), data.copy()),
    ],
)
def test_what_cannot_be_one_memory_is_refused(cpu, views):
    data = np.zeros(8, np.int32)
    with pytest.raises(pumice.LaunchError, match=r"argument \d.* overlap"):
        cuda_kernel(cpu, RELAY)(1, 4, (*views(data), np.zeros(4, np.int32)))
    assert not data.any()


def test_inputs_may_overlap_in_any_way(cpu):
    data, sums = np.arange(6, dtype=np.int32), np.zeros(6, np.int32)
    text = "__global__ void k(int* a, int* b, int* c) { c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }"
    woven = as_strided(np.zeros(8, np.int32), (3, 2), (8, 12))
    for output in (sums, woven):
        cuda_kernel(cpu, text)(1, 6, (data, data[::-1], output))
        assert output.ravel().tolist() == [5] * 6


@pytest.mark.parametrize("view", [np.asarray, np.from_dlpack])
def test_views_of_device_memory_overlap_their_array(cpu, view):
    array = cpu.zeros(8, np.int32)
    cuda_kernel(cpu, FILL)(1, 4, (array, view(array)[1:], 2, 1, 2))
    assert array.numpy().tolist() == [1, 2] * 4
    with pytest.raises(pumice.LaunchError, match="overlaps"):
        cuda_kernel(cpu, FILL)(1, 4, (array, view(array)[::2], 1, 1, 2))


def test_a_shader_s_buffers_overlap_too(device):
    head = "layout(binding = 0) buffer A { int a[]; }; layout(binding = 1) buffer B { int b[]; };"
    data = np.zeros(3, np.int32)
    glsl_kernel(device, "a[0] = 1; a[2] = 3; b[0] = 2;", head)(1, None, (data, data[1:]))
    assert data.tolist() == [1, 2, 3]


def test_views_that_are_only_read_keep_their_distance(device):
    text = "__global__ void k(const int* a, const int* b, long long* out) { *out = b - a + *a + *b; }"
    data = np.zeros(8, np.int32)
    out = np.zeros(1, np.int64)
    cuda_kernel(device, text)(1, 1, (data[1:], data[4:], out))
    assert out[0] == 3
