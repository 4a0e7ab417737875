"""The part of Vulkan that Pumice calls. Generated from vk.xml by scripts/generate_vulkan_bindings.py."""

from ctypes import (
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_float,
    c_int32,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any


class Struct(Structure):
    """Fills in `sType`."""

    structure_type: int | None = None

    def __init__(self, **fields: Any) -> None:
        if self.structure_type is not None:
            fields["sType"] = self.structure_type
        super().__init__(**fields)


VK_ACCESS_MEMORY_READ_BIT = 32768
VK_ACCESS_MEMORY_WRITE_BIT = 65536
VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT = 131072
VK_BUFFER_USAGE_STORAGE_BUFFER_BIT = 32
VK_BUFFER_USAGE_TRANSFER_DST_BIT = 2
VK_BUFFER_USAGE_TRANSFER_SRC_BIT = 1
VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT = 1
VK_COMPONENT_TYPE_FLOAT16_KHR = 0
VK_COMPONENT_TYPE_FLOAT32_KHR = 1
VK_COMPONENT_TYPE_SINT32_KHR = 5
VK_COMPONENT_TYPE_SINT8_KHR = 3
VK_COMPONENT_TYPE_UINT32_KHR = 9
VK_COMPONENT_TYPE_UINT8_KHR = 7
VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT = 4096
VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT = 256
VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT = 2
VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT = 4
VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT = 1
VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT = 2
VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT = 2
VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT = 2
VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE = 2
VK_DESCRIPTOR_TYPE_SAMPLER = 0
VK_DRIVER_ID_MESA_LLVMPIPE = 13
VK_ERROR_DEVICE_LOST = -4
VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT = 128
VK_FILTER_LINEAR = 1
VK_FILTER_NEAREST = 0
VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT = 1
VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT = 4096
VK_FORMAT_R16G16B16A16_SFLOAT = 97
VK_FORMAT_R16G16B16A16_SNORM = 92
VK_FORMAT_R16G16B16A16_UNORM = 91
VK_FORMAT_R16G16_SFLOAT = 83
VK_FORMAT_R16G16_SNORM = 78
VK_FORMAT_R16G16_UNORM = 77
VK_FORMAT_R16_SFLOAT = 76
VK_FORMAT_R16_SNORM = 71
VK_FORMAT_R16_UNORM = 70
VK_FORMAT_R32G32B32A32_SFLOAT = 109
VK_FORMAT_R32G32_SFLOAT = 103
VK_FORMAT_R32_SFLOAT = 100
VK_FORMAT_R8G8B8A8_SNORM = 38
VK_FORMAT_R8G8B8A8_SRGB = 43
VK_FORMAT_R8G8B8A8_UNORM = 37
VK_FORMAT_R8G8_SNORM = 17
VK_FORMAT_R8G8_SRGB = 22
VK_FORMAT_R8G8_UNORM = 16
VK_FORMAT_R8_SNORM = 10
VK_FORMAT_R8_SRGB = 15
VK_FORMAT_R8_UNORM = 9
VK_IMAGE_ASPECT_COLOR_BIT = 1
VK_IMAGE_LAYOUT_GENERAL = 1
VK_IMAGE_LAYOUT_PREINITIALIZED = 8
VK_IMAGE_TILING_LINEAR = 1
VK_IMAGE_TYPE_2D = 1
VK_IMAGE_USAGE_SAMPLED_BIT = 4
VK_IMAGE_VIEW_TYPE_2D = 1
VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR = 1
VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT = 2
VK_MEMORY_HEAP_DEVICE_LOCAL_BIT = 1
VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT = 1
VK_MEMORY_PROPERTY_HOST_CACHED_BIT = 8
VK_MEMORY_PROPERTY_HOST_COHERENT_BIT = 4
VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT = 2
VK_PHYSICAL_DEVICE_TYPE_CPU = 4
VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU = 2
VK_PIPELINE_BIND_POINT_COMPUTE = 1
VK_PIPELINE_CREATE_DISPATCH_BASE_BIT = 16
VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT = 2
VK_PIPELINE_STAGE_ALL_COMMANDS_BIT = 65536
VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT = 2048
VK_PIPELINE_STAGE_HOST_BIT = 16384
VK_PIPELINE_STAGE_TRANSFER_BIT = 4096
VK_QUEUE_COMPUTE_BIT = 2
VK_QUEUE_GRAPHICS_BIT = 1
VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER = 3
VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE = 2
VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT = 1
VK_SAMPLER_ADDRESS_MODE_REPEAT = 0
VK_SAMPLE_COUNT_1_BIT = 1
VK_SCOPE_SUBGROUP_KHR = 3
VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY = 0
VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL = 1
VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE = 2
VK_SHADER_STAGE_COMPUTE_BIT = 32
VK_SUBGROUP_FEATURE_BALLOT_BIT = 8
VK_SUBGROUP_FEATURE_SHUFFLE_BIT = 16
VK_SUBGROUP_FEATURE_VOTE_BIT = 2


class VkCommandBufferAllocateInfo(Struct):
    structure_type = 40
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("commandPool", c_uint64),
        ("level", c_int32),
        ("commandBufferCount", c_uint32),
    ]


class VkDescriptorSetAllocateInfo(Struct):
    structure_type = 34
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("descriptorPool", c_uint64),
        ("descriptorSetCount", c_uint32),
        ("pSetLayouts", POINTER(c_uint64)),
    ]


class VkMemoryAllocateInfo(Struct):
    structure_type = 5
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("allocationSize", c_uint64), ("memoryTypeIndex", c_uint32)]


class VkCommandBufferBeginInfo(Struct):
    structure_type = 42
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("flags", c_uint32), ("pInheritanceInfo", c_void_p)]


class VkBufferCopy(Struct):
    _fields_ = [("srcOffset", c_uint64), ("dstOffset", c_uint64), ("size", c_uint64)]


class VkMemoryBarrier(Struct):
    structure_type = 46
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("srcAccessMask", c_uint32), ("dstAccessMask", c_uint32)]


class VkBufferMemoryBarrier(Struct):
    structure_type = 44
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("srcAccessMask", c_uint32),
        ("dstAccessMask", c_uint32),
        ("srcQueueFamilyIndex", c_uint32),
        ("dstQueueFamilyIndex", c_uint32),
        ("buffer", c_uint64),
        ("offset", c_uint64),
        ("size", c_uint64),
    ]


class VkImageSubresourceRange(Struct):
    _fields_ = [
        ("aspectMask", c_uint32),
        ("baseMipLevel", c_uint32),
        ("levelCount", c_uint32),
        ("baseArrayLayer", c_uint32),
        ("layerCount", c_uint32),
    ]


