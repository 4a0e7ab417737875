"""Sets of bytes, as arrays of shape (n, 2). Each row is a start and an end, and the rows are sorted and disjoint."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pumice.runtime.work import Span

Ranges = NDArray[np.int64]


def ranges_of(spans: Iterable[Span]) -> Ranges:
    rows = [(address, address + size) for address, size in spans if size]
    return union([np.array(rows, np.int64).reshape(-1, 2)])


def union(parts: list[Ranges]) -> Ranges:
    """The rows of the parts may overlap, and be in any order."""
    rows = np.concatenate(parts)
    if len(rows) < 2:
        return rows
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    ends = np.maximum.accumulate(rows[:, 1])
    follows_gap = rows[1:, 0] > ends[:-1]
    return np.stack([rows[np.append(True, follows_gap), 0], ends[np.append(follows_gap, True)]], axis=1)


def first_common(one: Ranges, other: Ranges) -> int | None:
    """Returns the lowest address that is in both."""
    if not len(one) or not len(other) or one[-1, 1] <= other[0, 0] or other[-1, 1] <= one[0, 0]:
        return None
    if len(one) > len(other):
        one, other = other, one
    one = one[one[:, 0] < other[-1, 1]]
    nearest = other[np.searchsorted(other[:, 1], one[:, 0], side="right"), 0]
    shared = np.maximum(one[:, 0], nearest)[nearest < one[:, 1]]
    return int(shared[0]) if len(shared) else None


def between(ranges: Ranges, start: int, end: int) -> Ranges:
    if ranges[0, 0] >= start and ranges[-1, 1] <= end:
        return ranges
    first = np.searchsorted(ranges[:, 1], start, side="right")
    last = np.searchsorted(ranges[:, 0], end, side="left")
    return np.clip(ranges[first:last], start, end)
