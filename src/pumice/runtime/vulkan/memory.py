"""Buffers with device addresses, and arrays cut from them."""

from __future__ import annotations

import ctypes
from bisect import bisect, insort
from operator import attrgetter

from pumice.errors import OutOfMemoryError
from pumice.ir.abi import LaunchValue
from pumice.ir.types import align_up
from pumice.runtime.address_space import affordable
from pumice.runtime.allocator import ALIGNMENT, Allocator
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.adapter import Adapter
from pumice.runtime.vulkan.loader import VulkanError, chain, create, instance

_CHUNK_BYTES = 32 << 20  # drivers limit the number of allocations, so small arrays share one
_HOST_ARENA_BYTES = 1 << 30
_MAPPABLE = api.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | api.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_USAGE = (
    api.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | api.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
    | api.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | api.VK_BUFFER_USAGE_TRANSFER_DST_BIT
)
_MAP_FAILED = (1 << 64) - 1
_ADDRESS = attrgetter("address")
_ADVICE = "drop the arrays that are done with, or work in smaller pieces"


class Buffer:
    """A buffer is in the device's own memory or, if `mapped`, in memory that the host sees as `view`."""

    def __init__(self, adapter: Adapter, device: int, size: int, mapped: bool = False) -> None:
        vk = instance()
        self.device = device
        self.size = size
        if size > min(adapter.v11.maxMemoryAllocationSize, adapter.v13.maxBufferSize):
            raise OutOfMemoryError(
                f"out of memory: {size:,} bytes are more than {adapter.name} allocates at once: {_ADVICE}"
            )
        self.handle = create(vk.vkCreateBuffer, device, api.VkBufferCreateInfo(size=size, usage=_USAGE))
        needs = api.VkMemoryRequirements()
        vk.vkGetBufferMemoryRequirements(device, self.handle, needs)
        info = api.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=_memory_type(adapter, needs, mapped))
        flags = api.VkMemoryAllocateFlagsInfo(flags=api.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)
        chain(info, flags)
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
        if mapped:
            pointer = ctypes.c_void_p()
            vk.vkMapMemory(device, self.memory, 0, size, 0, ctypes.byref(pointer))
            self.host_address = pointer.value or 0
            self.view = memoryview((ctypes.c_char * size).from_address(self.host_address)).cast("B")

    def destroy(self) -> None:
        instance().vkDestroyBuffer(self.device, self.handle, None)
        instance().vkFreeMemory(self.device, self.memory, None)


def _memory_type(adapter: Adapter, needs: api.VkMemoryRequirements, mapped: bool) -> int:
    """Reading memory that is not cached is slow, but Vulkan only promises a type that is visible and coherent."""
    if mapped:
        choices = [_MAPPABLE | api.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, _MAPPABLE]
    else:
        choices = [api.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT]
    return next(
        index
        for wanted in choices
        for index, kind in enumerate(adapter.memory.memoryTypes)
        if needs.memoryTypeBits & (1 << index) and (kind.propertyFlags & wanted) == wanted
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
        self.launch_values = {
            LaunchValue.HOST_START: start,
            LaunchValue.HOST_SIZE: buffer.size,
            LaunchValue.HOST_SHIFT: buffer.address - start,
        }

    def holds(self, address: int) -> bool:
        return 0 <= address - self.start < self.buffer.size


class Heap:
    """All the memory of a device's arrays: chunks of the device's own, and the host's arena."""

    def __init__(self, adapter: Adapter, device: int) -> None:
        self.adapter = adapter
        self.device = device
        self.chunks: list[Buffer] = []  # in the order of their addresses
        self.allocator = Allocator()
        self.host: HostArena | None = None

    def allocate(self, size: int) -> int:
        address = self.allocator.allocate(size)
        if address is not None:
            return address
        chunk = Buffer(self.adapter, self.device, max(_CHUNK_BYTES, align_up(size, ALIGNMENT)) + ALIGNMENT)
        insort(self.chunks, chunk, key=_ADDRESS)
        self.allocator.add_range(*_usable_range(chunk, chunk.address))
        return self.allocate(size)

    def allocate_on_host(self, size: int) -> int:
        if self.host is None:
            buffer = Buffer(self.adapter, self.device, affordable(_HOST_ARENA_BYTES), mapped=True)
            self.host = HostArena(buffer, buffer.host_address)
        address = self.host.allocator.allocate(size)
        if address is None:
            megabytes = self.host.buffer.size >> 20
            raise OutOfMemoryError(f"out of memory: pinned and managed memory share {megabytes} MB: free some")
        return address

    def locate(self, address: int) -> tuple[Buffer, int]:
        """Return the buffer that holds an address, and the offset in it."""
        if self.host and self.host.holds(address):
            return self.host.buffer, address - self.host.start
        chunk = self.chunks[bisect(self.chunks, address, key=_ADDRESS) - 1]
        assert 0 <= address - chunk.address < chunk.size
        return chunk, address - chunk.address

    def free(self, address: int) -> None:
        """The device must be idle. An empty chunk goes back to the driver, unless it is the last and is small."""
        if self.host and self.host.holds(address):
            self.host.allocator.free(address)
            return
        self.allocator.free(address)
        chunk, _ = self.locate(address)
        is_spare = len(self.chunks) > 1 or chunk.size > 2 * _CHUNK_BYTES
        if is_spare and self.allocator.remove_range_if_unused(*_usable_range(chunk, chunk.address)):
            self.chunks.remove(chunk)
            chunk.destroy()

    def destroy(self) -> None:
        for chunk in self.chunks:
            chunk.destroy()
        if self.host:
            self.host.buffer.destroy()
