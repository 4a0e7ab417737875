"""Cooperative matrices, of GL_KHR_cooperative_matrix, its additions, and NVIDIA's older extensions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.frontends.glsl.builtins.table import by, compute
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import spelled
from pumice.frontends.glsl.values.conversions import convert
from pumice.frontends.glsl.values.overloads import CONSTANT, IN, OUT, PLACE, Call, Signature
from pumice.frontends.glsl.values.places import Place, address, writable
from pumice.frontends.glsl.values.routines import Overloads
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.nodes import Const, Value
from pumice.ir.shader import FUNCTION, TRANSPOSING_CONVERSION, is_nv_matrix
from pumice.ir.types import BOOL, I32, I64, S32, VOID, Array, CooperativeMatrix, Extent, Space, Type, part_of, vector

_NV = "NV_cooperative_matrix NV_integer_cooperative_matrix"
_MAINTENANCE = "EXT_cooperative_matrix_maintenance1"
_USE_B = 1
_ACCUMULATOR = 2
# The masks of a reduction are along rows, along columns, along both, and over squares of four.
_REDUCTIONS = (1, 2, 3, 4)


def offset_types(token: Token) -> list[Type]:
    """Returns the types that an offset into a buffer may have."""
    return [I32, I64] if token.has("EXT_shader_64bit_indexing") else [I32]


def is_buffer(type: Type) -> bool:
    return isinstance(type, Array)


def require_shared_memory(call: Call, buffer: Place) -> None:
    if buffer.space not in (Space.STORAGE, Space.GLOBAL, Space.SHARED):
        call.token.fail(f"{call.token.text} works on a buffer's member or a shared variable")


def element_address(call: Call, buffer: Place, index: Value) -> Value:
    require_shared_memory(call, buffer)
    return address(call.unit, buffer, index, type=part_of(buffer.type, 0))


def callback(call: Call, name: Value, fits: Callable[[Signature], bool], wanted: str) -> Value:
    """Returns, as an instruction's operand, the function of this name that fits."""
    assert isinstance(name, Overloads)
    for routine in name.routines:
        if fits(routine.signature) and all(mode == IN for mode in routine.signature.modes):
            routine.note_use(call.unit, call.token.but(routine.name.text))
            return call.unit.emit(ops.FUNCTION, FUNCTION, attr=routine.function)
    call.token.fail(f"{name.routines[0].name.text} must {wanted}")


def _is_matrix(token: Token, type: Type) -> bool:
    """Tells whether a type is a matrix of the kind that a function takes."""
    is_older = token.text in ("coopMatLoadNV", "coopMatStoreNV", "coopMatMulAddNV")
    return isinstance(type, CooperativeMatrix) and is_nv_matrix(type) == is_older


def _access(call: Call, matrix: Place | Value, buffer: Place, first: Value, stride: Value, layout: Value) -> None:
    unit = call.unit
    start = element_address(call, buffer, first)
    author, operands = ("NV", [stride, layout]) if is_nv_matrix(matrix.type) else ("KHR", [layout, stride])
    manner = map(int, buffer.manner())
    if isinstance(matrix, Place):
        call.give(matrix, unit.native(f"CooperativeMatrixLoad{author}", matrix.type, start, *operands, *manner))
    else:
        writable(unit, call.token, buffer)
        call.native(f"CooperativeMatrixStore{author}", start, matrix, *operands, *manner)


