"""Resolves names across files, and lays out and fills the variables in global and constant memory.

A file may hold thousands of functions, and only those that a launched kernel reaches are parsed. So a question about
the whole file is put to its text, with a regular expression. Each of those may find too much, which only costs time,
but must miss nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pumice.errors import CompileError
from pumice.frontends.ptx.lexer import COMMENT, IDENTIFIER, STRING
from pumice.frontends.ptx.parser import body_of, instructions_of
from pumice.frontends.ptx.syntax import Declaration, Group, Name, Number, Operand, Routine, Unit
from pumice.frontends.ptx.types import TYPES, PtxType
from pumice.ir.abi import FUNCTION_SPACING
from pumice.ir.program import DataImage
from pumice.ir.types import align_up

# `.global` or `.const`, where it is not joined to an opcode.
_DECLARES_DATA = re.compile(r"\.(?<![\w$]\.)(?:global|const)\b")
# The group holds each name, except in a comment or a string, as a modifier, or as the target of a call.
_CALL_TARGET = rf"call(?![\w$])(?:\.uni)?\s*(?:\([^)]*\)\s*,)?\s*{IDENTIFIER}"
_MENTION = re.compile(rf"{COMMENT}|{STRING}|\.\w+|{_CALL_TARGET}|({IDENTIFIER})", re.DOTALL)
# The modifiers and the operands of each `bar` and `barrier`.
_BARRIER = re.compile(r"\bbar(?:rier)?((?:\.\w+)+)([^;]*)")

# The stand-in for libcudadevrt.a defines this function, to say that a host will run what kernels launch.
_DEVICE_RUNTIME_MARK = "__pumice_device_runtime"

_ENDS_THREAD = {"exit", "trap", "brkpt"}
_FIRST_OFFSET = 16  # in the module's data, so that no constant's address is null
_ADDRESS_BYTES = 8
_LOWEST_BYTE = 0xFF


def encode(number: Number, type: PtxType) -> int:
    """Returns a literal's bits, as an operand or an initialiser of this type."""
    mask = (1 << type.bits) - 1
    if number.width == type.bits or (number.width and not type.format):
        return number.bits & mask
    if type.format and type.lanes == 1:
        return type.format.encode(number.value)
    if isinstance(number.value, float):
        format = TYPES.get(f"f{type.bits}", type).format
        if type.kind != "b" or format is None:
            raise CompileError(f"a float cannot be used as .{type.name}", number.location)
        return format.encode(number.value)
    return bool(number.value) if type.kind == "p" else number.value & mask


class _Calls(NamedTuple):
    """What one function does itself. An indirect call counts as ending the thread, since its target may."""

    ends_thread: bool
    callees: set[Routine]
    is_indirect: bool
    undefined: set[str]  # the names of the callees that no file defines


