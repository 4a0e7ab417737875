"""Takes the PTX out of a fat binary."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence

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
_PTX, _LZ4, _ZSTD = 1, 0x2000, 0x8000
_ARCH = 80


def ptx_in(name: str, data: bytes, optional: bool = False) -> list[Source]:
    """The files for the latest architecture up to sm_80, or else for the earliest."""
    try:
        entries = list(_entries(name, data))
    except struct.error:
        raise CompileError(f"{name} is cut short") from None
    if not entries and not optional:
        raise UnsupportedError(NO_PTX.format(name=name))
    best = min((arch for arch, _ in entries), key=lambda arch: (arch > _ARCH, abs(arch - _ARCH)), default=0)
    texts = dict.fromkeys(_unpack(name, *entry).partition(b"\0")[0] for arch, entry in entries if arch == best)
    return [Source(name, text.decode(errors="surrogateescape")) for text in texts]


def bundle(sources: Sequence[Source]) -> bytes:
    texts = [source.encoded() + b"\0" for source in sources]
    entries = b"".join(_ENTRY.pack(_PTX, _ENTRY.size, len(text), 0, _ARCH, 0, 0) + text for text in texts)
    return HEADER.pack(MAGIC, HEADER.size, len(entries)) + entries


def _entries(name: str, data: bytes) -> Iterator[tuple[int, tuple[bytes, int, int]]]:
    magic, position, size = HEADER.unpack_from(data)
    if magic != MAGIC:
        raise CompileError(f"{name} is not a fat binary")
    end = position + size
    while position < end:
        kind, header, padded, packed, arch, flags, plain = _ENTRY.unpack_from(data, position)
        start, position = position + header, position + header + padded
        if header < _ENTRY.size or position > len(data):
            raise CompileError(f"{name} is damaged or cut short")
        if kind == _PTX:
            yield arch, (data[start : start + (packed or padded)], flags, plain)


def _unpack(name: str, payload: bytes, flags: int, size: int) -> bytes:
    if not flags & (_LZ4 | _ZSTD):
        return payload
    if size > MAX_BYTES:
        raise UnsupportedError(f"{name} holds more than {MAX_BYTES:,} bytes of PTX")
    import cramjam

    text, unpack = bytearray(size), cramjam.lz4.decompress_block_into if flags & _LZ4 else cramjam.zstd.decompress_into
    try:
        return bytes(text[: unpack(payload, text, *[size] * bool(flags & _LZ4))])
    except cramjam.DecompressionError as error:
        raise CompileError(f"{name} is damaged: {error}") from None
