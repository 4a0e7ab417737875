"""Fills in the files of hand-written LLVM IR, so that they share their layouts and constants with Python."""

from __future__ import annotations

import ctypes
import re
from pathlib import Path


def fill_in(path: Path, *structures: type[ctypes.Structure], **constants: object) -> str:
    """Replace each `$Structure.field` by the field's offset in bytes, and each `$NAME` by that constant."""
    values = dict(constants)
    for structure in structures:
        for name, *_ in structure._fields_:
            values[f"{structure.__name__}.{name}"] = getattr(structure, name).offset
    return re.sub(r"\$([\w.]*\w)", lambda match: str(values[match[1]]), path.read_text())
