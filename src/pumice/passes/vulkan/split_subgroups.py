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
    warps_per_subgroup = program.target.subgroup_size // WARP_SIZE
    lower(program.region, {ops.WARP_ID, ops.LANE_COLUMN, *ops.WARP_OPS}, partial(_translate, warps_per_subgroup))


def ballot_words(condition: Term) -> list[Term]:
    """Builds a subgroup's ballot, and returns its words. The first has the bits of the first 32 invocations."""
    return condition.apply(ops.SUBGROUP_BALLOT, type=vector(I32, _BALLOT_WORDS)).parts(_BALLOT_WORDS)


def _translate(warps_per_subgroup: int, builder: Builder, instr: Instr) -> Replacement:
    invocation = query(builder, ops.SUBGROUP_LANE)
    warp = invocation >> _LANE_BITS if warps_per_subgroup > 1 else invocation.like(0)

    def votes_of_warp(condition: Term) -> Term:
        votes, *later_words = ballot_words(condition)[:warps_per_subgroup]
        for number, word in enumerate(later_words, 1):
            votes = warp.eq(number).select(word, votes)
        return votes

    if instr.op is ops.WARP_ID:
        return query(builder, ops.SUBGROUP_ID) * warps_per_subgroup + warp
    if instr.op is ops.LANE_COLUMN:
        return invocation & _LANE_MASK
    if instr.op is ops.SHUFFLE:
        data, source, _ = terms(builder, instr.args)
        return data.apply(ops.SUBGROUP_SHUFFLE, (warp << _LANE_BITS) | (source & _LANE_MASK))
    if instr.op is ops.BALLOT:
        condition, members = terms(builder, instr.args)
        return votes_of_warp(condition) & members
    if instr.op is ops.ACTIVE_LANES:
        return votes_of_warp(Term(builder, TRUE))
    assert instr.op is ops.WARP_SYNC
    builder.emit(ops.SUBGROUP_BARRIER)
    return ()
