"""Gives lavapipe enough threads for a small barrier across a grid.

Lavapipe divides a dispatch's workgroups evenly among its threads, and each thread runs its share one after another. So
as many workgroups make progress together as there are threads. Left alone, it starts one for each core.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from pumice.host import CORES

_VARIABLE = "LP_NUM_THREADS"
# Each dispatch wakes all the threads, so more than this would slow every launch.
_FEWEST = 16
# This is Mesa's LP_MAX_THREADS.
_MOST = 32


@cache
def count() -> int:
    """The user's own setting stands. With 0, lavapipe runs the workgroups on one thread."""
    setting = os.environ.get(_VARIABLE, "")
    wanted = int(setting) if setting.isdecimal() else max(CORES, _FEWEST)
    return min(max(wanted, 1), _MOST)


@contextmanager
def asked_for() -> Iterator[None]:
    """Lavapipe reads the variable when the physical devices are first listed, which a layer may do for a new instance.

    The variable is set only meanwhile, so that no other program inherits it.
    """
    threads = count()
    if _VARIABLE in os.environ:
        yield
        return
    os.environ[_VARIABLE] = str(threads)
    try:
        yield
    finally:
        del os.environ[_VARIABLE]
