"""Imports llvmlite without mapping a page that is both writable and executable.

On import, llvmlite makes two ctypes callbacks for a cache that Pumice does not use, and libffi keeps every callback on
such a page. Here they are made only when somebody passes them to C, as Numba may.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

_MAKER_OF_CALLBACKS = "llvmlite.binding.executionengine"
_function_type = ctypes.CFUNCTYPE


class _LateCallback:
    def __init__(self, prototype: Any, function: Callable[..., Any]) -> None:
        self.prototype = prototype
        self.function = function

    @cached_property
    def _as_parameter_(self) -> Any:
        return self.prototype(self.function)


class _LatePrototype:
    def __init__(self, prototype: Any) -> None:
        self.prototype = prototype
        self.from_param = prototype.from_param

    def __call__(self, function: Callable[..., Any]) -> _LateCallback:
        return _LateCallback(self.prototype, function)


def _function_type_for_caller(*types: Any, **options: Any) -> Any:
    """Other threads may use ctypes meanwhile, and other modules may keep this function, so it looks at its caller."""
    prototype = _function_type(*types, **options)
    return _LatePrototype(prototype) if sys._getframe(1).f_globals.get("__name__") == _MAKER_OF_CALLBACKS else prototype


ctypes.CFUNCTYPE = _function_type_for_caller
try:
    import llvmlite.binding as llvm
finally:
    ctypes.CFUNCTYPE = _function_type

__all__ = ["llvm"]
