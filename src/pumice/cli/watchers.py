"""What `pumice exec` does besides running a command: checking it, and recording it for a profile or for coverage."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

from pumice.cli.common import refuse_overwriting, write_file
from pumice.cuda.clients import source_lines
from pumice.errors import Error
from pumice.findings.runs import CheckedRun, Settings, faults_among, summary
from pumice.findings.sarif import to_sarif
from pumice.profiling import coverage, table, timeline
from pumice.profiling.log import Recording
from pumice.runtime import recording


class Watcher(Protocol):
    def variables(self, base: Mapping[str, str]) -> dict[str, str]:
        """Returns what to add to the command's environment."""

    def finish(self) -> bool:
        """Prints and writes the results once the command has ended. Returns whether the run has passed."""


def watchers_for(options: argparse.Namespace, command: list[str], stack: ExitStack) -> list[Watcher]:
    """The checker's summary comes last, where the user sees it."""
    _check_outputs([options.sarif, options.timeline, options.coverage], [*command, options.suppressions or os.devnull])
    watchers: list[Watcher] = []
    if options.record:
        watchers.append(_Recorder(options, stack))
    if options.check:
        watchers.append(_Checker(options, command[0], stack))
    return watchers


def _check_outputs(outputs: list[str | None], inputs: list[str]) -> None:
    """A mistake should show now, and not after a long run."""
    paths = [path for path in outputs if path is not None]
    refuse_overwriting(paths, filter(os.path.isfile, inputs))
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise Error("--sarif, --timeline and --coverage each need a file of their own")
    for path in paths:
        place = path if os.path.exists(path) else os.path.dirname(os.path.realpath(path))
        if os.path.isdir(path or "."):
            raise Error(f"cannot write {path!r}: it is a directory")
        if path != "-" and not os.access(place, os.W_OK):
            raise Error(f"cannot write {path}: {place} {'is read-only' if os.path.exists(place) else 'does not exist'}")


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


class _Checker:
    def __init__(self, options: argparse.Namespace, program: str, stack: ExitStack) -> None:
        settings = Settings(options.seed, options.leaks, options.allow_api_errors, options.suppressions)
        self.run = stack.enter_context(closing(CheckedRun(settings)))
        self.sarif: str | None = options.sarif
        self.program = program

    def variables(self, base: Mapping[str, str]) -> dict[str, str]:
        return self.run.variables() | source_lines.variables(base)

    def finish(self) -> bool:
        tallies = self.run.tallies()
        _print(summary(tallies))
        if self.sarif:
            write_file(self.sarif, to_sarif(tallies, _project_root(), self.program))
        return not faults_among(tallies)


def _project_root() -> Path:
    """Code scanning names files from the top of the repository, and tests often run in a folder below it."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


class _Recorder:
    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self.options = options
        # This is the option that makes kernels count, if there is one.
        self.counting = "--profile" if options.profile else "--coverage" if options.coverage else None
        try:
            self.log = stack.enter_context(tempfile.NamedTemporaryFile(prefix="pumice-profile-"))  # noqa: SIM115
        except OSError as error:
            raise Error(f"cannot make a file for the profile: {error.strerror}") from None

    def variables(self, base: Mapping[str, str]) -> dict[str, str]:
        variables = {
            recording.LOG_VARIABLE: self.log.name,
            recording.COUNT_COSTS_VARIABLE: "1" if self.options.profile else "",
            recording.COUNT_LINES_VARIABLE: "1" if self.options.coverage else "",
        }
        if not self.counting:
            return variables
        if self.options.check or base.get("PUMICE_CHECK", "") not in ("", "0"):
            raise Error(f"{self.counting} needs a run without --check, since its counters would hide races")
        if (device := base.get("PUMICE_DEVICE") or "cpu") != "cpu":
            raise Error(f"{self.counting} needs the cpu device, not {device}; --times and --timeline work on any")
        return variables | source_lines.variables(base) | {"PUMICE_DEVICE": device}

    def finish(self) -> bool:
        options = self.options
        recorded = Recording(self.log.name)
        if options.profile or options.times:
            _print(table.profile(recorded, has_costs=bool(options.profile)))
        if options.coverage:
            lines = coverage.coverage_of(recorded)
            _print([coverage.summary(lines)])
            write_file(options.coverage, coverage.to_lcov(lines))
        if options.timeline:
            write_file(options.timeline, timeline.to_trace(recorded.spans))
        return True
