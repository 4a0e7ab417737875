"""Turns an object file into a shared library, so that users need no linker.

The names are those of the System V ABI's chapters "Object Files" and "Program Loading and Dynamic Linking", and, for
versions and unwinding, those of the Linux Standard Base. <elf.h> has them all.
"""

from __future__ import annotations

import mmap
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pumice.cuda.loader.machines import MACHINES

MAGIC = b"\x7fELF"
ELFCLASS64 = 2
ELFDATA2LSB = 1
EV_CURRENT = 1
ET_DYN = 3

SHN_UNDEF = 0
SHT_PROGBITS = 1
SHT_SYMTAB = 2
SHT_STRTAB = 3
SHT_RELA = 4
SHT_HASH = 5
SHT_DYNAMIC = 6
SHT_NOBITS = 8
SHT_DYNSYM = 11
SHT_GNU_VERDEF = 0x6FFFFFFD
SHT_GNU_VERSYM = 0x6FFFFFFF
SHF_WRITE = 1
SHF_ALLOC = 2
SHF_EXECINSTR = 4

PT_LOAD = 1
PT_DYNAMIC = 2
PT_GNU_EH_FRAME = 0x6474E550
PT_GNU_STACK = 0x6474E551
PF_X = 1
PF_W = 2
PF_R = 4

DT_NULL = 0
DT_NEEDED = 1
DT_HASH = 4
DT_STRTAB = 5
DT_SYMTAB = 6
DT_RELA = 7
DT_RELASZ = 8
DT_RELAENT = 9
DT_STRSZ = 10
DT_SYMENT = 11
DT_SONAME = 14
DT_VERSYM = 0x6FFFFFF0
DT_FLAGS_1 = 0x6FFFFFFB
DT_VERDEF = 0x6FFFFFFC
DT_VERDEFNUM = 0x6FFFFFFD
DF_1_NODELETE = 8

STB_GLOBAL = 1
STT_FUNC = 2

VER_NDX_LOCAL = 0
VER_NDX_GLOBAL = 1
VER_FLG_BASE = 1
DW_EH_PE_SDATA4 = 0x0B
DW_EH_PE_PCREL = 0x10
DW_EH_PE_OMIT = 0xFF

_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QIIq")  # the offset, the type, the symbol and the addend
_DYNAMIC_TAG = struct.Struct("<qQ")
_VERSION_DEFINITION = struct.Struct("<HHHHIII")
_VERSION_NAME = struct.Struct("<II")
_WORD = struct.Struct("<I")
_UNWINDING_HEADER = struct.Struct("<BBBBi")

_TEXT_ADDRESS = 1 << 10  # the headers come before it
_ALIGNMENT = 16
_OWN_VERSION = 2  # the index of the version that has the library's name, as NVIDIA's libraries have one
_NEEDED = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"]
_SECTION_NAMES = ["", *".text .data .dynstr .dynsym .hash .gnu.version .gnu.version_d .rela.dyn .dynamic".split()]
_SECTION_FLAGS = {".text": SHF_EXECINSTR, ".data": SHF_WRITE}

Bytes = bytes | mmap.mmap


class Header(NamedTuple):
    identity: bytes
    type: int
    machine: int
    version: int
    entry: int
    segments_offset: int
    sections_offset: int
    flags: int
    header_size: int
    segment_size: int
    segment_count: int
    section_size: int
    section_count: int
    names_section: int


class Section(NamedTuple):
    name: int  # an offset in the table of names
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int

    def content(self, file: Bytes) -> bytes:
        return bytes(self.size) if self.type == SHT_NOBITS else file[self.offset : self.offset + self.size]


class Symbol(NamedTuple):
    name: int
    info: int
    visibility: int
    section: int
    value: int
    size: int


class Object(NamedTuple):
    """Code and constants, then writable data on pages of their own. All have the addresses that the library gives."""

    machine: int
    text: bytes
    data: bytes
    symbols: dict[str, int]
    unwinding_header: int

    def with_data(self, variables: Mapping[str, bytes]) -> Object:
        """Return a copy in which these variables start with other bytes."""
        data = bytearray(self.data)
        for name, content in variables.items():
            start = self.symbols[name] - _TEXT_ADDRESS - len(self.text)
            data[start : start + len(content)] = content
        return self._replace(data=bytes(data))


def _string_at(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="replace")


def read_sections(file: Bytes) -> list[tuple[str, Section]]:
    header = Header._make(_HEADER.unpack_from(file))
    offsets = (header.sections_offset + index * _SECTION.size for index in range(header.section_count))
    sections = [Section._make(_SECTION.unpack_from(file, offset)) for offset in offsets]
    if not sections:
        return []
    names = sections[header.names_section].content(file)
    return [(_string_at(names, section.name), section) for section in sections]


