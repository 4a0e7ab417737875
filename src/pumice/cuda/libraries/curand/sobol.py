"""Sobol's sequences, with the direction numbers of Joe and Kuo that both SciPy and cuRAND use."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from pumice.cuda.libraries.data_types import Array, Dtype

MOST_DIMENSIONS = 20000
_WIDEST_BITS = 64


def _random_words(dimensions: int) -> Array:
    """Each dimension has a word for each column of its scrambling matrix, and one for its constant."""
    return np.random.PCG64(0).random_raw((dimensions, _WIDEST_BITS + 1))


def _narrowed(words: Array, dtype: Dtype) -> Array:
    return (words >> (_WIDEST_BITS - 8 * dtype.itemsize)).astype(dtype)


@lru_cache(maxsize=8)
def direction_vectors(dimensions: int, dtype: Dtype, is_scrambled: bool) -> Array:
    """Return a row for each dimension. The scrambling is Matousek's: each bit flips some of those below it."""
    from scipy.stats.qmc import Sobol  # scipy.stats takes long to import

    vectors = Sobol(dimensions, scramble=False, bits=_WIDEST_BITS)._sv[:, : 8 * dtype.itemsize]
    if is_scrambled:
        columns = _random_words(dimensions)
        scrambled = vectors.copy()
        for bit in range(_WIDEST_BITS):
            scrambled ^= (vectors >> bit & 1) * (columns[:, bit, np.newaxis] & (1 << bit) - 1)
        vectors = scrambled
    return _narrowed(vectors, dtype)


def scramble_constants(dimensions: int, dtype: Dtype) -> Array:
    return _narrowed(_random_words(dimensions)[:, -1], dtype)


def points(dimensions: int, dtype: Dtype, is_scrambled: bool, first: int, count: int) -> Array:
    """Return a row of words for each dimension. In Gray's order, each point is one vector away from the last."""
    vectors = direction_vectors(dimensions, dtype, is_scrambled)
    bits = vectors.shape[1]
    first %= 1 << bits
    gray = first ^ first >> 1
    indices = np.arange(count - 1, dtype=dtype) + dtype.type(first)
    changes = np.empty((dimensions, count), dtype)
    changes[:, 0] = np.bitwise_xor.reduce(vectors[:, [bit for bit in range(bits) if gray >> bit & 1]], axis=1)
    if is_scrambled:
        changes[:, 0] ^= scramble_constants(dimensions, dtype)
    changes[:, 1:] = vectors[:, np.bitwise_count(indices ^ indices + 1) - 1]
    return np.bitwise_xor.accumulate(changes, axis=1, out=changes)
