"""Reserves ranges of addresses, within what `ulimit -v`, `ulimit -d` and strict overcommit allow."""

from __future__ import annotations

import ctypes
import mmap
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pumice.errors import OutOfMemoryError

# Without Linux's MAP_NORESERVE, two devices' ranges count as more than all memory, and `fork` fails.
_MAP_NORESERVE = 0x4000 if sys.platform == "linux" else 0
_MAP_FIXED = 0x10
_MAP_FAILED = ctypes.c_void_p(-1).value
_NO_FILE = -1
PRIVATE_PAGES = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
READ_AND_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
NO_ACCESS = 0
_SMALLEST_SHARE = 1 << 20
# ctypes keeps a type for each size of array, so one array stands for all addresses. It cannot start at null.
_ALL_MEMORY = memoryview((ctypes.c_char * (1 << 60)).from_address(1))

LIMIT_ADVICE = "the process's address space is limited (see `ulimit -v`, `ulimit -d` and vm.overcommit_memory)"


def address_of(buffer: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def host_bytes(address: int, size: int) -> NDArray[np.uint8]:
    """Return the memory at an address of this process, in place."""
    return np.frombuffer(_ALL_MEMORY, np.uint8, size, address - 1)


def host_array(address: int, dtype: np.dtype[Any], shape: Sequence[int], strides: Sequence[int] | None) -> NDArray[Any]:
    """Return the memory around an address of this process, in place. The address is that of the first element."""
    return np.ndarray(shape, dtype, _ALL_MEMORY, address - 1, strides)


def reserve(size: int) -> mmap.mmap:
    """Return zeroed memory whose pages cost nothing until they are touched."""
    try:
        return mmap.mmap(-1, size, PRIVATE_PAGES)
    except OSError:
        raise OutOfMemoryError(f"out of memory: cannot reserve {size:,} bytes, since {LIMIT_ADVICE}") from None


@cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_void_p
    libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
    libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
    return libc


def map_pages(
    size: int,
    address: int = 0,
    file: int = _NO_FILE,
    offset: int = 0,
    protection: int = READ_AND_WRITE,
    replaces: bool = False,
) -> int:
    """Map a file's pages, or else new private ones. Python's `mmap` cannot say where.

    The address is a hint, unless the new pages are to replace those that are there.
    """
    flags = PRIVATE_PAGES if file == _NO_FILE else mmap.MAP_SHARED
    mapped: int = _libc().mmap(address, size, protection, flags | (_MAP_FIXED if replaces else 0), file, offset)
    if mapped == _MAP_FAILED:
        raise OutOfMemoryError(f"out of memory: cannot map {size:,} bytes, since {LIMIT_ADVICE}")
    return mapped


def unmap_pages(address: int, size: int) -> None:
    if size:
        _libc().munmap(address, size)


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
