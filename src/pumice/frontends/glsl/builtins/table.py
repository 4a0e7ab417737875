"""Declares families of built-in functions, in a notation close to that of the specification.

A form is the parameters, `->` and the result. Each is the name of a type or one of these letters, where the
scalar is any of the family's, and all vectors have the length of the first:

    T  the scalar, or a vector of it    V  only a vector    t  only the scalar    M  a matrix
    B  bools    I  ints    U  uints    S  signed integers no wider than the scalar, each as many as T has

A parameter may start with a mark from `overloads` that says how it is passed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import STRING, TYPES, image_named, require_arithmetic
from pumice.frontends.glsl.values import operators
from pumice.frontends.glsl.values.overloads import IN, Call, Signature
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import types
from pumice.ir.nodes import Value
from pumice.ir.ops import Op
from pumice.ir.shader import CooperativeVector, is_long_vector
from pumice.ir.types import BOOL, F32, F64, I32, S32, Matrix, Type, Vector, vector

Build = Callable[..., Any]
Maker = Callable[[Unit, Token, Sequence[Type]], list[Signature]]
_SCALARS: dict[str, list[Type]] = {
    "f": [F32],
    "h": [types.F16],
    "d": [F64],
    "w": [types.BF16],
    "i": [S32],
    "u": [I32],
    "s": [types.S8, types.I8, types.S16, types.I16],
    "l": [types.S64, types.I64],
    "I": [S32, types.S8, types.S16, types.S64],
    "U": [I32, types.I8, types.I16, types.I64],
    "b": [BOOL],
}
_ON_COOPERATIVE_VECTORS = "fma exp log tanh atan min max clamp step".split()
_ALWAYS = (F32, S32, I32, BOOL)
_FIXED_SCALARS = {"B": BOOL, "I": S32, "U": I32}


class Family:
    """Overloads of one name. They are present from a desktop and an ES version on, or with any of their extensions."""

    __slots__ = ("extensions", "signatures", "since", "stages")

    def __init__(self, signatures: Maker, extensions: str, stages: str, since: tuple[int, int] | None) -> None:
        self.signatures = signatures
        self.extensions = extensions
        self.stages = stages
        self.since = since or ((NEVER, NEVER) if extensions else (0, 0))

    def is_in(self, stage: str) -> bool:
        return not self.stages or stage in self.stages.split()

    def is_present(self, unit: Unit, token: Token) -> bool:
        return unit.since(*self.since) or token.has(*self.extensions.split())


FAMILIES: dict[str, list[Family]] = {}


def compute(names: str, maker: Maker, needs: str = "", stages: str = "", since: tuple[int, int] | None = None) -> None:
    """Declares functions whose signatures `maker` works out from the types of their arguments."""
    for name in names.split():
        FAMILIES.setdefault(name, []).append(Family(maker, needs, stages, since))


def define(
    names: str,
    scalars: str,
    forms: str,
    build: Build,
    needs: str = "",
    stages: str = "",
    since: tuple[int, int] | None = None,
) -> None:
    """Declares functions by their forms, which are parted by semicolons. `scalars` are letters of `_SCALARS`."""

    def instantiate(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
        present = {*_ALWAYS, *(type.scalar for type in given)}
        if any(scalar.bits == 64 for scalar in present):
            present.add(F64)
        choices = [scalar for letter in scalars or "f" for scalar in _SCALARS[letter] if scalar in present]
        if scalars:
            for type in given:
                require_arithmetic(token, type)
                if isinstance(type, CooperativeVector) and token.text not in _ON_COOPERATIVE_VECTORS:
                    return []
        found = []
        for form in forms.split(";"):
            *parameters, _, result = form.split()
            if len(parameters) == len(given):
                found += _instances(parameters, result, choices, given, build)
        return found

    compute(names, instantiate, needs, stages, since)


def _instances(
    parameters: list[str], result: str, scalars: list[Type], given: Sequence[Type], build: Build
) -> list[Signature]:
    modes = [IN if word[0].isalpha() else word[0] for word in parameters]
    words = [*(word.lstrip("#>=&") for word in parameters), result]
    shapes = (
        type
        for word, type in zip(words, given, strict=False)
        if word in "TVMBIUS" and isinstance(type, Vector | Matrix)
    )
    shape = next(shapes, F32)
    if ("V" in words and not isinstance(shape, Vector)) or ("M" in words) != isinstance(shape, Matrix):
        return []

    def meaning(word: str, scalar: Type) -> Type:
        if len(word) > 1:
            return named(word)
        if word == "S":
            return shape.with_scalar(types.signed_integer(min(scalar.bits, 32)))
        return scalar if word == "t" else shape.with_scalar(_FIXED_SCALARS.get(word, scalar))

    instances = ([meaning(word, scalar) for word in words] for scalar in scalars)
    long = [(at, type) for at, type in enumerate(given) if is_long_vector(type)]
    # Long vectors have no implicit conversions.
    exact = (instance for instance in instances if all(instance[at] is type for at, type in long))
    return [Signature(modes, instance[:-1], instance[-1], build) for instance in exact]


def named(word: str) -> Type:
    """`uint8_t*7` is a long vector, and `vec3[3]` an array."""
    if "[" in word:
        return types.array(named(word[:-3]), int(word[-2]), 0)
    name, _, length = word.partition("*")
    return vector(TYPES[name], int(length)) if length else TYPES.get(name) or image_named(name) or STRING


def by(*choices: Op | str, attr: Any = None) -> Build:
    """Builds a call as one operation, or one instruction of SPIR-V. With several choices, `kind` picks among them."""

    def build(call: Call, *arguments: Value) -> Value:
        choice = choices[operators.kind(arguments[0].type)] if choices[1:] else choices[0]
        if isinstance(choice, str):
            return call.native(choice, *arguments)
        return call.unit.emit(choice, call.result, *arguments, attr=attr)

    return build


def spread(build: Build) -> Build:
    """Makes vectors of any scalar arguments before the call is built."""
    return lambda call, *arguments: build(call, *[operators.splat(call.unit, a, call.result) for a in arguments])
