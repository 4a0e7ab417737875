"""NVML through ctypes, as PyTorch uses it, beside CUDA. There are three GPUs of 8.6, and CUDA sees only the last."""

import ctypes
import uuid
from ctypes import byref

UNINITIALIZED, INVALID_ARGUMENT, NOT_SUPPORTED, INSUFFICIENT_SIZE = 1, 2, 3, 7
nvml, cuda = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.CDLL("libcuda.so.1")
number, minor, gpu, text = ctypes.c_uint(), ctypes.c_int(), ctypes.c_void_p(), ctypes.create_string_buffer(96)

assert nvml.nvmlDeviceGetCount_v2(byref(number)) == UNINITIALIZED
assert nvml.nvmlInit() == 0
assert (nvml.nvmlDeviceGetCount_v2(byref(number)), number.value) == (0, 3)
assert nvml.nvmlDeviceGetHandleByIndex_v2(3, byref(gpu)) == INVALID_ARGUMENT
assert nvml.nvmlDeviceGetHandleByIndex_v2(2, byref(gpu)) == 0
assert nvml.nvmlDeviceGetCudaComputeCapability(gpu, byref(number), byref(minor)) == 0
assert (number.value, minor.value) == (8, 6)
assert nvml.nvmlDeviceGetName(gpu, text, 96) == 0 and text.value.startswith(b"Pumice cpu")
assert nvml.nvmlDeviceGetTemperature(gpu, 0, byref(number)) == NOT_SUPPORTED
assert nvml.nvmlDeviceGetUUID(gpu, text, 8) == INSUFFICIENT_SIZE
assert nvml.nvmlDeviceGetUUID(gpu, text, 96) == 0

# CUDA's first device is the same GPU, and NVML sees its memory.
identity, context, address = ctypes.create_string_buffer(16), ctypes.c_void_p(), ctypes.c_uint64()
assert not (cuda.cuInit(0) or cuda.cuDeviceGetUuid_v2(identity, 0))
assert text.value.decode() == f"GPU-{uuid.UUID(bytes=identity.raw)}"
assert not (cuda.cuDevicePrimaryCtxRetain(byref(context), 0) or cuda.cuCtxSetCurrent(context))
assert cuda.cuMemAlloc_v2(byref(address), 1 << 24) == 0
memory = (ctypes.c_uint64 * 3)()
assert nvml.nvmlDeviceGetMemoryInfo(gpu, memory) == 0
total, free, used = memory
assert used >= 1 << 24 and total == free + used
assert (nvml.nvmlShutdown(), nvml.nvmlShutdown()) == (0, UNINITIALIZED)
