"""Source text, and positions in it."""

from __future__ import annotations

import os
from typing import NamedTuple


class Source:
    """A file's text. Lines end in LF, however the file was saved. `shift` renumbers them, as `#line` does."""

    __slots__ = ("name", "shift", "text")

    def __init__(self, name: str, text: str, shift: int = 0) -> None:
        self.shift = shift
        self.name = name
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Source:
        # Bytes that are not UTF-8 can only stand in comments and strings; they pass through.
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return cls(os.fspath(path), file.read())

    def encoded(self) -> bytes:
        return self.text.encode("utf-8", "surrogateescape")

    def line(self, number: int) -> str:
        number -= self.shift
        lines = self.text.split("\n", max(number, 0))
        return lines[number - 1] if 0 < number <= len(lines) else ""


class Location(NamedTuple):
    """Lines and columns count from 1."""

    source: Source
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def excerpt(self, width: int = 120) -> str:
        """The line, with a caret under the column."""
        start = max(0, self.column - width)
        line = self.source.line(self.line)[start : start + 2 * width]
        printable = line.encode("utf-8", "replace").decode()
        indent = printable[: max(0, self.column - 1 - start)].expandtabs(4)
        return f"{printable.expandtabs(4)}\n{' ' * len(indent)}^"
