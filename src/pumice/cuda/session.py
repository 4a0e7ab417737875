"""The process's one device, its handles, and each thread's own state."""

from __future__ import annotations

import ctypes
import threading
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from pumice.cuda.status import CudaError, Status, say
from pumice.errors import Error
from pumice.runtime.device import Device

_Thing = TypeVar("_Thing")


class _Thread(threading.local):
    def __init__(self) -> None:
        # A C thread's Python state would otherwise end with each call, and this object with it.
        ctypes.pythonapi.PyGILState_Ensure()
        self.last_error = Status.SUCCESS
        self.capture_mode = 0
        self.contexts: list[int] = []
        self.configurations: list[Any] = []


class Session:
    """Every context is a view of the same device and memory."""

    def __init__(self) -> None:
        self.thread = _Thread()
        self.sticky = Status.SUCCESS  # set by a kernel that fails, until the device is reset
        self.objects: dict[int, Any] = {}
        self._handles = count(0x10000, 16)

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

    def add(self, thing: object) -> int:
        handle = next(self._handles)
        self.objects[handle] = thing
        return handle

    def get(self, handle: int, kind: type[_Thing], otherwise: Status = Status.INVALID_HANDLE) -> _Thing:
        thing = self.objects.get(handle)
        if not isinstance(thing, kind):
            raise CudaError(otherwise)
        return thing

    def remove(self, handle: int, kind: type[_Thing]) -> _Thing:
        thing = self.get(handle, kind)
        del self.objects[handle]
        return thing


_OPENING = threading.Lock()
SESSION = Session()
