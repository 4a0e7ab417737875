"""The results of the CPU's ways to run an access, from CUDA source and at the edges of each way.

That each plan is chosen at all is tested by the IR files in `tests/passes/cpu`.
"""

from functools import reduce
from itertools import pairwise

import numpy as np
import pytest
from helpers import cuda_kernel, seeds
from numpy.testing import assert_array_equal

import pumice

RANDOM = np.random.default_rng(3)


@pytest.mark.parametrize("seed", seeds(24))
def test_places_that_follow_from_the_thread(device, seed):
    """Random shuffles of the index's bits, which permute the block, and random quotients, which do not."""
    random = np.random.default_rng(seed)
    name, dtype = [("char", np.int8), ("short", np.int16), ("int", np.int32), ("long long", np.int64)][seed % 4]
    block = [(128, 1), (16, 8), (32, 4)][seed % 3]
    bits = np.arange(7)
    flip = random.integers(128)
    pad = random.integers(3)
    bits[random.choice(7, 3, replace=False)] = -1
    bits[bits < 0] = random.permutation(np.setdiff1d(np.arange(7), bits))
    to = f"(({' | '.join(f'(t >> {old} & 1) << {new}' for new, old in enumerate(bits))}) ^ {flip}) + (t >> 7) * {pad}"
    source = f"(t >> {random.integers(3)} ^ t >> 3 & {random.integers(8)}) * {random.integers(1, 4)} & 127"
    text = f"""__global__ void k({name}* x, int n) {{
        __shared__ {name} s[128]; int t = threadIdx.y * {block[0]} + threadIdx.x;
        s[t] = 0; __syncthreads();
        if (x[t] < n) s[{to}] = x[t];
        __syncthreads(); x[t] = s[{source}]; }}"""
    x = random.integers(100, size=128).astype(dtype)
    shared = np.zeros(128, dtype)
    t = np.arange(128)
    shared[eval(to, {"t": t})] = np.where(x < 70, x, 0)
    cuda_kernel(device, text)(1, block, (x, 70))
    assert_array_equal(x, shared[eval(source, {"t": t})])


@pytest.mark.parametrize("warps", [3, 8])
@pytest.mark.parametrize("swizzle", ["t >> 5 & 1", "t >> 4 & 4", "t >> 5 & 3"])
def test_a_swizzle_that_mixes_the_warp_with_the_lane(device, warps, swizzle):
    text = f"""__global__ void k(int* x) {{
        __shared__ int s[256]; int t = threadIdx.x;
        s[t ^ ({swizzle})] = t; __syncthreads();
        x[t] = s[t] * 1000 + s[t ^ 1 ^ 2 * ({swizzle})]; }}"""
    t = np.arange(32 * warps, dtype=np.int32)
    x = np.zeros_like(t)
    mask = eval(swizzle, {"t": t})
    cuda_kernel(device, text)(1, len(t), (x,))
    assert_array_equal(x, (t ^ mask) * 1000 + (t ^ 1 ^ 2 * mask ^ mask))


def test_threads_that_scan_their_own_stretches(device):
    text = """__global__ void k(int* starts, float* x, float* sums, int* last) {
        int i = blockIdx.x * 64 + threadIdx.x, j = starts[i]; float sum = i;
        if (i % 5) for (; j < starts[i + 1] && x[j] != 7; j++) sum += x[j];
        sums[i] = sum; last[i] = j; }"""
    starts = np.cumsum([0, *RANDOM.integers(0, 20, 192)]).astype(np.int32)
    x = RANDOM.integers(0, 30, starts[-1]).astype(np.float32)
    sums = np.zeros(192, np.float32)
    last = starts[:-1] * 0
    cuda_kernel(device, text)(3, 64, (starts, x, sums, last))
    for i, (start, end) in enumerate(pairwise(starts)):
        end = next((j for j in range(start, end) if x[j] == 7), end) if i % 5 else start
        assert (sums[i], last[i]) == (i + x[start:end].sum(), end)


@pytest.mark.parametrize(("type", "first"), [("int", -40), ("int", 2**31 - 301), ("unsigned", 2**32 - 301)])
def test_counted_scans_of_every_length(device, type, first):
    """Long enough to outlast the turns, and up to the counter's limit."""
    text = f"""__global__ void k({type}* ends, int* x, long long back, unsigned* out) {{
        {type} j = ends[128 + threadIdx.x], end = ends[threadIdx.x]; unsigned hash = 1;
        #pragma unroll 1
        for (; j < end; j++) hash = hash * 31 + (x - back)[j];
        out[threadIdx.x] = hash + j; }}"""
    lengths = np.array([*range(-3, 100), *RANDOM.integers(100, 300, 25)])
    starts = first + np.where(np.arange(128) % 2, 3, 300 - np.maximum(lengths, 0))
    ends = np.minimum(starts + lengths, first + 300)
    x = RANDOM.integers(0, 99, 300, np.int32)
    out = np.zeros(128, np.uint32)
    bounds = np.concatenate([ends, starts]).astype(np.int32 if type == "int" else np.uint32)
    cuda_kernel(device, text)(1, 128, (bounds, x, first, out))
    for start, end, found in zip(starts.tolist(), ends.tolist(), out, strict=True):
        hashed = reduce(lambda hashed, item: hashed * 31 + item, x[start - first : end - first].tolist(), 1)
        assert found == (hashed + max(start, end)) % 2**32


