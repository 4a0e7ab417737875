"""Decides which channel a thread's work goes to.

All work takes turns at one main channel, which keeps it in order. A kernel that may wait on global memory *blocks* that
channel until it ends. What it waits for may be another thread's work, which therefore goes to a *spare* meanwhile: a
further VkQueue or, since lavapipe has only one, a further logical device that imports the first one's memory.
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pumice.errors import Error
from pumice.runtime.vulkan.channel import Channel
from pumice.runtime.vulkan.logical_device import LogicalDevice

_POLL_SECONDS = 0.002  # how often a thread that waits for its turn looks whether the main channel is blocked
_PATIENCE_SECONDS = 5.0  # work that finds no spare says so after this long


class Turns:
    def __init__(self, device: LogicalDevice) -> None:
        self.device = device
        self.main = Channel(device, 0)
        # The name of the kernel that blocks the main channel, if one does. All the work before it has finished.
        self.blocker: str | None = None
        self._main_lock = threading.RLock()  # it is taken before the back end's own lock
        self._unused_queues = list(range(1, device.adapter.queue_count))
        self._spares: list[Channel] = []
        self._idle_spares: list[Channel] = []

    @contextmanager
    def take(self, can_go_without: bool = False) -> Iterator[Channel | None]:
        """Yields the main channel or, while that is blocked, None to a caller that can go without, or else a spare.

        Work on a spare has finished when the turn ends.
        """
        complain_at = time.monotonic() + _PATIENCE_SECONDS
        while not self._main_lock.acquire(timeout=_POLL_SECONDS):
            blocker = self.blocker
            if blocker is None:
                continue
            if can_go_without:
                yield None
                return
            if spare := self._find_spare():
                try:
                    yield spare
                    spare.wait()
                    if spare.device is not self.device:
                        spare.device.destroy_unused()
                finally:
                    self._idle_spares.append(spare)
                return
            if time.monotonic() > complain_at:
                complain_at = float("inf")
                self._complain(blocker)
        try:
            yield self.main
        finally:
            self._main_lock.release()

    @contextmanager
    def blocked_by(self, kernel_name: str) -> Iterator[None]:
        """The caller has the main channel, which is idle."""
        try:
            self.blocker = kernel_name
            yield
        finally:
            self.blocker = None

    def _find_spare(self) -> Channel | None:
        try:
            return self._idle_spares.pop()
        except IndexError:
            spare = self._open_spare()
        if spare:
            self._spares.append(spare)
        return spare

    def _open_spare(self) -> Channel | None:
        adapter = self.device.adapter
        try:
            return Channel(self.device, self._unused_queues.pop())
        except IndexError:
            # The waiting kernel may have taken all the threads that lavapipe has in this instance.
            return Channel(LogicalDevice(adapter.apart()), 0) if adapter.uses_host_addresses else None

    def _complain(self, blocker: str) -> None:
        """This is no error, since the kernel may only be slow, or be waiting for the host."""
        print(
            f"pumice: {blocker} seems to be waiting, and {self.device.adapter.name} has no queue left for other work. "
            "If it waits for that work, it will never end: use the cpu device",
            file=sys.stderr,
        )

    def try_to_flush(self) -> bool:
        """Submits what the main channel has held back. Returns False if another thread's turn is in the way."""
        if self.main.held is None:
            return True
        if not self._main_lock.acquire(blocking=False):
            return False
        try:
            self.main.flush()
        except Error as error:
            self.main.failures.append(str(error))
        finally:
            self._main_lock.release()
        return True

    def close(self) -> None:
        """A device that is still in use at exit may never become idle, and is left to the operating system."""
        if len(self._idle_spares) < len(self._spares) or not self._main_lock.acquire(timeout=_POLL_SECONDS):
            return
        channels = [*self._spares, self.main]
        for channel in channels:
            channel.destroy()
        for device in {channel.device for channel in channels}:
            device.destroy()
        self._main_lock.release()
