"""Decides how many threads the CPU runs in lockstep. The later passes call that many threads a warp.

A kernel that cannot tell what a warp is may have wider ones than 32. Each operation then becomes more independent
vector instructions, which hides the latency of a long chain of arithmetic. Otherwise it only costs registers.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type, is_op
from pumice.ir.nodes import Const, Instr
from pumice.ir.program import Program
from pumice.ir.types import length_of
from pumice.passes import compiler_pass

REVEALS_WARPS = ops.WARP_OPS | {ops.LANE_ID, ops.WARP_ID}
_DIVIDING = ops.DIVISIONS | {ops.LSHR, ops.ASHR}
_WIDE_WARP = 64
# A larger kernel tends to keep more values alive than the registers could hold at twice the width.
_MOST_INSTRS_FOR_WIDE = 256
# A kernel with more instructions than this for each access is bound by its arithmetic, and not by memory.
_ARITHMETIC_PER_ACCESS = 16
# A thread that accesses more scalars than this tends to work on several elements, whose arithmetic is independent.
_MOST_ACCESSES = 8


@compiler_pass(takes=Form.KERNEL)
def choose_warp_width(program: Program) -> bool:
    lanes = _WIDE_WARP if _gains_from_wide_warps(program) else WARP_SIZE
    program.plan.lanes = lanes
    program.target = program.target._replace(lanes=lanes)
    return False


def _gains_from_wide_warps(program: Program) -> bool:
    target = program.target
    # The checker reasons about real warps, and only AVX-512 has enough registers.
    if target.check or not target.processor.has_avx512 or target.threads % _WIDE_WARP != 0:
        return False
    instrs = program.region.walk()
    used_ops = [instr.op for instr in instrs]
    if len(used_ops) > _MOST_INSTRS_FOR_WIDE or not REVEALS_WARPS.isdisjoint(used_ops):
        return False
    if any(map(_forms_groups_at_run_time, instrs)):
        return False
    accesses = sum(length_of(accessed_type(instr)) for instr in instrs if instr.op in ops.ACCESSES)
    return ops.LOOP in used_ops or (accesses <= _MOST_ACCESSES and len(used_ops) > accesses * _ARITHMETIC_PER_ACCESS)


def _forms_groups_at_run_time(instr: Instr) -> bool:
    """Authors size such groups so that each warp of 32 reads a dense row. A wider warp would straddle two rows."""
    if instr.op not in _DIVIDING:
        return False
    dividend, divisor = instr.args
    return is_op(dividend, ops.THREAD_ID) and not isinstance(divisor, Const)
