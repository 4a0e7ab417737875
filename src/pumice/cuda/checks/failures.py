"""Reports work that has failed by itself, as by a trap, an assertion or a deadlock. A program may ignore that too."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from pumice.cuda.status import is_reported
from pumice.errors import CheckError, LaunchError
from pumice.findings.finding import Finding, Kind, Party
from pumice.findings.reporting import is_collecting, report

# Only a context's first failure is reported, and that is decided after the work has raised it.
_ORIGINS: WeakKeyDictionary[Exception, tuple[str | None, tuple[Party, ...]]] = WeakKeyDictionary()


def note_origin(error: LaunchError, kernel: str | None, launched: Party) -> None:
    _ORIGINS[error] = kernel, (launched,)


def reported(error: Exception) -> Exception:
    """Reports a failure. Returns it in a form that is not printed again."""
    if is_reported(error) or not is_collecting():
        return error
    if not isinstance(error, LaunchError):
        report(Finding(Kind.FAILED_LAUNCH, str(error)))
        return error
    kernel, parties = _ORIGINS.get(error, (None, ()))
    message = "; ".join(str(error).removeprefix(f"{kernel}, ").splitlines())
    report(Finding(Kind.FAILED_LAUNCH, message, kernel, parties))
    return CheckError(str(error), getattr(error, "findings", ()), is_reported=True)
