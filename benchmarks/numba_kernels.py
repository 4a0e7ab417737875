"""Prints the median seconds for one launch and wait of a Numba kernel, once it is compiled, and checks the result."""

import statistics
import sys
import time
import warnings

import numpy as np
from numba import cuda, float32

BLOCK = 128


@cuda.jit
def saxpy(x, out):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = float32(2.5) * x[i] + float32(1)


@cuda.jit
def block_sums(x, out):
    partial = cuda.shared.array(BLOCK, float32)
    thread = cuda.threadIdx.x
    partial[thread] = x[cuda.grid(1)]
    step = BLOCK // 2
    while step:
        cuda.syncthreads()
        if thread < step:
            partial[thread] += partial[thread + step]
        step //= 2
    if thread == 0:
        out[cuda.blockIdx.x] = partial[0]


def main(name: str, threads: int) -> None:
    warnings.filterwarnings("ignore", ".*low occupancy")
    x = np.random.default_rng(0).random(threads, np.float32)
    kernel, expected = {"saxpy": (saxpy, 2.5 * x + 1), "block_sums": (block_sums, x.reshape(-1, BLOCK).sum(1))}[name]
    on_device = cuda.to_device(x)
    out = cuda.to_device(np.zeros_like(expected))
    kernel[1, BLOCK](on_device, out)
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        kernel[threads // BLOCK, BLOCK](on_device, out)
        cuda.synchronize()
        times.append(time.perf_counter() - start)
    np.testing.assert_allclose(out.copy_to_host(), expected, rtol=1e-5)
    print(statistics.median(times))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
