"""Finds bytes that a copy takes to the host though nothing has written them."""

from __future__ import annotations

import numpy as np

from pumice.cuda.allocations import Kind
from pumice.cuda.checks.order import Operation
from pumice.cuda.checks.ranges import Ranges, between
from pumice.cuda.checks.regions import Region
from pumice.findings import finding
from pumice.findings.finding import Finding
from pumice.ir.abi import USABLE, WRITTEN
from pumice.ir.types import align_up
from pumice.runtime.cpu.backend import CpuBackend
from pumice.runtime.cpu.checked_memory import CheckedArena

# Unwritten bytes may be padding if a byte of the same aligned group was written, as the kernels' checks have it.
_GROUP_BYTES = 16
# A structure with a larger alignment leaves whole groups unwritten, at the same place in each element.
_RECORD_BYTES = (32, 64, 128)


def unwritten_copy(operation: Operation, region: Region, source: Ranges) -> Finding | None:
    allocation = region.allocation
    backend = allocation.gpu.device.backend
    if allocation.kind not in (Kind.DEVICE, Kind.POOLED) or _is_discarded(operation):
        return None
    assert isinstance(backend, CpuBackend) and isinstance(backend.arena, CheckedArena)
    start = int(source[0, 0]) // _GROUP_BYTES * _GROUP_BYTES
    end = align_up(int(source[-1, 1]), _GROUP_BYTES)
    # Each row of this array is a group, whose bytes are taken eight at a time.
    shadow = backend.arena.shadow(start, end - start).view(np.uint64).reshape(-1, 2)
    states = shadow[:, 0] | shadow[:, 1]
    is_unwritten = (states & _in_each_byte(WRITTEN) == 0) & (states & _in_each_byte(USABLE) != 0)
    if not is_unwritten.any() or _is_padding_of_records(is_unwritten):
        return None
    groups = start + _GROUP_BYTES * np.flatnonzero(is_unwritten)
    if region.rows:
        width, pitch = region.rows
        groups = groups[(groups - allocation.address) % pitch < width]
    is_copied = source[np.searchsorted(source[:, 1], groups, side="right"), 0] < groups + _GROUP_BYTES
    if not is_copied.any():
        return None
    first = int(between(source, int(groups[is_copied][0]), end)[0, 0])
    message = f"a copy to the host reads memory that nothing has written (from {region.describe(first)})"
    return Finding(finding.Kind.UNINITIALISED, message, None, (operation.party(), region.party()))


def _is_discarded(operation: Operation) -> bool:
    """Before it fills a broadcast array, Numba fetches the array's one element, only to learn its type."""
    calls = operation.origin.stack.calls
    return any(module.startswith("numba.") and code.co_name == "array_core" for module, code, _ in calls)


def _in_each_byte(bits: int) -> np.uint64:
    return np.uint64(int.from_bytes(bytes([bits]) * 8))


def _is_padding_of_records(is_unwritten: np.ndarray[tuple[int, ...], np.dtype[np.bool_]]) -> bool:
    for groups in (size // _GROUP_BYTES for size in _RECORD_BYTES):
        if len(is_unwritten) > groups and not len(is_unwritten) % groups and not is_unwritten[0]:
            records = is_unwritten.reshape(-1, groups)
            if (records == records[0]).all():
                return True
    return False
