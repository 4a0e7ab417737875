"""Takes the PTX out of a fat binary."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pumice.errors import CompileError, UnsupportedError
from pumice.source import Source

MAGIC = struct.pack("<I", 0xBA55ED50)
NO_PTX = (
    "{name} holds only machine code for NVIDIA's GPUs: "
    "rebuild it with `-gencode arch=compute_80,code=compute_80`, which keeps the PTX"
)
MAX_BYTES = 1 << 30
HEADER = struct.Struct("<4sxxHQ")  # the magic number, then the sizes of the header and of the entries
_ENTRY = struct.Struct("<HxxIQI8xI8xQ8xQ")  # kind, header size, padded size, packed size, arch, flags, plain size
_PTX = 1  # the kind of an entry
_LZ4 = 0x2000  # flags
_ZSTD = 0x8000
_ARCH = 80  # the architecture that Pumice presents


class _Entry(NamedTuple):
    """One file of PTX, which may be compressed."""

    arch: int
    payload: bytes
    flags: int
    plain_size: int


def ptx_in(name: str, data: bytes, optional: bool = False) -> list[Source]:
    """Returns the files for the latest architecture up to sm_80, or else for the earliest."""
    try:
        entries = list(_entries(name, data))
    except struct.error:
        raise CompileError(f"{name} is cut short") from None
    if not entries:
        if optional:
            return []
        raise UnsupportedError(NO_PTX.format(name=name))
    archs = [entry.arch for entry in entries]
    best = max((arch for arch in archs if arch <= _ARCH), default=min(archs))
    texts = [_unpack(name, entry).partition(b"\0")[0] for entry in entries if entry.arch == best]
    return [Source(name, text.decode(errors="surrogateescape")) for text in dict.fromkeys(texts)]


def bundle(sources: Sequence[Source]) -> bytes:
    texts = [source.encoded() + b"\0" for source in sources]
    entries = b"".join(_ENTRY.pack(_PTX, _ENTRY.size, len(text), 0, _ARCH, 0, 0) + text for text in texts)
    return HEADER.pack(MAGIC, HEADER.size, len(entries)) + entries


def _entries(name: str, data: bytes) -> Iterator[_Entry]:
    magic, position, size = HEADER.unpack_from(data)
    if magic != MAGIC:
        raise CompileError(f"{name} is not a fat binary")
    end = position + size
    while position < end:
        kind, header_size, padded_size, packed_size, arch, flags, plain_size = _ENTRY.unpack_from(data, position)
        start = position + header_size
        position = start + padded_size
        if header_size < _ENTRY.size or position > len(data):
            raise CompileError(f"{name} is damaged or cut short")
        if kind == _PTX:
            payload = data[start : start + (packed_size or padded_size)]
            yield _Entry(arch, payload, flags, plain_size)


def _unpack(name: str, entry: _Entry) -> bytes:
    if not entry.flags & (_LZ4 | _ZSTD):
        return entry.payload
    if entry.plain_size > MAX_BYTES:
        raise UnsupportedError(f"{name} holds more than {MAX_BYTES:,} bytes of PTX")
    import cramjam

    text = bytearray(entry.plain_size)
    try:
        if entry.flags & _LZ4:
            length = cramjam.lz4.decompress_block_into(entry.payload, text, entry.plain_size)
        else:
            length = cramjam.zstd.decompress_into(entry.payload, text)
    except cramjam.DecompressionError as error:
        raise CompileError(f"{name} is damaged: {error}") from None
    return bytes(text[:length])