class VkImageMemoryBarrier(Struct):
    structure_type = 45
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("srcAccessMask", c_uint32),
        ("dstAccessMask", c_uint32),
        ("oldLayout", c_int32),
        ("newLayout", c_int32),
        ("srcQueueFamilyIndex", c_uint32),
        ("dstQueueFamilyIndex", c_uint32),
        ("image", c_uint64),
        ("subresourceRange", VkImageSubresourceRange),
    ]


class VkBufferCreateInfo(Struct):
    structure_type = 12
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("size", c_uint64),
        ("usage", c_uint32),
        ("sharingMode", c_int32),
        ("queueFamilyIndexCount", c_uint32),
        ("pQueueFamilyIndices", POINTER(c_uint32)),
    ]


class VkCommandPoolCreateInfo(Struct):
    structure_type = 39
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("flags", c_uint32), ("queueFamilyIndex", c_uint32)]


class VkSpecializationMapEntry(Struct):
    _fields_ = [("constantID", c_uint32), ("offset", c_uint32), ("size", c_size_t)]


class VkSpecializationInfo(Struct):
    _fields_ = [
        ("mapEntryCount", c_uint32),
        ("pMapEntries", POINTER(VkSpecializationMapEntry)),
        ("dataSize", c_size_t),
        ("pData", c_void_p),
    ]


class VkPipelineShaderStageCreateInfo(Struct):
    structure_type = 18
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("stage", c_int32),
        ("module", c_uint64),
        ("pName", c_char_p),
        ("pSpecializationInfo", POINTER(VkSpecializationInfo)),
    ]


class VkComputePipelineCreateInfo(Struct):
    structure_type = 29
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("stage", VkPipelineShaderStageCreateInfo),
        ("layout", c_uint64),
        ("basePipelineHandle", c_uint64),
        ("basePipelineIndex", c_int32),
    ]


class VkDebugUtilsMessengerCreateInfoEXT(Struct):
    structure_type = 1000128004
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("messageSeverity", c_uint32),
        ("messageType", c_uint32),
        ("pfnUserCallback", c_void_p),
        ("pUserData", c_void_p),
    ]


class VkDescriptorPoolSize(Struct):
    _fields_ = [("type", c_int32), ("descriptorCount", c_uint32)]


class VkDescriptorPoolCreateInfo(Struct):
    structure_type = 33
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("maxSets", c_uint32),
        ("poolSizeCount", c_uint32),
        ("pPoolSizes", POINTER(VkDescriptorPoolSize)),
    ]


class VkDescriptorSetLayoutBinding(Struct):
    _fields_ = [
        ("binding", c_uint32),
        ("descriptorType", c_int32),
        ("descriptorCount", c_uint32),
        ("stageFlags", c_uint32),
        ("pImmutableSamplers", POINTER(c_uint64)),
    ]


class VkDescriptorSetLayoutCreateInfo(Struct):
    structure_type = 32
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("bindingCount", c_uint32),
        ("pBindings", POINTER(VkDescriptorSetLayoutBinding)),
    ]


class VkDeviceQueueCreateInfo(Struct):
    structure_type = 2
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("queueFamilyIndex", c_uint32),
        ("queueCount", c_uint32),
        ("pQueuePriorities", POINTER(c_float)),
    ]


class VkDeviceCreateInfo(Struct):
    structure_type = 3
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("queueCreateInfoCount", c_uint32),
        ("pQueueCreateInfos", POINTER(VkDeviceQueueCreateInfo)),
        ("enabledLayerCount", c_uint32),
        ("ppEnabledLayerNames", POINTER(c_char_p)),
        ("enabledExtensionCount", c_uint32),
        ("ppEnabledExtensionNames", POINTER(c_char_p)),
        ("pEnabledFeatures", c_void_p),
    ]


class VkExtent3D(Struct):
    _fields_ = [("width", c_uint32), ("height", c_uint32), ("depth", c_uint32)]


class VkImageCreateInfo(Struct):
    structure_type = 14
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("imageType", c_int32),
        ("format", c_int32),
        ("extent", VkExtent3D),
        ("mipLevels", c_uint32),
        ("arrayLayers", c_uint32),
        ("samples", c_int32),
        ("tiling", c_int32),
        ("usage", c_uint32),
        ("sharingMode", c_int32),
        ("queueFamilyIndexCount", c_uint32),
        ("pQueueFamilyIndices", POINTER(c_uint32)),
        ("initialLayout", c_int32),
    ]


class VkComponentMapping(Struct):
    _fields_ = [("r", c_int32), ("g", c_int32), ("b", c_int32), ("a", c_int32)]


class VkImageViewCreateInfo(Struct):
    structure_type = 15
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("image", c_uint64),
        ("viewType", c_int32),
        ("format", c_int32),
        ("components", VkComponentMapping),
        ("subresourceRange", VkImageSubresourceRange),
    ]


class VkApplicationInfo(Struct):
    structure_type = 0
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("pApplicationName", c_char_p),
        ("applicationVersion", c_uint32),
        ("pEngineName", c_char_p),
        ("engineVersion", c_uint32),
        ("apiVersion", c_uint32),
    ]


class VkInstanceCreateInfo(Struct):
    structure_type = 1
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("pApplicationInfo", POINTER(VkApplicationInfo)),
        ("enabledLayerCount", c_uint32),
        ("ppEnabledLayerNames", POINTER(c_char_p)),
        ("enabledExtensionCount", c_uint32),
        ("ppEnabledExtensionNames", POINTER(c_char_p)),
    ]


class VkPipelineCacheCreateInfo(Struct):
    structure_type = 17
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("initialDataSize", c_size_t),
        ("pInitialData", c_void_p),
    ]


class VkPushConstantRange(Struct):
    _fields_ = [("stageFlags", c_uint32), ("offset", c_uint32), ("size", c_uint32)]


class VkPipelineLayoutCreateInfo(Struct):
    structure_type = 30
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("setLayoutCount", c_uint32),
        ("pSetLayouts", POINTER(c_uint64)),
        ("pushConstantRangeCount", c_uint32),
        ("pPushConstantRanges", POINTER(VkPushConstantRange)),
    ]


class VkSamplerCreateInfo(Struct):
    structure_type = 31
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("magFilter", c_int32),
        ("minFilter", c_int32),
        ("mipmapMode", c_int32),
        ("addressModeU", c_int32),
        ("addressModeV", c_int32),
        ("addressModeW", c_int32),
        ("mipLodBias", c_float),
        ("anisotropyEnable", c_uint32),
        ("maxAnisotropy", c_float),
        ("compareEnable", c_uint32),
        ("compareOp", c_int32),
        ("minLod", c_float),
        ("maxLod", c_float),
        ("borderColor", c_int32),
        ("unnormalizedCoordinates", c_uint32),
    ]


