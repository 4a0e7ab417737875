"""Numbers as they are written."""

from __future__ import annotations

import re
from contextlib import suppress

from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import TYPES, require_arithmetic, require_type
from pumice.ir.nodes import Const, const, from_bits

_INTEGERS = {"": "int", "u": "uint", "l": "int64_t", "ul": "uint64_t", "s": "int16_t", "us": "uint16_t"}
_BASES = {"0x": 16, "0": 8, "": 10}
_MOST_DIGITS = 100  # Python takes quadratic time to read a longer number
_NARROW = "e2m1 e2m3 e3m2 e4m3 e5m2 ue8m0 mxint8".split()
_FLOATS = {**{f"f{name}": f"float{name}_t" for name in _NARROW}, "lf": "double", "hf": "float16_t", "f": "float"}
_ESCAPES = dict(zip("abfnrtv'\"?\\", "\a\b\f\n\r\t\v'\"?\\", strict=True))


def integer_value(token: Token) -> tuple[int, str]:
    """An integer literal's value, and the name of its type."""
    text = token.text.lower()
    digits = text.rstrip("uls")
    suffix = text[len(digits) :]
    base = next(base for prefix, base in _BASES.items() if digits.startswith(prefix))
    if suffix in _INTEGERS and "_" not in digits and len(digits) <= _MOST_DIGITS:
        with suppress(ValueError):
            return int(digits, base), _INTEGERS[suffix]
    token.fail(f"`{token.text}` is not a valid integer")


def literal(token: Token, version: int, es: bool) -> Const:
    text = token.text.lower()
    is_hexadecimal = text.startswith("0x")
    if "." not in text and ("p" if is_hexadecimal else "e") not in text:
        number, name = integer_value(token)
        value = from_bits(TYPES[name], number)
        if number >> value.type.bits:
            token.fail(f"{token.text} is too large for the type {name}")
    else:
        suffix = next(filter(text.endswith, _FLOATS), "")
        digits = text[: len(text) - len(suffix)]
        name = _FLOATS.get(suffix, "float")
        try:
            value = const(TYPES[name], (float.fromhex if is_hexadecimal else float)(digits.replace("_", "?")))
        except (ValueError, OverflowError):
            token.fail(f"`{token.text}` is not a valid number")
    if name not in ("int", "uint", "float"):
        require_type(token, name, version, es)
        if value.type.bits == 16:
            require_arithmetic(token, value.type)
    return value


def string_value(token: Token) -> str:
    """A string has C's escapes (GL_EXT_debug_printf)."""

    def unescape(escape: re.Match[str]) -> str:
        hexadecimal, octal, letter = escape.groups()
        if letter:
            return _ESCAPES.get(letter) or token.fail(f"there is no escape `{escape[0]}`")
        code = int(hexadecimal, 16) if hexadecimal else int(octal, 8)
        return chr(code & 0xFF)

    return re.sub(r"\\(?:x([\da-fA-F]+)|([0-7]{1,3})|(.))", unescape, token.text[1:-1])
