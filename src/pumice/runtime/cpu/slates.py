"""The memory in which a checked launch keeps its records. `ir.slates` has the layout."""

from __future__ import annotations

import mmap

import numpy as np
from numpy.typing import NDArray

from pumice.ir import slates
from pumice.ir.abi import MARGIN, LaunchValue
from pumice.ir.slates import PAGE_BYTES, SERIAL, Mark
from pumice.ir.types import align_up
from pumice.runtime.address_space import address_of, reserve
from pumice.runtime.cpu.footprints import Spans

# This bounds the temporary arrays of a scan.
_PAGES_PER_SCAN = 256
_LEAST_RELEASE_BYTES = 1 << 20


class Slate:
    """It serves one launch at a time, in the first `covered` bytes of the device's memory."""

    def __init__(self, memory_start: int, covered: int, release_bytes: int, tag_bytes: int) -> None:
        self.memory_start = memory_start
        self.covered = covered
        self.release_bytes = 2 * release_bytes + _LEAST_RELEASE_BYTES
        self.tag_bytes = tag_bytes
        self.tags_start = align_up(slates.releases_start(covered) + self.release_bytes, PAGE_BYTES)
        self.size = self.tags_start + tag_bytes
        self.pages = reserve(self.size + 2 * MARGIN)
        if hasattr(mmap, "MADV_HUGEPAGE"):
            self.pages.madvise(mmap.MADV_HUGEPAGE)
        self.address = address_of(self.pages) + MARGIN
        self.next_serial = 1

        whole = np.frombuffer(self.pages, np.uint8)[MARGIN:]
        pages = covered // PAGE_BYTES
        self.release_count = whole[slates.RELEASE_COUNT_START :][: slates.WORD_BYTES]
        self.has_marks = whole[slates.PAGES_START :][:pages].view(np.bool_)
        self.marks = whole[slates.marks_start(covered) :][:covered].reshape(pages, PAGE_BYTES)

    def serves(self, covered: int, release_bytes: int, tag_bytes: int, blocks: int) -> bool:
        has_serials = self.next_serial + blocks <= SERIAL.largest
        has_room = release_bytes <= self.release_bytes and tag_bytes <= self.tag_bytes
        return covered == self.covered and has_room and has_serials

    def begin(self, blocks: int) -> dict[LaunchValue, int]:
        first_serial = self.next_serial
        self.next_serial += blocks
        self.release_count[:] = 0
        return {
            LaunchValue.SLATE: self.address,
            LaunchValue.SLATE_SIZE: self.size,
            LaunchValue.COVERED: self.covered,
            LaunchValue.TAGS_START: self.tags_start,
            LaunchValue.FIRST_TAG: first_serial << SERIAL.shift,
        }

    def take_marks(self, ignored: list[range]) -> dict[Mark, Spans]:
        """Returns the spans that have each mark, and clears the marks."""
        for addresses in ignored:
            self.marks.reshape(-1)[self.marked_part(addresses)] = 0
        pages = np.flatnonzero(self.has_marks)
        self.has_marks[pages] = False
        pieces: dict[Mark, list[Spans]] = {mark: [np.empty((0, 2), np.int64)] for mark in Mark}
        for first in range(0, len(pages), _PAGES_PER_SCAN):
            runs, marks = self.take_runs(pages[first : first + _PAGES_PER_SCAN])
            for mark in Mark:
                pieces[mark].append(runs[marks & np.uint8(mark) != 0])
        return {mark: _joined(np.concatenate(spans)) for mark, spans in pieces.items()}

    def marked_part(self, addresses: range) -> slice:
        """Returns the offsets of a range, but for the pages at either end that have no marks."""
        start = addresses.start - self.memory_start
        end = addresses.stop - self.memory_start
        first_page = start // PAGE_BYTES
        pages = first_page + np.flatnonzero(self.has_marks[first_page : end // PAGE_BYTES + 1])
        if not len(pages):
            return slice(0)
        return slice(max(start, pages[0] * PAGE_BYTES), min(end, (pages[-1] + 1) * PAGE_BYTES))

    def take_runs(self, pages: NDArray[np.intp]) -> tuple[Spans, NDArray[np.uint8]]:
        """Returns the runs of equal marks in some pages, and the marks of each run."""
        marks = self.marks[pages].reshape(-1)
        self.marks[pages] = 0
        is_start = np.empty(len(marks), np.bool_)
        np.not_equal(marks[1:], marks[:-1], out=is_start[1:])
        is_start[::PAGE_BYTES] = True
        places = np.flatnonzero(is_start)
        starts = self.memory_start + pages[places // PAGE_BYTES] * PAGE_BYTES + places % PAGE_BYTES
        return np.stack([starts, starts + np.diff(places, append=len(marks))], axis=1), marks[places]


def _joined(spans: Spans) -> Spans:
    """Joins the sorted spans that touch."""
    is_apart = spans[1:, 0] != spans[:-1, 1]
    starts = np.concatenate([spans[:1, 0], spans[1:, 0][is_apart]])
    ends = np.concatenate([spans[:-1, 1][is_apart], spans[-1:, 1]])
    return np.stack([starts, ends], axis=1)
