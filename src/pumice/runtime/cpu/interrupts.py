"""Lets Ctrl-C end a kernel. Python cannot act on a signal while its main thread runs one, but another thread can."""

from __future__ import annotations

import ctypes
import os
import select
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

from pumice.ir.abi import INTERRUPTED
from pumice.signals import signals_blocked

_NO_FILE = -1
_CACHE_LINE_BYTES = 64
_PIPE_READ_BYTES = 4096


def raises_keyboard_interrupt() -> bool:
    """Only then may Ctrl-C end a kernel. A program with its own handler may go on, and would have partial results."""
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _new_stop_word() -> ctypes.c_int32:
    """Kernels poll a stop word, so it shares its cache line with nothing."""
    return ctypes.c_int32.from_buffer(bytearray(2 * _CACHE_LINE_BYTES), _CACHE_LINE_BYTES)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.stop = _new_stop_word()


_THREAD = _Thread()


class Interrupts:
    """Python writes the number of each signal to a pipe, and a listening thread sets the launch's stop word."""

    def __init__(self) -> None:
        self.stop = _new_stop_word()
        self.main_stop_address = ctypes.addressof(self.stop)
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.stop.value = 0
        self.read_end = _NO_FILE
        self.write_end = _NO_FILE
        self.programs_pipe = _NO_FILE  # where the program itself wants to hear of signals, as asyncio does
        self.lock = threading.Lock()
        # Whose kernel the main thread is running, if it is one that may run long.
        self.main_owner: object = None
        # The stop word and the owner of each such kernel of the other threads, by the word's address.
        self.others: dict[int, tuple[ctypes.c_int32, object]] = {}

    @property
    def is_running(self) -> bool:
        return self.main_owner is not None or bool(self.others)

    def run_stoppably(self, launch: Callable[[bytes], int], record: Callable[[int], bytes], owner: object) -> int:
        """This is for the other threads. `record` describes the launch, given the address of its stop word."""
        word = _THREAD.stop
        address = ctypes.addressof(word)
        word.value = 0
        self.others[address] = word, owner
        try:
            return launch(record(address))
        finally:
            del self.others[address]

    def run_interruptibly(self, launch: Callable[[bytes], int], record: bytes, owner: object) -> int:
        """Only the main thread may call this. Python raises its own KeyboardInterrupt once the kernel has stopped."""
        if self.write_end == _NO_FILE:
            self.start_listener()
        try:
            self.main_owner = owner
            self.programs_pipe = signal.set_wakeup_fd(self.write_end)
            try:
                return launch(record)
            finally:
                signal.set_wakeup_fd(self.programs_pipe)
        except KeyboardInterrupt:  # it may have come too late to stop this launch, and must not stop the next
            self.read_signals()
            raise
        finally:
            self.main_owner = None
            self.stop.value = 0

    def stop_kernel(self, owner: object = None) -> None:
        """Ends one owner's running kernels, or everyone's."""
        if owner in (None, self.main_owner):
            self.stop_main_kernel()
        for word, its_owner in [*self.others.values()]:
            if owner in (None, its_owner):
                word.value = INTERRUPTED

    def stop_main_kernel(self) -> None:
        if self.main_owner is not None:
            self.stop.value = INTERRUPTED

    def start_listener(self) -> None:
        self.read_end, write_end = os.pipe()
        os.set_blocking(self.read_end, False)
        os.set_blocking(write_end, False)
        with signals_blocked():
            threading.Thread(target=self.listen, name="pumice-interrupts", daemon=True).start()
        self.write_end = write_end

    def listen(self) -> None:
        waiting = select.poll()
        waiting.register(self.read_end, select.POLLIN)
        while waiting.poll():
            self.read_signals()

    def read_signals(self) -> None:
        with self.lock, suppress(OSError):
            numbers = os.read(self.read_end, _PIPE_READ_BYTES)
            if signal.SIGINT in numbers and raises_keyboard_interrupt():
                self.stop_main_kernel()
            if self.programs_pipe not in (_NO_FILE, self.write_end):
                os.write(self.programs_pipe, numbers)


INTERRUPTS = Interrupts()
