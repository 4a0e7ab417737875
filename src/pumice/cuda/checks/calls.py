"""Knows which threads are in a call that Pumice serves, and so are not running the program's own code."""

from __future__ import annotations

from collections.abc import Callable
from threading import get_ident
from typing import Any, TypeVar

_Result = TypeVar("_Result")

# For each such thread, whether its call is waiting for work.
_IS_WAITING: dict[int, bool] = {}


def noted(function: Callable[..., _Result]) -> Callable[..., _Result]:
    def call(*args: Any, **kwargs: Any) -> _Result:
        thread = get_ident()
        if thread in _IS_WAITING:
            return function(*args, **kwargs)
        try:
            _IS_WAITING[thread] = False
            return function(*args, **kwargs)
        finally:
            _IS_WAITING.pop(thread, None)

    return call


def note_wait() -> None:
    if is_in_call():
        _IS_WAITING[get_ident()] = True


def is_in_call() -> bool:
    return get_ident() in _IS_WAITING


def is_any_busy() -> bool:
    """Whether a call is at work of its own, such as compiling."""
    return False in tuple(_IS_WAITING.values())
