"""What an intrinsic's handler is told. Tables of handlers go by the words of a name that give no type."""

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
    words: list[str]  # those of the name that give types
    parameters: list[Type]
    stage: str

    @property
    def result(self) -> Type:
        return self.instruction.type.scalar

    @property
    def signed(self) -> bool:
        return "s" in self.words


Whole = dict[str, Callable[..., list[Term] | None]]  # these take and give lists of scalars
Each = dict[str, Callable[..., Term]]  # these are applied to each element
