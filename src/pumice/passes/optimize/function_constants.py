"""Gives function constants their values."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any

from pumice.errors import Error
from pumice.ir import ops
from pumice.ir.attributes import CONSTANT_WORD, IS_DEFINED
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Value, const, from_bits
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.signature import Signature
from pumice.ir.types import I32
from pumice.passes import compiler_pass

Constants = Mapping[str | int, Any]


def encode_constants(kernel: str, signature: Signature, values: Constants) -> dict[int, int]:
    """From values by name or index to bits by index."""
    bits = {}
    for key, value in values.items():
        constant = next((c for c in signature.constants if key in (c.name, c.number)), None)
        if constant is None:
            raise Error(
                f"{kernel} has no constant {key!r}; it has {', '.join(c.name for c in signature.constants) or 'none'}"
            )
        try:
            parts = [*value] if constant.element[1:] else [value]
            if constant.element[-1:] == "?" and not {*parts} <= {False, True}:
                raise TypeError("it is a bool")
            bits[constant.number] = int.from_bytes(struct.pack(f"<{constant.element}", *parts), "little")
        except (struct.error, TypeError, OverflowError) as error:
            raise Error(f"{value!r} does not fit the constant {constant.name} of {kernel}: {error}") from None
    return dict(sorted(bits.items()))


@compiler_pass(takes=Form.GENERIC)
def bind_constants(program: Program) -> None:
    bits = program.constant_bits

    def bind(builder: Builder, instr: Instr) -> Value | None:
        word, index = divmod(instr.attr, CONSTANT_WORD)
        if word == IS_DEFINED:
            return const(I32, index in bits)
        return const(I32, bits[index] >> 32 * word) if index in bits else None

    lower(program.region, {ops.FUNCTION_CONSTANT}, bind)


def set_defaults(program: Program) -> None:
    """A shader's constants stay open to specialisation."""
    bits = program.constant_bits
    for constant in program.declared.constants:
        if constant.number in bits:
            constant.default = from_bits(constant.type, bits[constant.number])


def open_constants(program: Program) -> dict[str, int]:
    """The indices, by name, of those that have no value and still matter."""
    used = {instr.attr % CONSTANT_WORD for instr in program.region.walk() if instr.op is ops.FUNCTION_CONSTANT}
    return {constant.name: constant.number for constant in program.signature.constants if constant.number in used}
