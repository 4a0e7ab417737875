"""Finds the program's own lines in a native stack, with the C library's `dladdr1` and binutils' `addr2line`."""

from __future__ import annotations

import ctypes
import os
import re
import subprocess
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from pumice.findings.symbols import bare_name
from pumice.source import Frame, is_library_file

_RTLD_DL_LINKMAP = 2
# The frames of these lie under `main`, and under a thread's first function.
_SYSTEM_LIBRARIES = re.compile(r"/(libc|libpthread|libstdc\+\+|libgomp|ld-linux[\w-]*)\.so")
_CALLBACKS = re.compile(r"/(libffi|_ctypes)[^/]*$")
_ENTRY_POINT = "_start"
_STUB = "__device_stub_"
_STUB_FILE = ".cudafe1.stub.c"
_PLACE = re.compile(r"(?!\?\?)(.+):(\d+)")


class _LinkMap(ctypes.Structure):
    """The start of the structure in <link.h>."""

    _fields_ = [("l_addr", ctypes.c_size_t), ("l_name", ctypes.c_char_p)]


class _Call(NamedTuple):
    file: str  # of the program or the shared library
    offset: int


@cache
def native_frames(return_addresses: tuple[int, ...]) -> tuple[Frame, ...]:
    """The innermost addresses are those of Pumice's Python, up to the library of stubs that the program has called."""
    calls = [call for address in return_addresses if (call := _call_before(address))]
    stubs = os.path.join(os.environ.get("PUMICE_CUDA_DIR", os.devnull), "")
    entries = [index for index, call in enumerate(calls) if call.file.startswith(stubs)]
    calls = calls[entries[-1] + 1 :] if entries else _interrupted_calls(calls)
    calls = [call for call in calls if not _SYSTEM_LIBRARIES.search(call.file)]
    frames = []
    for file, run in groupby(calls, lambda call: call.file):
        frames += _frames_in(file, [call.offset for call in run])
    frames = [frame for frame in _without_launch_stubs(frames) if frame.function != _ENTRY_POINT]
    return tuple([frame for frame in frames if not is_library_file(frame.file)] or frames)


def _interrupted_calls(calls: list[_Call]) -> list[_Call]:
    """A signal's handler enters Python through ctypes. Below that lie the signal's frame and the interrupted code."""
    entries = [index for index, call in enumerate(calls) if _CALLBACKS.search(call.file)]
    if not entries or len(calls) <= entries[-1] + 2:
        return []
    _, interrupted, *callers = calls[entries[-1] + 1 :]
    # Its address is that of the instruction itself, and not of the one after.
    return [interrupted._replace(offset=interrupted.offset + 1), *callers]


def _call_before(return_address: int) -> _Call | None:
    address = return_address - 1  # the next instruction may belong to another line
    information = (ctypes.c_void_p * 4)()
    link_map = ctypes.POINTER(_LinkMap)()
    if not ctypes.CDLL(None).dladdr1(ctypes.c_void_p(address), information, ctypes.byref(link_map), _RTLD_DL_LINKMAP):
        return None
    file = os.fsdecode(link_map.contents.l_name) or os.path.realpath("/proc/self/exe")
    return _Call(file, address - link_map.contents.l_addr)


def _frames_in(file: str, offsets: Sequence[int]) -> list[Frame]:
    """Code that was built without `-g` gets its file and function. Without addr2line, it gets its file and offset."""
    command = ["addr2line", "--functions", "--inlines", "--exe", file, *map(hex, offsets)]
    try:
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout
    except OSError:
        output = b""
    lines = os.fsdecode(output).splitlines()
    frames = []
    for function, place in zip(lines[::2], lines[1::2], strict=False):
        found = _PLACE.match(place)
        name = function.removeprefix("??")
        frames.append(Frame(name, found[1], int(found[2])) if found else Frame(name, file, 0))
    return frames or [Frame(hex(offset), file, 0) for offset in offsets]


def _without_launch_stubs(frames: list[Frame]) -> list[Frame]:
    """nvcc makes `kernel<<<...>>>` a call of a function with the kernel's name, and that function calls a stub."""
    stubs = [index for index, frame in enumerate(frames) if _STUB in frame.function or frame.file.endswith(_STUB_FILE)]
    if not stubs:
        return frames
    stub, *callers = frames[stubs[-1] :]
    # addr2line does not name a stub that has been inlined. One that has not may have been reached by a tail call.
    _, is_named, kernel = stub.function.partition(_STUB)
    if callers and (not is_named or bare_name(callers[0].function).rpartition("::")[2] in kernel):
        return callers[1:]
    return callers
