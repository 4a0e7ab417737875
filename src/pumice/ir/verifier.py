"""Checks the IR's own rules. A failure is a fault in Pumice, not in its input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from pumice.ir import ops
from pumice.ir.flow import reachable
from pumice.ir.nodes import Const, Instr, Region, Static, Value
from pumice.ir.program import Program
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
    Struct,
    Type,
    Vector,
    part_of,
    parts_of,
)


class InvalidIR(Exception):
    pass


def verify(program: Program) -> None:
    for function in program.functions():
        _check_region(function.region, set(), set())


def verify_flow(program: Program) -> None:
    """A front end's output, in which the code is still in flow graphs."""
    for function in program.functions():
        for block in reachable(function.flow) if function.flow else ():
            _check_region(block.region, set(function.region.params), set())
    verify(program)


def _fail(instr: Instr, message: str) -> InvalidIR:
    operands = ", ".join(str(arg.type) for arg in instr.args)
    return InvalidIR(f"{instr.location or 'generated'}: {instr.op}({operands}) -> {instr.type}: {message}")


def _check_region(region: Region, visible: set[Value], seen: set[Instr]) -> None:
    def is_visible(value: Value) -> bool:
        return value in visible or isinstance(value, Static)

    defined = list(region.params)
    visible.update(defined)
    for instr in region.body:
        if instr in seen:
            raise _fail(instr, "stands in two places")
        seen.add(instr)
        if not all(map(is_visible, instr.args)):
            raise _fail(instr, "uses a value that is not visible here")
        if not isinstance(instr.attr, instr.op.attribute or type(None)) and not (instr.regions and instr.attr is None):
            raise _fail(instr, f"has the attribute {instr.attr!r}")
        if instr.op.operands != ["..."] and not _fits_signature(instr):
            raise _fail(instr, f"does not fit `{' '.join(instr.op.operands)} -> {instr.op.result}`")
        if instr.op in _RULES and not _RULES[instr.op](instr):
            raise _fail(instr, f"has the wrong types or regions. {instr.op.doc}")
        for nested in instr.regions:
            _check_region(nested, visible, seen)
        defined += instr.outputs
        visible.update(instr.outputs)
    if not all(map(is_visible, region.yields)):
        raise InvalidIR("a region yields a value that is not visible in it")
    visible.difference_update(defined)


_CLASSES: dict[str, Callable[[Type], bool]] = {
    "I": lambda type: isinstance(type.scalar, Int),
    "F": lambda type: isinstance(type.scalar, Float),
    "B": lambda type: type.scalar is BOOL,
    "T": lambda type: type is not VOID,
}


def _fits_signature(instr: Instr) -> bool:
    op = instr.op
    if len(instr.args) != len(op.operands) or (instr.type is VOID) != (not op.result):
        return False
    bound: dict[str, Type] = {}
    shapes = set()
    for word, value in zip([*op.operands, *op.result.split()], [*instr.args, instr], strict=False):
        if word == "A" or word in SCALARS:
            fits = value.type is (instr.attr.space.address_type if word == "A" else SCALARS[word])
        else:
            fits = _CLASSES[word[0]](value.type) and bound.setdefault(word, value.type) is value.type
            if word[0] != "T":
                shapes.add(value.type.with_scalar(BOOL))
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


_RULES: dict[ops.Op, Callable[[Instr], bool]] = {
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
    ops.PATH: _path_fits,
    ops.READ: lambda i: len(i.args) == 1 and _same_shape(_pointee(i.args[0]), i.type),
    ops.WRITE: lambda i: len(i.args) == 2 and _same_shape(_pointee(i.args[0]), i.args[1].type),
    **dict.fromkeys(ops.NATIVES, lambda i: i.attr.operands.count(None) == len(i.args)),
}
