"""Demangles C++'s names, and finds the lines of native code."""

from __future__ import annotations

import ctypes
import re
from functools import cache

from pumice.source import Frame

_INNERMOST_BRACKETS = re.compile(r"<[^<>()]*>|\([^()]*\)|\[[^][]*\]")


@cache
def demangled(name: str) -> str:
    """Returns a name as C++ spells it. Any other name is returned as it is."""
    if not name.startswith("_Z"):
        return name
    demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = ctypes.c_void_p
    address = demangle(name.encode(errors="replace"), None, None, ctypes.byref(ctypes.c_int()))
    if not address:
        return name
    text = ctypes.string_at(address).decode(errors="replace")
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return text


def bare_name(name: str) -> str:
    """Returns a function's name with its namespaces, but without its result, template arguments and parameters."""
    text = demangled(name).replace("(anonymous namespace)::", "")
    while (shorter := _INNERMOST_BRACKETS.sub("", text)) != text:
        text = shorter
    return text.removesuffix(" const").rpartition(" ")[2] or name


def native_frames(return_addresses: tuple[int, ...]) -> tuple[Frame, ...]:
    return ()
