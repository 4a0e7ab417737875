"""Evaluates operations whose operands are constants, of which some may be specialisation constants."""

from __future__ import annotations

from collections.abc import Sequence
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
            self.expressions[key] = _expression(op, type, args, attr)
        return self.expressions[key]

    def extent(self, value: Specialized, default: int) -> Extent:
        """Returns the one length that stands for a specialisation constant in array types."""
        extent = self.extents.setdefault(value, Extent(default))
        extent.value = value
        return extent


def _expression(op: Op, type: Type, args: Sequence[Value], attr: Any) -> Specialized | None:
    """Returns the operation as a specialisation constant, if SPIR-V can express it as one."""
    if not _is_allowed(op, type, args[0].type, attr):
        return None
    default = _fold(op, type, [default_of(arg) for arg in args], attr)
    if default is None:
        return None
    return Specialized(default, expression=Instr(op, type, list(args), attr))


def _is_allowed(op: Op, type: Type, source: Type, attr: Any) -> bool:
    if op is ops.BITCAST:
        is_between_integers = isinstance(type.scalar, Int) and isinstance(source.scalar, Int)
        return is_between_integers and type.scalar.bits == source.scalar.bits
    if op in _ALLOWED or attr == _SIGNED_MODULO:
        return True
    return op.evaluate is not None and op not in _BARRED


def _fold(op: Op, type: Type, args: Sequence[Value], attr: Any) -> Value | None:
    if op is not ops.NATIVE:
        return fold(op, type, args, attr)
    from pumice.library.shading import fold_native  # Most shaders fold none, so they need not pay for the import.

    return fold_native(attr, type, args)
