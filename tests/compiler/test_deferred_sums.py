"""A core may keep its atomic additions to itself only where no thread can tell."""

import numpy as np
import pytest
from helpers import cuda_kernel
from numpy.testing import assert_array_equal

HISTOGRAM = """__global__ void k({type}* counts, const int* keys, int n) {{
    for (int i = blockIdx.x * 64 + threadIdx.x; i < n; i += gridDim.x * 64) atomicAdd(counts + keys[i], {step}); }}"""

# Each thread adds to a counter of its own, and reads that again through the other pointer.
READ_BACK = """__global__ void k(int* counts, int* same, int* out, int first, int shift) {
    for (int trip = 0; trip < 3 + (shift == 999); trip++) {
        atomicAdd(counts + first + (int)threadIdx.x, 1);
        out[threadIdx.x] += same[shift + (int)threadIdx.x];
    } }"""


@pytest.mark.parametrize("bins", [7, 20_000])
@pytest.mark.parametrize(("type", "dtype", "step"), [("int", np.int32, -3), ("unsigned long long", np.uint64, 3 << 31)])
def test_a_histogram_in_a_loop(cpu, type, dtype, step, bins):
    kernel = cuda_kernel(cpu, HISTOGRAM.format(type=type, step=step))
    keys = np.random.default_rng(0).integers(bins, size=100_000, dtype=np.int32)
    on_device = cpu.array(keys)
    counts = cpu.array(np.ones(bins, dtype))
    kernel(8, 64, (counts, on_device, len(keys)))
    assert kernel.variant_for((8, 1, 1), (64, 1, 1), 0).plan.deferred_sum_bytes == counts.dtype.itemsize
    assert_array_equal(counts.numpy(), 1 + np.bincount(keys, minlength=bins).astype(dtype) * dtype(step))


def test_an_index_that_is_cut_to_32_bits_is_no_pointer(cpu):
    text = """__global__ void k(int* counts, int* keys, long long n) {
        for (int i = threadIdx.x; i < n; i += 32) atomicAdd(counts + keys[i], keys[(int)n - 1]); }"""
    kernel = cuda_kernel(cpu, text)
    counts = np.zeros(4, np.int32)
    kernel(1, 32, (counts, np.arange(100, dtype=np.int32) % 4, 100))
    assert kernel.variant_for((1, 1, 1), (32, 1, 1), 0).plan.deferred_sum_bytes
    assert_array_equal(counts, 75)


@pytest.mark.parametrize(("first", "shift"), [(0, 0), (0, 1), (0, -128), (-128, 0), (-5, -9)])
def test_a_thread_sees_its_own_additions_through_another_pointer(cpu, first, shift):
    kernel = cuda_kernel(cpu, READ_BACK)
    counts, following, out = (cpu.zeros(128, np.int32) for _ in range(3))
    pointers = counts.address - 4 * first, counts.address - 4 * shift
    kernel(1, 128, (*pointers, out, first, shift))
    assert_array_equal(counts.numpy(), 3)
    assert_array_equal(out.numpy(), 1 + 2 + 3)
    assert not following.numpy().any()
