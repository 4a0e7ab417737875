"""Decides when each piece of work may start.

Work on memory that the host can reach is held until the program waits for it, so a program that forgets to wait gets
stale data every time. With a seed all work is held, and then runs one piece at a time, in an order that the seed
chooses. A program may instead wait by polling memory, which cannot be seen, so nothing is held for long.
"""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from time import monotonic

from pumice.cuda.checks import calls
from pumice.cuda.checks.lock import LOCK
from pumice.cuda.checks.order import Clock, Operation, joined

# Work that the program may be polling for is held this long. The time is halved whenever it runs out for such work.
_PATIENCE_SECONDS = 0.25
_LEAST_PATIENCE_SECONDS = 1e-4
# Any other work may still reach the host through a pointer that it finds in memory.
_LONG_PATIENCE_SECONDS = 10.0
_TICK_SECONDS = 0.01
# Time in a call, which may be compiling, counts for little: the program is not polling then.
_WEIGHT_OF_CALLS = 0.01
# With a seed, a piece that may be waiting for another has the device to itself for this long.
_STALL_SECONDS = 0.1
_MOST_HELD = 256


@dataclass(eq=False)
class Turn:
    """One piece of a stream's work, which is one operation or a whole graph."""

    stream: int
    operations: list[Operation] = field(default_factory=list)
    end: Clock = field(default_factory=dict)
    is_seen_by_host: bool = False
    may_wait: bool = False
    # This says whether the host may be polling for the work, where that can be told.
    is_polled: Callable[[], bool] | None = None
    gate: threading.Event | None = None  # None once the work may start
    is_wanted: bool = False
    opened_at: float = 0.0
    is_next: bool = False  # in its queue

    def is_needed_by(self, clock: Clock) -> bool:
        return any(operation.is_within(clock) for operation in self.operations)

    @property
    def name(self) -> str:
        return self.operations[0].name

    @property
    def is_working(self) -> bool:
        """Whether the piece is sure to end without the help of any other."""
        return self.is_next and not self.gate and not self.may_wait


class Turns:
    def __init__(self, random: Random | None) -> None:
        self.random = random
        self.unfinished: dict[Turn, None] = {}  # in the order in which they were issued
        self._held: dict[Turn, None] = {}
        self._current: Turn | None = None  # the one that was opened last, with a seed
        self._expiries: Counter[str] = Counter()

    def add(self, turn: Turn) -> None:
        self.unfinished[turn] = None
        if self.random or turn.is_seen_by_host:
            turn.gate = threading.Event()
            self._held[turn] = None

    @property
    def has_too_many(self) -> bool:
        return bool(self._held) and len(self.unfinished) > _MOST_HELD

    def finish(self, turn: Turn) -> None:
        del self.unfinished[turn]
        self._advance()

    def want(self, clock: Clock) -> None:
        """Lets the work before the clock run."""
        for turn in reversed(self._held):
            if turn.is_needed_by(clock):
                turn.is_wanted = True
                clock = joined(clock, turn.end)
        self._advance()

    def want_all(self) -> None:
        for turn in self._held:
            turn.is_wanted = True
        self._advance()

    def await_gate(self, turn: Turn) -> None:
        """The stream's thread calls this, without the lock, when the piece is next in its queue."""
        turn.is_next = True
        waited = 0.0
        while gate := turn.gate:
            with LOCK:
                most_urgent = min(self.unfinished, key=self._patience)
                patience = self._patience(most_urgent)
                if waited >= patience and not turn.is_wanted:
                    self._expiries[most_urgent.name] += 1
                    self.want_all()
                self._advance()
                is_busy = calls.is_any_busy() or self._is_making_progress
            seconds = _TICK_SECONDS if turn.is_wanted else min(patience, _TICK_SECONDS)
            gate.wait(seconds)
            waited += seconds * _WEIGHT_OF_CALLS if is_busy else seconds

    def _patience(self, turn: Turn) -> float:
        is_polled = turn.is_polled() if turn.is_polled else turn.is_seen_by_host
        seconds = _PATIENCE_SECONDS if is_polled or turn.may_wait else _LONG_PATIENCE_SECONDS
        return max(seconds * 0.5 ** self._expiries[turn.name], _LEAST_PATIENCE_SECONDS)

    @property
    def _is_making_progress(self) -> bool:
        return self._current is not None and self._current in self.unfinished and not self._current.may_wait

    @property
    def _is_taken(self) -> bool:
        current = self._current
        if current is None or current not in self.unfinished:
            return False
        limit = _STALL_SECONDS if current.may_wait else _LONG_PATIENCE_SECONDS
        return current.is_working or monotonic() - current.opened_at < limit

    def _advance(self) -> None:
        wanted = [turn for turn in self._held if turn.is_wanted]
        if not self.random:
            for turn in wanted:
                self._open(turn)
        elif wanted and not self._is_taken and (ready := self._ready()):
            self._current = self.random.choice(ready)
            self._open(self._current)

    def _ready(self) -> list[Turn]:
        """Work that is not yet wanted may run too, as it would on a GPU, unless the host could see its results."""
        firsts: dict[int, Turn] = {}
        for turn in self.unfinished:
            firsts.setdefault(turn.stream, turn)
        heads = list(firsts.values())
        ready = [
            turn
            for place, turn in enumerate(heads)
            if turn.gate and (turn.is_wanted or not turn.is_seen_by_host)
            if not any(earlier.is_needed_by(turn.end) for earlier in heads[:place])
        ]
        # The queues know better if a turn follows only a part of a graph, or if two threads have shared a stream.
        return ready or [turn for turn in self._held if turn.is_wanted and turn.is_next]

    def _open(self, turn: Turn) -> None:
        del self._held[turn]
        gate = turn.gate
        assert gate
        turn.gate = None
        turn.opened_at = monotonic()
        gate.set()
