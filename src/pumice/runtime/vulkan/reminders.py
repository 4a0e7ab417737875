"""Calls functions a moment later, so that launches that were held back for others are submitted even if none come."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue

from pumice.signals import signals_blocked

MOMENT_SECONDS = 0.001


def call_in_a_moment(function: Callable[[], None]) -> None:
    """The function must neither wait nor raise, since one thread calls them all."""
    _reminders().put(function)


@cache
def _reminders() -> SimpleQueue[Callable[[], None]]:
    reminders: SimpleQueue[Callable[[], None]] = SimpleQueue()
    with signals_blocked():
        threading.Thread(target=_serve, args=(reminders,), name="pumice-reminders", daemon=True).start()
    return reminders


def _serve(reminders: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        _call_later(reminders.get())


def _call_later(function: Callable[[], None]) -> None:
    time.sleep(MOMENT_SECONDS)
    function()
