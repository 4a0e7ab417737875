"""The three families of generators. Each turns a request into a function that fills an array when its turn comes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import NamedTuple

import numpy as np

from pumice.cuda.libraries.calls import Handle
from pumice.cuda.libraries.curand import distributions, sobol
from pumice.cuda.libraries.curand.sequences import Lanes, Philox, Xorwow
from pumice.cuda.libraries.data_types import FLOAT64, Array, Dtype
from pumice.cuda.libraries.headers.curand import curandStatus
from pumice.cuda.libraries.table import LibraryError

WORD: Dtype = np.dtype(np.uint32)
LONG_WORD: Dtype = np.dtype(np.uint64)
_AT_ONCE = 1 << 16  # few enough numbers, or groups of them, for their words to stay in the processor's cache
_OFFSETS = 2**64
Filler = Callable[[Array], None]


class Base(Enum):
    BITS = "bits"
    UNIFORM = "uniform"
    NORMAL = "standard normal"


class Request(NamedTuple):
    """`finish` makes the results from numbers of the base distribution, whose type is `dtype`."""

    base: Base
    dtype: Dtype
    finish: Callable[[Array], Array] = lambda numbers: numbers

    def from_words(self, words: Array) -> Array:
        """Each word gives one result."""
        if self.base is Base.BITS:
            return words
        convert = distributions.uniform if self.base is Base.UNIFORM else distributions.normal_by_inversion
        return self.finish(convert(words, self.dtype))


@dataclass(eq=False)
class Generator(Handle):
    is_on_host: bool = False
    word: Dtype = WORD
    seed: int = 0
    offset: int = 0  # it advances as calls are made, and a generator's state as their work runs

    def restart(self) -> None:
        """Forget the state, which is out of date."""

    def plan(self, request: Request, count: int) -> tuple[Filler, int]:
        """Return the function that gives the next numbers, and the offset after them."""
        raise NotImplementedError


def _whole_quotient(count: int, divisor: int) -> int:
    if count % divisor:
        raise LibraryError(curandStatus.CURAND_STATUS_LENGTH_NOT_MULTIPLE)
    return count // divisor


@dataclass(eq=False)
class LaneGenerator(Generator):
    """Lanes take turns to give a group of numbers.

    Philox's group is always four numbers, and its offset counts numbers, so a call may start or end within a group.
    Otherwise a group is one number, or a pair of normal ones, and the offset counts groups.
    """

    kind: type[Lanes] = Xorwow
    lanes: Lanes | None = None

    def restart(self) -> None:
        self.lanes = None

    def plan(self, request: Request, count: int) -> tuple[Filler, int]:
        words_per_step = self.kind.words_per_step
        group_size = max(words_per_step, 2 if request.base is Base.NORMAL else 1)
        advance = _whole_quotient(count, group_size // words_per_step)
        if self.lanes is None:
            rounds, next_lane = divmod(self.offset // words_per_step, self.kind.count)
            skipped = np.full(self.kind.count, rounds, np.uint64)
            skipped[:next_lane] += 1
            self.lanes = self.kind(self.seed, skipped)
        return partial(_deal, self.lanes, self.offset, group_size, request), (self.offset + advance) % _OFFSETS


def _deal(lanes: Lanes, offset: int, group_size: int, request: Request, output: Array) -> None:
    def convert(words: Array) -> Array:
        if request.base is Base.BITS:
            return lanes.bits(words)
        numbers = lanes.uniform(words, request.dtype)
        return request.finish(distributions.normal_of_pairs(numbers) if request.base is Base.NORMAL else numbers)

    steps = group_size * lanes.words_in(request.dtype) // lanes.words_per_step  # in a group
    group, unwanted = divmod(offset, lanes.words_per_step)
    while len(output):
        first = group % lanes.count
        wanted = -(-(unwanted + len(output)) // group_size)
        width = min(lanes.count - first, wanted)
        rounds = max(1, min(wanted, _AT_ONCE) // width) if width == lanes.count else 1
        words = lanes.draw(slice(first, first + width), rounds * steps)
        by_group = words.reshape(rounds, steps, width, -1).swapaxes(1, 2).reshape(rounds * width, -1)
        numbers = convert(by_group).ravel()[unwanted:]
        if len(numbers) > len(output):
            assert isinstance(lanes, Philox)
            lanes.counters[first + width - 1] -= steps  # the next call takes the rest of this group
        output[: len(numbers)] = numbers[: len(output)]
        output = output[len(numbers) :]
        group += rounds * width
        unwanted = 0


@dataclass(eq=False)
class Twister(Generator):
    """NumPy's MT19937 stands in for both Mersenne Twisters.

    MTGP32 needs a table of parameters that only NVIDIA's headers have, and the manual leaves MT19937's order open.
    """

    source: np.random.MT19937 | None = None

    def restart(self) -> None:
        self.source = None

    def plan(self, request: Request, count: int) -> tuple[Filler, int]:
        def fill(output: Array) -> None:
            for start in range(0, count, _AT_ONCE):
                part = output[start : start + _AT_ONCE]
                words = source.random_raw(len(part) * word.itemsize // WORD.itemsize).astype(WORD)
                part[:] = request.from_words(words.view(word))

        word = LONG_WORD if request.dtype == FLOAT64 else WORD
        source = self.source = self.source or np.random.MT19937(self.seed)
        return fill, 0


@dataclass(eq=False)
class SobolGenerator(Generator):
    """The results are all the points' first coordinates, then all their second ones, and so on."""

    is_scrambled: bool = False
    dimensions: int = 1

    def plan(self, request: Request, count: int) -> tuple[Filler, int]:
        def fill(output: Array) -> None:
            rows = output.reshape(dimensions, points)
            step = -(-_AT_ONCE // dimensions)
            for start in range(0, points, step):
                part = rows[:, start : start + step]
                words = sobol.points(dimensions, self.word, self.is_scrambled, offset + start, part.shape[1])
                part[...] = request.from_words(words)

        dimensions = self.dimensions
        offset = self.offset
        points = _whole_quotient(count, dimensions)
        return fill, (offset + points) % _OFFSETS
