"""Reads the records of constants and of instructions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air.bitstream import Block
from pumice.frontends.air.syntax import Aggregate, Constant, Data, Function, Instruction, Module, Value
from pumice.frontends.air.types import BOOL, VOID, Type

_BINARY = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split()
_FLOAT_BINARY = {0: "fadd", 1: "fsub", 2: "fmul", 4: "fdiv", 6: "frem"}
_CASTS = "trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast".split()
_TERMINATORS = {"ret", "br", "switch", "unreachable"}
_FAST = 0b1010001  # unsafe algebra, reciprocals or approximate functions
_ALIGNMENT, _BY_VALUE = 1, 3
_CONSTANTS_BLOCK = 11


def _signed(field: int) -> int:
    """The sign is the lowest bit, and -0 stands for the least integer."""
    return -(field >> 1 or 1 << 63) if field & 1 else field >> 1


def _binary_name(type: Type, code: int) -> str:
    return _BINARY[code] if type.scalar.kind == "int" else _FLOAT_BINARY[code]


def _constant_path(type: Type, fields: list[int], types: list[Type], skipped: int) -> Value:
    if (len(fields) - skipped) % 2:  # older files leave the type to the pointer's
        return Instruction(type, "getelementptr", fields[1::2], types[fields[0]].parts[0], constant=True)
    return Instruction(type, "getelementptr", fields[skipped + 1 :: 2], types[fields[0]], constant=True)


_SET_TYPE = 1
_CONSTANTS: dict[int, Callable[[Type, list[int], list[Type]], Value]] = {
    2: lambda type, f, types: Constant(type, 0),
    3: lambda type, f, types: Constant(type, None),
    4: lambda type, f, types: Constant(type, _signed(f[0]) & (1 << min(type.scalar.number, 64)) - 1),
    6: lambda type, f, types: Constant(type, f[0]),
    7: lambda type, f, types: Aggregate(type, f),
    8: lambda type, f, types: Data(type, f),
    9: lambda type, f, types: Data(type, [*f, 0]),
    10: lambda type, f, types: Instruction(type, _binary_name(type, f[0]), f[1:3], constant=True),
    11: lambda type, f, types: Instruction(type, _CASTS[f[0]], [f[2]], constant=True),
    12: lambda type, f, types: _constant_path(type, f, types, 1),
    20: lambda type, f, types: _constant_path(type, f, types, 1),
    22: lambda type, f, types: Data(type, f),
    26: lambda type, f, types: Constant(type, None),
    32: lambda type, f, types: _constant_path(type, f, types, 2),
}


def read_constants(types: list[Type], values: list[Value], block: Block) -> None:
    type = Type("int", 32)
    for code, fields, _ in block.records:
        if code == _SET_TYPE:
            type = types[fields[0]]
        elif code in _CONSTANTS:
            values.append(_CONSTANTS[code](type, fields, types))
        else:
            values.append(Instruction(type, f"for the constant record {code}", [], constant=True))


class _Fields:
    """One record's. A value is given by how far back it stands, with its type if it is still to come."""

    def __init__(self, module: Module, values: list[Value], fields: list[int]) -> None:
        self.module, self.values = module, values
        self.left = fields[::-1]
        self.number = self.left.pop

    def optional(self) -> int:
        return self.number() if self.left else 0

    def rest(self) -> list[int]:
        return self.left[::-1]

    def type(self) -> Type:
        return self.module.types[self.number()]

    def value(self) -> int:
        return len(self.values) - self.number() & 0xFFFFFFFF

    def typed(self) -> tuple[int, Type]:
        number = self.value()
        return number, self.values[number].type if number < len(self.values) else self.type()

    def alignment(self) -> int:
        return 1 << (self.number() & 31) >> 1


_READERS: dict[int, Callable[[_Fields], Instruction]] = {}


def _reads(code: int) -> Callable[[Callable[[_Fields], Instruction]], Any]:
    return lambda reader: _READERS.setdefault(code, reader)


@_reads(2)
def _binary(f: _Fields) -> Instruction:
    (a, type), b = f.typed(), f.value()
    return Instruction(type, _binary_name(type, f.number()), [a, b], fast=bool(f.optional() & _FAST))


@_reads(3)
def _cast(f: _Fields) -> Instruction:
    (a, _), type = f.typed(), f.type()
    return Instruction(type, _CASTS[f.number()], [a])


@_reads(6)
def _extract_element(f: _Fields) -> Instruction:
    (vector, type), (index, _) = f.typed(), f.typed()
    return Instruction(type.parts[0], "extractelement", [vector, index])


@_reads(7)
def _insert_element(f: _Fields) -> Instruction:
    vector, type = f.typed()
    return Instruction(type, "insertelement", [vector, f.value(), f.typed()[0]])


@_reads(8)
def _shuffle(f: _Fields) -> Instruction:
    (a, type), b, (mask, shape) = f.typed(), f.value(), f.typed()
    return Instruction(Type("vector", shape.number, type.parts), "shufflevector", [a, b, mask])


@_reads(10)
def _return(f: _Fields) -> Instruction:
    return Instruction(VOID, "ret", [f.typed()[0]] if f.left else [], [])


@_reads(11)
def _branch(f: _Fields) -> Instruction:
    targets = [f.number() for _ in range(min(len(f.left), 2))]
    return Instruction(VOID, "br", [f.value()] if len(targets) == 2 else [], targets)


@_reads(12)
def _switch(f: _Fields) -> Instruction:
    """The default is the last target."""
    _, selector, default, cases = f.type(), f.value(), f.number(), f.rest()
    return Instruction(VOID, "switch", [selector, *cases[::2]], [*cases[1::2], default])


