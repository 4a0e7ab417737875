"""The lock that guards all the checker's state."""

from __future__ import annotations

import gc
import os
import threading


class _Lock:
    """Python's collector pauses while this is held, since a client's finalizer may wait for work that needs it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._was_collecting: list[bool] = []  # one for each level of nesting

    def __enter__(self) -> None:
        self._lock.acquire()
        was_collecting = gc.isenabled()
        gc.disable()
        self._was_collecting.append(was_collecting)

    def __exit__(self, *exception: object) -> None:
        if self._was_collecting.pop():
            gc.enable()
        self._lock.release()

    def renew(self) -> None:
        """A forked process lacks the thread that may have held the lock."""
        if any(self._was_collecting):
            gc.enable()
        self._lock = threading.RLock()
        self._was_collecting = []


LOCK = _Lock()
os.register_at_fork(after_in_child=LOCK.renew)
