"""Reads the command line. Only the subcommand that is named is loaded."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from pumice.cli.common import FORMATTER, guarded
from pumice.version import __version__

_COMMANDS = ("compile", "run", "exec", "inspect", "devices")


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else list(arguments)
    description = "Compile GPU code to SPIR-V, or run it anywhere."
    parser = argparse.ArgumentParser(prog="pumice", description=description, formatter_class=FORMATTER)
    parser.add_argument("--version", action="version", version=f"pumice {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    is_named = bool(words) and words[0] in _COMMANDS
    for name in [words[0]] if is_named else _COMMANDS:
        module = import_module(f"pumice.cli.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__, formatter_class=FORMATTER)
        module.configure(command)
        command.set_defaults(execute=module.execute)
    options, rest = parser.parse_known_args(words)
    if hasattr(options, "arguments"):  # a kernel's arguments may follow the options, and may look like them: -1e-3
        options.arguments += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return guarded(options.execute, options)
