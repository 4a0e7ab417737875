"""A checked run, as `pumice exec` and pytest see it: the settings that its processes inherit, and their findings."""

from __future__ import annotations

import os
import tempfile
from typing import NamedTuple

from pumice.errors import Error
from pumice.findings.log import LogReader, Tally
from pumice.findings.reporting import (
    LOG_VARIABLE,
    SUPPRESSIONS_VARIABLE,
    TERMINAL_VARIABLE,
    full_report,
    identity_of_stderr,
)
from pumice.findings.suppressions import read_suppressions
from pumice.findings.text import culprit_of, headline, place_of


class Settings(NamedTuple):
    seed: int | None = None
    leaks: bool = False
    allow_api_errors: bool = False
    suppressions: str | None = None


class CheckedRun:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        if settings.suppressions is not None:
            read_suppressions(settings.suppressions)  # a mistake in the file should show before the program runs
        try:
            self._file = tempfile.NamedTemporaryFile(prefix="pumice-findings-")  # noqa: SIM115
        except OSError as error:
            raise Error(f"cannot make a file for the checker's reports: {error.strerror}") from None
        self.log = LogReader(self._file.name)

    def close(self) -> None:
        self._file.close()

    def variables(self) -> dict[str, str]:
        """Gives the environment variables that turn the checker on and collect its findings."""
        variables = {"PUMICE_CHECK": "1", LOG_VARIABLE: self.log.path, TERMINAL_VARIABLE: identity_of_stderr()}
        if self.settings.seed is not None:
            variables["PUMICE_SEED"] = str(self.settings.seed)
        if self.settings.leaks:
            variables["PUMICE_CHECK_LEAKS"] = "1"
        if self.settings.allow_api_errors:
            variables["PUMICE_ALLOW_API_ERRORS"] = "1"
        if self.settings.suppressions is not None:
            variables[SUPPRESSIONS_VARIABLE] = os.path.abspath(self.settings.suppressions)
        return variables

    def tallies(self) -> list[Tally]:
        self.log.read()
        return list(self.log.tallies.values())


def faults_among(tallies: list[Tally]) -> list[Tally]:
    return [tally for tally in tallies if not tally.is_suppressed]


def summary(tallies: list[Tally]) -> list[str]:
    """Returns the reports that the user has not yet seen, and then a line for each fault."""
    faults = faults_among(tallies)
    lines = [full_report(tally.finding) for tally in faults if not tally.was_shown]
    silenced = len(tallies) - len(faults)
    if tallies:
        count = f"{len(faults) or 'no'} {'fault' if len(faults) == 1 else 'faults'}"
        lines.append(f"pumice: the checker found {count}" + (f", besides {silenced} suppressed" if silenced else ""))
    for tally in faults:
        frames = [frame for party in tally.finding.parties for frame in party.stack]
        culprit = culprit_of(frames)
        place = f"{place_of(culprit)}: " if culprit else ""
        lines.append(f"{tally.count:>7,} x {place}{headline(tally.finding)}")
    return lines
