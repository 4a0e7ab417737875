"""A function that the shader declares, and calls to it. Each `out` parameter is a further result in the IR."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.keywords import MEMORY
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import INOUT, OUT, PLACE, Call, Signature
from pumice.frontends.glsl.values.places import Place, pointer_to
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Function, Value
from pumice.ir.shader import FUNCTION
from pumice.ir.types import VOID, Type


class Routine:
    def __init__(
        self, name: Token, modes: list[str], types: list[Type], result: Type, traits: list[frozenset[str]]
    ) -> None:
        self.name = name
        self.traits = traits
        self.signature = Signature(modes, tuple(types), result, self.call)
        self.attributes: set[str] = set()  # of all its declarations
        self.function = Function(name.text)
        self.calls: dict[Routine, Token] = {}
        self.is_defined = self.has_return = False
        self.result: Place | None = None
        self.label = 0
        self.has_low_precision = False  # of its result

    def call(self, call: Call, *arguments: Value | Place) -> Value | None:
        unit = call.unit
        signature = self.signature
        values = []
        outputs = []
        for mode, type, traits, argument, operand in zip(
            signature.modes, signature.types, self.traits, arguments, call.operands, strict=True
        ):
            if mode == PLACE and isinstance(argument, Place):
                if lost := argument.traits & MEMORY - {"restrict", "nontemporal"} - traits:
                    call.token.fail(f"an argument of {call.token.text} would lose its `{min(lost)}`")
                values.append(pointer_to(unit, call.token, argument))
            elif isinstance(argument, Value):
                values.append(argument)
            if mode in (OUT, INOUT) and isinstance(operand, Place):
                outputs.append((operand, type))
        self.note_use(unit, call.token)
        result = [] if call.result is VOID else [call.result]
        results = unit.builder.call(self.function, values, [*(type for _, type in outputs), *result])
        for (place, _), value in zip(outputs, results, strict=False):
            call.give(place, value)
        if result and self.has_low_precision:
            unit.precisions.low.add(results[-1])
        return results[-1] if result else None

    def note_use(self, unit: Unit, token: Token) -> None:
        (unit.routine.calls if unit.routine else unit.calls).setdefault(self, token)


class Overloads(Value):
    """The name of a function, which only a few built-in functions take."""

    __slots__ = ("routines",)

    def __init__(self, routines: list[Routine]) -> None:
        self.type = FUNCTION
        self.routines = routines
