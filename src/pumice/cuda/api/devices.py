"""The one device, which describes itself as having compute capability 8.0."""

from __future__ import annotations

import ctypes
import hashlib
import re
from functools import cache
from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.c_data import clear, put_string
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.runtime.kernel import MAX_GRID, MAX_SHARED_BYTES

VERSION = 13050
VERSION_12 = 12090  # what libcudart.so.12 says of itself
MAJOR = 8
MINOR = 0
ARCHITECTURE = 10 * MAJOR + MINOR
WARP_SIZE = 32
MAX_THREADS = 1024
MAX_BLOCK = (1024, 1024, 64)
DEFAULT_SHARED_BYTES = 48 << 10  # a kernel must opt in to more
MAX_PITCH = (1 << 31) - 1
TEXTURE_ALIGNMENT = 256
TEXTURE_PITCH_ALIGNMENT = 32
_RESERVED_SHARED_BYTES = 1024
_BUS_ID = "0000:00:00.0"
_UUID_BYTES = 16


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
    _Property("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", "sharedMemPerBlockOptin", MAX_SHARED_BYTES),
    _Property("RESERVED_SHARED_MEMORY_PER_BLOCK", "reservedSharedMemPerBlock", _RESERVED_SHARED_BYTES),
    _Property(
        "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", "sharedMemPerMultiprocessor", MAX_SHARED_BYTES + _RESERVED_SHARED_BYTES
    ),
    _Property("TOTAL_CONSTANT_MEMORY", "totalConstMem", 64 << 10),
    _Property("WARP_SIZE", "warpSize", WARP_SIZE),
    _Property("MAX_PITCH", "memPitch", MAX_PITCH),
    _Property("MAX_REGISTERS_PER_BLOCK", "regsPerBlock", 65536),
    _Property("MAX_REGISTERS_PER_MULTIPROCESSOR", "regsPerMultiprocessor", 65536),
    _Property("MAX_THREADS_PER_MULTIPROCESSOR", "maxThreadsPerMultiProcessor", 2048),
    _Property("MAX_BLOCKS_PER_MULTIPROCESSOR", "maxBlocksPerMultiProcessor", 1),
    _Property("COMPUTE_CAPABILITY_MAJOR", "major", MAJOR),
    _Property("COMPUTE_CAPABILITY_MINOR", "minor", MINOR),
    # These five are nominal. Programs divide by them, so none may be zero.
    _Property("CLOCK_RATE", "clockRate", 1_000_000),
    _Property("MEMORY_CLOCK_RATE", "memoryClockRate", 1_000_000),
    _Property("GLOBAL_MEMORY_BUS_WIDTH", "memoryBusWidth", 128),
    _Property("L2_CACHE_SIZE", "l2CacheSize", 1 << 20),
    _Property("SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO", "singleToDoublePrecisionPerfRatio", 2),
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
    _Property("COOPERATIVE_LAUNCH", "cooperativeLaunch", 1),
    _Property("MEMORY_POOLS_SUPPORTED", "memoryPoolsSupported", 1),
    _Property("MEM_SYNC_DOMAIN_COUNT", "", 1),
    _Property("LOCALITY_DOMAIN_COUNT", "", 1),
    _Property("NUMA_ID", "deviceNumaId", -1),
    _Property("HOST_NUMA_ID", "hostNumaId", -1),
]


def _properties() -> list[_Property]:
    multiprocessors = SESSION.device.resident_blocks
    return [
        *_PROPERTIES,
        _Property("MULTIPROCESSOR_COUNT", "multiProcessorCount", multiprocessors),
        _Property("LOCALITY_DOMAIN_MULTIPROCESSOR_COUNT", "", multiprocessors),
    ]


def _values(entry: _Property) -> tuple[int, ...]:
    return entry.value if isinstance(entry.value, tuple) else (entry.value,)


def limits_of(field: str) -> tuple[int, ...]:
    """The values of a field of cudaDeviceProp."""
    return next(_values(entry) for entry in _PROPERTIES if entry.field == field)