class VkShaderModuleCreateInfo(Struct):
    structure_type = 16
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("codeSize", c_size_t),
        ("pCode", POINTER(c_uint32)),
    ]


class VkExtensionProperties(Struct):
    _fields_ = [("extensionName", c_char * 256), ("specVersion", c_uint32)]


class VkBufferDeviceAddressInfo(Struct):
    structure_type = 1000244001
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("buffer", c_uint64)]


class VkMemoryRequirements(Struct):
    _fields_ = [("size", c_uint64), ("alignment", c_uint64), ("memoryTypeBits", c_uint32)]


class VkImageSubresource(Struct):
    _fields_ = [("aspectMask", c_uint32), ("mipLevel", c_uint32), ("arrayLayer", c_uint32)]


class VkSubresourceLayout(Struct):
    _fields_ = [
        ("offset", c_uint64),
        ("size", c_uint64),
        ("rowPitch", c_uint64),
        ("arrayPitch", c_uint64),
        ("depthPitch", c_uint64),
    ]


class VkMemoryHostPointerPropertiesEXT(Struct):
    structure_type = 1000178001
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("memoryTypeBits", c_uint32)]


class VkCooperativeMatrixPropertiesKHR(Struct):
    structure_type = 1000506001
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("MSize", c_uint32),
        ("NSize", c_uint32),
        ("KSize", c_uint32),
        ("AType", c_int32),
        ("BType", c_int32),
        ("CType", c_int32),
        ("ResultType", c_int32),
        ("saturatingAccumulation", c_uint32),
        ("scope", c_int32),
    ]


class VkPhysicalDeviceFeatures(Struct):
    _fields_ = [
        ("robustBufferAccess", c_uint32),
        ("fullDrawIndexUint32", c_uint32),
        ("imageCubeArray", c_uint32),
        ("independentBlend", c_uint32),
        ("geometryShader", c_uint32),
        ("tessellationShader", c_uint32),
        ("sampleRateShading", c_uint32),
        ("dualSrcBlend", c_uint32),
        ("logicOp", c_uint32),
        ("multiDrawIndirect", c_uint32),
        ("drawIndirectFirstInstance", c_uint32),
        ("depthClamp", c_uint32),
        ("depthBiasClamp", c_uint32),
        ("fillModeNonSolid", c_uint32),
        ("depthBounds", c_uint32),
        ("wideLines", c_uint32),
        ("largePoints", c_uint32),
        ("alphaToOne", c_uint32),
        ("multiViewport", c_uint32),
        ("samplerAnisotropy", c_uint32),
        ("textureCompressionETC2", c_uint32),
        ("textureCompressionASTC_LDR", c_uint32),
        ("textureCompressionBC", c_uint32),
        ("occlusionQueryPrecise", c_uint32),
        ("pipelineStatisticsQuery", c_uint32),
        ("vertexPipelineStoresAndAtomics", c_uint32),
        ("fragmentStoresAndAtomics", c_uint32),
        ("shaderTessellationAndGeometryPointSize", c_uint32),
        ("shaderImageGatherExtended", c_uint32),
        ("shaderStorageImageExtendedFormats", c_uint32),
        ("shaderStorageImageMultisample", c_uint32),
        ("shaderStorageImageReadWithoutFormat", c_uint32),
        ("shaderStorageImageWriteWithoutFormat", c_uint32),
        ("shaderUniformBufferArrayDynamicIndexing", c_uint32),
        ("shaderSampledImageArrayDynamicIndexing", c_uint32),
        ("shaderStorageBufferArrayDynamicIndexing", c_uint32),
        ("shaderStorageImageArrayDynamicIndexing", c_uint32),
        ("shaderClipDistance", c_uint32),
        ("shaderCullDistance", c_uint32),
        ("shaderFloat64", c_uint32),
        ("shaderInt64", c_uint32),
        ("shaderInt16", c_uint32),
        ("shaderResourceResidency", c_uint32),
        ("shaderResourceMinLod", c_uint32),
        ("sparseBinding", c_uint32),
        ("sparseResidencyBuffer", c_uint32),
        ("sparseResidencyImage2D", c_uint32),
        ("sparseResidencyImage3D", c_uint32),
        ("sparseResidency2Samples", c_uint32),
        ("sparseResidency4Samples", c_uint32),
        ("sparseResidency8Samples", c_uint32),
        ("sparseResidency16Samples", c_uint32),
        ("sparseResidencyAliased", c_uint32),
        ("variableMultisampleRate", c_uint32),
        ("inheritedQueries", c_uint32),
    ]


class VkPhysicalDeviceFeatures2(Struct):
    structure_type = 1000059000
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("features", VkPhysicalDeviceFeatures)]


class VkFormatProperties(Struct):
    _fields_ = [("linearTilingFeatures", c_uint32), ("optimalTilingFeatures", c_uint32), ("bufferFeatures", c_uint32)]


class VkMemoryType(Struct):
    _fields_ = [("propertyFlags", c_uint32), ("heapIndex", c_uint32)]


class VkMemoryHeap(Struct):
    _fields_ = [("size", c_uint64), ("flags", c_uint32)]


class VkPhysicalDeviceMemoryProperties(Struct):
    _fields_ = [
        ("memoryTypeCount", c_uint32),
        ("memoryTypes", VkMemoryType * 32),
        ("memoryHeapCount", c_uint32),
        ("memoryHeaps", VkMemoryHeap * 16),
    ]


