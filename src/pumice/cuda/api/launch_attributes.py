"""The attributes of launches, streams and kernel nodes, which the driver and the runtime lay out alike."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pumice.cuda import abi
from pumice.cuda.api.functions import CARVEOUTS
from pumice.cuda.c_data import array_at, clear
from pumice.cuda.enums import names_in, require_member
from pumice.cuda.event import Event
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, unsupported


@dataclass
class LaunchOptions:
    cooperative: bool = False
    shared_mode: int = abi.CU_SHARED_MEMORY_MODE_DEFAULT
    events: list[int] = field(default_factory=list)  # to be recorded after the kernel
    values: dict[int, bytes] = field(default_factory=dict)  # the attributes that have been set

    def set(self, which: int, value: Any) -> None:
        if which in _ACTIONS:
            _ACTIONS[which](self, value)
        elif which in _ENUMERATED_HINTS:
            name, enum = _ENUMERATED_HINTS[which]
            require_member(getattr(value, name), enum)
        else:
            require(which in _HINTS and _HINTS[which](value))
        self.values[which] = bytes(value)

    def get(self, which: int, result: Any) -> None:
        clear(result)
        if which == abi.CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
            result.cooperative = self.cooperative
        elif which in self.values:
            ctypes.memmove(ctypes.addressof(result), self.values[which], ctypes.sizeof(result))
        elif which == abi.CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
            result.syncPolicy = abi.CU_SYNC_POLICY_AUTO

    @property
    def priority(self) -> int:
        """The priority that was asked for, before it is clamped."""
        value = abi.CUlaunchAttributeValue()
        self.get(abi.CU_LAUNCH_ATTRIBUTE_PRIORITY, value)
        return int(value.priority)


# CUlaunchAttributeID says where each attribute is valid.
_EVERYWHERE = (
    abi.CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    abi.CU_LAUNCH_ATTRIBUTE_PRIORITY,
    abi.CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    abi.CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    abi.CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING,
)
STREAM_ATTRIBUTES = (*_EVERYWHERE, abi.CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY)
NODE_ATTRIBUTES = (
    *_EVERYWHERE,
    abi.CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
    abi.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
    abi.CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    abi.CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
    abi.CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
    abi.CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    abi.CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE,
    abi.CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE,
)


def _is_policy_window(window: Any) -> bool:
    properties = names_in(abi.CUaccessProperty)
    return 0 <= window.hitRatio <= 1 and window.hitProp in properties and window.missProp in properties


def _is_carveout(percentage: int) -> bool:
    """The field is unsigned, so the default of -1 arrives as the largest number."""
    return percentage in CARVEOUTS or percentage == abi.CU_SHAREDMEM_CARVEOUT_DEFAULT % (1 << 32)


def _any_value(value: Any) -> bool:
    return True


# These attributes tune caches and scheduling, and change no result. Each has a test of its value.
_HINTS: dict[int, Callable[[Any], bool]] = {
    abi.CU_LAUNCH_ATTRIBUTE_IGNORE: _any_value,
    abi.CU_LAUNCH_ATTRIBUTE_PRIORITY: _any_value,  # it is clamped to the device's range
    abi.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: _any_value,  # it only allows an early start
    abi.CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION: _any_value,  # it only applies to a launch in clusters
    abi.CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: lambda value: (
        value.memSyncDomainMap.default_ == 0 and value.memSyncDomainMap.remote == 0  # the device has one domain
    ),
    abi.CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: lambda value: _is_policy_window(value.accessPolicyWindow),
    abi.CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: lambda value: _is_carveout(value.sharedMemCarveout),
    abi.CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING: lambda value: value.nvlinkUtilCentricScheduling in (0, 1),
}
# These hints are enumerators. Each has its field in the value, and its enum.
_ENUMERATED_HINTS: dict[int, tuple[str, type]] = {
    abi.CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY: ("syncPolicy", abi.CUsynchronizationPolicy),
    abi.CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN: ("memSyncDomain", abi.CUlaunchMemSyncDomain),
    abi.CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: (
        "clusterSchedulingPolicyPreference",
        abi.CUclusterSchedulingPolicy,
    ),
    abi.CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE: (
        "portableClusterSizeMode",
        abi.CUlaunchAttributePortableClusterMode,
    ),
}


def _set_cooperative(options: LaunchOptions, value: Any) -> None:
    options.cooperative = bool(value.cooperative)


def _set_shared_mode(options: LaunchOptions, value: Any) -> None:
    require_member(value.sharedMemoryMode, abi.CUsharedMemoryMode)
    options.shared_mode = value.sharedMemoryMode


def _add_event(options: LaunchOptions, value: Any) -> None:
    """An event may fire as late as the kernel's end. Both kinds start with the event and its flags."""
    request = value.launchCompletionEvent
    flags = SESSION.get(request.event, Event).flags
    require(flags & abi.CU_EVENT_DISABLE_TIMING and not flags & abi.CU_EVENT_INTERPROCESS)
    require(request.flags == abi.CU_EVENT_RECORD_DEFAULT)
    options.events.append(request.event)


def _refuse_clusters(options: LaunchOptions, value: Any) -> None:
    if max(value.clusterDim.x, value.clusterDim.y, value.clusterDim.z) > 1:
        raise unsupported("a launch in clusters")


def _refuse_device_updates(options: LaunchOptions, value: Any) -> None:
    is_wanted = value.deviceUpdatableKernelNode.deviceUpdatable
    require(is_wanted in (0, 1))
    if is_wanted:
        raise unsupported("CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE")


_ACTIONS: dict[int, Callable[[LaunchOptions, Any], None]] = {
    abi.CU_LAUNCH_ATTRIBUTE_COOPERATIVE: _set_cooperative,
    abi.CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE: _set_shared_mode,
    abi.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT: _add_event,
    abi.CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT: _add_event,
    abi.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: _refuse_clusters,
    abi.CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE: _refuse_device_updates,
}


def options_of(configuration: Any) -> LaunchOptions:
    options = LaunchOptions()
    for attribute in array_at(configuration.attrs, configuration.numAttrs, abi.CUlaunchAttribute):
        options.set(attribute.id, attribute.value)
    return options
