"""Warp operations, barriers, and threads that wait for each other."""

import numpy as np
import pytest
from helpers import HEADER, assert_valid_spirv, cuda_kernel

import pumice

rng = np.random.default_rng(0)
LANES = np.arange(32)

WARP_EXPRESSIONS = {
    "__shfl_sync(~0u, v, v & 31)": lambda v: v[v & 31],
    "__shfl_sync(~0u, v, 3, 8)": lambda v: v[LANES & 24 | 3],
    "__shfl_up_sync(~0u, v, 5, 16)": lambda v: v[np.where(LANES % 16 < 5, LANES, LANES - 5)],
    "__shfl_down_sync(~0u, v, 33)": lambda v: v[np.minimum(LANES + 1, 31)],
    "__shfl_xor_sync(~0u, v, 21)": lambda v: v[LANES ^ 21],
    "__ballot_sync(~0u, v > 0)": lambda v: ((v > 0) << LANES).sum(),
    "__all_sync(~0u, v < 9) + 2 * __any_sync(~0u, v == 99) + 4 * __uni_sync(~0u, v > 0)": lambda v: 1,
    "__match_any_sync(~0u, (long long)v << 32)": lambda v: ((v[:, None] == v) << LANES).sum(1),
    "__match_all_sync(~0u, v > 99, &agreed) - agreed": lambda v: -2,
    "__reduce_add_sync(~0u, v)": lambda v: v.sum(),
    "__reduce_min_sync(0xFFu << (lane & 24), v)": lambda v: v.reshape(4, 8).min(1).repeat(8),
    "lane % 3 ? 0 : __reduce_max_sync(0x49249249, v)": lambda v: np.where(LANES % 3, 0, v[::3].max()),
    "lane < 7 ? __activemask() : 0": lambda v: np.where(LANES < 7, 127, 0),
    "lane & 1 ? __shfl_xor_sync(~0u, v * 2, 1) : __shfl_sync(~0u, v + 1, 1)": lambda v: np.where(
        LANES & 1, v[LANES ^ 1] + 1, v[1] * 2
    ),
}


def warp_source(expression):
    return f"""__global__ void k(int* data) {{
        int t = threadIdx.y * blockDim.x + threadIdx.x, lane = t & 31, v = data[t], agreed;
        data[t] = {expression}; }}"""


@pytest.mark.parametrize("block", [(64, 1), (8, 8)])
@pytest.mark.parametrize("expression", WARP_EXPRESSIONS)
def test_warp_operations(device, expression, block):
    data = rng.integers(-9, 9, (2, 32), np.int32)
    expected = [np.broadcast_to(WARP_EXPRESSIONS[expression](warp), 32).astype(np.int32) for warp in data]
    cuda_kernel(device, warp_source(expression))(1, block, (data,))
    np.testing.assert_array_equal(data, expected)


@pytest.mark.parametrize("threads", [3, 8, 12, 20, 32])
def test_shuffles_in_a_block_of_less_than_a_warp(device, threads):
    sources = ["t", "1", "N - 1 - t", "(t + 1) % N", "(t + 8) % N", "t * 7 % N", "v % N"]
    shuffles = "".join(f"out[{i} * N + t] = __shfl_sync(ALL, v, {source});" for i, source in enumerate(sources))
    text = f"""__global__ void k(int* data, int* out) {{ const unsigned N = {threads}, ALL = ~0u >> 32 - N;
        unsigned t = threadIdx.x, v = data[t]; {shuffles} data[t] = __ballot_sync(ALL, 1) == ALL; }}"""
    data, out = rng.integers(0, 1000, threads, np.int32), np.zeros((len(sources), threads), np.int32)
    names = {"t": LANES[:threads], "N": threads, "v": data}
    expected = [np.broadcast_to(data[eval(source, names)], threads) for source in sources]
    cuda_kernel(device, text)(1, threads, (data, out))
    np.testing.assert_array_equal(out, expected)
    assert data.all()


