"""Where a kernel's global variables live.

Tables go in the kernel's constant data. The other constant globals are those that function constants decide:
they are private, and set at the start of each thread, so that they fold away.
"""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.frontends.air import samplers
from pumice.frontends.air.metadata import function_constants
from pumice.frontends.air.stages import binding
from pumice.frontends.air.syntax import Aggregate, Constant, Data, Global, Module, Value
from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import CONSTANT_WORD, IS_DEFINED, Lifetime, Symbol
from pumice.ir.builder import Builder
from pumice.ir.shader import Declarations, Root
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I64, SAMPLER, Space, align_up
from pumice.library.sampler import descriptor

_LARGEST_FOLDED = 16  # A constant of up to this many bytes is a scalar or a vector. A larger one is a table.
_LARGEST_TABLE = 16 << 20
_SAMPLER_ARGUMENTS = 16  # Metal allows a function this many.
_WORD_BYTES = 4


class Globals:
    def __init__(self, module: Module, stage: str, declared: Declarations) -> None:
        self.module = module
        self.stage = stage
        self.declared = declared
        self.symbols: dict[Global, Symbol] = {}
        self.offsets: dict[Global, int] = {}  # in the constant data
        self.sampler_offsets: dict[int, int] = {}  # by the bits of the state
        self.bindings: dict[Global, int] = {}
        self.data = bytearray()

    def address(self, builder: Builder, variable: Global) -> Term:
        space = variable.type.space
        size = variable.content.size
        if variable.name.startswith(samplers.STATE_NAME):
            return self.sampler(builder, variable)
        alignment = max(variable.alignment, variable.content.alignment, _WORD_BYTES)
        if space is Space.GENERIC and variable.read_only and size > _LARGEST_FOLDED:
            if variable not in self.offsets:
                self.offsets[variable] = self.append(self.image(variable), alignment)
            return self.data_address(builder, self.offsets[variable])
        if space is Space.GLOBAL:
            raise UnsupportedError(f"the device variable {variable.name} is not supported")
        # Apple's compiler accepts an initializer here, and stores nothing. MLX has some of zeros, and needs none.
        if space is Space.SHARED and variable.initializer is not None and any(self.image(variable)):
            raise UnsupportedError("an initial value of a threadgroup variable, other than zero, is not supported")
        home = Space.SHARED if space is Space.SHARED else Space.PRIVATE
        symbol = Symbol(variable.name, home, max(size, 1), alignment, Lifetime.THREAD)
        address = query(builder, ops.ADDRESS, self.symbols.setdefault(variable, symbol))
        return address.apply(ops.TO_GENERIC, attr=home) if space is Space.GENERIC else address

    def sampler(self, builder: Builder, variable: Global) -> Term:
        """In a kernel, a constexpr sampler is constant data. In graphics it is a descriptor, after the arguments'."""
        bits = int.from_bytes(self.image(variable), "little")
        if self.stage == "compute":
            return self.constant_sampler(builder, bits)
        if variable not in self.bindings:
            number = binding(self.stage, "sampler", _SAMPLER_ARGUMENTS + len(self.declared.samplers))
            root = Root(variable.name, SAMPLER, Space.HANDLES, {"DescriptorSet": 0, "Binding": number})
            self.declared.roots.append(root)
            self.declared.samplers[root] = samplers.describe(bits)
            self.bindings[variable] = number
        return constant(builder, I64, self.bindings[variable])

    def constant_sampler(self, builder: Builder, bits: int) -> Term:
        if bits not in self.sampler_offsets:
            self.sampler_offsets[bits] = self.append(descriptor(samplers.decode(bits), []), I64.size)
        return self.data_address(builder, self.sampler_offsets[bits])

    def sampler_address(self, sampler: Term, states: list[int]) -> Term:
        """A sampler of Metal source holds its state if it is constexpr, and otherwise its address."""
        address = sampler
        for bits in states:
            address = sampler.eq(bits).select(self.constant_sampler(sampler.builder, bits), address)
        return address

    def is_defined(self, builder: Builder, variable: Value) -> Term:
        number = next(found.number for found in function_constants(self.module) if found.variable is variable)
        return query(builder, ops.FUNCTION_CONSTANT, number + IS_DEFINED * CONSTANT_WORD).ne(0)

    def append(self, data: bytes, alignment: int) -> int:
        """Adds to the constant data, and returns the offset there."""
        offset = align_up(len(self.data), alignment)
        self.data += bytes(offset - len(self.data)) + data
        return offset

    @staticmethod
    def data_address(builder: Builder, offset: int) -> Term:
        return query(builder, ops.LAUNCH_VALUE, LaunchValue.CONSTANT_DATA) + offset

    def image(self, variable: Global) -> bytes:
        """Returns the bytes of a variable's initial value."""
        if variable.initializer is None or variable.content.size > _LARGEST_TABLE:
            raise UnsupportedError(f"{variable.name} is external, or larger than {_LARGEST_TABLE >> 20} MB")
        image = bytearray(variable.content.size)

        def put(value: Value, offset: int) -> None:
            if isinstance(value, Aggregate):
                for index, item in enumerate(value.items):
                    put(self.module.values[item], offset + value.type.member(index).offset)
            elif isinstance(value, Data):
                data = b"".join(number.to_bytes(value.type.parts[0].size, "little") for number in value.numbers)
                image[offset : offset + len(data)] = data
            elif not isinstance(value, Constant):
                raise UnsupportedError(f"the addresses in the table {variable.name} are not supported")
            elif value.bits:
                for at, leaf in value.type.leaves:
                    image[offset + at : offset + at + leaf.size] = value.bits.to_bytes(leaf.size, "little")

        put(self.module.values[variable.initializer], 0)
        return bytes(image)
