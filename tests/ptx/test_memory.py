"""Address spaces, atomics, and accesses of every shape."""

import numpy as np
import pytest
from helpers import cuda_kernel, ptx_kernel

import pumice

rng = np.random.default_rng(0)


@pytest.mark.parametrize("type", ["char", "short", "int", "long long"])
@pytest.mark.parametrize("block", [(64, 1), (16, 3), (8, 8)])
def test_strided_accesses_touch_only_their_own_elements(device, type, block):
    steps = [1, 2, 3, 4, 9, -1, -2]
    moves = "".join(
        f"if (t % 5 != 1) out[{n} * 2000 + 500 + t * {step}] = in[700 - t * {step}];" for n, step in enumerate(steps)
    )
    text = f"__global__ void k({type}* in, {type}* out) {{ int t = threadIdx.y * blockDim.x + threadIdx.x; {moves} }}"
    dtype = {"char": np.int8, "short": np.int16, "int": np.int32, "long long": np.int64}[type]
    data, out = rng.integers(1, 100, 2000).astype(dtype), np.zeros((len(steps), 2000), dtype)
    expected, t = out.copy(), np.array([t for t in range(block[0] * block[1]) if t % 5 != 1])
    for n, step in enumerate(steps):
        expected[n, 500 + t * step] = data[700 - t * step]
    cuda_kernel(device, text)(1, block, (data, out))
    np.testing.assert_array_equal(out, expected)


def test_an_index_that_wraps_inside_a_warp(device):
    kernel = ptx_kernel(
        device,
        """.entry k(.param .u64 in, .param .u64 out, .param .u32 first) {
            .reg .b32 i, v; .reg .b64 a, b; .reg .pred p;
            ld.param.u32 i, [first]; add.u32 i, i, %tid.x; setp.lt.u32 p, i, 100; mov.u32 v, 0;
            ld.param.u64 a, [in]; mad.wide.u32 a, i, 4, a; @p ld.global.u32 v, [a];
            ld.param.u64 b, [out]; mad.wide.u32 b, %tid.x, 4, b; st.global.u32 [b], v; }""",
    )
    out = np.zeros(32, np.uint32)
    kernel(1, 32, (np.arange(1, 101, dtype=np.uint32), out, -7))
    assert out.tolist() == [0] * 7 + list(range(1, 26))


@pytest.mark.parametrize("pointer", ["p", "(volatile int*)p"])
def test_a_load_that_a_branch_skips_is_not_made(device, pointer):
    text = f"""__global__ void k(int* p, int* out, int n) {{
        int sum = 3;
        _Pragma("unroll 1") for (int i = 0; i < n; i++) if (i > 20) sum += ({pointer})[i];
        out[threadIdx.x] = sum; }}"""
    out = np.zeros(8, np.int32)
    cuda_kernel(device, text)(1, 8, (None, out, 5))
    assert out.tolist() == [3] * 8


def test_bytes_of_one_shared_word_are_stored_independently(device):
    text = """__global__ void k(unsigned char* data) {
        __shared__ unsigned char bytes[200];
        bytes[threadIdx.x] = data[threadIdx.x];
        __syncthreads();
        data[threadIdx.x] = bytes[199 - threadIdx.x]; }"""
    data = np.arange(200, dtype=np.uint8)
    cuda_kernel(device, text)(1, 200, (data,))
    np.testing.assert_array_equal(data, np.arange(200)[::-1])


@pytest.mark.parametrize("words", [100, 20_000])
def test_dynamic_shared_memory_of_any_size(device, words):
    text = """__global__ void k(int* data, int n) {
        extern __shared__ int cells[];
        __shared__ int total;
        if (threadIdx.x == 0) total = 0;
        for (int i = threadIdx.x; i < n; i += blockDim.x) cells[i] = i + blockIdx.x + blockIdx.y;
        __syncthreads();
        atomicAdd(&total, cells[n - 1 - threadIdx.x]);
        __syncthreads();
        data[blockIdx.y * gridDim.x + blockIdx.x] = total; }"""
    out = np.zeros((3, 200), np.int32)
    cuda_kernel(device, text)((200, 3), 64, (out, words), shared_bytes=4 * words)
    np.testing.assert_array_equal(out, sum(range(words - 64, words)) + 64 * np.add.outer(range(3), range(200)))


