"""Ends a kernel that keeps Ctrl-C from a Python program.

`bootstrap.ll` holds the signal until the CUDA call returns, as a GPU's driver does in effect. A program may catch the
KeyboardInterrupt and then save its results, so a kernel gets some time to finish. One that takes longer is stopped and
counts as failed, so no later call hands out its partial results.
"""

from __future__ import annotations

import os
import threading
import time
from functools import cache
from typing import TYPE_CHECKING

from pumice.runtime.cpu.interrupts import INTERRUPTS, raises_keyboard_interrupt
from pumice.signals import signals_blocked

if TYPE_CHECKING:
    from pumice.cuda.loader.table import State

_GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.05
_PIPE_READ_BYTES = 4096


class _Watcher:
    def __init__(self) -> None:
        self.states: list[State] = []
        self.start()
        os.register_at_fork(after_in_child=self.start)

    def start(self) -> None:
        read_end, self.write_end = os.pipe()
        os.set_blocking(self.write_end, False)
        for state in self.states:
            state.ctrl_c_pipe = self.write_end
        with signals_blocked():
            threading.Thread(target=self.run, args=(read_end,), name="pumice-ctrl-c", daemon=True).start()

    def run(self, read_end: int) -> None:
        while os.read(read_end, _PIPE_READ_BYTES):
            waited = 0.0  # for kernels alone, since the call may have to compile one first
            while is_held():
                time.sleep(_POLL_SECONDS)
                if INTERRUPTS.is_running:
                    waited += _POLL_SECONDS
                if waited > _GRACE_SECONDS and raises_keyboard_interrupt():
                    INTERRUPTS.stop_kernel()


@cache
def _watcher() -> _Watcher:
    return _Watcher()


def is_held() -> bool:
    """Returns whether Ctrl-C has been pressed during a call that is still in progress."""
    return any(state.is_interrupted for state in _watcher().states)


def watch(state: State) -> None:
    watcher = _watcher()
    watcher.states.append(state)
    state.ctrl_c_pipe = watcher.write_end
    state.is_watched = True
