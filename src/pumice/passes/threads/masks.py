"""Runs each warp in lockstep: afterwards, only single instructions sit behind divergent conditions."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.target import Target
from pumice.ir.types import I32
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.threads.linearize import Linearizer
from pumice.passes.threads.thread_ids import is_real_thread


def lower_switches(region: Region) -> None:
    """Turn each switch into a balanced tree of ifs."""

    def choose(builder: Builder, index: Value, arms: Sequence[Region], first: int) -> Sequence[Value]:
        if len(arms) == 1:
            builder.body += arms[0].body
            return arms[0].yields
        half = len(arms) // 2
        return builder.if_(
            builder.emit(ops.ULT, index, const(I32, first + half)),
            lambda: choose(builder, index, arms[:half], first),
            lambda: choose(builder, index, arms[half:], first + half),
        )

    def expand(builder: Builder, instr: Instr) -> Sequence[Value]:
        return choose(builder, instr.args[0], instr.regions, 0)

    lower(region, {ops.SWITCH}, expand)


class _Warp(Linearizer):
    group = Level.WARP

    def vote(self, mask: Value) -> Value:
        return self.builder.emit(ops.ANY_LANE, mask)


def mask_warps(program: Program, target: Target) -> None:
    region, prologue = program.region, Region()
    real = is_real_thread(Builder(prologue), target).value
    region.body[:0] = prologue.body
    _Warp(Uniformity(region, target.rows), real).linearize(region)
