"""Products of 1024 by 1024 matrices on the CPU device, by MLX's GEMM, Triton and `wmma`, beside NumPy's.

Usage: scripts/with-tools pumice exec --device cpu -- python benchmarks/matrices.py
"""

import os
import struct
import time
import timeit
from pathlib import Path

import cupy
import numpy as np
import triton
import triton.language as tl

import pumice

N = 1024
A, B = np.random.default_rng(0).normal(size=(2, N, N)).astype(np.float16).astype(np.float32)


def with_numpy():
    out = np.empty_like(A)
    return lambda: np.matmul(A, B, out=out), lambda: out


def with_mlx():
    device = pumice.Device("cpu")
    tiles = (N // 64, N // 64)
    constants = {10: False, 100: False, 110: False, "align_M": True, "align_N": True, "align_K": True}
    name = "steel_gemm_fused_nn_float32_float32_bm64_bn64_bk16_wm2_wn2"
    kernel = device.load(os.environ["MLX_METALLIB"]).kernel(name, constants)
    out = device.zeros((N, N))
    plan = struct.pack("<8i3q3i4x", *[N] * 6, *tiles, 0, 0, 0, 0, N // 16, 1)
    arguments = device.array(A), device.array(B), None, out, plan
    return lambda: (kernel(tiles, (32, 2, 2), arguments), device.synchronize()), out.numpy


@triton.jit
def product(out, a, b, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        total = tl.dot(tl.load(a + rows[:, None] * n + inner), tl.load(b + inner[:, None] * n + columns), total)
    tl.store(out + rows[:, None] * n + columns, total)


class Tensor:
    """What Triton needs of a tensor, without PyTorch."""

    def __init__(self, host):
        self.array = cupy.asarray(host)
        self.dtype = host.dtype.name

    def data_ptr(self):
        return self.array.data.ptr


def with_triton(dtype):
    out = Tensor(np.zeros_like(A))
    a = Tensor(A.astype(dtype))
    b = Tensor(B.astype(dtype))
    return lambda: (product[N // 64, N // 64](out, a, b, N, 64, 32), cupy.cuda.Device().synchronize()), out.array.get


def with_wmma(name, grid, block):
    device = pumice.Device("cpu")
    kernel = device.load(Path(__file__).with_name("wmma_kernels.cu")).kernel(name)
    out = device.zeros((N, N))
    arguments = device.array(A.astype(np.float16)), device.array(B.astype(np.float16)), out, np.int32(N)
    return lambda: (kernel(grid, block, arguments), device.synchronize()), out.numpy


def main():
    if slowing := {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} & os.environ.keys():
        raise SystemExit(f"Unset {' and '.join(sorted(slowing))}, which can slow NumPy.")
    entrants = {"NumPy": with_numpy(), "MLX, f32": with_mlx()}
    entrants |= {"Triton, f16": with_triton(np.float16), "Triton, tf32": with_triton(np.float32)}
    entrants["wmma, tiled"] = with_wmma("tiled", (N // 128, N // 128), 128)
    entrants["wmma, plain"] = with_wmma("plain", (N // 64, N // 64), (128, 4))
    best = {}
    for name, (run, read) in entrants.items():
        first = timeit.timeit(run, number=1)
        np.testing.assert_allclose(read(), A @ B, atol=1e-2)
        time.sleep(0.5)  # NumPy's threads spin for a while
        best[name] = min(timeit.repeat(run, number=1, repeat=15))
        print(f"{name:14}{1e3 * best[name]:7.1f} ms, {best['NumPy'] / best[name]:.2f} of NumPy's; first {first:.1f} s")


if __name__ == "__main__":
    main()
