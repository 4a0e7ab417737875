"""Finds the trees of shuffles that leave one result in all the lanes of a warp, and reads that from a single lane.

In a butterfly, each lane combines its value with that of the lane whose number differs in one bit. If the operation
commutes, the two then agree exactly. Once every bit has had its step, the whole warp agrees.

    %other: i32 = shuffle %sum, %lane_xor_1, i32 -1        %other: i32 = shuffle %sum, %lane_xor_1, i32 -1
    %total: i32 = add %sum, %other                   =>    %each: i32 = add %sum, %other
                                                           %total: i32 = shuffle %each, i32 0, i32 -1

The result is then known to be uniform, so all that follows from it is scalar. And since only one lane of the tree is
used, LLVM halves its vectors at each step, which makes a horizontal reduction that rounds as the source does.
"""

from __future__ import annotations

from collections.abc import Iterator

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import match
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term
from pumice.ir.types import F32, I32, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.thread_tables import ThreadTables
from pumice.passes.analysis.uniformity import Level, Uniformity

_LANES = range(WARP_SIZE)
_ALL_LANES = (1 << WARP_SIZE) - 1
_LANE_BITS = frozenset(1 << position for position in range(WARP_SIZE.bit_length() - 1))


@compiler_pass(takes=Form.PLACED)
def share_reductions(program: Program) -> bool:
    region = program.region
    is_every_warp_full = program.target.threads % WARP_SIZE == 0
    if not is_every_warp_full or not any(instr.op is ops.SHUFFLE for instr in region.walk()):
        return False
    butterflies = _Butterflies(ThreadTables(region, program.target))
    for instr in _run_by_whole_warps(region, Uniformity(region)):
        if instr.op.commutes and instr.type in (I32, F32):
            butterflies.visit(instr)
    totals = butterflies.totals()

    def read_first_lane(builder: Builder, instr: Instr) -> Term | None:
        if instr not in totals:
            return None
        in_each_lane = Term(builder, builder.like(instr, *instr.args)).bitcast(I32)
        return in_each_lane.apply(ops.SHUFFLE, 0, _ALL_LANES).bitcast(instr.type)

    if totals:
        lower(region, {total.op for total in totals}, read_first_lane)
    return bool(totals)


class _Butterflies:
    def __init__(self, tables: ThreadTables) -> None:
        self.tables = tables
        # For each step of a butterfly, this has the bits of the lane's number on which its result still depends.
        self.steps: dict[Instr, frozenset[int]] = {}

    def totals(self) -> set[Instr]:
        return {step for step, bits in self.steps.items() if not bits}

    def visit(self, instr: Instr) -> None:
        first, second = map(_without_casts, instr.args)
        for own, other in ((first, second), (second, first)):
            if bit := self.exchanged_bit(own, other):
                self.steps[instr] = self.deciding_bits(own) - {bit}

    def exchanged_bit(self, own: Value, other: Value) -> int | None:
        """Returns the bit, if `other` is `own` as the lane has it whose number differs in just that bit."""
        operands = match(other, ops.SHUFFLE)
        if not operands or _without_casts(operands[0]) is not own:
            return None
        sources = self.tables.by_lane(operands[1])
        if not sources or sources[0] not in _LANE_BITS:
            return None
        bit = sources[0]
        return bit if all(sources[lane] == lane ^ bit for lane in _LANES) else None

    def deciding_bits(self, value: Value) -> frozenset[int]:
        """Returns the bits of the lane's number on which a value may depend.

        A block's reduction passes each warp's total through shared memory. Lanes that load the same one already agree.
        """
        if not isinstance(value, Instr):
            return _LANE_BITS
        is_plain_load = value.op is ops.LOAD and value.attr.space is Space.SHARED and not value.attr.volatile
        if is_plain_load and (places := self.tables.by_lane(value.args[0])):
            return frozenset(bit for bit in _LANE_BITS if any(places[lane] != places[lane ^ bit] for lane in _LANES))
        return self.steps.get(value, _LANE_BITS)


def _run_by_whole_warps(region: Region, uniformity: Uniformity) -> Iterator[Instr]:
    for instr in region.body:
        if not instr.regions:
            yield instr
        elif uniformity.control(instr) <= Level.WARP:
            for nested in instr.regions:
                yield from _run_by_whole_warps(nested, uniformity)


def _without_casts(value: Value) -> Value:
    while operands := match(value, ops.BITCAST):
        (value,) = operands
    return value
