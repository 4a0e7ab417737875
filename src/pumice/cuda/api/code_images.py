"""Finds the PTX in whatever a program passes as code: text, a fat binary, or nvcc's wrapper around one."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pumice.architecture import presented_architecture
from pumice.cache import digest
from pumice.cuda.c_data import words_until_null
from pumice.cuda.status import CudaError, Status, require, say
from pumice.errors import UnsupportedError
from pumice.frontends import fatbin
from pumice.runtime.address_space import host_bytes
from pumice.source import Source

_MAGIC_BYTES = 4
_WRAPPER_MAGIC = (0x466243B1).to_bytes(_MAGIC_BYTES, "little")
_LINKED_VERSION = 2  # a wrapper of this version comes from separate compilation
_MACHINE_CODE_MAGICS = (b"\x7fELF", b"!<ar")
_DEVICE_RUNTIME = Path(__file__).parent.parent / "device_runtime.ptx"
_DECLARES_DEVICE_RUNTIME = re.compile(r"\.extern\s+\.func\s*(?:\([^)]*\)\s*)?(?:__)?cuda[A-Z]")
# nvcc links NVIDIA's own device runtime into a program, as one more part. It is the part that defines this function.
_DEFINES_DEVICE_RUNTIME = re.compile(r"\.(?:visible|weak)\s+\.func\s*\([^)]*\)\s*(?:__cudaCDP2|cuda)LaunchDeviceV2\b")


class _Wrapper(ctypes.Structure):
    """`__fatBinC_Wrapper_t`, from fatbinary_section.h."""

    _fields_ = [
        ("magic", ctypes.c_uint32),
        ("version", ctypes.c_uint32),
        ("image", ctypes.c_uint64),
        ("parts", ctypes.c_uint64),
    ]


def device_runtime() -> Source:
    """Returns what stands in for libcudadevrt.a, which only NVIDIA's driver can run."""
    return Source(_DEVICE_RUNTIME.name, _DEVICE_RUNTIME.read_text())


class Image(NamedTuple):
    """A copy of the PTX in a program's code, which is still packed. Separate compilation gives several parts."""

    name: str
    parts: list[list[fatbin.Entry]]

    def digest(self) -> str:
        hashes = [[(*entry._replace(payload=sha256(entry.payload).digest()),) for entry in part] for part in self.parts]
        return digest(hashes)

    def sources(self) -> list[Source]:
        """The result includes Pumice's device runtime if the code calls it. That is all weak, so it may come twice."""
        with _as_missing_binary():
            sources = [source for part in self.parts for source in fatbin.unpack_all(self.name, part)]
        if len(sources) > 1:
            sources = [source for source in sources if not _DEFINES_DEVICE_RUNTIME.search(source.text)]
        if any(_DECLARES_DEVICE_RUNTIME.search(source.text) for source in sources):
            sources.append(device_runtime())
        return sources


def read_image(name: str, address: int, size: int | None = None) -> Image:
    require(address)
    with _as_missing_binary():
        return Image(name, _parts(name, address, size))


@contextmanager
def _as_missing_binary() -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        say(str(error))
        raise CudaError(Status.NO_BINARY_FOR_GPU, str(error)) from None


def _parts(name: str, address: int, size: int | None) -> list[list[fatbin.Entry]]:
    magic = ctypes.string_at(address, _MAGIC_BYTES)
    gpu = presented_architecture()
    if magic == _WRAPPER_MAGIC:
        wrapper = _Wrapper.from_address(address)
        images = [wrapper.image]
        if wrapper.version == _LINKED_VERSION and wrapper.parts:  # the PTX is in the parts that were linked
            images = [image for (image,) in words_until_null(wrapper.parts)]
        return [fatbin.packed_ptx(name, _fat_binary(image), len(images) > 1, gpu) for image in images]
    if magic == fatbin.MAGIC:
        return [fatbin.packed_ptx(name, _fat_binary(address), gpu=gpu)]
    if magic in _MACHINE_CODE_MAGICS:
        raise UnsupportedError(fatbin.NO_PTX.format(name=name))
    return [[fatbin.plain_entry(ctypes.string_at(address) if size is None else ctypes.string_at(address, size))]]


def _fat_binary(address: int) -> memoryview:
    _, header_bytes, size = fatbin.HEADER.unpack(ctypes.string_at(address, fatbin.HEADER.size))
    return host_bytes(address, header_bytes + size).data


def read_file(path: bytes) -> ctypes.Array[ctypes.c_char]:
    """A file's contents, padded so that even an empty file has a magic number to read."""
    try:
        return ctypes.create_string_buffer(Path(os.fsdecode(path)).read_bytes() + bytes(_MAGIC_BYTES))
    except OSError:
        raise CudaError(Status.FILE_NOT_FOUND) from None
