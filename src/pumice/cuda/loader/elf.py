"""Turns an x86-64 object file into a shared library, so that users need no linker."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import NamedTuple

_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QIIq")
_X86_64, _ABSOLUTE, _RELATIVE = 62, 1, (2, 4)
_PAGE = 1 << 12
_CODE = _PAGE  # where the code starts, after the headers


class Object(NamedTuple):
    """Code and data in one piece, with the offsets of their symbols."""

    code: bytearray
    symbols: dict[str, int]


def read_object(data: bytes) -> Object:
    """The file may refer to nothing outside itself."""
    header = _HEADER.unpack_from(data)
    sections = [_SECTION.unpack_from(data, header[6] + index * _SECTION.size) for index in range(header[12])]
    kinds, contents = [section[1] for section in sections], [data[s[4] : s[4] + s[5]] for s in sections]
    code, starts = bytearray(), []
    for (_, kind, flags, _, _, size, *_), content in zip(sections, contents, strict=True):
        code += bytes(-len(code) % 16)
        starts.append(len(code))
        if flags & 2:  # allocated
            code += bytes(size) if kind == 8 else content
    entries = list(_SYMBOL.iter_unpack(contents[kinds.index(2)]))
    offsets = [starts[home] + value if home < len(starts) else 0 for _, _, _, home, value, _ in entries]
    for section, content in zip(sections, contents, strict=True):
        for offset, kind, symbol, addend in _RELOCATION.iter_unpack(content) if section[1] == 4 else ():
            assert kind in _RELATIVE
            place = starts[section[7]] + offset
            struct.pack_into("<i", code, place, offsets[symbol] + addend - place)
    strings = contents[sections[kinds.index(2)][6]]
    names = [strings[entry[0] : strings.index(0, entry[0])].decode() for entry in entries]
    return Object(code, dict(zip(names, offsets, strict=True)))


def _hash(name: str) -> int:
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ (value & 0xF0000000) >> 24) & 0x0FFFFFFF
    return value


def _hash_table(names: list[str]) -> bytes:
    buckets, chains = [0] * len(names), [0] * len(names)
    for index, name in enumerate(names):
        bucket = _hash(name) % len(names)
        chains[index], buckets[bucket] = buckets[bucket], index
    return struct.pack(f"<{2 + 2 * len(names)}I", len(names), len(names), *buckets, *chains)


def link(name: str, source: Object, exports: Mapping[str, int], imports: Mapping[str, int]) -> bytes:
    """`exports` are the offsets of functions, versioned with the library's name; `imports` those of pointers."""
    names, needed = ["", *imports, *exports], ["libc.so.6", "libdl.so.2", "libpthread.so.0"]
    titles = [".text", ".dynstr", ".dynsym", ".hash", ".gnu.version", ".gnu.version_d", ".rela.dyn", ".dynamic"]
    strings, at = bytearray(), {}
    for text in (*names, name, *needed, *titles):
        at[text] = len(strings)
        strings += text.encode() + b"\0"
    symbols = bytes(_SYMBOL.size) + b"".join(
        _SYMBOL.pack(at[n], 0x12, 0, n in exports, _CODE + exports[n] if n in exports else 0, 0) for n in names[1:]
    )
    versions = struct.pack(f"<{len(names)}H", 0, *[1] * len(imports), *[2] * len(exports))
    definitions = b"".join(
        struct.pack("<HHHHIIIII", 1, index == 1, index, 1, _hash(name), 20, 28 * (index == 1), at[name], 0)
        for index in (1, 2)
    )
    relocations = b"".join(
        _RELOCATION.pack(_CODE + offset, _ABSOLUTE, index, 0) for index, offset in enumerate(imports.values(), 1)
    )
    image, sections = bytearray(_CODE), [bytes(_SECTION.size)]

    def place(kind: int, content: bytes | bytearray, link: int = 0, info: int = 0, entry: int = 0) -> int:
        image.extend(bytes(-len(image) % 8))
        start, title = len(image), at[titles[len(sections) - 1]]
        sections.append(
            _SECTION.pack(title, kind, 7 if kind == 1 else 2, start, start, len(content), link, info, 8, entry)
        )
        image.extend(content)
        return start

    place(1, source.code)
    tags = [
        *((1, at[library]) for library in needed),  # NEEDED
        (14, at[name]),  # SONAME
        (5, place(3, strings)),  # STRTAB
        (10, len(strings)),  # STRSZ
        (6, place(11, symbols, 2, 1, _SYMBOL.size)),  # SYMTAB
        (11, _SYMBOL.size),  # SYMENT
        (4, place(5, _hash_table(names), 3, entry=4)),  # HASH
        (0x6FFFFFF0, place(0x6FFFFFFF, versions, 3, entry=2)),  # VERSYM
        (0x6FFFFFFC, place(0x6FFFFFFD, definitions, 2, 2)),  # VERDEF
        (0x6FFFFFFD, 2),  # VERDEFNUM
        (7, place(4, relocations, 3, entry=24)),  # RELA
        (8, len(relocations)),  # RELASZ
        (9, 24),  # RELAENT
        (0x6FFFFFFB, 8),  # FLAGS_1: never unload
        (0, 0),
    ]
    dynamic = place(6, b"".join(struct.pack("<qQ", *tag) for tag in tags), 2, entry=16)
    segments = [
        _SEGMENT.pack(1, 7, 0, 0, 0, len(image), len(image), _PAGE),  # LOAD
        _SEGMENT.pack(2, 6, dynamic, dynamic, dynamic, 16 * len(tags), 16 * len(tags), 8),  # DYNAMIC
        _SEGMENT.pack(0x6474E551, 6, 0, 0, 0, 0, 0, 16),  # GNU_STACK
    ]
    sizes = (_HEADER.size, _SEGMENT.size, len(segments), _SECTION.size, len(sections), 2)
    head = _HEADER.pack(b"\x7fELF\2\1\1", 3, _X86_64, 1, 0, _HEADER.size, len(image), 0, *sizes) + b"".join(segments)
    image[: len(head)] = head
    return bytes(image) + b"".join(sections)