class VkPhysicalDeviceLimits(Struct):
    _fields_ = [
        ("maxImageDimension1D", c_uint32),
        ("maxImageDimension2D", c_uint32),
        ("maxImageDimension3D", c_uint32),
        ("maxImageDimensionCube", c_uint32),
        ("maxImageArrayLayers", c_uint32),
        ("maxTexelBufferElements", c_uint32),
        ("maxUniformBufferRange", c_uint32),
        ("maxStorageBufferRange", c_uint32),
        ("maxPushConstantsSize", c_uint32),
        ("maxMemoryAllocationCount", c_uint32),
        ("maxSamplerAllocationCount", c_uint32),
        ("bufferImageGranularity", c_uint64),
        ("sparseAddressSpaceSize", c_uint64),
        ("maxBoundDescriptorSets", c_uint32),
        ("maxPerStageDescriptorSamplers", c_uint32),
        ("maxPerStageDescriptorUniformBuffers", c_uint32),
        ("maxPerStageDescriptorStorageBuffers", c_uint32),
        ("maxPerStageDescriptorSampledImages", c_uint32),
        ("maxPerStageDescriptorStorageImages", c_uint32),
        ("maxPerStageDescriptorInputAttachments", c_uint32),
        ("maxPerStageResources", c_uint32),
        ("maxDescriptorSetSamplers", c_uint32),
        ("maxDescriptorSetUniformBuffers", c_uint32),
        ("maxDescriptorSetUniformBuffersDynamic", c_uint32),
        ("maxDescriptorSetStorageBuffers", c_uint32),
        ("maxDescriptorSetStorageBuffersDynamic", c_uint32),
        ("maxDescriptorSetSampledImages", c_uint32),
        ("maxDescriptorSetStorageImages", c_uint32),
        ("maxDescriptorSetInputAttachments", c_uint32),
        ("maxVertexInputAttributes", c_uint32),
        ("maxVertexInputBindings", c_uint32),
        ("maxVertexInputAttributeOffset", c_uint32),
        ("maxVertexInputBindingStride", c_uint32),
        ("maxVertexOutputComponents", c_uint32),
        ("maxTessellationGenerationLevel", c_uint32),
        ("maxTessellationPatchSize", c_uint32),
        ("maxTessellationControlPerVertexInputComponents", c_uint32),
        ("maxTessellationControlPerVertexOutputComponents", c_uint32),
        ("maxTessellationControlPerPatchOutputComponents", c_uint32),
        ("maxTessellationControlTotalOutputComponents", c_uint32),
        ("maxTessellationEvaluationInputComponents", c_uint32),
        ("maxTessellationEvaluationOutputComponents", c_uint32),
        ("maxGeometryShaderInvocations", c_uint32),
        ("maxGeometryInputComponents", c_uint32),
        ("maxGeometryOutputComponents", c_uint32),
        ("maxGeometryOutputVertices", c_uint32),
        ("maxGeometryTotalOutputComponents", c_uint32),
        ("maxFragmentInputComponents", c_uint32),
        ("maxFragmentOutputAttachments", c_uint32),
        ("maxFragmentDualSrcAttachments", c_uint32),
        ("maxFragmentCombinedOutputResources", c_uint32),
        ("maxComputeSharedMemorySize", c_uint32),
        ("maxComputeWorkGroupCount", c_uint32 * 3),
        ("maxComputeWorkGroupInvocations", c_uint32),
        ("maxComputeWorkGroupSize", c_uint32 * 3),
        ("subPixelPrecisionBits", c_uint32),
        ("subTexelPrecisionBits", c_uint32),
        ("mipmapPrecisionBits", c_uint32),
        ("maxDrawIndexedIndexValue", c_uint32),
        ("maxDrawIndirectCount", c_uint32),
        ("maxSamplerLodBias", c_float),
        ("maxSamplerAnisotropy", c_float),
        ("maxViewports", c_uint32),
        ("maxViewportDimensions", c_uint32 * 2),
        ("viewportBoundsRange", c_float * 2),
        ("viewportSubPixelBits", c_uint32),
        ("minMemoryMapAlignment", c_size_t),
        ("minTexelBufferOffsetAlignment", c_uint64),
        ("minUniformBufferOffsetAlignment", c_uint64),
        ("minStorageBufferOffsetAlignment", c_uint64),
        ("minTexelOffset", c_int32),
        ("maxTexelOffset", c_uint32),
        ("minTexelGatherOffset", c_int32),
        ("maxTexelGatherOffset", c_uint32),
        ("minInterpolationOffset", c_float),
        ("maxInterpolationOffset", c_float),
        ("subPixelInterpolationOffsetBits", c_uint32),
        ("maxFramebufferWidth", c_uint32),
        ("maxFramebufferHeight", c_uint32),
        ("maxFramebufferLayers", c_uint32),
        ("framebufferColorSampleCounts", c_uint32),
        ("framebufferDepthSampleCounts", c_uint32),
        ("framebufferStencilSampleCounts", c_uint32),
        ("framebufferNoAttachmentsSampleCounts", c_uint32),
        ("maxColorAttachments", c_uint32),
        ("sampledImageColorSampleCounts", c_uint32),
        ("sampledImageIntegerSampleCounts", c_uint32),
        ("sampledImageDepthSampleCounts", c_uint32),
        ("sampledImageStencilSampleCounts", c_uint32),
        ("storageImageSampleCounts", c_uint32),
        ("maxSampleMaskWords", c_uint32),
        ("timestampComputeAndGraphics", c_uint32),
        ("timestampPeriod", c_float),
        ("maxClipDistances", c_uint32),
        ("maxCullDistances", c_uint32),
        ("maxCombinedClipAndCullDistances", c_uint32),
        ("discreteQueuePriorities", c_uint32),
        ("pointSizeRange", c_float * 2),
        ("lineWidthRange", c_float * 2),
        ("pointSizeGranularity", c_float),
        ("lineWidthGranularity", c_float),
        ("strictLines", c_uint32),
        ("standardSampleLocations", c_uint32),
        ("optimalBufferCopyOffsetAlignment", c_uint64),
        ("optimalBufferCopyRowPitchAlignment", c_uint64),
        ("nonCoherentAtomSize", c_uint64),
    ]


class VkPhysicalDeviceSparseProperties(Struct):
    _fields_ = [
        ("residencyStandard2DBlockShape", c_uint32),
        ("residencyStandard2DMultisampleBlockShape", c_uint32),
        ("residencyStandard3DBlockShape", c_uint32),
        ("residencyAlignedMipSize", c_uint32),
        ("residencyNonResidentStrict", c_uint32),
    ]


class VkPhysicalDeviceProperties(Struct):
    _fields_ = [
        ("apiVersion", c_uint32),
        ("driverVersion", c_uint32),
        ("vendorID", c_uint32),
        ("deviceID", c_uint32),
        ("deviceType", c_int32),
        ("deviceName", c_char * 256),
        ("pipelineCacheUUID", c_uint8 * 16),
        ("limits", VkPhysicalDeviceLimits),
        ("sparseProperties", VkPhysicalDeviceSparseProperties),
    ]


class VkPhysicalDeviceProperties2(Struct):
    structure_type = 1000059001
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("properties", VkPhysicalDeviceProperties)]


class VkQueueFamilyProperties(Struct):
    _fields_ = [
        ("queueFlags", c_uint32),
        ("queueCount", c_uint32),
        ("timestampValidBits", c_uint32),
        ("minImageTransferGranularity", VkExtent3D),
    ]


