"""Deals with code that brings NVIDIA's own runtime, which needs interfaces that only NVIDIA's driver has.

That runtime asks for them once, with cuGetExportTable. When it is refused, all its later calls fail without reaching
the driver. A launch with `<<<...>>>` returns no status, so the program would carry on with memory that nothing wrote.
Hence a runtime that has kernels to launch ends the process. Any other gets an error, which each call passes on.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import re
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple, NoReturn

from pumice.cuda.loader import elf

_CLOSED_LIBRARY = re.compile(r"lib(?:cu(?:blas|dnn|fft|rand|solver|sparse|tensor)|nccl|npp|nvjpeg)[a-zA-Z]*")
_PACKAGE = re.compile(r"/(?:site|dist)-packages/([^/.]+)")
_MOST_FRAMES = 256

# These run before the process is ended. pytest has to let go of standard error, or nobody would see the message.
BEFORE_EXIT: list[Callable[[], object]] = []


class _Mapping(NamedTuple):
    addresses: range
    path: str
    is_executable: bool


class _Kernels(NamedTuple):
    """What a program or a library has of nvcc's kernels."""

    present: bool
    need_shared_runtime: bool


def refuse_caller() -> str | None:
    """End the process if the caller of cuGetExportTable may launch kernels unseen. Else return what to tell users."""
    mappings = [mapping for mapping in _named_mappings() if mapping.is_executable]
    callers = _callers(mappings)
    names = [Path(path).name for path in callers]
    if closed := _CLOSED_LIBRARY.search(" ".join(names)):
        return f"{closed[0]} is one of NVIDIA's closed libraries, which cannot run on Pumice"
    if any(name.startswith("libnvrtc") for name in names):
        return None  # it does without
    culprit = callers[0] if callers else os.path.realpath("/proc/self/exe")
    if Path(culprit).name.startswith("libcudart"):
        message = (
            f"{culprit} is NVIDIA's own runtime, which Pumice cannot serve. Pumice stands in for libcudart.so.12 and "
            "libcudart.so.13, unless a program loads another by its path or through its RPATH"
        )
        if any(_kernels_in(mapping.path).need_shared_runtime for mapping in mappings):
            _end_process(message)
        return message
    kernels = _kernels_in(culprit)
    if kernels.present and not kernels.need_shared_runtime:
        _end_process(static_runtime_message(culprit))
    return f"{culprit} asks for NVIDIA's undocumented interfaces, as a static runtime does, and Pumice has none"


def static_runtime_message(path: str) -> str:
    if package := _PACKAGE.search(path):
        advice = f"this part of the package {package[1]} cannot be used"
    else:
        advice = "rebuild it with `nvcc -cudart shared`, or run its build under `pumice exec`"
    return f"{path} has NVIDIA's runtime linked into it, which Pumice cannot serve: {advice}"


def _end_process(message: str) -> NoReturn:
    """The runtime is in the midst of starting, so the program's destructors must not run."""
    try:
        for action in BEFORE_EXIT:
            action()
        ctypes.CDLL(None).fflush(None)
        with suppress(Exception):
            sys.stdout.flush()
        text = f"pumice: {message}. Its kernels would fail unseen, so the process ends here.\n"
        os.write(2, os.fsencode(text))
    finally:
        os._exit(1)


def path_at(address: int) -> str:
    """Return the path of the library that holds the address, or else the program's."""
    paths = (mapping.path for mapping in _named_mappings() if address in mapping.addresses)
    return next(paths, os.path.realpath("/proc/self/exe"))


def file_at(address: int) -> str:
    return Path(path_at(address)).name


def _named_mappings() -> list[_Mapping]:
    mappings = []
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, permissions, _offset, _device, _inode, *path = os.fsdecode(line).split(maxsplit=5)
        if path:
            start, end = addresses.split("-")
            mappings.append(_Mapping(range(int(start, 16), int(end, 16)), path[0], "x" in permissions))
    return mappings


def _callers(mappings: list[_Mapping]) -> list[str]:
    """Return the files of the frames on this thread's stack, from the one that called the library of stubs."""
    frames = (ctypes.c_size_t * _MOST_FRAMES)()
    depth = ctypes.CDLL(None).backtrace(frames, len(frames))
    paths = [mapping.path for address in frames[:depth] for mapping in mappings if address in mapping.addresses]
    from_stubs = dropwhile(lambda path: not _is_driver(path), paths)
    return list(dropwhile(_is_driver, from_stubs))


def _is_driver(path: str) -> bool:
    return Path(path).name.startswith("libcuda.so")


def _kernels_in(path: str) -> _Kernels:
    """Every file that nvcc builds registers its kernels. A shared runtime's function for that is a dynamic symbol."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
            sections = dict(elf.read_sections(image)) if image[: len(elf.MAGIC)] == elf.MAGIC else {}
            symbols = sections[".dynstr"].content(image) if ".dynstr" in sections else b""
    except (OSError, ValueError, struct.error):  # it has been deleted, or is not a file
        return _Kernels(present=True, need_shared_runtime=False)
    is_present = ".nv_fatbin" in sections or ".nvFatBinSegment" in sections
    return _Kernels(is_present, is_present and b"\0__cudaRegisterFatBinary\0" in symbols)
