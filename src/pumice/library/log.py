"""The device's side of `printf` and `assert`.

The log is a header, then entries. A call appends its strings and numbers one entry at a time, each marked with the
call's number, and ends with an entry that says what to make of them. The host does the formatting.
"""

from __future__ import annotations

import struct
from enum import IntEnum

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Access, Atomic, Update
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, constant, iterate, join, query
from pumice.ir.types import BOOL, I8, I32, I64, Space

HEADER = struct.Struct("<I4xI4x")  # how many entries were wanted, and how many fit (or 0, for a log of `BYTES`)
ENTRY = struct.Struct("<IIQ")  # the call, the kind, the payload
BYTES = 16 << 20

# A conversion is `%`, any number of the `MODIFIERS`, and one more character. The host splits a format by this rule too.
MODIFIERS = "-+ #'.*0123456789hlzjtqL"
LONG_MODIFIERS = "lzjtqL"
INTEGER_CONVERSIONS = "diouxXbB"
FLOAT_CONVERSIONS = "eEfFgGaA"
POINTER_CONVERSIONS = "spn"
CONVERSIONS = f"c{INTEGER_CONVERSIONS}{FLOAT_CONVERSIONS}{POINTER_CONVERSIONS}"

_CAPACITY_OFFSET = 8
_PAYLOAD_OFFSET = 8
_PAYLOAD_BYTES = 8
_WIDE_CHARACTER_BYTES = 4
_NO_PRECISION = -1
_GLOBAL = Access(Space.GLOBAL, implicit=True, cold=True)
_GENERIC = Access(Space.GENERIC, implicit=True, cold=True)
_COUNT = Atomic(Space.GLOBAL, Update.ADD, implicit=True, cold=True)


class Kind(IntEnum):
    START = 0
    NUMBER = 1  # also stands for a string that is a null pointer
    TEXT = 2  # eight bytes of a string; the last piece ends in a zero
    PRINT = 3
    ASSERTION = 4
    WIDE_TEXT = 5  # one character of a string of `wchar_t`; the last one is zero


def capacity(log_bytes: int) -> int:
    return (log_bytes - HEADER.size) // ENTRY.size


class Call:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.log = query(builder, ops.LAUNCH_VALUE, LaunchValue.LOG)
        stated = (self.log + _CAPACITY_OFFSET).load(I32, _GLOBAL)
        self.capacity = stated.eq(0).select(capacity(BYTES), stated)
        # The call's number is the index of its first entry, which is written before that is known.
        self.number = constant(builder, I32, -1)
        self.number = self.append(Kind.START)

    def append(self, kind: Kind | Term, payload: Term | None = None) -> Term:
        index = self.log.apply(ops.ATOMIC, self.number.like(1), attr=_COUNT)
        with self.builder.when((index < self.capacity).value):
            entry = self.log + HEADER.size + index.resize(I64) * ENTRY.size
            entry.store(join([self.number, index.like(kind)]), _GLOBAL)
            if payload is not None:
                (entry + _PAYLOAD_OFFSET).store(payload.resize(I64), _GLOBAL)
        return index

    def literal(self, text: str) -> None:
        data = text.encode("utf-8", "replace") + b"\0"
        for start in range(0, len(data), _PAYLOAD_BYTES):
            piece = int.from_bytes(data[start : start + _PAYLOAD_BYTES], "little")
            self.append(Kind.TEXT, self.log.like(piece))

    def text(self, start: Term, precision: Term | None = None, is_wide: Term | None = None) -> None:
        """Appends a string. No more than `precision` characters are read, since the string need not end by then."""
        limit = start.like(_NO_PRECISION, I32) if precision is None else precision
        wide = start.like(False, BOOL) if is_wide is None else is_wide

        def read(index: Term) -> Term:
            return wide.choose(
                lambda: (start + index.resize(I64) * _WIDE_CHARACTER_BYTES).load(I32, _GENERIC),
                lambda: (start + index.resize(I64)).load(I8, _GENERIC).resize(I32),
            )

        def step(index: Term, piece: Term) -> list[Term]:
            character = (start.ne(0) & (index < limit)).choose(lambda: read(index), lambda: index.like(0))
            place = wide.select(0, index % _PAYLOAD_BYTES)
            piece |= character.resize(I64) << (place * 8)
            is_complete = character.eq(0) | place.eq(_PAYLOAD_BYTES - 1) | wide
            with self.builder.when(is_complete.value):
                self.append(wide.select(Kind.WIDE_TEXT, Kind.TEXT, I32), piece)
            return [character.ne(0), index + 1, is_complete.select(0, piece)]

        iterate([start.like(0, I32), start.like(0)], step)


