"""Parses a file's top level at once, and each function's body when it is asked for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.ptx import legacy
from pumice.frontends.ptx.declarations import BANKS_REFUSED, SPACES, parse_parameter, parse_variables
from pumice.frontends.ptx.expressions import MAX_NESTING, parse_integer, parse_operand
from pumice.frontends.ptx.lexer import Cursor, is_name
from pumice.frontends.ptx.line_info import LineReader, embedded_sources, read_file_directive
from pumice.frontends.ptx.syntax import (
    Declaration,
    Group,
    Instruction,
    Label,
    Name,
    Number,
    Operand,
    Routine,
    Scope,
    Statement,
    TargetList,
    Unit,
)
from pumice.source import Location, Source

_LINKAGES = {".extern", ".visible", ".weak", ".common"}
_TUNING = {".maxntid", ".reqntid", ".minnctapersm", ".maxnctapersm", ".maxnreg", ".noreturn", ".abi_preserve"}
_CLUSTERS = {".reqnctapercluster", ".explicitcluster", ".maxclusterrank", ".blocksareclusters"}
_TAKE_ELEMENTS = ("mov.", "cvta.", "ld.", "ldu.", "st.")  # the opcodes that ptxas allows an operand `array[index]`
# An instruction on one line, with no guard, whose operands are two to four registers or short decimal numbers.
_PLAIN_OPERAND = r"(%[a-z]\w*|-?[1-9]\d{0,17}|0)"
_PLAIN_INSTRUCTION = re.compile(
    rf"([a-z]\w*(?:\.\w+)+)[ \t]+{_PLAIN_OPERAND}, {_PLAIN_OPERAND}(?:, {_PLAIN_OPERAND}(?:, {_PLAIN_OPERAND})?)?;",
    re.ASCII,
)
_VERSION = re.compile(r"(\d{1,4})\.(\d{1,4})")


def parse_unit(source: Source, origin: Source | None = None) -> Unit:
    unit = Unit(source, origin, embedded_sources=embedded_sources(source.text))
    cursor = Cursor(source)
    if cursor.token != ".version":
        cursor.fail("a PTX file, which starts with .version")
    while cursor.token:
        linkage = cursor.take()[1:] if cursor.token in _LINKAGES else ""
        if cursor.token in (".entry", ".func"):
            _define(unit, _routine(cursor, unit, linkage))
        elif cursor.token == ".reg" and unit.version < legacy.LOCAL_REGISTERS:
            unit.registers += parse_variables(cursor)
        elif cursor.token in (".local", ".shared", ".const", ".global", ".tex"):
            for declaration in parse_variables(cursor, linkage):
                _define(unit, declaration)
        else:
            _directive(cursor, unit)
    return unit


def _is_definition(symbol: Declaration | Routine) -> bool:
    return symbol.span is not None if isinstance(symbol, Routine) else symbol.linkage != "extern"


def _define(unit: Unit, symbol: Declaration | Routine) -> None:
    earlier = unit.symbols.get(symbol.name)
    if earlier and _is_definition(earlier) and _is_definition(symbol):
        raise CompileError(f"{symbol.name} is already defined, at line {earlier.location.line}", symbol.location)
    if not earlier or _is_definition(symbol):
        unit.symbols[symbol.name] = symbol


def _directive(cursor: Cursor, unit: Unit) -> None:
    location = cursor.location()
    if cursor.accept(".version"):
        version = _VERSION.fullmatch(cursor.token)
        if not version:
            cursor.fail("a version, such as 8.0")
        cursor.take()
        unit.version = int(version[1]), int(version[2])
    elif cursor.accept(".target"):
        unit.targets = [cursor.name()]
        while cursor.accept(","):
            unit.targets.append(cursor.name())
    elif cursor.accept(".address_size"):
        if cursor.take() != "64":
            raise UnsupportedError("only .address_size 64 is supported", location)
    elif cursor.token == ".file":
        read_file_directive(unit, cursor.rest_of_line())
    elif cursor.accept(".section"):
        name = cursor.take()
        start, end = cursor.skip_braces()
        if name == ".debug_str":
            unit.debug_strings = cursor.text[start:end]
    elif cursor.accept(".pragma"):
        cursor.listed(cursor.take, ";")
    elif cursor.accept(".alias"):
        names = cursor.listed(cursor.name, ";")
        if len(names) != 2 or names[1] not in unit.symbols:
            raise CompileError(".alias takes a new name, and a function that is declared above it", location)
        unit.symbols[names[0]] = unit.symbols[names[1]]
    else:
        cursor.fail("a declaration")


def _parameters(cursor: Cursor) -> list[Declaration]:
    return cursor.listed(lambda: parse_parameter(cursor), ")") if cursor.accept("(") else []


def _routine(cursor: Cursor, unit: Unit, linkage: str) -> Routine:
    is_kernel = cursor.take() == ".entry"
    returns = [] if is_kernel else _parameters(cursor)
    location = cursor.location()
    name = cursor.name()
    routine = Routine(name, unit, location, is_kernel, linkage, returns, _parameters(cursor), {})
    while cursor.token in _TUNING or cursor.token in _CLUSTERS or cursor.token == ".pragma":
        if cursor.token == ".pragma":
            _directive(cursor, unit)
            continue
        directive = cursor.take()
        numbers = []
        while cursor.token[:1].isdigit() or cursor.accept(","):
            numbers.append(parse_integer(cursor, tight=True))
        routine.directives[directive] = numbers
    if not cursor.accept(";"):
        routine.first_line = cursor.location().line
        routine.span = cursor.skip_braces()
        if is_kernel and unit.version < legacy.PARAMETER_LISTS:
            _move_parameters_out_of_body(routine)
    return routine


def _move_parameters_out_of_body(kernel: Routine) -> None:
    others = []
    for statement in body_of(kernel).statements:
        if isinstance(statement, Declaration) and statement.space == "param":
            kernel.params.append(statement)
        else:
            others.append(statement)
    kernel.body = Scope(others)


def instructions_of(routine: Routine) -> Iterator[Instruction]:
    return (statement for statement in body_of(routine).walk() if isinstance(statement, Instruction))


def body_of(routine: Routine) -> Scope:
    if routine.body is None:
        assert routine.span
        if clusters := _CLUSTERS & routine.directives.keys():
            raise UnsupportedError(f"{min(clusters)} needs sm_90", routine.location)
        routine.body = _BodyParser(routine).scope(0)
    return routine.body


class _BodyParser:
    def __init__(self, routine: Routine) -> None:
        assert routine.span
        self.unit = routine.unit
        self.is_legacy = legacy.is_legacy(routine.unit)
        self.cursor = Cursor(routine.unit.source, routine.span[0], routine.first_line)
        self.lines = LineReader(routine)

    def scope(self, depth: int) -> Scope:
        cursor = self.cursor
        if depth > MAX_NESTING:
            raise CompileError(f"blocks are nested more than {MAX_NESTING} deep", cursor.location())
        cursor.expect("{")
        statements: list[Statement] = []
        while not cursor.accept("}"):
            if is_name(cursor.token) or cursor.token == "@":
                statements.append(self.labelled_or_instruction())
            elif cursor.token == "{":
                statements.append(self.scope(depth + 1))
            elif cursor.token in SPACES:
                statements += parse_variables(cursor)
            elif cursor.token == ".loc":
                self.lines.advance(cursor.start)
                self.lines.read(cursor.rest_of_line())
            elif cursor.accept(".pragma"):
                cursor.listed(cursor.take, ";")
            elif not cursor.accept(";"):
                cursor.fail("an instruction or a declaration")
        return Scope(statements)

    def labelled_or_instruction(self) -> Statement:
        cursor = self.cursor
        if not self.is_legacy and (plain := _PLAIN_INSTRUCTION.match(cursor.text, cursor.start)):
            return self.plain_instruction(plain)
        guard = None
        if cursor.accept("@"):
            negated = cursor.accept("!")
            guard = Name(location=cursor.location(), text=cursor.name(), negated=negated)
        location = cursor.location()
        if not is_name(cursor.token):
            cursor.fail("an instruction")
        opcode = cursor.take()
        if guard is None and cursor.accept(":"):
            return self.labelled(opcode, location)
        while cursor.token.startswith(".") and is_name(cursor.token[1:]):
            opcode += cursor.take()
        if self.is_legacy:
            if opcode.endswith(".const") and cursor.token == "[":
                raise UnsupportedError(BANKS_REFUSED, location)
            opcode = legacy.modern_opcode(opcode, self.unit, location)
        if opcode.startswith(_TAKE_ELEMENTS):
            operands = cursor.listed(self.operand_or_element, ";")
        else:
            operands = cursor.listed(self.call_operand if opcode.startswith("call") else self.operand, ";")
        return Instruction(opcode, operands, guard, self.lines.location or location)

    def plain_instruction(self, match: re.Match[str]) -> Instruction:
        """Reads the commonest instructions in a third of the time that going token by token takes."""
        cursor = self.cursor
        location = cursor.location()
        source, line, column, _ = location
        operands: list[Operand] = []
        for index, text in enumerate(match.groups()[1:], 2):
            if text is None:
                break
            place = Location(source, line, column + match.start(index) - cursor.start)
            operands.append(Name(text, place) if text[0] == "%" else Number(int(text), place))
        cursor.seek(match.end())
        return Instruction(match[1], operands, None, self.lines.location or location)

    def labelled(self, name: str, location: Location) -> Label | TargetList:
        cursor = self.cursor
        if cursor.accept(".branchtargets") or cursor.accept(".calltargets"):
            return TargetList(
                name, cursor.listed(lambda: Name(location=cursor.location(), text=cursor.name()), ";"), location
            )
        if not cursor.accept(".callprototype"):
            return Label(name, location)
        _parameters(cursor)
        cursor.expect("_")
        _parameters(cursor)
        cursor.accept(".noreturn")
        cursor.expect(";")
        return TargetList(name, [], location)

    def operand(self) -> Operand:
        return parse_operand(self.cursor)

    def operand_or_element(self) -> Operand:
        """Also reads `array[index]` (PTX ISA 6.4.2, "Arrays as Operands")."""
        operand = parse_operand(self.cursor)
        if self.cursor.token != "[" or not isinstance(operand, Name):
            return operand
        if operand != Name(operand.text, operand.location):
            raise CompileError("only an array's name can have an index", operand.location)
        self.cursor.take()
        subscript = parse_operand(self.cursor)
        self.cursor.expect("]")
        return operand._replace(subscript=subscript)

    def call_operand(self) -> Operand:
        location = self.cursor.location()
        if self.cursor.accept("("):
            return Group("(", self.cursor.listed(self.operand, ")"), location)
        return self.operand()
