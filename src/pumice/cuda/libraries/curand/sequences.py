"""The pseudorandom sequences of curand_kernel.h, with many subsequences side by side.

The host interface deals its results out in turn to a fixed number of lanes, and lane i draws from subsequence i. See
"Order" in cuRAND's manual. The seeding is that of `curand_init`, so a kernel can give the same numbers.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from pumice.cuda.libraries.data_types import Array

_WORD_BITS = 32
_WORD_MASK = 2**_WORD_BITS - 1


class Lanes(ABC):
    """Each lane starts `skipped[lane]` steps into its subsequence."""

    count: int
    words_per_step: int

    @abstractmethod
    def __init__(self, seed: int, skipped: Array) -> None: ...

    @abstractmethod
    def draw(self, lanes: slice, steps: int) -> Array:
        """Return the next words of some lanes, indexed by step, lane, and word within the step."""


# Marsaglia, "Xorshift RNGs", section 3.1: five words of xorshift, added to a counter.
_XORWOW_WORDS = 5
_XORWOW_BITS = _XORWOW_WORDS * _WORD_BITS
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
        high = 2591861531 * (seed >> _WORD_BITS ^ 0xF7DCEFDD)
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
        self.key = seed & _WORD_MASK, seed >> _WORD_BITS
        self.counters = skipped.copy()

    def draw(self, lanes: slice, steps: int) -> Array:
        counters = self.counters[lanes] + np.arange(steps, dtype=np.uint64)[:, np.newaxis]
        self.counters[lanes] += np.uint64(steps)
        subsequences = np.broadcast_to(np.arange(lanes.start, lanes.stop, dtype=np.uint64), counters.shape)
        words = [counters & _WORD_MASK, counters >> _WORD_BITS, subsequences, np.zeros_like(counters)]
        for index in range(_PHILOX_ROUNDS):
            keys = [(key + index * step) & _WORD_MASK for key, step in zip(self.key, _PHILOX_KEY_STEPS, strict=True)]
            first = words[0] * _PHILOX_MULTIPLIERS[0]
            second = words[2] * _PHILOX_MULTIPLIERS[1]
            words = [
                (second >> _WORD_BITS) ^ words[1] ^ keys[0],
                second & _WORD_MASK,
                (first >> _WORD_BITS) ^ words[3] ^ keys[1],
                first & _WORD_MASK,
            ]
        return np.stack(words, axis=-1).astype(np.uint32)
