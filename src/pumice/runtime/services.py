"""The buffers behind `printf`, `assert`, device `malloc` and the clock, made when a kernel first needs them."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pumice.errors import Error, OutOfMemoryError
from pumice.ir.abi import LOCK_BYTES, LaunchValue
from pumice.library import heap, log
from pumice.runtime.printf import render

if TYPE_CHECKING:
    from pumice.runtime.backend import Backend

# The sizes of the buffers that are all zeros at first.
_ZEROED_BYTES = {LaunchValue.CLOCK: 8, LaunchValue.GRID_WORKSPACE: 8, LaunchValue.LOCKS: LOCK_BYTES}

# The log holds each call's format too, and 16 bytes for every 8, so it is this much larger than CUDA's buffer.
_LOG_EXPANSION = 16
_MOST_EXPANDED_BYTES = 1 << 30


class Services:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.buffers: dict[LaunchValue, int] = {}  # their addresses
        # The logs that no running launch has borrowed.
        self._spare_logs: list[int] = []
        self.heap_bytes: int | None = None
        self.log_bytes = log.BYTES

    def set_heap_size(self, size: int) -> None:
        """Gives `malloc` this many bytes. Raises `Error` if a kernel that uses the heap has been launched."""
        self._check_resize(LaunchValue.HEAP, "malloc", size, changes=size != self.heap_bytes)
        self.heap_bytes = size

    def set_printf_size(self, size: int) -> None:
        """Makes room for what a buffer of this size holds in CUDA. Raises `Error` if it is too late for that."""
        log_bytes = max(log.BYTES, size, min(size * _LOG_EXPANSION, _MOST_EXPANDED_BYTES))
        self._check_resize(LaunchValue.LOG, "printf", log_bytes, changes=log_bytes != self.log_bytes)
        self.log_bytes = log_bytes

    def _check_resize(self, name: LaunchValue, function: str, size: int, changes: bool) -> None:
        # A launched kernel keeps the buffer's address, so the buffer cannot be replaced.
        if changes and name in self.buffers:
            raise Error(f"the size of {function}'s buffer cannot change once a kernel has used it")
        if size > self.backend.memory_bytes:
            raise OutOfMemoryError(f"{self.backend.name} has no room for a buffer of {size:,} bytes for {function}")

    def address_of(self, name: LaunchValue) -> int:
        if name not in self.buffers:
            made = self._make(name)
            if self.buffers.setdefault(name, made) != made:  # another thread was first
                self.backend.free(made)
            elif name == LaunchValue.LOG and not self.backend.is_asynchronous:
                # Launches that stay in flight share this log, so then it cannot be lent.
                self._spare_logs.append(made)
        return self.buffers[name]

    def _make(self, name: LaunchValue) -> int:
        size, start = self._layout(name)
        address = self.backend.allocate(size)
        self.backend.write(address, memoryview(start))
        if name == LaunchValue.HEAP:
            self.backend.note_unusable(address + len(start), size - len(start))
        return address

    @contextmanager
    def own_log(self) -> Iterator[int]:
        """Lends a log to one launch, so that it can be read while other launches print."""
        try:
            address = self._spare_logs.pop()
        except IndexError:
            address = self._make(LaunchValue.LOG)
        try:
            yield address
        finally:
            self._spare_logs.append(address)

    def _layout(self, name: LaunchValue) -> tuple[int, bytes]:
        """Returns a buffer's size, and the bytes that it starts with."""
        if name == LaunchValue.HEAP:
            return heap.layout(self.heap_bytes)
        if name == LaunchValue.LOG:
            return self.log_bytes, log.HEADER.pack(0, log.capacity(self.log_bytes))
        return _ZEROED_BYTES[name], bytes(_ZEROED_BYTES[name])

    def flush_log(self, address: int) -> list[str]:
        """Print what kernels have printed, and return the messages of their failed assertions."""
        header = bytearray(log.HEADER.size)
        self.backend.read(address, memoryview(header))
        wanted, capacity = log.HEADER.unpack(header)
        if not wanted:
            return []
        entries = bytearray(min(wanted, capacity) * log.ENTRY.size)
        self.backend.read(address + log.HEADER.size, memoryview(entries))
        self.backend.write(address, memoryview(log.HEADER.pack(0, capacity)))
        printed, failures = render(entries)
        self.backend.print(printed)
        if wanted > capacity:
            megabytes = self.log_bytes >> 20
            print(f"pumice: kernels printed more than the log's {megabytes} MB; the rest is lost", file=sys.stderr)
        return failures


def write_out(printed: bytes) -> None:
    # What the program has printed so far, from C or from Python, comes first.
    ctypes.CDLL(None).fflush(None)
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(printed)
    else:  # a notebook or a `StringIO` takes only text
        sys.stdout.write(printed.decode(errors="replace"))
    sys.stdout.flush()
