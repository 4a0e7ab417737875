"""An event stands for the work that its stream had when it was last recorded."""

from __future__ import annotations

import fcntl
import mmap
import os
import struct
import threading
import weakref
from typing import TYPE_CHECKING

from pumice.cuda import abi
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import CAPTURES, NOTHING, Capture, Stream, new_stream, poll, wait_for_fence
from pumice.runtime.queues import Fence
from pumice.runtime.work import HostCall

if TYPE_CHECKING:
    from pumice.cuda.graph import Dependencies

# An interprocess handle has the process, its descriptor of the event's page, and that page's inode.
_HANDLE = struct.Struct("QQQ")
_PAGE_NAME = "pumice-event"
_PAGE_BYTES = 4096
_COUNT_BYTES = 8
# The page's first word counts the records that have been issued. Records may finish out of order, so each has a slot
# among the other words, where its number is stored when it has finished.
_SLOTS = _PAGE_BYTES // _COUNT_BYTES - 1


class EventRecord(HostCall):
    def __init__(self, fence: Fence) -> None:
        super().__init__(fence.signal, is_short=True)
        self.fence = fence


class EventWait(HostCall):
    def __init__(self, fence: Fence) -> None:
        super().__init__(fence.wait, is_short=fence.is_done)
        self.fence = fence


class Event:
    def __init__(self, flags: int, context: Context) -> None:
        self.flags = flags
        self.context = context
        self.fence: Fence | None = None  # that of the last record outside a capture
        self.capture: Capture | None = None  # the capture in which it was last recorded
        self.tail: Dependencies = {}  # the nodes that it stands for there

    @property
    def live_capture(self) -> Capture | None:
        return self.capture if self.capture in CAPTURES else None

    def leave_capture(self) -> None:
        self.capture = None
        self.tail = {}

    def record(self, stream: Stream) -> None:
        self.leave_capture()
        self.fence = stream.fence()

    def begin_record(self) -> HostCall:
        """Makes the event unfinished, until the piece that is returned has run."""
        self.leave_capture()
        self.fence = Fence(self.context.device.backend)
        return EventRecord(self.fence)

    def query(self) -> bool:
        """Tells the program whether the event's work has finished."""
        fence = self.fence
        if fence and SESSION.checker:
            return SESSION.checker.query(fence)
        return fence is None or fence.is_done

    def waiter(self, context: Context) -> HostCall:
        """Returns a piece that waits for the event as it is now. Later records do not affect it."""
        fence = self.fence
        # The checker needs to know of the order, even where there is nothing left to wait for.
        return EventWait(fence) if fence and (fence.time is None or SESSION.checker) else NOTHING

    def wait(self) -> None:
        fence = self.fence
        if fence and SESSION.checker:
            with SESSION.checker.waiting_for(fence):
                wait_for_fence(fence, self.context)
        elif fence:
            wait_for_fence(fence, self.context)


class InterprocessEvent(Event):
    """The event's state is a page of memory that other processes of the same user map through /proc."""

    def __init__(self, flags: int, context: Context, descriptor: int | None = None) -> None:
        super().__init__(flags, context)
        if descriptor is None:
            descriptor = os.memfd_create(_PAGE_NAME)
            os.ftruncate(descriptor, _PAGE_BYTES)
        self._descriptor = descriptor
        weakref.finalize(self, os.close, descriptor).atexit = False
        self._words = memoryview(mmap.mmap(descriptor, _PAGE_BYTES)).cast("Q")
        self._counting = threading.Lock()

    @classmethod
    def opened(cls, handle: bytes, flags: int, context: Context) -> InterprocessEvent:
        process, their_descriptor, inode = _HANDLE.unpack_from(handle)
        require(process != os.getpid(), Status.INVALID_CONTEXT)
        path = f"/proc/{process}/fd/{their_descriptor}"
        try:
            # The descriptor may have been closed, and its number given to any other file.
            is_event = os.readlink(path).startswith(f"/memfd:{_PAGE_NAME}") and os.stat(path).st_ino == inode
            require(is_event, Status.INVALID_HANDLE)
            return cls(flags, context, os.open(path, os.O_RDWR))
        except OSError:
            raise CudaError(Status.INVALID_HANDLE) from None

    def handle_for_others(self) -> bytes:
        return _HANDLE.pack(os.getpid(), self._descriptor, os.fstat(self._descriptor).st_ino)

    def record(self, stream: Stream) -> None:
        stream.enqueue(self.begin_record())

    def begin_record(self) -> HostCall:
        self.leave_capture()
        words = self._words
        with self._counting:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            number = words[0] + 1
            words[0] = number
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)

        def finish() -> None:
            slot = 1 + number % _SLOTS
            words[slot] = max(words[slot], number)

        return HostCall(finish, is_short=True)

    def _has_finished(self, number: int) -> bool:
        return self._words[1 + number % _SLOTS] >= number

    def query(self) -> bool:
        return self._has_finished(self._words[0])

    def waiter(self, context: Context) -> HostCall:
        number = self._words[0]
        if self._has_finished(number):
            return NOTHING
        return HostCall(lambda: poll(lambda: self._has_finished(number), context))

    def wait(self) -> None:
        stream = new_stream(self.context, abi.CU_STREAM_NON_BLOCKING)
        stream.enqueue(self.waiter(self.context))
        stream.wait()
