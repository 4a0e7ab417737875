"""A launch that repeats an earlier one takes a shortcut, which must not change what the kernel gets."""

import numpy as np
from helpers import cuda_kernel

DESCEND = """__device__ __noinline__ int descend(int depth) {
    volatile int frame[64];
    for (int i = 0; i < 64; i++) frame[i] = depth;
    return depth ? descend(depth - 1) + frame[depth % 64] : 0; }
__global__ void k(int *out, int depth) { *out = descend(depth); }"""


def test_a_dict_after_a_tuple_passes_its_values(device):
    module = device.load(
        """__device__ int kept; __global__ void keep(int a, int b) { kept = 10 * a + b; }
        __global__ void get(int *out) { *out = kept; }""",
        language="cuda",
    )
    out = np.zeros(1, np.int32)
    for arguments, expected in [((5, 6), 56), ({0: 7, 1: 8}, 78), ({1: 2, 0: 3}, 32), ([1, 9], 19)]:
        module.kernel("keep")(1, 1, arguments)
        module.kernel("get")(1, 1, (out,))
        assert out[0] == expected


def test_a_larger_stack_reaches_a_kernel_that_has_already_run(device):
    own = type(device)(device.name)
    kernel, out = cuda_kernel(own, DESCEND), own.zeros(1, np.int32)
    kernel(1, 1, (out, 10))
    own.set_stack_size(32 << 10)
    kernel(1, 1, (out, 100))
    assert out.numpy()[0] == 5050
