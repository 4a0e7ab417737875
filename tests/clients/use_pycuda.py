import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import SourceModule

module = SourceModule("__global__ void scale(float* data, double by) { data[threadIdx.x] *= by; }")
data = np.arange(100, dtype=np.float32)
module.get_function("scale")(driver.InOut(data), np.float64(3), block=(100, 1, 1))
np.testing.assert_array_equal(data, 3 * np.arange(100))
np.testing.assert_array_equal((gpuarray.to_gpu(data) + 1).get(), data + 1)
