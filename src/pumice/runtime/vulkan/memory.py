"""Buffers with device addresses, and arrays cut from them."""

from __future__ import annotations

import ctypes
import mmap
from bisect import bisect, insort
from contextlib import suppress
from operator import attrgetter

from pumice.errors import OutOfMemoryError, UnsupportedError
from pumice.ir.abi import HOST_RANGES, LaunchValue
from pumice.ir.types import align_up
from pumice.runtime.address_space import affordable, host_bytes
from pumice.runtime.allocator import ALIGNMENT, PAGE_ALIGNMENT, Allocator
from pumice.runtime.shared_pages import Exports
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.adapter import Adapter
from pumice.runtime.vulkan.loader import VulkanError, chain, create, instance

_CHUNK_BYTES = 32 << 20  # drivers limit the number of allocations, so small arrays share one
# A driver commits all of a mapped buffer at once, so the first arena is small. A large allocation enlarges any.
_HOST_ARENA_BYTES = (32 << 20, 512 << 20, 2 << 30)
_MAPPABLE = api.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | api.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_USAGE = (
    api.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | api.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
    | api.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | api.VK_BUFFER_USAGE_TRANSFER_DST_BIT
)
_HOST_ALLOCATION = api.VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
_ALL_TYPES = (1 << 32) - 1
_MAP_FAILED = (1 << 64) - 1
_ADDRESS = attrgetter("address")
_ADVICE = "drop the arrays that are done with, or work in smaller pieces"


class Buffer:
    """A buffer is in the device's own memory or, if `mapped`, in memory that the host sees as `view`.

    The device's own memory has a view too, where it happens to be mappable. With `imported`, the buffer is the host's
    own memory at that address.
    """

    def __init__(self, adapter: Adapter, device: int, size: int, mapped: bool = False, imported: int = 0) -> None:
        vk = instance()
        self.device = device
        self.size = size
        self.is_mapped = False
        if size > adapter.largest_allocation:
            raise OutOfMemoryError(
                f"out of memory: {size:,} bytes are more than {adapter.name} allocates at once: {_ADVICE}"
            )
        buffer_info = api.VkBufferCreateInfo(size=size, usage=_USAGE)
        external = api.VkExternalMemoryBufferCreateInfo(handleTypes=_HOST_ALLOCATION)
        if imported:
            chain(buffer_info, external)
        importable_types = _importable_types(adapter, device, imported) if imported else _ALL_TYPES
        self.handle = create(vk.vkCreateBuffer, device, buffer_info)
        needs = api.VkMemoryRequirements()
        vk.vkGetBufferMemoryRequirements(device, self.handle, needs)
        memory_type = _memory_type(adapter, needs.memoryTypeBits & importable_types, mapped or bool(imported))
        self.memory_type = memory_type
        info = api.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=memory_type)
        flags = api.VkMemoryAllocateFlagsInfo(flags=api.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)
        pointer_info = api.VkImportMemoryHostPointerInfoEXT(handleType=_HOST_ALLOCATION, pHostPointer=imported)
        chain(info, flags)
        if imported:
            chain(flags, pointer_info)
        try:
            self.memory = create(vk.vkAllocateMemory, device, info)
        except VulkanError as error:
            vk.vkDestroyBuffer(device, self.handle, None)
            raise OutOfMemoryError(
                f"out of memory: {adapter.name} cannot allocate {size:,} bytes ({error}): {_ADVICE}"
            ) from None
        vk.vkBindBufferMemory(device, self.handle, self.memory, 0)
        self.address: int = vk.vkGetBufferDeviceAddress(device, api.VkBufferDeviceAddressInfo(buffer=self.handle))
        if self.address == _MAP_FAILED:  # lavapipe reports success when its `mmap` fails
            self.destroy()
            raise OutOfMemoryError(f"out of memory: {adapter.name} cannot allocate {size:,} bytes: {_ADVICE}")
        if not imported and adapter.memory.memoryTypes[memory_type].propertyFlags & _MAPPABLE == _MAPPABLE:
            self.is_mapped = True
            pointer = ctypes.c_void_p()
            vk.vkMapMemory(device, self.memory, 0, size, 0, ctypes.byref(pointer))
            self.host_address = pointer.value or 0
            self.view = host_bytes(self.host_address, size).data

    def destroy(self) -> None:
        instance().vkDestroyBuffer(self.device, self.handle, None)
        instance().vkFreeMemory(self.device, self.memory, None)