class VkSubmitInfo(Struct):
    structure_type = 4
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("waitSemaphoreCount", c_uint32),
        ("pWaitSemaphores", POINTER(c_uint64)),
        ("pWaitDstStageMask", POINTER(c_uint32)),
        ("commandBufferCount", c_uint32),
        ("pCommandBuffers", POINTER(c_void_p)),
        ("signalSemaphoreCount", c_uint32),
        ("pSignalSemaphores", POINTER(c_uint64)),
    ]


class VkDescriptorImageInfo(Struct):
    _fields_ = [("sampler", c_uint64), ("imageView", c_uint64), ("imageLayout", c_int32)]


class VkWriteDescriptorSet(Struct):
    structure_type = 35
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("dstSet", c_uint64),
        ("dstBinding", c_uint32),
        ("dstArrayElement", c_uint32),
        ("descriptorCount", c_uint32),
        ("descriptorType", c_int32),
        ("pImageInfo", POINTER(VkDescriptorImageInfo)),
        ("pBufferInfo", c_void_p),
        ("pTexelBufferView", POINTER(c_uint64)),
    ]


class VkCopyDescriptorSet(Struct):
    structure_type = 36
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("srcSet", c_uint64),
        ("srcBinding", c_uint32),
        ("srcArrayElement", c_uint32),
        ("dstSet", c_uint64),
        ("dstBinding", c_uint32),
        ("dstArrayElement", c_uint32),
        ("descriptorCount", c_uint32),
    ]


class VkDebugUtilsMessengerCallbackDataEXT(Struct):
    structure_type = 1000128003
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("flags", c_uint32),
        ("pMessageIdName", c_char_p),
        ("messageIdNumber", c_int32),
        ("pMessage", c_char_p),
        ("queueLabelCount", c_uint32),
        ("pQueueLabels", c_void_p),
        ("cmdBufLabelCount", c_uint32),
        ("pCmdBufLabels", c_void_p),
        ("objectCount", c_uint32),
        ("pObjects", c_void_p),
    ]


class VkDescriptorSetLayoutBindingFlagsCreateInfo(Struct):
    structure_type = 1000161000
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("bindingCount", c_uint32),
        ("pBindingFlags", POINTER(c_uint32)),
    ]


class VkExternalMemoryBufferCreateInfo(Struct):
    structure_type = 1000072000
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("handleTypes", c_uint32)]


class VkImportMemoryHostPointerInfoEXT(Struct):
    structure_type = 1000178000
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("handleType", c_int32), ("pHostPointer", c_void_p)]


class VkMemoryAllocateFlagsInfo(Struct):
    structure_type = 1000060000
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("flags", c_uint32), ("deviceMask", c_uint32)]


class VkPhysicalDeviceCooperativeMatrixFeaturesKHR(Struct):
    structure_type = 1000506000
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("cooperativeMatrix", c_uint32),
        ("cooperativeMatrixRobustBufferAccess", c_uint32),
    ]


class VkPhysicalDeviceExternalMemoryHostPropertiesEXT(Struct):
    structure_type = 1000178002
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("minImportedHostPointerAlignment", c_uint64)]


class VkPhysicalDeviceShaderAtomicFloatFeaturesEXT(Struct):
    structure_type = 1000260000
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("shaderBufferFloat32Atomics", c_uint32),
        ("shaderBufferFloat32AtomicAdd", c_uint32),
        ("shaderBufferFloat64Atomics", c_uint32),
        ("shaderBufferFloat64AtomicAdd", c_uint32),
        ("shaderSharedFloat32Atomics", c_uint32),
        ("shaderSharedFloat32AtomicAdd", c_uint32),
        ("shaderSharedFloat64Atomics", c_uint32),
        ("shaderSharedFloat64AtomicAdd", c_uint32),
        ("shaderImageFloat32Atomics", c_uint32),
        ("shaderImageFloat32AtomicAdd", c_uint32),
        ("sparseImageFloat32Atomics", c_uint32),
        ("sparseImageFloat32AtomicAdd", c_uint32),
    ]


class VkPhysicalDeviceShaderCoreProperties2AMD(Struct):
    structure_type = 1000227000
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("shaderCoreFeatures", c_uint32),
        ("activeComputeUnitCount", c_uint32),
    ]


class VkPhysicalDeviceShaderFmaFeaturesKHR(Struct):
    structure_type = 1000579000
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("shaderFmaFloat16", c_uint32),
        ("shaderFmaFloat32", c_uint32),
        ("shaderFmaFloat64", c_uint32),
    ]


class VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR(Struct):
    structure_type = 1000434000
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("shaderMaximalReconvergence", c_uint32)]


class VkPhysicalDeviceShaderSMBuiltinsPropertiesNV(Struct):
    structure_type = 1000154001
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("shaderSMCount", c_uint32), ("shaderWarpsPerSM", c_uint32)]


class VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR(Struct):
    structure_type = 1000323000
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("shaderSubgroupUniformControlFlow", c_uint32)]


class VkPhysicalDeviceVulkan11Features(Struct):
    structure_type = 49
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("storageBuffer16BitAccess", c_uint32),
        ("uniformAndStorageBuffer16BitAccess", c_uint32),
        ("storagePushConstant16", c_uint32),
        ("storageInputOutput16", c_uint32),
        ("multiview", c_uint32),
        ("multiviewGeometryShader", c_uint32),
        ("multiviewTessellationShader", c_uint32),
        ("variablePointersStorageBuffer", c_uint32),
        ("variablePointers", c_uint32),
        ("protectedMemory", c_uint32),
        ("samplerYcbcrConversion", c_uint32),
        ("shaderDrawParameters", c_uint32),
    ]


class VkPhysicalDeviceVulkan11Properties(Struct):
    structure_type = 50
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("deviceUUID", c_uint8 * 16),
        ("driverUUID", c_uint8 * 16),
        ("deviceLUID", c_uint8 * 8),
        ("deviceNodeMask", c_uint32),
        ("deviceLUIDValid", c_uint32),
        ("subgroupSize", c_uint32),
        ("subgroupSupportedStages", c_uint32),
        ("subgroupSupportedOperations", c_uint32),
        ("subgroupQuadOperationsInAllStages", c_uint32),
        ("pointClippingBehavior", c_int32),
        ("maxMultiviewViewCount", c_uint32),
        ("maxMultiviewInstanceIndex", c_uint32),
        ("protectedNoFault", c_uint32),
        ("maxPerSetDescriptors", c_uint32),
        ("maxMemoryAllocationSize", c_uint64),
    ]


