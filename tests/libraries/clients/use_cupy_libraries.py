"""CuPy's ordinary operations that need a library."""

import cupy as cp
import numpy as np

rng = np.random.default_rng(0)


def same(function, *arrays):
    result = function(cp, *map(cp.asarray, arrays))
    np.testing.assert_allclose(result.get(), function(np, *arrays), rtol=1e-4, atol=1e-5)


a, b = rng.random((2, 6, 6))
same(lambda xp, a, b: a @ b, a, b)
same(lambda xp, a, b: a @ b, *rng.random((2, 3, 4, 4), np.float32))
same(lambda xp, a, b: xp.linalg.solve(a, b), a, b)
same(lambda xp, a: xp.linalg.svd(a)[1], a)
same(lambda xp, a: xp.linalg.eigvalsh(a), a)
same(lambda xp, a: xp.fft.rfft2(a), a)

cp.random.seed(1)
first = cp.random.standard_normal(1000).get()
cp.random.seed(1)
np.testing.assert_array_equal(cp.random.standard_normal(1000).get(), first)
assert abs(first.mean()) < 0.15 and abs(first.std() - 1) < 0.1
