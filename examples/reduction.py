"""Sums an array with warp shuffles and an atomic, from source in a string. Usage: reduction.py [DEVICE]"""

import sys

import numpy as np

import pumice

SOURCE = """
__global__ void sum(const int* values, int n, int* total) {
    int mine = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) mine += values[i];
    for (int distance = 16; distance; distance /= 2) mine += __shfl_down_sync(~0u, mine, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(total, mine);
}
"""

device = pumice.Device(sys.argv[1] if sys.argv[1:] else None)
values, total = np.arange(1000, dtype=np.int32), np.zeros(1, np.int32)
device.load(SOURCE, language="cuda").kernel("sum")(4, 64, (values, len(values), total))
print(f"The sum is {total[0]}, on {device.name}")