def _importable_types(adapter: Adapter, device: int, address: int) -> int:
    properties = api.VkMemoryHostPointerPropertiesEXT()
    with suppress(VulkanError):
        instance().vkGetMemoryHostPointerPropertiesEXT(device, _HOST_ALLOCATION, address, properties)
    kinds = enumerate(adapter.memory.memoryTypes)
    coherent = sum(1 << index for index, kind in kinds if kind.propertyFlags & _MAPPABLE == _MAPPABLE)
    if not properties.memoryTypeBits & coherent:
        raise UnsupportedError(f"{adapter.name} cannot import the host's memory at {address:#x}: use the cpu device")
    return int(properties.memoryTypeBits)


def _memory_type(adapter: Adapter, allowed_types: int, mapped: bool) -> int:
    """Reading memory that is not cached is slow, but Vulkan only promises a type that is visible and coherent."""
    if mapped:
        choices = [_MAPPABLE | api.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, _MAPPABLE]
    else:
        choices = [api.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT]
    return next(
        index
        for wanted in choices
        for index, kind in enumerate(adapter.memory.memoryTypes)
        if allowed_types & (1 << index) and (kind.propertyFlags & wanted) == wanted
    )


def _usable_range(buffer: Buffer, start: int) -> tuple[int, int]:
    """Return the aligned start and the size. The range stops short of the buffer's end, so no two ever touch."""
    return align_up(start, ALIGNMENT), buffer.size - ALIGNMENT


class HostArena:
    """Memory that both sides reach by the host's addresses. Kernels add the distance to the device's."""

    def __init__(self, buffer: Buffer, start: int) -> None:
        self.buffer = buffer
        self.start = start
        self.allocator = Allocator()
        self.allocator.add_range(*_usable_range(buffer, start))

    def holds(self, address: int) -> bool:
        return 0 <= address - self.start < self.buffer.size


