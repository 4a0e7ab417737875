"""Covers the lanes' offsets, where those are known but uneven, with a few short vectors.

Floats at the offsets 0, 4, 8, 12 and 80, 84, 88, 92 need two segments of four elements, which start at 0 and at 80.
"""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

# No processor has a wider register than this. LLVM splits a segment for one whose registers are narrower.
WIDEST_SEGMENT_BYTES = 64
# This is the shortest vector.
_PAIR = 2


class Place(NamedTuple):
    segment: int
    element: int


class Segments(NamedTuple):
    """Vectors of `length` elements, which start at the byte offsets in `starts` and hold all of `offsets`."""

    offsets: tuple[int, ...]
    element_bytes: int
    starts: list[int]
    length: int

    def places(self) -> list[Place]:
        """Returns where each lane's element is."""
        places = []
        for offset in self.offsets:
            segment = bisect_right(self.starts, offset) - 1
            places.append(Place(segment, (offset - self.starts[segment]) // self.element_bytes))
        return places


@lru_cache(maxsize=1024)
def cover(offsets: tuple[int, ...], element_bytes: int) -> Segments:
    """Returns as few segments as the widest vectors allow, made as short as they can be without needing more."""
    distinct = sorted(set(offsets))

    def starts_for(length: int) -> list[int]:
        # Starting at a whole pair lets the accesses to both halves of a pair, such as a float2, share their loads.
        alignment = _PAIR * element_bytes if length > _PAIR else 1
        starts: list[int] = []
        for offset in distinct:
            if not starts or offset >= starts[-1] + length * element_bytes:
                starts.append(offset - offset % alignment)
        return starts

    length = WIDEST_SEGMENT_BYTES // element_bytes
    while length > _PAIR and len(starts_for(length // 2)) == len(starts_for(length)):
        length //= 2
    return Segments(offsets, element_bytes, starts_for(length), length)
