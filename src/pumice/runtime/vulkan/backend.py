"""Runs kernels through Vulkan. Launches are asynchronous; copies wait for them.

All of a back end's queues share one VkQueue, which a kernel that waits on global memory keeps for itself. The host goes
on, and so do copies, if the device's memory can be mapped. On lavapipe, other kernels then run on a *spare*: a further
logical device, which imports this one's memory. On other drivers they wait.
"""

from __future__ import annotations

import atexit
import ctypes
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from math import ceil, prod
from typing import Any

from pumice.backends.spirv.entry_point import SPECIALIZATIONS
from pumice.backends.spirv.sections import capabilities_of
from pumice.backends.spirv.writer import write_module
from pumice.errors import Error, LaunchError, UnsupportedError
from pumice.float_mode import ForeignFloatModeError, in_default_float_mode, is_default_float_mode
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.grammar import Capability
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.program import Program
from pumice.ir.signature import Size3
from pumice.ir.target import Target
from pumice.ir.types import align_up
from pumice.library.sampler import Header, Level
from pumice.runtime.backend import Access, Backend, Launcher
from pumice.runtime.launch_values import put_values
from pumice.runtime.queues import busy_queues, finish_at_exit
from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.adapter import Adapter, adapters
from pumice.runtime.vulkan.images import ImageTable
from pumice.runtime.vulkan.loader import VulkanError, chain, create, instance, items
from pumice.runtime.vulkan.memory import Buffer, Heap
from pumice.runtime.vulkan.pipeline_cache import create_cached
from pumice.runtime.vulkan.queue import DEPTH, CommandQueue
from pumice.runtime.vulkan.slices import Pace, Stopwatch, slices

_ADVICE = "update its driver, or use the cpu device"
_SHARED_PINNED_MEMORY = "pinned or managed memory with several GPUs"
_STAGING_BYTES = 8 << 20  # copies between the host and the device pass through a buffer of this size
_SCRATCH_BYTES = 32 << 20  # for the blocks of one dispatch, where their shared memory does not fit in the device's
_MAILBOX_BYTES = 1 << 20
_SLOT_ALIGNMENT = 16  # of a launch's slot in the mailbox, and of the arguments that follow its status word
_STATUS_BYTES = 4
_WORD_BYTES = 4
_LEAST_FILL_BYTES = 256  # a shorter row costs less to upload than a command does
_ORIGIN = (0, 0, 0)
_LEAST_SHARED_ROOM = 4 << 10  # so little shared memory limits no GPU's occupancy
_POLL_SECONDS = 0.002  # how often a thread that waits for the VkQueue looks whether a waiting kernel has taken it
_COMPUTE = api.VK_SHADER_STAGE_COMPUTE_BIT


@dataclass(frozen=True, eq=False)
class _Pipeline:
    name: str
    handle: int
    plan: LaunchPlan
    # Whether the kernel translates the host's pointers.
    rebases: bool
    # Whether the kernel uses the table of images.
    samples: bool
    # It is None on a device that has no watchdog.
    pace: Pace | None


@lru_cache(maxsize=256)
def _specialized(target: Target, block: Size3, split: bool, rebased: int) -> Target:
    return target._replace(block=block, split_grid=split, host_pointers=rebased)


def choose_adapter(name: str) -> Adapter:
    index = int(name.partition(":")[2] or 0)
    found = adapters()
    if index >= len(found):
        raise UnsupportedError(f"there is no device {name}: Vulkan has {len(found)} here")
    if found[index].shortcomings:
        raise UnsupportedError(f"{found[index].name} lacks {', '.join(found[index].shortcomings)}: {_ADVICE}")
    return found[index]


