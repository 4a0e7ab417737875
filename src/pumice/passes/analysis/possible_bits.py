"""Finds the bits of each integer that may be set. In a block of 64 threads, `thread_id[0] * 4` has only 0b11111100."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.abi import MAX_GRID
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.target import Target
from pumice.ir.types import I32, I64


def _between(lowest_bit: int, largest: int) -> int:
    """Returns the bits that a multiple of a power of two may have, if it is at most `largest`."""
    return -lowest_bit & ((1 << largest.bit_length()) - 1)


def _lowest(bits: int) -> int:
    return bits & -bits


def _of_sum(left: int, right: int) -> int:
    return _between(_lowest(left | right), left + right) if left & right else left | right


def _of_product(left: int, right: int) -> int:
    if left.bit_count() == 1 or right.bit_count() == 1:
        return left * right
    return _between(_lowest(left) * _lowest(right), left * right)


# Each rule takes the bits that the operands may have, and returns those that the result may have before it wraps.
_RULES: dict[Op, Callable[..., int]] = {
    ops.AND: int.__and__,
    ops.OR: int.__or__,
    ops.XOR: int.__or__,
    ops.ADD: _of_sum,
    ops.MUL: _of_product,
    ops.ZEXT: int,
    ops.TRUNC: int,
    ops.SELECT: lambda condition, then, otherwise: then | otherwise,
}
# These move or copy bits, so with a constant count they can be applied to the possible bits themselves.
_MOVING_BITS = frozenset({ops.SHL, ops.LSHR, ops.ASHR, ops.SEXT})


class PossibleBits:
    """`possible[value]` has each bit that may be set in a value, in any thread that computes it."""

    def __init__(self, region: Region, target: Target) -> None:
        self.bits: dict[Value, int] = {}
        self.index_counts = {ops.WARP_ID: target.warps, ops.LANE_ROW: target.rows, ops.LANE_COLUMN: target.columns}
        self.has_changed = True
        while self.has_changed:
            self.has_changed = False
            self.visit(region)

    def __getitem__(self, value: Value) -> int:
        return value.bits if isinstance(value, Const) else self.bits.get(value, (1 << value.type.bits) - 1)

    def visit(self, region: Region) -> None:
        for instr in region.body:
            if instr.op is ops.LOOP:
                self.visit_loop(instr)
            elif instr.regions:
                for arm in instr.regions:
                    self.visit(arm)
            elif instr.type is I32 or instr.type is I64:
                self.bits[instr] = self.compute(instr) & ((1 << instr.type.bits) - 1)

    def visit_loop(self, loop: Instr) -> None:
        """Only the low zeros of a loop's parameter are followed, as for a counter that takes round steps."""
        (body,) = loop.regions
        for param, start in zip(body.params, loop.args, strict=True):
            self.widen(param, start)
        self.visit(body)
        for param, following in zip(body.params, body.nexts, strict=True):
            self.has_changed |= self.widen(param, following)

    def widen(self, param: Value, incoming: Value) -> bool:
        """Returns whether a value that flows into a parameter has given it more bits."""
        if param.type not in (I32, I64):
            return False
        old = self.bits.get(param, 0)
        self.bits[param] = _between(_lowest(old | self[incoming]), (1 << param.type.bits) - 1)
        return self.bits[param] != old

    def compute(self, instr: Instr) -> int:
        op = instr.op
        if op in self.index_counts:
            return _between(1, self.index_counts[op] - 1)
        if op in (ops.BLOCK_ID, ops.GRID_SIZE):
            return _between(1, max(MAX_GRID))
        operands = [self[operand] for operand in instr.args]
        if op in _RULES:
            return _RULES[op](*operands)
        if op in _MOVING_BITS and all(isinstance(count, Const) for count in instr.args[1:]):
            assert op.evaluate is not None
            return op.evaluate(instr.args[0].type.bits, *operands)
        return -1
