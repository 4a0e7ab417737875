"""Checks a launch's arguments against the kernel's parameters, and packs them."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pumice.errors import Error, LaunchError, OutOfMemoryError, UnsupportedError
from pumice.ir.program import BOUND, Interface, Parameter
from pumice.runtime.array import Array, viewed_by
from pumice.runtime.descriptors import as_buffer, as_texture, check_texture, from_members
from pumice.runtime.texture import Sampler, Texture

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
        self.kept: list[Array] = []
        self.results: dict[int, NDArray[Any]] = {}
        values = _in_order(kernel, interface, arguments)
        for index, (parameter, value) in enumerate(zip(interface.parameters, values, strict=True)):
            try:
                encoded = self.encode(parameter, value, index in interface.written)
            except (OutOfMemoryError, UnsupportedError):
                raise
            except (ValueError, OverflowError, Error) as error:
                which = f"argument {parameter.number(index)} of {kernel}"
                raise LaunchError(f"{which} ({parameter.name}: {parameter.description}): {error}") from None
            self.data[parameter.offset : parameter.offset + parameter.size] = encoded

    def encode(self, parameter: Parameter, value: Any, written: bool) -> bytes:
        kind, size = parameter.kind, parameter.size
        if kind in BOUND and value is not None:
            return (
                self.table(parameter, value, written)
                if parameter.length
                else self.entry(parameter, value, written)[:size]
            )
        if kind in BOUND:
            return bytes(size)
        if parameter.fields and isinstance(value, Mapping):
            return from_members(parameter, value)
        if len(parameter.fields) == 1 and not isinstance(value, bytes):
            return from_members(parameter, {parameter.fields[0][0]: value})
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

    def entry(self, parameter: Parameter, value: Any, written: bool) -> bytes:
        """Its address and its size."""
        if parameter.kind == "buffer":
            value = as_buffer(parameter, value)
        if isinstance(value, np.ndarray) and parameter.kind != "sampler":
            value = self.copy_in(value, written)
        if not isinstance(value, Sampler if parameter.kind == "sampler" else Array):
            raise ValueError(f"a {type(value).__name__} does not fit")
        if value.device is not self.device:
            raise ValueError(f"{value} belongs to another Device object")
        if parameter.kind in ("texture", "image"):
            value = value if isinstance(value, Texture) else as_texture(parameter, value)
            check_texture(parameter, value)
        self.kept.append(value)
        return struct.pack("<QQ", value.address, value.nbytes)

    def table(self, parameter: Parameter, values: Any, written: bool) -> bytes:
        if not isinstance(values, list | tuple) or parameter.length not in (-1, len(values)):
            raise ValueError(f"it needs a list{f' of {parameter.length}' * (parameter.length > 0)}")
        entries = b"".join(self.entry(parameter, value, written) for value in values)
        self.kept.append(self.device.array(np.frombuffer(entries, np.uint8)))
        return self.kept[-1].address.to_bytes(8, "little")

    def copy_in(self, host: NDArray[Any], written: bool) -> Array:
        whole = viewed_by(host)
        if whole and whole.device is self.device and host.flags.carray and host.dtype.isnative:
            return whole.part(host)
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


def _in_order(kernel: str, interface: Interface, arguments: Arguments) -> Sequence[Any]:
    """What has a binding, and the kernel does not read, may be None or left out."""
    parameters = interface.parameters
    if isinstance(arguments, tuple | list):
        if parameters and (parameters[0].kind in BOUND or parameters[0].fields):
            return _in_order(kernel, interface, _keyed(interface, arguments))
        if len(arguments) != len(parameters):
            raise LaunchError(f"{kernel} takes {len(parameters)} arguments, but {len(arguments)} were given")
        return arguments
    if not isinstance(arguments, Mapping):
        raise LaunchError(f"the arguments of {kernel} must be a tuple or a dict, not a {type(arguments).__name__}")
    values, used = [], set[str | int]()
    for index, parameter in enumerate(parameters):
        number = parameter.number(index)
        keys: list[Any] = [
            parameter.name,
            *parameter.aliases,
            *[number] * (parameter.kind in BOUND or not parameter.fields),
        ]
        key = next((key for key in keys if key in arguments and key not in used), None)
        members = {
            name for field, *_ in parameter.fields for name in (field, field.partition(".")[0])
        } & arguments.keys()
        if key is None and not members and index not in interface.unread:
            raise LaunchError(f"argument {number} of {kernel} ({parameter.name}) is missing")
        values.append(arguments[key] if key is not None else {name: arguments[name] for name in members} or None)
        used |= members if key is None else {key}
    if left := [key for key in arguments if key not in used]:
        raise LaunchError(f"{kernel} has no parameter {left[0]!r}, or it was given twice")
    return values


def _keyed(interface: Interface, arguments: Sequence[Any]) -> dict[str | int, Any]:
    """Metal's buffers go by their indices. A shader's descriptors go in order, then its push constants."""
    keys: list[str | int] = [*range(len(arguments))]
    if interface.in_order:
        keys[: len(interface.parameters)] = [parameter.name for parameter in interface.parameters]
        last = interface.parameters[-1]
        is_whole = len(arguments) == len(interface.parameters) and (
            last.fields[1:] or isinstance(arguments[-1], bytes | Mapping)
        )
        if last.kind == "bytes" and not is_whole:
            keys[len(interface.parameters) - 1 :] = [name for name, *_ in last.fields]
            keys += range(len(keys), len(arguments))
    return {key: value for key, value in zip(keys, arguments, strict=False) if value is not None}
