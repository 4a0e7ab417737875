"""Reads the records of constants and of instructions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air.bitcode_codes import AttributeKey, BlockId, ConstantCode, FastMath, InstructionCode
from pumice.frontends.air.bitstream import Block
from pumice.frontends.air.syntax import Aggregate, Constant, Data, Function, Instruction, Module, Value
from pumice.frontends.air.types import BOOL, VOID, Type
from pumice.frontends.library import plain_names
from pumice.source import Location

# The operations and the casts are listed by their codes.
_BINARY = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split()
_FLOAT_BINARY = {0: "fadd", 1: "fsub", 2: "fmul", 4: "fdiv", 6: "frem"}
_CASTS = "trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast".split()
_TERMINATORS = {"ret", "br", "switch", "unreachable"}
_MAY_APPROXIMATE = FastMath.UNSAFE_ALGEBRA | FastMath.ALLOW_RECIPROCAL | FastMath.APPROXIMATE_FUNCTIONS
_ALLOCA_HAS_TYPE = 1 << 6
_CALL_HAS_TYPE = 1 << 15
_CALL_HAS_FAST_MATH = 1 << 17
_LAST_FLOAT_PREDICATE = 15


def decode_alignment(field: int) -> int:
    """The low five bits are one more than the alignment's logarithm. 0 stands for none, and stays 0."""
    return (1 << (field & 31)) >> 1


def _signed(field: int) -> int:
    """The sign is the lowest bit, and -0 stands for the least integer of 64 bits."""
    magnitude = field >> 1
    if not field & 1:
        return magnitude
    return -magnitude if magnitude else -(1 << 63)


def _binary_name(type: Type, code: int) -> str:
    return _BINARY[code] if type.scalar.kind == "int" else _FLOAT_BINARY[code]


def _constant_integer(type: Type, fields: list[int], types: list[Type]) -> Value:
    mask = (1 << min(type.scalar.number, 64)) - 1
    return Constant(type, _signed(fields[0]) & mask)


def _constant_binary(type: Type, fields: list[int], types: list[Type]) -> Value:
    code, a, b, *_ = fields
    return Instruction(type, _binary_name(type, code), [a, b], constant=True)


def _constant_cast(type: Type, fields: list[int], types: list[Type]) -> Value:
    code, _source_type, operand, *_ = fields
    return Instruction(type, _CASTS[code], [operand], constant=True)


def _constant_path(type: Type, fields: list[int], types: list[Type], header_length: int = 1) -> Value:
    """After a header that starts with the pointee's type, each operand is a pair of a type and a value."""
    if (len(fields) - header_length) % 2:
        # Older files have no header, and leave the pointee to the type of the first operand.
        return Instruction(type, "getelementptr", fields[1::2], types[fields[0]].parts[0], constant=True)
    return Instruction(type, "getelementptr", fields[header_length + 1 :: 2], types[fields[0]], constant=True)


# Each of these makes a constant from its type, its record's fields, and the table of types.
_CONSTANTS: dict[int, Callable[[Type, list[int], list[Type]], Value]] = {
    ConstantCode.NULL: lambda type, fields, types: Constant(type, 0),
    ConstantCode.UNDEF: lambda type, fields, types: Constant(type, None),
    ConstantCode.POISON: lambda type, fields, types: Constant(type, None),
    ConstantCode.INTEGER: _constant_integer,
    ConstantCode.FLOAT: lambda type, fields, types: Constant(type, fields[0]),
    ConstantCode.AGGREGATE: lambda type, fields, types: Aggregate(type, fields),
    ConstantCode.DATA: lambda type, fields, types: Data(type, fields),
    ConstantCode.STRING: lambda type, fields, types: Data(type, fields),
    ConstantCode.CSTRING: lambda type, fields, types: Data(type, [*fields, 0]),
    ConstantCode.BINOP: _constant_binary,
    ConstantCode.CAST: _constant_cast,
    ConstantCode.OLD_GEP: _constant_path,
    ConstantCode.INBOUNDS_GEP: _constant_path,
    ConstantCode.GEP: lambda type, fields, types: _constant_path(type, fields, types, header_length=2),
}


def read_constants(types: list[Type], values: list[Value], block: Block) -> None:
    type = Type("int", 32)
    for code, fields, _ in block.records:
        if code == ConstantCode.SET_TYPE:
            type = types[fields[0]]
        elif code in _CONSTANTS:
            values.append(_CONSTANTS[code](type, fields, types))
        else:
            values.append(Instruction(type, f"for the constant record {code}", [], constant=True))


class _Fields:
    """The fields of an instruction's record. Each method takes the next ones, so the order of the calls matters."""

    def __init__(self, module: Module, values: list[Value], fields: list[int]) -> None:
        self.module = module
        self.values = values
        self.left = fields[::-1]  # The next field is the last, so that taking it is quick.
        self.number = self.left.pop

    def optional(self) -> int:
        return self.number() if self.left else 0

    def rest(self) -> list[int]:
        return self.left[::-1]

    def type(self) -> Type:
        return self.module.types[self.number()]

    def value(self) -> int:
        """A value is given by how far back it stands, in 32 bits that wrap around for one that is still to come."""
        return (len(self.values) - self.number()) & 0xFFFFFFFF

    def typed(self) -> tuple[int, Type]:
        """Takes a value whose type follows it if the value is still to come."""
        number = self.value()
        type = self.values[number].type if number < len(self.values) else self.type()
        return number, type

    def typed_value(self) -> int:
        number, _ = self.typed()
        return number

    def alignment_and_volatility(self) -> tuple[int, bool]:
        alignment = decode_alignment(self.number())
        return alignment, bool(self.number())


