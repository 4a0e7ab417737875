"""Kernels and launches as real GPUs would get them, on lavapipe posing as each, or simulated."""

import functools
import re
import runpy
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from helpers import cuda_kernel, disassembly
from workgroup_simulator import Workgroup

import pumice
from pumice.compiler import compile_entries
from pumice.frontends import Options, open_library
from pumice.ir.grammar import MemorySemantics
from pumice.runtime.address_space import host_bytes
from pumice.runtime.array import Array
from pumice.runtime.transfers import Fill, Place
from pumice.runtime.vulkan import backend, slices, turns
from pumice.runtime.vulkan.loader import VulkanError, instance
from pumice.runtime.vulkan.memory import HostArena

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/gpu_profiles.py"))
PROFILES = SCRIPT["PROFILES"]


@functools.cache
def posing_as(name):
    return SCRIPT["lavapipe_as"](PROFILES[name])


def compile_for(target, text, block):
    library = open_library(text, Options("cuda"))
    return compile_entries(library, library.kernels, target, block=block)


EVERYDAY = """
#include <cuda_fp16.h>
__global__ void k(float *x, double *sum, volatile long long *wide, unsigned long long *count, __half *h, int **held) {
    __shared__ unsigned long long total;
    __shared__ float partial;
    int i = threadIdx.x;
    if (i == 0) total = partial = 0;
    __syncthreads();
    atomicAdd(&total, 1ull << 31);
    atomicAdd(&partial, i);
    atomicAdd(sum, 0.5 * i);
    atomicAdd(x + 64, i);
    wide[i] += 1ll << 40;
    h[i] = __hfma(h[i], h[i], __float2half(1));
    x[i] = __expf(x[i]) + __sinf(x[i]) * rsqrtf(x[i] + 1) + floorf(x[i]) / sqrtf(x[i] + 2);
    __syncthreads();
    if (i == 0) {
        long long start = clock64();
        *held = (int *)malloc(4);
        atomicMax(count, total + (int)partial + (clock64() > start) + (*held != nullptr));
    }
}
"""


@pytest.mark.parametrize("name", PROFILES)
def test_everyday_kernels_fit_each_gpu(name):
    SCRIPT["check_module"](compile_for(PROFILES[name].target, EVERYDAY, 64).spirv, PROFILES[name])
    start = np.linspace(0, 3, 64)
    x = np.float32([*start, 0])
    sum = np.zeros(1)
    wide = np.arange(64)
    count = np.zeros(1, np.uint64)
    h = np.arange(64, dtype=np.float16) / 4
    cuda_kernel(posing_as(name), EVERYDAY)(1, 64, (x, sum, wide, count, h, np.zeros(1, np.uint64)))
    expected = np.exp(start) + np.sin(start) / np.sqrt(start + 1) + np.floor(start) / np.sqrt(start + 2)
    np.testing.assert_allclose(x, [*expected, 2016], rtol=1e-6)
    assert (sum[0], count[0]) == (1008, (64 << 31) + 2016 + 2)
    assert (wide == np.arange(64) + (1 << 40)).all()
    assert (h == np.float16((np.arange(64) / 4) ** 2 + 1)).all()


def test_what_a_gpu_offers_is_used():
    text = disassembly(compile_for(PROFILES["nvidia"].target, EVERYDAY, 64).spirv)
    for sign in ("OpFmaKHR %half", "OpAtomicFAddEXT %float", "OpAtomicFAddEXT %double", "Exp2"):
        assert sign in text


@pytest.mark.parametrize("space", ["*x", "cell"])
def test_atomic_sums_treat_subnormals_as_cuda_does(cpu, vulkan, space):
    text = (
        f"__global__ void k(float *x) {{ __shared__ float cell; cell = *x; atomicAdd(&{space}, x[1]); x[2] = cell; }}"
    )
    for pair in ([1e-39, 2e-39], [1e-39, 2e-38], [3e-38, -2.9e-38], [1e-39, 2.0**-100], [1, 2.0**-24]):
        results = [np.float32([*pair, 0]) for _ in range(2)]
        for device, x in zip((cpu, vulkan), results, strict=True):
            cuda_kernel(device, text)(1, 1, (x,))
        assert results[0].tobytes() == results[1].tobytes()


