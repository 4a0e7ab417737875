"""Defines and expands macros."""

from __future__ import annotations

from collections.abc import Callable

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.syntax.lexer import Token, scan

MAX_TOKENS = 1_000_000  # that macros may make, in all
_VARIADIC = "__VA_ARGS__"
_END = ""  # follows a macro's expansion, until which that macro is not expanded again


class Macro:
    """An object-like macro has None for `parameters`. A built-in one, such as `__LINE__`, has `compute` for a body."""

    __slots__ = ("body", "compute", "parameters")

    def __init__(
        self, body: list[Token], parameters: list[str] | None = None, compute: Callable[[Token], object] | None = None
    ) -> None:
        self.body = body
        self.parameters = parameters
        self.compute = compute

    def spelling(self) -> object:
        return self.parameters, [(token.text, token.spaced and index > 0) for index, token in enumerate(self.body)]


class Macros:
    def __init__(self, allows_variadic: bool = False) -> None:
        self.allows_variadic = allows_variadic
        self.defined: dict[str, Macro] = {}
        self.busy: list[str] = []  # the macros that are being expanded
        self.made = 0  # tokens, so far

    def define(self, name: Token, rest: list[Token]) -> None:
        macro = Macro(rest)
        if rest and rest[0].text == "(" and not rest[0].spaced:
            texts = [token.text for token in rest]
            inside = texts[1 : texts.index(")")] if ")" in texts else name.fail("the parameters lack their `)`")
            length = len(inside)
            if self.allows_variadic and inside[-3:] == [".", ".", "."]:
                inside[-3:] = [_VARIADIC]
            names = inside[::2]
            if ",".join(names) != "".join(inside) or not all(map(str.isidentifier, names)):
                name.fail(f"the parameters of {name.text} must be names, parted by commas")
            if len({*names}) < len(names):
                name.fail(f"{name.text} has two parameters of one name")
            macro = Macro(rest[length + 2 :], names)
        if macro.body and "##" in (macro.body[0].text, macro.body[-1].text):
            name.fail(f"`##` stands at an end of the macro {name.text}")
        if self.defined.setdefault(name.text, macro).spelling() != macro.spelling():
            name.fail(f"the macro {name.text} is already defined, differently")

    def expand(self, tokens: list[Token]) -> list[Token]:
        defined = self.defined
        busy = self.busy
        done: list[Token] = []
        pending = tokens[::-1]
        while pending:
            token = pending.pop()
            if token.text == _END:
                busy.pop()
            elif token.text not in defined or token.final:
                done.append(token)
            elif token.text in busy:
                token.final = True
                done.append(token)
            elif (expansion := self.call(token, pending)) is None:
                done.append(token)
            else:
                busy.append(token.text)
                pending.append(token.but(_END))
                pending += expansion[::-1]
        return done

    def call(self, name: Token, pending: list[Token]) -> list[Token] | None:
        macro = self.defined[name.text]
        arguments = {}
        if macro.compute:
            return [name.but(str(macro.compute(name)))]
        if macro.parameters is not None:
            following = next((token for token in reversed(pending) if token.text != _END), None)
            if following is None or following.text != "(":
                return None
            given = self.arguments(name, pending)
            if self.allows_variadic and _VARIADIC in macro.parameters:
                given = _join_variadic(name, given, len(macro.parameters) - 1)
            if len(given) != len(macro.parameters) and (macro.parameters or given != [[]]):
                name.fail(f"the macro {name.text} takes {len(macro.parameters)} arguments, not {len(given)}")
            arguments = dict(zip(macro.parameters, given, strict=False))
            self.count(name, sum(map(len, given)))
        expansion = self.substitute(name, macro.body, arguments)
        self.count(name, 1 + sum(1 + len(token.text) // 16 for token in expansion))  # `##` can double a token
        if expansion:
            expansion[0].spaced = name.spaced
        return expansion

    def count(self, name: Token, tokens: int) -> None:
        self.made += tokens
        if self.made > MAX_TOKENS:
            raise UnsupportedError(f"macros expand to more than {MAX_TOKENS:,} tokens", name.location)

    def arguments(self, name: Token, pending: list[Token]) -> list[list[Token]]:
        """Takes a call's parentheses, and the arguments between them, from the pending tokens."""
        found: list[list[Token]] = [[]]
        depth = 0
        while pending:
            token = pending.pop()
            if token.text == ")":
                depth -= 1
            if token.text == _END:
                self.busy.pop()
            elif depth == 0 and token.text == ")":
                return found
            elif depth == 1 and token.text == ",":
                found.append([])
            elif depth:
                found[-1].append(token)
            if token.text == "(":
                depth += 1
        name.fail(f"the arguments of the macro {name.text} never end")

    def substitute(self, name: Token, body: list[Token], arguments: dict[str, list[Token]]) -> list[Token]:
        """The macro's body with its arguments put in, and with `#` and `##` applied."""
        texts = ["", *(token.text for token in body), ""]
        result: list[Token] = []
        expanded: dict[str, list[Token]] = {}
        left_operand: list[Token] = []  # of a `##` that may follow; it is empty if an argument was
        for token, before, after in zip(body, texts, texts[2:], strict=False):
            text = token.text
            if text == "##" or (text == "#" and after in arguments):
                continue
            if text not in arguments:
                pieces = [name.but(text)]
            elif before == "#":
                pieces = [name.but(f'"{spell(arguments[text]).translate(_ESCAPES)}"')]
            elif "##" in (before, after):  # an argument is pasted as it was written
                pieces = [_copy(piece) for piece in arguments[text]]
            else:
                if text not in expanded:
                    expanded[text] = self.expand(arguments[text])
                pieces = [_copy(piece) for piece in expanded[text]]
            if pieces:
                pieces[0].spaced = token.spaced
            if before == "##" and pieces and left_operand:
                pieces[0] = _paste(result.pop(), pieces[0])
            result += pieces
            if pieces or before != "##":
                left_operand = pieces
        return result


_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\"}


def _join_variadic(name: Token, arguments: list[list[Token]], named: int) -> list[list[Token]]:
    """Makes one argument of all that follow the named ones."""
    rest = [token for argument in arguments[named:] for token in (name.but(","), *argument)]
    return [*arguments[:named], rest[1:]]


def spell(tokens: list[Token]) -> str:
    return "".join(f" {token.text}" if token.spaced else token.text for token in tokens).strip()


def _copy(token: Token) -> Token:
    copy = token.but(token.text)
    copy.final = token.final
    return copy


def _paste(left: Token, right: Token) -> Token:
    text = left.text + right.text
    if [len(line) for line in scan(text, left.context)] != [1]:
        left.fail(f"pasting `{left.text}` and `{right.text}` does not make a token")
    return left.but(text)
