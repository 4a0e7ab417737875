"""Runs each warp in lockstep. Afterwards, only single instructions sit behind conditions that vary by lane.

The CPU needs this because a warp is one vector, and Vulkan needs it where one invocation runs several lanes.

    if %c {                              %any: bool = any_lane %c
      %x: f32 = load[global] %p          if %any {
      %y: f32 = fmul %x, %x        =>      %x: f32 = if %c { load[global] %p }
      store[global] %p, %y                 %y: f32 = fmul %x, %x
    } {                                    if %c { store[global] %p, %y }
    }                                    }
"""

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


@compiler_pass(takes=Form.PLACED, gives=Form.LOCKSTEP, after=[converge_barriers, derive_thread_ids])
def mask_warps(program: Program) -> None:
    region = program.region
    # The lanes that pad the block to whole warps are never active.
    prologue = Region()
    first_mask = is_real_thread(Builder(prologue), program.target).value
    region.body[:0] = prologue.body
    _WarpLinearizer(Uniformity(region, program.target.rows), first_mask).linearize(region)


class _WarpLinearizer(Linearizer):
    group = Level.WARP

    def vote(self, mask: Value) -> Value:
        return self.builder.emit(ops.ANY_LANE, mask)
