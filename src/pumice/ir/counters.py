"""What a kernel that is being profiled counts. The launch value COUNTERS points at a `Counts` for each `Counter`."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from pumice.source import Frame

WORD_BYTES = 8


class Event(StrEnum):
    """What a counter watches. The comments say what its three counts mean."""

    # Threads have run some lines. It has no cost.
    LINES = "lines"
    # Warps have come to a branch. The cost is the times that the lanes went different ways.
    BRANCH = "branch"
    # Warps have made requests of global memory. The cost is in sectors.
    GLOBAL_READ = "global read"
    GLOBAL_WRITE = "global write"
    GLOBAL_ATOMIC = "global atomic"
    # Warps have made requests of shared memory. The cost is in wavefronts: in each, a bank serves one word.
    SHARED_READ = "shared read"
    SHARED_WRITE = "shared write"
    SHARED_ATOMIC = "shared atomic"


class Counter(NamedTuple):
    event: Event
    # Only a counter of lines has more than one stack.
    stacks: Sequence[Sequence[Frame]]


class Counts(NamedTuple):
    """Each of these is a word in memory."""

    events: int = 0
    cost: int = 0
    least_cost: int = 0
