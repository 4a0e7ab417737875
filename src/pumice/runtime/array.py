"""Arrays in device memory."""

from __future__ import annotations

import weakref
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pumice.errors import Error

if TYPE_CHECKING:
    from pumice.runtime.device import Device

_DLPACK_CPU = 1  # kDLCPU


def bytes_of(array: NDArray[Any]) -> memoryview:
    return np.asarray(array).ravel().view(np.uint8).data  # `ravel` copies unless the array is contiguous


def on_host(data: Any) -> NDArray[Any]:
    if hasattr(data, "__array__") or not hasattr(data, "__dlpack__"):
        return np.asarray(data)
    return np.from_dlpack(data)


class _Exported:
    """The base of a NumPy view, which keeps the device array alive."""

    def __init__(self, array: Array, view: memoryview) -> None:
        self.array = array
        self.__array_interface__ = np.frombuffer(view, np.uint8).__array_interface__


def viewed_by(host: NDArray[Any]) -> Array | None:
    """Return the device array that a NumPy array is a view of, if there is one."""
    base: Any = host
    while isinstance(base, np.ndarray):
        base = base.base
    return base.array if isinstance(base, _Exported) else None


class Array:
    """An array is contiguous and in C order. Its memory is released with the last reference to it."""

    def __init__(
        self,
        device: Device,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        host_visible: bool = False,
        is_packed: bool = False,
    ) -> None:
        """The host can reach a `host_visible` array at the address that kernels use. See `Backend.allocate`."""
        if dtype.hasobject:
            raise Error("an array of Python objects cannot go to a device")
        self.device = device
        self.base: Array | None = None
        self.shape = shape
        self.dtype = dtype.newbyteorder("=")
        self.nbytes = prod(shape) * dtype.itemsize
        self.address: int = device.backend.allocate(max(self.nbytes, 1), host_visible, is_packed)
        # The checker has to see each copy to the device, so the host keeps out of its memory.
        self.host_visible = host_visible or (device.target.cpu and not device.target.check)
        # This is all that a launch checks of an array, so arrays of one form share the launch's shortcut.
        self.form = f"{type(self).__name__} {id(device)} {self.dtype.str} {bool(self.dtype.names)} {self.nbytes}"
        weakref.finalize(self, device.backend.free, self.address).atexit = False

    def __repr__(self) -> str:
        return f"<pumice.Array {self.dtype}{list(self.shape)} on {self.device.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        return self.device.array, (self.numpy(),)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Return a view on the CPU device, and a copy on the others."""
        view = None if copy else self.device.backend.view(self.address, self.nbytes)
        if view is not None:
            host = np.asarray(_Exported(self, view)).view(self.dtype).reshape(self.shape)
        elif copy is False:
            raise ValueError(f"{self} cannot reach the host without a copy")
        else:
            host = self.numpy()
        return np.asarray(host, dtype, copy=False if copy is False else None)

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        try:
            return self.__array__(copy=copy).__dlpack__(**options)
        except ValueError as error:
            raise BufferError(str(error)) from None

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU, 0  # a Vulkan array's copy arrives on the host too

    def reshaped(self, shape: tuple[int, ...]) -> Array:
        """Return another array in the same memory, which stays for as long as either array does."""
        view = object.__new__(type(self))
        vars(view).update(vars(self), shape=shape, base=self)
        return view

    def part(self, like: NDArray[Any], address: int) -> Array:
        """Return the piece of this array's memory that starts at an address, with a NumPy array's shape and type."""
        view = self.reshaped(like.shape)
        view.address = address
        view.dtype = like.dtype
        view.nbytes = like.nbytes
        return view

    def numpy(self) -> NDArray[Any]:
        """Return a copy on the host, once the launches so far have finished."""
        host = np.empty(self.shape, self.dtype)
        self.device.backend.read(self.address, bytes_of(host))
        return host

    def copy_from(self, data: ArrayLike) -> None:
        host = on_host(data)
        if host.shape != self.shape or host.dtype.newbyteorder("=") != self.dtype:
            raise Error(f"cannot copy {host.dtype}{list(host.shape)} into {self}")
        self.device.backend.write(self.address, bytes_of(host.astype(self.dtype, copy=False)))