@pytest.mark.parametrize("subgroup_size", [4, 16, 32, 64, 128])
def test_warp_operations_are_valid_for_every_subgroup_size(subgroup_size):
    text = warp_source(" + ".join(f"({expression})" for expression in WARP_EXPRESSIONS))
    shader = pumice.compile(text, language="cuda", subgroup_size=subgroup_size)
    assert_valid_spirv(shader.spirv)
    assert shader.reflection["entry_points"][0]["required_subgroup_size"] == subgroup_size


@pytest.mark.parametrize("waiting", ["__any_sync(~0u, !ready[t])", "!ready[t]"])
def test_warp_operations_around_a_wait_for_a_later_warp(device, waiting):
    """With the vote, the warp stops whole. Without it, its lanes come back one after another."""
    text = f"""__global__ void k(int* data) {{
        __shared__ volatile int ready[32];
        int t = threadIdx.x, v = data[t];
        if (t < 32) ready[t] = 0;
        __syncthreads();
        if (t < 32) {{
            v = __shfl_xor_sync(~0u, v, 1);
            while ({waiting});
            v = __shfl_xor_sync(~0u, v + ready[t], 16);
        }} else for (int turn = 32; turn < 64; turn++) {{
            while (turn > 32 && __any_sync(~0u, !ready[turn - 33]));
            if (t == turn) ready[t - 32] = v;
        }}
        __syncthreads();
        data[t] = v; }}"""
    data = np.arange(1, 65, dtype=np.int32)
    expected = np.concatenate([(data[LANES ^ 1] + data[32:])[LANES ^ 16], data[32:]])
    cuda_kernel(device, text)(1, 64, (data,))
    np.testing.assert_array_equal(data, expected)


def test_reducing_barriers_count_only_live_threads(device):
    text = """__global__ void k(int* out) {
        int t = threadIdx.x;
        if (t >= 70) return;
        out[t] = __syncthreads_count(t % 2) + 100 * __syncthreads_and(t < 70) + 1000 * __syncthreads_or(t == 69); }"""
    out = np.zeros(100, np.int32)
    cuda_kernel(device, text)(1, 100, (out,))
    assert out.tolist() == [1135] * 70 + [0] * 30


def test_barriers_in_different_branches_meet(device):
    text = """__global__ void k(int* data) {
        __shared__ int cells[64];
        int t = threadIdx.x;
        #define MEET(side) asm volatile("barrier.sync 0; // " side ::: "memory")
        if (t < 32) { cells[t] = data[t]; MEET("low"); data[t] = cells[t + 32]; }
        else { cells[t] = -data[t]; MEET("high"); data[t] = 2 * cells[t - 32]; } }"""
    data = np.arange(64, dtype=np.int32)
    cuda_kernel(device, text)(1, 64, (data,))
    np.testing.assert_array_equal(data, np.concatenate([-np.arange(32, 64), 2 * LANES]))


PIPELINE = """
#define RUN(text, ...) asm volatile(text :: __VA_ARGS__ : "memory")
__global__ void k(const int* in, int* out, int rounds) {
    __shared__ int buffers[2][32];
    %s
    int lane = threadIdx.x & 31, consumer = (blockIdx.x & 1) == (threadIdx.x < 32), sum = 0;
    if (threadIdx.x >= 64) return;
    for (int round = 0; round < rounds; round++) {
        int slot = round & 1;
        if (consumer) { wait_full(slot, round); sum = sum * 3 + buffers[slot][31 - lane]; now_empty(slot); }
        else { if (round >= 2) wait_empty(slot, round - 2);
               buffers[slot][lane] = in[round * 32 + lane]; now_full(slot); }
    }
    if (consumer) out[blockIdx.x * 32 + lane] = sum;
}"""
NAMED_BARRIERS = """
    auto wait_full = [](int slot, int) { RUN("bar.sync %0, 64;", "r"(1 + slot)); };
    auto now_full = [](int slot) { RUN("bar.arrive %0, 64;", "r"(1 + slot)); };
    auto wait_empty = [](int slot, int) { RUN("bar.sync %0, 64;", "r"(3 + slot)); };
    auto now_empty = [](int slot) { RUN("bar.arrive %0, 64;", "r"(3 + slot)); };"""
