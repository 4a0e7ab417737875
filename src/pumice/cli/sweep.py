"""Compiles many kernels, each to its own files, on all cores."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from urllib.parse import quote

from tqdm import tqdm

from pumice.cache import digest
from pumice.errors import Error

_LONGEST_STEM = 200
_Write = Callable[[list[str], str, str], None]
_job: list[tuple[_Write, str]] = []  # a worker's, which it gets by forking: a library does not pickle


def _write_one(name: str) -> str:
    """Returns the error, if any."""
    (write, folder), stem = _job[0], quote(name, safe="")
    stem = stem if len(stem) <= _LONGEST_STEM else f"{stem[:_LONGEST_STEM]}-{digest(name)[:16]}"
    try:
        write([name], f"{folder}/{stem}.spv", f"{folder}/{stem}.json")
    except Error as error:
        return str(error)
    return ""


def write_each(write: _Write, folder: str, names: list[str]) -> None:
    failed = 0
    with ProcessPoolExecutor(None, get_context("fork"), _job.append, ((write, folder),)) as pool:
        for message in filter(None, tqdm(pool.map(_write_one, names), total=len(names), unit="kernel", disable=None)):
            tqdm.write(f"error: {message}", sys.stderr)
            failed += 1
    if failed:
        raise Error(f"{failed} of {len(names)} kernels failed")
