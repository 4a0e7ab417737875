"""Packs arguments in one step, once others of the same types have been through all the checks."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from pumice.ir.program import BOUND, Interface, Parameter
from pumice.runtime.array import Array

_CODES = {"i": {1: "b", 2: "h", 4: "i", 8: "q"}, "u": {1: "B", 2: "H", 4: "I", 8: "Q"}, "f": {2: "e", 4: "f", 8: "d"}}


def packer(interface: Interface, arguments: Any) -> Callable[..., bytes] | None:
    """It takes numbers, with addresses for arrays, and raises `struct.error` or OverflowError for one out of range."""
    slots = [slot for parameter in interface.parameters for slot in _slots(parameter)]
    numbered = [parameter.binding for parameter in interface.parameters if parameter.binding is not None]
    in_order = interface.in_order or numbered == [*range(len(numbered))]
    if not (in_order and isinstance(arguments, tuple | list) and len(slots) == len(arguments)):
        return None
    format, end = "<", 0
    for slot, value in zip(slots, arguments, strict=True):
        if slot.offset < end or not (code := _code(slot, value)):
            return None
        format, end = f"{format}{slot.offset - end}x{code}", slot.offset + slot.size
    return struct.Struct(f"{format}{interface.declared_bytes - end}x").pack


def _slots(parameter: Parameter) -> list[Parameter]:
    """Push constants are given one by one."""
    if parameter.kind in BOUND or not parameter.fields:
        return [parameter]
    return [
        Parameter(name, "bytes" if shape else "member", struct.calcsize(code), parameter.offset + at, element=code)
        for name, at, code, shape, _ in parameter.fields
    ]


def _code(slot: Parameter, value: Any) -> str | None:
    if type(value) is Array:
        return "Q" if slot.size == 8 and slot.kind not in ("texture", "image") else None
    if slot.kind in (*BOUND, "bytes") or not isinstance(value, int | float | np.integer | np.floating):
        return None
    if slot.kind == "member":
        return slot.element if slot.element != "?" else None
    if slot.kind == "float" or isinstance(value, float | np.floating):
        return _CODES["f"].get(slot.size)
    return _CODES["u" if int(value) >> 8 * slot.size - 1 > 0 else "i"].get(slot.size)
