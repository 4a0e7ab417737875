"""Runs a function when the process exits, even if it is a native program, which never shuts its Python down."""

from __future__ import annotations

import atexit
import ctypes
import os
from collections.abc import Callable

_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def call_at_exit(function: Callable[[], None]) -> None:
    """The function runs before the destructors of the libraries that are loaded now, and not in a forked process.

    C's `exit` cannot call it once Python has gone. So Python's own exit calls it early, by the means that unloading a
    library uses.
    """
    process = os.getpid()

    def handle(_: int) -> None:
        if os.getpid() == process:
            function()

    handler = _HANDLER(handle)
    library = ctypes.c_void_p(id(handler))  # any unique address stands for a library
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](handler, None, library)
    # The argument keeps the handler alive.
    atexit.register(lambda handler: libc["__cxa_finalize"](library), handler)
