"""Submits work in order, without waiting for it."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from pumice.errors import LaunchError
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.loader import VulkanError, create, instance, items

DEPTH = 64  # the submissions that may be outstanding
_MOST_BATCHED = 16  # launches in one submission; more would save little, and keep the device waiting longer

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
        # How full the last of the outstanding buffers is, from 0 to 1, if it has yet to be submitted.
        self.held: float | None = None

    @contextmanager
    def submission(self, more_follows: bool = False, share: float = 0) -> Iterator[int]:
        """Yield a command buffer to record into, then submit it. Fewer than `DEPTH` may be outstanding.

        If `more_follows`, the caller will soon submit again or wait, so the buffer may be held back to take that work
        too. `share` is the work's part of the time that one submission may take.
        """
        share = max(share, 1 / _MOST_BATCHED)
        if self.held is not None and self.held + share > 1:
            self.flush()
        if self.held is None:
            self.vk.vkBeginCommandBuffer(self.submissions[self.outstanding][0], _BEGIN)
            self.outstanding += 1
            self.held = 0
        commands, _ = self.submissions[self.outstanding - 1]
        self.held += share
        yield commands
        self.barrier(commands)
        # The first submission goes at once, so that the device works while the rest are recorded.
        if not more_follows or self.outstanding == 1:
            self.flush()

    def flush(self) -> None:
        if self.held is None:
            return
        self.held = None
        commands, submit = self.submissions[self.outstanding - 1]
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
            self.flush()
            self.vk.vkQueueWaitIdle(self.handle)
            self.vk.vkResetCommandPool(self.device, self.pool, 0)
            self.outstanding = 0