class Heap:
    """All the memory of a device's arrays: chunks of the device's own, and the host's arenas."""

    def __init__(self, adapter: Adapter, device: int) -> None:
        self.adapter = adapter
        self.device = device
        self.chunks: list[Buffer] = []  # in the order of their addresses
        self.allocator = Allocator()
        self.arenas: list[HostArena] = []
        self.undivided: set[int] = set()  # the addresses of the chunks that are each one allocation, with no padding
        self.imports: dict[range, Buffer] = {}  # by the host's addresses that were asked for
        self.mirrors: dict[range, Buffer] = {}  # the imports of other heaps' memory, by its addresses
        self.exports: dict[Buffer, Exports] = {}  # of the chunks that have any

    def allocate(self, size: int, alignment: int = ALIGNMENT) -> int:
        address = self.allocator.allocate(size, alignment)
        if address is not None:
            return address
        room = align_up(size, PAGE_ALIGNMENT) + alignment
        if room + ALIGNMENT > self.adapter.largest_allocation:
            return self.allocate_undivided(size)
        chunk = Buffer(self.adapter, self.device, max(_CHUNK_BYTES, room) + ALIGNMENT)
        insort(self.chunks, chunk, key=_ADDRESS)
        self.allocator.add_range(*_usable_range(chunk, chunk.address))
        return self.allocate(size, alignment)

    def allocate_undivided(self, size: int) -> int:
        """A driver's limit is often a round size, such as 2 GiB, which programs ask for and padding would exceed."""
        chunk = Buffer(self.adapter, self.device, size)
        insort(self.chunks, chunk, key=_ADDRESS)
        self.undivided.add(chunk.address)
        return chunk.address

    def allocate_on_host(self, size: int, alignment: int = ALIGNMENT) -> int:
        for arena in self.arenas:
            address = arena.allocator.allocate(size, alignment)
            if address is not None:
                return address
        needed = align_up(size, PAGE_ALIGNMENT) + alignment + ALIGNMENT
        if len(self.arenas) < len(_HOST_ARENA_BYTES):
            wanted = max(_HOST_ARENA_BYTES[len(self.arenas)], needed)
            possible = affordable(min(wanted, self.adapter.largest_allocation))
            if possible >= needed:
                buffer = Buffer(self.adapter, self.device, possible, mapped=True)
                self.arenas.append(HostArena(buffer, buffer.host_address))
                return self.allocate_on_host(size, alignment)
        megabytes = sum(arena.buffer.size for arena in self.arenas) >> 20
        raise OutOfMemoryError(
            f"out of memory: pinned and managed memory have {megabytes} MB, and no room for {size:,} bytes: free some"
        )

    def arena_of(self, address: int) -> HostArena | None:
        return next((arena for arena in self.arenas if arena.holds(address)), None)

    def host_ranges(self) -> dict[LaunchValue, int]:
        """Returns what a kernel needs in order to rebase the host's pointers."""
        values: dict[LaunchValue, int] = {}
        for arena, (start, size, shift) in zip(self.arenas, HOST_RANGES, strict=False):
            values |= {start: arena.start, size: arena.buffer.size, shift: arena.buffer.address - arena.start}
        return values

    def attach(self, address: int, size: int) -> int:
        """Import the pages that hold a range of the host's memory, and return the range's address on the device."""
        alignment = self.adapter.import_alignment
        if not alignment:
            raise UnsupportedError(
                f"{self.adapter.name} lacks VK_EXT_external_memory_host, so its kernels cannot use the program's own "
                "memory: use pinned memory, or the cpu device"
            )
        asked = range(address, address + size)
        if asked not in self.imports:
            self.imports[asked] = self._import(asked)
        return self.imports[asked].address + address % alignment

    def _import(self, asked: range) -> Buffer:
        alignment = self.adapter.import_alignment
        start = asked.start - asked.start % alignment
        return Buffer(self.adapter, self.device, align_up(asked.stop, alignment) - start, imported=start)

    def detach(self, address: int, size: int) -> None:
        """What an import has outside the range is imported again."""
        end = address + size
        for asked in [each for each in self.imports if each.start < end and address < each.stop]:
            self.imports.pop(asked).destroy()
            for rest in (range(asked.start, address), range(end, asked.stop)):
                if rest:
                    self.attach(rest.start, len(rest))

    def ranges(self) -> set[range]:
        """Return the addresses of the chunks, for a driver that gives memory the same address everywhere."""
        return {range(chunk.address, chunk.address + chunk.size) for chunk in self.chunks}

    def all_ranges(self) -> set[range]:
        """Return the addresses of all that such a driver's kernels reach through this heap."""
        arenas = [range(arena.start, arena.start + arena.buffer.size) for arena in self.arenas]
        return self.ranges().union(arenas, self.imports, self.mirrors)

    def mirror(self, wanted: set[range]) -> None:
        """Import these ranges of other heaps, and drop the mirrors of any others."""
        for stale in self.mirrors.keys() - wanted:
            self.mirrors.pop(stale).destroy()
        for fresh in wanted - self.mirrors.keys():
            self.mirrors[fresh] = self._import(fresh)

    def export(self, address: int) -> bytes:
        """The driver's kernels must use the host's own pages, since exporting moves those into a file."""
        chunk, _ = self.locate(address)
        if chunk not in self.exports:
            self.exports[chunk] = Exports(chunk.address - chunk.address % mmap.PAGESIZE)
        return self.exports[chunk].export(address, self.size_of(address))

    def size_of(self, address: int) -> int:
        """Return the size of the allocation that starts here."""
        if address in self.undivided:
            return self.locate(address)[0].size
        return (self.arena_of(address) or self).allocator.sizes[address]

    def locate(self, address: int) -> tuple[Buffer, int]:
        """Return the buffer that holds an address, and the offset in it."""
        if arena := self.arena_of(address):
            return arena.buffer, address - arena.start
        chunk = self.chunks[bisect(self.chunks, address, key=_ADDRESS) - 1]
        assert 0 <= address - chunk.address < chunk.size
        return chunk, address - chunk.address

    def free(self, address: int) -> None:
        """The device must be idle. An empty chunk goes back to the driver, unless it is the last and is small."""
        if arena := self.arena_of(address):
            arena.allocator.free(address)
            return
        chunk, _ = self.locate(address)
        if chunk in self.exports:
            self.exports[chunk].forget(address)
        if address in self.undivided:
            self.undivided.remove(address)
        else:
            self.allocator.free(address)
            is_spare = len(self.chunks) > 1 or chunk.size > 2 * _CHUNK_BYTES
            if not (is_spare and self.allocator.remove_range_if_unused(*_usable_range(chunk, chunk.address))):
                return
        self.chunks.remove(chunk)
        self.exports.pop(chunk, None)
        chunk.destroy()

    def destroy(self) -> None:
        for buffer in (
            *self.chunks,
            *self.imports.values(),
            *self.mirrors.values(),
            *(arena.buffer for arena in self.arenas),
        ):
            buffer.destroy()