_READERS: dict[int, Callable[[_Fields], Instruction]] = {}


def _reads(code: int) -> Callable[[Callable[[_Fields], Instruction]], Any]:
    """Registers the reader of a kind of record."""
    return lambda reader: _READERS.setdefault(code, reader)


@_reads(InstructionCode.BINOP)
def _binary(fields: _Fields) -> Instruction:
    a, type = fields.typed()
    b = fields.value()
    return Instruction(
        type, _binary_name(type, fields.number()), [a, b], fast=bool(fields.optional() & _MAY_APPROXIMATE)
    )


@_reads(InstructionCode.CAST)
def _cast(fields: _Fields) -> Instruction:
    a = fields.typed_value()
    type = fields.type()
    return Instruction(type, _CASTS[fields.number()], [a])


@_reads(InstructionCode.EXTRACT_ELEMENT)
def _extract_element(fields: _Fields) -> Instruction:
    vector, type = fields.typed()
    index = fields.typed_value()
    return Instruction(type.parts[0], "extractelement", [vector, index])


@_reads(InstructionCode.INSERT_ELEMENT)
def _insert_element(fields: _Fields) -> Instruction:
    vector, type = fields.typed()
    return Instruction(type, "insertelement", [vector, fields.value(), fields.typed_value()])


@_reads(InstructionCode.SHUFFLE_VECTOR)
def _shuffle(fields: _Fields) -> Instruction:
    a, type = fields.typed()
    b = fields.value()
    mask, shape = fields.typed()
    return Instruction(Type("vector", shape.number, type.parts), "shufflevector", [a, b, mask])


@_reads(InstructionCode.RET)
def _return(fields: _Fields) -> Instruction:
    return Instruction(VOID, "ret", [fields.typed_value()] if fields.left else [], [])


@_reads(InstructionCode.BR)
def _branch(fields: _Fields) -> Instruction:
    targets = [fields.number() for _ in range(min(len(fields.left), 2))]
    return Instruction(VOID, "br", [fields.value()] if len(targets) == 2 else [], targets)


@_reads(InstructionCode.SWITCH)
def _switch(fields: _Fields) -> Instruction:
    """The default is the last target."""
    fields.type()
    selector = fields.value()
    default = fields.number()
    cases = fields.rest()  # These are pairs of a constant and a block.
    return Instruction(VOID, "switch", [selector, *cases[::2]], [*cases[1::2], default])


@_reads(InstructionCode.UNREACHABLE)
def _unreachable(fields: _Fields) -> Instruction:
    return Instruction(VOID, "unreachable", [], [])


@_reads(InstructionCode.PHI)
def _phi(fields: _Fields) -> Instruction:
    type = fields.type()
    pairs = fields.rest()  # These are pairs of a value and a block. Fast-math flags may follow them.
    return Instruction(type, "phi", [len(fields.values) - _signed(field) for field in pairs[:-1:2]], pairs[1::2])


@_reads(InstructionCode.ALLOCA)
def _alloca(fields: _Fields) -> Instruction:
    type = fields.type()
    fields.type()  # This is the type of the count.
    count = fields.number()
    flags = fields.number()
    content = type if flags & _ALLOCA_HAS_TYPE else type.parts[0]
    pointer = Type("pointer", fields.module.space(0), [content])
    return Instruction(pointer, "alloca", [count], (content, decode_alignment(flags)))


@_reads(InstructionCode.LOAD)
def _load(fields: _Fields) -> Instruction:
    address, pointer = fields.typed()
    # Older files leave the type to the pointer's, and go straight on to the last two fields.
    type = fields.type() if len(fields.left) > 2 else pointer.parts[0]
    return Instruction(type, "load", [address], fields.alignment_and_volatility())


@_reads(InstructionCode.OLD_STORE)
def _older_store(fields: _Fields) -> Instruction:
    return Instruction(VOID, "store", [fields.typed_value(), fields.value()], fields.alignment_and_volatility())


@_reads(InstructionCode.EXTRACT_VALUE)
def _extract_value(fields: _Fields) -> Instruction:
    whole, type = fields.typed()
    span, part = type.span(fields.rest())
    return Instruction(part, "extractvalue", [whole], span)


@_reads(InstructionCode.INSERT_VALUE)
def _insert_value(fields: _Fields) -> Instruction:
    whole, type = fields.typed()
    part = fields.typed_value()
    span, _ = type.span(fields.rest())
    return Instruction(type, "insertvalue", [whole, part], span)


