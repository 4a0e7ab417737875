"""Builds warps from subgroups of 32 invocations or more. An invocation is a thread, and a subgroup holds whole warps.

With subgroups of 64, a shuffle stays within its own half:

    %y: i32 = shuffle %x, %source, %members    =>    %invocation: i32 = subgroup_lane
                                                     %warp: i32 = lshr %invocation, i32 5
                                                     %first: i32 = shl %warp, i32 5
                                                     %lane: i32 = and %source, i32 31
                                                     %from: i32 = or %first, %lane
                                                     %y: i32 = subgroup_shuffle %x, %from
"""

from __future__ import annotations

from functools import partial

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import TRUE, Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, query, terms
from pumice.ir.types import I32, vector
from pumice.passes import compiler_pass
from pumice.passes.threads.barriers import converge_barriers
from pumice.passes.threads.thread_ids import derive_thread_ids

_LANE_MASK = WARP_SIZE - 1
_LANE_BITS = _LANE_MASK.bit_length()
_BALLOT_WORDS = 4


@compiler_pass(takes=Form.PLACED, gives=Form.INVOCATION, after=[converge_barriers, derive_thread_ids])
def split_subgroups(program: Program) -> None:
    warps = WholeWarps(program.target.subgroup_size)
    lower(program.region, {ops.WARP_ID, ops.LANE_COLUMN, *ops.WARP_OPS}, partial(_translate, warps))


def ballot_words(condition: Term) -> list[Term]:
    """Builds a subgroup's ballot, and returns its words. The first has the bits of the first 32 invocations."""
    return condition.apply(ops.SUBGROUP_BALLOT, type=vector(I32, _BALLOT_WORDS)).parts(_BALLOT_WORDS)


class WholeWarps:
    """Builds what a thread knows of its warp, in a subgroup that holds one warp or more."""

    def __init__(self, subgroup_size: int) -> None:
        self.count = subgroup_size // WARP_SIZE

    def in_subgroup(self, builder: Builder) -> Term:
        invocation = query(builder, ops.SUBGROUP_LANE)
        return invocation >> _LANE_BITS if self.count > 1 else invocation.like(0)

    def warp_id(self, builder: Builder) -> Term:
        return query(builder, ops.SUBGROUP_ID) * self.count + self.in_subgroup(builder)

    def lane(self, builder: Builder) -> Term:
        return query(builder, ops.SUBGROUP_LANE) & _LANE_MASK

    def votes(self, condition: Term) -> Term:
        votes, *later_words = ballot_words(condition)[: self.count]
        for number, word in enumerate(later_words, 1):
            votes = self.in_subgroup(condition.builder).eq(number).select(word, votes)
        return votes

    def shuffle(self, data: Term, source: Term) -> Term:
        return data.apply(ops.SUBGROUP_SHUFFLE, (self.in_subgroup(data.builder) << _LANE_BITS) | (source & _LANE_MASK))


def _translate(warps: WholeWarps, builder: Builder, instr: Instr) -> Replacement:
    if instr.op is ops.WARP_ID:
        return warps.warp_id(builder)
    if instr.op is ops.LANE_COLUMN:
        return warps.lane(builder)
    if instr.op is ops.SHUFFLE:
        data, source, _ = terms(builder, instr.args)
        return warps.shuffle(data, source)
    if instr.op is ops.BALLOT:
        condition, members = terms(builder, instr.args)
        return warps.votes(condition) & members
    if instr.op is ops.ACTIVE_LANES:
        return warps.votes(Term(builder, TRUE))
    assert instr.op is ops.WARP_SYNC
    builder.emit(ops.SUBGROUP_BARRIER)
    return ()
