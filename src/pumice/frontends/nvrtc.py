"""CUDA C++ to PTX, through the NVRTC library of NVIDIA's wheel."""

from __future__ import annotations

import codecs
import ctypes
import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pumice.errors import CompileError, UnsupportedError
from pumice.source import Location, Source

_FLAGS = ["-arch=compute_80", "-std=c++17", "-lineinfo", "-no-cache"]
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)', re.M)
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


def _marked_headers(source: Source, folders: list[Path], seen: set[str]) -> dict[str, Source]:
    """The user's headers that start with a BOM, by the names that include them. NVRTC cannot read such a file."""
    found: dict[str, Source] = {}
    for name in _INCLUDE.findall(source.text):
        path = next(filter(os.path.isfile, (folder / name for folder in (Path(source.name).parent, *folders))), None)
        if path and os.path.realpath(path) not in seen:
            seen.add(os.path.realpath(path))
            header = Source.read(path)
            found |= {name: header} if path.read_bytes().startswith(codecs.BOM_UTF8) else {}
            found |= _marked_headers(header, folders, seen)
    return found


def compile_to_ptx(source: Source, flags: list[str]) -> Source:
    nvrtc, headers = load(), installation() / "include"
    marked = _marked_headers(source, [Path(flag[2:]) for flag in flags if flag.startswith("-I")], set())
    folders = [*(Path(file.name).parent for file in (source, *marked.values())), headers, headers / "cccl"]
    options = [os.fsencode(flag) for flag in (*_FLAGS, *flags, *(f"-I{folder}" for folder in folders))]
    if "\0" in source.text:
        raise CompileError(f"{source.name} is not UTF-8 text")
    program = ctypes.c_void_p()
    strings = ctypes.c_char_p * len(marked)
    texts = (
        b'#line 1 "%s"\n%s' % (os.fsencode(file.name.replace('"', "'")), file.encoded()) for file in marked.values()
    )
    given = len(marked), strings(*texts), strings(*map(os.fsencode, marked))
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encoded(), os.fsencode(source.name), *given)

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
