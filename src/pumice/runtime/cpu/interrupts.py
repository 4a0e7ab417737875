"""Lets Ctrl-C end a kernel. Python cannot act on a signal while its main thread runs one, but another thread can."""

from __future__ import annotations

import ctypes
import os
import select
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

INTERRUPTED = (1 << 20) - 1  # as the number of a fault


class Interrupts:
    def __init__(self, stop: ctypes.c_int32) -> None:
        self.stop = stop
        self.forget()
        os.register_at_fork(after_in_child=self.forget)

    def forget(self) -> None:
        self.pipe: tuple[int, int] | None = None
        self.other = -1  # where the program itself wants to hear of signals, as asyncio does
        self.lock = threading.Lock()

    def during(self, launch: Callable[[bytes], int], record: bytes) -> int:
        """For the main thread. The KeyboardInterrupt is Python's own, once the kernel has stopped."""
        if not self.pipe:
            self.pipe = os.pipe()
            for end in self.pipe:
                os.set_blocking(end, False)
            threading.Thread(target=self.listen, args=self.pipe[:1], name="pumice-interrupts", daemon=True).start()
        try:
            self.other = signal.set_wakeup_fd(self.pipe[1])
            try:
                return launch(record)
            finally:
                signal.set_wakeup_fd(self.other)
        except KeyboardInterrupt:  # it may have come too late to stop this launch, and must not stop the next
            self.hear(self.pipe[0])
            self.stop.value = 0
            raise

    def listen(self, pipe: int) -> None:
        waiting = select.poll()
        waiting.register(pipe, select.POLLIN)
        while waiting.poll():
            self.hear(pipe)

    def hear(self, pipe: int) -> None:
        with self.lock, suppress(OSError):
            numbers = os.read(pipe, 4096)
            if signal.SIGINT in numbers and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                self.stop.value = INTERRUPTED
            if self.other >= 0:
                os.write(self.other, numbers)
