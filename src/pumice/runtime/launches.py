"""A launch as a piece of work, and the judgement of whether it is short enough to run in the caller."""

from __future__ import annotations

from copy import copy
from itertools import count
from time import perf_counter
from typing import TYPE_CHECKING, Self

from pumice.float_mode import ForeignFloatModeError, in_default_float_mode
from pumice.ir.abi import LaunchValue
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.signature import Size3
from pumice.runtime.launch_values import LaunchValues, put_values
from pumice.runtime.work import Piece

if TYPE_CHECKING:
    from pumice.runtime.backend import Launcher
    from pumice.runtime.kernel import Kernel

# Without loops, this many blocks take about a millisecond at most.
_FEW_BLOCKS = 1 << 10
# A kernel with loops is taken to be short once this many launches in a row have each ended within this time. One or
# two could be a warm-up with small arguments.
_QUICK_LAUNCHES = 4
_QUICK_SECONDS = 1e-3
_LAUNCH_NUMBERS = count(1)


class Variant:
    """A kernel's code for one target and one size of dynamic shared memory."""

    __slots__ = ("is_numbered", "launch", "may_run_in_caller", "plan", "quick_launches", "short_blocks", "tail")

    def __init__(self, launch: Launcher, plan: LaunchPlan, tail: bytes, is_asynchronous: bool) -> None:
        self.launch = launch
        self.plan = plan
        # The bytes that follow the parameters, with the launch values that never change filled in.
        self.tail = tail
        self.is_numbered = LaunchValue.LAUNCH_NUMBER in plan.launch_values
        # A loop that reads the clock is there to take time, and the program expects to run beside it.
        is_timed = plan.may_run_long and LaunchValue.CLOCK in plan.launch_values
        self.may_run_in_caller = not (is_asynchronous or plan.may_wait or is_timed)
        # A launch of up to this many blocks is short.
        self.short_blocks = _FEW_BLOCKS if self.may_run_in_caller and not plan.may_run_long else 0
        self.quick_launches = 0

    def note_duration(self, blocks: int, seconds: float) -> None:
        if seconds > _QUICK_SECONDS:
            self.quick_launches = 0
            if self.plan.may_run_long:
                self.short_blocks = 0
        elif blocks > self.short_blocks and self.may_run_in_caller:
            self.quick_launches += 1
            if self.quick_launches >= _QUICK_LAUNCHES:
                self.short_blocks = blocks


class Launch(Piece):
    """`Kernel.prepare` makes these."""

    __slots__ = (
        *("arguments", "block", "grid", "kernel", "shared_bytes", "stays_in_flight", "values"),
        *("_blocks", "_data", "_epoch", "_variant"),
    )

    def __init__(
        self,
        kernel: Kernel,
        grid: Size3,
        block: Size3,
        arguments: bytes | bytearray,
        shared_bytes: int = 0,
        values: LaunchValues | None = None,
    ) -> None:
        self.kernel = kernel
        self.grid = grid
        self.block = block
        self.arguments = bytes(arguments)
        self.shared_bytes = shared_bytes
        self.values = values
        self.stays_in_flight = kernel.backend.is_asynchronous
        self._blocks = grid[0] * grid[1] * grid[2]
        self._choose_variant()

    def _choose_variant(self) -> None:
        epoch = self.kernel.backend.epoch
        variant = self.kernel.variant_for(self.grid, self.block, self.shared_bytes)
        data = self.arguments + variant.tail
        if self.values:
            data = _with_values(data, variant.plan, self.values)
        self._variant = variant
        self._data = data
        self._epoch = epoch

    def with_values(self, values: LaunchValues) -> Self:
        """Returns the same launch with other values from its caller."""
        other = copy(self)
        other.values = values
        other._choose_variant()
        return other

    @property
    def plan(self) -> LaunchPlan:
        return self._variant.plan

    @property
    def is_short(self) -> bool:
        return self._blocks <= self._variant.short_blocks

    def run(self) -> None:
        if self._epoch != self.kernel.backend.epoch:  # memory may have been registered since
            self._choose_variant()
        variant = self._variant
        data = self._data
        if variant.is_numbered:
            data = _with_values(data, variant.plan, {LaunchValue.LAUNCH_NUMBER: next(_LAUNCH_NUMBERS)})
        start = perf_counter()
        try:
            variant.launch(self.grid, data)
        except ForeignFloatModeError:
            in_default_float_mode(variant.launch)(self.grid, data)
        seconds = perf_counter() - start
        if seconds > _QUICK_SECONDS or self._blocks > variant.short_blocks:
            variant.note_duration(self._blocks, seconds)


def _with_values(data: bytes, plan: LaunchPlan, values: LaunchValues) -> bytes:
    filled = bytearray(data)
    put_values(filled, plan, values)
    return bytes(filled)
