"""Carries the checker's reports to whoever started the program, which may have ignored CUDA's status codes."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import IO


def checking(base: Mapping[str, str], reports: IO[str]) -> dict[str, str]:
    """Gives the environment variables that turn the checker on, keep nvcc's line numbers, and collect reports."""
    flags = f"{base.get('NVCC_APPEND_FLAGS', '')} -lineinfo".strip()
    return {"PUMICE_CHECK": "1", "PUMICE_REPORTS": reports.name, "NVCC_APPEND_FLAGS": flags}


def is_checking() -> bool:
    return bool(os.environ.get("PUMICE_REPORTS"))


def record(message: str) -> None:
    """Notes a failed launch, as one line."""
    if path := os.environ.get("PUMICE_REPORTS"):
        with open(path, "a", errors="surrogateescape") as file:
            print(*message.splitlines(), file=file)


def record_refusal(function: str, reason: str) -> None:
    """Notes a launch that never started. Without the checker, the status is all that a GPU would give."""
    if is_checking():
        message = f"{function} refused a launch: {reason}"
        print(f"pumice: {message}", file=sys.stderr, flush=True)
        record(message)
