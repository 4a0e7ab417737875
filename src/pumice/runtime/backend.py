"""What each kind of device supplies. `Device` is the user's face over it, and CUDA's libraries use it directly.

    queue = Queue(backend)                                   # see `queues`
    queue.submit(kernel.prepare(grid, block, arguments))     # compile errors surface here, and never later
    queue.submit(Copy(Place(None, host), Place(backend, address), (size, 1, 1)))     # see `transfers`
    queue.submit(HostCall(function))                         # see `work`
    other_queue.wait_for(queue.fence())

A back end reaches three kinds of memory. Its own comes from `allocate`. Host memory that is allocated with
`host_visible`, or is registered, is reached by its whole family. The rest is attached range by range: a peer's memory,
mappings of virtual memory (see `virtual_memory`), and what another process has exported.
"""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from pumice.errors import OutOfMemoryError, UnsupportedError
from pumice.ir.abi import DEFAULT_STACK_BYTES
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.program import Program
from pumice.ir.signature import Size3
from pumice.ir.target import Target
from pumice.runtime.allocator import ALIGNMENT, alignment_of
from pumice.runtime.queues import Queue, busy_queues, queues_of
from pumice.runtime.services import Services, write_out
from pumice.runtime.shared_pages import map_exported, unmap_exported

if TYPE_CHECKING:
    from pumice.library.sampler import Header, Level

# A frame saves all the values that live across a call, where a GPU leaves some in registers.
_STACK_EXPANSION = 2
# An allocation that does not fit waits this long for the work that holds back freed memory. That work may be waiting
# for the host.
_RECLAIM_SECONDS = 10.0

# Runs a compiled kernel on a grid, with these arguments. It raises ForeignFloatModeError outside the default mode.
Launcher = Callable[[Size3, bytes | bytearray], None]


class Access(IntEnum):
    """What a back end's kernels may do to a range. The numbers are those of CUDA's CUmemAccess_flags."""

    NONE = 0
    READ = 1
    READ_WRITE = 3


class _Freed(NamedTuple):
    """Memory that is out of use once each of these queues has finished so many pieces of work."""

    address: int
    users: list[tuple[Queue, int]]


