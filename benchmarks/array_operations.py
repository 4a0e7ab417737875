"""Times everyday operations of CuPy, most of which are its own kernels, beside NumPy's and SciPy's.

Usage: scripts/with-tools pumice exec --device cpu -- python benchmarks/array_operations.py [--size N]
"""

import argparse
import statistics
import timeit
from functools import partial

import cupy
import cupyx.scipy.ndimage
import numpy
import scipy.ndimage

FILTERS = {numpy: scipy.ndimage, cupy: cupyx.scipy.ndimage}

# Each operation takes the array module, two square matrices of floats, and indices into a flattened one.
OPERATIONS = {
    "a + b": lambda xp, a, b, indices: a + b,
    "a + b[0]": lambda xp, a, b, indices: a + b[0],
    "a + b.T": lambda xp, a, b, indices: a + b.T,
    "exp": lambda xp, a, b, indices: xp.exp(a),
    "where": lambda xp, a, b, indices: xp.where(a > b, a, b),
    "sum": lambda xp, a, b, indices: a.sum(),
    "sum of columns": lambda xp, a, b, indices: a.sum(axis=0),
    "argmax of rows": lambda xp, a, b, indices: a.argmax(axis=1),
    "cumsum of rows": lambda xp, a, b, indices: a.cumsum(axis=1),
    "take": lambda xp, a, b, indices: a.ravel()[indices],
    "mask": lambda xp, a, b, indices: a[a > b],
    "sort": lambda xp, a, b, indices: xp.sort(a.ravel()),
    "histogram": lambda xp, a, b, indices: xp.histogram(a, 64, (0, 1))[0],
    "gaussian filter": lambda xp, a, b, indices: FILTERS[xp].gaussian_filter(a, 2),
}


def best_milliseconds(operation):
    def run():
        operation()
        cupy.cuda.Device().synchronize()

    return 1e3 * min(timeit.repeat(run, number=1, repeat=7))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2000)
    size = parser.parse_args().size
    random = numpy.random.default_rng(0)
    inputs = [*random.random((2, size, size), numpy.float32), random.integers(size * size, size=size * size)]
    copies = [cupy.asarray(array) for array in inputs]
    speeds = []
    print(f"{'ms':18}{'NumPy':>9}{'Pumice':>9}")
    for name, operation in OPERATIONS.items():
        theirs = partial(operation, numpy, *inputs)
        ours = partial(operation, cupy, *copies)
        numpy.testing.assert_allclose(ours().get(), theirs(), rtol=1e-3)
        peer, own = best_milliseconds(theirs), best_milliseconds(ours)
        speeds.append(peer / own)
        print(f"{name:18}{peer:9.2f}{own:9.2f}{speeds[-1]:7.2f}x", flush=True)
    print(f"{statistics.geometric_mean(speeds):.2f}x NumPy's speed (geometric mean)")


if __name__ == "__main__":
    main()
