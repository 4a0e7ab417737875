"""Device `malloc` gives distinct memory, and does not fail while the heap has room."""

import numpy as np
import pytest
from helpers import cuda_kernel

import pumice

SOURCE = """
extern "C" __global__ void take(const long long *sizes, long long *blocks) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (sizes[t] >= 0) blocks[t] = (long long)malloc(sizes[t]);
}
extern "C" __global__ void give(const long long *blocks) { free((void *)blocks[blockIdx.x * blockDim.x + threadIdx.x]); }
extern "C" __global__ void churn(int *faults) {
    unsigned t = blockIdx.x * blockDim.x + threadIdx.x, state = t;
    volatile unsigned *held[3] = {};
    unsigned counts[3] = {};
    for (int round = 0; round < 33; round++) {
        int slot = round % 3;
        for (unsigned i = 0; i < counts[slot]; i += 3) if (held[slot][i] != t) atomicAdd(faults, 1);
        free((void *)held[slot]);
        if (round >= 30) continue;
        state = state * 1664525 + 1013904223;
        counts[slot] = (state >> 22) >> (state >> 8 & 7);
        held[slot] = (unsigned *)malloc(4 * counts[slot]);
        if (!held[slot]) { atomicAdd(faults + 1, 1); counts[slot] = 0; }
        for (unsigned i = 0; i < counts[slot]; i += 3) held[slot][i] = t;
    }
}"""
MB = 1 << 20
HEAP_BYTES = 4 * MB


class Heap:
    def __init__(self, device):
        self.module = device.load(SOURCE, language="cuda")

    def run(self, name, *arrays):
        self.module.kernel(name)(len(arrays[0]) // 64, 64, arrays)

    def take(self, sizes):
        """Allocates all at once, and checks that the blocks are aligned and do not overlap."""
        padded = np.pad(np.array(sizes, np.int64), (0, -len(sizes) % 64), constant_values=-1)
        blocks = np.zeros_like(padded)
        self.run("take", padded, blocks)
        order = np.argsort(blocks)[np.count_nonzero(blocks == 0) :]
        assert (np.diff(blocks[order]) >= np.maximum(padded[order][:-1], 1)).all()
        assert not (blocks % 16).any()
        return blocks[: len(sizes)]

    def give(self, blocks):
        self.run("give", np.pad(blocks, (0, -len(blocks) % 64)))


@pytest.fixture(params=["cpu", "vulkan"])
def heap(request):
    device = pumice.Device(request.param)
    device.services.set_heap_size(HEAP_BYTES)
    return Heap(device)


def test_freed_memory_serves_any_size(heap):
    for size in (240, 4080, 48, MB - 16, 65520, HEAP_BYTES):
        blocks = heap.take([size] * max(1, HEAP_BYTES // (size + 16)))
        assert blocks.all(), size
        heap.give(blocks)


def test_a_full_heap_gives_null_until_there_is_a_hole(heap):
    blocks = heap.take([1008] * 5000)
    blocks = np.sort(blocks[blocks != 0])
    assert HEAP_BYTES <= len(blocks) * 1024 < HEAP_BYTES + 4096
    heap.give(blocks[100:3000:2])
    assert not heap.take([1009, HEAP_BYTES + MB, (1 << 63) - 1]).any()
    heap.give(blocks[[1001, 1003]])
    assert heap.take([5 * 1024 - 16]).tolist() == [blocks[1000]]
    assert heap.take([496] * 2 * (1450 - 3)).all()


def test_blocks_that_stay_do_not_split_the_heap(heap):
    for _ in range(10):
        passing = heap.take([3000] * 100)
        heap.give(passing)
        assert heap.take([0, 10]).all()
    assert heap.take([HEAP_BYTES - 1000]).all()


def test_threads_allocate_and_free_at_once(heap):
    faults = np.zeros(2, np.int32)
    heap.module.kernel("churn")(8, 64, (faults,))
    assert faults.tolist() == [0, 0]
    assert heap.take([HEAP_BYTES]).all()


def test_the_size_is_fixed_by_the_first_use(heap):
    heap.take([1])
    with pytest.raises(pumice.Error, match="cannot change"):
        heap.module.device.services.set_heap_size(2 * HEAP_BYTES)


def test_a_buffer_of_zeros_is_a_heap_of_the_default_size():
    """That is what the manual asks of those who run the SPIR-V themselves."""
    device = pumice.Device("cpu")
    buffer = device.zeros(32 * MB, np.uint8)
    device.backend.services.buffers["heap"] = buffer.address
    blocks = Heap(device).take([MB - 16] * 40)
    assert np.count_nonzero(blocks) == 31
    assert blocks.max() + MB <= buffer.address + 32 * MB


def test_malloc_in_a_recursive_function(device):
    text = """struct Node { Node *left, *right; };
    __device__ __noinline__ Node *grow(int depth) { return depth ? new Node{grow(depth - 1), grow(depth - 1)} : 0; }
    __device__ __noinline__ int fell(Node *node) {
        if (!node) return 0;
        int count = 1 + fell(node->left) + fell(node->right);
        delete node;
        return count;
    }
    __global__ void k(int *out) { out[threadIdx.x] = fell(grow(threadIdx.x % 5)); }"""
    out = np.zeros(40, np.int32)
    cuda_kernel(device, text)(1, 40, (out,))
    assert out.tolist() == [2 ** (t % 5) - 1 for t in range(40)]
