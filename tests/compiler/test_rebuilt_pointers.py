"""A pointer that has been through integer arithmetic still reaches its object, and its stores still reach the host."""

import numpy as np

# The offset is a 64-bit argument, so it could be taken for the pointer, and the rounded address for an offset.
ROUNDED = """__device__ int *rounded(int *start, size_t offset) {
    return (int *)(((size_t)start + 11) / 12 * 12 + offset);
}
extern "C" __global__ void to_global(int *out, size_t offset) { *rounded(out, offset) = 7; }
extern "C" __global__ void to_shared(int *out, size_t offset) {
    __shared__ int cells[8];
    cells[threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x == 0) *rounded(cells, offset) = 7;
    __syncthreads();
    out[threadIdx.x] = cells[threadIdx.x];
}"""


def test_a_store_through_a_rounded_pointer(device):
    module = device.load(ROUNDED, language="cuda")
    for name in ("to_global", "to_shared"):
        out = np.zeros(8, np.int32)
        module.kernel(name)(1, 8, (out, 4))
        assert sorted(out) == [0] * 7 + [7], name
