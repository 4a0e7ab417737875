"""Arrays in device memory."""

from __future__ import annotations

import copy
import weakref
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pumice.errors import Error

if TYPE_CHECKING:
    from pumice.runtime.device import Device


def bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


class Array:
    """Contiguous, in C order. Its memory is released with the last reference to it."""

    def __init__(
        self, device: Device, shape: tuple[int, ...], dtype: np.dtype[Any], host_visible: bool = False
    ) -> None:
        """The host can reach a `host_visible` array at the address that kernels use."""
        if dtype.hasobject:
            raise Error("an array of Python objects cannot go to a device")
        self.device = device
        self.base: Array | None = None
        self.shape = shape
        self.dtype = dtype.newbyteorder("=")
        self.nbytes = prod(shape) * dtype.itemsize
        self.address = device.allocate(max(self.nbytes, 1), host_visible)
        self.host_visible = host_visible or (device.target.cpu and not device.target.check)  # which sees copies
        # All that a launch checks.
        self.form = f"{type(self).__name__} {id(device)} {self.dtype.str} {bool(self.dtype.names)} {self.nbytes}"
        weakref.finalize(self, device.free, self.address).atexit = False

    def __repr__(self) -> str:
        return f"<pumice.Array {self.dtype}{list(self.shape)} on {self.device.name}>"

    def reshaped(self, shape: tuple[int, ...]) -> Array:
        """The same memory, which stays for as long as either does."""
        view = copy.copy(self)
        view.shape, view.base = shape, self
        return view

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, once the launches so far have finished."""
        host = np.empty(self.shape, self.dtype)
        self.device.read(self.address, bytes_of(host))
        return host

    def copy_from(self, data: ArrayLike) -> None:
        host = np.asarray(data)
        if host.shape != self.shape or host.dtype.newbyteorder("=") != self.dtype:
            raise Error(f"cannot copy {host.dtype}{list(host.shape)} into {self}")
        self.device.write(self.address, bytes_of(host.astype(self.dtype, copy=False)))
