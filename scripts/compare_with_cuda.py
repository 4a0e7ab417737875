"""Runs the tests' PTX on an NVIDIA GPU and on Pumice, and compares the results bit for bit.

Usage: scripts/with-tools python scripts/compare_with_cuda.py [DEVICE]

It covers every exactly defined arithmetic instruction, and the random programs. NaNs count as equal whatever
their payload, and operands whose result PTX leaves open are passed over.
"""

import ctypes
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import pumice


class RealCuda:
    """Offers as much of Device, Module and Kernel as the tests' runners use, over the driver API."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.module = ctypes.c_void_p()
        self.function = ctypes.c_void_p()

    def call(self, name: str, *args: Any) -> None:
        if status := getattr(self.driver, name)(*args):
            raise SystemExit(f"{name} returned {status}")

    def load(self, text: str, language: str) -> "RealCuda":
        self.call("cuModuleLoadData", ctypes.byref(self.module), text.encode())
        self.kernel_names = [text.partition(".entry ")[2].partition("(")[0]]
        return self

    def kernel(self, name: str) -> "RealCuda":
        self.call("cuModuleGetFunction", ctypes.byref(self.function), self.module, name.encode())
        return self

    def __call__(self, grid: int, block: Any, arguments: tuple[Any, ...]) -> None:
        cells = [ctypes.c_uint64(0 if value.ndim else int(value)) for value in arguments]
        arrays = [(cell, value) for cell, value in zip(cells, arguments, strict=True) if value.ndim]
        for cell, array in arrays:
            self.call("cuMemAlloc_v2", ctypes.byref(cell), ctypes.c_size_t(array.nbytes))
            self.call("cuMemcpyHtoD_v2", cell, array.ctypes, ctypes.c_size_t(array.nbytes))
        sizes = block if isinstance(block, tuple) else (block, 1, 1)
        pointers = (ctypes.c_void_p * len(cells))(*map(ctypes.addressof, cells))
        self.call("cuLaunchKernel", self.function, grid, 1, 1, *sizes, 0, None, pointers, None)
        for cell, array in arrays:
            self.call("cuMemcpyDtoH_v2", array.ctypes, cell, ctypes.c_size_t(array.nbytes))
            self.call("cuMemFree_v2", cell)


def instruction_differences(devices: list[Any]) -> list[str]:
    """Describes the first difference of each instruction that has any."""
    runner = import_module("instruction_runner")
    cases = [case for kind in ("integer", "float") for case in import_module(f"ptx.test_{kind}_instructions").ALL_CASES]
    found = []
    for case in cases:
        rows = [row for row in runner.operands(case) if case.expect(*row) is not None]
        result_type = case.types.split()[0]
        (their_results,), (our_results,) = (runner.run(device, [case], [rows]) for device in devices)
        for row, theirs, ours in zip(rows, their_results, our_results, strict=True):
            if not runner.same(result_type, theirs, ours):
                found.append(f"{case.ptx} of {[hex(x) for x in row]}: CUDA {theirs:#x}, Pumice {ours:#x}")
                break
    return found


def program_differences(devices: list[Any], count: int) -> list[str]:
    generator = import_module("random_programs").Generator
    found = []
    for seed in range(count):
        theirs, ours = (generator(seed).launch(device, seed) for device in devices)
        if not all(map(np.array_equal, theirs, ours)):
            found.append(f"random program {seed}")
    return found


def main() -> int:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    try:
        devices = [RealCuda(), pumice.Device(sys.argv[1] if len(sys.argv) > 1 else "cpu")]
    except OSError as error:
        raise SystemExit(f"this needs an NVIDIA driver: {error}") from None
    differences = instruction_differences(devices) + program_differences(devices, 100)
    print(*differences, f"{len(differences)} differences", sep="\n")
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main())
