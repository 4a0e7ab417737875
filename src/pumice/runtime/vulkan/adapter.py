"""A physical device: what it says that it can do, and how to open it."""

from __future__ import annotations

import ctypes
from collections.abc import Container, Iterator
from functools import cache

from pumice.errors import UnsupportedError
from pumice.float_mode import in_default_float_mode
from pumice.ir.attributes import WARP_SIZE, Factor
from pumice.ir.grammar import Capability
from pumice.ir.signature import Size3
from pumice.ir.target import NATIVE_IMAGES, NATIVE_STATES, Target
from pumice.runtime.vulkan import api, lavapipe_threads
from pumice.runtime.vulkan.loader import (
    INSTALL,
    VERSION_1_3,
    Commands,
    VulkanError,
    chain,
    create,
    enumerate_all,
    instance,
    items,
    names,
    new_instance,
)

ADVICE = "update its driver, or use the cpu device"

# One queue takes all the work, until a kernel waits there. So this many kernels can wait for each other.
_MOST_QUEUES = 4
# The structures that hold the features, by the extension that brings them. Those of Vulkan itself have no name.
_FEATURE_STRUCTS: dict[str, list[type[api.Struct]]] = {
    "": [
        api.VkPhysicalDeviceVulkan11Features,
        api.VkPhysicalDeviceVulkan12Features,
        api.VkPhysicalDeviceVulkan13Features,
    ],
    "VK_EXT_shader_atomic_float": [api.VkPhysicalDeviceShaderAtomicFloatFeaturesEXT],
    "VK_KHR_cooperative_matrix": [api.VkPhysicalDeviceCooperativeMatrixFeaturesKHR],
    "VK_KHR_shader_fma": [api.VkPhysicalDeviceShaderFmaFeaturesKHR],
    "VK_KHR_shader_maximal_reconvergence": [api.VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR],
    "VK_KHR_shader_subgroup_uniform_control_flow": [api.VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR],
    "VK_KHR_workgroup_memory_explicit_layout": [api.VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR],
}
_HOST_IMPORTS = "VK_EXT_external_memory_host"
# A driver such as MoltenVK offers this, and it must then be enabled. All that it can take away is for graphics.
_PORTABILITY = "VK_KHR_portability_subset"
# NVIDIA and AMD count a GPU's units: the properties, the field, and the units that one workgroup may take up.
_MULTIPROCESSORS: dict[str, tuple[type[api.Struct], str, int]] = {
    "VK_NV_shader_sm_builtins": (api.VkPhysicalDeviceShaderSMBuiltinsPropertiesNV, "shaderSMCount", 1),
    "VK_AMD_shader_core_properties2": (api.VkPhysicalDeviceShaderCoreProperties2AMD, "activeComputeUnitCount", 2),
}
# The others do not say. A guess that is too high costs little, since the spare blocks only wait.
_GUESSED_MULTIPROCESSORS = 32
# On the GPUs of AMD, NVIDIA and Intel, a workgroup that has started goes on while others spin. These are their PCI ids.
_VENDORS_WITH_PROGRESS = (0x1002, 0x10DE, 0x8086)
_REQUIRED = ["shaderInt64", "bufferDeviceAddress", "vulkanMemoryModel", "vulkanMemoryModelDeviceScope"]
_NEEDED_FOR = {
    Capability.Int8: ["shaderInt8"],
    Capability.Int16: ["shaderInt16"],
    Capability.CooperativeMatrixKHR: ["cooperativeMatrix"],
    Capability.Float16: ["shaderFloat16"],
    Capability.Float64: ["shaderFloat64"],
    Capability.Int64Atomics: ["shaderBufferInt64Atomics"],
    Capability.StorageBuffer8BitAccess: ["storageBuffer8BitAccess"],
    Capability.StorageBuffer16BitAccess: ["storageBuffer16BitAccess"],
    Capability.WorkgroupMemoryExplicitLayoutKHR: ["workgroupMemoryExplicitLayout"],
    Capability.GroupNonUniform: ["subgroupSizeControl", "computeFullSubgroups"],
}
_SUBGROUP_OPERATIONS = {
    Capability.GroupNonUniformVote: ("subgroup votes", api.VK_SUBGROUP_FEATURE_VOTE_BIT),
    Capability.GroupNonUniformBallot: ("subgroup ballots", api.VK_SUBGROUP_FEATURE_BALLOT_BIT),
    Capability.GroupNonUniformShuffle: ("subgroup shuffles", api.VK_SUBGROUP_FEATURE_SHUFFLE_BIT),
}
# The compiler uses these only where `Target.features` has them.
_OPTIONAL = [
    "shaderMaximalReconvergence",
    "shaderSharedInt64Atomics",
    "shaderSubgroupUniformControlFlow",
    *(f"shaderFmaFloat{width}" for width in (16, 32, 64)),
    *(f"shader{memory}Float{width}AtomicAdd" for memory in ("Buffer", "Shared") for width in (32, 64)),
]
# The table of images needs all of these.
_FOR_SAMPLERS = {
    "descriptorBindingPartiallyBound",
    "descriptorBindingSampledImageUpdateAfterBind",
    "descriptorBindingUpdateUnusedWhilePending",
    "shaderSampledImageArrayDynamicIndexing",
    "shaderSampledImageArrayNonUniformIndexing",
}
_WANTED = {*_REQUIRED, *_FOR_SAMPLERS, *_OPTIONAL, *(name for group in _NEEDED_FOR.values() for name in group)}
# The factors of matrix products, by the types of the elements and of the sums.
_FACTORS = {
    (api.VK_COMPONENT_TYPE_FLOAT16_KHR, api.VK_COMPONENT_TYPE_FLOAT32_KHR): Factor.F16,
    (api.VK_COMPONENT_TYPE_SINT8_KHR, api.VK_COMPONENT_TYPE_SINT32_KHR): Factor.S8,
    (api.VK_COMPONENT_TYPE_UINT8_KHR, api.VK_COMPONENT_TYPE_UINT32_KHR): Factor.U8,
}
# The widths whose float controls must agree, by how independent the device says that they are.
_TIED_WIDTHS = {
    api.VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL: (),
    api.VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY: (16, 64),
    api.VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE: (16, 32, 64),
}