MBARRIERS = """
    __shared__ unsigned long long barriers[4];
    auto at = [&](int n) { return (unsigned)__cvta_generic_to_shared(barriers + n); };
    if (threadIdx.x < 4) RUN("mbarrier.init.shared.b64 [%0], 32;", "r"(at(threadIdx.x)));
    __syncthreads();
    auto wait = [&](int n, int round) { RUN(
        "{ .reg .pred p; AGAIN: mbarrier.test_wait.parity.shared.b64 p, [%0], %1; @!p bra AGAIN; }",
        "r"(at(n)), "r"(round / 2 & 1)); };
    auto arrive = [&](int n) { RUN("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }", "r"(at(n))); };
    auto wait_full = [&](int slot, int round) { wait(slot, round); };
    auto now_full = [&](int slot) { arrive(slot); };
    auto wait_empty = [&](int slot, int round) { wait(2 + slot, round); };
    auto now_empty = [&](int slot) { arrive(2 + slot); };"""


@pytest.mark.parametrize("signals", [NAMED_BARRIERS, MBARRIERS], ids=["named", "mbarrier"])
def test_a_producer_warp_feeds_a_consumer_warp(device, signals):
    data, out = rng.integers(0, 100, (9, 32), np.int32), np.zeros((2, 32), np.int32)
    cuda_kernel(device, PIPELINE % signals)(2, 96, (data, out, 9))
    np.testing.assert_array_equal(out, [3 ** np.arange(8, -1, -1) @ data[:, ::-1]] * 2)


def test_counted_barriers_reduce_among_their_own_threads(device):
    text = """__global__ void k(int* out) {
        int t = threadIdx.x, count;
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; bar.red.popc.u32 %0, %1, 64, p; }"
                     : "=r"(count) : "r"(1 + t / 64), "r"((int)(t < 70)));
        out[t] = count; }"""
    out = np.zeros(128, np.int32)
    cuda_kernel(device, text)(1, 128, (out,))
    assert out.tolist() == [64] * 64 + [6] * 64


def test_cuda_barrier_with_threads_that_drop_out(device):
    text = """#include <cuda/barrier>
    #pragma nv_diag_suppress static_var_with_dynamic_init
    __global__ void k(int* out) {
        __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
        __shared__ int total;
        int t = threadIdx.x;
        if (t == 0) { init(&barrier, blockDim.x); total = 0; }
        __syncthreads();
        for (int round = 0; round < t % 4; round++) {
            atomicAdd(&total, 1);
            barrier.arrive_and_wait();
            out[t] = total;
            barrier.arrive_and_wait();
        }
        barrier.arrive_and_drop(); }"""
    out = np.zeros(40, np.int32)
    cuda_kernel(device, text)(1, 40, (out,))
    assert out.tolist() == [0, 30, 50, 60] * 10


def test_a_lock_that_the_whole_block_contends_for(device):
    text = """__global__ void k(int* order) {
        __shared__ int lock, next;
        lock = next = 0;
        __syncthreads();
        while (atomicExch(&lock, 1)) {}
        __threadfence_block();
        order[*(volatile int*)&next] = threadIdx.x;
        *(volatile int*)&next += 1;
        __threadfence_block();
        atomicExch(&lock, 0); }"""
    order = np.zeros(70, np.int32)
    cuda_kernel(device, text)(1, 70, (order,))
    assert sorted(order) == list(range(70))


def test_threads_take_turns_against_their_order(device):
    text = """__global__ void k(volatile int* turn, int* out) {
        while (*turn != threadIdx.x) {}
        out[threadIdx.x] = out[threadIdx.x + 1] + 2;
        __threadfence();
        *turn = threadIdx.x - 1; }"""
    out = np.zeros(41, np.int32)
    cuda_kernel(device, text)(1, 40, (np.array([39], np.int32), out))
    np.testing.assert_array_equal(out, np.arange(80, -1, -2))


