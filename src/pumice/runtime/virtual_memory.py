"""Addresses and physical memory as separate things, as in CUDA's virtual memory management.

    address = reserve_addresses(size)
    physical = PhysicalMemory(size)
    map_memory(address, size, physical)                       # any number of times, at different addresses
    backend.set_access(address, size, Access.READ_WRITE)      # for each back end that is to use it
    ...
    backend.set_access(address, size, Access.NONE)
    unmap_memory(address, size)
    release_addresses(address, size)

All addresses, sizes and offsets are multiples of `GRANULARITY`. The caller keeps the books: it maps and unmaps only
within what it has reserved, and waits for the work that uses a range before it unmaps it.
"""

from __future__ import annotations

import mmap
import os
import weakref

from pumice.errors import Error, OutOfMemoryError
from pumice.ir.types import align_up
from pumice.runtime.address_space import NO_ACCESS, map_pages, unmap_pages

# This is what NVIDIA's GPUs report.
GRANULARITY = 2 << 20


class PhysicalMemory:
    """Memory without an address. It lasts until this object and all its mappings, in any process, are gone."""

    def __init__(self, size: int, file: int | None = None) -> None:
        """It takes over `file`, which is a descriptor of existing memory."""
        self.size = size
        try:
            self.file = os.memfd_create("pumice") if file is None else file
            weakref.finalize(self, os.close, self.file).atexit = False
            if file is None:
                os.ftruncate(self.file, size)
        except OSError as error:
            raise OutOfMemoryError(f"out of memory: cannot create {size:,} bytes: {error.strerror}") from None

    def export(self) -> int:
        """Returns a new file descriptor, which the caller may send to another process and must close."""
        return os.dup(self.file)

    @staticmethod
    def imported(file: int) -> PhysicalMemory:
        """Returns the memory behind a descriptor from `export`. The descriptor stays the caller's."""
        try:
            if os.readlink(f"/proc/self/fd/{file}").startswith("/memfd:pumice"):
                return PhysicalMemory(os.fstat(file).st_size, os.dup(file))
        except OSError:
            pass
        raise Error(f"the file descriptor {file} is not exported memory")


def reserve_addresses(size: int, alignment: int = 0, hint: int = 0) -> int:
    """Returns the start of a range that nothing else will use. That is `hint`, if the range there is free."""
    alignment = max(alignment, GRANULARITY)
    if hint and hint % alignment == 0:
        address = map_pages(size, hint, protection=NO_ACCESS)
        if address == hint:
            return address
        unmap_pages(address, size)
    padded = map_pages(size + alignment, protection=NO_ACCESS)
    address = align_up(padded, alignment)
    unmap_pages(padded, address - padded)
    unmap_pages(address + size, padded + alignment - address)
    return address


def release_addresses(address: int, size: int) -> None:
    unmap_pages(address, size)


def map_memory(address: int, size: int, physical: PhysicalMemory, offset: int = 0) -> None:
    """The host can use the range at once. Kernels can once `Backend.set_access` allows it."""
    if offset + size > physical.size or (address | offset) % mmap.PAGESIZE:
        raise Error(f"{size:,} bytes from the offset {offset:,} cannot be mapped of {physical.size:,}")
    map_pages(size, address, physical.file, offset, replaces=True)


def unmap_memory(address: int, size: int) -> None:
    """The addresses stay reserved."""
    map_pages(size, address, protection=NO_ACCESS, replaces=True)
