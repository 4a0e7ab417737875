"""Packs a launch's arguments in one step, once others of the same types have been through all the checks."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from pumice.ir.signature import BOUND, Parameter, Signature
from pumice.runtime.array import Array

# The codes of Python's `struct`, by size.
_SIGNED = {1: "b", 2: "h", 4: "i", 8: "q"}
_UNSIGNED = {1: "B", 2: "H", 4: "I", 8: "Q"}
_FLOATS = {2: "e", 4: "f", 8: "d"}
_POINTER_BYTES = 8


def packer(signature: Signature, arguments: Any) -> Callable[..., bytes] | None:
    """Returns a function that packs arguments like these, if they are all numbers and device arrays.

    The function takes an address in place of each array, and raises `struct.error` or OverflowError for a number that
    is out of range.
    """
    slots = [slot for parameter in signature.parameters for slot in _slots(parameter)]
    bindings = [parameter.binding for parameter in signature.parameters if parameter.binding is not None]
    is_in_order = signature.in_order or bindings == [*range(len(bindings))]
    if not is_in_order or len(slots) != len(arguments):
        return None
    format = "<"
    end = 0
    for slot, value in zip(slots, arguments, strict=True):
        code = _code(slot, value)
        if slot.offset < end or not code:
            return None
        format += f"{slot.offset - end}x{code}"
        end = slot.offset + slot.size
    return struct.Struct(f"{format}{signature.declared_bytes - end}x").pack


def _slots(parameter: Parameter) -> list[Parameter]:
    """Returns a parameter for each argument that this one takes. Push constants are given one by one."""
    if parameter.kind in BOUND or not parameter.fields:
        return [parameter]
    return [
        Parameter(name, "bytes" if shape else "member", struct.calcsize(code), parameter.offset + offset, element=code)
        for name, offset, code, shape, _ in parameter.fields
    ]


def _code(slot: Parameter, value: Any) -> str | None:
    """Returns the code in `struct` that packs this value into the slot, if there is one."""
    if type(value) is Array:
        is_address = slot.size == _POINTER_BYTES and slot.kind not in ("texture", "image")
        return "Q" if is_address else None
    if slot.kind in (*BOUND, "bytes") or not isinstance(value, int | float | np.integer | np.floating):
        return None
    if slot.kind == "member":
        return slot.element if slot.element != "?" else None
    if slot.kind == "float" or isinstance(value, float | np.floating):
        return _FLOATS.get(slot.size)
    needs_top_bit = int(value) >= 1 << (8 * slot.size - 1)
    return (_UNSIGNED if needs_top_bit else _SIGNED).get(slot.size)
