"""Keeps one child process that runs the Slang library.

The library can crash, so it cannot run in this process. It takes three times as long to start as to compile a typical
shader, so the child stays until this process ends.
"""

from __future__ import annotations

import atexit
import marshal
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any

from pumice.errors import UnsupportedError

# The library fills 200 MB as it starts. With these settings glibc asks for huge pages, which saves a third of the time.
_MALLOC_SETTINGS = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x400000:glibc.malloc.mmap_threshold=0x2000000"


class CrashError(Exception):
    """The library has crashed. The argument is the child's exit status."""


@cache
def library_path() -> str:
    package = find_spec("slangpy")
    for folder in (package.submodule_search_locations if package else None) or ():
        for name in sorted(os.listdir(folder)):
            if name.startswith("libslang-compiler"):
                return os.path.join(folder, name)
    raise UnsupportedError("Slang and HLSL need the Slang library: pip install 'pumice[slang]'")


class _Worker:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A process that has been forked must leave its parent's child alone."""
        self.lock = threading.Lock()
        self.child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Lets the library start while the caller does something else."""
        with self.lock:
            self._running()

    def _running(self) -> subprocess.Popen[bytes]:
        if not self.child or self.child.poll() is not None:
            self.stop()
            script = os.path.join(os.path.dirname(__file__), "slang_worker.py")
            command = [sys.executable, "-I", "-S", script, library_path()]
            environment = {"GLIBC_TUNABLES": _MALLOC_SETTINGS, **os.environ}
            self.child = subprocess.Popen(
                command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        return self.child

    def stop(self) -> int:
        """Returns the child's exit status."""
        child = self.child
        self.child = None
        if not child:
            return 0
        # A request that the child never read may still be waiting to be written.
        with suppress(BrokenPipeError), child:
            child.send_signal(signal.SIGKILL)
        return child.returncode

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        with self.lock:
            child = self._running()
            assert child.stdin and child.stdout
            try:
                marshal.dump(request | {"folder": os.getcwd()}, child.stdin)
                child.stdin.flush()
                reply: dict[str, Any] = marshal.load(child.stdout)
            except (BrokenPipeError, EOFError):
                child.wait()
                raise CrashError(self.stop()) from None
            except BaseException:
                # After an interruption, the reply would be taken for the next request's.
                self.stop()
                raise
        return reply


worker = _Worker()
atexit.register(worker.stop)
os.register_at_fork(after_in_child=worker.forget)
