"""The one record that carries every fault, from a kernel's checks and the host's alike."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from pumice.source import Frame

__all__ = ["Finding", "Frame", "Kind", "Party"]


class Kind(Enum):
    """A kind's value is its name in reports, in suppressions and in SARIF."""

    OUT_OF_BOUNDS = "out-of-bounds"
    USE_AFTER_FREE = "use-after-free"
    INVALID_FREE = "invalid-free"
    MISALIGNED = "misaligned"
    UNINITIALISED = "uninitialised"
    SHARED_RACE = "shared-race"
    GLOBAL_RACE = "global-race"
    STREAM_RACE = "stream-race"
    DIVERGENT_BARRIER = "divergent-barrier"
    WARP_MASK = "warp-mask"
    FAILED_LAUNCH = "failed-launch"
    API_ERROR = "api-error"
    LEAK = "leak"


class Party(NamedTuple):
    """One of the things that took part in a fault. A report says "the write by block (0, 0, 0)", then the stack.

    `role` is a phrase such as "the write", "launched" or "allocated". `who` names a thread or a stream, or is empty.
    `stack` has the innermost frame first. It is a sequence for a kernel's code, and `host_stack()` for the host's.
    """

    role: str
    who: str
    stack: Iterable[Frame]


@dataclass(frozen=True)
class Finding:
    """`message` is one sentence, with no full stop. `kernel` is mangled. The party that is at fault comes first."""

    kind: Kind
    message: str
    kernel: str | None = None
    parties: tuple[Party, ...] = ()
