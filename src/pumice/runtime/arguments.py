"""Checks a launch's arguments against the kernel's parameters, and packs them."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pumice.errors import Error, LaunchError, OutOfMemoryError, UnsupportedError
from pumice.ir.signature import BOUND, Parameter, Signature
from pumice.runtime.array import Array
from pumice.runtime.descriptors import as_buffer, as_texture, check_texture, from_members
from pumice.runtime.host_arrays import HostArrays, Use
from pumice.runtime.texture import Sampler, Texture

if TYPE_CHECKING:
    from pumice.runtime.device import Device

Arguments = Sequence[Any] | Mapping[str | int, Any]

_POINTER_BYTES = 8
_DESCRIPTOR = struct.Struct("<QQ")  # the address and the size of a buffer, an image or a sampler
_ANY_LENGTH = -1  # of an array of descriptors
_ARRAYS = np.ndarray | Array
_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}
_DTYPE_KINDS = {"int": "iub", "float": "f"}  # other parameters take any dtype of their size


class Packed:
    """A launch's arguments as bytes, with device copies of the NumPy arrays among them."""

    def __init__(
        self, device: Device, kernel: str, signature: Signature, arguments: Arguments, spares: list[Array]
    ) -> None:
        self.device = device
        self.data = bytearray(signature.declared_bytes)
        self.kept: list[Array] = []  # what the launch needs, and nothing else may refer to
        values = _in_order(kernel, signature, arguments)
        self.host_arrays = HostArrays(device, kernel, _uses(signature, values), spares)
        self.results = [use for use in self.host_arrays.staged.values() if use.may_be_written]
        for index, (parameter, value) in enumerate(zip(signature.parameters, values, strict=True)):
            try:
                encoded = self.encode(parameter, value)
            except (OutOfMemoryError, UnsupportedError, LaunchError):
                raise
            except (ValueError, OverflowError, Error) as error:
                which = f"argument {parameter.number(index)} of {kernel}"
                raise LaunchError(f"{which} ({parameter.name}: {parameter.description}): {error}") from None
            self.data[parameter.offset : parameter.offset + parameter.size] = encoded

    def encode(self, parameter: Parameter, value: Any) -> bytes:
        if parameter.kind in BOUND:
            if value is None:
                return bytes(parameter.size)
            if parameter.length:
                return self.descriptor_table(parameter, value)
            return self.descriptor(parameter, value)[: parameter.size]
        if parameter.fields and isinstance(value, Mapping):
            return from_members(parameter, value)
        if len(parameter.fields) == 1 and not isinstance(value, bytes):
            return from_members(parameter, {_field_names(parameter)[0]: value})
        if isinstance(value, np.ndarray) and _goes_by_address(parameter, value):
            value = self.host_arrays.device_array(value)
        if not isinstance(value, Array):
            return _encode_value(value, parameter.kind, parameter.size)
        if parameter.size != _POINTER_BYTES or parameter.kind == "float":
            raise ValueError("an array was given, but this is not a pointer")
        self.check_device(value)
        return value.address.to_bytes(_POINTER_BYTES, "little")

    def check_device(self, value: Array | Sampler) -> None:
        if value.device is not self.device:
            raise ValueError(f"{value} belongs to another Device object")

    def descriptor(self, parameter: Parameter, value: Any) -> bytes:
        if isinstance(value, np.ndarray) and _goes_by_address(parameter, value):
            value = self.host_arrays.device_array(value)
        if parameter.kind == "buffer":
            value = as_buffer(parameter, value)
            if isinstance(value, np.ndarray):  # it was made just now, of numbers or bytes
                value = self.device.array(value)
        if not isinstance(value, Sampler if parameter.kind == "sampler" else Array):
            raise ValueError(f"a {type(value).__name__} does not fit")
        self.check_device(value)
        if parameter.kind in ("texture", "image"):
            value = value if isinstance(value, Texture) else as_texture(parameter, value)
            check_texture(parameter, value)
        self.kept.append(value)
        return _DESCRIPTOR.pack(value.address, value.nbytes)

    def descriptor_table(self, parameter: Parameter, values: Any) -> bytes:
        """An array of descriptors goes to device memory, and the argument is its address."""
        if not isinstance(values, list | tuple) or parameter.length not in (_ANY_LENGTH, len(values)):
            count = "" if parameter.length == _ANY_LENGTH else f" of {parameter.length}"
            raise ValueError(f"it needs a list{count}")
        descriptors = b"".join(self.descriptor(parameter, value) for value in values)
        table = self.device.array(np.frombuffer(descriptors, np.uint8))
        self.kept.append(table)
        return table.address.to_bytes(_POINTER_BYTES, "little")

    def copy_back(self, kernel: str) -> None:
        self.host_arrays.copy_back()


