"""Copies and fills of one to three dimensions. They write only their own bytes, and never the gaps between rows.

The caller has checked that each range is memory. A piece keeps nothing alive but its places' `owner`.
"""

from __future__ import annotations

import ctypes
from math import prod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice.runtime.address_space import host_bytes
from pumice.runtime.work import Footprint, Piece, Span

if TYPE_CHECKING:
    from pumice.runtime.backend import Backend

Bytes = NDArray[np.uint8]
# The bytes of a row, the rows of a slice, and the slices.
Extent = tuple[int, int, int]

# Moving this many bytes takes about as long as waking a queue's thread and waiting for it.
_SHORT_BYTES = 1 << 20


class Place(NamedTuple):
    """Where the rows start. `backend` is the one whose memory it is, or None for the program's own memory."""

    backend: Backend | None
    address: int
    row_pitch: int = 0
    slice_pitch: int = 0
    owner: object = None

    @property
    def is_on_host(self) -> bool:
        """Whether the host reaches the memory at this address."""
        return self.backend is None or self.backend.is_on_host(self.address)

    def span(self, extent: Extent) -> int:
        """Returns the bytes from the start of the first row to the end of the last."""
        width, height, depth = extent
        if not width * height * depth:
            return 0
        return (depth - 1) * self.slice_pitch + (height - 1) * self.row_pitch + width

    def rows(self, extent: Extent) -> tuple[list[int], int]:
        """Returns the address of each run of bytes, and the length of all of them."""
        width, height, depth = extent
        if self.span(extent) == prod(extent):
            return [self.address], prod(extent)
        slices = [self.address + z * self.slice_pitch for z in range(depth)]
        return [start + y * self.row_pitch for start in slices for y in range(height)], width

    def spans(self, extent: Extent) -> list[Span]:
        starts, width = self.rows(extent)
        return [Span(start, width) for start in starts]

    def shaped(self, data: Bytes, extent: Extent) -> Bytes:
        return np.ndarray(extent[::-1], np.uint8, data, strides=(self.slice_pitch, self.row_pitch, 1))

    def load(self, extent: Extent) -> Bytes:
        """Returns the rows, in place if the host reaches them."""
        size = self.span(extent)
        if self.backend is None or self.is_on_host:
            return self.shaped(host_bytes(self.address, size), extent)
        data = np.empty(size, np.uint8)
        self.backend.read(self.address, data.data)
        return self.shaped(data, extent)

    def store(self, rows: Bytes, extent: Extent) -> None:
        """`rows` is broadcast to the extent."""
        if self.backend is None or self.is_on_host:
            self.shaped(host_bytes(self.address, self.span(extent)), extent)[...] = rows
            self.note_written(extent)
        else:
            packed = np.ascontiguousarray(np.broadcast_to(rows, extent[::-1]))
            self.backend.write_rows(*self.rows(extent), packed.ravel().data)

    def note_written(self, extent: Extent) -> None:
        if self.backend and self.backend.target.check:
            for address, size in self.spans(extent):
                self.backend.note_written(address, size)


class Copy(Piece):
    """The two places may belong to different back ends."""

    __slots__ = ("_is_on_host", "_is_solid", "_size", "extent", "source", "to")
    name = "a copy"

    def __init__(self, to: Place, source: Place, extent: Extent) -> None:
        self.to = to
        self.source = source
        self.extent = extent
        self._size = prod(extent)
        self._is_solid = to.span(extent) == source.span(extent) == self._size
        self._is_on_host = to.is_on_host and source.is_on_host

    @property
    def is_short(self) -> bool:
        return self._is_on_host and self._size <= _SHORT_BYTES

    def run(self) -> None:
        if not self._size:
            return
        to = self.to
        if self._is_solid and self._is_on_host:
            ctypes.memmove(to.address, self.source.address, self._size)
            if to.backend and to.backend is self.source.backend:
                to.backend.note_copied(to.address, self.source.address, self._size)
            else:
                to.note_written(self.extent)
        elif self._is_solid and to.backend and to.backend is self.source.backend:
            to.backend.copy(to.address, self.source.address, self._size)
            to.backend.finish_launches()
        else:
            to.store(self.source.load(self.extent), self.extent)

    def footprint(self) -> Footprint:
        return Footprint(self.source.spans(self.extent), self.to.spans(self.extent))


class Fill(Piece):
    """Repeats a pattern along each row. The row's bytes are a multiple of the pattern's."""

    __slots__ = ("extent", "pattern", "to")
    name = "a fill"

    def __init__(self, to: Place, pattern: bytes, extent: Extent) -> None:
        self.to = to
        self.pattern = pattern
        self.extent = extent

    @property
    def is_short(self) -> bool:
        return prod(self.extent) <= _SHORT_BYTES and self.to.is_on_host

    def run(self) -> None:
        size = prod(self.extent)
        if not size:
            return
        to = self.to
        if to.backend and not to.is_on_host:
            to.backend.fill_rows(*to.rows(self.extent), self.pattern)
            return
        element = np.frombuffer(self.pattern, f"u{len(self.pattern)}")
        rows = to.shaped(host_bytes(to.address, to.span(self.extent)), self.extent)
        rows.view(element.dtype)[...] = element[0]
        to.note_written(self.extent)

    def footprint(self) -> Footprint:
        return Footprint(writes=self.to.spans(self.extent))
