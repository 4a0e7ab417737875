"""Runs a command as a child, which gets signals and ends as if it had taken this process's place."""

from __future__ import annotations

import os
import resource
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import NoReturn

_PASSED_ON = {signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
_AWAITED = _PASSED_ON | {signal.SIGCHLD}
_DELIVERY_SECONDS = 0.05  # a signal to a group reaches its processes one after another


class _Witness:
    """A further process in this one's group, which only a signal to the whole group reaches.

    Ctrl-C and `timeout` send such signals. The command has then had its own, and must not get a second.
    """

    def __init__(self) -> None:
        questions, self.questions = os.pipe()
        self.answers, answers = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.close(self.questions)
                while question := os.read(questions, 1):
                    has_arrived = signal.sigtimedwait([question[0]], _DELIVERY_SECONDS) is not None
                    os.write(answers, bytes([has_arrived]))
            finally:
                os._exit(0)
        os.close(questions)
        os.close(answers)

    def has_received(self, number: int) -> bool:
        os.write(self.questions, bytes([number]))
        return os.read(self.answers, 1) == bytes([True])

    def close(self) -> None:
        os.close(self.questions)
        os.close(self.answers)
        os.waitpid(self.pid, 0)


def run(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Return the command's exit status, or the negative of the signal that ended it. Signals stay blocked after it."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, the exit status would be lost

    def restore_signals() -> None:
        signal.signal(signal.SIGCHLD, on_child)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    with closing(_Witness()) as witness:
        child = subprocess.Popen(command, env=variables, close_fds=False, preexec_fn=restore_signals)
        while child.poll() is None:
            number = signal.sigwait(_AWAITED)
            if number in _PASSED_ON and not (witness.has_received(number) and os.getpgid(child.pid) == os.getpgrp()):
                child.send_signal(number)
    return child.returncode


def die_of(number: int) -> NoReturn:
    """A shell stops its script only if the command was ended by Ctrl-C's signal, not if it merely exits with 130."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # this process's core would replace the command's
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # a container's first process cannot be ended by its own signal
