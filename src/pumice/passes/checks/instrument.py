"""Adds the checks for bounds, uninitialised memory, races and divergent barriers to a kernel.

    %x: i32 = load[shared] %a      =>      %shadow: i32 = load[shared] (%a + the shadow's offset)
                                           verify (%shadow is usable), (the report of this site and %a)
                                           %x: i32 = load[shared] %a

It needs addresses that are plain numbers and accesses that are scalars. `alignment` runs earlier, by itself.
"""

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
from pumice.passes.checks.taint import check_accesses
from pumice.passes.memory.split_accesses import split_vectors
from pumice.passes.optimize.promote_variables import promote


@compiler_pass(takes=Form.PLACED, after=[split_vectors])
def add_checks(program: Program) -> None:
    region = program.region
    # Each check watches only the user's instructions, and not those that another check has added.
    watched = set(region.walk())
    prologue = Region()
    shadows = Shadows(program, Builder(prologue))
    check_accesses(region, shadows, watched)
    check_races(region, shadows, watched)
    check_divergence(region, shadows, watched)
    if program.plan.shadow_bytes:
        # No thread may start before the shadows in shared memory are filled.
        Builder(prologue).emit(ops.BARRIER)
    region.body[:0] = prologue.body
    promote(region)
    shadows.outliner.finish()
