"""Serves libnvidia-ml. The names, numbers and layouts are those of <nvml.h>."""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from inspect import signature
from typing import Any, TypeVar

from pumice.architecture import presented_architecture
from pumice.cuda.c_data import lasting_string
from pumice.cuda.loader.handlers import Handler
from pumice.cuda.loader.table import serve
from pumice.cuda.management.inventory import DRIVER_VERSION, Gpu, all_gpus, cuda_version
from pumice.cuda.status import say
from pumice.errors import Error

_Handler = TypeVar("_Handler", bound=Callable[..., Any])

_FIRST_HANDLE = 0x1000
_LONGEST_NAME = 63  # callers that use NVML_DEVICE_NAME_BUFFER_SIZE have room for no more
_FAMILIES = {"Turing": 6, "Ampere": 7, "Ada Lovelace": 8}  # the values of nvmlDeviceArchitecture_t
_MEMORY_V2 = struct.Struct("<I4x4Q")
_MEMORY_V2_VERSION = _MEMORY_V2.size | (2 << 24)
_INIT_FLAGS = 0b111  # they choose which GPUs' kernel drivers to attach to, and there are none
# There are no sensors, clocks or links to report on. Callers expect this of some GPUs, so it is not worth a message.
_ABSENT_FEATURES = """
GetBAR1MemoryInfo GetBoardId GetBoardPartNumber GetClock GetClockInfo GetCpuAffinity GetCpuAffinityWithinScope
GetCurrPcieLinkGeneration GetCurrPcieLinkWidth GetCurrentClocksEventReasons GetCurrentClocksThrottleReasons
GetDecoderUtilization GetDisplayActive GetDisplayMode GetDriverModel GetEccMode GetEncoderUtilization
GetEnforcedPowerLimit GetFanSpeed GetFanSpeed_v2 GetFieldValues GetGpuFabricInfo GetGpuFabricInfoV GetMaxClockInfo
GetMaxMigDeviceCount GetMaxPcieLinkGeneration GetMaxPcieLinkWidth GetMemoryAffinity GetMemoryBusWidth GetMigMode
GetNumFans GetNumGpuCores GetNvLinkCapability GetNvLinkRemoteDeviceType GetNvLinkRemotePciInfo
GetNvLinkRemotePciInfo_v2 GetNvLinkState GetP2PStatus GetPcieThroughput GetPerformanceState GetPersistenceMode
GetPowerManagementLimit GetPowerState GetPowerUsage GetProcessUtilization GetSerial GetTemperature
GetTemperatureThreshold GetTemperatureV GetTopologyCommonAncestor GetTotalEccErrors GetTotalEnergyConsumption
GetVbiosVersion GetVirtualizationMode SetCpuAffinity
""".split()


class _Return(IntEnum):
    SUCCESS = 0
    UNINITIALIZED = 1
    INVALID_ARGUMENT = 2
    NOT_SUPPORTED = 3
    NOT_FOUND = 6
    INSUFFICIENT_SIZE = 7
    ARGUMENT_VERSION_MISMATCH = 25
    UNKNOWN = 999


class _NvmlError(Exception):
    def __init__(self, code: _Return) -> None:
        self.code = code


def _require(condition: object, otherwise: _Return = _Return.INVALID_ARGUMENT) -> None:
    if not condition:
        raise _NvmlError(otherwise)


_HANDLERS: dict[str, Callable[..., int | None]] = {}
_NEED_NO_INIT: set[str] = set()
_initializations: list[None] = []  # one for each call of nvmlInit that nvmlShutdown has not undone


def _serves(names: str, needs_init: bool = True) -> Callable[[_Handler], _Handler]:
    """A handler gets each argument as a word. Its result, if it has one, takes the place of a status."""

    def register(handler: _Handler) -> _Handler:
        for name in names.split():
            _HANDLERS[f"nvml{name}"] = handler
            if not needs_init:
                _NEED_NO_INIT.add(f"nvml{name}")
        return handler

    return register


def _unsigned(word: int) -> int:
    return ctypes.c_uint32(word).value


def _put(address: int, layout: str, *values: object) -> None:
    _require(address)
    data = struct.pack(layout, *values)
    ctypes.memmove(address, data, len(data))


def _put_text(address: int, room: int, text: str) -> None:
    data = text.encode() + b"\0"
    _require(address)
    _require(len(data) <= _unsigned(room), _Return.INSUFFICIENT_SIZE)
    ctypes.memmove(address, data, len(data))


def _text_at(address: int) -> str:
    _require(address)
    return os.fsdecode(ctypes.string_at(address))


def _gpu(handle: int) -> Gpu:
    gpu = Gpu(handle - _FIRST_HANDLE)
    _require(gpu in all_gpus())
    return gpu


def _put_handle(address: int, matches: list[Gpu], otherwise: _Return = _Return.NOT_FOUND) -> None:
    _require(matches, otherwise)
    _put(address, "Q", _FIRST_HANDLE + matches[0].slot)


@_serves("Init Init_v2", needs_init=False)
def _initialize() -> None:
    _initializations.append(None)


@_serves("InitWithFlags", needs_init=False)
def _initialize_with_flags(flags: int) -> None:
    _require(not _unsigned(flags) & ~_INIT_FLAGS)
    _initialize()


@_serves("Shutdown")
def _shut_down() -> None:
    _initializations.pop()


@_serves("ErrorString", needs_init=False)
def _error_string(code: int) -> int:
    names = {member.value: member.name for member in _Return}
    return lasting_string(names.get(_unsigned(code), "UNKNOWN_ERROR").replace("_", " ").title())


