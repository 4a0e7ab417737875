"""Unary and binary operators, on values."""

from __future__ import annotations

from functools import cache, reduce
from typing import NoReturn

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import require_arithmetic, spelled
from pumice.frontends.glsl.values.conversions import convert, unify
from pumice.frontends.glsl.values.places import extract
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.layout import size_of
from pumice.ir.nodes import TRUE, Value, const
from pumice.ir.ops import Op
from pumice.ir.types import (
    BOOL,
    F16,
    F32,
    F64,
    S64,
    Array,
    Block,
    CooperativeMatrix,
    Extent,
    Float,
    Int,
    Matrix,
    Reference,
    Struct,
    Type,
    Vector,
    align_up,
    innermost,
    leaves_in,
    matrix,
    parts_of,
    scalar_count,
    vector,
)

# For floats, signed integers and unsigned ones.
_OPERATIONS: dict[str, tuple[Op | str | None, ...]] = {
    "+": (ops.FADD, ops.ADD, ops.ADD),
    "-": (ops.FSUB, ops.SUB, ops.SUB),
    "*": (ops.FMUL, ops.MUL, ops.MUL),
    "/": (ops.FDIV, ops.SDIV, ops.UDIV),
    "%": (None, "SMod", ops.UREM),
    "&": (None, ops.AND, ops.AND),
    "|": (None, ops.OR, ops.OR),
    "^": (None, ops.XOR, ops.XOR),
    "<<": (None, ops.SHL, ops.SHL),
    ">>": (None, ops.ASHR, ops.LSHR),
}
MAX_COMPARED = 1 << 16
_COMPARISONS = {"<": (ops.FLT, ops.SLT, ops.ULT), "<=": (ops.FLE, ops.SLE, ops.ULE), "==": (ops.FEQ, ops.EQ, ops.EQ)}
_COMPUTED = (F16, F32, F64)


# The kinds of number. Each is an index into the tables of operations, here and in `builtins`.
_FLOAT = 0
_SIGNED = 1
_UNSIGNED = 2  # or bool


def is_float(type: Type) -> bool:
    return isinstance(type.scalar, Float)


def kind(type: Type) -> int:
    if is_float(type):
        return _FLOAT
    return _SIGNED if type.scalar.signed else _UNSIGNED


def _is_integer(type: Type) -> bool:
    return isinstance(type.scalar, Int) and type.scalar is not BOOL


def is_number(type: Type) -> bool:
    return type.scalar in _COMPUTED or _is_integer(type)


def splat(unit: Unit, value: Value, like: Type) -> Value:
    type = like.with_scalar(value.type.scalar)
    return value if value.type is type or not isinstance(like, Vector) else unit.emit(ops.SPLAT, type, value)


def invert(unit: Unit, value: Value) -> Value:
    return unit.emit(ops.XOR, value.type, value, const(value.type, -1))


def _refuse(token: Token, *values: Value) -> NoReturn:
    token.fail(f"`{token.text}` does not work on {' and '.join(spelled(value.type) for value in values)}")


def unary(unit: Unit, token: Token, value: Value) -> Value:
    type = value.type
    text = token.text
    fits = {"!": type is BOOL, "~": _is_integer(type)}.get(text, is_number(type))
    if not fits:
        _refuse(token, value)
    require_arithmetic(token, type)
    if text in "!~":
        return invert(unit, value)
    if text == "+":
        return value
    if isinstance(type, Matrix):
        columns = [unary(unit, token, extract(unit, value, at)) for at in range(type.length)]
        return unit.emit(ops.CONSTRUCT, type, *columns)
    return unit.emit(ops.FNEG, type, value) if is_float(type) else unit.emit(ops.SUB, type, const(type, 0), value)


def compare(unit: Unit, text: str, a: Value, b: Value) -> Value:
    """Compares each pair of components, and gives a bool for each."""
    type = a.type.with_scalar(BOOL)
    if text == "!=":
        return invert(unit, compare(unit, "==", a, b)) if is_float(a.type) else unit.emit(ops.NE, type, a, b)
    if text[0] == ">":
        a, b = b, a
    return unit.emit(_COMPARISONS[text.replace(">", "<")][kind(a.type)], type, a, b)


def _equal(unit: Unit, a: Value, b: Value) -> Value:
    if isinstance(a.type, Vector):
        return unit.native("All", BOOL, compare(unit, "==", a, b))
    if not parts_of(a.type):
        return compare(unit, "==", a, b)
    pairs = (_equal(unit, extract(unit, a, at), extract(unit, b, at)) for at in range(len(parts_of(a.type))))
    return reduce(lambda so_far, same: unit.emit(ops.AND, BOOL, so_far, same), pairs)


def binary(unit: Unit, token: Token, text: str, a: Value, b: Value) -> Value:
    if isinstance(a.type, Reference) or isinstance(b.type, Reference):
        return _on_references(unit, token, text, a, b)
    if a.type.scalar.bits < 32 or b.type.scalar.bits < 32:
        require_arithmetic(token, a.type)
        require_arithmetic(token, b.type)
    if text in ("<<", ">>"):
        if not _is_integer(b.type) or (isinstance(b.type, Vector) and not isinstance(a.type, Vector)):
            _refuse(token, a, b)
        b = convert(unit, b, a.type.scalar) if is_number(a.type) else b
    elif a.type.scalar is not b.type.scalar:
        scalar = unify(unit, token, a.type, b.type) or _refuse(token, a, b)
        a = convert(unit, a, scalar)
        b = convert(unit, b, scalar)
    if text in _OPERATIONS:
        return (_arithmetic(unit, text, a, b) if is_number(a.type) else None) or _refuse(token, a, b)
    if a.type is not b.type or not _is_comparable(text, a.type):
        _refuse(token, a, b)
    require_whole_value(token, a.type)
    if scalar_count(a.type) > MAX_COMPARED:
        raise UnsupportedError(f"comparing more than {MAX_COMPARED:,} scalars at once is not supported", token.location)
    if text in ("==", "!=", "^^") and (parts_of(a.type) or a.type is BOOL):
        same = _equal(unit, a, b)
        return same if text == "==" else unit.emit(ops.XOR, BOOL, same, TRUE)
    return compare(unit, text, a, b)


