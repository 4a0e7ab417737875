"""How the GPUs describe themselves. They are alike, and have the architecture that `pumice exec --arch` chose."""

from __future__ import annotations

import ctypes
import mmap
import re
from functools import cache
from typing import Any, NamedTuple

from pumice.architecture import presented_architecture
from pumice.cuda import abi
from pumice.cuda.c_data import clear, put_string, value_at
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Gpu
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.visibility import bus_id_of, uuid_of
from pumice.errors import UnsupportedError
from pumice.ir.abi import MAX_GRID
from pumice.runtime.address_space import address_of, reserve

VERSION = 13050
VERSION_12 = 12090  # what libcudart.so.12 says of itself
_PRESENTED = presented_architecture()
ARCHITECTURE = _PRESENTED.number
WARP_SIZE = 32
MAX_THREADS = 1024
MAX_BLOCK = (1024, 1024, 64)
DEFAULT_SHARED_BYTES = _PRESENTED.default_shared_bytes
MAX_PITCH = (1 << 31) - 1
TEXTURE_ALIGNMENT = 256
TEXTURE_PITCH_ALIGNMENT = 32
_CACHE_BYTES = 1 << 20
# From compute capability 8.0, a program may ask for data to persist in the cache, and for compressed memory. Those are
# hints, which change no result. The two sizes are nominal.
_HAS_CACHE_HINTS = _PRESENTED.major >= 8
PERSISTING_CACHE_BYTES = _CACHE_BYTES * 3 // 4 if _HAS_CACHE_HINTS else 0
_POLICY_WINDOW_BYTES = 128 << 20 if _HAS_CACHE_HINTS else 0
_MOST_MULTIPROCESSORS = 108  # as many as an A100 has


class _Property(NamedTuple):
    """A property with several values is that many consecutive attributes."""

    attribute: str  # the first attribute, without its prefix
    field: str  # in cudaDeviceProp, or empty if that has no field for it
    value: int | tuple[int, ...]


