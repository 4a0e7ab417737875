"""Parses declarations and statements. After a mistake, the parser goes on from the next statement."""

from __future__ import annotations

from collections.abc import Callable

from pumice.frontends.glsl.syntax.expression_parser import ExpressionParser
from pumice.frontends.glsl.syntax.keywords import JUMPS, QUALIFIERS, RESERVED_IN_ES, SPIRV_QUALIFIERS
from pumice.frontends.glsl.syntax.lexer import Mistake, Token
from pumice.frontends.glsl.syntax.tree import Declarator, Node
from pumice.frontends.glsl.syntax.type_names import builtin_type

_BRACE_DEPTHS = {"{": 1, "}": -1}
_BRACKET_DEPTHS = {"[": 1, "]": -1}


class Parser(ExpressionParser):
    def __init__(self, tokens: list[Token], end: Token, version: int, es: bool) -> None:
        super().__init__(tokens)
        self.tokens[-1] = end
        self.version = version
        self.es = es

    def unit(self) -> list[Node]:
        return self.until("", self.declaration)

    def until(self, end: str, item: Callable[[], Node]) -> list[Node]:
        items = []
        depth = self.depth
        while self.texts[self.position] not in (end, ""):
            start = self.position
            try:
                if not self.accept(";"):
                    items.append(item())
            except Mistake as error:
                items.append(Node("mistake", self.tokens[start], error))
                self.skip(start)
            self.depth = depth
        return items

    def skip(self, start: int) -> None:
        """Moves past the statement that begins at the position `start`."""
        passed = self.texts[start : self.position]
        depth = passed.count("{") - passed.count("}")
        while text := self.texts[self.position]:
            depth += _BRACE_DEPTHS.get(text, 0)
            if depth < 0 and self.position > start:
                return
            self.position += 1
            if depth <= 0 and text in (";", "}"):
                return

    def is_qualifier(self) -> bool:
        text = self.texts[self.position]
        if text not in QUALIFIERS or (text == "nonuniformEXT" and self.texts[self.position + 1] == "("):
            return False
        desktop, es, *extensions = QUALIFIERS[text]
        return bool(self.version >= (es if self.es else desktop)) or self.tokens[self.position].has(*extensions)

    def new_name(self) -> Token:
        text = self.texts[self.position]
        is_reserved = text in RESERVED_IN_ES if self.es else text == "resource" and self.version >= 420
        if is_reserved or self.is_qualifier() or builtin_type(self.tokens[self.position], self.version, self.es):
            self.tokens[self.position].fail(f"`{self.texts[self.position]}` is a keyword, and cannot be a name")
        return self.name()

    def is_declaration(self) -> bool:
        """Whether a qualifier comes next, or else a type and then a name."""
        texts = self.texts
        start = self.position
        if texts[start] in ("struct", "precision") or self.is_qualifier():
            return True
        if not texts[start].isidentifier():
            return False
        after_type = start + 1
        if self.is_template(start):
            self.named()
            after_type = self.position
            self.position = start
        depth = 0
        while texts[after_type] == "[" or (depth and texts[after_type]):
            depth += _BRACKET_DEPTHS.get(texts[after_type], 0)
            after_type += 1
        return texts[after_type].isidentifier()

    def qualifiers(self) -> list[Node]:
        found = []
        while self.is_qualifier():
            token = self.take()
            if token.text in SPIRV_QUALIFIERS:
                found.append(Node("spirv", token, self.spirv_arguments()))
                continue
            if token.text != "layout":
                found.append(Node("word", token))
                continue
            self.expect("(")
            while True:
                found.append(Node("layout", self.name(), self.assignment() if self.accept("=") else None))
                if not self.accept(","):
                    break
            self.expect(")")
        return found

    def attributes(self) -> list[Node]:
        found = []
        while self.texts[self.position : self.position + 2] == ["[", "["]:
            self.position += 2
            while True:
                found.append(Node("attribute", self.take(), self.arguments() if self.accept("(") else []))
                if not self.accept(","):
                    break
            self.expect("]")
            self.expect("]")
        return found

    def type(self) -> Node:
        if self.texts[self.position] == "struct":
            keyword = self.take()
            node = Node(
                "struct", keyword.but("") if self.texts[self.position] == "{" else self.new_name(), self.members()
            )
        else:
            node = self.named()
        while self.texts[self.position] == "[":
            node = Node("index", self.take(), node, self.bracketed())
        return node

    def members(self) -> list[tuple[list[Node], Node, list[Declarator]]]:
        self.expect("{")
        self.deeper()
        found: list[tuple[list[Node], Node, list[Declarator]]] = []
        while not found or not self.accept("}"):
            qualifiers = self.qualifiers()
            is_unnamed_block = self.texts[self.position] == "{"
            type = Node("block", self.tokens[self.position], self.members()) if is_unnamed_block else self.type()
            found.append((qualifiers, type, self.declarators(self.new_name(), initialized=False)))
        return found

    def sizes(self) -> list[Node | None]:
        found = []
        while self.accept("["):
            found.append(self.bracketed())
        return found

    def declarators(self, name: Token, initialized: bool) -> list[Declarator]:
        found = []
        while True:
            found.append(
                Declarator(name, self.sizes(), self.initializer() if initialized and self.accept("=") else None)
            )
            if not self.accept(","):
                self.expect(";")
                return found
            name = self.new_name()

    def initializer(self) -> Node:
        if self.texts[self.position] != "{":
            return self.assignment()
        token = self.take()
        items = []
        self.deeper()
        while not self.accept("}"):
            items.append(self.initializer())
            if self.texts[self.position] != "}":
                self.expect(",")
        self.depth -= 1
        return Node("list", token, items)

    def declaration(self) -> Node:
        attributes = self.attributes()
        first = self.tokens[self.position]
        if self.accept("precision"):
            node = Node("precision", first, self.qualifiers(), self.type())
            self.expect(";")
            return node
        qualifiers = self.qualifiers()
        text, following = self.texts[self.position : self.position + 2]
        if qualifiers and self.accept(";"):
            return Node("defaults", first, qualifiers)
        if (
            qualifiers
            and following in (";", ",")
            and not builtin_type(self.tokens[self.position], self.version, self.es)
        ):
            return Node("requalify", first, qualifiers, self.declarators(self.name(), initialized=False))
        is_unnamed_heap = text == "{" and any(qualifier.token.text.endswith("heap") for qualifier in qualifiers)
        if is_unnamed_heap or (qualifiers and following == "{" and text != "struct"):
            name = first.but("") if is_unnamed_heap else self.new_name()
            members = self.members()
            instance = None if self.texts[self.position] == ";" else Declarator(self.new_name(), self.sizes())
            self.expect(";")
            return Node("block", name, qualifiers, members, instance)
        type = self.type()
        if self.accept(";"):
            return Node("variables", first, qualifiers, type, [])
        name = self.new_name()
        if not self.accept("("):
            return Node("variables", first, qualifiers, type, self.declarators(name, initialized=True))
        parameters = self.parameters()
        attributes += self.attributes()
        return Node(
            "function", name, qualifiers, type, parameters, attributes, None if self.accept(";") else self.compound()
        )

    def parameters(self) -> list[tuple[list[Node], Node, Declarator]]:
        if self.texts[self.position : self.position + 2] == ["void", ")"]:
            self.position += 1
        found: list[tuple[list[Node], Node, Declarator]] = []
        while not self.accept(")"):
            if found:
                self.expect(",")
            qualifiers = self.qualifiers()
            type = self.type()
            name = type.token.but("") if self.texts[self.position] in (",", ")") else self.new_name()
            found.append((qualifiers, type, Declarator(name, self.sizes())))
        return found

    def compound(self) -> Node:
        token = self.tokens[self.position]
        self.expect("{")
        items = self.until("}", self.statement)
        if not self.accept("}"):
            items.append(Node("mistake", token, Mistake("a `}` is missing at the end", self.tokens[-1])))
        return Node("compound", token, items, self.tokens[self.position - 1])

    def statement(self) -> Node:
        self.deeper()
        attributes = self.attributes()
        token = self.tokens[self.position]
        if token.text == "{":
            return self.compound()
        if token.text in _KEYWORDS:
            return _KEYWORDS[token.text](self, self.take(), attributes)
        if token.text in JUMPS and (not JUMPS[token.text] or token.has(JUMPS[token.text])):
            self.position += 1
            self.expect(";")
            return Node("jump", token)
        return self.declaration() if self.is_declaration() else Node("expression", token, self.optional(";"))

    def optional(self, end: str) -> Node | None:
        node = None if self.texts[self.position] == end else self.expression()
        self.expect(end)
        return node

    def parenthesized(self) -> Node:
        self.expect("(")
        node = self.expression()
        self.expect(")")
        return node

    def condition(self, end: str) -> Node | None:
        if not self.is_declaration():
            return self.optional(end)
        qualifiers = self.qualifiers()
        type = self.type()
        name = self.new_name()
        self.expect("=")
        node = Node("variables", name, qualifiers, type, [Declarator(name, [], self.initializer())])
        self.expect(end)
        return node

    def if_(self, token: Token, attributes: list[Node]) -> Node:
        depth = self.depth
        condition = self.parenthesized()
        then = self.statement()
        self.depth = depth
        return Node("if", token, attributes, condition, then, self.statement() if self.accept("else") else None)

    def while_(self, token: Token, attributes: list[Node]) -> Node:
        self.expect("(")
        condition = self.condition(")") or token.fail("`while` lacks its condition")
        return Node("loop", token, attributes, None, condition, None, self.statement())

    def for_(self, token: Token, attributes: list[Node]) -> Node:
        self.expect("(")
        start = self.declaration() if self.is_declaration() else Node("expression", token, self.optional(";"))
        return Node("loop", token, attributes, start, self.condition(";"), self.optional(")"), self.statement())

    def do(self, token: Token, attributes: list[Node]) -> Node:
        body = self.statement()
        self.expect("while")
        condition = self.parenthesized()
        self.expect(";")
        return Node("do", token, attributes, body, condition)

    def label(self, token: Token, attributes: list[Node]) -> Node:
        value = self.expression() if token.text == "case" else None
        self.expect(":")
        return Node("label", token, value)


_KEYWORDS: dict[str, Callable[[Parser, Token, list[Node]], Node]] = {
    "if": Parser.if_,
    "while": Parser.while_,
    "for": Parser.for_,
    "do": Parser.do,
    "switch": lambda p, token, attributes: Node("switch", token, attributes, p.parenthesized(), p.compound().parts[0]),
    "case": Parser.label,
    "default": Parser.label,
    "return": lambda p, token, _: Node("return", token, p.optional(";")),
}
