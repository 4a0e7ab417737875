"""The file that carries measurements from every process of a run to `pumice exec`, as lines of JSON.

Each record is written as soon as it is known, so a program that crashes or is killed loses none.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from pumice.findings.log import append
from pumice.ir.counters import Counter, Counts, Event
from pumice.source import Frame


class Span(NamedTuple):
    """Something that took time. `start` is by the monotonic clock, which all processes share."""

    activity: str
    name: str
    process: int
    track: str
    start: float
    seconds: float
    details: dict[str, Any]
    # Whether this is the launch or the compilation of code that counts, which is slower than the program's own.
    is_counting: bool = False


LAUNCH = "launch"
COMPILE = "compile"
OTHER_WORK = "work"


class CountedKernel(NamedTuple):
    """The totals are those of all the launches of one compilation, with a `Counts` for each counter end to end."""

    name: str
    counters: list[Counter]
    totals: list[int]

    def counts(self) -> list[tuple[Counter, Counts]]:
        width = len(Counts._fields)
        starts = range(0, len(self.totals), width)
        return [
            (counter, Counts(*self.totals[i : i + width])) for counter, i in zip(self.counters, starts, strict=True)
        ]


class LogWriter(NamedTuple):
    path: str

    def span(self, span: Span) -> None:
        append(self.path, {"span": span})

    def counters(self, token: str, kernel: str, counters: Sequence[Counter]) -> None:
        """`token` stands for these counters in later records."""
        append(self.path, {"counters": [token, kernel, counters]})

    def counts(self, token: str, words: Sequence[tuple[int, int]]) -> None:
        """`words` has the index and the value of each word that is not zero."""
        append(self.path, {"counts": [token, words]})

    def lines(self, lines: Sequence[tuple[str, int]]) -> None:
        """Notes lines that have code, whether or not it ever runs."""
        append(self.path, {"lines": [lines]})


class Recording:
    """All that a log holds."""

    def __init__(self, path: str) -> None:
        self.spans: list[Span] = []
        self.kernels: dict[str, CountedKernel] = {}
        self.lines: set[tuple[str, int]] = set()
        readers: dict[str, Any] = {
            "span": lambda *fields: self.spans.append(Span(*fields)),
            "counters": self._read_counters,
            "counts": self._read_counts,
            "lines": lambda lines: self.lines.update(map(tuple, lines)),
        }
        with open(path, "rb") as file:
            for line in file:
                # A process that has outlived the command may be in the middle of a record.
                if line.endswith(b"\n"):
                    ((kind, fields),) = json.loads(line).items()
                    readers[kind](*fields)

    def _read_counters(self, token: str, kernel: str, listed: list[Any]) -> None:
        counters = [
            Counter(Event(event), [tuple(Frame(*frame) for frame in stack) for stack in stacks])
            for event, stacks in listed
        ]
        self.kernels[token] = CountedKernel(kernel, counters, [0] * len(Counts._fields) * len(counters))

    def _read_counts(self, token: str, words: list[tuple[int, int]]) -> None:
        totals = self.kernels[token].totals
        for index, value in words:
            totals[index] += value