class VkPhysicalDeviceVulkan12Features(Struct):
    structure_type = 51
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("samplerMirrorClampToEdge", c_uint32),
        ("drawIndirectCount", c_uint32),
        ("storageBuffer8BitAccess", c_uint32),
        ("uniformAndStorageBuffer8BitAccess", c_uint32),
        ("storagePushConstant8", c_uint32),
        ("shaderBufferInt64Atomics", c_uint32),
        ("shaderSharedInt64Atomics", c_uint32),
        ("shaderFloat16", c_uint32),
        ("shaderInt8", c_uint32),
        ("descriptorIndexing", c_uint32),
        ("shaderInputAttachmentArrayDynamicIndexing", c_uint32),
        ("shaderUniformTexelBufferArrayDynamicIndexing", c_uint32),
        ("shaderStorageTexelBufferArrayDynamicIndexing", c_uint32),
        ("shaderUniformBufferArrayNonUniformIndexing", c_uint32),
        ("shaderSampledImageArrayNonUniformIndexing", c_uint32),
        ("shaderStorageBufferArrayNonUniformIndexing", c_uint32),
        ("shaderStorageImageArrayNonUniformIndexing", c_uint32),
        ("shaderInputAttachmentArrayNonUniformIndexing", c_uint32),
        ("shaderUniformTexelBufferArrayNonUniformIndexing", c_uint32),
        ("shaderStorageTexelBufferArrayNonUniformIndexing", c_uint32),
        ("descriptorBindingUniformBufferUpdateAfterBind", c_uint32),
        ("descriptorBindingSampledImageUpdateAfterBind", c_uint32),
        ("descriptorBindingStorageImageUpdateAfterBind", c_uint32),
        ("descriptorBindingStorageBufferUpdateAfterBind", c_uint32),
        ("descriptorBindingUniformTexelBufferUpdateAfterBind", c_uint32),
        ("descriptorBindingStorageTexelBufferUpdateAfterBind", c_uint32),
        ("descriptorBindingUpdateUnusedWhilePending", c_uint32),
        ("descriptorBindingPartiallyBound", c_uint32),
        ("descriptorBindingVariableDescriptorCount", c_uint32),
        ("runtimeDescriptorArray", c_uint32),
        ("samplerFilterMinmax", c_uint32),
        ("scalarBlockLayout", c_uint32),
        ("imagelessFramebuffer", c_uint32),
        ("uniformBufferStandardLayout", c_uint32),
        ("shaderSubgroupExtendedTypes", c_uint32),
        ("separateDepthStencilLayouts", c_uint32),
        ("hostQueryReset", c_uint32),
        ("timelineSemaphore", c_uint32),
        ("bufferDeviceAddress", c_uint32),
        ("bufferDeviceAddressCaptureReplay", c_uint32),
        ("bufferDeviceAddressMultiDevice", c_uint32),
        ("vulkanMemoryModel", c_uint32),
        ("vulkanMemoryModelDeviceScope", c_uint32),
        ("vulkanMemoryModelAvailabilityVisibilityChains", c_uint32),
        ("shaderOutputViewportIndex", c_uint32),
        ("shaderOutputLayer", c_uint32),
        ("subgroupBroadcastDynamicId", c_uint32),
    ]


class VkConformanceVersion(Struct):
    _fields_ = [("major", c_uint8), ("minor", c_uint8), ("subminor", c_uint8), ("patch", c_uint8)]


class VkPhysicalDeviceVulkan12Properties(Struct):
    structure_type = 52
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("driverID", c_int32),
        ("driverName", c_char * 256),
        ("driverInfo", c_char * 256),
        ("conformanceVersion", VkConformanceVersion),
        ("denormBehaviorIndependence", c_int32),
        ("roundingModeIndependence", c_int32),
        ("shaderSignedZeroInfNanPreserveFloat16", c_uint32),
        ("shaderSignedZeroInfNanPreserveFloat32", c_uint32),
        ("shaderSignedZeroInfNanPreserveFloat64", c_uint32),
        ("shaderDenormPreserveFloat16", c_uint32),
        ("shaderDenormPreserveFloat32", c_uint32),
        ("shaderDenormPreserveFloat64", c_uint32),
        ("shaderDenormFlushToZeroFloat16", c_uint32),
        ("shaderDenormFlushToZeroFloat32", c_uint32),
        ("shaderDenormFlushToZeroFloat64", c_uint32),
        ("shaderRoundingModeRTEFloat16", c_uint32),
        ("shaderRoundingModeRTEFloat32", c_uint32),
        ("shaderRoundingModeRTEFloat64", c_uint32),
        ("shaderRoundingModeRTZFloat16", c_uint32),
        ("shaderRoundingModeRTZFloat32", c_uint32),
        ("shaderRoundingModeRTZFloat64", c_uint32),
        ("maxUpdateAfterBindDescriptorsInAllPools", c_uint32),
        ("shaderUniformBufferArrayNonUniformIndexingNative", c_uint32),
        ("shaderSampledImageArrayNonUniformIndexingNative", c_uint32),
        ("shaderStorageBufferArrayNonUniformIndexingNative", c_uint32),
        ("shaderStorageImageArrayNonUniformIndexingNative", c_uint32),
        ("shaderInputAttachmentArrayNonUniformIndexingNative", c_uint32),
        ("robustBufferAccessUpdateAfterBind", c_uint32),
        ("quadDivergentImplicitLod", c_uint32),
        ("maxPerStageDescriptorUpdateAfterBindSamplers", c_uint32),
        ("maxPerStageDescriptorUpdateAfterBindUniformBuffers", c_uint32),
        ("maxPerStageDescriptorUpdateAfterBindStorageBuffers", c_uint32),
        ("maxPerStageDescriptorUpdateAfterBindSampledImages", c_uint32),
        ("maxPerStageDescriptorUpdateAfterBindStorageImages", c_uint32),
        ("maxPerStageDescriptorUpdateAfterBindInputAttachments", c_uint32),
        ("maxPerStageUpdateAfterBindResources", c_uint32),
        ("maxDescriptorSetUpdateAfterBindSamplers", c_uint32),
        ("maxDescriptorSetUpdateAfterBindUniformBuffers", c_uint32),
        ("maxDescriptorSetUpdateAfterBindUniformBuffersDynamic", c_uint32),
        ("maxDescriptorSetUpdateAfterBindStorageBuffers", c_uint32),
        ("maxDescriptorSetUpdateAfterBindStorageBuffersDynamic", c_uint32),
        ("maxDescriptorSetUpdateAfterBindSampledImages", c_uint32),
        ("maxDescriptorSetUpdateAfterBindStorageImages", c_uint32),
        ("maxDescriptorSetUpdateAfterBindInputAttachments", c_uint32),
        ("supportedDepthResolveModes", c_uint32),
        ("supportedStencilResolveModes", c_uint32),
        ("independentResolveNone", c_uint32),
        ("independentResolve", c_uint32),
        ("filterMinmaxSingleComponentFormats", c_uint32),
        ("filterMinmaxImageComponentMapping", c_uint32),
        ("maxTimelineSemaphoreValueDifference", c_uint64),
        ("framebufferIntegerColorSampleCounts", c_uint32),
    ]


