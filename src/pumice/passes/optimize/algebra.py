"""Identities that `simplify` applies. Each is exact, and never leaves more work than it found.

A rule takes a maker of instructions, the result's type and the operands. It returns a value, or None where
it does not apply. Constants have already moved to the right of operations that commute.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from pumice.ir import ops
from pumice.ir.matching import match, negated
from pumice.ir.nodes import FALSE, TRUE, Const, Instr, Undef, Value, from_bits
from pumice.ir.ops import Op
from pumice.ir.types import BOOL, Type, Vector


class Make(Protocol):
    def __call__(self, op: Op, type: Type, *args: Value, attr: Any = None) -> Value: ...


RULES: dict[Op, list[Callable[..., Value | None]]] = {}


def _rule(*wanted: Op) -> Callable[[Callable[..., Value | None]], None]:
    """The rule also takes the operation, after the maker."""

    def register(function: Callable[..., Value | None]) -> None:
        for op in wanted:
            RULES.setdefault(op, []).append(function)

    return register


_NEUTRAL = {
    **dict.fromkeys([ops.ADD, ops.OR, ops.XOR, ops.SHL, ops.LSHR, ops.ASHR, ops.UMAX], 0),
    **dict.fromkeys([ops.MUL, ops.UDIV, ops.SDIV], 1),
    **dict.fromkeys([ops.AND, ops.UMIN], -1),
}
_ABSORBING = {ops.MUL: 0, ops.AND: 0, ops.UMIN: 0, ops.OR: -1}
_ASSOCIATIVE = (ops.ADD, ops.MUL, ops.AND, ops.OR, ops.XOR)
_WITH_ITSELF = {ops.SUB: 0, ops.XOR: 0, ops.NE: 0, ops.ULT: 0, ops.SLT: 0, ops.EQ: 1, ops.ULE: 1, ops.SLE: 1}
_EXTENSIONS = (ops.ZEXT, ops.SEXT)


@_rule(*_NEUTRAL)
def _constant_operand(make: Make, op: Op, type: Type, a: Value, b: Value) -> Value | None:
    if not isinstance(b, Const):
        return None
    ones = (1 << type.scalar.bits) - 1
    if b.bits == _NEUTRAL[op] & ones:
        return a
    if op in _ABSORBING and b.bits == _ABSORBING[op] & ones:
        return b
    if op in _ASSOCIATIVE and (inner := match(a, op)) and isinstance(inner[1], Const):
        return make(op, type, inner[0], make(op, type, inner[1], b))
    return None


@_rule(*_WITH_ITSELF, ops.AND, ops.OR)
def _same_operands(make: Make, op: Op, type: Type, a: Value, b: Value) -> Value | None:
    if a is not b:
        return None
    return from_bits(type, _WITH_ITSELF[op]) if op in _WITH_ITSELF else a


@_rule(ops.OR)
def _offset_of_aligned(make: Make, op: Op, type: Type, a: Value, b: Value) -> Value | None:
    """LLVM writes such sums with `or`, and the passes that follow addresses know only `add`."""
    base, offset = a, 0
    while isinstance(base, Instr) and base.op in (ops.ZEXT, ops.TO_GENERIC, ops.ADD):
        base, *added = base.args
        offset |= sum(part.bits if isinstance(part, Const) else -1 for part in added)
    alignment = offset | base.attr.alignment if isinstance(base, Instr) and base.op is ops.ADDRESS else 0
    return make(ops.ADD, type, a, b) if isinstance(b, Const) and b.bits < alignment & -alignment else None


@_rule(ops.SUB)
def _subtract_constant(make: Make, op: Op, type: Type, a: Value, b: Value) -> Value | None:
    return make(ops.ADD, type, a, from_bits(type, -b.bits)) if isinstance(b, Const) else None


@_rule(ops.UDIV, ops.UREM)
def _divide_by_power_of_two(make: Make, op: Op, type: Type, a: Value, b: Value) -> Value | None:
    if not isinstance(b, Const) or b.bits.bit_count() != 1:
        return None
    if op is ops.UREM:
        return make(ops.AND, type, a, from_bits(type, b.bits - 1))
    return make(ops.LSHR, type, a, from_bits(type, b.bits.bit_length() - 1))


@_rule(ops.SELECT)
def _select(make: Make, op: Op, type: Type, condition: Value, a: Value, b: Value) -> Value | None:
    if a is b or isinstance(b, Undef):
        return a
    if isinstance(a, Undef):
        return b
    if opposite := negated(condition):
        return make(op, type, opposite, b, a)
    if type is not BOOL:
        return None
    if isinstance(b, Const):
        condition = make(ops.XOR, BOOL, condition, b)
        return make(ops.OR if b is TRUE else ops.AND, BOOL, condition, a)
    if isinstance(a, Const):
        condition = make(ops.XOR, BOOL, condition, TRUE if a is FALSE else FALSE)
        return make(ops.OR if a is TRUE else ops.AND, BOOL, condition, b)
    return None


@_rule(ops.EQ, ops.NE)
def _compare_choice(make: Make, op: Op, type: Type, a: Value, b: Value) -> Value | None:
    choice = match(a, ops.SELECT)
    if choice and all(isinstance(value, Const) for value in (b, *choice[1:])):
        return make(ops.SELECT, type, choice[0], make(op, type, choice[1], b), make(op, type, choice[2], b))
    return None


@_rule(ops.BITCAST)
def _bitcast(make: Make, op: Op, type: Type, a: Value) -> Value | None:
    if a.type is type:
        return a
    inner = match(a, op)
    return make(op, type, inner[0]) if inner else None


@_rule(*_EXTENSIONS)
def _extend_twice(make: Make, op: Op, type: Type, a: Value) -> Value | None:
    if isinstance(a, Instr) and a.op in (op, ops.ZEXT):
        return make(a.op, type, a.args[0])
    return None


@_rule(ops.TRUNC)
def _truncate(make: Make, op: Op, type: Type, a: Value) -> Value | None:
    if not isinstance(a, Instr):
        return None
    if a.op in (*_EXTENSIONS, ops.TRUNC, ops.JOIN, ops.TO_GENERIC):
        low = a.args[0]
        if low.type.scalar.bits >= type.scalar.bits:
            return make(ops.BITCAST if low.type.scalar.bits == type.scalar.bits else op, type, low)
        return make(a.op, type, low) if a.op in _EXTENSIONS else None
    # Addresses in the small spaces are often computed in 64 bits.
    if a.op in (ops.ADD, ops.SUB, ops.MUL) and a.type.bits == 64 and any(map(_narrows_freely, a.args)):
        return make(a.op, type, *(make(op, type, arg) for arg in a.args))
    return None


def _narrows_freely(value: Value) -> bool:
    return isinstance(value, Const) or (isinstance(value, Instr) and value.op in (*_EXTENSIONS, ops.TO_GENERIC))


@_rule(ops.HIGH)
def _high_of_join(make: Make, op: Op, type: Type, a: Value) -> Value | None:
    halves = match(a, ops.JOIN)
    return halves[1] if halves else None


@_rule(ops.JOIN)
def _join_of_halves(make: Make, op: Op, type: Type, low: Value, high: Value) -> Value | None:
    whole = match(high, ops.HIGH)
    return whole[0] if whole and match(low, ops.TRUNC) == whole else None


@_rule(ops.CONSTRUCT)
def _construct_from_parts(make: Make, op: Op, type: Type, *parts: Value) -> Value | None:
    """All the parts of a composite, in order, are that composite."""
    wholes = [args[0] for part in parts if (args := match(part, ops.EXTRACT))]
    if len(wholes) < len(parts) or wholes.count(wholes[0]) < len(parts):
        return None
    indices = [part.attr for part in parts if isinstance(part, Instr)]
    return wholes[0] if wholes[0].type is type and indices == list(range(len(parts))) else None


@_rule(ops.ANY_LANE)
def _any_of_constant(make: Make, op: Op, type: Type, a: Value) -> Value | None:
    return a if isinstance(a, Const) else None


@_rule(ops.SPLAT)
def _splat_constant(make: Make, op: Op, type: Vector, a: Value) -> Value | None:
    return from_bits(type, a.bits) if isinstance(a, Const) else None
