import cupy as cp
import numpy as np
import triton
import triton.language as tl


class Tensor:
    """What Triton needs of a tensor, without PyTorch."""

    def __init__(self, host):
        self.array, self.dtype = cp.asarray(host), host.dtype.name

    def data_ptr(self):
        return self.array.data.ptr


@triton.jit
def add(out, x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < n) + tl.load(y + at, at < n), at < n)


@triton.jit
def softmax(out, x, n, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + column
    row = tl.load(x + at, column < n, -float("inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, weights / tl.sum(weights, 0), column < n)


@triton.jit
def layer_norm(out, x, gain, n, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * n + column, column < n
    row = tl.load(x + at, inside, 0.0)
    centred = tl.where(inside, row - tl.sum(row, 0) / n, 0.0)
    scale = 1 / tl.sqrt(tl.sum(centred * centred, 0) / n + 1e-5)
    tl.store(out + at, centred * scale * tl.load(gain + column, inside), inside)


@triton.jit
def product(out, a, b, n, k, TILE: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        inner = start + tl.arange(0, TILE)
        total = tl.dot(tl.load(a + rows[:, None] * k + inner), tl.load(b + inner[:, None] * n + columns), total)
    tl.store(out + rows[:, None] * n + columns, total)


def check(kernel, grid, expected, *arguments, **options):
    out = Tensor(np.zeros(expected.shape, np.float32))
    compiled = kernel[grid](out, *(Tensor(a) if isinstance(a, np.ndarray) else a for a in arguments), **options)
    np.testing.assert_allclose(out.array.get(), expected, rtol=1e-4, atol=1e-5)
    return compiled


rng = np.random.default_rng(0)
x, y = rng.normal(size=(2, 20, 300)).astype(np.float32)
check(add, (12,), x + y, x, y, x.size, 512)
check(softmax, (20,), np.exp(x) / np.exp(x).sum(1, keepdims=True), x, 300, 512)
normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
check(layer_norm, (20,), normal * y[0], x, y[0], 300, 512)
a, b = rng.normal(size=(64, 128)).astype(np.float16), rng.normal(size=(128, 96)).astype(np.float16)
check(product, (2, 3), a.astype(np.float64) @ b, a, b, 96, 128, 32)
# A deep pipeline needs more shared memory than a kernel gets without asking.
compiled = check(product, (2, 3), a.astype(np.float64) @ b, a, b, 96, 128, 32, num_stages=14)
assert compiled.metadata.shared > 48 << 10
