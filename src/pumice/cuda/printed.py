"""Holds what kernels print until the host synchronises, as "Formatted Output" in the programming guide describes.

So the host's own output comes first, as on a GPU. Unlike a GPU, Pumice also writes the text at exit, and loses none.
"""

from __future__ import annotations

import os
import threading

from pumice.runtime.services import write_out

# This is the default size of a GPU's buffer. More text than this is written without waiting for the host.
_MOST_BYTES = 1 << 20

HELD = bytearray()
_LOCK = threading.RLock()


def hold(text: bytes) -> None:
    with _LOCK:
        HELD.extend(text)
    if len(HELD) > _MOST_BYTES:
        flush()


def flush() -> None:
    with _LOCK:
        text = bytes(HELD)
        HELD.clear()
        if text:
            write_out(text)


# The parent writes what it held when it forked.
os.register_at_fork(after_in_child=HELD.clear)
