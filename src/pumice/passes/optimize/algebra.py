"""The algebraic identities that `simplify` applies. Each one is exact, and never leaves more work than it found.

    %a: i32 = add %x, i32 3
    %b: i32 = sub %a, i32 1        =>    %b: i32 = add %x, i32 2
    %c: i32 = udiv %b, i32 8             %c: i32 = lshr %b, i32 3

A rule takes a maker of instructions, the operation, the result's type and the operands. It returns the value that
replaces the instruction, or None where it does not apply. The constant operand of an operation that commutes has
already been moved to the right. There are no rules for float arithmetic, since hardly any of its identities are exact.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from pumice.ir import ops
from pumice.ir.matching import match, negated
from pumice.ir.nodes import FALSE, TRUE, Const, Instr, Undef, Value, from_bits
from pumice.ir.ops import Op
from pumice.ir.types import BOOL, I32, I64, Type, lowest_set_bit


class Make(Protocol):
    """Builds a pure instruction, simplifies it in turn, and returns its value."""

    def __call__(self, op: Op, type: Type, *args: Value, attr: Any = None) -> Value: ...


Rule = Callable[..., Value | None]

# An operation's rules are tried in the order of this file.
RULES: dict[Op, list[Rule]] = {}


def _rule(*operations: Op) -> Callable[[Rule], None]:
    def register(rule: Rule) -> None:
        for op in operations:
            RULES.setdefault(op, []).append(rule)

    return register


_ALL_ONES = -1
# With this right operand, an operation gives its left operand.
_NEUTRAL = {
    **dict.fromkeys([ops.ADD, ops.OR, ops.XOR, ops.SHL, ops.LSHR, ops.ASHR, ops.UMAX], 0),
    **dict.fromkeys([ops.MUL, ops.UDIV, ops.SDIV], 1),
    **dict.fromkeys([ops.AND, ops.UMIN], _ALL_ONES),
}
# With this right operand, an operation gives that same operand.
_ABSORBING = {ops.MUL: 0, ops.AND: 0, ops.UMIN: 0, ops.OR: _ALL_ONES}
# An operation gives this result when its two operands are one value.
_WITH_ITSELF = {ops.SUB: 0, ops.XOR: 0, ops.NE: 0, ops.ULT: 0, ops.SLT: 0, ops.EQ: 1, ops.ULE: 1, ops.SLE: 1}
_ASSOCIATIVE = (ops.ADD, ops.MUL, ops.AND, ops.OR, ops.XOR)
_EXTENSIONS = (ops.ZEXT, ops.SEXT)
# The low bits of these operations' results are the low bits of their first operand.
_KEEP_LOW_BITS = (*_EXTENSIONS, ops.TRUNC, ops.JOIN, ops.TO_GENERIC)


# Integer arithmetic


@_rule(*_NEUTRAL)
def _constant_operand(make: Make, op: Op, type: Type, left: Value, right: Value) -> Value | None:
    """x + 0 is x, x * 0 is 0, and (x + 1) + 2 is x + 3."""
    if not isinstance(right, Const):
        return None
    mask = (1 << type.scalar.bits) - 1
    if right.bits == (_NEUTRAL[op] & mask):
        return left
    if op in _ABSORBING and right.bits == (_ABSORBING[op] & mask):
        return right
    inner = match(left, op) if op in _ASSOCIATIVE else None
    if inner and isinstance(inner[1], Const):
        return make(op, type, inner[0], make(op, type, inner[1], right))
    return None


@_rule(*_WITH_ITSELF, ops.AND, ops.OR)
def _same_operands(make: Make, op: Op, type: Type, left: Value, right: Value) -> Value | None:
    """x - x is 0, and x & x is x."""
    if left is not right:
        return None
    return from_bits(type, _WITH_ITSELF[op]) if op in _WITH_ITSELF else left


@_rule(ops.OR)
def _offset_of_aligned(make: Make, op: Op, type: Type, left: Value, right: Value) -> Value | None:
    """LLVM adds a small offset to an aligned address with `or`, but the analyses of addresses know only `add`."""
    if isinstance(right, Const) and right.bits < _address_alignment(left):
        return make(ops.ADD, type, left, right)
    return None


def _address_alignment(value: Value) -> int:
    """Returns the alignment of a symbol's address plus constants, or 0 for any other value."""
    offset_bits = 0
    while isinstance(value, Instr):
        if value.op is ops.ADDRESS:
            return lowest_set_bit(offset_bits | value.attr.alignment)
        if value.op is ops.ADD and isinstance(value.args[1], Const):
            offset_bits |= value.args[1].bits
        elif value.op not in (ops.ZEXT, ops.TO_GENERIC):
            break
        value = value.args[0]
    return 0


@_rule(ops.SUB)
def _subtract_constant(make: Make, op: Op, type: Type, left: Value, right: Value) -> Value | None:
    """x - 3 is x + -3, which can then be merged with other sums."""
    return make(ops.ADD, type, left, from_bits(type, -right.bits)) if isinstance(right, Const) else None


@_rule(ops.UDIV, ops.UREM)
def _divide_by_power_of_two(make: Make, op: Op, type: Type, dividend: Value, divisor: Value) -> Value | None:
    if not isinstance(divisor, Const) or divisor.bits.bit_count() != 1:
        return None
    if op is ops.UREM:
        return make(ops.AND, type, dividend, from_bits(type, divisor.bits - 1))
    return make(ops.LSHR, type, dividend, from_bits(type, divisor.bits.bit_length() - 1))


# Choices


