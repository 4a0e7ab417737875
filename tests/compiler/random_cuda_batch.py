"""Builds many random kernels at once, with g++ and with NVRTC, and compares a device's buffers with the host's."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
from random_cuda import RandomKernel

from pumice.frontends import nvrtc
from pumice.source import Source

PRELUDE = Path(__file__).with_name("cuda_on_host.h")
MOST_BUFFERS = 4


class Batch:
    def __init__(self, seeds, folder):
        self.kernels = [RandomKernel(seed) for seed in seeds]
        source = "".join(kernel.source for kernel in self.kernels)
        self.ptx = nvrtc.compile_to_ptx(Source("random.cu", source), []).text
        library = folder / f"random{seeds[0]}.so"
        command = ["g++", "-w", "-shared", "-fPIC", "-include", PRELUDE, "-x", "c++", "-", "-o", library]
        subprocess.run(command, input=source.encode(), check=True)
        self.host = ctypes.CDLL(str(library))
        self.expected = {kernel.seed: self.run_on_host(kernel, backwards=False) for kernel in self.kernels}

    def run_on_host(self, kernel, backwards):
        n, m, *buffers = kernel.arguments()
        size = ctypes.c_uint * 3
        pointers = (ctypes.c_void_p * MOST_BUFFERS)(*(buffer.ctypes.data for buffer in buffers))
        self.host.launch(self.host[kernel.name], size(*kernel.grid), size(*kernel.block), n, m, pointers, backwards)
        return buffers

    def failure(self, module, kernel):
        """Runs one kernel of a module that was loaded from `ptx`. Returns a report if any byte is wrong."""
        n, m, *buffers = kernel.arguments()
        try:
            module.kernel(kernel.name)(kernel.grid, kernel.block, (n, m, *buffers))
        except Exception as error:
            error.add_note(_description(kernel))
            raise
        lines = []
        for array, found, expected in zip(kernel.buffers, buffers, self.expected[kernel.seed], strict=True):
            as_bytes = f"V{found.itemsize}"
            wrong = np.flatnonzero(found.view(as_bytes) != expected.view(as_bytes))
            if wrong.size:
                first = wrong[:8]
                lines.append(
                    f"{array.name}{first.tolist()} is {found[first]}, not {expected[first]} ({wrong.size} wrong)"
                )
        return "\n".join([*lines, _description(kernel)]) if lines else None


def _description(kernel):
    return f"seed {kernel.seed}: grid {kernel.grid}, block {kernel.block}, n={kernel.n}, m={kernel.m}\n{kernel.source}"