UNIFORM_WARPS = """
__global__ void k(unsigned *x) {
    unsigned v = x[threadIdx.x];
    for (int step = 16; step; step >>= 1) v += __shfl_xor_sync(~0u, v, step) * (threadIdx.x + 1);
    x[threadIdx.x] = v ^ __ballot_sync(~0u, v & 4) ^ __shfl_up_sync(~0u, v, 3, 8);
}
"""
DIVERGENT_WARPS = """
__global__ void k(unsigned *x) {
    unsigned v = x[threadIdx.x];
    if (threadIdx.x % 32 >= 24) return;
    for (unsigned n = v % 5; n; n--) v = v * v + n;
    x[threadIdx.x] = __shfl_sync(0xffffff, v, threadIdx.x / 32 + 5) + __ballot_sync(0xffffff, v & 2);
}
"""


@pytest.mark.parametrize("subgroup_size", [32, 64, 128])
@pytest.mark.parametrize(
    ("text", "gpu", "lockstep"),
    [(UNIFORM_WARPS, "amd64", False), (DIVERGENT_WARPS, "amd64", True), (DIVERGENT_WARPS, "nvidia", False)],
    ids=["uniform", "in lockstep", "reconverging"],
)
def test_warps_in_wide_subgroups(cpu, text, gpu, lockstep, subgroup_size):
    words = np.random.default_rng(1).integers(0, 1 << 32, 96, np.uint32)
    shader = compile_for(PROFILES[gpu].target._replace(subgroup_size=subgroup_size), text, len(words))
    SCRIPT["check_module"](shader.spirv, PROFILES[gpu])
    (program,) = shader._programs
    assert program.target.lockstep == lockstep
    simulated = Workgroup(program, words.tolist()).words
    cuda_kernel(cpu, text)(1, len(words), (words,))
    assert simulated == words.tolist()


@pytest.mark.parametrize("most", [1, 3, 5, 12, 20, 45, 100])
def test_slices_cover_a_grid_in_order(most):
    covered = []
    for (x, y, z), size in slices.slices((5, 4, 3), most):
        assert np.prod(size) <= most
        covered += [((z + k) * 4 + y + j) * 5 + x + i for k, j, i in np.ndindex(size[::-1])]
    assert covered == list(range(60))


def test_slices_grow_when_quick_and_shrink_when_slow():
    pace = slices.Pace(multiprocessors=1, threads=256, has_loops=True)
    stopwatch = slices.Stopwatch()
    sizes = [pace.blocks]
    for elapsed, waited in [(0.001, 0.001), (10, 0), (0.2, 0.2)]:
        with mock.patch("time.monotonic", side_effect=[0, elapsed]):
            stopwatch.note(pace, pace.blocks)
            stopwatch.stop(waited)
        sizes.append(pace.blocks)
    assert sizes == [8, 400, 400, 100]


def spying_on(command):
    return mock.patch.object(instance(), command, wraps=getattr(instance(), command))


def dispatches_of(device, text, grid, block, arguments):
    with spying_on("vkCmdDispatchBase") as dispatch:
        cuda_kernel(device, text)(grid, block, arguments)
    return dispatch.call_count


def test_a_long_launch_is_several_submissions():
    text = """__global__ void k(int *x, int n) {
        int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        if (threadIdx.x == 0) for (int i = 0; i < n; i++) x[block] = x[block] * x[block] + block + gridDim.z;
    }"""
    x = np.zeros(300, np.int32)
    assert dispatches_of(posing_as("intel"), text, (10, 10, 3), 1024, (x, 1)) == 6
    assert (x == np.arange(300) + 3).all()


@pytest.mark.parametrize(("name", "dispatches"), [("apple", 12), ("intel", 1)])
def test_blocks_that_wait_run_in_order_without_forward_progress(name, dispatches):
    text = "__global__ void k(volatile int *x) { while (!x[blockIdx.x]) {} x[blockIdx.x + 1] = x[blockIdx.x] * 2; }"
    x = np.int32([1] + [0] * 12)
    assert dispatches_of(posing_as(name), text, 12, 1, (x,)) == dispatches
    assert x[-1] == 1 << 12


