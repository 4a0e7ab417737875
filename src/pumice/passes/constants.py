"""Gives function constants their values."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any

from pumice.errors import Error
from pumice.ir import ops
from pumice.ir.nodes import const
from pumice.ir.program import Interface, Program
from pumice.ir.rewrite import lower
from pumice.ir.types import I32

Constants = Mapping[str | int, Any]


def encode_constants(kernel: str, interface: Interface, values: Constants) -> dict[int, int]:
    """From values by name or index to bits by index."""
    bits = {}
    for key, value in values.items():
        constant = next((c for c in interface.constants if key in (c.name, c.number)), None)
        if constant is None:
            raise Error(
                f"{kernel} has no constant {key!r}; it has {', '.join(c.name for c in interface.constants) or 'none'}"
            )
        try:
            if constant.element == "?" and value not in (False, True):
                raise TypeError("it is a bool")
            bits[constant.number] = int.from_bytes(struct.pack(f"<{constant.element}", value), "little")
        except (struct.error, TypeError, OverflowError) as error:
            raise Error(f"{value!r} does not fit the constant {constant.name} of {kernel}: {error}") from None
    return dict(sorted(bits.items()))


def bind_constants(program: Program, bits: Mapping[int, int]) -> None:
    lower(program.region, {ops.FUNCTION_CONSTANT}, lambda _, i: const(I32, bits[i.attr]) if i.attr in bits else None)


def open_constants(program: Program) -> dict[str, int]:
    """The indices, by name, of those that have no value and still matter."""
    used = {instr.attr for instr in program.region.walk() if instr.op is ops.FUNCTION_CONSTANT}
    return {constant.name: constant.number for constant in program.interface.constants if constant.number in used}
