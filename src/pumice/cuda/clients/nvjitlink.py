"""A stand-in for nvJitLink. Its "cubin" is a fat binary of the inputs' PTX, which Pumice's driver loads."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from itertools import count
from typing import Any

from pumice.cuda.api.code_images import read_file, read_image
from pumice.cuda.loader.handlers import Handler
from pumice.cuda.loader.table import serve
from pumice.cuda.status import CudaError
from pumice.errors import Error
from pumice.frontends import fatbin
from pumice.frontends.ptx.module import PtxLibrary
from pumice.frontends.ptx.parser import parse_unit
from pumice.source import Source

_LATEST_MINORS = {12: 9, 13: 5}
_MOST_MINORS = 10  # the header names each function with its release, as `__nvJitLinkCreate_13_5`
# These options steer or report on NVIDIA's optimiser. They cannot change what a valid program computes.
_TUNING = re.compile(
    r"-(lto|time|verbose|g|lineinfo|no-cache|nvvm-latest|optimize-unused-variables|O\d|"
    r"(maxrregcount|Ofc|kernels-used|variables-used|Xptxas|split-compile(-extended)?|jump-table-density)=.*)"
)
# The PTX has been compiled already, and these are the choices that it was compiled with unless it asked for others.
_DEFAULT_ARITHMETIC = re.compile(r"-(ftz=(0|false)|(prec-div|prec-sqrt|fma)=(1|true))")
_INPUT_KINDS = (*range(1, 8), 10)  # the values of nvJitLinkInputType


class _Result(IntEnum):
    SUCCESS = 0
    UNRECOGNIZED_OPTION = 1
    MISSING_ARCH = 2
    INVALID_INPUT = 3
    PTX_COMPILE = 4
    INTERNAL = 6
    NULL_INPUT = 10
    INCORRECT_INPUT_TYPE = 12


class _LinkError(Exception):
    def __init__(self, result: _Result, message: str = "") -> None:
        super().__init__(message)
        self.result = result


def _require_pointers(*pointers: object) -> None:
    if not all(pointers):
        raise _LinkError(_Result.NULL_INPUT)


class Link:
    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.errors = ""
        self.is_complete = False

    def take_options(self, options: list[str]) -> None:
        for option in options:
            is_known = option.startswith("-arch=") or option == "-ptx" or _TUNING.fullmatch(option)
            if not is_known and not _DEFAULT_ARITHMETIC.fullmatch(option):
                raise _LinkError(_Result.UNRECOGNIZED_OPTION, f"nvJitLink's option {option} is not supported")
        if not any(option.startswith("-arch=") for option in options):
            raise _LinkError(_Result.MISSING_ARCH, "nvJitLink needs the option -arch")

    def add_data(self, kind: int, address: int, size: int, name: bytes | None) -> None:
        """The image itself tells what it is, since NVRTC's stand-in gives PTX for a cubin and for LTO IR."""
        _require_pointers(address)
        if kind not in _INPUT_KINDS:
            raise _LinkError(_Result.INCORRECT_INPUT_TYPE)
        self.sources += read_image(os.fsdecode(name or b"<input>"), address, size).sources()

    def add_file(self, kind: int, path: bytes) -> None:
        _require_pointers(path)
        image = read_file(path)
        self.add_data(kind, ctypes.addressof(image), len(image), path)

    def complete(self) -> None:
        PtxLibrary([parse_unit(source) for source in self.sources])  # raises the errors that loading would
        self.is_complete = True

    def linked_code(self) -> bytes:
        if not self.is_complete:
            raise _LinkError(_Result.INTERNAL, "nvJitLinkComplete has not succeeded")
        return fatbin.bundle(self.sources)

    def linked_ptx(self) -> bytes:
        """Files of PTX cannot simply be joined, since each has names of its own."""
        if not self.is_complete or len(self.sources) != 1:
            raise _LinkError(_Result.INTERNAL, "nvJitLinkGetLinkedPtx needs a complete link of one file")
        return self.sources[0].encoded() + b"\0"

    def fail(self, result: _Result, error: Exception) -> _Result:
        if str(error):
            self.errors += f"{error}\n"
        return result

    def error_log(self) -> bytes:
        return os.fsencode(self.errors) + b"\0" if self.errors else b""

    def info_log(self) -> bytes:
        return b""


