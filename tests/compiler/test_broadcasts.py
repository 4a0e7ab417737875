"""A race that GPUs forgive: a broadcast's place in shared memory is reused after a long loop, with no barrier."""

import numpy as np
import pytest
from helpers import cuda_kernel

import pumice

SOURCE = """__global__ void k(float *x, int n) {
    extern __shared__ float s[];
    if (threadIdx.x == 0) s[0] = x[0];
    __syncthreads();
    float offset = s[0], sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += x[i] - offset;
    sum += __shfl_down_sync(~0u, sum, 1);
    if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 4) x[threadIdx.x] = s[threadIdx.x];
}"""


def test_every_warp_gets_the_broadcast():
    x = np.arange(5, 517, dtype=np.float32)
    expected = (x - 5).reshape(4, 4, 32)[..., :2].sum(axis=(0, 2))
    cuda_kernel(pumice.Device("cpu"), SOURCE)(1, 128, (x, 512), shared_bytes=16)
    np.testing.assert_array_equal(x[:4], expected)


def test_the_checker_still_reports_the_race():
    with pytest.raises(pumice.LaunchError, match="race"):
        kernel = cuda_kernel(pumice.Device("cpu", check=True), SOURCE)
        kernel(1, 128, (np.arange(5, 517, dtype=np.float32), 512), shared_bytes=16)