class VkPhysicalDeviceVulkan13Features(Struct):
    structure_type = 53
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("robustImageAccess", c_uint32),
        ("inlineUniformBlock", c_uint32),
        ("descriptorBindingInlineUniformBlockUpdateAfterBind", c_uint32),
        ("pipelineCreationCacheControl", c_uint32),
        ("privateData", c_uint32),
        ("shaderDemoteToHelperInvocation", c_uint32),
        ("shaderTerminateInvocation", c_uint32),
        ("subgroupSizeControl", c_uint32),
        ("computeFullSubgroups", c_uint32),
        ("synchronization2", c_uint32),
        ("textureCompressionASTC_HDR", c_uint32),
        ("shaderZeroInitializeWorkgroupMemory", c_uint32),
        ("dynamicRendering", c_uint32),
        ("shaderIntegerDotProduct", c_uint32),
        ("maintenance4", c_uint32),
    ]


class VkPhysicalDeviceVulkan13Properties(Struct):
    structure_type = 54
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("minSubgroupSize", c_uint32),
        ("maxSubgroupSize", c_uint32),
        ("maxComputeWorkgroupSubgroups", c_uint32),
        ("requiredSubgroupSizeStages", c_uint32),
        ("maxInlineUniformBlockSize", c_uint32),
        ("maxPerStageDescriptorInlineUniformBlocks", c_uint32),
        ("maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks", c_uint32),
        ("maxDescriptorSetInlineUniformBlocks", c_uint32),
        ("maxDescriptorSetUpdateAfterBindInlineUniformBlocks", c_uint32),
        ("maxInlineUniformTotalSize", c_uint32),
        ("integerDotProduct8BitUnsignedAccelerated", c_uint32),
        ("integerDotProduct8BitSignedAccelerated", c_uint32),
        ("integerDotProduct8BitMixedSignednessAccelerated", c_uint32),
        ("integerDotProduct4x8BitPackedUnsignedAccelerated", c_uint32),
        ("integerDotProduct4x8BitPackedSignedAccelerated", c_uint32),
        ("integerDotProduct4x8BitPackedMixedSignednessAccelerated", c_uint32),
        ("integerDotProduct16BitUnsignedAccelerated", c_uint32),
        ("integerDotProduct16BitSignedAccelerated", c_uint32),
        ("integerDotProduct16BitMixedSignednessAccelerated", c_uint32),
        ("integerDotProduct32BitUnsignedAccelerated", c_uint32),
        ("integerDotProduct32BitSignedAccelerated", c_uint32),
        ("integerDotProduct32BitMixedSignednessAccelerated", c_uint32),
        ("integerDotProduct64BitUnsignedAccelerated", c_uint32),
        ("integerDotProduct64BitSignedAccelerated", c_uint32),
        ("integerDotProduct64BitMixedSignednessAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating8BitUnsignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating8BitSignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating8BitMixedSignednessAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating4x8BitPackedUnsignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating4x8BitPackedSignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating4x8BitPackedMixedSignednessAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating16BitUnsignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating16BitSignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating16BitMixedSignednessAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating32BitUnsignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating32BitSignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating32BitMixedSignednessAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating64BitUnsignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating64BitSignedAccelerated", c_uint32),
        ("integerDotProductAccumulatingSaturating64BitMixedSignednessAccelerated", c_uint32),
        ("storageTexelBufferOffsetAlignmentBytes", c_uint64),
        ("storageTexelBufferOffsetSingleTexelAlignment", c_uint32),
        ("uniformTexelBufferOffsetAlignmentBytes", c_uint64),
        ("uniformTexelBufferOffsetSingleTexelAlignment", c_uint32),
        ("maxBufferSize", c_uint64),
    ]


class VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR(Struct):
    structure_type = 1000336000
    _fields_ = [
        ("sType", c_int32),
        ("pNext", c_void_p),
        ("workgroupMemoryExplicitLayout", c_uint32),
        ("workgroupMemoryExplicitLayoutScalarBlockLayout", c_uint32),
        ("workgroupMemoryExplicitLayout8BitAccess", c_uint32),
        ("workgroupMemoryExplicitLayout16BitAccess", c_uint32),
    ]


class VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(Struct):
    structure_type = 1000225001
    _fields_ = [("sType", c_int32), ("pNext", c_void_p), ("requiredSubgroupSize", c_uint32)]