def _row_regions(offsets: list[int], width: int, staged: range) -> list[api.VkBufferCopy]:
    """Returns the copies to rows at these offsets. The staging buffer holds the bytes `staged` of all the rows."""
    regions = []
    for row in range(staged.start // width, ceil(staged.stop / width)):
        first = max(row * width, staged.start)
        end = min((row + 1) * width, staged.stop)
        offset = offsets[row] + first - row * width
        regions.append(api.VkBufferCopy(srcOffset=first - staged.start, dstOffset=offset, size=end - first))
    return regions


def _close(
    handle: int, queue: CommandQueue, heap: Heap, parts: list[Buffer | ImageTable], layout: int, pipelines: set[int]
) -> None:
    vk = instance()
    with suppress(Error):  # a lost device, or a forked process, can only let go
        queue.wait()
    for part in (*parts, heap):
        part.destroy()
    for pipeline in pipelines:
        vk.vkDestroyPipeline(handle, pipeline, None)
    vk.vkDestroyPipelineLayout(handle, layout, None)
    vk.vkDestroyCommandPool(handle, queue.pool, None)
    vk.vkDestroyDevice(handle, None)


_CLOSERS: list[weakref.finalize[..., VulkanBackend]] = []


@atexit.register
def _close_all() -> None:
    """A device whose kernel never ends cannot be closed, and is left to the operating system."""
    finish_at_exit()
    if not busy_queues():
        for close in _CLOSERS:
            close()


def open_backend(name: str, exact: bool, check: bool) -> Backend:
    return VulkanBackend(name, exact)


class VulkanBackend(Backend):
    is_asynchronous = True

    def __init__(self, name: str, exact: bool, adapter: Adapter | None = None) -> None:
        super().__init__(name)
        self.vk = instance()
        self.adapter = adapter or choose_adapter(self.name)
        self.description = self.adapter.name
        self.target = self.adapter.target(exact)
        self.largest_grid = tuple(self.adapter.limits.maxComputeWorkGroupCount)
        self.memory_bytes = self.adapter.memory_bytes
        self.multiprocessors = self.adapter.multiprocessors
        self.resident_blocks = self.adapter.resident_blocks
        self.handle, family = self.adapter.open()
        self.queue = CommandQueue(self.handle, family)
        # Whoever uses the VkQueue, the staging buffer or the mailbox holds this. It is taken before `lock`.
        self.submitting = threading.RLock()
        # Whether a queue's kernel that may wait has the VkQueue. All the work before it has finished then.
        self.is_blocked = False
        self.heap = Heap(self.adapter, self.handle)
        self.importing = threading.RLock()  # it guards the heap's imports, which the whole family changes
        self.arenas_in_family = 0  # the family reaches this many of the heap's arenas
        self.stopwatch = Stopwatch()
        # Lavapipe's kernels use the host's own pages, at the host's addresses, whichever logical device has them.
        self.uses_host_addresses = self.adapter.is_lavapipe and bool(self.adapter.import_alignment)
        self.peers: set[VulkanBackend] = set()  # the back ends whose memory this one's kernels may use
        self.spares: list[VulkanBackend] = []  # those that no launch has borrowed
        self.staging = Buffer(self.adapter, self.handle, _STAGING_BYTES, mapped=True)
        # The mailbox holds each outstanding launch's status word, and its arguments if they go by address.
        self.mailbox = Buffer(self.adapter, self.handle, _MAILBOX_BYTES, mapped=True)
        self.mailbox_used = 0
        self.unchecked: list[tuple[_Pipeline, int]] = []  # the launches that may fail, with their slots
        self.failures: deque[str] = deque()
        self.logged = False  # whether a kernel may have printed since the last `finish_launches`
        self.freed: deque[int] = deque()
        self.retired: deque[int] = deque()  # pipelines that will not be launched again
        pushed = api.VkPushConstantRange(stageFlags=_COMPUTE, size=self.target.push_bytes)
        layout = api.VkPipelineLayoutCreateInfo(pushConstantRangeCount=1, pPushConstantRanges=ctypes.pointer(pushed))
        self.images = ImageTable(self.adapter, self.handle) if self.target.has_samplers else None
        self.dropped_slots: deque[int] = deque()  # of the images whose textures have gone
        if self.images:
            layout.setLayoutCount = 1
            layout.pSetLayouts = items(ctypes.c_uint64, self.images.layout)
        self.layout = create(self.vk.vkCreatePipelineLayout, self.handle, layout)
        self.pipelines: set[int] = set()
        parts: list[Buffer | ImageTable] = [self.staging, self.mailbox]
        if self.images:
            parts.append(self.images)
        close = weakref.finalize(self, _close, self.handle, self.queue, self.heap, parts, self.layout, self.pipelines)
        close.atexit = False
        _CLOSERS.append(close)

    def stop_kernels(self) -> None:
        """Vulkan has no way to end a kernel."""

    @contextmanager
    def turn(self, can_go_without: bool) -> Iterator[bool]:
        """Yields whether this thread has the VkQueue. One that can go without does not wait for a waiting kernel."""
        while not self.submitting.acquire(timeout=_POLL_SECONDS):
            if can_go_without and self.is_blocked:
                yield False
                return
        try:
            yield True
        finally:
            self.submitting.release()

    def finish_launches(self) -> None:
        with self.turn(can_go_without=True) as has_queue:
            if has_queue:
                self.drain_and_print()
        failures = []
        with suppress(IndexError):
            while True:
                failures.append(self.failures.popleft())
        if failures:
            raise LaunchError("\n".join(failures))

    def drain_and_print(self) -> None:
        self.drain()
        if self.logged:
            self.logged = False
            # Reading the log would raise the failures, and its assertions belong with them.
            earlier = [*self.failures]
            self.failures.clear()
            flush = in_default_float_mode(self.services.flush_log)  # C's printf rounds as the mode says
            self.failures += earlier + flush(self.services.address_of(LaunchValue.LOG))

    def drain(self) -> None:
        """Wait for the queue, note which launches failed, and reclaim what they held."""
        started = time.monotonic()
        try:
            self.queue.wait()
        except VulkanError as error:
            raise LaunchError(f"{self.description} failed while running kernels: {error}") from None
        self.stopwatch.stop(time.monotonic() - started)
        for pipeline, slot in self.unchecked:
            if fault := int.from_bytes(self.mailbox.view[slot : slot + _STATUS_BYTES], "little"):
                self.failures.append(f"{pipeline.name}: {pipeline.plan.faults[fault - 1]}")
        self.unchecked = []
        self.mailbox_used = 0
        while self.images and self.dropped_slots:
            self.images.remove(self.dropped_slots.popleft())
        super().reclaim()
        with self.lock:
            while self.freed:
                self.heap.free(self.freed.popleft())
        while self.retired:
            handle = self.retired.popleft()
            self.pipelines.remove(handle)
            self.vk.vkDestroyPipeline(self.handle, handle, None)

    def reclaim(self) -> None:
        super().reclaim()
        if self.freed:
            with self.turn(can_go_without=True) as has_queue:
                if has_queue:
                    self.drain()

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

    def _attach(self, address: int, size: int, access: Access) -> int:
        """Vulkan checks no access, so it cannot keep a kernel from writing to a range that is only to be read."""
        with self.importing:
            return self.heap.attach(address, size)

    def _detach(self, address: int, size: int) -> None:
        with self.importing:
            self.heap.detach(address, size)

    def can_access_peer(self, peer: Backend) -> bool:
        is_alike = isinstance(peer, VulkanBackend) and peer.adapter is self.adapter
        return self.uses_host_addresses and is_alike and peer is not self

    def set_peer_access(self, peer: Backend, is_granted: bool) -> None:
        if not isinstance(peer, VulkanBackend) or not self.can_access_peer(peer):
            raise self.refusal(f"peer access to {peer.description}")
        self.peers = self.peers | {peer} if is_granted else self.peers - {peer}
        self.mirror_peers()

    def mirror_peers(self) -> None:
        """Imports the memory that the peers have now."""
        wanted: set[range] = set()
        for peer in self.peers:
            with peer.lock:
                wanted |= peer.heap.ranges()
        with self.importing:
            self.heap.mirror(wanted)

    @property
    def can_export(self) -> bool:
        return self.uses_host_addresses

    def _export(self, address: int) -> bytes:
        return self.heap.export(address)

    def _release(self, address: int) -> None:
        self.freed.append(address)

    def is_on_host(self, address: int) -> bool:
        return self.heap.arena_of(address) is not None

    def locate(self, address: int) -> tuple[Buffer, int]:
        with self.lock:
            return self.heap.locate(address)

    def write(self, address: int, data: memoryview) -> None:
        self.start_writing([address], len(data), data)

    def write_rows(self, starts: Sequence[int], width: int, data: memoryview) -> None:
        self.start_writing(starts, width, data)
        self.finish_launches()

    def start_writing(self, starts: Sequence[int], width: int, data: memoryview) -> None:
        """The rows all lie in one allocation."""
        if not data:
            return
        buffer, first_offset = self.locate(starts[0])
        offsets = [first_offset + start - starts[0] for start in starts]
        with self.turn(can_go_without=buffer.is_mapped) as has_queue:
            if not has_queue:
                for index, offset in enumerate(offsets):
                    buffer.view[offset : offset + width] = data[index * width : (index + 1) * width]
                return
            for first in range(0, len(data), _STAGING_BYTES):
                piece = data[first : first + _STAGING_BYTES]
                self.drain()
                self.staging.view[: len(piece)] = piece
                self.transfer(self.staging, buffer, _row_regions(offsets, width, range(first, first + len(piece))))

    def fill_rows(self, starts: Sequence[int], width: int, pattern: bytes) -> None:
        """Vulkan fills whole words. The host writes what is left over, and rows that are short or not aligned."""
        whole = width - width % _WORD_BYTES
        buffer, first_offset = self.locate(starts[0])
        offsets = [first_offset + start - starts[0] for start in starts]
        if len(starts) == 1 and width > _LEAST_FILL_BYTES and (lead := -first_offset % _WORD_BYTES):
            super().fill_rows(starts, lead, pattern)
            self.fill_rows([starts[0] + lead], width - lead, pattern)
            return
        is_suitable = width >= _LEAST_FILL_BYTES and not any(offset % _WORD_BYTES for offset in offsets)
        with self.turn(can_go_without=buffer.is_mapped) as has_queue:
            if not (has_queue and is_suitable):
                super().fill_rows(starts, width, pattern)
                return
            if self.queue.outstanding == DEPTH:
                self.drain()
            word = int.from_bytes(pattern * (_WORD_BYTES // len(pattern)), "little")
            with self.queue.submission() as commands:
                for offset in offsets:
                    self.vk.vkCmdFillBuffer(commands, buffer.handle, offset, whole, word)
            super().fill_rows([start + whole for start in starts], width - whole, pattern)

    def read(self, address: int, into: memoryview) -> None:
        self.finish_launches()
        if not into:
            return
        buffer, offset = self.locate(address)
        with self.turn(can_go_without=buffer.is_mapped) as has_queue:
            if not has_queue:
                into[:] = buffer.view[offset : offset + len(into)]
                return
            for start in range(0, len(into), _STAGING_BYTES):
                piece = into[start : start + _STAGING_BYTES]
                self.drain()
                self.transfer(buffer, self.staging, [api.VkBufferCopy(srcOffset=offset + start, size=len(piece))])
                self.drain()
                piece[:] = self.staging.view[: len(piece)]

    def copy(self, to: int, source: int, size: int) -> None:
        source_buffer, source_offset = self.locate(source)
        buffer, offset = self.locate(to)
        with self.turn(can_go_without=True) as has_queue:
            if has_queue and abs(to - source) >= size:  # Vulkan's copies may not overlap
                if self.queue.outstanding == DEPTH:
                    self.drain()
                region = api.VkBufferCopy(srcOffset=source_offset, dstOffset=offset, size=size)
                self.transfer(source_buffer, buffer, [region])
                return
        super().copy(to, source, size)

    def transfer(self, source: Buffer, destination: Buffer, regions: list[api.VkBufferCopy]) -> None:
        with self.queue.submission() as commands:
            self.vk.vkCmdCopyBuffer(
                commands, source.handle, destination.handle, len(regions), items(api.VkBufferCopy, *regions)
            )

    def add_image(self, header: Header, level: Level, owner: object) -> int:
        if not self.images:
            return 0
        buffer, offset = self.locate(level.address_high << 32 | level.address_low)
        with self.turn(can_go_without=True) as has_queue:
            slot = self.images.add(header, level, buffer, offset) if has_queue else 0
            if slot:
                if self.queue.outstanding == DEPTH:
                    self.drain()
                with self.queue.submission() as commands:
                    self.images.transition(commands, slot)
                weakref.finalize(owner, self.dropped_slots.append, slot).atexit = False
        return slot

    def target_for(self, grid: Size3, block: Size3) -> Target:
        arenas = self.heap.arenas
        rebased = len(arenas) if any(arena.start != arena.buffer.address for arena in arenas) else 0
        return _specialized(self.target, block, self.is_split(grid), rebased)

    def identity(self) -> Any:
        return "spirv"

    def translate(self, program: Program) -> bytes:
        return write_module([program])

    def check_fit(self, name: str, code: bytes, plan: LaunchPlan, target: Target) -> None:
        assert target.block
        limits = self.adapter.limits
        size = plan.subgroup_size
        if missing := self.adapter.lacks(capabilities_of(code)):
            raise UnsupportedError(f"{name} needs {', '.join(missing)}, which {self.description} lacks: {_ADVICE}")
        subgroups = ceil(prod(target.block) / max(size, WARP_SIZE))
        workgroup = (subgroups * size, 1, 1) if size else target.block
        if (
            prod(workgroup) > limits.maxComputeWorkGroupInvocations
            or any(map(int.__gt__, workgroup, limits.maxComputeWorkGroupSize))
            or (size and subgroups > self.adapter.v13.maxComputeWorkgroupSubgroups)
        ):
            raise UnsupportedError(f"a block of {target.block} is more than {self.description} runs together")

    def shared_room_for(self, plan: LaunchPlan, shared_bytes: int) -> int:
        """Each room needs a pipeline of its own. Spare room costs lavapipe nothing, and a GPU its occupancy."""
        if self.adapter.is_lavapipe or plan.scratch_bytes or not plan.has_dynamic_shared:
            return plan.most_dynamic_shared
        return min(1 << (max(shared_bytes, _LEAST_SHARED_ROOM) - 1).bit_length(), plan.most_dynamic_shared)

    def launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target, shared_room: int) -> Launcher:
        self.check_fit(name, code, plan, target)

        @cache
        def pipeline(backend: VulkanBackend) -> _Pipeline:
            handle = backend.create_pipeline(name, code, plan, shared_room)
            pace = Pace(self.multiprocessors, target.threads, plan.may_run_long) if self.multiprocessors else None
            samples = Capability.SampledImageArrayNonUniformIndexing in capabilities_of(code)
            made = _Pipeline(name, handle, plan, target.host_pointers > 0, samples, pace)
            backend.pipelines.add(handle)
            weakref.finalize(made, backend.retired.append, handle).atexit = False
            return made

        def launch(grid: Size3, arguments: bytes | bytearray) -> None:
            if not is_default_float_mode():
                raise ForeignFloatModeError
            with self.turn(can_go_without=self.uses_host_addresses) as has_queue:
                if has_queue:
                    self.launch(pipeline(self), grid, bytearray(arguments))
                    return
            with self.borrowed_spare() as spare:
                spare.launch_for(self, pipeline(spare), grid, bytearray(arguments))

        if not self.adapter.is_lavapipe:
            pipeline(self)
            return launch
        # Lavapipe makes no pipeline while a kernel runs. If that kernel waits for the host, the first launch makes it.
        with self.turn(can_go_without=True) as has_queue:
            if has_queue:
                pipeline(self)
        return launch

    @contextmanager
    def borrowed_spare(self) -> Iterator[VulkanBackend]:
        try:
            spare = self.spares.pop()
        except IndexError:
            # The waiting kernel may have taken all the threads that lavapipe has in this instance.
            spare = VulkanBackend(self.name, self.target.exact, self.adapter.apart())
        try:
            yield spare
        finally:
            self.spares.append(spare)

    def launch_for(self, owner: VulkanBackend, pipeline: _Pipeline, grid: Size3, arguments: bytearray) -> None:
        """Runs another back end's launch to its end. It prints to this one's log, which nobody else is emptying."""
        owner.mirror_peers()
        with owner.lock, owner.importing:
            self.heap.mirror(owner.heap.all_ranges())
        if LaunchValue.LOG in pipeline.plan.launch_values:
            self.print = owner.print
            put_values(arguments, pipeline.plan, {LaunchValue.LOG: self.services.address_of(LaunchValue.LOG)})
        self.dispatch_all(pipeline, grid, arguments)
        self.finish_launches()

    @in_default_float_mode  # the driver compiles here
    def create_pipeline(self, name: str, code: bytes, plan: LaunchPlan, shared_room: int) -> int:
        vk = self.vk
        words = (ctypes.c_uint32 * (len(code) // ctypes.sizeof(ctypes.c_uint32))).from_buffer_copy(code)
        shader = create(
            vk.vkCreateShaderModule, self.handle, api.VkShaderModuleCreateInfo(codeSize=len(code), pCode=words)
        )
        stage = api.VkPipelineShaderStageCreateInfo(stage=_COMPUTE, module=shader, pName=name.encode())
        room = ctypes.c_uint32(shared_room)
        entry = api.VkSpecializationMapEntry(
            constantID=SPECIALIZATIONS["dynamic_shared_bytes"], size=ctypes.sizeof(room)
        )
        stage.pSpecializationInfo = ctypes.pointer(
            api.VkSpecializationInfo(
                mapEntryCount=1, pMapEntries=ctypes.pointer(entry), dataSize=entry.size, pData=ctypes.addressof(room)
            )
        )
        required = api.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(requiredSubgroupSize=plan.subgroup_size)
        if plan.subgroup_size:
            stage.flags = api.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
            if self.adapter.can_require_subgroup_size:
                chain(stage, required)
        try:
            flags = api.VK_PIPELINE_CREATE_DISPATCH_BASE_BIT if self.target.sliced else 0
            info = api.VkComputePipelineCreateInfo(flags=flags, stage=stage, layout=self.layout)
            return create_cached(self.handle, info, (self.adapter.identity, code, name, shared_room, flags))
        finally:
            vk.vkDestroyShaderModule(self.handle, shader, None)

    @cached_property
    def scratch(self) -> int:
        with self.lock:
            return self.heap.allocate(_SCRATCH_BYTES)

    def launch(self, pipeline: _Pipeline, grid: Size3, arguments: bytearray) -> None:
        """The caller has the VkQueue."""
        if self.peers:
            self.mirror_peers()
        if not (pipeline.plan.may_wait and any(queue.backend is self for queue in busy_queues())):
            self.dispatch_all(pipeline, grid, arguments)
            return
        self.drain_and_print()
        try:
            self.is_blocked = True
            self.dispatch_all(pipeline, grid, arguments)
            with suppress(VulkanError):  # `drain` reports it
                self.queue.wait()
        finally:
            self.is_blocked = False
        # The failure must be this thread's to report, and not that of another which is waiting for its turn.
        self.finish_launches()

    def dispatch_all(self, pipeline: _Pipeline, grid: Size3, arguments: bytearray) -> None:
        plan = pipeline.plan
        values = dict(zip((LaunchValue.GRID_X, LaunchValue.GRID_Y, LaunchValue.GRID_Z), grid, strict=True))
        if not plan.scratch_bytes and not self.is_split(grid):
            most_blocks = self.most_blocks(pipeline)
            if most_blocks is None or prod(grid) <= most_blocks:
                self.dispatch(pipeline, _ORIGIN, grid, arguments, values)
                return
            for first, size in slices(grid, most_blocks):
                self.dispatch(pipeline, first, size, arguments, values)
            return
        # The blocks are numbered in one row, which is dispatched in pieces.
        step = min(self.largest_grid[0], self.most_blocks(pipeline) or prod(grid))
        if plan.scratch_bytes:
            step = min(step, _SCRATCH_BYTES // plan.scratch_bytes)
            values[LaunchValue.SCRATCH] = self.scratch
        for number in range(0, prod(grid), step):
            size = (min(step, prod(grid) - number), 1, 1)
            self.dispatch(pipeline, _ORIGIN, size, arguments, values | {LaunchValue.FIRST_BLOCK: number})

    def most_blocks(self, pipeline: _Pipeline) -> int | None:
        """Returns the limit on the blocks of one submission, if there is one."""
        if not pipeline.pace:
            return None
        if not pipeline.plan.may_wait:
            return pipeline.pace.blocks
        # Blocks that wait for each other must run together or, where that could hang, strictly in order.
        return None if self.adapter.makes_progress else 1

    def is_split(self, grid: Size3) -> bool:
        return any(map(int.__gt__, grid, self.largest_grid))

    def dispatch(
        self, pipeline: _Pipeline, first: Size3, groups: Size3, arguments: bytearray, values: dict[LaunchValue, int]
    ) -> None:
        vk = self.vk
        plan = pipeline.plan
        room = _SLOT_ALIGNMENT + align_up(len(arguments), _SLOT_ALIGNMENT)
        if self.queue.outstanding == DEPTH or self.mailbox_used + room > _MAILBOX_BYTES:
            self.drain()
        slot = self.mailbox_used
        self.mailbox_used += room
        if LaunchValue.STATUS in plan.launch_values:
            self.mailbox.view[slot : slot + _STATUS_BYTES] = bytes(_STATUS_BYTES)
            self.unchecked.append((pipeline, slot))
        self.logged |= LaunchValue.LOG in plan.launch_values
        values[LaunchValue.STATUS] = self.mailbox.address + slot
        if pipeline.rebases:
            values |= self.heap.host_ranges()
        put_values(arguments, plan, values)
        pushed = bytes(arguments)
        if plan.by_address:
            start = slot + _SLOT_ALIGNMENT
            self.mailbox.view[start : start + len(pushed)] = pushed
            pushed = (self.mailbox.address + start).to_bytes(8, "little")
        share = prod(groups) / pipeline.pace.blocks if pipeline.pace else 0
        with self.queue.submission(self.more_follows, share) as commands:
            vk.vkCmdBindPipeline(commands, api.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle)
            if pipeline.samples and self.images:
                point = api.VK_PIPELINE_BIND_POINT_COMPUTE
                vk.vkCmdBindDescriptorSets(commands, point, self.layout, 0, 1, self.images.set, 0, None)
            if pushed:
                vk.vkCmdPushConstants(commands, self.layout, _COMPUTE, 0, len(pushed), pushed)
            vk.vkCmdDispatchBase(commands, *first, *groups)
        if pipeline.pace:
            self.stopwatch.note(pipeline.pace, prod(groups))