def require_whole_value(token: Token, type: Type) -> None:
    """Fails on a type whose values can neither be assigned nor compared whole."""
    if isinstance(innermost(type), Block):
        token.fail(f"`{token.text}` does not work on a whole block")
    if _has_specialized_size(type) and not token.has("EXT_spec_constant_composites"):
        token.fail(f"`{token.text}` does not work on an array whose size is a specialisation constant")


@cache
def _has_specialized_size(type: Type) -> bool:
    if isinstance(type, Array):
        return isinstance(type.length, Extent) or _has_specialized_size(type.element)
    return isinstance(type, Struct) and any(map(_has_specialized_size, parts_of(type)))


def _is_comparable(text: str, type: Type) -> bool:
    if text in ("==", "!="):
        is_open = isinstance(type, Array) and isinstance(type.length, Extent)
        leaves = (leaf for leaf in leaves_in(type) if not isinstance(leaf, CooperativeMatrix))
        return not is_open and sum(is_number(leaf) or leaf.scalar is BOOL for leaf in leaves) == len(leaves_in(type))
    return type is BOOL if text == "^^" else is_number(type) and type.scalar is type


def _arithmetic(unit: Unit, text: str, a: Value, b: Value) -> Value | None:
    op = _OPERATIONS[text][kind(a.type)]
    scalar = a.type.scalar
    type = b.type if a.type is scalar else a.type
    if op is None:
        return None
    if text == "*" and (product := _product(unit, a, b)):
        return product
    if not {a.type, b.type} <= {type, scalar} or (text == "*" and isinstance(type, Matrix)):
        return None
    if isinstance(type, Matrix):
        return by_columns(unit, op, type, a, b)
    if isinstance(type, CooperativeMatrix) and (a.type is not b.type or text not in "+-*/"):
        return None
    a = splat(unit, a, type)
    b = splat(unit, b, type)
    return unit.native(op, type, a, b) if isinstance(op, str) else unit.emit(op, type, a, b)


def by_columns(unit: Unit, op: Op | str, type: Matrix, *operands: Value) -> Value:
    assert isinstance(op, Op)

    def column(value: Value, at: int) -> Value:
        return extract(unit, value, at) if value.type is type else splat(unit, value, type.element)

    columns = [unit.emit(op, type.element, *[column(value, at) for value in operands]) for at in range(type.length)]
    return unit.emit(ops.CONSTRUCT, type, *columns)


def _product(unit: Unit, a: Value, b: Value) -> Value | None:
    left = a.type
    right = b.type
    scalar = a.type.scalar
    if isinstance(left, Matrix | CooperativeMatrix) and right is scalar:
        return unit.native("MatrixTimesScalar", left, a, b)
    if isinstance(right, Matrix | CooperativeMatrix) and left is scalar:
        return unit.native("MatrixTimesScalar", right, b, a)
    if isinstance(left, Matrix) and right is vector(scalar, left.length):
        return unit.native("MatrixTimesVector", left.element, a, b)
    if isinstance(right, Matrix) and left is right.element:
        return unit.native("VectorTimesMatrix", vector(scalar, right.length), a, b)
    if isinstance(left, Matrix) and isinstance(right, Matrix):
        type = matrix(vector(scalar, left.rows), right.length, 0, 0)
        return unit.native("MatrixTimesMatrix", type, a, b) if left.length == right.rows else None
    return None


def _on_references(unit: Unit, token: Token, text: str, a: Value, b: Value) -> Value:
    """Arithmetic on buffer references counts whole blocks (GL_EXT_buffer_reference2)."""
    if text == "+" and isinstance(b.type, Reference):
        a, b = b, a
    type = a.type
    steps = _is_integer(b.type) and b.type.scalar is b.type
    fits = text in "+-" and (steps or (text == "-" and b.type is type))
    if not (isinstance(type, Reference) and fits and token.has("EXT_buffer_reference2")):
        _refuse(token, a, b)
    last = parts_of(type.pointee)[-1:]
    if not last or (isinstance(last[0], Array) and not last[0].length):
        token.fail(f"{type.tag} has no fixed size, so a reference to it cannot step")
    size = const(S64, align_up(size_of(type.pointee), type.alignment))
    start = address_of(unit, a)
    if b.type is type:
        return unit.emit(ops.SDIV, S64, unit.emit(ops.SUB, S64, start, address_of(unit, b)), size)
    offset = unit.emit(ops.MUL, S64, convert(unit, b, S64), size)
    return unit.emit(ops.BITCAST, type, unit.emit(ops.ADD if text == "+" else ops.SUB, S64, start, offset))


def address_of(unit: Unit, reference: Value) -> Value:
    return unit.emit(ops.BITCAST, S64, reference)