def _accesses(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if len(given) != 5 or not _is_matrix(token, given[0]) or not is_buffer(given[1]) or part_of(given[1], 0).bits <= 4:
        return []
    modes = [OUT if "Load" in token.text else IN, PLACE, IN, IN, CONSTANT]
    layout = BOOL if is_nv_matrix(given[0]) else S32
    return [Signature(modes, [*given[:2], offset, I32, layout], VOID, _access) for offset in offset_types(token)]


class _Shape(NamedTuple):
    scope: int
    rows: int
    columns: int
    use: int | None = None


def _shape(type: Type) -> _Shape:
    assert isinstance(type, CooperativeMatrix)
    return _Shape(*type.shape)


def _differ(pairs: Sequence[tuple[int | None, int | None]]) -> bool:
    """A specialisation constant may turn out to be anything."""
    return any(x != y and not isinstance(x, Extent) and not isinstance(y, Extent) for x, y in pairs)


def _multiply(call: Call, a: Value, b: Value, c: Value, *flags: Value) -> Value:
    shapes = [_shape(value.type) for value in (a, b, c)]
    left, right, total = shapes
    must_agree = [
        (left.scope, right.scope),
        (left.scope, total.scope),
        (left.rows, total.rows),
        (left.columns, right.rows),
        (right.columns, total.columns),
        *((shape.use, use) for use, shape in enumerate(shapes) if shape.use is not None),
    ]
    if _differ(must_agree):
        call.token.fail("the scopes, sizes or uses of these matrices do not fit a product")
    if is_nv_matrix(c.type):
        return call.native("CooperativeMatrixMulAddNV", a, b, c)
    # The low bits say which of A, B, C and the result are signed.
    mask = sum(1 << bit for bit, value in enumerate((a, b, c, c)) if value.type.scalar.signed)
    mask |= sum(flag.bits for flag in flags if isinstance(flag, Const))
    return call.native("CooperativeMatrixMulAddKHR", a, b, c, *([mask] if mask else []))


def _products(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if sum(_is_matrix(token, type) for type in given[:3]) < 3:
        return []
    counts = (0,) if is_nv_matrix(given[0]) else (0, 1)
    return [Signature([IN, IN, IN, *[CONSTANT] * n], [*given[:3], *[S32] * n], given[2], _multiply) for n in counts]


def _author(call: Call) -> str:
    return "NV" if call.token.text.endswith("NV") else "EXT"


def _reduce(call: Call, result: Place, matrix: Value, mask: Value, name: Value) -> None:
    element = matrix.type.scalar
    if not isinstance(mask, Const) or mask.bits not in _REDUCTIONS:
        call.token.fail("the kind of reduction must be one of the constants gl_CooperativeMatrixReduce...")
    if _differ([(_shape(type).use, _ACCUMULATOR) for type in (result.type, matrix.type)]):
        call.token.fail(f"{call.token.text} works on accumulators")
    function = callback(
        call, name, lambda s: [*s.types, s.result] == [element] * 3, f"take two of {spelled(element)}, and return one"
    )
    instruction = f"CooperativeMatrixReduce{_author(call)}"
    call.give(result, call.unit.native(instruction, result.type, matrix, mask.bits, function))


def _map(call: Call, result: Place, matrix: Value, name: Value, *extras: Value) -> None:
    """A further argument that is a matrix passes its elements too."""
    element = matrix.type.scalar
    passed = [extra.type.scalar if isinstance(extra.type, CooperativeMatrix) else extra.type for extra in extras]

    def fits(signature: Signature) -> bool:
        row, column, *rest = [*signature.types, VOID, VOID]
        return {row, column} <= {I32, S32} and rest[:-2] == [element, *passed] and signature.result is element

    if result.type is not matrix.type:
        call.token.fail(f"the two matrices of {call.token.text} must have one type")
    function = callback(
        call, name, fits, "take a row, a column, an element and the further arguments, and return an element"
    )
    instruction = f"CooperativeMatrixPerElementOp{_author(call)}"
    call.give(result, call.unit.native(instruction, result.type, matrix, function, *extras))


def _transpose(call: Call, result: Place, matrix: Value) -> None:
    old = _shape(matrix.type)
    new = _shape(result.type)
    must_agree: list[tuple[int | None, int | None]] = [
        (old.scope, new.scope),
        (old.rows, new.columns),
        (old.columns, new.rows),
    ]
    if _author(call) == "NV":
        must_agree += [(old.use, _ACCUMULATOR), (new.use, _USE_B)]
    if _differ(must_agree):
        call.token.fail("the scopes, sizes or uses of these matrices do not fit a transposition")
    source = convert(call.unit, matrix, result.type.scalar)
    if _author(call) == "NV":
        call.give(result, call.unit.native("CooperativeMatrixTransposeNV", result.type, source))
    else:
        call.give(result, call.unit.native(TRANSPOSING_CONVERSION, result.type, source))


def _into_matrix(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    """These functions take a result, a matrix, and then arguments of their own."""
    if len(given) < 2 or not all(_is_matrix(token, type) for type in given[:2]):
        return []
    if "Reduce" in token.text:
        return [Signature([OUT, IN, CONSTANT, IN], [*given[:2], S32, FUNCTION], VOID, _reduce)]
    if "Transpose" in token.text:
        return [Signature([OUT, IN], given[:2], VOID, _transpose)]
    types = [*given[:2], FUNCTION, *given[3:]]
    return [Signature([OUT, *[IN] * (len(types) - 1)], types, VOID, _map)]


def _coordinate(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    build = by("CooperativeMatrixGetCoordinateEXT")
    return [Signature([IN, IN], [type, I32], vector(I32, 2), build) for type in given[:1] if _is_matrix(token, type)]


compute("coopMatLoad coopMatStore", _accesses, "KHR_cooperative_matrix")
compute("coopMatMulAdd", _products, "KHR_cooperative_matrix")
compute("coopMatLoadNV coopMatStoreNV", _accesses, _NV)
compute("coopMatMulAddNV", _products, _NV)
compute("coopMatReduceNV coopMatPerElementNV coopMatTransposeNV", _into_matrix, "NV_cooperative_matrix2")
compute("coopMatReduceEXT coopMatPerElementEXT coopMatTransposeEXT", _into_matrix, _MAINTENANCE)
compute("coopMatGetCoordinateEXT", _coordinate, _MAINTENANCE)
