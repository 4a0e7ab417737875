"""The order that CUDA promises among pieces of work, as vector clocks.

The operations are dealt into *lanes*, in each of which they follow one another. A clock says how many operations of
each lane come before some point. An operation joins any lane that it follows entirely, so there are only as many lanes
as the program has ever had branches, however many streams and graphs it makes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pumice.cuda.session import Context
from pumice.cuda.work import Stream
from pumice.findings.finding import Party
from pumice.findings.host_stacks import HostStack
from pumice.runtime.queues import Fence

Clock = Mapping[int, int]  # a clock is never changed once it has been made
# The host's lane counts the operations that have been issued.
HOST = -1
START: Clock = {}


def joined(*clocks: Clock) -> Clock:
    result: dict[int, int] = {}
    for clock in clocks:
        for lane, count in clock.items():
            if count > result.get(lane, 0):
                result[lane] = count
    return result


class Origin(NamedTuple):
    """Where the program issued some work."""

    stream: str
    stack: HostStack


@dataclass(eq=False)
class Operation:
    name: str  # such as "a copy"
    kernel: str | None
    origin: Origin
    lane: int
    clock: Clock  # it includes the operation itself
    # For each lane, the first of its operations that is known to follow this one. See `races` for the other lanes.
    followers: dict[int, int] = field(init=False)

    def __post_init__(self) -> None:
        self.followers = {self.lane: self.place}

    @property
    def place(self) -> int:
        return self.clock[self.lane]

    @property
    def number(self) -> int:
        """Operations are numbered as they are issued."""
        return self.clock[HOST]

    def is_within(self, clock: Clock) -> bool:
        """Whether CUDA's calls alone put the operation before that point."""
        return clock.get(self.lane, 0) >= self.place

    def precedes(self, clock: Clock) -> bool:
        return any(clock.get(lane, 0) >= place for lane, place in self.followers.items())

    def add_follower(self, lane: int, place: int) -> None:
        self.followers[lane] = min(place, self.followers.get(lane, place))

    def party(self) -> Party:
        return Party(f"{self.name}, issued to {self.origin.stream}", "", self.origin.stack)


class Order:
    """The host's threads count as one, since the locks between them cannot be seen."""

    def __init__(self) -> None:
        self.issued = 0
        self.host = START  # what the host has waited for
        self.fences: WeakKeyDictionary[Fence, Clock] = WeakKeyDictionary()
        # The ends of all each context's streams, even destroyed ones.
        self.contexts: defaultdict[Context, Clock] = defaultdict(dict)
        self._blocking_streams: defaultdict[Context, Clock] = defaultdict(dict)
        self._streams: WeakKeyDictionary[Stream, Clock] = WeakKeyDictionary()
        self._lengths: dict[int, int] = {}  # of the lanes

    def end_of(self, stream: Stream) -> Clock:
        """Returns what the stream's next work would follow."""
        partners = START
        if stream.is_legacy:
            partners = self._blocking_streams[stream.context]
        elif stream.is_blocking and stream.context.legacy_stream:
            partners = self._streams.get(stream.context.legacy_stream, START)
        return joined(self._streams.get(stream, START), partners, self.host)

    def advance(self, stream: Stream, end: Clock) -> None:
        context = stream.context
        self._streams[stream] = end
        self.contexts[context] = joined(self.contexts[context], end)
        if stream.is_blocking and not stream.is_legacy:
            self._blocking_streams[context] = joined(self._blocking_streams[context], end)

    def add(self, name: str, kernel: str | None, origin: Origin, after: Clock) -> Operation:
        followed = (lane for lane, length in self._lengths.items() if after.get(lane) == length)
        lane = next(followed, len(self._lengths))
        self._lengths[lane] = self._lengths.get(lane, 0) + 1
        self.issued += 1
        return Operation(name, kernel, origin, lane, {**after, lane: self._lengths[lane], HOST: self.issued})
