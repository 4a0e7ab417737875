"""The process's GPUs and their contexts, its handles, and each thread's own state.

A GPU has one back end, which all its contexts share. A context owns what was created while it was current, and has
its own sticky error and limits.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from pumice.architecture import presented_gpu_count
from pumice.cuda import abi, printed
from pumice.cuda.context_services import free_buffers, with_own_heap
from pumice.cuda.status import CudaError, Status, require, say
from pumice.cuda.visibility import visible_slots
from pumice.errors import Error
from pumice.runtime.device import Device, open_family, wants_checks
from pumice.runtime.services import Services

if TYPE_CHECKING:
    from pumice.cuda.checks.checker import Checker

_Thing = TypeVar("_Thing")

# Handles start far above the numbers that name the default streams, and are aligned as pointers would be.
_PRIMARY_CONTEXT = 0xC000  # that of the first GPU; the others follow it
_FIRST_HANDLE = 0x10000
_HANDLE_STEP = 16
_CONTEXT_IDS = count(1)


class Gpu:
    """A device as CUDA numbers them. Its back end is opened when it is first needed."""

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self.active: set[Context] = set()  # the contexts that have used the back end, and have not ended
        self.primary = Context(self, _PRIMARY_CONTEXT + ordinal * _HANDLE_STEP)

    @cached_property
    def device(self) -> Device:
        return SESSION.devices[self.ordinal]

    @property
    def slot(self) -> int:
        """The GPU's place in the machine, which CUDA_VISIBLE_DEVICES does not change."""
        return SESSION.slots[self.ordinal]

    def renew_services(self) -> None:
        """Once no kernel is loaded, the log of `printf` can be made anew, in another size."""
        backend = self.device.backend
        free_buffers(backend.services)
        backend.services = Services(backend)
        self.device.services = backend.services


class Context:
    """A primary context keeps its handle when it ends, and begins again empty."""

    def __init__(self, gpu: Gpu, handle: int) -> None:
        self.gpu = gpu
        self.handle = handle
        self.users = 0
        self._begin()

    def _begin(self) -> None:
        self.id = next(_CONTEXT_IDS)
        self.flags = 0
        self.cache_preference = 0
        self.is_held_by_runtime = False  # the runtime keeps a primary context until its device is reset
        self.sticky = Status.SUCCESS  # set by a kernel that fails
        self.limits: dict[int, int] = {}  # those that have been set
        self.peers: set[Context] = set()  # the contexts whose memory this one's kernels may use
        self.legacy_stream: Any = None  # made when it is first used
        self.per_thread = threading.local()  # holds each thread's default stream
        self.handles: set[int] = set()  # see `Session.add`
        # When the context ends, these are called before its work is waited for. They are keyed so that one can be
        # withdrawn.
        self.at_end: dict[object, Callable[[], object]] = {}

    @cached_property
    def device(self) -> Device:
        self.gpu.active.add(self)
        return with_own_heap(self.gpu.device)

    @property
    def is_primary(self) -> bool:
        return self is self.gpu.primary

    @property
    def syncs_copies(self) -> bool:
        return bool(self.flags & abi.CU_CTX_SYNC_MEMOPS)

    def end(self, release: Callable[[Context], None]) -> None:
        """`release` waits for the context's work, and frees its memory and modules."""
        for function in list(self.at_end.values()):
            function()
        release(self)
        for handle in list(self.handles):
            SESSION.forget(handle)
        if "device" in vars(self):
            free_buffers(self.device.services)
            del self.device
            self.gpu.active.discard(self)
            if not self.gpu.active:
                self.gpu.renew_services()
        self._begin()


class _Thread(threading.local):
    def __init__(self, default: Context) -> None:
        self.last_error = Status.SUCCESS
        self.capture_mode: int = abi.CU_STREAM_CAPTURE_MODE_GLOBAL
        self.null_stream: int = abi.CU_STREAM_LEGACY  # what stream 0 stands for in the call that is being served
        self.contexts: list[int] = []  # a stack of handles, with the current context last
        # The context on top of the stack. With an empty stack, it is the one that the runtime would make current.
        self.current = default
        self.below: list[Context] = []  # for each context on the stack, the one that was current before it


