"""The one device, which describes itself as having compute capability 8.0."""

from __future__ import annotations

import ctypes
import hashlib
from typing import Any

from pumice.cuda import abi
from pumice.cuda.exports import export, put_string
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require
from pumice.runtime.kernel import MAX_GRID, MAX_SHARED_BYTES

VERSION = 13050
DEFAULT_SHARED_BYTES = 48 << 10
BUS_ID = "0000:00:00.0"

# Each attribute that is not zero, with its field in cudaDeviceProp.
_ATTRIBUTES: list[tuple[str, str, int | tuple[int, ...]]] = [
    ("MAX_THREADS_PER_BLOCK", "maxThreadsPerBlock", 1024),
    ("MAX_BLOCK_DIM_X", "maxThreadsDim", (1024, 1024, 64)),
    ("MAX_GRID_DIM_X", "maxGridSize", MAX_GRID),
    ("MAX_SHARED_MEMORY_PER_BLOCK", "sharedMemPerBlock", DEFAULT_SHARED_BYTES),
    ("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", "sharedMemPerBlockOptin", MAX_SHARED_BYTES),
    ("MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", "sharedMemPerMultiprocessor", MAX_SHARED_BYTES + 1024),
    ("TOTAL_CONSTANT_MEMORY", "totalConstMem", 64 << 10),
    ("WARP_SIZE", "warpSize", 32),
    ("MAX_PITCH", "memPitch", (1 << 31) - 1),
    ("MAX_REGISTERS_PER_BLOCK", "regsPerBlock", 65536),
    ("MAX_REGISTERS_PER_MULTIPROCESSOR", "regsPerMultiprocessor", 65536),
    ("MAX_THREADS_PER_MULTIPROCESSOR", "maxThreadsPerMultiProcessor", 2048),
    ("MAX_BLOCKS_PER_MULTIPROCESSOR", "maxBlocksPerMultiProcessor", 1),
    ("COMPUTE_CAPABILITY_MAJOR", "major", 8),
    ("CLOCK_RATE", "clockRate", 1_000_000),
    ("MEMORY_CLOCK_RATE", "memoryClockRate", 1_000_000),
    ("GLOBAL_MEMORY_BUS_WIDTH", "memoryBusWidth", 128),
    ("L2_CACHE_SIZE", "l2CacheSize", 1 << 20),
    ("SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO", "singleToDoublePrecisionPerfRatio", 2),
    ("TEXTURE_ALIGNMENT", "textureAlignment", 256),
    ("SURFACE_ALIGNMENT", "surfaceAlignment", 256),
    ("TEXTURE_PITCH_ALIGNMENT", "texturePitchAlignment", 32),
    ("MAXIMUM_TEXTURE1D_WIDTH", "maxTexture1D", 1 << 17),
    ("MAXIMUM_TEXTURE2D_WIDTH", "maxTexture2D", (1 << 17, 1 << 16)),
    ("MAXIMUM_TEXTURE3D_WIDTH", "maxTexture3D", (1 << 14,) * 3),
    ("CAN_MAP_HOST_MEMORY", "canMapHostMemory", 1),
    ("HOST_REGISTER_SUPPORTED", "hostRegisterSupported", 1),
    ("UNIFIED_ADDRESSING", "unifiedAddressing", 1),
    ("MANAGED_MEMORY", "managedMemory", 1),
    ("CONCURRENT_MANAGED_ACCESS", "concurrentManagedAccess", 1),
    ("COOPERATIVE_LAUNCH", "cooperativeLaunch", 1),
    ("MEMORY_POOLS_SUPPORTED", "memoryPoolsSupported", 1),
]


def _attributes() -> list[tuple[str, str, int | tuple[int, ...]]]:
    return [*_ATTRIBUTES, ("MULTIPROCESSOR_COUNT", "multiProcessorCount", SESSION.device.resident_blocks)]


@export("cudaSetDevice cudaInitDevice", "i", always=True)
def check_device(ordinal: int) -> None:
    require(ordinal == 0, Status.INVALID_DEVICE)


@export("cuInit", always=True)
def initialize() -> None:
    assert SESSION.device


@export("cuDriverGetVersion cudaDriverGetVersion cudaRuntimeGetVersion", ">i", always=True)
def version() -> int:
    return VERSION


@export("cudaRuntimeGetVersion@12", ">i", always=True)
def older_version() -> int:
    return 12090


@export("cuDeviceGetCount cudaGetDeviceCount", ">i", always=True)
def count() -> int:
    initialize()
    return 1


@export("cuDeviceGet", ">i i", always=True)
@export("cudaGetDevice cudaChooseDevice", ">i", always=True)
def get(ordinal: int = 0) -> int:
    check_device(ordinal)
    return 0


def _name() -> str:
    return f"Pumice {SESSION.device.name} ({SESSION.device.description})"


def _uuid() -> bytes:
    return hashlib.sha256(_name().encode()).digest()[:16]


@export("cuDeviceGetName", "p i i", always=True)
def get_name(address: int, room: int, device: int) -> None:
    check_device(device)
    put_string(address, room, _name())


@export("cuDeviceGetUuid cuDeviceGetUuid_v2", "p i", always=True)
def get_uuid(address: int, device: int) -> None:
    check_device(device)
    ctypes.memmove(address, _uuid(), 16)


@export("cuDeviceGetPCIBusId cudaDeviceGetPCIBusId", "p i i", always=True)
def get_bus_id(address: int, room: int, device: int) -> None:
    check_device(device)
    put_string(address, room, BUS_ID)


@export("cuDeviceGetByPCIBusId cudaDeviceGetByPCIBusId", ">i s", always=True)
def by_bus_id(text: bytes) -> int:
    return get(int(text.decode() != BUS_ID))


@export("cuDeviceTotalMem_v2", ">z i", always=True)
def total_memory(device: int) -> int:
    check_device(device)
    return SESSION.device.memory_bytes


@export("cuDeviceComputeCapability", ">i >i i", always=True)
def capability(device: int) -> tuple[int, int]:
    check_device(device)
    return 8, 0


@export("cuDeviceGetAttribute cudaDeviceGetAttribute", ">i i i", always=True)
def attribute(which: int, device: int) -> int:
    check_device(device)
    require(0 < which < abi.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX)
    for name, _, value in _attributes():
        values = value if isinstance(value, tuple) else (value,)
        if 0 <= (index := which - getattr(abi.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")) < len(values):
            return int(values[index])
    return 0


@export("cudaGetDeviceProperties", "* i", abi.cudaDeviceProp, always=True)
@export("cudaGetDeviceProperties_v2 cudaGetDeviceProperties@12", "* i", abi.cudaDeviceProp_12, always=True)
def properties(fields: Any, device: int) -> None:
    require(fields is not None)
    ctypes.memset(ctypes.addressof(fields), 0, ctypes.sizeof(fields))
    fields.name, fields.totalGlobalMem = _name().encode()[:255], total_memory(device)
    get_uuid(ctypes.addressof(fields.uuid), device)
    for _, field, value in _attributes():
        setattr(fields, field, value)


@export("cuDeviceCanAccessPeer cudaDeviceCanAccessPeer", ">i i i")
def can_access_peer(device: int, peer: int) -> int:
    check_device(device)
    return get(peer)


@export("cuModuleGetLoadingMode", ">i")
def loading_mode() -> int:
    return 2  # lazy
