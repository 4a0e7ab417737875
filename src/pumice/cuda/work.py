"""Work, and the streams that order it or capture it into a graph.

    stream_of(handle).submit(Work(NodeType.MEMCPY, Copy(...)))    # returns at once
    stream_of(handle).run(Work(NodeType.MEMCPY, Copy(...)))       # returns when the work has finished
    stream.wait()                                                 # or wait_for_context, or wait_for_gpu

A stream is a queue of its context's back end. The rules for the default streams are those of "Stream synchronization
behavior" in the driver's reference.
"""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn

from pumice.cuda import abi, exiting, printed
from pumice.cuda.loader import ctrl_c, embedding
from pumice.cuda.session import SESSION, Context, Gpu
from pumice.cuda.status import CudaError, Status, require, status_of
from pumice.errors import Error, LaunchError
from pumice.runtime.cpu.interrupts import raises_keyboard_interrupt
from pumice.runtime.queues import Fence, Queue, busy_queues, is_queues_thread
from pumice.runtime.work import HostCall, Piece, Span

if TYPE_CHECKING:
    from pumice.cuda.graph import Dependencies, Graph

# A wait for memory to change looks this often at first, and then less and less often.
_FIRST_POLL_SECONDS = 20e-6
_LAST_POLL_SECONDS = 1e-3
_CTRL_C_POLL_SECONDS = 0.25
# This is longer than `ctrl_c` gives a kernel, so that a kernel which is stopped is named as the cause.
_CTRL_C_GRACE_SECONDS = 3.0


class NodeType(IntEnum):
    KERNEL = abi.CU_GRAPH_NODE_TYPE_KERNEL
    MEMCPY = abi.CU_GRAPH_NODE_TYPE_MEMCPY
    MEMSET = abi.CU_GRAPH_NODE_TYPE_MEMSET
    HOST = abi.CU_GRAPH_NODE_TYPE_HOST
    GRAPH = abi.CU_GRAPH_NODE_TYPE_GRAPH
    EMPTY = abi.CU_GRAPH_NODE_TYPE_EMPTY
    WAIT_EVENT = abi.CU_GRAPH_NODE_TYPE_WAIT_EVENT
    EVENT_RECORD = abi.CU_GRAPH_NODE_TYPE_EVENT_RECORD
    ALLOCATE = abi.CU_GRAPH_NODE_TYPE_MEM_ALLOC
    FREE = abi.CU_GRAPH_NODE_TYPE_MEM_FREE
    MEMORY_OPERATIONS = abi.CU_GRAPH_NODE_TYPE_BATCH_MEM_OP
    CONDITIONAL = abi.CU_GRAPH_NODE_TYPE_CONDITIONAL


NOTHING = HostCall(lambda: None, is_short=True)


class Work:
    """One operation, whose arguments have been checked and copied.

    `piece` is what a queue runs: a launch, a `Copy`, a `Fill` or a `HostCall`. It may instead be a function, which
    the issuing thread calls each time that the work is issued: when it is submitted, or when its graph is launched.
    That function returns the piece to run, or None if there is nothing left to do.

    `details` is what a graph reports as the node's parameters. For an allocation or a free it is the `GraphMemory`.
    """

    __slots__ = ("details", "piece", "type")

    def __init__(
        self, type: NodeType, piece: Piece | Callable[[], Piece | None] = NOTHING, details: Any = None
    ) -> None:
        self.type = type
        self.piece = piece
        self.details = details

    def issue(self) -> Piece:
        piece = self.piece
        if isinstance(piece, Piece):
            return piece
        return piece() or NOTHING


class _UnlessFailed(Piece):
    """Drops a piece if a kernel of its context has failed by the time that its turn comes."""

    __slots__ = ("context", "piece", "stays_in_flight")

    def __init__(self, piece: Piece, context: Context) -> None:
        self.piece = piece
        self.context = context
        self.stays_in_flight = piece.stays_in_flight

    def run(self) -> None:
        if self.piece.survives_failure or not self.context.sticky:
            self.piece.run()


def fail(context: Context, error: Exception) -> None:
    """Makes the first failure of a context's work its sticky error, which the program hears of at its next call."""
    if context.sticky:
        return
    printed.flush()
    if SESSION.checker:
        from pumice.cuda.checks.failures import reported

        error = reported(error)
    if isinstance(error, Error):
        status = status_of(error)
    else:
        traceback.print_exception(error)
        status = Status.UNKNOWN
    context.sticky = status
    # A kernel in another stream may be waiting for the one that has failed. Other contexts' kernels must go on.
    backend = context.device.backend
    streams = [queue for queue in busy_queues() if isinstance(queue, StreamQueue) and queue.backend is backend]
    if all(queue.context is context for queue in streams):
        backend.stop_kernels()


def raise_failure(context: Context) -> None:
    if context.sticky:
        raise CudaError(context.sticky)


