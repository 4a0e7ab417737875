"""Keeps the program's signals away from Pumice's threads."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_CRASHES = {signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE}


@contextmanager
def signals_blocked() -> Iterator[None]:
    """Threads that start within this context never take a signal that is meant for the program's own."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - _CRASHES)
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
