"""Values, instructions, regions and functions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pumice.ir.types import BOOL, VOID, Float, Type
from pumice.source import Location

if TYPE_CHECKING:
    from pumice.ir.flow import BasicBlock
    from pumice.ir.ops import Op


class Value:
    """A plain Value, and not one of a subclass, is a region's parameter or one of a construct's results."""

    __slots__ = ("type",)

    def __init__(self, type: Type) -> None:
        self.type = type


class Static(Value):
    """A value that no instruction defines, and that is visible everywhere."""

    __slots__ = ()


class Const(Static):
    """A scalar's bits, unsigned. In a vector or a matrix, every element has them. An array or a struct is all zeros."""

    __slots__ = ("bits",)

    def __init__(self, type: Type, bits: int) -> None:
        self.type = type
        self.bits = bits


class Undef(Static):
    """A value that nothing depends on. A pass may put any other in its place."""

    __slots__ = ()


_interned = lru_cache(maxsize=1 << 16)(Const)
undef = lru_cache(maxsize=None)(Undef)
FALSE = Const(BOOL, 0)
TRUE = Const(BOOL, 1)


def from_bits(type: Type, bits: int) -> Const:
    if type is BOOL:
        return TRUE if bits & 1 else FALSE
    return _interned(type, bits & ((1 << type.scalar.bits) - 1))


def const(type: Type, number: float) -> Const:
    scalar = type.scalar
    return from_bits(type, scalar.encode(number) if isinstance(scalar, Float) else int(number))


class Instr(Value):
    """An instruction is its own result, unless it is void. One that has several lists them in `results`."""

    __slots__ = ("args", "attr", "location", "op", "regions", "results")

    def __init__(
        self, op: Op, type: Type, args: list[Value], attr: Any = None, location: Location | None = None
    ) -> None:
        self.type = type
        self.op = op
        self.args = args
        self.attr = attr
        self.location = location
        self.regions: Sequence[Region] = ()
        self.results: Sequence[Value] = ()

    @property
    def outputs(self) -> Sequence[Value]:
        return self.results if self.type is VOID else (self,)

    @property
    def selector(self) -> Value:
        """Returns the value that steers a construct: a branch's operand, or the condition for another trip."""
        return self.regions[0].yields[0] if len(self.regions) == 1 else self.args[0]

    def uses(self) -> Sequence[Value]:
        """Returns the operands, and what this instruction's own regions yield. Nested instructions have their own."""
        if not self.regions:
            return self.args
        return [*self.args, *(value for region in self.regions for value in region.yields)]

    def definitions(self) -> Sequence[Value]:
        """Returns the outputs, and the parameters of this instruction's own regions."""
        if not self.regions:
            return self.outputs
        return [*(param for region in self.regions for param in region.params), *self.results]

    def walk(self) -> list[Instr]:
        """Returns this instruction and all those nested in it."""
        return _walk([self], [])


class Region:
    __slots__ = ("body", "params", "yields")

    def __init__(self, params: Sequence[Value] = (), yields: Sequence[Value] = ()) -> None:
        self.params = list(params)
        self.body: list[Instr] = []
        self.yields = list(yields)

    def walk(self) -> list[Instr]:
        """Returns every instruction at every depth, in the order of the text."""
        return _walk(self.body, [])

    @property
    def nexts(self) -> list[Value]:
        """Returns the values that a loop's region gives to its parameters for the next trip."""
        return self.yields[1 : 1 + len(self.params)]

    @property
    def exits(self) -> list[Value]:
        """Returns the values that a loop's region gives to the loop's results."""
        return self.yields[1 + len(self.params) :]


def walk(instrs: Sequence[Instr]) -> list[Instr]:
    """Returns these instructions and all those nested in them, in the order of the text."""
    return _walk(instrs, [])


def _walk(body: Sequence[Instr], found: list[Instr]) -> list[Instr]:
    for instr in body:
        found.append(instr)
        if instr.regions:
            for region in instr.regions:
                if region.body:
                    _walk(region.body, found)
    return found


class Function:
    """A front end that meets jumps leaves a flow graph in `flow`, which runs before the region's body."""

    __slots__ = ("flow", "name", "region")

    def __init__(self, name: str, region: Region | None = None) -> None:
        self.name = name
        self.region = region or Region()
        self.flow: BasicBlock | None = None
