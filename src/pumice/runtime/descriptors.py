"""Checks what is given for a buffer or an image against its declaration, and builds blocks from their members."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pumice.ir.signature import ELEMENT_NAMES, Parameter
from pumice.library.sampler import Kind
from pumice.library.shading.images import format_fields
from pumice.library.shading.packed_texels import PACKINGS
from pumice.runtime.array import Array
from pumice.runtime.texture import Texture


def as_elements(value: Any, code: str) -> NDArray[Any]:
    """Converts numbers to a declared type. Floats do not become integers, and integers do not wrap."""
    given = np.asarray(value)
    declared = np.dtype(ELEMENT_NAMES[code])
    if given.dtype.kind not in ("fiub" if declared.kind == "f" else "iub"):
        raise ValueError(f"the {'float' if given.dtype.kind == 'f' else type(value).__name__} {value} does not fit")
    with np.errstate(over="ignore"):
        elements = given.astype(declared)
    if declared.kind != "f" and (elements != given).any():
        raise ValueError(f"{value} is out of range")
    return elements


def as_buffer(parameter: Parameter, value: Any) -> Array | NDArray[Any]:
    """A number or bytes are a buffer that holds just them. An array of uint8, or of records, fits any element."""
    if isinstance(value, list | tuple) and len(parameter.fields) == 1:
        value = {parameter.fields[0][0]: value}
    if isinstance(value, Mapping):
        value = from_members(parameter, value)
    if isinstance(value, bytes):
        value = np.frombuffer(value, np.uint8)
    elif isinstance(value, np.generic | np.ndarray):
        value = np.atleast_1d(value)
    elif isinstance(value, int | float) and parameter.element:
        value = np.atleast_1d(as_elements(value, parameter.element))
    elif not isinstance(value, Array):
        raise ValueError(f"a {type(value).__name__} does not fit")
    given = value.dtype
    declared = np.dtype(ELEMENT_NAMES.get(parameter.element, value.dtype))
    is_raw = given == np.uint8 or given.names
    if not is_raw and (given.itemsize, given.kind == "f") != (declared.itemsize, declared.kind == "f"):
        raise ValueError(f"{given} does not fit; uint8 passes raw bytes")
    if value.nbytes < parameter.least_bytes:
        raise ValueError(f"it has {value.nbytes} bytes, and needs {parameter.least_bytes}")
    buffer: Array | NDArray[Any] = value
    return buffer


def from_members(parameter: Parameter, values: Mapping[str, Any]) -> bytes:
    """Lays out a block from the values of its members. An array on the device stands for its address.

    A matrix is given as the shader indexes it, whatever its layout in memory.
    """
    data = bytearray(parameter.least_bytes or parameter.size)
    left = dict(_flat(values))
    for name, offset, code, shape, strides in parameter.fields:
        if name not in left:
            raise ValueError(f"{name} is missing")
        if 0 in shape:
            raise ValueError(f"{name} has no fixed size, so the buffer must be an array")
        value = left.pop(name)
        value = value.address if isinstance(value, Array) and code == "Q" else value
        elements = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else as_elements(value, code)
        if elements.shape != tuple(shape):
            raise ValueError(f"{name} has the shape {tuple(shape)}, not {elements.shape}")
        np.ndarray(shape, ELEMENT_NAMES[code], data, offset, strides)[...] = elements
    if left:
        raise ValueError(f"it has no member {next(iter(left))}")
    return bytes(data)


def _flat(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The members of a nested struct go by names such as `outer.inner`."""
    members = []
    for name, value in values.items():
        if isinstance(value, Mapping):
            members += [(f"{name}.{inner}", part) for inner, part in _flat(value)]
        else:
            members.append((name, value))
    return members


def as_texture(parameter: Parameter, array: Array) -> Texture:
    """An array's axes are the layers, if any, then the image's from the last to the first, then any channels."""
    axes, faces, format = parameter.image
    if parameter.element in ("q", "Q") and array.dtype.kind in "iu" and array.dtype.itemsize == 8:
        array = array.part(np.broadcast_to(np.uint32(0), (*array.shape, 2)), array.address)  # two words for each texel
    shape = array.shape
    count = axes + 1 if faces else axes
    if len(shape) not in (count, count + 1) or (faces and shape[0] % faces):
        raise ValueError(f"it needs {count} axes and then any channels, in whole cubes if it has those, not {shape}")
    is_array_of_rows = axes == 1 and faces == 1  # each layer is kept as an image with one row
    view = array.reshaped((shape[0], 1, *shape[1:]) if is_array_of_rows else shape)
    channels: Any = shape[-1] if len(shape) > count else 1
    if len(shape) > count and channels == 1:
        view = view.reshaped(view.shape[:-1])
    as_float = parameter.element == "f" and array.dtype.kind != "f" and format not in PACKINGS
    return Texture(view, channels=channels, as_float=as_float)


def check_texture(parameter: Parameter, texture: Texture) -> None:
    header = texture.header._asdict()
    _, _, format = parameter.image
    if parameter.element in ("q", "Q") and format == "Unknown":
        format = "R64ui"  # Only one format has channels of 64 bits.
    if any(header[field] != value for field, value in format_fields(format).items()):
        raise ValueError(f"{texture.levels[0]} does not have the format {format.lower()}")
    if format not in PACKINGS and (parameter.element == "f") != (
        header["kind"] == Kind.FLOAT or bool(header["as_float"])
    ):
        raise ValueError(
            f"{texture.levels[0]} gives {'integers; see as_float' if parameter.element == 'f' else 'floats'}"
        )
