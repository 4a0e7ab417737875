"""Runs kernels through Vulkan. Launches are asynchronous, and copies to the host wait for them.

While a kernel waits on global memory, `turns` finds another channel for other threads' work. Copies need none if the
device's memory can be mapped.
"""

from __future__ import annotations

import atexit
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from pumice.backends.spirv.writer import write_module
from pumice.errors import LaunchError
from pumice.float_mode import ForeignFloatModeError, in_default_float_mode, is_default_float_mode
from pumice.ir.abi import LaunchValue
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.program import Program
from pumice.ir.signature import Size3
from pumice.ir.target import Target
from pumice.library.sampler import Header, Level
from pumice.runtime.backend import Access, Backend, Launcher
from pumice.runtime.launch_values import LaunchValues
from pumice.runtime.queues import busy_queues, finish_at_exit
from pumice.runtime.vulkan import transfers
from pumice.runtime.vulkan.adapter import choose_adapter
from pumice.runtime.vulkan.channel import Channel
from pumice.runtime.vulkan.dispatches import start_launch
from pumice.runtime.vulkan.logical_device import LogicalDevice
from pumice.runtime.vulkan.memory import Buffer
from pumice.runtime.vulkan.pipelines import Pipeline, check_fit
from pumice.runtime.vulkan.reminders import call_in_a_moment
from pumice.runtime.vulkan.transfers import WORD_BYTES
from pumice.runtime.vulkan.turns import Turns

_SHARED_PINNED_MEMORY = "pinned or managed memory with several GPUs"
_LEAST_FILL_BYTES = 256  # a shorter row costs less to upload than a command does
_MOST_UNRECLAIMED_BYTES = 16 << 20
_LEAST_SHARED_ROOM = 4 << 10  # so little shared memory limits no GPU's occupancy

_CLOSERS: list[weakref.finalize[..., VulkanBackend]] = []


@atexit.register
def _close_all() -> None:
    finish_at_exit()
    if not busy_queues():
        for close in _CLOSERS:
            close()


def open_backend(name: str, exact: bool, check: bool) -> Backend:
    return VulkanBackend(name, exact)


@lru_cache(maxsize=256)
def _specialized(target: Target, block: Size3, split: bool, rebased: int) -> Target:
    return target._replace(block=block, split_grid=split, host_pointers=rebased)


def _raise_any(failures: list[str]) -> None:
    if failures:
        raise LaunchError("\n".join(failures))


