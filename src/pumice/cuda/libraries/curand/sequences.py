"""The pseudorandom sequences of curand_kernel.h, with many subsequences side by side.

The host interface deals its results out in turn to a fixed number of lanes, and lane i draws from subsequence i. See
"Order" in cuRAND's manual. The seeding is that of `curand_init`, so a kernel can give the same numbers.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from pumice.cuda.libraries.curand import distributions
from pumice.cuda.libraries.curand.distributions import WORD_BITS
from pumice.cuda.libraries.data_types import FLOAT32, Array, Dtype

_WORD_MASK = 2**WORD_BITS - 1


class Lanes(ABC):
    """Each lane starts `skipped[lane]` steps into its subsequence."""

    count: int
    words_per_step: int

    @abstractmethod
    def __init__(self, seed: int, skipped: Array) -> None: ...

    @abstractmethod
    def draw(self, lanes: slice, steps: int) -> Array:
        """Return the next words of some lanes, indexed by step, lane, and word within the step."""

    @staticmethod
    def words_in(dtype: Dtype) -> int:
        """Return how many words a number of this type takes."""
        return 8 * dtype.itemsize // WORD_BITS

    @staticmethod
    def bits(words: Array) -> Array:
        return words

    @staticmethod
    def uniform(words: Array, dtype: Dtype) -> Array:
        return distributions.uniform(words, dtype) if dtype == FLOAT32 else distributions.uniform_of_pairs(words)


# Marsaglia, "Xorshift RNGs", section 3.1: five words of xorshift, added to a counter.
_XORWOW_WORDS = 5
_XORWOW_BITS = _XORWOW_WORDS * WORD_BITS
_XORWOW_INCREMENT = 362437
_XORWOW_SUBSEQUENCE_BITS = 67


def _xorshift(history: Array) -> None:
    """Fill each row after the first five from those before it."""
    for index in range(_XORWOW_WORDS, len(history)):
        oldest = history[index - _XORWOW_WORDS]
        newest = history[index - 1]
        mixed = oldest ^ (oldest >> 2)
        mixed ^= mixed << 1
        mixed ^= newest
        np.bitwise_xor(mixed, newest << 4, out=history[index])


def _bits(states: Array) -> Array:
    """A state is a row of words. Its bits become floats, which BLAS multiplies quickly and here exactly."""
    return np.unpackbits(np.ascontiguousarray(states).view(np.uint8), axis=1, bitorder="little").astype(np.float32)


def _words(bits: Array) -> Array:
    return np.packbits(bits.astype(np.uint8) & 1, axis=1, bitorder="little").view(np.uint32)


@cache
def _jump(power: int) -> Array:
    """Return the matrix over GF(2) that takes a state 2 ** power steps on."""
    if power:
        return _bits(_words(_jump(power - 1) @ _jump(power - 1)))
    history = np.zeros((_XORWOW_WORDS + 1, _XORWOW_BITS), np.uint32)
    history[:-1] = _words(np.eye(_XORWOW_BITS)).T
    _xorshift(history)
    return _bits(history[1:].T)


class Xorwow(Lanes):
    count = 4096
    words_per_step = 1

    def __init__(self, seed: int, skipped: Array) -> None:
        low = 1099087573 * (seed & _WORD_MASK ^ 0xAAD26B49)
        high = 2591861531 * (seed >> WORD_BITS ^ 0xF7DCEFDD)
        first = [123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low]
        states = np.array([[word & _WORD_MASK for word in first]], np.uint32)
        while len(states) < len(skipped):
            jump = _jump(_XORWOW_SUBSEQUENCE_BITS + len(states).bit_length() - 1)
            states = np.concatenate([states, _words(_bits(states) @ jump)])
        for power in range(int(skipped.max()).bit_length()):
            chosen = skipped >> power & 1 == 1
            states[chosen] = _words(_bits(states[chosen]) @ _jump(power))
        self.states = states.T.copy()
        self.counters = (((6615241 + low + high) & _WORD_MASK) + _XORWOW_INCREMENT * skipped).astype(np.uint32)

    def draw(self, lanes: slice, steps: int) -> Array:
        history = np.empty((_XORWOW_WORDS + steps, lanes.stop - lanes.start), np.uint32)
        history[:_XORWOW_WORDS] = self.states[:, lanes]
        _xorshift(history)
        self.states[:, lanes] = history[-_XORWOW_WORDS:]
        words = history[_XORWOW_WORDS:]
        words += self.counters[lanes]
        words += _XORWOW_INCREMENT * np.arange(1, steps + 1, dtype=np.uint32)[:, np.newaxis]
        self.counters[lanes] += np.uint32(_XORWOW_INCREMENT * steps & _WORD_MASK)
        return words[..., np.newaxis]


# Salmon and others, "Parallel random numbers: as easy as 1, 2, 3". NumPy has only the form with words of 64 bits.
_PHILOX_ROUNDS = 10
_PHILOX_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_PHILOX_KEY_STEPS = 0x9E3779B9, 0xBB67AE85


class Philox(Lanes):
    count = 65536
    words_per_step = 4

    def __init__(self, seed: int, skipped: Array) -> None:
        self.key = seed & _WORD_MASK, seed >> WORD_BITS
        self.counters = skipped.copy()

    def draw(self, lanes: slice, steps: int) -> Array:
        counters = self.counters[lanes] + np.arange(steps, dtype=np.uint64)[:, np.newaxis]
        self.counters[lanes] += np.uint64(steps)
        subsequences = np.broadcast_to(np.arange(lanes.start, lanes.stop, dtype=np.uint64), counters.shape)
        words = [counters & _WORD_MASK, counters >> WORD_BITS, subsequences, np.zeros_like(counters)]
        for index in range(_PHILOX_ROUNDS):
            keys = [(key + index * step) & _WORD_MASK for key, step in zip(self.key, _PHILOX_KEY_STEPS, strict=True)]
            first = words[0] * _PHILOX_MULTIPLIERS[0]
            second = words[2] * _PHILOX_MULTIPLIERS[1]
            words = [
                (second >> WORD_BITS) ^ words[1] ^ keys[0],
                second & _WORD_MASK,
                (first >> WORD_BITS) ^ words[3] ^ keys[1],
                first & _WORD_MASK,
            ]
        return np.stack(words, axis=-1).astype(np.uint32)


# L'Ecuyer, "Good parameters and implementations for combined multiple recursive random number generators". Each of
# the two recurrences has a modulus, and a coefficient for each of its last three values, the oldest first.
_MRG_MODULI = 4294967087, 4294944443
_MRG_COEFFICIENTS = (-810728, 1403580, 0), (-1370589, 0, 527612)
_MRG_ORDER = 3
_MRG_FIRST_VALUE = 12345
_MRG_SUBSEQUENCE_BITS = 76
_MRG_TO_UNIFORM = 2.3283065498378288e-10  # MRG32K3A_NORM
_MRG_TO_BITS = 1.000000048662  # MRG32K3A_BITS_NORM


def _modular_product(left: Array, right: Array, modulus: int) -> Array:
    return np.asarray((left[..., np.newaxis] * right % modulus).sum(axis=1) % modulus)


@cache
def _mrg_jump(recurrence: int, power: int) -> Array:
    """Return the matrix that takes a column of three values 2 ** power steps on."""
    modulus = _MRG_MODULI[recurrence]
    if power:
        half = _mrg_jump(recurrence, power - 1)
        return _modular_product(half, half, modulus)
    last_row = [coefficient % modulus for coefficient in _MRG_COEFFICIENTS[recurrence]]
    return np.array([(0, 1, 0), (0, 0, 1), last_row], np.uint64)


class Mrg32k3a(Lanes):
    """A word is between 1 and the first modulus, and serves for one number of any type."""

    count = 81920
    words_per_step = 1

    def __init__(self, seed: int, skipped: Array) -> None:
        low = seed & _WORD_MASK ^ 0x55555555 if seed else 1
        high = seed >> WORD_BITS ^ 0xAAAAAAAA if seed else 1
        self.states = []
        for recurrence, factors in enumerate([(low, high, low), (high, low, high)]):
            modulus = _MRG_MODULI[recurrence]
            states = np.array([[factor * _MRG_FIRST_VALUE % modulus] for factor in factors], np.uint64)
            while (known := states.shape[1]) < self.count:
                jump = _mrg_jump(recurrence, _MRG_SUBSEQUENCE_BITS + known.bit_length() - 1)
                states = np.hstack([states, _modular_product(jump, states[:, : self.count - known], modulus)])
            for power in range(int(skipped.max()).bit_length()):
                chosen = skipped >> power & 1 == 1
                states[:, chosen] = _modular_product(_mrg_jump(recurrence, power), states[:, chosen], modulus)
            self.states.append(states.astype(np.int64))

    def draw(self, lanes: slice, steps: int) -> Array:
        values = []
        for states, modulus, coefficients in zip(self.states, _MRG_MODULI, _MRG_COEFFICIENTS, strict=True):
            history = np.empty((_MRG_ORDER + steps, lanes.stop - lanes.start), np.int64)
            history[:_MRG_ORDER] = states[:, lanes]
            for step in range(steps):
                terms = [factor * history[step + age] for age, factor in enumerate(coefficients) if factor]
                history[_MRG_ORDER + step] = sum(terms) % modulus
            states[:, lanes] = history[-_MRG_ORDER:]
            values.append(history[_MRG_ORDER:])
        words: Array = values[0] - values[1]
        words[words <= 0] += _MRG_MODULI[0]
        return words[..., np.newaxis]

    @staticmethod
    def words_in(dtype: Dtype) -> int:
        return 1

    @staticmethod
    def bits(words: Array) -> Array:
        return (words * _MRG_TO_BITS).astype(np.uint32)

    @staticmethod
    def uniform(words: Array, dtype: Dtype) -> Array:
        return (words * _MRG_TO_UNIFORM).astype(dtype, copy=False)


class LegacyMrg32k3a(Mrg32k3a):
    count = 4096
