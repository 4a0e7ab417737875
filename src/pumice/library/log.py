"""The device's side of `printf` and `assert`.

The log is a count, then entries. A call appends its strings and numbers one entry at a time, each marked
with the call's number, and ends with an entry that says what to make of them. The host does the formatting.
"""

from __future__ import annotations

import struct
from enum import IntEnum

from pumice.ir import ops
from pumice.ir.attributes import Access, Atomic, Update
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, constant, iterate, join, query
from pumice.ir.types import BOOL, I8, I32, I64, Space

ENTRY = struct.Struct("<IIQ")  # the call, the kind, the payload
BYTES = 16 << 20
CAPACITY = BYTES // ENTRY.size - 1

_GLOBAL, _GENERIC = Access(Space.GLOBAL), Access(Space.GENERIC)


class Kind(IntEnum):
    START = 0
    NUMBER = 1
    TEXT = 2  # eight bytes of a string; the last piece ends in a zero
    PRINT = 3
    ASSERTION = 4


class Call:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.log = query(builder, ops.LAUNCH_VALUE, "log")
        self.number = constant(builder, I32, -1)
        self.number = self.append(Kind.START)

    def append(self, kind: Kind, payload: Term | None = None) -> Term:
        index = self.log.apply(ops.ATOMIC, self.number.like(1), attr=Atomic(Space.GLOBAL, Update.ADD))
        with self.builder.when((index < CAPACITY).value):
            entry = self.log + (index + 1).resize(I64) * ENTRY.size
            entry.store(join([self.number, index.like(kind)]), _GLOBAL)
            if payload is not None:
                (entry + 8).store(payload.resize(I64), _GLOBAL)
        return index

    def literal(self, text: str) -> None:
        data = text.encode("utf-8", "replace") + b"\0"
        for start in range(0, len(data), 8):
            self.append(Kind.TEXT, self.log.like(int.from_bytes(data[start : start + 8], "little")))

    def text(self, start: Term) -> None:
        def step(at: Term, piece: Term) -> list[Term]:
            character = at.ne(0).choose(lambda: at.load(I8, _GENERIC), lambda: at.like(0, I8))
            place = at - start & 7
            piece |= character.resize(I64) << place * 8
            ends = character.eq(0) | place.eq(7)
            with self.builder.when(ends.value):
                self.append(Kind.TEXT, piece)
            return [character.ne(0), at + 1, ends.select(0, piece)]

        iterate([start, start.like(0)], step)


def _among(character: Term, letters: str) -> Term:
    found = character.eq(ord(letters[0]))
    for letter in letters[1:]:
        found |= character.eq(ord(letter))
    return found


def printf(template: Term, arguments: Term) -> Term:
    """Returns the number of arguments. They are packed as C's variadic ones, each at its own alignment."""
    builder = template.builder
    call = Call(builder)
    call.text(template)

    def step(at: Term, offset: Term, count: Term, open: Term, long: Term) -> list[Term]:
        character = at.load(I8, _GENERIC)
        long = open & (long | _among(character, "lzjt"))
        takes = open & _among(character, "*cdiouxXeEfFgGaAsp")
        wide = long & ~_among(character, "*c") | _among(character, "eEfFgGaAsp")
        size = wide.select(8, offset.like(4))
        place = offset + size - 1 & -size
        with builder.when(takes.value):
            address = arguments + place
            value = wide.choose(lambda: address.load(I64, _GENERIC), lambda: address.load(I32, _GENERIC).resize(I64))
            is_text = character.eq(ord("s"))
            with builder.when(is_text.value):
                call.text(value)
            with builder.unless(is_text.value):
                call.append(Kind.NUMBER, value)
        open = open.select(_among(character, "-+ #.*0123456789hlzjtL"), character.eq(ord("%")))
        return [character.ne(0), at + 1, takes.select(place + size, offset), count + takes.resize(I32), open, long]

    no = template.like(0, BOOL)
    count = iterate([template, template.like(0), template.like(0, I32), no, no], step)[2]
    call.append(Kind.PRINT)
    return count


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
