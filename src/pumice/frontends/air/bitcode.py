"""Reads a module from its records, with typed or opaque pointers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air.bitcode_bodies import decode_alignment, read_body, read_constants
from pumice.frontends.air.bitcode_codes import AttributeKind, BlockId, MetadataCode, ModuleCode, SymbolCode, TypeCode
from pumice.frontends.air.bitstream import Bits, Block, Record, read_blocks
from pumice.frontends.air.debug_lines import Locate, find_line
from pumice.frontends.air.syntax import Constant, Function, Global, Module
from pumice.frontends.air.types import FROM_CLANG, Type
from pumice.source import Location

_PLAIN_TYPES = {
    TypeCode.VOID: "void",
    TypeCode.FLOAT: "f32",
    TypeCode.DOUBLE: "f64",
    TypeCode.LABEL: "label",
    TypeCode.OPAQUE: "opaque",
    TypeCode.HALF: "f16",
    TypeCode.METADATA: "metadata",
    TypeCode.BFLOAT: "bf16",
}


def _struct_type(fields: list[int], types: list[Type]) -> Type:
    packed, *members = fields
    return Type("struct", 0, [types[number] for number in members], bool(packed))


def _function_type(fields: list[int], types: list[Type]) -> Type:
    _is_variadic, *result_and_parameters = fields
    return Type("function", 0, [types[number] for number in result_and_parameters])


# Each of these makes a type from a record's fields and the table of types.
_DERIVED_TYPES: dict[int, Callable[[list[int], list[Type]], Type]] = {
    TypeCode.INTEGER: lambda fields, types: Type("int", fields[0]),
    TypeCode.POINTER: lambda fields, types: Type("pointer", fields[1], [types[fields[0]]]),
    TypeCode.OPAQUE_POINTER: lambda fields, types: Type("pointer", fields[0]),
    TypeCode.ARRAY: lambda fields, types: Type("array", fields[0], [types[fields[1]]]),
    TypeCode.VECTOR: lambda fields, types: Type("vector", fields[0], [types[fields[1]]]),
    TypeCode.STRUCT_ANON: _struct_type,
    TypeCode.STRUCT_NAMED: _struct_type,
    TypeCode.FUNCTION: _function_type,
}

# The flags of a global variable have these two bits, and above them its address space.
_READ_ONLY = 1
_EXPLICIT_TYPE = 2
_SPACE_SHIFT = 2


def read_module(data: bytes, locate: Locate | None = None) -> Module:
    """`locate` is given for what Clang made of Metal source, which has line numbers and generic pointers."""
    top = read_blocks(data)
    (block,) = top.blocks(BlockId.MODULE)
    module = Module()
    for table in block.blocks(BlockId.TYPES):
        module.types = _types(table)
    if locate:
        module.spaces = FROM_CLANG
        for type in module.types:
            if type.kind == "pointer":
                type.number = module.space(type.number)
    module.attributes += _attributes(block)
    strings = b"".join(record.blob for record in _records(top, BlockId.STRINGS))
    defined = _symbols(module, block, strings)
    for constants in block.blocks(BlockId.CONSTANTS):
        read_constants(module.types, module.values, constants)
    metadata = _Metadata(module, [])
    metadata.read(_records(block, BlockId.METADATA))
    for function, body in zip(defined, block.blocks(BlockId.FUNCTION), strict=True):
        read_body(module, function, body, _line_finder(metadata, body, locate) if locate else None)
    return module


def _line_finder(shared: _Metadata, body: Block, locate: Locate) -> Callable[[list[int]], Location | None]:
    """A function's own entries of metadata are numbered after the module's."""
    metadata = _Metadata(shared.module, list(shared.table))
    metadata.read_entries(_records(body, BlockId.METADATA))
    return partial(find_line, metadata.table, locate)


def _records(parent: Block, id: int) -> list[Record]:
    """Returns the records of all the blocks of one kind."""
    return [record for block in parent.blocks(id) for record in block.records]


def _text(characters: bytes | list[int]) -> str:
    return bytes(characters).decode(errors="replace")


def _types(block: Block) -> list[Type]:
    """A struct may point to itself, so each type exists before it is filled in."""
    records = [record for record in block.records if record.code not in (TypeCode.COUNT, TypeCode.STRUCT_NAME)]
    types = [Type(_PLAIN_TYPES.get(record.code, f"number {record.code}")) for record in records]
    for type, (code, fields, _) in zip(types, records, strict=True):
        if code in _DERIVED_TYPES:
            vars(type).update(vars(_DERIVED_TYPES[code](fields, types)))
    return types


_Attributes = dict[tuple[int, int], int]


def _attributes(block: Block) -> list[_Attributes]:
    """Reads the lists of attributes. Each is the union of some groups, which apply to one parameter each."""
    groups = {}
    for record in _records(block, BlockId.ATTRIBUTE_GROUPS):
        number, position, *fields = record.fields
        groups[number] = _attribute_group(position - 1, fields)  # Position 0 is the result.
    lists = []
    for record in _records(block, BlockId.ATTRIBUTE_LISTS):
        attributes: _Attributes = {}
        for number in record.fields:
            # Apple's writer leaves out the groups whose attributes are too new for the version of AIR.
            attributes |= groups.get(number, {})
        lists.append(attributes)
    return lists


def _attribute_group(parameter: int, fields: list[int]) -> _Attributes:
    group = {}
    remaining = iter(fields)
    for kind in remaining:
        if kind in (AttributeKind.PLAIN, AttributeKind.TYPE_LEFT_OUT):
            group[parameter, next(remaining)] = 0
        elif kind in (AttributeKind.NUMBER, AttributeKind.TYPE):
            key = next(remaining)
            group[parameter, key] = next(remaining)
        else:
            break  # The other kinds come last, and do not matter here.
    return group


def _names_by_value(block: Block) -> dict[int, str]:
    """Reads the table of symbols, in which version 1 of the format keeps the names of values."""
    names = {}
    for code, fields, _ in _records(block, BlockId.SYMBOLS):
        # A function's entry has the position of its body before the name.
        names[fields[0]] = _text(fields[2:] if code == SymbolCode.FUNCTION_ENTRY else fields[1:])
    return names


def _symbols(module: Module, block: Block, strings: bytes) -> list[Function]:
    """Adds the functions and the global variables to the module's values. Returns the functions that have bodies."""
    defined = []
    version = 0
    names = {}
    for code, fields, _ in block.records:
        if code == ModuleCode.VERSION:
            version = fields[0]
            names = _names_by_value(block) if version == 1 else {}
        if code in (ModuleCode.OLD_ALIAS, ModuleCode.ALIAS, ModuleCode.IFUNC):
            raise UnsupportedError("aliases are not supported")
        if code not in (ModuleCode.VARIABLE, ModuleCode.FUNCTION):
            continue
        if version == 1:
            name = names.get(len(module.values), "")
        elif version == 2:
            start, length, *fields = fields
            name = _text(strings[start : start + length])
        else:
            raise UnsupportedError(f"bitcode of version {version} is not supported")
        if code == ModuleCode.VARIABLE:
            module.values.append(_variable(name, fields, module))
            continue
        type_number, _convention, is_declaration, *_ = fields
        type = module.types[type_number]
        signature = type.parts[0] if type.kind == "pointer" else type
        function = Function(Type("pointer"), name, signature)
        module.values.append(function)
        if not is_declaration:
            defined.append(function)
    return defined


