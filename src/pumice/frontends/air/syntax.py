"""A module of LLVM, as read. Operands are numbers of values, which may stand later in the table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from pumice.frontends.air.types import Type
from pumice.source import Location


@dataclass(eq=False)
class Value:
    """The base of all values. A function's parameter is a plain `Value`."""

    type: Type


@dataclass(eq=False)
class Constant(Value):
    """A scalar's bits. 0 fits any type, and None is undefined."""

    bits: int | None


@dataclass(eq=False)
class Aggregate(Value):
    items: list[int]


@dataclass(eq=False)
class Data(Value):
    """An array or a vector of numbers."""

    numbers: list[int]


@dataclass(eq=False)
class Instruction(Value):
    """`detail` holds what is not a value, and depends on the opcode.

    getelementptr               the type that the first index steps over
    icmp, fcmp                  the number of the predicate
    extractvalue, insertvalue   the slice of the whole's scalars
    alloca                      the type and the alignment
    load, store                 the alignment, and whether the access is volatile
    call                        the alignment of each argument; the callee is the last operand
    phi                         the block that each operand comes from
    a terminator                its targets; a switch's default is the last
    """

    opcode: str
    operands: list[int]
    detail: Any = None
    fast: bool = False  # A fast float operation may be approximate.
    constant: bool = False  # A constant expression stands in no block.
    location: Location | None = None


@dataclass(eq=False)
class Global(Value):
    name: str
    content: Type
    initializer: int | None
    alignment: int
    read_only: bool


@dataclass(eq=False)
class Function(Value):
    """`values` is the module's table, then the parameters, then the body's own."""

    name: str
    signature: Type
    values: list[Value] = field(default_factory=list)
    parameters: list[Value] = field(default_factory=list)
    blocks: list[list[Instruction]] = field(default_factory=list)


@dataclass
class Module:
    types: list[Type] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    # The named nodes are nested lists of strings, integers and other values.
    metadata: dict[str, list[Any]] = field(default_factory=dict)
    # Each list of attributes maps a parameter's number and an attribute's key to the attribute's value.
    attributes: list[dict[tuple[int, int], int]] = field(default_factory=lambda: [{}])
    # This has AIR's number for each address space that the file numbers otherwise.
    spaces: dict[int, int] = field(default_factory=dict)

    def space(self, number: int) -> int:
        return self.spaces.get(number, number)
