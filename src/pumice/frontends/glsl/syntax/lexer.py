"""Cuts GLSL into lines of tokens."""

from __future__ import annotations

import re
from typing import NoReturn

from pumice.errors import CompileError, UnsupportedError
from pumice.source import Location, Source

MAX_CHARACTERS = 16_000_000  # of a file
_TOKEN = re.compile(
    r"""([ \t\r\f\v]*)(
        [A-Za-z_]\w* | [\n(),;{}\[\]] | 0[xX][\da-fA-F.]*[pP][+-]?\w+ | 0[xX]\w* | (?:\d+\.?\d*|\.\d+)(?:[eE][+-]\d)?\w*
        | //(?:.*\\\n)*.* | /\*(?s:.*?)(?:\*/|\Z) | \\\n | "(?:\\.|[^"\\\n])*"
        | <<=? | >>=? | [-+*/%&|^<>=!]= | \+\+ | -- | && | \|\| | \^\^ | \#\# | \S)""",
    re.ASCII | re.VERBOSE,
)
_SPLIT_TOKEN = r"(?<=[\w.])(?:(?:\\\n)+[\w.]+)+|(?<=[-+*/=&|^<>!#])(?:(?:\\\n)+[-+*/=&|^<>#]+)+"


class Context:
    """What holds for a stretch of tokens.

    `settings` are what directives have switched on: GLSL's extensions, or HLSL's matrix layout. `order` grows along
    the text, through includes and `#line`.
    """

    __slots__ = ("order", "settings", "source")

    def __init__(self, source: Source, settings: frozenset[str] = frozenset(), order: int = 0) -> None:
        self.source = source
        self.settings = settings
        self.order = order


class Token:
    """One that a macro made stands where the macro was used. `final` says that it is never expanded."""

    __slots__ = ("column", "context", "final", "line", "spaced", "text")

    def __init__(self, text: str, line: int, column: int, spaced: bool, context: Context) -> None:
        self.text = text
        self.line = line
        self.column = column
        self.spaced = spaced
        self.context = context
        self.final = False

    @property
    def location(self) -> Location:
        source = self.context.source
        return Location(source, self.line + source.shift, self.column)

    def but(self, text: str) -> Token:
        return Token(text, self.line, self.column, self.spaced, self.context)

    def has(self, *settings: str) -> bool:
        """Whether any of these settings holds here. An extension is named without its `GL_`."""
        return not self.context.settings.isdisjoint(settings)

    def fail(self, message: str) -> NoReturn:
        raise Mistake(message, self)


class Mistake(CompileError):
    def __init__(self, message: str, token: Token) -> None:
        super().__init__(message, token.location)
        self.order = token.context.order, token.line


def scan(text: str, context: Context) -> list[list[Token]]:
    """The lines that are not blank. A comment or a backslash may carry one on."""
    if len(text) > MAX_CHARACTERS:
        raise UnsupportedError(f"{context.source.name} has more than {MAX_CHARACTERS:,} characters")
    if "\\\n" in text:  # a token that is split moves up, whole
        text = re.sub(_SPLIT_TOKEN, _mend, text)
    lines: list[list[Token]] = []
    tokens: list[Token] = []
    line = column = 1
    parted = False
    for space, word in _TOKEN.findall(text):
        column += len(space)
        if word == "\n":
            line, column, parted = line + 1, 1, False
            if tokens:
                lines.append(tokens)
                tokens = []
        elif word[0] in "/\\" and word[1:2] in ("/", "*", "\n"):
            if word[1] == "*" and (len(word) < 4 or not word.endswith("*/")):
                Token(word, line, column, True, context).fail("this comment never ends")
            line += word.count("\n")
            column = len(word) - word.rfind("\n") if "\n" in word else column + len(word)
            parted = word[0] == "/" or space != ""
        else:
            tokens.append(Token(word, line, column, parted or space != "", context))
            column += len(word)
            parted = False
    return [*lines, tokens] if tokens else lines


def _mend(split: re.Match[str]) -> str:
    return split[0].replace("\\\n", "") + "\\\n" * split[0].count("\n")
