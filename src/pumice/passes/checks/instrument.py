"""The passes that add the checks to a kernel.

    store[shared] %a, %x      =>      %shadow: i32 = if (%a is in the space) { load[shared] (%a + the shadow's offset) }
                                      if (%shadow is usable) {
                                        store[shared] %a, %x
                                      } {
                                        routine[0] (this site's report), %a, %x
                                      }

Each pass imports its work when it runs, so that a process without the checker loads none of it.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Region
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.passes import compiler_pass
from pumice.passes.memory.split_accesses import split_vectors
from pumice.passes.optimize.promote_variables import promote, promote_variables


@compiler_pass(takes=Form.KERNEL_SOURCE, after=[promote_variables])
def separate_local_arrays(program: Program) -> None:
    from pumice.passes.checks.local_arrays import separate_parts

    for function in program.functions():
        separate_parts(function)


@compiler_pass(takes=Form.GENERIC)
def drop_heap_notes(program: Program) -> None:
    lower(program.region, ops.HEAP_NOTES, lambda builder, note: note.args[1] if note.op is ops.NOTE_FREE else ())


@compiler_pass(takes=Form.GENERIC)
def check_alignment(program: Program) -> None:
    from pumice.passes.checks.alignment import check_addresses

    check_addresses(program)


@compiler_pass(takes=Form.KERNEL)
def find_own_places(program: Program) -> bool:
    """It must see the thread's indices as the source has them."""
    from pumice.passes.checks.own_places import find_placements

    program.plan.placements = find_placements(program)
    return False


@compiler_pass(takes=Form.PLACED, after=[split_vectors])
def add_checks(program: Program) -> None:
    """It needs addresses that are plain numbers, and accesses that are scalars."""
    from pumice.passes.checks.accesses import AccessChecker
    from pumice.passes.checks.barriers import check_divergence
    from pumice.passes.checks.global_races import GlobalRaces
    from pumice.passes.checks.heap_blocks import follow_heap, header_accesses
    from pumice.passes.checks.shadows import Shadows
    from pumice.passes.checks.shared_races import SharedRaces
    from pumice.passes.checks.warp_masks import WarpMasks

    region = program.region
    # Each check watches only the user's instructions, and not those that another check has added.
    watched = set(region.walk()) - header_accesses(region)
    prologue = Region()
    # These all study the kernel before anything changes it.
    shadows = Shadows(program, Builder(prologue))
    shared_races = SharedRaces(region, shadows, watched)
    global_races = GlobalRaces(region, shadows, watched)
    masks = WarpMasks(program)

    check_divergence(region, shadows, watched)
    AccessChecker(region, shadows, watched, masks, shared_races, global_races).visit(region)
    shared_races.keep_time(region)
    global_races.keep_time(region)
    follow_heap(region, shadows)
    if program.plan.shadow_bytes:
        # No thread may start before the shadows in shared memory are filled.
        Builder(prologue).emit(ops.BARRIER)
    region.body[:0] = prologue.body
    promote(region)
    shadows.outliner.finish()
