"""Gives Metal's function constants, and a shader's specialisation constants, the values that the user chose.

With the value 7 for the constant that has the number 2:

    %n: i32 = function_constant[2]
    %m: i32 = add %x, %n                =>    %m: i32 = add %x, i32 7

A constant that has no value stays in the code. It is an error only if simplifying does not remove its uses.
"""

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
from pumice.ir.signature import FunctionConstant, Signature
from pumice.ir.types import I32
from pumice.passes import compiler_pass

# The user gives each value under its constant's name or number.
Constants = Mapping[str | int, Any]

# This is the code for a bool in Python's `struct`, which would take any object for one.
_BOOL_CODE = "?"


@compiler_pass(takes=Form.GENERIC)
def bind_constants(program: Program) -> None:
    bits = program.constant_bits

    def bind(builder: Builder, instr: Instr) -> Value | None:
        word, number = divmod(instr.attr, CONSTANT_WORD)
        if word == IS_DEFINED:
            return const(I32, number in bits)
        if number not in bits:
            return None
        return const(I32, bits[number] >> (I32.bits * word))

    lower(program.region, {ops.FUNCTION_CONSTANT}, bind)


def encode_constants(kernel: str, signature: Signature, values: Constants) -> dict[int, int]:
    """Returns the bits of each value that the user gave, by its constant's number and in that order."""
    bits = {}
    for key, value in values.items():
        constant = _find_constant(kernel, signature, key)
        try:
            bits[constant.number] = _encode(constant, value)
        except (struct.error, TypeError, OverflowError) as error:
            raise Error(f"{value!r} does not fit the constant {constant.name} of {kernel}: {error}") from None
    return dict(sorted(bits.items()))


def _find_constant(kernel: str, signature: Signature, key: str | int) -> FunctionConstant:
    for constant in signature.constants:
        if key in (constant.name, constant.number):
            return constant
    names = ", ".join(constant.name for constant in signature.constants)
    raise Error(f"{kernel} has no constant {key!r}; it has {names or 'none'}")


def _encode(constant: FunctionConstant, value: Any) -> int:
    # A vector's format has a count before its code, as in "4f".
    is_vector = len(constant.element) > 1
    elements = list(value) if is_vector else [value]
    if constant.element.endswith(_BOOL_CODE) and not set(elements) <= {False, True}:
        raise TypeError("it is a bool")
    return int.from_bytes(struct.pack(f"<{constant.element}", *elements), "little")


def set_defaults(program: Program) -> None:
    """Makes the user's values the defaults of a shader's constants, which Vulkan can then still specialise."""
    bits = program.constant_bits
    for constant in program.declared.constants:
        if constant.number in bits:
            constant.default = from_bits(constant.type, bits[constant.number])


def open_constants(program: Program) -> dict[str, int]:
    """Returns the number, by name, of each function constant that has no value and that the code still uses."""
    used = {instr.attr % CONSTANT_WORD for instr in program.region.walk() if instr.op is ops.FUNCTION_CONSTANT}
    return {constant.name: constant.number for constant in program.signature.constants if constant.number in used}
