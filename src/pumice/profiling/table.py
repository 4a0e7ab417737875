"""Writes the profile for a person: the time of each kernel, and then the lines that would slow it on a GPU."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pumice.findings.symbols import demangled
from pumice.findings.text import culprit_of, place_of, resolved_frame
from pumice.ir.counters import Counts, Event
from pumice.profiling.log import COMPILE, LAUNCH, CountedKernel, Recording, Span
from pumice.source import Frame

# An access is shown from this many times its least cost. A row that straddles a sector's edge takes 5 for 4.
_LEAST_EXCESS = 1.2
# A branch is shown if it splits this share of the warps, which a test for an array's end or for thread 0 does not.
_LEAST_DIVERGENCE = 0.3
_MOST_LINES = 10  # of one kernel
_MOST_NAME_COLUMNS = 100
_ACCESS_FAULTS = {
    Event.GLOBAL_READ: ("uncoalesced read", "sectors"),
    Event.GLOBAL_WRITE: ("uncoalesced write", "sectors"),
    Event.GLOBAL_ATOMIC: ("uncoalesced atomic update", "sectors"),
    Event.SHARED_READ: ("bank conflicts in a read", "wavefronts"),
    Event.SHARED_WRITE: ("bank conflicts in a write", "wavefronts"),
    Event.SHARED_ATOMIC: ("bank conflicts in an atomic update", "wavefronts"),
}
_UNITS = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)]
_ROW = "{:>9} {:>9} {:>10} {:>10} {:>10}  {}"
_TIMED_NOTE = "A launch runs slower code, which counts, unless it repeats an earlier one. Only repeats are timed."
_COUNTING_NOTE = "* No launch was timed, so this is the time of the code that counts. `--times` gives the true one."


class _Times(NamedTuple):
    kernel: str
    launches: list[Span]
    compiles: list[Span]

    @property
    def timed(self) -> list[Span]:
        return [span for span in self.launches if not span.is_counting]

    @property
    def mean_seconds(self) -> float:
        spans = self.timed or self.launches
        return sum(span.seconds for span in spans) / len(spans)

    def row(self) -> str:
        mark = " " if self.timed else "*"
        total = _duration(self.mean_seconds * len(self.timed or self.launches)) + mark
        plain_compiles = [span for span in self.compiles if not span.is_counting]
        compiling = _duration(sum(span.seconds for span in plain_compiles or self.compiles))
        compiling += " " if plain_compiles else "*"
        counts = f"{len(self.launches):,}", f"{len(self.timed):,}"
        return _ROW.format(*counts, total, _duration(self.mean_seconds) + mark, compiling, _title(self.kernel))


def _duration(seconds: float) -> str:
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), _UNITS[-1])
    return f"{seconds / size:.1f} {unit}"


def _title(kernel: str) -> str:
    name = demangled(kernel)
    return name if len(name) <= _MOST_NAME_COLUMNS else name[:_MOST_NAME_COLUMNS] + "..."


def _times_of(spans: Sequence[Span]) -> list[_Times]:
    """Returns the kernels that were launched, the slowest first."""
    kernels = {span.name: _Times(span.name, [], []) for span in spans if span.activity == LAUNCH}
    for span in spans:
        if span.activity == LAUNCH:
            kernels[span.name].launches.append(span)
        elif span.activity == COMPILE and span.name in kernels:
            kernels[span.name].compiles.append(span)
    return sorted(kernels.values(), key=lambda times: -times.mean_seconds * len(times.launches))


def costs_by_line(compilations: Sequence[CountedKernel]) -> dict[tuple[Frame | None, Event], Counts]:
    """Code that a library has inlined counts for the user's line that calls it."""
    totals: dict[tuple[Frame | None, Event], Counts] = defaultdict(Counts)
    for kernel in compilations:
        for counter, counts in kernel.counts():
            if counter.event is not Event.LINES and counts.events:
                frame = culprit_of([frame for stack in counter.stacks for frame in stack])
                key = frame._replace(function="") if frame else None, counter.event
                totals[key] = Counts(*map(operator.add, totals[key], counts))
    return totals


def _is_slow(event: Event, counts: Counts) -> bool:
    if event is Event.BRANCH:
        return counts.cost >= _LEAST_DIVERGENCE * counts.events
    return counts.cost >= _LEAST_EXCESS * counts.least_cost


def _complaint(event: Event, counts: Counts) -> str:
    if event is Event.BRANCH:
        return f"divergent branch: it split the warp {counts.cost:,} of {counts.events:,} times"
    title, unit = _ACCESS_FAULTS[event]
    each = f"{counts.cost / counts.events:.1f} {unit} for each of {counts.events:,} requests"
    return f"{title}: {each}, where {counts.least_cost / counts.events:.1f} would do"


def _advice(compilations: Sequence[CountedKernel]) -> Iterator[str]:
    """The lines that waste the most come first."""
    costs = costs_by_line(compilations)
    complaints: dict[Frame | None, list[str]] = defaultdict(list)
    for (frame, event), counts in sorted(costs.items(), key=lambda item: item[1].least_cost - item[1].cost):
        if _is_slow(event, counts):
            complaints[frame].append(_complaint(event, counts))
    for frame, found in list(complaints.items())[:_MOST_LINES]:
        yield f"  {place_of(frame)}: {resolved_frame(frame).text}".rstrip() if frame else "  at an unknown line:"
        yield from (f"      {complaint}" for complaint in found)
    if len(complaints) > _MOST_LINES:
        yield f"  and {len(complaints) - _MOST_LINES} more lines"


def profile(recording: Recording, has_costs: bool) -> list[str]:
    kernels = _times_of(recording.spans)
    if not kernels:
        return ["pumice: no kernel was launched"]
    lines = ["pumice: the kernels' times on this machine"]
    lines.append(_ROW.format("launches", "timed", "total ", "mean ", "compile ", "kernel"))
    lines += [times.row() for times in kernels]
    if any(len(times.timed) < len(times.launches) for times in kernels) and not recording.lines:
        lines.append(_TIMED_NOTE)
    if not all(times.timed for times in kernels):
        lines.append(_COUNTING_NOTE)
    if has_costs:
        lines += _all_advice(recording, [times.kernel for times in kernels])
    return [line.encode("utf-8", "replace").decode() for line in lines]


def _all_advice(recording: Recording, kernels: Sequence[str]) -> list[str]:
    compilations = defaultdict(list)
    for counted in recording.kernels.values():
        compilations[counted.name].append(counted)
    lines = []
    for kernel in kernels:
        if advice := list(_advice(compilations[kernel])):
            lines += ["", _title(kernel), *advice]
    if not lines:
        return ["", "pumice: no uncoalesced access, bank conflict or divergent branch stands out"]
    return ["", "pumice: what would slow them on a GPU", *lines]
