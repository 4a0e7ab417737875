"""Lets a warp's lanes run along the block's y axis, where that makes its accesses dense.

Many kernels index a row-major array as `a[x][y]`, with `x` from `threadIdx.x`. Neighbouring lanes are then a whole row
of the array apart. A kernel that cannot tell which threads share a warp may as well have its block transposed:

    target block=[32, 8, 1]                target block=[8, 32, 1]
    %row: i32 = thread_id[0]        =>     %row: i32 = thread_id[1]
    %column: i32 = thread_id[1]            %column: i32 = thread_id[0]
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.nodes import Function, Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import copy_region
from pumice.passes import compiler_pass
from pumice.passes.cpu.accesses.shapes import AccessShapes
from pumice.passes.cpu.warp_width import REVEALS_WARPS
from pumice.passes.optimize.known_bits import use_known_bits
from pumice.passes.optimize.simplify import simplify
from pumice.passes.threads.thread_ids import derive_thread_ids, specialize_block

_TRANSPOSED_AXES = {0: 1, 1: 0, 2: 2}
# Shorter rows than this would gain nothing over a gather.
_SHORTEST_ROW = 8
# The choice plans the accesses twice, which a large kernel would feel in its compile time.
_MOST_INSTRS = 2000
# An access in a loop is taken to run this many times as often as one outside it.
_TRIPS_PER_LOOP = 8


@compiler_pass(takes=Form.KERNEL, after=[specialize_block])
def choose_lane_axis(program: Program) -> bool:
    if not _may_transpose(program):
        return False
    cost = _uneven_accesses(_copy_of(program))
    if not cost:
        return False
    trial = _copy_of(program)
    _transpose(trial)
    if _uneven_accesses(trial) >= cost:
        return False
    _transpose(program)
    return True


def _may_transpose(program: Program) -> bool:
    target = program.target
    assert target.block
    if target.check or target.block[1] < _SHORTEST_ROW:
        return False
    instrs = program.region.walk()
    return len(instrs) <= _MOST_INSTRS and not any(map(_shows_order_of_threads, instrs))


def _shows_order_of_threads(instr: Instr) -> bool:
    """No order is promised for atomic operations. But `printf` is built on them, and users expect lines in order."""
    is_volatile = instr.op in (ops.LOAD, ops.STORE) and instr.attr.volatile
    return is_volatile or instr.op in REVEALS_WARPS or instr.op in (ops.ATOMIC, ops.CAS)


def _copy_of(program: Program) -> Program:
    copy = Program(Function(program.entry.name, copy_region(program.region, {})), program.signature, program.form)
    copy.target = program.target
    return copy


def _transpose(program: Program) -> None:
    assert program.target.block
    width, height, depth = program.target.block
    program.target = program.target._replace(block=(height, width, depth))
    for instr in program.region.walk():
        if instr.op is ops.THREAD_ID:
            instr.attr = _TRANSPOSED_AXES[instr.attr]


def _uneven_accesses(trial: Program) -> int:
    """Estimates how often a warp makes an access that is not a row. It changes the program."""
    derive_thread_ids(trial)
    use_known_bits(trial)
    simplify(trial)
    shapes = AccessShapes(trial.region, trial.target)

    def count(region: Region) -> int:
        total = 0
        for instr in region.body:
            repeats = _TRIPS_PER_LOOP if instr.op is ops.LOOP else 1
            total += repeats * sum(map(count, instr.regions))
            total += shapes.is_vectorizable(instr) and shapes.stride(instr, instr.args[0]) is None
        return total

    return count(trial.region)
