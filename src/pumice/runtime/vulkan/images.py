"""Lets a GPU's own samplers read textures.

A texture reads its array in place. So its images have linear tiling and are bound to the array's memory, which works
only if the driver lays such an image out as the array is. Drivers offer that tiling for one plane alone, so each plane
of each level is an image. Kernels find the images and samplers in one descriptor set, as `library/native_sampler` says.
"""

from __future__ import annotations

import ctypes
import weakref
from collections import deque
from itertools import pairwise, product

from pumice.ir.target import NATIVE_IMAGES
from pumice.library.sampler import Addressing, Header, Kind, Level
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.adapter import Adapter
from pumice.runtime.vulkan.loader import chain, create, instance, items
from pumice.runtime.vulkan.memory import Buffer

# The formats for 1, 2 and 4 channels, by the channels' kind and bytes. Integers are read as fractions.
_FORMATS: dict[tuple[int, int], tuple[int, int, int]] = {
    (Kind.FLOAT, 4): (api.VK_FORMAT_R32_SFLOAT, api.VK_FORMAT_R32G32_SFLOAT, api.VK_FORMAT_R32G32B32A32_SFLOAT),
    (Kind.FLOAT, 2): (api.VK_FORMAT_R16_SFLOAT, api.VK_FORMAT_R16G16_SFLOAT, api.VK_FORMAT_R16G16B16A16_SFLOAT),
    (Kind.UNSIGNED, 2): (api.VK_FORMAT_R16_UNORM, api.VK_FORMAT_R16G16_UNORM, api.VK_FORMAT_R16G16B16A16_UNORM),
    (Kind.UNSIGNED, 1): (api.VK_FORMAT_R8_UNORM, api.VK_FORMAT_R8G8_UNORM, api.VK_FORMAT_R8G8B8A8_UNORM),
    (Kind.SIGNED, 2): (api.VK_FORMAT_R16_SNORM, api.VK_FORMAT_R16G16_SNORM, api.VK_FORMAT_R16G16B16A16_SNORM),
    (Kind.SIGNED, 1): (api.VK_FORMAT_R8_SNORM, api.VK_FORMAT_R8G8_SNORM, api.VK_FORMAT_R8G8B8A8_SNORM),
}
_SRGB_FORMATS: dict[tuple[int, int], tuple[int, int, int]] = {
    (Kind.UNSIGNED, 1): (api.VK_FORMAT_R8_SRGB, api.VK_FORMAT_R8G8_SRGB, api.VK_FORMAT_R8G8B8A8_SRGB)
}
_MOST_PLANES = NATIVE_IMAGES // 8  # of one level, so that a large volume leaves slots for other textures
_CHANNELS = (1, 2, 4)
_ADDRESS_MODES = {
    Addressing.WRAP: api.VK_SAMPLER_ADDRESS_MODE_REPEAT,
    Addressing.CLAMP: api.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
    Addressing.MIRROR: api.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
    Addressing.BORDER: api.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,  # a sampler's default border is all zeros
}
_FILTERABLE = api.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | api.VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT
_WHOLE_IMAGE = api.VkImageSubresourceRange(aspectMask=api.VK_IMAGE_ASPECT_COLOR_BIT, levelCount=1, layerCount=1)
# An image may be added or removed while launches that do not use it are running.
_CHANGES_FREELY = (
    api.VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT
    | api.VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT
    | api.VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT
)


