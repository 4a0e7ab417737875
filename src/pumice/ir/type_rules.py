"""The verifier's rules for types: the signatures of `ops`, and a rule for each operation that needs more."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from pumice.ir import ops
from pumice.ir.attributes import SUMS_PER_TILE, WORDS_PER_ROW
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.types import (
    BOOL,
    I32,
    SCALARS,
    VOID,
    Float,
    Image,
    Int,
    Pointer,
    Series,
    Space,
    Struct,
    Type,
    Vector,
    part_of,
    parts_of,
    vector,
)

_ROW_OF_TILE = vector(I32, WORDS_PER_ROW)
_CLASSES: dict[str, Callable[[Type], bool]] = {
    "I": lambda type: isinstance(type.scalar, Int),
    "F": lambda type: isinstance(type.scalar, Float),
    "B": lambda type: type.scalar is BOOL,
    "T": lambda type: type is not VOID,
}


def fits_signature(instr: Instr) -> bool:
    """Returns whether the types fit the operation's signature. A signature of `...` leaves that to TYPE_RULES."""
    space = getattr(instr.attr, "space", None)
    return _fits_signature(instr.op, space, instr.type, *[arg.type for arg in instr.args])


@lru_cache(maxsize=1 << 14)
def _fits_signature(op: ops.Op, space: Space, result: Type, *operands: Type) -> bool:
    if op.operands == ["..."]:
        return True
    if len(operands) != len(op.operands) or (result is VOID) == bool(op.result):
        return False
    classes: dict[str, Type] = {}
    shapes = set()
    for word, type in zip([*op.operands, *op.result.split()], [*operands, result], strict=False):
        if word == "A":
            fits = type is space.address_type
        elif word in SCALARS:
            fits = type is SCALARS[word]
        else:
            fits = _CLASSES[word[0]](type) and classes.setdefault(word, type) is type
            if word[0] != "T":
                shapes.add(type.with_scalar(BOOL))
        if not fits:
            return False
    return len(shapes) <= 1


def _types(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]


def _arms_fit(instr: Instr) -> bool:
    return all(not arm.params and _types(arm.yields) == _types(instr.results) for arm in instr.regions)


def _loop_fits(instr: Instr) -> bool:
    carried = _types(instr.args)
    expected = [(carried, [BOOL, *carried, *_types(instr.results)])]
    return [(_types(body.params), _types(body.yields)) for body in instr.regions] == expected


def _call_fits(instr: Instr) -> bool:
    callee = instr.attr.region
    fits = len(instr.args) == len(callee.params) and all(map(_same_shape, _types(instr.args), _types(callee.params)))
    return fits and _types(instr.results) == _types(callee.yields)


def _construct_fits(instr: Instr) -> bool:
    return _types(instr.args) == parts_of(instr.type)


def _swizzle_fits(instr: Instr) -> bool:
    source, result = instr.args[0].type, instr.type
    return (
        isinstance(source, Vector)
        and isinstance(result, Vector)
        and [arg.type.scalar for arg in instr.args] in ([result.element], [result.element] * 2)
        and result.length == len(instr.attr)
        and max(instr.attr) < sum(len(parts_of(arg.type)) for arg in instr.args)
    )


def _product_fits(instr: Instr) -> bool:
    product = instr.attr
    sum_count = SUMS_PER_TILE * product.a_tiles * product.b_tiles
    chunk_count = product.depth * (product.a_tiles + product.b_tiles)
    return len(instr.args) == sum_count + chunk_count and _types(instr.results) == _types(instr.args[:sum_count])


def _pointee(value: Value) -> Type:
    return value.type.pointee if isinstance(value.type, Pointer) else VOID


@cache
def _same_shape(a: Type, b: Type) -> bool:
    """Memory holds a bool as an integer, and an array may get its size, or an image its format, late."""
    if a is b:
        return a is not VOID
    if isinstance(a, Struct) and isinstance(b, Struct):
        return len(a.members) == len(b.members) and all(map(_same_shape, parts_of(a), parts_of(b)))
    if isinstance(a, Series) and isinstance(b, Series) and type(a) is type(b):
        return (a.length == b.length or not a.length or not b.length) and _same_shape(a.element, b.element)
    if type(a) is type(b) is Pointer and isinstance(a, Pointer) and isinstance(b, Pointer):
        return _same_shape(a.pointee, b.pointee)
    return {a, b} == {BOOL, I32} or (isinstance(a, Image) and isinstance(b, Image) and a.dim == b.dim)


def _path_fits(instr: Instr) -> bool:
    reached = _pointee(instr.args[0])
    for index in instr.args[1:]:
        if isinstance(reached, Struct) and not isinstance(index, Const):
            return False
        reached = part_of(reached, index.bits if isinstance(index, Const) else 0)
    return _same_shape(reached, _pointee(instr))


TYPE_RULES: dict[ops.Op, Callable[[Instr], bool]] = {
    ops.IF: lambda i: _types(i.args) == [BOOL] and len(i.regions) == 2 and _arms_fit(i),
    ops.SWITCH: lambda i: _types(i.args) == [I32] and len(i.regions) >= 2 and _arms_fit(i),
    ops.LOOP: _loop_fits,
    ops.CALL: _call_fits,
    ops.GET: lambda i: i.type is i.attr.type,
    ops.SET: lambda i: i.args[0].type is i.attr.type,
    ops.ZEXT: lambda i: i.type.scalar.bits > i.args[0].type.scalar.bits,
    ops.SEXT: lambda i: i.type.scalar.bits > i.args[0].type.scalar.bits,
    ops.TRUNC: lambda i: i.type.scalar.bits < i.args[0].type.scalar.bits,
    ops.HIGH: lambda i: 2 * i.type.bits == i.args[0].type.bits,
    ops.JOIN: lambda i: i.type.bits == 2 * i.args[0].type.bits,
    ops.BITCAST: lambda i: i.type.bits == i.args[0].type.bits and i.type.scalar.bits > 0,
    ops.SELECT: lambda i: i.args[0].type in (BOOL, i.type.with_scalar(BOOL)),
    ops.CONSTRUCT: _construct_fits,
    ops.EXTRACT: lambda i: [part_of(a.type, i.attr) for a in i.args] == [i.type],
    ops.INSERT: lambda i: _types(i.args) == [i.type, part_of(i.type, i.attr)],
    ops.SPLAT: lambda i: _types(i.args) == [part_of(i.type, 0)],
    ops.SWIZZLE: _swizzle_fits,
    ops.PERMUTE: lambda i: _types(i.args) == [i.type, i.type.with_scalar(I32)],
    ops.MATRIX_PRODUCT: _product_fits,
    ops.DEAL_ROWS: lambda i: _types(i.args) == [_ROW_OF_TILE] and _types(i.results) == parts_of(_ROW_OF_TILE),
    ops.PATH: _path_fits,
    ops.READ: lambda i: len(i.args) == 1 and _same_shape(_pointee(i.args[0]), i.type),
    ops.WRITE: lambda i: len(i.args) == 2 and _same_shape(_pointee(i.args[0]), i.args[1].type),
    **dict.fromkeys(ops.NATIVES, lambda i: i.attr.operands.count(None) == len(i.args)),
}
