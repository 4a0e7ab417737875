"""The tree that the parser builds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pumice.frontends.ptx.types import PtxType
from pumice.source import Location, Source


class Name(NamedTuple):
    """`text.selector + offset`, after a `!` or a `-` if `negated`; or else `text[subscript]`.

    `generic` and `mask` occur only in initialisers.
    """

    text: str
    location: Location
    selector: str = ""
    offset: int = 0
    negated: bool = False
    generic: bool = False
    mask: int = 0
    subscript: Operand | None = None


class Number(NamedTuple):
    """A hexadecimal float keeps its bits, so that a NaN keeps its payload."""

    value: int | float
    location: Location
    bits: int = 0
    width: int = 0


class Group(NamedTuple):
    """Operands in brackets, braces or parentheses, or on both sides of `|`."""

    opener: str
    items: list[Operand]
    location: Location


Operand = Name | Number | Group


class Instruction(NamedTuple):
    opcode: str
    operands: list[Operand]
    guard: Name | None
    location: Location

    @property
    def mnemonic(self) -> str:
        return self.opcode.partition(".")[0]


class Label(NamedTuple):
    name: str
    location: Location


class TargetList(NamedTuple):
    """A `.branchtargets` or `.calltargets` directive; a `.callprototype` lists none."""

    name: str
    targets: list[Name]
    location: Location


@dataclass(eq=False)
class Declaration:
    """An array's `shape` starts with 0 if its length is left out. `count` is the N of `name<N>`."""

    name: str
    space: str
    type: PtxType
    location: Location
    linkage: str = ""
    alignment: int = 0
    lanes: int = 1
    shape: list[int] = field(default_factory=list)
    count: int | None = None
    managed: bool = False
    initializer: Operand | None = None

    @property
    def size(self) -> int:
        size = self.type.size * self.lanes
        for length in self.shape:
            size *= length
        return size

    @property
    def aligned_to(self) -> int:
        return max(self.alignment or self.type.size * self.lanes, 1)


class Scope(NamedTuple):
    statements: list[Statement]

    def walk(self) -> Iterator[Statement]:
        """Yields the statements, with those of a nested scope in place of that scope."""
        for statement in self.statements:
            if isinstance(statement, Scope):
                yield from statement.walk()
            else:
                yield statement


Statement = Instruction | Label | TargetList | Declaration | Scope


@dataclass(eq=False)
class Routine:
    """A kernel or a function. Its body is only located at first, and parsed when it is needed."""

    name: str
    unit: Unit
    location: Location
    is_kernel: bool
    linkage: str
    returns: list[Declaration]
    params: list[Declaration]
    directives: dict[str, list[int]]
    span: tuple[int, int] | None = None
    first_line: int = 0
    body: Scope | None = None

    @property
    def text(self) -> str:
        return self.unit.source.text[slice(*self.span)] if self.span else ""


@dataclass(eq=False)
class Unit:
    """One file of PTX. `origin` is the file that it was compiled from, if errors should point there."""

    source: Source
    origin: Source | None = None
    files: dict[int, Source] = field(default_factory=dict)  # by the numbers that `.file` gives
    debug_strings: str = ""  # the section that names inlined functions
    function_names: dict[tuple[str, int], str] = field(default_factory=dict)  # those read so far, by label and offset
    embedded_sources: dict[int, Source] = field(default_factory=dict)  # the files that were only ever strings
    version: tuple[int, int] = (0, 0)
    targets: list[str] = field(default_factory=list)
    symbols: dict[str, Declaration | Routine] = field(default_factory=dict)
    registers: list[Declaration] = field(default_factory=list)  # old PTX may declare them outside functions
