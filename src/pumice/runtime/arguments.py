"""Checks a launch's arguments against the kernel's parameters, and packs them."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pumice.errors import LaunchError
from pumice.ir.program import ELEMENT_NAMES, Interface, Parameter
from pumice.runtime.array import Array

if TYPE_CHECKING:
    from pumice.runtime.device import Device

Arguments = Sequence[Any] | Mapping[str | int, Any]

_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}
_DTYPE_KINDS = {"int": "iub", "float": "f"}  # other parameters take any dtype of their size


class Packed:
    """A launch's arguments as bytes, with device copies of the NumPy arrays among them."""

    def __init__(self, device: Device, kernel: str, interface: Interface, arguments: Arguments) -> None:
        self.device = device
        self.data = bytearray(interface.declared_bytes)
        # By the original's id, which stays unique only while the original is held.
        self.copies: dict[int, tuple[NDArray[Any], Array]] = {}
        self.results: dict[int, NDArray[Any]] = {}
        values = _in_order(kernel, interface, arguments)
        for index, (parameter, value) in enumerate(zip(interface.parameters, values, strict=True)):
            try:
                encoded = self.encode(parameter, value, index in interface.written)
            except (ValueError, OverflowError) as error:
                which = f"argument {parameter.number(index)} of {kernel}"
                raise LaunchError(f"{which} ({parameter.name}: {parameter.description}): {error}") from None
            self.data[parameter.offset : parameter.offset + parameter.size] = encoded

    def encode(self, parameter: Parameter, value: Any, written: bool) -> bytes:
        kind, size = parameter.kind, parameter.size
        if kind == "buffer" and value is not None:
            value = _as_buffer(parameter, value)
        if isinstance(value, np.ndarray) and value.ndim and kind != "bytes":
            value = self.copy_in(value, written)
        if isinstance(value, Array):
            if size != 8 or kind == "float":
                raise ValueError("an array was given, but this is not a pointer")
            if value.device is not self.device:
                raise ValueError(f"{value} belongs to another Device object")
            return value.address.to_bytes(8, "little")
        if isinstance(value, np.generic | np.ndarray):
            if value.nbytes != size or value.dtype.kind not in _DTYPE_KINDS.get(kind, value.dtype.kind):
                raise ValueError(f"a NumPy {value.dtype} of {value.nbytes} bytes does not fit")
            return value.astype(value.dtype.newbyteorder("=")).tobytes()
        if isinstance(value, int | float) and kind != "bytes":
            return _encode_number(value, kind, size)
        if isinstance(value, bytes) and len(value) == size:
            return value
        if value is None and size == 8 and kind != "float":
            return bytes(8)
        raise ValueError(f"a {type(value).__name__} does not fit")

    def copy_in(self, host: NDArray[Any], written: bool) -> Array:
        if id(host) not in self.copies:
            self.copies[id(host)] = host, self.device.array(host)
        if written:
            self.results[id(host)] = host
        return self.copies[id(host)][1]

    def copy_back(self, kernel: str) -> None:
        """Arrays that came back unchanged are left alone: they may be read-only, or overlap others."""
        pairs = [(host, self.copies[key][1].numpy()) for key, host in self.results.items()]
        changed = [(host, new) for host, new in pairs if new.tobytes() != host.astype(new.dtype).tobytes()]
        for host, new in changed:
            if not host.flags.writeable:
                raise LaunchError(f"{kernel} wrote to a NumPy array that is read-only")
            host[...] = new


def put_values(data: bytearray, offsets: Mapping[str, int], values: Mapping[str, int]) -> None:
    """Fill in those of the launch values that the kernel uses."""
    for name, value in values.items():
        if name in offsets:
            data[offsets[name] : offsets[name] + 8] = value.to_bytes(8, "little", signed=value < 0)


def _encode_number(value: float, kind: str, size: int) -> bytes:
    if isinstance(value, int) and kind != "float":
        if not -1 << 8 * size - 1 <= value < 1 << 8 * size:
            raise ValueError(f"{value} is out of range")
        return value.to_bytes(size, "little", signed=value < 0)
    if kind == "int" or size not in _FLOAT_CODES:
        raise ValueError(f"the float {value} does not fit")
    return struct.pack(f"<{_FLOAT_CODES[size]}", value)


def _as_buffer(parameter: Parameter, value: Any) -> Array | NDArray[Any]:
    """A number or bytes are a buffer that holds just them. An array of uint8 fits any element."""
    declared = np.dtype(ELEMENT_NAMES[parameter.element]) if parameter.element else None
    if isinstance(value, bytes):
        value = np.frombuffer(value, np.uint8)
    elif isinstance(value, np.generic | np.ndarray):
        value = np.atleast_1d(value)
    elif isinstance(value, int | float) and declared is not None:
        encoded = _encode_number(value, "float" if declared.kind == "f" else "int", declared.itemsize)
        value = np.frombuffer(encoded, declared)
    elif not isinstance(value, Array):
        raise ValueError(f"a {type(value).__name__} does not fit")
    given = value.dtype
    if (
        declared is not None
        and given != np.uint8
        and (given.itemsize, given.kind == "f") != (declared.itemsize, declared.kind == "f")
    ):
        raise ValueError(f"{given} does not fit; uint8 passes raw bytes")
    if value.nbytes < parameter.least_bytes:
        raise ValueError(f"it has {value.nbytes} bytes, and needs {parameter.least_bytes}")
    buffer: Array | NDArray[Any] = value
    return buffer


def _in_order(kernel: str, interface: Interface, arguments: Arguments) -> Sequence[Any]:
    """Buffers go by their bindings, and those that the kernel does not read may be None or left out."""
    parameters = interface.parameters
    if isinstance(arguments, tuple | list):
        if parameters and parameters[0].kind == "buffer":
            return _in_order(kernel, interface, {n: value for n, value in enumerate(arguments) if value is not None})
        if len(arguments) != len(parameters):
            raise LaunchError(f"{kernel} takes {len(parameters)} arguments, but {len(arguments)} were given")
        return arguments
    if not isinstance(arguments, Mapping):
        raise LaunchError(f"the arguments of {kernel} must be a tuple or a dict, not a {type(arguments).__name__}")
    values, used = [], set()
    for index, parameter in enumerate(parameters):
        number = parameter.number(index)
        key = parameter.name if parameter.name in arguments else number
        if key not in arguments and index not in interface.unread:
            raise LaunchError(f"argument {number} of {kernel} ({parameter.name}) is missing")
        values.append(arguments.get(key))
        used.add(key)
    if left := [key for key in arguments if key not in used]:
        raise LaunchError(f"{kernel} has no parameter {left[0]!r}, or it was given twice")
    return values