# Every attribute that is not here is zero, which says that the device lacks the feature.
_PROPERTIES = [
    _Property("MAX_THREADS_PER_BLOCK", "maxThreadsPerBlock", MAX_THREADS),
    _Property("MAX_BLOCK_DIM_X", "maxThreadsDim", MAX_BLOCK),
    _Property("MAX_GRID_DIM_X", "maxGridSize", MAX_GRID),
    _Property("MAX_SHARED_MEMORY_PER_BLOCK", "sharedMemPerBlock", DEFAULT_SHARED_BYTES),
    _Property("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", "sharedMemPerBlockOptin", _PRESENTED.max_shared_bytes),
    _Property("RESERVED_SHARED_MEMORY_PER_BLOCK", "reservedSharedMemPerBlock", _PRESENTED.reserved_shared_bytes),
    _Property(
        "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", "sharedMemPerMultiprocessor", _PRESENTED.shared_bytes_per_multiprocessor
    ),
    _Property("TOTAL_CONSTANT_MEMORY", "totalConstMem", 64 << 10),
    _Property("WARP_SIZE", "warpSize", WARP_SIZE),
    _Property("MAX_PITCH", "memPitch", MAX_PITCH),
    _Property("MAX_REGISTERS_PER_BLOCK", "regsPerBlock", 65536),
    _Property("MAX_REGISTERS_PER_MULTIPROCESSOR", "regsPerMultiprocessor", _PRESENTED.registers_per_multiprocessor),
    _Property("MAX_THREADS_PER_MULTIPROCESSOR", "maxThreadsPerMultiProcessor", _PRESENTED.threads_per_multiprocessor),
    _Property("COMPUTE_CAPABILITY_MAJOR", "major", _PRESENTED.major),
    _Property("COMPUTE_CAPABILITY_MINOR", "minor", _PRESENTED.minor),
    # These five are nominal. Programs divide by them, so none may be zero.
    _Property("CLOCK_RATE", "clockRate", 1_000_000),
    _Property("MEMORY_CLOCK_RATE", "memoryClockRate", 1_000_000),
    _Property("GLOBAL_MEMORY_BUS_WIDTH", "memoryBusWidth", 128),
    _Property("L2_CACHE_SIZE", "l2CacheSize", _CACHE_BYTES),
    _Property("SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO", "singleToDoublePrecisionPerfRatio", 2),
    _Property("MAX_PERSISTING_L2_CACHE_SIZE", "persistingL2CacheMaxSize", PERSISTING_CACHE_BYTES),
    _Property("MAX_ACCESS_POLICY_WINDOW_SIZE", "accessPolicyMaxWindowSize", _POLICY_WINDOW_BYTES),
    _Property("TEXTURE_ALIGNMENT", "textureAlignment", TEXTURE_ALIGNMENT),
    _Property("SURFACE_ALIGNMENT", "surfaceAlignment", TEXTURE_ALIGNMENT),
    _Property("TEXTURE_PITCH_ALIGNMENT", "texturePitchAlignment", TEXTURE_PITCH_ALIGNMENT),
    _Property("MAXIMUM_TEXTURE1D_WIDTH", "maxTexture1D", 131072),
    _Property("MAXIMUM_TEXTURE2D_WIDTH", "maxTexture2D", (131072, 65536)),
    _Property("MAXIMUM_TEXTURE3D_WIDTH", "maxTexture3D", (16384, 16384, 16384)),
    _Property("MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE", "maxTexture3DAlt", (8192, 8192, 32768)),
    _Property("MAXIMUM_TEXTURE1D_LAYERED_WIDTH", "maxTexture1DLayered", (32768, 2048)),
    _Property("MAXIMUM_TEXTURE2D_LAYERED_WIDTH", "maxTexture2DLayered", (32768, 32768, 2048)),
    _Property("MAXIMUM_TEXTURECUBEMAP_WIDTH", "maxTextureCubemap", 32768),
    _Property("MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH", "maxTextureCubemapLayered", (32768, 2046)),
    _Property("MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH", "maxTexture1DMipmap", 32768),
    _Property("MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH", "maxTexture2DMipmap", (32768, 32768)),
    _Property("MAXIMUM_TEXTURE1D_LINEAR_WIDTH", "maxTexture1DLinear", 1 << 28),
    _Property("MAXIMUM_TEXTURE2D_LINEAR_WIDTH", "maxTexture2DLinear", (131072, 65000, 2097120)),
    _Property("MAXIMUM_TEXTURE2D_GATHER_WIDTH", "maxTexture2DGather", (32768, 32768)),
    _Property("CAN_TEX2D_GATHER", "", 1),
    _Property("MAXIMUM_SURFACE1D_WIDTH", "maxSurface1D", 32768),
    _Property("MAXIMUM_SURFACE2D_WIDTH", "maxSurface2D", (131072, 65536)),
    _Property("MAXIMUM_SURFACE3D_WIDTH", "maxSurface3D", (16384, 16384, 16384)),
    _Property("MAXIMUM_SURFACE1D_LAYERED_WIDTH", "maxSurface1DLayered", (32768, 2048)),
    _Property("MAXIMUM_SURFACE2D_LAYERED_WIDTH", "maxSurface2DLayered", (32768, 32768, 2048)),
    _Property("MAXIMUM_SURFACECUBEMAP_WIDTH", "maxSurfaceCubemap", 32768),
    _Property("MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH", "maxSurfaceCubemapLayered", (32768, 2046)),
    _Property("CAN_MAP_HOST_MEMORY", "canMapHostMemory", 1),
    _Property("HOST_REGISTER_SUPPORTED", "hostRegisterSupported", 1),
    _Property("READ_ONLY_HOST_REGISTER_SUPPORTED", "hostRegisterReadOnlySupported", 1),
    _Property("UNIFIED_ADDRESSING", "unifiedAddressing", 1),
    _Property("MANAGED_MEMORY", "managedMemory", 1),
    _Property("CONCURRENT_MANAGED_ACCESS", "concurrentManagedAccess", 1),
    _Property("MEMORY_POOLS_SUPPORTED", "memoryPoolsSupported", 1),
    _Property("HOST_MEMORY_POOLS_SUPPORTED", "", 1),
    _Property("CONCURRENT_KERNELS", "concurrentKernels", 1),
    _Property("GPU_OVERLAP", "deviceOverlap", 1),
    _Property("ASYNC_ENGINE_COUNT", "asyncEngineCount", 2),  # a copy in each direction can overlap with kernels
    _Property("IPC_EVENT_SUPPORTED", "ipcEventSupported", 1),
    _Property("CAN_USE_64_BIT_STREAM_MEM_OPS", "", 1),
    _Property("CAN_USE_STREAM_WAIT_VALUE_NOR", "", 1),
    _Property("MEM_SYNC_DOMAIN_COUNT", "", 1),
    _Property("LOCALITY_DOMAIN_COUNT", "", 1),
    _Property("NUMA_ID", "deviceNumaId", -1),
    _Property("HOST_NUMA_ID", "hostNumaId", -1),
]


