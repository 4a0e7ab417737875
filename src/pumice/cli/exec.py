"""Run a command whose CUDA code, and that of its children, runs on Pumice.

pumice exec -- pytest
pumice exec -- make
pumice exec --device vulkan -- ./app
"""

from __future__ import annotations

import argparse
import os
import signal
import sys

from pumice.cli.common import CHECK_HELP


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--check", action="store_true", help=CHECK_HELP)
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")


def _run_checked(command: list[str], variables: dict[str, str]) -> int:
    import subprocess
    import tempfile

    from pumice.cuda.reports import checking

    with tempfile.NamedTemporaryFile("r", errors="replace") as reports:
        status = subprocess.call(command, env=variables | checking(variables, reports), close_fds=False)
        if count := len(reports.readlines()):
            print(f"pumice: {count} launch{'es' * (count > 1)} failed", file=sys.stderr)
    return 128 - status if status < 0 else status or int(count > 0)


def execute(options: argparse.Namespace) -> None:
    from pumice.cuda.loader.install import environment
    from pumice.errors import Error

    command = options.command[options.command[:1] == ["--"] :]
    if not command:
        raise Error("give a command to run: pumice exec -- COMMAND")
    variables = os.environ | environment(os.environ, options.device)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        if options.check:
            raise SystemExit(_run_checked(command, variables))
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        raise SystemExit(127 if isinstance(error, FileNotFoundError) else 126) from None
