"""All of SPIR-V's grammar: the vendors' entries too, the extended sets, and the kind of every operand.

`grammar` has the part that most shaders need. This table serves the others, the reader, and assembly text.
scripts/generate_spirv_tables.py writes both.
"""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any, NamedTuple


class Entry(NamedTuple):
    number: int
    # One of these capabilities is needed.
    capabilities: str
    # This extension is needed before the minor version that follows.
    extension: str
    version: int
    # These are the kinds of the operands. A `*` repeats one.
    operands: str


@cache
def _tables() -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "full_grammar.json"), "rb") as file:
        tables: dict[str, Any] = json.load(file)
    return tables


@cache
def entries(kind: str) -> dict[str, Entry]:
    """`kind` is `Opcode`, a kind of operand, or the name of an extended set. An alias follows the entry's own name."""
    return {name: Entry(*fields) for name, fields in _tables().get(kind, {}).items()}


@cache
def names_of(kind: str) -> dict[int, str]:
    """Returns each number's own name, and not an alias."""
    return {fields[0]: name for name, fields in reversed(_tables().get(kind, {}).items())}


def is_mask(kind: str) -> bool:
    return kind in _tables()["masks"]
