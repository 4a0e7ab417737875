"""Evaluates operations whose operands are constants, of which some may be specialisation constants."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from pumice.ir import ops
from pumice.ir.attributes import Native
from pumice.ir.constants import CONSTANTS, fold
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.shader import Aggregate, Specialized, default_of
from pumice.ir.types import Extent, Int, Type

FIXED = (Const, Aggregate, Specialized)  # the values of constant expressions
# What SPIR-V can leave for the driver to work out, besides most operations on integers.
_ALLOWED = {ops.SELECT, ops.FCONVERT, ops.CONSTRUCT, ops.SPLAT, ops.EXTRACT, ops.INSERT, ops.SWIZZLE}
_BARRED = {ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX, ops.FNEG, ops.FABS}
_SIGNED_MODULO = Native("SMod", (None, None))


class Specializer:
    """Equal expressions give one value, so that arrays which they size have one type."""

    def __init__(self) -> None:
        self.expressions: dict[object, Value | None] = {}
        self.extents: dict[Value, Extent] = {}

    def evaluate(self, op: Op, type: Type, args: Sequence[Value], attr: Any) -> Value | None:
        for arg in args:
            if not isinstance(arg, FIXED):
                return None
        if not op.pure:
            return None
        if all(isinstance(arg, CONSTANTS) for arg in args) or (op is ops.SELECT and isinstance(args[0], Const)):
            return _fold(op, type, args, attr)
        key = (op, type, attr, *args)
        if key not in self.expressions:
            default = _is_allowed(op, type, args[0].type, attr) and _fold(op, type, [*map(default_of, args)], attr)
            self.expressions[key] = Specialized(default, expression=Instr(op, type, [*args], attr)) if default else None
        return self.expressions[key]

    def extent(self, value: Specialized, default: int) -> Extent:
        self.extents.setdefault(value, Extent(default)).value = value
        return self.extents[value]


def _is_allowed(op: Op, type: Type, source: Type, attr: Any) -> bool:
    if op is ops.BITCAST:
        return (
            isinstance(type.scalar, Int) and isinstance(source.scalar, Int) and type.scalar.bits == source.scalar.bits
        )
    return op in _ALLOWED or (op.evaluate is not None and op not in _BARRED) or attr == _SIGNED_MODULO


def _fold(op: Op, type: Type, args: Sequence[Value], attr: Any) -> Value | None:
    if op is not ops.NATIVE:
        return fold(op, type, args, attr)
    value: Value | None = import_module("pumice.library.shading").fold_native(attr, type, args)
    return value