@_reads(InstructionCode.COMPARE)
def _compare(fields: _Fields) -> Instruction:
    a, type = fields.typed()
    b = fields.value()
    predicate = fields.number()
    result = Type("vector", type.number, [BOOL]) if type.kind == "vector" else BOOL
    return Instruction(result, "fcmp" if predicate <= _LAST_FLOAT_PREDICATE else "icmp", [a, b], predicate)


@_reads(InstructionCode.SELECT)
def _select(fields: _Fields) -> Instruction:
    a, type = fields.typed()
    b = fields.value()
    return Instruction(type, "select", [fields.typed_value(), a, b])


@_reads(InstructionCode.OLD_GEP)
@_reads(InstructionCode.OLD_INBOUNDS_GEP)
def _older_path(fields: _Fields) -> Instruction:
    """In older files, later records take their types from this pointer's, so its pointee is worked out."""
    base, pointer = fields.typed()
    operands = [base]
    type = Type("array", 0, pointer.parts)
    while fields.left:
        operands.append(fields.typed_value())
        index = fields.values[operands[-1]] if type.kind == "struct" else None
        member = index.bits if isinstance(index, Constant) else None
        type = type.parts[member or 0]
    return Instruction(Type("pointer", pointer.number, [type]), "getelementptr", operands, pointer.parts[0])


@_reads(InstructionCode.CALL)
def _call(fields: _Fields) -> Instruction:
    """The callee is the last operand. The detail is the alignment of each argument, where it is declared."""
    attributes = fields.module.attributes[fields.number()]
    flags = fields.number()
    fast_math = fields.number() if flags & _CALL_HAS_FAST_MATH else 0
    stated = fields.type() if flags & _CALL_HAS_TYPE else None
    callee = fields.typed_value()
    function = fields.values[callee] if callee < len(fields.values) else None
    if not isinstance(function, Function):
        raise UnsupportedError("indirect calls are not supported")
    if any(key == AttributeKey.BY_VALUE for _, key in attributes):
        name, *_ = *plain_names(function.name), function.name
        raise UnsupportedError(f"the function {name} has no definition, or takes a struct that is copied (byval)")
    signature = stated or function.signature
    arguments = [fields.value() for _ in signature.parameters]
    alignments = [attributes.get((index, AttributeKey.ALIGNMENT), 1) for index in range(len(arguments))]
    return Instruction(signature.result, "call", [*arguments, callee], alignments, bool(fast_math & _MAY_APPROXIMATE))


@_reads(InstructionCode.GEP)
def _path(fields: _Fields) -> Instruction:
    fields.number()  # The flags only make promises, such as `inbounds`.
    content = fields.type()
    base, type = fields.typed()
    operands = [base]
    while fields.left:
        operands.append(fields.typed_value())
    return Instruction(type, "getelementptr", operands, content)


@_reads(InstructionCode.STORE)
def _store(fields: _Fields) -> Instruction:
    return Instruction(VOID, "store", [fields.typed_value(), fields.typed_value()], fields.alignment_and_volatility())


@_reads(InstructionCode.UNOP)
def _negate(fields: _Fields) -> Instruction:
    a, type = fields.typed()
    return Instruction(type, "fneg", [a])


@_reads(InstructionCode.FREEZE)
def _freeze(fields: _Fields) -> Instruction:
    a, type = fields.typed()
    return Instruction(type, "freeze", [a])


_IGNORED = {InstructionCode.DECLARE_BLOCKS, InstructionCode.OPERAND_BUNDLE, *InstructionCode.DEBUG}
_REFUSED = {
    InstructionCode.INVOKE: "invoke",
    InstructionCode.VA_ARG: "va_arg",
    InstructionCode.INDIRECT_BR: "indirectbr",
    InstructionCode.FENCE: "fence",
    InstructionCode.LOAD_ATOMIC: "load atomic",
    InstructionCode.STORE_ATOMIC: "store atomic",
    InstructionCode.CMPXCHG: "cmpxchg",
    InstructionCode.OLD_ATOMIC_RMW: "atomicrmw",
    InstructionCode.ATOMIC_RMW: "atomicrmw",
}


def read_body(
    module: Module, function: Function, block: Block, find_line: Callable[[list[int]], Location | None] | None
) -> None:
    function.parameters = [Value(type) for type in function.signature.parameters]
    values = function.values = module.values + function.parameters
    for constants in block.blocks(BlockId.CONSTANTS):
        read_constants(module.types, values, constants)
    instructions = []
    instruction = None
    location = None
    for code, fields, _ in block.records:
        if code in _IGNORED:
            continue
        if code in (InstructionCode.DEBUG_LOC, InstructionCode.DEBUG_LOC_AGAIN):
            # The location follows its instruction.
            if find_line and instruction:
                location = find_line(fields) if code == InstructionCode.DEBUG_LOC else location
                instruction.location = location
            continue
        if code not in _READERS:
            raise UnsupportedError(f"the instruction {_REFUSED.get(code, f'of code {code}')} is not supported")
        instruction = _READERS[code](_Fields(module, values, fields))
        instructions.append(instruction)
        if instruction.type.kind != "void":
            values.append(instruction)
        if instruction.opcode in _TERMINATORS:
            function.blocks.append(instructions)
            instructions = []
