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


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, vulkan or vulkan:N")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")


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
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        raise SystemExit(127 if isinstance(error, FileNotFoundError) else 126) from None