class Session:
    def __init__(self) -> None:
        self._gpus = [Gpu(ordinal) for ordinal in range(presented_gpu_count())]
        self.primary = self._gpus[0].primary
        self.thread = _Thread(self.primary)
        self.objects: dict[int, Any] = {gpu.primary.handle: gpu.primary for gpu in self._gpus}
        self._owners: dict[int, Context] = {}
        self._handles = count(_FIRST_HANDLE, _HANDLE_STEP)

    @cached_property
    def checker(self) -> Checker | None:
        if not wants_checks(None):
            return None
        from pumice.cuda.checks.checker import Checker

        checker: Checker = self.__dict__.setdefault("checker", Checker())  # another thread may have been first
        return checker

    # GPUs

    @cached_property
    def slots(self) -> list[int]:
        """A program may set CUDA_VISIBLE_DEVICES until it first asks about a device."""
        return visible_slots(len(self._gpus))

    @cached_property
    def gpus(self) -> list[Gpu]:
        require(self.slots, Status.NO_DEVICE)
        return self._gpus[: len(self.slots)]

    @cached_property
    def devices(self) -> list[Device]:
        with _OPENING:
            try:
                devices: list[Device] = self.__dict__.get("devices") or open_family(len(self.gpus))
            except Error as error:
                say(str(error))
                raise CudaError(Status.NO_DEVICE) from None
            for device in devices:
                device.backend.print = _hold_output
            self.__dict__["devices"] = devices
            return devices

    def gpu_at(self, ordinal: int) -> Gpu:
        require(0 <= ordinal < len(self.gpus), Status.INVALID_DEVICE)
        return self.gpus[ordinal]

    # The calling thread's context

    @property
    def current(self) -> Context:
        """The context that owns what this thread creates."""
        return self.thread.current

    @property
    def device(self) -> Device:
        return self.thread.current.device

    @property
    def sticky(self) -> Status:
        """The current context's. Work that runs on a queue's thread must use its own context's instead."""
        return self.thread.current.sticky

    @sticky.setter
    def sticky(self, status: Status) -> None:
        self.thread.current.sticky = status

    def bound_context(self) -> Context:
        """Returns the current context, for a function of the driver that fails if the thread has none."""
        require(self.thread.contexts, Status.INVALID_CONTEXT)
        return self.thread.current

    def push(self, context: Context) -> None:
        thread = self.thread
        thread.below.append(thread.current)
        thread.contexts.append(context.handle)
        thread.current = context

    def pop(self) -> int:
        thread = self.thread
        require(thread.contexts, Status.INVALID_CONTEXT)
        thread.current = thread.below.pop() if thread.below else self.primary
        return thread.contexts.pop()

    def bind_runtime(self) -> None:
        """The runtime works in the thread's current context, and makes a primary one current if there is none."""
        thread = self.thread
        if not thread.contexts:
            self.push(thread.current)
        thread.current.is_held_by_runtime = True

    # Handles

    def add(self, thing: object, owner: Context | None = None) -> int:
        """Gives an object a handle, which is invalid once its `owner` has ended.

        No handle is ever used twice, so a handle can also serve as a unique id.
        """
        handle = next(self._handles)
        self.objects[handle] = thing
        if owner:
            owner.handles.add(handle)
            self._owners[handle] = owner
        return handle

    def get(self, handle: int, kind: type[_Thing], otherwise: Status = Status.INVALID_HANDLE) -> _Thing:
        thing = self.objects.get(handle)
        if not isinstance(thing, kind):
            raise CudaError(otherwise)
        return thing

    def remove(self, handle: int, kind: type[_Thing], otherwise: Status = Status.INVALID_HANDLE) -> _Thing:
        thing = self.get(handle, kind, otherwise)
        self.forget(handle)
        return thing

    def forget(self, handle: int) -> None:
        self.objects.pop(handle, None)
        if owner := self._owners.pop(handle, None):
            owner.handles.discard(handle)


def _hold_output(text: bytes) -> None:
    from pumice.cuda import exiting

    exiting.arrange()
    printed.hold(text)


_OPENING = threading.Lock()
SESSION = Session()
