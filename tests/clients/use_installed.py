"""A kernel of each language and some calls to CUDA's driver, for a copy of Pumice that is installed outside the checkout."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import pumice

assert Path(pumice.__file__).is_relative_to(sys.prefix)
device, x, y = pumice.Device("cpu"), np.float32([1, 2]), np.zeros(2, np.float32)
device.load("saxpy.cu").kernel("saxpy")(1, 32, (2, 2.0, x, y))
assert y.tolist() == [2, 4]
device.load(os.environ["MLX_METALLIB"]).kernel("vv_Addfloat32")(1, 2, (x, y.copy(), y))
assert y.tolist() == [3, 6]
Path("blur.spv").write_bytes(pumice.compile("blur.comp").spirv)
for path in ("blur.comp", "blur.spv"):
    device.load(path).kernel("main")(1, None, (np.ones((8, 8), np.float32), image := np.zeros((8, 8), np.float32), 1))
    np.testing.assert_allclose(image, 1, 1e-5)
if find_spec("slangpy"):
    text = "RWStructuredBuffer<float> y; [numthreads(2, 1, 1)] void k(uint3 i: SV_DispatchThreadID) { y[i.x]++; }"
    device.load(text, language="slang").kernel("k")(1, None, (y,))
    assert y.tolist() == [4, 7]
cuda, context, address, word = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_int32()
assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) or cuda.cuCtxSetCurrent(context))
assert not (cuda.cuMemAlloc_v2(ctypes.byref(address), 4) or cuda.cuMemsetD32_v2(address, 7, 1))
assert (cuda.cuMemcpyDtoH_v2(ctypes.byref(word), address, 4), word.value) == (0, 7)
print(f"Python {sys.version.split()[0]} runs every language{'' if find_spec('slangpy') else ' but Slang'}")
