"""nvmath-python's interfaces to cuBLASLt, cuBLAS, cuSOLVER and cuFFT, and its bindings on an array of Numba's."""

import cupy as cp
import numpy as np
import nvmath
from numba import cuda
from nvmath.bindings import cublas
from nvmath.linalg.advanced import Matmul, MatmulEpilog, matmul

a, b = np.random.default_rng(0).uniform(-1, 1, (2, 16, 16)).astype(np.float32)
device_a, device_b = cp.asarray(a), cp.asarray(b)


def same(actual, expected):
    np.testing.assert_allclose(cp.asnumpy(actual), expected, rtol=1e-3, atol=1e-3)


forward, mask = matmul(device_a, device_b, epilog=MatmulEpilog.RELU_AUX)
same(forward, np.maximum(a @ b, 0))
same(matmul(device_b, device_a, epilog=MatmulEpilog.DRELU, epilog_inputs=mask), b @ a * (a @ b > 0))
with Matmul(device_a, device_b) as product:
    product.plan()
    product.autotune(iterations=1)
    same(product.execute(), a @ b)
same(nvmath.linalg.matmul(device_a, device_b), a @ b)
same(device_a @ nvmath.linalg.direct_solver(device_a, device_b), b)
spectrum = nvmath.fft.rfft(device_a)
same(spectrum, np.fft.rfft2(a))
same(nvmath.fft.irfft(spectrum), a * a.size)

of_numba, total = cuda.to_device(a), np.zeros(1, np.float32)
address, _ = of_numba.__cuda_array_interface__["data"]
cublas.sasum(cublas.create(), a.size, address, 1, total.ctypes.data)
same(total, abs(a).sum())