ERRORS = {
    -1: "VK_ERROR_OUT_OF_HOST_MEMORY",
    -2: "VK_ERROR_OUT_OF_DEVICE_MEMORY",
    -3: "VK_ERROR_INITIALIZATION_FAILED",
    -4: "VK_ERROR_DEVICE_LOST",
    -5: "VK_ERROR_MEMORY_MAP_FAILED",
    -6: "VK_ERROR_LAYER_NOT_PRESENT",
    -7: "VK_ERROR_EXTENSION_NOT_PRESENT",
    -8: "VK_ERROR_FEATURE_NOT_PRESENT",
    -9: "VK_ERROR_INCOMPATIBLE_DRIVER",
    -10: "VK_ERROR_TOO_MANY_OBJECTS",
    -11: "VK_ERROR_FORMAT_NOT_SUPPORTED",
    -12: "VK_ERROR_FRAGMENTED_POOL",
    -13: "VK_ERROR_UNKNOWN",
}
# Result, then parameters
COMMANDS: dict[str, list[Any]] = {
    "vkAllocateCommandBuffers": [c_int32, c_void_p, POINTER(VkCommandBufferAllocateInfo), POINTER(c_void_p)],
    "vkAllocateDescriptorSets": [c_int32, c_void_p, POINTER(VkDescriptorSetAllocateInfo), POINTER(c_uint64)],
    "vkAllocateMemory": [c_int32, c_void_p, POINTER(VkMemoryAllocateInfo), c_void_p, POINTER(c_uint64)],
    "vkBeginCommandBuffer": [c_int32, c_void_p, POINTER(VkCommandBufferBeginInfo)],
    "vkBindBufferMemory": [c_int32, c_void_p, c_uint64, c_uint64, c_uint64],
    "vkBindImageMemory": [c_int32, c_void_p, c_uint64, c_uint64, c_uint64],
    "vkCmdBindDescriptorSets": [
        None,
        c_void_p,
        c_int32,
        c_uint64,
        c_uint32,
        c_uint32,
        POINTER(c_uint64),
        c_uint32,
        POINTER(c_uint32),
    ],
    "vkCmdBindPipeline": [None, c_void_p, c_int32, c_uint64],
    "vkCmdCopyBuffer": [None, c_void_p, c_uint64, c_uint64, c_uint32, POINTER(VkBufferCopy)],
    "vkCmdDispatchBase": [None, c_void_p, c_uint32, c_uint32, c_uint32, c_uint32, c_uint32, c_uint32],
    "vkCmdFillBuffer": [None, c_void_p, c_uint64, c_uint64, c_uint64, c_uint32],
    "vkCmdPipelineBarrier": [
        None,
        c_void_p,
        c_uint32,
        c_uint32,
        c_uint32,
        c_uint32,
        POINTER(VkMemoryBarrier),
        c_uint32,
        POINTER(VkBufferMemoryBarrier),
        c_uint32,
        POINTER(VkImageMemoryBarrier),
    ],
    "vkCmdPushConstants": [None, c_void_p, c_uint64, c_uint32, c_uint32, c_uint32, c_void_p],
    "vkCreateBuffer": [c_int32, c_void_p, POINTER(VkBufferCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreateCommandPool": [c_int32, c_void_p, POINTER(VkCommandPoolCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreateComputePipelines": [
        c_int32,
        c_void_p,
        c_uint64,
        c_uint32,
        POINTER(VkComputePipelineCreateInfo),
        c_void_p,
        POINTER(c_uint64),
    ],
    "vkCreateDebugUtilsMessengerEXT": [
        c_int32,
        c_void_p,
        POINTER(VkDebugUtilsMessengerCreateInfoEXT),
        c_void_p,
        POINTER(c_uint64),
    ],
    "vkCreateDescriptorPool": [c_int32, c_void_p, POINTER(VkDescriptorPoolCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreateDescriptorSetLayout": [
        c_int32,
        c_void_p,
        POINTER(VkDescriptorSetLayoutCreateInfo),
        c_void_p,
        POINTER(c_uint64),
    ],
    "vkCreateDevice": [c_int32, c_void_p, POINTER(VkDeviceCreateInfo), c_void_p, POINTER(c_void_p)],
    "vkCreateImage": [c_int32, c_void_p, POINTER(VkImageCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreateImageView": [c_int32, c_void_p, POINTER(VkImageViewCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreateInstance": [c_int32, POINTER(VkInstanceCreateInfo), c_void_p, POINTER(c_void_p)],
    "vkCreatePipelineCache": [c_int32, c_void_p, POINTER(VkPipelineCacheCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreatePipelineLayout": [c_int32, c_void_p, POINTER(VkPipelineLayoutCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreateSampler": [c_int32, c_void_p, POINTER(VkSamplerCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkCreateShaderModule": [c_int32, c_void_p, POINTER(VkShaderModuleCreateInfo), c_void_p, POINTER(c_uint64)],
    "vkDestroyBuffer": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyCommandPool": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyDescriptorPool": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyDescriptorSetLayout": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyDevice": [None, c_void_p, c_void_p],
    "vkDestroyImage": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyImageView": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyPipeline": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyPipelineCache": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyPipelineLayout": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroySampler": [None, c_void_p, c_uint64, c_void_p],
    "vkDestroyShaderModule": [None, c_void_p, c_uint64, c_void_p],
    "vkEndCommandBuffer": [c_int32, c_void_p],
    "vkEnumerateDeviceExtensionProperties": [
        c_int32,
        c_void_p,
        c_char_p,
        POINTER(c_uint32),
        POINTER(VkExtensionProperties),
    ],
    "vkEnumerateInstanceExtensionProperties": [c_int32, c_char_p, POINTER(c_uint32), POINTER(VkExtensionProperties)],
    "vkEnumeratePhysicalDevices": [c_int32, c_void_p, POINTER(c_uint32), POINTER(c_void_p)],
    "vkFreeMemory": [None, c_void_p, c_uint64, c_void_p],
    "vkGetBufferDeviceAddress": [c_uint64, c_void_p, POINTER(VkBufferDeviceAddressInfo)],
    "vkGetBufferMemoryRequirements": [None, c_void_p, c_uint64, POINTER(VkMemoryRequirements)],
    "vkGetDeviceQueue": [None, c_void_p, c_uint32, c_uint32, POINTER(c_void_p)],
    "vkGetImageMemoryRequirements": [None, c_void_p, c_uint64, POINTER(VkMemoryRequirements)],
    "vkGetImageSubresourceLayout": [
        None,
        c_void_p,
        c_uint64,
        POINTER(VkImageSubresource),
        POINTER(VkSubresourceLayout),
    ],
    "vkGetInstanceProcAddr": [c_void_p, c_void_p, c_char_p],
    "vkGetMemoryHostPointerPropertiesEXT": [
        c_int32,
        c_void_p,
        c_int32,
        c_void_p,
        POINTER(VkMemoryHostPointerPropertiesEXT),
    ],
    "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR": [
        c_int32,
        c_void_p,
        POINTER(c_uint32),
        POINTER(VkCooperativeMatrixPropertiesKHR),
    ],
    "vkGetPhysicalDeviceFeatures2": [None, c_void_p, POINTER(VkPhysicalDeviceFeatures2)],
    "vkGetPhysicalDeviceFormatProperties": [None, c_void_p, c_int32, POINTER(VkFormatProperties)],
    "vkGetPhysicalDeviceMemoryProperties": [None, c_void_p, POINTER(VkPhysicalDeviceMemoryProperties)],
    "vkGetPhysicalDeviceProperties2": [None, c_void_p, POINTER(VkPhysicalDeviceProperties2)],
    "vkGetPhysicalDeviceQueueFamilyProperties": [None, c_void_p, POINTER(c_uint32), POINTER(VkQueueFamilyProperties)],
    "vkGetPipelineCacheData": [c_int32, c_void_p, c_uint64, POINTER(c_size_t), c_void_p],
    "vkMapMemory": [c_int32, c_void_p, c_uint64, c_uint64, c_uint64, c_uint32, c_void_p],
    "vkQueueSubmit": [c_int32, c_void_p, c_uint32, POINTER(VkSubmitInfo), c_uint64],
    "vkQueueWaitIdle": [c_int32, c_void_p],
    "vkResetCommandPool": [c_int32, c_void_p, c_uint64, c_uint32],
    "vkUpdateDescriptorSets": [
        None,
        c_void_p,
        c_uint32,
        POINTER(VkWriteDescriptorSet),
        c_uint32,
        POINTER(VkCopyDescriptorSet),
    ],
}
