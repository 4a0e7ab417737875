"""Finishes the work that is still queued when the program exits, so that its output and its faults are not lost."""

from __future__ import annotations

import atexit
import ctypes
from functools import cache

from pumice.cuda import printed
from pumice.cuda.exports import export
from pumice.cuda.loader import embedding
from pumice.cuda.loader.table import open_stubs
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import Status, say
from pumice.runtime.queues import busy_queues, finish_at_exit, wait_for_all

# The work may be waiting for a host that has gone, so the wait has a limit. The checker slows kernels, and a program
# that passes it should have had all its launches checked.
_SECONDS = 2.0
_CHECKING_SECONDS = 60.0
_HOOK = "__pumiceFinishAtExit"


@export(_HOOK, always=True)
def finish() -> None:
    seconds = _CHECKING_SECONDS if SESSION.checker else _SECONDS
    if SESSION.checker:
        SESSION.checker.release_all()
    has_finished = wait_for_all(seconds)
    printed.flush()
    if SESSION.checker:
        SESSION.checker.at_exit()
    if has_finished:
        return
    if SESSION.checker:
        say(f"work was still running {seconds:.0f} seconds after the program's exit, and is not checked to its end")
    # The kernels that are stopped now have no fault to report, and nothing that is queued may start.
    for context in list(SESSION.objects.values()):
        if isinstance(context, Context) and not context.sticky:
            context.sticky = Status.DEINITIALIZED
    for queue in busy_queues():
        queue.backend.stop_kernels()
    finish_at_exit()
    printed.flush()


@cache
def arrange() -> None:
    """A native program never shuts its Python down, so there the C library calls the hook, through a stub."""
    if embedding.is_embedded:
        ctypes.CDLL(None)["__cxa_atexit"](open_stubs("libcuda.so.1")[_HOOK], None, None)
    else:
        atexit.register(finish)
