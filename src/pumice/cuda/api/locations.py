"""Reads the places that CUmemLocation names, and the access that CUmemAccessDesc gives to them."""

from __future__ import annotations

from typing import Any

from pumice.cuda import abi
from pumice.cuda.c_data import array_at
from pumice.cuda.enums import names_in, require_member
from pumice.cuda.session import SESSION, Gpu
from pumice.cuda.status import require, unsupported
from pumice.runtime.backend import Access

_HOST_TYPES = (
    abi.CU_MEM_LOCATION_TYPE_HOST,
    abi.CU_MEM_LOCATION_TYPE_HOST_NUMA,
    abi.CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT,
)


def gpu_of(location: Any) -> Gpu | None:
    """Returns None for the host, which counts as one NUMA node."""
    require_member(location.type, abi.CUmemLocationType)
    require(location.type != abi.CU_MEM_LOCATION_TYPE_INVALID)
    if location.type == abi.CU_MEM_LOCATION_TYPE_DEVICE:
        return SESSION.gpu_at(location.id)
    if location.type == abi.CU_MEM_LOCATION_TYPE_HOST_NUMA and location.id != 0:
        raise unsupported("a NUMA node other than 0")
    if location.type not in _HOST_TYPES:
        raise unsupported(names_in(abi.CUmemLocationType)[location.type])
    return None


def access_by_gpu(address: int, count: int) -> dict[Gpu, Access]:
    """Returns the access that a list of descriptors gives to each GPU."""
    require(count)
    found = {}
    for descriptor in array_at(address, count, abi.CUmemAccessDesc):
        require_member(descriptor.flags, abi.CUmemAccess_flags)
        gpu = gpu_of(descriptor.location)
        if gpu is None:
            raise unsupported("setting the host's access to memory")
        found[gpu] = Access(descriptor.flags)
    return found


def check_handle_types(types: int) -> None:
    """The handles of Windows are invalid on Linux."""
    if types & abi.CU_MEM_HANDLE_TYPE_FABRIC:
        raise unsupported("CU_MEM_HANDLE_TYPE_FABRIC")
    require(types in (abi.CU_MEM_HANDLE_TYPE_NONE, abi.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR))
