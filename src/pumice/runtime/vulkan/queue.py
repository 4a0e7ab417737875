"""Submits work in order, without waiting for it."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from pumice.errors import LaunchError
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.loader import VulkanError, create, instance, items

DEPTH = 64  # the submissions that may be outstanding

_STAGES = api.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | api.VK_PIPELINE_STAGE_TRANSFER_BIT
_BARRIER = api.VkMemoryBarrier(
    srcAccessMask=api.VK_ACCESS_MEMORY_WRITE_BIT,
    dstAccessMask=api.VK_ACCESS_MEMORY_READ_BIT | api.VK_ACCESS_MEMORY_WRITE_BIT,
)
_BEGIN = api.VkCommandBufferBeginInfo(flags=api.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)


class CommandQueue:
    def __init__(self, device: int, family: int) -> None:
        self.vk = vk = instance()
        self.device = device
        self.handle = ctypes.c_void_p()
        vk.vkGetDeviceQueue(device, family, 0, self.handle)
        self.pool = create(vk.vkCreateCommandPool, device, api.VkCommandPoolCreateInfo(queueFamilyIndex=family))
        buffers = (ctypes.c_void_p * DEPTH)()
        vk.vkAllocateCommandBuffers(
            device, api.VkCommandBufferAllocateInfo(commandPool=self.pool, commandBufferCount=DEPTH), buffers
        )
        self.submissions = [
            (buffer or 0, api.VkSubmitInfo(commandBufferCount=1, pCommandBuffers=items(ctypes.c_void_p, buffer)))
            for buffer in buffers
        ]
        self.outstanding = 0

    @contextmanager
    def submission(self) -> Iterator[int]:
        """Yield a command buffer to record into, then submit it. Fewer than `DEPTH` may be outstanding."""
        commands, submit = self.submissions[self.outstanding]
        self.outstanding += 1
        self.vk.vkBeginCommandBuffer(commands, _BEGIN)
        yield commands
        self.barrier(commands)
        self.vk.vkEndCommandBuffer(commands)
        try:
            self.vk.vkQueueSubmit(self.handle, 1, submit, 0)
        except VulkanError as error:
            # A device that an earlier kernel has lost may first say so here.
            raise LaunchError(f"the device failed while running kernels: {error}") from None

    def barrier(self, commands: int) -> None:
        """Later work, and the host, see all that earlier work wrote."""
        later = _STAGES | api.VK_PIPELINE_STAGE_HOST_BIT
        self.vk.vkCmdPipelineBarrier(commands, _STAGES, later, 0, 1, _BARRIER, 0, None, 0, None)

    def wait(self) -> None:
        if self.outstanding:
            self.vk.vkQueueWaitIdle(self.handle)
            self.vk.vkResetCommandPool(self.device, self.pool, 0)
            self.outstanding = 0
