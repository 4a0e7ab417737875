"""CuPy's ordinary operations that need a library."""

import cupy as cp
import cupyx.scipy.signal
import cupyx.scipy.sparse
import numpy as np
import scipy.signal
import scipy.sparse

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
# In this kernel, a test for clusters of addresses gets an operand that only varies by row.
same(lambda xp, taps, a: (cupyx.scipy if xp is cp else scipy).signal.upfirdn(taps, a, 3, 2), b[0], a)

cp.random.seed(1)
first = cp.random.standard_normal(1000).get()
cp.random.seed(1)
np.testing.assert_array_equal(cp.random.standard_normal(1000).get(), first)
assert abs(first.mean()) < 0.15 and abs(first.std() - 1) < 0.1
assert sorted(cp.random.choice(50, 50, replace=False).get()) == list(range(50))

draws = [cp.random.default_rng(seed).gamma(cp.asarray([2.0, 20.0]), size=(1000, 2)).get() for seed in (1, 1, 2)]
assert (draws[0] == draws[1]).all() and (draws[0] != draws[2]).all()
np.testing.assert_allclose(draws[0].mean(axis=0), [2, 20], rtol=0.1)
generator = cp.random.default_rng(0)
assert generator.hypergeometric(5, 10, cp.asarray([0.0, 15, 16])).tolist() == [0, 5, 5]
np.testing.assert_allclose(generator.dirichlet(cp.ones((2, 3)), size=4).get().sum(axis=-1), np.ones((4, 2)))
np.testing.assert_raises(TypeError, generator.standard_normal, 2, np.int32)

holes = scipy.sparse.csr_matrix(a * (b > 0.5))
matrix = cupyx.scipy.sparse.csr_matrix(holes)
np.testing.assert_allclose((matrix @ matrix + matrix).get().toarray(), (holes @ holes + holes).toarray())
np.testing.assert_allclose((matrix @ cp.asarray(b[0])).get(), holes @ b[0])
# A product needs no memory for the columns that are empty.
FAR = 2**40
wide = cupyx.scipy.sparse.csr_matrix((cp.array([2.0, 3.0]), cp.array([5, FAR]), cp.array([0, 2])), (1, FAR + 1))
scaled = cupyx.scipy.sparse.csr_matrix(cp.array([[4.0]])) @ wide
assert (scaled.indices.tolist(), scaled.data.tolist()) == ([5, FAR], [8, 12])

LOAD = """__device__ cufftComplex load(void *data, size_t offset, void *info, void *shared) {
    return make_cuComplex(((cufftComplex *)data)[offset].x * ((float *)info)[offset], 1);
}
__device__ cufftCallbackLoadC d_loadCallbackPtr = load;"""
STORE = """#include <cufftXt.h>
__device__ void store(void *data, unsigned long long offset, cufftDoubleReal x, void *info, void *shared) {
    ((double *)data)[offset] = x + offset;
}"""
window = cp.asarray(b, np.float32)
with cp.fft.config.set_cufft_callbacks(LOAD, cb_load_data=window.data):
    np.testing.assert_allclose(cp.fft.fft2(cp.asarray(a, np.complex64)).get(), np.fft.fft2(a * b + 1j), atol=1e-4)
with cp.fft.config.set_cufft_callbacks(cb_store=STORE, cb_store_name="store", cb_ver="jit"):
    result = cp.fft.irfft(cp.asarray(a), norm="forward").get()
    np.testing.assert_allclose(result, np.fft.irfft(a, norm="forward") + np.arange(60).reshape(6, 10))

FAMILY = """__global__ void child(int *x) { x[threadIdx.x] = 7; }
extern "C" __global__ void parent(int *x) { child<<<1, 3>>>(x); }"""
for backend in ("nvrtc", "nvcc"):
    sevens = cp.zeros(3, np.int32)
    cp.RawKernel(FAMILY, "parent", ("-dc",), backend)((1,), (1,), (sevens,))
    assert sevens.tolist() == [7, 7, 7]
