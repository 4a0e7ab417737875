"""The index of a `.metallib`. Each function is a whole module, read only when it is asked for."""

from __future__ import annotations

import hashlib
import struct
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pumice.errors import CompileError

_MAGIC = b"MTLB"
# The header has the magic, the file's size, and the offset and size of the list of functions and of the bitcode.
_HEADER = struct.Struct("<4s12xQQQ32xQQ")
# The list is a count, then for each function a size and some tags. A tag is a name, a length and that many bytes.
_COUNT = struct.Struct("<I")
_TAG = struct.Struct("<4sH")
_END_OF_TAGS = b"ENDT"
_VERTEX = b"\0"  # This is the TYPE of a vertex function.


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
        if len(header) < _HEADER.size or not header.startswith(_MAGIC):
            raise CompileError(f"{path} is not a Metal library")
        _, file_size, list_start, list_size, code_start, code_size = _HEADER.unpack(header)
        if not max(list_start + list_size, code_start + code_size) <= file_size <= path.stat().st_size:
            raise CompileError(f"{path} is damaged or cut short")
        file.seek(list_start)
        listing = file.read(_COUNT.size + list_size)  # The list's size leaves out its count.
    try:
        return _entries(path.absolute(), listing, code_start, code_size)
    except (struct.error, KeyError, ValueError):
        raise CompileError(f"{path} has a damaged list of functions") from None


def _entries(path: Path, listing: bytes, code_start: int, code_size: int) -> list[Entry]:
    functions = _tags_of_functions(listing)
    # The offsets of two kinds of metadata come before that of the bitcode.
    offsets = [struct.unpack("<16xQ", tags[b"OFFT"])[0] for tags in functions]
    ends = dict(pairwise([*sorted(set(offsets)), code_size]))
    entries = []
    for tags, offset in zip(functions, offsets, strict=True):
        # Libraries for old systems give no sizes. There a function ends where the next one begins.
        size = struct.unpack("<Q", tags[b"MDSZ"])[0] if b"MDSZ" in tags else ends[offset] - offset
        if not 0 <= size <= code_size - offset:
            raise ValueError("a function lies outside the bitcode")
        name = tags[b"NAME"].rstrip(b"\0").decode()
        entries.append(Entry(path, name, tags[b"TYPE"] == _VERTEX, code_start + offset, size, tags[b"HASH"]))
    return entries


def _tags_of_functions(listing: bytes) -> list[dict[bytes, bytes]]:
    functions = []
    (count,) = _COUNT.unpack_from(listing)
    position = _COUNT.size
    for _ in range(count):
        tags = {}
        position += _COUNT.size  # The size of the tags is not needed, since their end is marked.
        while not listing.startswith(_END_OF_TAGS, position):
            tag, length = _TAG.unpack_from(listing, position)
            position += _TAG.size + length
            tags[tag] = listing[position - length : position]
        position += len(_END_OF_TAGS)
        functions.append(tags)
    return functions
