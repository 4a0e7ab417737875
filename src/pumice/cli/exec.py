"""Run a command whose CUDA code, and that of its children, runs on Pumice.

pumice exec -- pytest
pumice exec -- make
pumice exec --device vulkan -- ./app
pumice exec --arch 8.6 --gpus 2 -- ./app
pumice exec --check --sarif findings.sarif -- ctest
pumice exec --profile --timeline trace.json -- ./app
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from pumice.architecture import ARCHITECTURES
from pumice.cli.common import CHECK_HELP, INEXACT_HELP
from pumice.errors import Error

if TYPE_CHECKING:
    from pumice.cli.watchers import Watcher

_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")
# A shell's exit statuses for a command that it cannot run.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127
_CHECKING = ("check", "seed", "leaks", "allow_api_errors", "suppressions", "sarif")
_RECORDING = ("profile", "times", "timeline", "coverage")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--arch", help=f"the compute capability that programs see: {', '.join(ARCHITECTURES)}")
    parser.add_argument("--gpus", metavar="N", help="the number of GPUs that programs see")
    parser.add_argument("--inexact", action="store_true", help=INEXACT_HELP)
    switch: dict[str, Any] = {"action": "store_true", "default": None}
    checks = parser.add_argument_group("checking", "Each of these implies --check.")
    checks.add_argument("--check", **switch, help=CHECK_HELP)
    checks.add_argument("--seed", type=int, metavar="N", help="run blocks, warps and streams in this seed's order")
    checks.add_argument("--leaks", **switch, help="also report memory that is never freed")
    checks.add_argument("--allow-api-errors", **switch, help="do not report CUDA calls that fail")
    checks.add_argument("--suppressions", metavar="FILE", help="silence the findings that this file lists")
    checks.add_argument("--sarif", metavar="FILE", help="write the findings as SARIF")
    measures = parser.add_argument_group("profiling")
    tables = measures.add_mutually_exclusive_group()
    tables.add_argument("--profile", **switch, help="print each kernel's times, and what would slow it on a GPU")
    tables.add_argument("--times", **switch, help="print only the times, which leaves the kernels at full speed")
    measures.add_argument("--timeline", metavar="FILE", help="write a trace that Perfetto opens")
    measures.add_argument("--coverage", metavar="FILE", help="write the kernels' line coverage as LCOV")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")


def _any_given(options: argparse.Namespace, names: Sequence[str]) -> bool:
    return any(getattr(options, name) is not None for name in names)


def _run_watched(command: list[str], variables: dict[str, str], options: argparse.Namespace) -> NoReturn:
    from pumice.cli import child
    from pumice.cli.watchers import watchers_for

    with ExitStack() as stack:
        watchers = watchers_for(options, command, stack)
        for watcher in watchers:
            variables |= watcher.variables(variables)
        status = child.run(command, variables)
        verdicts = [_has_passed(watcher) for watcher in watchers]
    if status < 0:
        child.die_of(-status)
    raise SystemExit(status or int(not all(verdicts)))


def _has_passed(watcher: Watcher) -> bool:
    """One output that cannot be written does not cost the user the others."""
    try:
        return watcher.finish()
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return False


def _inherited_variables() -> dict[str, str]:
    """Return the environment without the LC_CTYPE that Python adds when it starts in the C locale (PEP 538)."""
    variables = dict(os.environ)
    if variables.get("LC_CTYPE") in _COERCED_LOCALES:
        with suppress(OSError), open("/proc/self/environ", "rb") as file:
            del variables["LC_CTYPE"]
            for entry in os.fsdecode(file.read()).split("\0"):
                if entry.startswith("LC_CTYPE="):
                    variables["LC_CTYPE"] = entry.removeprefix("LC_CTYPE=")
    return variables


def execute(options: argparse.Namespace) -> None:
    from pumice.cuda.loader.install import environment

    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise Error("give a command to run: pumice exec -- COMMAND")
    options.check = _any_given(options, _CHECKING)
    options.record = _any_given(options, _RECORDING)
    variables = _inherited_variables() | environment(os.environ, options.device, options.arch, options.gpus)
    if options.inexact:
        variables["PUMICE_INEXACT"] = "1"
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        if options.check or options.record:
            _run_watched(command, variables, options)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        raise SystemExit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE) from None
