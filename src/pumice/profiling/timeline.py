"""Writes a run's spans in the Trace Event Format, which Perfetto and Chrome open."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from pumice.findings.symbols import demangled
from pumice.profiling.log import COMPILE, OTHER_WORK, Span


def to_trace(spans: Sequence[Span]) -> bytes:
    """The format has tracks only for threads, so each stream stands as one."""
    origin = min((span.start for span in spans), default=0.0)
    tracks = dict.fromkeys((span.process, span.track) for span in spans)
    # A thread's number must differ from every process's, or it is taken for that process's main thread.
    first_number = max((span.process for span in spans), default=0) + 1
    numbers = {track: number for number, track in enumerate(tracks, first_number)}
    events: list[dict[str, Any]] = [
        {"ph": "M", "name": "thread_name", "pid": process, "tid": number, "args": {"name": title}}
        for (process, title), number in numbers.items()
    ]
    for span in sorted(spans, key=lambda span: span.start):
        events.append(
            {
                "ph": "X",
                "cat": span.activity,
                "name": _title(span),
                "pid": span.process,
                "tid": numbers[span.process, span.track],
                "ts": _microseconds(span.start - origin),
                "dur": _microseconds(span.seconds),
                "args": span.details,
            }
        )
    return json.dumps({"traceEvents": events}).encode() + b"\n"


def _title(span: Span) -> str:
    if span.activity == OTHER_WORK:
        return span.name
    verb = "compile " if span.activity == COMPILE else ""
    return verb + demangled(span.name) + (" (counting)" if span.is_counting else "")


def _microseconds(seconds: float) -> float:
    return round(seconds * 1e6, 3)
