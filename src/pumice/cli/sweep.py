"""Compiles many kernels, each to its own files, on all cores."""

from __future__ import annotations

import sys
from collections.abc import Callable
from urllib.parse import quote

from tqdm import tqdm

from pumice.cache import digest
from pumice.cli.cores import map_on_cores
from pumice.errors import Error

_LONGEST_STEM = 200
_Write = Callable[[list[str], str, str], None]


def write_each(write: _Write, folder: str, names: list[str]) -> None:
    def write_one(name: str) -> str:
        """Returns the error, if any."""
        stem = quote(name, safe="")
        stem = stem if len(stem) <= _LONGEST_STEM else f"{stem[:_LONGEST_STEM]}-{digest(name)[:16]}"
        try:
            write([name], f"{folder}/{stem}.spv", f"{folder}/{stem}.json")
        except Error as error:
            return str(error)
        return ""

    failed = 0
    for message in filter(None, tqdm(map_on_cores(write_one, names), total=len(names), unit="kernel", disable=None)):
        tqdm.write(f"error: {message}", sys.stderr)
        failed += 1
    if failed:
        raise Error(f"{failed} of {len(names)} kernels failed")
