"""Times five Triton kernels and five functions under `torch.compile`, beside PyTorch's own CPU operators in float32.

Usage: scripts/with-torch pumice exec --device cpu -- python benchmarks/triton_jobs.py [NAME...]
"""

import statistics
import sys
import time
import timeit
from collections.abc import Callable
from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch.nn import functional

SETTLING_SECONDS = 0.02  # lets the other side's threads stop spinning


class Job(NamedTuple):
    inputs: list[torch.Tensor]
    kernel: Callable[..., torch.Tensor]
    peer: Callable[..., torch.Tensor]
    tolerance: float = 1e-3


@triton.jit
def rms_norm(x, weight, out, n, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + j, j < n, other=0.0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row, 0) / n + 1e-6)
    tl.store(out + tl.program_id(0) * n + j, row * scale * tl.load(weight + j, j < n), j < n)


@triton.jit
def cross_entropy(logits, labels, out, n, BLOCK: tl.constexpr):
    logits += tl.program_id(0) * n
    top = -float("inf")
    mass = 0.0
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        part = tl.load(logits + j, j < n, other=-float("inf"))
        new_top = tl.maximum(top, tl.max(part, 0))
        mass = mass * tl.exp(top - new_top) + tl.sum(tl.exp(part - new_top), 0)
        top = new_top
    tl.store(out + tl.program_id(0), top + tl.log(mass) - tl.load(logits + tl.load(labels + tl.program_id(0))))


@triton.jit
def transpose(x, out, height, width, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    inside = (rows < height) & (columns < width)
    tl.store(out + columns * height + rows, tl.load(x + rows * width + columns, inside), inside)


@triton.jit
def linear(x, weight, out, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr, SUMS: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), SUMS)
    for start in range(0, k, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        left = tl.load(x + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), other=0)
        right = tl.load(weight + columns * k + inner[:, None], (columns < n) & (inner[:, None] < k), other=0)
        total = tl.dot(left, right, total, out_dtype=SUMS)
    tl.store(out + rows * n + columns, tl.maximum(total, 0), (rows < m) & (columns < n))


def launcher(kernel, grid, shape, dtype, *rest):
    def launch(*inputs):
        out = torch.empty(shape, dtype=dtype, device="cuda")
        kernel[grid](*inputs, out, *rest)
        return out

    return launch


def compiled(inputs, function, tolerance=1e-3):
    return Job(inputs, torch.compile(function), function, tolerance)


def relu_of_linear(x, weight):
    return functional.linear(x.float(), weight.float()).relu()


def jobs():
    tokens = torch.randn(2048, 1536)
    scales = torch.rand(1536)
    logits = torch.randn(128, 32000)
    labels = torch.randint(32000, (128,))
    images = torch.randn(16, 64, 56, 56)
    m, n, k = 1000, 1536, 768
    halves = [torch.randn(m, k).half(), torch.randn(n, k).half() / 8]
    bytes_ = [torch.randint(-9, 9, (rows, k), dtype=torch.int8) for rows in (m, n)]
    return {
        "rms_norm_bf16": Job(
            [tokens.bfloat16(), scales.bfloat16()],
            launcher(rms_norm, (2048,), tokens.shape, torch.bfloat16, 1536, 2048),
            lambda x, weight: functional.rms_norm(x, (1536,), weight, 1e-6),
            2e-2,
        ),
        "cross_entropy": Job(
            [logits, labels],
            launcher(cross_entropy, (128,), (128,), torch.float32, 32000, 2048),
            lambda x, y: functional.cross_entropy(x, y, reduction="none"),
        ),
        "transpose": Job(
            [tokens],
            launcher(transpose, (64, 48), (1536, 2048), torch.float32, 2048, 1536, 32),
            lambda x: x.T.contiguous(),
        ),
        "linear_f16": Job(
            halves, launcher(linear, (8, 12), (m, n), torch.float16, m, n, k, 128, 32, tl.float32), relu_of_linear, 1e-2
        ),
        "linear_int8": Job(
            bytes_, launcher(linear, (16, 24), (m, n), torch.int32, m, n, k, 64, 64, tl.int32), relu_of_linear
        ),
        "bias_gelu": compiled([tokens, scales], lambda x, bias: functional.gelu(x + bias)),
        "add_norm_f16": compiled(
            [tokens.half(), tokens.flip(0).half()], lambda x, y: functional.layer_norm(x + y, (1536,)), 1e-2
        ),
        "column_mean": compiled([tokens], lambda x: x.mean(0)),
        "batch_norm": compiled([images], lambda x: functional.batch_norm(x, None, None, training=True).relu()),
        "max_pool": compiled([images], lambda x: functional.max_pool2d(x, 3, 2, 1)),
    }


def best_milliseconds(function, inputs):
    def run():
        function(*inputs)
        torch.cuda.synchronize()

    time.sleep(SETTLING_SECONDS)
    return 1e3 * min(timeit.repeat(run, number=1, repeat=5))


def main():
    torch.manual_seed(0)
    speedups = []
    print(f"{'ms':14}{'first call':>12}{'pytorch cpu':>13}{'pumice':>10}")
    for name, job in jobs().items():
        if sys.argv[1:] and name not in sys.argv:
            continue
        ours = [x.cuda() for x in job.inputs]
        theirs = [x.float() if x.is_floating_point() else x for x in job.inputs]
        start = time.perf_counter()
        result = job.kernel(*ours).cpu()
        first = 1e3 * (time.perf_counter() - start)
        torch.testing.assert_close(result.float(), job.peer(*theirs), rtol=job.tolerance, atol=job.tolerance)
        laps = [(best_milliseconds(job.peer, theirs), best_milliseconds(job.kernel, ours)) for _ in range(3)]
        peer, own = map(min, zip(*laps, strict=True))
        speedups.append(peer / own)
        print(f"{name:14}{first:12.0f}{peer:13.2f}{own:10.2f}{peer / own:7.2f}x", flush=True)
    print(f"{statistics.geometric_mean(speedups):.2f}x PyTorch's CPU operators (geometric mean)")


if __name__ == "__main__":
    main()
