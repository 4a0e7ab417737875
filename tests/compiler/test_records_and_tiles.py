"""Random kernels whose threads hold several neighbouring elements, and random runs of matrix products."""

from random import Random

import numpy as np
import pytest
from helpers import cuda_kernel, seeds
from numpy.testing import assert_array_equal

TYPES = [
    ("signed char", np.int8),
    ("short", np.int16),
    ("int", np.int32),
    ("float", np.float32),
    ("double", np.float64),
]
ELEMENTS = 1 << 15
# Each is what a thread makes of its element j, in C++ and for NumPy.
CHANGES = [
    ("v[j] + j", lambda v, t, j, shift: v + j),
    ("v[j] < 50 ? v[j] * 2 : shift", lambda v, t, j, shift: np.where(v < 50, v * 2, shift)),
    ("v[j] - v[0] + t % 16", lambda v, t, j, shift: v - v[:, :1] + t % 16),
    ("(t + j) % 3 ? -v[j] : v[j]", lambda v, t, j, shift: np.where((t + j) % 3, -v, v)),
    ("t < 70 ? (int)((float)v[j] * 0.5f) : v[j]", lambda v, t, j, shift: np.where(t < 70, v // 2, v)),
]


def random_start(random, fields):
    """Returns the index of a thread's first element. No two threads have an element in common."""
    row = random.choice([1, 2, 4, 8, 16])
    slot = random.choice([
        "t", "t", "(t ^ 5)", "(t ^ t >> 5 & 3)", "(t ^ t >> 3 & 7)", "(t * 2)", "(127 - t)", "(t * 37 % 128)",
        f"(t / {row} * pitch + t % {row})", f"(t / {row} * pitch | t % {row})", f"(t % {row} * 128 + t / {row})",
        f"(t / {row} * 32 + (t + shift) % {row})", "(t + shift)", "(t / small * 16 + t % small)",
    ])  # fmt: skip
    return f"{slot} * {fields} + {random.choice([0, 0, 1, 'shift'])}"


def random_condition(random):
    return random.choice(["1", "1", "t * F + j < n", "t * F + j >= shift", "t < 77", "(t + j) % 5 != 0", "t / 8 != 3"])


@pytest.mark.parametrize("seed", seeds(30))
def test_threads_with_neighbouring_elements(device, seed):
    """Each thread reads some elements, passes them through shared memory, and writes them elsewhere."""
    random = Random(seed)
    name, dtype = random.choice(TYPES)
    fields = random.choice([2, 3, 4, 4, 6, 8, 16])
    source, target = random_start(random, fields), random_start(random, fields)
    reads, writes = random_condition(random), random_condition(random)
    partner = random.choice(["t", "(t ^ 33)", "(t ^ t >> 4)", "(t / 4)", "(t % 8 * 16 + t / 8)"])
    change, changed = random.choice(CHANGES)
    each = f'_Pragma("unroll") for (int j = 0; j < {fields}; j++)'
    text = f"""__global__ void k({name}* x, {name}* y, int pitch, int shift, int small, int n) {{
        const int F = {fields}; __shared__ {name} s[128 * F]; {name} v[F];
        int t = threadIdx.y * blockDim.x + threadIdx.x;
        {each} v[j] = {reads} ? x[{source} + j] : 7;
        {each} s[t * F + j] = {change};
        __syncthreads();
        {each} v[j] = s[{partner} * F + j];
        {each} if ({writes}) y[{target} + j] = v[F - 1 - j]; }}"""
    x = np.random.default_rng(seed).integers(100, size=ELEMENTS).astype(dtype)
    kernel = cuda_kernel(device, text)
    block = random.choice([(128, 1), (128, 1), (16, 8), (32, 4)])
    for small in (3, 16):
        scalars = {"pitch": 16, "shift": random.randrange(4), "small": small, "n": random.randrange(128 * fields)}
        names = {**scalars, "F": fields, "t": np.arange(128)[:, None], "j": np.arange(fields)}

        def evaluate(expression, names=names):
            return np.broadcast_to(eval(expression.replace("/", "//"), names), (128, fields))

        loaded = np.where(evaluate(reads), x[evaluate(f"{source} + j")], 7)
        shared = changed(loaded, **{name: names[name] for name in ("t", "j", "shift")}).astype(dtype)
        passed = shared[evaluate(partner)[:, 0], ::-1]
        is_written = evaluate(writes).astype(bool)
        expected = np.full(ELEMENTS, -1, dtype)
        expected[evaluate(f"{target} + j")[is_written]] = passed[is_written]
        y = np.full(ELEMENTS, -1, dtype)
        kernel(1, block, (x, y, *scalars.values()))
        assert_array_equal(y, expected, err_msg=text)


def test_a_store_between_two_loads_of_a_record_is_seen(device):
    text = """__global__ void k(int* x, int* y, int* out) {
        int i = threadIdx.x * 2, first = x[i];
        y[i + 1] = 5;
        out[threadIdx.x] = first + x[i + 1]; }"""
    x = device.array(np.arange(64, dtype=np.int32))
    out = np.zeros(32, np.int32)
    cuda_kernel(device, text)(1, 32, (x, x, out))
    assert_array_equal(out, np.arange(0, 64, 2) + 5)


# Each has the C++ type of the factors, the shape's depth, the type of the sums, and how NumPy encodes a factor.
PRODUCTS = [
    ("half", 16, np.float32, lambda x: x.astype(np.float16)),
    ("__nv_bfloat16", 16, np.float32, lambda x: (x.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)),
    ("signed char", 16, np.int32, lambda x: x.astype(np.int8)),
]
TILES = 3


@pytest.mark.parametrize("seed", seeds(9))
def test_runs_of_products_in_any_order(device, seed):
    """The CPU merges products. Barriers, branches and other uses of the sums come between them here."""
    if device.name != "cpu" and seed >= len(PRODUCTS):
        pytest.skip("Vulkan merges no products and compiles them slowly, so one seed of each type is enough.")
    random = Random(seed)
    name, depth, sum_type, encode = PRODUCTS[seed % len(PRODUCTS)]
    a, b = np.random.default_rng(seed).integers(-3, 4, (2, TILES, 16, depth))
    sums = np.zeros((TILES, 16, 16), np.int64)
    steps = []
    for _ in range(8):
        into, added, left, right = (random.randrange(TILES) for _ in range(4))
        added = into if random.random() < 0.7 else added
        steps.append((f"mma_sync(c[{into}], a[{left}], b[{right}], c[{added}]);", (into, added, left, right)))
        other = random.choice(["", "", "", "__syncthreads();", "negate"])
        if other == "negate":
            steps.append((f"for (auto& x : c[{into}].x) x = -x;", into))
        elif other:
            steps.append((other, None))
    trips = 2
    for _, step in steps * trips:
        if isinstance(step, tuple):
            into, added, left, right = step
            sums[into] = a[left] @ b[right] + sums[added]
        elif step is not None:
            sums[step] *= -1
    total = "float" if sum_type is np.float32 else "int"
    text = f"""#include <mma.h>
    using namespace nvcuda::wmma;
    extern "C" __global__ void k({name}* x, {name}* y, {total}* out, int trips) {{
        fragment<matrix_a, 16, 16, 16, {name}, row_major> a[{TILES}];
        fragment<matrix_b, 16, 16, 16, {name}, row_major> b[{TILES}];
        fragment<accumulator, 16, 16, 16, {total}> c[{TILES}];
        for (int i = 0; i < {TILES}; i++) {{
            load_matrix_sync(a[i], x + 256 * i, 16); load_matrix_sync(b[i], y + 256 * i, 16); fill_fragment(c[i], 0); }}
        _Pragma("unroll 1") for (int trip = 0; trip < trips; trip++) {{ {" ".join(line for line, _ in steps)} }}
        if (threadIdx.x >= 32)
            for (int i = 0; i < {TILES}; i++) store_matrix_sync(out + 256 * i, c[i], 16, mem_row_major); }}"""
    out = np.zeros(sums.shape, sum_type)
    cuda_kernel(device, text)(1, 64, (encode(a).view(np.uint8), encode(b).view(np.uint8), out, trips))
    assert_array_equal(out, sums, err_msg=text)


@pytest.mark.parametrize("step", ["i", "i * i", "(i == 20 ? 0 : i)"])
def test_a_long_unrolled_loop(cpu, step):
    """The CPU rolls it up again only where the constants take even steps."""
    text = f"""__global__ void k(unsigned* x) {{
        __shared__ unsigned s[64]; unsigned a = 1, b = x[threadIdx.x];
        _Pragma("unroll") for (int i = 0; i < 40; i++) {{
            s[threadIdx.x] = a; __syncthreads();
            _Pragma("unroll") for (int j = 0; j < 64; j++) {{ a = a * b + (s[j] >> j % 7); b ^= a; }}
            a += x[64 + {step}]; __syncthreads(); }}
        x[threadIdx.x] = a + b; }}"""
    x = np.random.default_rng(0).integers(1 << 32, size=2048, dtype=np.uint32)
    a = np.ones(64, np.uint32)
    b = x[:64].copy()
    for i in range(40):
        for j, word in enumerate(a.copy()):
            a = a * b + (word >> j % 7)
            b ^= a
        a += x[64 + {"i": i, "i * i": i * i}.get(step, 0 if i == 20 else i)]
    cuda_kernel(cpu, text)(1, 64, (x,))
    assert_array_equal(x[:64], a + b)
