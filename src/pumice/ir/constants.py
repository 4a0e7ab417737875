"""Evaluates operations on a shader's constants, which may be floats and composites."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pumice.ir import ops
from pumice.ir.attributes import FloatMode, Rounding
from pumice.ir.builder import evaluate
from pumice.ir.nodes import Const, Value, const, from_bits
from pumice.ir.ops import Op
from pumice.ir.shader import Aggregate
from pumice.ir.types import Array, Extent, Float, Pointer, Series, Struct, Type, part_of, parts_of, signed

CONSTANTS = (Const, Aggregate)
_ROUNDINGS: dict[Rounding, Any] = {
    Rounding.NEAREST: round,
    Rounding.ZERO: math.trunc,
    Rounding.DOWN: math.floor,
    Rounding.UP: math.ceil,
}
_interned = lru_cache(maxsize=1 << 12)(Aggregate)


def aggregate(type: Type, parts: Sequence[Value]) -> Value:
    first = parts[0]
    if isinstance(first, Const) and not isinstance(type, Array | Struct) and parts.count(first) == len(parts):
        return from_bits(type, first.bits)
    return _interned(type, tuple(parts))


def part(value: Value, index: int) -> Value:
    if isinstance(value, Aggregate):
        return value.parts[index]
    assert isinstance(value, Const)
    return from_bits(part_of(value.type, index), value.bits)


def parts(value: Value) -> list[Value]:
    return [part(value, index) for index in range(len(parts_of(value.type)))]


def scalars(value: Value) -> list[Value]:
    return [leaf for piece in parts(value) for leaf in scalars(piece)] if parts_of(value.type) else [value]


def assemble(type: Type, leaves: list[Value]) -> Value:
    """The inverse of `scalars`. It takes what it needs from the start of the list."""
    types = parts_of(type)
    return aggregate(type, [assemble(piece, leaves) for piece in types]) if types else leaves.pop(0)


def number(value: Value) -> Any:
    """A scalar constant as Python has it."""
    assert isinstance(value, Const)
    type = value.type.scalar
    if isinstance(type, Float):
        return type.decode(value.bits)
    return signed(value.bits, type.bits) if type.signed else value.bits


def fold(op: Op, type: Type, args: Sequence[Value], attr: Any = None) -> Value | None:
    """Returns the result of an operation, if constant operands decide it and its float mode can be honoured."""
    if op is ops.SELECT and isinstance(args[0], Const):
        return args[1] if args[0].bits else args[2]
    uniform = True
    for arg in args:
        if not isinstance(arg, CONSTANTS):
            return None
        uniform &= isinstance(arg, Const)
    if op in _COMPOSITE:
        return None if any(isinstance(arg.type, Pointer) for arg in args) else _COMPOSITE[op](type, attr, *args)
    if op is ops.BITCAST and type.scalar.bits != args[0].type.scalar.bits:
        return _reshaped(type, args[0])
    if not (op.evaluate or op.real or op in (ops.FROUND, ops.SELECT)):
        return None
    if uniform:
        if isinstance(attr, FloatMode) and not _can_honour(op, attr, args):
            return None
        return evaluate(op, type, args) or _real(op, type, args, attr)
    results = [fold(op, part_of(type, 0), pieces, attr) for pieces in zip(*map(parts, args), strict=True)]
    return aggregate(type, [result for result in results if result]) if all(results) else None


def _can_honour(op: Op, mode: FloatMode, args: Sequence[Value]) -> bool:
    """Returns whether Python's arithmetic gives a result that a float mode allows.

    Python rounds to the nearest double and keeps subnormals. Rounding that double to a narrower format is harmless for
    the basic operations, since a double has more than twice their precision.
    """
    if mode.rounding is not Rounding.NEAREST and op is not ops.FROUND:
        return False
    if mode.loose:
        return True
    if mode.flush or op is ops.FMA:
        return False
    if op in (ops.FMIN, ops.FMAX):
        # Python's comparisons do not put -0 before +0.
        return any(number(arg) != 0 for arg in args)
    return True


def _real(op: Op, type: Type, args: Sequence[Any], attr: Any) -> Value:
    width = args[0].type.scalar.bits
    if op in (ops.STOF, ops.UTOF):
        whole = signed(args[0].bits, width) if op is ops.STOF else args[0].bits
        # Bits that a double cannot hold only matter for breaking a tie.
        sticky = abs(whole) >> 53 and type.scalar.bits < 64
        return const(type, (whole & -1 << 11 | bool(whole & 2047) << 11) if sticky else whole)
    first, *rest = map(number, args)
    try:
        if op is ops.FROUND:
            return const(type, math.copysign(_ROUNDINGS[attr.rounding](first), first))
        assert op.real
        return const(type, op.real(first, *rest))
    except (ValueError, OverflowError) as error:
        if not isinstance(type.scalar, Float):
            return const(type, 0)
        return const(type, first if op is ops.FROUND else math.inf if isinstance(error, OverflowError) else math.nan)


def _reshaped(type: Type, value: Value) -> Value | None:
    width, step = value.type.scalar.bits, type.scalar.bits
    bits = sum(leaf.bits << index * width for index, leaf in enumerate(scalars(value)) if isinstance(leaf, Const))
    return assemble(type, [from_bits(type.scalar, bits >> start) for start in range(0, type.bits, step)])


def _insert(type: Type, index: int, whole: Value, new: Value) -> Value | None:
    if not isinstance(type, Series | Struct) or isinstance(getattr(type, "length", 0), Extent):
        return None
    pieces = parts(whole)
    pieces[index] = new
    return aggregate(type, pieces)


def _swizzle(type: Type, indices: Sequence[int], *vectors: Value) -> Value:
    elements = [element for vector in vectors for element in parts(vector)]
    return aggregate(type, [elements[index] for index in indices])


_COMPOSITE: dict[Op, Any] = {
    ops.CONSTRUCT: lambda type, _, *pieces: aggregate(type, pieces),
    ops.EXTRACT: lambda _, index, whole: part(whole, index),
    ops.INSERT: _insert,
    ops.SPLAT: lambda type, _, element: from_bits(type, element.bits),
    ops.SWIZZLE: _swizzle,
    ops.NONUNIFORM: lambda type, _, value: value,
}