def test_a_grid_wider_than_a_vulkan_dispatch(device):
    text = "__global__ void k(int* out) { out[blockIdx.y * gridDim.x + blockIdx.x] = blockIdx.x + blockIdx.y; }"
    out = np.zeros((2, 70_000), np.int32)
    cuda_kernel(device, text)((70_000, 2), 1, (out,))
    np.testing.assert_array_equal(out, np.add.outer(range(2), range(70_000)))


def test_large_and_indexed_parameters(device):
    text = """struct Table { short cells[500]; };
    __global__ void k(const __grid_constant__ Table table, char bias, int* out) {
        out[threadIdx.x] = table.cells[threadIdx.x * 7] + bias; }"""
    table, out = rng.integers(-999, 999, 500).astype(np.int16), np.zeros(70, np.int32)
    cuda_kernel(device, text)(1, 70, (table, 5, out))
    np.testing.assert_array_equal(out, table[:490:7] + 5)


@pytest.mark.parametrize(("vector", "dtype"), [("double2", np.float64), ("int4", np.int32), ("short2", np.int16)])
def test_a_vector_as_a_parameter(device, vector, dtype):
    text = f"__global__ void k({vector} given, {vector}* out) {{ *out = given; }}"
    given = np.arange(3, 3 + int(vector[-1]), dtype=dtype)
    out = np.zeros_like(given)
    cuda_kernel(device, text)(1, 1, (given, out))
    np.testing.assert_array_equal(out, given)


def test_module_variables_are_shared_by_its_kernels_only(device):
    text = """__constant__ int steps[3] = {1, 10, 100};
    __device__ int total; __device__ int* where = &total;
    __global__ void add() { atomicAdd(where, steps[threadIdx.x]); }
    __global__ void read(int* out) { out[0] = total; out[1] = __isConstant(steps) + 2 * __isGlobal(where); }"""
    used, fresh = (device.load(text, language="cuda") for _ in range(2))
    used.kernel("add")(2, 3)
    results = np.zeros((2, 2), np.int32)
    for module, out in zip((used, fresh), results, strict=True):
        module.kernel("read")(1, 1, (out,))
    assert results.tolist() == [[222, 3], [0, 3]]


ATOMICS = [
    ("add.u32", np.uint32, np.add),
    ("add.u64", np.uint64, np.add),
    ("add.f32", np.float32, np.add),
    ("add.f64", np.float64, np.add),
    ("add.noftz.f16", np.float16, np.add),
    ("min.s32", np.int32, np.minimum),
    ("min.u64", np.uint64, np.minimum),
    ("max.s64", np.int64, np.maximum),
    ("max.u32", np.uint32, np.maximum),
    ("and.b32", np.uint32, np.bitwise_and),
    ("or.b64", np.uint64, np.bitwise_or),
    ("xor.b32", np.uint32, np.bitwise_xor),
]


@pytest.mark.parametrize("space", ["global", "shared"])
@pytest.mark.parametrize(("operation", "dtype", "ufunc"), ATOMICS, ids=[case[0] for case in ATOMICS])
def test_contended_atomics(device, space, operation, dtype, ufunc):
    size = np.dtype(dtype).itemsize
    kernel = ptx_kernel(
        device,
        f""".entry k(.param .u64 cells_, .param .u64 operands_) {{
            .reg .b64 mine, cell, a; .reg .b32 i; .reg .b{8 * size} v; .reg .pred first; .shared .align 8 .b8 copy[64];
            and.b32 i, %tid.x, 7; setp.lt.u32 first, %tid.x, 8;
            ld.param.u64 mine, [cells_]; mad.wide.u32 mine, i, {size}, mine;
            {"mov.b64 cell, mine;" if space == "global" else f"mad.wide.u32 cell, i, {size}, copy;"}
            @first ld.global.b{8 * size} v, [mine]; @first st.{space}.b{8 * size} [cell], v; bar.sync 0;
            ld.param.u64 a, [operands_]; mad.wide.u32 a, %tid.x, {size}, a; ld.global.b{8 * size} v, [a];
            atom.acq_rel.gpu.{space}.{operation} v, [cell], v; bar.sync 0;
            @first ld.{space}.b{8 * size} v, [cell]; @first st.global.b{8 * size} [mine], v; }}""",
    )
    limit = 20 if np.dtype(dtype).kind == "f" else 1 << 62
    values = rng.integers(-limit, limit, (13, 8)).astype(dtype)
    cells = values[0].copy()
    kernel(1, 96, (cells, values[1:]))
    np.testing.assert_array_equal(cells, ufunc.reduce(values, dtype=dtype))