@_rule(ops.SELECT)
def _select(make: Make, op: Op, type: Type, condition: Value, then: Value, otherwise: Value) -> Value | None:
    if then is otherwise or isinstance(otherwise, Undef):
        return then
    if isinstance(then, Undef):
        return otherwise
    if opposite := negated(condition):
        return make(op, type, opposite, otherwise, then)
    if type is not BOOL:
        return None
    # A choice between a bool and a constant is a logical operation.
    if otherwise is FALSE:
        return make(ops.AND, BOOL, condition, then)
    if otherwise is TRUE:
        return make(ops.OR, BOOL, make(ops.XOR, BOOL, condition, TRUE), then)
    if then is TRUE:
        return make(ops.OR, BOOL, condition, otherwise)
    if then is FALSE:
        return make(ops.AND, BOOL, make(ops.XOR, BOOL, condition, TRUE), otherwise)
    return None


@_rule(ops.EQ, ops.NE)
def _compare_choice(make: Make, op: Op, type: Type, left: Value, right: Value) -> Value | None:
    """(c ? 1 : 0) != 0 is c. PTX keeps many conditions in integer registers like that."""
    choice = match(left, ops.SELECT)
    if not choice or not isinstance(right, Const):
        return None
    condition, then, otherwise = choice
    if isinstance(then, Const) and isinstance(otherwise, Const):
        return make(ops.SELECT, type, condition, make(op, type, then, right), make(op, type, otherwise, right))
    return None


# Casts


@_rule(ops.BITCAST)
def _bitcast(make: Make, op: Op, type: Type, source: Value) -> Value | None:
    if source.type is type:
        return source
    inner = match(source, op)
    return make(op, type, inner[0]) if inner else None


@_rule(*_EXTENSIONS)
def _extend_twice(make: Make, op: Op, type: Type, source: Value) -> Value | None:
    """Two like extensions are one. So is `sext` after `zext`, which has left a sign of zero."""
    if isinstance(source, Instr) and source.op in (op, ops.ZEXT):
        return make(source.op, type, source.args[0])
    return None


@_rule(ops.TRUNC)
def _truncate_cast(make: Make, op: Op, type: Type, source: Value) -> Value | None:
    if not isinstance(source, Instr) or source.op not in _KEEP_LOW_BITS:
        return None
    low = source.args[0]
    if low.type.scalar.bits == type.scalar.bits:
        return make(ops.BITCAST, type, low)
    if low.type.scalar.bits > type.scalar.bits:
        return make(ops.TRUNC, type, low)
    return make(source.op, type, low) if source.op in _EXTENSIONS else None


@_rule(ops.TRUNC)
def _truncate_arithmetic(make: Make, op: Op, type: Type, source: Value) -> Value | None:
    """Addresses in the 32-bit spaces are often computed in 64 bits, and then truncated."""
    if not isinstance(source, Instr) or source.op not in (ops.ADD, ops.SUB, ops.MUL) or source.type.bits != 64:
        return None
    if not any(map(_truncates_for_free, source.args)):
        return None
    return make(source.op, type, *(make(ops.TRUNC, type, arg) for arg in source.args))


def _truncates_for_free(value: Value) -> bool:
    return isinstance(value, Const) or (isinstance(value, Instr) and value.op in (*_EXTENSIONS, ops.TO_GENERIC))


@_rule(ops.TRUNC)
def _truncate_upper_half(make: Make, op: Op, type: Type, source: Value) -> Value | None:
    """Shifting the upper half down and truncating is `high`, which the other rules and passes look for."""
    shift = match(source, ops.LSHR)
    is_half = source.type is I64 and type is I32
    if shift and is_half and isinstance(shift[1], Const) and shift[1].bits == type.scalar.bits:
        return make(ops.HIGH, type, shift[0])
    return None


@_rule(ops.HIGH)
def _high_of_join(make: Make, op: Op, type: Type, source: Value) -> Value | None:
    halves = match(source, ops.JOIN)
    return halves[1] if halves else None


@_rule(ops.JOIN)
def _join_of_halves(make: Make, op: Op, type: Type, low: Value, high: Value) -> Value | None:
    whole = match(high, ops.HIGH)
    if whole and match(low, ops.TRUNC) == whole:
        return whole[0]
    return None


@_rule(ops.JOIN)
def _join_of_fields(make: Make, op: Op, type: Type, *halves: Value) -> Value | None:
    """The two fields of a vector, joined, are the vector's own bits."""
    fields = [(match(half, ops.BITCAST) or [half])[0] for half in halves]
    pair = match(fields[0], ops.EXTRACT)
    if not pair or pair[0].type.bits != type.bits:
        return None
    is_whole = all(_is_part(field, pair[0], index) for index, field in enumerate(fields))
    return make(ops.BITCAST, type, pair[0]) if is_whole else None


def _is_part(value: Value, whole: Value, index: int) -> bool:
    return isinstance(value, Instr) and value.op is ops.EXTRACT and value.args[0] is whole and value.attr == index


# Composites and warps


@_rule(ops.CONSTRUCT)
def _construct_from_parts(make: Make, op: Op, type: Type, *parts: Value) -> Value | None:
    """All the parts of a composite, in order, are that composite."""
    source = match(parts[0], ops.EXTRACT)
    if not source or source[0].type is not type:
        return None
    return source[0] if all(_is_part(part, source[0], index) for index, part in enumerate(parts)) else None


@_rule(ops.SPLAT)
def _splat_constant(make: Make, op: Op, type: Type, element: Value) -> Value | None:
    return from_bits(type, element.bits) if isinstance(element, Const) else None


@_rule(ops.ANY_LANE)
def _any_of_constant(make: Make, op: Op, type: Type, condition: Value) -> Value | None:
    return condition if isinstance(condition, Const) else None
