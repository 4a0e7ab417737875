"""Queues run work in order, and fences mark points in that order.

Submitting never waits for the work. A short piece on an idle queue runs at once in the caller, where no program
could tell. Everything else goes to the queue's own thread, which starts on demand and ends when it has been idle.
"""

from __future__ import annotations

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import TYPE_CHECKING
from weakref import WeakSet

from pumice.errors import Error, LaunchError
from pumice.float_mode import in_default_float_mode
from pumice.runtime.recording import new_track
from pumice.runtime.work import Piece
from pumice.signals import signals_blocked

if TYPE_CHECKING:
    from pumice.runtime.backend import Backend

# A queue's thread ends after this long without work, so that forgotten queues cost nothing.
_IDLE_SECONDS = 2.0
# At exit, unfinished work has this long to print what it has to. It may be waiting for a host that has gone.
_EXIT_SECONDS = 2.0
_THREAD_NAME = "pumice-queue"

# The queues that have unfinished work, of all back ends.
_BUSY: set[Queue] = set()
_ALL: WeakSet[Queue] = WeakSet()


class Fence:
    """A point in a queue's order. `Fence()` makes one that the host completes itself, with `signal`."""

    __slots__ = ("__weakref__", "_backend", "_signalled", "failure", "time")

    def __init__(self, backend: Backend | None = None, is_done: bool = False) -> None:
        self._backend = backend
        # When the fence was reached, by `time.perf_counter`, or None until then.
        self.time = perf_counter() if is_done else None
        # The failure that the queue had at that point.
        self.failure: Exception | None = None
        self._signalled = None if is_done else threading.Event()

    @property
    def is_done(self) -> bool:
        return self.time is not None

    def signal(self, failure: Exception | None = None) -> None:
        if self._signalled and self.time is None:
            self.failure = failure
            self.time = perf_counter()
            self._signalled.set()

    def wait(self, timeout: float | None = None) -> bool:
        """Returns whether the fence was reached. It raises no failure. Ctrl-C ends the wait and the running kernels."""
        if self.time is not None or not self._signalled:
            return True
        try:
            return self._signalled.wait(timeout)
        except KeyboardInterrupt:
            if self._backend:
                self._backend.stop_kernels()
            raise


class _Signal(Piece):
    __slots__ = ("fence", "queue")
    survives_failure = True

    def __init__(self, queue: Queue, fence: Fence) -> None:
        self.queue = queue
        self.fence = fence

    def run(self) -> None:
        self.fence.signal(self.queue.failure)


class _Wait(Piece):
    __slots__ = ("fence",)
    survives_failure = True

    def __init__(self, fence: Fence) -> None:
        self.fence = fence

    def run(self) -> None:
        self.fence.wait()


