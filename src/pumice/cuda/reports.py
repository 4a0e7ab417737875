"""Gives the checker the failures that the program may ignore, since it hears of them only by a status code."""

from __future__ import annotations

import os


def is_checking() -> bool:
    return bool(os.environ.get("PUMICE_REPORTS"))


def record(message: str) -> None:
    """Notes a failed launch."""
    if is_checking():
        from pumice.findings.finding import Finding, Kind
        from pumice.findings.reporting import report

        report(Finding(Kind.FAILED_LAUNCH, message))