def _goes_by_address(parameter: Parameter, array: NDArray[Any] | Array) -> bool:
    """Otherwise the array's bytes are the argument."""
    if parameter.kind in BOUND:
        return parameter.kind != "sampler"
    return isinstance(array, Array) or (array.ndim > 0 and parameter.kind != "bytes" and len(parameter.fields) != 1)


def _uses(signature: Signature, values: Sequence[Any]) -> list[Use[Any]]:
    """Return the arrays that the arguments point to."""
    uses: list[Use[Any]] = []
    for index, (parameter, value) in enumerate(zip(signature.parameters, values, strict=True)):
        is_table = parameter.length and isinstance(value, list | tuple)
        for item in value if is_table else [value]:
            if isinstance(item, _ARRAYS) and _goes_by_address(parameter, item):
                uses.append(Use(item, index in signature.written, parameter.number(index)))
    return uses


def _encode_value(value: Any, kind: str, size: int) -> bytes:
    if isinstance(value, np.generic | np.ndarray):
        if value.nbytes != size or value.dtype.kind not in _DTYPE_KINDS.get(kind, value.dtype.kind):
            raise ValueError(f"a NumPy {value.dtype} of {value.nbytes} bytes does not fit")
        return value.astype(value.dtype.newbyteorder("=")).tobytes()
    if isinstance(value, int | float) and kind != "bytes":
        return _encode_number(value, kind, size)
    if isinstance(value, bytes) and len(value) == size:
        return value
    if value is None and size == _POINTER_BYTES and kind != "float":
        return bytes(size)
    raise ValueError(f"a {type(value).__name__} does not fit")


def _encode_number(value: float, kind: str, size: int) -> bytes:
    """PTX does not say whether an integer parameter is signed, so either range will do."""
    if isinstance(value, int) and kind != "float":
        bits = 8 * size
        if not -(1 << (bits - 1)) <= value < (1 << bits):
            raise ValueError(f"{value} is out of range")
        return value.to_bytes(size, "little", signed=value < 0)
    if kind == "int" or size not in _FLOAT_CODES:
        raise ValueError(f"the float {value} does not fit")
    return struct.pack(f"<{_FLOAT_CODES[size]}", value)


def _field_names(parameter: Parameter) -> list[str]:
    return [name for name, *_ in parameter.fields]


def _in_order(kernel: str, signature: Signature, arguments: Arguments) -> Sequence[Any]:
    """Return one value for each parameter."""
    parameters = signature.parameters
    if isinstance(arguments, tuple | list):
        if parameters and (parameters[0].kind in BOUND or parameters[0].fields):
            return _from_mapping(kernel, signature, _keyed(signature, arguments))
        if len(arguments) != len(parameters):
            raise LaunchError(f"{kernel} takes {len(parameters)} arguments, but {len(arguments)} were given")
        return arguments
    if not isinstance(arguments, Mapping):
        raise LaunchError(f"the arguments of {kernel} must be a tuple or a dict, not a {type(arguments).__name__}")
    return _from_mapping(kernel, signature, arguments)


def _from_mapping(kernel: str, signature: Signature, arguments: Mapping[str | int, Any]) -> list[Any]:
    """A block may be given member by member. What has a binding, and the kernel does not read, may be left out."""
    values: list[Any] = []
    used: set[str | int] = set()
    for index, parameter in enumerate(signature.parameters):
        number = parameter.number(index)
        keys: list[Any] = [parameter.name, *parameter.aliases]
        if parameter.kind in BOUND or not parameter.fields:
            keys.append(number)
        key = next((key for key in keys if key in arguments and key not in used), None)
        names = {name for field in _field_names(parameter) for name in (field, field.partition(".")[0])}
        members = names & arguments.keys()
        if key is not None:
            values.append(arguments[key])
            used.add(key)
        elif members:
            values.append({name: arguments[name] for name in members})
            used |= members
        elif index in signature.unread:
            values.append(None)
        else:
            raise LaunchError(f"argument {number} of {kernel} ({parameter.name}) is missing")
    for key in arguments:
        if key not in used:
            raise LaunchError(f"{kernel} has no parameter {key!r}, or it was given twice")
    return values


def _keyed(signature: Signature, arguments: Sequence[Any]) -> dict[str | int, Any]:
    """Metal's buffers go by their indices. A shader's descriptors go in order, then its push constants."""
    keys: list[str | int] = []
    if signature.in_order:
        keys = [parameter.name for parameter in signature.parameters]
        last = signature.parameters[-1]
        is_one_value = len(arguments) == len(signature.parameters) and (
            len(last.fields) > 1 or isinstance(arguments[-1], bytes | Mapping)
        )
        if last.kind == "bytes" and not is_one_value:
            keys[-1:] = _field_names(last)
    keys += range(len(keys), len(arguments))
    return {key: value for key, value in zip(keys, arguments, strict=False) if value is not None}
