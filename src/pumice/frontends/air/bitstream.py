"""LLVM's bitstream: nested blocks of records, which are lists of numbers. Damage raises ValueError or IndexError."""

from __future__ import annotations

import struct
from typing import NamedTuple

MAGIC = b"BC\xc0\xde"
_WRAPPER = struct.pack("<I", 0x0B17C0DE)
_LITERAL, _FIXED, _VARIABLE, _ARRAY, _CHAR6, _BLOB = range(6)
_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_BLOCK_INFO, _MAX_DEPTH = 0, 8

_Abbreviation = list[tuple[int, int]]


class Record(NamedTuple):
    code: int
    fields: list[int]
    blob: bytes = b""


class Block(NamedTuple):
    id: int
    items: list[Record | Block]

    @property
    def records(self) -> list[Record]:
        return [item for item in self.items if isinstance(item, Record)]

    def blocks(self, id: int) -> list[Block]:
        return [item for item in self.items if isinstance(item, Block) and item.id == id]


class Bits:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0
        self.end = 8 * len(data)

    def fixed(self, width: int) -> int:
        position = self.position
        self.position += width
        if self.position > self.end:
            raise ValueError("it is cut short")
        start = position >> 3
        return int.from_bytes(self.data[start : start + 9], "little") >> (position & 7) & (1 << width) - 1

    def variable(self, width: int) -> int:
        more, value = 1 << width - 1, 0
        for shift in range(0, 64, width - 1):
            chunk = self.fixed(width)
            value |= (chunk & more - 1) << shift
            if chunk < more:
                return value
        raise ValueError("a number is too long")

    def count(self, width: int) -> int:
        """How many things follow. Each takes a bit at least."""
        count = self.variable(width)
        if count > self.end - self.position:
            raise ValueError("it is cut short")
        return count

    def align(self) -> None:
        self.position += -self.position % 32


class _Reader(Bits):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.shared: dict[int, list[_Abbreviation]] = {}

    def block(self, depth: int = 0) -> Block:
        id, width = self.variable(8), self.variable(4)
        if depth > _MAX_DEPTH or not 2 <= width <= 32:
            raise ValueError("a block's header is wrong")
        self.align()
        self.fixed(32)
        items: list[Record | Block] = []
        defined = abbreviations = list(self.shared.get(id, ()))
        while kind := self.fixed(width):
            if kind == 1:
                items.append(self.block(depth + 1))
            elif kind == 2:
                defined.append(self.abbreviation())
            elif kind == 3:
                items.append(record := Record(self.variable(6), [self.variable(6) for _ in range(self.count(6))]))
                if (id, record.code) == (_BLOCK_INFO, 1):
                    defined = self.shared.setdefault(record.fields[0], [])
            else:
                items.append(self.record(abbreviations[kind - 4]))
        self.align()
        return Block(id, items)

    def abbreviation(self) -> _Abbreviation:
        parts = []
        for _ in range(self.count(5)):
            encoding = _LITERAL if self.fixed(1) else self.fixed(3)
            number = self.variable(8 if encoding == _LITERAL else 5) if encoding <= _VARIABLE else 0
            if encoding > _BLOB or (encoding and number > 32):
                raise ValueError("an abbreviation is wrong")
            parts.append((encoding if number or encoding > _VARIABLE else _LITERAL, number))
        return parts

    def scalar(self, encoding: int, number: int) -> int:
        if encoding == _FIXED:
            return self.fixed(number)
        if encoding == _VARIABLE:
            return self.variable(number)
        return _CHARACTERS[self.fixed(6)] if encoding == _CHAR6 else number

    def record(self, abbreviation: _Abbreviation) -> Record:
        fields, blob = [], b""
        for encoding, number in abbreviation:
            if encoding == _ARRAY:
                fields += [self.scalar(*abbreviation[-1]) for _ in range(self.count(6))]
                break
            if encoding == _BLOB:
                size = self.count(6)
                self.align()
                blob = self.data[self.position >> 3 :][:size]
                self.position += 8 * (size + -size % 4)
            else:
                fields.append(self.scalar(encoding, number))
        return Record(fields[0], fields[1:], blob)


def read_blocks(data: bytes) -> Block:
    """A block that holds the file's."""
    if data.startswith(_WRAPPER):
        offset, size = (int.from_bytes(data[at : at + 4], "little") for at in (8, 12))
        data = data[offset : offset + size]
    if not data.startswith(MAGIC):
        raise ValueError("it is not LLVM bitcode")
    reader, top = _Reader(data[4:]), Block(-1, [])
    while reader.position < reader.end and reader.fixed(2) == 1:
        top.items.append(reader.block())
    return top
