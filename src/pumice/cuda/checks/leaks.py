"""Reports the memory that the program has not freed by its exit, or by the end of the context that owns it."""

from __future__ import annotations

from collections.abc import Iterable

from pumice.cuda.allocations import Allocation, Kind
from pumice.cuda.checks.callers import is_clients_call
from pumice.cuda.session import Context
from pumice.findings import finding
from pumice.findings.finding import Finding, Frame, Party

_NAMES = {
    Kind.DEVICE: "device memory",
    Kind.POOLED: "a pool's memory",
    Kind.PINNED: "pinned memory",
    Kind.MANAGED: "managed memory",
    Kind.OPAQUE: "a CUDA array or a texture object",
}


class Leaks:
    def __init__(self) -> None:
        self._live: dict[Allocation, Iterable[Frame]] = {}

    def note_allocation(self, allocation: Allocation, stack: Iterable[Frame]) -> None:
        if allocation.kind in _NAMES and not is_clients_call():
            self._live[allocation] = stack

    def forget(self, allocation: Allocation) -> None:
        self._live.pop(allocation, None)

    def take(self, context: Context | None) -> list[Finding]:
        """Returns the leaks of one context, or of the whole process."""
        leaked = [allocation for allocation in list(self._live) if context in (None, allocation.context)]
        return [_leak(allocation, self._live.pop(allocation)) for allocation in leaked]


def _leak(allocation: Allocation, stack: Iterable[Frame]) -> Finding:
    message = f"an allocation of {allocation.size:,} bytes of {_NAMES[allocation.kind]} is never freed"
    return Finding(finding.Kind.LEAK, message, None, (Party("allocated", "", stack),))
