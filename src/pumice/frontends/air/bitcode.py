"""Reads a module from its records, with typed or opaque pointers. The codes are those of LLVM's LLVMBitCodes.h."""

from __future__ import annotations

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air.bitcode_bodies import read_body, read_constants
from pumice.frontends.air.bitstream import Bits, Block, Record, read_blocks
from pumice.frontends.air.syntax import Constant, Function, Global, Module
from pumice.frontends.air.types import Type

_MODULE, _ATTRIBUTE_LISTS, _ATTRIBUTE_GROUPS, _CONSTANTS, _BODY = 8, 9, 10, 11, 12
_SYMBOLS, _METADATA, _TYPES, _STRINGS = 14, 15, 17, 23
_VERSION, _VARIABLE, _FUNCTION, _ALIASES = 1, 7, 8, (9, 14, 15)

_PLAIN_TYPES = {2: "void", 3: "f32", 4: "f64", 5: "label", 6: "opaque", 10: "f16", 16: "metadata", 23: "bf16"}
_TYPE_COUNT, _TYPE_NAME = 1, 19
# From a record's fields and the table of types.
_DERIVED_TYPES: dict[int, Callable[[list[int], list[Type]], Type]] = {
    7: lambda f, types: Type("int", f[0]),
    8: lambda f, types: Type("pointer", f[1], [types[f[0]]]),
    11: lambda f, types: Type("array", f[0], [types[f[1]]]),
    12: lambda f, types: Type("vector", f[0], [types[f[1]]]),
    18: lambda f, types: Type("struct", 0, [types[i] for i in f[1:]], bool(f[0])),
    20: lambda f, types: Type("struct", 0, [types[i] for i in f[1:]], bool(f[0])),
    21: lambda f, types: Type("function", 0, [types[i] for i in f[1:]]),
    25: lambda f, types: Type("pointer", f[0]),
}


def read_module(data: bytes) -> Module:
    top, module = read_blocks(data), Module()
    (block,) = top.blocks(_MODULE)
    for table in block.blocks(_TYPES):
        module.types = _types(table)
    module.attributes += _attributes(block)
    defined = _symbols(module, block, b"".join(r.blob for table in top.blocks(_STRINGS) for r in table.records))
    for constants in block.blocks(_CONSTANTS):
        read_constants(module.types, module.values, constants)
    _metadata(module, [record for table in block.blocks(_METADATA) for record in table.records])
    for function, body in zip(defined, block.blocks(_BODY), strict=True):
        read_body(module, function, body)
    return module


def _text(characters: bytes | list[int]) -> str:
    return bytes(characters).decode(errors="replace")


def _types(block: Block) -> list[Type]:
    """A struct may point to itself, so each type exists before it is filled in."""
    records = [record for record in block.records if record.code not in (_TYPE_COUNT, _TYPE_NAME)]
    types = [Type(_PLAIN_TYPES.get(record.code, f"number {record.code}")) for record in records]
    for type, (code, fields, _) in zip(types, records, strict=True):
        if code in _DERIVED_TYPES:
            vars(type).update(vars(_DERIVED_TYPES[code](fields, types)))
    return types


def _attributes(block: Block) -> list[dict[tuple[int, int], int]]:
    groups: dict[int, dict[tuple[int, int], int]] = {}
    for _, (number, place, *rest), _ in (r for table in block.blocks(_ATTRIBUTE_GROUPS) for r in table.records):
        fields, groups[number] = iter(rest), {}
        # Plain, numbered and typed attributes come before the others, which do not matter here.
        for kind in takewhile(lambda kind: kind in (0, 1, 5, 6), fields):
            key = next(fields)
            groups[number][place - 1, key] = next(fields) if kind in (1, 6) else 0
    lists = (record.fields for table in block.blocks(_ATTRIBUTE_LISTS) for record in table.records)
    return [{key: value for number in numbers for key, value in groups[number].items()} for numbers in lists]


def _symbols(module: Module, block: Block, strings: bytes) -> list[Function]:
    """Returns the functions that have bodies. Names are in a table of strings or, in older files, of symbols."""
    older = {r.fields[0]: r.fields[1 + (r.code == 3) :] for table in block.blocks(_SYMBOLS) for r in table.records}
    defined, version = [], 0
    for code, fields, _ in block.records:
        if code == _VERSION:
            version = fields[0]
        if code in _ALIASES:
            raise UnsupportedError("aliases are not supported")
        if code not in (_VARIABLE, _FUNCTION):
            continue
        if version not in (1, 2):
            raise UnsupportedError(f"bitcode of version {version} is not supported")
        name = _text(strings[fields[0] : fields[0] + fields[1]] if version == 2 else older.get(len(module.values), []))
        type, flags, third, *rest = fields[2 * (version - 1) :]
        content = module.types[type]
        if code == _FUNCTION:
            signature = content.parts[0] if content.kind == "pointer" else content
            module.values.append(function := Function(Type("pointer"), name, signature))
            defined += [] if third else [function]
        else:
            pointer = Type("pointer", flags >> 2, [content]) if flags & 2 else content
            initializer, alignment = third - 1 if third else None, 1 << (rest[1] & 31) >> 1
            module.values.append(Global(pointer, name, pointer.parts[0], initializer, alignment, bool(flags & 1)))
    return defined


_OLD_STRING, _VALUE, _NODES, _NAME, _NAMED_NODE, _STRING_TABLE = 1, 2, (3, 5), 4, 10, 35
_OLDER_NODE, _UNNUMBERED = 8, (6, 36, 38, 39)


def _metadata(module: Module, records: list[Record]) -> None:
    table: list[Any] = []
    unfilled: list[tuple[list[Any], list[int]]] = []
    values: list[Any] = []  # those that older nodes hold themselves, numbered downwards from -1

    def plain(number: int) -> Any:
        value = module.values[number]
        return value.bits if isinstance(value, Constant) else value

    def older(type: int, number: int) -> int:
        if module.types[type].kind in ("metadata", "void"):
            return number + 1 if module.types[type].kind == "metadata" else 0
        values.insert(0, plain(number))
        return -len(values)

    name = ""
    for code, fields, blob in records:
        if code == _STRING_TABLE:
            lengths, position = Bits(blob[: fields[1]]), fields[1]
            for _ in range(fields[0]):
                table.append(_text(blob[position : (position := position + lengths.variable(6))]))
        elif code == _VALUE:
            table.append(plain(fields[1]))
        elif code == _OLDER_NODE:
            table.append([])
            unfilled.append((table[-1], list(map(older, fields[::2], fields[1::2]))))
        elif code in _NODES:
            table.append([])
            unfilled.append((table[-1], fields))
        elif code == _NAME:
            name = _text(fields)
        elif code == _NAMED_NODE:
            unfilled.append((module.metadata.setdefault(name, []), [field + 1 for field in fields]))
        elif code not in _UNNUMBERED:
            table.append(_text(fields) if code == _OLD_STRING else None)
    for node, fields in unfilled:
        node += [table[field - 1] if field > 0 else values[field] if field else None for field in fields]
