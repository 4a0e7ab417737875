"""Everything that Pumice raises on purpose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pumice.source import Location


class Error(Exception):
    """The base of Pumice's errors. `file` and `line` are None where no source is at fault."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(f"{location}: {message}\n{location.excerpt()}" if location else message)
        self.message = message
        self.location = location
        self.file = location.source.name if location else None
        self.line = location.line if location else None

    def __reduce__(self) -> tuple[object, ...]:
        """A copy bypasses `__init__`, which would put the location in the message a second time."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class CompileError(Error):
    """The input is wrong. `others` are the further mistakes that the same run found."""

    def __init__(self, message: str, location: Location | None = None, others: Sequence[CompileError] = ()) -> None:
        super().__init__(message, location)
        self.others = list(others)

    def __str__(self) -> str:
        return "\nerror: ".join([super().__str__(), *map(str, self.others)])


class UnsupportedError(Error):
    """The input is right, but Pumice or this device cannot do it."""


@contextmanager
def within_depth(name: str) -> Iterator[None]:
    """Turn the compiler's running out of stack into an error about the program that has this name."""
    try:
        yield
    except RecursionError:
        raise UnsupportedError(f"{name} nests its branches, loops and calls too deeply") from None


class OutOfMemoryError(Error):
    """The device has no room for an allocation."""


class LaunchError(Error):
    """A launch was refused, or the kernel failed while it ran."""


class CheckError(LaunchError):
    """The checker has found faults in a launch.

    `findings` has a `findings.finding.Finding` for each. `is_reported` says that the run's report has them already.
    """

    def __init__(self, message: str, findings: Sequence[Any] = (), is_reported: bool = False) -> None:
        super().__init__(message)
        self.findings = findings
        self.is_reported = is_reported
