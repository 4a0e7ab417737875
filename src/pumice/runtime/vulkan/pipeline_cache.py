"""Keeps the machine code that a driver makes of each pipeline in Pumice's cache, since not every driver has its own."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from pumice.cache import Entry, cached
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.loader import create, instance


def create_cached(device: int, info: api.VkComputePipelineCreateInfo, key: object) -> int:
    """Returns a new pipeline. `key` covers the driver and all that `info` describes."""
    vk = instance()
    compiled: list[int] = []

    def compile() -> Entry:
        with _driver_cache(device, b"") as cache:
            compiled.append(create(vk.vkCreateComputePipelines, device, cache, 1, info))
            size = ctypes.c_size_t()
            vk.vkGetPipelineCacheData(device, cache, size, None)
            data = ctypes.create_string_buffer(size.value)
            vk.vkGetPipelineCacheData(device, cache, size, data)
        return None, data.raw[: size.value]

    _, stored = cached(("pipeline", key), compile)
    if compiled:
        return compiled[0]
    with _driver_cache(device, stored) as cache:
        return create(vk.vkCreateComputePipelines, device, cache, 1, info)


@contextmanager
def _driver_cache(device: int, data: bytes) -> Iterator[int]:
    vk = instance()
    initial = ctypes.create_string_buffer(data)
    info = api.VkPipelineCacheCreateInfo(initialDataSize=len(data), pInitialData=ctypes.addressof(initial))
    cache = create(vk.vkCreatePipelineCache, device, info)
    try:
        yield cache
    finally:
        vk.vkDestroyPipelineCache(device, cache, None)