def test_pinned_memory_starts_small_and_its_pointers_may_differ_from_the_device_s():
    """On lavapipe the two are equal, so pretend that the host has the memory somewhere else."""
    device = pumice.Device("vulkan")
    heap = device.backend.heap
    heap.allocate_on_host(1)
    assert [arena.buffer.size for arena in heap.arenas] == [32 << 20]
    heap.allocate_on_host(40 << 20)
    heap.arenas = [HostArena(arena.buffer, (index + 1) << 40) for index, arena in enumerate(heap.arenas)]
    small, large = (Array(device, (size,), np.dtype(np.int32), host_visible=True) for size in (4, 10 << 20))
    assert (small.address >> 40, large.address >> 40) == (1, 2)
    small.copy_from(np.int32([10, 20, 30, 40]))
    plain = device.array(np.int32([1, 2, 3, 4]))
    text = "__global__ void k(int **p) { int i = threadIdx.x; p[2][i] = atomicAdd(p[0] + i, p[1][i]); }"
    cuda_kernel(device, text)(1, 4, (np.uint64([small.address, plain.address, large.address]),))
    assert (small.numpy().tolist(), large.numpy()[:4].tolist()) == ([11, 22, 33, 44], [10, 20, 30, 40])


def test_an_array_can_be_as_large_as_the_driver_allows(vulkan):
    largest = vulkan.backend.adapter.largest_allocation
    address = vulkan.backend.allocate(largest)
    vulkan.backend.write(address + largest - 4, memoryview(b"last"))
    last = bytearray(4)
    vulkan.backend.read(address + largest - 4, memoryview(last))
    assert last == b"last"
    vulkan.backend.free(address)
    with pytest.raises(pumice.OutOfMemoryError, match="allocates at once"):
        vulkan.backend.allocate(largest + 1)
    assert not vulkan.backend.heap.undivided


