"""The process's one device, its handles, and each thread's own state."""

from __future__ import annotations

import ctypes
import threading
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from pumice.cuda import abi
from pumice.cuda.status import CudaError, Status, say
from pumice.errors import Error
from pumice.runtime.device import Device

_Thing = TypeVar("_Thing")

PRIMARY_CONTEXT = 0xC000
# Handles start far above the numbers that name the default streams, and are aligned as pointers would be.
_FIRST_HANDLE = 0x10000
_HANDLE_STEP = 16


@dataclass(eq=False)
class Context:
    flags: int = 0
    users: int = 0
    cache_preference: int = 0
    is_held_by_runtime: bool = False  # the runtime keeps the primary context until the device is reset


class _Thread(threading.local):
    def __init__(self) -> None:
        # A C thread's Python state would otherwise end with each call, and this object with it.
        ctypes.pythonapi.PyGILState_Ensure()
        self.last_error = Status.SUCCESS
        self.capture_mode: int = abi.CU_STREAM_CAPTURE_MODE_GLOBAL
        self.stream: Any = None  # the per-thread default stream, once it has been used
        self.contexts: list[int] = []  # a stack, with the current context last
        self.configurations: list[Any] = []  # a stack of what `<<<...>>>` has given


class Session:
    """Every context is a view of the same device and memory."""

    def __init__(self) -> None:
        self.thread = _Thread()
        self.sticky = Status.SUCCESS  # set by a kernel that fails, until the device is reset
        self.primary = Context()
        self.objects: dict[int, Any] = {PRIMARY_CONTEXT: self.primary}
        self._handles = count(_FIRST_HANDLE, _HANDLE_STEP)

    @cached_property
    def device(self) -> Device:
        with _OPENING:
            try:
                device: Device = self.__dict__.get("device") or Device()
            except Error as error:
                say(str(error))
                raise CudaError(Status.NO_DEVICE) from None
            self.__dict__["device"] = device
            return device

    @property
    def context(self) -> int:
        """The handle of the context that owns what this thread creates."""
        contexts = self.thread.contexts
        return contexts[-1] if contexts else PRIMARY_CONTEXT

    def add(self, thing: object) -> int:
        """Gives an object a handle. No handle is ever used twice, so a handle can also serve as a unique id."""
        handle = next(self._handles)
        self.objects[handle] = thing
        return handle

    def get(self, handle: int, kind: type[_Thing], otherwise: Status = Status.INVALID_HANDLE) -> _Thing:
        thing = self.objects.get(handle)
        if not isinstance(thing, kind):
            raise CudaError(otherwise)
        return thing

    def remove(self, handle: int, kind: type[_Thing], otherwise: Status = Status.INVALID_HANDLE) -> _Thing:
        thing = self.get(handle, kind, otherwise)
        del self.objects[handle]
        return thing


_OPENING = threading.Lock()
SESSION = Session()
