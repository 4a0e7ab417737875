"""Resolves names across files, and lays out and fills the variables in global and constant memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from pumice.errors import CompileError
from pumice.frontends.ptx.parser import body_of
from pumice.frontends.ptx.syntax import Declaration, Group, Name, Number, Operand, Routine, Scope, Unit
from pumice.frontends.ptx.types import TYPES, PtxType
from pumice.ir.program import DataImage
from pumice.ir.types import align_up

_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")
_OWN_DATA = re.compile(r"[\s;{]\.(?:global|const)\s")
_ADDRESS_TAKEN = re.compile(r"\bmov\.[ub]64\s+[^,;]+,\s*([A-Za-z_$][\w$]*)")
_LEAVES = re.compile(r"\b(?:exit|trap|brkpt|__assertfail|callprototype|calltargets)\b")


def encode(number: Number, type: PtxType) -> int:
    """A literal's bits, as an operand or an initialiser of this type."""
    if number.width == type.bits or (number.width and not type.format):
        return number.bits & (1 << type.bits) - 1
    if type.format and type.lanes == 1:
        return type.format.encode(number.value)
    if isinstance(number.value, float):
        format = TYPES.get(f"f{type.bits}", type).format
        if type.kind != "b" or format is None:
            raise CompileError(f"a float cannot be used as .{type.name}", number.location)
        return format.encode(number.value)
    return bool(number.value) if type.kind == "p" else number.value & (1 << type.bits) - 1


class Linker:
    def __init__(self, units: list[Unit]) -> None:
        self.units = units
        self.exports: dict[str, Declaration | Routine] = {}
        for unit in units:
            for name, symbol in unit.symbols.items():
                if symbol.linkage not in ("", "extern") and getattr(symbol, "span", True):
                    self.export(name, symbol)
        self.routines = [s for unit in units for s in unit.symbols.values() if isinstance(s, Routine) and s.span]
        self.numbers = {routine: 16 * index for index, routine in enumerate(self.routines, 1)}
        self.offsets: dict[Declaration, int] = {}
        self.pointed_to: set[Routine] = set()  # by initialisers
        self.data = self.lay_out()
        self.constant_bytes = max((at + v.size for v, at in self.offsets.items() if v.space == "const"), default=0)

    def export(self, name: str, symbol: Declaration | Routine) -> None:
        earlier = self.exports.get(name)
        if earlier and earlier.linkage == symbol.linkage == "visible":
            raise CompileError(f"{name} is also defined at {earlier.location}", symbol.location)
        if not earlier or symbol.linkage == "visible":
            self.exports[name] = symbol

    def find(self, unit: Unit, name: str) -> Declaration | Routine | None:
        symbol = unit.symbols.get(name)
        return self.exports.get(name, symbol) if symbol and symbol.linkage else symbol

    def variables(self) -> Iterator[tuple[Unit, Declaration]]:
        def within(scope: Scope) -> Iterator[Declaration]:
            for statement in scope.statements:
                if isinstance(statement, Declaration):
                    yield statement
                elif isinstance(statement, Scope):
                    yield from within(statement)

        for unit in self.units:
            for name, symbol in unit.symbols.items():
                if isinstance(symbol, Declaration) and symbol.linkage != "extern" and self.find(unit, name) is symbol:
                    yield unit, symbol
                elif isinstance(symbol, Routine) and _OWN_DATA.search(symbol.text):
                    yield from ((unit, declaration) for declaration in within(body_of(symbol)))

    def lay_out(self) -> DataImage:
        variables = [pair for pair in self.variables() if pair[1].space in ("const", "global")]
        end = 16  # so that no constant's address is null
        # Constants come first, because their addresses are 32-bit offsets.
        for _, variable in sorted(variables, key=lambda pair: pair[1].space):
            self.offsets[variable] = align_up(end, variable.aligned_to)
            end = self.offsets[variable] + variable.size
        pointers: list[int] = []
        chunks = [(self.offsets[v], self.fill(unit, v, pointers)) for unit, v in variables if v.initializer]
        return DataImage(end if variables else 0, tuple(chunks), tuple(pointers), any(v.managed for _, v in variables))

    def fill(self, unit: Unit, variable: Declaration, pointers: list[int]) -> bytes:
        assert variable.initializer
        shape = variable.shape + [variable.lanes] * (variable.lanes > 1)
        data, size = bytearray(), variable.type.size
        for index, item in _flatten(variable.initializer, shape, 0):
            data += bytes(max(0, index * size - len(data)))
            if isinstance(item, Number):
                data += encode(item, variable.type).to_bytes(size, "little")
            elif item.mask in (0, 0xFF):  # an address in single bytes starts with its lowest
                address, relative = self.address(unit, item)
                if relative and not item.mask and size != 8:
                    raise CompileError("an address needs 64 bits", item.location)
                pointers += [self.offsets[variable] + len(data)] * relative
                data += address.to_bytes(8, "little", signed=True)[: 8 if item.mask else size]
        return bytes(data)

    def address(self, unit: Unit, name: Name) -> tuple[int, bool]:
        """An initialiser's address, and whether it counts from the start of the module's data."""
        symbol = self.find(unit, name.text)
        if isinstance(symbol, Routine) and symbol in self.numbers:
            self.pointed_to.add(symbol)
            return self.numbers[symbol], False
        if isinstance(symbol, Routine):  # such as the handler of pure virtual calls
            return 0, False
        if symbol not in self.offsets:
            raise CompileError(f"{name.text} is not a function, nor a .global or .const variable", name.location)
        return self.offsets[symbol] + name.offset, symbol.space == "global" or name.generic

    @cached_property
    def address_taken(self) -> list[Routine]:
        """The functions that an indirect call may reach."""
        named = {self.find(u, name) for u in self.units for name in _ADDRESS_TAKEN.findall(u.source.text)}
        return [r for r in self.routines if not r.is_kernel and (r in named or r in self.pointed_to)]

    @cached_property
    def may_exit(self) -> set[Routine]:
        """The functions that may end the thread, and not return."""
        functions = [routine for routine in self.routines if not routine.is_kernel]
        found = {routine for routine in functions if _LEAVES.search(routine.text)}
        if found:
            callees = {r: {self.find(r.unit, name) for name in set(_IDENTIFIER.findall(r.text))} for r in functions}
            while more := {r for r in functions if r not in found and not found.isdisjoint(callees[r])}:
                found |= more
        return found


def _flatten(operand: Operand, shape: list[int], start: int) -> Iterator[tuple[int, Name | Number]]:
    """Each scalar of an initialiser, with its index."""
    if not isinstance(operand, Group) and not shape:
        yield start, operand
        return
    if not isinstance(operand, Group) or operand.opener != "{" or not shape or len(operand.items) > shape[0]:
        raise CompileError("this initialiser does not fit the variable's shape", operand.location)
    for index, item in enumerate(operand.items):
        yield from _flatten(item, shape[1:], start * shape[0] + index)