def test_atomics_return_each_old_value_once(device):
    text = """__global__ void k(unsigned* counters, unsigned short* narrow, unsigned* seen) {
        unsigned* mine = seen + 4 * (blockIdx.x * blockDim.x + threadIdx.x);
        mine[0] = atomicInc(counters, 99);
        mine[1] = atomicDec(counters + 1, 99);
        mine[2] = atomicExch(counters + 2, mine[0] + 1);
        unsigned short old = 0, guess;
        do { guess = old; old = atomicCAS(narrow + 1, guess, (unsigned short)(guess + 1)); } while (old != guess);
        mine[3] = old; }"""
    counters, narrow, seen = (np.zeros(3, np.uint32), np.array([7, 0], np.uint16), np.zeros((200, 4), np.uint32))
    cuda_kernel(device, text)(4, 50, (counters, narrow, seen))
    twice = sorted(2 * list(range(100)))
    assert sorted(seen[:, 0]) == sorted(seen[:, 1]) == twice
    assert sorted([*seen[:, 2], counters[2]]) == [0, *(n + 1 for n in twice)]
    assert (sorted(seen[:, 3]), narrow.tolist()) == (list(range(200)), [7, 200])


def test_an_asynchronous_copy_fills_with_zeros(device):
    kernel = ptx_kernel(
        device,
        """.entry k(.param .u64 data) { .reg .b64 a, w0, w1; .reg .b32 s; .shared .align 16 .b8 tile[272];
            ld.param.u64 a, [data]; mad.wide.u32 a, %tid.x, 16, a; mad.lo.u32 s, %tid.x, 16, tile;
            cp.async.cg.shared.global [s], [a], 16, %tid.x; cp.async.wait_all;
            ld.shared.v2.b64 {w0, w1}, [s]; st.global.v2.b64 [a], {w0, w1}; }""",
    )
    data = np.full((17, 16), 9, np.uint8)
    kernel(1, 17, (data,))
    np.testing.assert_array_equal(data, 9 * np.tri(17, 16, -1))


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("p[n * 1000000L] = 1", "outside device memory"),
        ("p[0] = p[threadIdx.x - n * 1000000L]", "outside device memory"),
        ("p[0] = p[(threadIdx.x * threadIdx.x) * (long)n * n]", "outside device memory"),
        ("atomicAdd((int*)(long)n, 1)", "outside device memory"),
        ("extern __shared__ int s[]; s[n + threadIdx.x] = 1", "outside shared memory"),
        ("volatile int own[40]; own[n] = 1; p[0] = own[p[1]]", "outside the thread's local memory"),
    ],
)
def test_a_stray_access_on_the_cpu_is_an_error(cpu, statement, complaint):
    kernel = cuda_kernel(cpu, f"__global__ void k(int* p, int n) {{\n{statement}; }}")
    with pytest.raises(pumice.LaunchError, match=rf"block \(\d, 0, 0\): an access fell {complaint} at <string>:2"):
        kernel(4, 64, (np.zeros(64, np.int32), 1_000_000))


def test_a_vector_load_through_a_pointer_of_unknown_space(device):
    text = """__global__ void k(int2* volatile* table, int2* data, int* out) {
        __shared__ int2 tile[32];
        int2 own[2] = {{1, 2}, {3, 4}};
        int t = threadIdx.x;
        tile[t] = {t, 10};
        table[t] = t % 3 == 0 ? own + t % 2 : t % 3 == 1 ? tile + t : data + t;
        int2 pair = *table[t];
        out[t] = pair.x * pair.y;
    }"""
    data = np.int32([[t, -1] for t in range(32)])
    out = np.zeros(32, np.int32)
    cuda_kernel(device, text)(1, 32, (np.zeros(32, np.uint64), data, out))
    assert out.tolist() == [[(2, 12)[t % 2], 10 * t, -t][t % 3] for t in range(32)]
