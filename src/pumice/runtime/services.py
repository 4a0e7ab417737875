"""The buffers behind `printf`, `assert`, device `malloc` and the clock, made when a kernel first needs them."""

from __future__ import annotations

import ctypes
import sys
from typing import TYPE_CHECKING

import numpy as np

from pumice.library import heap, log
from pumice.passes.memory.wide_volatiles import LOCK_BYTES
from pumice.runtime.array import Array
from pumice.runtime.printf import render

if TYPE_CHECKING:
    from pumice.runtime.device import Device

# Each buffer's size, and how much of it starts as zeros.
_SIZES = {
    "log": (log.BYTES, log.ENTRY.size),
    "heap": (heap.BYTES, heap.HEADER_BYTES),
    "clock": (8, 8),
    "workspace": (8, 8),
    "locks": (LOCK_BYTES, LOCK_BYTES),
}


class Services:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.buffers: dict[str, Array] = {}

    def address_of(self, name: str) -> int:
        if name not in _SIZES:
            return 0
        if name not in self.buffers:
            size, cleared = _SIZES[name]
            self.buffers[name] = Array(self.device, (size,), np.dtype(np.uint8))
            self.device.write(self.buffers[name].address, memoryview(bytes(cleared)))
        return self.buffers[name].address

    def flush_log(self) -> list[str]:
        """Print what kernels have printed, and return the messages of their failed assertions."""
        address, count = self.buffers["log"].address, bytearray(8)
        self.device.read(address, memoryview(count))
        wanted = int.from_bytes(count, "little")
        if not wanted:
            return []
        entries = bytearray(min(wanted, log.CAPACITY) * log.ENTRY.size)
        self.device.read(address + log.ENTRY.size, memoryview(entries))
        self.device.write(address, memoryview(bytes(8)))
        printed, failures = render(entries)
        ctypes.CDLL(None).fflush(None)  # what a C program has printed comes first
        sys.stdout.write(printed)
        sys.stdout.flush()
        if wanted > log.CAPACITY:
            print(
                f"pumice: kernels printed more than the log's {log.BYTES >> 20} MB; the rest is lost", file=sys.stderr
            )
        return failures