@pytest.mark.parametrize(
    ("offset", "pattern", "extent"),
    [(0, b"abcd", (4000, 1, 1)), (1, b"x", (3001, 1, 1)), (2, b"ab", (1000, 1, 1)), (4, b"ab", (302, 5, 1))],
)
def test_fills_upload_only_their_edges(vulkan, offset, pattern, extent):
    array = vulkan.array(np.zeros(4096, np.uint8))
    with mock.patch.object(vulkan.backend, "write_rows", wraps=vulkan.backend.write_rows) as upload:
        Fill(Place(vulkan.backend, array.address + offset, row_pitch=512), pattern, extent).run()
    assert sum(len(call.args[2]) for call in upload.call_args_list) <= 10
    expected = bytearray(4096)
    for start in range(offset, 512 * extent[1], 512):
        expected[start : start + extent[0]] = pattern * (extent[0] // len(pattern))
    assert array.numpy().tobytes() == expected


def test_a_loss_at_submission_fails_the_launch():
    device = pumice.Device("vulkan")
    kernel = cuda_kernel(device, "__global__ void k() {}")
    lost = VulkanError("vkQueueSubmit failed with VK_ERROR_DEVICE_LOST")
    with mock.patch.object(instance(), "vkQueueSubmit", side_effect=lost), pytest.raises(pumice.LaunchError):
        kernel(1, 1)
        device.synchronize()


def test_a_pipeline_is_made_from_the_driver_s_stored_data():
    text = "__global__ void stored(int *x) { *x = 7; }"
    vk = instance()
    sizes = []
    for _ in range(2):
        device = pumice.Device("vulkan")
        x = np.zeros(1, np.int32)
        with mock.patch.object(vk, "vkCreatePipelineCache", wraps=vk.vkCreatePipelineCache) as create:
            create.argtypes = create._mock_wraps.argtypes
            cuda_kernel(device, text)(1, 1, (x,))
        assert x[0] == 7
        sizes.append(create.call_args.args[1].initialDataSize)
    assert sizes[0] == 0 < sizes[1]


def test_loads_from_restricted_constants_are_decorated(vulkan):
    text = "__global__ void k(const int4 *__restrict__ x, int *__restrict__ y) { *y += x->x * x->y + x->z * x->w; }"
    shader = pumice.compile(text, language="cuda")
    SCRIPT["check_module"](shader.spirv, PROFILES["nvidia"])
    assert disassembly(shader.spirv).count("NonWritable") == disassembly(shader.spirv).count("Restrict") == 1
    y = np.int32([100])
    cuda_kernel(vulkan, text)(1, 1, (np.int32([2, 3, 4, 5]), y))
    assert y[0] == 126


PRODUCT = """
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void k(const ELEMENT *a, const ELEMENT *b, SUM *c) {
    extern __shared__ SUM spare[];
    fragment<matrix_a, 32, 8, 16, ELEMENT, row_major> x;
    fragment<matrix_b, 32, 8, 16, ELEMENT, row_major> y;
    fragment<accumulator, 32, 8, 16, SUM> sums;
    int warp = threadIdx.x / 32;
    spare[threadIdx.x] = warp;
    fill_fragment(sums, spare[threadIdx.x]);
    load_matrix_sync(x, a + warp * 512, 16);
    load_matrix_sync(y, b, 8);
    #pragma unroll 1
    for (int i = 0; i <= warp; i++) mma_sync(sums, x, y, sums);
    store_matrix_sync(c + warp * 256, sums, 8, mem_row_major);
}
"""


HALVES = {"ELEMENT": "half", "SUM": "float"}


@pytest.mark.parametrize(
    ("defines", "dtype", "shared_bytes", "is_cooperative"),
    [
        (HALVES, np.float16, 256, True),
        (HALVES, np.float16, 31 << 10, False),
        ({"ELEMENT": "signed char", "SUM": "int"}, np.int8, 256, True),
    ],
)
def test_matrix_products_are_cooperative_while_shared_memory_has_room(defines, dtype, shared_bytes, is_cooperative):
    device = posing_as("nvidia")
    if device.target.subgroup_size != 8:
        pytest.skip("lavapipe has cooperative matrices only with subgroups of 8")
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-4, 5, shape).astype(dtype) for shape in ((2, 32, 16), (16, 8)))
    c = np.zeros((2, 32, 8), np.float32 if dtype is np.float16 else np.int32)
    kernel = cuda_kernel(device, PRODUCT, defines=defines)
    kernel(1, 64, (a, b, c), shared_bytes)
    warps = np.arange(2)[:, None, None]
    assert (c == warps + (warps + 1) * (a.astype(int) @ b)).all()
    plan = kernel.variant_for((1, 1, 1), (64, 1, 1), shared_bytes).plan
    assert (plan.stages_matrices, plan.scratch_bytes) == (is_cooperative, 0)


def test_cooperative_matrices_can_be_promised():
    shader = pumice.compile(PRODUCT, language="cuda", defines=HALVES, block=64, promises=["cooperative_matrices"])
    SCRIPT["check_module"](shader.spirv, PROFILES["nvidia"])
    assert "OpCooperativeMatrixMulAddKHR" in disassembly(shader.spirv)


@pytest.mark.parametrize(("blocks", "submissions"), [(1, 7), (16, 13)])
def test_launches_share_submissions_as_far_as_the_watchdog_allows(blocks, submissions):
    device = SCRIPT["lavapipe_as"](PROFILES["intel"])
    text = "__global__ void k(int *x) { if (!threadIdx.x && !blockIdx.x) do ++*x; while (*x * *x % 7 != 1); }"
    x = device.zeros(1, np.int32)
    kernel = cuda_kernel(device, text)
    with spying_on("vkQueueSubmit") as submit, mock.patch.object(backend, "call_in_a_moment"):
        for _ in range(40):
            kernel(blocks, 1024, (x,))
        device.synchronize()
    assert (submit.call_count, x.numpy()[0]) == (submissions, 139)


