"""The file that carries findings from every process of a run to whoever started it, as lines of JSON.

A process writes a finding in full once, and only its key for each repeat. Each line is one write that appends.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any

from pumice.findings.finding import Finding, Frame, Kind, Party


@dataclass
class Tally:
    """A finding with its repeats. `was_shown` says whether its report has reached the user's own standard error."""

    key: str
    finding: Finding
    is_suppressed: bool
    was_shown: bool = False
    count: int = 1


def write_first(path: str, tally: Tally) -> None:
    finding = tally.finding
    fields = [finding.kind.value, finding.message, finding.kernel, finding.parties]
    append(path, {"key": tally.key, "finding": fields, "suppressed": tally.is_suppressed, "shown": tally.was_shown})


def write_repeat(path: str, key: str) -> None:
    append(path, {"key": key})


def copy_records(source: str, destination: str) -> None:
    with open(source, "rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                append(destination, json.loads(line))


def append(path: str, record: dict[str, Any]) -> None:
    """The profiler's log is written in the same way."""
    try:
        with open(path, "r+b", buffering=0, opener=_appending) as file:
            file.write(json.dumps(record).encode() + b"\n")
    except FileNotFoundError:  # this process has outlived the run, and nobody is left to read the log
        pass


def _appending(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_APPEND)


class LogReader:
    """Follows a log, and merges what all the processes have written."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.tallies: dict[str, Tally] = {}
        self._offset = 0

    def read(self) -> list[Tally]:
        """Returns the findings that have occurred since the last call, for the first time or again."""
        try:
            with open(self.path, "rb") as file:
                file.seek(self._offset)
                text = file.read()
        except FileNotFoundError:
            return []
        whole_lines = text[: text.rfind(b"\n") + 1]
        self._offset += len(whole_lines)
        keys = [self._merge(json.loads(line)) for line in whole_lines.splitlines()]
        return [self.tallies[key] for key in dict.fromkeys(keys)]

    def _merge(self, record: dict[str, Any]) -> str:
        key: str = record["key"]
        if key in self.tallies:
            self.tallies[key].count += 1
        else:
            self.tallies[key] = Tally(key, _finding(*record["finding"]), record["suppressed"])
        self.tallies[key].was_shown |= record.get("shown", False)
        return key


def _finding(kind: str, message: str, kernel: str | None, parties: list[Any]) -> Finding:
    restored = [Party(role, who, tuple(Frame(*frame) for frame in stack)) for role, who, stack in parties]
    return Finding(Kind(kind), message, kernel, tuple(restored))
