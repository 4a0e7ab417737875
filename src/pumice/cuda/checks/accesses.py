"""What is known of a piece of work before it runs, and the memory that it has used once it has."""

from __future__ import annotations

import struct
from enum import Enum
from functools import cache
from typing import NamedTuple

from pumice.cuda.checks.ranges import Ranges, ranges_of, union
from pumice.findings.symbols import bare_name
from pumice.runtime.cpu import footprints
from pumice.runtime.launches import Launch
from pumice.runtime.work import HostCall, Piece

_POINTER = struct.Struct("Q")


class Mode(Enum):
    READ = "reads"
    WRITE = "writes"
    UPDATE = "atomically updates"  # or stores to as volatile
    POLL = "polls"
    POLL_AND_UPDATE = "polls and updates"


POLLING = (Mode.POLL, Mode.POLL_AND_UPDATE)
CHANGING = (Mode.WRITE, Mode.UPDATE, Mode.POLL_AND_UPDATE)

Usage = dict[Mode, Ranges]


class Outline(NamedTuple):
    """`usage` is empty for a launch, which has only `pointers`: the words of its arguments that may be addresses."""

    name: str
    usage: Usage
    launch: Launch | None = None
    pointers: tuple[int, ...] = ()
    # Whether the piece runs code on the host, which may signal to other threads or processes, and wait for them.
    is_host_call: bool = False

    @property
    def kernel(self) -> str | None:
        return self.launch.kernel.name if self.launch else None

    @property
    def outputs(self) -> list[int]:
        """These are the arguments through which a kernel may write."""
        if self.launch is None:
            return []
        signature = self.launch.kernel.signature
        written = [parameter for index, parameter in enumerate(signature.parameters) if index in signature.written]
        offsets = [parameter.offset for parameter in written if parameter.size == _POINTER.size]
        return [_POINTER.unpack_from(self.launch.arguments, offset)[0] for offset in offsets]

    @property
    def may_wait(self) -> bool:
        return self.launch.plan.may_wait if self.launch else self.is_host_call

    @property
    def reaches_attached_ranges(self) -> bool:
        """A kernel's accesses to registered, mapped or another GPU's memory are not recorded."""
        launch = self.launch
        return launch is not None and launch.kernel.backend.target_for(launch.grid, launch.block).attached_ranges


def outline_of(piece: Piece) -> Outline:
    launch = getattr(piece, "launch", piece)
    if isinstance(launch, Launch):
        whole_words = launch.arguments[: len(launch.arguments) // _POINTER.size * _POINTER.size]
        pointers = tuple(word for (word,) in _POINTER.iter_unpack(whole_words))
        return Outline(_name_of_launch(launch.kernel.name), {}, launch, pointers)
    reads, writes = map(ranges_of, piece.footprint())
    if isinstance(piece, HostCall):  # only a stream's operations on values have a footprint
        return Outline(piece.name, {Mode.POLL: reads, Mode.UPDATE: writes}, is_host_call=True)
    return Outline(piece.name, {Mode.READ: reads, Mode.WRITE: writes})


@cache
def _name_of_launch(kernel: str) -> str:
    return f"a launch of {bare_name(kernel)}"


def usage_of(outline: Outline, launches: list[footprints.Footprint]) -> Usage:
    """Adds what the piece's kernels really did. A kernel that may wait may be doing so with an atomic operation."""
    parts = {mode: [ranges] for mode, ranges in outline.usage.items()}
    for launch in launches:
        recorded = [
            (Mode.READ, launch.read),
            (Mode.WRITE, launch.written),
            (Mode.POLL, launch.polled),
            (Mode.POLL_AND_UPDATE if outline.may_wait else Mode.UPDATE, launch.updated),
        ]
        for mode, ranges in recorded:
            parts.setdefault(mode, []).append(ranges)
    return {mode: union(ranges) if len(ranges) > 1 else ranges[0] for mode, ranges in parts.items()}
