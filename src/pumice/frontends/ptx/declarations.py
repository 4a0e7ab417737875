"""Parses declarations of registers, parameters and variables."""

from __future__ import annotations

from dataclasses import replace

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.ptx.expressions import parse_integer, parse_operand
from pumice.frontends.ptx.lexer import Cursor
from pumice.frontends.ptx.syntax import Declaration, Group
from pumice.frontends.ptx.types import TYPES

SPACES = {".reg", ".param", ".local", ".shared", ".const", ".global"}
MAX_BYTES = 1 << 31
BANKS_REFUSED = "numbered banks of constant memory were removed in PTX 2.2, and are not supported"
_NO_REFERENCES = "texture references were removed in CUDA 12; use objects"
_LANES = {".v2": 2, ".v4": 4, ".v8": 8}
_REFUSED = {
    ".b128": "the type .b128 needs sm_90",
    **dict.fromkeys([".texref", ".samplerref", ".surfref"], _NO_REFERENCES),
}


def parse_parameter(cursor: Cursor) -> Declaration:
    if cursor.token not in (".reg", ".param"):
        cursor.fail(".param or .reg")
    return _declarator(cursor, _qualifiers(cursor, ""))


def parse_variables(cursor: Cursor, linkage: str = "") -> list[Declaration]:
    model = _qualifiers(cursor, linkage)
    return cursor.listed(lambda: _declarator(cursor, model), ";")


def _qualifiers(cursor: Cursor, linkage: str) -> Declaration:
    """Reads what comes before the names, into a declaration that has no name."""
    location = cursor.location()
    space = cursor.take()[1:]
    if space == "tex":
        raise UnsupportedError(_NO_REFERENCES, location)
    if space == "const" and cursor.token == "[":
        raise UnsupportedError(BANKS_REFUSED, location)
    type = None
    alignment = 0
    lanes = 1
    managed = False
    is_pointer = False  # after `.ptr`, a space and an alignment describe what the parameter points to
    while cursor.token.startswith("."):
        if cursor.token in _REFUSED:
            raise UnsupportedError(_REFUSED[cursor.token], cursor.location())
        if cursor.accept(".align"):
            place = cursor.location()
            number = parse_integer(cursor, tight=True)
            if number.bit_count() != 1:
                raise CompileError("an alignment must be a power of two", place)
            if not is_pointer:
                alignment = number
        elif cursor.token in _LANES:
            lanes = _LANES[cursor.take()]
        elif cursor.token[1:] in TYPES and type is None:
            type = TYPES[cursor.take()[1:]]
        elif cursor.accept(".ptr"):
            is_pointer = True
        elif is_pointer and cursor.token in SPACES:
            cursor.take()
        elif cursor.accept(".attribute"):
            cursor.expect("(")
            managed = ".managed" in cursor.listed(cursor.take, ")")
        else:
            cursor.fail("a type")
    if type is None or (type.bits < 8 and (type.name, space) != ("pred", "reg")):
        raise CompileError(f"this needs a type that .{space} can hold", location)
    if space == "param" and lanes > 1:
        raise CompileError("a .param cannot be a vector", location)
    return Declaration("", space, type, location, linkage, alignment, lanes, managed=managed)


def _declarator(cursor: Cursor, model: Declaration) -> Declaration:
    declaration = replace(model, location=cursor.location(), name=cursor.name(), shape=[])
    if cursor.accept("<"):
        declaration.count = parse_integer(cursor, tight=True)
        cursor.expect(">")
    while cursor.accept("["):
        declaration.shape.append(0 if cursor.token == "]" else parse_integer(cursor))
        cursor.expect("]")
    if cursor.accept("="):
        declaration.initializer = initializer = parse_operand(cursor)
        if declaration.space not in ("global", "const"):
            raise CompileError(f"a .{declaration.space} variable cannot have an initialiser", initializer.location)
        if declaration.shape[:1] == [0] and isinstance(initializer, Group):
            declaration.shape[0] = len(initializer.items)
    if 0 in declaration.shape and declaration.linkage != "extern" and declaration.space != "param":
        raise CompileError(f"the array {declaration.name} has no length", declaration.location)
    if declaration.shape and declaration.space == "reg":
        raise CompileError("a register cannot be an array", declaration.location)
    if declaration.size > MAX_BYTES:
        raise UnsupportedError(f"{declaration.name} is larger than {MAX_BYTES:,} bytes", declaration.location)
    return declaration
