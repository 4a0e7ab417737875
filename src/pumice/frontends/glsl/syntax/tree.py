"""The syntax tree."""

from __future__ import annotations

from typing import Any

from pumice.frontends.glsl.syntax.lexer import Token


class Node:
    """The checker has a handler for each `kind` of node, which takes the node's token and then its parts."""

    __slots__ = ("kind", "parts", "token")

    def __init__(self, kind: str, token: Token, *parts: Any) -> None:
        self.kind = kind
        self.token = token
        self.parts = parts


class Declarator:
    """A name with its arrays' sizes, outermost first. A size that is left out is None."""

    __slots__ = ("initializer", "name", "sizes")

    def __init__(self, name: Token, sizes: list[Node | None], initializer: Node | None = None) -> None:
        self.name = name
        self.sizes = sizes
        self.initializer = initializer
