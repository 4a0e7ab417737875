"""Runs each warp in lockstep: afterwards, only single instructions sit behind divergent conditions."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Region, Value
from pumice.ir.program import Program
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.threads.barriers import converge_barriers
from pumice.passes.threads.linearize import Linearizer
from pumice.passes.threads.thread_ids import derive_thread_ids, is_real_thread


class _Warp(Linearizer):
    group = Level.WARP

    def vote(self, mask: Value) -> Value:
        return self.builder.emit(ops.ANY_LANE, mask)


@compiler_pass(takes=Form.PLACED, gives=Form.LOCKSTEP, after=[converge_barriers, derive_thread_ids])
def mask_warps(program: Program) -> None:
    target = program.target
    region, prologue = program.region, Region()
    real = is_real_thread(Builder(prologue), target).value
    region.body[:0] = prologue.body
    _Warp(Uniformity(region, target.rows), real).linearize(region)
