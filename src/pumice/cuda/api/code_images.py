"""Finds the PTX in whatever a program passes as code: text, a fat binary, or nvcc's wrapper around one."""

from __future__ import annotations

import ctypes
import os
import re
from pathlib import Path

from pumice.architecture import presented_architecture
from pumice.cuda.c_data import words_until_null
from pumice.cuda.status import CudaError, Status, require, say
from pumice.errors import UnsupportedError
from pumice.frontends import fatbin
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


def read_image(name: str, address: int, size: int | None = None) -> list[Source]:
    """The result includes Pumice's device runtime if the code calls it. That is all weak, so it may come twice."""
    require(address)
    try:
        sources = _sources(name, address, size)
    except UnsupportedError as error:
        say(str(error))
        raise CudaError(Status.NO_BINARY_FOR_GPU, str(error)) from None
    if len(sources) > 1:
        sources = [source for source in sources if not _DEFINES_DEVICE_RUNTIME.search(source.text)]
    if any(_DECLARES_DEVICE_RUNTIME.search(source.text) for source in sources):
        sources.append(device_runtime())
    return sources


def _sources(name: str, address: int, size: int | None) -> list[Source]:
    magic = ctypes.string_at(address, _MAGIC_BYTES)
    if magic == _WRAPPER_MAGIC:
        wrapper = _Wrapper.from_address(address)
        images = [wrapper.image]
        if wrapper.version == _LINKED_VERSION and wrapper.parts:  # the PTX is in the parts that were linked
            images = [image for (image,) in words_until_null(wrapper.parts)]
        found = [fatbin.ptx_in(name, _fat_binary(image), len(images) > 1, presented_architecture()) for image in images]
        return [source for sources in found for source in sources]
    if magic == fatbin.MAGIC:
        return fatbin.ptx_in(name, _fat_binary(address), gpu=presented_architecture())
    if magic in _MACHINE_CODE_MAGICS:
        raise UnsupportedError(fatbin.NO_PTX.format(name=name))
    text = ctypes.string_at(address) if size is None else ctypes.string_at(address, size).partition(b"\0")[0]
    return [Source(name, text.decode(errors="surrogateescape"))]


def _fat_binary(address: int) -> bytes:
    _, header_bytes, size = fatbin.HEADER.unpack(ctypes.string_at(address, fatbin.HEADER.size))
    return ctypes.string_at(address, header_bytes + size)


def read_file(path: bytes) -> ctypes.Array[ctypes.c_char]:
    """A file's contents, padded so that even an empty file has a magic number to read."""
    try:
        return ctypes.create_string_buffer(Path(os.fsdecode(path)).read_bytes() + bytes(_MAGIC_BYTES))
    except OSError:
        raise CudaError(Status.FILE_NOT_FOUND) from None