def _pad(image: bytearray, alignment: int) -> int:
    """Return the address of what is appended next."""
    image += bytes(-len(image) % alignment)
    return len(image)


def read_object(file: bytes) -> Object:
    """Lay out an object file's sections and resolve its relocations. It may refer to nothing outside itself."""
    machine = Header._make(_HEADER.unpack_from(file)).machine
    named = read_sections(file)
    sections = [section for _, section in named]
    image = bytearray(_TEXT_ADDRESS)
    starts: dict[int, int] = {}

    def append_sections(flags: int) -> None:
        for index, section in enumerate(sections):
            if section.flags & (SHF_ALLOC | SHF_WRITE) == flags:
                starts[index] = _pad(image, max(_ALIGNMENT, section.alignment))
                image.extend(section.content(file) + bytes(_WORD.size))  # a zero word ends the unwinding tables

    append_sections(SHF_ALLOC)
    unwinding_header = _pad(image, _ALIGNMENT)
    image += _unwinding_header(starts[[name for name, _ in named].index(".eh_frame")] - unwinding_header)
    data_address = _pad(image, MACHINES[machine].page_bytes)
    append_sections(SHF_ALLOC | SHF_WRITE)

    symbol_table = next(section for section in sections if section.type == SHT_SYMTAB)
    symbols = [Symbol._make(fields) for fields in _SYMBOL.iter_unpack(symbol_table.content(file))]
    addresses = {
        index: starts[symbol.section] + symbol.value for index, symbol in enumerate(symbols) if symbol.section in starts
    }
    for section in sections:
        if section.type == SHT_RELA:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(section.content(file)):
                place = starts[section.info] + offset
                (word,) = _WORD.unpack_from(image, place)
                relocate = MACHINES[machine].relocations[kind]
                _WORD.pack_into(image, place, relocate(word, addresses[symbol] + addend, place))
    strings = sections[symbol_table.link].content(file)
    by_name = {_string_at(strings, symbols[index].name): address for index, address in addresses.items()}
    text = bytes(image[_TEXT_ADDRESS:data_address])
    return Object(machine, text, bytes(image[data_address:]), by_name, unwinding_header)


def _unwinding_header(distance: int) -> bytes:
    """Return an .eh_frame_hdr with no search table. `distance` leads from its start to .eh_frame."""
    version = 1
    pointer_offset = 4
    encoding = DW_EH_PE_PCREL | DW_EH_PE_SDATA4
    return _UNWINDING_HEADER.pack(version, encoding, DW_EH_PE_OMIT, DW_EH_PE_OMIT, distance - pointer_offset)


def _hash(name: str) -> int:
    """This is the ABI's `elf_hash`."""
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ ((value & 0xF0000000) >> 24)) & 0x0FFFFFFF
    return value


def _hash_table(names: Sequence[str]) -> bytes:
    buckets = [0] * len(names)
    chains = [0] * len(names)
    for index, name in enumerate(names):
        bucket = _hash(name) % len(buckets)
        chains[index] = buckets[bucket]
        buckets[bucket] = index
    words = [len(buckets), len(chains), *buckets, *chains]
    return struct.pack(f"<{len(words)}I", *words)


def _version_definition(name: str, name_offset: int, index: int) -> bytes:
    """The first definition stands for the file itself, and `_OWN_VERSION` is the last."""
    flags = VER_FLG_BASE if index == VER_NDX_GLOBAL else 0
    to_name = _VERSION_DEFINITION.size
    to_next = 0 if index == _OWN_VERSION else to_name + _VERSION_NAME.size
    name_count = 1
    definition = _VERSION_DEFINITION.pack(EV_CURRENT, flags, index, name_count, _hash(name), to_name, to_next)
    return definition + _VERSION_NAME.pack(name_offset, 0)


def _segment(kind: int, flags: int, address: int, size: int, alignment: int) -> bytes:
    """An address is also the offset in the file."""
    return _SEGMENT.pack(kind, flags, address, address, address, size, size, alignment)


