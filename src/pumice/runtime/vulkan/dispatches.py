"""Turns a launch into as many dispatches as the largest grid, the watchdog and the scratch buffer call for."""

from __future__ import annotations

from math import prod

from pumice.ir.abi import LaunchValue
from pumice.ir.signature import Size3
from pumice.runtime.launch_values import LaunchValues, put_values
from pumice.runtime.vulkan.adapter import Adapter
from pumice.runtime.vulkan.channel import SCRATCH_BYTES, STAGING_ALIGNMENT, Channel
from pumice.runtime.vulkan.pipelines import Pipeline
from pumice.runtime.vulkan.slices import slices

_ORIGIN = (0, 0, 0)
_ADDRESS_BYTES = 8


def start_launch(channel: Channel, pipeline: Pipeline, grid: Size3, arguments: bytearray, values: LaunchValues) -> None:
    """The last of the dispatches may be held back until the channel is flushed."""
    adapter = channel.device.adapter
    plan = pipeline.plan
    blocks = prod(grid)
    most_blocks = _most_blocks(adapter, pipeline) or blocks
    values = {**values, LaunchValue.GRID_X: grid[0], LaunchValue.GRID_Y: grid[1], LaunchValue.GRID_Z: grid[2]}
    if not plan.scratch_bytes and adapter.holds_grid(grid):
        for first, size in slices(grid, most_blocks) if blocks > most_blocks else [(_ORIGIN, grid)]:
            _dispatch(channel, pipeline, first, size, arguments, values)
        return
    # The blocks are numbered in one row, which is dispatched in pieces.
    step = min(adapter.largest_grid[0], most_blocks)
    if plan.scratch_bytes:
        step = min(step, SCRATCH_BYTES // plan.scratch_bytes)
        values[LaunchValue.SCRATCH] = channel.scratch.address
    for number in range(0, blocks, step):
        values[LaunchValue.FIRST_BLOCK] = number
        _dispatch(channel, pipeline, _ORIGIN, (min(step, blocks - number), 1, 1), arguments, values)


def _most_blocks(adapter: Adapter, pipeline: Pipeline) -> int | None:
    """Returns the limit on the blocks of one submission, if there is one."""
    if not pipeline.pace:
        return None
    if not pipeline.plan.may_wait:
        return pipeline.pace.blocks
    # Blocks that wait for each other must run together or, where that could hang, strictly in order.
    return None if adapter.makes_progress else 1


def _dispatch(
    channel: Channel, pipeline: Pipeline, first: Size3, size: Size3, arguments: bytearray, values: LaunchValues
) -> None:
    plan = pipeline.plan
    staging = channel.staging
    # The dispatch's room has its status word, and then its arguments if they go by address.
    status_offset = channel.reserve(STAGING_ALIGNMENT + len(arguments))
    if LaunchValue.STATUS in plan.launch_values:
        channel.watch_status(pipeline, status_offset)
    put_values(arguments, plan, {**values, LaunchValue.STATUS: staging.address + status_offset})
    pushed = bytes(arguments)
    if plan.by_address:
        offset = status_offset + STAGING_ALIGNMENT
        staging.view[offset : offset + len(pushed)] = pushed
        pushed = (staging.address + offset).to_bytes(_ADDRESS_BYTES, "little")
    share = prod(size) / pipeline.pace.blocks if pipeline.pace else 0
    with channel.recording(may_hold=True, share=share) as commands:
        channel.device.pipelines.bind(commands, pipeline, pushed)
        channel.vk.vkCmdDispatchBase(commands, *first, *size)
    if pipeline.pace:
        channel.stopwatch.note(pipeline.pace, prod(size))
