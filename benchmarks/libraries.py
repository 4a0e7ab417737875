"""Times CuPy's calls of the libraries on the CPU device, beside NumPy or SciPy in the same process.

A ratio above 1 means that CuPy is quicker. Each time is the best of several, taken in turns. On a busy machine,
`--cpu-time` counts the time of all the threads instead of the wall clock.

Usage: scripts/with-tools pumice exec --device cpu -- python benchmarks/libraries.py [--size N] [--cpu-time]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import cupy as cp
import cupyx.scipy.linalg
import numpy as np
import scipy.fft
import scipy.linalg

ROUNDS = 5
TINY_ROUNDS = 20
TINY_CALLS = 200
_PARSER = argparse.ArgumentParser(description=__doc__)
_PARSER.add_argument("--size", type=int, default=4000, help="the rows and columns of each matrix")
_PARSER.add_argument("--cpu-time", action="store_true")
OPTIONS = _PARSER.parse_args()
CLOCK = time.process_time if OPTIONS.cpu_time else time.perf_counter
# OpenBLAS's threads spin for a while after a call. NumPy and SciPy each have their own, which would compete.
REST_SECONDS = 0.15


def seconds(function: Callable[[], object], calls: int = 1) -> float:
    if calls == 1:
        time.sleep(REST_SECONDS)
    start = CLOCK()
    for _ in range(calls):
        function()
    cp.cuda.runtime.deviceSynchronize()
    return (CLOCK() - start) / calls


def main() -> None:
    square = np.random.default_rng(0).random((OPTIONS.size, OPTIONS.size))
    positive = square + square.T + 2 * OPTIONS.size * np.eye(OPTIONS.size)
    cases = {
        "product of floats": (np.matmul, cp.matmul, [square.astype(np.float32)] * 2),
        "product of doubles": (np.matmul, cp.matmul, [square] * 2),
        "LU factorisation": (
            partial(scipy.linalg.lu_factor, check_finite=False),
            partial(cupyx.scipy.linalg.lu_factor, check_finite=False),
            [square],
        ),
        "Cholesky factorisation": (partial(scipy.linalg.cholesky, check_finite=False), cp.linalg.cholesky, [positive]),
        "QR factorisation": (partial(np.linalg.qr, mode="r"), partial(cp.linalg.qr, mode="r"), [square]),
        "complex transform": (scipy.fft.fft2, cp.fft.fft2, [square.astype(np.complex128)]),
        "real transform": (scipy.fft.rfft2, cp.fft.rfft2, [square]),
    }
    print(f"{'milliseconds':24}{'host':>8}{'CuPy':>8}")
    for name, (on_host, on_device, arrays) in cases.items():
        functions = partial(on_host, *arrays), partial(on_device, *map(cp.asarray, arrays))
        theirs, ours = np.min([list(map(seconds, functions)) for _ in range(ROUNDS)], axis=0)
        print(f"{name:24}{theirs * 1e3:8.1f}{ours * 1e3:8.1f}{theirs / ours:8.2f}x", flush=True)
    tiny = cp.asarray(square[:4, :4])
    best = min(seconds(lambda: tiny @ tiny, TINY_CALLS) for _ in range(TINY_ROUNDS))
    print(f"a product of 4 by 4: {best * 1e6:.0f} µs")


if __name__ == "__main__":
    main()
