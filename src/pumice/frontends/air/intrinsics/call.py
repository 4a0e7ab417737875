"""The first argument of every intrinsic's handler. Tables list the handlers by name, less the words that give types."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pumice.frontends.air.syntax import Instruction
from pumice.frontends.air.types import Type
from pumice.ir.builder import Builder
from pumice.ir.terms import Term


class Call(NamedTuple):
    builder: Builder
    instruction: Instruction
    type_words: list[str]  # These are the words of the function's name that give types, such as `s` and `v4i32`.
    parameters: list[Type]
    stage: str

    @property
    def result(self) -> Type:
        """The scalar type of the result."""
        return self.instruction.type.scalar

    @property
    def signed(self) -> bool:
        return "s" in self.type_words


Whole = dict[str, Callable[..., list[Term] | None]]  # These handlers take and give lists of scalars.
Each = dict[str, Callable[..., Term]]  # These handlers are applied to each element of a vector.
