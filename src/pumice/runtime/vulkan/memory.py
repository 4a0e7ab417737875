"""Buffers with device addresses, and arrays cut from them."""

from __future__ import annotations

import ctypes

from pumice.errors import OutOfMemoryError
from pumice.ir.types import align_up
from pumice.runtime.allocator import ALIGNMENT, Allocator
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.adapter import Adapter
from pumice.runtime.vulkan.loader import VulkanError, chain, create, instance

_CHUNK_BYTES = 32 << 20  # drivers limit the number of allocations, so small arrays share one
_HOST_BYTES = 1 << 30
_HOST = api.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | api.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_USAGE = (
    api.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | api.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
    | api.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | api.VK_BUFFER_USAGE_TRANSFER_DST_BIT
)

_ADVICE = "drop the arrays that are done with, or work in smaller pieces"


class Buffer:
    """In the device's own memory or, if `mapped`, in memory that the host sees as `view`."""

    def __init__(self, adapter: Adapter, device: int, size: int, mapped: bool = False) -> None:
        vk, self.device, self.size = instance(), device, size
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
        if mapped:
            pointer = ctypes.c_void_p()
            vk.vkMapMemory(device, self.memory, 0, size, 0, ctypes.byref(pointer))
            self.host_address = pointer.value or 0
            self.view = memoryview((ctypes.c_char * size).from_address(self.host_address)).cast("B")

    def destroy(self) -> None:
        instance().vkDestroyBuffer(self.device, self.handle, None)
        instance().vkFreeMemory(self.device, self.memory, None)


def _memory_type(adapter: Adapter, needs: api.VkMemoryRequirements, mapped: bool) -> int:
    """Vulkan promises a type with the last flags; reading memory that is not cached is slow."""
    choices = (
        [_HOST | api.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, _HOST] if mapped else [api.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT]
    )
    return next(
        index
        for wanted in choices
        for index, kind in enumerate(adapter.memory.memoryTypes)
        if needs.memoryTypeBits >> index & 1 and kind.propertyFlags & wanted == wanted
    )


class HostArena:
    """Memory that both sides reach by the host's addresses. Kernels add the distance to the device's."""

    def __init__(self, buffer: Buffer, start: int) -> None:
        self.buffer, self.start = buffer, start
        self.allocator = Allocator(align_up(start, ALIGNMENT), buffer.size - ALIGNMENT)
        self.launch_values = {"host_start": start, "host_size": buffer.size, "host_shift": buffer.address - start}

    def holds(self, address: int) -> bool:
        return 0 <= address - self.start < self.buffer.size


class Heap:
    def __init__(self, adapter: Adapter, device: int) -> None:
        self.adapter = adapter
        self.device = device
        self.chunks: dict[Buffer, Allocator] = {}
        self.host: HostArena | None = None

    def allocate(self, size: int) -> int:
        for allocator in self.chunks.values():
            if (address := allocator.allocate(size)) is not None:
                return address
        capacity = max(_CHUNK_BYTES, align_up(size, ALIGNMENT))
        buffer = Buffer(self.adapter, self.device, capacity + ALIGNMENT)
        self.chunks[buffer] = Allocator(align_up(buffer.address, ALIGNMENT), capacity)
        return self.allocate(size)

    def allocate_on_host(self, size: int) -> int:
        if self.host is None:
            buffer = Buffer(self.adapter, self.device, _HOST_BYTES, mapped=True)
            self.host = HostArena(buffer, buffer.host_address)
        if (address := self.host.allocator.allocate(size)) is None:
            raise OutOfMemoryError(f"out of memory: pinned and managed memory share {_HOST_BYTES >> 20} MB: free some")
        return address

    def locate(self, address: int) -> tuple[Buffer, int]:
        if self.host and self.host.holds(address):
            return self.host.buffer, address - self.host.start
        buffer = next(buffer for buffer in self.chunks if 0 <= address - buffer.address < buffer.size)
        return buffer, address - buffer.address

    def free(self, address: int) -> None:
        """The device must be idle."""
        if self.host and self.host.holds(address):
            self.host.allocator.free(address)
            return
        buffer, _ = self.locate(address)
        self.chunks[buffer].free(address)
        if not self.chunks[buffer].sizes and (len(self.chunks) > 1 or buffer.size > 2 * _CHUNK_BYTES):
            del self.chunks[buffer]
            buffer.destroy()
