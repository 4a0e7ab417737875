"""Turns the log that kernels write (see `library.log`) into text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pumice.ir.types import F64, signed
from pumice.library.log import ENTRY, Kind

_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|L)?(.)", re.DOTALL)
_WIDTHS = {None: 32, "hh": 8, "h": 16}
_ASSERTION = "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed."


def render(entries: bytes | bytearray) -> tuple[str, list[str]]:
    """What was printed, and the assertions that failed. A call that was cut short is left out."""
    calls: dict[int, list[int | str]] = {}
    texts: dict[int, bytes] = {}
    printed, failures = [], []
    for call, kind, payload in ENTRY.iter_unpack(entries):
        items = calls.setdefault(call, [])
        if kind == Kind.NUMBER:
            items.append(payload)
        elif kind == Kind.TEXT:
            texts[call] = texts.get(call, b"") + payload.to_bytes(8, "little")
            if texts[call].endswith(b"\0"):
                items.append(texts.pop(call).rstrip(b"\0").decode(errors="replace"))
        elif kind == Kind.PRINT:
            printed.append(_format(str(items[0]), iter(items[1:])))
        elif kind == Kind.ASSERTION:
            failures.append(_format(_ASSERTION, iter(items)))
    return "".join(printed), failures


def _format(template: str, items: Iterator[int | str]) -> str:
    def convert(match: re.Match[str]) -> str:
        flags, width, precision, length, letter = match.groups()
        if letter not in "cdiouxXpeEfFgGaAs":
            return "%" if letter == "%" else match[0]
        if width == "*":
            width = str(signed(int(next(items)), 32))
        if precision == "*":
            given = signed(int(next(items)), 32)
            precision = str(given) if given >= 0 else None
        return _convert(flags + width, precision, length, letter, next(items))

    return _CONVERSION.sub(convert, template)


def _convert(field: str, precision: str | None, length: str | None, letter: str, item: int | str) -> str:
    """Python's `%` is C's, but for the cases that come first."""
    spec = f"%{field}" + ("" if precision is None else f".{precision}")
    if isinstance(item, str):
        return f"{spec}s" % item
    if letter in "cp":
        return f"%{field}s" % (chr(item & 0xFF) if letter == "c" else hex(item) if item else "(nil)")
    if letter in "eEfFgGaA":
        number = F64.decode(item)
        if letter not in "aA":
            return f"{spec}{letter}" % number
        text = re.sub(r"\.?0*p", "p", number.hex())
        return f"%{field}s" % (text.upper() if letter == "A" else text)
    bits = _WIDTHS.get(length, 64)
    item &= (1 << bits) - 1
    if letter == "o" and "#" in field:
        return f"%{field}s" % f"0{item:o}"
    return f"{spec}{letter}" % (signed(item, bits) if letter in "di" else item)
