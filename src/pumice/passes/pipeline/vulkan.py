"""The passes that fit a kernel to a Vulkan device: from the form KERNEL to VULKAN."""

from __future__ import annotations

from pumice.ir.program import Program
from pumice.passes.control.switches import lower_switches
from pumice.passes.lower.arguments import place_vulkan_arguments
from pumice.passes.lower.atomics import lower_atomics
from pumice.passes.lower.faults import number_faults
from pumice.passes.lower.floats import lower_floats
from pumice.passes.lower.integers import lower_integers
from pumice.passes.lower.matrices import lower_matrices
from pumice.passes.memory.layout import lay_out_memory
from pumice.passes.memory.split_accesses import split_into_words, split_local_vectors
from pumice.passes.memory.wide_volatiles import lower_wide_volatiles
from pumice.passes.optimize.simplify import simplify
from pumice.passes.pipeline import Steps, When
from pumice.passes.pipeline.common import THREADS_FROM_WARPS
from pumice.passes.threads.barriers import converge_barriers
from pumice.passes.threads.global_waits import note_global_waits
from pumice.passes.threads.masks import mask_warps
from pumice.passes.threads.state_machine import schedule_threads
from pumice.passes.threads.thread_ids import derive_thread_ids, derive_warp_ids, specialize_block
from pumice.passes.threads.waits import insert_pauses
from pumice.passes.vulkan.barriers import count_barriers_in_memory, exit_padding_threads
from pumice.passes.vulkan.cooperative_matrices import use_cooperative_matrices
from pumice.passes.vulkan.dispatch import allow_slices, fit_dispatch, rebase_host_pointers
from pumice.passes.vulkan.graphics_stages import check_stage, resolve_handles
from pumice.passes.vulkan.indices import narrow_indices
from pumice.passes.vulkan.lavapipe import avoid_packing, mask_skipped_loads, weaken_subgroup_barriers
from pumice.passes.vulkan.reconvergence import choose_lockstep
from pumice.passes.vulkan.replicate_lanes import replicate_lanes
from pumice.passes.vulkan.split_subgroups import split_subgroups
from pumice.passes.vulkan.subgroup_size import choose_subgroup_size
from pumice.passes.vulkan.subnormals import guard_subnormals

# Lavapipe's compiler is safe with subgroups of up to this size.
_WIDEST_SAFE_PACKING = 8


def _has_warps(program: Program) -> bool:
    return program.plan.subgroup_size > 0


def _runs_in_lockstep(program: Program) -> bool:
    return program.target.lockstep


def _has_native_warps(program: Program) -> bool:
    """Returns whether an invocation is a thread, and a warp follows its subgroup's own control flow."""
    return _has_warps(program) and not _runs_in_lockstep(program)


def _has_no_warps(program: Program) -> bool:
    return not _has_warps(program)


_FOR_LAVAPIPE: Steps = [
    # The workarounds must see the code as the driver will, and must not be simplified away.
    simplify,
    weaken_subgroup_barriers,
    mask_skipped_loads,
    When(lambda program: program.target.subgroup_size > _WIDEST_SAFE_PACKING, [avoid_packing]),
]

FOR_VULKAN: Steps = [
    When(lambda program: program.signature.stage != "compute", [check_stage, resolve_handles]),
    specialize_block,
    lower_switches,
    When(lambda program: program.target.matrix_shapes, [use_cooperative_matrices]),
    lower_matrices,
    choose_subgroup_size,
    When(_has_warps, THREADS_FROM_WARPS),
    When(lambda program: _has_no_warps(program) and program.target.block, [simplify]),
    note_global_waits,
    insert_pauses,
    schedule_threads,
    converge_barriers,
    When(_has_warps, [choose_lockstep]),
    # The padding exits after the scheduling, which would take it for divergence. It must still reach every barrier.
    When(_has_native_warps, [exit_padding_threads, converge_barriers]),
    # The count needs a word of shared memory, so it comes before the layout.
    count_barriers_in_memory,
    lay_out_memory,
    split_local_vectors,
    lower_wide_volatiles,
    lower_atomics,
    When(lambda program: program.target.host_pointers, [rebase_host_pointers]),
    # Shared memory that moves to a global buffer needs no rebasing, and need not be split into words.
    fit_dispatch,
    When(lambda program: program.target.sliced, [allow_slices]),
    split_into_words,
    # A fault becomes a store, which the masks must cover.
    number_faults,
    When(_has_warps, [derive_thread_ids]),
    When(_has_no_warps, [derive_warp_ids]),
    # These follow all that makes arithmetic: the atomic operations, the split grid and the thread's indices.
    When(lambda program: program.target.exact, [guard_subnormals]),
    lower_floats,
    narrow_indices,
    lower_integers,
    When(_runs_in_lockstep, [simplify, mask_warps, simplify, replicate_lanes]),
    When(_has_native_warps, [split_subgroups]),
    When(lambda program: program.target.lavapipe, _FOR_LAVAPIPE),
    # Many of the passes above add launch values.
    place_vulkan_arguments,
    simplify,
]
