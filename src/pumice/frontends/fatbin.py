"""Takes the PTX out of a fat binary."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pumice.architecture import DEFAULT, Architecture
from pumice.errors import CompileError, UnsupportedError
from pumice.source import Source

MAGIC = struct.pack("<I", 0xBA55ED50)
NO_PTX = (
    "{name} holds only machine code for NVIDIA's GPUs. If you have its source, rebuild it under `pumice exec` with "
    f"the nvcc on PATH, or with `-gencode arch=compute_{DEFAULT.number},code=compute_{DEFAULT.number}`"
    ", which keeps the PTX"
)
MAX_BYTES = 1 << 30
HEADER = struct.Struct("<4sxxHQ")  # the magic number, then the sizes of the header and of the entries
_ENTRY = struct.Struct("<HxxIQI8xI8xQ8xQ")  # kind, header size, padded size, packed size, arch, flags, plain size
_PTX = 1  # the kinds of entries
_MACHINE_CODE = 2
_LZ4 = 0x2000  # flags
_ZSTD = 0x8000
_ANY_ARCH = 0  # marks the files of a bundle, all of which are wanted
_SPECIFIC_TARGET = re.compile(rb"^\s*\.target\s+sm_\d+[a-z]", re.MULTILINE)


Data = bytes | memoryview


class Entry(NamedTuple):
    """One file, which may be compressed."""

    kind: int
    arch: int
    payload: Data
    flags: int
    plain_size: int


def _chosen_arch(entries: Sequence[Entry], gpu: Architecture) -> int:
    """Choose the PTX whose code the GPU would run.

    A GPU prefers machine code of its own major version, and else compiles the latest PTX that is not later than
    itself. Where it would find nothing, the earliest PTX may still have only instructions that Pumice knows.
    """
    compatible = range(10 * gpu.major, gpu.number + 1)
    machine_codes = [entry.arch for entry in entries if entry.kind == _MACHINE_CODE and entry.arch in compatible]
    archs = [entry.arch for entry in entries if entry.kind == _PTX]
    limit = max(machine_codes, default=gpu.number)
    return max((arch for arch in archs if arch <= limit), default=min(archs))


def ptx_in(name: str, data: Data) -> list[Source]:
    return unpack_all(name, packed_ptx(name, data))


def packed_ptx(name: str, data: Data, optional: bool = False, gpu: Architecture = DEFAULT) -> list[Entry]:
    """Return copies of the entries that the GPU would use. Of the others, only the headers are read."""
    try:
        entries = list(_entries(name, memoryview(data)))
    except struct.error:
        raise CompileError(f"{name} is cut short") from None
    if not any(entry.kind == _PTX for entry in entries):
        if optional:
            return []
        raise UnsupportedError(NO_PTX.format(name=name))
    arch = _chosen_arch(entries, gpu)
    chosen = [entry for entry in entries if entry.kind == _PTX and entry.arch == arch]
    return [entry._replace(payload=bytes(entry.payload)) for entry in chosen]


def plain_entry(text: bytes) -> Entry:
    return Entry(_PTX, _ANY_ARCH, text, 0, 0)


def unpack_all(name: str, entries: Sequence[Entry]) -> list[Source]:
    texts = [_unpack(name, entry).partition(b"\0")[0] for entry in entries]
    if any(entry.arch != _ANY_ARCH for entry in entries):  # `-arch=sm_90a` gives one file for sm_90a and for sm_90
        texts = [text for text in texts if not _SPECIFIC_TARGET.search(text)] or texts
    return [Source(name, text.decode(errors="surrogateescape")) for text in dict.fromkeys(texts)]


def bundle(sources: Sequence[Source]) -> bytes:
    texts = [source.encoded() + b"\0" for source in sources]
    entries = b"".join(_ENTRY.pack(_PTX, _ENTRY.size, len(text), 0, _ANY_ARCH, 0, 0) + text for text in texts)
    return HEADER.pack(MAGIC, HEADER.size, len(entries)) + entries


def _entries(name: str, data: memoryview) -> Iterator[Entry]:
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
        payload = data[start : start + (packed_size or padded_size)]
        yield Entry(kind, arch, payload, flags, plain_size)


def _unpack(name: str, entry: Entry) -> bytes:
    if not entry.flags & (_LZ4 | _ZSTD):
        return bytes(entry.payload)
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
