"""The pieces of work that queues run. `Kernel.prepare` makes launches, and `transfers` has copies and fills."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    address: int
    size: int


class Footprint(NamedTuple):
    reads: Sequence[Span] = ()
    writes: Sequence[Span] = ()


class Piece:
    """A subclass supplies `run`. A piece may run many times, as those of a graph do."""

    __slots__ = ()

    # What the checker's reports and a timeline call the piece.
    name = "a piece of work"
    # Whether `run` leaves the work running on the device, until `Backend.finish_launches`.
    stays_in_flight = False
    # Whether the piece still runs on a queue that has failed.
    survives_failure = False

    @property
    def is_short(self) -> bool:
        """Whether the piece ends soon whatever the host and other queues do, so that it may run in the caller."""
        return False

    def run(self) -> None:
        raise NotImplementedError

    def footprint(self) -> Footprint:
        """Returns the memory that the piece reads and writes, apart from what its kernels do."""
        return Footprint()


class HostCall(Piece):
    """Calls a function on the queue's own thread, where it may block. It runs even after a failure.

    With `is_short`, the function is the runtime's own and never blocks, so it may run in the caller.
    """

    __slots__ = ("_footprint", "_is_short", "function")
    name = "a call on the host"
    survives_failure = True

    def __init__(
        self, function: Callable[[], object], is_short: bool = False, footprint: Footprint | None = None
    ) -> None:
        self.function = function
        self._is_short = is_short
        self._footprint = footprint or Footprint()

    @property
    def is_short(self) -> bool:
        return self._is_short

    def run(self) -> None:
        self.function()

    def footprint(self) -> Footprint:
        return self._footprint
