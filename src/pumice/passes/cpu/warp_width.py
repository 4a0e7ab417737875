"""Decides how many threads the CPU runs in lockstep."""

from __future__ import annotations

from collections import Counter
from math import prod

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.passes import compiler_pass

_NEEDS_WARPS = ops.WARP_OPS | {ops.LANE_ID, ops.WARP_ID}
_WIDE, _SMALL = 64, 256  # lanes, and the most instructions that are worth them


@compiler_pass(takes=Form.KERNEL)
def choose_warp_width(program: Program) -> bool:
    program.plan.lanes = _best_width(program, program.target)
    program.target = program.target._replace(lanes=program.plan.lanes)
    return False


def _best_width(program: Program, target: Target) -> int:
    """A kernel that cannot tell what a warp is may have wider ones."""
    assert target.block
    instrs = list(program.region.walk())
    counts = Counter(instr.op for instr in instrs)
    if (
        target.check
        or not target.processor.has_avx512
        or prod(target.block) % _WIDE
        or len(instrs) > _SMALL
        or counts.keys() & _NEEDS_WARPS
    ):
        return WARP_SIZE
    # More lanes hide the latency of long chains of arithmetic, and only cost registers otherwise.
    has_chains = counts[ops.LOOP] or sum(counts[op] for op in ops.ACCESSES) * 16 < len(instrs)
    return _WIDE if has_chains else WARP_SIZE