def _variable(name: str, fields: list[int], module: Module) -> Global:
    type_number, flags, initializer_plus_one, _linkage, alignment, *_ = fields
    pointer = module.types[type_number]
    if flags & _EXPLICIT_TYPE:
        pointer = Type("pointer", module.space(flags >> _SPACE_SHIFT), [pointer])
    initializer = initializer_plus_one - 1 if initializer_plus_one else None
    return Global(pointer, name, pointer.parts[0], initializer, decode_alignment(alignment), bool(flags & _READ_ONLY))


class _Metadata:
    """Reads the named nodes of a module. A node may refer to later entries, so all are filled in at the end."""

    def __init__(self, module: Module, table: list[Any]) -> None:
        self.module = module
        self.table = table
        self.unfilled: list[tuple[list[Any], Callable[[list[int]], list[Any]], list[int]]] = []

    def read(self, records: list[Record]) -> None:
        self.read_entries(records)
        for node, read_items, fields in self.unfilled:
            node += read_items(fields)

    def read_entries(self, records: list[Record]) -> None:
        name = ""
        for record in records:
            code, fields, blob = record
            if code == MetadataCode.STRINGS:
                self.add_strings(fields[0], fields[1], blob)
            elif code == MetadataCode.OLD_STRING:
                self.table.append(_text(fields))
            elif code == MetadataCode.VALUE:
                self.table.append(self.value(fields[1]))
            elif code == MetadataCode.OLD_NODE:
                self.add_node(self.typed_items, fields)
            elif code in (MetadataCode.NODE, MetadataCode.DISTINCT_NODE):
                self.add_node(self.optional_items, fields)
            elif code == MetadataCode.NAME:
                name = _text(fields)
            elif code == MetadataCode.NAMED_NODE:
                self.unfilled.append((self.module.metadata.setdefault(name, []), self.items, fields))
            elif code not in MetadataCode.UNNUMBERED:
                self.table.append(record)  # This is debug information.

    def add_strings(self, count: int, start: int, blob: bytes) -> None:
        """The blob has the lengths of the strings, then from `start` their characters."""
        lengths = Bits(blob[:start])
        for _ in range(count):
            end = start + lengths.variable(6)
            self.table.append(_text(blob[start:end]))
            start = end

    def add_node(self, read_items: Callable[[list[int]], list[Any]], fields: list[int]) -> None:
        node: list[Any] = []
        self.table.append(node)
        self.unfilled.append((node, read_items, fields))

    def value(self, number: int) -> Any:
        """A function's own constants are not in the module's table, and no node that matters refers to them."""
        value = self.module.values[number] if number < len(self.module.values) else None
        return value.bits if isinstance(value, Constant) else value

    def items(self, fields: list[int]) -> list[Any]:
        return [self.table[number] for number in fields]

    def optional_items(self, fields: list[int]) -> list[Any]:
        """The entries are counted from 1, and 0 is null."""
        return [self.table[number - 1] if number else None for number in fields]

    def typed_items(self, fields: list[int]) -> list[Any]:
        """An old node has pairs of a type and a number. The type says whether the number is an entry or a value."""
        items = []
        for type, number in zip(fields[::2], fields[1::2], strict=False):
            kind = self.module.types[type].kind
            if kind == "metadata":
                items.append(self.table[number])
            else:
                items.append(None if kind == "void" else self.value(number))
        return items
