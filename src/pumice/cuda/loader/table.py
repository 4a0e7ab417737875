"""Python's end of a library of stubs."""

from __future__ import annotations

import atexit
import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pumice.cuda.loader import ctrl_c, embedding
from pumice.cuda.loader.handlers import Handler


class State(ctypes.Structure):
    """What `bootstrap.ll` shares with Python. Each library has its own."""

    _fields_ = [
        ("resolver", ctypes.c_void_p),  # a Python function, which takes the number of a stub and returns its handler
        ("has_ended", ctypes.c_int32),  # Python is shutting down, or is gone
        ("is_embedded", ctypes.c_int32),  # the program is native, and Pumice started its Python
        ("is_interrupted", ctypes.c_int32),  # Ctrl-C waits for the main thread's call to return
        ("is_watched", ctypes.c_int32),  # the next field is valid
        ("ctrl_c_pipe", ctypes.c_int32),  # takes a byte each time that `is_interrupted` is set
    ]


def address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _lasting_address(thing: object) -> int:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
    return id(thing)


def open_stubs(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(os.environ["PUMICE_CUDA_DIR"], library)))


def serve(library: str, names: Sequence[str], resolve: Callable[[str], Handler | int]) -> None:
    """`resolve` takes a function's name, and returns its handler, or the address of a C function that serves it."""

    def resolve_number(number: bytes) -> int:
        """The address of a Python object is negated, to tell it from that of a C function."""
        handler = resolve(names[int.from_bytes(number, "little")])
        return -_lasting_address(handler.taking_frame()) if isinstance(handler, Handler) else handler

    stubs = open_stubs(library)
    stubs.pumice_state.restype = ctypes.c_void_p
    state = State.from_address(stubs.pumice_state())
    state.resolver = _lasting_address(resolve_number)
    if embedding.is_embedded:
        state.is_embedded = True  # another library may have started Python
    else:
        ctrl_c.watch(state)
    atexit.register(setattr, state, "has_ended", True)
