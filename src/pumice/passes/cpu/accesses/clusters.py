"""Sorts a warp's lanes into clusters, in each of which the addresses are a fixed distance apart.

A tile of 8 rows by 4 floats, in a matrix whose width is known only at run time, has 8 clusters of 4 lanes. Each is then
one piece of 16 bytes, where a gather would make 32 loads.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from pumice.ir.attributes import Clustered
from pumice.ir.types import Space, signed
from pumice.passes.cpu.accesses.segments import WIDEST_SEGMENT_BYTES

# A piece with gaps needs a permute, and is taken to cost as much as this many without.
_COST_OF_GAPS = 2


class Spot(NamedTuple):
    leader: int
    offset: int


class Pieces(NamedTuple):
    """Runs of `length` scalars or records, which cover what the lanes access."""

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
    """Returns pieces of equal length for lanes that each access `size` bytes. Gaps are taken if they save enough."""
    spots = [Spot(*pair) for pair in zip(clusters.leaders, clusters.offsets, strict=True)]
    longest = max(1, WIDEST_SEGMENT_BYTES // size)
    choices = [_cover(spots, size, longest >> halvings) for halvings in range(longest.bit_length())]
    best = next(pieces for pieces in choices if len(pieces.starts) * pieces.length == len(set(spots)))
    sparse = min(choices, key=lambda pieces: (len(pieces.starts), pieces.length))
    return sparse if len(sparse.starts) * _COST_OF_GAPS <= len(best.starts) else best


def _cover(spots: list[Spot], size: int, length: int) -> Pieces:
    start_of: dict[Spot, Spot] = {}
    start = None
    for spot in sorted(set(spots)):
        if start is None or spot.leader != start.leader or spot.offset not in _reach(start, size, length):
            start = spot
        start_of[spot] = start
    # With the pieces in the order of the lanes, the result often needs no permute.
    starts = list(dict.fromkeys(start_of[spot] for spot in spots))
    places = [starts.index(start_of[spot]) * length + (spot.offset - start_of[spot].offset) // size for spot in spots]
    return Pieces(starts, length, places)


def _reach(start: Spot, size: int, length: int) -> range:
    return range(start.offset, start.offset + length * size, size)
