"""The arguments that the functions in the tables of SPIR-V's instructions take."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from pumice.ir import ops
from pumice.ir.attributes import FloatMode, Native
from pumice.ir.builder import Builder
from pumice.ir.terms import Term
from pumice.ir.types import I64, VOID, Handle, Image, Pointer, Space, Type, integer, parts_of

Whole = dict[str, Callable[..., list[Term] | None]]
Each = dict[str, Callable[..., Term]]


class Operand(list[Term]):
    """A value's scalars, in order. A pointer is an address in `space`, and so is a handle."""

    def __init__(self, type: Type, scalars: Iterable[Term], space: Space = Space.GLOBAL) -> None:
        super().__init__(scalars)
        self.type: Any = type
        self.space = space


class Use:
    """One use of an instruction: where to build it, its result's type, and whether its arithmetic may fuse."""

    def __init__(self, builder: Builder, attr: Native, type: Type, has_samplers: bool = False) -> None:
        self.builder = builder
        self.has_samplers = has_samplers
        self.name = attr.name
        self.type: Any = type
        self.mode = FloatMode(fuse=not attr.precise, loose=True)

    def product(self, a: Term, b: Term) -> Term:
        return a.apply(ops.FMUL, b, attr=self.mode)

    def dot(self, a: Iterable[Term], b: Iterable[Term]) -> Term:
        total, *rest = map(self.product, a, b)
        for product in rest:
            total = total.apply(ops.FADD, product, attr=self.mode)
        return total


def signless(scalar: Type) -> Type:
    return integer(scalar.bits) if scalar.signed else scalar


@cache
def leaf_types(type: Type, signs: bool = False) -> list[Type]:
    """Returns the types of a value's scalars. A handle is an address, and an image that has a sampler is two."""
    if isinstance(type, Handle | Pointer):
        has_sampler = isinstance(type, Image) and type.use == "sampled"
        return [I64, I64] if has_sampler else [I64]
    if parts := parts_of(type):
        return [leaf for part in parts for leaf in leaf_types(part, signs)]
    if type is VOID:
        return []
    return [type if signs else signless(type)]
