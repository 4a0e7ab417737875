"""Reads what a kernel takes from the unoptimised LLVM text that Clang makes of it. See also include/interface.h."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.air.builtins import BUILTINS
from pumice.frontends.metal.outline import KERNEL_POINTER
from pumice.frontends.metal.tokens import place
from pumice.source import Location, Source

_NAME = r'(?:[-\w$.]+|"[^"]*")'
_METADATA_GLOBAL = re.compile(
    r'^(@[\w.]+) = private .*? constant (?:\[\d+ x i8\] c"(.*)\\00"|\{.*?\} (?:\{ (.*) \}|zeroinitializer)), sect', re.M
)
# An annotation has its subject, its name, its file, its line and its arguments.
_ANNOTATION = re.compile(rf"ptr ([%@]{_NAME}), ptr (@[\w.]+), ptr (@[\w.]+), i32 (\d+), ptr (@[\w.]+|null)")
_PARAMETER = re.compile(
    rf"(?P<type>ptr addrspace\(\d\)|\w+)(?P<rest>(?:[^%]|\(%{_NAME}\))*) %(?P<name>{_NAME})(?:, |$)"
)
_SPILL = re.compile(rf"^  store [^,]* %({_NAME}), ptr (%{_NAME}),", re.M)
_PARAMETER_TEXT = re.compile(r'describe_parameter\(\) \[Position = (\d+), T = (.*), Size = (\d+)\w*\]\\00"')
_CONSTANT_TEXT = re.compile(r'describe_constant\(\) \[Ordinal = (\d+), T = (.*), Index = (-?\d+)\]\\00"')
_GIVEN = re.compile(r"^(@_ZN7__metal5givenILi(\d+)E\w+) = ", re.M)

_DECORATION = re.compile(r"__attribute__\(\(address_space\(\d\)\)\)|\b(?:const|volatile|__restrict)\b|[*&]")
_VECTOR = re.compile(r"__metal::basic_vector<(?P<element>[^,]+?) ?\[(?P<length>\d+)\], (?P<packed>true|false)>")
_TEXTURE = re.compile(r"__metal::texture<__metal::(\w+), ([^,]+), metal::access::(\w+)>")
_ARRAY = re.compile(r"(?:metal::)?array<(?P<element>.*), (?P<length>\d+)\w*>")
_SCALARS = {
    "unsigned char": "uchar",
    "signed char": "char",
    "unsigned short": "ushort",
    "unsigned int": "uint",
    "unsigned long": "ulong",
    "_Float16": "half",
    "__metal::bfloat": "bfloat",
}
_HANDLE = re.compile(r"(?:array<)?(?:(?P<sampler>sampler)\b|(?:texture|depth)\w+<)")
_BUILTIN_TYPE = re.compile(r"u?(?P<element>short|int)(?P<length>[23]?)")
_INTEGERS = {"short": "i16", "int": "i32"}
# A pointer's address space says which table it is in. Each table has the name of the attribute that indexes it.
_TABLES = {"ptr addrspace(1)": "buffer", "ptr addrspace(4)": "buffer", "ptr addrspace(3)": "threadgroup"}
_MAX_THREADS = "max_total_threads_per_threadgroup"
_LAST_INDEX = {"buffer": 30, "threadgroup": 30, "texture": 127, "sampler": 15}


class _Annotation(NamedTuple):
    argument: str  # This is an LLVM constant with its type. It is empty if it is 0, or if there is none.
    location: Location | None

    @property
    def number(self) -> int:
        return int(self.argument.removeprefix("i32 ") or 0)


@dataclass
class Argument:
    name: str
    type_name: str  # as Metal spells it, less any pointer or reference
    size: int  # of that type
    is_reference: bool
    passing: str  # This is the LLVM type and the attributes with which the function takes the argument.
    is_struct: bool  # A struct is passed as the address of a copy.
    location: Location | None
    kind: str = ""  # This is a table's name, or a built-in's.
    air_type: str = ""  # This is the LLVM type with which AIR would pass the argument.
    index: int | None = None
    slots: int = 1  # An array of textures or samplers takes an index for each element.
    condition: str = ""  # This is the address of the function constant without which the argument is absent.


class FunctionConstant(NamedTuple):
    variable: str
    type_name: str
    name: str
    number: int


class Interface(NamedTuple):
    function: str
    arguments: list[Argument]
    constants: list[FunctionConstant]
    max_threads: int | None


def metal_name(type: str) -> str:
    """Turns Clang's spelling of a type into Metal's."""
    type = " ".join(_DECORATION.sub("", type).split())
    if vector := _VECTOR.fullmatch(type):
        prefix = "packed_" if vector["packed"] == "true" else ""
        return f"{prefix}{metal_name(vector['element'])}{vector['length']}"
    if array := _ARRAY.fullmatch(type):
        return f"array<{metal_name(array['element'])}, {array['length']}>"
    if texture := _TEXTURE.fullmatch(type):
        return f"{texture[1]}<{metal_name(texture[2])}, {texture[3]}>"
    return _SCALARS.get(type, type.removeprefix("metal::"))


def read_interface(llvm: str, sources: Sequence[Source], constant_names: list[str], at: Location | None) -> Interface:
    """`at` is the kernel's place, which serves for an argument that has no attribute to tell its own."""
    function = _find(rf"^@{KERNEL_POINTER} = .*?global ptr (@{_NAME})", llvm)[1]
    definition = re.search(rf"^define .*? {re.escape(function)}\((.*)\)[^()]*\{{\n((?s:.*?))^\}}", llvm, re.M)
    if not definition:
        raise CompileError("the kernel has no definition", at)
    parameters, body = definition.groups()
    functions_annotations = re.search(r"^@llvm\.global\.annotations = .*", llvm, re.M)
    annotations = _annotations(llvm, body + (functions_annotations[0] if functions_annotations else ""), sources)

    # A parameter's annotations are on the variable in which it is first stored, unless it is a struct.
    homes = dict(reversed(_SPILL.findall(body)))
    types = {int(position): (type, int(size)) for position, type, size in _PARAMETER_TEXT.findall(llvm)}
    arguments = []
    for position, parameter in enumerate(_PARAMETER.finditer(parameters)):
        name = parameter["name"]
        type, size = types[position]
        is_struct = "byval(" in parameter["rest"]
        own = annotations[f"%{name}" if is_struct else homes.get(name, "")]
        location = next((annotation.location for annotation in own.values()), at)
        passing = parameter["type"] + parameter["rest"]
        argument = Argument(name.strip('"'), metal_name(type), size, type.endswith("&"), passing, is_struct, location)
        _classify(argument, parameter["type"], own)
        arguments.append(argument)
    _number(arguments)

    attributes = annotations[function] | annotations[f"@{KERNEL_POINTER}"]
    limit = attributes.pop(_MAX_THREADS, None)
    _refuse(attributes)
    return Interface(function, arguments, list(_constants(llvm, constant_names)), limit.number if limit else None)