def test_a_warp_reduction_that_relies_on_lockstep(device):
    text = """__global__ void k(int* data) {
        __shared__ volatile int cells[64];
        int t = threadIdx.x;
        cells[t] = data[t];
        __syncthreads();
        if (t < 32) for (int step = 32; step; step /= 2) cells[t] += cells[t + step];
        if (t == 0) data[0] = cells[0]; }"""
    data = np.arange(64, dtype=np.int32)
    cuda_kernel(device, text)(1, 64, (data,))
    assert data[0] == 2016


def test_lanes_that_wait_for_each_other_in_vain_are_reported(device):
    text = """.entry k() { .reg .pred odd; .reg .b32 r; and.b32 r, %tid.x, 1; setp.ne.u32 odd, r, 0;
        @odd bra ELSE; bar.warp.sync -1; vote.sync.ballot.b32 r, odd, -1; ret;
        ELSE: vote.sync.ballot.b32 r, odd, -1; bar.warp.sync -1; }"""
    with pytest.raises(pumice.LaunchError, match="wait at a warp operation"):
        device.load(HEADER + text, language="ptx").kernel("k")(1, 32)
        device.synchronize()


def test_cub_block_sort(device):
    text = """#include <cub/block/block_radix_sort.cuh>
    __global__ void k(float* data) {
        using Sort = cub::BlockRadixSort<float, 96, 4>;
        __shared__ Sort::TempStorage storage;
        float (&mine)[4] = ((float (*)[4])data)[blockIdx.x * 96 + threadIdx.x];
        float keys[4] = {mine[0], mine[1], mine[2], mine[3]};
        Sort(storage).Sort(keys);
        for (int i = 0; i < 4; i++) mine[i] = keys[i]; }"""
    data = rng.normal(size=(3, 384)).astype(np.float32)
    expected = np.sort(data)
    cuda_kernel(device, text)(3, 96, (data,))
    np.testing.assert_array_equal(data, expected)


@pytest.mark.parametrize(("name", "dtype"), [("int", np.int32), ("long long", np.int64)])
def test_cub_single_pass_scan(device, name, dtype):
    """Often, so that blocks do catch each other halfway through publishing a sum and its flag."""
    text = """#include <cub/agent/single_pass_scan_operators.cuh>
    #include <cub/block/block_scan.cuh>
    using T = NUMBER;
    using State = cub::ScanTileState<T>;
    using Sum = cuda::std::plus<>;
    __global__ void prepare(State state, int tiles) { state.InitializeStatus(tiles); }
    __global__ void scan(State state, T* data) {
        using Scan = cub::BlockScan<T, 128>;
        using LookBack = cub::TilePrefixCallbackOp<T, Sum, State>;
        __shared__ Scan::TempStorage for_scan;
        __shared__ LookBack::TempStorage for_look_back;
        T& cell = data[blockIdx.x * 128 + threadIdx.x];
        T value = cell, total;
        if (blockIdx.x == 0) {
            Scan(for_scan).InclusiveSum(value, value, total);
            if (threadIdx.x == 0) state.SetInclusive(0, total);
        } else {
            LookBack look_back(state, for_look_back, Sum{}, blockIdx.x);
            Scan(for_scan).InclusiveSum(value, value, look_back);
        }
        cell = value; }"""
    module, given = (
        device.load(text, language="cuda", defines={"NUMBER": name}),
        rng.integers(0, 100, 3000 * 128, dtype),
    )
    tiles = device.zeros(8192, np.uint64)
    state = np.array([tiles.address], np.uint64)
    for _ in range(40 if device.name == "cpu" else 4):
        module.kernel("prepare")(24, 128, (state, 3000))
        module.kernel("scan")(3000, 128, (state, data := given.copy()))
        np.testing.assert_array_equal(data, given.cumsum())
