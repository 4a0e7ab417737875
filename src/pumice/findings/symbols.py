"""Demangles C++'s names."""

from __future__ import annotations

import ctypes
import re
from functools import cache

# nvcc makes up a namespace for the functions that only one file can see, and Numba puts its options in ABI tags.
_MADE_UP = re.compile(r"_INTERNAL_\w+::|\[abi:\w+\]")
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
    return _MADE_UP.sub("", text)


def bare_name(name: str) -> str:
    """Returns a function's name with its namespaces, but without its result, template arguments and parameters."""
    text = demangled(name).replace("(anonymous namespace)::", "")
    while (shorter := _INNERMOST_BRACKETS.sub("", text)) != text:
        text = shorter
    return text.removesuffix(" const").rpartition(" ")[2] or name
