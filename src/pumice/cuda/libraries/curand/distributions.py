"""Turns random words into numbers as curand_uniform.h and curand_normal.h do."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from pumice.cuda.libraries.data_types import FLOAT32, FLOAT64, Array, Dtype

_DOUBLE_BITS = 53
WORD_BITS = 32


def _centred(integers: Array, bits: int, dtype: Dtype) -> Array:
    """The numbers are above 0 and at most 1."""
    numbers: Array = integers.astype(dtype)
    numbers *= 2.0**-bits
    numbers += 2.0 ** -(bits + 1)
    return numbers


def _leading_bits(words: Array, dtype: Dtype) -> tuple[Array, int]:
    """Return the part of each word that a number of this type uses, and how many bits that is."""
    width = 8 * words.itemsize
    bits = min(width, WORD_BITS if dtype == FLOAT32 else _DOUBLE_BITS)
    return words >> (width - bits) if bits < width else words, bits


def uniform(words: Array, dtype: Dtype) -> Array:
    """Each number takes one word, of 32 or 64 bits."""
    integers, bits = _leading_bits(words, dtype)
    if dtype == FLOAT64 and bits == WORD_BITS:
        return (integers + 1.0) * 2.0**-WORD_BITS
    return _centred(integers, bits, dtype)


def uniform_of_pairs(words: Array) -> Array:
    """Each double takes two neighbouring words of the last axis."""
    high = words[..., 1::2].astype(np.uint64) << (_DOUBLE_BITS - WORD_BITS)
    return _centred(words[..., ::2] ^ high, _DOUBLE_BITS, FLOAT64)


def normal_by_inversion(words: Array, dtype: Dtype) -> Array:
    """The upper half mirrors the lower, where the floats are denser."""
    integers, bits = _leading_bits(words, dtype)
    is_upper = integers > 1 << (bits - 1)
    lower = ndtri(_centred(np.where(is_upper, (1 << bits) - 1 - integers, integers), bits, dtype))
    numbers: Array = np.where(is_upper, -lower, lower)
    return numbers


def normal_of_pairs(numbers: Array) -> Array:
    """This is the Box-Muller transform, in place, of neighbouring uniform numbers of the last axis."""
    radius = np.sqrt(-2 * np.log(numbers[..., ::2]))
    angle = 2 * np.pi * numbers[..., 1::2]
    numbers[..., ::2] = radius * np.sin(angle)
    numbers[..., 1::2] = radius * np.cos(angle)
    return numbers
