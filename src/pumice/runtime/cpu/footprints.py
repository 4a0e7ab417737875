"""Tells the host's checks which bytes of global memory each checked launch has really touched."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice.findings.finding import Party

# A row for each span, with its start and its end. The spans are sorted, and none touches the next.
Spans = NDArray[np.int64]


class Footprint(NamedTuple):
    """Attached ranges and the runtime's own buffers are left out. `updated` and `polled` are the strong accesses."""

    kernel: str
    read: Spans
    written: Spans
    updated: Spans
    polled: Spans


class _Current(threading.local):
    footprints: list[Footprint] | None = None
    launched: Party | None = None


CURRENT = _Current()


@contextmanager
def recording(launched: Party | None = None) -> Iterator[list[Footprint]]:
    """Collects the footprints of this thread's launches. `launched` says where the host issued them, for reports."""
    outer = CURRENT.footprints, CURRENT.launched
    CURRENT.footprints = []
    CURRENT.launched = launched
    try:
        yield CURRENT.footprints
    finally:
        CURRENT.footprints, CURRENT.launched = outer
