"""Sets up the Python that a library of stubs has started in a native program, so that the program notices little."""

from __future__ import annotations

import faulthandler
import resource
import sys
from importlib import import_module

is_embedded = False


def prepare() -> None:
    """The caller has blocked all signals."""
    global is_embedded
    is_embedded = True
    faulthandler.disable()  # PYTHONFAULTHANDLER would take the program's crashes
    if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
        sys.dont_write_bytecode = True  # a large file would bring SIGXFSZ, which only Python itself ignores
    import_module("numpy")  # it starts threads, which keep the signals blocked
