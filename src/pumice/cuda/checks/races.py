"""Finds operations that use the same memory, where one of them changes it and neither follows the other.

Programs also synchronise through memory: a kernel or the host polls a flag, and a host function may take a lock. Such
an order shows only as the work runs, and goes into the operations' `followers`. So a conflict is at first only a
suspect, and is judged once nothing is running.
"""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from pumice.cuda.checks.accesses import CHANGING, POLLING, Mode, Usage
from pumice.cuda.checks.order import HOST, Clock, Operation
from pumice.cuda.checks.ranges import Ranges, first_common
from pumice.cuda.checks.regions import Region, Regions
from pumice.findings.finding import Finding, Kind

# A program that never waits for its work has only so many of its latest operations compared.
_MOST_OPERATIONS = 2048
_CONFLICTS = {
    frozenset(modes)
    for modes in [
        (Mode.WRITE, Mode.WRITE),
        (Mode.WRITE, Mode.READ),
        (Mode.WRITE, Mode.UPDATE),
        (Mode.READ, Mode.UPDATE),
        (Mode.READ, Mode.POLL_AND_UPDATE),
    ]
}
_VERBS = {"an allocation": "provides", "a free": "gives back"}


class Access(NamedTuple):
    operation: Operation
    mode: Mode
    region: Region
    offsets: Ranges  # in the region's history

    def polls(self, other: Access) -> bool:
        return self.mode in POLLING and other.mode in CHANGING


class _Suspect(NamedTuple):
    """The accesses are in the order in which they were issued."""

    first: Access
    second: Access
    offset: int

    @property
    def is_ordered(self) -> bool:
        first = self.first.operation
        second = self.second.operation
        return first.precedes(second.clock) or second.precedes(first.clock)

    def finding(self) -> Finding:
        first, second, offset = self
        place = second.region.describe(second.region.base + offset)
        parties = [second.operation.party(), first.operation.party(), second.region.party()]
        if first.region is second.region:
            cause = "and no event or wait orders them"
        else:
            cause = "and the pool has reused it too early"
            parties.append(first.region.party()._replace(role="allocated earlier"))
        message = f"{_action(second)} memory that {_action(first)}, {cause} ({place})"
        return Finding(Kind.STREAM_RACE, message, second.operation.kernel or first.operation.kernel, tuple(parties))


def _action(access: Access) -> str:
    name = access.operation.name
    return f"{name} {_VERBS.get(name, access.mode.value)}"


class Races:
    def __init__(self, regions: Regions) -> None:
        self._regions = regions
        # The operations that have started, the oldest first, with their accesses.
        self._recent: dict[Operation, list[Access]] = {}
        self._suspects: deque[_Suspect] = deque(maxlen=_MOST_OPERATIONS)

    def begin(self, operation: Operation) -> None:
        """A node of a graph's loop begins many times, and only its last accesses are kept."""
        self._forget(operation)
        self._recent[operation] = []
        if len(self._recent) > _MOST_OPERATIONS:
            self._forget(next(iter(self._recent)))

    def record(self, operation: Operation, usage: Usage) -> None:
        accesses = [
            Access(operation, mode, region, part - region.base)
            for mode, ranges in usage.items()
            for region, part in self._regions.split(ranges)
            if not region.has_unseen_reuse
        ]
        for access in accesses:
            for lane in access.region.history.values():
                self._compare(access, lane)
        self._recent[operation] = accesses
        for access in accesses:
            access.region.history.setdefault(operation.lane, {}).setdefault(operation, []).append(access)

    def _compare(self, access: Access, lane: dict[Operation, list[Access]]) -> None:
        """Whatever follows the lane's latest conflicting operation follows its earlier ones too."""
        for operation in reversed(lane):
            if operation.is_within(access.operation.clock):
                return
            for other in lane[operation]:
                is_conflict = frozenset((access.mode, other.mode)) in _CONFLICTS
                if not (is_conflict or access.polls(other) or other.polls(access)):
                    continue
                offset = first_common(access.offsets, other.offsets)
                if offset is None:
                    continue
                if is_conflict:
                    first, second = sorted((access, other), key=lambda each: each.operation.number)
                    self._suspects.append(_Suspect(first, second, offset))
                    return
                for poller, source in ((access, other), (other, access)):
                    if poller.polls(source):
                        self.note_polled(poller.operation, source.operation.clock)

    def note_polled(self, poller: Operation, clock: Clock) -> None:
        """The poller may have waited for all that comes before the clock."""
        self._add_follower(clock, poller.lane, poller.place)

    def note_signal(self, signaller: Operation, issued: int) -> None:
        """The host may have heard from the signaller, at any time after it had issued so many operations."""
        self._add_follower(signaller.clock, HOST, issued + 1)

    def _add_follower(self, clock: Clock, lane: int, place: int) -> None:
        for operation in self._recent:
            if operation.precedes(clock):
                operation.add_follower(lane, place)

    def note_polled_anything(self, poller: Operation) -> None:
        for operation in self._recent:
            operation.add_follower(poller.lane, poller.place)

    def verdicts(self) -> list[Finding]:
        findings = [suspect.finding() for suspect in self._suspects if not suspect.is_ordered]
        self._suspects.clear()
        return findings

    def forget_within(self, clock: Clock) -> None:
        """The caller knows that all work to come will follow the clock."""
        for operation in [operation for operation in self._recent if operation.is_within(clock)]:
            self._forget(operation)

    def _forget(self, operation: Operation) -> None:
        for access in self._recent.pop(operation, ()):
            history = access.region.history
            lane = history.get(operation.lane, {})
            if lane.pop(operation, None) and not lane:
                del history[operation.lane]
