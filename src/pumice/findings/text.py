"""Writes a finding for a person to read."""

from __future__ import annotations

import linecache
import os
from collections.abc import Sequence
from dataclasses import replace

from pumice.findings.finding import Finding, Frame, Party
from pumice.findings.symbols import demangled
from pumice.source import Source, is_library_file

_MOST_FRAMES = 8
_MOST_COLUMNS = 120  # of a line of source


def resolved(finding: Finding) -> Finding:
    """Returns a finding that needs nothing more of this process: each frame has its plain name and its text."""
    parties = [party._replace(stack=tuple(map(resolved_frame, party.stack))) for party in finding.parties]
    return replace(finding, parties=tuple(parties))


def resolved_frame(frame: Frame) -> Frame:
    text = frame.text or _line_on_disk(frame.file, frame.line)
    file = os.path.abspath(frame.file) if os.path.isfile(frame.file) else frame.file
    return Frame(demangled(frame.function), file, frame.line, text.strip()[:_MOST_COLUMNS])


def _line_on_disk(file: str, number: int) -> str:
    """Python's own cache also has the cells of a notebook, but refuses a file that is not in UTF-8."""
    if not os.path.isfile(file):
        return linecache.getline(file, number)
    try:
        return Source.read(file).line(number)
    except OSError:
        return ""


def shortened(file: str) -> str:
    """Returns a path from the working directory, if the file is under that."""
    try:
        return file.removeprefix(os.getcwd() + os.sep)
    except FileNotFoundError:
        return file


def place_of(frame: Frame) -> str:
    return f"{shortened(frame.file)}:{frame.line}" if frame.line else shortened(frame.file)


def culprit_of(frames: Sequence[Frame]) -> Frame | None:
    """Returns the first frame that is the user's own, or else the first of all."""
    return min(frames, key=lambda frame: is_library_file(frame.file), default=None)


def headline(finding: Finding) -> str:
    kernel = f" in {demangled(finding.kernel)}" if finding.kernel else ""
    return f"{finding.kind.value}{kernel}: {finding.message}"


def introduction(party: Party) -> str:
    return f"{party.role} by {party.who}" if party.who else party.role


def _abridged(stack: list[Frame]) -> list[Frame]:
    """A deep stack keeps only the innermost of the libraries' frames, so that the user's own are shown."""
    own = [frame for frame in stack[1:] if not is_library_file(frame.file)]
    return [stack[0], *own] if own and len(stack) > _MOST_FRAMES else stack


def describe(finding: Finding) -> str:
    """Returns the whole report, in several lines."""
    lines = [headline(finding)]
    for party in resolved(finding).parties:
        stack = _abridged(list(party.stack))
        if stack or party.who:
            lines.append(f"  {introduction(party)}")
        for frame in stack[:_MOST_FRAMES]:
            lines.append(f"    at {place_of(frame)}" + (f" in {frame.function}" if frame.function else ""))
            if frame.text:
                lines.append(f"        {frame.text}")
        if len(stack) > _MOST_FRAMES:
            lines.append(f"    and {len(stack) - _MOST_FRAMES} more")
    return "\n".join(lines).encode("utf-8", "replace").decode()
