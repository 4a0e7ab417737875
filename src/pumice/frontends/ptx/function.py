"""The state of a function being translated, and the reading and writing of its operands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.ptx.linker import Linker, encode
from pumice.frontends.ptx.names import Meaning, Memory, Register, Scope
from pumice.frontends.ptx.special_registers import (
    REFUSED_REGISTERS,
    SPECIAL_REGISTERS,
    VECTOR_REGISTERS,
    WORKSPACE_REGISTERS,
)
from pumice.frontends.ptx.syntax import Declaration, Group, Name, Number, Operand, Routine
from pumice.frontends.ptx.types import B64, PtxType
from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Symbol, Variable
from pumice.ir.builder import Builder
from pumice.ir.flow import BasicBlock
from pumice.ir.nodes import Function, Value, from_bits
from pumice.ir.signature import Signature
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import BOOL, I32, I64, Space, Type, integer
from pumice.library.named_barriers import NamedBarriers
from pumice.source import Location

SPACES = {
    "": Space.GENERIC,
    "global": Space.GLOBAL,
    "const": Space.CONSTANT,
    "shared": Space.SHARED,
    "local": Space.PRIVATE,
    "param": Space.PARAM,
}
_ELEMENTS = {letter: index for letters in ("xyzw", "rgba") for index, letter in enumerate(letters)}


@dataclass
class Translation:
    """What the functions of one kernel share."""

    linker: Linker
    signature: Signature
    functions: dict[Routine, Function] = field(default_factory=dict)
    symbols: dict[Declaration, Symbol] = field(default_factory=dict)
    named_barriers: NamedBarriers | None = None
    stack: Symbol | None = None  # for alloca
    last_error: Symbol | None = None  # for the device runtime
    is_parent: bool = False  # whether the kernel may call the device runtime

    def function(self, routine: Routine) -> Function:
        return self.functions.setdefault(routine, Function(routine.name))

    def memory(self, declaration: Declaration) -> Memory:
        space = Space.PRIVATE if declaration.space == "param" else SPACES[declaration.space]
        if space in (Space.SHARED, Space.PRIVATE):
            size = 0 if declaration.linkage == "extern" else max(declaration.size, 1)
            symbol = Symbol(declaration.name, space, size, max(declaration.aligned_to, 4))
            return Memory(space, self.symbols.setdefault(declaration, symbol), declaration)
        if declaration not in self.linker.offsets:
            raise CompileError(f"{declaration.name} is declared, but no linked file defines it", declaration.location)
        return Memory(space, self.linker.offsets[declaration], declaration)


class Address(NamedTuple):
    space: Space
    at: Term


class FunctionState:
    """Within a block, registers are values. Only those that another block reads are stored to variables."""

    def __init__(self, translation: Translation, routine: Routine) -> None:
        self.translation = translation
        self.routine = routine
        self.builder = Builder()
        self.module_registers = Scope(None)
        self.scope = Scope(self.module_registers if routine.is_kernel else None)
        self.end = BasicBlock()
        self.depot: Symbol | None = None  # the object into which LLVM has packed the function's local objects
        self.carry = Variable("carry", BOOL)
        self.exited = Variable("exited", BOOL)
        self.assignments: dict[BasicBlock, dict[Variable, Value]] = {}
        self.read_elsewhere: set[Variable] = set()
        self.start(BasicBlock())

    def start(self, block: BasicBlock) -> None:
        self.block = block
        self.builder.body = block.region.body
        self.assigned: dict[Variable, Value] = {}
        self.assignments[block] = self.assigned
        self.fetched: dict[Variable, Value] = {}

    def leave(self, target: BasicBlock) -> None:
        """Ends the block with a jump. What follows is unreachable until it has a label."""
        self.block.jump(target)
        self.start(BasicBlock())

    def leave_if(self, condition: Value, target: BasicBlock) -> None:
        following = BasicBlock()
        self.block.branch(condition, [target, following])
        self.start(following)

    def finish(self) -> None:
        """Makes each block store the last value of the registers that other blocks read."""
        for block, assigned in self.assignments.items():
            builder = Builder(block.region)
            for variable, value in assigned.items():
                if variable in self.read_elsewhere:
                    builder.set(variable, value)

    def get(self, variable: Variable) -> Term:
        value = self.assigned.get(variable) or self.fetched.get(variable)
        if value is None:
            value = self.builder.get(variable)
            self.fetched[variable] = value
            self.read_elsewhere.add(variable)
        return Term(self.builder, value)

    def set(self, variable: Variable, term: Term) -> None:
        self.assigned[variable] = term.value

    def lookup(self, name: Name) -> Meaning | None:
        if (meaning := self.scope.find(name.text)) is not None:
            return meaning
        symbol = self.translation.linker.find(self.routine.unit, name.text)
        return self.translation.memory(symbol) if isinstance(symbol, Declaration) else symbol

    def resolve(self, operand: Operand) -> Meaning:
        if not isinstance(operand, Name):
            raise CompileError("expected a name", operand.location)
        meaning = self.lookup(operand)
        if meaning is not None:
            return meaning
        if self.module_registers.find(operand.text):
            raise UnsupportedError(
                f"{operand.text} is a register of the whole module, which only a kernel may use", operand.location
            )
        raise CompileError(f"{operand.text} is not declared", operand.location)

    def address_of(self, memory: Memory) -> Term:
        if isinstance(memory.place, Symbol):
            return query(self.builder, ops.ADDRESS, memory.place)
        if isinstance(memory.place, Value):
            return Term(self.builder, memory.place)
        if memory.space is Space.GLOBAL:
            return query(self.builder, ops.LAUNCH_VALUE, LaunchValue.MODULE_DATA) + memory.place
        return constant(self.builder, I32, memory.place)

    def array_element(self, name: Name) -> Address:
        """Returns the address of `array[index]`. The index counts elements, not bytes."""
        memory = self.resolve(name)
        if not isinstance(memory, Memory) or not memory.declaration.shape:
            raise CompileError(f"{name.text} is not an array", name.location)
        array = memory.declaration
        start = self.address_of(memory)
        index = self.array_index(name.subscript, start.type, name.location)
        if len(array.shape) > 1 and index.known != 0:
            # ptxas takes a single index, and the ISA does not say whether it counts rows or elements.
            raise UnsupportedError("an index into an array of several dimensions is not supported", name.location)
        return Address(memory.space, start + index * (array.type.size * array.lanes))

    def array_index(self, index: Operand | None, type: Type, location: Location) -> Term:
        if isinstance(index, Number) and isinstance(index.value, int):
            return constant(self.builder, type, index.value)
        if isinstance(index, Name):
            register = self.resolve(index)
            if isinstance(register, Register) and register.type.kind in "bus":
                value = self.read(index._replace(offset=0), register.type)
                return value.resize(type, register.type.signed) + index.offset
        raise CompileError("an index must be an integer, or an integer register plus a constant", location)

    def element(self, name: Name, register: Register) -> Variable:
        """Returns a scalar register's variable, or that of the element which a selector such as `.x` picks."""
        count = len(register.variables)
        if count == 1 and not name.selector:
            return register.variables[0]
        index = _ELEMENTS.get(name.selector)
        if count == 1 or index is None or index >= count:
            raise CompileError(f"{name.text} is used here as what it is not: a vector or a scalar", name.location)
        return register.variables[index]

    def elements(self, operand: Operand, count: int | None = None) -> Sequence[Operand]:
        """Returns the parts of `{a, b}` or of a vector register. Any other operand is its own only part."""
        found = [operand]
        if isinstance(operand, Group) and operand.opener == "{":
            found = operand.items
        elif isinstance(operand, Name) and not operand.selector:
            register = self.scope.find(operand.text)
            if isinstance(register, Register) and len(register.variables) > 1:
                found = [operand._replace(selector=letter) for letter in "xyzw"[: len(register.variables)]]
            elif register is None and operand.text in VECTOR_REGISTERS:
                found = [operand._replace(selector=letter) for letter in "xyzw"]
        if count not in (None, len(found)):
            raise CompileError(f"expected {count} elements, but found {len(found)}", operand.location)
        return found

    def read(self, operand: Operand, type: PtxType, relaxed: bool = False) -> Term:
        """With `relaxed`, a register may be wider than the type, as for ld, st and cvt."""
        if variable := self.plain_register(operand, type):
            return self.get(variable).bitcast(type.ir)
        if isinstance(operand, Number):
            return Term(self.builder, from_bits(type.ir, encode(operand, type)))
        if isinstance(operand, Group):
            raise CompileError("expected a register or a constant", operand.location)
        meaning = self.lookup(operand)
        if operand.subscript:
            term = self.array_element(operand).at
        elif isinstance(meaning, Register):
            term = self.get(self.element(operand, meaning))
            self.check_width(operand, meaning.type, type, relaxed)
        else:
            term = self.constant_or_special(operand, meaning)
        if term.width != type.bits:
            term = term.bits().resize(integer(type.bits))
        if operand.offset:
            term = term.bits() + operand.offset
        if operand.negated and type.kind != "p":
            raise CompileError("this operand cannot be negated", operand.location)
        return ~term if operand.negated else term.bitcast(type.ir)

    def plain_register(self, operand: Operand, type: PtxType) -> Variable | None:
        """Returns the variable of a bare name for a scalar register of the type's width, which most operands are."""
        if not isinstance(operand, Name) or operand.selector or operand.offset or operand.negated or operand.subscript:
            return None
        register = self.scope.find(operand.text)
        if isinstance(register, Register) and len(register.variables) == 1 and register.type.bits == type.bits:
            return register.variables[0]
        return None

    def constant_or_special(self, name: Name, meaning: Meaning | None) -> Term:
        if isinstance(meaning, Memory):
            if name.selector or name.generic or name.mask:
                raise CompileError("an address must be a name plus a constant", name.location)
            return self.address_of(meaning)
        if isinstance(meaning, Routine):
            return constant(self.builder, I64, self.translation.linker.numbers.get(meaning, 0))
        if self.translation.is_parent and name.text in WORKSPACE_REGISTERS:
            return constant(self.builder, I32, 0)  # a parent is never cooperative, and its workspace is for children
        if special := SPECIAL_REGISTERS.get(f"{name.text}.{name.selector}".rstrip(".")):
            return special(self.builder)
        if name.text.startswith(REFUSED_REGISTERS):
            raise UnsupportedError(f"the special register {name.text} is not supported", self.builder.location)
        self.resolve(name)
        raise CompileError(f"{name.text} is not a value", name.location)

    def check_width(self, name: Name, have: PtxType, want: PtxType, relaxed: bool) -> None:
        if have.bits != want.bits and not (relaxed and have.bits > want.bits > 1):
            raise CompileError(f"{name.text} is .{have.name}, but this operand is .{want.name}", name.location)

    def write(self, operand: Operand, term: Term, type: PtxType, relaxed: bool = False) -> None:
        if (plain := self.plain_register(operand, type)) and term.type is plain.type:
            self.assigned[plain] = term.value
            return
        if isinstance(operand, Name) and operand.text == "_":
            return
        register = self.resolve(operand)
        assert isinstance(operand, Name)
        if not isinstance(register, Register) or operand.offset or operand.negated or operand.subscript:
            raise CompileError("a destination must be a register", operand.location)
        self.check_width(operand, register.type, type, relaxed)
        variable = self.element(operand, register)
        if term.width != variable.type.bits:
            term = term.bits().resize(integer(variable.type.bits), type.signed)
        self.set(variable, term.bitcast(variable.type))

    def address(self, operand: Operand, space: Space) -> Address:
        """Reads `[base + offset]` or `array[index]`. A variable's name brings its own space."""
        if isinstance(operand, Name) and operand.subscript:
            return self.array_element(operand)
        if not isinstance(operand, Group) or operand.opener != "[" or len(operand.items) != 1:
            raise CompileError("expected an address in brackets", operand.location)
        (base,) = operand.items
        if space is Space.PARAM and not self.routine.is_kernel:
            space = Space.PRIVATE
        if not isinstance(base, Name):
            return Address(space, self.read(base, B64).resize(space.address_type))
        meaning = self.resolve(base)
        if base.negated or (base.selector and isinstance(meaning, Memory)):
            raise CompileError("an address must be a name plus a constant", base.location)
        if isinstance(meaning, Memory):
            space = meaning.space
            at = self.address_of(meaning)
        elif isinstance(meaning, Register) and meaning.type.bits >= 16:
            at = self.get(self.element(base, meaning)).bits().resize(space.address_type)
        else:
            raise CompileError(f"{base.text} is not an address", base.location)
        return Address(space, at + base.offset if base.offset else at)
