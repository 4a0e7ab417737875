"""Checks that no page is both writable and executable, and prints the folder of the libraries of stubs."""

import ctypes
import os
from pathlib import Path

LIBRARIES = ["libcuda.so.1", "libcudart.so.12", "libcudart.so.13", "libnvidia-ml.so.1", "libnvJitLink.so.13"]

for library in LIBRARIES:
    ctypes.CDLL(library)
assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
assert ctypes.CDLL("libcudart.so.13").cudaFree(None) == 0
assert ctypes.CDLL("libcudart.so.13").cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(4)) == 0
mappings = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
for library in LIBRARIES:
    assert {fields[1] for fields in mappings if fields[-1].endswith(library)} == {"r-xp", "rw-p"}
assert not [fields for fields in mappings if fields[1].startswith("rwx")]
print(os.environ["PUMICE_CUDA_DIR"])
