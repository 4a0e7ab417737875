"""Tells a user at a terminal that a long silence is the compiler's, and not a hang."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import perf_counter

from pumice.frontends.library import plain_names
from pumice.signals import signals_blocked

QUIET_SECONDS = 2.0
_STDERR = 2
_LONGEST_NAME = 60

# The time that compiles have taken since the last message. It lets many short compiles count as one long one.
_silent_seconds = 0.0


@contextmanager
def announced(name: str) -> Iterator[None]:
    """Names what is being compiled, once compiling has gone on for `QUIET_SECONDS` without a word."""
    global _silent_seconds
    if not os.isatty(_STDERR):
        yield
        return
    has_spoken = threading.Event()

    def speak() -> None:
        shown, *_ = *plain_names(name), name
        with suppress(OSError):
            os.write(_STDERR, os.fsencode(f"pumice: compiling {shown[:_LONGEST_NAME]} ...\n"))
        has_spoken.set()

    start = perf_counter()
    timer = threading.Timer(max(QUIET_SECONDS - _silent_seconds, 0), speak)
    with signals_blocked(), suppress(RuntimeError):  # the process may have no room for another thread
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _silent_seconds = 0.0 if has_spoken.is_set() else _silent_seconds + perf_counter() - start
