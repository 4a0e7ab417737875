"""The layout of the checker's records, on which its code and the runtime must agree.

A *slate* is the memory that one checked launch has for its records of global memory. Only the pages that it touches
are ever made. With `covered` for the bytes of device memory that it serves, a slate holds, in this order:

    the count of the launch's releases, in a page of its own
    a byte for each page, which says that the page has marks
    a mark for each byte, which says what the launch has done to it
    the releases of each block and of its warps
    three planes of tags for each size of access that is watched: the last writer of each place, and two of its readers

A *tag* is a word that names one access. Tags in shared memory have only the thread and the site in common with these.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum, IntFlag
from typing import NamedTuple, TypeVar

from pumice.ir.terms import Term

_Number = TypeVar("_Number", int, Term)

PAGE_BYTES = 4096
WORD_BYTES = 8
# This much between planes keeps a place's tags out of each other's sets in the cache.
_STAGGER_BYTES = 17 * 64


class Field(NamedTuple):
    """Some bits of a word."""

    shift: int
    bits: int

    @property
    def largest(self) -> int:
        return (1 << self.bits) - 1

    @property
    def mask(self) -> int:
        return self.largest << self.shift

    def of(self, word: _Number) -> _Number:
        return (word >> self.shift) & self.largest


THREAD = Field(0, 10)
# This is an index into the launch plan's `racing_sites`. The largest stands for all that do not fit.
SITE = Field(10, 10)
# A strong access is atomic or volatile. A wide one is strong, and its scope is the whole device.
STRONG = 1 << 20
WIDE = 1 << 21
# In a writer's tag, this says that another thread may have stored the same value.
SAME_VALUE = 1 << 22
# In a first reader's tag, the same bit says that there is a second reader.
HAS_SECOND = SAME_VALUE
# A warp's time is its count of barriers, above its count of warp operations and fences since the last barrier.
STEP = Field(23, 7)
PHASE = Field(30, 13)
TIME = Field(STEP.shift, STEP.bits + PHASE.bits)
# A slate numbers the blocks of all its launches in one series, so an earlier launch's tags need no clearing.
SERIAL = Field(43, 21)


class Plane(IntEnum):
    WRITER = 0
    FIRST_READER = 1
    SECOND_READER = 2


class Mark(IntFlag):
    READ = 1
    WRITTEN = 2
    UPDATED = 4
    POLLED = 8


RELEASE_COUNT_START = 0
PAGES_START = PAGE_BYTES


def marks_start(covered: _Number) -> _Number:
    return (covered // PAGE_BYTES + (PAGES_START + 2 * PAGE_BYTES)) & -PAGE_BYTES


def plane_bytes(covered: _Number, size: int) -> _Number:
    return covered * (WORD_BYTES // size) + _STAGGER_BYTES


def tag_bytes(covered: _Number, sizes: Sequence[int]) -> _Number | int:
    """Returns the room that the tags of some sizes of access take."""
    return sum(plane_bytes(covered, size) * len(Plane) for size in sizes)


def releases_start(covered: _Number) -> _Number:
    return marks_start(covered) + covered + PAGE_BYTES


def release_bytes(warps: int) -> int:
    """Returns the size of a block's releases: a word for the whole block, and then one for each warp."""
    return WORD_BYTES * (1 + warps)


def argument_bit(offset: int) -> int:
    """Returns the bit of the launch value WATCHED that stands for the pointer at an offset in the arguments."""
    return 1 << (offset // WORD_BYTES % 64)
