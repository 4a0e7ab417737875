"""Reserves ranges of addresses, within what `ulimit -v`, `ulimit -d` and strict overcommit allow."""

from __future__ import annotations

import ctypes
import mmap
import sys

import numpy as np
from numpy.typing import NDArray

from pumice.errors import OutOfMemoryError

# Without Linux's MAP_NORESERVE, two devices' ranges count as more than all memory, and `fork` fails.
_MAP_NORESERVE = 0x4000 if sys.platform == "linux" else 0
_SMALLEST_SHARE = 1 << 20
# ctypes keeps a type for each size of array, so one array stands for all addresses. It cannot start at null.
_ALL_MEMORY = (ctypes.c_char * (1 << 60)).from_address(1)

LIMIT_ADVICE = "the process's address space is limited (see `ulimit -v`, `ulimit -d` and vm.overcommit_memory)"


def address_of(buffer: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def host_bytes(address: int, size: int) -> NDArray[np.uint8]:
    """Return the memory at an address of this process, in place."""
    return np.frombuffer(_ALL_MEMORY, np.uint8, size, address - 1)


def reserve(size: int) -> mmap.mmap:
    """Return zeroed memory whose pages cost nothing until they are touched."""
    try:
        return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE)
    except OSError:
        raise OutOfMemoryError(f"out of memory: cannot reserve {size:,} bytes, since {LIMIT_ADVICE}") from None


def affordable(wanted: int) -> int:
    """Return how much of `wanted` can be reserved while as much again is left for the program and the compiler."""
    size = wanted
    while size > _SMALLEST_SHARE:
        try:
            reserve(2 * size).close()
            break
        except OutOfMemoryError:
            size = size * 7 // 8 // mmap.PAGESIZE * mmap.PAGESIZE
    return size
