"""A stand-in for NVRTC that passes every call on, but answers with PTX when asked for a cubin or for LTO IR."""

from __future__ import annotations

import ctypes
import os
import re
from functools import partial
from pathlib import Path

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
_COMPILE_TYPES = (ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(ctypes.c_char_p))


def names_in(library: str) -> list[str]:
    return [f"nvrtc{name}" for name in _FUNCTIONS]


def _compile(real: ctypes.CDLL, program: int | None, count: int, given: ctypes._Pointer[ctypes.c_char_p]) -> int:
    """Relocatable PTX takes the place of LTO IR: both keep what other files may use."""
    options = given[:count] if given else []
    if any(option in _LINK_TIME_OPTIMISATION for option in options):
        replaced = (*_LINK_TIME_OPTIMISATION, *_RELOCATABLE, b"-gen-opt-lto", b"--gen-opt-lto")
        options = [option for option in options if not option or option.partition(b"=")[0] not in replaced]
        options.append(b"-rdc=true")
        return int(real.nvrtcCompileProgram(ctypes.c_void_p(program), len(options), _strings(options)))
    return int(real.nvrtcCompileProgram(ctypes.c_void_p(program), count, given))


def _strings(items: list[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(items))(*items)


def _resolve(real: ctypes.CDLL, name: str) -> Handler | int:
    if name == "nvrtcCompileProgram":
        return Handler(partial(_compile, real), _COMPILE_TYPES)
    found = getattr(real, _GETS_OTHER_CODE.sub("GetPTX", name), None)
    if found is None:  # this release of NVRTC lacks the function
        return Handler(lambda: _ERROR_INTERNAL)
    return address_of(found)


def attach(library: str) -> None:
    major = library.rpartition(".")[2]
    path = Path(os.environ[f"PUMICE_NVRTC_{major}"])
    for builtins in path.parent.glob(f"libnvrtc-builtins.so.{major}.*"):
        ctypes.CDLL(str(builtins))  # NVRTC opens it by name, and must find it loaded
    serve(library, names_in(library), partial(_resolve, ctypes.CDLL(str(path))))
