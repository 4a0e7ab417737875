"""LLVM's bitstream: nested blocks of records, which are lists of numbers. Damage raises ValueError or IndexError.

The format is that of "LLVM Bitcode File Format", in LLVM's documentation.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

from pumice.ir.types import align_up

MAGIC = b"BC\xc0\xde"
_WRAPPER_MAGIC = struct.pack("<I", 0x0B17C0DE)
_WRAPPER = struct.Struct("<8xII")  # After the magic and a version come the offset and the size of the bitcode.

# Each item of a block starts with one of these ids, or with that of an abbreviation.
_END_BLOCK, _ENTER_SUBBLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED_RECORD, _FIRST_ABBREVIATION = range(5)
_TOP_LEVEL_ID_BITS = 2
# The BLOCKINFO block defines abbreviations for other blocks. Its SETBID record says for which.
_BLOCK_INFO = 0
_SET_BLOCK_ID = 1
_MAX_DEPTH = 8  # Real modules nest less deeply, so a deeper block is damage.

# An abbreviation lists the encoding of each field, with its width, or with its value if it is a literal.
_Abbreviation = list[tuple[int, int]]
_LITERAL, _FIXED, _VARIABLE, _ARRAY, _CHAR6, _BLOB = range(6)
_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_MAX_WIDTH = 32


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
        window = int.from_bytes(self.data[start : start + 9], "little")  # Nine bytes hold 64 bits at any position.
        return (window >> (position & 7)) & ((1 << width) - 1)

    def variable(self, width: int) -> int:
        """Reads a number in chunks, the lowest first. The top bit of each says whether more follow."""
        more = 1 << (width - 1)
        value = 0
        for shift in range(0, 64, width - 1):
            chunk = self.fixed(width)
            value |= (chunk & (more - 1)) << shift
            if chunk < more:
                return value
        raise ValueError("a number is too long")

    def count(self, width: int) -> int:
        """Reads how many things follow. Each takes a bit at least, so a count beyond the data is damage."""
        count = self.variable(width)
        if count > self.end - self.position:
            raise ValueError("it is cut short")
        return count

    def align(self) -> None:
        self.position = align_up(self.position, 32)


class _Reader(Bits):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.shared: dict[int, list[_Abbreviation]] = {}

    def block(self, depth: int = 0) -> Block:
        id = self.variable(8)
        width = self.variable(4)
        if depth > _MAX_DEPTH or not 2 <= width <= _MAX_WIDTH:
            raise ValueError("a block's header is wrong")
        self.align()
        self.fixed(32)  # The block's length serves only to skip it.
        items: list[Record | Block] = []
        abbreviations = list(self.shared.get(id, ()))
        being_defined = abbreviations
        while (kind := self.fixed(width)) != _END_BLOCK:
            if kind == _ENTER_SUBBLOCK:
                items.append(self.block(depth + 1))
            elif kind == _DEFINE_ABBREVIATION:
                being_defined.append(self.abbreviation())
            elif kind == _UNABBREVIATED_RECORD:
                code = self.variable(6)
                fields = [self.variable(6) for _ in range(self.count(6))]
                items.append(Record(code, fields))
                if id == _BLOCK_INFO and code == _SET_BLOCK_ID:
                    being_defined = self.shared.setdefault(fields[0], [])
            else:
                items.append(self.record(abbreviations[kind - _FIRST_ABBREVIATION]))
        self.align()
        return Block(id, items)

    def abbreviation(self) -> _Abbreviation:
        return [self.abbreviation_field() for _ in range(self.count(5))]

    def abbreviation_field(self) -> tuple[int, int]:
        is_literal = self.fixed(1)
        if is_literal:
            return _LITERAL, self.variable(8)
        encoding = self.fixed(3)
        if encoding in (_ARRAY, _CHAR6, _BLOB):
            return encoding, 0
        width = self.variable(5)
        if encoding not in (_FIXED, _VARIABLE) or width > _MAX_WIDTH:
            raise ValueError("an abbreviation is wrong")
        # A field of no bits is always 0.
        return (encoding, width) if width else (_LITERAL, 0)

    def scalar(self, encoding: int, number: int) -> int:
        if encoding == _FIXED:
            return self.fixed(number)
        if encoding == _VARIABLE:
            return self.variable(number)
        return _CHARACTERS[self.fixed(6)] if encoding == _CHAR6 else number

    def record(self, abbreviation: _Abbreviation) -> Record:
        fields = []
        blob = b""
        for encoding, number in abbreviation:
            if encoding == _ARRAY:
                # An array is the last field, and the encoding of its elements follows it.
                fields += [self.scalar(*abbreviation[-1]) for _ in range(self.count(6))]
                break
            if encoding == _BLOB:
                size = self.count(6)
                self.align()
                start = self.position // 8
                blob = self.data[start : start + size]
                self.position += 8 * size
                self.align()
            else:
                fields.append(self.scalar(encoding, number))
        return Record(fields[0], fields[1:], blob)


def read_blocks(data: bytes) -> Block:
    """Returns one block that holds the top-level blocks of a file."""
    if data.startswith(_WRAPPER_MAGIC):
        offset, size = _WRAPPER.unpack_from(data)
        data = data[offset : offset + size]
    if not data.startswith(MAGIC):
        raise ValueError("it is not LLVM bitcode")
    reader = _Reader(data[len(MAGIC) :])
    top = Block(-1, [])
    while reader.position < reader.end and reader.fixed(_TOP_LEVEL_ID_BITS) == _ENTER_SUBBLOCK:
        top.items.append(reader.block())
    return top
