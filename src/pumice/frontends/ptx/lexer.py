"""Tokens, read on demand."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from pumice.errors import CompileError, UnsupportedError
from pumice.source import Location, Source

_Item = TypeVar("_Item")

# Pieces of regular expressions, to be compiled with DOTALL.
COMMENT = r"//[^\n]*|/\*.*?\*/"
STRING = r'"(?:[^"\\\n]|\\.)*"'
IDENTIFIER = r"[A-Za-z_$%][\w$]*"

_TOKEN = re.compile(
    rf"""(?:\s+|{COMMENT})*+(
      {IDENTIFIER}(?:\.\w+(?:::\w+)*)*        # a name, with its modifiers or its selector
    | \.[A-Za-z_]\w*(?:::\w+)*                # a directive
    | 0[xXfFdDbB][0-9a-fA-F]+U? | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?U?
    | {STRING}
    | <<|>>|<=|>=|==|!=|&&|\|\||.|\Z
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
MAX_CHARACTERS = 64_000_000  # of a function
_BRACES = re.compile(rf"[{{}}]|{COMMENT}|{STRING}", re.DOTALL)


def is_name(token: str) -> bool:
    return token[:1].isalpha() or token[:1] in ("_", "$") or (token[:1] == "%" and len(token) > 1)


class Cursor:
    """A place in the text. `token` is the next token, or empty at the end of the file."""

    def __init__(self, source: Source, start: int = 0, line: int = 1) -> None:
        self.source = source
        self.text = source.text
        self.line = line
        self.counted = start  # the position up to which `line` has counted the newlines
        self.seek(start)

    def seek(self, position: int) -> None:
        match = _TOKEN.match(self.text, position)
        assert match
        self.token = match[1]
        self.start, self.end = match.span(1)

    def take(self) -> str:
        token = self.token
        self.seek(self.end)
        return token

    def location(self) -> Location:
        self.line += self.text.count("\n", self.counted, self.start)
        self.counted = self.start
        return Location(self.source, self.line, self.start - self.text.rfind("\n", 0, self.start))

    def fail(self, expected: str) -> NoReturn:
        found = repr(self.token[:40]) if self.token else "the end of the file"
        raise CompileError(f"expected {expected}, but found {found}", self.location())

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.seek(self.end)
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.fail(repr(token))

    def name(self) -> str:
        if not is_name(self.token) or "." in self.token:
            self.fail("a name")
        return self.take()

    def listed(self, item: Callable[[], _Item], closer: str) -> list[_Item]:
        """Reads items between commas, up to and including the closer."""
        if self.accept(closer):
            return []
        items = [item()]
        while self.accept(","):
            items.append(item())
        if not self.accept(closer):
            self.fail(f"',' or {closer!r}")
        return items

    def rest_of_line(self) -> str:
        end = self.text.find("\n", self.start)
        rest = self.text[self.start : end if end >= 0 else None]
        self.seek(self.start + len(rest))
        return rest

    def skip_braces(self) -> tuple[int, int]:
        """Step over `{ ... }` without reading it, and return its span."""
        start = self.start
        depth = 0
        if self.token != "{":
            self.fail("'{'")
        for match in _BRACES.finditer(self.text, start, start + MAX_CHARACTERS):
            depth += {"{": 1, "}": -1}.get(match[0], 0)
            if not depth:
                self.seek(match.end())
                return start, match.end()
        if len(self.text) > start + MAX_CHARACTERS:
            raise UnsupportedError(f"this '{{' is not closed within {MAX_CHARACTERS:,} characters", self.location())
        raise CompileError("this '{' is never closed", self.location())
