"""Refuses the literals that would lose precision on their way to a double.

In DXC a literal with no suffix takes the type of its context, so `double x = 0.1` is as exact as a double can be. In
Slang the literal is a float first. Only the rounded constant reaches the SPIR-V, where it is too late to correct it.
"""

from __future__ import annotations

import re
import struct

from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.hlsl.unsupported import refuse
from pumice.frontends.spirv.binary import Binary
from pumice.ir.types import F32

_SUFFIXES = "fFlL"
_LITERAL = re.compile(rf"((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)[{_SUFFIXES}]?")
_FLOAT_DIGITS = 7  # a float that needs more decimal digits than these is taken to be the result of rounding


def check_double_constants(binary: Binary, tokens: list[Token]) -> None:
    suspects = {value for value in _doubles(binary) if _as_float(value) == value and _looks_rounded(value)}
    if not suspects:
        return
    values = {token: float(literal[1]) for token in tokens if (literal := _LITERAL.fullmatch(token.text))}
    unsuffixed = [token for token in values if token.text[-1] not in _SUFFIXES]
    for token in unsuffixed:
        rounded = _as_float(values[token])
        if rounded != values[token] and rounded in suspects:
            refuse(token, f"{token.text} would be rounded to a float on its way to a double: add the suffix L or f")
    computed = suspects - set(map(_as_float, values.values()))
    if computed and unsuffixed:
        message = f"the double {min(computed):.7g} would be worked out in floats: give its literals the suffix L or f"
        refuse(unsuffixed[0], message)


def _doubles(binary: Binary) -> set[float]:
    """The magnitudes of the module's constants of 64-bit floats."""
    found = set()
    for constant in binary.globals.values():
        has_two_words = constant.name in ("Constant", "SpecConstant") and len(constant.operands) == 2
        if has_two_words and binary.globals[constant.type].name == "TypeFloat":
            (value,) = struct.unpack("<d", struct.pack("<2I", *constant.operands))
            found.add(abs(value))
    return found


def _as_float(value: float) -> float:
    return F32.decode(F32.encode(value))


def _looks_rounded(value: float) -> bool:
    """Whole numbers and powers of two are exact, however many digits they have."""
    is_power_of_two = not F32.encode(value) & (F32.smallest_normal - 1)
    is_small_integer = value.is_integer() and value <= 1 << F32.fraction_bits + 1
    return not is_power_of_two and not is_small_integer and float(f"{value:.{_FLOAT_DIGITS}g}") != value
