"""Makes pipelines of kernels' SPIR-V, and destroys them once nobody can launch them."""

from __future__ import annotations

import ctypes
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil, prod

from pumice.backends.spirv.entry_point import SPECIALIZATIONS
from pumice.backends.spirv.sections import capabilities_of
from pumice.cache import Entry, cached
from pumice.errors import UnsupportedError
from pumice.float_mode import in_default_float_mode
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.grammar import Capability
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.target import Target
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.adapter import ADVICE, Adapter
from pumice.runtime.vulkan.images import ImageTable
from pumice.runtime.vulkan.loader import chain, create, instance, items
from pumice.runtime.vulkan.slices import Pace

_COMPUTE = api.VK_SHADER_STAGE_COMPUTE_BIT


@dataclass(frozen=True, eq=False)
class Pipeline:
    name: str
    handle: int
    plan: LaunchPlan
    # Whether the kernel uses the table of images.
    samples: bool
    # It is None on a device that has no watchdog.
    pace: Pace | None


def check_fit(adapter: Adapter, name: str, code: bytes, plan: LaunchPlan, target: Target) -> None:
    """Raises UnsupportedError if the device lacks a feature that the kernel needs, or cannot hold its block."""
    assert target.block
    if missing := adapter.lacks(capabilities_of(code)):
        raise UnsupportedError(f"{name} needs {', '.join(missing)}, which {adapter.name} lacks: {ADVICE}")
    size = plan.subgroup_size
    subgroups = ceil(prod(target.block) / max(size, WARP_SIZE))
    workgroup = (subgroups * size, 1, 1) if size else target.block
    if (
        prod(workgroup) > adapter.limits.maxComputeWorkGroupInvocations
        or any(map(int.__gt__, workgroup, adapter.limits.maxComputeWorkGroupSize))
        or (size and subgroups > adapter.v13.maxComputeWorkgroupSubgroups)
    ):
        raise UnsupportedError(f"a block of {target.block} is more than {adapter.name} runs together")


class PipelineTable:
    """All the pipelines of a logical device. They have one layout: push constants, and the table of images."""

    def __init__(self, adapter: Adapter, device: int, images: ImageTable | None) -> None:
        self.vk = instance()
        self.adapter = adapter
        self.device = device
        self.images = images
        pushed = api.VkPushConstantRange(stageFlags=_COMPUTE, size=adapter.limits.maxPushConstantsSize)
        layout = api.VkPipelineLayoutCreateInfo(pushConstantRangeCount=1, pPushConstantRanges=ctypes.pointer(pushed))
        if images:
            layout.setLayoutCount = 1
            layout.pSetLayouts = items(ctypes.c_uint64, images.layout)
        self.layout = create(self.vk.vkCreatePipelineLayout, device, layout)
        self.handles: set[int] = set()
        self.retired: deque[int] = deque()  # those of the handles that will not be launched again

    @in_default_float_mode  # the driver compiles here
    def add(self, name: str, code: bytes, plan: LaunchPlan, target: Target, shared_room: int) -> Pipeline:
        words = (ctypes.c_uint32 * (len(code) // ctypes.sizeof(ctypes.c_uint32))).from_buffer_copy(code)
        shader_info = api.VkShaderModuleCreateInfo(codeSize=len(code), pCode=words)
        shader = create(self.vk.vkCreateShaderModule, self.device, shader_info)
        stage = api.VkPipelineShaderStageCreateInfo(stage=_COMPUTE, module=shader, pName=name.encode())
        room = ctypes.c_uint32(shared_room)
        stage.pSpecializationInfo = ctypes.pointer(_specialization("dynamic_shared_bytes", room))
        required = api.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(requiredSubgroupSize=plan.subgroup_size)
        if plan.subgroup_size:
            stage.flags = api.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
            if self.adapter.can_require_subgroup_size:
                chain(stage, required)
        flags = api.VK_PIPELINE_CREATE_DISPATCH_BASE_BIT if target.sliced else 0
        info = api.VkComputePipelineCreateInfo(flags=flags, stage=stage, layout=self.layout)
        try:
            handle = self._create_cached(info, (self.adapter.identity, code, name, shared_room, flags))
        finally:
            self.vk.vkDestroyShaderModule(self.device, shader, None)

        multiprocessors = self.adapter.multiprocessors
        pace = Pace(multiprocessors, target.threads, plan.may_run_long) if multiprocessors else None
        samples = Capability.SampledImageArrayNonUniformIndexing in capabilities_of(code)
        pipeline = Pipeline(name, handle, plan, samples, pace)
        self.handles.add(handle)
        weakref.finalize(pipeline, self.retired.append, handle).atexit = False
        return pipeline

    def _create_cached(self, info: api.VkComputePipelineCreateInfo, key: object) -> int:
        """Keeps the driver's machine code in Pumice's cache, since not every driver has its own.

        `key` covers the driver and all that `info` describes.
        """
        vk = self.vk
        compiled: list[int] = []

        def compile() -> Entry:
            with self._driver_cache(b"") as cache:
                compiled.append(create(vk.vkCreateComputePipelines, self.device, cache, 1, info))
                size = ctypes.c_size_t()
                vk.vkGetPipelineCacheData(self.device, cache, size, None)
                data = ctypes.create_string_buffer(size.value)
                vk.vkGetPipelineCacheData(self.device, cache, size, data)
            return None, data.raw[: size.value]

        _, stored = cached(("pipeline", key), compile)
        if compiled:
            return compiled[0]
        with self._driver_cache(stored) as cache:
            return create(vk.vkCreateComputePipelines, self.device, cache, 1, info)

    @contextmanager
    def _driver_cache(self, data: bytes) -> Iterator[int]:
        initial = ctypes.create_string_buffer(data)
        info = api.VkPipelineCacheCreateInfo(initialDataSize=len(data), pInitialData=ctypes.addressof(initial))
        cache = create(self.vk.vkCreatePipelineCache, self.device, info)
        try:
            yield cache
        finally:
            self.vk.vkDestroyPipelineCache(self.device, cache, None)

    def bind(self, commands: int, pipeline: Pipeline, pushed: bytes) -> None:
        """Records all that a dispatch of the pipeline needs before it."""
        point = api.VK_PIPELINE_BIND_POINT_COMPUTE
        self.vk.vkCmdBindPipeline(commands, point, pipeline.handle)
        if pipeline.samples and self.images:
            self.vk.vkCmdBindDescriptorSets(commands, point, self.layout, 0, 1, self.images.set, 0, None)
        if pushed:
            self.vk.vkCmdPushConstants(commands, self.layout, _COMPUTE, 0, len(pushed), pushed)

    def destroy_retired(self) -> None:
        while self.retired:
            handle = self.retired.popleft()
            self.handles.remove(handle)
            self.vk.vkDestroyPipeline(self.device, handle, None)

    def destroy(self) -> None:
        for handle in self.handles:
            self.vk.vkDestroyPipeline(self.device, handle, None)
        self.vk.vkDestroyPipelineLayout(self.device, self.layout, None)


def _specialization(name: str, value: ctypes.c_uint32) -> api.VkSpecializationInfo:
    """The caller keeps the value alive."""
    entry = api.VkSpecializationMapEntry(constantID=SPECIALIZATIONS[name], size=ctypes.sizeof(value))
    return api.VkSpecializationInfo(
        mapEntryCount=1, pMapEntries=ctypes.pointer(entry), dataSize=entry.size, pData=ctypes.addressof(value)
    )
