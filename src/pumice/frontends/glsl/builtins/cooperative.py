"""Cooperative matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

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
    start = address(unit, buffer, first, type=part_of(buffer.type, 0))
    manner = map(int, buffer.manner())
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
    return [Signature(modes, [*given[:2], I32, I32, S32], VOID, _access)] if fits else []


class _Shape(NamedTuple):
    scope: int
    rows: int
    columns: int
    use: int


def _multiply(call: Call, a: Value, b: Value, c: Value, *flags: Value) -> Value:
    shapes = [_Shape(*value.type.shape) for value in (a, b, c) if isinstance(value.type, CooperativeMatrix)]
    left, right, total = shapes
    must_agree = [
        (left.scope, right.scope),
        (left.scope, total.scope),
        (left.rows, total.rows),
        (left.columns, right.rows),
        (right.columns, total.columns),
        *((shape.use, use) for use, shape in enumerate(shapes)),
    ]
    if any(x != y and not isinstance(x, Extent) and not isinstance(y, Extent) for x, y in must_agree):
        call.token.fail("the scopes, sizes or uses of these matrices do not fit a product")
    # The low bits say which of A, B, C and the result are signed.
    mask = sum(1 << bit for bit, value in enumerate((a, b, c, c)) if value.type.scalar.signed)
    mask |= sum(flag.bits for flag in flags if isinstance(flag, Const))
    return call.native("CooperativeMatrixMulAddKHR", a, b, c, *([mask] if mask else []))


def _products(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if sum(isinstance(type, CooperativeMatrix) for type in given[:3]) < 3:
        return []
    return [Signature([IN, IN, IN, *[CONSTANT] * n], [*given[:3], *[S32] * n], given[2], _multiply) for n in (0, 1)]


compute("coopMatLoad coopMatStore", _accesses, "KHR_cooperative_matrix")
compute("coopMatMulAdd", _products, "KHR_cooperative_matrix")
