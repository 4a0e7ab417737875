"""GL_ARM_tensors."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.frontends.glsl.builtins.table import compute
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import CONSTANT, IN, OUT, Call, Signature, formless
from pumice.frontends.glsl.values.places import Place
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Const, Value
from pumice.ir.shader import is_declared_by
from pumice.ir.types import I32, VOID, Array, Type, array, part_of

# These are the bits of the mask Tensor Operands that a shader can set.
_NONTEMPORAL = 1
_HAS_VALUE_FOR_OUTSIDE = 2
_EXTENSIONS = {"bf16": "ARM_tensors_bfloat16", "e4m3": "ARM_tensors_float_e4m3", "e5m2": "ARM_tensors_float_e5m2"}


def _element_and_rank(tensor: Type) -> tuple[Type, int]:
    _, _, element, rank = tensor.arguments
    assert isinstance(element, Type) and isinstance(rank, int)
    return element, rank


def _access(call: Call, tensor: Value, coordinates: Value, data: Place | Value, *options: Value) -> None:
    token = call.token
    barred = "writeonly" if isinstance(data, Place) else "readonly"
    if barred in getattr(call.operands[0], "traits", ()):
        token.fail(f"{token.text} cannot take a tensor that is `{barred}`")
    words: list[Value | int] = []
    if options:
        mask, *outside = options
        allowed = _NONTEMPORAL | _HAS_VALUE_FOR_OUTSIDE if isinstance(data, Place) else _NONTEMPORAL
        if not isinstance(mask, Const) or mask.bits & ~allowed:
            token.fail(f"{token.text} cannot take these tensor operands")
        if bool(mask.bits & _HAS_VALUE_FOR_OUTSIDE) != bool(outside):
            token.fail("gl_TensorOperandsOutOfBoundsValueARM goes with a further argument, which is that value")
        words = [mask.bits, *outside]
    if isinstance(data, Place):
        call.give(data, call.unit.native("TensorReadARM", formless(data.type), tensor, coordinates, *words))
    else:
        call.native("TensorWriteARM", tensor, coordinates, data, *words)


def _accesses(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if len(given) not in (3, 4, 5) or not is_declared_by(given[0], "TypeTensorARM"):
        return []
    tensor, _, data, *options = given
    element, rank = _element_and_rank(tensor)
    if element not in (data, part_of(data, 0) if isinstance(data, Array) else data) or options[1:] not in (
        [],
        [element],
    ):
        return []
    if element.name in _EXTENSIONS:
        need(token, _EXTENSIONS[element.name])
    modes = [IN, IN, OUT if "Read" in token.text else IN, CONSTANT, CONSTANT]
    types = [tensor, array(I32, rank, 0), data, I32, element]
    return [Signature(modes[: len(given)], types[: len(given)], VOID, _access)]


def _size(call: Call, tensor: Value, dimension: Value) -> Value:
    _, rank = _element_and_rank(tensor.type)
    if isinstance(dimension, Const) and dimension.bits >= rank:
        call.token.fail(f"the tensor has {rank} dimensions")
    return call.native("TensorQuerySizeARM", tensor, dimension)


def _sizes(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    return [
        Signature([IN, CONSTANT], [type, I32], I32, _size)
        for type in given[:1]
        if is_declared_by(type, "TypeTensorARM")
    ]


compute("tensorReadARM tensorWriteARM", _accesses, "ARM_tensors")
compute("tensorSizeARM", _sizes, "ARM_tensors")
