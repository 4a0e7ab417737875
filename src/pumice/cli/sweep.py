"""Compiles many kernels, each to its own files, on all cores."""

from __future__ import annotations

import sys
from collections.abc import Callable
from urllib.parse import quote

from tqdm import tqdm

from pumice.cache import digest
from pumice.cli.cores import map_on_cores
from pumice.errors import Error

_LONGEST_STEM = 200  # With a digest and a suffix, this stays under the 255 bytes that file systems allow a name.
_Write = Callable[[list[str], str, str], None]  # It takes the kernels, and the paths for the SPIR-V and the reflection.


def _file_stem(kernel: str) -> str:
    stem = quote(kernel, safe="")
    if len(stem) <= _LONGEST_STEM:
        return stem
    return f"{stem[:_LONGEST_STEM]}-{digest(kernel)[:16]}"


def write_each(write: _Write, folder: str, names: list[str]) -> None:
    """Reports each kernel that fails, and carries on with the rest."""

    def write_one(name: str) -> str:
        """Returns the error's message, or "" if there is none."""
        stem = _file_stem(name)
        try:
            write([name], f"{folder}/{stem}.spv", f"{folder}/{stem}.json")
        except Error as error:
            return str(error)
        return ""

    failed = 0
    for message in tqdm(map_on_cores(write_one, names), total=len(names), unit="kernel", disable=None):
        if message:
            tqdm.write(f"error: {message}", sys.stderr)
            failed += 1
    if failed:
        raise Error(f"{failed} of {len(names)} kernels failed")
