"""Writes findings as SARIF 2.1.0, with the properties that GitHub's code scanning asks for."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pumice.findings.finding import Finding, Frame, Kind
from pumice.findings.log import Tally
from pumice.findings.text import culprit_of, describe, introduction
from pumice.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"


def to_sarif(tallies: Sequence[Tally], root: Path, program: str) -> bytes:
    """Files under `root` are named from there. A finding that has no line in any file is placed in `program`.

    Suppressed findings are left out, since GitHub would show them as open.
    """
    writer = _Writer(root, program)
    driver = {"name": "Pumice", "version": __version__, "rules": [_rule(kind) for kind in Kind]}
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().rstrip("/") + "/"}},
        "results": [writer.result(tally) for tally in tallies if not tally.is_suppressed],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2).encode() + b"\n"


def _rule(kind: Kind) -> dict[str, Any]:
    title = kind.value.replace("-", " ").capitalize()
    description = f"Pumice's checker saw a fault of the kind {kind.value} while the program ran."
    advice = f"Each result gives the threads and the calls. To silence one, put {kind.value}:NAME in the suppressions."
    return {
        "id": kind.value,
        "shortDescription": {"text": title},
        "fullDescription": {"text": description},
        "help": {"text": advice},
        "defaultConfiguration": {"level": "error"},
    }


def _message(text: str) -> dict[str, str]:
    """SARIF reads braces as placeholders, and square brackets as links (sections 3.11.5 and 3.11.6)."""
    escapes = {"{": "{{", "}": "}}", "[": "\\[", "]": "\\]"}
    return {"text": text.encode("utf-8", "replace").decode().translate(str.maketrans(escapes))}


def _is_in_a_file(frame: Frame) -> bool:
    return frame.line > 0 and os.path.isabs(frame.file)


class _Writer:
    def __init__(self, root: Path, program: str) -> None:
        self.root = root
        self.program = program

    def result(self, tally: Tally) -> dict[str, Any]:
        finding = tally.finding
        culprit = self.primary_frame(finding)
        stacks = [(introduction(party), [*filter(_is_in_a_file, party.stack)]) for party in finding.parties]
        stacks = [(title, frames) for title, frames in stacks if frames]
        return {
            "ruleId": finding.kind.value,
            "ruleIndex": list(Kind).index(finding.kind),
            "level": "error",
            "message": _message(describe(finding)),
            "locations": [self.location(culprit)],
            "relatedLocations": [
                {"id": number, "message": _message(title), **self.location(frames[0])}
                for number, (title, frames) in enumerate(stacks, 1)
            ],
            "stacks": [
                {"message": _message(f"{number}. {title}"), "frames": [{"location": self.location(f)} for f in frames]}
                for number, (title, frames) in enumerate(stacks, 1)
            ],
            "occurrenceCount": tally.count,
            "partialFingerprints": {"pumice/v1": self.fingerprint(finding, culprit)},
        }

    def primary_frame(self, finding: Finding) -> Frame:
        """GitHub shows a result only at a file of the project, so a kernel from a string is shown at its launch."""
        frames = [frame for party in finding.parties for frame in party.stack if _is_in_a_file(frame)]
        in_project = [frame for frame in frames if Path(frame.file).is_relative_to(self.root)]
        return culprit_of([*in_project, *frames]) or Frame("", self.program, 1)

    def location(self, frame: Frame) -> dict[str, Any]:
        region: dict[str, Any] = {"startLine": frame.line}
        if frame.text:
            region["snippet"] = {"text": frame.text.encode("utf-8", "replace").decode()}
        location: dict[str, Any] = {"physicalLocation": {"artifactLocation": self.artifact(frame), "region": region}}
        if frame.function:
            location["logicalLocations"] = [{"fullyQualifiedName": frame.function, "kind": "function"}]
        return location

    def artifact(self, frame: Frame) -> dict[str, str]:
        path = Path(os.path.normpath(self.root / frame.file))
        if path.is_relative_to(self.root):
            return {"uri": quote(os.fsencode(path.relative_to(self.root))), "uriBaseId": _ROOT}
        return {"uri": path.as_uri()}

    def fingerprint(self, finding: Finding, culprit: Frame) -> str:
        """It leaves out the line's number, so that a result keeps its identity when the lines above it change."""
        identity = finding.kind.value, finding.kernel, self.artifact(culprit)["uri"], culprit.text
        return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
