"""Keeps the host's floating-point mode away from the compiler, from arguments and from the threads of drivers.

A program may round upwards, trap on division by zero, or flush subnormals, as it does after loading any library that
was linked with -ffast-math. A GPU takes no notice. Python's arithmetic and LLVM's do, and a new thread starts with
the mode of its creator. The functions that are used here are those of C's <fenv.h>.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

FE_DEFAULT = -1  # FE_DFL_ENV and FE_DFL_MODE, which are pointers with this value on Linux
ENVIRONMENT_BYTES = 64  # room for a fenv_t, which has 32 bytes on x86-64


class ForeignFloatModeError(Exception):
    """A launcher was called outside the default mode, so it has done nothing: the arguments may be rounded wrongly."""


_default_modes: set[int] = set()  # x86's femode_t holds the exception flags too, so the default has several values


@cache
def _fenv() -> tuple[Any, Any, Any]:
    """Return C's library, the type of a reference to a saved mode, and the default mode."""
    import ctypes  # only now, since the commands that compile shaders start faster without it

    return ctypes.PyDLL(None), ctypes.c_uint64 * 1, ctypes.c_void_p(FE_DEFAULT)


def is_default_float_mode() -> bool:
    libc, mode_type, default = _fenv()
    current = mode_type()
    libc.fegetmode(current)
    if current[0] not in _default_modes:
        reset = mode_type()
        try:
            libc.fesetmode(default)
            libc.fegetmode(reset)
        finally:
            libc.fesetmode(current)
        _default_modes.add(reset[0])
    return current[0] in _default_modes


def in_default_float_mode(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Make a function run in the default mode, and then give its caller's mode back."""

    @wraps(function)
    def guarded(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        if is_default_float_mode():
            return function(*args, **kwargs)
        libc, mode_type, default = _fenv()
        saved = mode_type()
        libc.fegetmode(saved)
        try:
            libc.fesetmode(default)
            return function(*args, **kwargs)
        finally:
            libc.fesetmode(saved)

    return guarded
