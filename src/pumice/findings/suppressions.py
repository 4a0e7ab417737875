"""Silences known findings. Each line of the file is a kind, a colon and a pattern:

    # A comment starts a line.
    shared-race:histogram
    uninitialised:third_party/*.cuh
    *:legacy.cu:120

In a pattern `*` stands for any text, and nothing else is special. It must fit the whole of one of the finding's names:
its message, its kernel, or a function, a file or a `file:line` in one of its stacks. A function may be named without
its parameters and a template's arguments, and a file without its leading directories.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from pumice.errors import Error
from pumice.findings.finding import Finding, Kind
from pumice.findings.symbols import bare_name, demangled
from pumice.source import Location, Source

_ANY_KIND = "*"


class Suppression(NamedTuple):
    kind: str
    pattern: re.Pattern[str]

    def silences(self, finding: Finding) -> bool:
        return self.kind in (_ANY_KIND, finding.kind.value) and any(map(self.pattern.fullmatch, _names_in(finding)))


def read_suppressions(path: str) -> list[Suppression]:
    try:
        source = Source.read(path)
    except OSError as error:
        raise Error(f"cannot read the suppressions in {path}: {error.strerror}") from None
    lines = enumerate(map(str.strip, source.text.split("\n")), 1)
    return [_parse(line, Location(source, number, 1)) for number, line in lines if line and not line.startswith("#")]


def _parse(line: str, location: Location) -> Suppression:
    kind, _, pattern = map(str.strip, line.partition(":"))
    if not pattern:
        raise Error("a suppression is KIND:PATTERN, such as shared-race:my_kernel", location)
    kinds = [kind.value for kind in Kind]
    if kind not in (*kinds, _ANY_KIND):
        raise Error(f"there is no kind {kind!r}; choose {_ANY_KIND} or one of {', '.join(kinds)}", location)
    return Suppression(kind, re.compile(".*".join(map(re.escape, pattern.split("*")))))


def _names_in(finding: Finding) -> Iterator[str]:
    yield finding.message
    frames = [frame for party in finding.parties for frame in party.stack]
    for function in [finding.kernel or "", *(frame.function for frame in frames)]:
        yield from (function, demangled(function), bare_name(function))
    for frame in frames:
        parts = frame.file.split(os.sep)
        for start in range(len(parts)):
            path = os.sep.join(parts[start:])
            yield from (path, f"{path}:{frame.line}")


def suppression_for(finding: Finding) -> str:
    """Returns a line that would silence a finding, and few others."""
    if finding.kernel:
        return f"{finding.kind.value}:{bare_name(finding.kernel)}"
    for party in finding.parties:
        for frame in party.stack:
            file = os.path.basename(frame.file)
            return f"{finding.kind.value}:{file}:{frame.line}" if frame.line else f"{finding.kind.value}:{file}"
    return f"{finding.kind.value}:*"
