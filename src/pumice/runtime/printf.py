"""Turns the log that kernels write (see `library.log`) into text.

As in CUDA, the host's C library does the formatting. It is given one conversion at a time, and only one that is
well formed, with arguments of the right types.
"""

from __future__ import annotations

import ctypes
import re
import struct
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pumice.library import log
from pumice.library.log import Kind

_CONVERSION = re.compile(f"(%[{re.escape(log.MODIFIERS)}]*.)", re.DOTALL)
_WELL_FORMED = re.compile(r"(%[-+ #'0]*(?:\*|\d*)(?:\.(?:\*|\d*))?)(hh|h|ll|l|z|j|t|q|L|)(.)")
_ASSERTION = b"%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed."
_USUAL_BYTES = 64  # of one conversion's output; a longer one is formatted twice


class _WideText(bytes):
    """A string of 32-bit characters, with its terminating zero."""


Argument = int | bytes


class _Conversion(NamedTuple):
    """`types` has a C type for each argument that the device logged. Without a `format`, `text` is printed."""

    text: bytes
    format: bytes = b""
    types: Sequence[Any] = ()


def render(entries: bytes | bytearray) -> tuple[bytes, list[str]]:
    """Returns what was printed, and the assertions that failed. A call that was cut short is left out."""
    calls: dict[int, list[Argument]] = defaultdict(list)
    texts: dict[int, bytearray] = defaultdict(bytearray)
    printed = []
    failures = []
    for call, kind, payload in log.ENTRY.iter_unpack(entries):
        if kind == Kind.NUMBER:
            calls[call].append(payload)
        elif kind == Kind.TEXT:
            texts[call] += payload.to_bytes(8, "little")
            if texts[call].endswith(b"\0"):
                calls[call].append(bytes(texts.pop(call)).rstrip(b"\0"))
        elif kind == Kind.WIDE_TEXT:
            texts[call] += payload.to_bytes(4, "little")
            if not payload:
                calls[call].append(_WideText(texts.pop(call)))
        elif kind == Kind.PRINT:
            template, *arguments = calls.pop(call)
            assert isinstance(template, bytes)
            printed.append(_format(template, arguments))
        elif kind == Kind.ASSERTION:
            failures.append(_format(_ASSERTION, calls.pop(call)).decode(errors="replace"))
    return b"".join(printed), failures


def _format(template: bytes, arguments: list[Argument]) -> bytes:
    pending = deque(arguments)
    output = []
    for conversion in _parse(template):
        if len(pending) < len(conversion.types):
            output.append(conversion.text)
            continue
        values = [_as_c(type, pending.popleft()) for type in conversion.types]
        is_printable = conversion.format and None not in values
        output.append(_snprintf(conversion.format, values) if is_printable else conversion.text)
    return b"".join(output)


@lru_cache(maxsize=256)
def _parse(template: bytes) -> list[_Conversion]:
    # Latin-1 maps each byte to one character, and back. The split alternates between plain text and conversions.
    pieces = _CONVERSION.split(template.decode("latin-1"))
    return [
        _conversion(piece) if index % 2 else _Conversion(piece.encode("latin-1"))
        for index, piece in enumerate(pieces)
        if piece
    ]


def _conversion(spelling: str) -> _Conversion:
    text = spelling.encode("latin-1")
    letter = spelling[-1]
    types: list[Any] = [ctypes.c_int] * spelling.count("*")
    if letter not in log.CONVERSIONS:
        return _Conversion(b"%" if letter == "%" else text, types=types)
    match = _WELL_FORMED.fullmatch(spelling)
    if not match or letter == "n":  # `%n` would write to the host's memory
        return _Conversion(text, types=[*types, ctypes.c_void_p])
    field, given_length, _ = match.groups()
    length, type = _length_and_type(given_length, letter)
    return _Conversion(text, f"{field}{length}{letter}".encode(), [*types, type])


def _length_and_type(length: str, letter: str) -> tuple[str, Any]:
    """Returns the length modifier that the host needs, and the argument's C type."""
    is_long = any(modifier in log.LONG_MODIFIERS for modifier in length)
    if letter in log.INTEGER_CONVERSIONS:
        return ("ll", ctypes.c_longlong) if is_long else (length, ctypes.c_int)
    if letter in log.FLOAT_CONVERSIONS:
        return "", ctypes.c_double  # a device's `long double` is a `double`
    if letter == "c":
        return "l" if is_long else "", ctypes.c_int
    if letter == "s":
        return ("l", _WideText) if is_long else ("", bytes)
    return "", ctypes.c_void_p


def _as_c(type: Any, argument: Argument) -> Any:
    """Returns None if the argument does not fit. A shader's format may ask for a string where it gave a number."""
    if type in (bytes, _WideText):
        if argument == 0:
            return ctypes.c_char_p()
        return ctypes.c_char_p(argument) if argument.__class__ is type else None
    if not isinstance(argument, int):
        return None
    if type is ctypes.c_double:
        return type.from_buffer_copy(struct.pack("<Q", argument))
    return type(argument)


@cache
def _c_snprintf() -> Any:
    function = ctypes.CDLL(None).snprintf
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p]
    return function


def _snprintf(format: bytes, values: list[Any], room: int = _USUAL_BYTES) -> bytes:
    buffer = ctypes.create_string_buffer(room)
    length = _c_snprintf()(buffer, room, format, *values)
    if length >= room:
        return _snprintf(format, values, length + 1)
    return buffer.raw[: max(length, 0)]  # the length is negative if the locale lacks a wide character
