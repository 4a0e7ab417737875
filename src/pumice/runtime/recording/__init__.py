"""Records launches, compiles and other work for `pumice exec`, which asks for that through the environment.

The rest of this package, and `pumice.profiling`, are imported only in a process that is being recorded.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pumice.frontends.library import Library
    from pumice.runtime.kernel import Kernel
    from pumice.runtime.recording.spans import Track

LOG_VARIABLE = "PUMICE_PROFILE"
COUNT_LINES_VARIABLE = "PUMICE_COUNT_LINES"
COUNT_COSTS_VARIABLE = "PUMICE_COUNT_COSTS"


def log_path() -> str:
    return os.environ.get(LOG_VARIABLE, "")


def counts_lines() -> bool:
    return bool(os.environ.get(COUNT_LINES_VARIABLE))


def counts_costs() -> bool:
    return bool(os.environ.get(COUNT_COSTS_VARIABLE))


def kernel_class() -> type[Kernel]:
    if log_path():
        from pumice.runtime.recording.kernels import RecordedKernel

        return RecordedKernel
    from pumice.runtime.kernel import Kernel

    return Kernel


def new_track() -> Track | None:
    if not log_path():
        return None
    from pumice.runtime.recording.spans import Track

    return Track()


def note_library(library: Library) -> None:
    if counts_lines():
        from pumice.runtime.recording.lines import note_lines

        note_lines(library)
