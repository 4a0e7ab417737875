"""Shares ordinary allocations with other processes.

The exporter moves an allocation's pages into a file in memory, and maps the file where the pages were. So memory that
is never exported stays private, and keeps its huge pages. The importer opens the exporter's file through /proc.
"""

from __future__ import annotations

import mmap
import os
import struct
from functools import cached_property

from pumice.errors import Error
from pumice.ir.types import align_up
from pumice.runtime.address_space import host_bytes, map_pages, unmap_pages
from pumice.runtime.virtual_memory import PhysicalMemory

# The mark, the process, its file descriptor, the file's inode, and the allocation's offset in the file and its size.
# The last 16 bytes are left for an exported pool's token.
_HANDLE = struct.Struct("<8sQQQQQ16x")
_MARK = b"pumice1"


def _pages(address: int, size: int) -> range:
    return range(address - address % mmap.PAGESIZE, align_up(address + size, mmap.PAGESIZE), mmap.PAGESIZE)


class Exports:
    """The exported allocations of a range that starts at `base`. The file has the same layout as the range."""

    def __init__(self, base: int) -> None:
        self.base = base
        self.sizes: dict[int, int] = {}  # by the allocations' addresses
        # The pages in the file that an exported allocation covers only in part. They stay there, for its neighbours.
        self._common_pages: set[int] = set()

    @cached_property
    def _memory(self) -> PhysicalMemory:
        return PhysicalMemory(0)

    def export(self, address: int, size: int) -> bytes:
        """Nothing may write to the allocation's pages meanwhile."""
        file = self._memory.file
        if address not in self.sizes:
            pages = _pages(address, size)
            start = pages.start + mmap.PAGESIZE if pages[0] in self._common_pages else pages.start
            end = pages[-1] if pages[-1] in self._common_pages else pages.stop
            if start < end:
                self._move_to_file(start, end - start)
            self._common_pages |= {pages[0], pages[-1]}.difference(self._own_pages(address, size))
            self.sizes[address] = size
        return _HANDLE.pack(_MARK, os.getpid(), file, os.fstat(file).st_ino, address - self.base, size)

    def _move_to_file(self, start: int, size: int) -> None:
        file = self._memory.file
        offset = start - self.base
        os.ftruncate(file, max(os.fstat(file).st_size, offset + size))
        copy = map_pages(size, 0, file, offset)
        host_bytes(copy, size)[:] = host_bytes(start, size)
        unmap_pages(copy, size)
        map_pages(size, start, file, offset, replaces=True)

    @staticmethod
    def _own_pages(address: int, size: int) -> range:
        end = address + size
        return range(align_up(address, mmap.PAGESIZE), end - end % mmap.PAGESIZE, mmap.PAGESIZE)

    def forget(self, address: int) -> None:
        """Makes a freed allocation's own pages private again, if it was exported."""
        if address not in self.sizes:
            return
        pages = self._own_pages(address, self.sizes.pop(address))
        if pages:
            size = pages.stop - pages.start
            map_pages(size, pages.start, replaces=True)
            self._common_pages = {page for page in self._common_pages if page not in pages}
            with mmap.mmap(self._memory.file, size, offset=pages.start - self.base) as in_file:
                in_file.madvise(mmap.MADV_REMOVE)


def map_exported(handle: bytes) -> tuple[int, int]:
    """Returns the address and the size that an exported allocation has in this process."""
    mark, process, number, inode, offset, size = _HANDLE.unpack(handle)
    if mark.rstrip(b"\0") != _MARK:
        raise Error("this is not a handle of exported memory")
    path = f"/proc/{process}/fd/{number}"
    try:
        status = os.stat(path)
        if status.st_ino != inode or offset + size > status.st_size or not size:
            raise Error(f"process {process} no longer exports this memory")
        memory = PhysicalMemory(status.st_size, os.open(path, os.O_RDWR))
    except OSError as error:
        raise Error(f"the memory that process {process} exported cannot be opened: {error.strerror}") from None
    pages = _pages(offset, size)
    return map_pages(pages.stop - pages.start, 0, memory.file, pages.start) + offset - pages.start, size


def unmap_exported(address: int, size: int) -> None:
    pages = _pages(address, size)
    unmap_pages(pages.start, pages.stop - pages.start)
