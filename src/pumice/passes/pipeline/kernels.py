"""The passes that make a kernel fit each device, in order."""

from __future__ import annotations

from collections.abc import Mapping

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.nodes import Region
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.ir.types import Space
from pumice.passes.checks import add_checks
from pumice.passes.checks.alignment import check_alignment
from pumice.passes.checks.shadows import GAP
from pumice.passes.control.inline import inline
from pumice.passes.control.structurize import structurize
from pumice.passes.cpu.accesses.plan import interleave_private, plan_accesses
from pumice.passes.cpu.deferred_sums import defer_sums, may_defer_sums
from pumice.passes.cpu.inductions import split_inductions
from pumice.passes.cpu.separate_lanes import separate_lanes
from pumice.passes.cpu.stop_points import add_stop_points
from pumice.passes.cpu.warp_loops import loop_over_warps
from pumice.passes.cpu.warp_width import choose_lanes
from pumice.passes.cpu.widen import widen
from pumice.passes.flatten.flatten import flatten
from pumice.passes.lower.arguments import number_faults, place_arguments
from pumice.passes.lower.atomics import drop_atomicity, lower_atomics
from pumice.passes.lower.floats import lower_floats
from pumice.passes.lower.integers import lower_integers
from pumice.passes.memory import layout as pointers
from pumice.passes.memory.address_spaces import find_written_parameters, infer_address_spaces
from pumice.passes.memory.forward_byte_copies import read_in_place
from pumice.passes.memory.promote_memory import promote_memory
from pumice.passes.memory.split_accesses import split_vectors, use_words
from pumice.passes.memory.wide_volatiles import lower_wide_volatiles
from pumice.passes.optimize.function_constants import bind_constants
from pumice.passes.optimize.hoist_invariants import hoist, hoist_loads
from pumice.passes.optimize.promote_variables import promote
from pumice.passes.optimize.simplify import simplify
from pumice.passes.optimize.unroll import unroll
from pumice.passes.pipeline import Stages, shaders
from pumice.passes.threads import barriers, thread_ids
from pumice.passes.threads.lane_arithmetic import simplify_lane_arithmetic
from pumice.passes.threads.masks import lower_switches, mask_warps
from pumice.passes.threads.state_machine import schedule_threads
from pumice.passes.vulkan import lavapipe, subgroups
from pumice.passes.vulkan.dispatch import fit_dispatch, rebase_host_pointers
from pumice.passes.vulkan.graphics_stages import check_stage, resolve_handles

_LOCAL_SPACES = frozenset(Space) - {Space.GLOBAL, Space.GENERIC, Space.CONSTANT}


def common(program: Program, constants: Mapping[int, int], check: bool = False) -> Stages:
    """From a front end's output to one function whose accesses all have a space. `constants` are bits, by number."""
    if program.is_shader:
        yield from shaders.optimize(program)
        flatten(program, constants)
        simplify(program.region)
        hoist_loads(program.region)
        yield "flatten"
    else:
        for function in program.functions():
            structurize(function)
        yield "structurize"
        for function in program.functions():
            promote(function.region)
        yield "promote"
        inline(program)
        bind_constants(program, constants)
        yield "inline"
    if program.interface.stage == "compute" and any(instr.op in ops.NATIVES for instr in program.region.walk()):
        flatten(program, constants)
    simplify(program.region)
    yield "simplify"
    if check:
        check_alignment(program)
    # A pointer that is kept in a private object can be followed only once that object is a variable.
    for last in (False, True):
        if not infer_address_spaces(program, branch=last) and last:
            break
        drop_atomicity(program.region, Space.PRIVATE)
        split_vectors(program.region, _LOCAL_SPACES)
        simplify(program.region)
        _fewer_objects(program.region)
    find_written_parameters(program)
    pointers.place_symbols(program)
    yield "address-spaces"


def _fewer_objects(region: Region) -> None:
    while read_in_place(region) or promote_memory(region):
        simplify(region)