_LINKS: dict[int, Link] = {}
_HANDLES = count(1)


def _on_link(action: Callable[..., None], handle: int | None, *arguments: Any) -> int:
    if handle not in _LINKS:
        return _Result.INVALID_INPUT if handle else _Result.NULL_INPUT
    link = _LINKS[handle]
    try:
        action(link, *arguments)
    except _LinkError as error:
        return link.fail(error.result, error)
    except CudaError as error:
        return link.fail(_Result.INVALID_INPUT, error)
    except Error as error:
        return link.fail(_Result.PTX_COMPILE, error)
    return _Result.SUCCESS


def _create(handle: Any, option_count: int, options: Any) -> int:
    """A link with a bad option has a handle too, through which to read the log."""
    if not handle or (option_count and not options):
        return _Result.NULL_INPUT
    handle[0] = next(_HANDLES)
    _LINKS[handle[0]] = Link()
    texts = [os.fsdecode(options[index] or b"") for index in range(option_count)]
    return _on_link(Link.take_options, handle[0], texts)


def _destroy(handle: Any) -> int:
    if not handle:
        return _Result.NULL_INPUT
    if _LINKS.pop(handle[0], None) is None:
        return _Result.INVALID_INPUT
    handle[0] = None
    return _Result.SUCCESS


def _version(release: int, major: Any, minor: Any) -> int:
    if not major or not minor:
        return _Result.NULL_INPUT
    major[0] = release
    minor[0] = _LATEST_MINORS[release]
    return _Result.SUCCESS


def _put_size(output: Callable[[Link], bytes], link: Link, size: Any) -> None:
    _require_pointers(size)
    size[0] = len(output(link))


def _put_bytes(output: Callable[[Link], bytes], link: Link, address: int) -> None:
    _require_pointers(address)
    data = output(link)
    ctypes.memmove(address, data, len(data))


_POINTER = ctypes.c_void_p
_OUTPUTS = {
    "LinkedCubin": Link.linked_code,
    "LinkedPtx": Link.linked_ptx,
    "LinkedLTOIR": Link.linked_code,
    "ErrorLog": Link.error_log,
    "InfoLog": Link.info_log,
}
# Each function's handler, and the types of its parameters.
_FUNCTIONS: dict[str, tuple[Callable[..., int], list[Any]]] = {
    "Create": (_create, [ctypes.POINTER(_POINTER), ctypes.c_uint32, ctypes.POINTER(ctypes.c_char_p)]),
    "Destroy": (_destroy, [ctypes.POINTER(_POINTER)]),
    "AddData": (partial(_on_link, Link.add_data), [_POINTER, ctypes.c_int, _POINTER, ctypes.c_size_t, ctypes.c_char_p]),
    "AddFile": (partial(_on_link, Link.add_file), [_POINTER, ctypes.c_int, ctypes.c_char_p]),
    "Complete": (partial(_on_link, Link.complete), [_POINTER]),
    **{
        f"Get{name}Size": (partial(_on_link, partial(_put_size, output)), [_POINTER, ctypes.POINTER(ctypes.c_size_t)])
        for name, output in _OUTPUTS.items()
    },
    **{
        f"Get{name}": (partial(_on_link, partial(_put_bytes, output)), [_POINTER, _POINTER])
        for name, output in _OUTPUTS.items()
    },
}


def _release_of(library: str) -> int:
    return int(library.rpartition(".")[2])


def names_in(library: str) -> list[str]:
    release = _release_of(library)
    versioned = [f"__nvJitLink{name}_{release}_{minor}" for name in _FUNCTIONS for minor in range(_MOST_MINORS)]
    if library.startswith("python/"):
        return versioned  # PyTorch loads cuSPARSE, which is linked against these
    return [*(f"nvJitLink{name}" for name in (*_FUNCTIONS, "Version")), *versioned]


def _resolve(release: int, symbol: str) -> Handler:
    name = symbol.lstrip("_").partition("_")[0].removeprefix("nvJitLink")
    version = partial(_version, release), [ctypes.POINTER(ctypes.c_uint)] * 2
    return Handler(*(version if name == "Version" else _FUNCTIONS[name]))


def attach(library: str) -> None:
    serve(library, names_in(library), partial(_resolve, _release_of(library)))
