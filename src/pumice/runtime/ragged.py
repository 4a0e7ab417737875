"""Turns Metal's dispatch by a count of threads into launches that each have blocks of one size."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from pumice.ir.abi import LaunchValue
from pumice.ir.signature import Size3


class Launch(NamedTuple):
    grid: Size3
    block: Size3
    # The launch values that tell this launch of the others.
    values: dict[LaunchValue, int]


class _Span(NamedTuple):
    """The share of one axis that a launch covers."""

    blocks: int
    block_size: int
    values: dict[LaunchValue, int]


def launches(threads: Size3, block: Size3) -> Iterator[Launch]:
    for x, y, z in product(*map(_spans, "xyz", threads, block)):
        grid = x.blocks, y.blocks, z.blocks
        size = x.block_size, y.block_size, z.block_size
        yield Launch(grid, size, x.values | y.values | z.values)


def _spans(axis: str, threads: int, full_size: int) -> Iterator[_Span]:
    """Yields the whole blocks along one axis, and then the ragged one."""
    whole_blocks, rest = divmod(threads, full_size)
    all_blocks = -(-threads // full_size)
    for first, blocks, size in ((0, whole_blocks, full_size), (whole_blocks, 1, rest)):
        if blocks and size:
            values = {
                "earlier_groups": first,
                "other_groups": all_blocks - blocks,
                "missing_threads": full_size - size,
                "earlier_threads": first * full_size,
                "other_threads": threads - blocks * size,
            }
            yield _Span(blocks, size, {LaunchValue(f"{name}_{axis}"): value for name, value in values.items()})
