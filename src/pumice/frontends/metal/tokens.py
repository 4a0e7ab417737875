"""The tokens of a preprocessed program. Nothing here knows C++'s grammar beyond its brackets."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from pumice.errors import CompileError
from pumice.source import Location, Source

_MARKER = re.compile(r'^# (\d+) "((?:[^"\\\n]|\\.)*)".*', re.M)
# A token follows a gap of white space and directives. The last token is empty.
_TOKEN = re.compile(
    r"""((?:\s|^\#.*)*+)
    ( \.?\d(?:[eEpP][+-]|[\w.'])* | \w+ | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*'
    | :: | -> | << | <= | >= | && | [=!]= | . | \Z )""",
    re.M | re.X,
)
SPACES = ("thread", "device", "threadgroup", "constant")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# These words take parentheses that are not those of a call or of a function's parameters.
NOT_CALLS = ("decltype", "alignas", "__attribute__", "static_assert", "asm", "__asm", "__asm__", "sizeof")
_NOT_THE_USERS = "library"
OUTSIDE = -1  # This is the enclosing bracket of a token that has none.


def number_files(text: str, source_named: Callable[[str], Source | None], sources: list[Source]) -> str:
    """Adds the files to `sources`. Each line marker then names one by its position, which no tool needs to escape."""
    labels: dict[str, str] = {}

    def renamed(marker: re.Match[str]) -> str:
        line, escaped = marker.groups()
        if escaped not in labels:
            labels[escaped] = _NOT_THE_USERS
            if source := source_named(os.fsdecode(string_value(escaped))):
                labels[escaped] = str(len(sources))
                sources.append(source)
        return f'# {line} "{labels[escaped]}"'

    return _MARKER.sub(renamed, text)


def string_value(content: str) -> bytes:
    """Returns the bytes of a string literal, given what stands between its quotes."""
    return content.encode(errors="surrogateescape").decode("unicode_escape").encode("latin-1", "replace")


def line_at(text: str, offset: int) -> tuple[str, int]:
    """Returns the label of the file, and the line, that a place in preprocessed text comes from."""
    marker = _MARKER.match(text, text.rfind("\n# ", 0, offset) + 1)
    assert marker, "Clang starts its output with a line marker"
    return marker[2], int(marker[1]) + text.count("\n", marker.end(), offset) - 1


def place(sources: Sequence[Source], label: str, line: int, word: str = "") -> Location | None:
    """Preprocessing loses the columns. So the place is where the word stands in the line, or else the line's start."""
    if not label.isdecimal() or int(label) >= len(sources) or line == 0:
        return None
    source = sources[int(label)]
    text = source.line(line)
    found = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) if word else None
    return Location(source, line, 1 + (found.start() if found else len(text) - len(text.lstrip())))


class Tokens:
    """`words` are the tokens as they were written. An edit changes only `spellings`, which `text` joins."""

    def __init__(self, text: str, sources: Sequence[Source]) -> None:
        self.original = text
        self.sources = sources
        pairs = _TOKEN.findall(text)
        self.gaps: list[str] = [gap for gap, _ in pairs]
        self.words: list[str] = [word for _, word in pairs]
        self.spellings = list(self.words)
        self.partners: dict[int, int] = {}  # Each bracket maps to the other one of its pair.
        self.enclosing: list[int] = []  # This has the innermost opening bracket around each token.
        self._pair_brackets()

    def _pair_brackets(self) -> None:
        opened = [OUTSIDE]
        for index, word in enumerate(self.words):
            if word in (")", "]", "}"):
                opener = opened.pop()
                if opener == OUTSIDE or _CLOSERS[self.words[opener]] != word:
                    raise CompileError(f"this '{word}' has no partner", self.location(index))
                self.partners[opener] = index
                self.partners[index] = opener
            self.enclosing.append(opened[-1])
            if word in _CLOSERS:
                opened.append(index)
        if opened[-1] != OUTSIDE:
            raise CompileError(f"this '{self.words[opened[-1]]}' is never closed", self.location(opened[-1]))

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(len(gap) + len(word) for gap, word in zip(self.gaps, self.words, strict=True)))

    def line_of(self, index: int) -> tuple[str, int]:
        """Returns the label of a token's file, and its line."""
        return line_at(self.original, self._ends[index])

    def location(self, index: int) -> Location | None:
        return place(self.sources, *self.line_of(index), self.words[index])

    def bracket_around(self, index: int) -> str:
        opener = self.enclosing[index]
        return "" if opener == OUTSIDE else self.words[opener]

    def forwards(self, start: int, end: int | None = None) -> Iterator[int]:
        """Yields the tokens from `start` on. Of a group in brackets it yields only the opening one."""
        index = start
        while index < (len(self.words) if end is None else end):
            yield index
            index = max(index, self.partners.get(index, index)) + 1

    def backwards(self, start: int) -> Iterator[int]:
        """Yields the tokens from `start` back. Of a group in brackets it yields only the closing one."""
        index = start
        while index >= 0:
            yield index
            index = min(index, self.partners.get(index, index)) - 1

    def statement_start(self, index: int) -> int:
        for before in self.backwards(index - 1):
            follows_label = self.words[before] == ":" and self.words[before - 1] in ("public", "protected", "private")
            if follows_label or self.words[before] in (";", "{", "}"):
                return before + 1
        return 0

    def name_before(self, end: int) -> range:
        """Returns the tokens of a name such as `a::b<c>`, which ends before `end`."""
        words = self.words
        depth = 0  # of angle brackets
        start = end - 1
        for start in self.backwards(end - 1):
            if depth == 0 and words[start] != ">":
                break
            depth += {">": 1, "<": -1}.get(words[start], 0)
        while words[start - 1] == "::":
            if words[start - 2] in ("void", ")"):
                return range(start - 1, end)
            start -= 2
        return range(start, end)

    def first_call(self, start: int, end: int) -> int | None:
        """Returns the first opening parenthesis that may be that of a function's parameters."""
        groups = (index for index in self.forwards(start, end) if self.words[index] == "(")
        return next((index for index in groups if self.words[index - 1] not in NOT_CALLS), None)

    def erase(self, start: int, end: int) -> None:
        self.spellings[start:end] = [""] * (end - start)

    def text(self, start: int, end: int) -> str:
        return "".join(map(str.__add__, self.gaps[start:end], self.spellings[start:end]))

    def line_breaks(self, start: int, end: int) -> str:
        """Returns what must remain of some tokens that are left out, so that later lines keep their numbers."""
        return "".join(gap for gap in self.gaps[start:end] if "\n" in gap)

    def expression(self, start: int, end: int) -> str:
        """Returns some tokens on one line, so that they can be repeated elsewhere."""
        return "".join(
            f" {word}" if gap else word
            for gap, word in zip(self.gaps[start:end], self.spellings[start:end], strict=True)
        )