def test_records_that_are_gathered_and_scattered(device):
    text = """__global__ void k(int4* x, int* order, int4* y) {
        int4 v = x[order[threadIdx.x]];
        if (v.x & 1) y[order[99 - threadIdx.x]] = {v.w, v.z, v.y, v.x}; }"""
    x = RANDOM.integers(0, 999, (100, 4), np.int32)
    order = RANDOM.permutation(100).astype(np.int32)
    y = np.zeros_like(x)
    expected = np.zeros_like(x)
    expected[order[::-1]] = x[order, ::-1] * (x[order, :1] & 1)
    cuda_kernel(device, text)(1, 100, (x, order, y))
    assert_array_equal(y, expected)


@pytest.mark.parametrize("shift", [0, 1])
def test_a_large_result_with_holes_and_any_alignment(cpu, shift):
    text = "__global__ void k(int* y, int shift) { int i = blockIdx.x * 256 + threadIdx.x; if (i % 1000) y[i + shift] = i; }"
    y = np.full((1 << 22) + 1, -1, np.int32)
    i = np.arange(1 << 22)
    cuda_kernel(cpu, text)(1 << 14, 256, (y, shift))
    assert_array_equal(y[shift:][: 1 << 22], np.where(i % 1000, i, -1))


@pytest.mark.parametrize("bins", [1, 100, 50000])
def test_sums_all_arrive(device, bins):
    text = "__global__ void k(int* x, int* y) { int v = x[blockIdx.x * 96 + threadIdx.x]; atomicAdd(y + v, v + 1); atomicAdd(y, -1); }"
    x = RANDOM.integers(0, bins, 96000, np.int32)
    y = device.zeros(bins, np.int32)
    for _ in range(2):
        cuda_kernel(device, text)(1000, 96, (device.array(x), y))
    assert_array_equal(y.numpy(), 2 * (np.bincount(x, x + 1, bins) - len(x) * (np.arange(bins) == 0)))


def test_a_thread_sees_its_own_sum(device):
    text = "__global__ void k(int* y, int* same, int* seen) { atomicAdd(y + threadIdx.x, 5); seen[threadIdx.x] = same[threadIdx.x]; }"
    y = device.zeros(40, np.int32)
    seen = np.zeros(40, np.int32)
    cuda_kernel(device, text)(1, 40, (y, y, seen))
    assert (seen == 5).all()


def test_a_repeated_launch_is_still_checked(device):
    text = "__global__ void k(long long* y, short a, unsigned b, float c, double d) { *y = a + (long long)b + (long long)(c * d); }"
    kernel = cuda_kernel(device, text)
    y = device.zeros(1, np.int64)
    for a, b, c in [
        (1, 2, 3),
        (1, 2, 3),
        (-5, 2**32 - 1, 4),
        (7, 1, 0.5),
        (7, -1, np.float32(2)),
        (7, 1, np.float32(3)),
    ]:
        kernel(1, 1, (y, a, b, c, 2.0))
        assert y.numpy()[0] == a + b % 2**32 + int(c * 2)
    for arguments in [(y, 1 << 16, 1, 1, 2.0), (y, 1, 1, 1), (pumice.Device("cpu").zeros(1, np.int64), 1, 2, 3, 2.0)]:
        with pytest.raises(pumice.LaunchError):
            kernel(1, 1, arguments)


@pytest.mark.parametrize("space", ["table", "copy"])
@pytest.mark.parametrize(
    ("type", "start"), [("unsigned", 0), ("unsigned", 2**31 - 100), ("unsigned", 2**32 - 300), ("int", -100)]
)
def test_probes_of_different_lengths_with_an_index_of_any_size(device, space, type, start):
    text = f"""__global__ void k(int* table, int* data, long long start) {{
        __shared__ int copy[256];
        int t = threadIdx.x, sum = 0;
        copy[t] = table[t];
        __syncthreads();
        int* shifted = {space} - start;
        {type} slot = data[t] + start;
        for (int step; (step = shifted[slot]); sum += step) slot = ({type})start + (slot - ({type})start + 7) % 256;
        data[t] = sum; }}"""
    table = RANDOM.integers(0, 6, 256, np.int32)
    data = RANDOM.integers(0, 256, 256, np.int32)
    probes = table[(data[:, None] + 7 * np.arange(256)) % 256]
    expected = (probes * (probes != 0).cumprod(1)).sum(1)
    cuda_kernel(device, text)(1, 256, (table, data, start))
    assert_array_equal(data, expected)


@pytest.mark.parametrize(("name", "dtype"), [("char", "i1"), ("short", "i2"), ("float", "f4"), ("double", "f8")])
@pytest.mark.parametrize("index", ["t / 8 * 11 + t % 8 + 1", "t / 32 * 90 + t % 32 + 3", "t + t / 6 * 20", "2 * t + 1"])
def test_a_conditional_store_leaves_the_gaps_of_its_pattern_alone(device, name, dtype, index):
    text = f"__global__ void k({name}* out, int n) {{ unsigned t = threadIdx.x; if (t < n) out[{index}] = t + 1; }}"
    t = np.arange(61)
    out, expected = np.full((2, 400), -1, dtype)
    expected[eval(index.replace("/", "//"), {"t": t})] = t + 1
    cuda_kernel(device, text)(1, 64, (out, len(t)))
    assert_array_equal(out, expected)
