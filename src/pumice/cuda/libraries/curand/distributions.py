"""Turns random words into numbers as curand_uniform.h and curand_normal.h do. The last axis holds a lane's words."""

from __future__ import annotations

import numpy as np

from pumice.cuda.libraries.data_types import FLOAT32, Array, Dtype

_DOUBLE_BITS = 53
_WORD_BITS = 32


def uniform(words: Array, dtype: Dtype) -> Array:
    """The numbers are above 0 and at most 1. A float takes one word, and a double takes two."""
    if dtype == FLOAT32:
        numbers: Array = words.astype(FLOAT32)
        unit = 2.0**-_WORD_BITS
    else:
        high = words[..., 1::2].astype(np.uint64) << (_DOUBLE_BITS - _WORD_BITS)
        numbers = (words[..., ::2] ^ high).astype(dtype)
        unit = 2.0**-_DOUBLE_BITS
    numbers *= unit
    numbers += unit / 2
    return numbers


def normal(words: Array, dtype: Dtype) -> Array:
    """This is the Box-Muller transform, which makes two numbers from two uniform ones."""
    numbers = uniform(words, dtype)
    radius = np.sqrt(-2 * np.log(numbers[..., ::2]))
    angle = 2 * np.pi * numbers[..., 1::2]
    numbers[..., ::2] = radius * np.sin(angle)
    numbers[..., 1::2] = radius * np.cos(angle)
    return numbers
