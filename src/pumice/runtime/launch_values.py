"""Who supplies each launch value, and when.

Some values are fixed once a kernel has been compiled for a launch. The caller of `Kernel.prepare` gives others, and
the device gives the rest as it dispatches. A value that belongs to none of these groups is an error, and never a zero.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from pumice.ir.abi import HOST_RANGES, LAUNCH_VALUE_BYTES, WORKER_VALUES, LaunchValue
from pumice.ir.launch_plan import LaunchPlan

if TYPE_CHECKING:
    from pumice.runtime.kernel import Kernel

LaunchValues = Mapping[LaunchValue, int]
# A provider takes the kernel, its plan and the bytes of dynamic shared memory.
_Provider = Callable[["Kernel", LaunchPlan, int], int]


def _service(value: LaunchValue) -> _Provider:
    return lambda kernel, plan, shared_bytes: kernel.device.services.address_of(value)


FIXED: dict[LaunchValue, _Provider] = {
    LaunchValue.MODULE_DATA: lambda kernel, plan, shared_bytes: kernel.module.data.address,
    LaunchValue.CONSTANT_DATA: lambda kernel, plan, shared_bytes: kernel.constant_data.address,
    LaunchValue.STATIC_SHARED: lambda kernel, plan, shared_bytes: plan.shared_bytes,
    LaunchValue.DYNAMIC_SHARED: lambda kernel, plan, shared_bytes: shared_bytes,
    LaunchValue.ZERO: lambda kernel, plan, shared_bytes: 0,
    **{value: _service(value) for value in (LaunchValue.LOG, LaunchValue.HEAP, LaunchValue.CLOCK, LaunchValue.LOCKS)},
}
# Zero is right for these in an ordinary launch, which is not cooperative, has no ragged edges, and has one part of
# dynamic shared memory. A `Launch` gives itself its number each time that it runs.
FROM_CALLER = frozenset(
    {LaunchValue.LAUNCH_NUMBER, LaunchValue.GRID_WORKSPACE, LaunchValue.CURRENT_GRAPH, LaunchValue.COUNTERS}
    | {value for value in LaunchValue if value.startswith(("shared_start_", "earlier_", "other_", "missing_"))}
)
FROM_DEVICE = frozenset(
    {LaunchValue.STATUS, LaunchValue.SCRATCH, LaunchValue.FIRST_BLOCK, *WORKER_VALUES}
    | {LaunchValue.GRID_X, LaunchValue.GRID_Y, LaunchValue.GRID_Z}
    | {value for host_range in HOST_RANGES for value in host_range}
    | {LaunchValue.READABLE_RANGES, LaunchValue.WRITABLE_RANGES, LaunchValue.FIRST_DEFERRED}
    | {LaunchValue.SLATE, LaunchValue.SLATE_SIZE, LaunchValue.COVERED, LaunchValue.TAGS_START}
    | {LaunchValue.FIRST_TAG, LaunchValue.WATCHED, LaunchValue.LEAVES_MARKS}
)


def fixed_values(kernel: Kernel, plan: LaunchPlan, shared_bytes: int) -> LaunchValues:
    """Returns the values that the compiled kernel uses and that are the same in every launch of this size."""
    wanted = [value for value in plan.launch_values if value not in FROM_CALLER and value not in FROM_DEVICE]
    return {value: FIXED[value](kernel, plan, shared_bytes) for value in wanted}


def put_values(arguments: bytearray, plan: LaunchPlan, values: LaunchValues) -> None:
    """Fills in those of the values that the kernel uses."""
    for value, number in values.items():
        offset = plan.launch_values.get(value)
        if offset is not None:
            encoded = number.to_bytes(LAUNCH_VALUE_BYTES, "little", signed=number < 0)
            arguments[offset : offset + LAUNCH_VALUE_BYTES] = encoded


def argument_at(arguments: bytes | bytearray, offset: int, size: int = LAUNCH_VALUE_BYTES) -> int:
    return int.from_bytes(arguments[offset : offset + size], "little", signed=True)
