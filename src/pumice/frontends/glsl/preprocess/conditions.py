"""The integer expressions of `#if` and `#line`."""

from __future__ import annotations

import operator
from collections.abc import Callable

from pumice.frontends.glsl.syntax.expression_parser import ExpressionParser
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.literals import integer_value
from pumice.frontends.glsl.syntax.tree import Node
from pumice.ir.types import signed

_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.inv, "!": operator.not_}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: int(a / b),
    "%": lambda a, b: a - int(a / b) * b,
    "<<": lambda a, b: a << (b & 31),
    ">>": lambda a, b: a >> (b & 31),
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def evaluate(directive: Token, tokens: list[Token], strict: bool) -> tuple[int, list[Token]]:
    """The value of the first expression, and the tokens after it. If `strict`, an undefined name is an error."""
    parser = ExpressionParser(tokens or directive.fail(f"#{directive.text} lacks its expression"))
    return _value(parser.binary(0), strict), tokens[parser.position :]


def _value(node: Node, strict: bool) -> int:
    token = node.token
    text = node.token.text
    if node.kind == "literal":
        return signed(integer_value(token)[0] & 0xFFFFFFFF, 32)
    if node.kind == "name":
        return token.fail(f"the macro {text} is not defined") if strict else 0
    if node.kind == "unary":
        return int(_UNARY[text](_value(node.parts[0], strict)))
    if text not in (*_BINARY, "&&", "||"):
        token.fail(f"the preprocessor has no operator `{text}`")
    left = _value(node.parts[0], strict)
    if text in ("&&", "||"):
        return int(bool(left) if bool(left) == (text == "||") else bool(_value(node.parts[1], strict)))
    right = _value(node.parts[1], strict)
    if text in "/%" and not right:
        token.fail("this divides by zero")
    return signed(_BINARY[text](left, right) & 0xFFFFFFFF, 32)
