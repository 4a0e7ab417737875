"""LLVM's types, with AIR's layout, and the scalars of the IR that stand for each."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.ir import types as ir
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.types import Space, align_up

# Constant memory is generic: it is a buffer, or else a global that function constants decide, kept in private memory.
SPACES = {0: Space.PRIVATE, 1: Space.GLOBAL, 2: Space.GENERIC, 3: Space.SHARED}
# In what Clang makes of Metal source, the default space is generic, as constant memory is here.
FROM_CLANG = {0: 2}
MAX_VALUE_BYTES = 1 << 19
_MATRIX_LENGTH = 64


def _next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


class Leaf(NamedTuple):
    """A part of a type, and where it lies in memory."""

    offset: int
    type: Type


@dataclass(eq=False)
class Type:
    """`parts` are a struct's members, a function's result and parameters, or the element or pointee.

    `number` is an integer's width, an array's or vector's length, or a pointer's address space.
    """

    kind: str
    number: int = 0
    parts: list[Type] = field(default_factory=list)
    packed: bool = False

    @cached_property
    def ir(self) -> ir.Type:
        """The IR's type for a scalar. An integer of an odd width is kept zero-extended in a wider one."""
        if self.kind == "int" and 0 < self.number <= 64:
            return ir.BOOL if self.number == 1 else ir.integer(max(8, _next_power_of_two(self.number)))
        if self.kind == "pointer":
            return self.space.address_type
        if self.kind not in ir.SCALARS:
            raise UnsupportedError(f"a value of the type {self.kind}{self.number or ''} is not supported")
        return ir.SCALARS[self.kind]

    @property
    def space(self) -> Space:
        if self.number not in SPACES:
            raise UnsupportedError(f"address space {self.number} is not supported")
        return SPACES[self.number]

    @property
    def has_odd_width(self) -> bool:
        """Whether this is an integer that does not fill its bytes in memory."""
        return self.kind == "int" and self.number != 8 * self.size

    @property
    def result(self) -> Type:
        """The result of a function type."""
        return self.parts[0]

    @property
    def parameters(self) -> list[Type]:
        """The parameters of a function type."""
        return self.parts[1:]

    @property
    def scalar(self) -> Type:
        return self.parts[0] if self.kind == "vector" else self

    @cached_property
    def alignment(self) -> int:
        if self.kind == "struct":
            return 1 if self.packed else max((part.alignment for part in self.parts), default=1)
        return self.parts[0].alignment if self.kind == "array" else self.size

    @cached_property
    def size(self) -> int:
        """The size in bytes, with any padding at the end."""
        if self.kind == "struct":
            return align_up(self.offsets[-1], self.alignment)
        if self.kind in ("array", "vector"):
            size = self.number * self.parts[0].size
            return size if self.kind == "array" else _next_power_of_two(size)
        return 8 if self.kind == "pointer" else self.ir.size

    @cached_property
    def offsets(self) -> list[int]:
        """The offsets of a struct's members, then that of its end."""
        offsets = [0]
        for part in self.parts:
            offsets[-1] = align_up(offsets[-1], 1 if self.packed else part.alignment)
            offsets.append(offsets[-1] + part.size)
        return offsets

    def member(self, index: int) -> Leaf:
        if self.kind == "struct":
            return Leaf(self.offsets[index], self.parts[index])
        return Leaf(index * self.parts[0].size, self.parts[0])

    @property
    def length(self) -> int:
        """How many members hold data. A `simdgroup_matrix` is a vector of 64, of which a lane has two."""
        if self.kind == "vector" and self.number == _MATRIX_LENGTH:
            return _MATRIX_LENGTH // WARP_SIZE
        return len(self.parts) if self.kind == "struct" else self.number

    @cached_property
    def leaves(self) -> list[Leaf]:
        """The scalars of a value of this type, in order."""
        if self.kind not in ("struct", "array", "vector"):
            return [] if self.kind == "void" else [Leaf(0, self)]
        if max(self.size, self.length) > MAX_VALUE_BYTES:
            raise UnsupportedError(f"a value of more than {MAX_VALUE_BYTES:,} bytes is not supported")
        members = map(self.member, range(self.length))
        return [Leaf(start + offset, leaf) for start, part in members for offset, leaf in part.leaves]

    def span(self, path: list[int]) -> tuple[slice, Type]:
        """Returns which leaves belong to the part that these indices reach, and that part's type."""
        start = 0
        type = self
        for index in path:
            if index >= type.length:
                raise IndexError("a member that does not exist")
            start += sum(len(type.member(before).type.leaves) for before in range(index))
            type = type.member(index).type
        return slice(start, start + len(type.leaves)), type


VOID = Type("void")
BOOL = Type("int", 1)
