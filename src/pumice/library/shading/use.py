"""What the code for an instruction is told."""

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
    def __init__(self, builder: Builder, attr: Native, type: Type) -> None:
        self.builder, self.name = builder, attr.name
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
    """An image that has a sampler is two addresses."""
    if isinstance(type, Handle | Pointer):
        return [I64] * (2 if isinstance(type, Image) and type.use == "sampled" else 1)
    if parts := parts_of(type):
        return [leaf for part in parts for leaf in leaf_types(part, signs)]
    return [] if type is VOID else [type if signs else signless(type)]
