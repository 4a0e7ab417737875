"""Reads PTX's debugging directives, which say where in the source each instruction came from.

    .loc 1 11 5
    .loc 2 4 9, function_name $L__info_string0, inlined_at 1 11 5

Here line 4 of file 2 is in a function that was inlined at line 11 of file 1. The label is in the section `.debug_str`.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from pumice.frontends.ptx.syntax import Routine, Unit
from pumice.source import Call, Location, Source

_FILE = re.compile(r'\.file\s+(\d{1,9})\s+"([^"]*)"')
_PLACE = r"(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})"
_LOC = re.compile(
    rf"\.loc\s+{_PLACE}(?:\s*,\s*function_name\s+([\w$.]+)\s*(?:\+\s*(\d{{1,9}}))?\s*,\s*inlined_at\s+{_PLACE})?"
)
_ASSEMBLY_MARKER = re.compile(r"// (begin|end) inline asm")
_BYTES = re.compile(r"\.b8\s+([\d,\s]+)")
_BYTE = re.compile(r"\d{1,3}")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
# A source that was only ever a string travels with its PTX, in a comment that `source_comments` writes.
_SOURCE_COMMENT = "// The text of file "
_DEEPEST_STACK = 64

_Place = tuple[int, int, int]  # a file's number, a line and a column


class _Directive(NamedTuple):
    place: _Place
    function: str
    inlined_at: _Place | None


def source_comments(ptx: str, texts: Mapping[str, str]) -> str:
    """Returns the lines to append to PTX, so that it holds the text of each of its files that `texts` names."""
    comments = []
    for number, escaped in _FILE.findall(ptx):
        path = _unescaped(escaped)
        for name, text in texts.items():
            if f"/{path}".endswith("/" + os.path.normpath(name)) and not os.path.isfile(path):
                # A whole path that leads nowhere is that of a temporary file, which means nothing to the user.
                title = "<string>" if os.path.isabs(name) else f"<{name}>"
                comments.append(f"\n{_SOURCE_COMMENT}{number}: {json.dumps([title, text])}\n")
    return "".join(comments)


def embedded_sources(ptx: str) -> dict[int, Source]:
    """Returns what `source_comments` has written, by the files' numbers."""
    sources = {}
    for comment in ptx.split(f"\n{_SOURCE_COMMENT}")[1:]:
        number, _, description = comment.partition("\n")[0].partition(":")
        with suppress(ValueError, TypeError):
            title, text = json.loads(description)
            sources[int(number)] = Source(str(title), str(text))
    return sources


def _unescaped(path: str) -> str:
    """A compiler writes each byte of a path that is not ASCII in octal."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else escape[1]

    return _ESCAPE.sub(byte, path.encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")


def read_file_directive(unit: Unit, directive: str) -> None:
    match = _FILE.match(directive)
    if not match:
        return
    number = int(match[1])
    is_origin = not unit.files  # the compiler numbers the file that it was given first
    given = unit.origin if is_origin else None
    unit.files[number] = given or unit.embedded_sources.get(number) or Source(_unescaped(match[2]), "")
    if is_origin:
        unit.origin = unit.files[number]


def _function_name(unit: Unit, label: str, offset: int) -> str:
    """A large module names thousands of functions, so each is read only when a kernel needs it."""
    if (label, offset) not in unit.function_names:
        section = unit.debug_strings
        start = 0 if label == ".debug_str" else section.find(f"{label}:")
        data = bytearray()
        for line in _BYTES.finditer(section, start) if start >= 0 else ():
            data += bytes(int(number) & 0xFF for number in _BYTE.findall(line[1]))
            if 0 in data[offset:]:
                break
        unit.function_names[label, offset] = data[offset:].partition(b"\0")[0].decode(errors="replace")
    return unit.function_names[label, offset]


class LineReader:
    """Follows the `.loc` directives of one routine. `location` is that of the next instruction, if it is known."""

    def __init__(self, routine: Routine) -> None:
        self.routine = routine
        self.location: Location | None = None
        # An `inlined_at` names only one level. The rest of the stack is that of the latest `.loc` of the same place.
        self._latest: dict[_Place, Location] = {}
        # Unrolled code repeats its directives. An entry keeps its caller alive, since the key has only its identity.
        self._directives: dict[str, _Directive] = {}
        self._locations: dict[tuple[str, int], tuple[Location | None, Location | None]] = {}
        self._position = routine.span[0] if routine.span else 0
        self._is_in_assembly = False

    def advance(self, position: int) -> None:
        """Notes whether a place in the text is within inline assembly."""
        for marker in _ASSEMBLY_MARKER.finditer(self.routine.unit.source.text, self._position, position):
            self._is_in_assembly = marker[1] == "begin"
        self._position = position

    def read(self, text: str) -> None:
        """LLVM gives each line of inline assembly the next line of the source, as if the user had written it there."""
        if self._is_in_assembly:
            return
        directive = self._directives.get(text) or self._parse(text)
        if not directive:
            return
        place, function, call_place = directive
        caller = call_place and (self._latest.get(call_place) or self._located(call_place, self.routine.name, None))
        key = text, id(caller)
        if key not in self._locations:
            self._locations[key] = self._located(place, function, caller), caller
        if location := self._locations[key][0]:
            self.location = self._latest[place] = location

    def _parse(self, text: str) -> _Directive | None:
        match = _LOC.match(text)
        if not match:
            return None
        place = int(match[1]), int(match[2]), int(match[3])
        if match[4]:
            function = _function_name(self.routine.unit, match[4], int(match[5] or 0))
            self._directives[text] = _Directive(place, function, (int(match[6]), int(match[7]), int(match[8])))
        else:
            self._directives[text] = _Directive(place, self.routine.name, None)
        return self._directives[text]

    def _located(self, place: _Place, function: str, caller: Location | None) -> Location | None:
        """Errors should point at the user's own file, so code from a header takes the place of its call."""
        unit = self.routine.unit
        file, line, column = place
        source = unit.files.get(file)
        if source is None or not line:  # the line 0 is for code that the compiler has made up or merged
            return caller
        calls = (Call(function, source, line), *(caller.calls[:_DEEPEST_STACK] if caller else ()))
        if caller and source is not unit.origin:
            return caller._replace(calls=calls)
        return Location(source, line, column, calls)
