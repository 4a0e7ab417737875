"""Finds where each 64-bit integer may point, if it is used as an address.

    %tile: i64 = to_generic[shared] %a          shared memory
    %data: i64 = argument[8]                    the argument at offset 8
    %either: i64 = select %c, %tile, %data      both of those
    %loaded: i64 = load[global] %p              global memory, or any origin that has escaped

Sums and choices keep the origins of their operands. An origin escapes when an address that has it goes anywhere else:
into memory, or through other arithmetic. An address that cannot be traced may have any origin that has escaped.
"""

from __future__ import annotations

from enum import Enum, auto

from pumice.ir import ops
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.types import I32, I64, Space


class _Untraced(Enum):
    # The value looks like an offset, so a sum with an address has only that address's origins. If it is used as an
    # address by itself, it was put together by hand.
    NUMBER = auto()
    # The value may well be an address, even in a sum with another.
    UNKNOWN = auto()


# An int is the offset of the kernel argument from which an address came.
Origin = Space | int | _Untraced
_Origins = frozenset[Origin]

_NUMBER: _Origins = frozenset([_Untraced.NUMBER])
_UNTRACED: _Origins = frozenset(_Untraced)
# A multiple of one of these may be an address that has been rounded, as in `p / 12 * 12`.
_DIVISIONS = {ops.UDIV, ops.SDIV, ops.LSHR, ops.ASHR}
# LLVM extends and scales an index by shifting it into the upper half, and then back down by a few bits less.
_LEAST_EXTENDING_SHIFT = 28
# An operand of these does not escape. The first ones pass on its origins, and the others give no 64-bit address.
_FOLLOWED = {ops.ADD, ops.SUB, ops.SELECT, ops.IF, ops.LOOP}
_HARMLESS = {ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE, ops.IN_SPACE, ops.TRUNC}


class Provenance:
    def __init__(self, region: Region) -> None:
        self._origins: dict[Value, _Origins] = {}
        self._incoming = incoming_values(region)
        self._escaped: set[Origin] = set()
        instrs = region.walk()
        self._propagate([value for instr in instrs for value in instr.definitions() if value.type is I64])
        for instr in instrs:
            if instr.op not in _FOLLOWED and instr.op not in _HARMLESS:
                # The address of an access does not escape, but what the access stores does.
                operands = instr.args[1:] if instr.op in ops.ACCESSES else instr.args
                for operand in operands:
                    self._escaped |= self._known(operand)

    def of(self, address: Value) -> set[Origin]:
        """Returns the spaces and the arguments into which an address may point."""
        origins = set(self._known(address))
        if not origins or origins & _UNTRACED:
            origins |= {Space.GLOBAL, *self._escaped}
        return origins - _UNTRACED

    def is_traced(self, address: Value) -> bool:
        """Returns whether all of an address's origins are known."""
        origins = self._known(address)
        return bool(origins) and not origins & _UNTRACED

    def spaces(self, address: Value) -> list[Space]:
        """Returns the spaces into which an address may point. Global memory is last, since it has no tag to test."""
        found = {origin if isinstance(origin, Space) else Space.GLOBAL for origin in self.of(address)}
        return sorted(found, key=lambda space: (space is Space.GLOBAL, space))

    def _propagate(self, values: list[Value]) -> None:
        """Iterates to a fixed point, which only the parameters of loops make necessary."""
        has_changed = True
        while has_changed:
            has_changed = False
            for value in values:
                old = self._known(value)
                new = old | self._transfer(value)
                if new != old:
                    self._origins[value] = new
                    has_changed = True

    def _known(self, value: Value) -> _Origins:
        return _NUMBER if isinstance(value, Const) else self._origins.get(value, frozenset())

    def _transfer(self, value: Value) -> _Origins:
        """Returns the origins that a value takes from its definition."""
        if not isinstance(value, Instr):
            return frozenset().union(*map(self._known, self._incoming[value]))
        if value.op is ops.SELECT:
            _, then, otherwise = value.args
            return self._known(then) | self._known(otherwise)
        if value.op in (ops.ADD, ops.SUB):
            left, right = map(self._known, value.args)
            if value.op is ops.SUB and right - _NUMBER:
                # The difference of two addresses is a number, but it may be added to one of them again.
                return left | right | _NUMBER
            # A sum may be a number only if both operands may be.
            return ((left | right) - _NUMBER) | (left & right)
        if value.op in (ops.TO_GENERIC, ops.ARGUMENT):
            return frozenset([value.attr])
        if value.op is ops.LAUNCH_VALUE:
            return frozenset([Space.GLOBAL])
        return _NUMBER if _looks_like_offset(value) else frozenset([_Untraced.UNKNOWN])


def _looks_like_offset(instr: Instr) -> bool:
    """Returns whether an instruction extends or scales an index, as opposed to putting an address back together."""
    if instr.op in (ops.ZEXT, ops.SEXT):
        return True
    if instr.op is ops.ASHR and isinstance(instr.args[1], Const):
        return instr.args[1].bits >= _LEAST_EXTENDING_SHIFT
    if instr.op not in (ops.MUL, ops.SHL):
        return False
    is_rounding = any(isinstance(operand, Instr) and operand.op in _DIVISIONS for operand in instr.args)
    amount = instr.args[1]
    is_upper_half = instr.op is ops.SHL and isinstance(amount, Const) and amount.bits >= I32.bits
    return not is_rounding and not is_upper_half
