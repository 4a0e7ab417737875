"""Cuts GLSL into lines of tokens."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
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
# A line cannot end inside any of these: a comment, a string, or a backslash with its line break.
_UNBROKEN = r'//(?:.*\\\n)*.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|\\\n'
_END_OF_LINE = re.compile(rf"{_UNBROKEN}|\n")
_BEFORE_CONDITIONAL = re.compile(rf"{_UNBROKEN}|\n(?=[ \t]*#[ \t]*(?:if|el|endif))")
# This finds where a comment, a backslash or a rare kind of space might hide a conditional from the pattern above.
_DISGUISED_DIRECTIVE = re.compile(r"\*/[ \t]*#|\\\n[ \t]*#|#[ \t]*(?:/|\w*\\)|[\r\f\v]")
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
    """A token that a macro made stands where the macro was used.

    It is `spaced` if white space comes before it. A `final` token names a macro within that macro's own expansion,
    so it is never expanded.
    """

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
        """A token with other text, in the same place."""
        return Token(text, self.line, self.column, self.spaced, self.context)

    def has(self, *settings: str) -> bool:
        """Whether any of these settings holds here. An extension is named without its `GL_`."""
        return not self.context.settings.isdisjoint(settings)

    def fail(self, message: str) -> NoReturn:
        raise Mistake(message, self)


class Mistake(CompileError):
    """An error after which the front end carries on. `order` sorts errors as they stand in the text."""

    def __init__(self, message: str, token: Token) -> None:
        super().__init__(message, token.location)
        self.order = token.context.order, token.line


def scan_lazily(text: str, context: Context, is_skipping: Callable[[], bool]) -> Iterator[list[Token]]:
    """Yields what `scan` would, less the lines that a conditional directive has switched off.

    Most of a header that serves many variants of a shader is such lines, and they are never cut into tokens.
    """
    if len(text) > MAX_CHARACTERS:
        raise UnsupportedError(f"{context.source.name} has more than {MAX_CHARACTERS:,} characters")
    cuts = [found.end() for found in _BEFORE_CONDITIONAL.finditer(text) if found[0] == "\n"]
    line = 1
    for start, end in pairwise([0, *cuts, len(text)]):
        ends_of_lines = (found.end() for found in _END_OF_LINE.finditer(text, start, end) if found[0] == "\n")
        after_directive = next(ends_of_lines, end)
        yield from scan(text[start:after_directive], context, line)
        line += text.count("\n", start, after_directive)
        rest = text[after_directive:end]
        if not is_skipping() or _DISGUISED_DIRECTIVE.search(rest):
            yield from scan(rest, context, line)
        line += rest.count("\n")


def scan(text: str, context: Context, line: int = 1) -> list[list[Token]]:
    """The tokens of each line that is not blank. A comment or a backslash may join several lines into one."""
    if "\\\n" in text:
        text = re.sub(_SPLIT_TOKEN, _rejoin, text)
    lines: list[list[Token]] = []
    tokens: list[Token] = []
    column = 1
    follows_gap = False  # whether a comment, or space before a backslash, parts the next token from the last
    for space, word in _TOKEN.findall(text):
        column += len(space)
        if word == "\n":
            line += 1
            column = 1
            follows_gap = False
            if tokens:
                lines.append(tokens)
                tokens = []
        elif word[0] in "/\\" and word[1:2] in ("/", "*", "\n"):  # a comment, or a backslash that ends a line
            if word[1] == "*" and (len(word) < 4 or not word.endswith("*/")):
                Token(word, line, column, True, context).fail("this comment never ends")
            line += word.count("\n")
            column = len(word) - word.rfind("\n") if "\n" in word else column + len(word)
            follows_gap = word[0] == "/" or space != ""
        else:
            tokens.append(Token(word, line, column, follows_gap or space != "", context))
            column += len(word)
            follows_gap = False
    return [*lines, tokens] if tokens else lines


def _rejoin(split: re.Match[str]) -> str:
    """Moves the line breaks in a token to its end, so that later tokens keep their line numbers."""
    return split[0].replace("\\\n", "") + "\\\n" * split[0].count("\n")
