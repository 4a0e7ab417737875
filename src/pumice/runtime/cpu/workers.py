"""The threads that run blocks, one for each core. They hold no GIL while they do."""

from __future__ import annotations

import mmap
import os
import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import NamedTuple

from pumice.runtime.cpu.memory import address_of, reserve

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Code(NamedTuple):
    """A kernel's `work` function, and where its shared, private and frame memory lie in a thread's workspace."""

    work: Callable[..., None]
    offsets: tuple[int, int, int]
    workspace_bytes: int


class _Pool:
    def __init__(self) -> None:
        self.workspaces: deque[mmap.mmap] = deque()  # those that are not in use
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def work(self, code: Code, record: bytearray, launcher: bool) -> None:
        try:
            pages = self.workspaces.pop()
        except IndexError:
            pages = reserve(code.workspace_bytes)
        if len(pages) < code.workspace_bytes:
            pages = reserve(code.workspace_bytes)
        start, (shared, private, frame) = address_of(pages), code.offsets
        code.work(address_of(record), start + shared, start + private, start + frame, launcher)
        self.workspaces.append(pages)

    def reset(self) -> None:
        self.calls: SimpleQueue[tuple[Code, bytearray]] = SimpleQueue()
        self.helpers = 0

    def help(self) -> None:
        while True:
            self.work(*self.calls.get(), launcher=False)

    def run(self, code: Code, record: bytearray, threads: int) -> None:
        """The calling thread is one of the `threads`, and returns when every block has run."""
        for helper in range(threads - 1):
            if helper == self.helpers:
                self.helpers += 1
                threading.Thread(target=self.help, name="pumice-worker", daemon=True).start()
            self.calls.put((code, record))
        self.work(code, record, launcher=True)


POOL = _Pool()