def _find(pattern: str, text: str) -> re.Match[str]:
    found = re.search(pattern, text, re.M)
    assert found, f"Clang's output lacks {pattern}"
    return found


def _annotations(llvm: str, uses: str, sources: Sequence[Source]) -> dict[str, dict[str, _Annotation]]:
    """Returns the annotations of each subject, by their names."""
    values = {name: text or fields for name, text, fields in _METADATA_GLOBAL.findall(llvm)}
    found: dict[str, dict[str, _Annotation]] = defaultdict(dict)
    for subject, name, file, line, arguments in _ANNOTATION.findall(uses):
        if name in values and file in values:
            location = place(sources, values[file], int(line), values[name])
            found[subject][values[name]] = _Annotation(values.get(arguments, ""), location)
    return found


def _refuse(attributes: dict[str, _Annotation]) -> None:
    for name, annotation in attributes.items():
        raise UnsupportedError(f"the attribute [[{name}]] is not supported here", annotation.location)


def _classify(argument: Argument, llvm_type: str, attributes: dict[str, _Annotation]) -> None:
    if condition := attributes.pop("function_constant", None):
        argument.condition = condition.argument
    kinds = [name for name in attributes if name in BUILTINS or name in _LAST_INDEX]
    _refuse({name: annotation for name, annotation in attributes.items() if name not in kinds[:1]})
    is_passed_by_value = argument.is_struct or llvm_type != "ptr"
    if llvm_type in _TABLES:
        argument.kind = _TABLES[llvm_type]
        argument.air_type = llvm_type
    elif argument.is_struct and (handle := _HANDLE.match(argument.type_name)):
        argument.kind = handle["sampler"] or "texture"
        argument.air_type = "ptr addrspace(1)"
        if array := _ARRAY.fullmatch(argument.type_name):
            argument.slots = int(array["length"])
            argument.air_type = f"[{argument.slots} x {argument.air_type}]"
    elif (
        kinds and kinds[0] in BUILTINS and is_passed_by_value and (type := _BUILTIN_TYPE.fullmatch(argument.type_name))
    ):
        argument.kind = kinds[0]
        element = _INTEGERS[type["element"]]
        argument.air_type = f"<{type['length']} x {element}>" if type["length"] else element
    if argument.kind in _LAST_INDEX and kinds == [argument.kind]:
        argument.index = attributes[argument.kind].number
    if argument.kind and kinds in ([], [argument.kind]):
        return
    if argument.is_struct and (not kinds or argument.type_name.startswith("array<")):
        message = f"the argument {argument.name}, of the type {argument.type_name}, is not supported"
        raise UnsupportedError(message, argument.location)
    if kinds:
        raise CompileError(f"the type of {argument.name} does not suit [[{kinds[0]}]]", argument.location)
    raise CompileError(f"the argument {argument.name} needs an address space or an attribute", argument.location)


def _number(arguments: list[Argument]) -> None:
    """An argument with no index gets the first one that is free in its table."""
    for table, last in _LAST_INDEX.items():
        members = [argument for argument in arguments if argument.kind == table]
        taken = {
            index for argument in members if argument.index is not None for index in _indices(argument, argument.index)
        }
        holders: dict[int, Argument] = {}
        for argument in members:
            if argument.index is None:
                argument.index = next(first for first in count() if taken.isdisjoint(_indices(argument, first)))
                taken.update(_indices(argument, argument.index))
            if not 0 <= argument.index <= last + 1 - argument.slots:
                raise CompileError(f"the index of a {table} must be from 0 to {last}", argument.location)
            for index in _indices(argument, argument.index):
                holder = holders.setdefault(index, argument)
                if holder is not argument and not holder.condition and not argument.condition:
                    raise CompileError(f"{argument.name} has the same index as {holder.name}", argument.location)


def _indices(argument: Argument, first: int) -> range:
    return range(first, first + argument.slots)


def _constants(llvm: str, names: list[str]) -> Iterator[FunctionConstant]:
    variables = {ordinal: variable for variable, ordinal in _GIVEN.findall(llvm)}
    for ordinal, type, index in _CONSTANT_TEXT.findall(llvm):
        yield FunctionConstant(variables[ordinal], metal_name(type), names[int(ordinal)], int(index))
