"""Run a command whose CUDA code, and that of its children, runs on Pumice.

pumice exec -- pytest
pumice exec -- make
pumice exec --device vulkan -- ./app
pumice exec --arch 8.6 --gpus 2 -- ./app
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
from contextlib import closing, suppress
from typing import NoReturn

from pumice.architecture import ARCHITECTURES
from pumice.cli.common import CHECK_HELP, INEXACT_HELP
from pumice.errors import Error

_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")
# A shell's exit statuses for a command that it cannot run.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--arch", help=f"the compute capability that programs see: {', '.join(ARCHITECTURES)}")
    parser.add_argument("--gpus", metavar="N", help="the number of GPUs that programs see")
    parser.add_argument("--inexact", action="store_true", help=INEXACT_HELP)
    checks = parser.add_argument_group("checking", "Each of these implies --check.")
    checks.add_argument("--check", action="store_true", help=CHECK_HELP)
    checks.add_argument("--seed", type=int, metavar="N", help="run blocks, warps and streams in this seed's order")
    checks.add_argument("--leaks", action="store_true", help="also report memory that is never freed")
    checks.add_argument("--allow-api-errors", action="store_true", help="do not report CUDA calls that fail")
    checks.add_argument("--suppressions", metavar="FILE", help="silence the findings that this file lists")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")


def _is_checked(options: argparse.Namespace) -> bool:
    switches = options.check, options.leaks, options.allow_api_errors
    return any(switches) or any(value is not None for value in (options.seed, options.suppressions))


def _run_checked(command: list[str], variables: dict[str, str], options: argparse.Namespace) -> NoReturn:
    from pumice.cli import child
    from pumice.findings.runs import CheckedRun, Settings, faults_among, summary

    settings = Settings(options.seed, options.leaks, options.allow_api_errors, options.suppressions)
    with closing(CheckedRun(settings)) as run:
        status = child.run(command, variables | run.variables(variables))
        tallies = run.tallies()
    for line in summary(tallies):
        print(line, file=sys.stderr)
    if status < 0:
        child.die_of(-status)
    raise SystemExit(1 if faults_among(tallies) and not status else status)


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
    variables = _inherited_variables() | environment(os.environ, options.device, options.arch, options.gpus)
    if options.inexact:
        variables["PUMICE_INEXACT"] = "1"
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        if _is_checked(options):
            _run_checked(command, variables, options)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        raise SystemExit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE) from None
