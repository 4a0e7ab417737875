"""Tells the calls that a client library makes for itself from those of the program."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from itertools import dropwhile, takewhile
from types import FrameType

# These libraries look at every status, and free their memory when it suits them. cuda.bindings is not among them,
# since it hands each status and each pointer to the program.
_CLIENTS = r"cuda/core|cupy|cupy_backends|cupyx|numba|numba_cuda|nvmath|pycuda|taichi|tinygrad|torch|triton"
_CLIENTS_FILE = re.compile(rf"/(site|dist)-packages/({_CLIENTS})/")
_PYTHON = re.compile(r"(^|/)(lib)?python[^/]*$")
_BINDINGS = re.compile(r"/cuda/bindings/|/libffi[^/]*$|/_ctypes\.[^/]*$")
_MOST_FRAMES = 64
_LIBC = ctypes.CDLL(None)


class _SymbolInfo(ctypes.Structure):
    """This is dladdr's Dl_info."""

    _fields_ = [("file", ctypes.c_char_p), ("others", ctypes.c_void_p * 3)]


def is_clients_call() -> bool:
    """The caller is the nearest native code that is more than a binding, or else the nearest of Python's frames."""
    native = takewhile(lambda path: not _PYTHON.search(path), _calling_files())
    caller = next((path for path in native if not _BINDINGS.search(path)), None)
    return bool(_CLIENTS_FILE.search(caller or _calling_python_file()))


def _calling_files() -> Iterator[str]:
    """Yields the files of this thread's native frames, from the one that has called a library of stubs."""
    frames = (ctypes.c_size_t * _MOST_FRAMES)()
    depth = _LIBC.backtrace(frames, _MOST_FRAMES)
    stubs = os.environ["PUMICE_CUDA_DIR"]
    from_stubs = dropwhile(lambda path: not path.startswith(stubs), map(_file_at, frames[:depth]))
    return dropwhile(lambda path: path.startswith(stubs), from_stubs)


@cache
def _file_at(address: int) -> str:
    info = _SymbolInfo()
    _LIBC.dladdr(ctypes.c_size_t(address), ctypes.byref(info))
    return os.path.normpath(os.fsdecode(info.file or b""))


def _calling_python_file() -> str:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "pumice.").startswith("pumice."):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else ""
