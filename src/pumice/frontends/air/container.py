"""The index of a `.metallib`. Each function is a whole module, read only when it is asked for."""

from __future__ import annotations

import hashlib
import struct
from pathlib import Path
from typing import NamedTuple

from pumice.errors import CompileError

_HEADER = struct.Struct("<4s12xQQQ32xQQ")  # the file's size; offset and size of the function list, and of the bitcode
_TAG = struct.Struct("<4sH")
_VERTEX = b"\0"


class Entry(NamedTuple):
    path: Path
    name: str
    is_vertex: bool
    offset: int
    size: int
    digest: bytes

    def bitcode(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            data = file.read(self.size)
        if hashlib.sha256(data).digest() != self.digest:
            raise CompileError(f"{self.path} is damaged, or has changed: {self.name} does not match its checksum")
        return data


def read_index(path: Path) -> list[Entry]:
    with path.open("rb") as file:
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(b"MTLB"):
            raise CompileError(f"{path} is not a Metal library")
        _, size, start, length, code, code_size = _HEADER.unpack(header)
        if not max(start + length, code + code_size) <= size <= path.stat().st_size:
            raise CompileError(f"{path} is damaged or cut short")
        file.seek(start)
        listing = file.read(length + 4)  # its size leaves out the count
    try:
        return _entries(path.absolute(), listing, code, code_size)
    except (struct.error, KeyError, ValueError):
        raise CompileError(f"{path} has a damaged list of functions") from None


def _entries(path: Path, listing: bytes, code: int, code_size: int) -> list[Entry]:
    entries, position = [], 4
    for _ in range(*struct.unpack_from("<I", listing)):
        tags, position = {}, position + 4
        while not listing.startswith(b"ENDT", position):
            tag, length = _TAG.unpack_from(listing, position)
            position += _TAG.size + length
            tags[tag] = listing[position - length : position]
        position += 4
        offset, size = struct.unpack("<16xQQ", tags[b"OFFT"] + tags[b"MDSZ"])
        if offset + size > code_size:
            raise ValueError
        name = tags[b"NAME"].rstrip(b"\0").decode()
        entries.append(Entry(path, name, tags[b"TYPE"] == _VERTEX, code + offset, size, tags[b"HASH"]))
    return entries
