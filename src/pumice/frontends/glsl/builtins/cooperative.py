"""Cooperative matrices."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.frontends.glsl.builtins.table import compute
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import CONSTANT, IN, OUT, PLACE, Call, Signature
from pumice.frontends.glsl.values.places import Place, address, writable
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Const, Value
from pumice.ir.types import I32, S32, VOID, Array, CooperativeMatrix, Extent, Space, Type, part_of


def _access(call: Call, matrix: Place | Value, buffer: Place, first: Value, stride: Value, layout: Value) -> None:
    unit = call.unit
    if buffer.space not in (Space.STORAGE, Space.GLOBAL, Space.SHARED):
        call.token.fail(f"{call.token.text} works on a buffer's member or a shared variable")
    start, manner = address(unit, buffer, first, type=part_of(buffer.type, 0)), map(int, buffer.manner())
    if isinstance(matrix, Place):
        call.give(matrix, unit.native("CooperativeMatrixLoadKHR", matrix.type, start, layout, stride, *manner))
    else:
        writable(unit, call.token, buffer)
        call.native("CooperativeMatrixStoreKHR", start, matrix, layout, stride, *manner)


def _accesses(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    fits = (
        len(given) == 5
        and isinstance(given[0], CooperativeMatrix)
        and isinstance(given[1], Array)
        and given[1].element.bits > 4
    )
    modes = [OUT if token.text == "coopMatLoad" else IN, PLACE, IN, IN, CONSTANT]
    return [Signature(modes, [*given[:2], I32, I32, S32], VOID, _access)] * fits


def _multiply(call: Call, a: Value, b: Value, c: Value, *flags: Value) -> Value:
    first, second, third = (value.type.shape for value in (a, b, c) if isinstance(value.type, CooperativeMatrix))
    pairs = [
        (first[0], second[0]),
        (first[0], third[0]),
        (first[1], third[1]),
        (first[2], second[1]),
        (second[2], third[2]),
    ]
    pairs += [(shape[3], use) for use, shape in enumerate((first, second, third))]
    if any(x != y and not isinstance(x, Extent) and not isinstance(y, Extent) for x, y in pairs):
        call.token.fail("the scopes, sizes or uses of these matrices do not fit a product")
    mask = sum(value.type.scalar.signed << bit for bit, value in enumerate((a, b, c, c)))
    mask |= sum(flag.bits for flag in flags if isinstance(flag, Const))
    return call.native("CooperativeMatrixMulAddKHR", a, b, c, *[mask] * bool(mask))


def _products(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if sum(isinstance(type, CooperativeMatrix) for type in given[:3]) < 3:
        return []
    return [Signature([IN, IN, IN, *[CONSTANT] * n], [*given[:3], *[S32] * n], given[2], _multiply) for n in (0, 1)]


compute("coopMatLoad coopMatStore", _accesses, "KHR_cooperative_matrix")
compute("coopMatMulAdd", _products, "KHR_cooperative_matrix")
