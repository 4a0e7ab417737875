"""Carries the checker's reports to whoever started the program, which may have ignored CUDA's status codes."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import IO


def checking(base: Mapping[str, str], reports: IO[str]) -> dict[str, str]:
    """The variables that turn the checker on, have nvcc keep line numbers, and send reports to a file."""
    flags = f"{base.get('NVCC_APPEND_FLAGS', '')} -lineinfo".strip()
    return {"PUMICE_CHECK": "1", "PUMICE_REPORTS": reports.name, "NVCC_APPEND_FLAGS": flags}


def record(message: str) -> None:
    if path := os.environ.get("PUMICE_REPORTS"):
        with open(path, "a", errors="surrogateescape") as file:
            print(*message.splitlines(), file=file)
