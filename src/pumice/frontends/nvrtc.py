"""CUDA C++ to PTX, through the NVRTC library of NVIDIA's wheel."""

from __future__ import annotations

import ctypes
import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pumice.errors import CompileError, UnsupportedError
from pumice.source import Location, Source

_FLAGS = ["-arch=compute_80", "-std=c++17", "-lineinfo", "-no-cache"]
# The first error: its place, its text, the line that it quotes, and a caret under that.
_ERROR = re.compile(r"^(.+)\((\d+)\): (?:catastrophic )?error[^:]*: (.*(?:\n {4,}.*)*?)(?:\n  .*\n  (\s*)\^|$)", re.M)


def installation() -> Path:
    spec = find_spec("nvidia")
    for folder in (spec and spec.submodule_search_locations) or ():
        if Path(folder, "cu13/lib/libnvrtc.so.13").exists():
            return Path(folder, "cu13")
    raise UnsupportedError("compiling CUDA C++ needs NVRTC: install Pumice with its `cuda` extra")


@cache
def load() -> ctypes.CDLL:
    for builtins in installation().glob("lib/libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))  # NVRTC opens it by name, and must find it loaded
    return ctypes.CDLL(str(installation() / "lib/libnvrtc.so.13"))


def compile_to_ptx(source: Source, flags: list[str]) -> Source:
    nvrtc, headers = load(), installation() / "include"
    folders = [Path(source.name).parent, headers, headers / "cccl"]
    options = [os.fsencode(flag) for flag in (*_FLAGS, *flags, *(f"-I{folder}" for folder in folders))]
    if "\0" in source.text:
        raise CompileError(f"{source.name} is not UTF-8 text")
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encoded(), os.fsencode(source.name), 0, None, None)

    def fetch(what: str) -> str:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return os.fsdecode(text.value)

    try:
        if nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options)):
            raise _error(source, fetch("ProgramLog"))
        return Source(f"{source.name} (as PTX)", fetch("PTX"))
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


def _error(source: Source, log: str) -> CompileError:
    match = _ERROR.search(log)
    if not match or not (match[1] == source.name or Path(match[1]).is_file()):
        return CompileError(f"{source.name}: {log.strip()}")
    culprit = source if match[1] == source.name else Source.read(Path(match[1]))
    return CompileError(" ".join(match[3].split()), Location(culprit, int(match[2]), len(match[4] or "") + 1))