class Linker:
    def __init__(self, units: list[Unit]) -> None:
        self.units = units
        self.exports: dict[str, Declaration | Routine] = {}
        self.routines: list[Routine] = []
        for unit in units:
            for name, symbol in unit.symbols.items():
                if isinstance(symbol, Routine):
                    if not symbol.span:
                        continue
                    self.routines.append(symbol)
                if symbol.linkage not in ("", "extern"):
                    self.export(name, symbol)
        self.numbers = {routine: FUNCTION_SPACING * index for index, routine in enumerate(self.routines, 1)}
        self.offsets: dict[Declaration, int] = {}
        self.pointed_to: set[Routine] = set()  # by initialisers
        self._calls: dict[Routine, _Calls] = {}
        self._may_exit: dict[Routine, bool] = {}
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
        """Yields at least the variables in global and constant memory, those that functions declare included."""
        for unit in self.units:
            for name, symbol in unit.symbols.items():
                if isinstance(symbol, Declaration) and symbol.linkage != "extern" and self.find(unit, name) is symbol:
                    yield unit, symbol
                elif isinstance(symbol, Routine) and _DECLARES_DATA.search(symbol.text):
                    yield from ((unit, found) for found in body_of(symbol).walk() if isinstance(found, Declaration))

    def lay_out(self) -> DataImage:
        units = {variable: unit for unit, variable in self.variables() if variable.space in ("const", "global")}
        end = _FIRST_OFFSET
        # Constants come first, because their addresses are 32-bit offsets.
        for variable in sorted(units, key=lambda variable: variable.space != "const"):
            self.offsets[variable] = align_up(end, variable.aligned_to)
            end = self.offsets[variable] + variable.size
        pointers: list[int] = []
        chunks = [(self.offsets[v], self.fill(unit, v, pointers)) for v, unit in units.items() if v.initializer]
        is_managed = any(variable.managed for variable in units)
        return DataImage(end if units else 0, tuple(chunks), tuple(pointers), is_managed)

    def fill(self, unit: Unit, variable: Declaration, pointers: list[int]) -> bytes:
        """Returns a variable's first bytes. Adds to `pointers` the offsets that must have the data's address added."""
        assert variable.initializer
        shape = [*variable.shape, variable.lanes] if variable.lanes > 1 else variable.shape
        size = variable.type.size
        data = bytearray()
        for index, item in _flatten(variable.initializer, shape, 0):
            data += bytes(max(0, index * size - len(data)))
            if isinstance(item, Number):
                data += encode(item, variable.type).to_bytes(size, "little")
                continue
            # An address that is given byte by byte is written whole at its lowest byte.
            if item.mask not in (0, _LOWEST_BYTE):
                continue
            address, is_relative = self.address(unit, item)
            width = _ADDRESS_BYTES if item.mask else size
            if is_relative:
                if width != _ADDRESS_BYTES:
                    raise CompileError("an address needs 64 bits", item.location)
                pointers.append(self.offsets[variable] + len(data))
            data += address.to_bytes(_ADDRESS_BYTES, "little", signed=True)[:width]
        return bytes(data)

    def address(self, unit: Unit, name: Name) -> tuple[int, bool]:
        """Returns an initialiser's address, and whether it counts from the start of the module's data."""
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
    def _named(self) -> list[Routine]:
        """The functions and kernels that are named anywhere but as a call's target."""
        named: set[Declaration | Routine | None] = set(self.pointed_to)
        for routine in self.routines:
            named.update(self.find(routine.unit, name) for name in set(_MENTION.findall(routine.text)))
        return [routine for routine in self.routines if routine in named]

    @cached_property
    def address_taken(self) -> list[Routine]:
        """The functions that an indirect call may reach."""
        return [routine for routine in self._named if not routine.is_kernel]

    @cached_property
    def children(self) -> list[Routine]:
        """The kernels that the device may launch."""
        return [routine for routine in self._named if routine.is_kernel]

    @property
    def has_device_runtime(self) -> bool:
        return _DEVICE_RUNTIME_MARK in self.exports

    def undefined_callees(self, kernel: Routine) -> set[str]:
        """Returns the names of the functions that a kernel may reach and that no file defines."""
        reached = self._reached_from([kernel])
        if any(self._calls_of(routine).is_indirect for routine in reached):
            reached = self._reached_from([kernel, *self.address_taken])
        return {name for routine in reached for name in self._calls_of(routine).undefined}

    @cached_property
    def counted_barriers(self) -> set[str]:
        """The barriers that any instruction names with a count of threads, as they are spelled."""
        found = set()
        for unit in self.units:
            for modifiers, text in _BARRIER.findall(unit.source.text):
                operands = [operand.strip() for operand in text.split(",")]
                # A reduction has its result before the barrier and the count, and its vote after them.
                barrier_and_count = operands[1:-1] if ".red" in modifiers else operands
                if len(barrier_and_count) == 2:
                    found.add(barrier_and_count[0])
        return found

    def may_exit(self, function: Routine) -> bool:
        """Tells whether a function, or any that it reaches, may end the thread and not return."""
        if function not in self._may_exit:
            reached = self._reached_from([function])
            self._may_exit[function] = any(self._calls_of(routine).ends_thread for routine in reached)
        return self._may_exit[function]

    def _reached_from(self, roots: list[Routine]) -> set[Routine]:
        """Follows only direct calls."""
        reached = set(roots)
        pending = roots.copy()
        while pending:
            fresh = self._calls_of(pending.pop()).callees - reached
            reached |= fresh
            pending += sorted(fresh, key=self.numbers.__getitem__)
        return reached

    def _calls_of(self, routine: Routine) -> _Calls:
        if routine in self._calls:
            return self._calls[routine]
        ends_thread = False
        is_indirect = False
        callees = set()
        undefined = set()
        for instruction in instructions_of(routine):
            if instruction.mnemonic != "call":
                ends_thread |= instruction.mnemonic in _ENDS_THREAD
                continue
            # An indirect call has two names: a register, and a prototype or a list of targets.
            names = [operand.text for operand in instruction.operands if isinstance(operand, Name)]
            callee = self.find(routine.unit, names[0]) if len(names) == 1 else None
            if not isinstance(callee, Routine):
                is_indirect = True
            elif callee.span:
                callees.add(callee)
            else:
                undefined.add(callee.name)
        ends_thread |= is_indirect or "__assertfail" in undefined
        self._calls[routine] = _Calls(ends_thread, callees, is_indirect, undefined)
        return self._calls[routine]


def _flatten(operand: Operand, shape: list[int], start: int) -> Iterator[tuple[int, Name | Number]]:
    """Yields each scalar of an initialiser, with its index."""
    if not isinstance(operand, Group) and not shape:
        yield start, operand
        return
    if not isinstance(operand, Group) or operand.opener != "{" or not shape or len(operand.items) > shape[0]:
        raise CompileError("this initialiser does not fit the variable's shape", operand.location)
    for index, item in enumerate(operand.items):
        yield from _flatten(item, shape[1:], start * shape[0] + index)
