"""Sorts a warp's lanes into clusters, in each of which the addresses are a fixed distance apart.

A tile of 8 rows by 4 floats, in a matrix whose width is known only at run time, has 8 clusters of 4 lanes. Each is then
one piece of 16 bytes, where a gather would make 32 loads.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pumice.ir.attributes import Clustered
from pumice.ir.types import Space, signed
from pumice.passes.cpu.accesses.segments import WIDEST_SEGMENT_BYTES


class Spot(NamedTuple):
    leader: int
    offset: int


class Pieces(NamedTuple):
    """Runs of `length` scalars or records, which cover just what the lanes access."""

    starts: list[Spot]
    length: int
    # This has the index of each lane's scalar or record, in all the pieces laid end to end.
    places: list[int]


def find_clusters(space: Space, warps: Sequence[Sequence[int]]) -> Clustered:
    """Returns the clusters that hold in all of some warps, given each lane's address in each of them."""
    bits = space.address_type.bits
    mask = (1 << bits) - 1
    first_warp = warps[0]
    leader_by_movement: dict[tuple[int, ...], int] = {}
    leaders = []
    offsets = []
    for lane, address in enumerate(first_warp):
        movement = tuple((warp[lane] - address) & mask for warp in warps)
        leader = leader_by_movement.setdefault(movement, lane)
        leaders.append(leader)
        offsets.append(signed((address - first_warp[leader]) & mask, bits))
    return Clustered(space, tuple(leaders), tuple(offsets))


@lru_cache(maxsize=1024)
def pieces_of(clusters: Clustered, size: int) -> Pieces:
    """Returns the longest pieces of equal length, for lanes that each access `size` bytes."""
    spots = [Spot(*pair) for pair in zip(clusters.leaders, clusters.offsets, strict=True)]
    distinct = sorted(set(spots))

    def cut(length: int) -> list[list[Spot]]:
        return [distinct[start : start + length] for start in range(0, len(distinct), length)]

    def is_whole(run: list[Spot], length: int) -> bool:
        return len(run) == length and all(right == (left.leader, left.offset + size) for left, right in pairwise(run))

    length = max(1, WIDEST_SEGMENT_BYTES // size)
    while not all(is_whole(run, length) for run in cut(length)):
        length //= 2
    # With the pieces in the order of the lanes, the result often needs no permute.
    runs = sorted(cut(length), key=lambda run: min(map(spots.index, run)))
    end_to_end = [spot for run in runs for spot in run]
    return Pieces([run[0] for run in runs], length, [end_to_end.index(spot) for spot in spots])