@cache
def shares_addresses(gpu: Gpu) -> bool:
    """Whether kernels can use any of the process's memory at its own address, as virtual memory needs.

    Vulkan does not promise where imported memory appears, so the driver is tried with one page.
    """
    if gpu.device.target.cpu:
        return True
    backend = gpu.device.backend
    with reserve(mmap.PAGESIZE) as page:
        address = address_of(page)
        try:
            device_address = backend.register(address, mmap.PAGESIZE)
        except UnsupportedError:
            return False
        backend.unregister(address)
    return bool(device_address == address)


def exports_memory(gpu: Gpu) -> bool:
    """Whether another process can open the GPU's ordinary allocations."""
    return gpu.device.backend.can_export


def _properties(gpu: Gpu) -> list[_Property]:
    backend = gpu.device.backend
    if backend.multiprocessors:
        multiprocessors = backend.multiprocessors
        blocks_each = _PRESENTED.blocks_per_multiprocessor
    else:
        # The multiprocessors together hold no more blocks than the back end keeps running at once.
        multiprocessors = min(_MOST_MULTIPROCESSORS, backend.resident_blocks)
        blocks_each = min(_PRESENTED.blocks_per_multiprocessor, backend.resident_blocks // multiprocessors)
    shares = int(shares_addresses(gpu))
    handle_types = abi.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR if exports_memory(gpu) else abi.CU_MEM_HANDLE_TYPE_NONE
    return [
        *_PROPERTIES,
        _Property("MULTIPROCESSOR_COUNT", "multiProcessorCount", multiprocessors),
        _Property("MAX_BLOCKS_PER_MULTIPROCESSOR", "maxBlocksPerMultiProcessor", blocks_each),
        _Property("COOPERATIVE_LAUNCH", "cooperativeLaunch", int(backend.resident_blocks >= multiprocessors)),
        _Property("LOCALITY_DOMAIN_MULTIPROCESSOR_COUNT", "", multiprocessors),
        _Property("PCI_BUS_ID", "pciBusID", gpu.slot),
        _Property("MULTI_GPU_BOARD_GROUP_ID", "multiGpuBoardGroupID", gpu.slot),
        _Property("CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM", "canUseHostPointerForRegisteredMem", shares),
        _Property("VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED", "", shares),
        _Property("GENERIC_COMPRESSION_SUPPORTED", "", int(shares and _HAS_CACHE_HINTS)),
        _Property("HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED", "", shares),
        _Property("MEMPOOL_SUPPORTED_HANDLE_TYPES", "memoryPoolSupportedHandleTypes", handle_types),
    ]


def _values(entry: _Property) -> tuple[int, ...]:
    return entry.value if isinstance(entry.value, tuple) else (entry.value,)


def limits_of(field: str) -> tuple[int, ...]:
    """The values of a field of cudaDeviceProp."""
    return next(_values(entry) for entry in _PROPERTIES if entry.field == field)


@cache
def _attributes(gpu: Gpu) -> dict[int, int]:
    found: dict[int, int] = {}
    for entry in _properties(gpu):
        first = getattr(abi.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{entry.attribute}")
        found.update(enumerate(_values(entry), first))
    return found


def check_device(ordinal: int) -> None:
    SESSION.gpu_at(ordinal)


@export("cuInit", "0", always=True)
def initialize() -> None:
    assert SESSION.devices


@export("cuDriverGetVersion cudaDriverGetVersion cudaRuntimeGetVersion", ">i", always=True)
def version() -> int:
    return VERSION


@export("cudaRuntimeGetVersion@12", ">i", always=True)
def older_version() -> int:
    return VERSION_12


@export("cuDeviceGetCount cudaGetDeviceCount", "p", always=True)
def count(address: int) -> None:
    """Programs read a count of zero after an error."""
    result = value_at(address, ctypes.c_int32)
    result.value = 0
    result.value = len(SESSION.devices)


@export("cuDeviceGet", ">i i", always=True)
def get(ordinal: int) -> int:
    return SESSION.gpu_at(ordinal).ordinal


@export("cudaChooseDevice", ">i p", always=True)
def choose(wanted: int) -> int:
    """The GPUs are alike, so the first is as good a match as any."""
    require(wanted)
    return get(0)


@export("cuDeviceGetName", "p i i", always=True)
def get_name(address: int, room: int, ordinal: int) -> None:
    device = SESSION.gpu_at(ordinal).device
    put_string(address, room, f"Pumice {device.name} ({device.description})")


@export("cuDeviceGetUuid cuDeviceGetUuid_v2", "p i", always=True)
def get_uuid(address: int, device: int) -> None:
    uuid = uuid_of(SESSION.gpu_at(device).slot).bytes
    require(address)
    ctypes.memmove(address, uuid, len(uuid))


@export("cuDeviceGetPCIBusId cudaDeviceGetPCIBusId", "p i i", always=True)
def get_bus_id(address: int, room: int, device: int) -> None:
    put_string(address, room, bus_id_of(SESSION.gpu_at(device).slot))


@export("cuDeviceGetByPCIBusId cudaDeviceGetByPCIBusId", ">i s", always=True)
def by_bus_id(text: bytes) -> int:
    """The text is `domain:bus:device.function` in hexadecimal, and may lack the domain or the function."""
    found = re.fullmatch(rb"(?:([\da-f]+):)?([\da-f]+):([\da-f]+)(?:\.([\da-f]+))?", text.lower())
    if not found:
        raise CudaError(Status.INVALID_VALUE)
    domain, bus, device, function = (int(number, 16) for number in found.groups(b"0"))
    require(domain == device == function == 0 and bus in SESSION.slots, Status.INVALID_DEVICE)
    return SESSION.slots.index(bus)


@export("cuDeviceTotalMem_v2", ">z i", always=True)
def total_memory(device: int) -> int:
    return int(SESSION.gpu_at(device).device.memory_bytes)


@export("cuDeviceComputeCapability", ">i >i i", always=True)
def capability(device: int) -> tuple[int, int]:
    check_device(device)
    return _PRESENTED.major, _PRESENTED.minor


@export("cuDeviceGetAttribute cudaDeviceGetAttribute", ">i i i", always=True)
def attribute(which: int, device: int) -> int:
    gpu = SESSION.gpu_at(device)
    require(0 < which < abi.CU_DEVICE_ATTRIBUTE_MAX)
    return _attributes(gpu).get(which, 0)


@export("cudaGetDeviceProperties", "* i", abi.cudaDeviceProp, always=True)
@export("cudaGetDeviceProperties_v2 cudaGetDeviceProperties@12", "* i", abi.cudaDeviceProp_12, always=True)
def properties(result: Any, device: int) -> None:
    gpu = SESSION.gpu_at(device)
    clear(result)
    layout = type(result)
    get_name(ctypes.addressof(result) + layout.name.offset, layout.name.size, device)
    get_uuid(ctypes.addressof(result.uuid), device)
    result.totalGlobalMem = total_memory(device)
    for entry in _properties(gpu):
        if hasattr(layout, entry.field):  # each release of CUDA has its own selection
            setattr(result, entry.field, entry.value)
