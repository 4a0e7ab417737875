"""Decides whether a subgroup's own control flow can be trusted to bring a warp's lanes together.

Without maximal reconvergence, Vulkan promises that invocations meet again only after a construct that they all entered.
So a warp operation is at risk if its lanes have parted inside code that was already divergent:

    if %in_range {
      if %is_odd { ... } { ... }
      %y: i32 = shuffle %x, %source, %members      The odd and even lanes may still be apart here.
    }

Such a kernel runs in lockstep, as it does on narrow subgroups. No branch but those around single instructions then
divides a warp.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.threads.barriers import converge_barriers


@compiler_pass(takes=Form.KERNEL, after=[converge_barriers])
def choose_lockstep(program: Program) -> bool:
    target = program.target
    has_padded_warp = not target.block or target.threads % WARP_SIZE != 0
    needs_lockstep = target.subgroup_size < WARP_SIZE
    if not needs_lockstep and not target.reconverges:
        needs_lockstep = _is_at_risk(Uniformity(program.region), program.region, has_padded_warp, are_apart=False)
    program.target = target._replace(lockstep=needs_lockstep)
    return False


def _is_at_risk(uniformity: Uniformity, region: Region, is_divergent: bool, are_apart: bool) -> bool:
    """`are_apart` says whether the lanes that run the region may enter it at different times."""

    def divides(instr: Instr) -> bool:
        return bool(instr.regions) and uniformity.control(instr) > Level.WARP

    for instr in region.body:
        if instr.op in ops.WARP_OPS and are_apart:
            return True
        if not instr.regions:
            continue
        divides_inside = any(divides(inner) for arm in instr.regions for inner in arm.walk())
        is_divergent_inside = is_divergent or divides(instr)
        # A loop's next trip follows whatever has divided the lanes in the last one.
        repeats_apart = instr.op is ops.LOOP and (divides(instr) or (is_divergent and divides_inside))
        if any(_is_at_risk(uniformity, arm, is_divergent_inside, are_apart or repeats_apart) for arm in instr.regions):
            return True
        are_apart = are_apart or (is_divergent and (divides(instr) or divides_inside))
    return False
