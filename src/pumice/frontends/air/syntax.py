"""A module of LLVM, as read. Operands are numbers of values, which may stand later in the table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from pumice.frontends.air.types import Type


@dataclass(eq=False)
class Value:
    """As it stands, a function's parameter."""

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
    opcode: str
    operands: list[int]
    detail: Any = None
    fast: bool = False  # a float operation may be approximate
    constant: bool = False  # an expression, which stands in no block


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
    # Named nodes, as nested lists of strings, integers and other values.
    metadata: dict[str, list[Any]] = field(default_factory=dict)
    # For each list of attributes: by parameter number and attribute, its value.
    attributes: list[dict[tuple[int, int], int]] = field(default_factory=lambda: [{}])
