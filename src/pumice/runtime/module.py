"""A file that is loaded on a device: its kernels, and the variables that they share."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pumice.errors import Error
from pumice.float_mode import in_default_float_mode
from pumice.frontends.library import Library
from pumice.passes.optimize.function_constants import Constants, encode_constants
from pumice.runtime import recording
from pumice.runtime.array import Array
from pumice.runtime.kernel import OTHER_VERSION, Kernel
from pumice.version import __version__

if TYPE_CHECKING:
    from pumice.runtime.device import Device

_POINTER_BYTES = 8


class Module:
    """The kernels of one module share one copy of its variables."""

    def __init__(self, device: Device, library: Library) -> None:
        self.device = device
        self.library = library
        self._kernels: dict[object, Kernel] = {}
        recording.note_library(library)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts with its variables as the source declares them.

        The library is pickled apart, so that its version is checked before any of its classes is looked up.
        """
        return _unpickled, (__version__, self.device, pickle.dumps(self.library, pickle.HIGHEST_PROTOCOL))

    @property
    def kernel_names(self) -> list[str]:
        return list(self.library.kernels)

    @in_default_float_mode
    def kernel(self, name: str, constants: Constants | None = None) -> Kernel:
        """A C++ kernel may be named without its mangling, if that is unambiguous."""
        name = self.library.resolve(name)
        bits = encode_constants(name, self.library.signature(name), constants) if constants else {}
        return self._kernel(name, bits)

    def _kernel(self, name: str, constant_bits: Mapping[int, int]) -> Kernel:
        key = (name, *constant_bits.items())
        with self.device.compiling:
            if key not in self._kernels:
                kernel_class = recording.kernel_class() if self.device.is_open else Kernel
                self._kernels[key] = kernel_class(self, name, constant_bits)
        return self._kernels[key]

    def only(self, kernel: str) -> Module:
        """Returns as little of the module as has to travel with one kernel."""
        part = self.library.only(kernel)
        return self if part is self.library else Module(self.device, part)

    @cached_property
    @in_default_float_mode
    def data(self) -> Array:
        image = self.library.data
        return self.initialize(Array(self.device, (image.size,), np.dtype(np.uint8), host_visible=image.managed))

    def initialize(self, array: Array) -> Array:
        """Fills an array with the variables' initial values, and returns it."""
        image = self.library.data
        content = bytearray(image.size)
        for offset, chunk in image.chunks:
            content[offset : offset + len(chunk)] = chunk
        for offset in image.pointers:
            word = slice(offset, offset + _POINTER_BYTES)
            address = array.address + int.from_bytes(content[word], "little", signed=True)
            content[word] = address.to_bytes(_POINTER_BYTES, "little")
        self.device.backend.write(array.address, memoryview(content))
        return array


@in_default_float_mode
def _unpickled(version: str, device: Device, library: bytes) -> Module:
    if version != __version__:
        raise Error(OTHER_VERSION)
    return Module(device, pickle.loads(library))