class Backend(ABC):
    """Every method may be called from any thread, while kernels run."""

    name: str
    description: str
    target: Target
    memory_bytes: int
    # This many blocks of one launch are sure to make progress together, whatever their size.
    resident_blocks: int
    # A GPU's count of multiprocessors. A device whose blocks run on the host's threads has none.
    multiprocessors: int | None = None
    # Whether a launcher returns before its kernel has finished.
    is_asynchronous = False
    # This chooses the order of a launch's blocks and warps.
    seed: int | None = None
    # Whether the checker's findings are errors of the launch even where a run collects them.
    raises_findings = False

    def __init__(self, name: str) -> None:
        self.name = name
        # It changes when `target_for` may give other answers.
        self.epoch = 0
        # It guards the tables of memory. Nobody holds it while a kernel runs or is compiled.
        self.lock = threading.RLock()
        self.services = Services(self)
        # It takes the text that a launch has printed, once the launch has ended.
        self.print: Callable[[bytes], None] = write_out
        # The back ends that stand for the GPUs of one machine, this one included. See `device.open_family`.
        self.family: list[Backend] = [self]
        # Until it has a queue, a back end whose launchers wait has nothing to synchronise.
        self.may_have_unfinished_work = self.is_asynchronous
        self._freed: deque[_Freed] = deque()
        self._exported: set[int] = set()
        # The sizes of the imported ranges, and of those that the family has registered, by their addresses.
        self._foreign_sizes: dict[int, int] = {}

    # Work.

    def synchronize(self) -> None:
        """Waits for all of this back end's queues and launches, and raises the first failure among them."""
        queues = queues_of(self)
        for fence in [queue.fence() for queue in queues]:
            fence.wait()
        self.finish_launches()
        for queue in queues:
            if queue.failure:
                queue.synchronize()

    @abstractmethod
    def finish_launches(self) -> None:
        """Waits for what this thread's calls of launchers have left running, and raises LaunchError if it failed."""

    @abstractmethod
    def stop_kernels(self) -> None:
        """Ends the running kernels that might never end, where the device can. Each then fails as interrupted."""

    def set_stack_size(self, size: int) -> None:
        """Gives the threads of later launches room for the calls that a stack of this size holds in CUDA."""
        stack_bytes = max(DEFAULT_STACK_BYTES, _STACK_EXPANSION * size)
        with self.lock:
            self.target = self.target._replace(stack_bytes=stack_bytes)
            self.epoch += 1

    # The back end's own memory.

    def allocate(self, size: int, host_visible: bool = False, is_packed: bool = False) -> int:
        """Returns the address of new memory, aligned as `allocator.alignment_of` says.

        The host, and every back end of the family, reach `host_visible` memory at that same address. Memory that
        `is_packed` gets only the least alignment, which lets the CPU keep large arrays out of each other's cache sets.
        """
        alignment = ALIGNMENT if is_packed else alignment_of(size)
        self.reclaim()
        try:
            with self.lock:
                return self._allocate(size, alignment, host_visible)
        except OutOfMemoryError:
            if not self._freed:
                raise
        for fence in [queue.fence() for queue in busy_queues()]:
            fence.wait(_RECLAIM_SECONDS)
        self.reclaim()
        with self.lock:
            return self._allocate(size, alignment, host_visible)

    def free(self, address: int) -> None:
        """The memory stays valid for the work that any queue has now. This never waits, so a finalizer may call it."""
        self._freed.append(_Freed(address, [(queue, queue.submitted) for queue in busy_queues()]))

    def reclaim(self) -> None:
        """Releases the freed memory that no work can be using any more."""
        if not self._freed:
            return
        with self.lock:
            while self._freed and all(queue.finished >= count for queue, count in self._freed[0].users):
                address = self._freed.popleft().address
                self._exported.discard(address)
                self._release(address)

    @abstractmethod
    def _allocate(self, size: int, alignment: int, host_visible: bool) -> int: ...

    @abstractmethod
    def _release(self, address: int) -> None: ...

    # The host's access to memory. These follow the launches that were made directly, and take no notice of queues.

    @abstractmethod
    def is_on_host(self, address: int) -> bool:
        """Returns whether the host reaches this memory of the back end's at the same address."""

    @abstractmethod
    def read(self, address: int, into: memoryview) -> None: ...

    @abstractmethod
    def write(self, address: int, data: memoryview) -> None: ...

    def write_rows(self, starts: Sequence[int], width: int, data: memoryview) -> None:
        """Writes each `width` bytes of the data to the next of the addresses, and waits until they are there."""
        for index, start in enumerate(starts):
            self.write(start, data[index * width : (index + 1) * width])
        self.finish_launches()

    def fill_rows(self, starts: Sequence[int], width: int, pattern: bytes) -> None:
        """Repeats a pattern of 1, 2 or 4 bytes along each row, and waits until that is done."""
        self.write_rows(starts, width, memoryview(pattern * (len(starts) * width // len(pattern))))

    def copy(self, to: int, source: int, size: int) -> None:
        data = memoryview(bytearray(size))
        self.read(source, data)
        self.write(to, data)

    def view(self, address: int, size: int) -> memoryview | None:
        """Returns the memory itself, if the host can use it in step with launches."""
        return None

    def add_image(self, header: Header, level: Level, owner: object) -> int:
        """Lets the device's own samplers read a texture's level while `owner` lives. Returns its slot, or else 0."""
        return 0

    def set_seed(self, seed: int) -> None:
        raise self.refusal("a seeded order of blocks and warps")

    def note_unusable(self, address: int, size: int) -> None:  # noqa: B027
        """Tells the checker, if there is one, that kernels must keep out of a part of an allocation."""

    def note_written(self, address: int, size: int) -> None:  # noqa: B027
        """Tells the checker, if there is one, that the host has written to this memory in place."""

    def note_copied(self, to: int, source: int, size: int) -> None:  # noqa: B027
        """Tells the checker that the host has copied some of the back end's memory to another place in it."""

    # Memory beyond the back end's own. Each of these raises UnsupportedError where the device cannot do it.

    def register(self, address: int, size: int, access: Access = Access.READ_WRITE) -> int:
        """Lets the family's kernels use the program's own memory in place. Returns the address that they must use.

        That is `address` itself on the CPU and on lavapipe. The range needs no alignment, and overlaps no other.
        """
        addresses = {member: member._attach(address, size, access) for member in self.family}
        self.family[0]._foreign_sizes[address] = size
        return addresses[self]

    def unregister(self, address: int) -> None:
        """`address` is the one that `register` was given. The caller has waited for the work that uses the range."""
        size = self.family[0]._foreign_sizes.pop(address)
        for member in self.family:
            member._detach(address, size)

    @abstractmethod
    def can_access_peer(self, peer: Backend) -> bool: ...

    @abstractmethod
    def set_peer_access(self, peer: Backend, is_granted: bool) -> None:
        """Lets this back end's kernels use all of the peer's own memory, now and later, or ends that.

        Without it such an access is a LaunchError on the CPU. Copies need no peer access.
        """

    def set_access(self, address: int, size: int, access: Access) -> None:
        """Says what this back end's kernels may do to a range that `virtual_memory.map_memory` has mapped.

        Set `Access.NONE` before the range is unmapped. For copies, such a range is `Place(None, address)`.
        """
        if access is Access.NONE:
            self._detach(address, size)
        else:
            self._attach_in_place(address, size, access, "virtual memory")

    def export_memory(self, address: int) -> bytes:
        """Returns a handle of 64 bytes for the allocation that starts here. It is valid until that is freed.

        The first export of an allocation waits for the work of all queues.
        """
        if not self.can_export:
            raise self.refusal("memory that is shared between processes")
        if address not in self._exported:
            # A write to the pages while they move would be lost.
            for fence in [queue.fence() for queue in busy_queues()]:
                fence.wait()
            self.finish_launches()
        with self.lock:
            self._exported.add(address)
            return self._export(address)

    @property
    def can_export(self) -> bool:
        return True

    @abstractmethod
    def _export(self, address: int) -> bytes: ...

    def import_memory(self, handle: bytes) -> tuple[int, int]:
        """Returns the address and size of the memory that another process has exported. Raises Error if it is gone.

        For copies, the range is `Place(None, address)`.
        """
        address, size = map_exported(handle)
        try:
            self._attach_in_place(address, size, Access.READ_WRITE, "memory that is shared between processes")
        except UnsupportedError:
            unmap_exported(address, size)
            raise
        self._foreign_sizes[address] = size
        return address, size

    def close_import(self, address: int) -> None:
        """The caller has waited for the work that uses the range."""
        size = self._foreign_sizes.pop(address)
        self._detach(address, size)
        unmap_exported(address, size)

    @abstractmethod
    def _attach(self, address: int, size: int, access: Access) -> int:
        """Lets kernels use a range of this process's memory, and returns the address that it has for them."""

    @abstractmethod
    def _detach(self, address: int, size: int) -> None: ...

    def _attach_in_place(self, address: int, size: int, access: Access, feature: str) -> None:
        if self._attach(address, size, access) != address:
            self._detach(address, size)
            raise self.refusal(feature)

    def refusal(self, feature: str) -> UnsupportedError:
        return UnsupportedError(f"{self.description} does not support {feature}: use the cpu device")

    # Compiling.

    @abstractmethod
    def target_for(self, grid: Size3, block: Size3) -> Target:
        """Returns what a launch's kernel must be compiled for."""

    @abstractmethod
    def identity(self) -> Any:
        """Returns whatever, besides the target, decides what `translate` returns."""

    @abstractmethod
    def translate(self, program: Program) -> bytes:
        """Returns a finished program's code."""

    def shared_room_for(self, plan: LaunchPlan, shared_bytes: int) -> int:
        """Returns the dynamic shared memory to set aside for a launch. Launches with the same room share a launcher."""
        return plan.most_dynamic_shared

    @abstractmethod
    def launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target, shared_room: int) -> Launcher:
        """Makes that code ready to run."""