@cache
def _attributes() -> dict[int, int]:
    found: dict[int, int] = {}
    for entry in _properties():
        first = getattr(abi.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{entry.attribute}")
        found.update(enumerate(_values(entry), first))
    return found


def check_device(ordinal: int) -> None:
    require(ordinal == 0, Status.INVALID_DEVICE)


@export("cuInit", "0", always=True)
def initialize() -> None:
    assert SESSION.device


@export("cuDriverGetVersion cudaDriverGetVersion cudaRuntimeGetVersion", ">i", always=True)
def version() -> int:
    return VERSION


@export("cudaRuntimeGetVersion@12", ">i", always=True)
def older_version() -> int:
    return VERSION_12


@export("cuDeviceGetCount cudaGetDeviceCount", ">i", always=True)
def count() -> int:
    initialize()
    return 1


@export("cuDeviceGet", ">i i", always=True)
@export("cudaGetDevice", ">i", always=True)
def get(ordinal: int = 0) -> int:
    check_device(ordinal)
    return 0


@export("cudaChooseDevice", ">i p", always=True)
def choose(wanted: int) -> int:
    """The only device is the best match for any properties."""
    require(wanted)
    return 0


def _name() -> str:
    return f"Pumice {SESSION.device.name} ({SESSION.device.description})"


@export("cuDeviceGetName", "p i i", always=True)
def get_name(address: int, room: int, device: int) -> None:
    check_device(device)
    put_string(address, room, _name())


@export("cuDeviceGetUuid cuDeviceGetUuid_v2", "p i", always=True)
def get_uuid(address: int, device: int) -> None:
    check_device(device)
    require(address)
    ctypes.memmove(address, hashlib.sha256(_name().encode()).digest(), _UUID_BYTES)


@export("cuDeviceGetPCIBusId cudaDeviceGetPCIBusId", "p i i", always=True)
def get_bus_id(address: int, room: int, device: int) -> None:
    check_device(device)
    put_string(address, room, _BUS_ID)


@export("cuDeviceGetByPCIBusId cudaDeviceGetByPCIBusId", ">i s", always=True)
def by_bus_id(text: bytes) -> int:
    """The text is `domain:bus:device.function` in hexadecimal, and may lack the domain or the function."""
    found = re.fullmatch(rb"(?:([\da-f]+):)?([\da-f]+):([\da-f]+)(?:\.([\da-f]+))?", text.lower())
    if not found:
        raise CudaError(Status.INVALID_VALUE)
    require(all(int(number, 16) == 0 for number in found.groups(b"0")), Status.INVALID_DEVICE)
    return 0


@export("cuDeviceTotalMem_v2", ">z i", always=True)
def total_memory(device: int) -> int:
    check_device(device)
    return SESSION.device.memory_bytes


@export("cuDeviceComputeCapability", ">i >i i", always=True)
def capability(device: int) -> tuple[int, int]:
    check_device(device)
    return MAJOR, MINOR


@export("cuDeviceGetAttribute cudaDeviceGetAttribute", ">i i i", always=True)
def attribute(which: int, device: int) -> int:
    check_device(device)
    require(0 < which < abi.CU_DEVICE_ATTRIBUTE_MAX)
    return _attributes().get(which, 0)


@export("cudaGetDeviceProperties", "* i", abi.cudaDeviceProp, always=True)
@export("cudaGetDeviceProperties_v2 cudaGetDeviceProperties@12", "* i", abi.cudaDeviceProp_12, always=True)
def properties(result: Any, device: int) -> None:
    check_device(device)
    clear(result)
    layout = type(result)
    get_name(ctypes.addressof(result) + layout.name.offset, layout.name.size, device)
    get_uuid(ctypes.addressof(result.uuid), device)
    result.totalGlobalMem = total_memory(device)
    for entry in _properties():
        if hasattr(layout, entry.field):  # each release of CUDA has its own selection
            setattr(result, entry.field, entry.value)


@export("cuDeviceCanAccessPeer cudaDeviceCanAccessPeer", ">i i i")
def can_access_peer(device: int, peer: int) -> bool:
    """A device is not its own peer."""
    check_device(device)
    check_device(peer)
    return False
