"""Writes the kernels' line coverage as an LCOV tracefile, in the format that geninfo(1) describes."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

from pumice.ir.counters import Event
from pumice.profiling.log import CountedKernel, Recording
from pumice.source import Frame, is_library_file

_HEAD_BYTES = 64  # in which a binary file has a zero
Coverage = dict[str, Counter[int]]  # the times that threads ran each line, by the file


def is_covered_file(name: str) -> bool:
    """Tools for coverage show each file. So they can take no source string, nor the program that holds bare PTX."""
    if not os.path.isfile(name) or is_library_file(name) or "\n" in name:
        return False
    try:
        with open(name, "rb") as file:
            return b"\0" not in file.read(_HEAD_BYTES)
    except OSError:
        return False


def coverage_of(recording: Recording) -> Coverage:
    runs = Counter(dict.fromkeys(recording.lines, 0))
    for kernel in recording.kernels.values():
        for (frame, *_), threads in _threads_by_stack(kernel).items():
            runs[frame.file, frame.line] += threads
    covered = set(filter(is_covered_file, {file for file, _ in runs}))
    coverage: Coverage = defaultdict(Counter)
    for (file, line), threads in runs.items():
        if file in covered:
            coverage[os.path.normpath(file)][line] += threads
    return coverage


def _threads_by_stack(kernel: CountedKernel) -> dict[Sequence[Frame], int]:
    """A line may have code on both sides of a branch, or a whole call inlined. It counts by its busiest part."""
    most: dict[Sequence[Frame], int] = defaultdict(int)
    for counter, counts in kernel.counts():
        if counter.event is Event.LINES:
            for stack in counter.stacks:
                for depth in range(len(stack)):
                    most[stack[depth:]] = max(most[stack[depth:]], counts.events)
    return most


def lines_hit(lines: Counter[int]) -> int:
    return sum(threads > 0 for threads in lines.values())


def to_lcov(coverage: Coverage) -> bytes:
    records = []
    for file, lines in sorted(coverage.items()):
        records += ["TN:", f"SF:{file}", *(f"DA:{line},{threads}" for line, threads in sorted(lines.items()))]
        records += [f"LF:{len(lines)}", f"LH:{lines_hit(lines)}", "end_of_record"]
    return os.fsencode("".join(f"{record}\n" for record in records))


def summary(coverage: Coverage) -> str:
    found = sum(map(len, coverage.values()))
    if not found:
        return "pumice: no kernel has lines in your files: build under `pumice exec --coverage`, or with -lineinfo"
    hit = sum(map(lines_hit, coverage.values()))
    return f"pumice: the kernels ran {hit:,} of their {found:,} lines"
