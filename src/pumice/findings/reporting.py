"""Takes each finding of this process: merges its repeats, applies the suppressions, prints it and logs it."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import threading
from contextlib import suppress
from functools import cache

from pumice.findings import log
from pumice.findings.finding import Finding
from pumice.findings.host_stacks import HostStack
from pumice.findings.suppressions import Suppression, read_suppressions, suppression_for
from pumice.findings.text import describe, resolved

LOG_VARIABLE = "PUMICE_REPORTS"
SUPPRESSIONS_VARIABLE = "PUMICE_SUPPRESSIONS"
TERMINAL_VARIABLE = "PUMICE_REPORTS_STDERR"  # the `identity_of_stderr` of whoever reads the log

# These vary between the repeats of one mistake. A digit in a name, as in cudaMemcpy2D, does not.
_NUMBER = re.compile(r"-?\b(0x[0-9a-f]+|\d[\d,]*)\b")
_lock = threading.RLock()
_logged: set[tuple[str | None, str]] = set()  # the log and the key of each finding so far


def is_collecting() -> bool:
    """Returns whether `pumice exec` or pytest will fail the run, so that the program need get no error."""
    return bool(os.environ.get(LOG_VARIABLE))


def is_suppressed(finding: Finding) -> bool:
    path = os.environ.get(SUPPRESSIONS_VARIABLE)
    return bool(path) and any(suppression.silences(finding) for suppression in _suppressions(path))


@cache
def _suppressions(path: str) -> list[Suppression]:
    return read_suppressions(path)


def report(finding: Finding) -> None:
    """Any thread may call this. To raise an error in its place, use `is_suppressed` and `text.describe`."""
    is_silent = is_suppressed(finding)
    key = _key_of(finding, is_silent)
    path = os.environ.get(LOG_VARIABLE)
    with _lock:
        if (path, key) in _logged:
            if path:
                log.write_repeat(path, key)
            return
        _logged.add((path, key))
        tally = log.Tally(key, resolved(finding), is_silent)
        if not is_silent:
            tally.was_shown = os.environ.get(TERMINAL_VARIABLE) == identity_of_stderr()
            if not (path and tally.was_shown and _another_process_has_shown(path, key)):
                print(full_report(tally.finding), file=sys.stderr, flush=True)
        if path:
            log.write_first(path, tally)


def full_report(finding: Finding) -> str:
    return f"pumice: {describe(finding)}\n  to silence this, put in a file of suppressions: {suppression_for(finding)}"


def _key_of(finding: Finding, is_silent: bool) -> str:
    """Repeats have the same lines in the kernel, wherever it was launched. A fault of the host's has the same calls."""
    places = [[frame[:3] for frame in party.stack] for party in finding.parties if not _is_host(party.stack)]
    if not places:
        places = [[frame[:3] for frame in party.stack][:1] for party in finding.parties]
    # Either side of a race may come first.
    identity = finding.kind.value, finding.kernel, _NUMBER.sub("", finding.message), sorted(places), is_silent
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]


def _is_host(stack: object) -> bool:
    return isinstance(stack, HostStack)


def identity_of_stderr() -> str:
    """A test runner captures its tests' output, and may never show it. Two streams are one if this is the same."""
    with suppress(OSError, ValueError, AttributeError):
        status = os.fstat(sys.stderr.fileno())
        return f"{status.st_dev}:{status.st_ino}"
    return f"none in process {os.getpid()}"


def _another_process_has_shown(path: str, key: str) -> bool:
    reader = _reader(path)
    reader.read()
    return key in reader.tallies and reader.tallies[key].was_shown


@cache
def _reader(path: str) -> log.LogReader:
    return log.LogReader(path)
