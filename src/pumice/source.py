"""Source text, and positions in it."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

# Users look for their own lines, and not for those of the packages that stand between them and CUDA.
CLIENT_PACKAGES = "cuda cupy cupyx numba numba_cuda nvidia nvmath pycuda taichi tinygrad torch triton".split()
_LIBRARY_FOLDERS = re.compile(
    r"^/usr/include/|^/usr/lib/gcc/|^/(usr/local|opt)/cuda|/targets/[\w-]+-linux/"
    rf"|/(site|dist)-packages/({'|'.join(CLIENT_PACKAGES)})/(?!.*/tests/)"
)


def is_library_file(name: str) -> bool:
    """Returns whether a file belongs to the system, to CUDA's toolkit or to a client, and not to the user."""
    return bool(_LIBRARY_FOLDERS.search(os.path.normpath(name)))


class Source:
    """A file's text. Lines end in LF, however the file was saved. `shift` renumbers them, as `#line` does."""

    __slots__ = ("_lines", "name", "shift", "text")

    def __init__(self, name: str, text: str, shift: int = 0) -> None:
        self.shift = shift
        self.name = name
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        self._lines: list[str] | None = None

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Source:
        # Bytes that are not UTF-8 can only stand in comments and strings; they pass through.
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return cls(os.fspath(path), file.read())

    def encoded(self) -> bytes:
        return self.text.encode("utf-8", "surrogateescape")

    def line(self, number: int) -> str:
        if self._lines is None:
            self._lines = self.text.split("\n")
        number -= self.shift
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""


class Frame(NamedTuple):
    """A line in a stack of calls, as plain data that can be stored as JSON. What is not known is empty or zero."""

    function: str
    file: str
    line: int
    text: str = ""  # of the line, which only a source that is in no file needs to give


class Call(NamedTuple):
    """A line of a function, which may have been inlined."""

    function: str
    source: Source
    line: int


class Location(NamedTuple):
    """Lines and columns count from 1.

    Where code has been inlined, the location is its innermost place in the user's own file. `calls` then has the whole
    stack, headers included, with the innermost first.
    """

    source: Source
    line: int
    column: int
    calls: tuple[Call, ...] = ()

    def stack(self) -> tuple[Call, ...]:
        return self.calls or (Call("", self.source, self.line),)

    def inlined_at(self, call: Location, callee: str) -> Location:
        """Returns this place in the function `callee`, as it is once a call of that function has been inlined."""
        *inner, outermost = self.stack()
        return self._replace(calls=(*inner, outermost._replace(function=outermost.function or callee), *call.stack()))

    def frames(self) -> tuple[Frame, ...]:
        return tuple(Frame(function, source.name, line, source.line(line)) for function, source, line in self.stack())

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def excerpt(self, width: int = 120) -> str:
        """The line, with a caret under the column."""
        start = max(0, self.column - width)
        line = self.source.line(self.line)[start : start + 2 * width]
        printable = line.encode("utf-8", "replace").decode()
        indent = printable[: max(0, self.column - 1 - start)].expandtabs(4)
        return f"{printable.expandtabs(4)}\n{' ' * len(indent)}^"
