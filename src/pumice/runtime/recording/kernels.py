"""A kernel that records its compiles and launches, and the counts that they make."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from pumice.errors import UnsupportedError
from pumice.ir.abi import LAUNCH_VALUE_BYTES, LaunchValue
from pumice.ir.counters import Counts
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.signature import Size3
from pumice.ir.target import Target
from pumice.profiling import log
from pumice.runtime.kernel import Kernel
from pumice.runtime.launch_values import FROM_CALLER, put_values
from pumice.runtime.launches import Variant
from pumice.runtime.recording import counts_costs, counts_lines
from pumice.runtime.recording.lines import whole_path
from pumice.runtime.recording.spans import span, writer

if TYPE_CHECKING:
    from pumice.runtime.backend import Launcher
    from pumice.runtime.module import Module


class RecordedKernel(Kernel):
    """For coverage, every launch counts. For a profile alone, a twin of the kernel counts, and repeats are timed."""

    def __init__(self, module: Module, name: str, constant_bits: Mapping[int, int], is_twin: bool = False) -> None:
        is_counting = self.is_counting = is_twin or counts_lines()
        if (counts_lines() or counts_costs()) and not module.device.target.cpu:
            raise UnsupportedError(f"only the CPU device can count for a profile or coverage, not {module.device.name}")
        with span(log.COMPILE, name, is_counting):
            super().__init__(module, name, constant_bits)
        self._token = os.urandom(8).hex()
        if is_counting:
            writer().counters(self._token, name, _with_whole_paths(self.plan.counters))
        self._twin = (
            RecordedKernel(module, name, constant_bits, is_twin=True) if counts_costs() and not is_counting else None
        )

    def __reduce__(self) -> tuple[object, ...]:
        return RecordedKernel, super().__reduce__()[1]

    def _first_target(self) -> Target:
        target = super()._first_target()
        return target._replace(counts_lines=counts_lines(), counts_costs=counts_costs()) if self.is_counting else target

    def _make_variant(self, target: Target, shared_bytes: int) -> Variant:
        with span(log.COMPILE, self.name, self.is_counting, block=target.block):
            variant = super()._make_variant(target, shared_bytes)
        variant.launch = self._with_span(variant.launch, target.block)
        if self.is_counting and variant.plan.counters:
            variant.launch = self._with_counters(variant.launch, variant.plan)
        if self._twin:
            variant.launch = self._counting_unless_repeated(variant, self._twin._make_variant(target, shared_bytes))
        return variant

    def _with_span(self, launch: Launcher, block: Size3 | None) -> Launcher:
        def launch_and_time(grid: Size3, arguments: bytes | bytearray) -> None:
            with span(log.LAUNCH, self.name, self.is_counting, grid=grid, block=block):
                launch(grid, arguments)
                self.backend.finish_launches()

        return launch_and_time

    def _with_counters(self, launch: Launcher, plan: LaunchPlan) -> Launcher:
        """Each launch has counters of its own, since the kernel may be running in another stream too."""
        backend = self.backend

        def launch_and_count(grid: Size3, arguments: bytes | bytearray) -> None:
            words = np.zeros(len(plan.counters) * len(Counts._fields), np.uint64)
            address = backend.allocate(words.nbytes)
            backend.write(address, words.data.cast("B"))
            arguments = bytearray(arguments)
            put_values(arguments, plan, {LaunchValue.COUNTERS: address})
            try:
                launch(grid, arguments)
            finally:
                backend.read(address, words.data.cast("B"))
                backend.free(address)
                used = np.flatnonzero(words)
                writer().counts(self._token, list(zip(used.tolist(), words[used].tolist(), strict=True)))

        return launch_and_count

    def _counting_unless_repeated(self, plain: Variant, counting: Variant) -> Launcher:
        launch_plainly = plain.launch
        counted: set[int] = set()  # a hash of each launch
        offsets = {value: offset for value, offset in plain.plan.launch_values.items() if value in FROM_CALLER}

        def launch(grid: Size3, arguments: bytes | bytearray) -> None:
            parameters = bytes(arguments[: self.signature.declared_bytes])
            if hash((grid, parameters)) in counted:
                launch_plainly(grid, arguments)
                return
            # The code that counts has its launch values in other places.
            rearranged = bytearray(parameters + counting.tail)
            put_values(rearranged, counting.plan, {value: _word_at(arguments, at) for value, at in offsets.items()})
            counting.launch(grid, rearranged)
            counted.add(hash((grid, parameters)))

        return launch


def _word_at(arguments: bytes | bytearray, offset: int) -> int:
    return int.from_bytes(arguments[offset : offset + LAUNCH_VALUE_BYTES], "little")


def _with_whole_paths(counters: list[Any]) -> list[Any]:
    whole = cache(whole_path)
    return [
        (event, [[(function, whole(file), *rest) for function, file, *rest in stack] for stack in stacks])
        for event, stacks in counters
    ]
