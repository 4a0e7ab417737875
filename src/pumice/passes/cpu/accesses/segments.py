"""Covers the lanes' places, where those are known but uneven, with a few short vectors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

_WIDEST = 64  # bytes


@lru_cache(maxsize=1024)
def windows(offsets: Sequence[int], size: int) -> tuple[list[int], int]:
    """Where they start, and their one length in elements. Each is as short as it can be without their being more."""

    def starts(length: int) -> list[int]:
        found: list[int] = []
        for offset in sorted(set(offsets)):
            if not found or offset >= found[-1] + length * size:
                found.append(offset - offset % (2 * size) if length > 2 else offset)  # so that pairs share theirs
        return found

    length = _WIDEST // size
    while length > 2 and len(starts(length // 2)) == len(starts(length)):
        length //= 2
    return starts(length), length


def places(offsets: Sequence[int], size: int) -> list[tuple[int, int]]:
    """Each lane's window, and its element in that."""
    starts, _ = windows(offsets, size)
    homes = [max(at for at, start in enumerate(starts) if start <= offset) for offset in offsets]
    return [(home, (offset - starts[home]) // size) for home, offset in zip(homes, offsets, strict=True)]
