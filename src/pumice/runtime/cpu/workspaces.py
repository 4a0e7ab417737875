"""The memory in which each worker keeps the block that it is running."""

from __future__ import annotations

import mmap
from math import prod
from typing import NamedTuple

from pumice.ir.abi import MARGIN, TABLE_BYTES
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.target import Target
from pumice.ir.types import align_up
from pumice.runtime.address_space import address_of, reserve

MAX_WORKSPACE_BYTES = 1200 << 20
# The room before a workspace for the words that a block and the scheduler exchange. See `abi`.
HEADER_BYTES = mmap.PAGESIZE

_LEAST_STRIDE = 4 << 20  # enough for nearly every kernel, so that they all share the same warm pages
_ALIGNMENT = 256


class Layout(NamedTuple):
    """The offsets of a workspace's parts. The table of deferred sums comes first."""

    shared_offset: int
    private_offset: int
    frame_offset: int
    total_bytes: int


def layout_of(plan: LaunchPlan, target: Target) -> Layout:
    """Every part has margins, since kernels access whole vectors near an address that they have checked."""
    assert target.block
    shared = TABLE_BYTES + MARGIN
    shared_bytes = plan.shared_room(target) + plan.shadow_bytes
    private = align_up(shared + shared_bytes + 2 * MARGIN, _ALIGNMENT)
    threads = align_up(prod(target.block), plan.lanes)
    frame = private + plan.private_bytes * threads + MARGIN
    return Layout(shared, private, frame, frame + plan.frame_bytes + MARGIN)


class Workspaces:
    """One workspace of at least `size` bytes for each worker. Only the pages that a kernel touches take memory."""

    def __init__(self, workers: int, size: int) -> None:
        self.stride = min(max(1 << (size - 1).bit_length(), _LEAST_STRIDE), MAX_WORKSPACE_BYTES)
        # A workspace's header lies just before it: in the first page, or in the margin of another.
        self.pages = reserve(HEADER_BYTES + workers * self.stride)
        self.start = address_of(self.pages) + HEADER_BYTES

    def clear(self) -> None:
        self.pages.madvise(mmap.MADV_DONTNEED)
