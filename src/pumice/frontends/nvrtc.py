"""CUDA C++ to PTX, through the NVRTC library of NVIDIA's wheel."""

from __future__ import annotations

import codecs
import ctypes
import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pumice.architecture import DEFAULT
from pumice.errors import CompileError, UnsupportedError
from pumice.source import Location, Source

_FLAGS = [f"-arch=compute_{DEFAULT.number}", "-std=c++17", "-lineinfo", "-no-cache"]
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)', re.M)
# The first error: its place, its text, the line that it quotes, and a caret under that.
_ERROR = re.compile(r"^(.+)\((\d+)\): (?:catastrophic )?error[^:]*: (.*(?:\n {4,}.*)*?)(?:\n  .*\n  (\s*)\^|$)", re.M)


def installation() -> Path:
    spec = find_spec("nvidia")
    folders = spec.submodule_search_locations if spec else None
    for folder in folders or ():
        if Path(folder, "cu13/lib/libnvrtc.so.13").exists():
            return Path(folder, "cu13")
    raise UnsupportedError("compiling CUDA C++ needs NVRTC: install Pumice with its `cuda` extra")


@cache
def load() -> ctypes.CDLL:
    for builtins in installation().glob("lib/libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))  # NVRTC opens it by name, and must find it loaded
    return ctypes.CDLL(str(installation() / "lib/libnvrtc.so.13"))


def _headers_with_bom(source: Source, folders: list[Path], seen: set[str]) -> dict[str, Source]:
    """Finds the user's headers that start with a BOM, by the names that include them. NVRTC cannot read such a file."""
    found: dict[str, Source] = {}
    for name in _INCLUDE.findall(source.text):
        candidates = (folder / name for folder in (Path(source.name).parent, *folders))
        path = next(filter(os.path.isfile, candidates), None)
        if path is None or os.path.realpath(path) in seen:
            continue
        seen.add(os.path.realpath(path))
        header = Source.read(path)
        if path.read_bytes().startswith(codecs.BOM_UTF8):
            found[name] = header
        found |= _headers_with_bom(header, folders, seen)
    return found


def _strings(items: list[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(items))(*items)


def _create_program(source: Source, headers: dict[str, Source]) -> ctypes.c_void_p:
    """NVRTC takes these headers from memory. A `#line` in each makes its errors name the file."""
    names = [os.fsencode(name) for name in headers]
    texts = []
    for header in headers.values():
        path = os.fsencode(header.name.replace('"', "'"))
        texts.append(b'#line 1 "%s"\n%s' % (path, header.encoded()))
    program = ctypes.c_void_p()
    load().nvrtcCreateProgram(
        ctypes.byref(program), source.encoded(), os.fsencode(source.name), len(names), _strings(texts), _strings(names)
    )
    return program


def _fetch(program: ctypes.c_void_p, what: str) -> str:
    size = ctypes.c_size_t()
    getattr(load(), f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(load(), f"nvrtcGet{what}")(program, text)
    return os.fsdecode(text.value)


def compile_to_ptx(source: Source, flags: list[str]) -> Source:
    nvrtc = load()
    if "\0" in source.text:
        raise CompileError(f"{source.name} is not UTF-8 text")
    given_folders = [Path(flag.removeprefix("-I")) for flag in flags if flag.startswith("-I")]
    headers = _headers_with_bom(source, given_folders, set())
    cuda_headers = installation() / "include"
    folders = [Path(file.name).parent for file in (source, *headers.values())]
    folders += [cuda_headers, cuda_headers / "cccl"]
    options = [os.fsencode(flag) for flag in (*_FLAGS, *flags, *(f"-I{folder}" for folder in folders))]
    program = _create_program(source, headers)
    try:
        if nvrtc.nvrtcCompileProgram(program, len(options), _strings(options)):
            raise _error(source, _fetch(program, "ProgramLog"))
        return Source(f"{source.name} (as PTX)", _fetch(program, "PTX"))
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


def _error(source: Source, log: str) -> CompileError:
    if match := _ERROR.search(log):
        path, line, message, before_caret = match.groups("")
        if path == source.name or Path(path).is_file():
            culprit = source if path == source.name else Source.read(Path(path))
            return CompileError(" ".join(message.split()), Location(culprit, int(line), len(before_caret) + 1))
    return CompileError(f"{source.name}: {log.strip()}")