class ImageTable:
    """The set's first binding has the images, by their slots. Its second has a sampler for each state."""

    def __init__(self, adapter: Adapter, device: int) -> None:
        vk = instance()
        self.adapter = adapter
        self.device = device
        self.images: dict[int, tuple[int, int]] = {}  # each image and its view, by their slot
        self.retired: deque[range] = deque()  # the slots whose textures have gone
        filters = (api.VK_FILTER_NEAREST, api.VK_FILTER_LINEAR)
        modes = [_ADDRESS_MODES[mode] for mode in Addressing]
        self.samplers = [
            create(
                vk.vkCreateSampler,
                device,
                api.VkSamplerCreateInfo(magFilter=filter, minFilter=filter, addressModeU=x, addressModeV=y),
            )
            for filter, y, x in product(filters, modes, modes)
        ]
        counts = {
            api.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE: NATIVE_IMAGES,
            api.VK_DESCRIPTOR_TYPE_SAMPLER: len(self.samplers),
        }
        self.layout = self.create_layout(counts)
        sizes = [api.VkDescriptorPoolSize(type=kind, descriptorCount=count) for kind, count in counts.items()]
        pool_info = api.VkDescriptorPoolCreateInfo(
            flags=api.VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
            maxSets=1,
            poolSizeCount=len(sizes),
            pPoolSizes=items(api.VkDescriptorPoolSize, *sizes),
        )
        self.pool = create(vk.vkCreateDescriptorPool, device, pool_info)
        self.set = ctypes.c_uint64()
        set_info = api.VkDescriptorSetAllocateInfo(
            descriptorPool=self.pool, descriptorSetCount=1, pSetLayouts=items(ctypes.c_uint64, self.layout)
        )
        vk.vkAllocateDescriptorSets(device, set_info, self.set)

    def create_layout(self, counts: dict[int, int]) -> int:
        images, samplers = (
            api.VkDescriptorSetLayoutBinding(
                binding=number, descriptorType=kind, descriptorCount=count, stageFlags=api.VK_SHADER_STAGE_COMPUTE_BIT
            )
            for number, (kind, count) in enumerate(counts.items())
        )
        samplers.pImmutableSamplers = items(ctypes.c_uint64, *self.samplers)
        info = api.VkDescriptorSetLayoutCreateInfo(
            flags=api.VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
            bindingCount=len(counts),
            pBindings=items(api.VkDescriptorSetLayoutBinding, images, samplers),
        )
        flags = api.VkDescriptorSetLayoutBindingFlagsCreateInfo(
            bindingCount=len(counts), pBindingFlags=items(ctypes.c_uint32, _CHANGES_FREELY, 0)
        )
        chain(info, flags)
        return create(instance().vkCreateDescriptorSetLayout, self.device, info)

    def add(self, commands: int, header: Header, level: Level, buffer: Buffer, offset: int, owner: object) -> int:
        """Makes images of a level's planes for as long as `owner` lives. Returns their first slot, or else 0."""
        format = self.format_of(header, level)
        slots = self.free_slots(level.depth)
        if format is None or not slots:
            return 0
        images = [self.create_image(format, level) for _ in slots]
        offsets = [offset + plane * level.height * level.row_bytes for plane in range(level.depth)]
        if not all(self.fits(image, level, buffer, start) for image, start in zip(images, offsets, strict=True)):
            for image in images:
                instance().vkDestroyImage(self.device, image, None)
            return 0
        for slot, image, start in zip(slots, images, offsets, strict=True):
            instance().vkBindImageMemory(self.device, image, buffer.memory, start)
            self.put(slot, image, format)
            _transition(commands, image)
        weakref.finalize(owner, self.retired.append, slots).atexit = False
        return slots.start

    def free_slots(self, count: int) -> range | None:
        """Slot 0 stands for no image."""
        taken = [0, *sorted(self.images), NATIVE_IMAGES]
        return next((range(last + 1, last + 1 + count) for last, end in pairwise(taken) if end - last > count), None)

    def create_image(self, format: int, level: Level) -> int:
        info = api.VkImageCreateInfo(
            imageType=api.VK_IMAGE_TYPE_2D,
            format=format,
            extent=api.VkExtent3D(width=level.width, height=level.height, depth=1),
            mipLevels=1,
            arrayLayers=1,
            samples=api.VK_SAMPLE_COUNT_1_BIT,
            tiling=api.VK_IMAGE_TILING_LINEAR,
            usage=api.VK_IMAGE_USAGE_SAMPLED_BIT,
            initialLayout=api.VK_IMAGE_LAYOUT_PREINITIALIZED,
        )
        return create(instance().vkCreateImage, self.device, info)

    def put(self, slot: int, image: int, format: int) -> None:
        vk = instance()
        view_info = api.VkImageViewCreateInfo(
            image=image, viewType=api.VK_IMAGE_VIEW_TYPE_2D, format=format, subresourceRange=_WHOLE_IMAGE
        )
        view = create(vk.vkCreateImageView, self.device, view_info)
        self.images[slot] = image, view
        write = api.VkWriteDescriptorSet(
            dstSet=self.set,
            dstArrayElement=slot,
            descriptorCount=1,
            descriptorType=api.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
            pImageInfo=ctypes.pointer(
                api.VkDescriptorImageInfo(imageView=view, imageLayout=api.VK_IMAGE_LAYOUT_GENERAL)
            ),
        )
        vk.vkUpdateDescriptorSets(self.device, 1, write, 0, None)

    def format_of(self, header: Header, level: Level) -> int | None:
        """Returns the format in which the GPU can filter a texture, if there is one."""
        vk = instance()
        formats = (_SRGB_FORMATS if header.srgb else _FORMATS).get((header.kind, header.channel_bytes))
        gives_floats = header.kind == Kind.FLOAT or header.as_float
        if not formats or not gives_floats or level.depth > _MOST_PLANES:
            return None
        format = formats[_CHANNELS.index(header.channels)]
        properties = api.VkFormatProperties()
        vk.vkGetPhysicalDeviceFormatProperties(self.adapter.handle, format, properties)
        if properties.linearTilingFeatures & _FILTERABLE != _FILTERABLE:
            return None
        is_within_limits = 0 < max(level.width, level.height) <= self.adapter.limits.maxImageDimension2D
        return format if is_within_limits else None

    def fits(self, image: int, level: Level, buffer: Buffer, offset: int) -> bool:
        """Returns whether an image can be bound so that its texels are the array's."""
        vk = instance()
        layout = api.VkSubresourceLayout()
        colour = api.VkImageSubresource(aspectMask=api.VK_IMAGE_ASPECT_COLOR_BIT)
        vk.vkGetImageSubresourceLayout(self.device, image, colour, layout)
        needs = api.VkMemoryRequirements()
        vk.vkGetImageMemoryRequirements(self.device, image, needs)
        is_laid_out_alike = layout.offset == 0 and (layout.rowPitch == level.row_bytes or level.height == 1)
        has_room = offset % needs.alignment == 0 and offset + needs.size <= buffer.size
        return bool(is_laid_out_alike and has_room and needs.memoryTypeBits & (1 << buffer.memory_type))

    def remove(self, slot: int) -> None:
        """The device must be idle."""
        image, view = self.images.pop(slot)
        instance().vkDestroyImageView(self.device, view, None)
        instance().vkDestroyImage(self.device, image, None)

    def destroy_retired(self) -> None:
        while self.retired:
            for slot in self.retired.popleft():
                self.remove(slot)

    def destroy(self) -> None:
        vk = instance()
        for slot in list(self.images):
            self.remove(slot)
        vk.vkDestroyDescriptorPool(self.device, self.pool, None)
        vk.vkDestroyDescriptorSetLayout(self.device, self.layout, None)
        for sampler in self.samplers:
            vk.vkDestroySampler(self.device, sampler, None)


def _transition(commands: int, image: int) -> None:
    """A linear image keeps its memory's content on the way from its first layout to the general one."""
    barrier = api.VkImageMemoryBarrier(
        dstAccessMask=api.VK_ACCESS_MEMORY_READ_BIT,
        oldLayout=api.VK_IMAGE_LAYOUT_PREINITIALIZED,
        newLayout=api.VK_IMAGE_LAYOUT_GENERAL,
        image=image,
        subresourceRange=_WHOLE_IMAGE,
    )
    stages = api.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
    instance().vkCmdPipelineBarrier(commands, stages, stages, 0, 0, None, 0, None, 1, barrier)
