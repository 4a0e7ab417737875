"""A VkQueue, with the command buffers and the memory that its work needs. One thread at a time uses a channel."""

from __future__ import annotations

import ctypes
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from pumice.errors import Error, LaunchError
from pumice.ir.types import align_up
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.loader import VulkanError, create, instance, items
from pumice.runtime.vulkan.logical_device import LogicalDevice
from pumice.runtime.vulkan.memory import Buffer
from pumice.runtime.vulkan.pipelines import Pipeline
from pumice.runtime.vulkan.slices import Stopwatch

STAGING_BYTES = 8 << 20
SCRATCH_BYTES = 32 << 20
STATUS_BYTES = 4
STAGING_ALIGNMENT = 16
_MOST_OUTSTANDING = 64  # submissions
# The first submissions after a wait go at once, so that the device has work while later ones are gathered.
_PROMPT_SUBMISSIONS = 4
_MOST_BATCHED = 16  # launches in one submission; more would save little, and keep the device waiting longer

_STAGES = api.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | api.VK_PIPELINE_STAGE_TRANSFER_BIT
# After this barrier, later work and the host see all that earlier work wrote.
_LATER_STAGES = _STAGES | api.VK_PIPELINE_STAGE_HOST_BIT
_BARRIER = api.VkMemoryBarrier(
    srcAccessMask=api.VK_ACCESS_MEMORY_WRITE_BIT,
    dstAccessMask=api.VK_ACCESS_MEMORY_READ_BIT | api.VK_ACCESS_MEMORY_WRITE_BIT,
)
_BEGIN = api.VkCommandBufferBeginInfo(flags=api.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)


class Channel:
    """Submits work in order, without waiting for it."""

    def __init__(self, device: LogicalDevice, queue_index: int) -> None:
        self.vk = vk = instance()
        self.device = device
        family = device.adapter.queue_family
        self.queue = ctypes.c_void_p()
        vk.vkGetDeviceQueue(device.handle, family, queue_index, self.queue)
        self.pool = create(vk.vkCreateCommandPool, device.handle, api.VkCommandPoolCreateInfo(queueFamilyIndex=family))
        buffers = (ctypes.c_void_p * _MOST_OUTSTANDING)()
        buffers_info = api.VkCommandBufferAllocateInfo(commandPool=self.pool, commandBufferCount=len(buffers))
        vk.vkAllocateCommandBuffers(device.handle, buffers_info, buffers)
        self.submissions = [
            (buffer or 0, api.VkSubmitInfo(commandBufferCount=1, pCommandBuffers=items(ctypes.c_void_p, buffer)))
            for buffer in buffers
        ]
        self.outstanding = 0
        # How full the last of the outstanding buffers is, from 0 to 1, if it has yet to be submitted.
        self.held: float | None = None
        self.stopwatch = Stopwatch()
        # The outstanding work keeps here the bytes that it copies, its status words, and arguments that go by address.
        self.staging = Buffer(device.adapter, device.handle, STAGING_BYTES, mapped=True)
        self.staged_bytes = 0
        self.unchecked: list[tuple[Pipeline, int]] = []  # the launches that may fail, and their status words' offsets
        self.failures: deque[str] = deque()

    @cached_property
    def scratch(self) -> Buffer:
        """The blocks of one dispatch keep their shared memory here, if it does not fit in the device's."""
        return Buffer(self.device.adapter, self.device.handle, SCRATCH_BYTES)

    def reserve(self, size: int) -> int:
        """Returns the offset of room in the staging buffer for the next work. It lasts until the next `wait` ends."""
        if self.outstanding == _MOST_OUTSTANDING or self.staged_bytes + size > STAGING_BYTES:
            self.wait()
        offset = self.staged_bytes
        self.staged_bytes += align_up(size, STAGING_ALIGNMENT)
        return offset

    def watch_status(self, pipeline: Pipeline, offset: int) -> None:
        """Clears a launch's status word, where `wait` will look for the number of a fault."""
        self.staging.view[offset : offset + STATUS_BYTES] = bytes(STATUS_BYTES)
        self.unchecked.append((pipeline, offset))

    @contextmanager
    def recording(self, may_hold: bool = False, share: float = 0) -> Iterator[int]:
        """Yields a command buffer to record into, and then submits it.

        With `may_hold`, the buffer may be held back to take later work too, and the caller must see that it is flushed.
        `share` is the work's part of the time that one submission may take.
        """
        if self.outstanding == _MOST_OUTSTANDING:
            self.wait()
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
        self.vk.vkCmdPipelineBarrier(commands, _STAGES, _LATER_STAGES, 0, 1, _BARRIER, 0, None, 0, None)
        if not may_hold or self.outstanding <= _PROMPT_SUBMISSIONS or self.held >= 1:
            self.flush()

    def flush(self) -> None:
        if self.held is None:
            return
        self.held = None
        commands, submit = self.submissions[self.outstanding - 1]
        try:
            self.vk.vkEndCommandBuffer(commands)
            self.vk.vkQueueSubmit(self.queue, 1, submit, 0)
        except VulkanError as error:
            # A device that an earlier kernel has lost may first say so here.
            raise self._failure(error) from None

    def wait(self) -> None:
        """Waits for all the work, and notes in `failures` which launches failed."""
        self.staged_bytes = 0
        if not self.outstanding:
            return
        self.flush()
        started = time.monotonic()
        try:
            self.vk.vkQueueWaitIdle(self.queue)
            self.vk.vkResetCommandPool(self.device.handle, self.pool, 0)
        except VulkanError as error:
            raise self._failure(error) from None
        self.stopwatch.stop(time.monotonic() - started)
        for pipeline, offset in self.unchecked:
            if fault := int.from_bytes(self.staging.view[offset : offset + STATUS_BYTES], "little"):
                self.failures.append(f"{pipeline.name}: {pipeline.plan.faults[fault - 1]}")
        self.unchecked = []
        self.outstanding = 0

    def _failure(self, error: VulkanError) -> LaunchError:
        return LaunchError(f"{self.device.adapter.name} failed while running kernels: {error}")

    def take_failures(self) -> list[str]:
        """Any thread may call this."""
        taken = []
        with suppress(IndexError):
            while True:
                taken.append(self.failures.popleft())
        return taken

    def destroy(self) -> None:
        with suppress(Error):  # a lost device, or a forked process, can only let go
            self.wait()
        self.staging.destroy()
        if "scratch" in vars(self):
            self.scratch.destroy()
        self.vk.vkDestroyCommandPool(self.device.handle, self.pool, None)