def _adapters_of(vk: Commands) -> list[Adapter]:
    with lavapipe_threads.asked_for():
        return [Adapter(handle) for handle in enumerate_all(vk.vkEnumeratePhysicalDevices, vk.instance)]


@cache
@in_default_float_mode  # lavapipe starts its threads here
def adapters() -> list[Adapter]:
    """Return the physical devices, the best first: those that can run kernels, then GPUs, then discrete ones."""
    try:
        found = _adapters_of(instance())
    except VulkanError as error:
        raise UnsupportedError(f"no Vulkan driver has a device here ({error}); {INSTALL}") from None
    return sorted(
        found, key=lambda a: (bool(a.shortcomings), not a.is_gpu, a.kind != api.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
    )


def choose_adapter(name: str) -> Adapter:
    index = int(name.partition(":")[2] or 0)
    found = adapters()
    if index >= len(found):
        raise UnsupportedError(f"there is no device {name}: Vulkan has {len(found)} here")
    if found[index].shortcomings:
        raise UnsupportedError(f"{found[index].name} lacks {', '.join(found[index].shortcomings)}: {ADVICE}")
    return found[index]


def missing_features(capabilities: list[int], features: Container[str]) -> list[str]:
    return [name for capability in capabilities for name in _NEEDED_FOR.get(capability, ()) if name not in features]


class Adapter:
    def __init__(self, handle: int) -> None:
        vk = instance()
        self.handle = handle
        whole = api.VkPhysicalDeviceProperties2()
        vk.vkGetPhysicalDeviceProperties2(handle, whole)
        self.limits = whole.properties.limits
        self.largest_grid: list[int] = list(self.limits.maxComputeWorkGroupCount)
        self.kind = whole.properties.deviceType
        self.name: str = whole.properties.deviceName.decode(errors="replace")
        self.vendor = whole.properties.vendorID
        self.is_gpu: bool = self.kind != api.VK_PHYSICAL_DEVICE_TYPE_CPU
        if whole.properties.apiVersion < VERSION_1_3:
            self.shortcomings = ["Vulkan 1.3"]
            return
        self.v11 = api.VkPhysicalDeviceVulkan11Properties()
        self.v12 = api.VkPhysicalDeviceVulkan12Properties()
        self.v13 = api.VkPhysicalDeviceVulkan13Properties()
        chain(whole, self.v11, self.v12, self.v13)
        vk.vkGetPhysicalDeviceProperties2(handle, whole)
        self.name += f", {self.v12.driverInfo.decode(errors='replace')}"
        self.memory = api.VkPhysicalDeviceMemoryProperties()
        vk.vkGetPhysicalDeviceMemoryProperties(handle, self.memory)
        self.identity = (self.name, whole.properties.driverVersion, bytes(whole.properties.pipelineCacheUUID))
        listed = enumerate_all(vk.vkEnumerateDeviceExtensionProperties, handle, None)
        self.offered = {extension.extensionName.decode() for extension in listed}
        self.extensions = sorted({*_FEATURE_STRUCTS, _HOST_IMPORTS, _PORTABILITY} & self.offered)
        # The alignment of the host's memory that can be imported, or 0 if none can.
        self.import_alignment = 0
        if _HOST_IMPORTS in self.extensions:
            imports = self.properties(api.VkPhysicalDeviceExternalMemoryHostPropertiesEXT)
            self.import_alignment = imports.minImportedHostPointerAlignment
        self.queue_family, self.queue_count = self.choose_queues()
        self.features = self.choose_features()
        self.shortcomings = [name for name in _REQUIRED if name not in self.features]
        if not self.memory_bytes:
            self.shortcomings.append("memory of its own")
        if not self.queue_count:
            self.shortcomings.append("a queue for computing")

    def properties(self, kind: type[api.Struct]) -> api.Struct:
        whole = api.VkPhysicalDeviceProperties2()
        found = kind()
        chain(whole, found)
        instance().vkGetPhysicalDeviceProperties2(self.handle, whole)
        return found

    def choose_queues(self) -> tuple[int, int]:
        """Returns a family, and how many of its queues to open."""
        families = enumerate_all(instance().vkGetPhysicalDeviceQueueFamilyProperties, self.handle)
        computing = [index for index, each in enumerate(families) if each.queueFlags & api.VK_QUEUE_COMPUTE_BIT]
        # A queue without graphics does not hold up the desktop, and some drivers let its work run for longer.
        family = min(computing, key=lambda index: families[index].queueFlags & api.VK_QUEUE_GRAPHICS_BIT, default=0)
        return family, min(families[family].queueCount, _MOST_QUEUES) if computing else 0

    def choose_features(self) -> set[str]:
        """Query the features, and leave switched on in `self.feature_chain` those that kernels may use."""
        head = api.VkPhysicalDeviceFeatures2()
        kinds = [kind for name in ["", *self.extensions] for kind in _FEATURE_STRUCTS.get(name, [])]
        self.feature_chain = [head, *(kind() for kind in kinds)]
        chain(*self.feature_chain)
        instance().vkGetPhysicalDeviceFeatures2(self.handle, head)
        chosen = set()
        for struct in (head.features, *self.feature_chain[1:]):
            for name, kind, *_ in struct._fields_:
                if kind is ctypes.c_uint32 and getattr(struct, name):
                    setattr(struct, name, name in _WANTED)
                    chosen.add(name)
        return chosen & _WANTED

    @property
    def is_lavapipe(self) -> bool:
        return bool(self.v12.driverID == api.VK_DRIVER_ID_MESA_LLVMPIPE)

    @property
    def uses_host_addresses(self) -> bool:
        """Lavapipe's kernels use the host's own pages, at the host's addresses, whichever logical device has them."""
        return self.is_lavapipe and self.import_alignment > 0

    @property
    def has_samplers(self) -> bool:
        has_room = (
            self.v12.maxPerStageDescriptorUpdateAfterBindSampledImages >= NATIVE_IMAGES
            and self.v12.maxPerStageDescriptorUpdateAfterBindSamplers >= NATIVE_STATES
        )
        return self.is_gpu and self.features >= _FOR_SAMPLERS and has_room

    def holds_grid(self, grid: Size3) -> bool:
        """Returns whether one dispatch can have this many workgroups along each axis."""
        return all(map(int.__le__, grid, self.largest_grid))

    @property
    def memory_bytes(self) -> int:
        sizes = [heap.size for heap in self.memory.memoryHeaps if heap.flags & api.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT]
        return max(sizes, default=0)

    @property
    def largest_allocation(self) -> int:
        return int(min(self.v11.maxMemoryAllocationSize, self.v13.maxBufferSize))

    @property
    def counted_multiprocessors(self) -> int | None:
        for extension, (kind, field, units) in _MULTIPROCESSORS.items():
            if extension in self.offered:
                return max(int(getattr(self.properties(kind), field)) // units, 1)
        return None

    @property
    def multiprocessors(self) -> int | None:
        return (self.counted_multiprocessors or _GUESSED_MULTIPROCESSORS) if self.is_gpu else None

    @property
    def resident_blocks(self) -> int:
        """Vulkan does not promise that two workgroups make progress together, but each multiprocessor holds one."""
        return lavapipe_threads.count() if self.is_lavapipe else self.counted_multiprocessors or 1

    @property
    def makes_progress(self) -> bool:
        """Whether a block may wait for an earlier one of its dispatch."""
        return not self.is_gpu or self.vendor in _VENDORS_WITH_PROGRESS

    @property
    def can_require_subgroup_size(self) -> bool:
        return bool(self.v13.requiredSubgroupSizeStages & api.VK_SHADER_STAGE_COMPUTE_BIT)

    def float_controls(self, widths: list[int]) -> Iterator[str]:
        """Yields the names of the float controls that a kernel can ask for, whichever of these widths it uses."""
        independence = {
            "SignedZeroInfNanPreserve": api.VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
            "RoundingModeRTE": self.v12.roundingModeIndependence,
            "DenormPreserve": self.v12.denormBehaviorIndependence,
        }
        for mode, kind in independence.items():
            promised = {width for width in widths if getattr(self.v12, f"shader{mode}Float{width}")}
            tied = {width for width in widths if width in _TIED_WIDTHS[kind]}
            usable = promised if tied <= promised else promised - tied
            yield from (f"shader{mode}Float{width}" for width in usable)

    def matrix_shapes(self) -> Iterator[tuple[str, int, int, int]]:
        """Lavapipe's take twice as long as shuffles do, and ten times as long to compile."""
        if "cooperativeMatrix" not in self.features or not self.is_gpu:
            return
        for each in enumerate_all(instance().vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR, self.handle):
            factor = _FACTORS.get((each.AType, each.CType))
            is_plain = each.BType == each.AType and each.ResultType == each.CType and not each.saturatingAccumulation
            if factor and is_plain and each.scope == api.VK_SCOPE_SUBGROUP_KHR:
                yield factor.value, each.MSize, each.NSize, each.KSize

    def target(self, exact: bool) -> Target:
        """What the device's floats do is left for `probe` to find out."""
        widths = [width for width in (16, 32, 64) if width == 32 or f"shaderFloat{width}" in self.features]
        nearest = min(max(WARP_SIZE, self.v13.minSubgroupSize), self.v13.maxSubgroupSize)
        return Target(
            exact=exact,
            subgroup_size=nearest if self.can_require_subgroup_size else self.v11.subgroupSize,
            floats=("f32", "f64") if 64 in widths else ("f32",),
            features=tuple(sorted({*self.features, *self.float_controls(widths)})),
            matrix_shapes=tuple(self.matrix_shapes()),
            has_samplers=self.has_samplers,
            lavapipe=self.is_lavapipe,
            sliced=self.is_gpu,
            push_bytes=self.limits.maxPushConstantsSize,
            shared_limit=self.limits.maxComputeSharedMemorySize,
        )

    def lacks(self, capabilities: list[int]) -> list[str]:
        """Return the features that a module with these capabilities needs, and this device does not have."""
        missing = missing_features(capabilities, self.features)
        operations = [_SUBGROUP_OPERATIONS[c] for c in capabilities if c in _SUBGROUP_OPERATIONS]
        return missing + [name for name, bit in operations if not self.v11.subgroupSupportedOperations & bit]

    @in_default_float_mode
    def apart(self) -> Adapter:
        """Return the same device in a new instance, where lavapipe gives it threads of its own."""
        return next(adapter for adapter in _adapters_of(new_instance()) if adapter.name == self.name)

    def open(self) -> int:
        """Return a new logical device."""
        priorities = items(ctypes.c_float, *[1] * self.queue_count)
        queue = api.VkDeviceQueueCreateInfo(
            queueFamilyIndex=self.queue_family, queueCount=self.queue_count, pQueuePriorities=priorities
        )
        info = api.VkDeviceCreateInfo(
            pNext=ctypes.addressof(self.feature_chain[0]),
            queueCreateInfoCount=1,
            pQueueCreateInfos=ctypes.pointer(queue),
            enabledExtensionCount=len(self.extensions),
            ppEnabledExtensionNames=names(*self.extensions),
        )
        return create(instance().vkCreateDevice, self.handle, info)
