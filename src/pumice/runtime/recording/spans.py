"""Records what takes time, each on the track of the queue or the thread that does it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from time import monotonic
from typing import TYPE_CHECKING, Any

from pumice.float_mode import ForeignFloatModeError
from pumice.profiling import log
from pumice.runtime.recording import log_path
from pumice.runtime.work import HostCall, Piece

if TYPE_CHECKING:
    from pumice.runtime.queues import Queue

_TRACK_NUMBERS = count(1)


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.track: str | None = None  # that of the queue whose work this thread is running


_THIS_THREAD = _ThisThread()


def writer() -> log.LogWriter:
    return log.LogWriter(log_path())


@contextmanager
def span(activity: str, name: str, is_counting: bool = False, **details: Any) -> Iterator[None]:
    """Work that fails is recorded too. A launch in a foreign float mode has done nothing, and will be made again."""
    thread = threading.current_thread().name
    track = f"compiles ({thread})" if activity == log.COMPILE else _THIS_THREAD.track or f"launches ({thread})"
    has_happened = True
    start = monotonic()
    try:
        yield
    except ForeignFloatModeError:
        has_happened = False
        raise
    finally:
        if has_happened:
            seconds = monotonic() - start
            writer().span(log.Span(activity, name, os.getpid(), track, start, seconds, details, is_counting))


def _name_of(work: Piece) -> str | None:
    """A launch has no name, since it records itself. The runtime's own short calls are of no interest."""
    while isinstance(wrapped := getattr(work, "piece", None), Piece):
        work = wrapped
    is_shown = work.name != Piece.name and not (isinstance(work, HostCall) and work.is_short)
    return work.name if is_shown else None


class Track:
    """A queue's row in the timeline."""

    def __init__(self) -> None:
        self.number = next(_TRACK_NUMBERS)

    def run(self, queue: Queue, work: Piece) -> None:
        outer = _THIS_THREAD.track
        _THIS_THREAD.track = f"{queue.title} {self.number}"
        try:
            with span(log.OTHER_WORK, name) if (name := _name_of(work)) else nullcontext():
                work.run()
        finally:
            _THIS_THREAD.track = outer
