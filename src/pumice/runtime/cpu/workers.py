"""The threads that run blocks, one for each core. They hold no GIL while they do."""

from __future__ import annotations

import mmap
import os
import threading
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


class _Workspace(threading.local):
    pages: mmap.mmap | None = None
    size = address = 0

    def run(self, code: Code, record: bytearray, launcher: bool) -> None:
        if code.workspace_bytes > self.size:
            self.pages, self.size = reserve(code.workspace_bytes), code.workspace_bytes
            self.address = address_of(self.pages)
        shared, private, frame = code.offsets
        code.work(address_of(record), self.address + shared, self.address + private, self.address + frame, launcher)


class _Pool:
    def __init__(self) -> None:
        self.workspace = _Workspace()
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.calls: SimpleQueue[tuple[Code, bytearray]] = SimpleQueue()
        self.helpers = 0

    def help(self) -> None:
        while True:
            self.workspace.run(*self.calls.get(), launcher=False)

    def run(self, code: Code, record: bytearray, threads: int) -> None:
        """The calling thread is one of the `threads`, and returns when every block has run."""
        for helper in range(threads - 1):
            if helper == self.helpers:
                self.helpers += 1
                threading.Thread(target=self.help, name="pumice-worker", daemon=True).start()
            self.calls.put((code, record))
        self.workspace.run(code, record, launcher=True)


POOL = _Pool()
