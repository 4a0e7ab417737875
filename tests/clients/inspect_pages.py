"""Checks that no page of the libraries of stubs is both writable and executable, and prints their folder."""

import ctypes
import os
from pathlib import Path

LIBRARIES = ["libcuda.so.1", "libcudart.so.12", "libcudart.so.13", "libnvidia-ml.so.1", "libnvJitLink.so.13"]

for library in LIBRARIES:
    ctypes.CDLL(library)
assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
mappings = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
for library in LIBRARIES:
    assert {fields[1] for fields in mappings if fields[-1].endswith(library)} == {"r-xp", "rw-p"}
# Some builds of libffi keep ctypes' callbacks on such a page, which importing llvmlite is enough to bring.
assert len([fields for fields in mappings if fields[1].startswith("rwx")]) <= 1
print(os.environ["PUMICE_CUDA_DIR"])
