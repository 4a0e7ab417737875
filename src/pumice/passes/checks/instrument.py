"""The checker: code that watches a kernel for faults that a GPU hides. It is vectorised with the rest."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Region
from pumice.ir.program import Program
from pumice.passes import compiler_pass
from pumice.passes.checks.barriers import check_divergence
from pumice.passes.checks.races import check_races
from pumice.passes.checks.shadows import Shadows
from pumice.passes.checks.taint import follow_uninitialised
from pumice.passes.memory.split_accesses import split_vectors
from pumice.passes.optimize.promote_variables import promote


@compiler_pass(takes=Form.PLACED, after=[split_vectors])
def add_checks(program: Program) -> None:
    """After `lay_out`, when addresses are plain numbers and accesses are scalars."""
    region, prologue = program.region, Region()
    own = region.walk()
    shadows = Shadows(program, Builder(prologue))
    follow_uninitialised(region, shadows, {instr for instr in own if instr.op in ops.ACCESSES})
    check_races(region, shadows, set(own))
    check_divergence(region, shadows, set(own))
    if program.plan.shadow_bytes:
        Builder(prologue).emit(ops.BARRIER)
    region.body[:0] = prologue.body
    promote(region)