def _among(character: Term, letters: str) -> Term:
    """Tests a character against a set of ASCII letters, which is two masks of 64 bits."""
    members = sum(1 << ord(letter) for letter in set(letters))
    high, low = divmod(members, 1 << 64)
    return (character < 128) & (character < 64).select(low, high, I64).bit(character & 63)


def printf(template: Term, arguments: Term) -> Term:
    """Returns the number of arguments, or -1 for a null format (CUDA C++ Programming Guide, "Formatted Output")."""
    return template.eq(0).choose(lambda: template.like(-1, I32), lambda: _log_call(template, arguments))


def _log_call(template: Term, arguments: Term) -> Term:
    """The arguments are packed as C's variadic ones are: each has 4 or 8 bytes, and is aligned to its size."""
    builder = template.builder
    call = Call(builder)
    call.text(template)

    def log_argument(address: Term, is_64_bit: Term, letter: Term, precision: Term, is_long: Term) -> Term:
        value = is_64_bit.choose(lambda: address.load(I64, _GENERIC), lambda: address.load(I32, _GENERIC).resize(I64))
        is_text = letter.eq(ord("s")) & value.ne(0)
        with builder.when(is_text.value):
            call.text(value, precision, is_long)
        with builder.unless(is_text.value):
            call.append(Kind.NUMBER, value)
        return value.resize(I32)

    def step(at: Term, offset: Term, count: Term, in_conversion: Term, is_long: Term, precision: Term) -> list[Term]:
        character = at.load(I8, _GENERIC).resize(I32)
        is_long = in_conversion & (is_long | _among(character, LONG_MODIFIERS))
        has_argument = in_conversion & _among(character, f"*{CONVERSIONS}")
        is_long_integer = is_long & _among(character, INTEGER_CONVERSIONS)
        is_64_bit = is_long_integer | _among(character, FLOAT_CONVERSIONS + POINTER_CONVERSIONS)
        size = is_64_bit.select(8, offset.like(4))
        place = (offset + size - 1) & -size
        argument = has_argument.choose(
            lambda: log_argument(arguments + place, is_64_bit, character, precision, is_long), lambda: count.like(0)
        )
        return [
            character.ne(0),
            at + 1,
            has_argument.select(place + size, offset),
            count + has_argument.resize(I32),
            in_conversion.select(_among(character, MODIFIERS), character.eq(ord("%"))),
            is_long,
            in_conversion.select(_next_precision(precision, character, argument), _NO_PRECISION),
        ]

    no = template.like(False, BOOL)
    zero = template.like(0, I32)
    _, _, count, *_ = iterate([template, template.like(0), zero, no, no, zero.like(_NO_PRECISION)], step)
    call.append(Kind.PRINT)
    return count


def _next_precision(precision: Term, character: Term, argument: Term) -> Term:
    """Reads one more character of a conversion. A negative precision, as `*` may give, is the same as none."""
    digit = character - ord("0")
    extended = (digit < 10).select(precision * 10 + digit, precision)
    extended = character.eq(ord("*")).select(argument, extended)
    return character.eq(ord(".")).select(0, precision.slt(0).select(precision, extended))


def assertion(message: Term, file: Term, line: Term, function: Term) -> None:
    call = Call(message.builder)
    call.text(file)
    call.append(Kind.NUMBER, line)
    call.text(function)
    for op in (ops.BLOCK_ID, ops.THREAD_ID):
        for axis in range(3):
            call.append(Kind.NUMBER, query(message.builder, op, axis))
    call.text(message)
    call.append(Kind.ASSERTION)
