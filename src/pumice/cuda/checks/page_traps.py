"""Sees the host touch pages of its own memory, by taking away access to them and handling SIGSEGV.

The handler makes the page accessible again, so the program goes on. Any other fault goes to the program's own handler.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import signal
from collections.abc import Callable
from typing import Any

from pumice.cuda.loader.table import address_of

_LIBC = ctypes.PyDLL(None)
_LIBC.mprotect.argtypes = [ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int]
_NO_ACCESS = 0
_ALL_ACCESS = mmap.PROT_READ | mmap.PROT_WRITE
_SA_SIGINFO = 4


class _SignalInfo(ctypes.Structure):
    """This is the start of Linux's siginfo_t, as SIGSEGV fills it."""

    _fields_ = [("number", ctypes.c_int), ("errno", ctypes.c_int), ("code", ctypes.c_int), ("address", ctypes.c_size_t)]


class _Action(ctypes.Structure):
    """This is glibc's struct sigaction."""

    _fields_ = [
        ("handler", ctypes.c_size_t),
        ("mask", ctypes.c_uint64 * 16),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_size_t),
    ]


class Trap:
    """`on_touch` is called with the address, on the thread that has touched it. It must take no lock."""

    def __init__(self, pages: range, on_touch: Callable[[int], None]) -> None:
        self.pages = pages
        self.on_touch = on_touch
        if not _is_installed():
            _LIBC.sigaction(signal.SIGSEGV, ctypes.byref(_OUR_ACTION), ctypes.byref(_PROGRAMS_ACTION))
        _TRAPS.append(self)
        self.has_open_pages = True
        self.set_again()

    @property
    def is_set(self) -> bool:
        return self in _TRAPS

    def set_again(self) -> None:
        """A touch leaves its own page open until this is called."""
        if self.is_set and self.has_open_pages:
            self.has_open_pages = False
            _LIBC.mprotect(self.pages.start, len(self.pages), _NO_ACCESS)

    def lift(self) -> None:
        if not self.is_set:
            return
        _LIBC.mprotect(self.pages.start, len(self.pages), _ALL_ACCESS)
        _TRAPS.remove(self)


def _lift_all() -> None:
    for trap in tuple(_TRAPS):
        trap.lift()


def remove_idle_handler() -> None:
    """This is left until some time after the last trap has been lifted, when a signal may still be on its way."""
    if not _TRAPS and _is_installed():
        _LIBC.sigaction(signal.SIGSEGV, ctypes.byref(_PROGRAMS_ACTION), None)


def _is_installed() -> bool:
    action = _Action()
    _LIBC.sigaction(signal.SIGSEGV, None, ctypes.byref(action))
    return bool(action.handler == _OUR_ACTION.handler)


def _withdraw() -> None:
    _lift_all()
    remove_idle_handler()


def _handle(number: int, info: Any, context: int) -> None:
    """The instruction that has faulted runs again when this returns."""
    address = info.contents.address
    trap = next((trap for trap in tuple(_TRAPS) if address in trap.pages), None)
    if trap is None:
        _withdraw()
        return
    _LIBC.mprotect(address - address % mmap.PAGESIZE, mmap.PAGESIZE, _ALL_ACCESS)
    trap.has_open_pages = True
    trap.on_touch(address)


_TRAPS: list[Trap] = []
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_SignalInfo), ctypes.c_void_p)(_handle)
_OUR_ACTION = _Action(handler=address_of(_HANDLER), flags=_SA_SIGINFO)
_PROGRAMS_ACTION = _Action()
os.register_at_fork(after_in_child=_withdraw)
