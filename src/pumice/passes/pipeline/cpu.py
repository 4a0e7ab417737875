"""The passes that make one function of a whole block: from the form KERNEL to CPU."""

from __future__ import annotations

from pumice.passes.checks.instrument import add_checks, find_own_places
from pumice.passes.control.switches import lower_switches
from pumice.passes.cpu.accesses.combine import combine_accesses
from pumice.passes.cpu.accesses.interleave_private import interleave_private
from pumice.passes.cpu.accesses.plan import plan_accesses
from pumice.passes.cpu.broadcasts import read_broadcasts_first
from pumice.passes.cpu.deferred_sums import choose_deferred_sums, defer_sums
from pumice.passes.cpu.early_stores import store_early
from pumice.passes.cpu.frame import measure_frame
from pumice.passes.cpu.inductions import split_inductions
from pumice.passes.cpu.lane_axis import choose_lane_axis
from pumice.passes.cpu.matrices.factors import unpack_factors
from pumice.passes.cpu.matrices.group import group_products
from pumice.passes.cpu.matrices.local_sums import localize_sums
from pumice.passes.cpu.pack_records import pack_records
from pumice.passes.cpu.rare_paths import sink_into_rare_paths
from pumice.passes.cpu.reductions import share_reductions
from pumice.passes.cpu.separate_lanes import separate_lanes
from pumice.passes.cpu.small_arrays import choose_elements
from pumice.passes.cpu.stalls import add_stalls
from pumice.passes.cpu.stop_points import add_stop_points
from pumice.passes.cpu.warp_loops import loop_over_warps
from pumice.passes.cpu.warp_width import choose_warp_width
from pumice.passes.cpu.widen import widen
from pumice.passes.lower.arguments import place_cpu_arguments
from pumice.passes.lower.atomics import drop_shared_atomicity, lower_atomics
from pumice.passes.lower.faults import number_faults
from pumice.passes.lower.floats import lower_floats
from pumice.passes.lower.integers import lower_integers
from pumice.passes.lower.matrices import lower_matrices
from pumice.passes.memory.layout import lay_out_memory
from pumice.passes.memory.split_accesses import split_vectors
from pumice.passes.memory.wide_volatiles import lower_wide_volatiles
from pumice.passes.optimize.hoist_invariants import hoist_invariants
from pumice.passes.optimize.known_bits import use_known_bits
from pumice.passes.optimize.reroll import reroll
from pumice.passes.optimize.retype_loops import retype_loops
from pumice.passes.optimize.simplify import simplify
from pumice.passes.optimize.unroll import unroll
from pumice.passes.pipeline import EachRoutine, IfChanged, Steps, When, WhileChanging
from pumice.passes.pipeline.common import FEWER_PRIVATE_OBJECTS, THREADS_FROM_WARPS
from pumice.passes.threads.barriers import converge_barriers
from pumice.passes.threads.global_waits import note_global_waits
from pumice.passes.threads.masks import mask_warps
from pumice.passes.threads.state_machine import schedule_threads
from pumice.passes.threads.thread_ids import derive_thread_ids, specialize_block
from pumice.passes.threads.waits import insert_pauses

_PROMOTE: Steps = [simplify, *FEWER_PRIVATE_OBJECTS]

# A routine of the checker has no barrier, no wait and no arithmetic that needs lowering.
_FOR_ROUTINE: Steps = [
    interleave_private,
    derive_thread_ids,
    simplify,
    mask_warps,
    plan_accesses,
    simplify,
    widen,
    number_faults,
    place_cpu_arguments,
    simplify,
]

FOR_CPU: Steps = [
    specialize_block,
    lower_switches,
    simplify,
    # Unrolling comes before the layout, since it turns indices into constants and so private arrays into registers.
    WhileChanging([unroll], _PROMOTE),
    # The checker must see each access as the source has it, and at its own line.
    When(
        lambda program: not program.target.check,
        [IfChanged(choose_elements, _PROMOTE), IfChanged(localize_sums, _PROMOTE), reroll],
    ),
    choose_lane_axis,
    # The width depends on the kernel's size once unrolled, and the thread's indices depend on the width.
    choose_warp_width,
    retype_loops,
    # The checks know only shuffles.
    When(lambda program: program.target.check, [lower_matrices, find_own_places]),
    derive_thread_ids,
    # This may turn an `or` into an `add`, by which the checker would no longer see a word being put together.
    When(lambda program: not program.target.check, [use_known_bits]),
    *THREADS_FROM_WARPS,
    lay_out_memory,
    split_vectors,
    note_global_waits,
    When(lambda program: program.plan.may_wait, [add_stalls]),
    insert_pauses,
    # This is the last place where a thread's own accesses, and their order, are plain to see.
    choose_deferred_sums,
    # The checks would hide which loops wait. They see the barriers as the user wrote them, and use thread indices.
    When(lambda program: program.target.check, [add_checks, *THREADS_FROM_WARPS]),
    schedule_threads,
    # The whole block reaches each barrier that is left, so one may be added. The checker is to report the race instead.
    When(lambda program: not program.target.check, [read_broadcasts_first]),
    converge_barriers,
    lower_wide_volatiles,
    interleave_private,
    IfChanged(group_products, [unpack_factors]),
    # The state machine, the interleaving and some products have asked for the lane again.
    derive_thread_ids,
    # Lowering would hide that a float's minimum and maximum commute.
    share_reductions,
    # The library's code has branches, which the masks must cover.
    lower_floats,
    simplify,
    IfChanged(combine_accesses, [simplify, pack_records, simplify]),
    separate_lanes,
    # Splitting comes after the separation, since it would hide the loops that each lane runs by itself.
    split_inductions,
    mask_warps,
    simplify,
    # A loop's test is the same for the whole warp by now, so the test for Ctrl-C is one scalar load.
    add_stop_points,
    plan_accesses,
    # Divisions are lowered after the planning, which recognises them in addresses.
    lower_integers,
    simplify,
    widen,
    # A block runs on one thread, and widening has made its lanes take turns at each atomic operation.
    drop_shared_atomicity,
    When(lambda program: program.plan.deferred_sum_bytes > 0, [defer_sums]),
    lower_atomics,
    # The atomic operations have become arithmetic that has not been lowered yet.
    lower_floats,
    lower_integers,
    simplify,
    number_faults,
    place_cpu_arguments,
    When(lambda program: program.target.check and not program.plan.is_hasty, [sink_into_rare_paths]),
    loop_over_warps,
    simplify,
    # Hoisting comes last, so that it can also move code out of the loops over warps.
    hoist_invariants,
    simplify,
    store_early,
    measure_frame,
    EachRoutine(_FOR_ROUTINE),
]