@_serves("SystemGetDriverVersion")
def _driver_version(address: int, room: int) -> None:
    _put_text(address, room, DRIVER_VERSION)


@_serves("SystemGetNVMLVersion", needs_init=False)
def _library_version(address: int, room: int) -> None:
    _put_text(address, room, f"{cuda_version() // 1000}.{DRIVER_VERSION}")


@_serves("SystemGetCudaDriverVersion SystemGetCudaDriverVersion_v2", needs_init=False)
def _cuda_version(address: int) -> None:
    _put(address, "i", cuda_version())


@_serves("DeviceGetCount DeviceGetCount_v2")
def _count(address: int) -> None:
    _put(address, "I", len(all_gpus()))


@_serves("DeviceGetHandleByIndex DeviceGetHandleByIndex_v2")
def _by_index(index: int, address: int) -> None:
    _put_handle(address, [gpu for gpu in all_gpus() if gpu.slot == _unsigned(index)], _Return.INVALID_ARGUMENT)


@_serves("DeviceGetHandleByUUID")
def _by_uuid(text: int, address: int) -> None:
    _put_handle(address, [gpu for gpu in all_gpus() if gpu.uuid == _text_at(text)])


@_serves("DeviceGetHandleByPciBusId DeviceGetHandleByPciBusId_v2")
def _by_bus_id(text: int, address: int) -> None:
    _put_handle(address, [gpu for gpu in all_gpus() if gpu.has_bus_id(_text_at(text))])


@_serves("DeviceGetIndex DeviceGetMinorNumber")
def _index(handle: int, address: int) -> None:
    _put(address, "I", _gpu(handle).slot)


@_serves("DeviceGetName")
def _name(handle: int, address: int, room: int) -> None:
    _put_text(address, room, _gpu(handle).name.encode()[:_LONGEST_NAME].decode(errors="ignore"))


@_serves("DeviceGetUUID")
def _uuid(handle: int, address: int, room: int) -> None:
    _put_text(address, room, _gpu(handle).uuid)


@_serves("DeviceGetPciInfo DeviceGetPciInfo_v2")
def _older_pci_info(handle: int, address: int) -> None:
    """The fields are the short bus id, the domain, the bus, the device, and two ids of the product."""
    gpu = _gpu(handle)
    _put(address, "16s5I", gpu.bus_id.removeprefix("0000").encode(), 0, gpu.slot, 0, 0, 0)


@_serves("DeviceGetPciInfo_v3")
def _pci_info(handle: int, address: int) -> None:
    _older_pci_info(handle, address)
    _put(address + struct.calcsize("16s5I"), "32s", _gpu(handle).bus_id.encode())


@_serves("DeviceGetCudaComputeCapability")
def _capability(handle: int, major: int, minor: int) -> None:
    _gpu(handle)
    _put(major, "i", presented_architecture().major)
    _put(minor, "i", presented_architecture().minor)


@_serves("DeviceGetArchitecture")
def _family(handle: int, address: int) -> None:
    _gpu(handle)
    _put(address, "I", _FAMILIES[presented_architecture().family])


@_serves("DeviceGetMemoryInfo")
def _memory(handle: int, address: int) -> None:
    gpu = _gpu(handle)
    _put(address, "3Q", gpu.total_bytes, gpu.free_bytes, gpu.used_bytes)


@_serves("DeviceGetMemoryInfo_v2")
def _memory_with_version(handle: int, address: int) -> None:
    gpu = _gpu(handle)
    _require(address)
    _require(ctypes.c_uint32.from_address(address).value == _MEMORY_V2_VERSION, _Return.ARGUMENT_VERSION_MISMATCH)
    reserved = 0
    _put(address, _MEMORY_V2.format, _MEMORY_V2_VERSION, gpu.total_bytes, reserved, gpu.free_bytes, gpu.used_bytes)


@_serves("DeviceGetUtilizationRates")
def _utilization(handle: int, address: int) -> None:
    """Scripts choose a GPU by the load of other processes, and no other process shares this one."""
    _gpu(handle)
    _put(address, "2I", 0, 0)


@_serves("DeviceGetComputeMode DeviceGetBrand DeviceGetMultiGpuBoard DeviceIsMigDeviceHandle")
def _zero(handle: int, address: int) -> None:
    """Zero is the default mode, an unknown brand, and "no"."""
    _gpu(handle)
    _put(address, "I", 0)


@_serves(
    "DeviceGetComputeRunningProcesses DeviceGetComputeRunningProcesses_v2 DeviceGetComputeRunningProcesses_v3 "
    "DeviceGetGraphicsRunningProcesses DeviceGetGraphicsRunningProcesses_v2 DeviceGetGraphicsRunningProcesses_v3"
)
def _other_processes(handle: int, count: int) -> None:
    _gpu(handle)
    _put(count, "I", 0)


@_serves(" ".join(f"Device{name}" for name in _ABSENT_FEATURES))
def _absent(handle: int) -> None:
    _gpu(handle)
    raise _NvmlError(_Return.NOT_SUPPORTED)


def _call(name: str, *words: int) -> int:
    try:
        _require(_initializations or name in _NEED_NO_INIT, _Return.UNINITIALIZED)
        return _HANDLERS[name](*words) or _Return.SUCCESS
    except _NvmlError as error:
        return error.code
    except Error as error:
        say(str(error))
        return _Return.UNKNOWN


def _resolve(name: str) -> Handler:
    parameters = [ctypes.c_uint64 for _ in signature(_HANDLERS[name]).parameters]
    return Handler(partial(_call, name), parameters)


def names_in(library: str) -> list[str]:
    return sorted(_HANDLERS)


def attach(library: str) -> None:
    serve(library, names_in(library), _resolve)