def test_small_temporary_arrays_and_uploads_do_not_wait_for_the_device(vulkan):
    kernel = cuda_kernel(vulkan, "__global__ void k(int *sum, int *x, int *y) { *sum = *x + *y; }")
    total = vulkan.zeros(1, np.int32)
    kernel(1, 1, (total, total, total))
    vulkan.synchronize()
    with spying_on("vkQueueWaitIdle") as wait:
        for number in range(10):
            before = total
            total = vulkan.empty(1, np.int32)
            kernel(1, 1, (total, before, vulkan.array(np.int32([number]))))
    assert (wait.call_count, total.numpy()[0]) == (0, 45)


def test_a_launch_that_was_held_back_runs_though_nobody_waits_for_it(vulkan):
    count = host_bytes(vulkan.backend.allocate(4, host_visible=True), 4).view(np.int32)
    count[0] = 0
    kernel = cuda_kernel(vulkan, "__global__ void k(int *x) { ++*x; }")
    for _ in range(10):
        kernel(1, 1, (np.uint64(count.ctypes.data),))
    deadline = time.monotonic() + 60
    while count[0] < 10 and time.monotonic() < deadline:
        time.sleep(0.001)
    assert count[0] == 10


@contextmanager
def blocked(device):
    """Another thread keeps the main channel, as it would for a kernel that waits."""
    turns = device.backend.turns
    has_turn = threading.Event()
    may_end = threading.Event()

    def block():
        with turns.take(), turns.blocked_by("spin"):
            has_turn.set()
            may_end.wait()

    device.synchronize()
    with ThreadPoolExecutor() as pool:
        pool.submit(block)
        has_turn.wait()
        try:
            yield may_end
        finally:
            may_end.set()


def test_work_goes_to_a_further_queue_while_a_kernel_waits(capfd):
    """Lavapipe has one queue, which here stands for the second too. A discrete GPU's memory cannot be mapped."""
    device = pumice.Device("vulkan")
    kernel = cuda_kernel(device, '__global__ void k(int *x) { printf("%d\\n", x[threadIdx.x] += 5); assert(*x < 9); }')
    x = device.empty(100, np.int32)
    device.backend.turns._unused_queues = [0, 0]
    device.backend.heap.locate(x.address)[0].is_mapped = False
    with blocked(device):
        Fill(Place(device.backend, x.address), b"\1\0\0\0", (400, 1, 1)).run()
        kernel(1, 1, (x,))
        assert x.numpy().tolist() == [6] + [1] * 99
        with pytest.raises(pumice.LaunchError, match=r"x < 9"):
            kernel(1, 1, (x,))
    assert capfd.readouterr().out == "6\n11\n"
    assert {spare.device for spare in device.backend.turns._spares} == {device.backend.device}


def test_work_that_finds_no_queue_says_why_it_waits():
    device = SCRIPT["lavapipe_as"](PROFILES["intel"])
    device.backend.adapter.import_alignment = 0
    x = np.zeros(1, np.int32)
    kernel = cuda_kernel(device, "__global__ void k(int *x) { *x = 7; }")
    with blocked(device) as may_end, mock.patch.object(turns, "_PATIENCE_SECONDS", 0), mock.patch("sys.stderr") as err:
        err.write.side_effect = lambda text: may_end.set()
        kernel(1, 1, (x,))
    assert "spin seems to be waiting" in err.write.call_args_list[0].args[0]
    assert x[0] == 7


def test_a_barrier_makes_global_memory_visible_only_after_a_write():
    text = """__global__ void k(int *x) {
        __shared__ int tile[64];
        tile[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        x[threadIdx.x] = tile[63 - threadIdx.x];
        __syncthreads();
        x[64 + threadIdx.x] = x[threadIdx.x ^ 1];
    }"""
    shader = pumice.compile(text, language="cuda")
    SCRIPT["check_module"](shader.spirv, PROFILES["nvidia"])
    semantics = re.findall(r"Op(\w+)Barrier .*%uint_(\d+)", disassembly(shader.spirv))
    controls = [int(bits) & MemorySemantics.UniformMemory for kind, bits in semantics if kind == "Control"]
    assert [kind for kind, _ in semantics] == ["Memory", "Control", "Memory", "Control"]
    assert controls == [0, MemorySemantics.UniformMemory]