class VulkanBackend(Backend):
    is_asynchronous = True

    def __init__(self, name: str, exact: bool) -> None:
        super().__init__(name)
        self.adapter = choose_adapter(name)
        self.description = self.adapter.name
        self.target = self.adapter.target(exact)
        self.memory_bytes = self.adapter.memory_bytes
        self.multiprocessors = self.adapter.multiprocessors
        self.resident_blocks = self.adapter.resident_blocks
        self.device = LogicalDevice(self.adapter)
        self.heap = self.device.heap
        self.turns = Turns(self.device)
        self.importing = threading.RLock()  # it guards the heap's imports, which the whole family changes
        self.arenas_in_family = 0  # the family reaches this many of the heap's arenas
        self.peers: set[VulkanBackend] = set()  # the back ends whose memory this one's kernels may use
        self.released: deque[int] = deque()  # the memory that goes back to the heap once the main channel is idle
        self.released_bytes = 0
        self.may_have_printed = False  # since the log was last read
        self.is_flush_due = False
        close = weakref.finalize(self, self.turns.close)
        close.atexit = False
        _CLOSERS.append(close)

    # Compiling.

    def target_for(self, grid: Size3, block: Size3) -> Target:
        arenas = self.heap.arenas
        rebased = len(arenas) if any(arena.start != arena.buffer.address for arena in arenas) else 0
        return _specialized(self.target, block, not self.adapter.holds_grid(grid), rebased)

    def identity(self) -> Any:
        return "spirv"

    def translate(self, program: Program) -> bytes:
        return write_module([program])

    def shared_room_for(self, plan: LaunchPlan, shared_bytes: int) -> int:
        """Each room needs a pipeline of its own. Spare room costs lavapipe nothing, and a GPU its occupancy."""
        if self.adapter.is_lavapipe or plan.scratch_bytes or not plan.has_dynamic_shared:
            return plan.most_dynamic_shared
        return min(1 << (max(shared_bytes, _LEAST_SHARED_ROOM) - 1).bit_length(), plan.most_dynamic_shared)

    def launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target, shared_room: int) -> Launcher:
        check_fit(self.adapter, name, code, plan, target)

        @cache
        def pipeline_on(device: LogicalDevice) -> Pipeline:
            return device.pipelines.add(name, code, plan, target, shared_room)

        def launch(grid: Size3, arguments: bytes | bytearray) -> None:
            if not is_default_float_mode():
                raise ForeignFloatModeError
            if self.peers:
                self._mirror_peers()
            values = self.heap.host_ranges() if target.host_pointers else {}
            with self.turns.take() as channel:
                assert channel
                start = self._launch_in_order if channel is self.turns.main else self._launch_aside
                start(channel, pipeline_on(channel.device), grid, bytearray(arguments), values)

        if not self.adapter.is_lavapipe:
            pipeline_on(self.device)
            return launch
        # Lavapipe makes no pipeline while a kernel runs. If that kernel waits for the host, the first launch makes it.
        with self.turns.take(can_go_without=True) as main:
            if main:
                pipeline_on(self.device)
        return launch

    # Launches.

    def _launch_in_order(
        self, main: Channel, pipeline: Pipeline, grid: Size3, arguments: bytearray, values: LaunchValues
    ) -> None:
        plan = pipeline.plan
        if plan.may_wait:
            self._drain_and_print()
        self.may_have_printed |= LaunchValue.LOG in plan.launch_values
        if not plan.may_wait:
            start_launch(main, pipeline, grid, arguments, values)
            if main.held is not None and not self.is_flush_due:
                self.is_flush_due = True
                call_in_a_moment(self._flush)
            return
        with self.turns.blocked_by(pipeline.name):
            start_launch(main, pipeline, grid, arguments, values)
            main.wait()
        # The failure must be this thread's to report, and not that of another which is waiting for its turn.
        self.finish_launches()

    def _flush(self) -> None:
        self.is_flush_due = False
        if not self.turns.try_to_flush():
            self.is_flush_due = True
            call_in_a_moment(self._flush)

    def _launch_aside(
        self, spare: Channel, pipeline: Pipeline, grid: Size3, arguments: bytearray, values: LaunchValues
    ) -> None:
        """Runs a launch to its end. It prints to a log of its own, since the waiting kernel may be using the usual."""

        def run(values: LaunchValues) -> list[str]:
            if spare.device is not self.device:
                with self.lock, self.importing:
                    spare.device.heap.mirror(self.heap.all_ranges())
            start_launch(spare, pipeline, grid, arguments, values)
            spare.wait()
            return spare.take_failures()

        if LaunchValue.LOG not in pipeline.plan.launch_values:
            _raise_any(run(values))
            return
        with self.services.own_log() as log:
            _raise_any(run({**values, LaunchValue.LOG: log}) + self.services.flush_log(log))

    def finish_launches(self) -> None:
        with self.turns.take(can_go_without=True) as main:
            if main:
                self._drain_and_print()
        _raise_any(self.turns.main.take_failures())

    def _drain_and_print(self) -> None:
        self._drain()
        if self.may_have_printed:
            self.may_have_printed = False
            # Reading the log would raise the failures, and its assertions belong with them.
            earlier = self.turns.main.take_failures()
            flush = in_default_float_mode(self.services.flush_log)  # C's printf rounds as the mode says
            self.turns.main.failures += earlier + flush(self.services.address_of(LaunchValue.LOG))

    def _drain(self) -> None:
        """Waits for the main channel, which the caller has, and reclaims what its work held."""
        self.turns.main.wait()
        self.device.destroy_unused()
        super().reclaim()
        with self.lock:
            while self.released:
                self.heap.free(self.released.popleft())
            self.released_bytes = 0

    def stop_kernels(self) -> None:
        """Vulkan has no way to end a kernel."""

    # The back end's own memory.

    def _allocate(self, size: int, alignment: int, host_visible: bool) -> int:
        if not host_visible:
            return self.heap.allocate(size, alignment)
        count = len(self.heap.arenas)
        address = self.heap.allocate_on_host(size, alignment)
        if len(self.heap.arenas) > count:
            self.epoch += 1  # kernels may have to rebase the pointers into the new arena
        for arena in self.heap.arenas[self.arenas_in_family :]:
            buffer = arena.buffer
            for member in self.family:
                if member is not self:
                    member._attach_in_place(buffer.host_address, buffer.size, Access.READ_WRITE, _SHARED_PINNED_MEMORY)
            self.arenas_in_family += 1
        return address

    def _release(self, address: int) -> None:
        self.released.append(address)
        self.released_bytes += self.heap.size_of(address)

    def reclaim(self) -> None:
        """A little memory is not worth waiting for the device, as a loop with temporary arrays would each time."""
        super().reclaim()
        if self.released_bytes > (_MOST_UNRECLAIMED_BYTES if self.turns.main.outstanding else 0):
            with self.turns.take(can_go_without=True) as main:
                if main:
                    self._drain()

    # The host's access to memory.

    def is_on_host(self, address: int) -> bool:
        return self.heap.arena_of(address) is not None

    def _locate(self, address: int) -> tuple[Buffer, int]:
        with self.lock:
            return self.heap.locate(address)

    def _locate_rows(self, starts: Sequence[int]) -> tuple[Buffer, list[int]]:
        """The rows all lie in one allocation."""
        buffer, first_offset = self._locate(starts[0])
        return buffer, [first_offset + start - starts[0] for start in starts]

    def read(self, address: int, into: memoryview) -> None:
        self.finish_launches()
        if not into:
            return
        buffer, offset = self._locate(address)
        with self.turns.take(can_go_without=buffer.is_mapped) as channel:
            if channel:
                transfers.download(channel, buffer, offset, into)
            else:
                into[:] = buffer.view[offset : offset + len(into)]

    def write(self, address: int, data: memoryview) -> None:
        self._start_writing([address], len(data), data)

    def write_rows(self, starts: Sequence[int], width: int, data: memoryview) -> None:
        self._start_writing(starts, width, data)
        self.finish_launches()

    def _start_writing(self, starts: Sequence[int], width: int, data: memoryview) -> None:
        if not data:
            return
        buffer, offsets = self._locate_rows(starts)
        with self.turns.take(can_go_without=buffer.is_mapped) as channel:
            if channel:
                transfers.upload(channel, buffer, offsets, width, data)
                return
        for index, offset in enumerate(offsets):
            buffer.view[offset : offset + width] = data[index * width : (index + 1) * width]

    def fill_rows(self, starts: Sequence[int], width: int, pattern: bytes) -> None:
        """Vulkan fills whole words. The host writes what is left over, and rows that are short or not aligned."""
        buffer, offsets = self._locate_rows(starts)
        if len(starts) == 1 and width > _LEAST_FILL_BYTES and (lead := -offsets[0] % WORD_BYTES):
            super().fill_rows(starts, lead, pattern)
            self.fill_rows([starts[0] + lead], width - lead, pattern)
            return
        filled = 0
        if width >= _LEAST_FILL_BYTES and not any(offset % WORD_BYTES for offset in offsets):
            with self.turns.take(can_go_without=buffer.is_mapped) as channel:
                if channel:
                    filled = width - width % WORD_BYTES
                    transfers.fill(channel, buffer, offsets, filled, pattern)
        super().fill_rows([start + filled for start in starts], width - filled, pattern)

    def copy(self, to: int, source: int, size: int) -> None:
        source_place = self._locate(source)
        to_place = self._locate(to)
        with self.turns.take(can_go_without=True) as main:
            if main and abs(to - source) >= size:
                transfers.copy(main, *source_place, *to_place, size)
                return
        super().copy(to, source, size)

    def add_image(self, header: Header, level: Level, owner: object) -> int:
        images = self.device.images
        if not images:
            return 0
        buffer, offset = self._locate(level.address_high << 32 | level.address_low)
        with self.turns.take(can_go_without=True) as main:
            if not main:
                return 0
            with main.recording() as commands:
                return images.add(commands, header, level, buffer, offset, owner)

    # Memory beyond the back end's own.

    def _attach(self, address: int, size: int, access: Access) -> int:
        """Vulkan checks no access, so it cannot keep a kernel from writing to a range that is only to be read."""
        with self.importing:
            return self.heap.attach(address, size)

    def _detach(self, address: int, size: int) -> None:
        with self.importing:
            self.heap.detach(address, size)

    def can_access_peer(self, peer: Backend) -> bool:
        is_alike = isinstance(peer, VulkanBackend) and peer.adapter is self.adapter
        return self.adapter.uses_host_addresses and is_alike and peer is not self

    def set_peer_access(self, peer: Backend, is_granted: bool) -> None:
        if not isinstance(peer, VulkanBackend) or not self.can_access_peer(peer):
            raise self.refusal(f"peer access to {peer.description}")
        self.peers = self.peers | {peer} if is_granted else self.peers - {peer}
        self._mirror_peers()

    def _mirror_peers(self) -> None:
        """Imports the memory that the peers have now."""
        wanted: set[range] = set()
        for peer in self.peers:
            with peer.lock:
                wanted |= peer.heap.ranges()
        with self.importing:
            self.heap.mirror(wanted)

    @property
    def can_export(self) -> bool:
        return self.adapter.uses_host_addresses

    def _export(self, address: int) -> bytes:
        return self.heap.export(address)
