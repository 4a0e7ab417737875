"""An opened device, with the objects that all of its queues share."""

from __future__ import annotations

from pumice.runtime.vulkan.adapter import Adapter
from pumice.runtime.vulkan.images import ImageTable
from pumice.runtime.vulkan.loader import instance
from pumice.runtime.vulkan.memory import Heap
from pumice.runtime.vulkan.pipelines import PipelineTable


class LogicalDevice:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.handle = adapter.open()
        self.heap = Heap(adapter, self.handle)
        self.images = ImageTable(adapter, self.handle) if adapter.has_samplers else None
        self.pipelines = PipelineTable(adapter, self.handle, self.images)

    def destroy_unused(self) -> None:
        """Destroys the pipelines and images that have been dropped. No submitted work may be using them."""
        self.pipelines.destroy_retired()
        if self.images:
            self.images.destroy_retired()

    def destroy(self) -> None:
        self.pipelines.destroy()
        if self.images:
            self.images.destroy()
        self.heap.destroy()
        instance().vkDestroyDevice(self.handle, None)