def poll(is_ready: Callable[[], bool], context: Context) -> None:
    """Waits for something that nobody announces, such as a store to memory. A failure of the context ends the wait."""
    seconds = _FIRST_POLL_SECONDS
    while not is_ready() and not context.sticky:
        time.sleep(seconds)
        seconds = min(2 * seconds, _LAST_POLL_SECONDS)


@dataclass(eq=False)
class Capture:
    graph: Graph
    mode: int
    streams: list[Stream]  # the first began the capture, and the others joined it by waiting for its events
    owns_graph: bool = True  # it is false if the program gave the graph
    id: int = field(default_factory=count(1).__next__)
    thread: int = field(default_factory=threading.get_ident)
    is_invalidated: bool = False
    dropped: Dependencies = field(default_factory=dict)  # the nodes that the program took out of a stream's tail

    def blocks_legacy_stream_of(self, context: Context) -> bool:
        return any(stream.is_blocking and stream.context is context for stream in self.streams)

    def invalidate(self, status: Status) -> NoReturn:
        """A call that breaks a rule of capture fails, and so does all that is captured after it."""
        self.is_invalidated = True
        raise CudaError(status)

    def end(self) -> None:
        CAPTURES.remove(self)
        self.graph.recapture = None
        self.streams[0].context.at_end.pop(self, None)
        while self.streams:
            stream = self.streams.pop()
            stream.capture = None
            stream.tail = {}

    def abandon(self) -> None:
        self.end()
        if self.owns_graph:
            self.graph.destroy()


CAPTURES: list[Capture] = []  # those that are in progress, on any thread
_STREAM_IDS = count(1)


class StreamQueue(Queue):
    """A busy queue outlives its stream, so the queue is what says how it is ordered with the others."""

    def __init__(self, context: Context, is_blocking: bool, is_legacy: bool) -> None:
        super().__init__(context.device.backend, lambda error: fail(context, error))
        self.context = context
        self.is_blocking = is_blocking
        self.is_legacy = is_legacy
        self.title = "default stream" if is_legacy else "stream"


def busy_queues_of(context: Context) -> list[StreamQueue]:
    return [queue for queue in busy_queues() if isinstance(queue, StreamQueue) and queue.context is context]


class Stream:
    """`new_stream` makes these."""

    def __init__(self, context: Context, flags: int = 0, is_legacy: bool = False) -> None:
        self.context = context
        self.flags = flags
        self.is_legacy = is_legacy
        self.is_blocking = not flags & abi.CU_STREAM_NON_BLOCKING
        self.id = next(_STREAM_IDS)
        self.queue = StreamQueue(context, self.is_blocking, is_legacy)
        self.attributes: dict[int, bytes] = {}  # those that have been set
        self.capture: Capture | None = None
        self.tail: Dependencies = {}  # what the next captured node depends on
        self.lent_arrays: Any = None  # what cudaStreamGetCaptureInfo last returned, which the program may be reading

    def submit(self, work: Work) -> None:
        """Has the work run in the stream's order, or adds it to the graph that is being captured."""
        if self.capture:
            require(not self.capture.is_invalidated, Status.CAPTURE_INVALIDATED)
            self.tail = self.capture.graph.append(work, self.tail)
            return
        if CAPTURES:
            self.refuse_capture()
        self.enqueue(work.issue())

    def run(self, work: Work) -> None:
        """Submits the work and waits for it. It raises the context's failure, if there is one by then."""
        self.refuse_capture()
        self._run_piece(work.issue())

    # An unnoticed wait is Pumice's own, where a GPU would make none. The checker does not let programs rely on it.
    run_unnoticed = run

    def _run_piece(self, piece: Piece) -> None:
        piece = _UnlessFailed(piece, self.context)
        if busy_queues():
            self._follow_default_stream()
        if self.queue.is_idle:
            self.queue.run(piece)
        else:
            self.queue.submit(piece)
            wait_for_fence(self.queue.fence(), self.context)
        if printed.HELD:
            printed.flush()
        raise_failure(self.context)

    def enqueue(self, piece: Piece) -> None:
        """The caller has seen to it that the stream is not being captured."""
        if busy_queues():
            self._follow_default_stream()
        if piece.is_short and self.queue.is_idle:
            self.queue.submit(piece)
        else:
            exiting.arrange()
            self.queue.submit(_UnlessFailed(piece, self.context))

    def fence(self) -> Fence:
        """Returns a fence that is reached when work that is submitted now could start."""
        if busy_queues():
            self._follow_default_stream()
        return self.queue.fence()

    def wait_for(self, fence: Fence) -> None:
        if busy_queues():
            self._follow_default_stream()
        self.queue.wait_for(fence)

    @property
    def is_idle(self) -> bool:
        return self.queue.is_idle and not self._implied_queues()

    def query(self) -> bool:
        """Tells the program whether the stream is idle."""
        return self.is_idle

    def wait(self) -> None:
        """Waits for the stream's work. It raises the context's failure, if there is one by then."""
        if busy_queues():
            _wait_for_queues([self.queue, *self._implied_queues()])
        if printed.HELD:
            printed.flush()
        if self.context.sticky:
            raise CudaError(self.context.sticky)

    wait_unnoticed = wait

    def note_write(self, name: str, spans: list[Span]) -> None:
        """Tells the checker, if there is one, of something that counts as a write in the stream's order."""

    def refuse_capture(self) -> None:
        """Fails if the stream is being captured, or if it is the legacy stream and would wait for one that is."""
        if self.capture:
            self.capture.invalidate(Status.CAPTURE_UNSUPPORTED)
        if self.is_legacy:
            for capture in list(CAPTURES):
                if capture.blocks_legacy_stream_of(self.context):
                    capture.invalidate(Status.CAPTURE_IMPLICIT)

    def _implied_queues(self) -> list[StreamQueue]:
        """The legacy stream waits for its context's blocking streams, and each of those waits for it."""
        if not self.is_blocking:
            return []
        queues = busy_queues_of(self.context)
        return [queue for queue in queues if queue.is_blocking and queue.is_legacy != self.is_legacy]

    def _follow_default_stream(self) -> None:
        for queue in self._implied_queues():
            self.queue.wait_for(queue.fence())


