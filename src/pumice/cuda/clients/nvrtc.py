"""A stand-in for NVRTC that passes every call on, but answers with PTX when asked for a cubin or for LTO IR."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pumice.cuda.clients import source_lines
from pumice.cuda.loader.handlers import Handler
from pumice.cuda.loader.table import address_of, serve

# These are the functions of <nvrtc.h> in CUDA 12 and 13.
_FUNCTIONS = """
AddNameExpression CompileProgram CreateProgram DestroyProgram GetBundledHeadersInfo GetCUBIN GetCUBINSize
GetErrorString GetLTOIR GetLTOIRSize GetLoweredName GetNVVM GetNVVMSize GetNumSupportedArchs GetOptiXIR GetOptiXIRSize
GetPCHCreateStatus GetPCHHeapSize GetPCHHeapSizeRequired GetPTX GetPTXSize GetProgramLog GetProgramLogSize
GetSupportedArchs GetTileIR GetTileIRSize GetTypeName InstallBundledHeaders RemoveBundledHeaders SetFlowCallback
SetPCHHeapSize Version
""".split()
_GETS_OTHER_CODE = re.compile("Get(CUBIN|LTOIR|NVVM)")
_LINK_TIME_OPTIMISATION = (b"-dlto", b"--dlink-time-opt")
_RELOCATABLE = (b"-rdc", b"--relocatable-device-code", b"-dc", b"--device-c")
_ERROR_INTERNAL = 11  # NVRTC_ERROR_INTERNAL_ERROR
_DEFAULT_NAME = b"default_program"
_STRINGS = ctypes.POINTER(ctypes.c_char_p)
_HANDLE_POINTER = ctypes.POINTER(ctypes.c_void_p)
_COMPILE_TYPES = (ctypes.c_void_p, ctypes.c_int, _STRINGS)
_CREATE_TYPES = (_HANDLE_POINTER, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_int, _STRINGS, _STRINGS)


def names_in(library: str) -> list[str]:
    return [f"nvrtc{name}" for name in _FUNCTIONS]


def _compile(real: ctypes.CDLL, program: int | None, count: int, given: ctypes._Pointer[ctypes.c_char_p]) -> int:
    """Relocatable PTX takes the place of LTO IR: both keep what other files may use."""
    if count < 0 or (count and not given):
        return int(real.nvrtcCompileProgram(ctypes.c_void_p(program), count, given))
    options = given[:count]
    if any(option in _LINK_TIME_OPTIMISATION for option in options):
        replaced = (*_LINK_TIME_OPTIMISATION, *_RELOCATABLE, b"-gen-opt-lto", b"--gen-opt-lto")
        options = [option for option in options if not option or option.partition(b"=")[0] not in replaced]
        options.append(b"-rdc=true")
    options += map(os.fsencode, source_lines.missing_from(os.fsdecode(option) for option in options if option))
    return int(real.nvrtcCompileProgram(ctypes.c_void_p(program), len(options), _strings(options)))


class _SourceKeeper:
    """Puts a program's sources into its PTX, since a report could find their lines in no file."""

    def __init__(self, real: ctypes.CDLL) -> None:
        self.real = real
        self.sources: dict[int, dict[str, str]] = {}  # by the program, and then by the source's name
        self.handlers = {
            "nvrtcCreateProgram": Handler(self.create, _CREATE_TYPES),
            "nvrtcDestroyProgram": Handler(self.destroy, [_HANDLE_POINTER]),
            "nvrtcGetPTXSize": Handler(self.get_size, [ctypes.c_void_p, ctypes.POINTER(ctypes.c_size_t)]),
            "nvrtcGetPTX": Handler(self.get, [ctypes.c_void_p, ctypes.c_void_p]),
        }

    def create(self, result: Any, text: bytes, name: bytes | None, count: int, headers: Any, names: Any) -> int:
        status = int(self.real.nvrtcCreateProgram(result, text, name, count, headers, names))
        if not status:
            pairs = [(name or _DEFAULT_NAME, text), *zip(names[:count], headers[:count], strict=True)]
            self.sources[result[0]] = {os.fsdecode(name): os.fsdecode(text) for name, text in pairs}
        return status

    def destroy(self, program: Any) -> int:
        if program:
            self.sources.pop(program[0], None)
        return int(self.real.nvrtcDestroyProgram(program))

    def get_size(self, program: int, size: Any) -> int:
        status = int(self.real.nvrtcGetPTXSize(ctypes.c_void_p(program), size))
        if not status:
            size[0] = len(self.ptx_of(program))
        return status

    def get(self, program: int, destination: int | None) -> int:
        status = int(self.real.nvrtcGetPTX(ctypes.c_void_p(program), ctypes.c_void_p(destination)))
        if destination and not status:
            ptx = self.ptx_of(program)
            ctypes.memmove(destination, ptx, len(ptx))
        return status

    def ptx_of(self, program: int) -> bytes:
        size = ctypes.c_size_t()
        self.real.nvrtcGetPTXSize(ctypes.c_void_p(program), ctypes.byref(size))
        ptx = ctypes.create_string_buffer(size.value)
        self.real.nvrtcGetPTX(ctypes.c_void_p(program), ptx)
        return source_lines.with_sources(ptx.value, self.sources.get(program, {})) + b"\0" if size.value else b""


def _strings(items: list[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(items))(*items)


def _resolve(real: ctypes.CDLL, handlers: Mapping[str, Handler], name: str) -> Handler | int:
    name = _GETS_OTHER_CODE.sub("GetPTX", name)
    if name in handlers:
        return handlers[name]
    found = getattr(real, name, None)
    if found is None:  # this release of NVRTC lacks the function
        return Handler(lambda: _ERROR_INTERNAL)
    return address_of(found)


def attach(library: str) -> None:
    major = library.rpartition(".")[2]
    path = Path(os.environ[f"PUMICE_NVRTC_{major}"])
    for builtins in path.parent.glob(f"libnvrtc-builtins.so.{major}.*"):
        ctypes.CDLL(str(builtins))  # NVRTC opens it by name, and must find it loaded
    real = ctypes.CDLL(str(path))
    handlers = {"nvrtcCompileProgram": Handler(partial(_compile, real), _COMPILE_TYPES)}
    if source_lines.are_wanted():
        handlers |= _SourceKeeper(real).handlers
    serve(library, names_in(library), partial(_resolve, real, handlers))
