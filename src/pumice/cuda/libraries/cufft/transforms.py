"""The transform of a batch of arrays. The batch is the first axis, and neither direction is scaled."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.fft

from pumice.cuda.libraries.data_types import BFLOAT16, COMPLEX64, FLOAT16, FLOAT32, Array, Dtype

# NumPy has no complex numbers of these precisions.
COMPLEX_FLOAT16: Dtype = np.dtype([("real", FLOAT16), ("imag", FLOAT16)])
COMPLEX_BFLOAT16: Dtype = np.dtype([("real", BFLOAT16), ("imag", BFLOAT16)])
NARROW_TYPES = (FLOAT16, BFLOAT16, COMPLEX_FLOAT16, COMPLEX_BFLOAT16)
# A smaller transform is over before more threads could help with it.
_THREADED_BYTES = 1 << 20
# SciPy returns a real transform in a new array. One of this size for each core is still in the processor's cache when
# it is copied, and is large enough to be worth waking the threads.
_CACHED_BYTES = 1 << 22
# SciPy transforms several rows at once, as the lanes of a vector.
_FEWEST_ROWS = 16


def is_complex(dtype: Dtype) -> bool:
    return dtype.kind == "c" or dtype.names is not None


def transform(source: Array, to: Array, is_inverse: bool) -> None:
    """The arrays may overlap. `is_inverse` matters only if both are complex."""
    if to.dtype in NARROW_TYPES:
        _transform_as_floats(source, to, is_inverse)
        return
    workers = len(os.sched_getaffinity(0)) if to.nbytes >= _THREADED_BYTES else 1
    *outer_axes, last_axis = range(1, to.ndim)
    if not is_complex(source.dtype):
        _by_rows(scipy.fft.rfft, source, to, workers)
        to[...] = scipy.fft.fftn(to, axes=outer_axes, overwrite_x=True, workers=workers)
    elif not is_complex(to.dtype):
        rows = scipy.fft.ifftn(source, axes=outer_axes, norm="forward", workers=workers)
        _by_rows(partial(scipy.fft.irfft, n=to.shape[-1], norm="forward"), rows, to, workers)
    else:
        to[...] = source  # SciPy then works in place, and the last assignment has nothing to do
        function = partial(scipy.fft.ifftn, norm="forward") if is_inverse else scipy.fft.fftn
        to[...] = function(to, axes=[*outer_axes, last_axis], overwrite_x=True, workers=workers)


def _by_rows(function: Callable[..., Array], source: Array, to: Array, workers: int) -> None:
    """Apply a transform of the last axis, to a few rows at a time."""
    most_bytes = _CACHED_BYTES * workers
    if to.ndim == 1 or to.nbytes <= most_bytes or np.may_share_memory(source, to):
        to[...] = function(source, workers=workers)
    elif to[0].nbytes > most_bytes and to.ndim > 2:
        for part, result in zip(source, to, strict=True):
            _by_rows(function, part, result, workers)
    else:
        step = max(most_bytes // to[0].nbytes, _FEWEST_ROWS * workers)
        for start in range(0, len(to), step):
            to[start : start + step] = function(source[start : start + step], workers=workers)


def _transform_as_floats(source: Array, to: Array, is_inverse: bool) -> None:
    if is_complex(source.dtype):
        wide = source["real"].astype(COMPLEX64)
        wide.imag = source["imag"].astype(FLOAT32)
    else:
        wide = source.astype(FLOAT32)
    result = np.empty(to.shape, COMPLEX64 if is_complex(to.dtype) else FLOAT32)
    transform(wide, result, is_inverse)
    if is_complex(to.dtype):
        to["real"] = result.real
        to["imag"] = result.imag
    else:
        to[...] = result