class _Image:
    """A library in the making. One table holds the names of its sections, its symbols and its dependencies."""

    def __init__(self, names: Sequence[str]) -> None:
        self.data = bytearray(_TEXT_ADDRESS)
        self.sections = dict.fromkeys(_SECTION_NAMES, bytes(_SECTION.size))
        self.strings = bytearray()
        self.name_offsets: dict[str, int] = {}
        for name in (*_SECTION_NAMES, *names):
            self.name_offsets[name] = len(self.strings)
            self.strings += name.encode() + b"\0"

    def add(self, name: str, kind: int, content: bytes, link: str = "", info: int = 0, entry_size: int = 0) -> int:
        """Append a section, and return its address."""
        address = _pad(self.data, _ALIGNMENT)
        self.data += content
        section = Section(
            name=self.name_offsets[name],
            type=kind,
            flags=SHF_ALLOC | _SECTION_FLAGS.get(name, 0),
            address=address,
            offset=address,
            size=len(content),
            link=_SECTION_NAMES.index(link),
            info=info,
            alignment=_ALIGNMENT,
            entry_size=entry_size,
        )
        self.sections[name] = _SECTION.pack(*section)
        return address

    def finish(self, machine: int, segments: Sequence[bytes]) -> bytes:
        header = Header(
            identity=MAGIC + bytes([ELFCLASS64, ELFDATA2LSB, EV_CURRENT]),
            type=ET_DYN,
            machine=machine,
            version=EV_CURRENT,
            entry=0,
            segments_offset=_HEADER.size,
            sections_offset=len(self.data),
            flags=0,
            header_size=_HEADER.size,
            segment_size=_SEGMENT.size,
            segment_count=len(segments),
            section_size=_SECTION.size,
            section_count=len(self.sections),
            names_section=_SECTION_NAMES.index(".dynstr"),
        )
        headers = _HEADER.pack(*header) + b"".join(segments)
        return headers + self.data[len(headers) :] + b"".join(self.sections.values())


def link(name: str, source: Object, exports: Mapping[str, int], imports: Mapping[str, int]) -> bytes:
    """`exports` are the addresses of functions. `imports` are those of pointers, which the dynamic linker fills in."""
    names = ["", *imports, *exports]
    image = _Image([*imports, *exports, name, *_NEEDED])
    named = image.name_offsets
    machine = MACHINES[source.machine]
    image.add(".text", SHT_PROGBITS, source.text)
    data = image.add(".data", SHT_PROGBITS, source.data)

    function = (STB_GLOBAL << 4) | STT_FUNC
    text_index = _SECTION_NAMES.index(".text")
    symbols = [bytes(_SYMBOL.size)]
    symbols += [_SYMBOL.pack(named[symbol], function, 0, SHN_UNDEF, 0, 0) for symbol in imports]
    symbols += [_SYMBOL.pack(named[symbol], function, 0, text_index, at, 0) for symbol, at in exports.items()]
    versions = struct.pack(
        f"<{len(names)}H", VER_NDX_LOCAL, *[VER_NDX_GLOBAL] * len(imports), *[_OWN_VERSION] * len(exports)
    )
    definitions = [_version_definition(name, named[name], index) for index in (VER_NDX_GLOBAL, _OWN_VERSION)]
    relocations = b"".join(
        _RELOCATION.pack(at, machine.pointer_relocation, names.index(symbol), 0) for symbol, at in imports.items()
    )

    tags = [
        *((DT_NEEDED, named[library]) for library in _NEEDED),
        (DT_SONAME, named[name]),
        (DT_STRTAB, image.add(".dynstr", SHT_STRTAB, bytes(image.strings))),
        (DT_STRSZ, len(image.strings)),
        (DT_SYMTAB, image.add(".dynsym", SHT_DYNSYM, b"".join(symbols), ".dynstr", info=1, entry_size=_SYMBOL.size)),
        (DT_SYMENT, _SYMBOL.size),
        (DT_HASH, image.add(".hash", SHT_HASH, _hash_table(names), ".dynsym", entry_size=4)),
        (DT_VERSYM, image.add(".gnu.version", SHT_GNU_VERSYM, versions, ".dynsym", entry_size=2)),
        (DT_VERDEF, image.add(".gnu.version_d", SHT_GNU_VERDEF, b"".join(definitions), ".dynstr", len(definitions))),
        (DT_VERDEFNUM, len(definitions)),
        (DT_RELA, image.add(".rela.dyn", SHT_RELA, relocations, ".dynsym", entry_size=_RELOCATION.size)),
        (DT_RELASZ, len(relocations)),
        (DT_RELAENT, _RELOCATION.size),
        (DT_FLAGS_1, DF_1_NODELETE),  # Python and the threads' destructors keep pointers into the library
        (DT_NULL, 0),
    ]
    packed_tags = b"".join(_DYNAMIC_TAG.pack(*tag) for tag in tags)
    dynamic = image.add(".dynamic", SHT_DYNAMIC, packed_tags, ".dynstr", entry_size=_DYNAMIC_TAG.size)
    segments = [
        _segment(PT_LOAD, PF_R | PF_X, 0, data, machine.page_bytes),
        _segment(PT_LOAD, PF_R | PF_W, data, len(image.data) - data, machine.page_bytes),
        _segment(PT_DYNAMIC, PF_R | PF_W, dynamic, len(packed_tags), _ALIGNMENT),
        _segment(PT_GNU_EH_FRAME, PF_R, source.unwinding_header, _UNWINDING_HEADER.size, _ALIGNMENT),
        _segment(PT_GNU_STACK, PF_R | PF_W, 0, 0, _ALIGNMENT),
    ]
    return image.finish(source.machine, segments)