@_reads(15)
def _unreachable(f: _Fields) -> Instruction:
    return Instruction(VOID, "unreachable", [], [])


@_reads(16)
def _phi(f: _Fields) -> Instruction:
    type, pairs = f.type(), f.rest()
    return Instruction(type, "phi", [len(f.values) - _signed(field) for field in pairs[:-1:2]], pairs[1::2])


@_reads(19)
def _alloca(f: _Fields) -> Instruction:
    type, _, count, flags = f.type(), f.type(), f.number(), f.number()
    content = type if flags & 64 else type.parts[0]
    return Instruction(Type("pointer", 0, [content]), "alloca", [count], (content, 1 << (flags & 31) >> 1))


@_reads(20)
def _load(f: _Fields) -> Instruction:
    address, pointer = f.typed()
    type = f.type() if len(f.left) > 2 else pointer.parts[0]
    return Instruction(type, "load", [address], (f.alignment(), bool(f.number())))


@_reads(24)
def _older_store(f: _Fields) -> Instruction:
    return Instruction(VOID, "store", [f.typed()[0], f.value()], (f.alignment(), bool(f.number())))


@_reads(26)
def _extract_value(f: _Fields) -> Instruction:
    whole, type = f.typed()
    span, part = type.span(f.rest())
    return Instruction(part, "extractvalue", [whole], span)


@_reads(27)
def _insert_value(f: _Fields) -> Instruction:
    (whole, type), (part, _) = f.typed(), f.typed()
    return Instruction(type, "insertvalue", [whole, part], type.span(f.rest())[0])


@_reads(28)
def _compare(f: _Fields) -> Instruction:
    (a, type), b, predicate = f.typed(), f.value(), f.number()
    result = Type("vector", type.number, [BOOL]) if type.kind == "vector" else BOOL
    return Instruction(result, "fcmp" if predicate < 16 else "icmp", [a, b], predicate)


@_reads(29)
def _select(f: _Fields) -> Instruction:
    (a, type), b = f.typed(), f.value()
    return Instruction(type, "select", [f.typed()[0], a, b])


@_reads(4)
@_reads(30)
def _older_path(f: _Fields) -> Instruction:
    """Later records depend on its type, so that is worked out."""
    base, pointer = f.typed()
    operands, type = [base], Type("array", 0, pointer.parts)
    while f.left:
        operands.append(f.typed()[0])
        index = f.values[operands[-1]] if type.kind == "struct" else None
        type = type.parts[index.bits or 0 if isinstance(index, Constant) else 0]
    return Instruction(Type("pointer", pointer.number, [type]), "getelementptr", operands, pointer.parts[0])


@_reads(34)
def _call(f: _Fields) -> Instruction:
    """The callee is the last operand. The detail is the alignment of each argument, where it is declared."""
    attributes, flags = f.module.attributes[f.number()], f.number()
    fast = bool(flags >> 17 & 1 and f.number() & _FAST)
    stated = f.type() if flags >> 15 & 1 else None
    callee, _ = f.typed()
    function = f.values[callee] if callee < len(f.values) else None
    if not isinstance(function, Function):
        raise UnsupportedError("indirect calls are not supported")
    if any(key == _BY_VALUE for _, key in attributes):
        raise UnsupportedError(f"the byval argument of {function.name} is not supported")
    result, *parameters = (stated or function.signature).parts
    alignments = [attributes.get((index, _ALIGNMENT), 1) for index in range(len(parameters))]
    return Instruction(result, "call", [*(f.value() for _ in parameters), callee], alignments, fast)


@_reads(43)
def _path(f: _Fields) -> Instruction:
    _, content, (base, type) = f.number(), f.type(), f.typed()
    operands = [base]
    while f.left:
        operands.append(f.typed()[0])
    return Instruction(type, "getelementptr", operands, content)


@_reads(44)
def _store(f: _Fields) -> Instruction:
    return Instruction(VOID, "store", [f.typed()[0], f.typed()[0]], (f.alignment(), bool(f.number())))


@_reads(56)
def _negate(f: _Fields) -> Instruction:
    a, type = f.typed()
    return Instruction(type, "fneg", [a])


@_reads(58)
def _freeze(f: _Fields) -> Instruction:
    a, type = f.typed()
    return Instruction(type, "freeze", [a])


_IGNORED = {1, 33, 35, 55, 61, 62, 63, 64, 65}  # the count of blocks, operand bundles and debug records
_REFUSED = {13: "invoke", 23: "va_arg", 31: "indirectbr", 36: "fence", 41: "load atomic", 45: "store atomic"}
_REFUSED |= {38: "atomicrmw", 46: "cmpxchg", 59: "atomicrmw"}


def read_body(module: Module, function: Function, block: Block) -> None:
    function.parameters = [Value(type) for type in function.signature.parts[1:]]
    values = function.values = module.values + function.parameters
    for constants in block.blocks(_CONSTANTS_BLOCK):
        read_constants(module.types, values, constants)
    instructions = []
    for code, fields, _ in block.records:
        if code in _IGNORED:
            continue
        if code not in _READERS:
            raise UnsupportedError(f"the instruction {_REFUSED.get(code, f'of code {code}')} is not supported")
        instructions.append(instruction := _READERS[code](_Fields(module, values, fields)))
        if instruction.type.kind != "void":
            values.append(instruction)
        if instruction.opcode in _TERMINATORS:
            function.blocks.append(instructions)
            instructions = []
