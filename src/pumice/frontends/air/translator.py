"""Turns LLVM's functions into flow graphs. Each value becomes a list of scalars, and each phi some variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from pumice.errors import UnsupportedError
from pumice.frontends.air import intrinsics, memory, syntax
from pumice.frontends.air.arithmetic import RULES, pointer_from, widened
from pumice.frontends.air.globals import Globals
from pumice.frontends.air.syntax import Aggregate, Constant, Data, Global, Instruction
from pumice.frontends.air.types import Type
from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol, Variable
from pumice.ir.builder import Builder
from pumice.ir.flow import BasicBlock
from pumice.ir.nodes import Function, Value, from_bits, undef
from pumice.ir.terms import Term, constant, join, query, terms
from pumice.ir.types import I32, I64, Space

Scalars = list[Term]


@dataclass
class Translation:
    """What the functions of one kernel share."""

    globals: Globals
    functions: dict[syntax.Function, Function] = field(default_factory=dict)

    def call(self, builder: Builder, callee: syntax.Function, arguments: Sequence[Term]) -> Scalars:
        if callee not in self.functions:
            self.functions[callee] = Function(callee.name)
            _Body(self, callee).run()
        types = [leaf.type.ir for leaf in callee.signature.result.leaves]
        return terms(builder, builder.call(self.functions[callee], [term.value for term in arguments], types))


class Operands:
    """The scalars of constants and globals, which are built wherever they are used."""

    def __init__(self, globals: Globals, values: list[syntax.Value], builder: Builder) -> None:
        self.globals = globals
        self.values = values
        self.builder = builder

    def read(self, number: int) -> Scalars:
        return self.scalars(self.values[number])

    def scalars(self, value: syntax.Value) -> Scalars:
        if isinstance(value, Constant):
            return [self.number(leaf.type, value.bits) for leaf in value.type.leaves]
        if isinstance(value, Data):
            return [self.number(value.type.parts[0], bits) for bits in value.numbers[: value.type.length]]
        if isinstance(value, Aggregate):
            return [term for item in value.items[: value.type.length] for term in self.read(item)]
        if isinstance(value, Global):
            return [self.globals.address(self.builder, value)]
        if not isinstance(value, Instruction):
            raise UnsupportedError("the address of a function is not supported")
        return self.compute(value)

    def number(self, type: Type, bits: int | None) -> Term:
        if bits is None:
            return Term(self.builder, undef(type.ir))
        if type.kind == "pointer":
            return pointer_from(constant(self.builder, I64, bits), type)
        return Term(self.builder, from_bits(type.ir, bits))

    def compute(self, i: Instruction) -> Scalars:
        operands = [self.read(number) for number in i.operands]
        if rule := RULES.get(i.opcode):
            type = self.values[i.operands[-1]].type.scalar
            if i.opcode == "select" and len(operands[0]) == 1:
                operands[0] = operands[0] * len(operands[-1])  # One condition serves for every element.
            return [rule(i, type, *elements) for elements in zip(*operands, strict=True)]
        # Every other instruction has a method of its name below.
        if not hasattr(Operands, f"_{i.opcode}"):
            raise UnsupportedError(f"the instruction {i.opcode} is not supported")
        results: Scalars = getattr(self, f"_{i.opcode}")(i, *operands)
        return results

    def _getelementptr(self, i: Instruction, base: Scalars, *indices: Scalars) -> Scalars:
        if i.type.kind != "pointer" or any(len(index) != 1 for index in indices):
            raise UnsupportedError("vectors of pointers are not supported")
        (address,) = base
        type = Type("array", 0, [i.detail])  # The first index steps over whole pointees.
        constant_offset = 0
        for (index,), number in zip(indices, i.operands[1:], strict=True):
            index = widened(index, self.values[number].type, signed=True).resize(address.type, signed=True)
            if index.known is None:
                type = type.parts[0]
                address += index * type.size
            else:
                offset, type = type.member(index.known)
                constant_offset += offset
        return [address + constant_offset]

    def _bitcast(self, i: Instruction, scalars: Scalars) -> Scalars:
        source = self.values[i.operands[0]].type.scalar
        count = len(i.type.leaves)
        if source.kind == "pointer":
            return scalars
        if source.has_odd_width or i.type.scalar.has_odd_width:
            raise UnsupportedError("a bitcast that involves an integer of an odd width is not supported")
        if count > len(scalars):
            scalars = [part for scalar in scalars for part in scalar.split(count // len(scalars))]
        elif count < len(scalars):
            step = len(scalars) // count
            scalars = [join(scalars[start : start + step]) for start in range(0, len(scalars), step)]
        return [scalar.bitcast(i.type.scalar.ir) for scalar in scalars]

    def _extractelement(self, i: Instruction, vector: Scalars, index: Scalars) -> Scalars:
        chosen = vector[0]
        for position, element in enumerate(vector[1:], 1):
            chosen = index[0].eq(position).select(element, chosen)
        return [chosen]

    def _insertelement(self, i: Instruction, vector: Scalars, new: Scalars, index: Scalars) -> Scalars:
        return [index[0].eq(position).select(new[0], element) for position, element in enumerate(vector)]

    def _shufflevector(self, i: Instruction, first: Scalars, second: Scalars, mask: Scalars) -> Scalars:
        length = self.values[i.operands[0]].type.number
        elements: dict[int | None, Term] = dict([*enumerate(first), *enumerate(second, length)])
        return [elements.get(index.known, self.number(i.type.scalar, None)) for index in mask]

    def _extractvalue(self, i: Instruction, whole: Scalars) -> Scalars:
        return list(whole[i.detail])

    def _insertvalue(self, i: Instruction, whole: Scalars, part: Scalars) -> Scalars:
        return [*whole[: i.detail.start], *part, *whole[i.detail.stop :]]

    def _alloca(self, i: Instruction, count: Scalars) -> Scalars:
        content, alignment = i.detail
        if count[0].known is None:
            raise UnsupportedError("an alloca whose size is not constant is not supported")
        size = max(content.size * count[0].known, 1)
        symbol = Symbol("local", Space.PRIVATE, size, max(alignment, content.alignment, I32.size))
        address = query(self.builder, ops.ADDRESS, symbol)
        return [address.apply(ops.TO_GENERIC, attr=Space.PRIVATE) if i.type.space is Space.GENERIC else address]

    def _load(self, i: Instruction, address: Scalars) -> Scalars:
        alignment, volatile = i.detail
        return memory.load(address[0], Access(self.values[i.operands[0]].type.space, volatile), i.type, alignment)

    def _store(self, i: Instruction, address: Scalars, value: Scalars) -> Scalars:
        alignment, volatile = i.detail
        pointer, type = (self.values[number].type for number in i.operands)
        memory.store(address[0], Access(pointer.space, volatile), type, alignment, value)
        return []


def _variables(type: Type) -> list[Variable]:
    return [Variable("value", leaf.type.ir) for leaf in type.leaves]


class _Body(Operands):
    """Translates one function.

    In the IR's flow graphs a value stays in its block. `homes` records each value's block, and when another block
    first reads the value, its home stores it to some variables, its `carriers`.
    """

    def __init__(self, translation: Translation, source: syntax.Function) -> None:
        super().__init__(translation.globals, source.values, Builder())
        self.translation = translation
        self.source = source
        self.blocks = [BasicBlock() for _ in source.blocks]
        self.end = BasicBlock()
        self.block = self.blocks[0]
        self.homes: dict[syntax.Value, tuple[BasicBlock, Scalars]] = {}
        self.carriers: dict[syntax.Value, list[Variable]] = {}
        self.phis = {i: _variables(i.type) for block in source.blocks for i in block if i.opcode == "phi"}
        self.results = _variables(source.signature.result)

    def run(self) -> None:
        function = self.translation.functions[self.source]
        function.flow = self.block
        for parameter in self.source.parameters:
            values = [Value(leaf.type.ir) for leaf in parameter.type.leaves]
            function.region.params += values
            self.homes[parameter] = self.block, terms(self.builder, values)
        # In the order of a search from the entry, a block comes after those that define what it reads.
        order = [0]
        seen = {0}
        for index in order:
            self.block = self.blocks[index]
            *body, last = self.source.blocks[index]
            self.builder.body = self.block.region.body
            for i in body:
                self.builder.location = i.location or self.builder.location
                try:
                    self.homes[i] = self.block, self.instruction(i)
                except UnsupportedError as error:
                    raise UnsupportedError(error.message, error.location or self.builder.location) from None
            self.leave(index, last)
            order += [target for target in dict.fromkeys(last.detail) if target not in seen]
            seen.update(last.detail)
        function.region.yields = [Builder(function.region).get(variable) for variable in self.results]

    def scalars(self, value: syntax.Value) -> Scalars:
        if value not in self.homes:
            if isinstance(value, Instruction) and not value.constant:
                raise ValueError("a value is used before it is defined")
            return super().scalars(value)
        home, scalars = self.homes[value]
        if home is self.block:
            return scalars
        if value not in self.carriers:
            self.carriers[value] = _variables(value.type)
            _assign(Builder(home.region), self.carriers[value], scalars)
        return self.fetch(self.carriers[value])

    def fetch(self, variables: list[Variable]) -> Scalars:
        return terms(self.builder, [self.builder.get(variable) for variable in variables])

    def instruction(self, i: Instruction) -> Scalars:
        if i.opcode == "phi":
            return self.fetch(self.phis[i])
        if i.opcode != "call":
            return self.compute(i)
        *numbers, last = i.operands
        callee = self.values[last]
        assert isinstance(callee, syntax.Function)
        if callee.name.startswith(intrinsics.HINTS):
            return []
        if callee.name == "air.is_function_constant_defined":
            return [self.globals.is_defined(self.builder, self.underlying(numbers[0]))]
        arguments = [self.read(number) for number in numbers]
        if callee.name == "pumice.sampler_address":
            return [self.globals.sampler_address(arguments[0][0], self.constant_choices(numbers[0]))]
        if callee.blocks:
            return self.translation.call(self.builder, callee, [term for scalars in arguments for term in scalars])
        return intrinsics.translate(self.builder, i, callee, arguments, self.globals.stage)

    def constant_choices(self, number: int) -> list[int]:
        """Returns the constants among which selects and phis choose a value."""
        numbers = [number]
        for chosen in numbers:
            value = self.values[chosen]
            if isinstance(value, Instruction) and value.opcode in ("select", "phi"):
                choices = value.operands[1:] if value.opcode == "select" else value.operands
                numbers += [choice for choice in choices if choice not in numbers]
        values = [self.values[chosen] for chosen in numbers]
        return [value.bits for value in values if isinstance(value, Constant) and value.bits]

    def underlying(self, number: int) -> syntax.Value:
        """Returns a value without the bitcasts that typed pointers need."""
        value = self.values[number]
        if isinstance(value, Instruction) and value.opcode == "bitcast":
            return self.underlying(value.operands[0])
        return value

    def leave(self, index: int, i: Instruction) -> None:
        """Ends a block with its terminator.

        The block sets the phis of all its targets, and not only of the one taken. That is safe, since a phi is read
        at the start of its block, and the block that jumps there has set it last.
        """
        for target in dict.fromkeys(i.detail):
            for phi in self.source.blocks[target]:
                if phi in self.phis:
                    incoming = phi.operands[phi.detail.index(index)]
                    _assign(self.builder, self.phis[phi], self.read(incoming))
        operands = [self.read(number) for number in i.operands]
        targets = [self.blocks[n] for n in i.detail]
        if i.opcode == "ret" and operands:
            _assign(self.builder, self.results, operands[0])
        if len(targets) < 2:
            self.block.jump(targets[0] if targets else self.end)
        elif i.opcode == "br":
            self.block.branch(operands[0][0].value, targets)
        else:
            (tested,), *cases = operands
            choice = constant(self.builder, I32, len(targets) - 1)  # The default is the last target.
            for position, (case,) in enumerate(cases):
                choice = tested.eq(case).select(position, choice)
            self.block.branch(choice.value, targets)


def _assign(builder: Builder, variables: list[Variable], scalars: Scalars) -> None:
    for variable, scalar in zip(variables, scalars, strict=True):
        if scalar.type is not variable.type:
            raise ValueError("a value has the wrong type")
        builder.set(variable, scalar.value)