class Queue:
    """Any thread may use a queue. Different queues make progress together.

    A piece of work fails by raising an exception. The queue keeps the first as `failure`, and drops the launches,
    copies and fills that follow, until `synchronize` has raised it. A queue that has `on_failure` passes each failure
    to that function instead, in the thread that ran the work, and goes on.
    """

    def __init__(self, backend: Backend, on_failure: Callable[[Exception], None] | None = None) -> None:
        self.backend = backend
        self.on_failure = on_failure
        self.failure: Exception | None = None
        # The pieces that have been handed to the queue's thread, and those of them that it has finished.
        self.submitted = 0
        self.finished = 0
        self.title = "queue"  # in a timeline
        self._track = new_track()
        self._reset()
        _ALL.add(self)
        backend.may_have_unfinished_work = True

    def _reset(self) -> None:
        # A piece stays here until it has finished.
        self._pending: deque[Piece] = deque()
        # Whoever runs a piece has the turn. Only the queue's own thread ever waits for it.
        self._turn = threading.RLock()
        self._state = threading.RLock()
        # True wakes the thread for work, and False lets it end if there is none.
        self._doorbell: SimpleQueue[bool] = SimpleQueue()
        self._thread: threading.Thread | None = None

    @property
    def is_idle(self) -> bool:
        """Whether all the work that has been submitted has finished."""
        return not self._pending

    def submit(self, work: Piece) -> None:
        """Has the work run after all that was submitted before. The same piece may be submitted many times."""
        if self._pending or not work.is_short or not self._run_here(work):
            self._hand_over(work)

    def run(self, work: Piece) -> None:
        """Submits the work and waits for it. On an idle queue it runs in the caller, however long it is."""
        if self._pending or not self._run_here(work):
            self._hand_over(work)
            self.fence().wait()

    def fence(self) -> Fence:
        """Returns a fence that is reached when all the work so far has finished."""
        if not self._pending:
            fence = Fence(self.backend, is_done=True)
            fence.failure = self.failure
            return fence
        fence = Fence(self.backend)
        self._hand_over(_Signal(self, fence))
        return fence

    def wait_for(self, fence: Fence) -> None:
        """Holds back the work that is submitted from now on, until the fence is reached. It may be any queue's."""
        if fence.time is None:
            self._hand_over(_Wait(fence))

    def synchronize(self) -> None:
        """Waits for all the work so far, and raises the failure if there was one."""
        if self._pending:
            if threading.current_thread() is self._thread:
                raise Error("a host function cannot wait for the queue that is running it")
            self.fence().wait()
        if self.failure:
            failure = self.failure
            self.failure = None
            raise failure

    def _run_here(self, work: Piece) -> bool:
        try:
            if not self._turn.acquire(False):
                return False
            self._perform(work, is_last=True)
        except BaseException:
            # Ctrl-C may have come before the turn was taken.
            with suppress(RuntimeError):
                self._turn.release()
            raise
        self._turn.release()
        return True

    def _perform(self, work: Piece, is_last: bool) -> None:
        """`is_last` is false if the device itself will order the next piece after this one."""
        try:
            if not self.failure or work.survives_failure:
                if self._track:
                    self._track.run(self, work)
                else:
                    work.run()
            if work.stays_in_flight and is_last:
                self.backend.finish_launches()
        except Exception as error:
            if self.on_failure:
                self.on_failure(error)
            elif not self.failure:
                self.failure = error

    def _hand_over(self, work: Piece) -> None:
        with self._state:
            if not self._thread:
                thread = threading.Thread(target=self._serve, name=_THREAD_NAME, daemon=True)
                with signals_blocked():
                    thread.start()
                self._thread = thread
            if not self._pending:
                self._doorbell.put(True)
                _BUSY.add(self)
            self.submitted += 1
            self._pending.append(work)

    @in_default_float_mode
    def _serve(self) -> None:
        while self._await_work():
            while self._pending:
                self._run_next()

    def _await_work(self) -> bool:
        """Returns False once this thread has given the queue up."""
        try:
            is_wanted = self._doorbell.get(timeout=_IDLE_SECONDS)
        except Empty:
            is_wanted = False
        # Whoever rang may still be adding the work.
        with self._state:
            if is_wanted or self._pending:
                return True
            self._thread = None
            return False

    def _end_idle_thread(self) -> None:
        thread = self._thread
        if thread and self.is_idle:
            self._doorbell.put(False)
            thread.join(_EXIT_SECONDS)

    def _run_next(self) -> None:
        pending = self._pending
        work = pending[0]
        if isinstance(work, _Signal):
            # Whoever has seen the last fence must find the queue idle.
            with self._state:
                self._retire()
                work.run()
            return
        with self._turn:
            self._perform(work, is_last=len(pending) == 1 or not pending[1].stays_in_flight)
        with self._state:
            self._retire()

    def _retire(self) -> None:
        self.finished += 1
        if len(self._pending) == 1:
            _BUSY.discard(self)
        self._pending.popleft()

    def _abandon(self) -> None:
        """A forked process has none of the threads, so the work in progress will never finish there."""
        abandoned = self._pending
        self._reset()
        self.finished = self.submitted
        if abandoned:
            self.failure = LaunchError("the process was forked while this queue had unfinished work")
        for work in abandoned:
            if isinstance(work, _Signal):
                work.fence.signal(self.failure)


def busy_queues() -> tuple[Queue, ...]:
    """Returns the queues of all back ends that have unfinished work. It takes no lock, so a finalizer may call it."""
    return tuple(_BUSY)


def is_queues_thread() -> bool:
    return threading.current_thread().name == _THREAD_NAME


def queues_of(backend: Backend) -> list[Queue]:
    return [queue for queue in tuple(_ALL) if queue.backend is backend]


@atexit.register
def finish_at_exit() -> None:
    """Gives unfinished work a little time, and then ends it, so that no kernel runs while the process is torn down."""
    wait_for_all(_EXIT_SECONDS)
    for queue in busy_queues():
        queue.on_failure = None
        queue.failure = LaunchError("the process is exiting")
        queue.backend.stop_kernels()
    wait_for_all(_EXIT_SECONDS / 10)
    # The main thread would otherwise destroy these threads' local objects. One of SciPy's then leaves an exception
    # behind, which makes the exit status 120.
    for queue in tuple(_ALL):
        queue._end_idle_thread()


def wait_for_all(seconds: float) -> bool:
    """Returns whether the work that all queues have now has finished within this time."""
    deadline = perf_counter() + seconds
    fences = [queue.fence() for queue in busy_queues()]
    return all(fence.wait(max(deadline - perf_counter(), 0)) for fence in fences)


def _after_fork() -> None:
    _BUSY.clear()
    for queue in _ALL:
        queue._abandon()


os.register_at_fork(after_in_child=_after_fork)
