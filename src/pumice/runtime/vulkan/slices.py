"""Cuts a launch into submissions that are short enough for a driver's watchdog, which may reset a GPU after 2 s.

Nothing tells how long a block will take. So a pipeline starts with slices of one wave of blocks, and its slices grow
each time that the host sees how quickly the queue has finished.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import product
from math import prod

from pumice.ir.signature import Size3

# A slice should take no longer than this. The margin is for a later launch whose arguments give it more to do.
_BUDGET_SECONDS = 0.05
# A multiprocessor holds about this many threads.
_THREADS_PER_MULTIPROCESSOR = 2048
# A kernel with no loops cannot take long, so it starts with this many waves.
_WAVES_WITHOUT_LOOPS = 1024


class Pace:
    """The blocks that one submission of a pipeline may have."""

    def __init__(self, multiprocessors: int, threads: int, has_loops: bool) -> None:
        wave = multiprocessors * _THREADS_PER_MULTIPROCESSOR // threads
        self.fewest = wave if has_loops else wave * _WAVES_WITHOUT_LOOPS
        self.blocks = self.fewest


class Stopwatch:
    """Times the slices that are submitted between two waits for the queue."""

    def __init__(self) -> None:
        self.started = 0.0
        self.slices = 0
        self.blocks: dict[Pace, int] = {}

    def note(self, pace: Pace, blocks: int) -> None:
        if not self.slices:
            self.started = time.monotonic()
        self.slices += 1
        self.blocks[pace] = self.blocks.get(pace, 0) + blocks

    def stop(self, waited_seconds: float) -> None:
        """The queue has just become idle. No pipeline can have taken more than all the time since the first slice."""
        if not self.slices:
            return
        elapsed = max(time.monotonic() - self.started, time.get_clock_info("monotonic").resolution)
        # The host may have been busy for most of that time, so only its wait can show that the slices are too long.
        was_slow = waited_seconds > self.slices * _BUDGET_SECONDS
        for pace, blocks in self.blocks.items():
            within_budget = int(blocks * _BUDGET_SECONDS / elapsed)
            pace.blocks = max(within_budget, pace.fewest if was_slow else pace.blocks)
        self.slices = 0
        self.blocks = {}


def slices(grid: Size3, most_blocks: int) -> Iterator[tuple[Size3, Size3]]:
    """Yields the first block and the size of each of the boxes that cover a grid, in the order of the blocks."""
    steps = [min(length, max(most_blocks // prod(grid[:axis]), 1)) for axis, length in enumerate(grid)]
    starts = [range(0, length, step) for length, step in zip(grid, steps, strict=True)]
    for z, y, x in product(*reversed(starts)):
        yield (x, y, z), (min(steps[0], grid[0] - x), min(steps[1], grid[1] - y), min(steps[2], grid[2] - z))