def for_target(program: Program, target: Target) -> Stages:
    check_stage(program, target)
    if program.interface.stage != "compute":
        resolve_handles(program)
    thread_ids.specialize(program, target)
    lower_switches(program.region)
    yield from _for_cpu(program, target) if target.cpu else _for_vulkan(program, target)


def _threads_from_warps(program: Program, target: Target) -> None:
    thread_ids.ids_from_warps(program, target)
    simplify(program.region)
    simplify_lane_arithmetic(program, target)
    simplify(program.region)


def _barriers(program: Program) -> Stages:
    schedule_threads(program)
    yield "state-machine"
    barriers.converge_barriers(program)
    yield "barriers"


def _for_cpu(program: Program, target: Target) -> Stages:
    region = program.region
    simplify(region)
    while unroll(region):
        simplify(region)
        _fewer_objects(region)
    yield "unroll"
    target = target._replace(lanes=choose_lanes(program, target))
    program.interface.lanes = target.lanes
    _threads_from_warps(program, target)
    symbols = pointers.lay_out(program, GAP * target.check)
    split_vectors(region, frozenset(Space))
    if target.check:
        add_checks(program, target, symbols)
        _threads_from_warps(program, target)
        yield "checks"
    yield from _barriers(program)
    lower_wide_volatiles(region, target)
    interleave_private(program, target)
    yield "pointers"
    thread_ids.ids_from_warps(program, target)
    lower_floats(program, target)
    simplify(region)
    yield "arithmetic"
    program.interface.defers_sums = may_defer_sums(region) and not target.check
    separate_lanes(program, target)
    split_inductions(program)
    mask_warps(program, target)
    simplify(region)
    yield "masks"
    add_stop_points(program)
    plan_accesses(program, target)
    lower_integers(program, target)
    place_arguments(program, target)
    simplify(region)
    yield "accesses"
    widen(program, target)
    yield "widen"
    # A block runs on one thread, which takes its lanes in turn.
    drop_atomicity(region, Space.SHARED)
    if program.interface.defers_sums:
        defer_sums(region)
    lower_atomics(region, {Space.GLOBAL})
    lower_floats(program, target)
    lower_integers(program, target)
    simplify(region)
    number_faults(program, target)
    loop_over_warps(program, target)
    yield "warp-loops"
    simplify(region)
    hoist(region)
    simplify(region)
    yield "final"


def _for_vulkan(program: Program, target: Target) -> Stages:
    region, narrow = program.region, target.subgroup_size < WARP_SIZE
    warps = subgroups.needs_warps(program)
    program.interface.subgroup_size = target.subgroup_size if warps else 0
    if warps:
        _threads_from_warps(program, target)
    elif target.block:
        simplify(region)
    yield from _barriers(program)
    if warps and not narrow:
        barriers.exit_padding(program, target)
        barriers.converge_barriers(program)
    barriers.count_in_memory(program)
    pointers.lay_out(program)
    split_vectors(region, _LOCAL_SPACES)
    lower_wide_volatiles(region, target)
    lower_atomics(region, {Space.GLOBAL, Space.SHARED})
    if target.host_pointers:
        rebase_host_pointers(program)
    fit_dispatch(program, target)
    use_words(region, {Space.SHARED, Space.PRIVATE})
    number_faults(program, target)
    yield "pointers"
    if warps:
        thread_ids.ids_from_warps(program, target)
    else:
        thread_ids.warps_from_ids(program, target)
    lower_floats(program, target)
    lower_integers(program, target)
    yield "arithmetic"
    if warps and narrow:
        simplify(region)
        mask_warps(program, target)
        simplify(region)
        yield "masks"
        subgroups.replicate_lanes(program, target)
    elif warps:
        subgroups.split_subgroups(program, target)
    if target.lavapipe:
        simplify(region)
        lavapipe.weaken_subgroup_barriers(program)
        lavapipe.mask_skipped_loads(program)
    if target.lavapipe and target.subgroup_size > 8:
        lavapipe.avoid_packing(program)
    place_arguments(program, target)
    simplify(region)
    yield "final"
