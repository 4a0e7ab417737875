"""Repairs the uses of `?:` that fail because vectors and bfloats are classes here, and plain values in Metal.

Only Clang knows where that happens, and where the operands end. So its errors say what to repair.
"""

from __future__ import annotations

import re

# The operands are ranges of lines and columns in the text that Clang was given.
_ERROR = rb"^\d+:\d+:\d+:\{([-:\d]+)\}\{([-:\d]+)\}: error: "
# Each error has the start of a call that goes around both operands.
_REPAIRS = {
    # C++ cannot choose between objects in two address spaces, but it can between copies.
    re.compile(_ERROR + rb"incompatible operand types", re.M): b"::__metal::loaded(",
    # A bfloat and an integer each convert to the other. Clang's own __bf16 outranks an integer.
    re.compile(_ERROR + rb"conditional expression is ambiguous", re.M): b"::__metal::unwrapped(",
}


def repair_choices(program: bytes, log: bytes) -> bytes:
    """Returns the same program if there is nothing more to try."""
    lines = program.split(b"\n")
    insertions = []
    for error, call in _REPAIRS.items():
        for operand in {operand for pair in error.findall(log) for operand in pair}:
            first_line, first_column, last_line, end_column = map(int, re.split(rb"[-:]", operand))
            if not lines[first_line - 1].startswith(call, first_column - 1):
                insertions += [(first_line, first_column, b" " + call), (last_line, end_column, b")")]
    for number, column, addition in sorted(insertions, reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[: column - 1] + addition + line[column - 1 :]
    return b"\n".join(lines)
