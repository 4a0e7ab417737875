"""Chooses among the functions of one name, and passes arguments to the one chosen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import spelled
from pumice.frontends.glsl.values.conversions import convert, cost, implicitly
from pumice.frontends.glsl.values.places import Operand, Place, load, store, writable
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Instr, Value
from pumice.ir.types import Array, Image, Type, array
from pumice.library.specialization import FIXED

# How an argument is passed. The letters are also the marks that they have in the tables of built-in functions.
IN = ""
CONSTANT = "#"
OUT = ">"
INOUT = "="
PLACE = "&"


class Signature:
    """`build` takes a `Call` and the arguments: a value for each that goes in, and a place for each other."""

    __slots__ = ("build", "modes", "result", "types")

    def __init__(self, modes: Sequence[str], types: Sequence[Type], result: Type, build: Callable[..., Any]) -> None:
        self.modes = modes
        self.types = types
        self.result = result
        self.build = build


class Call:
    __slots__ = ("operands", "result", "token", "unit")

    def __init__(self, unit: Unit, token: Token, result: Type, operands: Sequence[Operand]) -> None:
        """`operands` are the arguments as they were written, before any was read."""
        self.unit = unit
        self.token = token
        self.result = result
        self.operands = operands

    def native(self, name: str, *operands: Value | int | str) -> Value:
        return self.unit.native(name, self.result, *operands)

    def give(self, place: Place, value: Value) -> None:
        """Stores the value of an `out` parameter in its argument."""
        if value.type is not place.type:
            value = convert(self.unit, value, place.type.scalar)
        store(self.unit, self.token, place, value)


def formless(type: Type) -> Type:
    """The type without its image format and its array strides, which do not count in a call."""
    if isinstance(type, Array):
        return array(formless(type.element), type.length, 0)
    return type.but(format="Unknown") if isinstance(type, Image) else type


def _costs(unit: Unit, token: Token, signature: Signature, types: Sequence[Type]) -> list[float] | None:
    found = []
    for mode, wanted, given in zip(signature.modes, signature.types, types, strict=True):
        if given is not wanted and mode in (INOUT, PLACE):
            return None
        price = cost(unit, token, wanted, given) if mode == OUT else cost(unit, token, given, wanted)
        if price is None:
            return None
        found.append(price)
    return found


def choose(unit: Unit, token: Token, signatures: Sequence[Signature], types: Sequence[Type]) -> Signature:
    """The overload that is better than each other in some argument, and worse in none.

    Of overloads with the same parameters the first is taken, so the shader's own function hides a built-in one.
    """
    fitting = [s for s in signatures if len(s.types) == len(types)]
    priced = [(costs, s) for s in fitting if (costs := _costs(unit, token, s, types)) is not None]
    for costs, signature in priced:
        rivals = [other for other, s in priced if list(s.types) != list(signature.types)]
        if all(other != costs and all(map(lambda a, b: a <= b, costs, other)) for other in rivals):
            return signature
    call = f"{token.text}({', '.join(map(spelled, types))})"
    token.fail(f"the call {call} is ambiguous" if priced else f"no function fits the call {call}")


def invoke(
    unit: Unit, token: Token, signature: Signature, operands: Sequence[Operand], bodies: Sequence[list[Instr]]
) -> Value:
    """`bodies` compute the operands. Each argument is read before the next one's effects."""
    arguments: list[Any] = []
    for number, (mode, type, operand, body) in enumerate(
        zip(signature.modes, signature.types, operands, bodies, strict=True), 1
    ):
        unit.builder.body += body
        if mode == PLACE:
            if not isinstance(operand, Place):
                token.fail(f"argument {number} of {token.text} must be a variable")
            arguments.append(operand)
        elif mode == OUT:
            arguments.append(writable(unit, token, operand))
        else:
            value = load(unit, token, writable(unit, token, operand) if mode == INOUT else operand)
            arguments.append(value if isinstance(type, Image) else implicitly(unit, token, value, type))
        if mode == CONSTANT and not isinstance(arguments[-1], FIXED):
            token.fail(f"argument {number} of {token.text} must be a constant expression")
    call = Call(unit, token, signature.result, operands)
    return signature.build(call, *arguments) or Value(signature.result)
