"""Parses expressions. A type is parsed as one too: only the checker knows which names are types."""

from __future__ import annotations

import sys
from typing import NoReturn

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.syntax.keywords import RESERVED, TEMPLATES
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.tree import Node
from pumice.frontends.glsl.syntax.type_names import TYPES

MAX_NESTING = 1000
_FRAMES = 8  # how many of Python's frames one level of nesting takes, here and in the passes
_LEVELS = ["||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {text: level for level, texts in enumerate(_LEVELS, 1) for text in texts.split()}
_ASSIGNMENTS = frozenset("= += -= *= /= %= <<= >>= &= |= ^=".split())
_PREFIXES = {**dict.fromkeys("+-!~", "unary"), "++": "prefix", "--": "prefix"}
_POSTFIXES = frozenset(["(", "[", ".", "++", "--"])


class ExpressionParser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = [*tokens, tokens[-1].but("")]
        self.texts = [*(token.text for token in tokens), "", "", ""]
        self.position = self.depth = 0

    def take(self) -> Token:
        if not self.texts[self.position]:
            self.unexpected("more")
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, text: str) -> bool:
        found = self.texts[self.position] == text
        if found:
            self.position += 1
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.unexpected(f"`{text}`")

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.tokens[self.position]
        token.fail(f"expected {wanted}, but found {f'`{token.text}`' if token.text else 'the end'}")

    def name(self) -> Token:
        text = self.texts[self.position]
        if text in RESERVED:
            self.tokens[self.position].fail(f"the word `{text}` is reserved, and cannot stand here")
        return self.take() if text.isidentifier() and text.isascii() else self.unexpected("a name")

    def deeper(self) -> None:
        """Counts one more level of nesting, and lets Python recurse that far."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise UnsupportedError(f"this nests over {MAX_NESTING} deep", self.tokens[self.position].location)
        if self.depth > 50:
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + _FRAMES * self.depth))

    def expression(self) -> Node:
        items = [self.assignment()]
        while self.accept(","):
            items.append(self.assignment())
        return Node("sequence", items[0].token, items) if items[1:] else items[0]

    def assignment(self) -> Node:
        node = self.binary(0)
        text = self.texts[self.position]
        if text != "?" and text not in _ASSIGNMENTS:
            return node
        token = self.take()
        self.deeper()
        if text == "?":
            then = self.expression()
            self.expect(":")
            node = Node("choice", token, node, then, self.assignment())
        else:
            node = Node("assign", token, node, self.assignment())
        self.depth -= 1
        return node

    def binary(self, above: int) -> Node:
        depth = self.depth
        node = self.unary()
        while (level := _PRECEDENCE.get(self.texts[self.position], 0)) > above:
            token = self.take()
            self.deeper()
            node = Node("logical" if token.text in ("&&", "||") else "binary", token, node, self.binary(level))
        self.depth = depth
        return node

    def unary(self) -> Node:
        text = self.texts[self.position]
        if text in _PREFIXES:
            token = self.take()
            self.deeper()
            return Node(_PREFIXES[text], token, self.unary())
        if text == "(" and self.is_cast():
            token = self.take()
            self.deeper()
            type = self.unary()
            self.expect(")")
            return Node("cast", token, type, self.unary())
        node = self.primary()
        while (text := self.texts[self.position]) in _POSTFIXES:
            token = self.take()
            self.deeper()
            if text == "(":
                node = Node("call", node.token, node, self.arguments())
            elif text == "[":
                node = Node("index", token, node, self.bracketed())
            else:
                node = Node("member", self.name(), node) if text == "." else Node("postfix", token, node)
        return node

    def is_cast(self) -> bool:
        """Tells whether the `(` that comes next starts a cast of GL_NV_explicit_typecast."""
        if not self.tokens[self.position].has("NV_explicit_typecast"):
            return False
        name, closer, following = self.texts[self.position + 1 : self.position + 4]
        starts_operand = following[:1].isalnum() or following[:1] in ("_", "(", "!", "~") or following[1:2].isdigit()
        return name.isidentifier() and closer == ")" and (starts_operand or name in TYPES)

    def primary(self) -> Node:
        text = self.texts[self.position]
        if text[:1].isdigit() or (text[:1] == "." and text[1:]):
            return Node("literal", self.take())
        if text in ("true", "false"):
            return Node("truth", self.take())
        if text[:1] == '"' and text[1:]:
            return Node("string", self.take())
        if self.accept("("):
            self.deeper()
            node = self.expression()
            self.expect(")")
            return node
        return self.named() if text.isidentifier() else self.unexpected("an expression")

    def is_template(self, position: int) -> bool:
        return self.texts[position] in TEMPLATES and self.tokens[position].has(TEMPLATES[self.texts[position]])

    def named(self) -> Node:
        if not self.is_template(self.position):
            return Node("name", self.name())
        token = self.take()
        if token.text == "spirv_type":
            return Node("template", token, self.spirv_arguments())
        self.expect("<")
        items = [self.binary(_PRECEDENCE["<"])]
        while self.accept(","):
            items.append(self.binary(_PRECEDENCE["<"]))
        self.expect(">")
        return Node("template", token, items)

    def spirv_arguments(self) -> list[Node]:
        """Parses a list of GL_EXT_spirv_intrinsics, such as `(capabilities = [9], id = 22, 16)`."""
        self.expect("(")
        self.deeper()
        items = [self.spirv_argument()]
        while self.accept(","):
            items.append(self.spirv_argument())
        self.expect(")")
        return items

    def spirv_argument(self) -> Node:
        if self.texts[self.position] == "spirv_id":
            return Node("spirv_id", self.take(), self.assignment())
        if self.texts[self.position + 1] != "=":
            return self.assignment()
        name = self.name()
        self.expect("=")
        is_list = self.accept("[")
        values = [self.assignment()]
        while is_list and not self.accept("]"):
            self.expect(",")
            values.append(self.assignment())
        return Node("setting", name, values)

    def bracketed(self) -> Node | None:
        """Parses the index or size after a `[`, which may be left out."""
        node = None if self.texts[self.position] == "]" else self.expression()
        self.expect("]")
        return node

    def arguments(self) -> list[Node]:
        """Parses the arguments after a `(`."""
        if self.texts[self.position : self.position + 2] == ["void", ")"]:
            self.position += 1
        items = [] if self.texts[self.position] == ")" else [self.assignment()]
        while self.accept(","):
            items.append(self.assignment())
        self.expect(")")
        return items
