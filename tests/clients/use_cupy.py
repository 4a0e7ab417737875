import ctypes

import cupy as cp
import numpy as np

rng = np.random.default_rng(0)
x, n = rng.normal(size=(37, 300)).astype(np.float32), rng.integers(-50, 50, 5000, np.int32)
CHECKS = [
    lambda xp, x, n: xp.exp(x * 0.5) + xp.abs(x),
    lambda xp, x, n: xp.where(n % 3 == 0, n // 7, n << 2),
    lambda xp, x, n: x.astype(xp.float16).astype(xp.float64),
    lambda xp, x, n: x.sum(axis=1),
    lambda xp, x, n: x.argmax(axis=0),
    lambda xp, x, n: n.min(),
    lambda xp, x, n: x[::-2, 5:200:3].T.copy(),
    lambda xp, x, n: x.ravel()[n],
    lambda xp, x, n: n[n > 40],
    lambda xp, x, n: xp.sort(x),
    lambda xp, x, n: xp.sort(x, axis=0),
    lambda xp, x, n: xp.argsort(n, kind="stable"),
    lambda xp, x, n: xp.cumsum(n),
    lambda xp, x, n: xp.cumsum(x, axis=1),
]
for check in CHECKS:
    np.testing.assert_allclose(check(cp, cp.asarray(x), cp.asarray(n)).get(), check(np, x, n), rtol=1e-5, atol=1e-4)

text = 'extern "C" __global__ void twice(int* data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }'
with cp.cuda.Stream() as stream:
    data, start, end = cp.asarray(n), stream.record(cp.cuda.Event()), cp.cuda.Event()
    cp.RawKernel(text, "twice")((50,), (100,), (data,))
    stream.record(end).synchronize()
np.testing.assert_array_equal(data.get(), 2 * n)
assert cp.cuda.get_elapsed_time(start, end) > 0
assert cp.cuda.runtime.getDeviceProperties(0)["name"].startswith(b"Pumice")
np.testing.assert_raises(cp.cuda.memory.OutOfMemoryError, cp.empty, 1 << 45)

# CuPy has CUB's routines only as machine code, so NumPy serves them.
cp._core.set_routine_accelerators(["cub"])
table = np.asfortranarray(np.arange(24.0).reshape(4, 6) * 7 % 11)
for function in (
    lambda xp, x: x.sum(),
    lambda xp, x: x.max(axis=0, keepdims=True),
    lambda xp, x: x.ravel().argmax(),
    lambda xp, x: x.cumsum(),
    lambda xp, x: xp.histogram(x, 3)[0],
    lambda xp, x: xp.bincount(x.ravel().astype(int)),
):
    np.testing.assert_array_equal(function(cp, cp.asarray(table)).get(), function(np, table), strict=True)
cp._core.set_routine_accelerators([])

# A sort keeps zeros of both signs in their order, as a stable one does.
zeros = np.tile(np.float32([0, -0.0, 1, -0.0]), 100)
assert cp.sort(cp.asarray(zeros)).get().tobytes() == np.sort(zeros, kind="stable").tobytes()

# NumPy does the sorts, and must not take subnormals for zeros when the host does.
subnormals, libc, mode = cp.asarray(np.uint32([3, 1, 2]).view(np.float32)), ctypes.CDLL(None), (ctypes.c_uint32 * 2)()
libc.fegetmode(mode)
mode[1] |= 0x8040  # flush-to-zero and denormals-are-zero, in MXCSR
libc.fesetmode(mode)
assert cp.argsort(subnormals).get().tolist() == [1, 2, 0]
