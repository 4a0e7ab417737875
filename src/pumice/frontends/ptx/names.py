"""What names stand for, and the scopes in which they do."""

from __future__ import annotations

import re
from typing import NamedTuple

from pumice.errors import CompileError
from pumice.frontends.ptx.syntax import Declaration, Routine, TargetList
from pumice.frontends.ptx.types import PtxType
from pumice.ir.attributes import Symbol, Variable
from pumice.ir.flow import BasicBlock
from pumice.ir.nodes import Value
from pumice.ir.types import Space
from pumice.source import Location

_NUMBER = re.compile(r"0|[1-9]\d{0,9}")


class Register(NamedTuple):
    """One variable, or one for each element of a vector."""

    type: PtxType
    variables: list[Variable]

    @classmethod
    def declared(cls, name: str, declaration: Declaration) -> Register:
        return cls(declaration.type, [Variable(name, declaration.type.storage) for _ in range(declaration.lanes)])


class Memory(NamedTuple):
    """A variable that has an address. In global memory, a number counts from the start of the module's data."""

    space: Space
    place: Symbol | Value | int
    declaration: Declaration


Meaning = Register | Memory | BasicBlock | Routine | TargetList


class Scope:
    def __init__(self, outer: Scope | None) -> None:
        self.outer = outer
        self.names: dict[str, Meaning] = {}
        self.ranges: dict[str, Declaration] = {}

    def declare(self, name: str, meaning: Meaning, location: Location) -> None:
        if self.find_here(name):
            raise CompileError(f"{name} is already declared in this block", location)
        self.names[name] = meaning

    def declare_range(self, declaration: Declaration) -> None:
        """The registers of `name<N>` come into being when they are first used."""
        if declaration.name in self.ranges:
            raise CompileError(f"{declaration.name}<...> is already declared in this block", declaration.location)
        self.ranges[declaration.name] = declaration

    def find_here(self, name: str) -> Meaning | None:
        if name in self.names:
            return self.names[name]
        for prefix, declaration in self.ranges.items():
            if not name.startswith(prefix):
                continue
            number = name[len(prefix) :]
            if _NUMBER.fullmatch(number) and int(number) < (declaration.count or 0):
                self.names[name] = Register.declared(name, declaration)
                return self.names[name]
        return None

    def find(self, name: str) -> Meaning | None:
        if name in self.names:
            return self.names[name]
        scope: Scope | None = self
        while scope:
            if (meaning := scope.find_here(name)) is not None:
                return meaning
            scope = scope.outer
        return None
