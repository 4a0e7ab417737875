"""Python's end of a library of stubs."""

from __future__ import annotations

import atexit
import ctypes
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

_RESOLVER = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64)
# Destructors make calls after Python has ended, when there is nothing left to undo. The first match answers them.
AFTER_EXIT = {
    "pumice_success": "Free|Destroy|Detach|Unload|Release|Unregister|CtxPush|CtxPop|SetCurrent|Synchronize|LastError",
    "pumice_return_text": "cudaGetError",
    "pumice_store_text": "cuGetError",
    "pumice_deinitialized": "",
}


def address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def keep_for_ever(thing: object) -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


def open_stubs(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(os.environ["PUMICE_CUDA_DIR"], library)))


def serve(library: str, names: Sequence[str], resolve: Callable[[str], int]) -> None:
    """`resolve` gives the address of the function that has a name."""
    stubs = open_stubs(library)
    stubs.pumice_table.restype = ctypes.c_void_p
    table = (ctypes.c_void_p * (1 + len(names))).from_address(stubs.pumice_table())
    keep_for_ever(resolver := _RESOLVER(lambda index: resolve(names[index])))
    table[0] = address_of(resolver)

    @atexit.register
    def close() -> None:
        answers = [(re.compile(pattern), address_of(stubs[answer])) for answer, pattern in AFTER_EXIT.items()]
        table[1:] = [next(answer for pattern, answer in answers if pattern.search(name)) for name in names]
        table[0] = 1
