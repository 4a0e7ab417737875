"""Notes where the host's code is. That is done at every launch and allocation, so the lines are found only later."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from types import CodeType, FrameType

from pumice.source import CLIENT_PACKAGES, Frame

# A worker of pytest-xdist runs as the module `__channelexec__`.
_RUNNERS = {"_pytest", "execnet", "pluggy", "pytest", "xdist", "__channelexec__", *sys.stdlib_module_names}
_COMMAND = "pumice.cli.run"  # under it, the user has no code on the host
_MOST_NATIVE_FRAMES = 64
_backtrace = ctypes.PyDLL(None).backtrace


class HostStack:
    """Iterating over it gives the program's own frames, innermost first."""

    __slots__ = ("calls", "return_addresses")

    def __init__(self, calls: list[tuple[str, CodeType, int]], return_addresses: tuple[int, ...]) -> None:
        self.calls = calls  # the module, the code and the line of each of Python's frames
        self.return_addresses = return_addresses

    def __iter__(self) -> Iterator[Frame]:
        if self.return_addresses:
            from pumice.findings.native_stacks import native_frames

            return iter(native_frames(self.return_addresses))
        packages = [module.partition(".")[0] for module, _, _ in self.calls]
        # Whatever has started pytest is no part of the test.
        depth = max((index for index, package in enumerate(packages) if package == "_pytest"), default=len(packages))
        calls = [call for call, package in zip(self.calls, packages[:depth], strict=False) if package not in _RUNNERS]
        calls = [call for call in calls if _is_the_programs(call[0])] or calls
        return (Frame(code.co_qualname, code.co_filename, line) for _, code, line in calls)


def _is_the_programs(module: str) -> bool:
    """A client's own tests count as a program."""
    package, *inner = module.split(".")
    return package not in CLIENT_PACKAGES or "tests" in inner


def host_stack() -> HostStack:
    """Returns the calling thread's stack: Python's, or the native one if only Pumice's own code is in Python."""
    calls = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        # The entries that Pumice generates for C functions belong to no module.
        module = frame.f_globals.get("__name__")
        if module == _COMMAND:
            return HostStack([], ())
        if module and not module.startswith("pumice."):
            calls.append((module, frame.f_code, frame.f_lineno))
        frame = frame.f_back
    if calls:
        return HostStack(calls, ())
    addresses = (ctypes.c_size_t * _MOST_NATIVE_FRAMES)()
    count = _backtrace(addresses, _MOST_NATIVE_FRAMES)
    return HostStack(calls, tuple(addresses[:count]))
