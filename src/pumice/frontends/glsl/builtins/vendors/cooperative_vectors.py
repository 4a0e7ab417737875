"""GL_NV_cooperative_vector."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pumice.frontends.glsl.builtins.cooperative import is_buffer, offset_types, require_shared_memory
from pumice.frontends.glsl.builtins.table import compute
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import Call, Signature
from pumice.frontends.glsl.values.places import Place, address, writable
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Value
from pumice.ir.shader import CooperativeVector
from pumice.ir.types import BOOL, I32, S32, VOID, Type

# Each function has an instruction, and its parameters: `vector` is a cooperative one, `buffer` an array, and `offset`
# an offset in bytes. The marks say how each is passed.
_MATRIX = "&buffer offset #int"
_SHAPE = "#uint #uint #int #bool uint"
_FUNCTIONS = {
    "coopVecMatMulNV": ("MatrixMul", f">vector vector #int {_MATRIX} {_SHAPE}"),
    "coopVecMatMulAddNV": ("MatrixMulAdd", f">vector vector #int {_MATRIX} {_MATRIX} {_SHAPE}"),
    "coopVecLoadNV": ("Load", ">vector &buffer offset"),
    "coopVecStoreNV": ("Store", "vector &buffer offset"),
    "coopVecOuterProductAccumulateNV": ("OuterProductAccumulate", "vector vector &buffer offset uint #int #int"),
    "coopVecReduceSumAccumulateNV": ("ReduceSumAccumulate", "vector &buffer offset"),
}
# These are bits of the mask Cooperative Matrix Operands.
_INPUT_IS_SIGNED = 2
_RESULT_IS_SIGNED = 8


def _build(name: str, call: Call, first: Place | Value, *rest: Place | Value) -> None:
    unit = call.unit
    buffers = [argument for argument in rest if isinstance(argument, Place)]
    for buffer in buffers:
        require_shared_memory(call, buffer)
    values = [address(unit, argument) if isinstance(argument, Place) else argument for argument in rest]
    words: list[Value | int] = [*values]
    manner = [*map(int, buffers[0].manner())] if name in ("Load", "Store") else []
    if isinstance(first, Place):
        if name != "Load":
            signs = {_INPUT_IS_SIGNED: values[0].type, _RESULT_IS_SIGNED: first.type}
            words.append(sum(bit for bit, type in signs.items() if type.scalar.signed))
        call.give(first, unit.native(f"CooperativeVector{name}NV", first.type, *words, *manner))
        return
    writable(unit, call.token, buffers[0])
    if name == "OuterProductAccumulate":
        second, start, offset, stride, layout, interpretation = values
        if second.type.scalar is not first.type.scalar:
            call.token.fail("the two vectors of an outer product must hold one type")
        words = [start, offset, first, second, layout, interpretation, stride]
    else:
        words.append(first)
    call.native(f"CooperativeVector{name}NV", *words, *manner)


def _signatures(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    name, form = _FUNCTIONS[token.text]
    parameters = form.split()
    words = [parameter.lstrip("#>&") for parameter in parameters]
    if len(words) != len(given):
        return []
    for word, type in zip(words, given, strict=True):
        if (word == "vector" and not isinstance(type, CooperativeVector)) or (word == "buffer" and not is_buffer(type)):
            return []
    modes = [parameter.removesuffix(word) for parameter, word in zip(parameters, words, strict=True)]
    signatures = []
    for offset in offset_types(token):
        fixed = {"offset": offset, "int": S32, "uint": I32, "bool": BOOL}
        types = [fixed.get(word, type) for word, type in zip(words, given, strict=True)]
        signatures.append(Signature(modes, types, VOID, partial(_build, name)))
    return signatures


compute(" ".join(_FUNCTIONS), _signatures, "NV_cooperative_vector")
