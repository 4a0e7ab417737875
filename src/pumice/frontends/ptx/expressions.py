"""Parses operands, and evaluates the constant expressions in them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from pumice.errors import CompileError
from pumice.frontends.ptx.lexer import Cursor, is_name
from pumice.frontends.ptx.syntax import Group, Name, Number, Operand
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.types import F32, F64, signed
from pumice.source import Location

MAX_NESTING = 100
_CLOSERS = {"{": "}", "[": "]"}
_HEXADECIMAL_FLOATS = {"0f": F32, "0d": F64}
_WORD = (1 << 64) - 1


def _divide(a: Any, b: Any) -> Any:
    """Integers are divided as in C, towards zero."""
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


# From the loosest to the tightest, as in C.
_LEVELS: list[dict[str, Callable[[Any, Any], Any]]] = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63)},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _divide, "%": lambda a, b: (a & _WORD) % (b & _WORD)},
]
_BINARY = {token: (level, function) for level, table in enumerate(_LEVELS) for token, function in table.items()}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}


def parse_operand(cursor: Cursor, depth: int = 0) -> Operand:
    if cursor.token in _CLOSERS:
        location = cursor.location()
        opener = cursor.take()
        _check_depth(depth, location)
        return Group(opener, cursor.listed(lambda: parse_operand(cursor, depth + 1), _CLOSERS[opener]), location)
    operand = _expression(cursor, 0, depth)
    if not cursor.accept("?"):
        return operand
    first = parse_operand(cursor, depth + 1)
    cursor.expect(":")
    second = parse_operand(cursor, depth + 1)
    return first if _number(operand).value else second


def parse_integer(cursor: Cursor, tight: bool = False) -> int:
    """With `tight`, only a single term is read, so that the `>` of `%r<4>` is not taken for an operator."""
    number = _number(_unary(cursor, 0) if tight else parse_operand(cursor))
    if not isinstance(number.value, int) or number.value < 0:
        raise CompileError("this must be an integer that is not negative", number.location)
    return number.value


def _check_depth(depth: int, location: Location) -> None:
    if depth > MAX_NESTING:
        raise CompileError(f"this is nested more than {MAX_NESTING} deep", location)


def _number(operand: Operand) -> Number:
    if not isinstance(operand, Number):
        raise CompileError("this must be a constant", operand.location)
    return operand


def _evaluate(function: Callable[..., Any], *operands: Operand) -> Number:
    try:
        value = function(*(_number(operand).value for operand in operands))
    except (TypeError, ZeroDivisionError):
        raise CompileError("this constant expression has no value", operands[0].location) from None
    return Number(value if isinstance(value, float) else signed(value & _WORD, 64), operands[0].location)


def _expression(cursor: Cursor, loosest: int, depth: int) -> Name | Number | Group:
    left: Operand = _unary(cursor, depth)
    while cursor.token in _BINARY and _BINARY[cursor.token][0] >= loosest:
        if isinstance(left, Name) and cursor.token in ("+", "-"):
            # All that follows is the offset, so `name + 1 << 2` adds 4. The sign is read as a unary operator.
            offset = _number(_expression(cursor, 0, depth + 1))
            if not isinstance(offset.value, int):
                raise CompileError("an offset must be an integer", offset.location)
            return left._replace(offset=left.offset + offset.value)
        token = cursor.take()
        level, function = _BINARY[token]
        right = _expression(cursor, level + 1, depth + 1)
        if isinstance(left, Name) and token == "|":
            left = Group("|", [left, right], left.location)
        else:
            left = _evaluate(function, left, right)
    return left


def _unary(cursor: Cursor, depth: int) -> Operand:
    token = cursor.token
    location = cursor.location()
    _check_depth(depth, location)
    if is_name(token):
        return _name(cursor, location, depth)
    if token in _UNARY:
        cursor.take()
        operand = _unary(cursor, depth + 1)
        if isinstance(operand, Name) and token in "!-":
            return operand._replace(negated=True)
        return _evaluate(_UNARY[token], operand)._replace(location=location)
    if cursor.accept("("):
        if cursor.token in (".s64", ".u64"):
            unsigned = cursor.take() == ".u64"
            cursor.expect(")")
            number = _evaluate(int, _unary(cursor, depth + 1))
            return number._replace(value=int(number.value) & _WORD) if unsigned else number
        inner = parse_operand(cursor, depth + 1)
        cursor.expect(")")
        return inner
    number = _literal(cursor, location)
    if cursor.token != "(":
        return number
    masked = _unary(cursor, depth + 1)  # an initialiser's `0xFF00(x)` is one byte of x
    mask = int(number.value) or 1
    if isinstance(masked, Name):
        return masked._replace(mask=mask)
    lowest_bit = mask & -mask
    return _evaluate(lambda value: (value & mask) // lowest_bit, masked)


def _name(cursor: Cursor, location: Location, depth: int) -> Operand:
    text, _, selector = cursor.take().partition(".")
    if text == "WARP_SZ":
        return Number(WARP_SIZE, location)
    if text == "generic" and cursor.token == "(":
        inner = _unary(cursor, depth + 1)
        return inner._replace(generic=True) if isinstance(inner, Name) else inner
    return Name(text, location, selector)


def _literal(cursor: Cursor, location: Location) -> Number:
    text = cursor.token.removesuffix("U").lower()
    prefix = text[:2]
    format = _HEXADECIMAL_FLOATS.get(prefix)
    try:
        if format and len(text) == len(prefix) + format.bits // 4:
            bits = int(text.removeprefix(prefix), 16)
            number = Number(format.decode(bits), location, bits, format.bits)
        elif text.isdigit():
            number = Number(int(text, 8 if text.startswith("0") else 10) & _WORD, location)
        elif prefix in ("0x", "0b"):
            number = Number(int(text, 0) & _WORD, location)
        else:
            number = Number(float(text), location)
    except ValueError:
        cursor.fail("an operand")
    cursor.take()
    return number