def new_stream(context: Context, flags: int = 0, is_legacy: bool = False) -> Stream:
    if not SESSION.checker:
        return Stream(context, flags, is_legacy)
    from pumice.cuda.checks.streams import CheckedStream

    return CheckedStream(context, flags, is_legacy)


def wait_for_fence(fence: Fence, context: Context) -> None:
    """A Python program's Ctrl-C is held until this call returns, so after a while it fails the context's work.

    That ends the waits for memory and the loops of graphs, which stopping a kernel would not.
    """
    held_seconds = 0.0
    while not fence.wait(_CTRL_C_POLL_SECONDS):
        if _is_ctrl_c_held():
            held_seconds += _CTRL_C_POLL_SECONDS
        if held_seconds > _CTRL_C_GRACE_SECONDS:
            fail(context, LaunchError("the wait for a stream was interrupted"))


def _is_ctrl_c_held() -> bool:
    if embedding.is_embedded:
        return False
    return ctrl_c.is_held() and raises_keyboard_interrupt()


def _wait_for_queues(queues: Iterable[StreamQueue]) -> None:
    # Python may run a client's finalizer on a stream's own thread. The memory that it frees is kept for the work.
    if is_queues_thread():
        return
    for fence, context in [(queue.fence(), queue.context) for queue in queues]:
        wait_for_fence(fence, context)


def wait_for_context(context: Context) -> None:
    """Waits for all the context's streams, even destroyed ones. A failure is left in `context.sticky`."""
    if SESSION.checker:
        with SESSION.checker.waiting_for(context):
            _wait_for_queues(busy_queues_of(context))
    elif busy_queues():
        _wait_for_queues(busy_queues_of(context))
    if printed.HELD:
        printed.flush()


def wait_for_gpu(gpu: Gpu) -> None:
    """Waits for the streams of all the GPU's contexts. A failure is left in its context's `sticky`."""
    with SESSION.checker.waiting_for(*gpu.active) if SESSION.checker else nullcontext():
        streams = [queue for queue in busy_queues() if isinstance(queue, StreamQueue)]
        _wait_for_queues(queue for queue in streams if queue.context.gpu is gpu)
    printed.flush()


_CREATING = threading.Lock()


def stream_of(handle: int) -> Stream:
    """The handles of the default streams name those of the current context."""
    if handle > abi.CU_STREAM_PER_THREAD:
        return SESSION.get(handle, Stream)
    context = SESSION.thread.current
    if (handle or SESSION.thread.null_stream) == abi.CU_STREAM_PER_THREAD:
        if not hasattr(context.per_thread, "stream"):
            context.per_thread.stream = new_stream(context)
        stream: Stream = context.per_thread.stream
        return stream
    legacy: Stream = context.legacy_stream or _create_legacy_stream(context)
    return legacy


def _create_legacy_stream(context: Context) -> Stream:
    with _CREATING:
        stream: Stream = context.legacy_stream or new_stream(context, is_legacy=True)
        context.legacy_stream = stream
        return stream


@contextmanager
def within(context: Context) -> Iterator[None]:
    """Makes a context current, for describing work that belongs to it."""
    SESSION.push(context)
    try:
        yield
    finally:
        SESSION.pop()


def refuse_unsafe_call() -> None:
    """Fails if a capture forbids calls that a graph could not replay, such as cudaMalloc.

    The rules are those of cudaThreadExchangeStreamCaptureMode.
    """
    for capture in list(CAPTURES):
        mode = SESSION.thread.capture_mode
        if capture.thread == threading.get_ident():
            is_forbidden = abi.CU_STREAM_CAPTURE_MODE_RELAXED not in (mode, capture.mode)
        else:
            is_forbidden = mode == capture.mode == abi.CU_STREAM_CAPTURE_MODE_GLOBAL
        if is_forbidden:
            capture.invalidate(Status.CAPTURE_UNSUPPORTED)
